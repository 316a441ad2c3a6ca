"""Keeps the successes on one branch by what each would fix, and finds the one that overcomes a failure."""

import re
import sys
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from enum import StrEnum
from itertools import islice
from typing import NamedTuple

from pi_lsp.activity.checks.checks import Check
from pi_lsp.activity.checks.known_checkers import FORMATTERS, IMPLIED
from pi_lsp.activity.checks.scopes import Scope, places_around
from pi_lsp.activity.failures import Cause, Failure
from pi_lsp.activity.goals import ANY_FILE, FORMAT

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

    def with_test(self, scope: Scope, name: str, after: int) -> int:
        """Return the first run in any place of the scope that selected the test. Any run will do if it has no name."""
        found = min(self.covering(scope._replace(places=(place,)), after) for place in scope.places)
        for key in (key for place in scope.places for key in _keys(scope, place)):
            runs = self._narrower.get(key, [])
            start = bisect_right(runs, after, key=lambda run: run[0])
            selecting = (
                at for at, selection in runs[start : start + _NARROWER_RUNS_TRIED] if _selects(selection, name)
            )
            found = min(found, next(selecting, NEVER))
        return found


class Ledger:
    """The checks and the achieved goals of one branch. It needs only facts, each with its position on the branch."""

    def __init__(self, checks: Sequence[tuple[int, Check]], goals: Iterable[tuple[int, str]]) -> None:
        self._passed = _Runs()
        self._without_result = _Runs()
        self._passes = [position for position, check in checks if check.passed]
        self._goals: dict[str, list[int]] = defaultdict(list)
        for position, goal in goals:
            self._goals[goal].append(position)
        included: dict[_Tool, set[_Tool]] = defaultdict(set)
        for _, check in checks:
            included[check.scope.tool, check.scope.task].update(check.includes)
        for position, check in checks:
            if check.passed is not False:
                _add(self._passed if check.passed else self._without_result, position, check, included)

    def next_pass(self, after: int) -> int:
        return _first_after(self._passes, after)

    def of_check(self, check: Check, after: int) -> Answer:
        """A check is fixed by runs that cover all of it or, if its output was whole, all the parts that failed."""
        ways = list(_ways_to_repeat(check))
        whole = min(max(self._passed.covering(scope, after) for scope in way) for way in ways)
        whole = min(whole, self._achieved([check.scope.tool], after))  # a program that we know only by its output
        in_part = min(max(self._failed_parts_pass(check, scope, after) for scope in way) for way in ways)
        if (fix := min(whole, in_part) if check.parts.is_whole else whole) != NEVER:
            return Answer(ResolutionState.FIXED_LATER, fix)
        doubts = [in_part, *(self._without_result.covering(scope, after) for way in ways for scope in way)]
        if not FORMATTERS.isdisjoint([check.scope.tool, *check.parts.failed_tools]):
            doubts.append(self._achieved([FORMAT], after))
        doubt = min(doubts)
        return Answer(ResolutionState.STILL_FAILING if doubt == NEVER else ResolutionState.UNKNOWN, doubt)

    def of_failure(self, failure: Failure, after: int) -> Answer:
        fix = min(self._achieved(failure.goals, after), self._achieved(failure.other_goals, after))
        if fix != NEVER:
            return Answer(ResolutionState.FIXED_LATER, fix)
        changes = [goal for goal in failure.goals if goal.startswith("change ")]
        maybes = [*changes, *(f"perhaps {goal}" for goal in changes), ANY_FILE] if changes else []
        doubt = min((self._achieved([goal], after) for goal in maybes), default=NEVER)
        is_certain = failure.cause is Cause.WORK and doubt == NEVER
        return Answer(ResolutionState.STILL_FAILING if is_certain else ResolutionState.UNKNOWN, doubt)

    def _achieved(self, goals: Sequence[str], after: int) -> int:
        return max((_first_after(self._goals.get(goal, ()), after) for goal in goals), default=NEVER)

    def _failed_parts_pass(self, check: Check, scope: Scope, after: int) -> int:
        places, tests = check.parts.failed_places, check.parts.failed_tests
        if not places and not tests:
            return NEVER
        failed = scope._replace(places=places or scope.places)
        each_place = (self._passed.with_test(scope._replace(places=(place,)), "", after) for place in places)
        return max([*each_place, *(self._passed.with_test(failed, name, after) for name in tests)])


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


def _add(runs: _Runs, position: int, check: Check, included: dict[_Tool, set[_Tool]]) -> None:
    tool, task, folder, places, selection = check.scope
    inner = included[tool, task] - {(tool, task)}
    is_narrowed = selection or places != (folder,)
    for name, its_task in ((tool, task), *inner):
        runs.add(position, (name, its_task), [*places, *check.parts.passed_places], selection)
        for implied in IMPLIED.get(name, ()):
            runs.add(position, (implied, ""), places if is_narrowed or not inner else [folder])


def _ways_to_repeat(check: Check) -> Iterator[list[Scope]]:
    """Yield sets of scopes. A task runner's failure is also gone once the tools or tasks that failed have passed."""
    scope = check.scope
    yield [scope]
    if tasks := check.parts.failed_tasks:
        yield [scope._replace(task=task) for task in tasks]
    if tools := [tool for tool in check.parts.failed_tools if tool != scope.tool]:
        yield [scope._replace(tool=tool, task="") for tool in tools]


def _keys(scope: Scope, place: str) -> Iterator[_Key]:
    return ((scope.tool, scope.task, around) for around in places_around(place))


def _selects(selection: Sequence[str], name: str) -> bool:
    """Check whether patterns select a test. They come from a log, so only their plain parts are compared."""
    if not name:
        return True
    if any(pattern.startswith(("-", "not ")) for pattern in selection):
        return False
    for pattern in selection:
        head, _, group = pattern.partition("(")
        choices = (
            [head + one for one in re.split(r"\|", group.partition(")")[0])]
            if group and "|" not in head
            else re.split(r"\|| or ", pattern)
        )
        if any(_matches(choice, name) for choice in islice(choices, 100)):
            return True
    return False


def _matches(choice: str, name: str) -> bool:
    pieces = [piece for piece in re.split(r"\.\*|[\^$()]", choice.partition("/")[0]) if piece]
    return (
        bool(pieces)
        and all(piece in name for piece in pieces)
        and (not choice.endswith("$") or name.endswith(pieces[-1]))
    )


def _first_after(positions: Sequence[int], after: int) -> int:
    index = bisect_right(positions, after)
    return positions[index] if index < len(positions) else NEVER
