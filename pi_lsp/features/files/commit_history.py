"""Work out which commit was checked out at one position of a session, and which commits came before and after."""

from bisect import bisect_left
from collections.abc import Iterable, Sequence
from functools import cache, cached_property
from itertools import takewhile
from typing import NamedTuple

from pi_lsp.activity.record import Record
from pi_lsp.features.files.timeline import BEFORE_THE_SESSION, Event, Snapshot, SnapshotSource, Timeline, agrees
from pi_lsp.git.placement import Placement
from pi_lsp.git.repository import Repository, Revision

_EVERY_BRANCH = ("--branches", "--tags", "--remotes")
_OLDER_COMMITS = 30
_MAX_CANDIDATES = 12
_MAX_FILES_COMPARED = 40
_LATER_COMMITS = 20
_SECONDS_TO_COMMIT = 3600
"""Commits count until this long after a session's end. Later ones say little about its files."""


class LocatedRepository(NamedTuple):
    """A located repository is a git repository together with the mapping of a session's paths into it."""

    repository: Repository
    placement: Placement

    def canonical(self, file: str) -> str:
        """Return the same path for a file wherever the project was at the time."""
        path = self.placement.path_in_repository(file)
        return file if path is None else self.placement.absolute_path(path)


def locate_with_symlinks(repository: Repository, placement: Placement, time: float) -> LocatedRepository:
    """Add the symlinks that the repository had at `time`, since an edit through a link changes its target."""
    head = repository.revision("HEAD")
    earlier = repository.log(f"--until=@{int(time)} +0000", "-1", head.hash, "--") if head else []
    if commit := next(iter(earlier), head):
        placement = placement._replace(links=repository.links(commit.hash))
    return LocatedRepository(repository, placement)


