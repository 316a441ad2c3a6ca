"""Maps the byte offsets of a log to its entries, lines and turns."""

from array import array
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import repeat

from pi_lsp.base.source import Source
from pi_lsp.base.values import Json
from pi_lsp.search.text import RANKED_KINDS
from pi_lsp.session import TURN_OPENERS, Entry, Kind, Message, Status, Trait
from pi_lsp.session.entry import Assembly, Piece
from pi_lsp.session.format import Cursor, LogReader, SessionHead, entry_bytes
from pi_lsp.session.tree import NO_PARENT, Tree
from pi_lsp.session.turns import turn_name
from pi_lsp.store import cache

_StoredAssembly = tuple[str, str, list[tuple[int, int, int, str]], Json]
_USER_WORDS = Trait.USER_WORDS  # reading an enum's member is slow


class EntryMap:
    """An entry map holds the position and turn of each entry, in parallel arrays that the index can store."""

    def __init__(self) -> None:
        self.cursor = Cursor()
        self.first_read = 0
        """The last reading gave the entries from this index on."""
        self.read_from = 0
        """Those entries start at or after this offset."""
        self.has_reread = False
        """Some of them were in the map before, and have been changed by new lines."""
        self.ids: list[str] = []
        self.offsets = array("q")
        self.lengths = array("I")
        self.lines = array("I")
        self.is_conversation = bytearray()
        self.openers = array("I")
        """For each entry, this is the index of the prompt or compaction that it follows. Retries share an opener."""
        self.repeated_ids: set[str] = set()
        self._assemblies: list[_StoredAssembly] = []
        self._parent_ids: list[str | None] = []
        self._opens_turn = bytearray()
        self._turn_numbers = array("I")
        self._active = bytearray()

    @classmethod
    def of(cls, entries: Iterable[Entry]) -> "EntryMap":
        """Build a map from entries that are already read. It has their positions, but nothing about turns."""
        mapped = cls()
        for entry in entries:
            mapped._add(entry)
        return mapped

    def read_entries(self, source: Source, head: SessionHead) -> Iterator[Entry]:
        """Add and yield the entries from the cursor to the end of the source."""
        reader = self._start(source, head)
        for entry in reader.entries():
            self._add(entry)
            yield entry
        self._finish(reader)

    def read_messages(self, source: Source, head: SessionHead) -> Iterator[tuple[Entry, Message]]:
        """Do the same as `read_entries`, but yield each entry with its message. `read_from` is set at once."""
        return self._with_messages(self._start(source, head))

    def _with_messages(self, reader: LogReader) -> Iterator[tuple[Entry, Message]]:
        for entry, message in reader.messages():
            self._add(entry)
            yield entry, message
        self._finish(reader)

    def _start(self, source: Source, head: SessionHead) -> LogReader:
        reader = head.format.reader(source, head, self.cursor)
        self.first_read = kept = reader.start.entry_count
        self.has_reread = kept < self.cursor.entry_count
        self.read_from = min(reader.start.offset, self.offsets[kept]) if self.has_reread else reader.start.offset
        del self.ids[kept:], self._parent_ids[kept:], self._opens_turn[kept:], self.is_conversation[kept:]
        del self.offsets[kept:], self.lengths[kept:], self.lines[kept:], self._assemblies[kept:]
        return reader

    def _add(self, entry: Entry) -> None:
        self.ids.append(entry.id)
        self.offsets.append(entry.offset)
        self.lengths.append(entry.length)
        self.lines.append(entry.line)
        self.is_conversation.append(entry.kind in RANKED_KINDS or entry.trait is _USER_WORDS)
        self._parent_ids.append(entry.parent_id)
        self._opens_turn.append(entry.kind in TURN_OPENERS)
        if entry.assembly:
            kind, status, pieces, facts = entry.assembly
            self._assemblies.append((kind.value, status.value, [piece[:] for piece in pieces], facts))

    def _finish(self, reader: LogReader) -> None:
        self.cursor = reader.cursor
        self.tree = tree = Tree(self.ids, self._parent_ids, self._opens_turn)
        self._turn_numbers = array("I", tree.turn_numbers)
        self._active = tree.active
        self.repeated_ids = tree.repeated_ids
        self.openers = openers = array("I", range(len(self.ids)))
        for index in tree.order:
            if not self._opens_turn[index] and (parent := tree.parents[index]) != NO_PARENT:
                openers[index] = openers[parent]

    @cached_property
    def tree(self) -> Tree:
        return Tree(self.ids, self._parent_ids, self._opens_turn)

    def index_at(self, offset: int) -> int | None:
        index = bisect_left(self.offsets, offset)
        return index if index < len(self.offsets) and self.offsets[index] == offset else None

    def indexes_holding(self, offsets: Iterable[int]) -> set[int]:
        """Return the indexes of the entries that have a record containing any of these offsets."""
        records = sorted(
            (offset, offset + length, index)
            for index, place in enumerate(zip(self.lines, self.offsets, self.lengths, repeat("")))
            for _, offset, length, file in (self._assemblies[index][2] if self._assemblies else [place])
            if not file
        )
        starts = [start for start, _, _ in records]
        found = set()
        for offset in offsets if records else ():
            _, end, index = records[bisect_right(starts, offset) - 1]
            if starts[0] <= offset < end:
                found.add(index)
        return found

    def indexes_starting_between(self, start: int, end: int) -> range:
        return range(bisect_left(self.offsets, start), bisect_left(self.offsets, end))

    def assembly(self, index: int) -> Assembly | None:
        if not self._assemblies:
            return None
        kind, status, pieces, facts = self._assemblies[index]
        return Assembly(Kind(kind), Status(status), list(map(Piece._make, pieces)), facts)

    def raw(self, source: Source, index: int) -> bytes:
        return entry_bytes(source, self.offsets[index], self.lengths[index], self.assembly(index))

    def message(self, source: Source, head: SessionHead, index: int) -> Message:
        return head.format.message(self.raw(source, index), self.assembly(index))

    def turn_name(self, index: int) -> str:
        return turn_name(self._turn_numbers[index], self.is_active(index))

    def is_active(self, index: int) -> bool:
        return bool(self._active[index])

    def leads_to(self, ancestor: int, index: int) -> bool:
        """Check whether an entry is on the path to a later one."""
        if self._active[index]:
            return bool(self._active[ancestor])
        return self.tree.leads_to(ancestor, index)

    def opener_before(self, opener: int) -> int | None:
        """Return the opener of the turn that this one continues."""
        parent = self.tree.parents[opener]
        return None if parent == NO_PARENT else self.openers[parent]

    def turn_opened_by(self, opener: int) -> list[int]:
        """Return the indexes of the turn's entries, in file order."""
        members: list[int] = []
        for _ in range(self.openers.count(opener)):
            members.append(self.openers.index(opener, members[-1] + 1 if members else 0))
        return members

    def end_of_turn(self, index: int) -> int:
        """Return the last entry of the turn on the branch that continues from this entry."""
        for later in self.turn_opened_by(self.openers[index]):
            if later > index and self._parent_ids[later] == self.ids[index]:
                index = later
        return index

    def packed(self) -> bytes:
        numbers = (self.offsets, self.lengths, self.lines, self.openers, self._turn_numbers)
        columns = map(bytes, (*numbers, self.is_conversation, self._opens_turn, self._active))
        links = enumerate(zip(self._parent_ids, [None, *self.ids], strict=False))
        jumps = {index: parent for index, (parent, previous) in links if parent != previous}
        fields = self.ids, self.repeated_ids, self._assemblies, jumps, *columns
        return cache.pack((self.cursor.stored(), cache.pack_compressed(fields)))

    @classmethod
    def unpacked(cls, packed: object) -> "EntryMap":
        """Restore a packed map, or return an empty one if the bytes are damaged or a file that it refers to is gone."""
        entries = cls()
        stored_cursor, compressed = cache.unpack(packed) or (Cursor().stored(), None)
        cursor = Cursor.from_stored(stored_cursor)
        if not cursor.is_outdated and (fields := cache.unpack_compressed(compressed)):
            entries.ids, entries.repeated_ids, entries._assemblies, jumps, offsets, *columns = fields
            entries._parent_ids = [None, *entries.ids][:-1]  # Most entries are children of the previous one.
            for index, parent in jumps.items():
                entries._parent_ids[index] = parent
            entries.cursor, entries.first_read, entries.read_from = cursor, cursor.entry_count, cursor.offset
            entries.offsets = array("q", offsets)
            numbers = (array("I", column) for column in columns[:4])
            entries.lengths, entries.lines, entries.openers, entries._turn_numbers = numbers
            entries.is_conversation, entries._opens_turn, entries._active = map(bytearray, columns[4:])
        return entries
