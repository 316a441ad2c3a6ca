"""The records at the start of a file of unknown kind. However large it is, ruling it out reads little of it."""

import re
from collections.abc import Iterator
from io import BytesIO
from typing import NamedTuple

from pi_lsp.base.source import MAX_LINE_BYTES, Source, blocks, find_bytes, line_start
from pi_lsp.base.values import Json
from pi_lsp.formats.decode import decode_record
from pi_lsp.formats.recover import RECORD_START, recover

REACH = 1 << 20
"""A session's first record starts within this many bytes."""

_FIRST_LOOK = 4096


class LeadingRecord(NamedTuple):
    offset: int
    length: int
    record: Json


def shows_early(source: Source, sign: re.Pattern[bytes]) -> bool:
    """A search of bytes is far quicker than decoding them."""
    return any(sign.search(source.read(0, size)) for size in (_FIRST_LOOK, REACH))


def leading_records(source: Source) -> Iterator[LeadingRecord]:
    for offset, line in _leading_lines(source):
        if b"{" not in line or b"}" not in line:
            continue
        record = decode_record(line)
        if record is not None:
            yield LeadingRecord(offset, len(line), record)
            continue
        pieces, _ = recover(line)
        yield from (LeadingRecord(offset + piece.start, piece.end - piece.start, piece.record) for piece in pieces)


def ends_in_a_leading_record(start: Source) -> bool:
    """Whether this start of a longer file ends before `leading_records` would."""
    if start.size > MAX_LINE_BYTES or find_bytes(start, b"\n", REACH - 1) is not None:
        return False
    return _starts_a_record(start.read(line_start(start, REACH, 0), _FIRST_LOOK))


def _starts_a_record(line: bytes) -> bool:
    return bool(RECORD_START.match(line[:_FIRST_LOOK].decode("utf-8-sig", "replace")))


def _leading_lines(source: Source) -> Iterator[tuple[int, bytes]]:
    for offset, block in blocks(source, 0, min(source.size, REACH)):
        for line in BytesIO(block or b""):
            is_cut = offset + len(line) == REACH < source.size and not line.endswith(b"\n")
            yield offset, _whole(source, offset, line) if is_cut else line
            offset += len(line)


def _whole(source: Source, offset: int, start: bytes) -> bytes:
    """A first prompt with images is a very long line, but so is a minified JSON file."""
    if not _starts_a_record(start):
        return b""
    _, block = next(blocks(source, offset), (offset, None))
    return BytesIO(block or b"").readline()
