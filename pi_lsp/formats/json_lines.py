"""Reads logs in which each record is one entry."""

from abc import abstractmethod
from collections.abc import Iterator

from pi_lsp.base.source import Source
from pi_lsp.base.values import Json
from pi_lsp.formats.json_format import JsonFormat
from pi_lsp.formats.records import RecordScanner, record_in, records_in
from pi_lsp.session import Entry, Kind, Message, Problem
from pi_lsp.session.entry import Assembly
from pi_lsp.session.format import Cursor, LogReader, SessionHead, SkimmedMessage, Topic


class JsonLinesFormat(JsonFormat):
    """The base class of formats with one record per entry. A subclass parses the head, the entries and the messages."""

    is_assembled = False

    @abstractmethod
    def entry_of(
        self, head: SessionHead, record: Json, index: int, previous_id: str | None, line: int, offset: int, length: int
    ) -> Entry | Problem | None:
        """Return None for a record that belongs outside the tree."""

    @abstractmethod
    def message_of(self, record: Json) -> Message: ...

    def reader(self, source: Source, head: SessionHead, cursor: Cursor) -> LogReader:
        return _JsonLinesReader(self, source, head, cursor)

    def message(self, raw: bytes, assembly: Assembly | None = None, bytes_being_read: int = 0) -> Message:
        return self.message_of(record_in(raw, bytes_being_read))

    def messages_in(self, line: bytes) -> Iterator[tuple[int, Message]]:
        return ((offset, self.message_of(record)) for offset, record in records_in(line))

    def skim(self, source: Source, head: SessionHead, topic: Topic, start: int = 0) -> Iterator[SkimmedMessage]:
        messages = self.reader(source, head, Cursor()).messages()
        return (SkimmedMessage(entry.id, message) for entry, message in messages if entry.offset >= start)

    def message_time(self, record: Json) -> float | None:
        message = self.message_of(record)
        return message.time if message.kind in (Kind.USER, Kind.ASSISTANT) else None


class _JsonLinesReader:
    def __init__(self, log_format: JsonLinesFormat, source: Source, head: SessionHead, cursor: Cursor) -> None:
        self._format = log_format
        self._source = source
        self._head = head
        self.start = self.cursor = cursor
        self.problems: list[Problem] = []

    def entries(self) -> Iterator[Entry]:
        return (entry for entry, _ in self._read(self._format.skeleton_fields))

    def messages(self) -> Iterator[tuple[Entry, Message]]:
        message_of = self._format.message_of
        return ((entry, message_of(record)) for entry, record in self._read(dict))

    def _read(self, shape: type) -> Iterator[tuple[Entry, Json]]:
        head, header_offset, entry_of = self._head, self._head.offset, self._format.entry_of
        start, last_line, count, previous_id, *_ = self.start
        scanner = RecordScanner(self._source, shape, start, last_line)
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
        if last_line == scanner.line:  # the line has no newline yet, so the next read starts on it again
            count, previous_id = count_before_line, id_before_line
        self.cursor = Cursor(scanner.offset, scanner.line, count, previous_id)
        self.problems += [problem for problem in scanner.problems if problem.offset >= header_offset]
