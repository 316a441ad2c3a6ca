"""Find the commits of a session's time in a repository, and tell which of them the session made."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator
from functools import cached_property
from itertools import islice, takewhile
from operator import attrgetter
from typing import NamedTuple

from pi_lsp.activity.commits import Commit, CommitRole
from pi_lsp.activity.step import Step
from pi_lsp.base.paths import resolve_path
from pi_lsp.features.files.commits.located_repository import LocatedRepository
from pi_lsp.features.files.log.events import BEFORE_THE_SESSION
from pi_lsp.features.files.log.timeline import LoggedCommit, Timeline
from pi_lsp.git.repository import GitError, Revision
from pi_lsp.session import Status

_OLDER_COMMITS = 30
_SECONDS_UNATTENDED = 120
"""A commit can be this much later than the result of a call that was still running."""
_SECONDS_OF_SKEW = 2
_AUTHOR_TIME, _COMMITTER_TIME = attrgetter("time"), attrgetter("committer_time")


class SessionCommit(NamedTuple):
    """A commit of the session. If it `was_rewritten`, the clone has only what a later rebase or amend made of it."""

    position: int
    revision: Revision
    amends: bool
    was_rewritten: bool
    branch: str


class NearbyCommits:
    """The commits on any branch since the session began, and a few older ones. A whole history may take minutes."""

    def __init__(self, timeline: Timeline, located: LocatedRepository) -> None:
        self._timeline = timeline
        self._located = located
        self._objects = located.objects
        self.head = self._objects.commit("HEAD")
        start = f"@{int(timeline.time_at(BEFORE_THE_SESSION))} +0000"
        found = {*self._log(f"--since={start}"), *self._log(f"--until={start}", f"--max-count={_OLDER_COMMITS}")}
        self._objects.remember(found)
        self._by_time = sorted(found, key=lambda commit: (commit.time, commit.hash))
        self._by_committer_time = sorted(self._by_time, key=_COMMITTER_TIME)
        self.made: dict[str, SessionCommit] = {}
        self.lost: list[int] = []
        """These are the positions of commits that the session may have made, and that the clone does not have."""
        self._find_session_commits()

    def position(self, revision: Revision) -> int:
        """Return the first position at which the commit existed. It goes by author time, which a rebase keeps."""
        made = self.made.get(revision.hash)
        return made.position if made else self._timeline.position_at(revision.time)

    def latest(self, tip: Revision | None, position: int) -> Revision | None:
        """Return the newest commit in the tip's history that existed at the position."""
        now = self._timeline.time_at(position)
        earlier = (commit for commit in self._objects.first_parents(tip) if self.position(commit) <= position)
        newest = next(earlier, None)
        if newest is None or newest.committer_time <= now or newest.hash in self.made:
            return newest
        # A later rebase may have put older work above the commit that was the newest then.
        return max([newest, *islice(earlier, _OLDER_COMMITS)], key=_AUTHOR_TIME)

    def newest_first(self, position: int) -> Iterator[Revision]:
        """Yield the commits of any branch that existed at the position."""
        end = bisect_right(self._by_time, self._timeline.time_at(position), key=_AUTHOR_TIME)
        commits = (self._by_time[number] for number in reversed(range(end)))
        return (commit for commit in commits if self._existed(commit, position) and self._is_of_the_project(commit))

    def children(self, revision: Revision) -> list[Revision]:
        return self._children.get(revision.hash, [])

    def written_during(self, step: Step) -> Revision | None:
        """Return the last commit that git wrote while the step ran."""
        written = [commit for commit in self._during(step, _COMMITTER_TIME) if self._is_of_the_project(commit)]
        parents = {parent for commit in written for parent in commit.parents}
        return next((commit for commit in reversed(written) if commit.hash not in parents), None)

    def is_on_branch(self, revision: Revision, branch: str) -> bool:
        """Check whether the commit was made on the branch itself, and not merged into it."""
        line = self._objects.first_parents(self._objects.commit(branch))
        return revision in takewhile(lambda commit: commit.committer_time >= revision.committer_time, line)

    @cached_property
    def _children(self) -> dict[str, list[Revision]]:
        children: dict[str, list[Revision]] = {}
        for commit in self._by_time:
            if commit.parents:
                children.setdefault(commit.parents[0], []).append(commit)
        return children

    def _existed(self, revision: Revision, position: int) -> bool:
        """Rule out a commit that was written by then, but that a rebase has since put on top of later work."""
        now = self._timeline.time_at(position)
        rebased = takewhile(lambda commit: commit.committer_time > now, self._objects.first_parents(revision))
        return all(self.position(commit) <= position for commit in (revision, *islice(rebased, _OLDER_COMMITS)))

    def _log(self, *limits: str) -> list[Revision]:
        tips = ["--branches", "--tags", "--remotes", *(["HEAD"] if self.head else [])]
        try:
            return self._located.repository.log(*limits, *tips, "--")
        except GitError:  # A broken branch must not hide the commits that the log names.
            return []

    def _is_of_the_project(self, revision: Revision) -> bool:
        """Rule out a branch with other content, such as a web site, or the logs that a hook commits."""
        names = self._objects.names_at_top(self.head.hash) if self.head else set()
        return not names or not names.isdisjoint(self._objects.names_at_top(revision.hash))

    def _find_session_commits(self) -> None:
        ours = [logged for logged in self._timeline.commits if self._may_be_in_the_project(logged)]
        authoring: Step | None = None
        for logged, following in zip(ours, [*ours[1:], None], strict=False):
            commit, step = logged.commit, logged.step
            if authoring is None or not commit.amends:
                authoring = step
            revision = self._objects.commit(commit.hash) if commit.hash else None
            revision = revision or self._best_match(logged, self._during(step, _COMMITTER_TIME))
            is_amended = following is not None and following.commit.amends
            if revision is None and not is_amended:
                revision = self._best_match(logged, self._in_the_reflog(step))
                revision = revision or self._best_match(logged, self._later_copies(authoring))
            if revision is None:
                may_have_been_made = commit.role is CommitRole.MADE or step.status is not Status.ERROR
                self.lost += [logged.position] if may_have_been_made and not self._is_found(commit) else []
            elif revision.hash not in self.made:
                was_rewritten = revision.committer_time > self._timeline.duration_of(step)[1] + _SECONDS_UNATTENDED
                made = SessionCommit(logged.position, revision, commit.amends, was_rewritten, commit.branch)
                self.made[revision.hash] = made

    def _may_be_in_the_project(self, logged: LoggedCommit) -> bool:
        commit = logged.commit
        is_inside = self._located.path_of(resolve_path(commit.folder, logged.step.cwd)) is not None
        return is_inside or bool(commit.hash and self._objects.commit(commit.hash))

    def _is_found(self, commit: Commit) -> bool:
        """Check whether this is the last commit again, as when a poll repeats the command."""
        last = next(reversed(self.made.values()), None)
        return last is not None and last.revision.subject == commit.subject and not commit.amends

    def _in_the_reflog(self, step: Step) -> list[Revision]:
        """Return the commits that the step wrote. The reflog keeps them after an amend or a rebase."""
        start, end = self._timeline.duration_of(step)
        names = dict.fromkeys(name for time, name in self.reflog if start <= time <= end + _SECONDS_OF_SKEW)
        return [one for one in map(self._objects.commit, names) if one and one.committer_time >= start]

    @cached_property
    def reflog(self) -> list[tuple[int, str]]:
        return self._located.repository.reflog()

    def _later_copies(self, authoring: Step) -> list[Revision]:
        """Return what a rebase made of the step's commits, except those that a later step of the session wrote."""
        copies = sorted(self._during(authoring, _AUTHOR_TIME), key=_COMMITTER_TIME)
        return [one for one in copies if self._timeline.position_at(one.committer_time) > self._timeline.end]

    def _best_match(self, logged: LoggedCommit, candidates: list[Revision]) -> Revision | None:
        """Go by the subject. Without one that fits, only a commit from the very time of a sound call counts."""
        candidates = [one for one in candidates if one.hash not in self.made]
        subject = logged.commit.subject
        if titled := [one for one in candidates if one.subject == subject]:
            return titled[0]
        if logged.step.status is Status.ERROR and not logged.commit.hash:
            return None
        start, end = self._timeline.duration_of(logged.step)
        in_time = [one for one in candidates if start <= one.time <= end or start <= one.committer_time <= end]
        # A hook may add to the subject, and whoever rebased the commit may have reworded it.
        is_untitled = not subject or "$" in subject
        fitting = [one for one in in_time if is_untitled or subject in one.subject or one.committer_time > end]
        names = {one.hash for one in fitting}
        return next((one for one in fitting if names.isdisjoint(one.parents) and self._is_of_the_project(one)), None)

    def _during(self, step: Step, time_of: Callable[[Revision], int]) -> list[Revision]:
        commits = self._by_time if time_of is _AUTHOR_TIME else self._by_committer_time
        start, end = self._timeline.duration_of(step)
        end += _SECONDS_OF_SKEW if step.status in (Status.OK, Status.ERROR) else _SECONDS_UNATTENDED
        return commits[bisect_left(commits, start, key=time_of) : bisect_right(commits, end, key=time_of)]
