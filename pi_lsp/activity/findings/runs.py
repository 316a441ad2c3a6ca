"""Indexes the runs of checks by what they cover, so that the next one which covers a failure is found at once."""

import sys
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from pi_lsp.activity.checks.checks import Check
from pi_lsp.activity.checks.known_checkers import IMPLIED
from pi_lsp.activity.checks.parts import Parts
from pi_lsp.activity.checks.scopes import Scope, places_around, selects

NEVER = sys.maxsize  # a position beyond the end of any branch
_NARROWER_RUNS_TRIED = 30

_Key = tuple[str, str, str]
"""This is a tool, a task and a place."""


class Runs:
    """The positions of some runs, by what they cover."""

    def __init__(self) -> None:
        self._by_selection: dict[tuple[_Key, tuple[str, ...]], list[int]] = defaultdict(list)
        self._narrower: dict[_Key, list[tuple[int, tuple[str, ...]]]] = defaultdict(list)

    def add(self, position: int, scope: Scope) -> None:
        for place in scope.places:
            key = scope.tool, scope.task, place
            self._by_selection[key, scope.selection].append(position)
            if scope.selection:
                self._narrower[key].append((position, scope.selection))

    def add_check(self, position: int, check: Check, included: Iterable[Scope] = ()) -> None:
        """Add what the check ran, the packages that it reported on, and the checks that it implies."""
        for scope in {check.scope, *included}:
            self.add(position, scope._replace(places=scope.places + check.parts.passed_places))
            for tool in IMPLIED.get(scope.tool, ()):
                self.add(position, scope._replace(tool=tool, task="", selection=()))

    def covering(self, scope: Scope, after: int) -> int:
        """Return the position by which every place of the scope had run again, with at least the same tests."""
        return max(self._first_in(place, scope, after) for place in scope.places)

    def with_failed_parts(self, parts: Parts, scope: Scope, after: int) -> int:
        """Return the position by which each place and each test that failed had run again."""
        places = parts.failed_places
        each_place = (self._with_test(scope._replace(places=(place,)), "", after) for place in places)
        failed = scope._replace(places=places or scope.places)
        each_test = (self._with_test(failed, name, after) for name in parts.failed_tests)
        return max([*each_place, *each_test], default=NEVER)

    def _first_in(self, place: str, scope: Scope, after: int) -> int:
        keys = [(key, selection) for key in _keys(scope, place) for selection in ((), scope.selection)]
        return min(first_after(self._by_selection.get(key, ()), after) for key in keys)

    def _with_test(self, scope: Scope, name: str, after: int) -> int:
        """Return the first run in any place of the scope that selected the test. Any run will do if it has no name."""
        found = min(self._first_in(place, scope, after) for place in scope.places)
        for key in (key for place in scope.places for key in _keys(scope, place)):
            runs = self._narrower.get(key, [])
            start = bisect_right(runs, after, key=lambda run: run[0])
            selecting = (at for at, selection in runs[start : start + _NARROWER_RUNS_TRIED] if selects(selection, name))
            found = min(found, next(selecting, NEVER))
        return found


def last_runs(checks: Sequence[tuple[int, Check]]) -> list[tuple[int, Check]]:
    """Return the last run of each check, in order. Only a later run with a result hides one that has a result."""
    later = Runs()
    with_result: set[Scope] = set()
    without_result: set[Scope] = set()
    found = []
    for position, check in reversed(checks):
        scope = check.scope
        if (scope in without_result and check.passed is None) or scope in with_result:
            continue
        if later.covering(scope, -1) == NEVER:
            found.append((position, check))
        if check.passed is None:
            without_result.add(scope)
        else:
            with_result.add(scope)
            later.add(0, scope)
    return found[::-1]


def _keys(scope: Scope, place: str) -> Iterator[_Key]:
    return ((scope.tool, scope.task, around) for around in places_around(place))


def first_after(positions: Sequence[int], after: int) -> int:
    index = bisect_right(positions, after)
    return positions[index] if index < len(positions) else NEVER
