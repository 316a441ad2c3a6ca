"""Provides helpers for the cache folder. Everything in it can be rebuilt, so detected damage only costs time."""

import marshal
import os
import sqlite3
import zlib
from contextlib import suppress
from typing import Any

from pi_lsp.store.roots import absolute

CACHE_VERSION = 16
"""Increase this whenever the stored data changes, or the way that a log is parsed."""


def cache_dir() -> str:
    if folder := os.environ.get("PI_LSP_CACHE_DIR"):
        return absolute(folder)
    import platformdirs

    return platformdirs.user_cache_dir("pi-lsp", appauthor=False)


def database_path(folder: str, name: str) -> str:
    return os.path.join(folder, f"{name}.sqlite")


def discard_database(path: str) -> None:
    for suffix in ("", "-wal", "-shm", "-journal"):
        with suppress(OSError):
            os.unlink(path + suffix)


def require_this_version(database: sqlite3.Connection) -> None:
    """Report a database of another version as corrupt, so that it gets rebuilt."""
    if database.execute("PRAGMA user_version").fetchone()[0] != CACHE_VERSION:
        raise sqlite3.DatabaseError("the cache is another version's")


def is_corruption(error: sqlite3.Error) -> bool:
    """Tell a damaged database from other errors, such as a lock, a full disk or missing permissions."""
    code = getattr(error, "sqlite_errorcode", sqlite3.SQLITE_CORRUPT) & 0xFF
    return code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_ERROR)


def to_blob(text: str) -> bytes:
    """Encode text for SQLite, whose TEXT type cannot hold the lone surrogates that paths and sessions can contain."""
    return text.encode("utf-8", "surrogatepass")


def from_blob(blob: bytes) -> str:
    return blob.decode("utf-8", "surrogatepass")


def pack(value: Any) -> bytes:
    data = marshal.dumps(value, 4)
    return _checksum(data) + data


def unpack(packed: object) -> Any:
    """Return None if the bytes are damaged or were written by another cache version."""
    if not isinstance(packed, bytes) or len(packed) <= 4 or packed[:4] != _checksum(data := packed[4:]):
        return None
    return marshal.loads(data)


def pack_compressed(value: Any) -> bytes:
    return zlib.compress(pack(value), 1)


def unpack_compressed(packed: object) -> Any:
    try:
        return unpack(zlib.decompress(packed)) if isinstance(packed, bytes) else None
    except zlib.error:
        return None


def _checksum(data: bytes) -> bytes:
    return zlib.crc32(data, CACHE_VERSION).to_bytes(4)
