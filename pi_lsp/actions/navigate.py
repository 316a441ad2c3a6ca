"""Where a record leads: its call or result, its target, its parent, and the sessions that it started."""

from collections.abc import Iterator

from pi_lsp.core.delegation import RunNote, SubagentNote
from pi_lsp.core.entry import Entry, Kind, Trait
from pi_lsp.core.message import Message
from pi_lsp.core.session import Session
from pi_lsp.family.subagents import Subagents
from pi_lsp.family.tree import Family
from pi_lsp.store.cards import Card
from pi_lsp.store.store import Store
from pi_lsp.views.page import Target


def definitions(store: Store, session: Session, entry: Entry | None, word: str) -> list[Target]:
    """`word` is the JSON string under the cursor: on an id, that id decides. No entry means the header."""
    if entry is None:
        return parent_session(store, session)
    if word == "parentId" or (word == entry.parent_id and session.parent(entry)):
        return _targets(session, [session.parent(entry)])
    named = session.get(word)
    if named and named is not entry:
        return _targets(session, [named])
    results = [result for result in session.pairing.results(entry) if result.call_id == word]
    if found := _targets(session, [session.pairing.caller(entry)] if word == entry.call_id else results):
        return found
    linked = [*session.pairing.results(entry), session.pairing.caller(entry), session.target(entry)]
    return (
        launched_sessions(store, session, entry)
        or _targets(session, linked)
        or (parent_session(store, session) if entry.trait is Trait.IDENTITY else [])
        or _targets(session, [session.parent(entry)])
    )


def references(session: Session, entry: Entry) -> list[Target]:
    """Its children, its call or results, and what targets it."""
    children = [session.entries[at] for at, parent in enumerate(session.tree.parents) if parent == entry.index]
    pointing = [other for other in session.entries if session.target(other) is entry]
    return _targets(session, [session.pairing.caller(entry), *session.pairing.results(entry), *children, *pointing])


def links(store: Store, session: Session) -> Iterator[tuple[int, str, Target]]:
    """The offset of a record, a string in it, and where that leads."""
    if parent := store.parent_of(session):
        yield session.head.offset, session.head.parent_session, Target(parent.path)
    subagents = None
    for entry in session.entries:
        if target := session.target(entry):
            yield entry.offset, target.id, Target(session.path, target.id)
        for record in _launch_records(session, entry) if not entry.calls else ():
            for carrier in record.all(SubagentNote):
                subagents = subagents or Subagents(store, store.listing())
                if (subagent := subagents.described_by(carrier)) and subagent.card:
                    name = carrier.recorded_path or subagent.facts.record_id
                    yield entry.offset, name, Target(subagent.card.path)


def parent_session(store: Store, session: Session) -> list[Target]:
    """The session that this one was forked from or launched by."""
    card = store.card(session.path)
    if card is None:
        return [Target(parent.path)] if (parent := store.parent_of(session)) else []
    family = Family(store, store.listing())
    nearest = family.ancestors(family.member(card))[:1]
    return [Target(member.card.path) for member in nearest if member.card]


def launches_something(session: Session, entry: Entry) -> bool:
    return any(r.part(SubagentNote) or r.part(RunNote) for r in _launch_records(session, entry))


def launched_sessions(store: Store, session: Session, entry: Entry) -> list[Target]:
    if not launches_something(session, entry):
        return []
    family = Family(store, store.listing())
    own = store.card(session.path)
    cards: list[Card | None] = []
    for record in _launch_records(session, entry):
        for carrier in record.all(SubagentNote):
            subagent = family.subagents.described_by(carrier)
            cards.append(subagent.card if subagent else None)
        if own and (note := record.part(RunNote)):
            runs = (
                member.run for member in family.runs(family.member(own)) if member.run and member.key == note.run_id
            )
            cards += [call.card for run in runs for call in family.calls(run)]
    return list(dict.fromkeys(Target(card.path) for card in cards if card))


def _launch_records(session: Session, entry: Entry) -> Iterator[Message]:
    """The entry's own record; for a call, also its results and what an extension wrote between the two."""
    results = [r for r in session.pairing.results(entry) if r.trait is Trait.LAUNCH]
    between = [parent for result in results if (parent := session.parent(result)) and parent.kind is Kind.CUSTOM]
    for one in (entry, *results, *between):
        if one.trait is Trait.LAUNCH:
            yield session.message(one)


def _targets(session: Session, entries: list[Entry | None] | list[Entry]) -> list[Target]:
    return list(dict.fromkeys(Target(session.path, entry.id) for entry in entries if entry))
