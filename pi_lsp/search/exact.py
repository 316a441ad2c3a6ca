"""Searches many sessions: newest first, one hit per entry, and each in the session that said it."""

import time
from collections.abc import Sequence
from contextlib import closing, suppress
from math import inf
from typing import NamedTuple

from pi_lsp.errors import PiLspError
from pi_lsp.family.copies import Lineages, OriginalOwners, lineages_of
from pi_lsp.search.index import IndexReader, read_index
from pi_lsp.search.mapped_file import MappedFile
from pi_lsp.search.needle import Needle
from pi_lsp.search.scan import SearchHit, copy_of
from pi_lsp.search.scanning import Query, ScanPosition, SkippedFile, scan_files
from pi_lsp.store.cards import Card
from pi_lsp.store.listing import Listing

SCOPES = ("all", "user", "assistant", "toolResult")

_SHARE_FOR_COPIES = 0.5
"""Of a search's time limit, granted again after the scan."""


class ExactSearchResult(NamedTuple):
    hits: list[SearchHit]
    truncated: bool
    """There are more hits than the limit."""
    unsearched: list[Card]
    """The files that the time did not reach."""
    backlog: int
    """Bytes of these files that the index has not caught up with."""
    warnings: list[str]


def search(cache: str, listing: Listing, files: Sequence[Card], query: Query) -> ExactSearchResult:
    Needle(query.pattern, query.mode)  # a bad pattern is refused before any work starts
    lineages = lineages_of(listing)
    holders = OriginalOwners(lineages)
    hits: list[SearchHit] = []
    warnings: list[str] = []
    reached, unsearched = 0, []
    with read_index(cache) as index:
        try:
            with closing(scan_files(cache, index, files, query)) as events:
                for event in events:
                    if isinstance(event, ScanPosition):
                        reached = event.position
                    elif isinstance(event, SkippedFile):
                        warnings.append(event.warning)
                    elif holders.claim(event.card, event.mark):
                        hits.append(event)
                    if len(hits) > query.limit:
                        break
        except TimeoutError:
            unsearched = list(files[reached:])
        attribution = _Attribution(listing, lineages, index, files, (query.seconds or inf) * _SHARE_FOR_COPIES)
        shown = attribution.of(hits[: query.limit])
        unsearched = list(dict.fromkeys([*unsearched, *attribution.unreached]))
        backlog = index.backlog(files)
    return ExactSearchResult(shown, len(hits) > query.limit, unsearched, backlog, warnings)


class _Attribution:
    """The scan meets a fork before its source. This moves each hit to the most senior searched file that has it."""

    def __init__(
        self, listing: Listing, lineages: Lineages, index: IndexReader, searched: Sequence[Card], seconds: float
    ) -> None:
        self._listing = listing
        self._lineages = lineages
        self._index = index
        self._searched = searched
        self._deadline = time.monotonic() + seconds
        self.unreached: list[Card] = []
        """The searched files that the time did not let it look through for copies."""

    def of(self, hits: list[SearchHit]) -> list[SearchHit]:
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

    def _copies(self, hits: list[SearchHit]) -> dict[SearchHit, list[SearchHit]]:
        sought: dict[Card, list[SearchHit]] = {}
        for hit in hits:
            for relative in self._lineages.relatives(hit.card):
                if relative.path != hit.card.path:
                    sought.setdefault(relative, []).append(hit)
        copies: dict[SearchHit, list[SearchHit]] = {hit: [] for hit in hits}
        for relative, wanted in sought.items():
            with suppress(PiLspError, OSError):
                file = MappedFile(relative, self._index)
                if self._is_mapped_in_time(file):
                    for hit in wanted:
                        if copy := copy_of(hit, file):
                            copies[hit].append(copy)
                elif relative in self._searched:
                    self.unreached.append(relative)
        return copies

    def _is_mapped_in_time(self, file: MappedFile) -> bool:
        """A file that the index has in full takes no time."""
        return all(time.monotonic() < self._deadline for _ in file.map_the_rest())
