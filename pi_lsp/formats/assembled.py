"""Reads logs whose entries are assembled from several records, such as one reply that spans many lines."""

from abc import abstractmethod
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import TYPE_CHECKING

from pi_lsp.base.source import Source
from pi_lsp.base.values import Json
from pi_lsp.formats.agents import agent_named
from pi_lsp.formats.json_format import JsonFormat
from pi_lsp.formats.records import RecordScanner, record_in
from pi_lsp.session import Entry, Kind, Message, Status, Trait
from pi_lsp.session.entry import Assembly, Piece
from pi_lsp.session.format import Cursor, LogReader, SessionHead, SkimmedMessage, Topic, entry_bytes

if TYPE_CHECKING:
    from pi_lsp.formats.assembler import Assembler


def derived_id(*values: object) -> str:
    """Make an id for a record that has none. Users store these ids, so the same values must always give the same id."""
    from hashlib import blake2b

    return blake2b(" ".join(map(str, values)).encode("utf-8", "replace"), digest_size=8).hexdigest()


class AssembledFormat(JsonFormat):
    """The base class of formats in which one entry can span several records."""

    is_assembled = True

    @abstractmethod
    def assembler(self, source: Source, head: SessionHead) -> "Assembler": ...

    @abstractmethod
    def message_from(self, records: list[Json], assembly: Assembly) -> Message:
        """Build an entry's message. A search may pass just one of its records, to learn which one has the text."""

    def reader(self, source: Source, head: SessionHead, cursor: Cursor) -> LogReader:
        return _AssembledReader(self, source, head, cursor)

    def message(self, raw: bytes, assembly: Assembly | None = None, bytes_being_read: int = 0) -> Message:
        records = [record_in(line, bytes_being_read) for line in raw.split(b"\n")]
        return self.message_from(records, assembly or Assembly(Kind.UNKNOWN, Status.NONE, [], {}))

    def messages_in(self, line: bytes) -> Iterator[tuple[int, Message]]:
        return iter(())

    def record(self, raw: bytes) -> Json:
        return super().record(raw.partition(b"\n")[0])

    def skim(self, source: Source, head: SessionHead, topic: Topic, start: int = 0) -> Iterator[SkimmedMessage]:
        entries = () if topic is Topic.RUNS else self.reader(source, head, Cursor()).entries()
        return skim_entries(source, head, topic, (entry for entry in entries if entry.offset >= start))


def skim_entries(source: Source, head: SessionHead, topic: Topic, entries: Iterable[Entry]) -> Iterator[SkimmedMessage]:
    for entry in entries:
        if _matches_topic(topic, entry):
            yield SkimmedMessage(entry.id, _message_of(source, head, entry))


def _message_of(source: Source, head: SessionHead, entry: Entry) -> Message:
    raw = entry_bytes(source, entry.offset, entry.length, entry.assembly)
    return head.format.message(raw, entry.assembly, source.size)


def _matches_topic(topic: Topic, entry: Entry) -> bool:
    if topic is Topic.PROMPTS:
        return entry.kind in (Kind.USER, Kind.SESSION_INFO)
    return topic is Topic.SUBAGENTS and entry.trait is Trait.LAUNCH


class _AssembledReader:
    def __init__(self, log_format: AssembledFormat, source: Source, head: SessionHead, cursor: Cursor) -> None:
        self._format = log_format
        self._source = source
        self._head = head
        if not self._resume(cursor):
            self.start = Cursor()
            self._entries = self._assemble(log_format.assembler(source, head))

    def _resume(self, cursor: Cursor) -> bool:
        """Assemble only the lines after the cursor. Return False if that is not enough."""
        from pi_lsp.formats.assembler import DraftNotSavedError, restored

        if cursor.state is None or cursor.is_outdated:
            return False
        assembler = restored(cursor.state(), self._source)
        if assembler.head.cwd != self._head.cwd:
            return False
        first = assembler.drafts.first
        before = [draft.snapshot() for draft in assembler.drafts.kept]
        self.start = cursor
        with suppress(DraftNotSavedError):
            entries = self._assemble(assembler)
            pairs = zip(before, assembler.drafts.kept, strict=False)
            changed = next((entries[new.index - first] for old, new in pairs if old != new.snapshot()), None)
            # Entries that share a line are read again together.
            unchanged = [entry for entry in entries[: len(before)] if not changed or entry.offset < changed.offset]
            if unchanged or not changed:
                self.start = cursor._replace(entry_count=first + len(unchanged))
                self._entries = entries[len(unchanged) :]
                return True
        return False

    def _assemble(self, assembler: "Assembler") -> list[Entry]:
        writer = agent_named(self._format.agent).title
        scanner = RecordScanner(self._source, self._format.skeleton_fields, self.start.offset, self.start.line, writer)
        offset = -1
        for line, offset, length, record in scanner:
            assembler.take(Piece(line, offset, length), record)
        self.problems = scanner.problems if self.start.offset else [*assembler.problems, *scanner.problems]
        # A record must be taken only once, so a last line without a newline is passed if it gave any.
        is_last_line_taken = offset >= scanner.offset
        can_resume = not (is_last_line_taken and any(problem.line == scanner.line for problem in scanner.problems))
        drafts = assembler.drafts
        self.cursor = Cursor(
            offset=self._source.size if is_last_line_taken else scanner.offset,
            line=scanner.line,
            entry_count=drafts.first + len(drafts.kept),
            state=assembler.saved if can_resume else None,
            other_files=assembler.other_files,
        )
        return [draft.entry(self._head) for draft in drafts.kept]

    def entries(self) -> Iterator[Entry]:
        return iter(self._entries)

    def messages(self) -> Iterator[tuple[Entry, Message]]:
        return ((entry, _message_of(self._source, self._head, entry)) for entry in self._entries)
