"""Searches many sessions: newest first, one hit per entry, and each in the session that said it."""

import threading
from collections.abc import Sequence
from contextlib import closing, suppress
from typing import NamedTuple

from pi_lsp.errors import PiLspError
from pi_lsp.family.copies import FirstHolders, Lineages, lineages_of
from pi_lsp.search.index import IndexReader, read_index
from pi_lsp.search.mapped_file import MappedFile
from pi_lsp.search.needle import Needle
from pi_lsp.search.scan import Hit, copy_of
from pi_lsp.search.scanning import Query, Reached, Skipped, scan_files
from pi_lsp.store.cards import Card
from pi_lsp.store.listing import Listing

SCOPES = ("all", "user", "assistant", "toolResult")


class Found(NamedTuple):
    hits: list[Hit]
    truncated: bool
    """There are more hits than the limit."""
    unsearched: list[Card]
    """The files that the time did not reach."""
    backlog: int
    """Bytes of these files that the index has not caught up with."""
    warnings: list[str]


def search(cache: str, listing: Listing, files: Sequence[Card], query: Query, stop: threading.Event | None) -> Found:
    Needle(query.pattern, query.mode)  # a bad pattern is refused before any work starts
    lineages = lineages_of(listing)
    holders = FirstHolders(lineages)
    hits: list[Hit] = []
    warnings: list[str] = []
    reached, unsearched = 0, []
    with read_index(cache) as index:
        try:
            with closing(scan_files(cache, index, files, query, stop)) as events:
                for event in events:
                    if isinstance(event, Reached):
                        reached = event.position
                    elif isinstance(event, Skipped):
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
