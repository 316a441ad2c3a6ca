"""Recognises a session's commit in a repository by its subject and author time, which outlast a rebase."""

from collections.abc import Iterator, Sequence
from contextlib import closing, suppress
from typing import NamedTuple

from pi_lsp.activity.commits import Commit, CommitRole
from pi_lsp.git.objects import GitObjects
from pi_lsp.git.repository import GitError, Repository, Revision

COMMITTING_SECONDS = 600  # a commit's hooks may run the tests first


class LoggedCommit(NamedTuple):
    """A commit as a log has it, with the times at which its call began and ended."""

    commit: Commit
    time: float | None
    end_time: float | None

    def agrees_with(self, revision: Revision) -> bool:
        """Without a subject, or if the log does not show success, the commit must date from while the call ran."""
        commit, start, end = self
        time = revision.committer_time if commit.amends else revision.time  # amending keeps the author time
        if start is None or time < start - 1 or commit.subject not in ("", revision.subject):
            return False
        if commit.subject and (commit.role is CommitRole.MADE or end is None):
            return time <= max(start + COMMITTING_SECONDS, end or 0)
        return end is not None and time <= end + 1


def present_commits(repository: Repository, logged: Sequence[LoggedCommit], since: float) -> list[Revision | None]:
    """Return each commit as a branch has it now, or None. No commit older than `since` is looked at."""
    found: list[Revision | None] = [None] * len(logged)
    with closing(GitObjects(repository)) as objects:
        originals = [objects.commit(one.commit.hash) if one.commit.hash else None for one in logged]
    for revisions in _histories(repository, logged, since):
        pairs = zip(found, logged, originals, strict=True)
        found = [known or _best_match(one, original, revisions) for known, one, original in pairs]
        if all(found):
            break
    return found


def _histories(repository: Repository, logged: Sequence[LoggedCommit], since: float) -> Iterator[list[Revision]]:
    """Yield the commits of the session's own branches, of HEAD and of all others. An old copy may be on any of them."""
    own = sorted({f"refs/heads/{one.commit.branch}" for one in logged if one.commit.branch})
    for tips in filter(None, (own, ["HEAD"], ["--branches", "--remotes"])):
        with suppress(GitError):
            yield repository.log(f"--max-age={max(0, int(since) - 1)}", "--ignore-missing", *tips, "--")


def _best_match(logged: LoggedCommit, original: Revision | None, revisions: Sequence[Revision]) -> Revision | None:
    commit = logged.commit
    if same := [one for one in revisions if commit.hash and one.hash.startswith(commit.hash)]:
        return same[0]
    if original:  # git still has it, so even a new subject does not hide it
        twins = [one for one in revisions if one.time == original.time]
        titled = [one for one in twins if one.subject == original.subject]
        return next(iter(titled or (twins if len(twins) == 1 else ())), None)
    titled = [one for one in revisions if commit.subject and one.subject == commit.subject]
    if commit.amends:
        return next((one for one in titled if one.time <= (logged.end_time or 0)), None)
    return min(filter(logged.agrees_with, titled), key=lambda one: one.time, default=None)
