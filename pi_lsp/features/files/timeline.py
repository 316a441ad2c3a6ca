"""List what happened to files along one branch of a session. A position is an entry's index on that branch."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Iterator
from enum import Enum, IntEnum, auto
from fnmatch import fnmatchcase
from functools import cached_property
from operator import attrgetter
from typing import NamedTuple

from pi_lsp.activity.edits.edits import Edit, edits_in, edits_made, file_named
from pi_lsp.activity.shell.following import commands_in
from pi_lsp.base.paths import file_name, is_inside_folder, path_key, resolve_path
from pi_lsp.features.files.applying import apply_edit, matches_excerpt, plain_lines
from pi_lsp.features.files.file_effects import FileEffects, file_effects_of
from pi_lsp.git.repository import Revision
from pi_lsp.session import Entry, Kind, Session, Status, Trait
from pi_lsp.session.invocations import Invocation, invocations
from pi_lsp.session.message import MAY_EDIT, EditKind, Effect, Excerpt, FileEdit, ShellRun

BEFORE_THE_SESSION = -1

_POSITION = attrgetter("position")


class SnapshotSource(Enum):
    """The source of a snapshot. `REMOVAL` and `RENAMING` are shell commands, and `DELETION` is an edit tool."""

    WRITE = auto()
    READ = auto()
    DELETION = auto()
    REMOVAL = auto()
    RENAMING = auto()
    COMMIT = auto()


class Snapshot(NamedTuple):
    """A snapshot is the whole text of a file at one position. The text is None if the file did not exist."""

    position: int
    source: SnapshotSource
    text: str | None
    revision: Revision | None = None
    since: int | None = None
    """If the file was read in parts, this is the position of the first part."""

    @property
    def start(self) -> int:
        return self.position if self.since is None else self.since


class PartialRead(NamedTuple):
    """A partial read shows some lines of a file."""

    position: int
    excerpt: Excerpt


class Patch(NamedTuple):
    """A patch is an edit that changes part of a file."""

    position: int
    edit: FileEdit


class MoveOrCopy(NamedTuple):
    """This event says that the file got its text from the file at `origin`."""

    position: int
    origin: str
    edit: FileEdit
    is_by_a_command: bool = False


Event = Snapshot | PartialRead | Patch | MoveOrCopy


class Risk(IntEnum):
    """A risk says how likely it is that a step changed a file without a record in the log."""

    NONE = auto()
    READ_ONLY = auto()
    USER_TURN = auto()
    """The agent waited for a prompt, so the user may have edited by hand."""
    RUNS_PROGRAM = auto()
    NAMES_FILE = auto()
    """A formatter or inline code names the file."""
    WRITES = auto()


class UnrecordedStep(NamedTuple):
    """A command or tool call whose effect on files is not recorded. `text` is the command or the tool's name."""

    position: int
    text: str
    effects: FileEffects
    is_a_command: bool = True
    succeeded: bool = True


