"""The commit that a session's checkout stood at, at one position, and the commits around it."""

from bisect import bisect_left
from collections.abc import Iterable, Sequence
from functools import cache, cached_property
from itertools import takewhile
from typing import NamedTuple

from pi_lsp.activity.edits.commits import commits_in, makes_a_commit
from pi_lsp.features.files.timeline import BEFORE_THE_SESSION, Event, Snapshot, SnapshotSource, Timeline, agrees
from pi_lsp.git.placement import Placement
from pi_lsp.git.repository import Repository, Revision

_EVERY_BRANCH = ("--branches", "--tags", "--remotes")
_OLDER_COMMITS = 30
_RIVALS = 12
_WITNESSES = 40
_LATER_COMMITS = 20
_SECONDS_TO_COMMIT = 3600
"""After a session's end. Later commits say little about its files."""


class LocatedRepository(NamedTuple):
    """A repository, and a session's place in it."""

    repository: Repository
    placement: Placement

    def canonical(self, file: str) -> str:
        """One path for a file, wherever the project lay at the time."""
        path = self.placement.within(file)
        return file if path is None else self.placement.file_at(path)


def located_in(repository: Repository, placement: Placement, time: float) -> LocatedRepository:
    """With the links of that time, since an edit through one changes the file that it leads to."""
    head = repository.revision("HEAD")
    earlier = repository.log(f"--until=@{int(time)} +0000", "-1", head.hash, "--") if head else []
    commit = next(iter(earlier), head)
    return LocatedRepository(
        repository, placement._replace(links=repository.links(commit.hash)) if commit else placement
    )


