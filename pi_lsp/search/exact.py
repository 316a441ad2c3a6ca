"""Searches many sessions for exact text, newest first. Each entry gives one hit, in the session where it originated."""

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
from pi_lsp.store import Card, Listing

SCOPES = ("all", "user", "assistant", "toolResult")

_SHARE_FOR_COPIES = 0.5
"""After the scan, this share of the search's time limit is granted again to look for copies of the hits."""


class ExactSearchResult(NamedTuple):
    """The hits of an exact search. `truncated` means that there are more hits than the limit."""

    hits: list[SearchHit]
    truncated: bool
    unsearched: list[Card]
    """The search ran out of time before it reached these files."""
    backlog: int
    """This is how many bytes of the searched files are not indexed yet."""
    warnings: list[str]


def search(cache: str, listing: Listing, files: Sequence[Card], query: Query) -> ExactSearchResult:
    Needle(query.pattern, query.mode)  # This rejects an invalid pattern before any work starts.
    lineages = lineages_of(listing)
    owners = OriginalOwners(lineages)
    hits: list[SearchHit] = []
    warnings: list[str] = []
    reached = 0
    unsearched = []
    with read_index(cache) as index:
        try:
            with closing(scan_files(cache, index, files, query)) as events:
                for event in events:
                    if isinstance(event, ScanPosition):
                        reached = event.position
                    elif isinstance(event, SkippedFile):
                        warnings.append(event.warning)
                    elif owners.claim(event.card, event.identity):
                        hits.append(event)
                    if len(hits) > query.limit:
                        break
        except TimeoutError:
            unsearched = list(files[reached:])
        deadline = time.monotonic() + (query.seconds or inf) * _SHARE_FOR_COPIES
        copies, unreached = _find_copies(hits[: query.limit], lineages, index, deadline)
        shown = _move_to_originals(copies, listing, files) if any(copies.values()) else hits[: query.limit]
        unsearched = list(dict.fromkeys([*unsearched, *(card for card in unreached if card in files)]))
        backlog = index.backlog(files)
    return ExactSearchResult(shown, len(hits) > query.limit, unsearched, backlog, warnings)


def _find_copies(
    hits: list[SearchHit], lineages: Lineages, index: IndexReader, deadline: float
) -> tuple[dict[SearchHit, list[SearchHit]], list[Card]]:
    """Return the copies of each hit, and the files that there was no time to map. Indexed files take no time."""
    hits_by_relative: dict[Card, list[SearchHit]] = {}
    for hit in hits:
        for relative in lineages.relatives(hit.card):
            if relative.path != hit.card.path:
                hits_by_relative.setdefault(relative, []).append(hit)
    copies: dict[SearchHit, list[SearchHit]] = {hit: [] for hit in hits}
    aliases = {hit: [hit._replace(identity=one) for one in lineages.aliases(hit.card, hit.identity)] for hit in hits}
    unreached = []
    for relative, relative_hits in hits_by_relative.items():
        with suppress(PiLspError, OSError):
            file = MappedFile(relative, index)
            if any(time.monotonic() >= deadline for _ in file.map_the_rest()):
                unreached.append(relative)
                continue
            for hit in relative_hits:
                copies[hit] += filter(None, (copy_of(alias, file) for alias in aliases[hit]))
    return copies, unreached


def _move_to_originals(
    copies: dict[SearchHit, list[SearchHit]], listing: Listing, searched: Sequence[Card]
) -> list[SearchHit]:
    """Move each hit to the earliest searched file that has it, because the scan finds a fork before its source."""
    lineages = lineages_of(listing)
    positions = {card.path: position for position, card in enumerate(searched)}
    moved = []
    for hit, hit_copies in copies.items():
        by_card = {copy.card: copy for copy in (hit, *hit_copies)}
        cards = lineages.ancestors_first(by_card)
        owner = next(card for card in cards if card.path in positions)
        others = dict.fromkeys(map(listing.original, cards))
        del others[listing.original(owner)]
        moved.append(by_card[owner]._replace(copies=tuple(others)))
    return sorted(moved, key=lambda hit: (positions[hit.card.path], hit.line))
