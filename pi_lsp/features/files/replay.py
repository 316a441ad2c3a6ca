"""A file as it was at one position: carried forward from before it, or back from after it, and checked both ways."""

from collections.abc import Sequence
from enum import StrEnum
from typing import NamedTuple

from pi_lsp.base.paths import is_beneath
from pi_lsp.features.files.applying import applied, taken_back
from pi_lsp.features.files.commit_history import CommitHistory, LocatedRepository
from pi_lsp.features.files.timeline import (
    BEFORE_THE_SESSION,
    Event,
    MoveOrCopy,
    Patch,
    Risk,
    Snapshot,
    SnapshotSource,
    Timeline,
    UnrecordedStep,
    agrees,
    carried,
)
from pi_lsp.git.placement import Placement
from pi_lsp.git.repository import Revision, is_safe_path
from pi_lsp.session.entry import Entry
from pi_lsp.session.session import Session

OUTSIDE = "it lies outside the project, in .git, or behind a link that leads there"

_IN_THE_LOG = (SnapshotSource.WRITE, SnapshotSource.READ, SnapshotSource.DELETION)


class Certainty(StrEnum):
    """The values are published in JSON answers."""

    RECORDED = "recorded"
    INFERRED = "inferred"
    UNKNOWN = "unknown"


class ReplayedFile(NamedTuple):
    certainty: Certainty
    text: str | None = None
    """None if there was no such file, or nothing is known. Under `UNKNOWN` it is only the nearest known text."""
    origin: Snapshot | None = None
    edits: int = 0
    """How many were applied to the origin, or taken back from a later one."""
    blind_steps: Sequence[UnrecordedStep] = ()
    """Between the origin and the position."""
    suspect: UnrecordedStep | None = None
    """One of those that changed the file, to judge by its words."""
    confirmation: Snapshot | None = None
    clash: Event | None = None
    """What shows that the file was changed unseen."""
    is_from_later: bool = False
    edit_elsewhere: Entry | None = None
    """On another branch. It is left out, though Pi's `/tree` did not take it back."""


class Replay:
    def __init__(self, timeline: Timeline, position: int, located: LocatedRepository | None) -> None:
        self.timeline = timeline
        self.position = position
        self.located = located
        self.commits = CommitHistory(timeline, located, position) if located else None

    @property
    def entry(self) -> Entry:
        return self.timeline.path[self.position]

    @property
    def base(self) -> Revision | None:
        return self.commits.base if self.commits else None

    def path_in_project(self, file: str) -> str | None:
        """From the repository's top, or without one from the session's folder. None outside it, and in `.git`."""
        placement = self.located.placement if self.located else Placement((self.timeline.session.head.cwd,))
        path = placement.within(file)
        return path if path and is_safe_path(path) else None

    def has_folder(self, file: str) -> bool:
        path = self.path_in_project(file)
        committed = self.located.repository.files(self.base.hash) if self.located and self.base and path else []
        is_committed = any(one.startswith(f"{path}/") for one in committed)
        return is_committed or any(is_beneath(one, file) for one in self.timeline.files.values())

    def at(self, position: int) -> "Replay":
        return Replay(self.timeline, position, self.located)

    def file(self, file: str) -> ReplayedFile:
        found = _FileReplay(self, file).result()
        if found.origin is None or found.confirmation or found.is_from_later:
            return found
        return found._replace(edit_elsewhere=self.timeline.edit_elsewhere(file, found.origin.position, self.position))


def replay_at(session: Session, entry: Entry, located: LocatedRepository | None) -> Replay:
    """Along the entry's own branch, which is followed to its end for what later reads show."""
    leaf = session.branch_end(entry)
    timeline = Timeline(session, leaf, located.canonical) if located else Timeline(session, leaf)
    return Replay(timeline, timeline.positions[entry], located)


def least_certain(*statuses: Certainty) -> Certainty:
    return max(statuses, key=list(Certainty).index)


