"""Searches the text of sessions."""

import threading
from collections.abc import Sequence

from pi_lsp.actions.find import in_folder
from pi_lsp.actions.report import Report
from pi_lsp.core.values import Json
from pi_lsp.errors import PiLspError
from pi_lsp.search import exact as searching
from pi_lsp.search.exact import Query
from pi_lsp.search.scan import Hit
from pi_lsp.store.catalog import Card
from pi_lsp.store.references import card_of, parse_reference
from pi_lsp.store.store import Shelf, Store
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
    shelf = store.shelf()
    cards = list(in_folder(_named(store, shelf, within) if within else shelf.cards, cwd))
    if query.mode == "regex" and query.seconds is None:
        query = query._replace(seconds=store.config.regex_seconds)
    found = searching.search(store, shelf, cards, query, stop)
    store.catalog.save()
    page = hits_page(found.hits) or [line(f"No match in {count(len(cards) - found.unsearched, 'session')}.")]
    if query.mode == "regex" and not found.hits:
        page.append(line("The pattern was read as a regex; put a backslash before ( [ . * + ? to find those."))
    if any(parse_reference(name).part for name in within):
        page.append(line("Whole sessions were searched, not only the turns named."))
    if found.truncated:
        page.append(line(f"There are more than these {query.limit} hits; raise the limit or narrow the search."))
    notice = ""
    if found.unsearched:
        left = f"{found.unsearched} of {count(len(cards), 'session')}"
        notice = f"The search ended at its time limit of {query.seconds:g} s, with {left} not searched."
        if query.mode == "regex" and not found.hits:
            raise PiLspError(notice, "Simplify the regex, search fewer sessions, or raise the limit (--timeout).")
    data = {
        "hits": list(map(_hit_data, found.hits)),
        "truncated": found.truncated or bool(notice),
        "partial": notice or None,
        "unindexedBytes": found.backlog,
    }
    return Report(page, data, [*shelf.warnings(), *found.warnings, *filter(None, [notice])])


def _named(store: Store, shelf: Shelf, names: Sequence[str]) -> list[Card]:
    cards = {card.path: card for card in (card_of(store, shelf, name) for name in names)}
    return sorted(cards.values(), key=lambda card: (card.stamp[0], card.path), reverse=True)


def _hit_data(hit: Hit) -> Json:
    return {
        "session": hit.card.id,
        "path": hit.card.path,
        "turn": hit.turn,
        "entry": hit.entry,
        "line": hit.line,
        "snippet": hit.snippet,
        "kind": hit.kind,
        "title": card_title(hit.card),
        "cwd": hit.card.cwd,
        "copies": [{"session": card.id, "path": card.path} for card in hit.copies],
    }