class CommitHistory:
    """A commit history holds the commits around one position. Its `base` is the one that was checked out there."""

    def __init__(self, timeline: Timeline, located: LocatedRepository, position: int) -> None:
        self._timeline = timeline
        self._repository, self._placement = located
        self._position = position
        self.before = cache(self._before)  # It is called both to replay a file and to compare it with the commit.

    @cached_property
    def base(self) -> Revision | None:
        """Return the checked-out commit, if there was one yet. Another branch wins if it fits the files better."""
        base = self._latest(self._history)
        if base and base == self._start and self._position < self._first_run:
            return base
        earlier = filter(self._came_before, self._log(*_EVERY_BRANCH))
        for candidate in sorted(earlier, key=lambda commit: -commit.time)[:_MAX_CANDIDATES]:
            if base is None or self._fits_better(candidate, base):
                base = candidate
        return base

    @cached_property
    def started_dirty(self) -> bool:
        """Return True if a file differed from its commit before any command could have changed it."""
        early = [(path, event) for path, event in self._first_events if event.position < self._first_run]
        texts = self._repository.texts([(self._earlier[-1].hash, path) for path, _ in early]) if self._earlier else []
        return any(text is not None and not agrees(event, text) for (_, event), text in zip(early, texts, strict=False))

    @property
    def lacks_earlier_work(self) -> bool:
        """Return True if the session began with uncommitted changes that the base does not have."""
        return self.base is not None and self.position(self.base) == BEFORE_THE_SESSION and self.started_dirty

    def _before(self, file: str) -> Snapshot | None:
        """Return a snapshot of the file from the base, at the position where that text was committed."""
        texts = self._texts(self._earlier, file)
        if not texts:
            return None
        same = list(takewhile(lambda pair: pair[1] == texts[0], zip(self._earlier, texts, strict=True)))
        position = BEFORE_THE_SESSION if len(same) == len(texts) and texts[0] is None else self.position(same[-1][0])
        revision = self.base if position == BEFORE_THE_SESSION else same[-1][0]
        return Snapshot(min(position, self._position), SnapshotSource.COMMIT, texts[0], revision)

    def after(self, file: str) -> Snapshot | None:
        """Return a snapshot of the file from the next commit that changed it."""
        texts = self._texts([self.base, *self._later], file) if self.base and self._later else []
        for revision, text in zip(self._later, texts[1:], strict=False):
            if text != texts[0]:
                return Snapshot(max(self.position(revision), self._position + 1), SnapshotSource.COMMIT, text, revision)
        return None

    def paths_changed_next(self) -> list[str]:
        return self._repository.changed(self.base.hash, self._later[0].hash) if self.base and self._later else []

    def position(self, revision: Revision) -> int:
        """Return the first position at which the commit existed."""
        if (position := self._command_position(revision)) is not None:
            return position
        times = self._timeline.times
        return BEFORE_THE_SESSION if revision.time <= times[0] else bisect_left(times, revision.time)

    def was_made_by_session(self, revision: Revision) -> bool:
        return self._command_position(revision) is not None

    def _command_position(self, revision: Revision) -> int | None:
        """Find the command that made a commit, by hash or, after a rebase, by time. Git's times are whole seconds."""
        if revision.hash in self._session_commits:
            return self._session_commits[revision.hash][0]
        timeline = self._timeline
        for position in self._committing_positions:
            reply = timeline.session.pairing.caller(timeline.path[position])
            start_time = timeline.times[timeline.positions[reply] if reply else position]
            if int(start_time) <= revision.time <= timeline.times[position]:
                return position
        return None

    @cached_property
    def _first_run(self) -> int:
        """Return the position of the first command that could have changed files or moved the checkout."""
        end = len(self._timeline.path)
        steps = self._timeline.steps_between(BEFORE_THE_SESSION, end)
        return next((step.position for step in steps if not step.effects.is_read_only), end)

    @cached_property
    def _start(self) -> Revision | None:
        """Return the starting commit that the log records. It can be later than the session's inherited turns."""
        recorded = self._timeline.session.head.commit
        start = self._repository.revision(recorded) if recorded else None
        return start if start and self._came_before(start) else None

    @cached_property
    def _committing_positions(self) -> list[int]:
        record = Record(self._timeline.session)
        return [
            at for at, entry in enumerate(self._timeline.path) if any(one.commits for one in record.steps_at(entry))
        ]

    @cached_property
    def _session_commits(self) -> dict[str, tuple[int, Revision]]:
        """Map the hash of each commit that the session made, and that still exists, to its position, in order."""
        timeline = self._timeline
        made = {}
        entries = [timeline.path[at] for at in self._committing_positions]
        for entry, commit in Record(timeline.session).commits_made(entries):
            if commit.hash and (revision := self._repository.revision(commit.hash)):
                made[revision.hash] = timeline.positions[entry], revision
        return made

    @cached_property
    def _worktree_commit(self) -> Revision | None:
        """Return the commit of a fork's worktree, which stays behind the repository's own branches."""
        moves = self._timeline.session.worktree_moves(self._timeline.path[: self._position + 1])
        return self._repository.revision(moves[-1].commit) if moves else None

    @cached_property
    def _history(self) -> list[Revision]:
        """Return the first-parent history, newest first. The session's own commits outweigh its starting commit."""
        history = self._likeliest_history()
        start = self._start
        if start is None or self._continues_from(start, history):
            return history
        return history if self._session_commits and self._position >= self._first_run else self._history_through(start)

    def _history_through(self, start: Revision) -> list[Revision]:
        """Return the history of `start`, with what was committed on top of it during the session, on any branch."""
        since = f"--since={self._git_start_date}"
        later = self._repository.log(since, "--ancestry-path", "--no-merges", f"^{start.hash}", *_EVERY_BRANCH, "--")
        tips = [commit for commit in later if commit.time <= self._deadline][:_MAX_CANDIDATES]
        histories = (self._log("--first-parent", tip.hash) for tip in tips)
        found = next((history for history in histories if self._continues_from(start, history)), None)
        return found or self._log("--first-parent", start.hash)

    def _continues_from(self, start: Revision, history: list[Revision]) -> bool:
        """Return False if the checkout was behind that history, or on another branch, when the session began."""
        newer = takewhile(lambda commit: commit != start, history)
        return start in history and all(self.position(commit) > BEFORE_THE_SESSION for commit in newer)

    def _likeliest_history(self) -> list[Revision]:
        made = list(self._session_commits.values())
        if following := [revision for position, revision in made if position > self._position]:
            return self._log("--first-parent", following[0].hash)
        last = made[-1][1] if made else None
        if self._worktree_commit:
            is_later = last and last.time > self._worktree_commit.time
            return self._log("--first-parent", (last if last and is_later else self._worktree_commit).hash)
        head_history = self._log("--first-parent", "HEAD") if self._repository.revision("HEAD") else []
        return self._log("--first-parent", last.hash) if last and last not in head_history else head_history

    def _log(self, *tips: str) -> list[Revision]:
        """Return the commits since the session began and a few older ones. A whole history may take minutes to list."""
        older = self._repository.log(f"--until={self._git_start_date}", f"--max-count={_OLDER_COMMITS}", *tips, "--")
        return list(dict.fromkeys([*self._repository.log(f"--since={self._git_start_date}", *tips, "--"), *older]))

    def _came_before(self, revision: Revision) -> bool:
        return self.position(revision) <= self._position

    def _latest(self, history: Sequence[Revision]) -> Revision | None:
        """Return the commit last authored before the position, or one that a rebase had put above it by then."""
        earlier = list(filter(self._came_before, history))
        last_written = max(earlier, key=lambda revision: revision.time, default=None)
        now = self._timeline.times[self._position]
        return next((commit for commit in earlier if commit is last_written or commit.committer_time <= now), None)

    def _fits_better(self, candidate: Revision, base: Revision) -> bool:
        """Compare two commits by how many files match what the session first saw of them after both existed."""
        since = max(self.position(candidate), self.position(base))
        samples = [(path, event) for path, event in self._first_events if event.position > since][:_MAX_FILES_COMPARED]
        return candidate != base and self._count_matches(candidate, samples) > self._count_matches(base, samples)

    def _count_matches(self, revision: Revision, samples: list[tuple[str, Event]]) -> int:
        texts = self._repository.texts([(revision.hash, path) for path, _ in samples])
        return sum(text is not None and agrees(event, text) for (_, event), text in zip(samples, texts, strict=True))

    @cached_property
    def _first_events(self) -> list[tuple[str, Event]]:
        """Return the first event of each file, if it shows the earlier text. The nearest to the position come first."""
        first_events = []
        for file in self._timeline.files.values():
            path = self._placement.path_in_repository(file)
            events = self._timeline.events(file)
            if path and events and (not isinstance(events[0], Snapshot) or events[0].source is SnapshotSource.READ):
                first_events.append((path, events[0]))
        return sorted(first_events, key=lambda pair: abs(pair[1].position - self._position))

    @cached_property
    def _earlier(self) -> list[Revision]:
        """Return the base and its ancestors, back to the last commit from before the session."""
        if self.base is None:
            return []
        history = self._history if self.base in self._history else self._log("--first-parent", self.base.hash)
        history = history[history.index(self.base) :]
        during_session = list(takewhile(lambda commit: self.position(commit) > BEFORE_THE_SESSION, history))
        return history[: len(during_session) + 1]

    @cached_property
    def _later(self) -> list[Revision]:
        if self.base not in self._history:
            return []
        above = reversed(self._history[: self._history.index(self.base)])
        later = takewhile(lambda commit: commit.time <= self._deadline and not self._came_before(commit), above)
        return list(later)[:_LATER_COMMITS]

    @property
    def _git_start_date(self) -> str:
        return f"@{int(self._timeline.times[0])} +0000"

    @property
    def _deadline(self) -> float:
        return self._timeline.times[-1] + _SECONDS_TO_COMMIT

    def _texts(self, revisions: Iterable[Revision], file: str) -> list[str | None]:
        path = self._placement.path_in_repository(file)
        return self._repository.texts([(revision.hash, path) for revision in revisions]) if path else []
