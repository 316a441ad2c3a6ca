"""Works out whether each finding was fixed further down its branch."""

from collections.abc import Container, Hashable, Iterable, Sequence
from functools import cached_property
from typing import NamedTuple

from pi_lsp.activity.checks.checks import Check
from pi_lsp.activity.failures import Cause
from pi_lsp.activity.findings.ending import unfinished_work
from pi_lsp.activity.findings.findings import Finding, Findings
from pi_lsp.activity.findings.ledger import OPEN_STATES, Answer, Ledger, ResolutionState, positions_while_stashed
from pi_lsp.activity.findings.loops import call_signature, have_same_outcome
from pi_lsp.activity.findings.outcomes import FindingKind
from pi_lsp.activity.findings.runs import NEVER, first_after, last_runs
from pi_lsp.base.paths import is_temporary
from pi_lsp.session import Entry, Kind, Status
from pi_lsp.session.rejections import was_repaired

_HARMLESS = Answer(ResolutionState.HARMLESS)
_UNKNOWN = Answer(ResolutionState.UNKNOWN)


class Resolution(NamedTuple):
    """A finding with its state."""

    finding: Finding
    state: ResolutionState
    fixed_by: Entry | None = None
    doubted_by: Entry | None = None
    """If the state is not known, this entry may have fixed it."""
    cause: Cause | None = None
    """If it is harmless, this says why. A loop of successes has none."""


class LastRun(NamedTuple):
    """The last run of one check on a branch, and what became of it if it failed."""

    entry: Entry
    check: Check
    state: ResolutionState | None


class BranchResolver:
    """A resolver answers for the findings of one branch. Positions are indexes into the branch."""

    def __init__(self, findings: Findings, path: Sequence[Entry]) -> None:
        self._findings = findings
        self._session = findings.session
        self._path = path
        self._positions = {entry: position for position, entry in enumerate(path)}
        results = [(at, entry) for at, entry in enumerate(path) if entry.kind in (Kind.RESULT, Kind.SHELL)]
        self._goals = [(at, goal) for at, entry in results for goal in findings.goals_met(entry)]
        self._stashed = set(positions_while_stashed(self._goals))
        self._checks = [
            (at, check) for at, entry in results if at not in self._stashed for check in findings.outcome(entry).checks
        ]
        # A run that is still going where the log stops casts no doubt on the last result.
        last_turn = self._session.turn_of(path[-1]) if unfinished_work(findings, path) else None
        running = {
            at
            for at, entry in results
            if entry.status is Status.UNFINISHED and self._session.turn_of(entry) is last_turn
        }
        self._ledger = Ledger([(at, check) for at, check in self._checks if at not in running], self._goals)

    def resolve(self, finding: Finding) -> Resolution:
        state, position = self._answer(finding)
        entry = self._path[position] if position != NEVER else None
        if state is ResolutionState.HARMLESS:
            outcome = self._findings.outcome(finding.entries[-1])
            cause = outcome.harmless_cause or (Cause.DELIBERATE if outcome.problem else None)
            return Resolution(finding, state, cause=cause)
        if state is ResolutionState.FIXED_LATER:
            return Resolution(finding, state, fixed_by=entry)
        return Resolution(finding, state, doubted_by=entry)

    def last_runs(self, among: Container[Entry]) -> list[LastRun]:
        checks = [(at, check) for at, check in self._checks if self._path[at] in among]
        found = [
            LastRun(self._path[at], check, self._of_check(check, at).state if check.passed is False else None)
            for at, check in last_runs(checks)
        ]
        return [run for run in found if run.state is not ResolutionState.FIXED_LATER]  # it ran again as part of another

    def _answer(self, finding: Finding) -> Answer:
        last = finding.entries[-1]
        position = self._positions[last]
        outcome = self._findings.outcome(last)
        if finding.kind is FindingKind.PROVIDER_ERROR:
            return self._next_reply(last, position)
        if finding.kind is FindingKind.UNCHECKED and not outcome.failed_checks:
            return _fixed_at(self._ledger.next_pass(self._positions[finding.entry])) or _UNKNOWN
        if finding.kind is FindingKind.LOOP and not outcome.problem:
            return _fixed_at(self._end_of_polling(last)) or _HARMLESS
        answers = [] if position in self._stashed else [self._of_check(one, position) for one in outcome.failed_checks]
        if finding.kind is not FindingKind.UNCHECKED:
            others = (one for one in outcome.failures if one.cause in (Cause.WORK, Cause.UNCLEAR))
            answers += (self._ledger.of_failure(failure, position) for failure in others)
        states = list(ResolutionState)
        return min(answers, key=lambda one: (states.index(one.state), -one.position), default=_HARMLESS)

    def _of_check(self, check: Check, position: int) -> Answer:
        answer = self._ledger.of_check(check, position)
        is_a_scratch_copy = all(map(is_temporary, check.scope.places)) and not is_temporary(self._session.head.cwd)
        return _UNKNOWN if answer.state is ResolutionState.STILL_FAILING and is_a_scratch_copy else answer

    def _next_reply(self, failed: Entry, position: int) -> Answer:
        if fixed := _fixed_at(first_after(self._replies, position)):
            return fixed
        return _UNKNOWN if was_repaired(self._session, failed) else Answer(ResolutionState.STILL_FAILING)

    @cached_property
    def _replies(self) -> list[int]:
        return [at for at, entry in enumerate(self._path) if entry.kind is Kind.ASSISTANT and not entry.failed]

    def _end_of_polling(self, last: Entry) -> int:
        """Find where a polling loop ends: the same call, at last with a different result."""
        session = self._session
        call = call_signature(session, last)
        entries = session.turn_of(last).entries
        for entry in entries[entries.index(last) + 1 :]:
            is_fine = entry.kind is Kind.RESULT and not self._findings.outcome(entry).problem
            if is_fine and call_signature(session, entry) == call and not have_same_outcome(session, last, entry):
                return self._positions[entry]
        return NEVER


def problems_among(findings: Findings, resolutions: Iterable[Resolution]) -> list[list[Resolution]]:
    """Group what has not been fixed by what failed, each group oldest first. Other findings stand alone.

    A turn that is unchecked because its last check failed is left out, as that failure says it all.
    """
    groups: dict[Hashable, list[Resolution]] = {}
    for resolution in sorted(resolutions, key=lambda one: one.finding.entry.index):
        finding, state = resolution.finding, resolution.state
        outcome = findings.outcome(finding.entries[-1])
        if finding.kind is FindingKind.UNCHECKED and outcome.failed_checks:
            continue
        what = (
            *(one.scope for one in outcome.failed_checks),
            *(one.goals for one in outcome.failures if one.goals),
        )
        is_open = state in OPEN_STATES
        is_named = what or finding.kind is FindingKind.PROVIDER_ERROR
        groups.setdefault((state, what) if is_open and is_named else finding, []).append(resolution)
    return list(groups.values())


def _fixed_at(position: int) -> Answer | None:
    return None if position == NEVER else Answer(ResolutionState.FIXED_LATER, position)
