"""What all logs of JSON records share. A format adds its head, its entries and its messages; the rest has defaults."""

from abc import ABC, abstractmethod
from collections.abc import Iterator

from pi_lsp.core.entry import Entry, Kind
from pi_lsp.core.format import Cursor, Head, NewSession, Quirk, Reader, Skimmed, Topic
from pi_lsp.core.message import Call, Effect, Excerpt, Message
from pi_lsp.core.problems import Problem
from pi_lsp.core.session import Session
from pi_lsp.core.source import Source, lines_backwards
from pi_lsp.core.values import Json
from pi_lsp.errors import PiLspError
from pi_lsp.formats.decode import Decode, decode_record
from pi_lsp.formats.records import RecordScanner, records_in
from pi_lsp.formats.recover import repair


class JsonLinesFormat(ABC):
    """`pi_lsp.core.format.Format` says what each public method is for."""

    agent: str
    is_assembled = False
    is_converted = True
    decode_skeleton: Decode = staticmethod(decode_record)
    """It may leave out whatever `entry_of` does not read."""

    @abstractmethod
    def read_head(self, source: Source, path: str) -> Head | None: ...

    @abstractmethod
    def entry_of(
        self, head: Head, record: Json, index: int, previous_id: str | None, line: int, offset: int, length: int
    ) -> Entry | Problem | None:
        """None for a record that belongs outside the tree."""

    @abstractmethod
    def message_of(self, record: Json) -> Message: ...

    def reader(self, source: Source, head: Head, cursor: Cursor) -> Reader:
        return _Reader(self, source, head, cursor)

    def message(self, raw: bytes) -> Message:
        return self.message_of(self.record(raw))

    def messages_in(self, line: bytes) -> Iterator[tuple[int, Message]]:
        return ((offset, self.message_of(record)) for offset, record in records_in(line))

    def skim(self, source: Source, head: Head, topic: Topic, start: int = 0) -> Iterator[Skimmed]:
        messages = self.reader(source, head, Cursor()).messages()
        return (Skimmed(entry.id, message) for entry, message in messages if entry.offset >= start)

    def last_active(self, source: Source) -> float | None:
        for line in lines_backwards(source):
            for _, record in reversed(records_in(line)):
                if time := self.spoken_at(record):
                    return time
        return None

    def spoken_at(self, record: Json) -> float | None:
        """The time of a prompt or a reply; None for any other record."""
        message = self.message_of(record)
        return message.time if message.kind in (Kind.USER, Kind.ASSISTANT) else None

    def active_at_most(self, ending: bytes) -> float | None:
        return None

    def effect_of(self, tool: str) -> Effect:
        return Effect.UNKNOWN

    def excerpt(self, call: Call, raw_result: bytes) -> Excerpt | None:
        return None

    def is_parent_key(self, key: str) -> bool:
        return False

    def record(self, raw: bytes) -> Json:
        return decode_record(raw) or repair(raw) or {}

    def other_fields(self, raw: bytes, *, brief: bool) -> Json:
        return {}

    def fork_lines(self, session: Session, entry: Entry | None, new: NewSession) -> Iterator[bytes]:
        raise PiLspError(f"A log of {self.agent} cannot be forked.", "Export it, and give that to a new session.")

    def fork_losses(self, session: Session, entry: Entry | None) -> Iterator[str]:
        return iter(())

    def consequences(self, session: Session, problems: list[Problem]) -> dict[Problem, str]:
        return {}

    def quirks(self, session: Session) -> Iterator[Quirk]:
        return iter(())


class _Reader:
    def __init__(self, log_format: JsonLinesFormat, source: Source, head: Head, cursor: Cursor) -> None:
        self._format = log_format
        self._source = source
        self._head = head
        self.cursor = cursor
        self.problems: list[Problem] = []

    def entries(self) -> Iterator[Entry]:
        return (entry for entry, _ in self._read(self._format.decode_skeleton))

    def messages(self) -> Iterator[tuple[Entry, Message]]:
        message_of = self._format.message_of
        return ((entry, message_of(record)) for entry, record in self._read(decode_record))

    def _read(self, decode: Decode) -> Iterator[tuple[Entry, Json]]:
        head, header_offset, entry_of = self._head, self._head.offset, self._format.entry_of
        start, last_line, count, previous_id = self.cursor
        scanner = RecordScanner(self._source, decode, start, last_line)
        count_before_line, id_before_line = count, previous_id
        for line, offset, length, record in scanner:
            if offset <= header_offset:
                continue
            entry = entry_of(head, record, count, previous_id, line, offset, length)
            if not isinstance(entry, Entry):
                if entry is not None:
                    self.problems.append(entry)
                continue
            if line != last_line:
                last_line, count_before_line, id_before_line = line, count, previous_id
            yield entry, record
            count += 1
            previous_id = entry.id
        if last_line == scanner.line:  # the line has no end yet, so the next read starts on it again
            count, previous_id = count_before_line, id_before_line
        self.cursor = Cursor(scanner.offset, scanner.line, count, previous_id)
        self.problems += [problem for problem in scanner.problems if problem.offset >= header_offset]
