"""Gathers everything that a review of commits shows."""

from collections.abc import Iterator, Sequence
from math import inf
from typing import NamedTuple

from pi_lsp.activity.findings.findings import PROSE
from pi_lsp.attribution.authorship import DISTINCTIVE_LETTERS, AttributionRule
from pi_lsp.attribution.commit_blame import CommitBlame, TurnContribution, blame_commits, without_weak_guesses
from pi_lsp.base.period import ALL_TIME
from pi_lsp.document.gaps import commit_gap_notes
from pi_lsp.document.tool_summaries import ToolSummaries
from pi_lsp.errors import NotFoundError
from pi_lsp.family.spending import Spend, spending
from pi_lsp.features.review.commits.conversations import Conversation, Conversations
from pi_lsp.features.review.commits.verification import CheckRun, CommitChecks, OpenProblem, Verification
from pi_lsp.git.ranges import CommitRange
from pi_lsp.git.repository import Repository
from pi_lsp.operation.caller import Caller
from pi_lsp.search.fact_lookup import read_facts
from pi_lsp.search.index import read_index
from pi_lsp.search.usage_records import IndexedUsage
from pi_lsp.session import Entry
from pi_lsp.store import Listing, Store
from pi_lsp.store.retention import short_retention


class CommitTurn(NamedTuple):
    """One turn's part in a commit. `entry` is its step that did most."""

    conversation: Conversation
    entry: Entry
    contribution: TurnContribution
    has_committed: bool


class Unaccounted(NamedTuple):
    """A change to a file that no turn is credited with. `lines` is empty if the change brought no new line."""

    file: str
    lines: list[int]


class ReviewedCommit(NamedTuple):
    """A commit, or the uncommitted changes, with its turns in the order of their time."""

    blame: CommitBlame
    turns: list[CommitTurn]
    checks: CommitChecks
    unaccounted: list[Unaccounted]

    @property
    def name(self) -> str:
        return self.blame.revision.short if self.blame.revision else "the uncommitted changes"

    @property
    def needs_checks(self) -> bool:
        """Nothing can be said of the checks of a change that is in no log."""
        return self.checks.last_edit is not None and not all(PROSE.fullmatch(file.path) for file in self.blame.files)

    def is_newer_than(self, run: CheckRun) -> bool:
        """Check whether the run came before its last edit."""
        edit = self.checks.last_edit
        return edit is not None and run.time < (edit.outline.end_time or 0)

    @property
    def is_unchecked(self) -> bool:
        return self.needs_checks and not self.checks.results

    @property
    def is_untested(self) -> bool:
        """A build or a linter ran after its last edit, but no test."""
        results = self.checks.results
        return self.needs_checks and bool(results) and not any(check.is_a_test for check in results)


class CommitsFacts(NamedTuple):
    """The facts of a review of commits. `gaps` says what the logs may be missing."""

    repository: Repository
    range: CommitRange
    commits: list[ReviewedCommit]
    conversations: list[Conversation]
    last_runs: list[CheckRun]
    problems: list[OpenProblem]
    unfinished: list[tuple[Conversation, Entry]]
    """These logs stop in the middle of the work, at these entries."""
    spends: list[Spend]
    gaps: list[str]
    listing: Listing
    summaries: ToolSummaries


def commits_facts(caller: Caller, repository: Repository, chosen: CommitRange) -> CommitsFacts:
    store = caller.store
    listing = store.listing()
    with read_facts(store) as facts:
        blamed = blame_commits(facts, listing, repository, [*chosen.revisions, *[None] * chosen.has_uncommitted])
        blamed = [without_weak_guesses(one) for one in blamed if one.revision or one.files]
        if not blamed:
            raise _nothing_to_review(chosen)
        finder = Conversations(store, listing, facts, _time_of_base(repository, chosen))
        conversations = finder.gather(blamed)
        verification = Verification(conversations, caller.checkers())
        commits = [
            ReviewedCommit(one, _turns_of(one, finder), verification.checks_of(one), list(_unaccounted_in(one)))
            for one in blamed
        ]
        caller.unindexed_bytes = facts.backlog(listing.files)
    caller.warnings += listing.warnings()
    return CommitsFacts(
        repository=repository,
        range=chosen,
        commits=commits,
        conversations=conversations,
        last_runs=verification.last_runs,
        problems=verification.problems,
        spends=_spent_in(store, listing, conversations),
        unfinished=verification.unfinished,
        gaps=_gap_notes(commits, listing),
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


def _unaccounted_in(commit: CommitBlame) -> Iterator[Unaccounted]:
    """A line such as `}` often has no evidence. It counts only beside longer lines, or if its file has no credit."""
    credited: dict[str, set[int | None]] = {}
    for credit in commit.credits:
        credited.setdefault(credit.file, set()).add(credit.line)
    for file in commit.files:
        text = file.subject.text
        indexes = [index for index in file.subject.origins if index not in credited.get(file.path, ())]
        if file.path not in credited or any(text.sizes[text.hash_at(one)] >= DISTINCTIVE_LETTERS for one in indexes):
            yield Unaccounted(file.path, [index + 1 for index in indexes])


def _spent_in(store: Store, listing: Listing, conversations: Sequence[Conversation]) -> list[Spend]:
    periods = {listing.original(one.card).path: list(one.periods()) for one in conversations}
    with read_index(store.cache_dir) as index:
        spends = spending(store, listing, [one.card for one in conversations], IndexedUsage(index, ALL_TIME, periods))
        return [one for one in spends if any(period.contains(one.time) for period in periods[one.card.path])]
