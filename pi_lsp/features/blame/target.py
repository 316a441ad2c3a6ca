"""The file that blame is asked about: its lines, and the repository that git may be run in."""

import os
from collections.abc import Sequence
from typing import NamedTuple

from pi_lsp.base.paths import as_on_windows, is_windows_path, normal_path, resolve_path
from pi_lsp.base.patterns import lazy_regex
from pi_lsp.base.source import read_text
from pi_lsp.errors import NotFoundError, PiLspError, UsageError
from pi_lsp.features.blame.authorship import BlamedFile
from pi_lsp.features.blame.file_blame import subject_of
from pi_lsp.git.local_checkouts import holds
from pi_lsp.git.repository import GitError, Repository
from pi_lsp.store.checkouts import checkout_holding
from pi_lsp.store.roots import absolute

_WITH_LINES = lazy_regex(r"(?s)(?P<file>.+):(?P<first>[0-9]{1,9})(?:-(?P<last>[0-9]{1,9}))?")


class LineRange(NamedTuple):
    path: str
    numbers: range | None
    """Of its lines, from 1. None for the whole file."""

    def __str__(self) -> str:
        if self.numbers is None:
            return self.path
        first, last = self.numbers[0], self.numbers[-1]
        return f"{self.path}:{first}" if first == last else f"{self.path}:{first}-{last}"


class BlameTarget(NamedTuple):
    subject: BlamedFile
    repository: Repository | None
    without_git: str = ""
    """Why git was not asked, though the file is in a repository."""


class SourceExcerpt(NamedTuple):
    lines: list[str]
    """Of the whole file."""
    asked: range
    """Indexes from 0."""


def place_named(file: str, first: int | None, last: int | None) -> LineRange:
    spelled = None if os.path.exists(file) else _WITH_LINES.fullmatch(file)
    if spelled and first is None:
        file, first, last = spelled["file"], int(spelled["first"]), int(spelled["last"] or spelled["first"])
    if file.startswith("file://"):
        file = resolve_path(file, os.getcwd())
    path = _path_meant(file)
    if os.path.isdir(path):
        raise UsageError(f"{path} is a folder.", "Name a file in it.")
    if first is None:
        return LineRange(path, None if last is None else range(1, last + 1))
    if last is not None and last < first:
        raise UsageError(f"The range {first}-{last} runs backwards.", f"Give its first line first: {last}-{first}.")
    return LineRange(path, range(first, (last or first) + 1))


def _path_meant(file: str) -> str:
    """One in another system's notation stays, since a session from there may have recorded it."""
    if os.name == "nt" and file.startswith("/") and not os.path.exists(file):
        return normal_path(as_on_windows(file))
    return normal_path(file) if is_windows_path(file) else absolute(file)


def saved_lines(path: str) -> list[str] | None:
    content = None if "\0" in path else read_text(path)
    return None if content is None else lines_of(content)


def lines_of(content: str) -> list[str]:
    return content.removesuffix("\n").split("\n")


def saved_excerpt(path: str, numbers: range) -> SourceExcerpt:
    lines = saved_lines(path)
    if lines is None:
        raise NotFoundError(f"Cannot read {path} to find line {numbers[0]}.", "Check the path, or leave the line out.")
    for number in (numbers[0], numbers[-1]):
        if not 0 < number <= len(lines):
            raise NotFoundError(f"{path} has no line {number}.", f"Choose a line from 1 to {len(lines)}.")
    return SourceExcerpt(lines, range(numbers.start - 1, numbers.stop - 1))


def unsaved_excerpt(path: str, number: int, text: str, above: str) -> SourceExcerpt:
    """Where the saved file has that text, beneath the same lines if it can. Else the text goes in at its line."""
    saved = [line.removesuffix("\r") for line in saved_lines(path) or []]
    own = text.replace("\r\n", "\n").split("\n")
    before = above.replace("\r\n", "\n").split("\n") if above else []
    for context in (before, []):
        wanted = [*context, *own]
        starts = [at + len(context) for at in range(len(saved)) if saved[at : at + len(wanted)] == wanted]
        if starts and (context or not before or len(starts) == 1):
            start = min(starts, key=lambda at: abs(at + 1 - number))
            return SourceExcerpt(saved, range(start, start + len(own)))
    start = min(max(0, number - 1), len(saved))
    return SourceExcerpt([*saved[:start], *own, *saved[start:]], range(start, start + len(own)))


def source_of(path: str, lines: list[str], asked: Sequence[int], git_folders: Sequence[str] | None) -> BlameTarget:
    """Git runs only in a repository that holds one of the folders or lies in one. With None, in any."""
    checkout = checkout_holding(os.path.realpath(path)) if os.path.isabs(path) and "\0" not in path else None
    reason = ""
    if checkout and git_folders is not None and not any(_overlap(checkout.top, folder) for folder in git_folders):
        reason = "Git was not asked, since this repository is not open in a trusted workspace."
    elif checkout:
        repository = Repository(checkout.top)
        try:
            return BlameTarget(subject_of(repository, path, lines, asked), repository)
        except GitError as error:
            reason = f"Git could not be asked: {error.cause.splitlines()[0].rstrip('.')}."
    without_git = reason and f"{reason} Only edits at this very path are found."
    return BlameTarget(subject_of(None, path, lines, asked), None, without_git)


def unread_source(place: LineRange) -> BlameTarget:
    """For a file that the caller may not read. The logs can still say who edited it."""
    if place.numbers:
        cause = f"{place.path} is outside the project that you work in, so its lines are not read."
        raise PiLspError(cause, "Leave the line out, to get the edits that the logs record.")
    note = "The file is outside the project, and was not read. Only edits at this very path are found."
    return BlameTarget(subject_of(None, place.path, [], []), None, note)


def _overlap(top: str, folder: str) -> bool:
    real = os.path.realpath(folder)
    return holds(top, real) or holds(real, top)
