"""Asks git which commit added each line of a file, and so in what period the line can have been written."""

import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from math import inf
from typing import NamedTuple

from pi_lsp.activity.edits.line_hashes import hash_of, hashes_of
from pi_lsp.base.byte_order_mark import MARK_BYTES
from pi_lsp.base.patterns import lazy_regex
from pi_lsp.git.file_versions import head_of, read_blobs
from pi_lsp.git.repository import GitError, Repository

DAY_SECONDS = 86400
COMMAND_WINDOW_SECONDS = 30 * DAY_SECONDS
"""A command that ran longer than this before a commit is not credited with its lines."""

_BLAMED_RUN = lazy_regex(r"([0-9a-f]{40,64}) \d+ (\d+) (\d+)")
_ROUNDING_SECONDS = 1


class LineOrigin(NamedTuple):
    """The commit that added a line. Times are author times, which a rebase keeps, except for `rewritten`."""

    commit: str = ""
    """This is empty for a line that is not committed, or that git knows nothing about."""
    since: float = -inf
    """This is the time of the file's previous commit."""
    authored: float = inf
    rewritten: float = inf
    """This is the committer time, when the commit was last amended or rebased."""
    subject: str = ""
    above: "LineOrigin | None" = None
    """This is the origin of the line above, if newer. Git cannot tell which of two equal lines, like `}`, it added."""
    may_be_older: bool = False
    """The commit has the line, but the clone lacks the history that would show which commit added it."""

    @property
    def latest(self) -> float:
        """Return the last time at which anything can have added the line."""
        return max(self.authored, self.rewritten, self.above.authored if self.above else -inf)

    def follows(self, time: float | None) -> bool:
        """Check whether something done at that time can be in the commit."""
        return time is None or time < self.authored + _ROUNDING_SECONDS

    def has_commit_since(self, time: float | None) -> bool:
        """Check whether the file had another commit between that time and this commit."""
        return time is not None and time < self.since

    def seconds_after(self, time: float | None) -> float:
        """Return how much later the commit came. For a line that is not committed, take the file's last commit."""
        return 0 if time is None else max(0, (self.authored if self.commit else self.since) - time)

    def directly_follows(self, time: float | None, window: float = inf) -> bool:
        """Check that this is the file's next commit after that time, and came within `window` seconds or is pending."""
        if time is None or self.has_commit_since(time) or not self.follows(time):
            return False
        return self.authored == inf or self.authored - time < window


class FileHistory(NamedTuple):
    """The paths that a file has had in a repository, and the times of the commits that changed it."""

    paths: dict[str, float]
    """This maps each path to the time until which the file had it. The present path comes first."""
    times: list[int]
    committed_path: str

    def before(self, time: float) -> float:
        return max((earlier for earlier in self.times if earlier < time), default=-inf)


def file_history(repository: Repository, path: str) -> FileHistory:
    """Follow the file through renames, even a staged one. Raise GitError if git cannot read the repository."""
    history = _follow_renames(repository, path)
    old_path = "" if history.times else _staged_rename_to(repository, path)
    if not old_path:
        return history
    history = _follow_renames(repository, old_path)
    return history._replace(paths={path: inf} | history.paths)


def line_origins(repository: Repository, history: FileHistory, lines: list[str], asked: range) -> dict[int, LineOrigin]:
    """Return origins by index from 0. The lines need not be saved, and changed whitespace does not count."""
    origins = _git_blame(repository, history, lines, range(max(0, asked.start - 1), asked.stop))
    newer_above = (index for index in asked if index and origins[index - 1].authored > origins[index].authored)
    return origins | {index: origins[index]._replace(above=origins[index - 1]) for index in newer_above}


