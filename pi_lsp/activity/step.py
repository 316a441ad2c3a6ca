"""Derives the facts about one call. It needs no session, so the index and the features run the same code."""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property, lru_cache
from typing import NamedTuple

from pi_lsp.activity.branches import Branch, branches_in
from pi_lsp.activity.checks.checkers import Checkers, checkers_with
from pi_lsp.activity.checks.checks import Check
from pi_lsp.activity.commits import Commit, commits_made, commits_seen, may_commit
from pi_lsp.activity.edits.edits import edits_carried_out
from pi_lsp.activity.failures import Failure, failure_of_tool, refusal_in
from pi_lsp.activity.file_events import FileEvent, FileEventKind
from pi_lsp.activity.goals import ANY_FILE, goal_of, goals_met_by, goals_met_in_files, perhaps, text_goals
from pi_lsp.activity.shell.commands import Command
from pi_lsp.activity.shell.following import commands_in
from pi_lsp.activity.shell.moves import moves_of
from pi_lsp.activity.shell.writes import writes_of
from pi_lsp.activity.shell_result import ShellResult
from pi_lsp.base.paths import resolve_path
from pi_lsp.session import Call, Message, Status
from pi_lsp.session.message import MAY_EDIT, EditKind, Effect, FileEdit, ShellRun

_COMPUTED_COMMAND = Command(("script",))
"""This stands for a command that a script put together, so that the log does not have it."""
_LONGEST_CALL_SECONDS = 600  # any longer, and it probably waited for a person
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
        self.path = path or call.path
        self._checkers = checkers or checkers_with(())

    @property
    def time(self) -> float | None:
        return self._read(self.place.entry).time

    @property
    def tokens(self) -> int:
        """Return the call's share of the tokens of the request that made it."""
        reply = self._read(self._reply_index)
        return reply.usage.tokens // max(1, len(reply.calls)) if reply.usage else 0

    @property
    def seconds(self) -> float:
        """Return the call's share of the time that was lost: making the request, and running the call."""
        start = self._read(max(0, self._reply_index - 1)).time
        # A call that succeeded on the whole may have run long for good reasons.
        end = self.result.time if self.result and self.status is Status.ERROR else self._read(self._reply_index).time
        if start is None or end is None:
            return 0
        return min(max(0, end - start), _LONGEST_CALL_SECONDS) / max(1, len(self._read(self._reply_index).calls))

    @property
    def _reply_index(self) -> int:
        return max(0, self.place.entry - 1) if self.is_nested else self.place.entry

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

    @property
    def has_siblings(self) -> bool:
        return bool(self._siblings)

    @cached_property
    def commands(self) -> tuple[Command, ...]:
        return commands_in(self.call.command) if self.call.command else ()

    @cached_property
    def edits(self) -> list[FileEdit]:
        """Return the edits that were carried out, with their text."""
        if self.call.effect not in MAY_EDIT:
            return []
        reported = self.result.result.edits if self.result and not self.is_nested else ()
        return edits_carried_out(self.call, self.status, reported, self.cwd, self.path)

    @cached_property
    def files(self) -> list[FileEvent]:
        """Return the file events. A command's are what it does if it succeeds."""
        if self.call.effect is Effect.READS:
            was_read = self.path and self.status is Status.OK
            return [FileEvent(FileEventKind.READ, resolve_path(self.path, self.cwd))] if was_read else []
        by_commands = (event for command in self.commands for event in file_events_of(command, self.cwd))
        return [*map(self._event_of, self.edits), *by_commands]

    @cached_property
    def commits(self) -> list[Commit]:
        """Return the commits that it made or attempted."""
        if not may_commit(self.commands):
            return []
        return commits_made(self.commands, self.output, exit_ok=self.status is Status.OK)

    @property
    def branches(self) -> list[Branch]:
        if not any(command.git_verb for command in self.commands):
            return []
        return branches_in(self.commands, self.output, exit_ok=self.status is Status.OK)

    @property
    def commits_seen(self) -> Iterator[Commit]:
        return commits_seen(self.commands, self.output)

    @property
    def checks(self) -> list[Check]:
        """Return the runs of tests, builds and linters, except any that were stopped, mistyped or meant to fail."""
        return self._shell_result.checks if self._shell_result else []

    def checks_by(self, commands: Sequence[Command]) -> list[Check]:
        """Return those of its checks that these commands ran."""
        return self._shell_result.checks_by(commands) if self._shell_result else []

    @property
    def was_refused(self) -> bool:
        return self._refusal is not None

    @property
    def failure(self) -> Failure | None:
        if self._shell_result:
            return self._shell_result.failure
        if self._refusal or self.status is not Status.ERROR:
            return self._refusal
        return failure_of_tool(self.call, self._own_output, self.cwd)

    @property
    def goals_met(self) -> Iterator[str]:
        """Yield what it achieved, in the terms of `Failure.goals`."""
        if self.status in (Status.NONE, Status.UNFINISHED):
            yield from (perhaps(goal_of(command)) for command in self.commands)
        elif self._shell_result:
            for ending, has_succeeded in self._shell_result.attempts():
                yield from goals_met_by(ending.command) if has_succeeded else map(perhaps, goals_met_by(ending.command))
                for command in (ending.command, *ending.filters):
                    yield from goals_met_in_files(file_events_of(command, self.cwd))
        elif self.edits or self.status is Status.OK:
            yield from goals_met_in_files(self.files)
            yield from text_goals(self.edits)
            yield f"call {self.call.name}"
            if self.call.effect is Effect.DELEGATES:
                yield ANY_FILE

    @cached_property
    def _shell_result(self) -> ShellResult | None:
        if self.call.effect is not Effect.SHELL or self.status is Status.NONE or self._refusal:
            return None
        commands = (_COMPUTED_COMMAND,) if self.is_nested and not self.call.command else self.commands
        others = [command for call in self._siblings for command in commands_in(call.command)]
        sharing = others if self.is_nested else None
        return ShellResult(commands, self.status, lambda: self.output, self.cwd, self._checkers, sharing)

    @cached_property
    def _refusal(self) -> Failure | None:
        if self.status not in (Status.ERROR, Status.ABORTED):
            return None
        return refusal_in(self._own_output, was_aborted=self.status is Status.ABORTED)

    @property
    def _own_output(self) -> str:
        """A script prints what it likes, so its output cannot say why one of several calls failed."""
        return "" if self._siblings else self.output

    @cached_property
    def _siblings(self) -> list[Call]:
        """Return the other calls of the script that made this one."""
        calls = self.result.result.nested if self.is_nested and self.result else ()
        return [call for call in calls if call != self.call]

    def _event_of(self, edit: FileEdit) -> FileEvent:
        path = resolve_path(edit.path, self.cwd)
        if edit.moved_from:
            return FileEvent(FileEventKind.MOVED, path, origin=resolve_path(edit.moved_from, self.cwd))
        return FileEvent(_EVENT_KINDS[edit.kind], path)


@lru_cache(64)  # several kinds of fact ask for those of one step
def file_events_of(command: Command, cwd: str) -> tuple[FileEvent, ...]:
    if command.only_reads and not command.output_file:
        return ()
    return (*moves_of(command, cwd), *writes_of(command, cwd))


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
