"""Finds the parts of sessions that led to some commits. One session may also hold the work for many other branches."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import groupby
from math import inf
from typing import NamedTuple

from pi_lsp.activity.commits import Commit, CommitRole
from pi_lsp.activity.file_events import FileEventKind, Method
from pi_lsp.activity.findings.findings import PROSE
from pi_lsp.activity.findings.resolutions import positions_while_stashed
from pi_lsp.attribution.branches import branch_periods
from pi_lsp.attribution.commit_blame import CommitBlame
from pi_lsp.attribution.file_actions import Action, BlamedLog, FileAction
from pi_lsp.base.paths import normal_path
from pi_lsp.base.period import Period
from pi_lsp.document.entry_text import short_text
from pi_lsp.document.labels import first_and_last_time
from pi_lsp.errors import PiLspError
from pi_lsp.family.copies import lineages_of
from pi_lsp.family.subagents import Subagents
from pi_lsp.git.placement import Placement
from pi_lsp.search.fact_lookup import FactLookup
from pi_lsp.search.facts import Fact, Value
from pi_lsp.session import Entry, Kind, Session
from pi_lsp.store import Card, Listing, Store
from pi_lsp.store.cards import only_agrees

_LONGEST_PAUSE = 12 * 3600
"""Talk from before a longer pause is taken to be about something else."""
_CHANGES_TEXT = (Method.DIRECT, Method.INLINE_SCRIPT, Method.LINE_DELETION, Method.GIT)


class Request(NamedTuple):
    """The prompt behind some work. If it only says "go on", `continues` is the last one before it that says more."""

    prompt: Entry | None
    continues: Entry | None


class Conversation:
    """The part of one session that led to the commits. `marks` are the indexes of the entries that made them."""

    def __init__(self, log: BlamedLog, session: Session, base_time: float) -> None:
        """`base_time` is that of the commit which the first one builds on."""
        self.log = log
        self.card = log.card
        self.session = session
        self.marks: set[int] = set()
        self.delegated_by: Conversation | None = None
        self._base_time = base_time
        self.placement = log.placement or Placement((normal_path(log.card.cwd),))

    @cached_property
    def entries(self) -> list[Entry]:
        """List the work, and the talk that led to it. A subagent did nothing else."""
        if self.delegated_by:
            started = self.card.written or 0
            return [one for one in self.session.path_to(self.session.leaf) if (self.time_of(one) or inf) >= started]
        found = {entry for path in self._paths for entry in self._own_part_of(path)}
        return sorted(found, key=lambda entry: entry.index)

    @cached_property
    def observed(self) -> list[Entry]:
        """Add what followed while the files stayed as they were, since a check there still tests the commits."""
        found = set(self.entries)
        changes = {change.outline.place.result for change in self.changes}
        for path in self._paths:
            until = -inf
            for entry in path:
                if entry in found:
                    until = self._end_of_branch(entry) if entry.index in self.marks or until == -inf else until
                elif until > -inf and entry.index not in changes and self._is_before(entry, until):
                    found.add(entry)
                else:
                    until = -inf
        return sorted(found, key=lambda entry: entry.index)

    @cached_property
    def changes(self) -> list[FileAction]:
        """List what the session did to the repository's code. Checks seldom read prose, or mind a formatter."""
        return [one for one in self.log.actions if changes_code(one) and self.path_of(one) is not None]

    def facts_of(self, kind: type[Value]) -> Iterator[tuple[Entry, Fact[Value]]]:
        """Yield the observed facts with their results, except those from while the work was stashed."""
        observed = {entry.index: entry for entry in self.observed if entry.index not in self._stashed}
        facts = self.log.facts.of(kind)
        return ((observed[index], fact) for fact in facts if (index := fact.step.place.result) in observed)

    @cached_property
    def _stashed(self) -> set[int]:
        by_git = {one.outline.place.result or 0: one for one in self.log.actions if one.event.method is Method.GIT}
        steps = ((index, action.step) for index, action in by_git.items())
        stashing = ((index, step) for index, step in steps if step and "stash" in step.call.command)
        return set(positions_while_stashed((index, goal) for index, step in stashing for goal in step.goals_met))

    def path_of(self, action: FileAction) -> str | None:
        return self.placement.path_in_repository(action.event.path)

    def time_of(self, entry: Entry) -> float | None:
        return self.session.message(entry).time

    def request_behind(self, entry: Entry) -> Request:
        prompts = (one for one in self.session.backwards(entry) if one.kind is Kind.USER)
        prompt = next(prompts, None)
        if prompt is None or self._says_something(prompt):
            return Request(prompt, None)
        return Request(prompt, next(filter(self._says_something, prompts), None))

    def last_entry_before(self, time: float) -> Entry | None:
        path = self.session.path_to(self.session.leaf)
        spoken = [entry for entry in path if entry.kind in (Kind.USER, Kind.ASSISTANT)]
        count = bisect_right(spoken, time, key=lambda entry: self.time_of(entry) or 0)
        return spoken[count - 1] if count else None

    def periods(self) -> Iterator[Period]:
        """Yield the time of each unbroken run of the entries."""
        runs: list[list[Entry]] = []
        for entry in self.entries:
            if not runs or self.session.parent(entry) is not runs[-1][-1]:
                runs.append([])
            runs[-1].append(entry)
        for times in filter(None, (first_and_last_time(self.session, run) for run in runs)):
            yield Period(times[0], times[-1] + 0.0005)

    @cached_property
    def _paths(self) -> list[list[Entry]]:
        """An edit on an abandoned branch stays on the disk, so it can be in a commit too."""
        session = self.session
        ends = {session.branch_end(session.entries[index]) for index in self.marks}
        return list(map(session.path_to, ends)) or [session.path_to(session.leaf)]

    def _own_part_of(self, path: Sequence[Entry]) -> Iterator[Entry]:
        """Cut the path after each commit. Of a piece that has marks, keep the turns up to the last of them."""
        commits = {fact.step.place.result for fact in self.log.facts.of(Commit) if fact.value.role is CommitRole.MADE}
        ends = [position + 1 for position, entry in enumerate(path) if entry.index in commits]
        follows_own_commit = False
        for start, end in zip([0, *ends], [*ends, len(path)], strict=True):
            turns = [list(entries) for _, entries in groupby(path[start:end], self.session.opener)]
            marked = [number for number, turn in enumerate(turns) if self._has_a_mark(turn)]
            begins_midway = bool(start and turns) and turns[0][0] is not self.session.opener(turns[0][0])
            if marked:
                first = int(begins_midway and not follows_own_commit and marked[0] > 0)
                first = max(first, 0 if follows_own_commit else self._start_of_topic(turns, marked[0]))
                yield from (entry for turn in turns[first : marked[-1] + 1] for entry in turn)
            elif follows_own_commit and begins_midway:  # the agent goes on to push, and to sum up
                stops = {*commits, *(change.entry for change in self.changes)}
                yield from turns[0] if stops.isdisjoint(entry.index for entry in turns[0]) else ()
            follows_own_commit = bool(marked) and marked[-1] == len(turns) - 1

    def _start_of_topic(self, turns: Sequence[list[Entry]], first_marked: int) -> int:
        """Go back over talk and discarded attempts, but not over a long pause, or edits that an earlier commit took."""
        committed = {change.entry for change in self.changes if (change.time or 0) < self._base_time}
        first = first_marked
        while first and committed.isdisjoint(entry.index for entry in turns[first - 1]):
            times = first_and_last_time(self.session, turns[first - 1]), first_and_last_time(self.session, turns[first])
            if all(times) and times[1][0] - times[0][-1] > _LONGEST_PAUSE:
                break
            first -= 1
        return first

    def _is_before(self, entry: Entry, time: float) -> bool:
        return time == inf or entry.kind is not Kind.RESULT or (self.time_of(entry) or 0) < time

    def _end_of_branch(self, entry: Entry) -> float:
        starts = self._branch_starts
        return starts[bisect_right(starts, (self.time_of(entry) or 0) + 0.0005)]

    @cached_property
    def _branch_starts(self) -> list[float]:
        return [*(one.period.start for one in branch_periods(self.log.facts)), inf]

    def _has_a_mark(self, entries: Iterable[Entry]) -> bool:
        return any(entry.index in self.marks for entry in entries)

    def _says_something(self, prompt: Entry) -> bool:
        return not only_agrees(short_text(self.session.message(prompt)))