def _git_blame(repository: Repository, history: FileHistory, lines: list[str], asked: range) -> dict[int, LineOrigin]:
    origins = dict.fromkeys(asked, LineOrigin(since=history.before(inf)))
    if not history.times:
        return origins
    options = ("--incremental", "-w", "--no-textconv", f"-L{asked.start + 1},{asked.stop}", "--contents", "-")
    text = _byte_order_mark(repository, history) + "".join(f"{line}\n" for line in lines).encode("utf-8", "replace")
    try:
        # A setting may name a list of commits to ignore, which this repository may not have.
        command = ("blame", "--no-ignore-revs-file", *options, "--", history.committed_path)
        printed = repository.run_unfiltered(*command, stdin=text)
    except GitError:  # the last commit does not have the file, or a partial clone lacks its older versions
        return origins | _in_the_last_commit(repository, history, lines, asked)
    is_shallow = b"\nboundary\n" in printed and repository.is_shallow()
    for commit, indexes, fields in _parse_blame(printed.decode("utf-8", "replace").split("\n")):
        if commit.strip("0"):
            authored, rewritten = int(fields["author-time"] or 0), int(fields["committer-time"] or 0)
            origin = LineOrigin(commit, history.before(authored), authored, rewritten, fields["summary"].strip())
            origins |= dict.fromkeys(indexes, _or_older(origin) if is_shallow and "boundary" in fields else origin)
    return origins


def _in_the_last_commit(
    repository: Repository, history: FileHistory, lines: list[str], asked: range
) -> dict[int, LineOrigin]:
    texts = read_blobs(repository, [f"{head_of(repository)}:{history.committed_path}"])
    committed = {line for text in texts.values() for line in hashes_of(text)}
    if not committed:
        return {}
    (last,) = repository.log("-1", "--no-follow", "HEAD", "--", history.committed_path)
    origin = _or_older(LineOrigin(last.hash, authored=last.time, rewritten=last.committer_time))
    return {index: origin for index in asked if hash_of(lines[index]) in committed}


def _or_older(origin: LineOrigin) -> LineOrigin:
    """Any number of commits may lie between an edit and this one, so no time is known to be just before it."""
    return origin._replace(since=origin.authored, may_be_older=True)


def _byte_order_mark(repository: Repository, history: FileHistory) -> bytes:
    """Return the file's byte order mark. Editors hide it, and without it git would see the first line as changed."""
    with suppress(OSError), open(os.path.join(repository.top, next(iter(history.paths))), "rb") as file:
        return MARK_BYTES if file.read(len(MARK_BYTES)) == MARK_BYTES else b""
    return b""


def _parse_blame(rows: Iterable[str]) -> Iterator[tuple[str, range, dict[str, str]]]:
    """Parse `git blame --incremental`, where a run of lines ends in a file name and a commit is described only once."""
    described: dict[str, dict[str, str]] = {}
    commit, indexes = "", range(0)
    for row in rows:
        key, _, value = row.partition(" ")
        if run := _BLAMED_RUN.fullmatch(row):
            commit, indexes = run[1], range(int(run[2]) - 1, int(run[2]) - 1 + int(run[3]))
        elif key == "filename":
            yield commit, indexes, described.get(commit, {})
        else:
            described.setdefault(commit, {})[key] = value


def _follow_renames(repository: Repository, path: str) -> FileHistory:
    options = ("--name-status", "-z", "--format=%at", "--ignore-missing", "HEAD", "--", path)
    try:
        printed = repository.run("log", "--follow", "-M", *options)
    except GitError:  # finding a rename takes old contents, which a partial clone lacks
        printed = repository.run("log", "--no-follow", "--no-renames", *options)
    fields = iter(os.fsdecode(printed).split("\0"))
    history = FileHistory(paths={path: inf}, times=[], committed_path=path)
    for field in filter(None, map(str.strip, fields)):
        if field.isdecimal():
            history.times.append(int(field))
            continue
        earlier_path = next(fields)
        if field.startswith("C"):
            break  # the source of a copy is a different file
        if field.startswith("R"):
            next(fields)
            history.paths.setdefault(earlier_path, history.times[-1] + _ROUNDING_SECONDS)
    return history


def _staged_rename_to(repository: Repository, path: str) -> str:
    options = ("--cached", "-M", "--diff-filter=R", "--name-status", "-z", "--no-ext-diff")
    fields = os.fsdecode(repository.run("diff", *options)).split("\0")
    return next((old for old, new in zip(fields[1::3], fields[2::3], strict=False) if new == path), "")
