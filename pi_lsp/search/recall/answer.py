"""Answers a question: the best turns of the conversation, then those that have its words only elsewhere."""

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
from pi_lsp.search.recall.hits import HitBuilder, RecallHit, TurnKey, TurnVersion
from pi_lsp.search.recall.passage import PassageFinder
from pi_lsp.search.recall.ranking import Ranking, rank
from pi_lsp.search.recall.table import TurnFilter
from pi_lsp.search.recall.terms import Question
from pi_lsp.search.recall.unranked import Unranked
from pi_lsp.search.recall.words import Stemmer
from pi_lsp.search.scanning import Query
from pi_lsp.store.cards import Card
from pi_lsp.store.listing import Listing

_SPARE_TURNS = 300  # forks' copies count as one, and common words reorder these
_POSTINGS_READ, _POSTINGS_READ_IN_A_HURRY = 6000, 1000  # scoring them is most of the time that ranking takes
_TURNS_READ = 20
_PASSAGE_WEIGHT = 0.5
_SCORE_DIGITS = 6  # equal scores, added up in another order, are equal
_SHARE_FOR_OUTPUT = 0.2
_RECORDS_SCANNED_FOR = 40


class RecallRequest(NamedTuple):
    question: Question
    limit: int
    scope: str = "all"
    period: Period = ALL_TIME
    ranking_seconds: float = inf
    """For reading what the index lacks."""
    scanning_seconds: float | None = None
    asking_session: str = ""
    """The path of a session whose last turn is the question itself."""
    is_hurried: bool = False
    """For a list that has to keep up with typing."""


class RecallAnswer(NamedTuple):
    hits: list[RecallHit]
    truncated: bool
    unranked: list[Card]
    unsearched: list[Card]
    """The files that the time did not reach: for ranking, and for the scan."""
    unknown_words: list[str]
    """Those that were found nowhere."""
    backlog: int


class _RankedHits(NamedTuple):
    hits: list[RecallHit]
    truncated: bool


def recall(cache: str, listing: Listing, files: Sequence[Card], asked: RecallRequest) -> RecallAnswer:
    def scan(pattern: str, most_bytes: float) -> exact.ExactSearchResult:
        count, seconds = max(asked.limit + 1, _RECORDS_SCANNED_FOR), asked.scanning_seconds
        query = Query(pattern, Mode.WORDS, asked.scope, count, seconds, asked.period, most_bytes)
        return exact.search(cache, listing, files, query)

    words = asked.question.words
    with read_index(cache) as index, closing(Stemmer()) as stem:
        hits = HitBuilder(index, lineages_of(listing), files)
        asking = hits.last_turn_of(asked.asking_session)
        taken = {hits.key(hits.file(path), opener) for path, opener in asking}
        ranking, unranked_files = ranked_turns(cache, index, files, asked, asking)
        spoken = _spoken(hits, ranking, asked, stem, taken)
        unknown = [word for number, word in enumerate(words) if number not in ranking.words]
        elsewhere = Unranked(asked.question, scan, hits, taken | {hit.key for hit in spoken.hits}, stem)
        if unknown or len(spoken.hits) < asked.limit:
            elsewhere.seek(unknown)
        elif all(len(turn.words) < len(words) for turn in ranking.turns):
            elsewhere.glance()
        found = elsewhere.best_first()
        below = found[: max(asked.limit - len(spoken.hits), round(asked.limit * _SHARE_FOR_OUTPUT))]
        shown = spoken.hits[: asked.limit - len(below)] + below
        truncated = spoken.truncated or len(spoken.hits) + len(found) > len(shown)
        unknown = [word for word in unknown if word not in elsewhere.words_found]
        return RecallAnswer(shown, truncated, unranked_files, elsewhere.unsearched, unknown, index.backlog(files))


def ranked_turns(
    cache: str,
    index: IndexReader,
    files: Sequence[Card],
    asked: RecallRequest,
    left_out: Sequence[tuple[str, int]] = (),
) -> tuple[Ranking, list[Card]]:
    """With the files that are not ranked in full."""
    if asked.scope == "toolResult":
        return Ranking([], {}, set()), []
    searched = TurnFilter(asked.period, asked.scope, left_out)
    most_postings = _POSTINGS_READ_IN_A_HURRY if asked.is_hurried else _POSTINGS_READ
    with backlog_of(cache).tables(index, files, searched, asked.ranking_seconds) as (tables, unranked):
        ranking = rank(tables, asked.question.terms, asked.limit + _SPARE_TURNS, most_postings)
    if index.has_failed:
        index.files = {}
        return ranked_turns(cache, index, files, asked, left_out)
    ages = {card.path: position for position, card in enumerate(files)}
    ranking.turns.sort(key=lambda turn: (-round(turn.score, _SCORE_DIGITS), ages[turn.path], -turn.opener))
    return ranking, unranked


def _spoken(
    hits: HitBuilder, ranking: Ranking, asked: RecallRequest, stem: Stemmer, left_out: set[TurnKey]
) -> _RankedHits:
    """A long turn has many words by chance. So the best are read, and those gain in which the words stand together."""
    finder = PassageFinder(asked.question.terms, ranking.weights, stem)
    read: set[TurnVersion] = set()
    found: dict[TurnKey, RecallHit] = {}
    are_more = False
    for score, path, opener, _ in ranking.turns:
        with suppress(PiLspError, OSError):
            file = hits.file(path)
            if opener >= len(file.entries.ids) or (version := hits.version(file, opener)) in read:
                continue
            if are_more := len(found) == max(asked.limit, _TURNS_READ):
                break
            read.add(version)
            if record := hits.best_of_turn(file, opener, finder, asked.scope):
                position, passage, worth, field = record
                hit = hits.hit(file, position, passage.snippet(), passage.found, score + _PASSAGE_WEIGHT * worth)
                is_better = hit.key not in found or hit.score > found[hit.key].score
                if is_better and hit.key not in left_out:
                    found[hit.key] = hit._replace(is_work=field == "work")
    best = sorted(found.values(), key=lambda hit: -round(hit.score, _SCORE_DIGITS))
    return _RankedHits(best[: asked.limit], are_more or len(best) > asked.limit)
