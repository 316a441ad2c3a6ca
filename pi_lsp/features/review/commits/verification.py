"""Works out which checks ran on each commit's code, and what is still failing, across all the conversations."""

from collections.abc import Iterator, Sequence
from functools import cache
from itertools import filterfalse
from typing import NamedTuple

from pi_lsp.activity.branches import Branch
from pi_lsp.activity.checks.checkers import Checkers
from pi_lsp.activity.checks.checks import Check
from pi_lsp.activity.checks.scopes import Scope, place_of
from pi_lsp.activity.failures import Cause, Failure
from pi_lsp.activity.findings.findings import Finding, Findings
from pi_lsp.activity.findings.ledger import OPEN_STATES, Ledger, ResolutionState
from pi_lsp.activity.findings.resolutions import BranchResolver, Resolution, problems_among
from pi_lsp.activity.findings.runs import last_runs
from pi_lsp.activity.goals import is_a_change
from pi_lsp.attribution.commit_blame import CommitBlame
from pi_lsp.attribution.file_actions import BlamedLog
from pi_lsp.attribution.origins import DAY_SECONDS
from pi_lsp.base.period import Period
from pi_lsp.family.copies import EntryIdentity
from pi_lsp.features.review.commits.conversations import Conversation, Conversations
from pi_lsp.features.review.commits.disturbances import disturbances_of, end_of
from pi_lsp.features.review.commits.last_edits import Window, window_of
from pi_lsp.search.facts import Fact
from pi_lsp.session import Entry

_ENTRIES_TO_A_QUICK_FIX = 12
_ANY_TOP = "/repository"


class CheckRun(NamedTuple):
    """One run of a check in a checkout of the repository, whose top folder is `top`."""

    conversation: Conversation
    entry: Entry
    check: Check
    time: float
    top: str

    @property
    def comparable(self) -> Check:
        """Return the check with paths that are the same in every checkout, on any machine."""

        def moved(*places: str) -> tuple[str, ...]:
            return tuple(_ANY_TOP + one[len(self.top) :] if _is_within(one, self.top) else one for one in places)

        def moved_scope(scope: Scope) -> Scope:
            return scope._replace(folder=moved(scope.folder)[0], places=moved(*scope.places))

        check = self.check
        parts = check.parts._replace(
            failed_places=moved(*check.parts.failed_places), passed_places=moved(*check.parts.passed_places)
        )
        includes = tuple(map(moved_scope, check.includes))
        return check._replace(scope=moved_scope(check.scope), parts=parts, includes=includes)


class OpenProblem(NamedTuple):
    """A failure that was not seen to be fixed, at its last occurrence."""

    conversation: Conversation
    findings: Findings
    resolution: Resolution


class CommitChecks(NamedTuple):
    """The checks that ran between a commit's last edit and the commit, and those that ran after it."""

    before: list[CheckRun]
    after: list[CheckRun]
    window: Window | None

    @property
    def all(self) -> list[Check]:
        return [run.check for run in (*self.before, *self.after)]


