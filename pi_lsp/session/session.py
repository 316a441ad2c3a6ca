"""Defines `Session`, through which features read a log."""

from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator
from functools import cache, cached_property
from itertools import pairwise
from operator import attrgetter
from typing import NamedTuple

from pi_lsp.base.source import Source
from pi_lsp.session.entry import TURN_OPENERS, Entry, Kind
from pi_lsp.session.format import Cursor, SessionHead, entry_bytes
from pi_lsp.session.message import Message, NewFolder, Pointer
from pi_lsp.session.pairing import Pairing
from pi_lsp.session.problems import READ_BY_PI, Problem, ProblemCode
from pi_lsp.session.reference import EntryRef
from pi_lsp.session.tree import NO_PARENT, Tree
from pi_lsp.session.turns import Turn, Turns, group_turns, turn_name

_POINTING = frozenset({Kind.COMPACTION, Kind.BRANCH_SUMMARY, Kind.CONTEXT_EDIT, Kind.LABEL})


class Skeleton(NamedTuple):
    """The result of one pass over a log: its entries without their messages, its damaged lines and where it stopped."""

    entries: list[Entry]
    problems: list[Problem]
    cursor: Cursor


def read_skeleton(source: Source, head: SessionHead, earlier: Skeleton | None = None) -> Skeleton:
    """Read the entries. If `earlier` was read from a prefix of the source, parse only the new lines."""
    entries, problems, cursor = earlier or Skeleton([], [], Cursor())
    reader = head.format.reader(source, head, cursor)
    entries = entries[: reader.start.entry_count]
    entries += reader.entries()
    kept = [problem for problem in problems if problem.offset < reader.start.offset]
    return Skeleton(entries, kept + reader.problems, reader.cursor)


