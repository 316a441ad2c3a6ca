"""Defines an incident, and reads those of many logs. With a complete index, that opens no log and parses no shell."""

import time
from collections.abc import Iterable, Sequence
from math import inf
from typing import Any, NamedTuple

from pi_lsp.family.copies import EntryIdentity, OriginalOwners, lineages_of
from pi_lsp.search.index import IndexReader
from pi_lsp.search.index_db import was_built_with
from pi_lsp.session import EntryRef
from pi_lsp.store import Card, Listing, Store, cache

INCIDENTS = "Incident"
"""The index keeps them beside the facts, as this kind."""


class Spot(NamedTuple):
    """An entry of a log, as an answer names it."""

    position: int
    address: str
    line: int
    turn: str
    is_active: bool


class Fix(NamedTuple):
    """The first step that did what the failed one set out to do. `summary` also says what was changed before it."""

    spot: Spot
    summary: str
    clarity: float
    """From 0 to 1, this is how plainly the two steps show what made the difference."""


class Incident(NamedTuple):
    """One step that printed errors. The fields from `lines` on are those of `ErrorLines`."""

    spot: Spot
    fix: Fix | None
    time: float | None
    call: str
    lines: tuple[str, ...]
    words: tuple[str, ...]
    kinds: tuple[tuple[str, str], ...]
    tokens: int
    seconds: float


class Occurrence(NamedTuple):
    """An incident, and the log that has it."""

    card: Card
    incident: Incident

    def ref(self, spot: Spot) -> EntryRef:
        return EntryRef(self.card.path, spot.address)


class History(NamedTuple):
    """The incidents of some logs, newest first. There was no time to read those of `unread`."""

    occurrences: list[Occurrence]
    unread: list[Card]


def pack_incidents(incidents: Iterable[Incident]) -> bytes:
    rows = [(tuple(spot), fix and (tuple(fix.spot), *fix[1:]), *rest) for spot, fix, *rest in incidents]
    return cache.pack_compressed(rows)


def unpack_incidents(packed: bytes | None) -> list[Incident] | None:
    """Return None if they are missing or damaged."""
    rows = cache.unpack_compressed(packed)
    return None if rows is None else list(map(_incident_from, rows))


def _incident_from(row: tuple[Any, ...]) -> Incident:
    spot, fix, *rest = row
    return Incident(Spot(*spot), fix and Fix(Spot(*fix[0]), *fix[1:]), *rest)


def history_of(
    store: Store, listing: Listing, index: IndexReader, cards: Sequence[Card], seconds: float = inf
) -> History:
    """Read the incidents of these logs. One that forks copied is listed once, in the first of the logs that had it."""
    deadline = time.monotonic() + seconds
    is_current = was_built_with(index.rows, store.config.checks)
    packed = dict(index.rows("SELECT file, packed FROM facts WHERE kind = ?", INCIDENTS)) if is_current else {}
    by_card: dict[Card, list[Incident]] = {}
    for card in cards:
        known = index.files.get(card.path)
        incidents = unpack_incidents(packed.get(known.id)) if known and known.covers(card.stamp) else None
        if incidents is None and time.monotonic() < deadline:
            from pi_lsp.search.fact_lookup import LogFacts  # a complete index has no need of it

            incidents = LogFacts(card, store, index, store.config.checks).incidents()
        if incidents is not None:
            by_card[card] = incidents
    occurrences = _without_copies(listing, by_card)
    occurrences.sort(key=lambda one: (one.incident.time or 0, one.card.path, one.incident.spot), reverse=True)
    return History(occurrences, [card for card in cards if card not in by_card])


def _without_copies(listing: Listing, by_card: dict[Card, list[Incident]]) -> list[Occurrence]:
    lineages = lineages_of(listing)
    owners = OriginalOwners(lineages)
    return [
        Occurrence(card, incident)
        for card in lineages.ancestors_first(by_card)
        for incident in by_card[card]
        if owners.claim(card, EntryIdentity(EntryRef(card.path, incident.spot.address).entry_id, incident.time))
    ]
