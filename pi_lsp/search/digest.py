"""Reads what is new in a session file into the rows that the index keeps of it. It needs no database."""

from collections.abc import Iterable, Iterator
from math import inf
from typing import NamedTuple

from pi_lsp.base.case_folding import fold
from pi_lsp.base.paths import resolve_path
from pi_lsp.base.prefix import Prefix
from pi_lsp.base.source import Source
from pi_lsp.errors import PiLspError
from pi_lsp.formats import read_head
from pi_lsp.formats.opening import open_log
from pi_lsp.search.entry_map import EntryMap
from pi_lsp.search.index import Chunk
from pi_lsp.search.index_db import NO_CHECKSUM, IndexedFile
from pi_lsp.search.needle import is_plain
from pi_lsp.search.recall.turn_text import MessageText, TurnText, speech_of, turn_texts
from pi_lsp.search.text import searchable_text
from pi_lsp.search.tokens import Vocabulary
from pi_lsp.search.usage_records import PackedUsage, UsageRecord, charge_of, packed
from pi_lsp.search.writers import paths_written
from pi_lsp.session.entry import Entry
from pi_lsp.session.format import SessionHead
from pi_lsp.session.message import Message
from pi_lsp.store.walk import Stamp, stamp_of

_CHUNK_BYTES = 64 << 10
_SPEECHES_KEPT = 20_000  # later ones are read a second time, so that a huge file takes no more memory


class IndexJob(NamedTuple):
    path: str
    size: int
    """About how many bytes are new."""
    known: IndexedFile | None
    packed_map: bytes | None


class FileStart(NamedTuple):
    job: IndexJob
    is_resumed: bool
    """Else what the index has of this path is void."""
    agent: str


class ChunkTokens(NamedTuple):
    chunk: Chunk
    tokens: bytes


class FileEnd(NamedTuple):
    stamp: Stamp
    covered: int
    is_whole: bool
    checksum: int
    first_time: float
    last_time: float
    packed_map: bytes
    written: set[str]
    charges: PackedUsage
    new_words: list[bytes]


Row = FileStart | ChunkTokens | TurnText | FileEnd


class Digester:
    def __init__(self, vocabulary: Iterable[bytes]) -> None:
        self._vocabulary = Vocabulary(vocabulary)

    def __call__(self, job: IndexJob) -> Iterator[Row]:
        """Nothing, for a file that cannot be read: a search says so."""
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
        is_resumed = bool(known and known.is_prefix_of(source, stamp) and entries.cursor.offset == known.covered)
        yield FileStart(job, is_resumed, head.format.agent)
        yield from _FilePass(source, head, entries if is_resumed else EntryMap(), self._vocabulary).rows(stamp)


class _FilePass:
    def __init__(self, source: Source, head: SessionHead, entries: EntryMap, vocabulary: Vocabulary) -> None:
        self._source = source
        self._head = head
        self._entries = entries
        self._vocabulary = vocabulary
        self._speeches: dict[int, MessageText] = {}
        self._written: set[str] = set()
        self._charges: list[UsageRecord] = []
        self._times: list[float] = []

    def rows(self, stamp: Stamp) -> Iterator[Row]:
        entries, first_new = self._entries, self._entries.cursor.entry_count
        yield from self._chunks()
        yield from turn_texts(entries, first_new, self._speech)
        covered = entries.cursor.offset
        yield FileEnd(
            stamp,
            covered,
            covered == self._source.size,
            NO_CHECKSUM if self._head.format.is_assembled else Prefix.of(self._source, covered).checksum,
            min(self._times, default=inf),
            max(self._times, default=-inf),
            entries.packed(),
            {resolve_path(recorded, self._head.cwd) for recorded in self._written if recorded},
            packed([charge for charge in self._charges if charge.offset < covered]),
            self._vocabulary.take_new(),
        )

    def _chunks(self) -> Iterator[ChunkTokens]:
        source, entries = self._source, self._entries
        start = end = entries.cursor.offset
        texts: list[str] = []
        for entry, message in entries.read_messages(source, self._head):
            # Glued records share a line, and a chunk holds whole lines.
            if entry.offset >= end > start and entry.offset - start >= _CHUNK_BYTES and self._starts_a_line(entry):
                yield self._words(start, entry.offset, texts)
                start, texts = entry.offset, []
            end = entry.offset + entry.length
            texts.append(fold(searchable_text(message)))
            self._note(entry, message)
        if entries.cursor.offset > start:
            yield self._words(start, entries.cursor.offset, texts)

    def _starts_a_line(self, entry: Entry) -> bool:
        return self._source.read(entry.offset - 1, 1) == b"\n"

    def _words(self, start: int, end: int, texts: list[str]) -> ChunkTokens:
        is_ordinary = end - start < 16 * _CHUNK_BYTES  # a giant line is not worth holding twice
        is_ordinary = is_ordinary and not self._head.format.is_assembled  # its entries reach beyond the chunk
        chunk = Chunk(start, end, is_ordinary and is_plain(self._source.read(start, end - start)))
        return ChunkTokens(chunk, self._vocabulary.tokens(texts))

    def _note(self, entry: Entry, message: Message) -> None:
        self._written.update(paths_written(message))
        if message.time is not None:
            self._times.append(message.time)
        if charge := charge_of(entry, message):
            self._charges.append(charge)
        if self._entries.is_spoken[entry.index] and len(self._speeches) < _SPEECHES_KEPT:
            self._speeches[entry.index] = speech_of(message)

    def _speech(self, index: int) -> MessageText:
        if speech := self._speeches.pop(index, None):
            return speech
        return speech_of(self._entries.message(self._source, self._head, index))