def changes_code(action: Action) -> bool:
    if not isinstance(action, FileAction) or PROSE.fullmatch(action.event.path):
        return False
    is_certain = action.event.kind is not FileEventKind.PERHAPS_CHANGED or action.event.method in _CHANGES_TEXT
    return is_certain and action.event.method is not Method.FORMATTER


class Conversations:
    """The conversations behind some commits, with their subagents and the sessions that started them."""

    def __init__(self, store: Store, listing: Listing, facts: FactLookup, base_time: float) -> None:
        self._store = store
        self._listing = listing
        self._facts = facts
        self._base_time = base_time
        self._subagents = Subagents(store, listing)
        self.by_path: dict[str, Conversation] = {}

    def gather(self, commits: Sequence[CommitBlame]) -> list[Conversation]:
        """Return the conversations, oldest first."""
        for commit in commits:
            for action in {*(credit.action for credit in commit.credits), *filter(None, [commit.committer])}:
                self._mark(action)
        for conversation in list(self.by_path.values()):
            self._add_subagents(conversation)
        return sorted(self.by_path.values(), key=lambda one: next(one.periods(), Period()).start)

    def _mark(self, action: Action) -> None:
        conversation = self._conversation(action.log)
        conversation.marks |= {action.entry, action.outline.place.result or action.entry}
        seen = {conversation}
        while parent := self._parent_of(conversation):
            if parent in seen or not (call := parent.last_entry_before(conversation.card.written or 0)):
                break
            parent.marks.add(call.index)
            conversation.delegated_by = parent
            conversation = parent
            seen.add(parent)

    def _parent_of(self, conversation: Conversation) -> Conversation | None:
        subagent = self._subagents.of_session(conversation.card)
        parent = subagent and self._subagents.parent_of(subagent)
        card = parent if isinstance(parent, Card) else parent.card if parent else None
        return self._conversation_of(card) if card else None

    def _add_subagents(self, parent: Conversation) -> None:
        """A subagent that wrote nothing still costs tokens, and may have run the tests."""
        periods = list(parent.periods())
        for card in filter(None, (child.card for child in self._subagents.children_of(parent.card.path))):
            is_for_this_work = any(period.contains(card.written) for period in periods)
            if is_for_this_work and card.path not in self.by_path and (child := self._conversation_of(card)):
                child.delegated_by = parent
                child.placement = parent.placement
                self._add_subagents(child)

    def _conversation_of(self, card: Card) -> Conversation | None:
        with suppress(PiLspError, OSError):  # its file may have just been deleted
            return self._conversation(BlamedLog(self._facts.log(card), lineages_of(self._listing)))
        return None

    def _conversation(self, log: BlamedLog) -> Conversation:
        path = log.card.path
        if path not in self.by_path:
            self.by_path[path] = Conversation(log, self._store.sessions.load(path), self._base_time)
        return self.by_path[path]
