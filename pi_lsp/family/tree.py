"""How sessions descend from each other: forks, subagents and workflow calls."""

from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from pi_lsp.core.session import Session
from pi_lsp.errors import PiLspError
from pi_lsp.family.subagents import Subagent, Subagents
from pi_lsp.family.workflows import Run, runs_of
from pi_lsp.store.catalog import Card
from pi_lsp.store.store import Shelf, Store

MAX_DEPTH = 20


class Member(NamedTuple):
    relation: str
    """To the member above it: `session` (none), `fork`, `child`, `subagent`, `run` or `call`."""
    card: Card | None = None
    subagent: Subagent | None = None
    run: Run | None = None
    gone_id: str = ""
    """The id of a workflow call that nothing else records."""

    @property
    def key(self) -> str:
        if self.card:
            return self.card.id
        if self.subagent:
            return self.subagent.key
        return self.run.id if self.run else self.gone_id


class Family:
    """Walks one listing of the store. What it cannot find goes into `missing`."""

    def __init__(self, store: Store, shelf: Shelf) -> None:
        self._store, self._shelf = store, shelf
        self.subagents = Subagents(store, shelf)
        self.missing: dict[str, None] = {}
        self._runs: dict[str, list[Run]] = {}

    def member(self, subject: Card | Subagent, relation: str = "") -> Member:
        subagent = subject if isinstance(subject, Subagent) else self.subagents.of_session(subject)
        card = subject.card if isinstance(subject, Subagent) else subject
        relation = relation or ("subagent" if subagent else "session")
        return Member(relation, self._shelf.completed(card) if card else None, subagent)

    def status(self, subagent: Subagent) -> tuple[str, str]:
        """With what its launcher's entries and workflow runs say about it."""
        parent = self.subagents.parent_of(subagent)
        if launcher := parent.card if isinstance(parent, Subagent) else parent:
            self.subagents.read_launcher(launcher)
            self.runs_of(launcher)
        return self.subagents.status(subagent)

    def runs_of(self, card: Card) -> list[Run]:
        if card.path not in self._runs:
            self._runs[card.path] = runs_of(self._shelf, self.subagents, card)
        return self._runs[card.path]

    def ancestors(self, member: Member) -> list[Member]:
        """Nearest first."""
        chain = {member.key: member}
        while parent := self._parent(member):
            if parent.key in chain:
                self.missing[f"The parents of {parent.key} form a cycle, which is cut."] = None
                break
            chain[parent.key] = member = parent
        return list(chain.values())[1:]

    def offshoots(self, member: Member) -> list[Member]:
        """Sessions that name this one as their parent and are no subagents."""
        if member.card is None:
            return []
        mine = [card for card in self._by_parent.get(member.key, ()) if not self.subagents.of_session(card)]
        return [self.member(card, "fork" if self._shares_entries(card, member.card) else "child") for card in mine]

    def launched(self, member: Member) -> list[Member]:
        if member.card:
            self.subagents.read_launcher(member.card)
        found = (self.member(subagent) for subagent in self.subagents.children_of(member.key))
        return sorted(found, key=lambda one: one.key)  # UUIDv7 sorts by time

    def runs(self, member: Member) -> list[Member]:
        runs = self.runs_of(member.card) if member.card else []
        for run in runs:
            if run.missing_file:
                self.missing[f"The state file of run {run.id} is gone, so its steps are unknown."] = None
        return [Member("run", run=run) for run in runs]

    def calls(self, run: Run) -> list[Member]:
        known = {one.session_id: one for one in self.subagents.all}
        calls = [self.member(one, "call") for one in self.subagents.all if one.run_id == run.id]
        for step in run.steps.values():
            if step.session_id:
                subject = step.card or known.get(step.session_id)
                calls.append(self.member(subject, "call") if subject else Member("call", gone_id=step.session_id))
        return list({call.key: call for call in calls}.values())

    def children(self, member: Member, *, forks: bool) -> list[Member]:
        if member.run:
            return self.calls(member.run)
        runs = self.runs(member)
        calls = {call.key for run in runs if run.run for call in self.calls(run.run)}
        subagents = [one for one in self.launched(member) if one.key not in calls]
        return [*subagents, *runs, *(self.offshoots(member) if forks else ())]

    def descend(self, top: Member, *, forks: bool = True) -> Iterator[tuple[int, Member]]:
        """Depth first, each member once, with its depth."""
        pending, seen = [(0, top)], set()
        while pending:
            depth, member = pending.pop()
            if member.key in seen:
                continue
            seen.add(member.key)
            yield depth, member
            children = self.children(member, forks=forks)
            if depth < MAX_DEPTH:
                pending += [(depth + 1, child) for child in reversed(children)]
            elif children:
                self.missing[f"The tree stops at depth {MAX_DEPTH}; ask for the family of {member.key}."] = None

    def _parent(self, member: Member) -> Member | None:
        if member.subagent:
            parent = self.subagents.parent_of(member.subagent)
            named = member.subagent.parent_record or member.subagent.root_id
        else:
            named = member.card.parent_session if member.card else ""
            parent = (self._shelf.locate(named) or self._store.card(named)) if named else None
        if named and parent is None:
            self.missing[f"The parent of {member.key}, {named}, was not found."] = None
        return self.member(parent) if parent else None

    @cached_property
    def _by_parent(self) -> dict[str, list[Card]]:
        children: dict[str, list[Card]] = {}
        for card in sorted(self._shelf.by_id.values(), key=lambda card: card.created or 0):
            if card.parent_session and (parent := self._shelf.locate(card.parent_session)) and parent.id != card.id:
                children.setdefault(parent.id, []).append(card)
        return children

    def _shares_entries(self, card: Card, parent: Card) -> bool:
        try:
            return is_fork_of(self._store.sessions.load(card.path), self._store.sessions.load(parent.path))
        except PiLspError:
            return False


def is_fork_of(session: Session, parent: Session) -> bool:
    """`parentSession` alone does not prove it: subagents and fresh sessions have one too."""
    return any(parent.get(entry.id) for entry in session.entries[:1])
