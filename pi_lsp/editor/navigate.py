"""Finds where a record links to: its call or result, its target, its parent, and the sessions that it started."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from pi_lsp.base.values import encode
from pi_lsp.editor.view_requests import ViewRequest, view_request
from pi_lsp.family.launches import Launches
from pi_lsp.family.names import card_of, resolve_reference
from pi_lsp.family.subagents import Subagents
from pi_lsp.family.tree import Family
from pi_lsp.session import Entry, EntryRef, Session, Trait
from pi_lsp.session.delegation import SubagentNote
from pi_lsp.store import Card, Store


class RecordLink(NamedTuple):
    """A record link leads from the string `text`, in the record that starts at `offset`, to `target`."""

    offset: int
    text: str
    target: EntryRef


def review_of_commit(store: Store, word: str) -> ViewRequest | None:
    """If the word is a commit's hash, return the view that says which session made it."""
    from pi_lsp.attribution.named_commits import HASH, commits_among

    is_a_commit = HASH.fullmatch(word) and commits_among(store, [word])
    return view_request({"view": "review", "commits": word}, "") if is_a_commit else None


def definitions(store: Store, session: Session, entry: Entry | None, word: str) -> list[EntryRef]:
    """Return where Go to Definition leads from an entry, or from the header if `entry` is None.

    `word` is the JSON string under the cursor. If it is an id, that id decides the target.
    """
    if entry is None:
        return _parent_session(store, session)
    pairing, parent = session.pairing, session.parent(entry)
    if session.format.is_parent_key(word) or (word == entry.parent_id and parent):
        return _refs(session, [parent])
    if word != entry.id and (named := session.get(word)):
        return _refs(session, [named])
    results = [result for result in pairing.results(entry) if result.call_id == word]
    if by_call_id := _refs(session, [pairing.caller(entry)] if word == entry.call_id else results):
        return by_call_id
    return (
        _session_refs(Launches(store, session).sessions_started_at(entry))
        or _refs(session, [*pairing.results(entry), pairing.caller(entry), session.target(entry)])
        or (_parent_session(store, session) if entry.trait is Trait.IDENTITY else [])
        or _refs(session, [parent])
    )


def references(session: Session, entry: Entry) -> list[EntryRef]:
    """Return the entry's call or results, its children, and the entries that target it."""
    children = [session.entries[at] for at, parent in enumerate(session.tree.parents) if parent == entry.index]
    pointing = [other for other in session.entries if session.target(other) is entry]
    return _refs(session, [session.pairing.caller(entry), *session.pairing.results(entry), *children, *pointing])


def links(store: Store, session: Session) -> Iterator[RecordLink]:
    if parent := store.parent_of(session.path, session.head):
        yield RecordLink(session.head.offset, session.head.parent_session, EntryRef(parent.path))
    subagents = None
    for entry in session.entries:
        if target := session.target(entry):
            yield RecordLink(entry.offset, target.id, session.ref(target))
        for note in session.message(entry).all(SubagentNote) if entry.trait is Trait.LAUNCH else ():
            subagents = subagents or Subagents(store, store.listing())
            if (subagent := subagents.described_by(note)) and subagent.card:
                raw = session.raw(entry).decode("utf-8", "replace")
                has_path = note.recorded_path and encode(note.recorded_path) in raw
                name = note.recorded_path if has_path else note.record_id
                yield RecordLink(entry.offset, name, EntryRef(subagent.card.path))


def path_named(store: Store, reference: str) -> str:
    return resolve_reference(store, reference).path


def card_named(store: Store, reference: str) -> Card:
    return card_of(store, store.listing(), reference)


def _parent_session(store: Store, session: Session) -> list[EntryRef]:
    """Return the session that this one was forked from or launched by."""
    card = store.card(session.path)
    if card is None:
        return _session_refs([store.parent_of(session.path, session.head)])
    family = Family(store, store.listing())
    return _session_refs(member.card for member in family.ancestors(family.member(card))[:1])


def _refs(session: Session, entries: Iterable[Entry | None]) -> list[EntryRef]:
    return list(dict.fromkeys(session.ref(entry) for entry in entries if entry))


def _session_refs(cards: Iterable[Card | None]) -> list[EntryRef]:
    return list(dict.fromkeys(EntryRef(card.path) for card in cards if card))
