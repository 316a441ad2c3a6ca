"""Reads the versions that files had around given times. Any number of files and times take three git processes."""

import os
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from typing import NamedTuple

from pi_lsp.base.source import read_text
from pi_lsp.git.repository import GitError, Repository, can_be_named
from pi_lsp.git.seen_text import FileVersion

_LOOK_BACK_SECONDS = 30 * 86400
_LATER_VERSIONS = 6
_PATH_CHARS_ON_A_COMMAND_LINE = 24_000  # Windows allows 32,767
_LARGEST_FILE = 2 << 20


class FileAt(NamedTuple):
    """A file at a point in time. The path is relative to the repository's top folder, and uses `/`."""

    path: str
    time: float


class FileChange(NamedTuple):
    """One commit's change to a file: the author time, and the hashes of the blobs before and after."""

    time: int
    before: str
    after: str


def versions_of(
    repository: Repository, wanted: Collection[FileAt], *, with_history: bool
) -> dict[FileAt, list[FileVersion]]:
    """Return each file at HEAD and on disk. History adds its version at its time, and the next few on any branch."""
    if not wanted:
        return {}
    paths = {file.path for file in wanted}
    since = min(file.time for file in wanted) - _LOOK_BACK_SECONDS
    changes = changes_of(repository, paths, since) if with_history else defaultdict(list)
    head = head_of(repository)
    blobs = {file: dict(_blobs_around(file, changes[file.path], head)) for file in wanted}
    texts = read_blobs(repository, {name for names in blobs.values() for name in names})
    keys = {(name, is_older) for names in blobs.values() for name, is_older in names.items() if name in texts}
    versions = {(name, is_older): FileVersion(texts[name], is_older=is_older) for name, is_older in keys}
    on_disk = {path: list(_on_disk(os.path.join(repository.top, path))) for path in paths}
    return {
        file: [versions[key] for key in names.items() if key in versions] + on_disk[file.path]
        for file, names in blobs.items()
    }


def read_blobs(repository: Repository, names: Iterable[str]) -> dict[str, str]:
    """Leave out the blobs that a partial clone would have to fetch."""
    names = list(names)
    try:
        blobs = repository.blobs(names)
    except GitError:
        blobs = _blobs_at_hand(repository, names)
    return {name: blob.decode("utf-8", "replace") for name, blob in blobs.items()}


def _blobs_at_hand(repository: Repository, names: list[str]) -> dict[str, bytes]:
    """An older git stops at the first blob that it lacks, so ask only for those of the checked-out commit."""
    head = head_of(repository)
    try:
        rows = repository.run("ls-tree", "-r", "-z", head).split(b"\0")
        checked_out = {row.split()[2].decode() for row in rows if row}
        return repository.blobs(name for name in names if name in checked_out or name.startswith(f"{head}:"))
    except GitError:
        return {}


def changes_of(
    repository: Repository, paths: Collection[str], since: float, *tips: str
) -> defaultdict[str, list[FileChange]]:
    """Return each path's changes, oldest first. `since` applies to the committer time, which follows the author's."""
    pathspecs = [path for path in paths if can_be_named(path)]
    if sum(len(path) + 1 for path in pathspecs) > _PATH_CHARS_ON_A_COMMAND_LINE:
        pathspecs = []
    options = (
        *(tips or ["--all"]),
        "--full-history",
        "--raw",
        "-z",
        "--no-abbrev",
        "--no-renames",
        "--root",
        "--format=%at",
    )
    changes: defaultdict[str, list[FileChange]] = defaultdict(list)
    try:
        printed = repository.run("log", *options, f"--max-age={max(0, int(since))}", "--", *pathspecs)
    except GitError:
        return changes  # a repository without commits, or with a broken branch, still has its files
    fields = iter(os.fsdecode(printed).split("\0"))
    time = 0
    for field in map(str.strip, fields):
        if field.startswith(":"):
            _, _, before, after, _ = field.split()
            changes[next(fields)].append(FileChange(time, before, after))
        elif field.isdecimal():
            time = int(field)
    for file_changes in changes.values():
        file_changes.reverse()
        file_changes.sort(key=lambda change: change.time)
    return changes


def head_of(repository: Repository) -> str:
    """Resolve HEAD once. Given the name, git would look it up again for each of thousands of paths."""
    try:
        return repository.run("rev-parse", "--verify", "HEAD").decode().strip()
    except GitError:  # there is no commit yet
        return "HEAD"


def _blobs_around(file: FileAt, changes: list[FileChange], head: str) -> Iterator[tuple[str, bool]]:
    """Yield the name of each blob to compare, and whether that blob is older than the file's time."""
    earlier = [change for change in changes if change.time < int(file.time)]
    later = changes[len(earlier) :][:_LATER_VERSIONS]
    yield f"{head}:{file.path}", not later
    yield from ((change.after, False) for change in later)
    yield from ((change.before, True) for change in later[:1])
    yield from ((change.after, True) for change in earlier[-1:])


def _on_disk(path: str) -> Iterator[FileVersion]:
    if os.path.isfile(path) and os.path.getsize(path) <= _LARGEST_FILE and (text := read_text(path)) is not None:
        yield FileVersion(text)
