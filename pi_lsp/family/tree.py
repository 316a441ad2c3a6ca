"""Walks the tree of a session's forks, subagents and workflow calls."""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from pi_lsp.errors import NotFoundError, PiLspError
from pi_lsp.family.copies import is_fork_of
from pi_lsp.family.names import card_of
from pi_lsp.family.subagents import Subagent, SubagentOutcome, Subagents
from pi_lsp.family.workflows import runs_of
from pi_lsp.session import Entry, Session
from pi_lsp.session.delegation import RECORD_ID_PREFIX
from pi_lsp.session.workflow import WorkflowRun
from pi_lsp.store import Card, Listing, Store
from pi_lsp.store.references import parse_reference

MAX_DEPTH = 20


class Member(NamedTuple):
    """A member is one node of a family tree: a session, a subagent or a workflow run."""

    relation: str
    """This is its relation to its parent: `session` (no parent), `fork`, `child`, `subagent`, `run` or `call`."""
    id: str
    card: Card | None = None
    subagent: Subagent | None = None
    run: WorkflowRun | None = None

    @property
    def key(self) -> str:
        """Return a key that is unique, which a session's id need not be."""
        return self.card.path if self.card else self.id


class Family:
    """A family finds relatives in one listing. The keys of `missing` are warnings about what it could not find."""

    def __init__(self, store: Store, listing: Listing) -> None:
        self._store = store
        self.listing = listing
        self.subagents = Subagents(store, listing)
        self.missing: dict[str, None] = {}
        self._runs: dict[str, list[WorkflowRun]] = {}

    def named(self, text: str) -> Member:
        """Find a session or a subagent by name, even a subagent whose session file is gone."""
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
        """Return how the subagent ended, after reading its launcher's entries and workflow runs."""
        parent = self.subagents.parent_of(subagent)
        if launcher := parent.card if isinstance(parent, Subagent) else parent:
            self.subagents.read_launcher(launcher)
            self.runs_of(launcher)
        return self.subagents.outcome(subagent)

    def answer(self, member: Member, read: Callable[[Session, Sequence[Entry]], str]) -> str:
        """Read the member's answer from its session. If that is gone, return what its launcher recorded."""
        if member.card:
            session = self._store.sessions.load(member.card.path)
            return read(session, session.path_to(session.leaf))
        return member.subagent.facts.result if member.subagent else ""

    def runs_of(self, card: Card) -> list[WorkflowRun]:
        if card.path not in self._runs:
            self._runs[card.path] = runs_of(self.listing, self.subagents, card)
        return self._runs[card.path]

    def ancestors(self, member: Member) -> list[Member]:
        """Return the member's ancestors, nearest first."""
        chain = {member.key: member}
        while parent := self._parent(member):
            if parent.key in chain:
                self.missing[f"The parents of {parent.id} form a cycle, which is cut."] = None
                break
            chain[parent.key] = member = parent
        return list(chain.values())[1:]

    def child_sessions(self, member: Member) -> list[Member]:
        """Return the sessions that name this one as their parent and are not subagents."""
        if member.card is None:
            return []
        cards = [card for card in self._by_parent.get(member.key, ()) if not self.subagents.of_session(card)]
        return [self.member(card, "fork" if self._shares_entries(card, member.card) else "child") for card in cards]

    def launched(self, member: Member) -> list[Member]:
        if member.card:
            self.subagents.read_launcher(member.card)
        children = map(self.member, self.subagents.children_of(member.key))
        return sorted(children, key=lambda child: child.id)  # UUIDv7 ids sort by time.

    def runs(self, member: Member) -> list[Member]:
        runs = self.runs_of(member.card) if member.card else []
        for run in runs:
            if run.missing_file:
                self.missing[f"The state file of run {run.id} is gone, so its steps are unknown."] = None
        return [Member("run", run.id, run=run) for run in runs]

    def calls(self, run: WorkflowRun) -> list[Member]:
        by_session_id = {subagent.session_id: subagent for subagent in self.subagents.all}
        calls = [self.member(subagent, "call") for subagent in self.subagents.all if subagent.facts.run_id == run.id]
        for step in run.steps.values():
            if step.session_id:
                subject = self._store.card(step.path) if step.path else by_session_id.get(step.session_id)
                calls.append(self.member(subject, "call") if subject else Member("call", step.session_id))
        return list({call.key: call for call in calls}.values())

    def descend(self, top: Member, *, forks: bool = True) -> Iterator[tuple[int, Member]]:
        """Yield the tree under `top` depth first, giving each member once, with its depth."""
        pending = [(0, top)]
        seen = set()
        while pending:
            depth, member = pending.pop()
            if member.key in seen:
                continue
            seen.add(member.key)
            yield depth, member
            children = self._started_by(member)
            if forks:
                children += self.child_sessions(member)
            if depth < MAX_DEPTH:
                pending += [(depth + 1, child) for child in reversed(children)]
            elif children:
                self.missing[f"The tree stops at depth {MAX_DEPTH}; ask for the family of {member.id}."] = None

    def whole_tree(self, member: Member) -> list[tuple[int, Member]]:
        """Return the tree from the oldest ancestor, or from the member itself if it is below the depth limit."""
        top = [member, *self.ancestors(member)][-1]
        tree = list(self.descend(top))
        return tree if any(other.key == member.key for _, other in tree) else list(self.descend(member))

    def _started_by(self, member: Member) -> list[Member]:
        if member.run:
            return self.calls(member.run)
        runs = self.runs(member)
        call_keys = {call.key for child in runs if child.run for call in self.calls(child.run)}
        return [child for child in self.launched(member) if child.key not in call_keys] + runs

    def _parent(self, member: Member) -> Member | None:
        parent: Subagent | Card | None = None
        parent_name = ""
        if member.subagent:
            parent = self.subagents.parent_of(member.subagent)
            facts = member.subagent.facts
            in_header = member.card.parent_session if member.card else ""
            parent_name = facts.parent_record or facts.root_id or in_header
        elif member.card and (parent_name := member.card.parent_session):
            parent = self.listing.locate(parent_name, member.card.cwd) or self._store.card(parent_name)
        elif member.card:
            parent = self.listing.parent(member.card)
        if parent_name and parent is None:
            self.missing[f"The parent of {member.id}, {parent_name}, was not found."] = None
        return self.member(parent) if parent else None

    @cached_property
    def _by_parent(self) -> dict[str, list[Card]]:
        children: dict[str, list[Card]] = {}
        for card in sorted(self.listing.sessions, key=lambda card: card.written or 0):
            if parent := self.listing.parent(card):
                children.setdefault(parent.path, []).append(card)
        return children

    def _shares_entries(self, card: Card, parent: Card) -> bool:
        try:
            return is_fork_of(self._store.sessions.load(card.path), self._store.sessions.load(parent.path))
        except PiLspError:
            return False
