"""One branch of a session as what happened to files, in order. A position is an entry's place on that branch."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Iterator
from enum import Enum, IntEnum, auto
from fnmatch import fnmatchcase
from functools import cached_property
from operator import attrgetter
from typing import NamedTuple

from pi_lsp.activity.edits.edits import Edit, edits_in, edits_made
from pi_lsp.activity.shell.file_effects import FileEffects, footprint
from pi_lsp.base.paths import file_name, is_beneath, path_key, resolve_path
from pi_lsp.features.files.applying import applied, plain_lines, shows
from pi_lsp.git.repository import Revision
from pi_lsp.session.entry import Entry, Kind, Status, Trait
from pi_lsp.session.invocations import Invocation, invocations
from pi_lsp.session.message import MAY_EDIT, EditKind, Effect, Excerpt, FileEdit, ShellRun
from pi_lsp.session.session import Session

BEFORE_THE_SESSION = -1

_POSITION = attrgetter("position")


class SnapshotSource(Enum):
    WRITE = auto()
    READ = auto()
    DELETION = auto()
    REMOVAL = auto()
    """By a shell command."""
    RENAMING = auto()
    """By a shell command."""
    COMMIT = auto()


class Snapshot(NamedTuple):
    """All of a file at one position."""

    position: int
    source: SnapshotSource
    text: str | None
    """None if there was no such file."""
    revision: Revision | None = None
    since: int | None = None
    """Of a file that was read in parts, the position of the first."""

    @property
    def start(self) -> int:
        return self.position if self.since is None else self.since


class PartialRead(NamedTuple):
    position: int
    excerpt: Excerpt


class Patch(NamedTuple):
    position: int
    edit: FileEdit


class MoveOrCopy(NamedTuple):
    """Of a file that was moved here."""

    position: int
    origin: str
    edit: FileEdit
    is_by_a_command: bool = False


Event = Snapshot | PartialRead | Patch | MoveOrCopy


class Risk(IntEnum):
    """How likely it is that a step changed a file unseen."""

    NONE = auto()
    LOOKS = auto()
    PERSON = auto()
    """The agent waited for a prompt, so the user may have edited by hand."""
    RUNS = auto()
    AIMS = auto()
    """A formatter or inline code names the file."""
    WRITES = auto()


class UnrecordedStep(NamedTuple):
    """A command or a tool whose effect on files is not recorded."""

    position: int
    text: str
    """The command, or the tool's name."""
    footprint: FileEffects
    is_a_command: bool = True
    succeeded: bool = True


