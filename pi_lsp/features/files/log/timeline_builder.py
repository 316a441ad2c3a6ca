"""Go through a session's record once, and put each fact on the timeline."""

from collections.abc import Callable

from pi_lsp.activity.commits import Commit
from pi_lsp.activity.record import Record
from pi_lsp.activity.shell.commands import Command
from pi_lsp.activity.shell.git_actions import GitAction
from pi_lsp.activity.shell.outcomes import Outcome, outcomes_of
from pi_lsp.activity.shell.results import Output, Result, results_of
from pi_lsp.activity.step import Step, file_events_of
from pi_lsp.base.paths import resolve_path
from pi_lsp.features.files.log.applying import apply_edit
from pi_lsp.features.files.log.background import delayed_commands
from pi_lsp.features.files.log.command_risks import (
    changes_unnamed_files,
    is_replayed,
    lets_git_write,
    names_all_it_writes,
    suspicions_from,
)
from pi_lsp.features.files.log.events import (
    Copy,
    Event,
    Patch,
    Risk,
    Snapshot,
    SnapshotSource,
    Suspicion,
    UnrecordedStep,
    is_whole,
)
from pi_lsp.features.files.log.git_reports import lists_all_changes, reports_among
from pi_lsp.features.files.log.path_patterns import EVERYWHERE
from pi_lsp.features.files.log.subagent_work import Subagents
from pi_lsp.features.files.log.timeline import Jump, LoggedCommit, LoggedReport, LoggedResult, Timeline, UnnamedEdit
from pi_lsp.session import Entry, Kind, Status, Trait
from pi_lsp.session.message import EditKind, Effect, FileEdit


def timeline_of(record: Record, canonical: Callable[[str], str], subagents: Subagents) -> Timeline:
    timeline = Timeline(record, canonical)
    _Builder(timeline, record, subagents).add_entries()
    return timeline


