"""A session as it was at one moment. Growing gives a new value; everything derived is computed on demand."""

from bisect import bisect_right
from collections.abc import Callable, Iterable
from functools import cached_property, lru_cache
from operator import attrgetter
from typing import NamedTuple

from pi_lsp.base.source import Source
from pi_lsp.session.entry import TURN_OPENERS, Entry, Kind
from pi_lsp.session.format import Cursor, SessionHead, entry_bytes
from pi_lsp.session.message import Message, NewFolder, Pointer
from pi_lsp.session.pairing import Pairing
from pi_lsp.session.problems import READ_BY_PI, Problem
from pi_lsp.session.reference import EntryRef
from pi_lsp.session.tree import NO_PARENT, Tree
from pi_lsp.session.turns import Turn, Turns, group_turns, turn_name

_POINTING = frozenset({Kind.COMPACTION, Kind.BRANCH_SUMMARY, Kind.CONTEXT_EDIT, Kind.LABEL})
_CHANGED_MESSAGES_KEPT = 16  # a view asks for the same few several times


class Skeleton(NamedTuple):
    entries: list[Entry]
    problems: list[Problem]
    cursor: Cursor


def read_skeleton(source: Source, head: SessionHead, earlier: Skeleton | None = None) -> Skeleton:
    """With `earlier`, read from a prefix of the source, only new lines are parsed."""
    entries, problems, start = earlier or Skeleton([], [], Cursor())
    reader = head.format.reader(source, head, start)
    entries = entries[: start.entry_count]
    entries += reader.entries()
    kept = [problem for problem in problems if problem.offset < start.offset]
    return Skeleton(entries, kept + reader.problems, reader.cursor)


