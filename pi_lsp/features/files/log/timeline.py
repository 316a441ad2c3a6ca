"""Put the facts of a session's record in the order in which they met the disk.

That is the order of the log, over all branches, because going back in a session's tree undoes no edit.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Callable
from functools import cache
from typing import NamedTuple

from pi_lsp.activity.commits import Commit
from pi_lsp.activity.record import Record
from pi_lsp.activity.shell.commands import Command
from pi_lsp.activity.shell.git_actions import GitAction
from pi_lsp.activity.shell.outcomes import Outcome, outcomes_of
from pi_lsp.activity.shell.results import Result, results_of
from pi_lsp.activity.step import Step, file_events_of
from pi_lsp.base.paths import file_name, is_windows_path, path_key, resolve_path
from pi_lsp.features.files.log.applying import apply_edit
from pi_lsp.features.files.log.command_risks import (
    changes_unnamed_files,
    is_replayed,
    lets_git_write,
    names_all_it_writes,
    suspicions_from,
)
from pi_lsp.features.files.log.events import (
    BEFORE_THE_SESSION,
    POSITION,
    Copy,
    Event,
    PartialRead,
    Patch,
    Risk,
    Snapshot,
    SnapshotSource,
    Suspicion,
    UnrecordedStep,
    is_whole,
)
from pi_lsp.features.files.log.git_reports import lists_all_changes, reports_among
from pi_lsp.features.files.log.path_patterns import EVERYWHERE, ByPattern
from pi_lsp.features.files.log.subagent_work import Subagents
from pi_lsp.session import Entry, Kind, Status, Trait
from pi_lsp.session.message import EditKind, Effect, FileEdit


class LoggedResult(NamedTuple):
    """What a command did. `is_sure` is False only for git, when it may have failed or stopped half way."""

    position: int
    result: Result
    step: Step
    is_sure: bool = True

    def suspicion(self, risk: Risk) -> Suspicion:
        return Suspicion(self.position, risk, UnrecordedStep(self.position, self.step.call.command))


class LoggedCommit(NamedTuple):
    """A commit that a step made or attempted."""

    position: int
    commit: Commit
    step: Step


class LoggedReport(NamedTuple):
    """A call's last `git status` or `git diff`. With `lists_all`, the call lists every changed file."""

    position: int
    folder: str
    step: Step
    lists_all: bool


class UnnamedEdit(NamedTuple):
    """A command or a subagent that may have changed files which it does not name. It ran in `folder`."""

    position: int
    text: str
    folder: str


class Jump(NamedTuple):
    """At `position`, the session went on from the entry that ended at `origin_position`, and left a branch."""

    position: int
    origin_position: int


