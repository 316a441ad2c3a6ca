"""Fast searches for cues: literal strings that mark the few places in a text where a rule can match."""

import re
from collections.abc import Iterable, Iterator
from functools import cached_property, lru_cache
from itertools import groupby


def any_of(literals: Iterable[str]) -> str:
    """Return a regex for the longest matching literal. It is a trie, as a flat alternation tries each everywhere."""
    return _trie_pattern(sorted(set(literals))) or "(?!)"


def find_all(text: str, literals: Iterable[str]) -> list[tuple[int, str]]:
    """Return every (position, literal) in order."""
    found = []
    for literal in filter(text.__contains__, literals):
        position = -1
        while (position := text.find(literal, position + 1)) >= 0:
            found.append((position, literal))
    return sorted(found)


class RareEndings:
    """Finds many literals in one pass, by a regex over the reversed text.

    A regex is fast only where few characters can start a match. So this beats `find_all`, by four or five times, for
    literals that start with any letter but end in a few ways.
    """

    def __init__(self, literals: Iterable[str]) -> None:
        self._literals = set(literals)

    def find_all(self, text: str) -> list[tuple[int, str]]:
        """Return every (position, literal) in order."""
        backwards = text[::-1]
        found = []
        position = 0
        while longest := self._pattern.search(backwards, position):
            end = len(text) - longest.start()
            endings = (text[start:end] for start in range(end - len(longest[0]), end))
            found += [(end - len(ending), ending) for ending in endings if ending in self._literals]
            position = longest.start() + 1
        return sorted(found)

    @cached_property
    def _pattern(self) -> re.Pattern[str]:
        return re.compile(any_of(literal[::-1] for literal in self._literals))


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


@lru_cache(1)  # several rules ask for the same text in turn
def lowercase(text: str) -> str:
    """Return the text in lower case with the same offsets. A case-insensitive regex is many times slower."""
    return text.replace("İ", "I").lower()  # the only letter whose lower case is longer


def _trie_pattern(literals: list[str]) -> str:
    by_first = groupby(filter(None, literals), key=lambda literal: literal[0])
    branches = [re.escape(first) + _trie_pattern([literal[1:] for literal in group]) for first, group in by_first]
    if branches and "" in literals:
        branches.append("")
    return f"(?:{'|'.join(branches)})" if len(branches) > 1 else "".join(branches)
