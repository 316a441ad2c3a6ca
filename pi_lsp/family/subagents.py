"""Reconstructs subagents from all the records that mention them, since no single record is always present."""

from typing import NamedTuple

from pi_lsp.audience import command_name
from pi_lsp.base.long_text import shorten
from pi_lsp.base.paths import file_name
from pi_lsp.base.source import find_bytes
from pi_lsp.errors import AmbiguousError, NotFoundError, PiLspError
from pi_lsp.family.copies import skim_own
from pi_lsp.formats import id_in_file_name, is_assembled
from pi_lsp.formats.opening import open_log
from pi_lsp.formats.pi.launches import short_agent_id
from pi_lsp.formats.pi.subagents import binding_of, notes_under, outcome_notes_of
from pi_lsp.session import Kind, Status
from pi_lsp.session.delegation import NO_END, NO_OUTCOME, RECORD_ID_PREFIX, Round, SubagentNote
from pi_lsp.session.format import Topic
from pi_lsp.store import Card, Listing, Store
from pi_lsp.store.listing import NESTED_NAME
from pi_lsp.store.roots import SUBAGENT

_REPLY_VERDICTS = {Status.OK: "completed", Status.ERROR: "failed", Status.ABORTED: "cancelled"}
_CANDIDATES_SHOWN = 20


class SubagentOutcome(NamedTuple):
    """How a subagent ended: its status, and the error if there was one."""

    status: str
    error: str = ""


class Subagent:
    """A subagent, with the `facts` merged from its notes, its own session (`card`) and the one that launched it."""

    def __init__(self) -> None:
        self.facts = SubagentNote()
        self.card: Card | None = None
        self.launcher: Card | None = None
        self.is_reopened = False

    @property
    def session_id(self) -> str:
        if self.card:
            return self.card.id
        path = self.facts.recorded_path
        return "" if file_name(path) == NESTED_NAME else id_in_file_name(path)

    @property
    def name(self) -> str:
        return self.session_id or self.facts.record_id or self.facts.recorded_path

    @property
    def key(self) -> str:
        return self.card.path if self.card else self.name

    def update(self, note: SubagentNote) -> None:
        """Merge in a note. Its non-empty fields replace the known ones, except that the first record id is kept."""
        new = {field: value for field, value in note._asdict().items() if value or (field == "step" and value == 0)}
        self.facts = self.facts._replace(**new)._replace(record_id=self.facts.record_id or note.record_id)
        if note.round is Round.REOPENED:
            self.facts = self.facts._replace(verdict="", error="")
            self.is_reopened = True
        elif note.round is Round.SETTLED:
            self.facts = self.facts._replace(ended=True)
            self.is_reopened = False


