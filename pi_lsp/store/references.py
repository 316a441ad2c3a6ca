"""How a name that a person typed resolves to a session."""

import os
from typing import NamedTuple

from pi_lsp.core.session import Session
from pi_lsp.core.source import open_source
from pi_lsp.errors import AmbiguousError, NotFoundError, UsageError
from pi_lsp.store.catalog import Card
from pi_lsp.store.roots import absolute
from pi_lsp.store.sessions import not_a_session
from pi_lsp.store.store import Shelf, Store

RECORD_ID_PREFIX = "sa-"

_CANDIDATES_SHOWN = 20


class Reference(NamedTuple):
    session: str
    part: str = ""
    """Turns or an entry."""

    def __str__(self) -> str:
        return f"#{self.session}:{self.part}" if self.part else f"#{self.session}"


def parse_reference(text: str) -> Reference:
    text = text.strip()
    if os.path.lexists(os.path.expanduser(text)):
        return Reference(text)
    text = text.removeprefix("#")
    name, colon, part = text.rpartition(":")
    if not colon or "/" in part or "\\" in part or _names_file(part):
        name, part = text, ""
    if not name:
        raise UsageError("The session is not named.", "Give an id or a part of it, a file name or a path.")
    return Reference(name, part)


def load(store: Store, text: str) -> tuple[Session, str]:
    """The session, and the part of it that the reference names, if any."""
    reference = parse_reference(text)
    return store.sessions.load(resolve(store, reference.session)), reference.part


def card_of(store: Store, shelf: Shelf, text: str) -> Card:
    path = resolve(store, parse_reference(text).session, shelf)
    card = store.card(path)
    if card is None:
        open_source(path)  # names the cause, if the file cannot be read
        raise not_a_session(path)
    return card


def split_names(text: str) -> list[str]:
    """Names separated by commas. A path may hold commas itself."""
    return [text] if os.path.isfile(text) else [name.strip() for name in text.split(",") if name.strip()]


def resolve(store: Store, name: str, shelf: Shelf | None = None) -> str:
    """The path of the one session with that id, fragment, file name, subagent id or path."""
    if "/" in name or os.sep in name or (os.path.isfile(name) and _names_file(name)):
        return absolute(name)
    shelf = shelf or store.shelf()
    matches = matching_cards(shelf, name)
    store.catalog.save()
    if len(matches) == 1:
        return matches[0].path
    if matches:
        raise _ambiguous(shelf, name, matches)
    if os.path.isfile(name):
        return absolute(name)
    from pi_lsp.family.subagents import Subagents

    if path := Subagents(store, shelf).file_of(name):
        return path
    if name.startswith(RECORD_ID_PREFIX):
        raise NotFoundError(f"No subagent has the id {name}.", "`family` on the session that launched it lists them.")
    raise NotFoundError(
        f"No session matches '{name}' among the {len(shelf.cards)} found.",
        "Look it up with `find` and words of its first prompt, or give its path. `doctor` lists the folders searched.",
    )


def matching_cards(shelf: Shelf, name: str) -> list[Card]:
    if exact := shelf.by_id.get(name):
        return [exact]
    fragment = name.lower()
    by_fragment = [card for card in shelf.by_id.values() if fragment in card.id.lower()]
    by_file = [card for card in shelf.cards if os.path.basename(card.path).startswith(name)]
    whole_name = [card for card in by_file if os.path.splitext(os.path.basename(card.path))[0] == name]
    return whole_name or list({card.path: card for card in by_fragment + by_file}.values())


def _names_file(name: str) -> bool:
    return name.lower().endswith(".jsonl")


def _ambiguous(shelf: Shelf, name: str, matches: list[Card]) -> AmbiguousError:
    cards = map(shelf.completed, matches[:_CANDIDATES_SHOWN])
    lines = [f"  {card.id}  {card.cwd}  {(card.name or card.prompt)[:60]}" for card in cards]
    lines += [f"  and {len(matches) - len(lines)} more"] * (len(matches) > len(lines))
    cause = "\n".join([f"'{name}' is ambiguous: it matches {len(matches)} sessions.", *lines])
    return AmbiguousError(cause, "Use one of these ids in full, or its last 8 characters.")
