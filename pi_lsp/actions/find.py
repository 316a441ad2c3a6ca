"""Finds sessions by id, name or first prompt."""

import os
import re
from collections.abc import Iterable
from itertools import islice

from pi_lsp.actions.report import Report
from pi_lsp.core.values import Json, iso_time
from pi_lsp.errors import NotFoundError
from pi_lsp.search.needle import fold
from pi_lsp.store.catalog import Card
from pi_lsp.store.references import parse_reference
from pi_lsp.store.roots import absolute
from pi_lsp.store.store import Shelf, Store
from pi_lsp.views.cards import list_page
from pi_lsp.views.labels import card_title
from pi_lsp.views.page import Page, line

DEFAULT_LIMIT = 20

_RECENT = 30
_LOOKS_LIKE_AN_ID = re.compile(r"(?=.*\d)[0-9a-f-]{8,}")


def find(
    store: Store, query: str = "", *, cwd: str | None = None, source: str | None = None, limit: int = DEFAULT_LIMIT
) -> Report:
    shelf, query = store.shelf(), query.strip()
    query = parse_reference(query).session if query.startswith("#") and len(query) > 1 else query
    cards = (card for card in in_folder(shelf.newest_first(), cwd) if source in (None, shelf.source_of(card)))
    matches = cards if query in ("", "recent") else _matching(store, shelf, list(cards), query)
    found = [shelf.completed(card) for card in islice(matches, limit + 1)]
    page: Page = list_page(found[:limit]) if found else [line(_nothing_found(shelf, query, bool(cwd or source)))]
    page += [line(f"More sessions match; raise the limit of {limit} or narrow the query.")] * (len(found) > limit)
    data = {"sessions": [card_data(shelf, card) for card in found[:limit]], "truncated": len(found) > limit}
    store.catalog.save()
    return Report(page, data, shelf.warnings())


def recent(store: Store) -> Report:
    report = find(store, limit=_RECENT)
    if not report.data["sessions"]:
        folders = ", ".join(root.path for root in store.roots())
        raise NotFoundError(f"There are no sessions in {folders}.", "Name Pi's sessions folder with --session-dir.")
    return report._replace(page=report.page[:1])


def in_folder(cards: Iterable[Card], cwd: str | None) -> Iterable[Card]:
    if not cwd:
        return cards
    spellings = {cwd, absolute(cwd), os.path.realpath(absolute(cwd))}
    return (card for card in cards if card.cwd in spellings)


def card_data(shelf: Shelf, card: Card) -> Json:
    facts = {"id": card.id, "path": card.path, "name": card.name or None, "cwd": card.cwd, "prompt": card.prompt}
    more = {"modified": iso_time(card.modified), "size": card.stamp[1], "source": shelf.source_of(card)}
    return facts | more | {"title": card_title(card, 80)}


def _matching(store: Store, shelf: Shelf, cards: list[Card], query: str) -> Iterable[Card]:
    folded = fold(query)
    by_id = [card for card in cards if folded in fold(card.id) or folded in fold(os.path.basename(card.path))]
    is_word = query.isalpha()  # "feed" and "add" are words, and parts of some ids too
    if (by_id and not is_word) or _LOOKS_LIKE_AN_ID.fullmatch(folded):
        return by_id
    tasks = _subagent_words(store, shelf) if any(map(shelf.in_subagent_root, cards)) else {}
    ids, roots = {card.path for card in by_id}, sorted((root.path for root in shelf.roots), key=len, reverse=True)

    def matches(card: Card) -> bool:
        inside_root = next((card.path[len(root) :] for root in roots if card.path.startswith(root)), "")
        known = "\n".join((card.prompt, tasks.get(card.path, ""), card.path if os.sep in query else inside_root))
        return card.path in ids or folded in fold(known) or folded in fold(shelf.completed(card).name)

    return filter(matches, cards)


def _subagent_words(store: Store, shelf: Shelf) -> dict[str, str]:
    from pi_lsp.family.subagents import Subagents

    known = Subagents(store, shelf).all
    return {one.card.path: "\n".join((one.record_id, one.task, one.slug, one.agent)) for one in known if one.card}


def _nothing_found(shelf: Shelf, query: str, filtered: bool) -> str:
    if not shelf.cards:
        return "No sessions were found. `doctor` shows where they are sought."
    advice = "Drop the folder or source filter" if filtered else "Try fewer words"
    return f"None of {len(shelf.cards)} sessions matches '{query}'. {advice}, or `search` their whole text."
