"""Gathers everything that a review of commits shows."""

from collections.abc import Sequence
from enum import Enum
from math import inf
from typing import NamedTuple

from pi_lsp.activity.findings.ending import unfinished_work
from pi_lsp.activity.findings.findings import Findings
from pi_lsp.activity.shell.file_kinds import PROSE
from pi_lsp.activity.todo_lists import Task, open_tasks
from pi_lsp.attribution.authorship import AttributionRule
from pi_lsp.attribution.branches import likely_commits
from pi_lsp.attribution.commit_blame import CommitBlame, TurnContribution, blame_commits, without_weak_guesses
from pi_lsp.base.period import ALL_TIME
from pi_lsp.document.gaps import commit_gap_notes
from pi_lsp.document.tool_summaries import ToolSummaries
from pi_lsp.errors import NotFoundError
from pi_lsp.family.spending import Spend, spending
from pi_lsp.features.review.commits.conversations import Conversation, Conversations
from pi_lsp.features.review.commits.partial_commits import files_left_behind
from pi_lsp.features.review.commits.unaccounted import Unaccounted, unaccounted_in
from pi_lsp.features.review.commits.verification import CheckRun, CommitChecks, OpenProblem, Verification
from pi_lsp.git.ranges import CommitRange
from pi_lsp.git.repository import Repository
from pi_lsp.operation.caller import Caller
from pi_lsp.search.fact_lookup import read_facts
from pi_lsp.search.index import read_index
from pi_lsp.search.usage_records import IndexedUsage
from pi_lsp.session import Entry, Session
from pi_lsp.store import Listing, Store
from pi_lsp.store.retention import short_retention


class CommitTurn(NamedTuple):
    """One turn's part in a commit. `entry` is its step that did most."""

    conversation: Conversation
    entry: Entry
    contribution: TurnContribution
    has_committed: bool


class Doubt(Enum):
    """Why a commit is not known to be tested. The value is a label, and a sentence that takes the commits."""

    NO_CHECK = "never checked", "No check ran after the last edit of {}."
    NO_RESULT = "no result", "The log does not show how the checks ended that ran after the last edit of {}."
    NO_TEST = "not tested", "Only builds or linters ran after the last edit of {}."


class ReviewedCommit(NamedTuple):
    """A commit, or the uncommitted changes, with its turns in the order of their time."""

    blame: CommitBlame
    turns: list[CommitTurn]
    checks: CommitChecks
    unaccounted: list[Unaccounted]
    left_behind: list[str]
    """The checks ran with edits of these files that it does not have."""

    @property
    def name(self) -> str:
        return self.blame.revision.short if self.blame.revision else "the uncommitted changes"

    @property
    def needs_checks(self) -> bool:
        """Nothing can be said of the checks of a change that is in no log."""
        return self.checks.window is not None and not all(PROSE.fullmatch(file.path) for file in self.blame.files)

    def is_newer_than(self, run: CheckRun) -> bool:
        """Check whether the run came before its last edit."""
        return self.checks.window is not None and run.time < self.checks.window.start

    @property
    def doubt(self) -> Doubt | None:
        """Say what is lacking in the checks that followed its last edit."""
        checks = self.checks.all
        tests = [check for check in checks if check.is_a_test]
        if not self.needs_checks or any(check.passed is not None for check in tests):
            return None
        if not checks:
            return Doubt.NO_CHECK
        return Doubt.NO_RESULT if tests or all(check.passed is None for check in checks) else Doubt.NO_TEST


class CommitsFacts(NamedTuple):
    """The facts of a review of commits. `gaps` says what the logs may be missing."""

    range: CommitRange
    commits: list[ReviewedCommit]
    conversations: list[Conversation]
    sessions: list[Session]
    """These are all that may be quoted, with those that only ran checks."""
    last_runs: list[CheckRun]
    problems: list[OpenProblem]
    unfinished: list[tuple[Conversation, Entry]]
    """These logs stop in the middle of the work, at these entries."""
    tasks: list[tuple[Conversation, Task]]
    """These are still open on the agents' own to-do lists."""
    spends: list[Spend]
    agents_off: str
    """This is a notice, if logs that were skipped may hold what is unaccounted for."""
    gaps: list[str]
    listing: Listing
    summaries: ToolSummaries


