"""Fast ways to the few places in a text at which a rule has work."""

import re
from collections.abc import Iterable, Iterator
from itertools import groupby


def any_of(literals: Iterable[str]) -> str:
    """The longest that matches. It is a tree, because a flat alternation would try each of them at every position."""
    return _tree(sorted(set(literals))) or "(?!)"


def places(text: str, literals: Iterable[str]) -> list[tuple[int, str]]:
    """Where each stands, in order. This is as quick as a pattern of a hundred of them, and needs no compiling."""
    found = []
    for literal in filter(text.__contains__, literals):
        position = -1
        while (position := text.find(literal, position + 1)) >= 0:
            found.append((position, literal))
    return sorted(found)


def lines_with(text: str, literals: Iterable[str]) -> Iterator[tuple[int, int]]:
    """The start and the end of each line that holds one."""
    end = -1
    for position, _ in places(text, literals):
        if position > end:
            end = line_end(text, position)
            yield text.rfind("\n", 0, position) + 1, end


def line_end(text: str, position: int) -> int:
    end = text.find("\n", position)
    return len(text) if end < 0 else end


def lowered(text: str) -> str:
    """With every character in its place. A pattern that ignores case is sought many times slower."""
    return text.replace("İ", "I").lower()  # the only letter whose lower case is longer


def _tree(literals: list[str]) -> str:
    by_first = groupby(filter(None, literals), key=lambda literal: literal[0])
    branches = [re.escape(first) + _tree([literal[1:] for literal in group]) for first, group in by_first]
    if branches and "" in literals:
        branches.append("")
    return f"(?:{'|'.join(branches)})" if len(branches) > 1 else "".join(branches)
