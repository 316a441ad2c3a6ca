"""Hold the facts of a session's record in the order in which they met the disk.

That is the order of the log, over all branches, because going back in a session's tree undoes no edit.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Callable
from functools import cache
from typing import NamedTuple

from pi_lsp.activity.commits import Commit
from pi_lsp.activity.record import Record
from pi_lsp.activity.shell.results import Result
from pi_lsp.activity.step import Step
from pi_lsp.base.paths import file_name, is_windows_path, path_key, resolve_path
from pi_lsp.features.files.log.events import (
    BEFORE_THE_SESSION,
    POSITION,
    Event,
    PartialRead,
    Risk,
    Suspicion,
    UnrecordedStep,
)
from pi_lsp.features.files.log.made_links import MadeLinks
from pi_lsp.features.files.log.path_patterns import ByPattern
from pi_lsp.session import Entry


class LoggedResult(NamedTuple):
    """What a command did. `is_sure` is False only for git, when it may have failed or stopped half way."""

    position: int
    result: Result
    step: Step
    is_sure: bool = True

    def suspicion(self, risk: Risk) -> Suspicion:
        return Suspicion(self.position, risk, UnrecordedStep(self.position, self.step.call.command))


class LoggedCommit(NamedTuple):
    """A commit that a step made or attempted."""

    position: int
    commit: Commit
    step: Step


class LoggedReport(NamedTuple):
    """A call's last `git status` or `git diff`. With `lists_all`, the call lists every changed file."""

    position: int
    folder: str
    step: Step
    lists_all: bool


class UnnamedEdit(NamedTuple):
    """A command or a subagent that may have changed files which it does not name. It ran in `folder`."""

    position: int
    text: str
    folder: str


class Jump(NamedTuple):
    """At `position`, the session went on from the entry that ended at `origin_position`, and left a branch."""

    position: int
    origin_position: int


class Timeline:
    """All that the log says about the disk. Each entry, edit and simple command has a position of its own."""

    def __init__(self, record: Record, canonical: Callable[[str], str]) -> None:
        """`canonical` must return one path for a file that the session knew under several."""
        self.session = record.session
        self.canonical = cache(canonical)
        self.key = cache(self._key)
        self.files: dict[str, str] = {}
        """This maps the key of each file that a tool read or changed to its path."""
        self.edits: list[tuple[int, str]] = []
        """These are the position and the file's key for each change by a tool."""
        self.results: list[LoggedResult] = []
        self.suspicions: ByPattern[Suspicion] = ByPattern()
        self.written: list[tuple[int, str]] = []
        """These are the position and the path or pattern of each suspicion that a command wrote there."""
        self.background_writes: ByPattern[int] = ByPattern()
        """These are the positions of the jobs that were started with `&`, and may write there at any later time."""
        self.links = MadeLinks(self.key)
        self.commits: list[LoggedCommit] = []
        self.jumps: list[Jump] = []
        self.commands: list[UnrecordedStep] = []
        self.other_tools: list[UnrecordedStep] = []
        self.not_replayed: list[UnrecordedStep] = []
        self.unnamed_edits: list[UnnamedEdit] = []
        self.reports: list[LoggedReport] = []
        self.end = BEFORE_THE_SESSION
        self._record = record
        self.changes: dict[str, list[Event]] = {}
        """These are the events of each file by its key, except the `reads` whose text was not needed yet."""
        self.reads: dict[str, list[tuple[int, Step]]] = {}
        self.risks: dict[Risk, list[int]] = {Risk.RUNS_PROGRAM: [], Risk.USER_TURN: [], Risk.READ_ONLY: []}
        self.starts: list[int] = []
        self.ends: list[int] = []
        self._entry_time = cache(self._read_time)

    @property
    def prompts(self) -> list[int]:
        return self.risks[Risk.USER_TURN]

    def start_of(self, entry: Entry) -> int:
        return self.starts[entry.index]

    def end_of(self, entry: Entry) -> int:
        return self.ends[entry.index]

    def entry_at(self, position: int) -> Entry:
        return self.session.entries[max(0, bisect_right(self.starts, position) - 1)]

    def time_at(self, position: int) -> float:
        return self._entry_time(self.entry_at(position).index)

    def position_at(self, time: float) -> int:
        """Return the start of the first entry that was written at that time or later."""
        if time <= self._entry_time(0):
            return BEFORE_THE_SESSION
        index = bisect_left(range(len(self.starts)), time, key=self._entry_time)
        return self.starts[index] if index < len(self.starts) else self.end + 1

    def duration_of(self, step: Step) -> tuple[int, float]:
        """Return the times between which the step ran. The start is in whole seconds, as git's times are."""
        return int(self._entry_time(step.place.entry)), self._entry_time(self._record.entry_of(step).index)

    def tool_events(self, key: str) -> list[Event]:
        """Return what tools read and changed. A read's text is taken from the log only now."""
        events = self.changes.get(key, [])
        for position, step in self.reads.pop(key, ()):
            if excerpt := self.session.format.excerpt(step.call, self.session.raw(self._record.entry_of(step))):
                events.append(PartialRead(position, excerpt))
        events.sort(key=POSITION)
        return events

    def edited_between(self, after: int, until: int) -> list[str]:
        edits = self.edits[bisect_left(self.edits, (after + 1,)) : bisect_left(self.edits, (until + 1,))]
        return list(dict.fromkeys(self.files[key] for _, key in edits))

    def risk_between(self, after: int, until: int) -> Risk:
        """Return the risk that the steps between two positions hold for a file that they do not name."""
        for risk, positions in self.risks.items():
            if bisect_right(positions, after) < bisect_right(positions, until):
                return risk
        return Risk.NONE

    def is_a_link(self, path: str) -> bool:
        unresolved = resolve_path(f"./{file_name(path)}", self.canonical(resolve_path("..", path)))
        return path_key(self.canonical(path)) != path_key(unresolved)

    def _key(self, file: str) -> str:
        key = path_key(self.canonical(file))
        return key.replace("\\", "/") if is_windows_path(key) else key

    def _read_time(self, index: int) -> float:
        times = (self.session.message(self.session.entries[earlier]).time for earlier in range(index, -1, -1))
        return next(filter(None, times), self.session.head.created or 0.0)
