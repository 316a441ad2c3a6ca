"""Searches one file. The decoded text decides; the index and the raw bytes only rule places out."""

from collections.abc import Callable, Iterator
from functools import cached_property
from io import BytesIO
from typing import NamedTuple

from pi_lsp.core.entry import Kind
from pi_lsp.core.format import Head
from pi_lsp.core.message import Message
from pi_lsp.core.reference import EntryRef
from pi_lsp.core.source import blocks, open_source
from pi_lsp.family.copies import Mark
from pi_lsp.formats import read_head
from pi_lsp.search.entry_map import EntryMap
from pi_lsp.search.index import IndexReader, Ranges
from pi_lsp.search.needle import Needle, Span
from pi_lsp.search.text import searchable_text
from pi_lsp.store.cards import Card
from pi_lsp.store.walk import stamp_of

RawTest = Callable[[bytes], bool]
"""False if these bytes of a file cannot hold what is sought."""

_BEFORE, _AFTER = 30, 70
_LONGEST_MATCH_SHOWN = 200
_ENTRIES_BETWEEN_PAUSES = 1000


class Hit(NamedTuple):
    card: Card
    ref: EntryRef
    mark: Mark
    turn: str
    line: int
    kind: Kind
    in_thinking: bool
    span: Span
    snippet: str
    copies: tuple[Card, ...] = ()
    """The other sessions that hold the entry."""


class Pause(NamedTuple):
    """A moment at which the caller can stop."""


class _Line(NamedTuple):
    offset: int
    raw: bytes


class FileScan:
    """Raises PiLspError if the file cannot be opened."""

    def __init__(self, card: Card, index: IndexReader) -> None:
        self._card = card
        self._index = index
        self._source = open_source(card.path)
        self._entries_read = False
        known, stamp = index.files.get(card.path), stamp_of(card.path)
        self._indexed = known if known and stamp and known.is_prefix_of(self._source, stamp) else None

    def hits(self, needle: Needle, scope: str, candidates: Ranges | None) -> Iterator[Hit | Pause]:
        """`candidates` are of the indexed part."""
        for lines in self._lines(needle.may_match, candidates):
            yield Pause()
            for offset, message in self._messages(lines):
                if scope in ("all", message.kind) and (span := needle.find(text := searchable_text(message))):
                    yield from self._read_entries()
                    if hit := self._hit(offset, message, text, span):
                        yield hit

    def may_hold_unindexed(self, may_match: RawTest) -> bool:
        return any(self._lines(may_match, []))

    def copy_of(self, hit: Hit) -> Hit | None:
        """The same hit in this file."""
        for _ in self._read_entries():
            pass
        for start in self._offsets_by_id.get(hit.mark.entry_id, ()):
            _, block = next(blocks(self._source, start), (0, None))
            for offset, message in self._messages([_Line(start, (block or b"").partition(b"\n")[0])]):
                if offset == start and message.time == hit.mark.time:
                    copy = self._hit(offset, message, searchable_text(message), hit.span)
                    if copy and copy.snippet == hit.snippet:  # a copy can have been edited, to mask a secret
                        return copy
        return None

    def _lines(self, may_match: RawTest, candidates: Ranges | None) -> Iterator[list[_Line]]:
        """Block by block, the lines that may match."""
        if self._indexed is None or candidates is None:
            ranges = [(0, self._source.size)]
        else:
            ranges = [*candidates, (self._indexed.covered, self._source.size)]
        for start, end in ranges:
            for offset, block in blocks(self._source, start, end):
                found = []
                if block and (not block.isascii() or may_match(block)):
                    for raw in BytesIO(block):
                        if may_match(raw):
                            found.append(_Line(offset, raw))
                        offset += len(raw)
                yield found

    def _messages(self, lines: list[_Line]) -> Iterator[tuple[int, Message]]:
        if lines and (head := self._head):
            for offset, raw in lines:
                for within, message in head.format.messages_in(raw):
                    yield offset + within, message

    def _hit(self, offset: int, message: Message, text: str, span: Span) -> Hit | None:
        entries = self._entries
        index = entries.index_at(offset)
        if index is None:
            return None  # a record outside the tree
        entry_id, line = entries.ids[index], entries.lines[index]
        ref = EntryRef.to(self._card.path, entry_id, line, entries.repeated_ids)
        thinking_start = len(text) - len(message.thinking)
        in_thinking = thinking_start <= span.start < len(text)
        snippet = _snippet(text, span, Span(thinking_start, len(text)) if in_thinking else Span(0, thinking_start))
        mark = Mark(entry_id, message.time)
        return Hit(self._card, ref, mark, entries.turn_name(index), line, message.kind, in_thinking, span, snippet)

    @cached_property
    def _head(self) -> Head | None:
        return read_head(self._source, self._card.path)

    @cached_property
    def _entries(self) -> EntryMap:
        return self._index.entry_map(self._indexed) if self._indexed else EntryMap()

    def _read_entries(self) -> Iterator[Pause]:
        """Once, from where the index ends. In a large file that takes long, so a caller can stop it too."""
        is_behind = not self._entries_read and self._entries.cursor.offset < self._source.size
        self._entries_read = True
        if is_behind and self._head:
            for entry in self._entries.read_entries(self._source, self._head):
                if entry.index % _ENTRIES_BETWEEN_PAUSES == 0:
                    yield Pause()

    @cached_property
    def _offsets_by_id(self) -> dict[str, list[int]]:
        offsets: dict[str, list[int]] = {}
        for entry_id, offset in zip(self._entries.ids, self._entries.offsets, strict=True):
            offsets.setdefault(entry_id, []).append(offset)
        return offsets


def _snippet(text: str, match: Span, within: Span) -> str:
    start = max(within.start, match.start - _BEFORE)
    end = min(within.end, min(match.end, match.start + _LONGEST_MATCH_SHOWN) + _AFTER)
    opening = "…" if start > within.start else ""
    closing = "…" if text[end : within.end].strip() else ""
    return opening + " ".join(text[start:end].split()) + closing
