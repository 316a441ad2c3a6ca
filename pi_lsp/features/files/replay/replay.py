"""Reconstruct a file at one position, from an earlier or a later snapshot, and check it against the other events."""

from bisect import bisect_right
from collections.abc import Sequence
from enum import StrEnum
from functools import cached_property
from typing import NamedTuple

from pi_lsp.activity.record import Record
from pi_lsp.features.files.commits.located_repository import LocatedRepository
from pi_lsp.features.files.log.events import (
    BEFORE_THE_SESSION,
    POSITION,
    Append,
    Copy,
    Event,
    Listing,
    Patch,
    Risk,
    Snapshot,
    SnapshotSource,
    UnrecordedStep,
    agrees,
    between,
    is_same_text,
    is_whole,
    only_shows,
)
from pi_lsp.features.files.log.subagent_work import Subagents, no_subagents
from pi_lsp.features.files.log.timeline import Jump
from pi_lsp.features.files.log.timeline_builder import timeline_of
from pi_lsp.features.files.replay.histories import Histories
from pi_lsp.git.placement import Placement
from pi_lsp.git.repository import is_safe_path

OUTSIDE_PROJECT = "it lies outside the project, in .git, or behind a link that leads there"

_RECORDED_BY_A_TOOL = (SnapshotSource.WRITE, SnapshotSource.READ, SnapshotSource.DELETION)


class Certainty(StrEnum):
    """These grades say how well a file's text is known. The values are published in JSON answers."""

    RECORDED = "recorded"
    INFERRED = "inferred"
    UNKNOWN = "unknown"


class ReplayedFile(NamedTuple):
    """A replayed file is a file's text at one position, with the evidence for it.

    `text` is None if the file did not exist or nothing is known. With `UNKNOWN` it is only the nearest known text.
    It is the `origin` snapshot with `edits` applied, or undone if `is_from_later`.
    """

    certainty: Certainty
    text: str | None = None
    origin: Snapshot | None = None
    edits: Sequence[Event] = ()
    suspect: UnrecordedStep | None = None
    """This is the first step since the origin whose command line shows that it changed the file."""
    confirmation: Snapshot | None = None
    conflict: Event | None = None
    """This event does not match the text, which shows that the file had an unrecorded change."""
    is_from_later: bool = False
    if_changed_already: "ReplayedFile | None" = None
    """If an unrecorded change may have come before the position or after it, this is the text with that change."""
    known_at: int = BEFORE_THE_SESSION
    """Going forward, this is the last position at which the whole text, or its hash, was seen."""
    may_be_amended: bool = False
    """The text is from a commit that was rewritten after the session, and the log does not bear it out."""


class Replay:
    """A replay reconstructs a session's files at any position, with the help of git if a repository is given."""

    def __init__(self, record: Record, located: LocatedRepository | None, subagents: Subagents = no_subagents) -> None:
        self.session = record.session
        self.located = located
        self.timeline = timeline_of(record, located.canonical if located else str, subagents)
        self.histories = Histories(self.timeline, located)
        self.checkouts = self.histories.git.checkouts
        self._copied: dict[Copy, ReplayedFile] = {}
        for jump in self.timeline.jumps:
            self._rewind_if_shown(jump)

    def close(self) -> None:
        if self.located:
            self.located.close()

    def file(self, file: str, position: int) -> ReplayedFile:
        found = _FileReplay(self, file, position).result()
        if any(started <= position for started in self.timeline.background_writes.covering(self.timeline.key(file))):
            return found._replace(certainty=least_certain(found.certainty, Certainty.INFERRED))
        return found

    def path_in_project(self, file: str) -> str | None:
        """Return the path from the repository root (or else the session's folder), or None outside it or in `.git`."""
        placement = self.located.placement if self.located else Placement((self.session.head.cwd,))
        path = placement.path_in_repository(file)
        return path if path and is_safe_path(path) else None

    @cached_property
    def dirty_at_start(self) -> list[str]:
        """Return the files that differed from their commit before anything in the session could have changed them."""
        dirty = []
        for file in self.timeline.files.values() if self.checkouts else ():
            match self.histories.of(file).events[:2]:
                case [Snapshot(source=SnapshotSource.COMMIT, text=str(text)), first]:
                    shows_old_text = isinstance(first, Patch) or only_shows(first)
                    is_early = self.timeline.risk_between(self._first_prompt, first.position) <= Risk.READ_ONLY
                    is_by_a_tool = not isinstance(first, Snapshot) or first.revision is None
                    if shows_old_text and is_early and is_by_a_tool and not agrees(first, text):
                        dirty.append(file)
        return dirty

    @property
    def _first_prompt(self) -> int:
        return next(iter(self.timeline.prompts), BEFORE_THE_SESSION)

    def copied(self, copy: Copy) -> ReplayedFile:
        """Return what a copy got. A chain of copies is replayed from its start, as recursion would set a limit."""
        chain = []
        link: Event | None = copy
        while isinstance(link, Copy) and link not in self._copied:
            chain.append(link)
            link = _FileReplay(self, link.origin, link.origin_position).last_whole_event
        for link in reversed(chain):
            self._copied[link] = self.file(link.origin, link.origin_position)
        return self._copied[copy]

    def _rewind_if_shown(self, jump: Jump) -> None:
        """Put back the files of a branch that was left, if what the session next saw of them shows that someone did."""
        files = self.timeline.edited_between(jump.origin_position, jump.position)
        votes = 0
        for file in files:
            events = self.histories.of(file).events
            following = events[bisect_right(events, jump.position, key=POSITION) :][:1]
            if following and (only_shows(following[0]) or isinstance(following[0], Patch)):
                kept, earlier = (_FileReplay(self, file, position).forward() for position in jump)
                votes += agrees(following[0], earlier.text) - agrees(following[0], kept.text)
        for file in files if votes > 0 else ():
            self.histories.rewind(file, Copy(jump.position, SnapshotSource.REWIND, file, jump.origin_position))


