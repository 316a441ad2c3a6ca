"""Turns the new part of a session file into rows for the index, without touching the database."""

from collections.abc import Iterator
from functools import partial
from math import inf
from typing import NamedTuple

from pi_lsp.activity.checks.checkers import checkers_with
from pi_lsp.base.case_folding import fold
from pi_lsp.base.prefix import Prefix
from pi_lsp.base.source import Source
from pi_lsp.errors import PiLspError
from pi_lsp.formats import read_head
from pi_lsp.formats.opening import open_log
from pi_lsp.search.entry_map import EntryMap
from pi_lsp.search.facts import FactRows
from pi_lsp.search.incidents.deriving import incidents_in
from pi_lsp.search.incidents.incident import INCIDENTS, pack_incidents
from pi_lsp.search.index import Chunk
from pi_lsp.search.index_db import IndexedFile
from pi_lsp.search.needle import is_plain
from pi_lsp.search.prompt_texts import PromptText, has_user_words
from pi_lsp.search.recall.turn_text import MessageText, TurnText, message_text, turn_texts
from pi_lsp.search.steps import StepMaker, StepStream
from pi_lsp.search.text import searchable_text
from pi_lsp.search.tokens import Vocabulary
from pi_lsp.search.usage_records import PackedUsage, pack_usage
from pi_lsp.session import Entry, Message
from pi_lsp.session.format import SessionHead
from pi_lsp.session.other_files import OtherFiles
from pi_lsp.session.usage_records import UsageRecord, usage_records_of
from pi_lsp.store.config import CheckSetting
from pi_lsp.store.walk import Stamp, stamp_of

_CHUNK_BYTES = 64 << 10
_MAX_CACHED_TEXTS = 20_000  # Later ones are read twice, which limits the memory that a huge file takes.


class IndexJob(NamedTuple):
    """A file to index, with what the index already has of it. `size` is roughly the number of new bytes."""

    path: str
    size: int
    known: IndexedFile | None
    packed_map: bytes | None
    packed_facts: dict[str, bytes]


class FileStart(NamedTuple):
    """The first row for a file. The index keeps what it has of the entries before `offset`, which may be none."""

    job: IndexJob
    agent: str
    offset: int
    entry_count: int


class ChunkTokens(NamedTuple):
    """The row for one chunk of a file, with the tokens that exact search looks up."""

    chunk: Chunk
    tokens: bytes


class FileEnd(NamedTuple):
    """The last row for a file, with everything that is known only after reading all of it."""

    stamp: Stamp
    covered: int
    is_whole: bool
    checksum: int
    first_time: float
    last_time: float
    packed_map: bytes
    packed_facts: dict[str, bytes]
    fact_keys: set[int]
    usage: PackedUsage
    prompts: list[PromptText]
    new_words: list[bytes]
    other_files: OtherFiles


Row = FileStart | ChunkTokens | TurnText | FileEnd


def digest(vocabulary: Vocabulary, checks: tuple[CheckSetting, ...], job: IndexJob) -> Iterator[Row]:
    """Yield the rows for a file, or nothing if it cannot be read. A search reports such a file itself."""
    stamp = stamp_of(job.path)
    try:
        source = open_log(job.path)
    except PiLspError:
        return
    head = read_head(source, job.path)
    if stamp is None or head is None:
        return
    entries = EntryMap.unpacked(job.packed_map)
    known = job.known
    facts = FactRows.unpacked(job.packed_facts)
    if not (known and facts and known.is_prefix_of(source, stamp) and entries.cursor.offset == known.covered):
        entries = EntryMap()
        facts = FactRows()
    messages = entries.read_messages(source, head)
    facts.keep_entries_before(entries.first_read)
    yield FileStart(job, head.format.agent, entries.read_from, entries.first_read)
    steps = StepStream(StepMaker(head.cwd, partial(entries.message, source, head), checkers_with(checks)))
    yield from _FilePass(source, head, entries, vocabulary, facts, steps).rows(
        messages, stamp, job.packed_facts.get(INCIDENTS)
    )


