"""Collect what git did during a session, so that each file can find its share: new commits, restores and stashes."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from itertools import pairwise
from typing import NamedTuple

from pi_lsp.activity.shell.git_actions import GitAction, GitActionKind
from pi_lsp.features.files.commits.checkouts import Checkout, Checkouts, HeadChange
from pi_lsp.features.files.commits.located_repository import LocatedRepository
from pi_lsp.features.files.log.events import (
    BEFORE_THE_SESSION,
    POSITION,
    Snapshot,
    SnapshotSource,
    between,
)
from pi_lsp.features.files.log.path_patterns import EVERYWHERE, ByPattern, matching_part
from pi_lsp.features.files.log.timeline import LoggedResult, Timeline, UnnamedEdit
from pi_lsp.git.local_checkouts import contains
from pi_lsp.git.objects import MissingObjectError
from pi_lsp.git.repository import Revision

_ONLY_FOR_CHANGED_FILES = (GitActionKind.STAGE, GitActionKind.UNSTAGE, GitActionKind.ADVANCE, GitActionKind.RESET)


class _RoundTrip(NamedTuple):
    """A stash that was popped before git did anything else. It leaves untouched files as they were."""

    stash: LoggedResult
    pop: LoggedResult


class GitActivity:
    """Git's commands in the session's project, and with a repository the commits that were checked out."""

    def __init__(self, timeline: Timeline, located: LocatedRepository | None) -> None:
        self.timeline = timeline
        self.located = located
        self.checkouts = Checkouts(timeline, located) if located else None
        self.changed_by_commands: list[tuple[int, str]] = []
        """These are the position and the path or pattern of each change that may have left a file unlike HEAD's."""
        self.stash_of: dict[int, int] = {}
        """This maps the position at which a stash was applied to the position at which it was made."""
        self.unnamed_edits: list[UnnamedEdit] = []
        """These commands of git changed files, and it is not known which."""
        self._stashes: list[LoggedResult] = []
        self._actions: ByPattern[LoggedResult] = ByPattern()
        self._actions_on_changes: ByPattern[LoggedResult] = ByPattern()
        self._round_trips: ByPattern[_RoundTrip] = ByPattern()
        self._changed_by_git: defaultdict[str, list[Checkout]] = defaultdict(list)
        self._commits = [one for one in self.checkouts.all if one.is_a_commit] if self.checkouts else []
        self.lost_commits = self.checkouts.commits.lost if self.checkouts else list(map(POSITION, timeline.commits))
        """These are the positions of the session's commits that git cannot show."""
        self._add_checkouts()
        self._add_git_actions(_without_brief_stashes(list(self._own_actions())))

    def concerning(self, file: str, changes: list[int]) -> list[Checkout | LoggedResult]:
        """Return what git did to the file. `changes` are the positions at which anything else concerns it.

        Of the stashes that were popped again, only the next after each such position counts.
        """
        if not self.is_in_the_project(file):
            return []
        key = self.timeline.key(file)
        found = [*self._changed_by_git.get(key, ()), *self._actions.covering(key)]
        first = next(iter(self.checkouts.all), None) if self.checkouts else None
        if first and first.position > BEFORE_THE_SESSION and all(first.position < change for change in changes):
            found.append(first)  # A shallow clone lacks the commit that the session began with.
        if changes:  # These matter only between a change and its commit.
            commit = self.commit_after(max(changes))
            after, until = min(changes) - 1, commit.position if commit else self.timeline.end
            for actions in self._actions_on_changes.lists_covering(key):
                found += between(actions, after, until)
        positions = [*changes, *map(POSITION, found)]
        for trips in self._round_trips.lists_covering(key):
            for number in {bisect_right(trips, position, key=_pop_position) for position in positions} - {len(trips)}:
                found += trips[number]
        return found

    def open_stash(self, file: str, position: int) -> int | None:
        """Return the position of a stash that holds the file at this position, if `concerning` may leave it out."""
        for trips in self._round_trips.lists_covering(self.timeline.key(file)):
            number = bisect_right(trips, position, key=_pop_position)
            if number < len(trips) and trips[number].stash.position <= position:
                return trips[number].stash.position
        return None

    def revision_at(self, position: int) -> Revision | None:
        return self.checkouts.revision_at(position) if self.checkouts else None

    def commit_after(self, position: int) -> Checkout | None:
        number = bisect_right(self._commits, position, key=POSITION)
        return self._commits[number] if number < len(self._commits) else None

    def committed(self, file: str, position: int) -> Snapshot | None:
        """Return the file as the commit of that position has it, or None if git cannot tell."""
        return self.snapshot(file, self.revision_at(position), position, SnapshotSource.COMMIT)

    def snapshot(self, file: str, revision: Revision | None, position: int, source: SnapshotSource) -> Snapshot | None:
        if self.located and revision:
            with suppress(MissingObjectError):
                return Snapshot(position, source, self.located.text(revision, file), revision)
        return None

    def is_rewritten(self, revision: Revision) -> bool:
        """Check for a commit of the session that the clone has only as it was amended or rebased afterwards."""
        made = self.checkouts.commits.made.get(revision.hash) if self.checkouts else None
        return made is not None and made.was_rewritten

    def is_in_the_project(self, folder: str) -> bool:
        if self.located:
            return self.located.path_of(folder) is not None
        return contains(self.timeline.session.head.cwd, folder) or contains(folder, self.timeline.session.head.cwd)

    def _own_actions(self) -> Iterator[tuple[LoggedResult, GitAction]]:
        for logged in self.timeline.results:
            if isinstance(logged.result, GitAction) and self.is_in_the_project(logged.result.folder):
                yield logged, logged.result

    def _add_checkouts(self) -> None:
        if not self.located or not self.checkouts:
            return
        for before, checkout in pairwise(self.checkouts.all):
            files = self.located.changed(before.revision, checkout.revision)
            if checkout.change is HeadChange.RESET:
                self.changed_by_commands += ((checkout.position, file) for file in files)
                continue
            for file in files:
                self._changed_by_git[self.timeline.key(file)].append(checkout)
            if checkout.is_a_commit and self.is_rewritten(checkout.revision):
                self.changed_by_commands += ((checkout.position, file) for file in files)
        for checkout in self.checkouts.rebased:
            parent = self.located.objects.parent(checkout.revision)
            for file in self.located.changed(parent, checkout.revision) if parent else ():
                self._changed_by_git[self.timeline.key(file)].append(checkout)
                self.changed_by_commands.append((BEFORE_THE_SESSION, file))

    def _add_git_actions(self, actions: list[tuple[LoggedResult, GitAction]]) -> None:
        waiting = actions[::-1]
        while waiting:
            logged, action = waiting.pop()
            if waiting and logged.is_sure and action.kind is GitActionKind.STASH and _pops_the_last_stash(*waiting[-1]):
                pop, _ = waiting.pop()
                self.stash_of[pop.position] = logged.position
                for key in self._keys(action.paths):
                    self._round_trips.add(key, _RoundTrip(logged, pop))
            else:
                self._add_git_action(logged, action)

    def _keys(self, paths: tuple[str, ...]) -> set[str]:
        return set(map(self.timeline.key, paths)) or {EVERYWHERE}

    def _add_git_action(self, logged: LoggedResult, action: GitAction) -> None:
        paths = action.paths
        if action.kind in (GitActionKind.UNSTASH, GitActionKind.DROP_STASH):
            stash = self._take_stash(logged, action)
            if stash and isinstance(stash.result, GitAction):
                self.stash_of[logged.position] = stash.position
                paths = stash.result.paths
            elif action.kind is GitActionKind.UNSTASH:
                self._add_unnamed_edit(logged, action)
        elif action.kind is GitActionKind.STASH and logged.is_sure:
            self._stashes.append(logged)
        elif action.kind is GitActionKind.STASH:
            self._stashes.clear()  # It is no longer known which stash has which number.
        elif action.kind in (GitActionKind.APPLY, GitActionKind.UNKNOWN):
            self._add_unnamed_edit(logged, action)
            if any(command.git_verb == "stash" for command in logged.step.commands):
                self._stashes.clear()
        elif action.kind in (GitActionKind.REMOVE, GitActionKind.UNTRACK):
            self.changed_by_commands += ((logged.position, path) for path in paths)
        elif action.kind is GitActionKind.RESTORE and action.revision not in ("", "HEAD"):
            self.changed_by_commands += ((logged.position, path) for path in paths)
            self._add_files_of_other_commit(logged, action)
        if action.kind is GitActionKind.SWITCH and not self.lost_commits:
            return
        scopes = self._actions_on_changes if action.kind in _ONLY_FOR_CHANGED_FILES else self._actions
        for key in self._keys(paths):
            scopes.add(key, logged)

    def _add_unnamed_edit(self, logged: LoggedResult, action: GitAction) -> None:
        self.unnamed_edits.append(UnnamedEdit(logged.position, logged.step.call.command, action.folder))

    def _add_files_of_other_commit(self, logged: LoggedResult, action: GitAction) -> None:
        """A folder that is restored from another commit also gets the files that only that commit has."""
        head = self.revision_at(logged.position)
        if not self.located or not self.checkouts or not head:
            return
        if source := self.checkouts.named(action.revision, logged.position):
            keys = self._keys(action.paths)
            for file in self.located.changed(head, source):
                if any(matching_part(key, self.timeline.key(file)) is not None for key in keys):
                    self.changed_by_commands.append((logged.position, file))
        elif any(self.located.files_beneath(head, path) for path in action.paths):
            self._add_unnamed_edit(logged, action)

    def _take_stash(self, logged: LoggedResult, action: GitAction) -> LoggedResult | None:
        number = "".join(filter(str.isdecimal, action.revision))[:6]
        index = len(self._stashes) - 1 - int(number or 0)
        if index < 0:
            return None
        return self._stashes[index] if action.keeps_stash or not logged.is_sure else self._stashes.pop(index)


def _without_brief_stashes(actions: list[tuple[LoggedResult, GitAction]]) -> list[tuple[LoggedResult, GitAction]]:
    """Drop each stash that the same call pops again, as no entry lies in between."""
    kept: list[tuple[LoggedResult, GitAction]] = []
    for logged, action in actions:
        follows_its_stash = kept and kept[-1][1].kind is GitActionKind.STASH and kept[-1][0].step is logged.step
        if follows_its_stash and _pops_the_last_stash(logged, action):
            kept.pop()
        else:
            kept.append((logged, action))
    return kept


def _pops_the_last_stash(logged: LoggedResult, action: GitAction) -> bool:
    return logged.is_sure and action.kind is GitActionKind.UNSTASH and not action.keeps_stash and not action.revision


def _pop_position(trip: _RoundTrip) -> int:
    return trip.pop.position
