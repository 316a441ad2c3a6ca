"""Turns: a prompt or a compaction, and all that follows it on one branch."""

from collections.abc import Sequence
from typing import NamedTuple

from pi_lsp.session.entry import CONVERSATION, TURN_OPENERS, Entry
from pi_lsp.session.tree import NO_PARENT, Tree


class Turn(NamedTuple):
    """A branch that leaves in the middle of a turn starts a turn of its own, with the same number."""

    number: int
    active: bool
    entries: list[Entry]

    @property
    def first(self) -> Entry:
        return self.entries[0]

    @property
    def name(self) -> str:
        return turn_name(self.number, self.active)

    @property
    def has_conversation(self) -> bool:
        return any(entry.kind in CONVERSATION for entry in self.entries)


class Turns(NamedTuple):
    in_order: list[Turn]
    """Each after the one that it follows."""
    by_entry_index: dict[int, Turn]


def turn_name(number: int, active: bool = True) -> str:
    return f"T{number:03d}" if active else f"~T{number:03d}"


def range_name(first: str, last: str) -> str:
    return first if first == last else f"{first}-{last}"


def group_turns(entries: Sequence[Entry], tree: Tree, earlier: Turns | None = None) -> Turns:
    """`earlier` is of the same session before its active branch was lengthened."""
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
    """It is about to grow, and the earlier snapshot must not."""
    last = earlier.by_entry_index[len(earlier.by_entry_index) - 1]
    own = last._replace(entries=last.entries.copy())
    in_order = [own if turn is last else turn for turn in earlier.in_order]
    return Turns(in_order, earlier.by_entry_index | {entry.index: own for entry in own.entries})
