"""Put together one file's history. What git does to a file depends on whether it is changed, staged or tracked."""

from bisect import bisect_right, insort
from itertools import takewhile
from typing import NamedTuple

from pi_lsp.activity.shell.git_actions import GitAction, GitActionKind
from pi_lsp.features.files.commits.checkouts import Checkout, HeadChange
from pi_lsp.features.files.log.events import (
    BEFORE_THE_SESSION,
    POSITION,
    Copy,
    Event,
    Risk,
    Snapshot,
    SnapshotSource,
    Suspicion,
    UnrecordedStep,
    is_shown_in,
    only_shows,
    with_excerpts_joined,
)
from pi_lsp.features.files.log.timeline import LoggedResult
from pi_lsp.features.files.replay.git_activity import GitActivity


class FileHistory(NamedTuple):
    """What is known to have happened to one file, and what may have, each in order."""

    events: list[Event]
    suspicions: list[Suspicion]


class HistoryBuilder:
    """Goes through what concerns one file in order, and keeps the file's state in git."""

    def __init__(self, git: GitActivity, file: str, suspicions: list[Suspicion]) -> None:
        self._git = git
        self._checkouts = git.checkouts
        self._file = file
        self._suspicions = suspicions
        start = git.committed(file, BEFORE_THE_SESSION)
        self._events: list[Event] = [start] if start else []
        self._staged_at: int | None = None
        self._clean_at = BEFORE_THE_SESSION
        """Git last committed or replaced the file here."""
        self._is_ahead_of_git = False
        """Since then, a rebased commit has changed it."""
        self._is_untracked = False
        """It has left the index, so a commit that lacks it does not show that it is gone."""
        self._was_changed_before_merge = False
        self._stashed: dict[int, bool] = {}
        """For each stash that covered the file, this says whether the session had changed it."""

    def add(self, item: Checkout | LoggedResult | Event) -> None:
        self._commit_if_staged(item.position - 1)
        if isinstance(item, Checkout) and item.change is HeadChange.REBASED_COMMIT:
            self._add_rebased_commit(item)
        elif isinstance(item, Checkout):
            self._add_checkout(item)
        elif not isinstance(item, LoggedResult):
            self._events.append(item)
        elif isinstance(item.result, GitAction):
            self._add_git_action(item, item.result)

    def finish(self) -> FileHistory:
        self._commit_if_staged(self._git.timeline.end)
        return FileHistory(list(with_excerpts_joined(self._events)), self._suspicions)

    def _add_checkout(self, checkout: Checkout) -> None:
        source = SnapshotSource.COMMIT if checkout.is_a_commit else SnapshotSource.CHECKOUT
        snapshot = self._git.snapshot(self._file, checkout.revision, checkout.position, source)
        if snapshot and snapshot.text is None and self._is_untracked:
            return
        self._is_untracked = False
        if snapshot and (checkout.is_a_commit or not self._would_lose_work(snapshot)):
            self._add_from_git(snapshot)
        elif not checkout.is_a_commit:
            step = UnrecordedStep(checkout.position, f"git checkout {checkout.revision.short}")
            insort(self._suspicions, Suspicion(checkout.position, Risk.MAY_WRITE, step), key=POSITION)

    def _add_rebased_commit(self, checkout: Checkout) -> None:
        """The copy shows the file as it was, unless the work beneath it changed the file too."""
        located, position = self._git.located, checkout.position
        parent = located.objects.parent(checkout.revision) if located else None
        before, after = (
            self._git.snapshot(self._file, revision, position, SnapshotSource.COMMIT)
            for revision in (parent, checkout.revision)
        )
        last = next((one for one in reversed(self._events) if isinstance(one, Snapshot) and one.revision), None)
        if before and after and last and before.text == last.text:
            self._events.append(after)
            self._is_ahead_of_git = True

    def _would_lose_work(self, snapshot: Snapshot) -> bool:
        """Git never drops uncommitted changes when it moves HEAD, so they must have been merged."""
        change = self._last_change_since(self._clean_at)
        if change is None or self._is_in_a_lost_commit(snapshot.position):
            return False
        return not is_shown_in(change, snapshot.text)

    def _add_from_git(self, snapshot: Snapshot) -> None:
        """Put a commit's text where the file was staged, if it lacks the changes that were made after that."""
        staged_at, self._staged_at = self._staged_at, None
        if snapshot.source is SnapshotSource.COMMIT and staged_at is not None:
            later = self._last_change_since(staged_at)
            if later and not is_shown_in(later, snapshot.text):
                snapshot = snapshot._replace(position=staged_at)
        insort(self._events, snapshot, key=POSITION)
        self._clean_at = snapshot.position
        self._is_ahead_of_git = False

    def _commit_if_staged(self, until: int) -> None:
        """A commit shows a staged file even if it did not change it. That settles any doubt about its text."""
        commit = self._git.commit_after(self._staged_at) if self._staged_at is not None else None
        if commit and commit.position <= until:
            if commit.change is HeadChange.SESSION_COMMIT and self._is_tracked(commit.position):
                self._add_checkout(commit)
            self._staged_at = None

    def _add_git_action(self, logged: LoggedResult, action: GitAction) -> None:
        kind = action.kind
        if kind is GitActionKind.STAGE:
            if action.takes_untracked or self._is_in_the_index(logged.position):
                self._staged_at = logged.position if logged.is_sure and self._is_dirty(logged.position) else None
        elif kind is GitActionKind.UNSTAGE:
            self._staged_at = None
        elif kind is GitActionKind.UNTRACK:
            self._staged_at = None
            self._is_untracked = True
        elif kind is GitActionKind.ADVANCE and not action.follows_a_conflict:
            self._was_changed_before_merge = self._last_change_since(self._clean_at) is not None
        elif kind is GitActionKind.APPLY:
            self._suspect(logged, Risk.NAMES_FILE)
        elif kind is GitActionKind.UNKNOWN or (kind is GitActionKind.RESTORE and not logged.is_sure):
            may_differ = action.revision not in ("", "HEAD") or self._last_change_since(self._clean_at)
            self._suspect(logged, Risk.MAY_WRITE if may_differ else Risk.NAMES_FILE)
        elif kind is GitActionKind.RESTORE and action.follows_a_conflict and self._was_changed_before_merge:
            self._suspect(logged, Risk.NAMES_FILE)  # An abort keeps the changes that were there before.
        elif kind is GitActionKind.RESTORE:
            self._restore(logged, action.revision)
        elif kind is GitActionKind.REMOVE:
            self._remove(logged, action)
        elif kind is GitActionKind.STASH:
            self._stash(logged, action)
        elif kind is GitActionKind.UNSTASH:
            self._unstash(logged)
        elif kind is GitActionKind.CLEAN and not self._is_in_the_index(logged.position):
            self._suspect_if_dirty(logged)  # An ignored file stays.
        elif kind is GitActionKind.SWITCH and action.moves_head and logged.is_sure:
            self._leave_lost_commit(logged)

    def _restore(self, logged: LoggedResult, name: str) -> None:
        position = logged.position
        if not name and self._staged_at is not None:
            if self._is_in_the_index(position):
                self._events.append(Copy(position, SnapshotSource.COPY, self._file, self._staged_at))
            return
        revision = self._checkouts.named(name or "HEAD", position) if self._checkouts else None
        snapshot = self._git.snapshot(self._file, revision, position, SnapshotSource.CHECKOUT)
        is_named = isinstance(logged.result, GitAction) and bool(logged.result.paths)
        if snapshot is None or (name in ("", "HEAD") and self._is_in_a_lost_commit(position)):
            if name in ("", "HEAD"):
                self._suspect_if_dirty(logged)
            else:
                self._suspect(logged, Risk.MAY_WRITE)
        elif snapshot.text is not None or (self._staged_at is not None and not is_named):
            staged_at = position if name not in ("", "HEAD") else None
            self._add_from_git(snapshot)
            self._staged_at = staged_at

    def _remove(self, logged: LoggedResult, action: GitAction) -> None:
        position, key = logged.position, self._git.timeline.key
        is_named = key(self._file) in map(key, action.paths)
        if not logged.is_sure:
            self._suspect(logged, Risk.MAY_WRITE)
        elif is_named or not self._checkouts or self._is_in_the_index(position) or self._is_in_a_lost_commit(position):
            self._events.append(Snapshot(position, SnapshotSource.COMMAND, None))

    def _stash(self, logged: LoggedResult, action: GitAction) -> None:
        position = logged.position
        snapshot = self._git.committed(self._file, position)
        is_untracked = snapshot is not None and snapshot.text is None and self._staged_at is None
        if is_untracked and not action.takes_untracked and not self._is_in_a_lost_commit(position):
            return
        self._stashed[position] = self._is_dirty(position)
        if snapshot and logged.is_sure and not self._is_in_a_lost_commit(position):
            self._add_from_git(snapshot._replace(source=SnapshotSource.CHECKOUT))
        else:
            self._suspect_if_dirty(logged)

    def _unstash(self, logged: LoggedResult) -> None:
        stashed_at = self._git.stash_of.get(logged.position)
        if stashed_at is None:
            self._suspect(logged, Risk.NAMES_FILE)
        elif stashed_at not in self._stashed:
            return
        elif logged.is_sure and not self._has_changed_since_stash(stashed_at):
            if self._stashed[stashed_at] or self._checkouts:
                self._events.append(Copy(logged.position, SnapshotSource.UNSTASH, self._file, stashed_at - 1))
            if self._stashed[stashed_at]:
                self._clean_at = BEFORE_THE_SESSION
        elif self._stashed[stashed_at]:
            self._suspect(logged, Risk.WRITES)  # Git merged the two.

    def _has_changed_since_stash(self, stashed_at: int) -> bool:
        clean = self._git.committed(self._file, stashed_at)
        change = self._last_change_since(stashed_at)
        return change is not None and not (clean and isinstance(change, Snapshot) and change.text == clean.text)

    def _leave_lost_commit(self, logged: LoggedResult) -> None:
        """Changes that went into a commit do not come along to another branch, even if the clone lacks that commit."""
        if self._is_in_a_lost_commit(logged.position):
            if snapshot := self._git.committed(self._file, logged.position):
                self._add_from_git(snapshot._replace(source=SnapshotSource.CHECKOUT))
            else:
                self._suspect(logged, Risk.MAY_WRITE)

    def _is_in_a_lost_commit(self, position: int) -> bool:
        lost, first = self._git.lost_commits, self._first_change_since(self._clean_at)
        was_committed = first is not None and bisect_right(lost, first.position) < bisect_right(lost, position)
        return was_committed or self._is_ahead_of_git

    def _is_tracked(self, position: int) -> bool:
        located, revision = self._git.located, self._git.revision_at(position)
        return bool(located and revision and located.has(revision, self._file))

    def _is_in_the_index(self, position: int) -> bool:
        if self._staged_at is None:
            return self._is_tracked(position)
        staged = self._events[: bisect_right(self._events, self._staged_at, key=POSITION)][-1:]
        return not (staged and isinstance(staged[0], Snapshot) and staged[0].text is None)

    def _first_change_since(self, position: int) -> Event | None:
        numbers = range(bisect_right(self._events, position, key=POSITION), len(self._events))
        return next((self._events[number] for number in numbers if not only_shows(self._events[number])), None)

    def _last_change_since(self, position: int) -> Event | None:
        later = takewhile(lambda event: event.position > position, reversed(self._events))
        return next((event for event in later if not only_shows(event)), None)

    def _is_dirty(self, position: int) -> bool:
        """Check whether the session may have changed the file since git last committed or replaced it."""
        first, end = (bisect_right(self._suspicions, one, key=POSITION) for one in (self._clean_at, position))
        return first < end or self._last_change_since(self._clean_at) is not None

    def _suspect_if_dirty(self, logged: LoggedResult) -> None:
        self._suspect(logged, Risk.WRITES if self._last_change_since(self._clean_at) else Risk.NAMES_FILE)

    def _suspect(self, logged: LoggedResult, risk: Risk) -> None:
        insort(self._suspicions, logged.suspicion(risk), key=POSITION)
