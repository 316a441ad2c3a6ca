"""Works out what blame is asked about: the file, its lines, and the repository that git may be run in."""

import os
from collections.abc import Sequence
from typing import NamedTuple

from pi_lsp.attribution.file_blame import blamed_file
from pi_lsp.attribution.subject import BlamedFile
from pi_lsp.base.paths import is_windows_path, normal_path, resolve_path, to_windows_drive_path
from pi_lsp.base.patterns import lazy_regex
from pi_lsp.base.source import read_text
from pi_lsp.errors import NotFoundError, PiLspError, UsageError
from pi_lsp.git.local_checkouts import contains
from pi_lsp.git.repository import GitError, Repository
from pi_lsp.store.checkouts import checkout_holding
from pi_lsp.store.roots import absolute

_WITH_LINES = lazy_regex(r"(?s)(?P<file>.+):(?P<first>[0-9]{1,9})(?:-(?P<last>[0-9]{1,9}))?")


class LineRange(NamedTuple):
    """A file, with line numbers counted from 1. `numbers` is None for the whole file."""

    path: str
    numbers: range | None

    def __str__(self) -> str:
        if self.numbers is None:
            return self.path
        first, last = self.numbers[0], self.numbers[-1]
        return f"{self.path}:{first}" if first == last else f"{self.path}:{first}-{last}"


class BlameTarget(NamedTuple):
    """The file to blame and its repository. `without_git` explains why git could not be used, if so."""

    subject: BlamedFile
    repository: Repository | None
    without_git: str = ""


class SourceExcerpt(NamedTuple):
    """All the lines of a file, and the indexes from 0 of those that are asked about."""

    lines: list[str]
    asked: range


def parse_line_range(file: str, first: int | None, last: int | None) -> LineRange:
    match = None if os.path.exists(file) else _WITH_LINES.fullmatch(file)
    if match and first is None:
        file = match["file"]
        first, last = int(match["first"]), int(match["last"] or match["first"])
    if file.startswith("file://"):
        file = resolve_path(file, os.getcwd())
    path = _absolute_path(file)
    if os.path.isdir(path):
        raise UsageError(f"{path} is a folder.", "Name a file in it.")
    if first is None:
        return LineRange(path, None if last is None else range(1, last + 1))
    if last is not None and last < first:
        raise UsageError(f"The range {first}-{last} runs backwards.", f"Give its first line first: {last}-{first}.")
    return LineRange(path, range(first, (last or first) + 1))


def _absolute_path(file: str) -> str:
    """Keep a path that is in another system's notation, since a session from there may have recorded it."""
    if os.name == "nt" and file.startswith("/") and not os.path.exists(file):
        return normal_path(to_windows_drive_path(file))
    return normal_path(file) if is_windows_path(file) else absolute(file)


def saved_lines(path: str) -> list[str] | None:
    content = None if "\0" in path else read_text(path)
    return None if content is None else split_lines(content)


def split_lines(content: str) -> list[str]:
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
    """Locate the text in the saved file, preferably beneath the lines `above`, or else insert it at its line."""
    saved = [line.removesuffix("\r") for line in saved_lines(path) or []]
    selected = text.replace("\r\n", "\n").split("\n")
    before = above.replace("\r\n", "\n").split("\n") if above else []
    for context in (before, []):
        wanted = [*context, *selected]
        starts = [index + len(context) for index in range(len(saved)) if saved[index : index + len(wanted)] == wanted]
        if starts and (context or not before or len(starts) == 1):
            start = min(starts, key=lambda index: abs(index + 1 - number))
            return SourceExcerpt(saved, range(start, start + len(selected)))
    start = min(max(0, number - 1), len(saved))
    return SourceExcerpt([*saved[:start], *selected, *saved[start:]], range(start, start + len(selected)))


def blame_target(path: str, lines: list[str], asked: Sequence[int], git_folders: Sequence[str] | None) -> BlameTarget:
    """Use git only if the repository contains or lies in one of `git_folders`. None allows any repository."""
    checkout = checkout_holding(os.path.realpath(path)) if os.path.isabs(path) and "\0" not in path else None
    reason = ""
    trusted = map(os.path.realpath, git_folders or ())
    is_trusted = checkout and any(contains(checkout.top, one) or contains(one, checkout.top) for one in trusted)
    if checkout and git_folders is not None and not is_trusted:
        reason = "Git was not run, since this repository is not open in a trusted workspace."
    elif checkout:
        repository = Repository(checkout.top)
        try:
            return BlameTarget(blamed_file(repository, path, lines, asked), repository)
        except GitError as error:
            reason = f"Git could not be used: {error.cause.splitlines()[0].rstrip('.')}."
    without_git = reason and f"{reason} Only edits at this exact path are found."
    return BlameTarget(blamed_file(None, path, lines, asked), None, without_git)


def unreadable_target(place: LineRange) -> BlameTarget:
    """Build the target for a file that the caller may not read. The logs can still say who edited it."""
    if place.numbers:
        cause = f"{place.path} is outside the project that you work in, so its lines are not read."
        raise PiLspError(cause, "Leave the line out, to get the edits that the logs record.")
    note = "The file is outside the project, and was not read. Only edits at this exact path are found."
    return BlameTarget(blamed_file(None, place.path, [], []), None, note)
