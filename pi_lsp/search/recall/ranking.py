"""Scores turns with BM25, each together with its whole session."""

from collections import defaultdict
from collections.abc import Sequence
from math import log
from typing import NamedTuple

from pi_lsp.search.recall.table import TurnTable
from pi_lsp.search.recall.terms import Form, Term

_TURNS_OF_A_WHOLE_WORD = 200
_SESSION_WEIGHT = 0.5
_SESSION_SATURATION = 2.0
_LENGTH_EFFECT = 0.75


class RankedTurn(NamedTuple):
    score: float
    path: str
    opener: int
    words: frozenset[int]
    """Those of the question's that it has."""


class Ranking(NamedTuple):
    turns: list[RankedTurn]
    """The best first."""
    weights: dict[Form, float]
    """Of the forms that a searched turn has."""
    words: set[int]
    """Those of the question's that some turn has."""


class _CountedTerm(NamedTuple):
    term: Term
    forms: dict[Form, int]
    """How many turns have each."""

    @property
    def turns(self) -> int:
        return sum(self.forms.values())


class _Corpus(NamedTuple):
    turns: int
    sessions: int


def rank(tables: Sequence[TurnTable], terms: Sequence[Term], depth: int, most_postings: int) -> Ranking:
    """The rarest terms choose the turns. Those that `most_postings` does not reach only reorder the best `depth`."""
    turn_counts = [count for table in tables for count in table.turn_counts.values()]
    corpus = _Corpus(sum(turn_counts), len(turn_counts))
    counted = [_counted(tables, term) for term in terms]
    counted = [one for one in counted if one.forms or one.term.is_required]
    counted.sort(key=lambda one: (not one.term.is_quoted, one.turns))
    boards = [_Scores(table, corpus) for table in tables if table.paths]
    for board in boards:
        board.score(counted, depth, most_postings)
    ranked = sorted((turn for board in boards for turn in board.best(depth)), key=lambda turn: -turn.score)
    weights = {form: weight for board in boards for form, weight in board.weights.items()}
    return Ranking(ranked[:depth], weights, {word for board in boards for word in board.words})


def _counted(tables: Sequence[TurnTable], term: Term) -> _CountedTerm:
    counts: dict[Form, int] = {}
    for form in term.forms:
        whole = counts.get(term.forms[0], 0)
        if form.is_a_completion and whole >= _TURNS_OF_A_WHOLE_WORD:
            break  # a word that is so common is not half typed
        count = sum(table.count(form.expression) for table in tables)
        if count > (whole if form.is_prefix else 0):
            counts[form] = count
    return _CountedTerm(term, counts)


def _rarity(having: int, total: int) -> float:
    return log(1 + (max(0, total - having) + 0.5) / (having + 0.5))


class _Scores:
    """The scores of one table's turns."""

    def __init__(self, table: TurnTable, corpus: _Corpus) -> None:
        self._table = table
        self._corpus = corpus
        self._scores: defaultdict[int, float] = defaultdict(float)
        self._session_scores: defaultdict[int, float] = defaultdict(float)
        self._places: dict[int, tuple[int, int]] = {}
        self._holders: list[tuple[int, dict[int, float]]] = []
        self.weights: dict[Form, float] = {}
        self.words: set[int] = set()

    def score(self, terms: Sequence[_CountedTerm], depth: int, most_postings: int) -> None:
        """Phrases come first, and then the rarest."""
        among: list[int] | None = None
        read = 0
        for position, (term, forms) in enumerate(terms):
            read += sum(forms.values())
            if among is None and read > most_postings and not term.is_quoted:
                among = self._leaders(depth)
                if len(among) < depth:
                    among += self._best_with(terms[position:], depth)
            found = self._add(term, forms, among)
            if found or (among is not None and forms):
                self.words.add(term.word)
            if term.is_required:
                among = list(found)
                self._scores = defaultdict(float, {turn: self._scores[turn] for turn in found})

    def best(self, count: int) -> list[RankedTurn]:
        ranked = []
        for turn in self._leaders(count):
            file, opener = self._places[turn]
            words = frozenset([word for word, holders in self._holders if turn in holders])
            ranked.append(RankedTurn(self._total(turn), self._table.paths[file], opener, words))
        return ranked

    def _best_with(self, terms: Sequence[_CountedTerm], count: int) -> list[int]:
        """By SQLite's own score: turns with all of these common terms, or else with the rarest."""
        choices = [[form.expression for form in forms] for _, forms in terms]
        turns = self._table.best(choices, count)
        return turns if len(turns) == count or len(choices) == 1 else turns + self._table.best(choices[:1], count)

    def _add(self, term: Term, forms: dict[Form, int], among: list[int] | None) -> dict[int, float]:
        best: dict[int, float] = {}
        heaviest = 0.0
        for form, count in forms.items():
            weight = form.weight * _rarity(count, self._corpus.turns)
            postings = self._table.postings(form.expression, among)
            for turn, file, opener, strength in postings:
                self._places[turn] = file, opener
                best[turn] = max(weight * strength, best.get(turn, 0))
            if postings:
                self.weights[form] = weight
            heaviest = max(heaviest, self.weights.get(form, 0))
        frequencies: defaultdict[int, float] = defaultdict(float)
        for turn, score in best.items():
            self._scores[turn] += score
            frequencies[self._places[turn][0]] += score / heaviest
        self._add_to_sessions(frequencies, heaviest)
        self._holders.append((term.word, best))
        return best

    def _add_to_sessions(self, frequencies: dict[int, float], weight: float) -> None:
        """BM25 again, with a session as the text and its turns as the words."""
        usual_length = self._corpus.turns / self._corpus.sessions
        for file, frequency in frequencies.items():
            length = 1 - _LENGTH_EFFECT + _LENGTH_EFFECT * self._table.turn_counts[file] / usual_length
            saturated = frequency * (_SESSION_SATURATION + 1) / (frequency + _SESSION_SATURATION * length)
            self._session_scores[file] += weight * saturated

    def _leaders(self, count: int) -> list[int]:
        return sorted(self._scores, key=self._total, reverse=True)[:count]

    def _total(self, turn: int) -> float:
        return self._scores[turn] + _SESSION_WEIGHT * self._session_scores[self._places[turn][0]]
