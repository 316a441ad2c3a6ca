"""Finds the parts of sessions that led to some commits. One session may also hold the work for many other branches."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import groupby
from math import inf

from pi_lsp.activity.findings.findings import Findings
from pi_lsp.activity.findings.ledger import positions_while_stashed
from pi_lsp.activity.findings.outcomes import FindingKind
from pi_lsp.activity.shell.moves import WHOLE_CHECKOUT
from pi_lsp.attribution.branches import likely_commits
from pi_lsp.attribution.commit_blame import CommitBlame
from pi_lsp.attribution.file_actions import Action, BlamedLog, FileAction
from pi_lsp.base.paths import normal_path
from pi_lsp.base.patterns import lazy_regex
from pi_lsp.base.period import Period
from pi_lsp.document.entry_text import short_text
from pi_lsp.document.labels import first_and_last_time
from pi_lsp.errors import PiLspError
from pi_lsp.family.copies import lineages_of
from pi_lsp.family.subagents import Subagents
from pi_lsp.features.review.commits.disturbances import changes_code, is_a_stash, switches_of
from pi_lsp.git.local_checkouts import contains
from pi_lsp.git.placement import Placement
from pi_lsp.search.fact_lookup import FactLookup
from pi_lsp.search.facts import Fact, Value
from pi_lsp.session import CONVERSATION, Entry, Kind, Session
from pi_lsp.store import Card, Listing, Store
from pi_lsp.store.cards import only_agrees

_LONGEST_PAUSE = 12 * 3600
"""Talk from before a longer pause is taken to be about something else."""
_SAYS_GO_ON = lazy_regex(
    r"(?i)(?:(?:yes|ok|okay|good|great|please)\W+)*(?:keep going|continue|go on|go ahead|proceed)\b"
)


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
        self.placement = log.placement or Placement(log.tops)

    @cached_property
    def entries(self) -> list[Entry]:
        """List the work, and the talk that led to it. A subagent did nothing else, and an onlooker did none of it."""
        if self.delegated_by:
            started = self.card.written or 0
            return [one for one in self.session.path_to(self.session.leaf) if (self.time_of(one) or inf) >= started]
        found = {entry for path in self._paths for entry in self._own_part_of(path)}
        return sorted(found, key=lambda entry: entry.index)

    @cached_property
    def changes(self) -> list[FileAction]:
        """List what the session did to the repository's code."""
        changes = filter(changes_code, self.log.actions)
        return [one for one in changes if one.event.path == WHOLE_CHECKOUT or self.path_of(one) is not None]

    def facts_of(self, kind: type[Value]) -> Iterator[tuple[Entry, Fact[Value]]]:
        """Yield the facts about the work with their results, except those from while it was put aside."""
        last_mark = max(self.marks, default=inf)
        own = {one.index: one for one in self.entries if one.index <= last_mark and one.index not in self._put_aside}
        return ((own[index], fact) for fact in self.log.facts.of(kind) if (index := fact.step.place.result) in own)

    @cached_property
    def _put_aside(self) -> set[int]:
        """Return the entries at which the work was stashed, or another commit was checked out for a moment."""
        stashes = {one.outline.place.result or 0: one.step for one in filter(is_a_stash, self.log.actions)}
        goals = ((index, goal) for index, step in stashes.items() if step for goal in step.goals_met)
        found = set(positions_while_stashed(goals))
        switches = [step.place.result or 0 for step in switches_of(self.log)]
        marks = sorted(self.marks)
        for _, between_marks in groupby(switches, lambda index: bisect_right(marks, index)):
            indexes = list(between_marks)
            for away, back in zip(indexes[::2], indexes[1::2], strict=False):
                found.update(range(away, max(back, away + 1)))
        return found

    def path_of(self, action: FileAction) -> str | None:
        return self.placement.path_in_repository(action.event.path)

    def time_of(self, entry: Entry) -> float | None:
        return self.session.message(entry).time

    def prompts_behind(self, entry: Entry) -> list[Entry]:
        """Return the entry's prompt. If that only continues or corrects the work, go on to the ones before it."""
        found = []
        for prompt in (one for one in self.session.backwards(entry) if one.kind is Kind.USER):
            found.append(prompt)
            if not self._continues(prompt):
                break
        return found

    def start_of_work_for(self, commit: int) -> Entry:
        """Return the first of the entries that follows the commit before this one."""
        results = (fact.step.place.result or 0 for fact in likely_commits(self.log.facts))
        previous = max((result for result in results if result < commit), default=-1)
        return next(entry for entry in self.entries if entry.index > previous)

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
        return list(map(session.path_to, ends))

    def _own_part_of(self, path: Sequence[Entry]) -> Iterator[Entry]:
        """Cut the path after each commit. Of a piece that has marks, keep the turns up to the last of them."""
        commits = {fact.step.place.result for fact in likely_commits(self.log.facts)}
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

    def _has_a_mark(self, entries: Iterable[Entry]) -> bool:
        return any(entry.index in self.marks for entry in entries)

    def _continues(self, prompt: Entry) -> bool:
        session = self.session
        text = short_text(session.message(prompt))
        before = next((one for one in session.backwards(session.parent(prompt)) if one.kind in CONVERSATION), None)
        is_an_interruption = before and Findings(session).outcome(before).problem is FindingKind.INTERRUPTED
        is_typed_during_work = before and before.kind is Kind.RESULT
        return bool(only_agrees(text) or _SAYS_GO_ON.match(text) or is_an_interruption or is_typed_during_work)


