"""Works out whether each finding was fixed further down its branch."""

import posixpath
import sys
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Sequence
from enum import StrEnum
from typing import NamedTuple

from pi_lsp.activity.checks.checks import CheckScope, main_program, scopes_echoed
from pi_lsp.activity.checks.findings import Finding, Findings
from pi_lsp.activity.checks.loops import call_signature, have_same_outcome
from pi_lsp.activity.checks.outcomes import CommandRun, FindingKind, failed_nested_calls, is_search_or_read, run_at
from pi_lsp.base.paths import path_key, resolve_path
from pi_lsp.session import Call, Entry, Kind, Trait
from pi_lsp.session.invocations import answered_call
from pi_lsp.session.message import Effect

Goal = tuple[str, ...]
"""A goal is what a call other than a check tries to do: a tool or a program, and its file or subcommand."""
_NEVER = sys.maxsize  # a position beyond the end of any branch


class ResolutionState(StrEnum):
    """What became of a finding. The values are published in JSON answers, and a review lists them in this order."""

    STILL_FAILING = "stayed"
    FIXED_LATER = "mended"
    HARMLESS = "minor"
    """There is nothing to fix: it is an interruption, or a search or a read that failed."""


class Resolution(NamedTuple):
    """A finding with its state, and the entry that fixed it if there is one."""

    finding: Finding
    state: ResolutionState
    fixed_by: Entry | None = None


class BranchResolver:
    """An index of the successes on one branch, by what each would fix. Positions are indexes into the branch."""

    def __init__(self, findings: Findings, path: Sequence[Entry]) -> None:
        self._findings = findings
        self._session = findings.session
        self._path = path
        self._positions = {entry: position for position, entry in enumerate(path)}
        self._replies: list[int] = []
        self._passed: dict[CheckScope, list[int]] = defaultdict(list)
        self._script_checks: dict[CheckScope, set[CheckScope]] = defaultdict(set)
        """This maps each script to the checks that it has been seen to run."""
        self._achieved: dict[Goal, list[int]] = defaultdict(list)
        for position, entry in enumerate(path):
            self._record(position, entry)

    def resolve(self, finding: Finding) -> Resolution:
        last = finding.entries[-1]
        is_a_failed_search = finding.kind is FindingKind.FAILURE and is_harmless(self._findings, last)
        if finding.kind is FindingKind.INTERRUPTED or is_a_failed_search:
            return Resolution(finding, ResolutionState.HARMLESS)
        position = self._position_of_fix(finding, last)
        if position == _NEVER:
            return Resolution(finding, ResolutionState.STILL_FAILING)
        return Resolution(finding, ResolutionState.FIXED_LATER, fixed_by=self._path[position])

    def _record(self, position: int, entry: Entry) -> None:
        if entry.kind is Kind.ASSISTANT and not entry.failed:
            self._replies.append(position)
        if entry.kind not in (Kind.RESULT, Kind.SHELL):
            return
        run = run_at(self._session, entry, self._findings.checkers)
        if run and run.command.checks:
            self._record_checks(position, run)
        if not self._findings.outcome(entry).problem:
            nested = self._session.message(entry).result.nested if entry.trait is Trait.NESTED_CALLS else ()
            for goal in self._goals(run, [*self._calls(entry), *nested]):
                self._achieved[goal].append(position)

    def _record_checks(self, position: int, run: CommandRun) -> None:
        scopes = [self._absolute(scope) for scope in run.command.checks.values()]
        if len(scopes) == 1:
            output = self._session.message(run.entry).output
            self._script_checks[scopes[0]].update(scopes_echoed(output, scopes[0].folder, self._findings.checkers))
        if run.passed:
            for scope in set(scopes).union(*(self._script_checks[one] for one in scopes)):
                self._passed[scope].append(position)

    def _position_of_fix(self, finding: Finding, last: Entry) -> int:
        position = self._positions[last]
        if finding.kind is FindingKind.PROVIDER_ERROR:
            return _first_after(self._replies, position)
        if finding.kind is FindingKind.UNCHECKED and not self._findings.outcome(last).failed:
            later = (_first_after(passes, self._positions[finding.entry]) for passes in self._passed.values())
            return min(later, default=_NEVER)
        if finding.kind is FindingKind.LOOP and not self._findings.outcome(last).problem:
            return self._end_of_polling(last)
        run = run_at(self._session, last, self._findings.checkers)
        if run and run.command.checks and run.failed:
            return max(self._next_pass(self._absolute(scope), position) for scope in _failed_checks(run))
        calls = failed_nested_calls(self._session, last, self._findings.checkers)
        goals = self._goals(run, calls or self._calls(last))
        return max((_first_after(self._achieved.get(goal, []), position) for goal in goals), default=_NEVER)

    def _end_of_polling(self, last: Entry) -> int:
        """Find where a polling loop ends: the same call, at last with a different result."""
        session = self._session
        call = call_signature(session, last)
        entries = session.turn_of(last).entries
        for entry in entries[entries.index(last) + 1 :]:
            is_fine = entry.kind is Kind.RESULT and not self._findings.outcome(entry).problem
            if is_fine and call_signature(session, entry) == call and not have_same_outcome(session, last, entry):
                return self._positions[entry]
        return _NEVER

    def _next_pass(self, failed: CheckScope, position: int) -> int:
        covering = (passes for scope, passes in self._passed.items() if _covers(scope, failed))
        return min((_first_after(passes, position) for passes in covering), default=_NEVER)

    def _absolute(self, scope: CheckScope) -> CheckScope:
        return scope._replace(folder=posixpath.normpath(resolve_path(scope.folder, self._session.head.cwd)))

    def _calls(self, entry: Entry) -> list[Call]:
        call = answered_call(self._session, entry)
        return [call] if call else []

    def _goals(self, run: CommandRun | None, calls: Sequence[Call]) -> set[Goal]:
        goals: set[Goal] = set()
        if run and (program := main_program(run.command)):
            goals.add((program.name, *program.operands[:1]))
        for call in calls:
            paths = [edit.path for edit in call.edits] or [call.path]
            files = [path_key(resolve_path(path, self._session.head.cwd)) if path else "" for path in paths]
            if not call.command:
                goals.update(("edit" if call.effect is Effect.EDITS else call.name, file) for file in files)
        return goals


