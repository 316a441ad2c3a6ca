"""The cache folder. All in it can be rebuilt, so a fault there costs time and never an answer."""

import marshal
import os
import zlib
from contextlib import suppress
from typing import Any

from pi_lsp.store.files import make_private_folder
from pi_lsp.store.roots import absolute

CACHE_VERSION = 1
"""Raise it with any change to what is stored, or to what the reader makes of a file."""


def cache_dir() -> str:
    if folder := os.environ.get("PI_LSP_CACHE_DIR"):
        return absolute(folder)
    import platformdirs

    return platformdirs.user_cache_dir("pi-lsp", appauthor=False)


def prepare(folder: str) -> None:
    make_private_folder(folder)
    mode = os.stat(folder).st_mode
    if mode & 0o077 and not mode & 0o1000:  # a sticky folder, such as /tmp, is shared on purpose
        with suppress(OSError):
            os.chmod(folder, mode & 0o700)


def seal(value: Any) -> bytes:
    data = marshal.dumps(value, 4)
    return _digest(data) + data


def unseal(sealed: object) -> Any:
    """None if the bytes are damaged or another version's."""
    if not isinstance(sealed, bytes) or len(sealed) <= 4 or sealed[:4] != _digest(data := sealed[4:]):
        return None
    return marshal.loads(data)


def _digest(data: bytes) -> bytes:
    return zlib.crc32(data, CACHE_VERSION).to_bytes(4)
