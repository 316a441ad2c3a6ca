"""Resolves a SESSION argument to a file. The argument can be a path, a session's id or name, or a subagent's id."""

import os
from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple

from pi_lsp.audience import command_name
from pi_lsp.errors import NotFoundError
from pi_lsp.formats.opening import open_log
from pi_lsp.session import Session
from pi_lsp.session.delegation import RECORD_ID_PREFIX
from pi_lsp.session.short_id import short_id
from pi_lsp.store import Card, Listing, Store
from pi_lsp.store.references import find_session, looks_like_a_path, parse_reference
from pi_lsp.store.roots import absolute
from pi_lsp.store.sessions import not_a_session

if TYPE_CHECKING:
    from pi_lsp.family.subagents import Subagents


class ResolvedReference(NamedTuple):
    """The file that a reference names, and the turns or entry that it names in `part`, if any."""

    path: str
    part: str


def resolve_reference(store: Store, text: str, listing: Listing | None = None) -> ResolvedReference:
    name, part = parse_reference(text)
    try:
        return ResolvedReference(resolve(store, name, listing), part)
    except NotFoundError:
        if part and (card := find_session(listing or store.listing(), store.project(), f"{name}:{part}")):
            return ResolvedReference(card.path, "")  # The colon is part of the session's name.
        raise


def card_of(store: Store, listing: Listing, text: str) -> Card:
    path = resolve_reference(store, text, listing).path
    if card := store.card(path):
        return card
    open_log(path)  # If the file cannot be read, this raises an error that says why.
    raise not_a_session(path)


def reference_name(store: Store, session: Session, listing: Listing | None = None) -> str:
    """Return a name that finds this session from any project."""
    card = store.card(session.path)
    return (listing or store.listing()).reference_name(card) if card else session.id


def shortest_name(listing: Listing, card: Card) -> str:
    """Return a short name for lists, where a full id costs space and tokens. Outside the store, it is the path."""
    if card.path not in listing.by_path:
        return card.path
    return short_id(card.id) if listing.has_unique_short_id(card) else listing.reference_name(card)


def resolve(
    store: Store, name: str, listing: Listing | None = None, subagents: "Callable[[], Subagents] | None" = None
) -> str:
    """Return the path of the named session. To resolve many names, pass `subagents`, since they are slow to build."""
    is_path = looks_like_a_path(name)
    if is_path and (os.path.lexists(absolute(name)) or os.path.isabs(name) or name.lower().endswith(".jsonl")):
        return absolute(name)
    listing = listing or store.listing()
    if card := find_session(listing, store.project(), name):
        return card.path
    if is_path or os.path.isfile(name):
        return absolute(name)
    from pi_lsp.family.subagents import Subagents

    if path := (subagents() if subagents else Subagents(store, listing)).file_of(name):
        return path
    if name.startswith(RECORD_ID_PREFIX):
        raise NotFoundError(f"No subagent has the id {name}.", f"{command_name('family')} on its launcher lists them.")
    raise NotFoundError(
        f"No session matches '{name}' among the {len(listing.sessions)} found.",
        f"Look it up with {command_name('find')} and words of a prompt, or give its path. "
        f"{command_name('doctor')} lists the folders searched.",
    )