class Timeline:
    def __init__(self, session: Session, leaf: Entry, canonical: Callable[[str], str] = lambda file: file) -> None:
        """`canonical` gives one path for a file that the session knew in several places."""
        self.session = session
        self.path = session.path_to(leaf)
        self.positions = {entry: position for position, entry in enumerate(self.path)}
        self.blind_steps: list[UnrecordedStep] = []
        self.files: dict[str, str] = {}
        """By their keys, those that were read or changed."""
        self._canonical = canonical
        self._edits: list[tuple[int, Edit]] = []
        self._events: dict[str, list[Event]] = {}
        self._reads: dict[str, list[Invocation]] = {}
        self._prompts = [position for position, entry in enumerate(self.path) if entry.kind is Kind.USER]
        for entry in self.path:
            self._note_entry(entry, leaf)
        self.blind_steps.sort(key=_POSITION)

    def key(self, file: str) -> str:
        return path_key(self._canonical(file))

    @cached_property
    def times(self) -> list[float]:
        """Of each position. They never fall, whatever the clock did."""
        times: list[float] = []
        latest = self.session.head.created or 0.0
        for entry in self.path:
            own = self.session.message(entry).time
            latest = own if own is not None and (not times or own > latest) else latest
            times.append(latest)
        return times

    def entry_at(self, position: int) -> Entry:
        """A call that has no result yet lies just past the end."""
        return self.path[min(position, len(self.path) - 1)]

    def events(self, file: str) -> list[Event]:
        key = self.key(file)
        removals = (step for step in self.blind_steps if step.succeeded and self._removes(step, file))
        events: list[Event] = [Snapshot(step.position, SnapshotSource.REMOVAL, None) for step in removals]
        events += self._arrivals_by_command(file)
        events += [*self._events.get(key, ()), *self._sights(key)]
        return list(_with_excerpts_joined(sorted(events, key=_POSITION)))

    def edited_between(self, after: int, until: int) -> list[str]:
        edits = (edit for position, edit in self._edits if after < position <= until)
        keys = (self.key(file) for edit in edits for file in edit.files(self.session.head.cwd))
        return [self.files[key] for key in dict.fromkeys(keys)]

    def steps_between(self, after: int, until: int) -> list[UnrecordedStep]:
        steps = self.blind_steps
        return steps[bisect_right(steps, after, key=_POSITION) : bisect_right(steps, until, key=_POSITION)]

    def has_prompt_between(self, after: int, until: int) -> bool:
        return bisect_right(self._prompts, after) < bisect_right(self._prompts, until)

    def risk(self, step: UnrecordedStep, file: str) -> Risk:
        trace, key = step.footprint, self.key(file)
        if self._names(trace.written, key) or self._covers(trace.upheaval, file):
            return Risk.WRITES
        was_edited = bisect_left(self._events.get(key, []), step.position, key=_POSITION) > 0
        if self._names(trace.reverted, key) if not was_edited else self._covers(trace.reverted, file):
            return Risk.WRITES if was_edited else Risk.AIMS
        if self._covers(trace.formatted, file) or (trace.has_inline_code and file_name(file) in step.text):
            return Risk.AIMS
        return Risk.LOOKS if trace.only_looks else Risk.RUNS

    def edit_elsewhere(self, file: str, after: int, until: int) -> Entry | None:
        """One of that file on another branch, made between two positions of this one."""
        session, key = self.session, self.key(file)
        start, end = self.entry_at(after).index if after >= 0 else 0, self.entry_at(until).index
        others = [entry for entry in session.entries[start:end] if entry not in self.positions]
        return next((edit.made.entry for edit in edits_in(session, others) if self.key(edit.file) == key), None)

    def _removes(self, step: UnrecordedStep, file: str) -> bool:
        return self._covers([path for path in step.footprint.removed if not self._is_a_link(path)], file)

    def _is_a_link(self, path: str) -> bool:
        """Removing one leaves what it leads to."""
        beside = resolve_path(f"./{file_name(path)}", self._canonical(resolve_path("..", path)))
        return self.key(path) != path_key(beside)

    def _arrivals_by_command(self, file: str) -> Iterator[MoveOrCopy]:
        for step in self.blind_steps:
            for source, target in step.footprint.renamed if step.succeeded else ():
                if self._covers([target], file):
                    origin = source + self._canonical(file)[len(self._canonical(target)) :]
                    yield MoveOrCopy(step.position, origin, FileEdit(file, moved_from=origin), is_by_a_command=True)

    def _names(self, patterns: list[str], key: str) -> bool:
        keys = map(self.key, patterns)
        return any(own == key or ("*" in own and fnmatchcase(key, own)) for own in keys)

    def _covers(self, patterns: list[str], file: str) -> bool:
        key = self.key(file) if patterns else ""
        return self._names(patterns, key) or any(is_beneath(key, self.key(folder)) for folder in patterns)

    def _note_entry(self, entry: Entry, leaf: Entry) -> None:
        session, cwd = self.session, self.session.head.cwd
        if entry.kind is Kind.SHELL and (run := session.message(entry).part(ShellRun)):
            step = UnrecordedStep(self.positions[entry], run.command, footprint(run.command, cwd))
            self.blind_steps.append(step._replace(succeeded=not entry.failed))
        for made in invocations(session, [entry]):
            if made.is_nested:
                self._note_call(made)
            elif result := session.pairing.result(entry, made.call.id, leaf):
                self._note_call(made._replace(result=result, status=result.status))
            elif not entry.dropped:
                self._note_call(made._replace(result=None, status=Status.NONE))
        if entry.trait is Trait.NESTED_CALLS and (outer := session.message(entry).result).past_cap is not None:
            self._note_tool(self.positions[entry], outer.tool, "")

    def _note_call(self, made: Invocation) -> None:
        call, cwd = made.call, self.session.head.cwd
        # A call without a result may have run, but not before its reply was written.
        position = self.positions[made.result or made.entry] + (not made.result and not made.is_nested)
        edits = edits_made(self.session, made) if call.effect in MAY_EDIT else []
        for edit in edits:
            self._note_edit(position, edit)
        if call.effect is Effect.SHELL:
            trace = footprint(call.command, cwd) if call.command else FileEffects(only_looks=False)
            self.blind_steps.append(
                UnrecordedStep(position, call.command or call.name, trace, True, made.status is Status.OK)
            )
        elif call.effect is Effect.READS and call.path and made.result and made.status is Status.OK:
            self._reads.setdefault(self._known(resolve_path(call.path, cwd)), []).append(made)
        elif call.effect is Effect.EDITS and not edits and made.status not in (Status.ERROR, Status.ABORTED):
            self._note_tool(position, call.name, call.path)
        elif call.effect in (Effect.UNKNOWN, Effect.DELEGATES) and not edits:
            self._note_tool(position, call.name, "")

    def _note_tool(self, position: int, name: str, path: str) -> None:
        written = [resolve_path(path, self.session.head.cwd)] if path else []
        self.blind_steps.append(UnrecordedStep(position, name, FileEffects(False, written), is_a_command=False))

    def _note_edit(self, position: int, made: Edit) -> None:
        if made.file_edit.kind is EditKind.DELETE and self._is_a_link(made.file):
            return
        edit, events = made.file_edit, self._events.setdefault(self._known(made.file), [])
        self._edits.append((position, made))
        if edit.original is not None:
            events.append(Snapshot(position, SnapshotSource.READ, edit.original))
        if edit.moved_from:
            origin = made.files(self.session.head.cwd)[1]
            self._events.setdefault(self._known(origin), []).append(Snapshot(position, SnapshotSource.DELETION, None))
            events.append(MoveOrCopy(position, origin, edit))
        elif edit.kind is EditKind.DELETE:
            events.append(Snapshot(position, SnapshotSource.DELETION, None))
        elif edit.kind is EditKind.WRITE and (text := _written(edit)) is not None:
            events.append(Snapshot(position, SnapshotSource.WRITE, text))
        else:
            events.append(Patch(position, edit))

    def _known(self, file: str) -> str:
        key = self.key(file)
        self.files.setdefault(key, self._canonical(file))
        return key

    def _sights(self, key: str) -> Iterator[PartialRead]:
        for made in self._reads.get(key, ()):
            if made.result and (excerpt := self.session.format.excerpt(made.call, self.session.raw(made.result))):
                yield PartialRead(self.positions[made.result], excerpt)


