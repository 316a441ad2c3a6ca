"""Keeps the successes on one branch by what each would fix, and finds the one that overcomes a failure."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from enum import StrEnum
from typing import NamedTuple

from pi_lsp.activity.checks.checks import Check
from pi_lsp.activity.checks.known_checkers import FORMATTERS
from pi_lsp.activity.checks.scopes import Scope
from pi_lsp.activity.failures import Cause, Failure
from pi_lsp.activity.findings.runs import NEVER, Runs, first_after
from pi_lsp.activity.goals import (
    ANY_FILE,
    END_A_CONFLICT,
    FORMAT,
    GIVE_UP,
    STASH,
    UNSTASH,
    changes_files,
    is_a_change,
    is_work,
    perhaps,
)

_TASKS_OF_SEVERAL_STEPS = ("check", "ci", "all", "verify", "validate")


class ResolutionState(StrEnum):
    """What became of a finding. The values are published in JSON answers, and a review lists them in this order."""

    STILL_FAILING = "stayed"
    UNKNOWN = "unknown"
    FIXED_LATER = "mended"
    HARMLESS = "minor"


OPEN_STATES = (ResolutionState.STILL_FAILING, ResolutionState.UNKNOWN)


class Answer(NamedTuple):
    """What became of one failure. `position` is that of its fix, or of what may have been one."""

    state: ResolutionState
    position: int = NEVER


class Ledger:
    """The checks and the achieved goals of one branch. It needs only facts, each with its position on the branch."""

    def __init__(self, checks: Sequence[tuple[int, Check]], goals: Iterable[tuple[int, str]]) -> None:
        self._goals: dict[str, list[int]] = defaultdict(list)
        self._changes: list[int] = []
        for position, goal in goals:
            self._goals[goal].append(position)
            if changes_files(goal):
                self._changes.append(position)
        self._included: dict[Scope, set[Scope]] = defaultdict(set)
        """A runner does not show what it runs every time, so this is gathered from all its runs."""
        for _, check in checks:
            self._included[check.scope].update(check.includes)
        self._passes = [position for position, check in checks if check.passed]
        self._passed = Runs()
        self._passed_alone = Runs()
        """These leave out the tools that a task runner ran, since another of its tasks may use them on other files."""
        self._unproven = Runs()
        """These are the last runs whose result is not shown, and the parts that passed in a failed run."""
        self._add_runs(checks)

    def next_pass(self, after: int) -> int:
        return first_after(self._passes, after)

    def of_check(self, check: Check, after: int) -> Answer:
        """A check is fixed by runs that cover all of it or, if its output was whole, all the parts that failed."""
        ways = list(self._ways_to_repeat(check))
        fix = self._achieved([check.scope.tool], after)  # for a program that we know only by its output
        # A task such as `ci` stops at its first failure, so the rest of it has yet to run.
        for way in ways[:1] if check.scope.task in _TASKS_OF_SEVERAL_STEPS else ways:
            runs = self._passed if way[0].tool == check.scope.tool else self._passed_alone
            fix = min(fix, max(runs.covering(scope, after) for scope in way))
            if check.parts.is_whole:
                fix = min(fix, max(runs.with_failed_parts(check.parts, scope, after) for scope in way))
        if fix != NEVER:
            return Answer(ResolutionState.FIXED_LATER, fix)
        doubt = min(self._possible_fixes(check, [scope for way in ways for scope in way], after))
        return Answer(ResolutionState.STILL_FAILING if doubt == NEVER else ResolutionState.UNKNOWN, doubt)

    def of_failure(self, failure: Failure, after: int) -> Answer:
        fix = self._achieved(failure.goals, after)
        other_fix = self._achieved(failure.other_goals, after)
        given_up = self._achieved([GIVE_UP], after) if END_A_CONFLICT in failure.other_goals else NEVER
        fix = min(fix, other_fix) if other_fix < given_up else fix
        if fix != NEVER:
            return Answer(ResolutionState.FIXED_LATER, fix)
        changes = list(filter(is_a_change, failure.goals))
        maybes = [*map(perhaps, failure.goals), *changes, *([ANY_FILE] if changes else ())]
        doubt = min([given_up, *(self._achieved([goal], after) for goal in maybes)])
        is_certain = failure.cause is Cause.WORK and doubt == NEVER
        return Answer(ResolutionState.STILL_FAILING if is_certain else ResolutionState.UNKNOWN, doubt)

    def _add_runs(self, checks: Sequence[tuple[int, Check]]) -> None:
        last_results = {check.scope: position for position, check in checks if check.passed is not None}
        for position, check in checks:
            included = self._included[check.scope]
            if check.passed:
                self._passed.add_check(position, check, included)
                self._passed_alone.add_check(position, check)
            elif check.passed is None and position > last_results.get(check.scope, -1):
                self._unproven.add_check(position, check, included)
            else:
                self._unproven.add(position, check.scope._replace(places=check.parts.passed_places))

    def _ways_to_repeat(self, check: Check) -> Iterator[list[Scope]]:
        """A task runner's failure is also gone once all the tasks, or all the tools, that failed have passed."""
        scope = check.scope
        yield [scope]
        if is_work(scope.tool):  # a release that its tests stopped has still to be made
            return
        if tasks := check.parts.failed_tasks:
            yield [scope._replace(task=task) for task in tasks]
        if tools := [one for one in self._included[scope] if one.tool in check.parts.failed_tools]:
            yield tools

    def _possible_fixes(self, check: Check, scopes: Iterable[Scope], after: int) -> Iterator[int]:
        unchanged_until = first_after(self._changes, after) - 1  # until then, another run would fail too
        for scope in scopes:
            yield self._passed.covering(scope, after)
            yield self._passed.with_failed_parts(check.parts, scope, after)
            yield self._unproven.covering(scope, unchanged_until)
            yield self._unproven.with_failed_parts(check.parts, scope, after)
        if not FORMATTERS.isdisjoint([check.scope.tool, *check.parts.failed_tools]):
            yield self._achieved([FORMAT], after)

    def _achieved(self, goals: Sequence[str], after: int) -> int:
        return max((first_after(self._goals.get(goal, ()), after) for goal in goals), default=NEVER)


def positions_while_stashed(goals: Iterable[tuple[int, str]]) -> Iterator[int]:
    """A check between `git stash` and `git stash pop` says nothing about the work."""
    start = None
    for position, goal in goals:
        if goal == STASH:
            start = position
        elif goal == UNSTASH and start is not None:
            yield from range(start, position)
            start = None
