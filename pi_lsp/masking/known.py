"""Finds values that are known to be credentials, whole or cut short, in time that does not grow with their number."""

import re
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from pi_lsp.base.patterns import lazy_regex
from pi_lsp.masking.rules.cues import any_of
from pi_lsp.masking.rules.values import SHORTEST_DISTINCTIVE, is_distinctive, looks_random

_TELLING_PART = 20
"""So much of a value gives it away, whatever follows."""
_SAFE_WITHIN_A_WORD = 12
"""A shorter value can be part of a hash or a name by chance."""
_COMPARED_CHARS = 1000
_WORD_START = lazy_regex(r"(?<![A-Za-z0-9])|(?<=\\[nrt])|(?<=%[0-9A-F]{2})|(?<=-[A-Za-z])")
_AFTER_A_CUT = lazy_regex(r"…(?:\(\+\d+c\))?([^\n…\0]{6,60})(?=(…)?)")
_WORD_END = lazy_regex(r"(?![A-Za-z0-9])")


class KnownValueMatch(NamedTuple):
    start: int
    end: int
    value: str
    """The credential that is spelled here."""


def apart(occurrences: Iterable[KnownValueMatch]) -> list[KnownValueMatch]:
    """In order. Those that overlap become one, named by the first, or by the longest of those that start together."""
    joined: list[KnownValueMatch] = []
    for one in sorted(occurrences, key=lambda one: (one.start, -one.end)):
        if joined and one.start < joined[-1].end:
            joined[-1] = joined[-1]._replace(end=max(one.end, joined[-1].end))
        else:
            joined.append(one)
    return joined


class KnownValues:
    def __init__(self, value_by_spelling: Mapping[str, str]) -> None:
        self._count = len(value_by_spelling)
        self._values = dict(value_by_spelling)
        self._all_spellings = "".join(f"{spelling}\0" for spelling in value_by_spelling)
        self._forwards = _Starts(value_by_spelling)
        long = (one for one in value_by_spelling if len(one) > _TELLING_PART and looks_random(one))
        self._backwards = _Starts({one[::-1]: value_by_spelling[one] for one in long})

    def __len__(self) -> int:
        return self._count

    def occurrences(self, text: str) -> Iterator[KnownValueMatch]:
        """They may overlap."""
        if not self._count:
            return
        yield from self._forwards.find(text)
        yield from self._after_a_cut(text)
        for start, end, value in self._backwards.find(text[::-1]):
            yield KnownValueMatch(len(text) - end, len(text) - start, value)

    def _after_a_cut(self, text: str) -> Iterator[KnownValueMatch]:
        """The end of a value, or a piece from its middle, which is where a snippet or a last line can start."""
        spellings = self._all_spellings
        for match in _AFTER_A_CUT.finditer(text) if "…" in text else ():
            for length in range(len(match[1]), SHORTEST_DISTINCTIVE - 1, -1):
                piece = match[1][:length]
                position = spellings.find(piece if length == len(match[1]) and match[2] else f"{piece}\0")
                if position >= 0:
                    spelling = spellings[spellings.rfind("\0", 0, position) + 1 : spellings.index("\0", position)]
                    yield KnownValueMatch(match.start(1), match.start(1) + length, self._values[spelling])
                    break


class _Starts:
    """A pattern finds the first characters of any spelling, and bisection the one that goes on like the text."""

    def __init__(self, value_by_spelling: Mapping[str, str]) -> None:
        self._values = dict(value_by_spelling)
        self._sorted = sorted(value_by_spelling)
        self._head = re.compile(any_of(spelling[:SHORTEST_DISTINCTIVE] for spelling in self._sorted))

    def find(self, text: str) -> Iterator[KnownValueMatch]:
        position = 0
        while self._sorted and (head := self._head.search(text, position)):
            found = self._occurrence_at(text, head.start())
            position = found.end if found else head.start() + 1
            if found:
                yield found

    def _occurrence_at(self, text: str, start: int) -> KnownValueMatch | None:
        after = bisect_left(self._sorted, text[start : start + _COMPARED_CHARS])
        neighbours = self._sorted[max(0, after - 1) : after + 1]
        end, nearest = max((_end_of_agreement(text, start, spelling), spelling) for spelling in neighbours)
        if end - start >= _TELLING_PART or _is_cut_short(text, start, end):
            return KnownValueMatch(start, end, self._values.get(text[start:end]) or self._values[nearest])
        for shorter in range(end, start + SHORTEST_DISTINCTIVE - 1, -1):
            value = self._values.get(text[start:shorter])
            if value and (shorter - start >= _SAFE_WITHIN_A_WORD or _is_a_word(text, start, shorter)):
                return KnownValueMatch(start, shorter, value)
        return None


def _end_of_agreement(text: str, start: int, spelling: str) -> int:
    if text.startswith(spelling, start):
        return start + len(spelling)
    end = start
    while end < len(text) and text[end] == spelling[end - start]:
        end += 1
    return end


def _is_cut_short(text: str, start: int, end: int) -> bool:
    if not _WORD_START.match(text, start):
        return False
    if text.startswith("…", end):
        return True
    return (end == len(text) or text.startswith("...", end)) and is_distinctive(text[start:end])


def _is_a_word(text: str, start: int, end: int) -> bool:
    return bool(_WORD_START.match(text, start) and _WORD_END.match(text, end))
