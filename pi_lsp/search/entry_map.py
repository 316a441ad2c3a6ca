"""Just enough of a session to say which entry, line and turn a byte offset belongs to."""

from array import array
from bisect import bisect_left
from collections.abc import Iterator

from pi_lsp.core.entry import TURN_OPENERS, Entry
from pi_lsp.core.format import Cursor, Head, Reader
from pi_lsp.core.message import Message
from pi_lsp.core.source import Source
from pi_lsp.core.tree import Tree
from pi_lsp.core.turns import turn_name
from pi_lsp.store import cache


class EntryMap:
    def __init__(self) -> None:
        self.cursor = Cursor()
        self.ids: list[str] = []
        self.offsets, self.lines = array("q"), array("I")
        self._parent_ids: list[str | None] = []
        self._opens_turn = bytearray()
        self._turn_numbers, self._active = array("I"), bytearray()
        self.repeated_ids: set[str] = set()

    def read_entries(self, source: Source, head: Head) -> Iterator[Entry]:
        """Takes in, and yields, the entries from the cursor to the end of the source."""
        reader = self._start(source, head)
        for entry in reader.entries():
            self._add(entry)
            yield entry
        self._finish(reader)

    def read_messages(self, source: Source, head: Head) -> Iterator[tuple[Entry, Message]]:
        """The same, each with its message."""
        reader = self._start(source, head)
        for entry, message in reader.messages():
            self._add(entry)
            yield entry, message
        self._finish(reader)

    def _start(self, source: Source, head: Head) -> Reader:
        for column in (self.ids, self.offsets, self.lines, self._parent_ids, self._opens_turn):
            del column[self.cursor.entry_count :]
        return head.format.reader(source, head, self.cursor)

    def _add(self, entry: Entry) -> None:
        self.ids.append(entry.id)
        self.offsets.append(entry.offset)
        self.lines.append(entry.line)
        self._parent_ids.append(entry.parent_id)
        self._opens_turn.append(entry.kind in TURN_OPENERS)

    def _finish(self, reader: Reader) -> None:
        self.cursor = reader.cursor
        tree = Tree(self.ids, self._parent_ids, self._opens_turn)
        self._turn_numbers, self._active = array("I", tree.turn_numbers), tree.active
        self.repeated_ids = tree.repeated_ids

    def index_at(self, offset: int) -> int | None:
        index = bisect_left(self.offsets, offset)
        return index if index < len(self.offsets) and self.offsets[index] == offset else None

    def turn_name(self, index: int) -> str:
        return turn_name(self._turn_numbers[index], bool(self._active[index]))

    def packed(self) -> bytes:
        columns = (self.offsets, self.lines, self._turn_numbers, self._opens_turn, self._active)
        return cache.pack((tuple(self.cursor), self.ids, self.repeated_ids, self._parent_ids, *map(bytes, columns)))

    @classmethod
    def unpacked(cls, packed: object) -> "EntryMap":
        """An empty map if the bytes are damaged."""
        entries = cls()
        if fields := cache.unpack(packed):
            cursor, entries.ids, entries.repeated_ids, entries._parent_ids, *columns = fields
            offsets, lines, numbers, opens_turn, active = columns
            entries.cursor = Cursor(*cursor)
            entries.offsets, entries.lines = array("q", offsets), array("I", lines)
            entries._turn_numbers = array("I", numbers)
            entries._opens_turn, entries._active = bytearray(opens_turn), bytearray(active)
        return entries