def commits_facts(caller: Caller, repository: Repository, chosen: CommitRange) -> CommitsFacts:
    store = caller.store
    listing = store.listing()
    with read_facts(store) as facts:
        revisions = [*chosen.revisions, None] if chosen.has_uncommitted else chosen.revisions
        blamed = blame_commits(facts, listing, repository, revisions)
        blamed = [without_weak_guesses(one) for one in blamed if one.revision or one.files]
        if not blamed:
            raise _nothing_to_review(chosen)
        finder = Conversations(store, listing, facts, _time_of_base(repository, chosen))
        conversations = finder.gather(blamed)
        verification = Verification(blamed, conversations, finder)
        checks = verification.by_commit()
        commits = [
            ReviewedCommit(one, _turns_of(one, finder), own, list(unaccounted_in(one, conversations)), files)
            for one, own, files in zip(blamed, checks, files_left_behind(repository, blamed, checks), strict=True)
        ]
        problems = list(verification.problems(caller.checkers()))
        caller.unindexed_bytes = facts.backlog(listing.files)
    caller.warnings += listing.warnings()
    agents_off = listing.skipped_logs_notice() if any(commit.unaccounted for commit in commits) else ""
    return CommitsFacts(
        range=chosen,
        commits=commits,
        conversations=conversations,
        sessions=[one.session for one in finder.by_path.values()],
        last_runs=verification.last_runs(),
        problems=problems,
        spends=_spent_in(store, listing, conversations),
        unfinished=[(one, stop) for one in conversations if (stop := _stop_of(one))],
        tasks=[(one, task) for one in conversations for task in _tasks_of(one)],
        agents_off=agents_off,
        gaps=[note for note in _gap_notes(commits, listing) if note != agents_off],
        listing=listing,
        summaries=caller.tool_summaries(),
    )


def _gap_notes(commits: Sequence[ReviewedCommit], listing: Listing) -> list[str]:
    """A deleted log is no likely cause of a few lines in a commit whose conversation is here."""
    notes = commit_gap_notes([commit.blame for commit in commits if commit.unaccounted], listing)
    retention = short_retention(listing.exclusion.agents) if all(commit.turns for commit in commits) else None
    return [note for note in notes if not retention or note != retention.notice]


def _nothing_to_review(chosen: CommitRange) -> NotFoundError:
    cause = "Nothing is uncommitted." if chosen.is_only_uncommitted else f"{chosen.title} has no changes of its own."
    return NotFoundError(cause, "Name a branch, a merge, or a range such as HEAD~3..HEAD.")


def _time_of_base(repository: Repository, chosen: CommitRange) -> float:
    """Return the time of the commit that the work started from. After a rebase, that commit is not known."""
    first = next(iter(chosen.revisions), None)
    if first and (not first.parents or first.committer_time > first.time + 1):
        return -inf
    base = repository.revision(first.parents[0] if first else "HEAD")
    return base.time if base else -inf


def _turns_of(commit: CommitBlame, finder: Conversations) -> list[CommitTurn]:
    committer = commit.committer
    contributions = commit.contributions
    committing_turn = committer and (committer.log, committer.opener)
    if committer and all((one.action.log, one.action.opener) != committing_turn for one in contributions):
        contributions.append(TurnContribution(committer, AttributionRule.COMMIT, files=[], lines=0))
    turns = []
    for one in sorted(contributions, key=lambda one: one.action.time or 0):
        conversation = finder.by_path[one.action.log.card.path]
        has_committed = (one.action.log, one.action.opener) == committing_turn
        turns.append(CommitTurn(conversation, conversation.session.entries[one.action.entry], one, has_committed))
    return turns


def _stop_of(conversation: Conversation) -> Entry | None:
    """Return the entry at which the log stops in the middle of this work, if it does."""
    session = conversation.session
    if conversation.delegated_by or conversation.entries[-1:] != [session.leaf]:
        return None
    stop = unfinished_work(Findings(session), session.path_to(session.leaf))
    return stop.entry if stop else None


def _tasks_of(conversation: Conversation) -> list[Task]:
    """If the session went on to other commits, its list is likely about those too."""
    session, entries = conversation.session, conversation.entries
    if conversation.delegated_by or not entries:
        return []
    if any((fact.step.place.result or 0) > entries[-1].index for fact in likely_commits(conversation.log.facts)):
        return []
    return open_tasks(session, session.branch_end(entries[-1]), set(entries))


def _spent_in(store: Store, listing: Listing, conversations: Sequence[Conversation]) -> list[Spend]:
    periods = {listing.original(one.card).path: list(one.periods()) for one in conversations}
    with read_index(store.cache_dir) as index:
        spends = spending(store, listing, [one.card for one in conversations], IndexedUsage(index, ALL_TIME, periods))
        return [one for one in spends if any(period.contains(one.time) for period in periods[one.card.path])]
