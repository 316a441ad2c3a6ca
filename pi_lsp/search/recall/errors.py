"""Finds the steps that printed the same error as a query, whatever their paths and numbers were."""

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import pairwise
from math import log
from typing import NamedTuple

from pi_lsp.activity.errors.wording import details_of, words_of
from pi_lsp.search.incidents.incident import Occurrence
from pi_lsp.search.recall.query import Question

_MIN_SHARE_OF_A_LINE = 0.5
_MIN_SHARE_OF_THE_QUERY = 0.7
_MIN_SHARE_OF_THE_BEST = 0.6
_SHARE_FOR_THE_SAME = 0.85
_FEW_WORDS = 2
_WORDS_OF_A_LONG_LINE = 6
_MOST_LINES = 200
_DETAIL_WEIGHT = 0.02
_SAME_ERROR_DIGITS = 1

_Unit = tuple[str, ...]
"""This is a word, or a pair of neighbours. The pairs stand for the order of the words."""


class ErrorMatch(NamedTuple):
    """An occurrence with the line that is most like the query."""

    occurrence: Occurrence
    line: str
    score: float
    is_the_same: bool
    """This is false if the line has other words too, such as the name of another missing program."""


def matching_errors(question: Question, occurrences: Sequence[Occurrence]) -> list[ErrorMatch]:
    """Return the best first. Of the same error, one that was overcome comes first, and then the newest."""
    comparison = _Comparison(question, occurrences)
    matches = list(filter(None, map(comparison.match, occurrences)))
    best = max((match.score for match in matches), default=0)

    def order(match: ErrorMatch) -> tuple[float, bool]:
        return -round(match.score / best, _SAME_ERROR_DIGITS), match.occurrence.incident.fix is None

    return sorted((match for match in matches if match.score >= _MIN_SHARE_OF_THE_BEST * best), key=order)


class _Comparison:
    def __init__(self, question: Question, occurrences: Sequence[Occurrence]) -> None:
        words = words_of(question.typed)
        lines = map(words_of, question.typed.split("\n")[-_MOST_LINES:])
        self._long_lines = {" ".join(line) for line in lines if len(line) >= _WORDS_OF_A_LONG_LINE}
        self._length = len(words)
        self._last_word = words[-1] if words else ""
        self._is_pasted = question.is_pasted
        self._wanted = _units(words)
        self._details = details_of(question.typed)
        self._total = len(occurrences)
        self._counts = Counter(word for one in occurrences for word in set(" ".join(one.incident.words).split()))
        pairs = set(pairwise(words))
        texts = {text for one in occurrences for text in one.incident.words}
        candidates = (text for text in texts if not pairs.isdisjoint(pairwise(text.split())))
        self._likeness = {text: share for text in candidates if (share := self._share(_units(text.split())))}

    def match(self, occurrence: Occurrence) -> ErrorMatch | None:
        incident = occurrence.incident
        alike = {
            text: line for text, line in zip(incident.words, incident.lines, strict=True) if text in self._likeness
        }
        if not alike:
            return None
        shared = {text: self._wanted & _units(text.split()) for text in alike}
        best = max(alike, key=lambda text: self._likeness[text] * self._weight(shared[text]))
        score = self._likeness[best] * self._weight(set().union(*shared.values()))
        same_details = len(self._details & details_of(alike[best]))
        return ErrorMatch(
            occurrence,
            alike[best],
            score * (1 + _DETAIL_WEIGHT * same_details),
            self._is_the_same(best),
        )

    def _is_the_same(self, text: str) -> bool:
        """In a query that is hardly longer than the line, a further word at the end is another name."""
        if any(line in text for line in self._long_lines):
            return True
        words = text.split()
        has_a_word_more = 0 < self._length - len(words) <= _FEW_WORDS
        return self._likeness[text] >= _SHARE_FOR_THE_SAME and not (has_a_word_more and self._last_word not in words)

    def _share(self, line: set[_Unit]) -> float:
        """A line is alike if it has most of the query, or if most of it is in a paste. Otherwise return 0."""
        shared = self._weight(line & self._wanted)
        of_line, of_query = shared / self._weight(line), shared / self._weight(self._wanted)
        is_alike = of_query >= _MIN_SHARE_OF_THE_QUERY or (self._is_pasted and of_line >= _MIN_SHARE_OF_A_LINE)
        return max(of_line, of_query) if is_alike else 0

    def _weight(self, units: Iterable[_Unit]) -> float:
        return sum(self._rarity(word) / len(unit) for unit in sorted(units) for word in unit)

    def _rarity(self, word: str) -> float:
        """A word that no error has is probably a name that changed, so it does not count as the rarest."""
        return log(1 + self._total / (self._counts[word] or self._total**0.5))


def _units(words: Sequence[str]) -> set[_Unit]:
    return {*zip(words, strict=True), *pairwise(words)}
