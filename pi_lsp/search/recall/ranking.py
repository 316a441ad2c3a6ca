"""Scores turns with BM25, and favours the turn that settles a subject over those that only mention it.

The weights were fitted on the development questions of `benchmarks/scoreboard/recall.py`, and on LoCoMo.
"""

from collections import defaultdict
from collections.abc import Sequence
from math import log, pow
from typing import NamedTuple

from pi_lsp.search.recall.query import Form, Term
from pi_lsp.search.recall.table import TurnTable
from pi_lsp.search.recall.tokenizing import Stemmer

_COMMON_WORD_TURNS = 200

_GIST_WEIGHT = 0.3
_PREVIOUS_TURN_WEIGHT = 0.6  # an answer often lacks the words that led to it
_REPLY_WEIGHT = 0.08  # BM25 holds all of a long turn's work against it
_CHARS_PER_WORD = 6
_SESSION_WEIGHT = 0.25
_USUAL_REPETITION = 2
_MOST_REPETITION = 8

_EMPHASIS_POWER = 0.6
_SESSION_SATURATION = 2.0
_LENGTH_EFFECT = 0.75


class RankedTurn(NamedTuple):
    """A turn with its score. `words` holds the indexes of the question's words that it contains."""

    score: float
    path: str
    opener: int
    words: frozenset[int]


class Ranking(NamedTuple):
    """The ranked turns, best first. `words` holds the indexes of the question's words that any turn contains."""

    turns: list[RankedTurn]
    weights: dict[Form, float]
    """Only the forms that occur in a searched turn have a weight."""
    words: set[int]


class _CountedTerm(NamedTuple):
    term: Term
    turns_by_form: dict[Form, int]
    emphasis: float


def rank(tables: Sequence[TurnTable], terms: Sequence[Term], stem: Stemmer, depth: int, max_postings: int) -> Ranking:
    """Pick turns by the rarest terms. Once `max_postings` are read, the other terms only reorder the best `depth`."""
    turn_counts = [count for table in tables for count in table.turn_counts.values()]
    counted = [_count_turns(tables, term, stem) for term in terms]
    counted = [item for item in counted if item.turns_by_form or item.term.is_required]
    counted.sort(key=lambda item: (not item.term.is_quoted, sum(item.turns_by_form.values())))
    scorers = [_TableScorer(table, turn_counts) for table in tables if table.paths]
    for scorer in scorers:
        scorer.score(counted, depth, max_postings)
    weights = {form: weight for scorer in scorers for form, weight in scorer.weights.items()}
    query_weight = sum(max(weights.get(form, 0) for form in term.forms) for term in terms)
    ranked = [turn for scorer in scorers for turn in scorer.best(depth, query_weight)]
    ranked.sort(key=lambda turn: -turn.score)
    return Ranking(ranked[:depth], weights, {word for scorer in scorers for word in scorer.words})


def _count_turns(tables: Sequence[TurnTable], term: Term, stem: Stemmer) -> _CountedTerm:
    counts: dict[Form, int] = {}
    for form in term.forms:
        whole = counts.get(term.forms[0], 0)
        if form.is_completion and whole >= _COMMON_WORD_TURNS:
            break  # A word that is this common is complete, not half typed.
        count = sum(table.count(form.expression) for table in tables)
        if count > (whole if form.is_prefix else 0):
            counts[form] = count
    return _CountedTerm(term, counts, _emphasis(tables, term.forms[0], stem))


def _emphasis(tables: Sequence[TurnTable], form: Form, stem: Stemmer) -> float:
    """A subject's name is repeated where it comes up. A word that is rare by chance, such as "overdid", is not."""
    uses = [table.uses(stem(form.pieces[0])) for table in tables] if len(form.pieces) == 1 else []
    turns, occurrences = sum(turns for turns, _ in uses), sum(count for _, count in uses)
    per_turn = (occurrences + _USUAL_REPETITION) / (turns + 1)
    return pow(min(per_turn, _MOST_REPETITION) / _USUAL_REPETITION, _EMPHASIS_POWER)


def _rarity(matching: int, total: int) -> float:
    return log(1 + (max(0, total - matching) + 0.5) / (matching + 0.5))


