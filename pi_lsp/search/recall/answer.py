"""Answers a recall query with the best turns of the conversation, then turns that match only in other text."""

from collections.abc import Sequence
from contextlib import closing, suppress
from math import inf
from typing import NamedTuple

from pi_lsp.base.period import ALL_TIME, Period
from pi_lsp.errors import PiLspError
from pi_lsp.family.copies import lineages_of
from pi_lsp.search import exact
from pi_lsp.search.index import IndexReader, read_index
from pi_lsp.search.needle import Mode
from pi_lsp.search.recall.backlog import backlog_of
from pi_lsp.search.recall.excerpt import ExcerptFinder
from pi_lsp.search.recall.hits import HitBuilder, RecallHit, TurnKey
from pi_lsp.search.recall.query import Question
from pi_lsp.search.recall.ranking import Ranking, rank
from pi_lsp.search.recall.table import TurnFilter
from pi_lsp.search.recall.tokenizing import Stemmer
from pi_lsp.search.recall.unranked import UnrankedScanner
from pi_lsp.search.scanning import Query
from pi_lsp.store import Card, Listing

_SPARE_TURNS = 300  # Extra turns are ranked because copies in forks merge, and common words change the order.
_POSTINGS_READ = 6000  # Scoring postings takes most of the time of ranking.
_POSTINGS_READ_IN_A_HURRY = 1000
_TURNS_READ = 20
_EXCERPT_WEIGHT = 0.5
_SCORE_DIGITS = 6  # Rounding keeps scores equal when they were added up in a different order.
_SHARE_FOR_UNRANKED = 0.2
_MIN_SCAN_HITS = 40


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


class RecallAnswer(NamedTuple):
    """The result of a ranked search. Time ran out before it could rank `unranked` or scan `unsearched`."""

    hits: list[RecallHit]
    truncated: bool
    unranked: list[Card]
    unsearched: list[Card]
    unknown_words: list[str]
    """These words were not found anywhere."""
    backlog: int


def recall(cache: str, listing: Listing, files: Sequence[Card], request: RecallRequest) -> RecallAnswer:
    def scan(wanted: list[str], max_bytes: float) -> exact.ExactSearchResult:
        pattern = " ".join(f'"{word}"' for word in wanted)
        limit = max(request.limit + 1, _MIN_SCAN_HITS)
        query = Query(pattern, Mode.WORDS, request.scope, limit, request.scanning_seconds, request.period, max_bytes)
        return exact.search(cache, listing, files, query)

    words = request.question.words
    with read_index(cache) as index, closing(Stemmer()) as stem:
        builder = HitBuilder(index, lineages_of(listing), files)
        asking_turns = builder.last_turn_of(request.asking_session)
        excluded = {builder.key(builder.file(path), opener) for path, opener in asking_turns}
        ranking, unranked_files = ranked_turns(cache, index, files, request, asking_turns)
        ranked, has_more = _ranked_hits(builder, ranking, request, stem, excluded)
        unknown = [word for number, word in enumerate(words) if number not in ranking.words]
        scanner = UnrankedScanner(request.question, scan, builder, excluded | {hit.key for hit in ranked}, stem)
        if unknown or len(ranked) < request.limit:
            scanner.full_scan(unknown)
        elif all(len(turn.words) < len(words) for turn in ranking.turns):
            scanner.quick_scan()
        scanned = scanner.best_first()
        extra = scanned[: max(request.limit - len(ranked), round(request.limit * _SHARE_FOR_UNRANKED))]
        shown = ranked[: request.limit - len(extra)] + extra
        truncated = has_more or len(ranked) + len(scanned) > len(shown)
        unknown = [word for word in unknown if word not in scanner.words_found]
        return RecallAnswer(shown, truncated, unranked_files, scanner.unsearched, unknown, index.backlog(files))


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
    with backlog_of(cache).tables(index, files, turn_filter, request.ranking_seconds) as (tables, unranked):
        ranking = rank(tables, request.question.terms, request.limit + _SPARE_TURNS, max_postings)
    if index.has_failed:
        index.files = {}
        return ranked_turns(cache, index, files, request, left_out)
    ages = {card.path: position for position, card in enumerate(files)}
    ranking.turns.sort(key=lambda turn: (-round(turn.score, _SCORE_DIGITS), ages[turn.path], -turn.opener))
    return ranking, unranked


def _ranked_hits(
    builder: HitBuilder, ranking: Ranking, request: RecallRequest, stem: Stemmer, left_out: set[TurnKey]
) -> tuple[list[RecallHit], bool]:
    """Return the best hits, and whether there are more."""
    # A long turn has many words by chance, so read the best turns and favour those with the words close together.
    finder = ExcerptFinder(request.question.terms, ranking.weights, stem)
    seen = set()
    found: dict[TurnKey, RecallHit] = {}
    has_more = False
    for score, path, opener, _ in ranking.turns:
        with suppress(PiLspError, OSError):
            file = builder.file(path)
            if opener >= len(file.entries.ids) or (version := builder.version(file, opener)) in seen:
                continue
            if len(found) == max(request.limit, _TURNS_READ):
                has_more = True
                break
            seen.add(version)
            if match := builder.best_of_turn(file, opener, finder, request.scope):
                total_score = score + _EXCERPT_WEIGHT * match.score
                hit = builder.hit(file, match.position, match.excerpt.snippet(), match.excerpt.found, total_score)
                is_better = hit.key not in found or hit.score > found[hit.key].score
                if is_better and hit.key not in left_out:
                    found[hit.key] = hit._replace(is_work=match.field == "work")
    best = sorted(found.values(), key=lambda hit: -round(hit.score, _SCORE_DIGITS))
    return best[: request.limit], has_more or len(best) > request.limit
