"""Works out which checks ran on each commit's code, and what is still failing, across all the conversations."""

from collections.abc import Iterator, Sequence
from math import inf
from typing import NamedTuple

from pi_lsp.activity.checks.checkers import Checkers
from pi_lsp.activity.checks.checks import Check
from pi_lsp.activity.checks.scopes import Scope, place_of
from pi_lsp.activity.failures import Cause, Failure
from pi_lsp.activity.findings.ending import unfinished_work
from pi_lsp.activity.findings.findings import Finding, Findings
from pi_lsp.activity.findings.ledger import OPEN_STATES, Ledger, ResolutionState
from pi_lsp.activity.findings.resolutions import BranchResolver, Resolution, problems_among
from pi_lsp.activity.findings.runs import last_runs
from pi_lsp.activity.goals import is_a_change
from pi_lsp.attribution.commit_blame import CommitBlame
from pi_lsp.attribution.file_actions import Action, FileAction
from pi_lsp.family.copies import EntryIdentity
from pi_lsp.features.review.commits.conversations import Conversation, changes_code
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
    last_edit: Action | None

    @property
    def results(self) -> list[Check]:
        return [run.check for run in (*self.before, *self.after) if run.check.passed is not None]


class Verification:
    """The checks and failures of all the conversations, in the order of their time."""

    def __init__(self, conversations: Sequence[Conversation], checkers: Checkers) -> None:
        self._conversations = conversations
        self.unfinished: list[tuple[Conversation, Entry]] = []
        self.problems: list[OpenProblem] = []
        runs: dict[object, CheckRun] = {}  # a fork repeats what its source did
        for conversation in conversations:
            for run in _runs_in(conversation):
                runs.setdefault((EntryIdentity(run.entry.id, run.time).shared, run.check.command), run)
        self.runs = sorted(runs.values(), key=lambda run: run.time)
        self._comparable = list(enumerate(run.comparable for run in self.runs))
        self._ledger = Ledger(self._comparable, goals=())
        failures: dict[object, tuple[Conversation, Entry]] = {}
        for conversation in conversations:
            for entry, fact in conversation.facts_of(Failure):
                is_an_edit = any(map(is_a_change, fact.value.goals))  # the diff shows what became of those
                if fact.value.cause is Cause.WORK and not is_an_edit:
                    failures.setdefault(EntryIdentity(entry.id, fact.step.end_time).shared, (conversation, entry))
        for conversation in conversations:
            findings = Findings(conversation.session, checkers)
            of_work = {entry for owner, entry in failures.values() if owner is conversation}
            self.problems += self._problems_in(conversation, findings, of_work)
            if stop := _unfinished(conversation, findings):
                self.unfinished.append((conversation, stop))

    @property
    def last_runs(self) -> list[CheckRun]:
        """List the last run of each check, except a failure that a run of something wider has since overcome."""
        last = last_runs(self._comparable)
        return [self.runs[at] for at, check in last if check.passed is not False or not self._is_fixed(at)]

    def checks_of(self, commit: CommitBlame) -> CommitChecks:
        edit = self._last_edit(commit)
        if edit is None:
            return CommitChecks([], [], None)
        start = _end_of(edit)
        end = _time_of_commit(commit, start)
        edited = {_top_of(one, _place_edited(edit)) for one in self._conversations if one.log is edit.log}
        runs = [run for run in self.runs if run.time >= start and not _ran_before(run, edit)]
        in_its_checkout = [run for run in runs if run.conversation.log is not edit.log or edited <= {run.top, ""}]
        before = {(run.check.command, run.check.passed): run for run in in_its_checkout if run.time <= end}
        return CommitChecks(sorted(before.values(), key=runs.index), [run for run in runs if run.time > end], edit)

    def _last_edit(self, commit: CommitBlame) -> Action | None:
        """An edit that left no line of its own counts too. Prose counts only if nothing else was changed."""
        credited = [credit.action for credit in commit.credits]
        last = max(list(filter(changes_code, credited)) or credited, key=_order, default=None)
        if last is None:
            return None
        paths = {file.path for file in commit.files}
        end = _time_of_commit(commit, _end_of(last))
        later = []
        for conversation in self._conversations:
            own = {entry.index for entry in conversation.entries}
            changes = (one for one in conversation.changes if one.entry in own and _end_of(one) <= end)
            later += [one for one in changes if not one.failed and conversation.path_of(one) in paths]
        return max([last, *later], key=_order)

    def _problems_in(self, conversation: Conversation, findings: Findings, of_work: set[Entry]) -> list[OpenProblem]:
        """A check is fixed only by a run on these commits. Other work, such as a push, may be done at any time."""
        session = conversation.session
        failed = ((at, run) for at, run in enumerate(self.runs) if run.check.passed is False)
        of_checks = {run.entry for at, run in failed if run.conversation is conversation and not self._is_fixed(at)}
        resolutions = []
        for entry in of_checks:
            last = next(one for one in reversed(conversation.observed) if session.tree.leads_to(entry.index, one.index))
            resolutions += [one for one in _resolved(findings, entry, last) if one.state in OPEN_STATES]
        for entry in (one for one in of_work if not findings.outcome(one).failed_checks):
            found = _resolved(findings, entry, session.branch_end(entry))
            resolutions += [one for one in found if one.state is ResolutionState.STILL_FAILING]
        return [OpenProblem(conversation, findings, last) for *_, last in problems_among(findings, resolutions)]

    def _is_fixed(self, position: int) -> bool:
        return self._ledger.of_check(self._comparable[position][1], position).state is ResolutionState.FIXED_LATER