class Verification:
    """The checks and failures of all the conversations, in the order of their time."""

    def __init__(
        self, commits: Sequence[CommitBlame], conversations: Sequence[Conversation], finder: Conversations
    ) -> None:
        self._finder = finder
        self._conversations = conversations
        self._windows = [window_of(commit, conversations) for commit in commits]
        self._disturbances = cache(lambda log, top: sorted(disturbances_of(log, top)))
        found = [_run(one, *placed) for one in conversations for placed in one.facts_of(Check)]
        for commit, window in zip(commits, self._windows, strict=True):
            found += self._runs_on_the_same_code(window, window.start) if window else ()
            found += self._runs_on_the_same_code(window, window.end) if window and commit.committer else ()
        runs: dict[object, CheckRun] = {}
        for run in (run for run in found if run.top):  # a fork repeats what its source did
            runs.setdefault((EntryIdentity(run.entry.id, run.time).shared, run.check.command), run)
        self._runs = sorted(runs.values(), key=lambda run: run.time)
        self._comparable = list(enumerate(run.comparable for run in self._runs))
        self._ledger = Ledger(self._comparable, goals=())

    def by_commit(self) -> list[CommitChecks]:
        return [self._checks_in(window) if window else CommitChecks([], [], None) for window in self._windows]

    def last_runs(self) -> list[CheckRun]:
        """List the last run of each check, except a failure that a run of something wider has since overcome."""
        last = last_runs(self._comparable)
        return [self._runs[at] for at, check in last if check.passed is not False or not self._is_fixed(at)]

    def problems(self, checkers: Checkers) -> Iterator[OpenProblem]:
        """A check is fixed only by a run on these commits. Other work, such as a push, may be done at any time."""
        failed = [run for at, run in enumerate(self._runs) if run.check.passed is False and not self._is_fixed(at)]
        of_work = self._failed_work()
        for conversation in dict.fromkeys([*self._conversations, *(run.conversation for run in failed)]):
            session = conversation.session
            findings = Findings(session, checkers)
            resolutions = []
            for entry in {run.entry for run in failed if run.conversation is conversation}:
                own = (run.entry for run in reversed(self._runs) if run.conversation is conversation)
                last = next(one for one in own if session.tree.leads_to(entry.index, one.index))
                resolutions += [one for one in _resolved(findings, entry, last) if one.state in OPEN_STATES]
            for entry in (entry for owner, entry in of_work if owner is conversation):
                found = (
                    ()
                    if findings.outcome(entry).failed_checks
                    else _resolved(findings, entry, session.branch_end(entry))
                )
                resolutions += [one for one in found if one.state is ResolutionState.STILL_FAILING]
            yield from (OpenProblem(conversation, findings, last) for *_, last in problems_among(findings, resolutions))

    def _runs_on_the_same_code(self, window: Window, since: float) -> Iterator[CheckRun]:
        """Yield what any session ran in the checkout from then on, until one of them may have changed its code."""
        logs = self._finder.logs_at_work(window.top, Period(since, since + DAY_SECONDS))
        changes = (time for log in logs for time in self._disturbances(log, window.top) if time > since)
        quiet = Period(since, min([since + DAY_SECONDS, *changes]))
        branch = _branch_at(window.conversation.log, since)
        for log in logs:
            for fact in log.facts.of(Check):
                time = end_of(fact.step)
                if fact.step.place.result is None or not quiet.contains(time):
                    continue
                # Between two sessions, a person can switch branches unseen.
                own_branch = _branch_at(log, time)
                is_on_it = own_branch == branch if own_branch and branch else time <= window.end
                if is_on_it or log is window.conversation.log:
                    conversation = self._finder.onlooker(log, window.top)
                    run = _run(conversation, conversation.session.entries[fact.step.place.result], fact)
                    yield from [run] if run.top == _spelled(window.top) else []

    def _checks_in(self, window: Window) -> CommitChecks:
        def is_earlier(run: CheckRun) -> bool:
            """The results of one reply's calls can have the same time."""
            is_own = run.conversation is window.conversation
            return run.time < window.start or (is_own and run.entry.index < window.entry)

        runs = list(filterfalse(is_earlier, self._runs))
        in_its_checkout = (run for run in runs if run.top == _spelled(window.top))
        before = {(run.check.command, run.check.passed): run for run in in_its_checkout if run.time <= window.end}
        after = [run for run in runs if run.time > window.end]
        return CommitChecks(sorted(before.values(), key=lambda run: run.time), after, window)

    def _failed_work(self) -> list[tuple[Conversation, Entry]]:
        """Leave out failed edits, since the diff shows what became of those."""
        found: dict[object, tuple[Conversation, Entry]] = {}
        for conversation in self._conversations:
            for entry, (step, _, failure) in conversation.facts_of(Failure):
                if failure.cause is Cause.WORK and not any(map(is_a_change, failure.goals)):
                    found.setdefault(EntryIdentity(entry.id, step.end_time).shared, (conversation, entry))
        return list(found.values())

    def _is_fixed(self, position: int) -> bool:
        return self._ledger.of_check(self._comparable[position][1], position).state is ResolutionState.FIXED_LATER


def _run(conversation: Conversation, entry: Entry, fact: Fact[Check]) -> CheckRun:
    """The run's `top` is empty if it was not in a checkout of the repository."""
    tops = (top for top in map(_spelled, conversation.placement.tops) if _is_within(fact.value.scope.folder, top))
    return CheckRun(conversation, entry, fact.value, end_of(fact.step), max(tops, key=len, default=""))


def _resolved(findings: Findings, entry: Entry, last: Entry) -> Iterator[Resolution]:
    """Yield what became of a failure by the last entry. Most are fixed within a few steps, so look there first."""
    if kind := findings.outcome(entry).problem:
        finding = Finding(kind, entry, (entry,))
        path = findings.session.path_to(last)
        del path[: path.index(entry)]
        soon = BranchResolver(findings, path[:_ENTRIES_TO_A_QUICK_FIX]).resolve(finding)
        yield BranchResolver(findings, path).resolve(finding) if soon.state in OPEN_STATES else soon


def _branch_at(log: BlamedLog, time: float) -> str:
    """Return the branch that the log last showed by then, or "" if it showed none."""
    seen = (branch.name for step, _, branch in reversed(log.facts.of(Branch)) if end_of(step) <= time)
    return next(seen, log.card.branch)


def _spelled(top: str) -> str:
    return place_of(top, "/")


def _is_within(place: str, top: str) -> bool:
    return f"{place}/".startswith(f"{top}/")
