"""Reads the first records of a file of unknown kind, so that even a huge file can be ruled out cheaply."""

import re
from collections.abc import Iterator
from io import BytesIO

from pi_lsp.base.source import MAX_LINE_BYTES, Source, blocks, find_bytes, line_start
from pi_lsp.base.values import Json
from pi_lsp.formats.decode import decode_record
from pi_lsp.formats.recover import RECORD_START, recover

MAX_LEADING_BYTES = 1 << 20
"""A session's first record starts within this many bytes."""

_PEEK_BYTES = 4096


def has_signature(source: Source, signature: re.Pattern[bytes]) -> bool:
    """Search the start of the source for a signature, which is far quicker than decoding it."""
    return any(signature.search(source.read(0, size)) for size in (_PEEK_BYTES, MAX_LEADING_BYTES))


def leading_records(source: Source) -> Iterator[tuple[int, int, Json]]:
    """Yield the offset, the length and the content of each record near the start."""
    for offset, line in _leading_lines(source):
        if b"{" not in line or b"}" not in line:
            continue
        if (record := decode_record(line)) is not None:
            yield offset, len(line), record
        else:
            yield from ((offset + start, end - start, recovered) for start, end, recovered in recover(line)[0])


def ends_mid_record(start: Source) -> bool:
    """Test whether this prefix of a longer file cuts off a record that `leading_records` would read."""
    if start.size > MAX_LINE_BYTES or find_bytes(start, b"\n", MAX_LEADING_BYTES - 1) is not None:
        return False
    return _starts_record(start.read(line_start(start, MAX_LEADING_BYTES, 0), _PEEK_BYTES))


def _starts_record(line: bytes) -> bool:
    return bool(RECORD_START.match(line[:_PEEK_BYTES].decode("utf-8-sig", "replace")))


def _leading_lines(source: Source) -> Iterator[tuple[int, bytes]]:
    has_more = source.size > MAX_LEADING_BYTES
    for offset, block in blocks(source, 0, min(source.size, MAX_LEADING_BYTES)):
        for line in BytesIO(block or b""):
            is_cut = has_more and offset + len(line) == MAX_LEADING_BYTES and not line.endswith(b"\n")
            yield offset, _whole_line(source, offset, line) if is_cut else line
            offset += len(line)


def _whole_line(source: Source, offset: int, start: bytes) -> bytes:
    """Read the rest of a long line only if it starts a record. It may be a prompt with images, or minified JSON."""
    if not _starts_record(start):
        return b""
    _, block = next(blocks(source, offset), (offset, None))
    return BytesIO(block or b"").readline()
