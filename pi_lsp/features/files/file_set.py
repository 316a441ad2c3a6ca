"""All the files of one position that are not simply as the commit of that time has them."""

from collections.abc import Iterator
from typing import NamedTuple

from pi_lsp.base.paths import is_beneath
from pi_lsp.features.files.applying import plain_lines
from pi_lsp.features.files.commit_history import LocatedRepository
from pi_lsp.features.files.replay import OUTSIDE, Certainty, Replay, ReplayedFile
from pi_lsp.features.files.timeline import BEFORE_THE_SESSION, UnrecordedStep


class ProjectFile(NamedTuple):
    file: str
    path: str
    """From the project's top."""
    found: ReplayedFile


class LeftOut(NamedTuple):
    file: str
    reason: str


class FileSet(NamedTuple):
    files: list[ProjectFile]
    """Those that the session had edited, or that are known or suspected to differ from the commit."""
    left_out: list[LeftOut]
    not_replayed: list[UnrecordedStep]
    unfiltered: tuple[str, ...] = ()
    """The paths in a worktree that are as git stores them, because its filters were not run."""


def file_set(replay: Replay) -> FileSet:
    timeline, commits = replay.timeline, replay.commits
    files, left_out = [], []
    edited = timeline.edited_between(BEFORE_THE_SESSION, replay.position)
    for file in edited:
        if path := replay.path_in_project(file):
            files.append(ProjectFile(file, path, replay.file(file)))
        else:
            left_out.append(LeftOut(file, OUTSIDE))
    files += _changed_otherwise(replay, set(map(timeline.key, edited)))
    since = commits.position(commits.base) if commits and commits.base else BEFORE_THE_SESSION
    steps = [step for step in timeline.steps_between(since, replay.position) if not step.footprint.only_looks]
    return FileSet(sorted(files, key=lambda one: one.path), left_out, steps)


def _changed_otherwise(replay: Replay, edited: set[str]) -> Iterator[ProjectFile]:
    """By hand or by commands, as reads, the commands' words or the next commit show."""
    timeline, commits = replay.timeline, replay.commits
    if not (replay.located and commits and commits.base):
        return
    repository, placement = replay.located
    steps = timeline.steps_between(BEFORE_THE_SESSION, replay.position)
    tracked = set(repository.files(commits.base.hash))
    known = [*timeline.files.values(), *map(placement.file_at, sorted(tracked))]
    aimed_at = [file for step in steps for file in _aimed_at(step, known, replay.located)]
    in_git = map(placement.file_at, commits.changed_next())
    candidates = {timeline.key(file): file for file in (*aimed_at, *in_git)} | timeline.files
    paths = {file: path for key, file in candidates.items() if key not in edited and (path := placement.within(file))}
    ignored = repository.ignored(list(paths.values()))
    for file, path in paths.items():
        if path in tracked or path not in ignored:
            found, committed = replay.file(file), commits.before(file)
            if _differs(found, committed.text if committed else None):
                yield ProjectFile(file, path, found)


def _aimed_at(step: UnrecordedStep, known: list[str], located: LocatedRepository) -> Iterator[str]:
    """Of a folder that went or moved, each file that is known."""
    trace = step.footprint
    yield from (*trace.written, *trace.upheaval)
    targets = dict(trace.renamed)
    for spelled in trace.upheaval:
        folder = located.canonical(spelled)
        for file in (one for one in known if is_beneath(one, folder)):
            yield from (file, targets[spelled] + file[len(folder) :]) if spelled in targets else (file,)


def _differs(found: ReplayedFile, committed: str | None) -> bool:
    if found.text is None or committed is None:
        return found.text != committed
    return found.certainty is Certainty.UNKNOWN or plain_lines(found.text) != plain_lines(committed)