class Session:
    """A snapshot of a session. A file that grows gives a new snapshot, and derived data is computed on demand."""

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
        """Return the same session with `change` applied to each message, once, when it is first read."""
        read = cache(lambda entry: change(entry, self.message(entry)))
        return Session(self.path, self.source, self.head, self.skeleton, read)

    @property
    def is_mapped(self) -> bool:
        return self._read_message is not None

    def in_folder_of(self, entry: Entry) -> "Session":
        """Return the session with the folder that it had at the entry, which differs if it was moved later."""
        folder = self.format.folder_at(self.source, self.head, self.raw(entry))
        if folder == self.head.cwd:
            return self
        return Session(self.path, self.source, self.head._replace(cwd=folder), self.skeleton, self._read_message)

    def reuse_derived_data(self, earlier: "Session") -> None:
        """Reuse an earlier snapshot's tree, pairing and turns if the new entries only extend the active branch."""
        cached = vars(earlier)
        count = len(earlier.entries)
        if "tree" not in cached or not count or self.entries[count - 1 : count] != earlier.entries[-1:]:
            return
        new = self.entries[count:]
        new_ids = [entry.id for entry in new]
        is_chain = all(entry.parent_id == previous.id for previous, entry in pairwise(self.entries[count - 1 :]))
        if not is_chain or not earlier._are_unused_ids(new_ids):
            return
        self.tree = earlier.tree.extended(new_ids, [entry.kind in TURN_OPENERS for entry in new])
        if "pairing" in cached:
            self.pairing = Pairing(self.entries, self.tree, earlier.pairing)
        if "_turns" in cached:
            self._turns = group_turns(self.entries, self.tree, earlier._turns)

    def _are_unused_ids(self, ids: list[str]) -> bool:
        """Test that the ids differ from each other, from every id in the session, and from every missing parent."""
        roots = (self.entries[index] for index, parent in enumerate(self.tree.parents) if parent == NO_PARENT)
        fresh = set(ids).difference(root.parent_id for root in roots)
        return len(fresh) == len(ids) and self.tree.index_of.keys().isdisjoint(fresh)

    @property
    def leaf(self) -> Entry | None:
        return self.entries[-1] if self.entries else None

    @property
    def missing_history(self) -> list[Problem]:
        """Return a problem for each file that should hold earlier turns, and does not."""
        return [problem for problem in self.line_problems if problem.code is ProblemCode.MISSING_PARENT]

    def raw(self, entry: Entry) -> bytes:
        return entry_bytes(self.source, entry.offset, entry.length, entry.assembly)

    def message(self, entry: Entry) -> Message:
        """Read an entry's message. It is empty if the file was overwritten since the skeleton was read."""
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
        """Look up an id as the agent does: of two entries with the same id, the later one wins."""
        index = self.tree.index_of.get(entry_id)
        return None if index is None else self.entries[index]

    def ref(self, entry: Entry | None = None) -> EntryRef:
        """Return a reference to the entry, or to the whole session if there is no entry."""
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
        """Return the last entry that starts at or before the offset."""
        index = bisect_right(self.entries, offset, key=attrgetter("offset"))
        return self.entries[index - 1] if index else None

    def assembled_from(self, offset: int) -> Entry | None:
        """Return the assembled entry that includes the record at this offset."""
        return self._by_piece.get(offset)

    @cached_property
    def _by_piece(self) -> dict[int, Entry]:
        pieces = ((piece, entry) for entry in self.entries if entry.assembly for piece in entry.assembly.pieces)
        return {piece.offset: entry for piece, entry in pieces if not piece.file}

    def of_kind(self, kind: Kind) -> list[Entry]:
        return [entry for entry in self.entries if entry.kind is kind]

    def moves(self, among: Iterable[Entry]) -> list[NewFolder]:
        notes = (entry for entry in among if entry.kind is Kind.CUSTOM_MESSAGE)
        return [move for note in notes if (move := self.message(note).part(NewFolder))]

    def parent(self, entry: Entry) -> Entry | None:
        index = self.tree.parents[entry.index]
        return None if index == NO_PARENT else self.entries[index]

    def backwards(self, entry: Entry | None) -> Iterator[Entry]:
        """Yield the entry, then each of its ancestors."""
        while entry:
            yield entry
            entry = self.parent(entry)

    def path_to(self, entry: Entry | None) -> list[Entry]:
        return [self.entries[index] for index in self.tree.path(entry.index)] if entry else []

    def is_active(self, entry: Entry) -> bool:
        return bool(self.tree.active[entry.index])

    def branch_end(self, entry: Entry) -> Entry:
        return self.entries[self.tree.newest_leaf(entry.index)]

    def target(self, entry: Entry) -> Entry | None:
        """Return the entry that a compaction, branch summary, label or context edit points to."""
        pointer = self.message(entry).part(Pointer) if entry.kind in _POINTING else None
        if pointer is None:
            return None
        if self.head.is_linear and pointer.position is not None:
            readable = self._readable_by_agent
            return readable[pointer.position - 1] if 0 < pointer.position <= len(readable) else None
        return self.get(pointer.entry_id)

    @cached_property
    def _readable_by_agent(self) -> list[Entry]:
        damaged = {problem.line for problem in self.line_problems if problem.code not in READ_BY_PI}
        return [entry for entry in self.entries if entry.line not in damaged]

    @cached_property
    def _turns(self) -> Turns:
        return group_turns(self.entries, self.tree)

    @property
    def turns(self) -> list[Turn]:
        """Return the turns of every branch."""
        return self._turns.in_order

    @cached_property
    def active_turns(self) -> list[Turn]:
        return [turn for turn in self.turns if turn.active]

    def turn_of(self, entry: Entry) -> Turn:
        return self._turns.by_entry_index[entry.index]

    def turn_name(self, entry: Entry) -> str:
        return turn_name(self.tree.turn_numbers[entry.index], self.is_active(entry))

    def opener(self, entry: Entry) -> Entry:
        """Return the entry that opens the turn, following this entry's own path."""
        first = self.turn_of(entry).first
        while first.kind not in TURN_OPENERS and (parent := self.parent(first)):
            first = self.turn_of(parent).first
        return first

    @cached_property
    def name(self) -> str:
        """Return the last name in the file, even if it was set on an abandoned branch."""
        names = self.of_kind(Kind.SESSION_INFO)
        return self.message(names[-1]).setting.strip() if names else self.head.title

    @cached_property
    def labels(self) -> dict[Entry, str]:
        """Return the current labels. As with the name, the last one in the file wins."""
        latest = {self.target(entry): self.message(entry).setting for entry in self.of_kind(Kind.LABEL)}
        return {target: label for target, label in latest.items() if target and label}
