"""Writing files whole or not at all, and for the user alone."""

import errno
import os
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress

from pi_lsp.base.paths import is_illegal_name
from pi_lsp.errors import PiLspError
from pi_lsp.store.leftovers import draft_name, sweep_drafts

PRIVATE_FILE = 0o600

_NO_HARD_LINKS = (errno.EPERM, errno.ENOTSUP, errno.EOPNOTSUPP, errno.ENOSYS, errno.EINVAL)
_PAUSES_FOR_A_READER = (0.01, 0.05, 0.2, 0.5) if os.name == "nt" else ()
"""Windows replaces no file while an editor or a virus scanner reads it."""


def make_private_folder(path: str) -> None:
    """Every folder that this creates is the user's alone, which `os.makedirs` grants only the last."""
    if not os.path.isdir(path):
        parent = os.path.dirname(path)
        if parent != path:  # a drive that is not there is its own parent
            make_private_folder(parent)
        with suppress(FileExistsError):
            os.mkdir(path, 0o700)


def write_new(path: str, chunks: Iterable[bytes]) -> None:
    """Raises FileExistsError if the name is taken, also by a writer that started later."""
    if is_illegal_name(os.path.basename(path)):
        raise ValueError("Windows allows no such name")
    if os.path.lexists(path):
        raise FileExistsError(path)
    with _draft(path, chunks, durable=True) as draft:
        try:
            os.link(draft, path)
        except OSError as error:
            if error.errno not in _NO_HARD_LINKS:
                raise
            os.close(os.open(path, os.O_CREAT | os.O_EXCL, PRIVATE_FILE))  # claim the name, then fill it in one step
            os.replace(draft, path)


def write_over(path: str, data: bytes) -> None:
    with _draft(path, [data], durable=False) as draft:
        for pause in _PAUSES_FOR_A_READER:
            with suppress(PermissionError):
                os.replace(draft, path)
                return
            time.sleep(pause)
        os.replace(draft, path)


def write_error(path: str, error: OSError | ValueError) -> PiLspError:
    if isinstance(error, FileExistsError):
        return PiLspError(f"{path} already exists, and is left as it is.", "Give the name of a new file.")
    if isinstance(error, FileNotFoundError):
        return PiLspError(f"The folder {os.path.dirname(path)} does not exist.", "Create it, or choose another.")
    cause = error.strerror if isinstance(error, OSError) else error
    return PiLspError(
        f"Cannot write {path}: {cause}. Nothing was written.", "Choose another place, or make room there."
    )


@contextmanager
def _draft(path: str, chunks: Iterable[bytes], *, durable: bool) -> Iterator[str]:
    folder = os.path.dirname(path)
    sweep_drafts(folder)
    draft = os.path.join(folder, draft_name())
    try:
        with open(draft, "xb", opener=lambda name, flags: os.open(name, flags, PRIVATE_FILE)) as file:
            file.writelines(chunks)
            if durable:
                file.flush()
                os.fsync(file.fileno())
        yield draft
    finally:
        with suppress(OSError):
            os.unlink(draft)