class _FilePass:
    def __init__(
        self,
        source: Source,
        head: SessionHead,
        entries: EntryMap,
        vocabulary: Vocabulary,
        facts: FactRows,
        steps: StepStream,
    ) -> None:
        self._source = source
        self._head = head
        self._entries = entries
        self._vocabulary = vocabulary
        self._texts: dict[int, MessageText] = {}
        self._facts = facts
        self._steps = steps
        self._usage_records: list[UsageRecord] = []
        self._prompts: list[PromptText] = []
        self._times: list[float] = []

    def rows(
        self, messages: Iterator[tuple[Entry, Message]], stamp: Stamp, packed_incidents: bytes | None
    ) -> Iterator[Row]:
        entries = self._entries
        yield from self._chunks(messages)
        yield from turn_texts(entries, self._text_at)
        self._facts.finish(self._steps.unanswered())
        incidents = incidents_in(self._facts.rows, entries, self._steps.maker, packed_incidents)
        covered = entries.cursor.offset
        yield FileEnd(
            stamp=stamp,
            covered=covered,
            is_whole=covered == self._source.size,
            checksum=Prefix.of(self._source, covered).checksum,
            first_time=min(self._times, default=inf),
            last_time=max(self._times, default=-inf),
            packed_map=entries.packed(),
            packed_facts=self._facts.packed() | {INCIDENTS: pack_incidents(incidents)},
            fact_keys=self._facts.new_keys,
            usage=pack_usage([record for record in self._usage_records if record.offset < covered], entries.tree),
            prompts=[prompt for prompt in self._prompts if prompt[0] < covered],
            new_words=self._vocabulary.take_new(),
            other_files=entries.cursor.other_files,
        )

    def _chunks(self, messages: Iterator[tuple[Entry, Message]]) -> Iterator[ChunkTokens]:
        entries = self._entries
        start = end = entries.read_from
        texts: list[str] = []
        for entry, message in messages:
            # A chunk holds whole lines, and several records can share a line.
            is_full = entry.offset - start >= _CHUNK_BYTES and end > start
            if is_full and entry.offset >= end and self._source.read(entry.offset - 1, 1) == b"\n":
                yield self._chunk_tokens(start, entry.offset, texts)
                start = entry.offset
                texts = []
            end = entry.offset + entry.length
            text = searchable_text(message)
            texts.append(fold(text))
            if has_user_words(message):
                self._prompts.append((entry.offset, entry.length, text))
            self._collect(entry, message)
        if entries.cursor.offset > start:
            yield self._chunk_tokens(start, entries.cursor.offset, texts)

    def _chunk_tokens(self, start: int, end: int, texts: list[str]) -> ChunkTokens:
        # A giant line is not worth holding in memory twice, and an assembled entry can extend beyond the chunk.
        may_be_plain = end - start < 16 * _CHUNK_BYTES and not self._head.format.is_assembled
        raw = self._source.read(start, end - start) if may_be_plain else b""
        chunk = Chunk(start, end, may_be_plain and is_plain(raw) and not self._head.format.may_hide_text(raw))
        return ChunkTokens(chunk, self._vocabulary.tokens(texts))

    def _collect(self, entry: Entry, message: Message) -> None:
        self._facts.add(self._steps.take(entry, message))
        self._facts.add_recorded_branch(entry.index, message)
        if message.time is not None:
            self._times.append(message.time)
        self._usage_records += usage_records_of(entry, message)
        if self._entries.is_conversation[entry.index] and len(self._texts) < _MAX_CACHED_TEXTS:
            self._texts[entry.index] = message_text(message)

    def _text_at(self, index: int) -> MessageText:
        return self._texts.pop(index, None) or message_text(self._entries.message(self._source, self._head, index))