class Timeline:
    """All that the log says about the disk. Each entry, edit and simple command has a position of its own."""

    def __init__(self, record: Record, canonical: Callable[[str], str], subagents: Subagents) -> None:
        """`canonical` must return one path for a file that the session knew under several."""
        self.session = record.session
        self.canonical = cache(canonical)
        self.key = cache(self._key)
        self.files: dict[str, str] = {}
        """This maps the key of each file that a tool read or changed to its path."""
        self.edits: list[tuple[int, str]] = []
        """These are the position and the file's key for each change by a tool."""
        self.results: list[LoggedResult] = []
        self.suspicions: ByPattern[Suspicion] = ByPattern()
        self.written: list[tuple[int, str]] = []
        """These are the position and the path or pattern of each suspicion that a command wrote there."""
        self.commits: list[LoggedCommit] = []
        self.jumps: list[Jump] = []
        self.commands: list[UnrecordedStep] = []
        self.other_tools: list[UnrecordedStep] = []
        self.not_replayed: list[UnrecordedStep] = []
        self.unnamed_edits: list[UnnamedEdit] = []
        self.reports: list[LoggedReport] = []
        self.end = BEFORE_THE_SESSION
        self._record = record
        self._subagents = subagents
        self._events: dict[str, list[Event]] = {}
        self._reads: dict[str, list[tuple[int, Step]]] = {}
        self._risks: dict[Risk, list[int]] = {Risk.RUNS_PROGRAM: [], Risk.USER_TURN: [], Risk.READ_ONLY: []}
        self._starts: list[int] = []
        self._ends: list[int] = []
        self._running: dict[str, Step] = {}
        self._entry_time = cache(self._read_time)
        self._add_entries()

    @property
    def prompts(self) -> list[int]:
        return self._risks[Risk.USER_TURN]

    def start_of(self, entry: Entry) -> int:
        return self._starts[entry.index]

    def end_of(self, entry: Entry) -> int:
        return self._ends[entry.index]

    def entry_at(self, position: int) -> Entry:
        return self.session.entries[max(0, bisect_right(self._starts, position) - 1)]

    def time_at(self, position: int) -> float:
        return self._entry_time(self.entry_at(position).index)

    def position_at(self, time: float) -> int:
        """Return the start of the first entry that was written at that time or later."""
        if time <= self._entry_time(0):
            return BEFORE_THE_SESSION
        index = bisect_left(range(len(self._starts)), time, key=self._entry_time)
        return self._starts[index] if index < len(self._starts) else self.end + 1

    def duration_of(self, step: Step) -> tuple[int, float]:
        """Return the times between which the step ran. The start is in whole seconds, as git's times are."""
        return int(self._entry_time(step.place.entry)), self._entry_time(self._record.entry_of(step).index)

    def tool_events(self, key: str) -> list[Event]:
        """Return what tools read and changed. A read's text is taken from the log only now."""
        events = self._events.get(key, [])
        for position, step in self._reads.pop(key, ()):
            if excerpt := self.session.format.excerpt(step.call, self.session.raw(self._record.entry_of(step))):
                events.append(PartialRead(position, excerpt))
        events.sort(key=POSITION)
        return events

    def edited_between(self, after: int, until: int) -> list[str]:
        edits = self.edits[bisect_left(self.edits, (after + 1,)) : bisect_left(self.edits, (until + 1,))]
        return list(dict.fromkeys(self.files[key] for _, key in edits))

    def risk_between(self, after: int, until: int) -> Risk:
        """Return the risk that the steps between two positions hold for a file that they do not name."""
        for risk, positions in self._risks.items():
            if bisect_right(positions, after) < bisect_right(positions, until):
                return risk
        return Risk.NONE

    def is_a_link(self, path: str) -> bool:
        unresolved = resolve_path(f"./{file_name(path)}", self.canonical(resolve_path("..", path)))
        return path_key(self.canonical(path)) != path_key(unresolved)

    def _key(self, file: str) -> str:
        key = path_key(self.canonical(file))
        return key.replace("\\", "/") if is_windows_path(key) else key

    def _read_time(self, index: int) -> float:
        times = (self.session.message(self.session.entries[earlier]).time for earlier in range(index, -1, -1))
        return next(filter(None, times), self.session.head.created or 0.0)

    def _next_position(self) -> int:
        self.end += 1
        return self.end

    def _add_entries(self) -> None:
        session = self.session
        unanswered: list[Step] = []
        for entry in session.entries:
            self._starts.append(self._next_position())
            parent = session.parent(entry)
            if parent and parent.index < entry.index - 1:
                self.jumps.append(Jump(self.end, self._ends[parent.index]))
            if entry.kind in (Kind.USER, Kind.BRANCH_SUMMARY):
                self.prompts.append(self.end)
            steps = [] if self._is_a_repetition(entry) else self._record.steps_at(entry)
            for step in [*unanswered, *(step for step in steps if step.place.result is not None)]:
                self._add_step(step)
            unanswered = [step for step in steps if step.place.result is None]  # They may have run after this entry.
            if entry.trait is Trait.NESTED_CALLS:
                outer = session.message(entry).result
                if outer.unrecorded_calls is not None:
                    self._add_tool(outer.tool)
            self._ends.append(self.end)
        for step in unanswered:
            self._add_step(step)

    def _is_a_repetition(self, entry: Entry) -> bool:
        """Detect an entry that the log has twice, whose call ran only once."""
        later = self.session.get(entry.id) if entry.id in self.session.tree.repeated_ids else None
        return later is not None and later is not entry and self.session.message(later) == self.session.message(entry)

    def _add_step(self, step: Step) -> None:
        effect = step.call.effect
        if effect is Effect.SHELL:
            self._add_shell_step(step)
        elif effect is Effect.READS:
            for read in step.files if not step.is_nested else ():
                self._reads.setdefault(self._register(read.path), []).append((self._next_position(), step))
        elif step.edits:
            for edit in step.edits:
                self._add_edit(edit)
        elif effect is Effect.EDITS and step.status not in (Status.ERROR, Status.ABORTED):
            self._add_tool(step.call.name, resolve_path(step.path, step.cwd) if step.path else "")
        elif effect is Effect.DELEGATES:
            self._add_subagents(step)
        elif effect is Effect.UNKNOWN:
            self._add_tool(step.call.name)

    def _add_subagents(self, step: Step) -> None:
        """Replay their edits. These change the disk, but are not among the session's own."""
        work, own_edits = self._subagents(step), len(self.edits)
        for inner in work.steps:
            for edit in inner.edits:
                origin = edit.moved_from and resolve_path(edit.moved_from, inner.cwd)
                self._add_edit(edit._replace(path=resolve_path(edit.path, inner.cwd), moved_from=origin))
            for command in inner.commands:
                self._next_position()
                self._add_suspicions(inner, command)
        del self.edits[own_edits:]
        self._add_tool(step.call.name)
        if work.is_partial:
            self.unnamed_edits.append(UnnamedEdit(self.end, step.call.name, step.cwd))

    def _add_tool(self, name: str, file: str = "") -> None:
        step = UnrecordedStep(self._next_position(), name, is_a_command=False)
        self.other_tools.append(step)
        self.not_replayed.append(step)
        self._risks[Risk.RUNS_PROGRAM].append(step.position)
        if file:
            self._suspect(file, Suspicion(step.position, Risk.WRITES, step))

    def _add_edit(self, edit: FileEdit) -> None:
        file = resolve_path(edit.path, self.session.head.cwd)
        if edit.kind is EditKind.DELETE and self.is_a_link(file):
            return  # Deleting a symlink leaves its target as it is.
        if edit.moved_from:
            origin = resolve_path(edit.moved_from, self.session.head.cwd)
            position = self._next_position()
            self._add_change(file, Copy(position, SnapshotSource.WRITE, origin, position - 1))
            if self.key(origin) != self.key(file):
                self._add_change(origin, Snapshot(position, SnapshotSource.DELETION, None))
        elif edit.original is not None:
            original = Snapshot(self._next_position(), SnapshotSource.READ, edit.original)
            self._events[self._register(file)].append(original)
        change = _change_by(edit, self._next_position())
        if is_whole(change) or edit.replacements or edit.diff or not edit.moved_from:
            self._add_change(file, change)

    def _add_change(self, file: str, change: Event) -> None:
        key = self._register(file)
        self._events[key].append(change)
        self.edits.append((change.position, key))

    def _register(self, file: str) -> str:
        key = self.key(file)
        if key not in self.files:
            self.files[key] = self.canonical(file)
            self._events[key] = []
        return key

    def _add_shell_step(self, step: Step) -> None:
        text = step.call.command
        first = self._running.pop(text, None)
        is_a_poll = first is not None and (first.call.name != step.call.name or step.is_nested)
        if step.status is Status.UNFINISHED:
            self._running[text] = first if first and is_a_poll else step
        if is_a_poll:
            self._add_poll(step)
        elif not all(self._add_commands(step)) or not step.commands:
            self.not_replayed.append(UnrecordedStep(self._next_position(), text or step.call.name))
            if not step.commands:
                self._risks[Risk.RUNS_PROGRAM].append(self.end)
        self.commands.append(UnrecordedStep(self.end, text))

    def _add_poll(self, step: Step) -> None:
        """A poll repeats the command that it waits for. Only its output is new."""
        only_reads = all(command.only_reads for command in step.commands)
        self._risks[Risk.READ_ONLY if only_reads else Risk.RUNS_PROGRAM].append(self._next_position())
        self.commits += (LoggedCommit(self.end, commit, step) for commit in step.commits if _is_own(commit, step))

    def _add_commands(self, step: Step) -> list[bool]:
        """Add each command, and say for each whether all that it did to files is known."""
        commits = [commit for commit in step.commits if _is_own(commit, step)]
        results = [results_of(command, step.call.command, step.cwd) for command in step.commands]
        if step.status in (Status.NONE, Status.ABORTED) or not any(results):
            outcomes = [Outcome.UNSURE] * len(results)
        else:
            outcomes = outcomes_of(step.commands, step.output, exit_ok=step.status is not Status.ERROR)
        shares_its_output = step.is_nested and step.result and len(step.result.result.nested) > 1
        reports = [] if shares_its_output else reports_among(step.commands)
        are_known = []
        for command, own_results, outcome in zip(step.commands, results, outcomes, strict=True):
            are_known.append(self._add_command(step, command, own_results, outcome))
            # What git restores or stashes depends on a repository that may not be at hand.
            git_writes = outcome is not Outcome.NO_EFFECT and any(map(lets_git_write, own_results))
            is_confined = (are_known[-1] and not git_writes) or names_all_it_writes(command)
            self._risks[Risk.READ_ONLY if is_confined else Risk.RUNS_PROGRAM].append(self.end)
            if reports and command is reports[-1] and outcome is not Outcome.NO_EFFECT:
                lists_all = step.status is Status.OK and any(lists_all_changes(one, step.output) for one in reports)
                self.reports.append(LoggedReport(self.end, resolve_path(command.folder, step.cwd), step, lists_all))
            if commits and command.git_verb == "commit":
                self.commits.append(LoggedCommit(self._next_position(), commits.pop(0), step))
        self.commits += (LoggedCommit(self._next_position(), commit, step) for commit in commits)
        return are_known

    def _add_command(self, step: Step, command: Command, results: list[Result], outcome: Outcome) -> bool:
        self._next_position()
        if outcome is Outcome.NO_EFFECT:
            return True
        has_succeeded = outcome is Outcome.TOOK_EFFECT
        actions = [result for result in results if isinstance(result, GitAction)]
        if results and (has_succeeded or actions == results):
            self.results += (LoggedResult(self._next_position(), result, step, has_succeeded) for result in results)
            return all(is_replayed(action, has_succeeded=has_succeeded) for action in actions)
        return not self._add_suspicions(step, command) and command.only_reads

    def _add_suspicions(self, step: Step, command: Command) -> bool:
        """Note what the command may have changed. Return True if it names any file."""
        events = file_events_of(command, step.cwd)
        unrecorded = UnrecordedStep(self.end, step.call.command)
        for event in events:
            for path, suspicion in suspicions_from(event, command, unrecorded):
                self._suspect(path, suspicion)
        if changes_unnamed_files(command):
            text = step.call.command if command.before == "|" else command.typed
            self.unnamed_edits.append(UnnamedEdit(self.end, text, resolve_path(command.folder, step.cwd)))
        return bool(events)

    def _suspect(self, path: str, suspicion: Suspicion) -> None:
        self.suspicions.add(EVERYWHERE if path == "*" else self.key(path), suspicion)
        if suspicion.risk >= Risk.MAY_WRITE:
            self.written.append((suspicion.position, path))


def _is_own(commit: Commit, step: Step) -> bool:
    """Rule out the attempt of a merge or a rebase, which is followed as a move of HEAD."""
    return bool(commit.hash) or any(command.git_verb == "commit" for command in step.commands)


def _change_by(edit: FileEdit, position: int) -> Event:
    if edit.kind is EditKind.DELETE:
        return Snapshot(position, SnapshotSource.DELETION, None)
    if edit.kind is EditKind.WRITE and edit.replacements:
        return Snapshot(position, SnapshotSource.WRITE, edit.replacements[0].new)
    if edit.kind is EditKind.WRITE and (written := apply_edit(edit, "")):
        return Snapshot(position, SnapshotSource.WRITE, written.text)
    return Patch(position, edit)
