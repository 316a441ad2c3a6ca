"""Collects the edits and shell commands of sessions that may have changed files. A fork's copies count once."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import groupby
from typing import NamedTuple, TypeVar

from pi_lsp.activity.edits.edits import Edit, edits_in
from pi_lsp.activity.edits.line_match import EditText
from pi_lsp.activity.file_events import FileEvent
from pi_lsp.activity.shell.writes import shell_writes
from pi_lsp.family.copies import EntryIdentity, Lineages, entry_identity
from pi_lsp.git.placement import Placement
from pi_lsp.search.needle import Needle
from pi_lsp.search.writers import name_needles
from pi_lsp.session import Entry, Kind, Session, Status, Trait
from pi_lsp.session.invocations import invocations
from pi_lsp.session.message import MAY_EDIT, Effect, ShellRun
from pi_lsp.store import Card


class OpenedSession:
    """A session that blame has opened."""

    def __init__(self, card: Card, session: Session, lineages: Lineages) -> None:
        self.card = card
        self.session = session
        self._lineages = lineages
        self.ancestry_order = 0
        """This is its rank among the opened sessions, from 0. An original ranks before its copies."""
        self.placement: Placement | None = None
        self.is_presumed = False
        """Its placement was assumed, only because nothing contradicts it."""
        self.has_same_folder_name = False
        self._edits_by_names: dict[frozenset[str], list[EditAction]] = {}

    def key(self, entry: Entry, call_id: str, number: int) -> "ActionKey":
        identity = self._lineages.shared(self.card, entry_identity(self.session, entry))
        return ActionKey(self._lineages.lineage(self.card), identity, call_id, number)

    def is_related_to(self, other: "OpenedSession") -> bool:
        return self._lineages.are_related(self.card, other.card)

    def entries_matching(self, needles: Sequence[Needle] | None) -> list[Entry]:
        """Filter entries with edits by their raw bytes and their results', to avoid decoding edits of other files."""
        session = self.session
        found = []
        for entry in session.entries:
            tools = (tool for _, tool in entry.calls)
            if entry.trait is Trait.NESTED_CALLS or any(session.format.effect_of(tool) in MAY_EDIT for tool in tools):
                records = (entry, *session.pairing.results(entry))
                if needles is None or any(one.may_match(raw) for raw in map(session.raw, records) for one in needles):
                    found.append(entry)
        return found

    def edits(self, entries: Iterable[Entry]) -> Iterator["EditAction"]:
        for _, edits in groupby(edits_in(self.session, entries), key=lambda edit: edit.invocation.entry):
            yield from (EditAction(self, edit, number) for number, edit in enumerate(edits))

    def edits_naming(self, names: frozenset[str]) -> list["EditAction"]:
        """Return all edits of files with these names, and possibly some others."""
        if names not in self._edits_by_names:
            self._edits_by_names[names] = list(self.edits(self.entries_matching(name_needles(names))))
        return self._edits_by_names[names]

    @cached_property
    def commands(self) -> list["CommandAction"]:
        found = []
        runs = invocations(self.session, self.session.entries, (Effect.SHELL,))
        for entry, of_entry in groupby(runs, key=lambda run: run.entry):
            for number, (call, _, result, status) in enumerate(of_entry):
                if status in (Status.OK, Status.ERROR):
                    found.append(CommandAction(self, entry, f"{call.id} {number}", call.command, result))
        for entry in self.session.of_kind(Kind.SHELL):
            if run := self.session.message(entry).part(ShellRun):
                found.append(CommandAction(self, entry, call_id="", command=run.command, result=entry))
        return found


class ActionKey(NamedTuple):
    """A key that is equal for a call and for its copies in forks."""

    lineage: str
    mark: EntryIdentity
    call_id: str
    number: int


class FileAction:
    """An edit or a command by which a session may have changed a file."""

    def __init__(self, opened: OpenedSession, entry: Entry, call_id: str, number: int = 0) -> None:
        self.opened_session = opened
        self.session = opened.session
        self.entry = entry
        self._call_id = call_id
        self._number = number

    @cached_property
    def key(self) -> ActionKey:
        return self.opened_session.key(self.entry, self._call_id, self._number)

    @cached_property
    def time(self) -> float | None:
        return self.session.message(self.entry).time

    @property
    def is_active(self) -> bool:
        return self.session.is_active(self.entry)


class EditAction(FileAction):
    """A recorded edit of one file. `number` distinguishes the edits of one entry."""

    def __init__(self, opened: OpenedSession, edit: Edit, number: int) -> None:
        super().__init__(opened, edit.invocation.entry, edit.invocation.call.id, number)
        self.edit = edit
        self.kind = edit.file_edit.kind

    @cached_property
    def text(self) -> EditText:
        return EditText(self.edit.file_edit)


class CommandAction(FileAction):
    """A shell command that was run, with the entry that has its output."""

    def __init__(self, opened: OpenedSession, entry: Entry, call_id: str, command: str, result: Entry | None) -> None:
        super().__init__(opened, entry, call_id)
        self.command = command
        self.result = result

    @cached_property
    def writes(self) -> list[FileEvent]:
        return shell_writes(self.command, self.session.head.cwd)

    @property
    def failed(self) -> bool:
        return bool(self.result and self.result.failed)

    @cached_property
    def output(self) -> str:
        return self.session.message(self.result).output if self.result else ""


SomeAction = TypeVar("SomeAction", bound=FileAction)


def newest_first(actions: Iterable[SomeAction]) -> list[SomeAction]:
    """Sort and deduplicate. Among copies, prefer one on an active branch, and then the most original session's."""
    found: dict[ActionKey, SomeAction] = {}
    for action in sorted(actions, key=lambda action: action.opened_session.ancestry_order):
        if action.key not in found or (action.is_active and not found[action.key].is_active):
            found[action.key] = action
    return sorted(found.values(), key=lambda action: action.time or 0)[::-1]
