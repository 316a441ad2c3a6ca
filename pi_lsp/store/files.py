"""Writes files atomically, and with permissions for the user only."""

import errno
import os
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress

from pi_lsp.base.paths import is_illegal_name
from pi_lsp.errors import PiLspError
from pi_lsp.store.leftovers import remove_stale_temp_files, temp_file_name

PRIVATE_FILE = 0o600

_NO_HARD_LINKS = (errno.EPERM, errno.ENOTSUP, errno.EOPNOTSUPP, errno.ENOSYS, errno.EINVAL)
_RETRY_SECONDS = (0.01, 0.05, 0.2, 0.5) if os.name == "nt" else ()
"""Windows cannot replace a file while an editor or a virus scanner is reading it."""


def make_private_folder(path: str) -> None:
    """Create a folder and its missing parents with mode 0700. `os.makedirs` sets the mode of the last one only."""
    if not os.path.isdir(path):
        parent = os.path.dirname(path)
        if parent != path:  # A missing drive is its own parent.
            make_private_folder(parent)
        with suppress(FileExistsError):
            os.mkdir(path, 0o700)


def write_new(path: str, chunks: Iterable[bytes]) -> None:
    """Create a file. Raise FileExistsError if the name is taken, even by a writer that started later."""
    if is_illegal_name(os.path.basename(path)):
        raise ValueError("Windows allows no such name")
    if os.path.lexists(path):
        raise FileExistsError(path)
    with _temp_file(path, chunks, durable=True) as temp_path:
        try:
            os.link(temp_path, path)
        except OSError as error:
            if error.errno not in _NO_HARD_LINKS:
                raise
            os.close(os.open(path, os.O_CREAT | os.O_EXCL, PRIVATE_FILE))  # Claim the name, then fill it atomically.
            os.replace(temp_path, path)


def write_over(path: str, data: bytes) -> None:
    with _temp_file(path, [data], durable=False) as temp_path:
        for pause in _RETRY_SECONDS:
            with suppress(PermissionError):
                os.replace(temp_path, path)
                return
            time.sleep(pause)
        os.replace(temp_path, path)


def write_error(path: str, error: OSError | ValueError) -> PiLspError:
    if isinstance(error, FileExistsError):
        return PiLspError(f"{path} already exists, and is left as it is.", "Give the name of a new file.")
    if isinstance(error, FileNotFoundError):
        return PiLspError(f"The folder {os.path.dirname(path)} does not exist.", "Create it, or choose another.")
    cause = error.strerror if isinstance(error, OSError) else error
    next_step = "Choose another place, or make room there."
    return PiLspError(f"Cannot write {path}: {cause}. Nothing was written.", next_step)


@contextmanager
def _temp_file(path: str, chunks: Iterable[bytes], *, durable: bool) -> Iterator[str]:
    folder = os.path.dirname(path)
    remove_stale_temp_files(folder)
    temp_path = os.path.join(folder, temp_file_name())
    try:
        with open(temp_path, "xb", opener=lambda name, flags: os.open(name, flags, PRIVATE_FILE)) as file:
            file.writelines(chunks)
            if durable:
                file.flush()
                os.fsync(file.fileno())
        yield temp_path
    finally:
        with suppress(OSError):
            os.unlink(temp_path)