class Session:
    def __init__(
        self,
        path: str,
        source: Source,
        head: SessionHead,
        skeleton: Skeleton,
        read_message: Callable[[Entry], Message] | None = None,
    ) -> None:
        self.path = path
        self.source = source
        self.head = head
        self.id = head.id
        self.format = head.format
        self.skeleton = skeleton
        self.entries = skeleton.entries
        self.line_problems = skeleton.problems
        self._read_message = read_message

    def mapped(self, change: Callable[[Entry, Message], Message]) -> "Session":
        """The same session, with each message changed as it is read."""
        read = lru_cache(_CHANGED_MESSAGES_KEPT)(lambda entry: change(entry, self.message(entry)))
        return Session(self.path, self.source, self.head, self.skeleton, read)

    def take_over_from(self, earlier: "Session") -> None:
        """Most appends only lengthen the active branch. What was worked out before them then still holds."""
        known, count = vars(earlier), len(earlier.entries)
        if "tree" not in known or not count or self.entries[count - 1 : count] != earlier.entries[-1:]:
            return
        new, ids = self.entries[count:], [entry.id for entry in self.entries[count - 1 :]]
        if [entry.parent_id for entry in new] != ids[:-1] or not earlier._has_no_use_for(ids[1:]):
            return
        self.tree = earlier.tree.lengthened(ids[1:], [entry.kind in TURN_OPENERS for entry in new])
        if "pairing" in known:
            self.pairing = Pairing(self.entries, self.tree, earlier.pairing)
        if "_turns" in known:
            self._turns = group_turns(self.entries, self.tree, earlier._turns)

    def _has_no_use_for(self, ids: list[str]) -> bool:
        """Whether they differ from each other, from every id here, and from every parent that is missing."""
        roots = (self.entries[index] for index, parent in enumerate(self.tree.parents) if parent == NO_PARENT)
        fresh = set(ids).difference(root.parent_id for root in roots)
        return len(fresh) == len(ids) and self.tree.index_of.keys().isdisjoint(fresh)

    @property
    def leaf(self) -> Entry | None:
        return self.entries[-1] if self.entries else None

    def raw(self, entry: Entry) -> bytes:
        return entry_bytes(self.source, entry.offset, entry.length, entry.assembly)

    def message(self, entry: Entry) -> Message:
        """An empty one if the file was overwritten since it was read."""
        if self._read_message:
            return self._read_message(entry)
        return self.format.message(self.raw(entry), entry.assembly, self.source.size)

    @cached_property
    def tree(self) -> Tree:
        entries = self.entries
        opens_turn = [entry.kind in TURN_OPENERS for entry in entries]
        return Tree([entry.id for entry in entries], [entry.parent_id for entry in entries], opens_turn)

    @cached_property
    def pairing(self) -> Pairing:
        return Pairing(self.entries, self.tree)

    def get(self, entry_id: str) -> Entry | None:
        """As the agent looks an id up: of two entries with one id, the later."""
        index = self.tree.index_of.get(entry_id)
        return None if index is None else self.entries[index]

    def ref(self, entry: Entry | None = None) -> EntryRef:
        """Without an entry, of the session as a whole."""
        if entry is None:
            return EntryRef(self.path)
        return EntryRef.to(self.path, entry.id, entry.line, self.tree.repeated_ids)

    def at_address(self, address: str) -> Entry | None:
        return self._by_full_address.get(address) or self.get(address)

    @cached_property
    def _by_full_address(self) -> dict[str, Entry]:
        repeated = self.tree.repeated_ids
        return {self.ref(entry).address: entry for entry in self.entries if entry.id in repeated} if repeated else {}

    def at_offset(self, offset: int) -> Entry | None:
        """The last entry that starts at or before the offset."""
        index = bisect_right(self.entries, offset, key=attrgetter("offset"))
        return self.entries[index - 1] if index else None

    def assembled_from(self, offset: int) -> Entry | None:
        """The entry that has the record at this offset among its pieces."""
        return self._by_piece.get(offset)

    @cached_property
    def _by_piece(self) -> dict[int, Entry]:
        return {piece.offset: entry for entry in self.entries if entry.assembly for piece in entry.assembly.pieces}

    def of_kind(self, kind: Kind) -> list[Entry]:
        return [entry for entry in self.entries if entry.kind is kind]

    def moves(self, among: Iterable[Entry]) -> list[NewFolder]:
        """The worktrees that these entries take the session to."""
        notes = (entry for entry in among if entry.kind is Kind.CUSTOM_MESSAGE)
        return [move for note in notes if (move := self.message(note).part(NewFolder))]

    def parent(self, entry: Entry) -> Entry | None:
        index = self.tree.parents[entry.index]
        return None if index == NO_PARENT else self.entries[index]

    def path_to(self, entry: Entry | None) -> list[Entry]:
        return [self.entries[index] for index in self.tree.path(entry.index)] if entry else []

    def is_active(self, entry: Entry) -> bool:
        return bool(self.tree.active[entry.index])

    def branch_end(self, entry: Entry) -> Entry:
        return self.entries[self.tree.newest_leaf(entry.index)]

    def target(self, entry: Entry) -> Entry | None:
        """What a compaction keeps from, a branch summary left, or a label or context edit applies to."""
        pointer = self.message(entry).part(Pointer) if entry.kind in _POINTING else None
        if pointer is None:
            return None
        if self.head.is_linear and pointer.position is not None:
            readable = self._readable_by_the_agent
            return readable[pointer.position - 1] if 0 < pointer.position <= len(readable) else None
        return self.get(pointer.entry_id)

    @cached_property
    def _readable_by_the_agent(self) -> list[Entry]:
        damaged = {problem.line for problem in self.line_problems if problem.code not in READ_BY_PI}
        return [entry for entry in self.entries if entry.line not in damaged]

    @cached_property
    def _turns(self) -> Turns:
        return group_turns(self.entries, self.tree)

    @property
    def turns(self) -> list[Turn]:
        """Of every branch."""
        return self._turns.in_order

    @cached_property
    def active_turns(self) -> list[Turn]:
        return [turn for turn in self.turns if turn.active]

    def turn_of(self, entry: Entry) -> Turn:
        return self._turns.by_entry_index[entry.index]

    def turn_name(self, entry: Entry) -> str:
        return turn_name(self.tree.turn_numbers[entry.index], self.is_active(entry))

    def opener(self, entry: Entry) -> Entry:
        """The first entry of the turn on this entry's own path."""
        first = self.turn_of(entry).first
        while first.kind not in TURN_OPENERS and (parent := self.parent(first)):
            first = self.turn_of(parent).first
        return first

    @cached_property
    def name(self) -> str:
        """File-wide: the last one wins, even from an abandoned branch."""
        names = self.of_kind(Kind.SESSION_INFO)
        return self.message(names[-1]).setting.strip() if names else self.head.title

    @cached_property
    def labels(self) -> dict[Entry, str]:
        """The current ones; file-wide, like the name."""
        latest = {self.target(entry): self.message(entry).setting for entry in self.of_kind(Kind.LABEL)}
        return {target: label for target, label in latest.items() if target and label}
