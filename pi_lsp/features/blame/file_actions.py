"""What sessions did that may have changed files: edits and shell commands. A fork's copies count once."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import NamedTuple, TypeVar

from pi_lsp.activity.edits.edits import Edit, edits_in
from pi_lsp.activity.edits.line_match import EditText
from pi_lsp.activity.shell.writes import ShellWrite, shell_writes
from pi_lsp.family.copies import EntryIdentity, mark_of
from pi_lsp.git.placement import Placement
from pi_lsp.search.needle import Needle
from pi_lsp.search.writers import name_needles
from pi_lsp.session.entry import Entry, Kind, Status, Trait
from pi_lsp.session.invocations import invocations
from pi_lsp.session.message import MAY_EDIT, Effect, ShellRun
from pi_lsp.session.session import Session
from pi_lsp.store.cards import Card


class OpenedSession:
    """A session that blame has opened."""

    def __init__(self, card: Card, session: Session, lineage: str) -> None:
        self.card = card
        self.session = session
        self.lineage = lineage
        self.seniority = 0
        """Among the opened sessions, from 0 for the most senior."""
        self.placement: Placement | None = None
        self.is_presumed = False
        """Its placement rests only on nothing speaking against it."""
        self.is_named_alike = False
        """Its folder has the repository's name."""
        self._edits_by_names: dict[frozenset[str], list[EditAction]] = {}

    def within(self, file: str) -> str | None:
        return self.placement.within(file) if self.placement else None

    def entries_naming(self, needles: Sequence[Needle] | None) -> list[Entry]:
        """Those with edits, by their raw bytes or their results'. That spares decoding the edits of all other files."""
        session, found = self.session, []
        for entry in session.entries:
            tools = (tool for _, tool in entry.calls)
            if entry.trait is Trait.NESTED_CALLS or any(session.format.effect_of(tool) in MAY_EDIT for tool in tools):
                records = (entry, *session.pairing.results(entry))
                if needles is None or any(one.may_match(raw) for raw in map(session.raw, records) for one in needles):
                    found.append(entry)
        return found

    def edits(self, entries: Iterable[Entry]) -> Iterator["EditAction"]:
        previous, number = None, 0
        for edit in edits_in(self.session, entries):
            number = number + 1 if edit.made.entry is previous else 0
            previous = edit.made.entry
            yield EditAction(self, edit, number)

    def edits_naming(self, names: frozenset[str]) -> list["EditAction"]:
        """They include all edits of files with these names."""
        if names not in self._edits_by_names:
            self._edits_by_names[names] = list(self.edits(self.entries_naming(name_needles(names))))
        return self._edits_by_names[names]

    @cached_property
    def commands(self) -> list["CommandAction"]:
        """Whether the agent or the user ran them."""
        session, found = self.session, []
        for number, made in enumerate(invocations(session, session.entries, (Effect.SHELL,))):
            if made.status in (Status.OK, Status.ERROR):
                found.append(
                    CommandAction(self, made.entry, made.call.id or str(number), made.call.command, made.result)
                )
        for entry in session.of_kind(Kind.SHELL):
            if run := session.message(entry).part(ShellRun):
                found.append(CommandAction(self, entry, "", run.command, entry))
        return found


class ActionKey(NamedTuple):
    """The same for a call and its copies."""

    lineage: str
    mark: EntryIdentity
    call_id: str
    number: int


class FileAction:
    def __init__(self, worker: OpenedSession, entry: Entry, call_id: str, number: int = 0) -> None:
        self.worker = worker
        self.session = worker.session
        self.entry = entry
        self._call_id = call_id
        self._number = number

    @cached_property
    def key(self) -> ActionKey:
        return ActionKey(self.worker.lineage, mark_of(self.session, self.entry), self._call_id, self._number)

    @cached_property
    def time(self) -> float | None:
        return self.session.message(self.entry).time

    @property
    def is_active(self) -> bool:
        return self.session.is_active(self.entry)


class EditAction(FileAction):
    def __init__(self, worker: OpenedSession, edit: Edit, number: int) -> None:
        super().__init__(worker, edit.made.entry, edit.made.call.id, number)
        self.edit = edit

    @cached_property
    def text(self) -> EditText:
        return EditText(self.edit.file_edit)


class CommandAction(FileAction):
    def __init__(self, worker: OpenedSession, entry: Entry, call_id: str, command: str, result: Entry | None) -> None:
        super().__init__(worker, entry, call_id)
        self.command = command
        self.result = result

    @cached_property
    def writes(self) -> list[ShellWrite]:
        return shell_writes(self.command, self.session.head.cwd)

    @property
    def failed(self) -> bool:
        return bool(self.result and self.result.failed)

    @cached_property
    def output(self) -> str:
        return self.session.message(self.result).output if self.result else ""


SomeDeed = TypeVar("SomeDeed", bound=FileAction)


def newest_first(deeds: Iterable[SomeDeed]) -> list[SomeDeed]:
    """Each once: from the most senior session in which it is on the active branch, or else the most senior of all."""
    found: dict[ActionKey, SomeDeed] = {}
    for deed in sorted(deeds, key=lambda deed: deed.worker.seniority):
        if deed.key not in found or (deed.is_active and not found[deed.key].is_active):
            found[deed.key] = deed
    return sorted(found.values(), key=lambda deed: deed.time or 0)[::-1]
