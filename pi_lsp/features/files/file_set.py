"""Collect the files that were edited by one position, or that differ from the commit of that time."""

from collections.abc import Iterator
from typing import NamedTuple

from pi_lsp.base.paths import is_inside_folder
from pi_lsp.features.files.applying import plain_lines
from pi_lsp.features.files.commit_history import LocatedRepository
from pi_lsp.features.files.replay import OUTSIDE_PROJECT, Certainty, Replay, ReplayedFile
from pi_lsp.features.files.timeline import BEFORE_THE_SESSION, UnrecordedStep


class ProjectFile(NamedTuple):
    """A replayed file inside the project. `file` is absolute, and `path` is relative to the project root."""

    file: str
    path: str
    found: ReplayedFile


class LeftOut(NamedTuple):
    """A file that cannot be put into a worktree, with the reason."""

    file: str
    reason: str


class FileSet(NamedTuple):
    """A file set holds the files that the session had edited, or that are known or suspected to differ from git."""

    files: list[ProjectFile]
    left_out: list[LeftOut]
    not_replayed: list[UnrecordedStep]
    unfiltered: tuple[str, ...] = ()
    """These paths in a worktree are as git stores them, because its filters were not run."""


def file_set(replay: Replay) -> FileSet:
    timeline, commits = replay.timeline, replay.commits
    files = []
    left_out = []
    edited = timeline.edited_between(BEFORE_THE_SESSION, replay.position)
    for file in edited:
        if path := replay.path_in_project(file):
            files.append(ProjectFile(file, path, replay.file(file)))
        else:
            left_out.append(LeftOut(file, OUTSIDE_PROJECT))
    files += _changed_without_edits(replay, set(map(timeline.key, edited)))
    since = commits.position(commits.base) if commits and commits.base else BEFORE_THE_SESSION
    steps = [step for step in timeline.steps_between(since, replay.position) if not step.effects.is_read_only]
    return FileSet(sorted(files, key=lambda file: file.path), left_out, steps)


def _changed_without_edits(replay: Replay, edited: set[str]) -> Iterator[ProjectFile]:
    """Find files changed by hand or by commands, going by reads, command lines and the next commit."""
    timeline, commits = replay.timeline, replay.commits
    if not (replay.located and commits and commits.base):
        return
    repository, placement = replay.located
    steps = timeline.steps_between(BEFORE_THE_SESSION, replay.position)
    tracked = set(repository.files(commits.base.hash))
    known = [*timeline.files.values(), *map(placement.absolute_path, sorted(tracked))]
    affected = [file for step in steps for file in _affected_paths(step, known, replay.located)]
    in_git = map(placement.absolute_path, commits.paths_changed_next())
    candidates = {timeline.key(file): file for file in (*affected, *in_git)} | timeline.files
    paths = {
        file: path
        for key, file in candidates.items()
        if key not in edited and (path := placement.path_in_repository(file))
    }
    ignored = repository.ignored(list(paths.values()))
    for file, path in paths.items():
        if path in tracked or path not in ignored:
            found, committed = replay.file(file), commits.before(file)
            if _differs(found, committed.text if committed else None):
                yield ProjectFile(file, path, found)


def _affected_paths(step: UnrecordedStep, known: list[str], located: LocatedRepository) -> Iterator[str]:
    """Yield the paths that a command names. For a removed or moved folder, also yield each known file in it."""
    effects = step.effects
    yield from (*effects.written, *effects.moved_or_removed)
    targets = dict(effects.renamed)
    for path in effects.moved_or_removed:
        folder = located.canonical(path)
        for file in known:
            if is_inside_folder(file, folder):
                yield file
                if path in targets:
                    yield targets[path] + file[len(folder) :]


def _differs(found: ReplayedFile, committed: str | None) -> bool:
    if found.text is None or committed is None:
        return found.text != committed
    return found.certainty is Certainty.UNKNOWN or plain_lines(found.text) != plain_lines(committed)
