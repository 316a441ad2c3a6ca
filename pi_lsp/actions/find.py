"""Finds sessions by id, name or first prompt."""

import re
from collections.abc import Iterable
from itertools import islice

from pi_lsp.actions.report import Report
from pi_lsp.core.values import Json, iso_time
from pi_lsp.errors import NotFoundError
from pi_lsp.store.cards import Card
from pi_lsp.store.listing import Listing
from pi_lsp.store.matching import WordMatcher, by_id, in_order
from pi_lsp.store.project import of_folder
from pi_lsp.store.references import parse_reference
from pi_lsp.store.store import Store
from pi_lsp.views.cards import list_page
from pi_lsp.views.labels import card_title
from pi_lsp.views.page import Page, line

DEFAULT_LIMIT = 20

_RECENT = 30
_LOOKS_LIKE_AN_ID = re.compile(r"(?=.*\d)[0-9a-f-]{8,}")


def find(
    store: Store, query: str = "", *, cwd: str | None = None, source: str | None = None, limit: int = DEFAULT_LIMIT
) -> Report:
    listing, query = store.listing(), query.strip()
    query = parse_reference(query).session if query.startswith("#") and len(query) > 1 else query
    cards = [card for card in of_folder(listing.sessions, cwd or "") if source in (None, listing.source_of(card))]
    matches = cards if query in ("", "recent") else _matching(store, listing, cards, query)
    found = list(islice(matches, limit + 1))
    page: Page = (
        list_page(listing, found[:limit]) if found else [line(_nothing_found(listing, query, bool(cwd or source)))]
    )
    page += [line(f"More sessions match; raise the limit of {limit} or narrow the query.")] * (len(found) > limit)
    data = {"sessions": [card_data(listing, card) for card in found[:limit]], "truncated": len(found) > limit}
    store.remember()
    return Report(page, data, listing.warnings())


def recent(store: Store) -> Report:
    report = find(store, limit=_RECENT)
    if not report.data["sessions"]:
        folders = ", ".join(root.path for root in store.roots())
        raise NotFoundError(f"There are no sessions in {folders}.", "Name Pi's sessions folder with --session-dir.")
    return report._replace(page=report.page[:1])


def card_data(listing: Listing, card: Card) -> Json:
    about = listing.catalog.about(card)
    facts = {
        "id": card.id,
        "path": card.path,
        "name": about.name or None,
        "cwd": card.cwd,
        "prompt": about.first_prompt,
    }
    more = {"modified": iso_time(card.modified), "size": card.size, "source": listing.source_of(card)}
    return (
        facts
        | more
        | {"title": card_title(listing, card, 80), "lastActive": iso_time(card.last_active), "agent": card.agent}
    )


def _matching(store: Store, listing: Listing, cards: list[Card], query: str) -> Iterable[Card]:
    matches = WordMatcher(listing, query.split(), _subagent_words(store, listing))
    return in_order(by_id(cards, query), filter(matches, cards), query)


def _subagent_words(store: Store, listing: Listing) -> dict[str, str]:
    from pi_lsp.family.subagents import Subagents

    known = Subagents(store, listing).all
    return {
        one.card.path: "\n".join((one.facts.record_id, one.facts.task, one.facts.slug, one.facts.agent))
        for one in known
        if one.card
    }


def _nothing_found(listing: Listing, query: str, filtered: bool) -> str:
    if not listing.files:
        return "No sessions were found. `doctor` shows where they are sought."
    advice = "Drop the folder or source filter" if filtered else "Try fewer words"
    return f"None of {len(listing.files)} sessions matches '{query}'. {advice}, or `search` their whole text."
