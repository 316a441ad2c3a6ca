"""Collect the files that were edited by one position, or that differ from the commit of that time."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from pi_lsp.activity.shell.commands import Command
from pi_lsp.activity.shell.writes import may_format
from pi_lsp.features.files.commits.checkouts import Checkout, HeadChange
from pi_lsp.features.files.commits.located_repository import LocatedRepository
from pi_lsp.features.files.log.events import (
    BEFORE_THE_SESSION,
    POSITION,
    Risk,
    UnrecordedStep,
    between,
    is_same_text,
)
from pi_lsp.features.files.log.timeline import UnnamedEdit
from pi_lsp.features.files.replay.modes import is_executable
from pi_lsp.features.files.replay.replay import OUTSIDE_PROJECT, Certainty, Replay, ReplayedFile
from pi_lsp.features.files.replay.reported_files import is_about_the_project
from pi_lsp.git.repository import Revision
from pi_lsp.session import Entry

_COMMITS_AHEAD = 20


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
    checkout: Checkout | None = None
    lacks_earlier_work: bool = False
    """The session began with uncommitted changes, and has made no commit since."""
    unnamed_edits: Sequence[UnnamedEdit] = ()
    """These steps may have changed files that they do not name, and neither git's output nor a commit shows which."""
    rewritten: Sequence[tuple[str, Command]] = ()
    """A command such as a formatter ran over each of these paths after its text was last seen."""
    lost_commits: int = 0
    """The session made this many commits on top of the base that the clone does not have as they were."""
    modes: Sequence[tuple[str, bool]] = ()
    """Each of these paths was executable, or was not, unlike in the commit."""
    untracked: Sequence[str] = ()
    """Git listed these paths as untracked. The log does not have their text, and the next commit left them out."""
    unfiltered: tuple[str, ...] = ()
    """These paths in a worktree are as git stores them, because its filters were not run."""
    not_checked_out: tuple[str, ...] = ()
    """These paths of the commit are not in a worktree: its submodules, and the files that the clone lacks."""

    @property
    def base(self) -> Revision | None:
        return self.checkout.revision if self.checkout else None


def file_set(replay: Replay, entry: Entry) -> FileSet:
    timeline, checkouts = replay.timeline, replay.checkouts
    position = timeline.end_of(entry)
    files = []
    left_out = []
    edited = timeline.edited_between(BEFORE_THE_SESSION, position)
    for file in edited:
        if path := replay.path_in_project(file):
            files.append(ProjectFile(file, path, replay.file(file, position)))
        else:
            left_out.append(LeftOut(file, OUTSIDE_PROJECT))
    checkout = checkouts.at(position) if checkouts else None
    others = list(_other_candidates(replay, position, edited)) if checkout else []
    settled = _as_one_state([*files, *others])
    files = settled[: len(files)] + [one for one in settled[len(files) :] if _differs(replay, one, position)]
    files.sort(key=lambda file: file.path)
    if not checkouts or not checkout:
        return FileSet(files, left_out, between(timeline.not_replayed, BEFORE_THE_SESSION, position))
    commits = (one for one in checkouts.all if one.position <= position and one.is_a_commit)
    since = max((one.position for one in commits), default=BEFORE_THE_SESSION)
    return FileSet(
        files,
        left_out,
        between(timeline.not_replayed, since, position),
        checkout,
        lacks_earlier_work=since == BEFORE_THE_SESSION and bool(replay.dirty_at_start),
        unnamed_edits=_unnamed_edits(replay, since, position),
        rewritten=[(file.path, command) for file in files if (command := _rewriter(replay, file, position))],
        lost_commits=sum(checkout.position < lost <= position for lost in checkouts.commits.lost),
        modes=list(_modes(replay, settled, checkout.revision, position)),
        untracked=list(_untracked(replay, files, checkout.revision, position)),
    )


def _modes(replay: Replay, files: list[ProjectFile], base: Revision, position: int) -> Iterator[tuple[str, bool]]:
    for file, path, _ in files:
        mode = is_executable(replay.histories, file, position)
        if replay.located and mode != replay.located.is_executable(base, file):
            yield path, mode


def _untracked(replay: Replay, files: list[ProjectFile], base: Revision, position: int) -> Iterator[str]:
    """Yield the untracked files that git had listed, unless the replay or the commit has them, or they were removed."""
    replayed = {file.path for file in files}
    for file, listed_at in replay.histories.untracked.items():
        if listed_at > position or not replay.located or replay.located.has(base, file):
            continue
        path = replay.path_in_project(file)
        is_replayed = path in replayed or any(one.startswith(f"{path}/") for one in replayed)
        if path and not is_replayed and not between(replay.histories.of(file).events, listed_at, position):
            yield path


