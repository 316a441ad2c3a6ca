"""Salvages the records of a line that is not exactly one JSON object."""

from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from pi_lsp.base.byte_order_mark import MARK_BYTES
from pi_lsp.base.patterns import lazy_regex
from pi_lsp.base.values import Json
from pi_lsp.formats.decode import LENIENT, decode_record, encode_record
from pi_lsp.session.problems import ProblemCode

_FILLER = lazy_regex(rf"(?>(?:[ \t\r\n\0]|{MARK_BYTES.decode('latin-1')})*)")
_ESCAPE = lazy_regex(r'(\\(?:["\\/bfnrt]|u[0-9a-fA-F]{4}))|\\')
RECORD_START = lazy_regex(r'\{\s*"(?:(?:id|parentUuid|timestamp)"|type"\s*:\s*"(?!(?:text|thinking|toolCall|image)"))')
_ID = lazy_regex(r'"id"\s*:\s*"([\w.-]{1,64})"')
_MAX_RESTARTS = 100  # each failed try costs a pass over the line


class RecoveredRecord(NamedTuple):
    """A record found within a damaged line, with its byte range."""

    start: int
    end: int
    record: Json


class LineFault(NamedTuple):
    """A problem at a byte offset within a line."""

    start: int
    code: ProblemCode
    message: str
    lost_id: str = ""


def recover(line: bytes) -> tuple[list[RecoveredRecord], list[LineFault]]:
    # Latin-1 keeps one character per byte, and hiding bad escapes keeps the length: positions stay byte offsets.
    text = _ESCAPE.sub(lambda match: match[1] or "?", line.decode("latin-1"))
    pieces: list[RecoveredRecord] = []
    faults: list[LineFault] = []
    position = 0
    while (position := _skip_filler(text, position, faults)) < len(text):
        piece = _piece_at(line, text, position)
        if piece is None:
            piece = _next_entry(line, text, position + 1)
            faults.append(_lost_record_fault(text, position, piece))
            if piece is None:
                break
        faults.extend(_repair_faults(line[piece.start : piece.end], piece.start))
        pieces.append(piece)
        position = piece.end
    if len(pieces) > 1:
        count = "two" if len(pieces) == 2 else len(pieces)
        faults.append(LineFault(pieces[1].start, ProblemCode.GLUED, f"{count} records on one line; each was recovered"))
    return pieces, faults


def repair(raw: bytes) -> Json | None:
    """Decode one record, reading bad bytes as U+FFFD and bad escapes as literal backslashes."""
    text = _ESCAPE.sub(lambda match: match[1] or "\\\\", raw.decode("utf-8", "replace"))
    try:
        record = LENIENT.decode(text)
        encode_record(record)  # a fork must be able to write it back
    except (ValueError, RecursionError):
        return None
    return record if isinstance(record, dict) else None


def _skip_filler(text: str, position: int, faults: list[LineFault]) -> int:
    filler = _FILLER.match(text, position)
    end = filler.end() if filler else position
    if count := text.count("\0", position, end):
        faults.append(LineFault(position, ProblemCode.NUL_BYTES, f"{count} NUL bytes, which were skipped"))
    return end


def _piece_at(line: bytes, text: str, start: int) -> RecoveredRecord | None:
    try:
        end = LENIENT.raw_decode(text, start)[1]
    except (ValueError, RecursionError):
        return None
    record = decode_record(line[start:end]) or repair(line[start:end])
    return None if record is None else RecoveredRecord(start, end, record)


def _next_entry(line: bytes, text: str, start: int) -> RecoveredRecord | None:
    for candidate in islice(RECORD_START.finditer(text, start), _MAX_RESTARTS):
        piece = _piece_at(line, text, candidate.start())
        # Objects inside the torn record parse too, but they are not entries.
        if piece and "type" in piece.record and ("parentId" in piece.record or "timestamp" in piece.record):
            return piece
    return None


def _lost_record_fault(text: str, start: int, following: RecoveredRecord | None) -> LineFault:
    if text[start] != "{":
        return LineFault(start, ProblemCode.NOT_JSON, "not a JSON record")
    found = _ID.search(text, start, min(start + 200, following.start if following else len(text)))
    lost_id = found[1] if found else ""
    try:
        LENIENT.raw_decode(text, start)
    except RecursionError:
        return LineFault(start, ProblemCode.TOO_DEEP, "record nested deeper than the JSON decoder's limit", lost_id)
    except ValueError:
        pass
    message = "incomplete record before a whole one" if following else "incomplete record: not valid JSON"
    return LineFault(start, ProblemCode.INCOMPLETE, message, lost_id)


def _repair_faults(raw: bytes, start: int) -> Iterator[LineFault]:
    if decode_record(raw) is not None:
        return
    valid = raw.decode("utf-8", "replace").encode()
    if valid != raw:
        yield LineFault(start, ProblemCode.BAD_UTF8, "invalid UTF-8, shown as U+FFFD")
    if decode_record(valid) is None:
        message = "invalid escape or control character in a string, read literally"
        yield LineFault(start, ProblemCode.BAD_ESCAPE, message)
