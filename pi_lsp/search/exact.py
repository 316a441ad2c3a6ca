"""Searches many sessions: newest first, one hit per entry, and each in the session that said it."""

import threading
import time
from collections.abc import Generator, Iterator, Sequence
from contextlib import closing, suppress
from functools import partial
from math import inf
from typing import NamedTuple

from pi_lsp.core.period import ALL_TIME, Period
from pi_lsp.errors import PiLspError
from pi_lsp.family.copies import FirstHolders, Lineages, lineages_of
from pi_lsp.search.index import IndexReader, read_index
from pi_lsp.search.mapped_file import MappedFile
from pi_lsp.search.needle import Mode, Needle
from pi_lsp.search.scan import Hit, Pause, copy_of, hits_in
from pi_lsp.store.cards import Card
from pi_lsp.store.listing import Listing

DEFAULT_LIMIT = 20
SCOPES = ("all", "user", "assistant", "toolResult")


class Query(NamedTuple):
    pattern: str
    mode: Mode = Mode.LITERAL
    scope: str = "all"
    limit: int = DEFAULT_LIMIT
    seconds: float | None = None
    """Answer with what there is after this long."""
    period: Period = ALL_TIME
    most_bytes: float = inf
    """Or after scanning this much."""


class Found(NamedTuple):
    hits: list[Hit]
    truncated: bool
    """There are more hits than the limit."""
    unsearched: list[Card]
    """The files that the time did not reach."""
    backlog: int
    """Bytes of these files that the index has not caught up with."""
    warnings: list[str]


class _Reached(NamedTuple):
    """The scan opens the file at this position."""

    position: int


class _Skipped(NamedTuple):
    warning: str


_Event = Hit | _Reached | _Skipped


def search(cache: str, listing: Listing, files: Sequence[Card], query: Query, stop: threading.Event | None) -> Found:
    Needle(query.pattern, query.mode)  # a bad pattern is refused before any work starts
    lineages = lineages_of(listing)
    holders = FirstHolders(lineages)
    hits: list[Hit] = []
    warnings: list[str] = []
    reached, unsearched = 0, []
    with read_index(cache) as index:
        try:
            with closing(_events(cache, index, files, query, stop)) as events:
                for event in events:
                    if isinstance(event, _Reached):
                        reached = event.position
                    elif isinstance(event, _Skipped):
                        warnings.append(event.warning)
                    elif holders.claim(event.card, event.mark):
                        hits.append(event)
                    if len(hits) > query.limit:
                        break
        except TimeoutError:
            unsearched = list(files[reached:])
        shown = _Attribution(listing, lineages, index, files).of(hits[: query.limit])
        backlog = index.backlog(files)
    return Found(shown, len(hits) > query.limit, unsearched, backlog, warnings)


def _events(
    cache: str, index: IndexReader, files: Sequence[Card], query: Query, stop: threading.Event | None
) -> Generator[_Event, None, None]:
    if query.mode is Mode.REGEX:
        from pi_lsp.search.child import run_in_child

        yield from run_in_child(partial(_scan_alone, cache, files, query), stop, query.seconds)
        return
    deadline = time.monotonic() + (query.seconds or inf)
    scanned = 0
    for event in _scan(index, files, query):
        if isinstance(event, Pause):
            scanned += event.scanned
        else:
            yield event
        if stop and stop.is_set():
            return
        if time.monotonic() > deadline or scanned > query.most_bytes:
            raise TimeoutError


def _scan_alone(cache: str, files: Sequence[Card], query: Query) -> Iterator[_Event]:
    with read_index(cache) as index:
        yield from (event for event in _scan(index, files, query) if not isinstance(event, Pause))


def _scan(index: IndexReader, files: Sequence[Card], query: Query) -> Iterator[_Event | Pause]:
    needle = Needle(query.pattern, query.mode)
    narrow, indexed = index.narrower(needle.terms), index.files
    for position, card in enumerate(files):
        known = indexed.get(card.path)
        is_current = known and known.covers(card.stamp)
        if known and is_current and query.period.is_bounded and not query.period.overlaps(*known.times):
            continue
        candidates = narrow(known) if known else None
        if is_current and candidates == []:
            continue
        yield _Reached(position)
        try:
            yield from hits_in(MappedFile(card, index), needle, query.scope, query.period, candidates)
        except (PiLspError, OSError) as error:
            yield _Skipped(f"{card.path} was not searched: {error}")


class _Attribution:
    """The scan meets a fork before its source. This moves each hit to the most senior searched file that has it."""

    def __init__(self, listing: Listing, lineages: Lineages, index: IndexReader, searched: Sequence[Card]) -> None:
        self._listing = listing
        self._lineages = lineages
        self._index = index
        self._searched = searched

    def of(self, hits: list[Hit]) -> list[Hit]:
        copies = self._copies(hits)
        if not any(copies.values()):
            return hits
        positions = {card.path: position for position, card in enumerate(self._searched)}
        moved = []
        for hit in hits:
            holders = {one.card: one for one in (hit, *copies[hit])}
            seniors = self._lineages.seniors_first(holders)
            owner = next(card for card in seniors if card.path in positions)
            others = dict.fromkeys(map(self._listing.original, seniors))
            del others[self._listing.original(owner)]
            moved.append(holders[owner]._replace(copies=tuple(others)))
        return sorted(moved, key=lambda hit: (positions[hit.card.path], hit.line))

    def _copies(self, hits: list[Hit]) -> dict[Hit, list[Hit]]:
        sought: dict[Card, list[Hit]] = {}
        for hit in hits:
            for relative in self._lineages.relatives(hit.card):
                if relative.path != hit.card.path:
                    sought.setdefault(relative, []).append(hit)
        copies: dict[Hit, list[Hit]] = {hit: [] for hit in hits}
        for relative, wanted in sought.items():
            with suppress(PiLspError, OSError):
                file = MappedFile(relative, self._index)
                for hit in wanted:
                    if copy := copy_of(hit, file):
                        copies[hit].append(copy)
        return copies