def _unnamed_edits(replay: Replay, since: int, position: int) -> list[UnnamedEdit]:
    """A `git status` accounts for what came before it, back to the last commit."""
    timeline, git = replay.timeline, replay.histories.git
    if git.commit_after(position):
        return []
    reports = (one for one in between(timeline.reports, since, position) if one.lists_all)
    listed_at = max((one.position for one in reports if is_about_the_project(git, one)), default=since)
    committed_at = max((lost for lost in git.lost_commits if lost <= listed_at), default=since)
    unnamed = sorted([*timeline.unnamed_edits, *git.unnamed_edits], key=POSITION)
    steps = [*between(unnamed, since, committed_at), *between(unnamed, listed_at, position)]
    return [step for step in steps if git.is_in_the_project(step.folder)]


def _rewriter(replay: Replay, file: ProjectFile, position: int) -> Command | None:
    """A formatter is likely to change only what was changed since the last commit."""
    found = file.found
    if found.certainty is not Certainty.INFERRED or found.confirmation or found.is_from_later or not found.origin:
        return None
    changed_at = min(map(POSITION, found.edits), default=position) if found.origin.revision else found.known_at
    for suspicion in reversed(
        between(replay.histories.of(file.file).suspicions, max(changed_at, found.known_at), position)
    ):
        command = suspicion.rewriter
        if command and found.text is not None and (command.edits_in_place or may_format(command, file.path)):
            return command
    return None


def _other_candidates(replay: Replay, position: int, edited: list[str]) -> Iterator[ProjectFile]:
    """Replay the files that may have been changed by hand or by commands, unless git ignores them."""
    timeline, histories, located = replay.timeline, replay.histories, replay.located
    base = histories.git.revision_at(position)
    assert located and base
    patterns = {pattern for at, pattern in histories.changed_by_commands if at <= position}
    named = [pattern for pattern in patterns if located.path_of(pattern) is not None]
    covered = [file for pattern in named for file in histories.files_matching(pattern, position)]
    candidates = [*histories.files.values(), *covered, *_committed_next(replay, located, position)]
    candidates += (file for file in named if "*" not in file and "$" not in file)
    by_key = {timeline.key(file): timeline.canonical(file) for file in candidates}
    for file in edited:
        by_key.pop(timeline.key(file), None)
    paths = {file: path for file in by_key.values() if (path := replay.path_in_project(file))}
    untracked = [path for file, path in paths.items() if not located.has(base, file)]
    ignored = located.repository.ignored(untracked) if untracked else set()
    for file, path in paths.items():
        if path not in ignored:
            yield ProjectFile(file, path, replay.file(file, position))


def _committed_next(replay: Replay, located: LocatedRepository, position: int) -> Iterator[str]:
    """Yield the files of the next commits. They may hold work that was done by the position."""
    checkouts = replay.checkouts.all if replay.checkouts else []
    ahead = [(before, after) for before, after in pairwise(checkouts) if after.position > position]
    for before, after in ahead[:_COMMITS_AHEAD]:
        if after.is_a_commit:
            yield from located.changed(before.revision, after.revision)
        elif after.change is HeadChange.SWITCH and after.revision != before.revision:
            return


def _as_one_state(files: list[ProjectFile]) -> list[ProjectFile]:
    """If some files have changes that only a later commit shows, give the files in doubt that commit's changes too."""
    begun = set(filter(None, (_later_commit_of(file.found) for file in files)))
    settled = []
    for file in files:
        changed = file.found.if_changed_already
        if changed and _later_commit_of(changed) in begun:
            file = file._replace(found=changed._replace(certainty=Certainty.UNKNOWN, conflict=file.found.conflict))
        settled.append(file)
    return settled


def _later_commit_of(found: ReplayedFile) -> Revision | None:
    return found.origin.revision if found.is_from_later and found.origin else None


def _differs(replay: Replay, file: ProjectFile, position: int) -> bool:
    found, committed = file.found, replay.histories.git.committed(file.file, position)
    if found.text is None and found.certainty is Certainty.UNKNOWN:
        # A script names many things that are no files, so only a command that surely makes one counts.
        suspicions = replay.histories.of(file.file).suspicions
        since = found.origin.position if found.origin else BEFORE_THE_SESSION
        was_made = any(
            one.risk is Risk.WRITES and one.may_create and since < one.position <= position for one in suspicions
        )
        is_a_file = was_made and not _is_a_folder(replay, file.file, position)
        return bool(found.conflict or is_a_file or (committed and committed.text is not None))
    return committed is None or found.certainty is Certainty.UNKNOWN or not is_same_text(found.text, committed.text)


def _is_a_folder(replay: Replay, file: str, position: int) -> bool:
    commit = replay.histories.git.commit_after(position)
    positions = [position, commit.position] if commit else [position]
    return any(replay.histories.files_matching(file, at) for at in positions)
