"""Finds known credentials, whole or truncated, in time that does not grow with their number."""

import re
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from pi_lsp.base.patterns import lazy_regex
from pi_lsp.masking.rules.cues import any_of
from pi_lsp.masking.rules.values import SHORTEST_DISTINCTIVE, is_distinctive, looks_random

_REVEALING_LENGTH = 20
"""This many characters of a value give it away, whatever follows."""
_SAFE_WITHIN_A_WORD = 12
"""A shorter value can be part of a hash or a name by chance."""
SHORTEST_PIECE = 3
"""Where a cut left fewer characters of a value, they cannot be told from the start or the end of an ordinary word."""
_COMPARED_CHARS = 1000
_WORD_START = lazy_regex(r"(?<![A-Za-z0-9])|(?<=\\[nrt])|(?<=%[0-9A-F]{2})|(?<=-[A-Za-z])")
_AFTER_ELLIPSIS = lazy_regex(r"…(?:\(\+\d+c\))?([^\n…\0]{3,60})(?=(…)?)")
_WORD_END = lazy_regex(r"(?![A-Za-z0-9])")


class KnownValueMatch(NamedTuple):
    """The offsets of one occurrence of the credential `value`, which may be encoded or truncated there."""

    start: int
    end: int
    value: str


def merge_overlaps(occurrences: Iterable[KnownValueMatch]) -> list[KnownValueMatch]:
    """Sort the matches and merge overlaps. A merged match keeps the value of the first, or the longest in a tie."""
    merged: list[KnownValueMatch] = []
    for match in sorted(occurrences, key=lambda match: (match.start, -match.end)):
        if merged and match.start < merged[-1].end:
            merged[-1] = merged[-1]._replace(end=max(match.end, merged[-1].end))
        else:
            merged.append(match)
    return merged


class KnownValues:
    """An index of the spellings of known credentials."""

    def __init__(self, value_by_spelling: Mapping[str, str]) -> None:
        self._values = dict(value_by_spelling)
        self._all_spellings = "".join(f"{spelling}\0" for spelling in value_by_spelling)
        lengths = range(SHORTEST_PIECE, SHORTEST_DISTINCTIVE)
        self._short_starts = {form[:length]: value for form, value in self._values.items() for length in lengths}
        self._forwards = _PrefixIndex(value_by_spelling)
        long = (form for form in value_by_spelling if len(form) > _REVEALING_LENGTH and looks_random(form))
        self._backwards = _PrefixIndex({form[::-1]: value_by_spelling[form] for form in long})
        """This finds the values whose start was cut off."""

    def __len__(self) -> int:
        return len(self._values)

    def occurrences(self, text: str) -> Iterator[KnownValueMatch]:
        """Yield every match in the text. Matches may overlap."""
        if not self._values:
            return
        yield from self._forwards.find(text)
        yield from self._after_ellipsis(text)
        yield from self._before_ellipsis(text)
        for start, end, value in self._backwards.find(text[::-1]):
            yield KnownValueMatch(len(text) - end, len(text) - start, value)

    def _before_ellipsis(self, text: str) -> Iterator[KnownValueMatch]:
        """Find a start that is too short for the index."""
        for cut in re.finditer("…", text):
            for start in range(max(0, cut.start() - SHORTEST_DISTINCTIVE + 1), cut.start()):
                if (value := self._short_starts.get(text[start : cut.start()])) and _WORD_START.match(text, start):
                    yield KnownValueMatch(start, cut.start(), value)

    def _after_ellipsis(self, text: str) -> Iterator[KnownValueMatch]:
        """Find the end or the middle of a value after an ellipsis, where a snippet or a last line can start."""
        spellings = self._all_spellings
        for match in _AFTER_ELLIPSIS.finditer(text) if "…" in text else ():
            for length in range(len(match[1]), SHORTEST_PIECE - 1, -1):
                piece = match[1][:length]
                is_cut_at_both_ends = length == len(match[1]) and match[2]
                position = spellings.find(piece if is_cut_at_both_ends else f"{piece}\0")
                is_a_word = length >= SHORTEST_DISTINCTIVE or _WORD_END.match(text, match.start(1) + length)
                if position >= 0 and is_a_word:
                    spelling = spellings[spellings.rfind("\0", 0, position) + 1 : spellings.index("\0", position)]
                    yield KnownValueMatch(match.start(1), match.start(1) + length, self._values[spelling])
                    break


class _PrefixIndex:
    """An index in which a regex finds the start of any spelling, and bisection finds the one that matches best."""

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
        end, nearest = max((_end_of_common_prefix(text, start, spelling), spelling) for spelling in neighbours)
        if end - start >= _REVEALING_LENGTH or _is_truncated(text, start, end):
            return KnownValueMatch(start, end, self._values.get(text[start:end]) or self._values[nearest])
        for shorter in range(end, start + SHORTEST_DISTINCTIVE - 1, -1):
            value = self._values.get(text[start:shorter])
            if value and (shorter - start >= _SAFE_WITHIN_A_WORD or _is_whole_word(text, start, shorter)):
                return KnownValueMatch(start, shorter, value)
        return None


def _end_of_common_prefix(text: str, start: int, spelling: str) -> int:
    if text.startswith(spelling, start):
        return start + len(spelling)
    end = start
    while end < len(text) and text[end] == spelling[end - start]:
        end += 1
    return end


def _is_truncated(text: str, start: int, end: int) -> bool:
    if not _WORD_START.match(text, start):
        return False
    if text.startswith("…", end):
        return True
    return (end == len(text) or text.startswith("...", end)) and is_distinctive(text[start:end])


def _is_whole_word(text: str, start: int, end: int) -> bool:
    return bool(_WORD_START.match(text, start) and _WORD_END.match(text, end))