class _Builder:
    def __init__(self, timeline: Timeline, record: Record, subagents: Subagents) -> None:
        self._timeline = timeline
        self._record = record
        self._subagents = subagents
        self._running: dict[str, Step] = {}

    def _next_position(self) -> int:
        self._timeline.end += 1
        return self._timeline.end

    def add_entries(self) -> None:
        session = self._record.session
        unanswered: list[Step] = []
        for entry in session.entries:
            self._timeline.starts.append(self._next_position())
            parent = session.parent(entry)
            if parent and parent.index < entry.index - 1:
                self._timeline.jumps.append(Jump(self._timeline.end, self._timeline.ends[parent.index]))
            if entry.kind in (Kind.USER, Kind.BRANCH_SUMMARY):
                self._timeline.prompts.append(self._timeline.end)
            steps = [] if self._is_a_repetition(entry) else self._record.steps_at(entry)
            for step in [*unanswered, *(step for step in steps if step.place.result is not None)]:
                self._add_step(step)
            unanswered = [step for step in steps if step.place.result is None]  # They may have run after this entry.
            if entry.trait is Trait.NESTED_CALLS:
                outer = session.message(entry).result
                if outer.unrecorded_calls is not None:
                    self._add_tool(outer.tool)
            self._timeline.ends.append(self._timeline.end)
        for step in unanswered:
            self._add_step(step)

    def _is_a_repetition(self, entry: Entry) -> bool:
        """Detect an entry that the log has twice, whose call ran only once."""
        later = self._record.session.get(entry.id) if entry.id in self._record.session.tree.repeated_ids else None
        return (
            later is not None
            and later is not entry
            and self._record.session.message(later) == self._record.session.message(entry)
        )

    def _add_step(self, step: Step) -> None:
        effect = step.call.effect
        if effect is Effect.SHELL:
            self._add_shell_step(step)
        elif effect is Effect.READS:
            for read in step.files if not step.is_nested else ():
                key = self._register(self._through_links(read.path))
                self._timeline.reads.setdefault(key, []).append((self._next_position(), step))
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
        work, own_edits = self._subagents(step), len(self._timeline.edits)
        for inner in work.steps:
            for edit in inner.edits:
                origin = edit.moved_from and resolve_path(edit.moved_from, inner.cwd)
                self._add_edit(edit._replace(path=resolve_path(edit.path, inner.cwd), moved_from=origin))
            for command in inner.commands:
                self._next_position()
                self._add_suspicions(inner, command)
        del self._timeline.edits[own_edits:]
        self._add_tool(step.call.name)
        if work.is_partial:
            self._timeline.unnamed_edits.append(UnnamedEdit(self._timeline.end, step.call.name, step.cwd))

    def _add_tool(self, name: str, file: str = "") -> None:
        step = UnrecordedStep(self._next_position(), name)
        self._timeline.other_tools.append(step)
        self._timeline.not_replayed.append(step)
        self._timeline.risks[Risk.RUNS_PROGRAM].append(step.position)
        if file:
            self._suspect(file, Suspicion(step.position, Risk.WRITES, step))

    def _add_edit(self, edit: FileEdit) -> None:
        file = resolve_path(edit.path, self._record.session.head.cwd)
        if edit.kind is EditKind.DELETE and self._timeline.is_a_link(file):
            return  # Deleting a symlink leaves its target as it is.
        if edit.kind is EditKind.DELETE:
            self._timeline.links.remove(file, self._timeline.end)
        file = self._through_links(file)
        if edit.moved_from:
            origin = resolve_path(edit.moved_from, self._record.session.head.cwd)
            position = self._next_position()
            self._add_change(file, Copy(position, SnapshotSource.WRITE, origin, position - 1))
            if self._timeline.key(origin) != self._timeline.key(file):
                self._add_change(origin, Snapshot(position, SnapshotSource.DELETION, None))
        elif edit.original is not None:
            original = Snapshot(self._next_position(), SnapshotSource.READ, edit.original)
            self._timeline.changes[self._register(file)].append(original)
        change = _change_by(edit, self._next_position())
        if is_whole(change) or edit.replacements or edit.diff or not edit.moved_from:
            self._add_change(file, change)

    def _through_links(self, file: str) -> str:
        return self._timeline.links.followed(file, self._timeline.end)

    def _add_change(self, file: str, change: Event) -> None:
        key = self._register(file)
        self._timeline.changes[key].append(change)
        self._timeline.edits.append((change.position, key))

    def _register(self, file: str) -> str:
        key = self._timeline.key(file)
        if key not in self._timeline.files:
            self._timeline.files[key] = self._timeline.canonical(file)
            self._timeline.changes[key] = []
        return key

    def _add_shell_step(self, step: Step) -> None:
        text = step.call.command
        first = self._running.pop(text, None)
        is_a_poll = first is not None and (first.call.name != step.call.name or step.is_nested)
        if step.status is Status.UNFINISHED:
            self._running[text] = first if first and is_a_poll else step
        if first and is_a_poll:
            self._add_poll(step, first)
        elif not all(self._add_commands(step)) or not step.commands:
            self._timeline.not_replayed.append(UnrecordedStep(self._next_position(), text or step.call.name))
            if not step.commands:
                self._timeline.risks[Risk.RUNS_PROGRAM].append(self._timeline.end)
        self._timeline.commands.append(UnrecordedStep(self._timeline.end, text))
        self._add_background_writes(step)

    def _add_background_writes(self, step: Step) -> None:
        """A `&` may apply to a whole block, so every command before it counts."""
        last = max((number for number, command in enumerate(step.commands) if command.after == "&"), default=-1)
        for command in step.commands[: last + 1]:
            for event in file_events_of(command, step.cwd):
                pattern = EVERYWHERE if event.path == "*" else self._timeline.key(event.path)
                self._timeline.background_writes.add(pattern, self._timeline.end)

    def _add_poll(self, step: Step, first: Step) -> None:
        """A poll repeats the command that it waits for. Only its output is new, and the end of what was delayed."""
        if step.status is Status.OK and step.commands == first.commands and (delayed := delayed_commands(first)):
            outcomes = outcomes_of(step.commands, step.output, exit_ok=True)
            for number in sorted(delayed):
                command = step.commands[number]
                self._add_command(step, command, results_of(command, step.call.command, step.cwd), outcomes[number])
        only_reads = all(command.only_reads for command in step.commands)
        self._timeline.risks[Risk.READ_ONLY if only_reads else Risk.RUNS_PROGRAM].append(self._next_position())
        self._timeline.commits += (
            LoggedCommit(self._timeline.end, commit, step) for commit in step.commits if _is_own(commit, step)
        )

    def _add_commands(self, step: Step) -> list[bool]:
        """Add each command, and say for each whether all that it did to files is known."""
        commits = [commit for commit in step.commits if _is_own(commit, step)]
        results = [results_of(command, step.call.command, step.cwd) for command in step.commands]
        if step.status in (Status.NONE, Status.ABORTED) or not any(results):
            outcomes = [Outcome.UNSURE] * len(results)
        else:
            outcomes = outcomes_of(step.commands, step.output, exit_ok=step.status is not Status.ERROR)
            for number in delayed_commands(step):
                outcomes[number] = Outcome.UNSURE
        shares_its_output = step.is_nested and step.result and len(step.result.result.nested) > 1
        reports = [] if shares_its_output else reports_among(step.commands)
        are_known = []
        for command, own_results, outcome in zip(step.commands, results, outcomes, strict=True):
            are_known.append(self._add_command(step, command, own_results, outcome))
            # What git restores or stashes depends on a repository that may not be at hand.
            git_writes = outcome is not Outcome.NO_EFFECT and any(map(lets_git_write, own_results))
            is_confined = (are_known[-1] and not git_writes) or names_all_it_writes(command)
            self._timeline.risks[Risk.READ_ONLY if is_confined else Risk.RUNS_PROGRAM].append(self._timeline.end)
            if reports and command is reports[-1] and outcome is not Outcome.NO_EFFECT:
                lists_all = step.status is Status.OK and any(lists_all_changes(one, step.output) for one in reports)
                self._timeline.reports.append(
                    LoggedReport(self._timeline.end, resolve_path(command.folder, step.cwd), step, lists_all)
                )
            if commits and command.git_verb == "commit":
                self._timeline.commits.append(LoggedCommit(self._next_position(), commits.pop(0), step))
        self._timeline.commits += (LoggedCommit(self._next_position(), commit, step) for commit in commits)
        return are_known

    def _add_command(self, step: Step, command: Command, results: list[Result], outcome: Outcome) -> bool:
        self._next_position()
        if outcome is Outcome.NO_EFFECT:
            return True
        self._timeline.links.add_command(command, step, self._timeline.end)
        results = [
            one._replace(path=self._through_links(one.path)) if isinstance(one, Output) else one for one in results
        ]
        has_succeeded = outcome is Outcome.TOOK_EFFECT
        actions = [result for result in results if isinstance(result, GitAction)]
        if results and (has_succeeded or actions == results):
            self._timeline.results += (
                LoggedResult(self._next_position(), result, step, has_succeeded) for result in results
            )
            return all(is_replayed(action, has_succeeded=has_succeeded) for action in actions)
        return not self._add_suspicions(step, command) and command.only_reads

    def _add_suspicions(self, step: Step, command: Command) -> bool:
        """Note what the command may have changed. Return True if it names any file."""
        events = file_events_of(command, step.cwd)
        unrecorded = UnrecordedStep(self._timeline.end, step.call.command)
        for event in events:
            for path, suspicion in suspicions_from(event, command, unrecorded):
                for file in {path} if command.name == "ln" else {path, self._through_links(path)}:
                    self._suspect(file, suspicion)
        if changes_unnamed_files(command):
            text = step.call.command if command.before == "|" else command.typed
            self._timeline.unnamed_edits.append(
                UnnamedEdit(self._timeline.end, text, resolve_path(command.folder, step.cwd))
            )
        return bool(events)

    def _suspect(self, path: str, suspicion: Suspicion) -> None:
        self._timeline.suspicions.add(EVERYWHERE if path == "*" else self._timeline.key(path), suspicion)
        if suspicion.risk >= Risk.MAY_WRITE:
            self._timeline.written.append((suspicion.position, path))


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
