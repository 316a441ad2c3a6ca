"""Answers a recall query: turns that printed it as an error, the best turns of the conversation, then other text."""

from collections.abc import Sequence
from contextlib import closing, suppress
from itertools import islice
from math import inf
from typing import NamedTuple

from pi_lsp.activity.errors.wording import ERROR_WORD
from pi_lsp.base.period import ALL_TIME, Period
from pi_lsp.errors import PiLspError
from pi_lsp.family.copies import lineages_of
from pi_lsp.search import exact
from pi_lsp.search.index import IndexReader, read_index
from pi_lsp.search.needle import Mode
from pi_lsp.search.recall.backlog import backlog_of
from pi_lsp.search.recall.excerpt import ExcerptFinder
from pi_lsp.search.recall.hits import HitBuilder, RecallHit, TurnKey
from pi_lsp.search.recall.pasted import may_be_an_error
from pi_lsp.search.recall.query import Question
from pi_lsp.search.recall.ranking import Ranking, rank
from pi_lsp.search.recall.table import TurnFilter
from pi_lsp.search.recall.tokenizing import Stemmer
from pi_lsp.search.recall.unranked import UnrankedScanner
from pi_lsp.search.scanning import Query
from pi_lsp.store import Card, Listing, Store

_SPARE_TURNS = 300  # Extra turns are ranked because copies in forks merge, and common words change the order.
_POSTINGS_READ = 6000  # Scoring postings takes most of the time of ranking.
_POSTINGS_READ_IN_A_HURRY = 1000
_TURNS_READ = 10

_EXCERPT_WEIGHT = 0.5
_SCORE_DIGITS = 6  # Rounding keeps scores equal when they were added up in a different order.
_SHARE_FOR_UNRANKED = 0.2
_MIN_SCAN_HITS = 40
_SCOPES_WITH_OUTPUT = ("all", "toolResult")
_DOUBTFUL_ERRORS = 3
_FEWEST_WORDS_OF_A_QUOTE = 5
_SHARE_OF_A_PASTE = 0.7


class RecallRequest(NamedTuple):
    """The parameters of a ranked search. `ranking_seconds` limits the time spent reading what is not indexed."""

    question: Question
    limit: int
    scope: str = "all"
    period: Period = ALL_TIME
    ranking_seconds: float = inf
    scanning_seconds: float | None = None
    asking_session: str = ""
    """This is the path of a session whose last turn is the question itself, and so is left out."""
    is_hurried: bool = False
    """This trades accuracy for speed, for a list that has to keep up with typing."""
    failed_entry: str = ""
    """If the question is the error at this address, only its other occurrences are wanted."""


class RecallAnswer(NamedTuple):
    """The result of a ranked search. Time ran out before it could rank `unranked` or scan `unsearched`."""

    hits: list[RecallHit]
    truncated: bool
    unranked: list[Card]
    unsearched: list[Card]
    unknown_words: list[str]
    """These words were not found anywhere."""
    corrections: dict[str, str]
    backlog: int
    is_a_new_error: bool
    """The query reads like a pasted error, but no step printed it."""


def recall(store: Store, listing: Listing, files: Sequence[Card], request: RecallRequest) -> RecallAnswer:
    with read_index(store.cache_dir) as index, closing(Stemmer()) as stem:
        return _Search(store, listing, files, request, index, stem).answer()


def ranked_turns(
    cache: str,
    index: IndexReader,
    files: Sequence[Card],
    request: RecallRequest,
    left_out: Sequence[tuple[str, int]] = (),
) -> tuple[Ranking, list[Card]]:
    """Return the ranking, and the files that could not be ranked in full."""
    if request.scope == "toolResult":
        return Ranking(turns=[], weights={}, words=set()), []
    turn_filter = TurnFilter(request.period, request.scope, left_out)
    max_postings = _POSTINGS_READ_IN_A_HURRY if request.is_hurried else _POSTINGS_READ
    with (
        backlog_of(cache).tables(index, files, turn_filter, request.ranking_seconds) as (tables, unranked),
        closing(Stemmer()) as stem,
    ):
        ranking = rank(tables, request.question.terms, stem, request.limit + _SPARE_TURNS, max_postings)
    if index.has_failed:
        index.files = {}
        return ranked_turns(cache, index, files, request, left_out)
    ages = {card.path: position for position, card in enumerate(files)}
    ranking.turns.sort(key=lambda turn: (-round(turn.score, _SCORE_DIGITS), ages[turn.path], -turn.opener))
    return ranking, unranked


