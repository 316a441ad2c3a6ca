"""Fast ways to the few places in a text at which a rule has work."""

import re
from collections.abc import Iterable
from itertools import groupby


def any_of(literals: Iterable[str]) -> str:
    """The longest that matches. It is a tree, because a flat alternation would try each of them at every position."""
    return _tree(sorted(set(literals))) or "(?!)"


def lowered(text: str) -> str:
    """With every character in its place. A pattern that ignores case is sought many times slower."""
    return text.replace("İ", "I").lower()  # the only letter whose lower case is longer


def _tree(literals: list[str]) -> str:
    by_first = groupby(filter(None, literals), key=lambda literal: literal[0])
    branches = [re.escape(first) + _tree([literal[1:] for literal in group]) for first, group in by_first]
    if branches and "" in literals:
        branches.append("")
    return f"(?:{'|'.join(branches)})" if len(branches) > 1 else "".join(branches)