def agrees(event: Event, text: str | None) -> bool:
    """Whether the event can have met that text. None is no file."""
    if text is None:
        return isinstance(event, Snapshot) and event.text is None
    match event:
        case Snapshot(text=str(seen)):
            return plain_lines(seen) == plain_lines(text)
        case PartialRead():
            return shows(event.excerpt, text)
        case Patch():
            made = applied(event.edit, text)
            return made is not None and made.fits_the_diff
    return False


def carried(text: str | None, events: Iterable[Event]) -> str | None:
    """With all that the log records of them, as far as that applies."""
    for event in events:
        if isinstance(event, Snapshot) and event.source in (SnapshotSource.WRITE, SnapshotSource.DELETION):
            text = event.text
        elif isinstance(event, Patch) and text is not None and (made := applied(event.edit, text)):
            text = made.text
    return text


def _written(edit: FileEdit) -> str | None:
    if edit.replacements:
        return edit.replacements[0].new
    made = applied(edit, "")
    return made.text if made else None


def _with_excerpts_joined(events: list[Event]) -> Iterator[Event]:
    """A long file is read in parts. Those that follow on from its first line to its end are a whole read."""
    lines: list[str] | None = None
    since = 0
    for event in events:
        if not isinstance(event, PartialRead):
            lines = None
            yield event
            continue
        text, first_line, reaches_the_end = event.excerpt
        if first_line == 1 or (lines and first_line <= len(lines) + 1):
            lines = (lines or [])[: first_line - 1] + text.split("\n")
            since = event.position if first_line == 1 else since
            if reaches_the_end:
                yield Snapshot(event.position, SnapshotSource.READ, "\n".join(lines), since=since)
                lines = None
                continue
        yield event