class Subagents:
    """The subagents of one listing. The sessions that launched them are read only on demand."""

    def __init__(self, store: Store, listing: Listing) -> None:
        self._store = store
        self._listing = listing
        self._by_record: dict[str, Subagent] = {}
        self._by_path: dict[str, Subagent] = {}
        self._launchers_read: set[str] = set()
        self._children: dict[str, list[Subagent]] | None = None
        self.all: list[Subagent] = []
        for root in listing.roots:
            for note in notes_under(root.path) if root.kind == SUBAGENT else ():
                self._merge(note)
        for card in reversed(listing.sessions):
            if listing.source_of(card) == SUBAGENT:
                self._read_child(card)

    def of_session(self, card: Card) -> Subagent | None:
        if card.is_subagent and card.path not in self._by_path:  # The session is outside the store.
            self._read_child(card)
        return self._by_path.get(card.path)

    def named(self, name: str) -> Subagent | None:
        """Find a subagent by its record id, a unique prefix of that, or the id of its session, which may be deleted."""
        if name.startswith(RECORD_ID_PREFIX) and not self._starting_with(name):
            for card in self._listing.sessions:  # Only its launcher may have a record of it.
                self.read_launcher(card)
                if name in self._by_record:
                    break
        if known := self._by_record.get(name) or self._by_record.get(short_agent_id(name)):
            return known
        matches = self._starting_with(name) or [match for match in self.all if name in match.session_id]
        if len(matches) > 1:
            notes = (match.facts for match in matches[:_CANDIDATES_SHOWN])
            listed = "".join(f"\n  {note.record_id}  {note.agent}  {shorten(note.task, 60)}" for note in notes)
            cause = f"'{name}' is ambiguous: it matches {len(matches)} subagents.{listed}"
            logs = tuple(match.card.path for match in matches[:_CANDIDATES_SHOWN] if match.card)
            raise AmbiguousError(cause, "Use a full id.", logs)
        return matches[0] if matches else None

    def file_of(self, name: str) -> str | None:
        subagent = self.named(name)
        if subagent is None:
            return None
        if subagent.card:
            return subagent.card.path
        facts = subagent.facts
        why = "its session file is gone" if facts.runs_pi else f"its engine, {facts.engine}, writes no session"
        next_step = f"{command_name('result')} shows what its launcher recorded."
        raise NotFoundError(f"Subagent {name} is known, but {why}.", next_step)

    def parent_of(self, subagent: Subagent) -> "Subagent | Card | None":
        facts = subagent.facts
        if parent := self._by_record.get(facts.parent_record):
            return parent
        if not facts.root_id:
            return None if facts.parent_record else subagent.launcher
        neighbour = subagent.launcher or subagent.card
        root = self._listing.find_by_id(facts.root_id, neighbour.cwd if neighbour else "")
        return root or next((other for other in self.all if other.session_id == facts.root_id), None)

    def children_of(self, key: str) -> list[Subagent]:
        """Return the children of `key`, which is a session's path or the key of a subagent that has no file."""
        if self._children is None:
            self._children = {}
            for subagent in self.all:
                if parent := self.parent_of(subagent):
                    parent_key = parent.path if isinstance(parent, Card) else parent.key
                    self._children.setdefault(parent_key, []).append(subagent)
        return self._children.get(key, [])

    def read_launcher(self, card: Card) -> None:
        """Merge in what a session recorded about the subagents that it started."""
        if card.path in self._launchers_read:
            return
        messages = skim_own(self._listing, card, Topic.SUBAGENTS)
        self._launchers_read.add(card.path)
        notes = [note for _, message in messages for note in message.all(SubagentNote)]
        restarts = {note.record_id: position for position, note in enumerate(notes) if note.round is Round.RUNNING}
        for position, note in enumerate(notes):
            is_outdated = note.record_id and position < restarts.get(note.record_id, 0)
            if not is_outdated:
                self.described_by(note, card)

    def read_launchers_of(self, name: str) -> None:
        """Search all logs of other agents for this id. It is slow, but their subagent ids have no known prefix."""
        for card in self._listing.sessions:
            if is_assembled(card.agent) and _mentions(card, name):
                self.read_launcher(card)

    def described_by(self, note: SubagentNote, launcher: Card | None = None) -> Subagent | None:
        return self._merge(note, launcher=launcher) if note.record_id or note.recorded_path else None

    def outcome(self, subagent: Subagent) -> SubagentOutcome:
        """Return how the subagent ended, claiming only what is recorded."""
        facts = subagent.facts
        verdict = facts.verdict or ("failed" if facts.error else "")
        if not verdict and subagent.card and subagent.card.is_subagent:
            last = self.last_reply(subagent.card)  # In such a log, only the last reply marks the end.
            return last if last.status else SubagentOutcome(NO_END)
        if subagent.is_reopened or not (verdict or facts.ended):
            return SubagentOutcome(NO_END)
        if verdict and (verdict != "failed" or facts.error):
            return SubagentOutcome(verdict, "" if verdict == "completed" else facts.error)
        last = self.last_reply(subagent.card) if subagent.card else SubagentOutcome("")
        return SubagentOutcome(verdict or last.status or NO_OUTCOME, last.error)

    def last_reply(self, card: Card) -> SubagentOutcome:
        """Return the outcome that the session's last reply shows. The status is empty if it shows none."""
        try:
            session = self._store.sessions.load(card.path)
        except PiLspError:
            return SubagentOutcome("")
        for entry in reversed(session.path_to(session.leaf)):
            if entry.kind is Kind.ASSISTANT:
                message = session.message(entry)
                return SubagentOutcome(_REPLY_VERDICTS.get(message.status, ""), message.error)
        return SubagentOutcome("")

    def _starting_with(self, prefix: str) -> list[Subagent]:
        return [subagent for record_id, subagent in self._by_record.items() if record_id.startswith(prefix)]

    def _merge(self, note: SubagentNote, card: Card | None = None, launcher: Card | None = None) -> Subagent:
        known = self._by_record.get(note.record_id)
        if card is None and note.recorded_path and note.runs_pi and (known is None or known.facts.runs_pi):
            card = self._listing.locate(note.recorded_path) or self._store.card(note.recorded_path)
        subagent = known or (self._by_path.get(card.path) if card else None)
        if subagent is None:
            self.all.append(subagent := Subagent())
        place = _place_in_the_tree(subagent)
        if note.record_id:
            self._by_record[note.record_id] = subagent
        if card:
            subagent.card = card
            self._by_path[card.path] = subagent
        subagent.launcher = launcher or subagent.launcher
        subagent.update(note)
        if _place_in_the_tree(subagent) != place:
            self._children = None
        return subagent

    def _read_child(self, card: Card) -> None:
        listing = self._listing
        binding = binding_of(card.path)
        identity = listing.catalog.overview(card).identity or SubagentNote()
        host = listing.by_path.get(listing.host_of(card))
        launcher = listing.original(host) if host else listing.parent(card)
        if launcher is None and card.is_subagent and card.parent_session:
            launcher = self._store.card(card.parent_session)
        subagent = self._merge(binding._replace(record_id=binding.record_id or identity.record_id), card, launcher)
        for note in (identity, *outcome_notes_of(card.path)):
            subagent.update(note)


def _mentions(card: Card, name: str) -> bool:
    try:
        return find_bytes(open_log(card.path), name.encode("utf-8", "replace"), 0) is not None
    except PiLspError:
        return False


def _place_in_the_tree(subagent: Subagent) -> tuple[str, str, str | Card | None]:
    return subagent.key, subagent.facts.parent_record, subagent.facts.root_id or subagent.launcher
