"""Scans many files in order: in this process, on several cores, or, for a regex, in a child that can be killed."""

import time
from collections.abc import Generator, Iterator, Sequence
from contextlib import closing
from functools import cached_property, partial
from math import inf
from typing import NamedTuple

from pi_lsp.base.cancellation import stop_if_cancelled
from pi_lsp.base.period import ALL_TIME, Period
from pi_lsp.errors import PiLspError
from pi_lsp.search.index import IndexReader
from pi_lsp.search.mapped_file import MappedFile
from pi_lsp.search.needle import Mode, Needle
from pi_lsp.search.prompt_texts import matching_prompts
from pi_lsp.search.scan import Pause, SearchHit, hits_in
from pi_lsp.session import Kind
from pi_lsp.store import Card

DEFAULT_LIMIT = 20

_BYTES_SCANNED_ALONE = 48 << 20
_SECONDS_WORTH_MORE_CORES = 2


class Query(NamedTuple):
    """An exact search. It stops and returns what it has after `seconds`, or after scanning `max_bytes`."""

    pattern: str
    mode: Mode = Mode.LITERAL
    scope: str = "all"
    limit: int = DEFAULT_LIMIT
    seconds: float | None = None
    period: Period = ALL_TIME
    max_bytes: float = inf


class ScanPosition(NamedTuple):
    """This event says that the scan is opening the file at this position in the list."""

    position: int


class SkippedFile(NamedTuple):
    """This event says that a file could not be searched."""

    warning: str


Event = SearchHit | ScanPosition | SkippedFile


def scan_files(cache: str, index: IndexReader, files: Sequence[Card], query: Query) -> Generator[Event, None, None]:
    if query.mode is Mode.REGEX:
        from pi_lsp.search.child import run_in_child

        yield from run_in_child(partial(_scan_in_child, cache, files, query), query.seconds)
        return
    deadline = time.monotonic() + (query.seconds or inf)
    scanned = 0
    with closing(_scan_on_all_cores_if_long(cache, index, files, query)) as events:
        for event in events:
            if isinstance(event, Pause):
                scanned += event.scanned
            else:
                yield event
            stop_if_cancelled()
            if time.monotonic() > deadline or scanned > query.max_bytes:
                raise TimeoutError


def _scan_on_all_cores_if_long(
    cache: str, index: IndexReader, files: Sequence[Card], query: Query
) -> Generator[Event | Pause, None, None]:
    """Start in this process, because most searches finish before another process could have started."""
    scanner = _Scanner(index, query)
    scanned = 0
    jobs = list(enumerate(files))
    for position, card in jobs:
        if scanned > _BYTES_SCANNED_ALONE and (query.seconds or inf) >= _SECONDS_WORTH_MORE_CORES:
            from pi_lsp.search.spread import spread

            rest = jobs[position:]
            yield from spread(_PicklableScanner(cache, query), rest, [file.size for _, file in rest], query.seconds)
            return
        for event in scanner.events(position, card):
            scanned += event.scanned if isinstance(event, Pause) else 0
            yield event


def _scan_in_child(cache: str, files: Sequence[Card], query: Query) -> Iterator[Event]:
    events = _scan_on_all_cores_if_long(cache, IndexReader(cache), files, query)
    return (event for event in events if not isinstance(event, Pause))


class _Scanner:
    def __init__(self, index: IndexReader, query: Query) -> None:
        self._index = index
        self._query = query
        self._needle = Needle(query.pattern, query.mode)
        self._narrow = index.narrower(self._needle.required)

    def events(self, position: int, card: Card) -> Iterator[Event | Pause]:
        known = self._index.files.get(card.path)
        period = self._query.period
        is_current = known and known.covers(card.stamp)
        if known and is_current and period.is_bounded and not period.overlaps(*known.time_range):
            return
        candidates = self._narrow(known) if known else None
        if is_current and candidates == []:
            return
        yield ScanPosition(position)
        if known and self._query.scope == Kind.USER:
            candidates = matching_prompts(self._index.packed("prompts", known), self._needle)
            if is_current and candidates == []:
                return
        try:
            yield from hits_in(MappedFile(card, self._index), self._needle, self._query.scope, period, candidates)
        except (PiLspError, OSError) as error:
            yield SkippedFile(f"{card.path} was not searched: {error}")


class _PicklableScanner:
    """This scanner can be sent to another process, and opens the index there."""

    def __init__(self, cache: str, query: Query) -> None:
        self._cache = cache
        self._query = query

    def __call__(self, job: tuple[int, Card]) -> Iterator[Event | Pause]:
        """Pause only at the end of a file, since sending each pause would take as long as the scan."""
        scanned = 0
        for event in self._scanner.events(*job):
            if isinstance(event, Pause):
                scanned += event.scanned
            else:
                yield event
        yield Pause(scanned)

    @cached_property
    def _scanner(self) -> _Scanner:
        return _Scanner(IndexReader(self._cache), self._query)
