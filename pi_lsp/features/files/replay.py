"""Reconstruct a file at one position, from an earlier or a later snapshot, and check it against the other events."""

from collections.abc import Sequence
from enum import StrEnum
from itertools import takewhile
from typing import NamedTuple

from pi_lsp.base.paths import is_inside_folder
from pi_lsp.features.files.applying import apply_edit, undo_edit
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
    apply_events,
)
from pi_lsp.git.placement import Placement
from pi_lsp.git.repository import Revision, is_safe_path
from pi_lsp.session import Entry, Session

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
    It is the `origin` snapshot with `edit_count` edits applied, or undone if `is_from_later`.
    """

    certainty: Certainty
    text: str | None = None
    origin: Snapshot | None = None
    edit_count: int = 0
    unrecorded_steps: Sequence[UnrecordedStep] = ()
    """These steps ran between the origin and the position."""
    suspect: UnrecordedStep | None = None
    """This is the first of those steps whose command line shows that it changed the file."""
    confirmation: Snapshot | None = None
    conflict: Event | None = None
    """This event does not match the text, which shows that the file had an unrecorded change."""
    is_from_later: bool = False
    edit_on_other_branch: Entry | None = None
    """This edit on another branch is not in the text, although Pi's `/tree` did not undo it on disk."""


class Replay:
    """A replay reconstructs files at one position of a timeline, with the help of git if a repository is given."""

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
        """Return the path from the repository root (or else the session's folder), or None outside it or in `.git`."""
        placement = self.located.placement if self.located else Placement((self.timeline.session.head.cwd,))
        path = placement.path_in_repository(file)
        return path if path and is_safe_path(path) else None

    def has_folder(self, file: str) -> bool:
        path = self.path_in_project(file)
        committed = self.located.repository.files(self.base.hash) if self.located and self.base and path else []
        is_committed = any(other.startswith(f"{path}/") for other in committed)
        return is_committed or any(is_inside_folder(other, file) for other in self.timeline.files.values())

    def at(self, position: int) -> "Replay":
        return Replay(self.timeline, position, self.located)

    def file(self, file: str) -> ReplayedFile:
        found = _FileReplay(self, file).result()
        if found.origin is None or found.confirmation or found.is_from_later:
            return found
        other_edit = self.timeline.edit_on_other_branch(file, found.origin.position, self.position)
        return found._replace(edit_on_other_branch=other_edit)


def replay_at(session: Session, entry: Entry, located: LocatedRepository | None) -> Replay:
    """Return a replay at the entry. Its branch is followed to the end, because later reads are evidence too."""
    leaf = session.branch_end(entry)
    timeline = Timeline(session, leaf, located.canonical) if located else Timeline(session, leaf)
    return Replay(timeline, timeline.positions[entry], located)


def least_certain(*certainties: Certainty) -> Certainty:
    return max(certainties, key=list(Certainty).index)


