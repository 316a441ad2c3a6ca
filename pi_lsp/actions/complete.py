"""Completes a `#` reference that is being typed."""

import os
import re
import time
from collections.abc import Iterator
from itertools import chain, islice
from typing import NamedTuple

from pi_lsp.actions.mentions import HASH
from pi_lsp.core.folding import fold
from pi_lsp.core.session import Session
from pi_lsp.errors import PiLspError
from pi_lsp.family.names import resolve
from pi_lsp.store.cards import Card
from pi_lsp.store.listing import Listing
from pi_lsp.store.matching import WordMatcher
from pi_lsp.store.references import Reference
from pi_lsp.store.store import Store
from pi_lsp.views import labels, words

_TYPED = re.compile(rf"{HASH}([\w.-]*)(?:(:)([\w-]*))?$")
_COLOUR = re.compile(r"[0-9a-f]{3}|[0-9a-f]{4}|[0-9a-f]{6}|[0-9a-f]{8}")
_ITEMS = 30
_TURN_ITEMS = 200
_SECONDS_FOR_NAMES = 0.3


class Suggestion(NamedTuple):
    text: str
    label: str
    detail: str


class Completions(NamedTuple):
    typed: str
    """From the `#` to the cursor: what a suggestion replaces."""
    suggestions: list[Suggestion]
    partial: bool = False
    """Some sessions' names are not read yet."""


def complete(store: Store, before_cursor: str, *, headings: bool = True) -> Completions:
    match = _TYPED.search(before_cursor[-300:])
    if not match or (headings and before_cursor.strip() == "#"):
        return Completions("", [])
    listing = store.listing()
    if match[2]:
        try:
            session = store.sessions.load(resolve(store, match[1], listing)) if len(match[1]) > 3 else None
        except PiLspError:
            session = None
        return Completions(match[0], list(islice(_turns(session, match[3]), _TURN_ITEMS)) if session else [])
    deadline = time.monotonic() + _SECONDS_FOR_NAMES
    cards = list(islice(_sessions(store, listing, fold(match[1]), deadline), _ITEMS))
    partial = bool(match[1]) and time.monotonic() > deadline
    store.remember()
    return Completions(match[0], [_suggestion(listing, card) for card in cards], partial)


def _sessions(store: Store, listing: Listing, query: str, deadline: float) -> Iterator[Card]:
    """This project's first; then matches of the id before matches of words; then the newest."""
    projects = store.folders
    inside = tuple(os.path.join(project, "") for project in projects)
    near: list[Card] = []
    far: list[Card] = []
    for card in listing.sessions:
        (near if card.cwd in projects or card.cwd.startswith(inside) or card.path.startswith(inside) else far).append(
            card
        )
    for cards in (near, far):
        by_id = {card.path: card for card in cards if _matches_id(card.id.lower(), query)}
        others = (card for card in cards if card.path not in by_id) if _may_be_words(query) else ()
        parts = re.split(r"[-_.]", query)
        yield from chain(
            by_id.values(),
            (one for one in others if WordMatcher(listing, parts, None, deadline - time.monotonic())(one)),
        )


def _matches_id(session_id: str, query: str) -> bool:
    if query.isdigit() and len(query) < 8:  # an issue number, unless it starts as only an id would
        return query.startswith("0") and session_id.startswith(query)
    if _COLOUR.fullmatch(query) and len(query) < 8:
        return session_id.startswith(query) or (len(query) > 3 and query in session_id[-12:])
    return query in session_id if len(query) > 4 else session_id.startswith(query)


def _may_be_words(query: str) -> bool:
    is_colour = _COLOUR.fullmatch(query) and (not query.isalpha() or len(set(query)) == 1)
    return not query.isdigit() and not is_colour


def _suggestion(listing: Listing, card: Card) -> Suggestion:
    detail = words.joined(words.local_time(card.last_active), os.path.basename(card.cwd), words.short_id(card.id))
    return Suggestion(str(Reference(card.id)), labels.card_title(listing, card), words.one_line(detail))


def _turns(session: Session, typed: str) -> Iterator[Suggestion]:
    """Newest first. After `T013-`, the turns that can end the range."""
    start = re.match(r"([Tt]?([0-9]{1,7}))-", typed)
    query = fold(typed[start.end() :] if start else typed)
    digits = re.fullmatch(r"t?([0-9]*)", query)
    for turn in reversed(session.active_turns[int(start[2]) + 1 :] if start else session.active_turns):
        if digits and not (turn.name[1:].startswith(digits[1]) or str(turn.number).startswith(digits[1])):
            continue
        gist = labels.turn_gist(session, turn, 60)
        if digits or query in fold(gist) or turn.first.id.startswith(query):
            part = f"{start[1]}-{turn.name}" if start else turn.name
            detail = words.joined(labels.turn_time(session, turn), labels.turn_tools(turn))
            yield Suggestion(str(Reference(session.id, part)), f"{turn.name} {gist}", detail)
