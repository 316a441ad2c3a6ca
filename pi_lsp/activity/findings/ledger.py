"""Keeps the successes on one branch by what each would fix, and finds the one that overcomes a failure."""

import sys
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from enum import StrEnum
from typing import NamedTuple

from pi_lsp.activity.checks.checks import Check
from pi_lsp.activity.checks.known_checkers import FORMATTERS, IMPLIED
from pi_lsp.activity.checks.parts import Parts
from pi_lsp.activity.checks.scopes import Scope, places_around, selects
from pi_lsp.activity.failures import Cause, Failure
from pi_lsp.activity.goals import ANY_FILE, FORMAT, changes_files, is_a_change, is_work, perhaps

NEVER = sys.maxsize  # a position beyond the end of any branch
_NARROWER_RUNS_TRIED = 30

_Tool = tuple[str, str]
_Key = tuple[str, str, str]
"""This is a tool, a task and a place."""


class ResolutionState(StrEnum):
    """What became of a finding. The values are published in JSON answers, and a review lists them in this order."""

    STILL_FAILING = "stayed"
    UNKNOWN = "unknown"
    FIXED_LATER = "mended"
    HARMLESS = "minor"


class Answer(NamedTuple):
    """What became of one failure. `position` is that of its fix, or of what may have been one."""

    state: ResolutionState
    position: int = NEVER


class _Runs:
    """The positions of some runs, by what they cover."""

    def __init__(self) -> None:
        self._by_selection: dict[tuple[_Key, tuple[str, ...]], list[int]] = defaultdict(list)
        self._narrower: dict[_Key, list[tuple[int, tuple[str, ...]]]] = defaultdict(list)

    def add(self, position: int, tool: _Tool, places: Iterable[str], selection: tuple[str, ...] = ()) -> None:
        for place in places:
            self._by_selection[(*tool, place), selection].append(position)
            if selection:
                self._narrower[*tool, place].append((position, selection))

    def covering(self, scope: Scope, after: int) -> int:
        """Return the position by which every place of the scope had run again, with at least the same tests."""

        def first(place: str) -> int:
            runs = (
                self._by_selection.get((key, one), ()) for key in _keys(scope, place) for one in ((), scope.selection)
            )
            return min(_first_after(positions, after) for positions in runs)

        return max(map(first, scope.places))

    def with_failed_parts(self, parts: Parts, scope: Scope, after: int) -> int:
        """Return the position by which each place and each test that failed had run again."""
        places = parts.failed_places
        each_place = (self._with_test(scope._replace(places=(place,)), "", after) for place in places)
        failed = scope._replace(places=places or scope.places)
        each_test = (self._with_test(failed, name, after) for name in parts.failed_tests)
        return max([*each_place, *each_test], default=NEVER)

    def _with_test(self, scope: Scope, name: str, after: int) -> int:
        """Return the first run in any place of the scope that selected the test. Any run will do if it has no name."""
        found = min(self.covering(scope._replace(places=(place,)), after) for place in scope.places)
        for key in (key for place in scope.places for key in _keys(scope, place)):
            runs = self._narrower.get(key, [])
            start = bisect_right(runs, after, key=lambda run: run[0])
            selecting = (at for at, selection in runs[start : start + _NARROWER_RUNS_TRIED] if selects(selection, name))
            found = min(found, next(selecting, NEVER))
        return found