class _FileReplay:
    def __init__(self, replay: Replay, file: str) -> None:
        self._replay = replay
        self._timeline = replay.timeline
        self._position = replay.position
        self._commits = replay.commits
        self._file = file
        events = self._timeline.events(file)
        self._earlier = [event for event in events if event.position <= self._position]
        self._later = events[len(self._earlier) :]
        self._next_whole_file = next((event for event in self._later if isinstance(event, Snapshot | MoveOrCopy)), None)
        """This is the next event that shows or replaces the whole file."""

    def result(self) -> ReplayedFile:
        """Replay forward and check against later events. If that fails, undo edits back from the next snapshot."""
        forward = self._forward()
        if forward.origin is None or forward.conflict:
            if backward := self._backward(self._next_snapshot()):
                return backward._replace(conflict=forward.conflict)
            return forward._replace(certainty=Certainty.UNKNOWN)
        read = self._next_read()
        if read and self._confirms(read, forward) and apply_events(forward.text, self._events_until(read)) == read.text:
            return forward._replace(certainty=Certainty.RECORDED, confirmation=read, suspect=None)
        following = self._next_snapshot()
        if conflict := self._later_conflict(forward, following):
            return self._resolve_conflict(forward, forward.origin, conflict, following)
        if following and self._confirms(following, forward):
            certainty = Certainty.INFERRED if forward.suspect else forward.certainty
            return forward._replace(certainty=certainty, confirmation=following, suspect=None)
        return forward

    def _forward(self) -> ReplayedFile:
        """Replay from the log, or from git if the file was committed after the log last showed it for certain."""
        logged = self._from_the_log()
        is_certain = logged.certainty is Certainty.RECORDED
        committed = self._commits.before(self._file) if self._commits and not is_certain else None
        if committed is None or (logged.origin and logged.origin.position >= committed.position):
            return logged
        since_commit = [event for event in self._earlier if event.position > committed.position]
        from_git = self._from_snapshot(committed, since_commit)
        return logged if from_git.conflict and logged.origin and not logged.conflict else from_git

    def _from_the_log(self) -> ReplayedFile:
        for number, event in reversed(list(enumerate(self._earlier))):
            if isinstance(event, Snapshot):
                return self._from_snapshot(event, self._earlier[number + 1 :])
            if isinstance(event, MoveOrCopy):
                return self._after_a_move(event, self._earlier[number + 1 :])
        return ReplayedFile(Certainty.UNKNOWN)

    def _after_a_move(self, move: MoveOrCopy, events: Sequence[Event]) -> ReplayedFile:
        before = self._replay.at(move.position - 1).file(move.origin)
        moved = apply_edit(move.edit, before.text) if before.text is not None else None
        if moved is None or before.certainty is Certainty.UNKNOWN:
            return ReplayedFile(Certainty.UNKNOWN)
        source = SnapshotSource.RENAMING if move.is_by_a_command else SnapshotSource.WRITE
        replayed = self._from_snapshot(Snapshot(move.position, source, moved.text), events)
        return replayed._replace(certainty=least_certain(replayed.certainty, before.certainty))

    def _from_snapshot(self, origin: Snapshot, events: Sequence[Event]) -> ReplayedFile:
        text, conflict = self._apply_events(origin.text, origin.start, events)
        steps = self._timeline.steps_between(origin.start, self._position)
        suspect = self._first_writing_step(steps)
        certainty = Certainty.RECORDED if origin.source in _RECORDED_BY_A_TOOL and not steps else Certainty.INFERRED
        edits = sum(isinstance(event, Patch) for event in events)
        if suspect or conflict:
            certainty = Certainty.UNKNOWN
        return ReplayedFile(certainty, text, origin, edits, steps, suspect=suspect, conflict=conflict)

    def _apply_events(self, text: str | None, start: int, events: Sequence[Event]) -> tuple[str | None, Event | None]:
        """Apply the edits that can be applied. Return the text, and the first event that does not match it."""
        conflicts: list[Event] = []
        for event in events:
            if isinstance(event, Patch):
                result = apply_edit(event.edit, text) if text is not None else None
                could_drift = self._risk(start, event.position) > Risk.READ_ONLY
                if result is None or (could_drift and not result.matches_diff):
                    conflicts.append(event)
                text = result.text if result else text
            elif not agrees(event, text):
                conflicts.append(event)
        return text, next(iter(conflicts), None)

    def _next_read(self) -> Snapshot | None:
        event = self._next_whole_file
        return event if isinstance(event, Snapshot) and event.source is SnapshotSource.READ else None

    def _next_snapshot(self) -> Snapshot | None:
        """Return the next full read or commit of the file, unless the file is replaced before that."""
        committed = self._commits.after(self._file) if self._commits else None
        if committed and (self._next_whole_file is None or committed.position < self._next_whole_file.position):
            return committed
        return self._next_read()

    def _events_until(self, snapshot: Snapshot | None) -> list[Event]:
        """Return the later events that come before both the snapshot and the next full read or replacement."""
        events = takewhile(lambda event: event is not self._next_whole_file, self._later)
        return [event for event in events if snapshot is None or event.position < snapshot.position]

    def _later_conflict(self, forward: ReplayedFile, following: Snapshot | None) -> Event | None:
        start = forward.origin.start if forward.origin else self._position
        events = [*self._events_until(following), following] if following else self._events_until(None)
        return self._apply_events(forward.text, start, events)[1]

    def _confirms(self, snapshot: Snapshot, forward: ReplayedFile) -> bool:
        may_have_changed_back = forward.suspect and self._risk(self._position, snapshot.position) is Risk.WRITES
        return not may_have_changed_back and not self._later_conflict(forward, snapshot)

    def _resolve_conflict(
        self, forward: ReplayedFile, origin: Snapshot, conflict: Event, following: Snapshot | None
    ) -> ReplayedFile:
        """Decide on which side of the position the file had an unrecorded change: the side with the riskier steps."""
        risk_before = self._risk(origin.start, self._position)
        risk_after = self._risk(self._position, conflict.position)
        revision = conflict.revision if isinstance(conflict, Snapshot) else None
        is_manual_commit = bool(revision and self._commits and not self._commits.was_made_by_session(revision))
        if origin.position == BEFORE_THE_SESSION and not revision and self._commits and self._commits.started_dirty:
            risk_before = max(risk_before, Risk.NAMES_FILE)  # Uncommitted changes are as risky as a formatter.
        if is_manual_commit or (revision and risk_after is Risk.USER_TURN):
            risk_after = max(risk_after, Risk.RUNS_PROGRAM)  # A commit also includes what was changed by hand.
        doubted = forward._replace(certainty=Certainty.INFERRED, conflict=conflict)
        if risk_before is Risk.NONE or risk_before < risk_after:  # The change came later, so the forward text holds.
            is_explained = risk_before is Risk.NONE or risk_after is Risk.WRITES or is_manual_commit
            return forward if is_explained else doubted
        if risk_before > risk_after and (backward := self._backward(following)):  # The change came earlier.
            return backward
        if risk_before == risk_after and not forward.suspect and (revision or origin.revision):
            return forward if is_manual_commit else doubted  # In a tie, git may simply differ from the checkout.
        return forward._replace(certainty=Certainty.UNKNOWN, conflict=conflict)

    def _backward(self, snapshot: Snapshot | None) -> ReplayedFile | None:
        if snapshot is None:
            return None
        text = snapshot.text
        events = self._events_until(snapshot)
        for event in reversed(events):
            if isinstance(event, Patch):
                text = undo_edit(event.edit, text) if text is not None else None
                if text is None:
                    return None
            elif not agrees(event, text):
                return None
        steps = self._timeline.steps_between(self._position, snapshot.position)
        if self._first_writing_step(steps):
            return None
        edits = sum(isinstance(event, Patch) for event in events)
        return ReplayedFile(Certainty.INFERRED, text, snapshot, edits, steps, is_from_later=True)

    def _first_writing_step(self, steps: Sequence[UnrecordedStep]) -> UnrecordedStep | None:
        return next((step for step in steps if self._timeline.risk(step, self._file) is Risk.WRITES), None)

    def _risk(self, after: int, until: int) -> Risk:
        timeline = self._timeline
        user_had_time = after == BEFORE_THE_SESSION or timeline.has_prompt_between(after, until)
        risks = (timeline.risk(step, self._file) for step in timeline.steps_between(after, until))
        return max([Risk.USER_TURN if user_had_time else Risk.NONE, *risks])
