"""The cache folder. All in it can be rebuilt, so a fault that is noticed costs only time."""

import marshal
import os
import sqlite3
import zlib
from contextlib import suppress
from typing import Any

from pi_lsp.store.files import make_private_folder
from pi_lsp.store.roots import absolute

CACHE_VERSION = 6
"""Raise it with any change to what is stored, or to what the reader makes of a file."""


def cache_dir() -> str:
    if folder := os.environ.get("PI_LSP_CACHE_DIR"):
        return absolute(folder)
    import platformdirs

    return platformdirs.user_cache_dir("pi-lsp", appauthor=False)


def prepare(folder: str) -> None:
    """A folder that exists keeps its permissions. Each file and folder in it is the user's alone."""
    make_private_folder(folder)


def database_path(folder: str, name: str) -> str:
    return os.path.join(folder, f"{name}.sqlite")


def discard_database(path: str) -> None:
    for suffix in ("", "-wal", "-shm", "-journal"):
        with suppress(OSError):
            os.unlink(path + suffix)


def require_this_version(database: sqlite3.Connection) -> None:
    """Another version's database counts as corrupt, so it is built anew."""
    if database.execute("PRAGMA user_version").fetchone()[0] != CACHE_VERSION:
        raise sqlite3.DatabaseError("the cache is another version's")


def is_corruption(error: sqlite3.Error) -> bool:
    """As opposed to a lock, a full disk or a folder without rights."""
    code = getattr(error, "sqlite_errorcode", sqlite3.SQLITE_CORRUPT) & 0xFF
    return code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_ERROR)


def to_blob(text: str) -> bytes:
    """SQLite's text cannot hold the lone surrogates that paths and sessions can."""
    return text.encode("utf-8", "surrogatepass")


def from_blob(blob: bytes) -> str:
    return blob.decode("utf-8", "surrogatepass")


def pack(value: Any) -> bytes:
    data = marshal.dumps(value, 4)
    return _digest(data) + data


def unpack(packed: object) -> Any:
    """None if the bytes are damaged or another version's."""
    if not isinstance(packed, bytes) or len(packed) <= 4 or packed[:4] != _digest(data := packed[4:]):
        return None
    return marshal.loads(data)


def pack_small(value: Any) -> bytes:
    return zlib.compress(pack(value), 1)


def unpack_small(packed: object) -> Any:
    try:
        return unpack(zlib.decompress(packed)) if isinstance(packed, bytes) else None
    except zlib.error:
        return None


def _digest(data: bytes) -> bytes:
    return zlib.crc32(data, CACHE_VERSION).to_bytes(4)