def is_harmless(findings: Findings, failed: Entry) -> bool:
    if run := run_at(findings.session, failed, findings.checkers):
        return run.found_nothing or (run.command.is_read_only and not run.verdict.failed)
    call = answered_call(findings.session, failed)
    return call is not None and is_search_or_read(call, findings.checkers)


def _failed_checks(run: CommandRun) -> list[CheckScope]:
    """Return the checks whose verdict the failure is, or all of the command's checks if that is not known."""
    scopes = list(run.command.checks.values())
    return [scope for scope in scopes if run.verdict.failed and scope.checker is run.verdict.checker] or scopes


def _covers(passed: CheckScope, failed: CheckScope) -> bool:
    """Check that the passing run includes the failed one. A run of some tests does not fix a run of all."""
    if passed.checker is not failed.checker or passed.task != failed.task:
        return False
    if not passed.targets:
        return _is_within(failed.folder, passed.folder)
    is_wider = all(any(_is_within(one, other) for other in passed.targets) for one in failed.targets)
    return bool(failed.targets) and is_wider and passed.folder == failed.folder


def _is_within(part: str, whole: str) -> bool:
    return part == whole or part.startswith((f"{whole}/", f"{whole}\\", f"{whole}::"))


def _first_after(positions: Sequence[int], after: int) -> int:
    index = bisect_right(positions, after)
    return positions[index] if index < len(positions) else _NEVER
