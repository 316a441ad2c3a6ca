"""Reads logs whose entries are assembled from several records, such as one reply that spans many lines."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence

from pi_lsp.base.source import Source
from pi_lsp.base.values import Json
from pi_lsp.formats.agents import agent_named
from pi_lsp.formats.json_format import JsonFormat
from pi_lsp.formats.records import RecordScanner, record_in
from pi_lsp.session import Entry, Kind, Message, Problem, Status, Trait
from pi_lsp.session.entry import Assembly, CallStub, Piece
from pi_lsp.session.format import Cursor, LogReader, SessionHead, SkimmedMessage, Topic, entry_bytes
from pi_lsp.session.usage import SPENDING_KINDS


def derived_id(*values: object) -> str:
    """Make an id for a record that has none. Users store these ids, so the same values must always give the same id."""
    from hashlib import blake2b

    return blake2b(" ".join(map(str, values)).encode("utf-8", "replace"), digest_size=8).hexdigest()


class EntryDraft:
    """An entry that later records can still change."""

    def __init__(self, kind: Kind, entry_id: str, parent: "EntryDraft | None", piece: Piece) -> None:
        self.kind = kind
        self.id = entry_id
        self.parent = parent
        self.pieces = [piece]
        self.facts: Json = {}
        self.calls: list[CallStub] = []
        self.call_id = ""
        self.status = Status.NONE
        self.trait: Trait | None = None

    def entry(self, index: int) -> Entry:
        entry = Entry(self.kind, index, self.id, self.parent.id if self.parent else None, *self.pieces[0])
        entry.calls = tuple(self.calls)
        entry.call_id = self.call_id
        entry.status = self.status
        entry.trait = self.trait
        entry.assembly = Assembly(self.kind, self.status, self.pieces, self.facts)
        return entry


class Assembler(ABC):
    """An assembler is given every record of one file in order, and builds the entries."""

    @abstractmethod
    def take(self, piece: Piece, record: Json) -> None: ...

    @abstractmethod
    def finish(self) -> Sequence[EntryDraft]:
        """Return the drafts in the order of their first records. Their ids must be unique."""


class AssembledFormat(JsonFormat):
    """The base class of formats in which one entry can span several records."""

    is_assembled = True

    @abstractmethod
    def assembler(self, source: Source, head: SessionHead) -> Assembler: ...

    @abstractmethod
    def message_from(self, records: list[Json], assembly: Assembly) -> Message:
        """Build an entry's message. A search may pass just one of its records, to learn which one has the text."""

    def reader(self, source: Source, head: SessionHead, cursor: Cursor) -> LogReader:
        """Read from the start, ignoring the cursor."""
        return _AssembledReader(self, source, head)

    def message(self, raw: bytes, assembly: Assembly | None = None, bytes_being_read: int = 0) -> Message:
        records = [record_in(line, bytes_being_read) for line in raw.split(b"\n")]
        return self.message_from(records, assembly or Assembly(Kind.UNKNOWN, Status.NONE, [], {}))

    def messages_in(self, line: bytes) -> Iterator[tuple[int, Message]]:
        return iter(())

    def record(self, raw: bytes) -> Json:
        return super().record(raw.partition(b"\n")[0])

    def skim(self, source: Source, head: SessionHead, topic: Topic, start: int = 0) -> Iterator[SkimmedMessage]:
        if topic is Topic.RUNS:
            return
        reader = _AssembledReader(self, source, head)
        for entry in reader.entries():
            if entry.offset >= start and _matches_topic(topic, entry):
                yield SkimmedMessage(entry.id, reader.message(entry))


def _matches_topic(topic: Topic, entry: Entry) -> bool:
    if topic is Topic.PROMPTS:
        return entry.kind in (Kind.USER, Kind.SESSION_INFO)
    if topic is Topic.SUBAGENTS:
        return entry.trait is Trait.LAUNCH
    return entry.kind in SPENDING_KINDS and entry.kind is not Kind.RESULT


class _AssembledReader:
    def __init__(self, log_format: AssembledFormat, source: Source, head: SessionHead) -> None:
        self._format = log_format
        self._source = source
        self._head = head
        self.cursor = Cursor()
        self.problems: list[Problem] = []

    def entries(self) -> Iterator[Entry]:
        assembler = self._format.assembler(self._source, self._head)
        agent = agent_named(self._format.agent)
        scanner = RecordScanner(self._source, self._format.skeleton_fields, writer=agent.title)
        for line, offset, length, record in scanner:
            assembler.take(Piece(line, offset, length), record)
        drafts = assembler.finish()
        self.cursor = Cursor(self._source.size, scanner.line, len(drafts))
        self.problems = scanner.problems
        return (draft.entry(index) for index, draft in enumerate(drafts))

    def messages(self) -> Iterator[tuple[Entry, Message]]:
        return ((entry, self.message(entry)) for entry in self.entries())

    def message(self, entry: Entry) -> Message:
        raw = entry_bytes(self._source, entry.offset, entry.length, entry.assembly)
        return self._format.message(raw, entry.assembly, self._source.size)