class _FileReplay:
    def __init__(self, replay: Replay, file: str) -> None:
        self._timeline, self._position, self._commits = replay.timeline, replay.position, replay.commits
        self._replay, self._file = replay, file
        events = self._timeline.events(file)
        self._earlier = [event for event in events if event.position <= self._position]
        self._later = events[len(self._earlier) :]

    def result(self) -> ReplayedFile:
        forward = self._forward()
        if forward.origin is None or forward.clash:
            backward = self._backward(self._next_snapshot())
            return backward._replace(clash=forward.clash) if backward else forward._replace(certainty=Certainty.UNKNOWN)
        read = self._next_read()
        if read and self._confirms(read, forward) and carried(forward.text, self._until(read)) == read.text:
            return forward._replace(certainty=Certainty.RECORDED, confirmation=read, suspect=None)
        following = self._next_snapshot()
        if clash := self._later_clash(forward, following):
            return self._across(forward, forward.origin, clash, following)
        if following and self._confirms(following, forward):
            certainty = Certainty.INFERRED if forward.suspect else forward.certainty
            return forward._replace(certainty=certainty, confirmation=following, suspect=None)
        return forward

    def _forward(self) -> ReplayedFile:
        """From the log, unless the file was committed after the log last showed it for certain."""
        logged = self._from_the_log()
        is_certain = logged.certainty is Certainty.RECORDED
        committed = self._commits.before(self._file) if self._commits and not is_certain else None
        if committed is None or (logged.origin and logged.origin.position >= committed.position):
            return logged
        from_git = self._from(committed, [event for event in self._earlier if event.position > committed.position])
        return logged if from_git.clash and logged.origin and not logged.clash else from_git

    def _from_the_log(self) -> ReplayedFile:
        for number, event in reversed(list(enumerate(self._earlier))):
            if isinstance(event, Snapshot):
                return self._from(event, self._earlier[number + 1 :])
            if isinstance(event, MoveOrCopy):
                return self._after_a_move(event, self._earlier[number + 1 :])
        return ReplayedFile(Certainty.UNKNOWN)

    def _after_a_move(self, move: MoveOrCopy, events: Sequence[Event]) -> ReplayedFile:
        before = self._replay.at(move.position - 1).file(move.origin)
        moved = applied(move.edit, before.text) if before.text is not None else None
        if moved is None or before.certainty is Certainty.UNKNOWN:
            return ReplayedFile(Certainty.UNKNOWN)
        source = SnapshotSource.RENAMING if move.is_by_a_command else SnapshotSource.WRITE
        replayed = self._from(Snapshot(move.position, source, moved.text), events)
        return replayed._replace(certainty=least_certain(replayed.certainty, before.certainty))

    def _from(self, origin: Snapshot, events: Sequence[Event]) -> ReplayedFile:
        text, clash = self._carry(origin.text, origin.start, events)
        steps = self._timeline.steps_between(origin.start, self._position)
        suspect = self._suspect(steps)
        certainty = Certainty.RECORDED if origin.source in _IN_THE_LOG and not steps else Certainty.INFERRED
        edits = sum(isinstance(event, Patch) for event in events)
        return ReplayedFile(
            Certainty.UNKNOWN if suspect or clash else certainty, text, origin, edits, steps, suspect, None, clash
        )

    def _carry(self, text: str | None, start: int, events: Sequence[Event]) -> tuple[str | None, Event | None]:
        """The text after the events, with what can be applied, and the first event that it does not fit."""
        clashes: list[Event] = []
        for event in events:
            if isinstance(event, Patch):
                made = applied(event.edit, text) if text is not None else None
                could_drift = self._risk(start, event.position) > Risk.LOOKS
                if made is None or (could_drift and not made.fits_the_diff):
                    clashes.append(event)
                text = made.text if made else text
            elif not agrees(event, text):
                clashes.append(event)
        return text, next(iter(clashes), None)

    def _next_read(self) -> Snapshot | None:
        first = next((event for event in self._later if isinstance(event, Snapshot | MoveOrCopy)), None)
        return first if isinstance(first, Snapshot) and first.source is SnapshotSource.READ else None

    def _next_snapshot(self) -> Snapshot | None:
        """A read or a commit, unless the file is replaced before that."""
        end = next((event.position for event in self._later if isinstance(event, Snapshot | MoveOrCopy)), None)
        committed = self._commits.after(self._file) if self._commits else None
        return committed if committed and (end is None or committed.position < end) else self._next_read()

    def _until(self, snapshot: Snapshot | None) -> list[Event]:
        """The later events up to it; without one, up to the file's replacement."""
        events: list[Event] = []
        for event in self._later:
            if isinstance(event, Snapshot | MoveOrCopy) or (snapshot and event.position >= snapshot.position):
                break
            events.append(event)
        return events

    def _later_clash(self, forward: ReplayedFile, following: Snapshot | None) -> Event | None:
        start = forward.origin.start if forward.origin else self._position
        return self._carry(forward.text, start, [*self._until(following), *([following] if following else [])])[1]

    def _confirms(self, snapshot: Snapshot, forward: ReplayedFile) -> bool:
        may_have_changed_back = forward.suspect and self._risk(self._position, snapshot.position) is Risk.WRITES
        return not may_have_changed_back and not self._later_clash(forward, snapshot)

    def _across(
        self, forward: ReplayedFile, origin: Snapshot, clash: Event, following: Snapshot | None
    ) -> ReplayedFile:
        """The file drifted between the origin and the clash. That happened on the side with the riskier steps."""
        before, after = self._risk(origin.start, self._position), self._risk(self._position, clash.position)
        revision = clash.revision if isinstance(clash, Snapshot) else None
        is_by_hand = bool(revision and self._commits and not self._commits.is_the_sessions(revision))
        if origin.position == BEFORE_THE_SESSION and not revision and self._commits and self._commits.started_dirty:
            before = max(before, Risk.AIMS)
        if is_by_hand or (revision and after is Risk.PERSON):
            after = max(after, Risk.RUNS)  # a commit also takes what was changed by hand
        if before is Risk.NONE or before < after:
            is_explained = before is Risk.NONE or after is Risk.WRITES or is_by_hand
            return forward if is_explained else forward._replace(certainty=Certainty.INFERRED, clash=clash)
        if before > after and (backward := self._backward(following)):
            return backward
        if before == after and not forward.suspect and (revision or origin.revision):
            return forward if is_by_hand else forward._replace(certainty=Certainty.INFERRED, clash=clash)
        return forward._replace(certainty=Certainty.UNKNOWN, clash=clash)

    def _backward(self, snapshot: Snapshot | None) -> ReplayedFile | None:
        if snapshot is None:
            return None
        text, events = snapshot.text, self._until(snapshot)
        for event in reversed(events):
            if isinstance(event, Patch):
                text = taken_back(event.edit, text) if text is not None else None
                if text is None:
                    return None
            elif not agrees(event, text):
                return None
        steps = self._timeline.steps_between(self._position, snapshot.position)
        edits = sum(isinstance(event, Patch) for event in events)
        return (
            None
            if self._suspect(steps)
            else ReplayedFile(Certainty.INFERRED, text, snapshot, edits, steps, is_from_later=True)
        )

    def _suspect(self, steps: Sequence[UnrecordedStep]) -> UnrecordedStep | None:
        return next((step for step in steps if self._timeline.risk(step, self._file) is Risk.WRITES), None)

    def _risk(self, after: int, until: int) -> Risk:
        timeline = self._timeline
        person_had_time = after == BEFORE_THE_SESSION or timeline.has_prompt_between(after, until)
        risks = (timeline.risk(step, self._file) for step in timeline.steps_between(after, until))
        return max([Risk.PERSON if person_had_time else Risk.NONE, *risks])