def least_certain(*certainties: Certainty) -> Certainty:
    return max(certainties, key=list(Certainty).index)


class _FileReplay:
    def __init__(self, replay: Replay, file: str, position: int) -> None:
        self._replay = replay
        self._position = position
        self._events, self._suspicions = replay.histories.of(file, position)
        self._count = bisect_right(self._events, position, key=POSITION)
        """This many events have happened by the position."""

    @property
    def last_whole_event(self) -> Event | None:
        number = self._last_whole_before(self._count)
        return None if number is None else self._events[number]

    def result(self) -> ReplayedFile:
        found = self._from_either_side()
        if found.is_from_later and found.origin and self._is_rewritten(found.origin):
            return found._replace(certainty=Certainty.UNKNOWN, may_be_amended=True)
        return found

    def _from_either_side(self) -> ReplayedFile:
        """Replay forward and check against later events. If that fails, undo edits back from the next snapshot."""
        forward = self.forward()
        if isinstance(forward.conflict, Listing) and self._backward and self._is_past_a_commit(self._backward):
            return forward  # Git's list says too little about the text to vouch for one that is so much later.
        if forward.origin is None or forward.conflict:
            if self._backward and self._backward.certainty is not Certainty.UNKNOWN:
                return self._backward._replace(conflict=forward.conflict)
            return self._unknown(forward)
        later, following = self._later
        checked = [*later, following] if following else later
        if conflict := self._apply(forward.text, forward.origin.start, checked)[1]:
            return self._resolve_conflict(forward, forward.origin, conflict)
        return self._confirmed(forward, forward.origin, following) if following else forward

    def forward(self) -> ReplayedFile:
        number = self._last_whole_before(self._count)
        if number is None:
            return ReplayedFile(Certainty.UNKNOWN, suspect=self._suspect(BEFORE_THE_SESSION, self._position))
        found = self._forward_from(number)
        does_not_fit = found.conflict and not isinstance(found.conflict, Listing)
        if does_not_fit and found.origin and found.origin.revision and not isinstance(self._events[number], Copy):
            # A commit may have left out some of the file's changes.
            earlier = self._last_whole_before(number)
            if earlier is not None and not (without_git := self._forward_from(earlier, skipping=number)).conflict:
                return without_git
        return self._without_later_amendments(found, number) if self._is_rewritten(self._events[number]) else found

    def _is_rewritten(self, event: Event) -> bool:
        revision = event.revision if isinstance(event, Snapshot) and only_shows(event) else None
        return revision is not None and self._replay.histories.git.is_rewritten(revision)

    def _without_later_amendments(self, found: ReplayedFile, number: int) -> ReplayedFile:
        """What the log does not explain in such a commit may have been added later. It was, if nothing else ran."""
        earlier = self._last_whole_before(number)
        logged = self._forward_from(earlier, skipping=number) if earlier is not None else None
        if logged and logged.certainty is not Certainty.UNKNOWN and logged.origin:
            if is_same_text(logged.text, found.text):
                return found
            if self._risk(logged.known_at, self._events[number].position) <= Risk.READ_ONLY:
                return logged._replace(certainty=least_certain(logged.certainty, Certainty.INFERRED))
        return found._replace(certainty=Certainty.UNKNOWN, may_be_amended=True)

    def _last_whole_before(self, count: int) -> int | None:
        return next((number for number in reversed(range(count)) if is_whole(self._events[number])), None)

    def _forward_from(self, number: int, skipping: int = -1) -> ReplayedFile:
        origin = self._events[number]
        events = [self._events[later] for later in range(number + 1, self._count) if later != skipping]
        before = ReplayedFile(Certainty.RECORDED)
        if isinstance(origin, Copy):
            before = self._replay.copied(origin)
            revision = before.origin.revision if before.origin else None
            origin = Snapshot(origin.position, origin.source, before.text, revision)
        assert isinstance(origin, Snapshot)
        text, conflict = self._apply(origin.text, origin.start, events)
        hashed = [one.position for one in events if isinstance(one, Listing) and one.blob and not conflict]
        known_at = max(hashed, default=origin.start)
        suspect = self._suspect(known_at, self._position) or before.suspect
        if suspect or conflict:
            certainty = Certainty.UNKNOWN
        elif origin.source in _RECORDED_BY_A_TOOL and self._risk(origin.start, self._position) is Risk.NONE:
            certainty = Certainty.RECORDED
        else:
            certainty = Certainty.INFERRED
        certainty = least_certain(certainty, before.certainty)
        return ReplayedFile(
            certainty, text, origin, _edits_among(events), suspect, conflict=conflict, known_at=known_at
        )

    def _apply(self, text: str | None, start: int, events: Sequence[Event]) -> tuple[str | None, Event | None]:
        """Apply the edits that can be applied. Return the text, and the first event that does not match it."""
        conflict = None
        for event in events:
            if isinstance(event, Patch | Append):
                result = event.applied(text)
                fits = result and (result.matches_diff or self._risk(start, event.position) <= Risk.READ_ONLY)
                text = result.text if result else text
            else:
                fits = agrees(event, text)
            conflict = conflict or (None if fits else event)
        return text, conflict

    @cached_property
    def _later(self) -> tuple[list[Event], Snapshot | None]:
        """Return the events up to the next one with the whole file, and that one if it only shows the file."""
        later: list[Event] = []
        for number in range(self._count, len(self._events)):
            event = self._events[number]
            if is_whole(event):
                return later, event if isinstance(event, Snapshot) and only_shows(event) else None
            later.append(event)
        return later, None

    @cached_property
    def _backward(self) -> ReplayedFile | None:
        """Undo edits back from the next snapshot. The result is unknown if the file had other changes in between."""
        later, following = self._later
        if following is None:
            return None
        text = following.text
        all_fit = True
        for event in reversed(later):
            if isinstance(event, Patch | Append):
                before = event.undone(text)
                all_fit = all_fit and before is not None
                text = text if before is None else before
            else:
                all_fit = all_fit and agrees(event, text)
        suspect = self._suspect(self._position, following.position)
        certainty = Certainty.INFERRED if all_fit and not suspect else Certainty.UNKNOWN
        return ReplayedFile(certainty, text, following, _edits_among(later), suspect, is_from_later=True)

    def _confirmed(self, forward: ReplayedFile, origin: Snapshot, following: Snapshot) -> ReplayedFile:
        """A later snapshot agrees. That is proof only if nothing could change the text and change it back."""
        before = self._risk(origin.start, self._position)
        after = self._risk(self._position, following.position)
        if forward.suspect and (after >= Risk.MAY_WRITE or (before is Risk.WRITES and after >= Risk.RUNS_PROGRAM)):
            return forward
        confirmed = forward._replace(confirmation=following, suspect=None)
        is_quiet = after <= Risk.READ_ONLY or (before <= Risk.READ_ONLY and origin.source in _RECORDED_BY_A_TOOL)
        is_proof = is_quiet and following.source is SnapshotSource.READ
        if is_proof and self._apply(forward.text, origin.start, self._later[0])[0] == following.text:
            return confirmed._replace(certainty=Certainty.RECORDED)
        return confirmed._replace(certainty=Certainty.INFERRED) if forward.certainty is Certainty.UNKNOWN else confirmed

    def _resolve_conflict(self, forward: ReplayedFile, origin: Snapshot, conflict: Event) -> ReplayedFile:
        """Decide on which side of the position the file had an unrecorded change: the side with the riskier steps."""
        was_absent = forward.text is None
        before = self._risk(origin.start, self._position, only_creation=was_absent)
        after = self._risk(self._position, conflict.position, only_creation=was_absent)
        commit = conflict.revision if isinstance(conflict, Snapshot) else None
        checkouts = self._replay.checkouts
        is_manual_commit = bool(commit and checkouts and commit.hash not in checkouts.commits.made)
        if forward.certainty is Certainty.UNKNOWN:
            before = max(before, Risk.MAY_WRITE)
        elif commit and commit.time < int(self._replay.timeline.time_at(self._position)) and not is_manual_commit:
            before = max(before, Risk.NAMES_FILE)  # It amends an earlier commit that the clone lacks.
        elif origin.position == BEFORE_THE_SESSION and not commit and self._replay.dirty_at_start:
            before = max(before, Risk.NAMES_FILE)  # Uncommitted changes are as risky as a formatter.
        if is_manual_commit or (commit and after is Risk.USER_TURN):
            after = max(after, Risk.RUNS_PROGRAM)  # A commit also includes what was changed by hand.
        doubted = forward._replace(certainty=least_certain(forward.certainty, Certainty.INFERRED), conflict=conflict)
        if before is Risk.NONE:  # With no step on either side, someone else was at work.
            return forward if after > Risk.NONE or origin.position == self._position else doubted
        if before < Risk.MAY_WRITE and self._came_after_a_commit(conflict):
            return forward if after is Risk.WRITES or is_manual_commit else doubted
        if before > after and self._backward and self._backward.certainty is not Certainty.UNKNOWN:
            return self._backward
        if forward.certainty is Certainty.UNKNOWN or before > after:
            return self._unknown(doubted)
        if after is Risk.WRITES or is_manual_commit:
            return forward
        if before == after and not self._is_left_to_later(origin, conflict, before):
            return self._unknown(doubted)
        appears_or_goes = self._backward is not None and (self._backward.text is None) != was_absent
        if before >= Risk.RUNS_PROGRAM and (before == after or appears_or_goes):
            return doubted._replace(if_changed_already=self._backward)
        return doubted

    def _is_past_a_commit(self, backward: ReplayedFile) -> bool:
        commit = self._replay.histories.git.commit_after(self._position)
        return bool(commit and backward.origin and commit.position < backward.origin.position)

    def _came_after_a_commit(self, conflict: Event) -> bool:
        """Check whether the session made a commit without the change, and the file could still change after that."""
        then = self._replay.checkouts.at(conflict.position - 1) if self._replay.checkouts else None
        if then is None or not then.is_a_commit:
            return False
        if conflict.position > self._replay.timeline.end:  # The user had time once the session had ended.
            return self._risk(then.position, self._position) <= Risk.USER_TURN
        return then.position > self._position and self._risk(then.position, conflict.position) >= Risk.USER_TURN

    def _is_left_to_later(self, origin: Snapshot, conflict: Event, risk: Risk) -> bool:
        """Break a tie in which git took part, unless a program ran since the last commit."""
        now = self._replay.checkouts.at(self._position) if self._replay.checkouts else None
        if now is None or not (origin.revision or (isinstance(conflict, Snapshot) and conflict.revision)):
            return False
        since = max(origin.start, now.position if now.is_a_commit else BEFORE_THE_SESSION)
        return risk <= Risk.USER_TURN or self._risk(since, self._position) < risk

    def _unknown(self, forward: ReplayedFile) -> ReplayedFile:
        """Choose the nearest text. A file that is known to have been there is better than none."""
        backward = self._backward
        was_there = forward.suspect or (forward.conflict and forward.conflict.position <= self._position)
        if backward and backward.text is not None and forward.text is None and (was_there or not forward.origin):
            return backward._replace(certainty=Certainty.UNKNOWN, conflict=forward.conflict)
        return forward._replace(certainty=Certainty.UNKNOWN, if_changed_already=backward)

    def _suspect(self, after: int, until: int) -> UnrecordedStep | None:
        return next((one.step for one in between(self._suspicions, after, until) if one.risk >= Risk.MAY_WRITE), None)

    def _risk(self, after: int, until: int, *, only_creation: bool = False) -> Risk:
        own = (one.risk for one in between(self._suspicions, after, until) if one.may_create or not only_creation)
        user_had_time = Risk.USER_TURN if after == BEFORE_THE_SESSION else Risk.NONE
        return max(self._replay.timeline.risk_between(after, until), user_had_time, *own)


def _edits_among(events: Sequence[Event]) -> list[Event]:
    return [event for event in events if isinstance(event, Patch | Append)]
