"""Fast searches for cues: literal strings that mark the few places in a text where a rule can match."""

import re
from collections.abc import Iterable, Iterator
from itertools import groupby


def any_of(literals: Iterable[str]) -> str:
    """Return a regex for the longest matching literal. It is a trie, as a flat alternation tries each everywhere."""
    return _trie_pattern(sorted(set(literals))) or "(?!)"


def find_all(text: str, literals: Iterable[str]) -> list[tuple[int, str]]:
    """Return every (position, literal) in order. For 100 literals this is as fast as a regex, with no compiling."""
    found = []
    for literal in filter(text.__contains__, literals):
        position = -1
        while (position := text.find(literal, position + 1)) >= 0:
            found.append((position, literal))
    return sorted(found)


def lines_with(text: str, literals: Iterable[str]) -> Iterator[tuple[int, int]]:
    """Yield the start and end of each line that contains one of the literals."""
    end = -1
    for position, _ in find_all(text, literals):
        if position > end:
            end = line_end(text, position)
            yield text.rfind("\n", 0, position) + 1, end


def line_end(text: str, position: int) -> int:
    end = text.find("\n", position)
    return len(text) if end < 0 else end


def lowercase(text: str) -> str:
    """Return the text in lower case with the same offsets. A case-insensitive regex is many times slower."""
    return text.replace("İ", "I").lower()  # the only letter whose lower case is longer


def _trie_pattern(literals: list[str]) -> str:
    by_first = groupby(filter(None, literals), key=lambda literal: literal[0])
    branches = [re.escape(first) + _trie_pattern([literal[1:] for literal in group]) for first, group in by_first]
    if branches and "" in literals:
        branches.append("")
    return f"(?:{'|'.join(branches)})" if len(branches) > 1 else "".join(branches)
