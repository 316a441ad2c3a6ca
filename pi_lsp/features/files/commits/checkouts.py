"""Follow which commit was checked out through a session.

A commit of the session fixes HEAD after it, and before it too. Git's commands move it, and between turns the user may.
"""

from bisect import bisect_right, insort
from collections.abc import Iterator
from contextlib import suppress
from enum import Enum, auto
from itertools import takewhile
from typing import NamedTuple

from pi_lsp.activity.shell.git_actions import ORIGINAL_HEAD, GitAction, GitActionKind
from pi_lsp.base.patterns import lazy_regex
from pi_lsp.features.files.commits.commit_fit import CommitFit
from pi_lsp.features.files.commits.head_clues import HeadClues
from pi_lsp.features.files.commits.located_repository import LocatedRepository
from pi_lsp.features.files.commits.nearby_commits import NearbyCommits, SessionCommit
from pi_lsp.features.files.log.events import (
    BEFORE_THE_SESSION,
    POSITION,
    Risk,
    is_shown_in,
    only_shows,
)
from pi_lsp.features.files.log.timeline import LoggedResult, Timeline
from pi_lsp.git.objects import MissingObjectError
from pi_lsp.git.repository import Revision

_SECONDS_TO_COMMIT = 3600
"""Commits count until this long after a session's end. Later ones say little about its files."""
_RELATIVE = lazy_regex(r"(?:HEAD|@)((?:[~^]\d*)*)")
_HASH = lazy_regex(r"[0-9a-f]{7,64}(?:[~^]\d*)*")
_NEW_HEAD = lazy_regex(r"(?m)^(?:HEAD is now at |Updating [0-9a-f]+\.\.)([0-9a-f]{7,64})\b")
_NOTHING_NEW = lazy_regex(r"(?m)^(?:Already up.to.date|Current branch \S+ is up to date)")


class HeadChange(Enum):
    """The ways in which HEAD comes to a commit."""

    SESSION_COMMIT = auto()
    MANUAL_COMMIT = auto()
    SWITCH = auto()
    """Git replaced the files that differ."""
    RESET = auto()
    """The files stayed as they were."""
    REBASED_COMMIT = auto()
    """HEAD never was here: the clone has only this copy of the session's commit, on top of other work."""


class Checkout(NamedTuple):
    """From this position on, the commit was checked out."""

    position: int
    revision: Revision
    change: HeadChange
    lost_at: LoggedResult | None = None
    """This command moved HEAD to a commit that was not found, so the revision is only the nearest known one."""

    @property
    def is_a_commit(self) -> bool:
        return self.change in (HeadChange.SESSION_COMMIT, HeadChange.MANUAL_COMMIT)


class _Prompt(NamedTuple):
    position: int


class _Worktree(NamedTuple):
    position: int
    revision: Revision


_Mark = SessionCommit | LoggedResult | _Prompt | _Worktree


