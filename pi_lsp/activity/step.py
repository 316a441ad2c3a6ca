"""Derives the facts about one call. It needs no session, so the index and the features run the same code."""

from collections.abc import Callable, Iterator
from functools import cached_property
from typing import NamedTuple

from pi_lsp.activity.checks.checkers import Checkers, checkers_with
from pi_lsp.activity.checks.checks import Check, checks_of, may_run_checks
from pi_lsp.activity.commits import Commit, commits_made, commits_seen, may_commit
from pi_lsp.activity.edits.edits import edits_carried_out
from pi_lsp.activity.failures import Cause, Failure, excuse_for, failure_of_commands, failure_of_tool, refusal_in
from pi_lsp.activity.file_events import FileEvent, FileEventKind
from pi_lsp.activity.goals import ANY_FILE, goal_of, goals_met_by, goals_met_in_files, is_work, perhaps, text_goals
from pi_lsp.activity.shell.commands import Command
from pi_lsp.activity.shell.endings import Endings, endings_of
from pi_lsp.activity.shell.following import commands_in
from pi_lsp.activity.shell.moves import moves_of
from pi_lsp.activity.shell.writes import writes_of
from pi_lsp.base.paths import resolve_path
from pi_lsp.session import Call, Message, Status
from pi_lsp.session.message import MAY_EDIT, EditKind, Effect, FileEdit, ShellRun

_EXIT_OK = {Status.OK: True, Status.ERROR: False}
_COMPUTED_COMMAND = Command(("script",))
"""This stands for a command that a script put together, so that the log does not have it."""
_EVENT_KINDS = {
    EditKind.EDIT: FileEventKind.EDITED,
    EditKind.WRITE: FileEventKind.WRITTEN,
    EditKind.DELETE: FileEventKind.DELETED,
}


class Place(NamedTuple):
    """Where a step is in its log, by the indexes of entries."""

    entry: int
    """This is the reply that made the call. For a nested call or the user's command, it is `result`."""
    number: int
    """This is the call's position among those of that entry."""
    result: int | None