class Ledger:
    """The checks and the achieved goals of one branch. It needs only facts, each with its position on the branch."""

    def __init__(self, checks: Sequence[tuple[int, Check]], goals: Iterable[tuple[int, str]]) -> None:
        self._passed = _Runs()
        self._passed_alone = _Runs()
        """These leave out the tools that a task runner ran, since another of its tasks may use them on other files."""
        self._unproven = _Runs()
        """These are the last runs whose result is not shown, and the parts that passed in a failed run."""
        self._passes = [position for position, check in checks if check.passed]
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
        last_results = {check.scope: position for position, check in checks if check.passed is not None}
        for position, check in checks:
            scope = check.scope
            if check.passed:
                _add(self._passed, position, check, self._included[scope])
                _add(self._passed_alone, position, check, set())
                continue
            self._unproven.add(position, (scope.tool, scope.task), check.parts.passed_places, scope.selection)
            if check.passed is None and position > last_results.get(scope, -1):
                _add(self._unproven, position, check, self._included[scope])

    def next_pass(self, after: int) -> int:
        return _first_after(self._passes, after)

    def of_check(self, check: Check, after: int) -> Answer:
        """A check is fixed by runs that cover all of it or, if its output was whole, all the parts that failed."""
        ways = list(_ways_to_repeat(check, self._included[check.scope]))
        whole = min(max(self._passes_for(check, scope).covering(scope, after) for scope in way) for way in ways)
        whole = min(whole, self._achieved([check.scope.tool], after))  # a program that we know only by its output
        in_part = min(
            max(self._passes_for(check, scope).with_failed_parts(check.parts, scope, after) for scope in way)
            for way in ways
        )
        if (fix := min(whole, in_part) if check.parts.is_whole else whole) != NEVER:
            return Answer(ResolutionState.FIXED_LATER, fix)
        unchanged_until = _first_after(self._changes, after) - 1  # until then, another run would fail too
        doubts = [in_part]
        for scope in (scope for way in ways for scope in way):
            doubts.append(self._passed.covering(scope, after))
            doubts.append(self._unproven.covering(scope, unchanged_until))
            doubts.append(self._unproven.with_failed_parts(check.parts, scope, after))
        if not FORMATTERS.isdisjoint([check.scope.tool, *check.parts.failed_tools]):
            doubts.append(self._achieved([FORMAT], after))
        doubt = min(doubts)
        return Answer(ResolutionState.STILL_FAILING if doubt == NEVER else ResolutionState.UNKNOWN, doubt)

    def of_failure(self, failure: Failure, after: int) -> Answer:
        fix = min(self._achieved(failure.goals, after), self._achieved(failure.other_goals, after))
        if fix != NEVER:
            return Answer(ResolutionState.FIXED_LATER, fix)
        changes = list(filter(is_a_change, failure.goals))
        maybes = [*map(perhaps, failure.goals), *changes, *([ANY_FILE] if changes else ())]
        doubt = min((self._achieved([goal], after) for goal in maybes), default=NEVER)
        is_certain = failure.cause is Cause.WORK and doubt == NEVER
        return Answer(ResolutionState.STILL_FAILING if is_certain else ResolutionState.UNKNOWN, doubt)

    def _passes_for(self, check: Check, scope: Scope) -> _Runs:
        return self._passed if scope.tool == check.scope.tool else self._passed_alone

    def _achieved(self, goals: Sequence[str], after: int) -> int:
        return max((_first_after(self._goals.get(goal, ()), after) for goal in goals), default=NEVER)


def last_runs(checks: Sequence[tuple[int, Check]]) -> list[tuple[int, Check]]:
    """Return the last run of each check, in order. A run is left out if a later one with a result covers it."""
    later = _Runs()
    scopes = set()
    found = []
    for position, check in reversed(checks):
        scope = check.scope
        if scope not in scopes and later.covering(scope, -1) == NEVER:
            found.append((position, check))
        scopes.add(scope)
        if check.passed is not None:
            later.add(0, (scope.tool, scope.task), scope.places, scope.selection)
    return found[::-1]


def _add(runs: _Runs, position: int, check: Check, included: set[Scope]) -> None:
    for tool, task, _, places, selection in {check.scope, *included}:
        runs.add(position, (tool, task), [*places, *check.parts.passed_places], selection)
        for implied in IMPLIED.get(tool, ()):
            runs.add(position, (implied, ""), places)


def _ways_to_repeat(check: Check, included: set[Scope]) -> Iterator[list[Scope]]:
    """Yield sets of scopes. A task runner's failure is also gone once the tools or tasks that failed have passed."""
    scope = check.scope
    yield [scope]
    if is_work(scope.tool):  # a release that its tests stopped has still to be made
        return
    if tasks := check.parts.failed_tasks:
        yield [scope._replace(task=task) for task in tasks]
    if tools := [one for one in included if one.tool in check.parts.failed_tools]:
        yield tools


def _keys(scope: Scope, place: str) -> Iterator[_Key]:
    return ((scope.tool, scope.task, around) for around in places_around(place))


def _first_after(positions: Sequence[int], after: int) -> int:
    index = bisect_right(positions, after)
    return positions[index] if index < len(positions) else NEVER
