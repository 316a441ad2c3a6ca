"""Scores turns with BM25, each together with its whole session."""

from collections import defaultdict
from collections.abc import Sequence
from heapq import nlargest
from math import log
from typing import NamedTuple

from pi_lsp.search.recall.table import TurnTable
from pi_lsp.search.recall.terms import Form, Term

_POSTINGS_READ = 12_000
_LEADERS = 400
_SESSION_WEIGHT = 0.5
_SESSION_SATURATION = 2.0
_LENGTH_EFFECT = 0.75


class Ranked(NamedTuple):
    score: float
    path: str
    opener: int
    words: frozenset[int]
    """Those of the question's that it has."""


class Ranking(NamedTuple):
    turns: list[Ranked]
    """The best first."""
    weights: dict[Form, float]
    """Of the forms that a searched turn has."""
    words: set[int]
    """Those of the question's that some turn has."""


class _Counted(NamedTuple):
    turns: int
    term: Term
    forms: dict[Form, int]


def rank(tables: Sequence[TurnTable], terms: Sequence[Term], depth: int) -> Ranking:
    """The rarest terms choose the turns. Once many have been read, the commoner ones only reorder the leaders."""
    turn_counts = [count for table in tables for count in table.turn_counts.values()]
    corpus = _Corpus(sum(turn_counts), len(turn_counts))
    has_phrases = any(term.is_required for term in terms)
    boards = [_Board(table, corpus) for table in tables]
    weights: dict[Form, float] = {}
    words: set[int] = set()
    read = 0
    for turns, term, forms in sorted((_counted(tables, term) for term in terms), key=_first_to_read):
        read += turns
        is_costly = read > _POSTINGS_READ and any(board.scores for board in boards)
        leaders = max(_LEADERS, depth) if is_costly else None
        met = {form: weight for board in boards for form, weight in board.add(term, forms, leaders).items()}
        weights |= met
        saw_only_some = is_costly or (has_phrases and not term.is_required)
        if met or (turns and saw_only_some):
            words.add(term.word)
    ranked = [turn for board in boards for turn in board.best(depth)]
    return Ranking(sorted(ranked, key=lambda turn: -turn.score)[:depth], weights, words)


def _counted(tables: Sequence[TurnTable], term: Term) -> _Counted:
    counts = {form: sum(table.count(form.expression) for table in tables) for form in term.forms}
    whole = counts[term.forms[0]]
    # A prefix is dear to read, and adds nothing if every turn that has it has the whole word.
    useful = {form: count for form, count in counts.items() if count > (whole if form.is_prefix else 0)}
    return _Counted(sum(useful.values()), term, useful)


def _first_to_read(counted: _Counted) -> tuple[bool, int]:
    return not counted.term.is_required, counted.turns


def _rarity(having: int, total: int) -> float:
    return log(1 + (max(0, total - having) + 0.5) / (having + 0.5))


class _Corpus(NamedTuple):
    turns: int
    sessions: int


class _Board:
    """The scores so far of one table's turns."""

    def __init__(self, table: TurnTable, corpus: _Corpus) -> None:
        self._table = table
        self._corpus = corpus
        self.scores: dict[int, float] = {}
        self._places: dict[int, tuple[int, int]] = {}
        self._session_scores: defaultdict[int, float] = defaultdict(float)
        self._holders: list[tuple[int, dict[int, float]]] = []
        self._is_closed = False
        """A phrase has ruled all other turns out."""

    def add(self, term: Term, forms: dict[Form, int], leaders: int | None) -> dict[Form, float]:
        """Gives the weights of the forms that it met. With `leaders`, only that many turns are looked at."""
        among = self._among(term, leaders)
        best: dict[int, float] = {}
        weights = {}
        for form, count in forms.items():
            weight = form.weight * _rarity(count, self._corpus.turns)
            postings = self._table.postings(form.expression, among) if among != [] else []
            for turn, file, opener, strength in postings:
                self._places[turn] = file, opener
                best[turn] = max(weight * strength, best.get(turn, 0))
            if postings:
                weights[form] = weight
        if term.is_required and self._is_closed:
            self.scores = {turn: self.scores[turn] for turn in best}
        self._is_closed |= term.is_required
        for turn, score in best.items():
            self.scores[turn] = self.scores.get(turn, 0) + score
        if best:
            self._holders.append((term.word, best))
            self._add_to_sessions(best, max(weights.values()))
        return weights

    def best(self, count: int) -> list[Ranked]:
        ranked = []
        for turn in self._leaders(count):
            file, opener = self._places[turn]
            words = frozenset(word for word, holders in self._holders if turn in holders)
            ranked.append(Ranked(self._total(turn), self._table.paths[file], opener, words))
        return ranked

    def _among(self, term: Term, leaders: int | None) -> list[int] | None:
        if leaders and not term.is_required:
            return self._leaders(leaders)
        return list(self.scores) if self._is_closed else None

    def _leaders(self, count: int) -> list[int]:
        return nlargest(count, self.scores, key=self._total)

    def _total(self, turn: int) -> float:
        return self.scores[turn] + _SESSION_WEIGHT * self._session_scores[self._places[turn][0]]

    def _add_to_sessions(self, scores: dict[int, float], weight: float) -> None:
        """BM25 again, with a session as the text and its turns as the words."""
        frequencies: defaultdict[int, float] = defaultdict(float)
        for turn, score in scores.items():
            frequencies[self._places[turn][0]] += score / weight
        usual_length = self._corpus.turns / self._corpus.sessions
        for file, frequency in frequencies.items():
            length = 1 - _LENGTH_EFFECT + _LENGTH_EFFECT * self._table.turn_counts[file] / usual_length
            saturated = frequency * (_SESSION_SATURATION + 1) / (frequency + _SESSION_SATURATION * length)
            self._session_scores[file] += weight * saturated