def _runs_in(conversation: Conversation) -> Iterator[CheckRun]:
    for entry, (step, _, check) in conversation.facts_of(Check):
        if top := _top_of(conversation, check.scope.folder):
            yield CheckRun(conversation, entry, check, step.end_time or 0, top)


def _resolved(findings: Findings, entry: Entry, last: Entry) -> Iterator[Resolution]:
    """Yield what became of a failure by the last entry. Most are fixed within a few steps, so look there first."""
    if kind := findings.outcome(entry).problem:
        finding = Finding(kind, entry, (entry,))
        path = findings.session.path_to(last)
        del path[: path.index(entry)]
        soon = BranchResolver(findings, path[:_ENTRIES_TO_A_QUICK_FIX]).resolve(finding)
        yield BranchResolver(findings, path).resolve(finding) if soon.state in OPEN_STATES else soon


def _unfinished(conversation: Conversation, findings: Findings) -> Entry | None:
    session = conversation.session
    if conversation.delegated_by or conversation.entries[-1:] != [session.leaf]:
        return None
    stop = unfinished_work(findings, session.path_to(session.leaf))
    return stop.entry if stop else None


def _time_of_commit(commit: CommitBlame, last_edit: float) -> float:
    """Git's times are whole seconds. An amended commit keeps its author time, which is then before its last edit."""
    if commit.revision is None:
        return inf
    if commit.committer and (ended := commit.committer.outline.end_time) and ended >= last_edit:
        return ended
    authored = commit.revision.time + 1
    return authored if authored >= last_edit else commit.revision.committer_time + 1


def _ran_before(run: CheckRun, edit: Action) -> bool:
    """The results of one reply's calls can have the same time."""
    return run.conversation.log is edit.log and run.entry.index < (edit.outline.place.result or 0)


def _end_of(action: Action) -> float:
    return action.outline.end_time or action.time or 0


def _order(action: Action) -> tuple[float, int]:
    return _end_of(action), action.outline.place.result or 0


def _place_edited(edit: Action) -> str:
    return place_of(edit.event.path, "/") if isinstance(edit, FileAction) else ""


def _top_of(conversation: Conversation, place: str) -> str:
    tops = (place_of(top, "/") for top in conversation.placement.tops)
    return max((top for top in tops if _is_within(place, top)), key=len, default="")


def _is_within(place: str, top: str) -> bool:
    return f"{place}/".startswith(f"{top}/")
