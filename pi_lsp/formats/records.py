"""Splits bytes into records. Only LF ends a line, because Pi writes U+2028 unescaped inside strings."""

from collections.abc import Iterator
from io import BytesIO

from pi_lsp.base.cancellation import stop_if_cancelled
from pi_lsp.base.source import Source, blocks, find_bytes, line_start
from pi_lsp.base.values import Json
from pi_lsp.formats.agents import PI
from pi_lsp.formats.decode import decoder_for
from pi_lsp.formats.recover import recover, repair
from pi_lsp.session import Problem
from pi_lsp.session.problems import ProblemCode


class RecordScanner:
    """An iterable of (line, offset, length, record) that collects the problems it finds on the way."""

    def __init__(self, source: Source, shape: type, offset: int = 0, line: int = 1, writer: str = PI.title) -> None:
        self._source = source
        self._decode = decoder_for(shape, source.size - offset)
        self._writer = writer
        self.problems: list[Problem] = []
        self.offset, self.line = offset, line
        """After the scan, these point at the start of the first line that has no newline yet."""

    def __iter__(self) -> Iterator[tuple[int, int, int, Json]]:
        decode, line = self._decode, self.line
        for offset, block in blocks(self._source, self.offset):
            stop_if_cancelled()
            self.offset, self.line = offset, line
            if block is None:
                message = "line over the limit of 256 MiB, skipped"
                self.problems.append(Problem(line, offset, ProblemCode.TOO_LONG, message))
                line += 1
                continue
            raw = b""
            for raw in BytesIO(block):
                record = decode(raw)
                if record is None:
                    yield from self._recovered(raw, line, offset)
                else:
                    yield line, offset, len(raw), record
                line += 1
                offset += len(raw)
            self.offset, self.line = (offset, line) if raw.endswith(b"\n") else (offset - len(raw), line - 1)

    def _recovered(self, raw: bytes, line: int, offset: int) -> Iterator[tuple[int, int, int, Json]]:
        pieces, faults = recover(raw)
        last_whole = pieces[-1].start if pieces else -1
        for start, code, message, lost_id in faults:
            pending = code is ProblemCode.INCOMPLETE and start > last_whole and not raw.endswith(b"\n")
            if pending:
                message += f" ({self._writer} may still be writing it)"
            self.problems.append(Problem(line, offset + start, code, message, lost_id, pending))
        for start, end, record in pieces:
            yield line, offset + start, end - start, record


def record_in(raw: bytes, bytes_being_read: int = 0) -> Json:
    """Decode the one record in these bytes, repairing it if necessary."""
    stop_if_cancelled()
    return decoder_for(dict, bytes_being_read)(raw) or repair(raw) or {}


def records_in(raw: bytes, bytes_being_read: int = 0) -> list[tuple[int, Json]]:
    """Return the records on one line, each with its offset in the line."""
    record = decoder_for(dict, bytes_being_read)(raw)
    return [(0, record)] if record is not None else [(piece.start, piece.record) for piece in recover(raw)[0]]


def marked_records(source: Source, marker: bytes, start: int = 0) -> Iterator[Json]:
    """Yield the records on the lines that contain `marker`. No other line is decoded."""
    first = find_bytes(source, marker, start)
    if first is None:
        return
    for _, block in blocks(source, line_start(source, first, start)):
        stop_if_cancelled()
        end = 0
        while block and (found := block.find(marker, end)) >= 0:
            begin = block.rfind(b"\n", 0, found) + 1
            end = block.find(b"\n", found) + 1 or len(block)
            for _, record in records_in(block[begin:end], source.size - start):
                yield record