class _TableScorer:
    def __init__(self, table: TurnTable, all_turn_counts: list[int]) -> None:
        self._table = table
        self._total_turns = sum(all_turn_counts)
        self._average_length = self._total_turns / len(all_turn_counts)
        self._scores: defaultdict[int, float] = defaultdict(float)
        self._session_scores: defaultdict[int, float] = defaultdict(float)
        self._places: dict[int, tuple[int, int]] = {}
        self._scores_by_word: list[tuple[int, dict[int, float]]] = []
        self.weights: dict[Form, float] = {}
        self.words: set[int] = set()

    def score(self, terms: Sequence[_CountedTerm], depth: int, max_postings: int) -> None:
        """Add up the scores of the terms, which must be sorted with phrases first and then by rarity."""
        candidates: list[int] | None = None
        read = 0
        for position, (term, forms, emphasis) in enumerate(terms):
            read += sum(forms.values())
            if candidates is None and read > max_postings and not term.is_quoted:
                candidates = self._top_turns(depth)
                if len(candidates) < depth:
                    candidates += self._best_with(terms[position:], depth)
            found = self._add(term, forms, emphasis, candidates)
            if found or (candidates is not None and forms):
                self.words.add(term.word)
            if term.is_required:
                candidates = list(found)
                self._scores = defaultdict(float, {turn: self._scores[turn] for turn in found})

    def best(self, count: int, query_weight: float) -> list[RankedTurn]:
        ranked = []
        for turn, previous, reply_size in self._table.shapes(self._top_turns(count)):
            file, opener = self._places[turn]
            words = frozenset([word for word, scores in self._scores_by_word if turn in scores])
            lacking = (scores for _, scores in self._scores_by_word if turn not in scores)
            context = _PREVIOUS_TURN_WEIGHT * sum(scores.get(previous or 0, 0) for scores in lacking)
            fullness = _REPLY_WEIGHT * query_weight * log(1 + reply_size / _CHARS_PER_WORD)
            ranked.append(RankedTurn(self._total(turn) + context + fullness, self._table.paths[file], opener, words))
        return ranked

    def _best_with(self, terms: Sequence[_CountedTerm], count: int) -> list[int]:
        """Pick by SQLite's own score the turns with all these common terms, then those with the rarest of them."""
        choices = [[form.expression for form in forms] for _, forms, _ in terms]
        turns = self._table.best(choices, count)
        return turns if len(turns) == count or len(choices) == 1 else turns + self._table.best(choices[:1], count)

    def _add(
        self, term: Term, forms: dict[Form, int], emphasis: float, candidates: list[int] | None
    ) -> dict[int, float]:
        best: dict[int, float] = {}
        max_weight = 0.0
        for form, count in forms.items():
            weight = form.weight * emphasis * _rarity(count, self._total_turns)
            postings = self._table.postings(form.expression, candidates)
            for turn, file, opener, strength, is_in_the_gist in postings:
                self._places[turn] = file, opener
                strength += _GIST_WEIGHT if is_in_the_gist else 0
                best[turn] = max(weight * strength, best.get(turn, 0))
            if postings:
                self.weights[form] = weight
            max_weight = max(max_weight, self.weights.get(form, 0))
        frequencies: defaultdict[int, float] = defaultdict(float)
        for turn, score in best.items():
            self._scores[turn] += score
            frequencies[self._places[turn][0]] += score / max_weight
        self._add_to_sessions(frequencies, max_weight)
        self._scores_by_word.append((term.word, best))
        return best

    def _add_to_sessions(self, frequencies: dict[int, float], weight: float) -> None:
        """Apply BM25 again, treating a session as the document and its turns as the words."""
        for file, frequency in frequencies.items():
            length = 1 - _LENGTH_EFFECT + _LENGTH_EFFECT * self._table.turn_counts[file] / self._average_length
            saturated = frequency * (_SESSION_SATURATION + 1) / (frequency + _SESSION_SATURATION * length)
            self._session_scores[file] += weight * saturated

    def _top_turns(self, count: int) -> list[int]:
        return sorted(self._scores, key=self._total, reverse=True)[:count]

    def _total(self, turn: int) -> float:
        return self._scores[turn] + _SESSION_WEIGHT * self._session_scores[self._places[turn][0]]