class CommitHistory:
    def __init__(self, timeline: Timeline, located: LocatedRepository, position: int) -> None:
        self._timeline = timeline
        self._repository, self._placement = located
        self._position = position
        self.before = cache(self._before)  # a file's replay and its comparison with the commit both ask

    @cached_property
    def base(self) -> Revision | None:
        """None if the repository is younger than the position. Another branch wins if it fits the files better."""
        base = self._latest(self._line)
        if base and base == self._start and self._position < self._first_run:
            return base
        rivals = sorted(filter(self._came_before, self._log(*_EVERY_BRANCH)), key=lambda one: -one.time)[:_RIVALS]
        for rival in rivals:
            if base is None or self._fits_better(rival, base):
                base = rival
        return base

    @cached_property
    def started_dirty(self) -> bool:
        """Whether a file differed from its commit before any command could have changed it."""
        early = [(path, event) for path, event in self._first_sights if event.position < self._first_run]
        texts = self._repository.texts([(self._earlier[-1].hash, path) for path, _ in early]) if self._earlier else []
        return any(text is not None and not agrees(event, text) for (_, event), text in zip(early, texts, strict=False))

    @property
    def lacks_earlier_work(self) -> bool:
        """Whether the base is without changes that were there when the session began."""
        return self.base is not None and self.position(self.base) == BEFORE_THE_SESSION and self.started_dirty

    def _before(self, file: str) -> Snapshot | None:
        """The file in the base, placed where it was committed."""
        texts = self._texts(self._earlier, file)
        if not texts:
            return None
        same = list(takewhile(lambda pair: pair[1] == texts[0], zip(self._earlier, texts, strict=True)))
        position = BEFORE_THE_SESSION if len(same) == len(texts) and texts[0] is None else self.position(same[-1][0])
        revision = self.base if position == BEFORE_THE_SESSION else same[-1][0]
        return Snapshot(min(position, self._position), SnapshotSource.COMMIT, texts[0], revision)

    def after(self, file: str) -> Snapshot | None:
        """The file in the next commit that changed it."""
        texts = self._texts([self.base, *self._later], file) if self.base and self._later else []
        for revision, text in zip(self._later, texts[1:], strict=False):
            if text != texts[0]:
                return Snapshot(max(self.position(revision), self._position + 1), SnapshotSource.COMMIT, text, revision)
        return None

    def changed_next(self) -> list[str]:
        """The paths that the next commit changes."""
        return self._repository.changed(self.base.hash, self._later[0].hash) if self.base and self._later else []

    def position(self, revision: Revision) -> int:
        """The first at which it existed."""
        made = self._position_of_its_command(revision)
        if made is not None:
            return made
        times = self._timeline.times
        return BEFORE_THE_SESSION if revision.time <= times[0] else bisect_left(times, revision.time)

    def is_the_sessions(self, revision: Revision) -> bool:
        return self._position_of_its_command(revision) is not None

    def _position_of_its_command(self, revision: Revision) -> int | None:
        """By its hash, or, as a rebase changes that, by its time. Git's clock has only whole seconds."""
        if revision.hash in self._made:
            return self._made[revision.hash][0]
        timeline = self._timeline
        for position in self._committing_positions:
            reply = timeline.session.pairing.caller(timeline.path[position])
            started = timeline.times[timeline.positions[reply] if reply else position]
            if int(started) <= revision.time <= timeline.times[position]:
                return position
        return None

    @cached_property
    def _first_run(self) -> int:
        """The position of the first command that could have changed files or moved the checkout."""
        end = len(self._timeline.path)
        steps = self._timeline.steps_between(BEFORE_THE_SESSION, end)
        return next((step.position for step in steps if not step.footprint.only_looks), end)

    @cached_property
    def _start(self) -> Revision | None:
        """The commit that the log names. It can be later than the turns that the session inherited."""
        recorded = self._timeline.session.head.commit
        start = self._repository.revision(recorded) if recorded else None
        return start if start and self._came_before(start) else None

    @cached_property
    def _committing_positions(self) -> list[int]:
        steps = self._timeline.steps_between(BEFORE_THE_SESSION, len(self._timeline.path) - 1)
        return [step.position for step in steps if makes_a_commit(step.text)]

    @cached_property
    def _made(self) -> dict[str, tuple[int, Revision]]:
        """By hash, in order: those that the session made, and that the repository still has."""
        timeline, made = self._timeline, {}
        for entry, mention in commits_in(timeline.session, [timeline.path[at] for at in self._committing_positions]):
            if mention.made and (revision := self._repository.revision(mention.hash)):
                made[revision.hash] = timeline.positions[entry], revision
        return made

    @cached_property
    def _checkout(self) -> Revision | None:
        """Of a fork that went on in a worktree, which stays behind the repository's own branches."""
        moves = self._timeline.session.moves(self._timeline.path[: self._position + 1])
        return self._repository.revision(moves[-1].commit) if moves else None

    @cached_property
    def _line(self) -> list[Revision]:
        """Newest first. The commits that the session made outweigh the one that it began at."""
        line, start = self._likeliest_line(), self._start
        if start is None or self._goes_on_from(start, line) or (self._made and self._position >= self._first_run):
            return line
        return self._line_through(start)

    def _line_through(self, start: Revision) -> list[Revision]:
        """With what was committed on top of it while the session ran, on whichever branch."""
        since = f"--since={self._began}"
        later = self._repository.log(since, "--ancestry-path", "--no-merges", f"^{start.hash}", *_EVERY_BRANCH, "--")
        tips = [one for one in later if one.time <= self._deadline][:_RIVALS]
        lines = (self._log("--first-parent", tip.hash) for tip in tips)
        found = next((one for one in lines if self._goes_on_from(start, one)), None)
        return found or self._log("--first-parent", start.hash)

    def _goes_on_from(self, start: Revision, line: list[Revision]) -> bool:
        """Not if the checkout was behind that line, or beside it, when the session began."""
        return start in line and all(self.position(one) > BEFORE_THE_SESSION for one in line[: line.index(start)])

    def _likeliest_line(self) -> list[Revision]:
        made = list(self._made.values())
        if following := [revision for position, revision in made if position > self._position]:
            return self._log("--first-parent", following[0].hash)
        last = made[-1][1] if made else None
        if self._checkout:
            is_later = last and last.time > self._checkout.time
            return self._log("--first-parent", (last if last and is_later else self._checkout).hash)
        own = self._log("--first-parent", "HEAD") if self._repository.revision("HEAD") else []
        return self._log("--first-parent", last.hash) if last and last not in own else own

    def _log(self, *tips: str) -> list[Revision]:
        """All that was committed since the session began, and a few before. A whole history may take minutes."""
        older = self._repository.log(f"--until={self._began}", f"--max-count={_OLDER_COMMITS}", *tips, "--")
        return list(dict.fromkeys([*self._repository.log(f"--since={self._began}", *tips, "--"), *older]))

    def _came_before(self, revision: Revision) -> bool:
        return self.position(revision) <= self._position

    def _latest(self, line: Sequence[Revision]) -> Revision | None:
        """The last one written. One above it counts if a rebase had put it there by then."""
        earlier = list(filter(self._came_before, line))
        last_written = max(earlier, key=lambda revision: revision.time, default=None)
        now = self._timeline.times[self._position]
        return next((one for one in earlier if one is last_written or one.committed <= now), None)

    def _fits_better(self, rival: Revision, base: Revision) -> bool:
        """With what the session found in files when it first met them, after both commits."""
        since = max(self.position(rival), self.position(base))
        witnesses = [(path, event) for path, event in self._first_sights if event.position > since][:_WITNESSES]
        return rival != base and self._agreements(rival, witnesses) > self._agreements(base, witnesses)

    def _agreements(self, revision: Revision, witnesses: list[tuple[str, Event]]) -> int:
        texts = self._repository.texts([(revision.hash, path) for path, _ in witnesses])
        return sum(text is not None and agrees(event, text) for (_, event), text in zip(witnesses, texts, strict=True))

    @cached_property
    def _first_sights(self) -> list[tuple[str, Event]]:
        """The nearest to the position first."""
        sights = []
        for file in self._timeline.files.values():
            path, events = self._placement.within(file), self._timeline.events(file)
            if path and events and (not isinstance(events[0], Snapshot) or events[0].source is SnapshotSource.READ):
                sights.append((path, events[0]))
        return sorted(sights, key=lambda sight: abs(sight[1].position - self._position))

    @cached_property
    def _earlier(self) -> list[Revision]:
        """The base and its parents, back to the last one from before the session."""
        if self.base is None:
            return []
        line = self._line if self.base in self._line else self._log("--first-parent", self.base.hash)
        line = line[line.index(self.base) :]
        return line[: len(list(takewhile(lambda one: self.position(one) > BEFORE_THE_SESSION, line))) + 1]

    @cached_property
    def _later(self) -> list[Revision]:
        if self.base not in self._line:
            return []
        above = reversed(self._line[: self._line.index(self.base)])
        later = takewhile(lambda one: one.time <= self._deadline and not self._came_before(one), above)
        return list(later)[:_LATER_COMMITS]

    @property
    def _began(self) -> str:
        """As git takes a date."""
        return f"@{int(self._timeline.times[0])} +0000"

    @property
    def _deadline(self) -> float:
        return self._timeline.times[-1] + _SECONDS_TO_COMMIT

    def _texts(self, revisions: Iterable[Revision], file: str) -> list[str | None]:
        path = self._placement.within(file)
        return self._repository.texts([(revision.hash, path) for revision in revisions]) if path else []
