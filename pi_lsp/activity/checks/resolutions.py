"""What became of each finding further down its branch."""

import posixpath
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Sequence
from enum import StrEnum
from typing import NamedTuple

from pi_lsp.activity.checks.checks import CheckScope, main_program, scopes_echoed
from pi_lsp.activity.checks.findings import Finding, Findings
from pi_lsp.activity.checks.loops import call_signature, have_one_outcome
from pi_lsp.activity.checks.outcomes import CommandRun, FindingKind, failed_inside, only_looks, run_at
from pi_lsp.base.paths import path_key, resolve_path
from pi_lsp.session.entry import Entry, Kind, Trait
from pi_lsp.session.invocations import answered_call
from pi_lsp.session.message import Call, Effect

Aim = tuple[str, ...]
"""What a call that is no check is for: a tool or a program, and its file or subcommand."""


class ResolutionState(StrEnum):
    """The values are published in JSON answers. A review lists them in this order."""

    STAYED = "stayed"
    MENDED = "mended"
    MINOR = "minor"
    """There is nothing to mend: an interruption, or a search or a read that failed."""


class Resolution(NamedTuple):
    finding: Finding
    state: ResolutionState
    mended_by: Entry | None = None


class BranchResolver:
    """The successes of one path, each under what it would mend."""

    def __init__(self, findings: Findings, path: Sequence[Entry]) -> None:
        self._findings = findings
        self._session = findings.session
        self._path = path
        self._positions = {entry: position for position, entry in enumerate(path)}
        self._replies: list[int] = []
        self._passed: dict[CheckScope, list[int]] = defaultdict(list)
        self._parts: dict[CheckScope, set[CheckScope]] = defaultdict(set)
        """What each script has been seen to run."""
        self._achieved: dict[Aim, list[int]] = defaultdict(list)
        for position, entry in enumerate(path):
            self._note(position, entry)

    def fate(self, finding: Finding) -> Resolution:
        last = finding.entries[-1]
        is_a_failed_look = finding.kind is FindingKind.FAILURE and is_minor(self._findings, last)
        if finding.kind is FindingKind.INTERRUPTED or is_a_failed_look:
            return Resolution(finding, ResolutionState.MINOR)
        mender = self._mender(finding, last)
        return (
            Resolution(finding, ResolutionState.STAYED)
            if mender is None
            else Resolution(finding, ResolutionState.MENDED, self._path[mender])
        )

    def _note(self, position: int, entry: Entry) -> None:
        if entry.kind is Kind.ASSISTANT and not entry.failed:
            self._replies.append(position)
        if entry.kind not in (Kind.RESULT, Kind.SHELL):
            return
        run = run_at(self._session, entry, self._findings.checkers)
        if run and run.command.checks:
            self._note_checks(position, run)
        if not self._findings.outcome(entry).trouble:
            nested = self._session.message(entry).result.nested if entry.trait is Trait.NESTED_CALLS else ()
            for aim in self._aims(run, [*self._calls(entry), *nested]):
                self._achieved[aim].append(position)

    def _note_checks(self, position: int, run: CommandRun) -> None:
        own = [self._placed(scope) for scope in run.command.checks.values()]
        output = self._session.message(run.entry).output
        if len(own) == 1:
            self._parts[own[0]].update(scopes_echoed(output, own[0].folder, self._findings.checkers))
        if run.passed:
            for scope in set(own).union(*(self._parts[one] for one in own)):
                self._passed[scope].append(position)

    def _mender(self, finding: Finding, last: Entry) -> int | None:
        session, position = self._session, self._positions[last]
        if finding.kind is FindingKind.PROVIDER_ERROR:
            return _next(self._replies, position)
        if finding.kind is FindingKind.UNCHECKED and not self._findings.outcome(last).failed:
            return _first(_next(passes, self._positions[finding.entry]) for passes in self._passed.values())
        if finding.kind is FindingKind.LOOP and not self._findings.outcome(last).trouble:
            return self._end_of_waiting(last)
        run = run_at(session, last, self._findings.checkers)
        if run and run.command.checks and run.failed:
            return _all([self._next_pass(self._placed(scope), position) for scope in _blamed(run)])
        calls = failed_inside(session, last, self._findings.checkers)
        aims = self._aims(run, calls or self._calls(last))
        return _all([_next(self._achieved.get(aim, []), position) for aim in aims])

    def _end_of_waiting(self, last: Entry) -> int | None:
        """The same call, with another answer at last."""
        session, call = self._session, call_signature(self._session, last)
        entries = session.turn_of(last).entries
        for entry in entries[entries.index(last) + 1 :]:
            is_fine = entry.kind is Kind.RESULT and not self._findings.outcome(entry).trouble
            if is_fine and call_signature(session, entry) == call and not have_one_outcome(session, last, entry):
                return self._positions[entry]
        return None

    def _next_pass(self, failed: CheckScope, position: int) -> int | None:
        return _first(_next(passes, position) for scope, passes in self._passed.items() if _covers(scope, failed))

    def _placed(self, scope: CheckScope) -> CheckScope:
        return scope._replace(folder=posixpath.normpath(resolve_path(scope.folder, self._session.head.cwd)))

    def _calls(self, entry: Entry) -> list[Call]:
        call = answered_call(self._session, entry)
        return [call] if call else []

    def _aims(self, run: CommandRun | None, calls: Sequence[Call]) -> set[Aim]:
        aims: set[Aim] = set()
        if run and (program := main_program(run.command)):
            aims.add((program.name, *program.operands[:1]))
        for call in calls:
            paths = [edit.path for edit in call.edits] or [call.path]
            files = [path_key(resolve_path(path, self._session.head.cwd)) if path else "" for path in paths]
            if not call.command:
                aims.update(("edit" if call.effect is Effect.EDITS else call.name, file) for file in files)
        return aims


def is_minor(findings: Findings, failed: Entry) -> bool:
    """Whether the call that failed only looked for something."""
    if run := run_at(findings.session, failed, findings.checkers):
        return run.found_nothing or (run.command.only_looks and not run.verdict.failed)
    call = answered_call(findings.session, failed)
    return call is not None and only_looks(call, findings.checkers)


def _blamed(run: CommandRun) -> list[CheckScope]:
    """Of several checks in one command, the one whose verdict it is; all, if that cannot be told."""
    scopes = list(run.command.checks.values())
    return [scope for scope in scopes if run.verdict.failed and scope.checker is run.verdict.checker] or scopes


def _covers(passed: CheckScope, failed: CheckScope) -> bool:
    """A run of some tests does not mend a run of all."""
    if passed.checker is not failed.checker or passed.task != failed.task:
        return False
    if not passed.targets:
        return _is_within(failed.folder, passed.folder)
    is_wider = all(any(_is_within(one, other) for other in passed.targets) for one in failed.targets)
    return bool(failed.targets) and is_wider and passed.folder == failed.folder


def _is_within(part: str, whole: str) -> bool:
    return part == whole or part.startswith((f"{whole}/", f"{whole}\\", f"{whole}::"))


def _next(positions: Sequence[int], after: int) -> int | None:
    index = bisect_right(positions, after)
    return positions[index] if index < len(positions) else None


def _first(positions: Iterable[int | None]) -> int | None:
    return min((position for position in positions if position is not None), default=None)


def _all(positions: Sequence[int | None]) -> int | None:
    """Where the last of them is, if none is missing."""
    found = [position for position in positions if position is not None]
    return max(found) if found and len(found) == len(positions) else None
