"""Reads the incidents of many logs. With a complete index, that opens no log and parses no shell."""

import time
from collections.abc import Callable, Sequence
from math import inf
from typing import NamedTuple

from pi_lsp.errors import PiLspError
from pi_lsp.family.copies import EntryIdentity, OriginalOwners, lineages_of
from pi_lsp.search.incidents.incident import INCIDENTS, Incident, Occurrence, unpack_incidents
from pi_lsp.search.index import IndexReader
from pi_lsp.search.index_db import was_built_with
from pi_lsp.session import EntryRef
from pi_lsp.store import Card, Listing, Store


class History(NamedTuple):
    """The incidents of some logs, newest first. There was no time to read those of `unread`."""

    occurrences: list[Occurrence]
    unread: list[Card]


def history_of(
    store: Store,
    listing: Listing,
    index: IndexReader,
    cards: Sequence[Card],
    seconds: float = inf,
    report: Callable[[float], None] = lambda share: None,
) -> History:
    """Read the incidents of these logs. One that forks copied is listed once, in the first of the logs that had it."""
    deadline = time.monotonic() + seconds
    is_current = was_built_with(index.rows, store.config.checks)
    packed = dict(index.rows("SELECT file, packed FROM facts WHERE kind = ?", INCIDENTS)) if is_current else {}
    by_card: dict[Card, list[Incident]] = {}
    for number, card in enumerate(cards):
        known = index.files.get(card.path)
        own = packed.get(known.id) if known else None
        incidents = unpack_incidents(own) if known and known.covers(card.stamp) else None
        if incidents is None and time.monotonic() < deadline:
            report(number / len(cards))
            incidents = _derived(store, index, card, own)
        if incidents is not None:
            by_card[card] = incidents
    occurrences = _without_copies(listing, by_card)
    occurrences.sort(key=lambda one: (one.incident.time or 0, one.card.path, one.incident.spot), reverse=True)
    return History(occurrences, [card for card in cards if card not in by_card])


def _derived(store: Store, index: IndexReader, card: Card, packed: bytes | None) -> list[Incident]:
    from pi_lsp.search.fact_lookup import LogFacts  # a complete index has no need of these
    from pi_lsp.search.incidents.deriving import incidents_in

    log = LogFacts(card, store, index, store.config.checks)
    try:
        return incidents_in(log.every_fact().rows, log.entries, log.step_maker, packed)
    except (PiLspError, OSError):  # it was deleted just now
        return []


def _without_copies(listing: Listing, by_card: dict[Card, list[Incident]]) -> list[Occurrence]:
    lineages = lineages_of(listing)
    owners = OriginalOwners(lineages)
    return [
        Occurrence(card, incident)
        for card in lineages.ancestors_first(by_card)
        for incident in by_card[card]
        if owners.claim(card, EntryIdentity(EntryRef(card.path, incident.spot.address).entry_id, incident.time))
    ]
