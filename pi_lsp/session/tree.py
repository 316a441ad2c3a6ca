"""Computes the shape of a session. It uses no recursion, because real chains are thousands of entries deep."""

from collections.abc import Sequence
from functools import cached_property
from itertools import accumulate

NO_PARENT = -1


class Tree:
    """The parent links of a session, over entry indexes. The active branch is the path to the last entry."""

    def __init__(self, ids: Sequence[str], parent_ids: Sequence[str | None], opens_turn: Sequence[int]) -> None:
        self._ids = ids
        # As in Pi, the later of two entries with one id wins every lookup.
        self.index_of: dict[str | None, int] = dict(zip(ids, range(len(ids)), strict=True))
        find = self.index_of.get
        self.parents = [find(parent, NO_PARENT) for parent in parent_ids]
        self.cut_cycles: list[int] = []  # entries whose parent link is ignored because it closed a cycle
        self.order = self._cut_cycles_and_sort()
        self.active_path = self.path(len(ids) - 1)
        self.active = bytearray(len(ids))
        for index in self.active_path:
            self.active[index] = 1
        self.turn_numbers = self._number_turns(opens_turn)

    @cached_property
    def repeated_ids(self) -> set[str]:
        if len(self.index_of) == len(self._ids):
            return set()
        return {entry_id for index, entry_id in enumerate(self._ids) if self.index_of[entry_id] != index}

    def path(self, index: int) -> list[int]:
        """Return the indexes from the root to `index`."""
        path, parents = [], self.parents
        while index != NO_PARENT:
            path.append(index)
            index = parents[index]
        path.reverse()
        return path

    def leads_to(self, ancestor: int, index: int) -> bool:
        """Test whether `ancestor` is on the path from the root to `index`, inclusive."""
        if ancestor == index or self.parents[index] == ancestor:
            return True
        if self.active[index] and isinstance(self.order, range):  # A range means that parents precede children.
            return bool(self.active[ancestor]) and ancestor < index
        starts, sizes = self._subtrees
        return starts[ancestor] <= starts[index] < starts[ancestor] + sizes[ancestor]

    def newest_leaf(self, index: int) -> int:
        """Return the most recently written leaf at or below `index`."""
        return len(self.parents) - 1 if self.active[index] else self._newest_leaves[index]

    def extended(self, ids: Sequence[str], opens_turn: Sequence[int]) -> "Tree":
        """Return a copy with a chain of entries appended. No existing entry may have or refer to their ids."""
        new = range(len(self.parents), len(self.parents) + len(ids))
        longer = Tree([], [], [])
        longer._ids = [*self._ids, *ids]
        longer.index_of = self.index_of | dict(zip(ids, new, strict=True))
        longer.parents = self.parents + [index - 1 for index in new]
        longer.cut_cycles = self.cut_cycles
        longer.order = range(new.stop) if isinstance(self.order, range) else [*self.order, *new]
        longer.active_path = [*self.active_path, *new]
        longer.active = self.active + bytes([1] * len(ids))
        longer.turn_numbers = self.turn_numbers + list(accumulate(opens_turn, initial=self.turn_numbers[-1]))[1:]
        return longer

    @cached_property
    def _newest_leaves(self) -> dict[int, int]:
        """Map each entry off the active branch to its newest leaf."""
        newest: dict[int, int] = {}
        for index in reversed(self.order):
            if not self.active[index]:
                newest[index] = max(index, newest.get(index, index))
                newest[self.parents[index]] = max(newest[index], newest.get(self.parents[index], 0))
        return newest

    def _cut_cycles_and_sort(self) -> Sequence[int]:
        parents = self.parents
        if all(map(int.__lt__, parents, range(len(parents)))):
            return range(len(parents))
        order: list[int] = []
        placed = bytearray(len(parents))
        for start in range(len(parents)):
            while not placed[start]:
                chain: dict[int, None] = {}
                index = start
                while index != NO_PARENT and not placed[index] and index not in chain:
                    chain[index] = None
                    index = parents[index]
                if index in chain:
                    walked = list(chain)
                    first = min(walked[walked.index(index) :])
                    parents[first] = NO_PARENT
                    self.cut_cycles.append(first)
                    continue
                for index in reversed(chain):
                    placed[index] = 1
                    order.append(index)
        return order

    def _number_turns(self, opens_turn: Sequence[int]) -> list[int]:
        """Number each entry's turn. A root is in turn 0, whether it is a prompt or comes before the first prompt."""
        numbers, parents = [0] * len(self.parents), self.parents
        for index in self.order:
            if (parent := parents[index]) != NO_PARENT:
                numbers[index] = numbers[parent] + opens_turn[index]
        return numbers

    @cached_property
    def _subtrees(self) -> tuple[list[int], list[int]]:
        """Return each entry's position in depth-first order, and the size of its subtree."""
        count, parents = len(self.parents), self.parents
        sizes = [1] * (count + 1)  # the last slot stands for NO_PARENT
        for index in reversed(self.order):
            sizes[parents[index]] += sizes[index]
        starts, next_free = [0] * count, [0] * (count + 1)
        for index in self.order:
            starts[index] = start = next_free[parents[index]]
            next_free[parents[index]] = start + sizes[index]
            next_free[index] = start + 1
        return starts, sizes
