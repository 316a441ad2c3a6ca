"""How sessions descend from each other: forks, subagents and workflow calls."""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from pi_lsp.errors import NotFoundError, PiLspError
from pi_lsp.family.copies import is_fork_of
from pi_lsp.family.names import card_of
from pi_lsp.family.subagents import Subagent, SubagentOutcome, Subagents
from pi_lsp.family.workflows import runs_of
from pi_lsp.session.delegation import RECORD_ID_PREFIX
from pi_lsp.session.entry import Entry
from pi_lsp.session.session import Session
from pi_lsp.session.workflow import WorkflowRun
from pi_lsp.store.cards import Card
from pi_lsp.store.listing import Listing
from pi_lsp.store.references import parse_reference
from pi_lsp.store.store import Store

MAX_DEPTH = 20


class Member(NamedTuple):
    relation: str
    """To the member above it: `session` (none), `fork`, `child`, `subagent`, `run` or `call`."""
    id: str
    card: Card | None = None
    subagent: Subagent | None = None
    run: WorkflowRun | None = None

    @property
    def key(self) -> str:
        """Unlike the id, no other session has it."""
        return self.card.path if self.card else self.id


class Descendant(NamedTuple):
    depth: int
    member: Member


class Family:
    """Walks one listing of the store. What it cannot find goes into `missing`."""

    def __init__(self, store: Store, listing: Listing) -> None:
        self._store = store
        self.listing = listing
        self.subagents = Subagents(store, listing)
        self.missing: dict[str, None] = {}
        self._runs: dict[str, list[WorkflowRun]] = {}

    def named(self, text: str) -> Member:
        """Also a subagent whose session file is gone."""
        name = parse_reference(text).session
        if name.startswith(RECORD_ID_PREFIX) and (subagent := self.subagents.named(name)):
            return self.member(subagent)
        try:
            return self.member(card_of(self._store, self.listing, text))
        except NotFoundError:
            self.subagents.read_launchers_of(name)
            if subagent := self.subagents.named(name):
                return self.member(subagent)
            raise

    def member(self, subject: Card | Subagent, relation: str = "") -> Member:
        if isinstance(subject, Subagent):
            return Member(relation or "subagent", subject.name, subject.card, subject)
        card = self.listing.original(subject)
        subagent = self.subagents.of_session(card)
        return Member(relation or ("subagent" if subagent else "session"), card.id, card, subagent)

    def outcome(self, subagent: Subagent) -> SubagentOutcome:
        """With what its launcher's entries and workflow runs say about it."""
        parent = self.subagents.parent_of(subagent)
        if launcher := parent.card if isinstance(parent, Subagent) else parent:
            self.subagents.read_launcher(launcher)
            self.runs_of(launcher)
        return self.subagents.outcome(subagent)

    def answer(self, member: Member, read: Callable[[Session, Sequence[Entry]], str]) -> str:
        """From its session, or where that is gone, as its launcher recorded it."""
        if member.card:
            session = self._store.sessions.load(member.card.path)
            return read(session, session.path_to(session.leaf))
        return member.subagent.facts.result if member.subagent else ""

    def runs_of(self, card: Card) -> list[WorkflowRun]:
        if card.path not in self._runs:
            self._runs[card.path] = runs_of(self.listing, self.subagents, card)
        return self._runs[card.path]

    def ancestors(self, member: Member) -> list[Member]:
        """Nearest first."""
        chain = {member.key: member}
        while parent := self._parent(member):
            if parent.key in chain:
                self.missing[f"The parents of {parent.id} form a cycle, which is cut."] = None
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
        found = map(self.member, self.subagents.children_of(member.key))
        return sorted(found, key=lambda one: one.id)  # UUIDv7 sorts by time

    def runs(self, member: Member) -> list[Member]:
        runs = self.runs_of(member.card) if member.card else []
        for run in runs:
            if run.missing_file:
                self.missing[f"The state file of run {run.id} is gone, so its steps are unknown."] = None
        return [Member("run", run.id, run=run) for run in runs]

    def calls(self, run: WorkflowRun) -> list[Member]:
        known = {one.session_id: one for one in self.subagents.all}
        calls = [self.member(one, "call") for one in self.subagents.all if one.facts.run_id == run.id]
        for step in run.steps.values():
            if step.session_id:
                subject = self._store.card(step.path) if step.path else known.get(step.session_id)
                calls.append(self.member(subject, "call") if subject else Member("call", step.session_id))
        return list({call.key: call for call in calls}.values())

    def descend(self, top: Member, *, forks: bool = True) -> Iterator[Descendant]:
        """Depth first, each member once."""
        pending, seen = [Descendant(0, top)], set()
        while pending:
            depth, member = descendant = pending.pop()
            if member.key in seen:
                continue
            seen.add(member.key)
            yield descendant
            children = self._started_by(member)
            if forks:
                children += self.offshoots(member)
            if depth < MAX_DEPTH:
                pending += [Descendant(depth + 1, child) for child in reversed(children)]
            elif children:
                self.missing[f"The tree stops at depth {MAX_DEPTH}; ask for the family of {member.id}."] = None

    def whole_tree(self, member: Member) -> list[Descendant]:
        """From its oldest ancestor down; from itself, if it lies below the depth limit."""
        top = [member, *self.ancestors(member)][-1]
        tree = list(self.descend(top))
        return tree if any(one.member.key == member.key for one in tree) else list(self.descend(member))

    def _started_by(self, member: Member) -> list[Member]:
        if member.run:
            return self.calls(member.run)
        runs = self.runs(member)
        calls = {call.key for one in runs if one.run for call in self.calls(one.run)}
        return [*(one for one in self.launched(member) if one.key not in calls), *runs]

    def _parent(self, member: Member) -> Member | None:
        parent: Subagent | Card | None = None
        named = ""
        if member.subagent:
            parent = self.subagents.parent_of(member.subagent)
            facts, in_header = member.subagent.facts, member.card.parent_session if member.card else ""
            named = facts.parent_record or facts.root_id or in_header
        elif member.card and (named := member.card.parent_session):
            parent = self.listing.locate(named, member.card.cwd) or self._store.card(named)
        if named and parent is None:
            self.missing[f"The parent of {member.id}, {named}, was not found."] = None
        return self.member(parent) if parent else None

    @cached_property
    def _by_parent(self) -> dict[str, list[Card]]:
        children: dict[str, list[Card]] = {}
        for card in sorted(self.listing.sessions, key=lambda card: card.created or 0):
            if parent := self.listing.parent(card):
                children.setdefault(parent.path, []).append(card)
        return children

    def _shares_entries(self, card: Card, parent: Card) -> bool:
        try:
            return is_fork_of(self._store.sessions.load(card.path), self._store.sessions.load(parent.path))
        except PiLspError:
            return False
