"""Reads what the commands of one call came to: their checks, their failure and what they achieved."""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property

from pi_lsp.activity.checks.checkers import Checkers
from pi_lsp.activity.checks.checks import Check, checks_of, may_run_checks
from pi_lsp.activity.failures import Cause, Failure, excuse_for, failure_of_commands
from pi_lsp.activity.goals import exact_goal_of, goal_of, is_work
from pi_lsp.activity.shell.commands import Command
from pi_lsp.activity.shell.endings import Ending, endings_of
from pi_lsp.base.patterns import lazy_regex
from pi_lsp.session import Status

_EXIT_OK = {Status.OK: True, Status.ERROR: False}
_REPORTS_SUCCESS = lazy_regex(
    r"(?im)files? changed| -> |success|up.to.date|^https?://|\b(?:added|installed) \d|\bdone\b"
)


class ShellResult:
    """The result of some shell text. If a script ran it, `sharing` has the other commands whose output is mixed in."""

    def __init__(
        self,
        commands: Sequence[Command],
        status: Status,
        read_output: Callable[[], str],
        cwd: str,
        checkers: Checkers,
        sharing: Sequence[Command] | None,
    ) -> None:
        self._commands = commands
        self._status = status
        self._sharing = sharing
        has_hidden_work = len(commands) > 1 and any(is_work(goal_of(command)) for command in commands)
        self._is_worth_reading = status is Status.ERROR or has_hidden_work or may_run_checks(commands, checkers)
        self._output = read_output() if self._is_worth_reading else ""  # most commands' output is never read
        self._endings = endings_of(commands, self._output, _EXIT_OK.get(status))
        self._runs: dict[Command, Check] = {}
        if status is Status.UNFINISHED:  # the output so far can show a failure, but no pass
            runs = checks_of(self._endings, cwd, checkers, sharing or ()).items()
            self._runs = {command: check._replace(passed=None) if check.passed else check for command, check in runs}
        elif self._is_worth_reading:
            self._runs = checks_of(self._endings, cwd, checkers, sharing)

    @property
    def checks(self) -> list[Check]:
        """Return the runs of checks, except any that were mistyped or meant to fail."""
        return self.checks_by(self._commands)

    def checks_by(self, commands: Sequence[Command]) -> list[Check]:
        found = []
        for command, check in (run for run in self._runs.items() if run[0] in commands):
            if command not in self._excuses:
                found.append(check)
            elif self._excuses[command] is Cause.MISTYPED and check.parts.passed_places:
                found.append(check._replace(passed=None))  # only one of its packages was mistyped
        return found

    @cached_property
    def failure(self) -> Failure | None:
        """Say what failed, whatever the status claims. If that is more than the checks, describe the rest."""
        other = self._other_failure()
        if other and not other.cause.is_harmless:
            return other
        if failed := [check for check in self.checks if check.passed is False]:
            return Failure(Cause.CHECK, "".join(failed[0].lines[-1:]))
        for command, cause in self._excuses.items():
            if self._runs[command].passed is False:
                return Failure(cause, "".join(self._runs[command].lines[-1:]))
        return other

    def attempts(self) -> Iterator[tuple[Ending, bool]]:
        """Yield each pipeline that is not known to have failed, and whether it is known to have succeeded."""
        results = {command: check.passed for command, check in self._runs.items()}
        is_undone = self.failure is not None and self.failure.cause is not Cause.NOTHING_TO_DO
        unmet = self.failure.goals if self.failure and is_undone else ()
        for ending in self._endings.endings:
            command = ending.command
            may_be_the_cause = ending.succeeded is False or (ending.is_suspect and False not in results.values())
            if results.get(command) is False or (
                not ending.succeeded and is_undone and (may_be_the_cause or exact_goal_of(command) in unmet)
            ):
                continue
            is_shown = ending.succeeded or results.get(command) or (self.failure and not is_undone)
            yield ending, bool(is_shown) or self._looks_successful(ending)

    def _looks_successful(self, ending: Ending) -> bool:
        """Without a status, work has to say that it succeeded. For other programs, output with no error will do."""
        output = self._endings.sections[ending.section]
        if is_work(goal_of(ending.command)):
            return bool(_REPORTS_SUCCESS.search(output))
        return ending.command not in self._runs and (not ending.filters or bool(output.strip()))

    def _other_failure(self) -> Failure | None:
        if not self._is_worth_reading or self._status is Status.UNFINISHED:
            return None
        if self._sharing and self._status is not Status.ERROR:
            return None  # an error in a script's output may be that of any of its commands
        return failure_of_commands(self._endings, self._runs, exit_ok=_EXIT_OK.get(self._status))

    @cached_property
    def _excuses(self) -> dict[Command, Cause]:
        causes = {one: excuse_for(one, check, self._commands, self._output) for one, check in self._runs.items()}
        return {command: cause for command, cause in causes.items() if cause}
