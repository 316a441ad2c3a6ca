"""What git knows of a file's lines: the commit that brought each, and the time in which it can have been written."""

import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from math import inf
from typing import NamedTuple

from pi_lsp.base.byte_order_mark import MARK_BYTES
from pi_lsp.base.patterns import lazy_regex
from pi_lsp.git.repository import GitError, Repository

_BLAMED_RUN = lazy_regex(r"([0-9a-f]{40,64}) \d+ (\d+) (\d+)")
_ROUNDING_SECONDS = 1


class LineOrigin(NamedTuple):
    """Times are the authors', which a rebase keeps."""

    commit: str = ""
    """Empty for a line that is not committed, or of which git knows nothing."""
    since: float = -inf
    """When the file was last committed before that."""
    authored: float = inf
    rewritten: float = inf
    """The committer's time: when it was last amended or rebased."""
    above: "LineOrigin | None" = None
    """Of the line above, if that is newer. Git cannot tell which of two equal lines, such as `}`, came with it."""

    @property
    def latest(self) -> float:
        """Nothing that was done after this can have brought the line."""
        return max(self.authored, self.rewritten, self.above.authored if self.above else -inf)

    def follows(self, time: float | None) -> bool:
        """Whether what was done then can be in the commit."""
        return time is None or time < self.authored + _ROUNDING_SECONDS

    def is_past(self, time: float | None) -> bool:
        """Whether the file was committed again between then and this commit."""
        return time is not None and time < self.since

    def spans(self, time: float | None, reach: float = inf) -> bool:
        """Whether it is the file's next commit after that time, and came within `reach` seconds or is yet to come."""
        if time is None or self.is_past(time) or not self.follows(time):
            return False
        return self.authored == inf or self.authored - time < reach


class FileHistory(NamedTuple):
    paths: dict[str, float]
    """From the top, its present name first, each with the time until which the file had it."""
    times: list[int]
    """Of the commits that changed it."""
    committed_path: str

    def before(self, time: float) -> float:
        return max((earlier for earlier in self.times if earlier < time), default=-inf)


def file_history(repository: Repository, path: str) -> FileHistory:
    """Through renames, one that is only staged included. Raises GitError if git cannot read the repository."""
    history = _followed(repository, path)
    old_path = "" if history.times else _staged_rename_to(repository, path)
    if not old_path:
        return history
    history = _followed(repository, old_path)
    return history._replace(paths={path: inf} | history.paths)


def line_origins(repository: Repository, history: FileHistory, lines: list[str], asked: range) -> dict[int, LineOrigin]:
    """By index from 0. The lines need not be saved. Indenting or respacing a line does not make it new."""
    origins = _blamed(repository, history, lines, range(max(0, asked.start - 1), asked.stop))
    newer_above = (index for index in asked if index and origins[index - 1].authored > origins[index].authored)
    return origins | {index: origins[index]._replace(above=origins[index - 1]) for index in newer_above}


def _blamed(repository: Repository, history: FileHistory, lines: list[str], asked: range) -> dict[int, LineOrigin]:
    origins = dict.fromkeys(asked, LineOrigin(since=history.before(inf)))
    if not history.times:
        return origins
    options = ("--incremental", "-w", "--no-textconv", f"-L{asked.start + 1},{asked.stop}", "--contents", "-")
    text = _mark_of(repository, history) + "".join(f"{line}\n" for line in lines).encode("utf-8", "replace")
    try:
        # A setting may name a list of commits to pass over that this repository does not have.
        command = ("blame", "--no-ignore-revs-file", *options, "--", history.committed_path)
        printed = repository.run_unfiltered(*command, given=text)
    except GitError:  # the last commit does not have the file
        return origins
    for commit, indexes, fields in _runs(printed.decode("utf-8", "replace").split("\n")):
        if commit.strip("0"):
            authored, rewritten = int(fields["author-time"] or 0), int(fields["committer-time"] or 0)
            origins |= dict.fromkeys(indexes, LineOrigin(commit, history.before(authored), authored, rewritten))
    return origins


def _mark_of(repository: Repository, history: FileHistory) -> bytes:
    """Editors hide a byte order mark, and git would take the first line for changed without it."""
    with suppress(OSError), open(os.path.join(repository.top, next(iter(history.paths))), "rb") as file:
        return MARK_BYTES if file.read(len(MARK_BYTES)) == MARK_BYTES else b""
    return b""


def _runs(rows: Iterable[str]) -> Iterator[tuple[str, range, dict[str, str]]]:
    """Git describes a commit only with the first of its runs of lines. Each run ends in a file name."""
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


def _followed(repository: Repository, path: str) -> FileHistory:
    options = ("--name-status", "-z", "--format=%at", "--ignore-missing", "HEAD", "--", path)
    try:
        printed = repository.run("log", "--follow", "-M", *options)
    except GitError:  # finding a rename takes old contents, which a partial clone lacks
        printed = repository.run("log", "--no-follow", "--no-renames", *options)
    fields = iter(os.fsdecode(printed).split("\0"))
    history = FileHistory({path: inf}, [], path)
    for field in filter(None, map(str.strip, fields)):
        if field.isdecimal():
            history.times.append(int(field))
            continue
        earlier_path = next(fields)
        if field.startswith("C"):
            break  # what it was copied from is another file
        if field.startswith("R"):
            next(fields)
            history.paths.setdefault(earlier_path, history.times[-1] + _ROUNDING_SECONDS)
    return history


def _staged_rename_to(repository: Repository, path: str) -> str:
    options = ("--cached", "-M", "--diff-filter=R", "--name-status", "-z", "--no-ext-diff")
    fields = os.fsdecode(repository.run("diff", *options)).split("\0")
    return next((old for old, new in zip(fields[1::3], fields[2::3], strict=False) if new == path), "")
