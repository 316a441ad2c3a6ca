"""Searches one file. The decoded text decides; the index and the raw bytes only rule places out."""

import zlib
from collections.abc import Iterator
from functools import cached_property
from io import BytesIO
from typing import NamedTuple

from pi_lsp.core.source import blocks, open_source
from pi_lsp.core.values import Json
from pi_lsp.formats import read_head
from pi_lsp.formats.pi.entries import kind_of
from pi_lsp.formats.raw import searchable_text
from pi_lsp.formats.records import records_in
from pi_lsp.search.entry_map import EntryMap
from pi_lsp.search.index import IndexReader, Ranges
from pi_lsp.search.needle import Needle, Span
from pi_lsp.store.catalog import Card
from pi_lsp.store.walk import stamp_of

_BEFORE, _AFTER = 30, 70
_LONGEST_MATCH_SHOWN = 200


class Hit(NamedTuple):
    card: Card
    entry: str
    turn: str
    line: int
    kind: str
    snippet: str
    digest: int
    """Of the entry's text and time: with the id, it tells a fork's copy."""
    copies: tuple[Card, ...] = ()


class FileScan:
    """Raises PiLspError if the file cannot be opened."""

    def __init__(self, card: Card, index: IndexReader) -> None:
        self._card, self._index = card, index
        self._source, self._entries_read = open_source(card.path), False
        known, stamp = index.files.get(card.path), stamp_of(card.path)
        self.indexed = known if known and stamp and known.is_prefix_of(self._source, stamp) else None

    def hits(self, needle: Needle, scope: str, candidates: Ranges | None) -> Iterator[Hit | None]:
        """`candidates` are of the indexed part. None is yielded between blocks, so that a caller can stop."""
        for lines in self.lines(needle, candidates):
            yield None
            for offset, raw in lines:
                for within, record in records_in(raw):
                    if scope in ("all", kind_of(record)) and (span := needle.find(text := searchable_text(record))):
                        yield from self._read_entries()
                        yield self._hit(offset + within, record, text, span)

    def lines(self, needle: Needle, candidates: Ranges | None) -> Iterator[list[tuple[int, bytes]]]:
        """Block by block, the lines that may match, with their offsets."""
        whole = self.indexed is None or candidates is None
        tail = (0 if whole or not self.indexed else self.indexed.covered, self._source.size)
        for start, end in [tail] if whole else [*(candidates or ()), tail]:
            for offset, block in blocks(self._source, start, end):
                found = []
                if block and (not block.isascii() or needle.may_match(block)):
                    for raw in BytesIO(block):
                        if needle.may_match(raw):
                            found.append((offset, raw))
                        offset += len(raw)
                yield found

    def has_copy(self, hit: Hit) -> bool:
        entries = self._entries
        for _ in self._read_entries():
            pass
        if hit.entry not in self._index_of:
            return False
        _, block = next(blocks(self._source, entries.offsets[self._index_of[hit.entry]]), (0, None))
        records = records_in((block or b"").partition(b"\n")[0])
        return bool(records) and _digest(records[0][1], searchable_text(records[0][1])) == hit.digest

    def _hit(self, offset: int, record: Json, text: str, span: Span) -> Hit | None:
        entries = self._entries
        index = entries.index_at(offset)
        if index is None:
            return None  # a record outside the tree
        place = entries.ids[index], entries.turn_name(index), entries.lines[index]
        return Hit(self._card, *place, kind_of(record).value, _snippet(text, span), _digest(record, text))

    @cached_property
    def _entries(self) -> EntryMap:
        return self._index.entry_map(self.indexed) if self.indexed else EntryMap()

    def _read_entries(self) -> Iterator[None]:
        """Once, from where the index ends. In a large file that takes long, so a caller can stop it too."""
        behind = not self._entries_read and self._entries.cursor.offset < self._source.size
        self._entries_read = True
        if behind and (head := read_head(self._source, self._card.path)):
            yield from (None for entry in self._entries.read_entries(self._source, head) if entry.index % 1000 == 999)

    @cached_property
    def _index_of(self) -> dict[str, int]:
        return {entry_id: index for index, entry_id in enumerate(self._entries.ids)}


def _digest(record: Json, text: str) -> int:
    time = record.get("timestamp")
    return zlib.crc32(f"{time if isinstance(time, str) else ''}{text}".encode("utf-8", "surrogatepass"))


def _snippet(text: str, span: Span) -> str:
    start, end = max(0, span.start - _BEFORE), min(span.end, span.start + _LONGEST_MATCH_SHOWN) + _AFTER
    return "…" * (start > 0) + " ".join(text[start:end].split()) + "…" * (end < len(text))