class Timeline:
    """A timeline holds the reads, edits and unrecorded steps on the branch that ends at `leaf`."""

    def __init__(self, session: Session, leaf: Entry, canonical: Callable[[str], str] = lambda file: file) -> None:
        """`canonical` must return one path for a file that the session knew under several."""
        self.session = session
        self.path = session.path_to(leaf)
        self.positions = {entry: position for position, entry in enumerate(self.path)}
        self.unrecorded_steps: list[UnrecordedStep] = []
        self.files: dict[str, str] = {}
        """This maps the key of each file that was read or changed to its path."""
        self._canonical = canonical
        self._edits: list[tuple[int, Edit]] = []
        self._events: dict[str, list[Event]] = {}
        self._reads: dict[str, list[Invocation]] = {}
        self._prompts = [position for position, entry in enumerate(self.path) if entry.kind is Kind.USER]
        for entry in self.path:
            self._add_entry(entry, leaf)
        self.unrecorded_steps.sort(key=_POSITION)

    def key(self, file: str) -> str:
        return path_key(self._canonical(file))

    @cached_property
    def times(self) -> list[float]:
        """Return the time of each position. The times never decrease, even if the clock was set back."""
        times: list[float] = []
        latest = self.session.head.created or 0.0
        for entry in self.path:
            time = self.session.message(entry).time
            if time is not None and (not times or time > latest):
                latest = time
            times.append(latest)
        return times

    def entry_at(self, position: int) -> Entry:
        """Return the entry at a position. A call with no result yet is just past the end, and gets the last entry."""
        return self.path[min(position, len(self.path) - 1)]

    def events(self, file: str) -> list[Event]:
        key = self.key(file)
        removals = (step for step in self.unrecorded_steps if step.succeeded and self._removes(step, file))
        events: list[Event] = [Snapshot(step.position, SnapshotSource.REMOVAL, None) for step in removals]
        events += self._moves_by_command(file)
        events += [*self._events.get(key, ()), *self._partial_reads(key)]
        return list(_with_excerpts_joined(sorted(events, key=_POSITION)))

    def edited_between(self, after: int, until: int) -> list[str]:
        edits = (edit for position, edit in self._edits if after < position <= until)
        keys = (self.key(file) for edit in edits for file in edit.files(self.session.head.cwd))
        return [self.files[key] for key in dict.fromkeys(keys)]

    def steps_between(self, after: int, until: int) -> list[UnrecordedStep]:
        steps = self.unrecorded_steps
        return steps[bisect_right(steps, after, key=_POSITION) : bisect_right(steps, until, key=_POSITION)]

    def has_prompt_between(self, after: int, until: int) -> bool:
        return bisect_right(self._prompts, after) < bisect_right(self._prompts, until)

    def risk(self, step: UnrecordedStep, file: str) -> Risk:
        effects = step.effects
        key = self.key(file)
        if self._matches(effects.written, key) or self._covers(effects.moved_or_removed, file):
            return Risk.WRITES
        was_edited = bisect_left(self._events.get(key, []), step.position, key=_POSITION) > 0
        if was_edited and self._covers(effects.reverted, file):
            return Risk.WRITES
        if not was_edited and self._matches(effects.reverted, key):
            return Risk.NAMES_FILE
        if self._covers(effects.formatted, file) or (effects.has_inline_code and file_name(file) in step.text):
            return Risk.NAMES_FILE
        return Risk.READ_ONLY if effects.is_read_only else Risk.RUNS_PROGRAM

    def edit_on_other_branch(self, file: str, after: int, until: int) -> Entry | None:
        """Find an edit of the file that was made on another branch between two positions of this one."""
        key = self.key(file)
        start = self.entry_at(after).index if after >= 0 else 0
        end = self.entry_at(until).index
        others = [entry for entry in self.session.entries[start:end] if entry not in self.positions]
        edits = edits_in(self.session, others)
        return next((edit.invocation.entry for edit in edits if self.key(edit.file) == key), None)

    def _removes(self, step: UnrecordedStep, file: str) -> bool:
        """Return True if the step removes the file. Removing a symlink leaves its target as it is."""
        return self._covers([path for path in step.effects.removed if not self._is_a_link(path)], file)

    def _is_a_link(self, path: str) -> bool:
        unresolved = resolve_path(f"./{file_name(path)}", self._canonical(resolve_path("..", path)))
        return self.key(path) != path_key(unresolved)

    def _moves_by_command(self, file: str) -> Iterator[MoveOrCopy]:
        for step in self.unrecorded_steps:
            for source, target in step.effects.renamed if step.succeeded else ():
                if self._covers([target], file):
                    origin = source + self._canonical(file)[len(self._canonical(target)) :]
                    yield MoveOrCopy(step.position, origin, FileEdit(file, moved_from=origin), is_by_a_command=True)

    def _matches(self, patterns: list[str], key: str) -> bool:
        keys = map(self.key, patterns)
        return any(pattern == key or ("*" in pattern and fnmatchcase(key, pattern)) for pattern in keys)

    def _covers(self, patterns: list[str], file: str) -> bool:
        key = self.key(file) if patterns else ""
        return self._matches(patterns, key) or any(is_inside_folder(key, self.key(folder)) for folder in patterns)

    def _add_entry(self, entry: Entry, leaf: Entry) -> None:
        session = self.session
        if entry.kind is Kind.SHELL and (run := session.message(entry).part(ShellRun)):
            effects = file_effects_of(commands_in(run.command), session.head.cwd)
            self._add_command(self.positions[entry], run.command, effects, succeeded=not entry.failed)
        for invocation in invocations(session, [entry], leaf=leaf):
            if invocation.result or not entry.dropped:
                self._add_call(invocation)
        if entry.trait is Trait.NESTED_CALLS and (outer := session.message(entry).result).unrecorded_calls is not None:
            self._add_tool(self.positions[entry], outer.tool)

    def _add_call(self, invocation: Invocation) -> None:
        call, cwd = invocation.call, self.session.head.cwd
        position = self.positions[invocation.result or invocation.entry]
        if not invocation.result and not invocation.is_nested:
            position += 1  # A call without a result may have run, but not before its reply was written.
        edits = edits_made(self.session, invocation) if call.effect in MAY_EDIT else []
        for edit in edits:
            self._add_edit(position, edit)
        if call.effect is Effect.SHELL:
            effects = (
                file_effects_of(commands_in(call.command), cwd) if call.command else FileEffects(is_read_only=False)
            )
            self._add_command(position, call.command or call.name, effects, succeeded=invocation.status is Status.OK)
        elif call.effect is Effect.READS and call.path and invocation.result and invocation.status is Status.OK:
            self._reads.setdefault(self._register_file(file_named(self.session, invocation)), []).append(invocation)
        elif call.effect is Effect.EDITS and not edits and invocation.status not in (Status.ERROR, Status.ABORTED):
            self._add_tool(position, call.name, file_named(self.session, invocation))
        elif call.effect in (Effect.UNKNOWN, Effect.DELEGATES) and not edits:
            self._add_tool(position, call.name)

    def _add_command(self, position: int, command: str, effects: FileEffects, *, succeeded: bool) -> None:
        self.unrecorded_steps.append(UnrecordedStep(position, command, effects, succeeded=succeeded))

    def _add_tool(self, position: int, name: str, file: str = "") -> None:
        effects = FileEffects(is_read_only=False, written=[file] if file else [])
        self.unrecorded_steps.append(UnrecordedStep(position, name, effects, is_a_command=False))

    def _add_edit(self, position: int, edit: Edit) -> None:
        file_edit = edit.file_edit
        if file_edit.kind is EditKind.DELETE and self._is_a_link(edit.file):
            return  # Deleting a symlink leaves its target as it is.
        events = self._events.setdefault(self._register_file(edit.file), [])
        self._edits.append((position, edit))
        if file_edit.original is not None:
            events.append(Snapshot(position, SnapshotSource.READ, file_edit.original))
        if file_edit.moved_from:
            origin = edit.files(self.session.head.cwd)[1]
            deletion = Snapshot(position, SnapshotSource.DELETION, None)
            self._events.setdefault(self._register_file(origin), []).append(deletion)
            events.append(MoveOrCopy(position, origin, file_edit))
        elif file_edit.kind is EditKind.DELETE:
            events.append(Snapshot(position, SnapshotSource.DELETION, None))
        elif file_edit.kind is EditKind.WRITE and (text := _written_text(file_edit)) is not None:
            events.append(Snapshot(position, SnapshotSource.WRITE, text))
        else:
            events.append(Patch(position, file_edit))

    def _register_file(self, file: str) -> str:
        key = self.key(file)
        self.files.setdefault(key, self._canonical(file))
        return key

    def _partial_reads(self, key: str) -> Iterator[PartialRead]:
        for read in self._reads.get(key, ()):
            if read.result and (excerpt := self.session.format.excerpt(read.call, self.session.raw(read.result))):
                yield PartialRead(self.positions[read.result], excerpt)


def agrees(event: Event, text: str | None) -> bool:
    """Return True if the file can have had this text when the event happened. None stands for a missing file."""
    if text is None:
        return isinstance(event, Snapshot) and event.text is None
    match event:
        case Snapshot(text=str(seen)):
            return plain_lines(seen) == plain_lines(text)
        case PartialRead():
            return matches_excerpt(event.excerpt, text)
        case Patch():
            result = apply_edit(event.edit, text)
            return result is not None and result.matches_diff
    return False


def apply_events(text: str | None, events: Iterable[Event]) -> str | None:
    """Return the text after the recorded writes, deletions and edits. An edit that does not apply is skipped."""
    for event in events:
        if isinstance(event, Snapshot) and event.source in (SnapshotSource.WRITE, SnapshotSource.DELETION):
            text = event.text
        elif isinstance(event, Patch) and text is not None and (result := apply_edit(event.edit, text)):
            text = result.text
    return text


def _written_text(edit: FileEdit) -> str | None:
    if edit.replacements:
        return edit.replacements[0].new
    result = apply_edit(edit, "")
    return result.text if result else None


def _with_excerpts_joined(events: list[Event]) -> Iterator[Event]:
    """Replace consecutive partial reads that cover a file from its first line to its last with one snapshot."""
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