class Step:
    """A tool call, a call nested in a script, or a command of the user. Each kind of fact is derived on first use."""

    def __init__(
        self,
        call: Call,
        status: Status,
        place: Place,
        cwd: str,
        read: Callable[[int], Message],
        path: str = "",
        checkers: Checkers | None = None,
    ) -> None:
        """`read` gives the message of an entry. `path` is the call's, if the tool took it for another spelling."""
        self.call = call
        self.status = status
        self.place = place
        self.cwd = cwd
        self._read = read
        self._path = path or call.path
        self._checkers = checkers or checkers_with(())

    @property
    def time(self) -> float | None:
        return self._read(self.place.entry).time

    @cached_property
    def result(self) -> Message | None:
        """Return the message with the outcome. For a nested call it is the script's, with the output of all calls."""
        return None if self.place.result is None else self._read(self.place.result)

    @cached_property
    def output(self) -> str:
        return self.result.output if self.result else ""

    @property
    def is_nested(self) -> bool:
        return bool(self.call.status)

    @cached_property
    def commands(self) -> tuple[Command, ...]:
        return commands_in(self.call.command) if self.call.command else ()

    @cached_property
    def edits(self) -> list[FileEdit]:
        """Return the edits that were carried out, with their text."""
        if self.call.effect not in MAY_EDIT:
            return []
        reported = self.result.result.edits if self.result and not self.is_nested else ()
        return edits_carried_out(self.call, self.status, reported, self.cwd, self._path)

    @cached_property
    def files(self) -> list[FileEvent]:
        """Return the file events. A command's are what it does if it succeeds."""
        if self.call.effect is Effect.READS:
            was_read = self._path and self.status is Status.OK
            return [FileEvent(FileEventKind.READ, resolve_path(self._path, self.cwd))] if was_read else []
        by_commands = (event for command in self.commands for event in file_events_of(command, self.cwd))
        return [*map(self._event_of, self.edits), *by_commands]

    @cached_property
    def commits(self) -> list[Commit]:
        """Return the commits that it made or attempted."""
        if not may_commit(self.commands):
            return []
        return commits_made(self.commands, self.output, exit_ok=self.status is Status.OK)

    @property
    def commits_seen(self) -> Iterator[Commit]:
        return commits_seen(self.commands, self.output)

    @property
    def checks(self) -> list[Check]:
        """Return the runs of tests, builds and linters, except any that were stopped, mistyped or meant to fail."""
        found = []
        for command, check in self._runs.items():
            if command not in self._excuses:
                found.append(check)
            elif self._excuses[command] is Cause.MISTYPED and check.parts.passed_places:
                found.append(check._replace(passed=None))  # only one of its packages was mistyped
        return found

    @cached_property
    def failure(self) -> Failure | None:
        """Say what failed, whatever the status claims. If that is more than the checks, describe the rest."""
        if self._refusal:
            return self._refusal
        if self.call.effect is not Effect.SHELL:
            has_failed = self.status is Status.ERROR
            return failure_of_tool(self.call, self._own_output, self.cwd) if has_failed else None
        if not self._is_worth_reading:
            return None
        has_ended = self.status is not Status.UNFINISHED
        other = failure_of_commands(self._endings, self._runs, exit_ok=_EXIT_OK.get(self.status)) if has_ended else None
        if other and not other.cause.is_harmless:
            return other
        if failed := [check for check in self.checks if check.passed is False]:
            return Failure(Cause.CHECK, "".join(failed[0].lines[-1:]))
        for command, cause in self._excuses.items():
            if self._runs[command].passed is False:
                return Failure(cause, "".join(self._runs[command].lines[-1:]))
        return other

    @property
    def goals_met(self) -> Iterator[str]:
        """Yield what it achieved, in the terms of `Failure.goals`."""
        if self.status in (Status.NONE, Status.UNFINISHED):
            yield from (perhaps(goal_of(command)) for command in self.commands)
            return
        if self._refusal:
            return
        if self.call.effect is not Effect.SHELL:
            yield from goals_met_in_files(self.files)
            yield from text_goals(self.edits)
            yield from [f"call {self.call.name}"] if self.status is Status.OK else ()
            yield from [ANY_FILE] if self.call.effect is Effect.DELEGATES else ()
            return
        failed = {command for command, check in self._runs.items() if not check.passed}
        unmet = self.failure.goals if self.failure else ()
        if self.failure and self.failure.cause is Cause.NOTHING_TO_DO:
            yield from unmet
        for command, _, _, succeeded, is_suspect in self._endings.endings:
            may_have_failed = succeeded is False or command in failed or goal_of(command) in unmet
            if succeeded or not (may_have_failed or (is_suspect and not failed)):
                yield from goals_met_by(command)
                yield from goals_met_in_files(file_events_of(command, self.cwd))

    @cached_property
    def _refusal(self) -> Failure | None:
        if self.status not in (Status.ERROR, Status.ABORTED):
            return None
        return refusal_in(self._own_output, was_aborted=self.status is Status.ABORTED)

    @property
    def _own_output(self) -> str:
        """A script prints what it likes, so its output cannot say why one of its calls failed."""
        return "" if self.is_nested and len(self.result.result.nested if self.result else ()) > 1 else self.output

    @cached_property
    def _is_worth_reading(self) -> bool:
        """Most commands end here, with their output unread."""
        if self.call.effect is not Effect.SHELL or self._refusal or self.status in (Status.NONE, Status.ABORTED):
            return False
        commands = self._commands_or_computed
        has_hidden_work = len(commands) > 1 and any(is_work(goal_of(command)) for command in commands)
        return self.status is Status.ERROR or has_hidden_work or may_run_checks(commands, self._checkers)

    @property
    def _commands_or_computed(self) -> tuple[Command, ...]:
        return self.commands if self.call.command or not self.is_nested else (_COMPUTED_COMMAND,)

    @cached_property
    def _endings(self) -> Endings:
        return endings_of(
            self._commands_or_computed, self.output if self._is_worth_reading else "", _EXIT_OK.get(self.status)
        )

    @cached_property
    def _runs(self) -> dict[Command, Check]:
        if not self._is_worth_reading:
            return {}
        siblings = self.result.result.nested if self.is_nested and self.result else ()
        others = [command for call in siblings if call != self.call for command in commands_in(call.command)]
        is_own = not self.is_nested and self.status is not Status.UNFINISHED
        runs = checks_of(self._endings, self.cwd, self._checkers, None if is_own else others)
        if self.status is Status.UNFINISHED:  # the output so far can show a failure, but no pass
            return {command: check._replace(passed=None) if check.passed else check for command, check in runs.items()}
        return runs

    @cached_property
    def _excuses(self) -> dict[Command, Cause]:
        commands = self._commands_or_computed
        causes = {command: excuse_for(command, check, commands, self.output) for command, check in self._runs.items()}
        return {command: cause for command, cause in causes.items() if cause}

    def _event_of(self, edit: FileEdit) -> FileEvent:
        path = resolve_path(edit.path, self.cwd)
        if edit.moved_from:
            return FileEvent(FileEventKind.MOVED, path, origin=resolve_path(edit.moved_from, self.cwd))
        return FileEvent(_EVENT_KINDS[edit.kind], path)


def file_events_of(command: Command, cwd: str) -> list[FileEvent]:
    if command.only_reads and not command.output_file:
        return []
    return [*moves_of(command, cwd), *writes_of(command, cwd)]


def users_step(
    run: ShellRun, index: int, cwd: str, read: Callable[[int], Message], checkers: Checkers | None = None
) -> Step:
    """Make a step of a command that the user ran."""
    status = Status.ABORTED if run.cancelled else Status.ERROR if run.exit_code else Status.OK
    return Step(
        Call("", "", None, Effect.SHELL, command=run.command),
        status,
        Place(index, 0, index),
        cwd,
        read,
        checkers=checkers,
    )
