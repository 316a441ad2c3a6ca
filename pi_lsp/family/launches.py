"""Finds the sessions that an entry started, which belong to a subagent or to the steps of a workflow run."""

from collections.abc import Iterator
from functools import cached_property

from pi_lsp.family.tree import Family
from pi_lsp.session import Entry, Kind, Session, Trait
from pi_lsp.session.delegation import RunNote, SubagentNote
from pi_lsp.store import Card, Listing, Store


class Launches:
    """The subagents and workflow runs that one session launched. The store is listed only on first use."""

    def __init__(self, store: Store, session: Session) -> None:
        self._store = store
        self._session = session

    @property
    def listing(self) -> Listing:
        return self.family.listing

    def sessions_started_at(self, entry: Entry) -> list[Card]:
        cards: list[Card | None] = []
        for note in launch_notes(self._session, entry):
            if isinstance(note, RunNote):
                card = self._store.card(self._session.path)
                runs = self.family.runs_of(card) if card else []
                cards += [call.card for run in runs if run.id == note.run_id for call in self.family.calls(run)]
            elif subagent := self.family.subagents.described_by(note):
                cards.append(subagent.card)
        return list(dict.fromkeys(filter(None, cards)))

    def entry_that_started(self, card: Card) -> Entry | None:
        results = (
            entry for entry in self._session.entries if entry.trait is Trait.LAUNCH and entry.kind is Kind.RESULT
        )
        return next(
            (one for one in results if any(card.id == other.id for other in self.sessions_started_at(one))), None
        )

    @cached_property
    def family(self) -> Family:
        return Family(self._store, self._store.listing())


def launch_notes(session: Session, entry: Entry) -> Iterator[SubagentNote | RunNote]:
    """Yield the launch notes of an entry, of its tool results, and of an extension's entry just before each result."""
    answers = [entry] if entry.kind is Kind.RESULT else session.pairing.results(entry)
    results = [result for result in answers if result.trait is Trait.LAUNCH]
    extension_entries = [parent for parent in map(session.parent, results) if parent and parent.kind is Kind.CUSTOM]
    for candidate in dict.fromkeys((entry, *results, *extension_entries)):
        if candidate.trait is Trait.LAUNCH:
            yield from (part for part in session.message(candidate).parts if isinstance(part, SubagentNote | RunNote))