class Conversations:
    """The conversations behind some commits, with their subagents and the sessions that started them."""

    def __init__(self, store: Store, listing: Listing, facts: FactLookup, base_time: float) -> None:
        self._store = store
        self._listing = listing
        self._facts = facts
        self._base_time = base_time
        self._subagents = Subagents(store, listing)
        self._logs: dict[str, BlamedLog] = {}
        self.by_path: dict[str, Conversation] = {}

    def gather(self, commits: Sequence[CommitBlame]) -> list[Conversation]:
        """Return the conversations, oldest first."""
        for commit in commits:
            for action in {*(credit.action for credit in commit.credits), *filter(None, [commit.committer])}:
                self._mark(action)
        for conversation in list(self.by_path.values()):
            self._add_subagents(conversation)
        return sorted(self.by_path.values(), key=lambda one: next(one.periods(), Period()).start)

    def logs_at_work(self, top: str, period: Period) -> list[BlamedLog]:
        """Return the logs that were active in a checkout, except those that a program started for its own ends."""
        active = (card for card in self._listing.sessions if period.overlaps(card.created, card.last_active))
        cards = [card for card in active if not (card.is_automated or card.is_approval_review)]
        own = [one.log for one in self.by_path.values() if top in one.placement.tops and one.entries]
        others = (card for card in cards if contains(top, normal_path(card.cwd)))
        return list(dict.fromkeys([*own, *map(self._log_of, others)]))

    def onlooker(self, log: BlamedLog, top: str) -> Conversation:
        """Return the log's conversation. It has no entries if the session only ran checks."""
        if log.card.path not in self.by_path:
            log.place(Placement((top,)))
        return self._conversation(log)

    def _log_of(self, card: Card) -> BlamedLog:
        if card.path not in self._logs:
            self._logs[card.path] = BlamedLog(self._facts.log(card), lineages_of(self._listing))
        return self._logs[card.path]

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
            return self._conversation(self._log_of(card))
        return None

    def _conversation(self, log: BlamedLog) -> Conversation:
        path = log.card.path
        if path not in self.by_path:
            self._logs[path] = log
            self.by_path[path] = Conversation(log, self._store.sessions.load(path), self._base_time)
        return self.by_path[path]