def _is_settled_by(errors: Sequence[RecallHit], question: Question) -> bool:
    """A few typed words may be the subject of a discussion instead, and a similar error may be another one."""
    is_quoted = question.is_pasted or len(question.words) >= _FEWEST_WORDS_OF_A_QUOTE
    return is_quoted and any(not hit.is_only_similar for hit in errors)


class _Search:
    def __init__(
        self,
        store: Store,
        listing: Listing,
        files: Sequence[Card],
        request: RecallRequest,
        index: IndexReader,
        stem: Stemmer,
    ) -> None:
        self._store = store
        self._listing = listing
        self._files = files
        self._request = request
        self._index = index
        self._stem = stem
        self._builder = builder = HitBuilder(index, lineages_of(listing), files)
        self._asking_turns = builder.last_turn_of(request.asking_session)
        self._taken = {builder.key(builder.file(path), opener) for path, opener in self._asking_turns}
        """No further hit may be one of these turns."""

    def answer(self) -> RecallAnswer:
        question, limit = self._request.question, self._request.limit
        errors, unread = self._error_hits()
        self._taken.update(hit.key for hit in errors)
        scanner = UnrankedScanner(question, self._scan, self._builder, self._stem)
        unknown: list[str] = []
        if self._request.failed_entry or _is_settled_by(errors, question):
            ranking, unranked = self._prompts_that_quote_it()
        else:
            ranking, unranked = self._ranking(self._request)
            unknown = self._scan_the_rest(scanner, ranking)
        if corrections := self._corrections(unknown):
            question = question.corrected(corrections)
            ranking, _ = self._ranking(self._request._replace(question=question, ranking_seconds=0))
        ranked, has_more = self._ranked_hits(ranking, question) if len(errors) <= limit else ([], True)
        best = errors + ranked
        self._taken.update(hit.key for hit in best[:limit])
        scanned = [hit for hit in scanner.best_first() if hit.key not in self._taken]
        extra = scanned[: max(limit - len(best), round(limit * _SHARE_FOR_UNRANKED))]
        return RecallAnswer(
            hits=best[: limit - len(extra)] + extra,
            truncated=has_more or len(best) + len(scanned) > limit,
            unranked=list(dict.fromkeys(unranked + unread)),
            unsearched=scanner.unsearched,
            unknown_words=[word for word in unknown if word not in corrections],
            corrections=corrections,
            backlog=self._index.backlog(self._files),
            is_a_new_error=self._is_a_pasted_error() and not (errors or unread or scanned),
        )

    def _is_a_pasted_error(self) -> bool:
        question = self._request.question
        return (
            self._request.scope in _SCOPES_WITH_OUTPUT
            and question.is_pasted
            and bool(ERROR_WORD.search(question.typed))
        )

    def _ranking(self, request: RecallRequest) -> tuple[Ranking, list[Card]]:
        return ranked_turns(self._store.cache_dir, self._index, self._files, request, self._asking_turns)

    def _error_hits(self) -> tuple[list[RecallHit], list[Card]]:
        """Return the hits on an error that the query quotes, and the files that there was no time to read."""
        request, question = self._request, self._request.question
        if request.scope not in _SCOPES_WITH_OUTPUT or not (question.is_pasted or may_be_an_error(question.typed)):
            return [], []
        from pi_lsp.search.incidents.history import history_of  # most queries do without these
        from pi_lsp.search.recall.error_hits import error_hits

        history = history_of(self._store, self._listing, self._index, self._files, request.scanning_seconds or inf)
        occurrences = [one for one in history.occurrences if request.period.contains(one.incident.time)]
        others = [one for one in occurrences if one.incident.spot.address != request.failed_entry]
        hits = error_hits(question, others, self._builder, self._stem, self._taken)
        best = list(islice(hits, request.limit + 1))
        return best if _is_settled_by(best, question) else best[:_DOUBTFUL_ERRORS], history.unread

    def _prompts_that_quote_it(self) -> tuple[Ranking, list[Card]]:
        """Once a pasted error is found, the turns that have some of its words by chance are no help."""
        ranking, unranked = self._ranking(self._request._replace(scope="user"))
        needed = _SHARE_OF_A_PASTE * len(self._request.question.words)
        turns = [turn for turn in ranking.turns if len(turn.words) >= needed] if self._request.scope == "all" else []
        return ranking._replace(turns=turns), unranked

    def _scan_the_rest(self, scanner: UnrankedScanner, ranking: Ranking) -> list[str]:
        """Scan the text that is not ranked, as far as the ranking leaves a need. Return the words found nowhere."""
        words = self._request.question.words
        unknown = [word for number, word in enumerate(words) if number not in ranking.words]
        if unknown or len(ranking.turns) < self._request.limit:
            scanner.full_scan(unknown)
        elif all(len(turn.words) < len(words) for turn in ranking.turns):
            scanner.quick_scan()
        return [word for word in unknown if word not in scanner.words_found]

    def _scan(self, words: list[str], max_bytes: float) -> exact.ExactSearchResult:
        request = self._request
        pattern = " ".join(f'"{word}"' for word in words)
        limit = max(request.limit + 1, _MIN_SCAN_HITS)
        query = Query(pattern, Mode.WORDS, request.scope, limit, request.scanning_seconds, request.period, max_bytes)
        return exact.search(self._store.cache_dir, self._listing, self._files, query)

    def _corrections(self, unknown: list[str]) -> dict[str, str]:
        """What is quoted or pasted is meant as it stands."""
        request, question = self._request, self._request.question
        phrases = {question.words[term.word] for term in question.terms if term.is_quoted}
        slips = [word for word in unknown if word not in phrases]
        if not slips or question.is_pasted or request.scope == "toolResult":
            return {}
        from pi_lsp.search.recall.spelling import correction_of  # it takes 25 ms

        turn_filter = TurnFilter(request.period, request.scope, self._asking_turns)
        with backlog_of(self._store.cache_dir).tables(self._index, self._files, turn_filter, 0) as (tables, _):
            return {word: correction for word in slips if (correction := correction_of(word, tables))}

    def _ranked_hits(self, ranking: Ranking, question: Question) -> tuple[list[RecallHit], bool]:
        """Return the best hits, and whether there are more."""
        # A long turn has many words by chance, so read the best turns and favour those with the words close together.
        finder = ExcerptFinder(question.terms, ranking.weights, self._stem)
        builder = self._builder
        seen = set()
        found: dict[TurnKey, RecallHit] = {}
        has_more = False
        for score, path, opener, _ in ranking.turns:
            with suppress(PiLspError, OSError):
                file = builder.file(path)
                if opener >= len(file.entries.ids) or (version := builder.version(file, opener)) in seen:
                    continue
                if len(found) == max(self._request.limit, _TURNS_READ):
                    has_more = True
                    break
                seen.add(version)
                if match := builder.best_of_turn(file, opener, finder, self._request.scope):
                    total_score = score + _EXCERPT_WEIGHT * match.score
                    hit = builder.hit(file, match.position, match.excerpt.snippet(), match.excerpt.found, total_score)
                    is_better = hit.key not in found or hit.score > found[hit.key].score
                    if is_better and hit.key not in self._taken:
                        found[hit.key] = hit._replace(is_work=match.field == "work")
        return sorted(found.values(), key=lambda hit: -round(hit.score, _SCORE_DIGITS)), has_more
