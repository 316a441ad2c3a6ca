"""`#` references in a prompt: finding them, and what they stand for."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from pi_lsp.actions.report import summaries_of
from pi_lsp.actions.show import window_on_turns
from pi_lsp.core.address import find_entry, find_turns, has_turn_prefix, names_turns
from pi_lsp.core.entry import Entry
from pi_lsp.core.session import Session
from pi_lsp.errors import AmbiguousError, PiLspError
from pi_lsp.family.names import RECORD_ID_PREFIX, resolve
from pi_lsp.render import escape
from pi_lsp.render.text import to_text
from pi_lsp.store.listing import Listing
from pi_lsp.store.references import Reference
from pi_lsp.store.store import Store
from pi_lsp.views import words
from pi_lsp.views.cards import session_card, turns_card
from pi_lsp.views.entry import entry_page
from pi_lsp.views.page import Heading, Page, Target
from pi_lsp.views.selection import Window, select
from pi_lsp.views.transcript import transcript_rows

HASH = r"(?<![A-Za-z0-9_&/#\\])(?<!\]\()#"
"""A `#` that is no part of a word, an entity, an address or a link to a heading."""

_NAME = r"[A-Za-z0-9](?:[A-Za-z0-9._-]*[A-Za-z0-9])?"
_MENTION = re.compile(rf"{HASH}({_NAME})(?::({_NAME}))?")
_UNMISTAKABLE = re.compile(rf"[0-9a-f]{{8}}-[0-9a-f-]+|{RECORD_ID_PREFIX}[0-9a-f-]{{6,}}|(?=.*[a-f])[0-9a-f]{{12}}")
_FRAGMENT = re.compile(r"(?=.*[0-9])(?:(?=.*[a-f])[0-9a-f-]{5}|(?=.*[a-f])[0-9a-f-]{7}|[0-9a-f-]{8,})")
_EXPANSION_CHARS = 200_000


class Mention(NamedTuple):
    line: int
    start: int
    end: int
    reference: Reference


class Referent(NamedTuple):
    session: Session
    entry: Entry | None
    """The named entry, or the first one of the named turns."""
    part: str


def mentions_in(number: int, text: str) -> Iterator[Mention]:
    for match in _MENTION.finditer(text):
        yield Mention(number, *match.span(), Reference(match[1], match[2] or ""))


def outside_fences(lines: list[str]) -> Iterator[tuple[int, str]]:
    fence = ""
    for number, text in enumerate(lines):
        marker = re.match(r"\s*(`{3,}|~{3,})", text)
        if marker and marker[1].startswith(fence):
            fence = "" if fence else marker[1]
        elif not fence and "#" in text:
            yield number, text


def look_up(store: Store, listing: Listing, reference: Reference) -> Target | None:
    """None for ordinary text, such as #123, #fff or #todo. Raises if it is plainly a reference, and dead."""
    path, part = _locate(store, listing, reference), reference.part
    if path is None or not part:
        return Target(path) if path else None
    session = store.sessions.load(path)
    entry = (
        find_turns(session, part)[0].first if names_turns(part) and not session.get(part) else find_entry(session, part)
    )
    return Target(path, entry.id)


def referent_of(store: Store, reference: Reference) -> Referent | None:
    if target := look_up(store, store.listing(), reference):
        session = store.sessions.load(target.path)
        return Referent(session, session.get(target.entry), reference.part)
    return None


def _locate(store: Store, listing: Listing, reference: Reference) -> str | None:
    name, part = reference
    certain = has_turn_prefix(part) or bool(_UNMISTAKABLE.fullmatch(name.lower()))
    possible = listing.with_id(name) or _FRAGMENT.fullmatch(name.lower()) or (part and len(name) > 4)
    if not certain and not possible:
        return None
    try:
        return resolve(store, name, listing)
    except PiLspError as error:
        if certain or (isinstance(error, AmbiguousError) and not name.isdigit()):
            raise
        return None


def card(store: Store, referent: Referent) -> Page:
    session, entry, part = referent
    if entry is None:
        return session_card(session)
    if entry.id.startswith(part):
        return entry_page(session, entry, summaries_of(store), 600)
    return turns_card(session, find_turns(session, part))


def expansion(store: Store, referent: Referent) -> str:
    """The dialogue, fenced, for an agent that has no `session_read`."""
    session, _, part = referent
    selection = select(session, window_on_turns(session, part, Window()) if part else Window())
    title = Heading(f"Pi session {session.id}{f', {part}' if part else ''}")
    text = to_text([title, *transcript_rows(session, selection, summaries_of(store))])
    return escape.fenced(words.cut(text, _EXPANSION_CHARS))
