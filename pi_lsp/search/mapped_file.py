"""Opens a session file for random access to its entries."""

from collections.abc import Callable, Iterator
from functools import cached_property

from pi_lsp.family.copies import EntryIdentity
from pi_lsp.formats import read_head
from pi_lsp.formats.opening import open_log
from pi_lsp.search.entry_map import EntryMap
from pi_lsp.search.index import IndexReader
from pi_lsp.session import Entry, EntryRef, Message
from pi_lsp.session.format import SessionHead, piece_bytes
from pi_lsp.store import Card
from pi_lsp.store.sessions import not_a_session
from pi_lsp.store.walk import stamp_of


class MappedFile:
    """A mapped file is an open log with its entry map. It raises PiLspError if the log is unreadable or invalid."""

    def __init__(self, card: Card, index: IndexReader) -> None:
        self.card = card
        self.source = open_log(card.path)
        self._index = index
        self._is_mapped = False
        known = index.files.get(card.path)
        stamp = stamp_of(card.path)
        self.indexed = known if known and stamp and known.is_prefix_of(self.source, stamp) else None
        """This is None if the file is not indexed, or was rewritten since."""

    @cached_property
    def head(self) -> SessionHead:
        if head := read_head(self.source, self.card.path):
            return head
        raise not_a_session(self.card.path)

    @cached_property
    def entries(self) -> EntryMap:
        """Load the map from the index. It is complete only after `map_the_rest`."""
        return EntryMap.unpacked(self._index.packed("entry_maps", self.indexed)) if self.indexed else EntryMap()

    def map_the_rest(self) -> Iterator[Entry]:
        """Map the unindexed entries, once. Each is yielded, so a caller can stop partway through a large file."""
        is_behind = not self._is_mapped and self.entries.cursor.offset < self.source.size
        self._is_mapped = True
        if is_behind:
            yield from self.entries.read_entries(self.source, self.head)

    def mapped(self) -> "MappedFile":
        for _ in self.map_the_rest():
            pass
        return self

    def message(self, index: int) -> Message:
        return self.entries.message(self.source, self.head, index)

    def raw(self, index: int) -> bytes:
        return self.entries.raw(self.source, index)

    def line_where(self, index: int, test: Callable[[Message], object]) -> int:
        """Return the entry's line. If it has several, return the first whose part of the message passes the test."""
        assembly = self.entries.assembly(index)
        for piece in assembly.pieces if assembly and len(assembly.pieces) > 1 else ():
            if not piece.file and test(self.head.format.message(piece_bytes(self.source, piece), assembly)):
                return piece.line
        return self.entries.lines[index]

    def identity(self, index: int) -> EntryIdentity:
        return EntryIdentity(self.entries.ids[index], self.message(index).time).shared

    def ref(self, index: int) -> EntryRef:
        entries = self.entries
        return EntryRef.to(self.card.path, entries.ids[index], entries.lines[index], entries.repeated_ids)

    def copies_of(self, identity: EntryIdentity) -> Iterator[tuple[int, Message]]:
        for index in self._indexes_by_id.get(identity.entry_id, ()):
            if EntryIdentity(identity.entry_id, (message := self.message(index)).time).shared == identity.shared:
                yield index, message

    @cached_property
    def _indexes_by_id(self) -> dict[str, list[int]]:
        indexes: dict[str, list[int]] = {}
        for index, entry_id in enumerate(self.mapped().entries.ids):
            indexes.setdefault(entry_id, []).append(index)
        return indexes