class Checkouts:
    """The commits that were checked out, in order. The list is empty if the clone has none that is old enough."""

    def __init__(self, timeline: Timeline, located: LocatedRepository) -> None:
        self.all: list[Checkout] = []
        self.rebased: list[Checkout] = []
        self._timeline = timeline
        self._located = located
        self._objects = located.objects
        self.commits = NearbyCommits(timeline, located)
        self._fit = CommitFit(timeline, located, self.commits)
        self._branch = self._last_branch = ""
        self._original_head: Revision | None = None
        """This is git's ORIG_HEAD: the commit before the last merge, rebase or reset."""
        self._branches: dict[str, Revision] = {}
        """This has the commit at which the session left each branch."""
        worktrees = list(self._worktrees())
        actions = list(filter(self._concerns_head, timeline.results))
        moves = [one.position for one in actions if isinstance(one.result, GitAction) and one.result.moves_head]
        self._clues = HeadClues(timeline, located, self.commits, worktrees, moves)
        marks: list[_Mark] = [*self.commits.made.values(), *actions, *map(_Prompt, timeline.prompts[1:]), *worktrees]
        self._start()
        for mark in sorted(marks, key=POSITION):
            self._follow(mark)
        self._follow_manual_commits(timeline.end + 1)

    def at(self, position: int) -> Checkout | None:
        count = bisect_right(self.all, position, key=POSITION)
        return self.all[count - 1] if count else None

    def revision_at(self, position: int) -> Revision | None:
        checkout = self.at(position)
        return checkout.revision if checkout else None

    def named(self, name: str, position: int) -> Revision | None:
        """Return the commit that a name meant at the position. For a branch, that is a guess."""
        if exact := self._named_exactly(name, position):
            return exact
        if _RELATIVE.fullmatch(name) or _HASH.fullmatch(name) or name == ORIGINAL_HEAD:
            return None
        tips = filter(None, map(self._objects.commit, (name, f"origin/{name}")))
        then = filter(None, (self.commits.latest(tip, position) for tip in tips))
        return max(then, key=lambda commit: commit.time, default=None)

    @property
    def _head(self) -> Revision | None:
        return self.all[-1].revision if self.all else None

    def _named_exactly(self, name: str, position: int) -> Revision | None:
        if relative := _RELATIVE.fullmatch(name):
            checkout = self.at(position)
            is_known = checkout and not (relative[1] and self._follows_a_lost_commit(checkout, position))
            return self._objects.commit(checkout.revision.hash + relative[1]) if checkout and is_known else None
        return self._objects.commit(name) if _HASH.fullmatch(name) else None

    def _follows_a_lost_commit(self, checkout: Checkout, position: int) -> bool:
        return bisect_right(self.commits.lost, checkout.position) < bisect_right(self.commits.lost, position)

    def _concerns_head(self, logged: LoggedResult) -> bool:
        action = logged.result
        if not isinstance(action, GitAction) or self._located.path_of(action.folder) is None:
            return False
        return action.moves_head or bool(action.new_branch)

    def _worktrees(self) -> Iterator[_Worktree]:
        session = self._timeline.session
        for entry in session.entries:
            for move in session.moves([entry]):
                if move.is_a_worktree and (revision := self._objects.commit(move.commit)):
                    yield _Worktree(self._timeline.start_of(entry), revision)

    def _start(self) -> None:
        position = BEFORE_THE_SESSION
        recorded = self._timeline.session.head.commit
        start = self._objects.commit(recorded) if recorded else None
        if start := self.commits.latest(start, position):  # It can be later than the session's inherited turns.
            self._go(start, position)
        elif certain := self._clues.certain_from_anchor(position):
            self._go(certain, position)
        elif likely := self._clues.from_reflog(position) or self._clues.from_original_anchor(position):
            first_prompt = next(iter(self._timeline.prompts), position)
            self._go(self._fit.best(likely, position, self._first_program(first_prompt)), position)
        else:
            guess = self._clues.from_a_later_anchor(position) or self.commits.latest(self.commits.head, position)
            self._go(self._fit.best(guess, position, self._clues.next_move(position)), position)

    def _follow(self, mark: _Mark) -> None:
        if isinstance(mark, _Prompt):
            self._follow_the_user(mark.position)
        elif isinstance(mark, _Worktree):
            self.all.append(Checkout(mark.position, mark.revision, HeadChange.RESET))
            self._branch = mark.revision.hash
        elif isinstance(mark, SessionCommit):
            self._follow_commit(mark)
        elif isinstance(mark.result, GitAction):
            if not self._clues.certain_from_anchor(mark.position - 1):
                self._follow_manual_commits(mark.position)
            self._follow_git(mark, mark.result)

    def _follow_commit(self, made: SessionCommit) -> None:
        parent = self._objects.parent(made.revision)
        self._branch = made.branch or self._branch
        if made.was_rewritten and self._head and parent != self._head:
            self._follow_manual_commits(made.position)
        if made.was_rewritten and self._head and parent != self._head:
            self.rebased.append(Checkout(made.position, made.revision, HeadChange.REBASED_COMMIT))
            insort(self.commits.lost, made.position)
            return
        if not made.amends:
            self._catch_up(parent, made.position)
        self._go(made.revision, made.position, HeadChange.SESSION_COMMIT)

    def _follow_the_user(self, position: int) -> None:
        """Allow for what the user did with git while the agent waited for this prompt."""
        ahead = self._clues.from_original_anchor(position)
        if ahead and (self._clues.certain_from_anchor(position) or self._commits_up_to(ahead) is not None):
            self._catch_up(ahead, position)
            return
        since = self._previous_prompt(position)
        if self.all and (lost_at := self.all[-1].lost_at) and not lost_at.is_sure:
            since = self._timeline.entry_at(position).index - 1  # A rebase that stopped half way has moved HEAD too.
        if moved := self._clues.from_reflog(position, since=since):
            self._catch_up(moved, position)
            return
        self._follow_manual_commits(position)
        head = self._head
        if head is None or head.committer_time <= self._timeline.time_at(position):  # A later version fits badly.
            self._catch_up(self._fit.best(head, position, self._first_program(position)), position)

    def _follow_git(self, logged: LoggedResult, action: GitAction) -> None:
        position, head = logged.position, self._head
        if head and action.kind is GitActionKind.SWITCH and self._objects.has(head.hash, action.revision or "/"):
            return  # `git checkout Makefile` restores a file.
        original = self._original_head
        if (action.kind is GitActionKind.ADVANCE or action.keeps_branch) and not action.follows_a_conflict:
            self._original_head = None if self.all and self._follows_a_lost_commit(self.all[-1], position) else head
        if not logged.is_sure:
            has_stayed = "CONFLICT" not in logged.step.output and self._clues.certain_from_anchor(position) == head
            if head and action.moves_head and not has_stayed:
                self.all.append(Checkout(position, head, HeadChange.RESET, logged))
            return
        if action.revision == ORIGINAL_HEAD and original:
            target: Revision | None = original
        else:
            target = self._target_of(logged, action) if action.moves_head else head
        if action.kind is GitActionKind.SWITCH and not action.keeps_branch:
            self._change_branch(action, position)
        change = HeadChange.RESET if action.kind is GitActionKind.RESET else HeadChange.SWITCH
        if target and action.moves_head:
            self.all.append(Checkout(position, target, change))
        elif action.moves_head and (nearest := self._fit.best(head, position, self._clues.next_move(position))):
            self.all.append(Checkout(position, nearest, change, logged if nearest == head else None))

    def _target_of(self, logged: LoggedResult, action: GitAction) -> Revision | None:
        """Return where the command took HEAD, going by the best evidence that there is."""
        position, step = logged.position, logged.step
        name = self._last_branch if action.revision == "-" else action.revision
        if certain := self._clues.certain_from_anchor(position):
            return certain
        is_last_of_step = self._clues.next_move(position) > self._timeline.end_of(self._timeline.entry_at(position))
        printed = _NEW_HEAD.findall(step.output) if is_last_of_step else []
        if known := self._objects.commit(printed[-1]) if printed else None:
            return known
        if action.kind is GitActionKind.ADVANCE:
            known = self._head if _NOTHING_NEW.search(step.output) else self.commits.written_during(step)
        else:
            known = self._named_exactly(name, position) or self._branches.get(name)
        known = known or self._clues.from_reflog(position, since=step.place.entry)
        if known := known or self._clues.from_original_anchor(position):
            return known
        if action.kind is not GitActionKind.ADVANCE:
            guess = self._clues.from_anchor(position) or self.named(name, position)
        else:
            guess = self._clues.from_anchor(position) or self.named(name or self._branch or "origin/HEAD", position)
            guess = guess if guess and self._commits_up_to(guess) is not None else None  # Else it made a merge.
        return self._fit.best(guess, position, self._clues.next_move(position)) if guess else None

    def _change_branch(self, action: GitAction, position: int) -> None:
        name = action.new_branch or (self._last_branch if action.revision == "-" else action.revision)
        self._last_branch = self._branch or "-"
        self._branches.pop(self._last_branch, None)
        if self.all and not self._follows_a_lost_commit(self.all[-1], position):
            self._branches[self._last_branch] = self.all[-1].revision
        self._branch = name

    def _follow_manual_commits(self, position: int) -> None:
        """Go along the commits that were made on top of HEAD up to the position, and that seem to be the user's."""
        deadline = self._timeline.time_at(position) + (_SECONDS_TO_COMMIT if position > self._timeline.end else 0)
        while self.all:
            last = self.all[-1]
            since = 0 if last.is_a_commit else int(self._timeline.time_at(last.position))
            in_time = (one for one in self.commits.children(last.revision) if since <= one.time <= deadline)
            manual = [one for one in in_time if one.hash not in self.commits.made and self.commits.position(one) >= 0]
            likely = [one for one in manual if len(one.parents) == 1 and self._holds_an_edit(last.revision, one)]
            likely += (one for one in manual if len(one.parents) == 1 and self._is_on_the_branch(last.revision, one))
            if not likely:
                return
            self._catch_up(likely[0], position)

    def _is_on_the_branch(self, parent: Revision, commit: Revision) -> bool:
        """If the branch has no known name, it is the clone's own, or else a side branch that nobody else works on."""
        if self._branch:
            return self.commits.is_on_branch(commit, self._branch)
        return self.commits.is_on_branch(commit, "HEAD") or not self.commits.is_on_branch(parent, "HEAD")

    def _holds_an_edit(self, parent: Revision, commit: Revision) -> bool:
        """Check whether the commit has the session's latest uncommitted change to some file."""
        position = self.commits.position(commit)
        since = next((one.position for one in reversed(self.all) if one.is_a_commit), BEFORE_THE_SESSION)
        for file in self._located.changed(parent, commit):
            events = self._timeline.tool_events(self._timeline.key(file))
            changes = [event for event in events if since < event.position <= position and not only_shows(event)]
            with suppress(MissingObjectError):
                if changes and is_shown_in(changes[-1], self._located.text(commit, file)):
                    return True
        return False

    def _catch_up(self, target: Revision | None, position: int) -> None:
        """Go to the commit by the position. Each commit that was made on top of HEAD is placed at its own time."""
        commits = self._commits_up_to(target) if target else None
        for commit in commits or ():
            made_at = self.commits.position(commit)
            if made_at < self.all[-1].position or made_at == BEFORE_THE_SESSION or len(commit.parents) > 1:
                break
            self._go(commit, min(made_at, position), HeadChange.MANUAL_COMMIT)
        self._go(target, position)

    def _commits_up_to(self, target: Revision) -> list[Revision] | None:
        """Return the commits from HEAD up to the target, oldest first, or None if it does not descend from HEAD."""
        if (head := self._head) is None:
            return None
        line = self._objects.first_parents(target)
        newer = list(takewhile(lambda one: one != head and one.committer_time >= head.committer_time, line))
        reaches_head = newer[-1].parents[:1] == (head.hash,) if newer else target == head
        return newer[::-1] if reaches_head else None

    def _go(self, revision: Revision | None, position: int, change: HeadChange = HeadChange.SWITCH) -> None:
        if revision and (revision != self._head or change is HeadChange.SESSION_COMMIT):
            self.all.append(Checkout(position, revision, change))

    def _previous_prompt(self, position: int) -> int:
        prompts = self._timeline.prompts
        return self._timeline.entry_at(prompts[bisect_right(prompts, position) - 2]).index

    def _first_program(self, prompt: int) -> int:
        """Return the position in the prompt's turn up to which only the user can have changed files."""
        prompts = self._timeline.prompts
        number = bisect_right(prompts, prompt)
        turn = range(prompt, prompts[number] if number < len(prompts) else self._timeline.end + 1)
        return prompt + bisect_right(turn, Risk.READ_ONLY, key=lambda end: self._timeline.risk_between(prompt, end))
