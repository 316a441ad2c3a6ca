"""Groups a session's entries into turns."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from pi_lsp.session.entry import CONVERSATION, TURN_OPENERS, Entry, Kind
from pi_lsp.session.tree import NO_PARENT, Tree

_ENTRIES_IN_A_STRETCH = 40


class Turn(NamedTuple):
    """A prompt or a compaction, and all that follows it on one branch.

    A branch that leaves in the middle of a turn starts a turn of its own, with the same number.
    """

    number: int
    active: bool
    entries: list[Entry]
    stretch: int = 0
    """If this is not 0, `entries` has only that stretch of the turn, counted from 1."""

    @property
    def first(self) -> Entry:
        return self.entries[0]

    @property
    def name(self) -> str:
        name = turn_name(self.number, self.active)
        return f"{name}.{self.stretch}" if self.stretch else name

    @property
    def has_conversation(self) -> bool:
        return any(entry.kind in CONVERSATION for entry in self.entries)

    @property
    def is_long(self) -> bool:
        """Test whether the turn is too long to take in at once, so that views offer its stretches."""
        return not self.stretch and len(self.entries) > 2 * _ENTRIES_IN_A_STRETCH

    @property
    def has_stretches(self) -> bool:
        """Test for a long turn whose stretches can be asked for. On an abandoned branch, numbers name nothing."""
        return self.active and self.is_long and len(self.stretches()) > 1

    def stretches(self) -> list["Turn"]:
        """Cut the turn only before a reply, so that results stay with their calls and an append moves no cut."""
        if self.stretch:
            return [self]
        starts = [0]
        for position in range(_ENTRIES_IN_A_STRETCH, len(self.entries)):
            if position - starts[-1] >= _ENTRIES_IN_A_STRETCH and self.entries[position].kind is Kind.ASSISTANT:
                starts.append(position)
        ranges = enumerate(pairwise([*starts, len(self.entries)]), 1)
        return [Turn(self.number, self.active, self.entries[start:end], number) for number, (start, end) in ranges]

    def stretch_with(self, entry: Entry) -> "Turn":
        return next(stretch for stretch in self.stretches() if entry in stretch.entries)


class Turns(NamedTuple):
    """The turns of every branch. In `in_order`, each turn comes after the one that it continues."""

    in_order: list[Turn]
    by_entry_index: dict[int, Turn]


def turn_name(number: int, active: bool = True) -> str:
    return f"T{number:03d}" if active else f"~T{number:03d}"


def range_name(first: str, last: str) -> str:
    return first if first == last else f"{first}-{last}"


def group_turns(entries: Sequence[Entry], tree: Tree, earlier: Turns | None = None) -> Turns:
    """Group the entries. `earlier`, if given, is the same session's turns from before its active branch grew."""
    turns, turn_of = _with_last_turn_copied(earlier) if earlier else Turns([], {})
    parents, active = tree.parents, tree.active
    for index in tree.order[len(turn_of) :]:
        entry, parent = entries[index], parents[index]
        if parent != NO_PARENT and entry.kind not in TURN_OPENERS and active[index] == active[parent]:
            turn = turn_of[parent]
            if turn.entries[-1].index == parent:
                turn.entries.append(entry)
                turn_of[index] = turn
                continue
        turn_of[index] = turn = Turn(tree.turn_numbers[index], bool(active[index]), [entry])
        turns.append(turn)
    return Turns(turns, turn_of)


def _with_last_turn_copied(earlier: Turns) -> Turns:
    """Copy the last turn, because it is about to grow and the earlier snapshot must not change."""
    last = earlier.by_entry_index[len(earlier.by_entry_index) - 1]
    copy = last._replace(entries=last.entries.copy())
    in_order = [copy if turn is last else turn for turn in earlier.in_order]
    return Turns(in_order, earlier.by_entry_index | {entry.index: copy for entry in copy.entries})
