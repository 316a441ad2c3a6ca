"""Reads files that are compressed with gzip or zstd."""

import os
import sys
import zlib
from collections.abc import Iterator
from io import BufferedIOBase
from typing import BinaryIO

from pi_lsp.base.cancellation import stop_if_cancelled
from pi_lsp.errors import PiLspError

_MAGIC_NUMBERS = {b"\x1f\x8b": "gzip", b"\x28\xb5\x2f\xfd": "zstd"}
_BLOCK = 1 << 20
_SAMPLE_FRACTION = 1 / 32  # the compression ratio is trusted once this fraction of the limit has been unpacked


def compression_of(first_bytes: bytes) -> str:
    """Return the name of the compression, which is also the name of its program, or "" for a plain file."""
    return next((name for magic, name in _MAGIC_NUMBERS.items() if first_bytes.startswith(magic)), "")


def decompress(path: str, compression: str, limit: int) -> Iterator[bytes]:
    """Yield unpacked blocks. A small file can hold gigabytes, so fail as soon as its ratio predicts over `limit`."""
    with open(path, "rb") as file:
        stream, library_error = _unpacking_stream(file, path, compression)
        packed_size = os.fstat(file.fileno()).st_size
        size = 0
        try:
            while block := stream.read(_BLOCK):
                stop_if_cancelled()
                size += len(block)
                if size > limit * _SAMPLE_FRACTION and size * packed_size / file.tell() > limit:
                    raise PiLspError(
                        f"{path} would be over the limit of 4 GiB once it is unpacked.",
                        f"Read a copy of its first lines: `{compression} -dc < FILE | head -n 100000 > session.jsonl`.",
                    )
                yield block
        except (EOFError, OSError, library_error) as error:
            raise PiLspError(
                f"{path} is compressed with {compression}, and is cut short or damaged: {error}.",
                f"Copy it again, or save what is left of it with `{compression} -dc < FILE > session.jsonl`.",
            ) from None


def _unpacking_stream(file: BinaryIO, path: str, compression: str) -> tuple[BufferedIOBase, type[Exception]]:
    if compression == "gzip":
        import gzip

        return gzip.GzipFile(fileobj=file), zlib.error
    if sys.version_info >= (3, 14):
        try:
            from compression import zstd
        except ImportError:  # the module is optional, and backports.zstd does not install on these versions
            raise PiLspError(
                f"{path} is compressed with zstd, and this Python was built without it.",
                "Use another Python, or unpack it with `zstd -dc < FILE > session.jsonl`.",
            ) from None
    else:
        from backports import zstd
    return zstd.ZstdFile(file), zstd.ZstdError
