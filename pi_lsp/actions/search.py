"""Searches the text of sessions."""

import threading
from collections.abc import Sequence

from pi_lsp.actions.report import Report
from pi_lsp.core.values import Json
from pi_lsp.errors import PiLspError
from pi_lsp.family.names import card_of
from pi_lsp.search import exact as searching
from pi_lsp.search.exact import Query
from pi_lsp.search.needle import Mode
from pi_lsp.search.scan import Hit
from pi_lsp.store.cards import Card
from pi_lsp.store.listing import Listing
from pi_lsp.store.project import of_folder
from pi_lsp.store.references import parse_reference
from pi_lsp.store.store import Store
from pi_lsp.views.cards import hits_page
from pi_lsp.views.labels import card_title
from pi_lsp.views.page import line
from pi_lsp.views.words import count


def search(
    store: Store,
    query: Query,
    *,
    within: Sequence[str] = (),
    cwd: str | None = None,
    stop: threading.Event | None = None,
) -> Report:
    listing = store.listing()
    cards = list(of_folder(_named(store, listing, within) if within else listing.files, cwd or ""))
    if query.mode is Mode.REGEX and query.seconds is None:
        query = query._replace(seconds=store.config.regex_seconds)
    found = searching.search(store.cache_dir, listing, cards, query, stop)
    store.remember()
    page = hits_page(found.hits) or [line(f"No match in {count(len(cards) - len(found.unsearched), 'session')}.")]
    if query.mode is Mode.REGEX and not found.hits:
        page.append(line("The pattern was read as a regex; put a backslash before ( [ . * + ? to find those."))
    if any(parse_reference(name).part for name in within):
        page.append(line("Whole sessions were searched, not only the turns named."))
    if found.truncated:
        page.append(line(f"There are more than these {query.limit} hits; raise the limit or narrow the search."))
    notice = ""
    if found.unsearched:
        left = f"{len(found.unsearched)} of {count(len(cards), 'session')}"
        notice = f"The search ended at its time limit of {query.seconds:g} s, with {left} not searched."
        if query.mode is Mode.REGEX and not found.hits:
            raise PiLspError(notice, "Simplify the regex, search fewer sessions, or raise the limit (--timeout).")
    data = {
        "hits": [_hit_data(listing, hit) for hit in found.hits],
        "truncated": found.truncated or bool(notice),
        "partial": notice or None,
        "unindexedBytes": found.backlog,
    }
    return Report(page, data, [*listing.warnings(), *found.warnings, *filter(None, [notice])])


def _named(store: Store, listing: Listing, names: Sequence[str]) -> list[Card]:
    cards = {card.path: card for card in (card_of(store, listing, name) for name in names)}
    return sorted(cards.values(), key=lambda card: (card.stamp[0], card.path), reverse=True)


def _hit_data(listing: Listing, hit: Hit) -> Json:
    return {
        "session": hit.card.id,
        "path": hit.card.path,
        "turn": hit.turn,
        "entry": hit.ref.address,
        "line": hit.line,
        "snippet": hit.snippet,
        "kind": hit.kind,
        "title": card_title(listing, hit.card),
        "cwd": hit.card.cwd,
        "copies": [{"session": card.id, "path": card.path} for card in hit.copies],
    }
