"""Read what `git status` and `git diff` printed about the files on disk."""

import hashlib
from collections.abc import Iterator, Sequence
from enum import Enum, auto
from typing import NamedTuple

from pi_lsp.activity.shell.commands import Command
from pi_lsp.base.patterns import lazy_regex
from pi_lsp.git.repository import to_bytes

_STATUS_ROW = lazy_regex(r'(?m)^( M|M | A|A |AM| D|\?\?) ([^\s"]+)\r?$|^\t(modified|new file): +([^\s"]+)\r?$')
_UNTRACKED_ROWS = lazy_regex(r"(?m)^Untracked files:\r?\n(?:  \(.*\n)*((?:\t.*\n?)+)")
_COUNT_ROW = lazy_regex(r'(?m)^ ?([^\s"]+) +\| +[1-9]\d* [+-]+\r?$')
_DIFF_HEADER = lazy_regex(r"(?m)^diff --git a/(\S+) b/\1\n(?:new file mode \d+\n)?index \w+\.\.([0-9a-f]{7,64})\b.*\n?")
_HUNK_HEADER = lazy_regex(r"@@ -\d+(?:,(\d{1,9}))? \+\d+(?:,(\d{1,9}))? @@")
_PATH = lazy_regex(r"(?!.*\.\.)(?:\.|.*/|.*\.[A-Za-z]\w*)")
_PLAIN_DIFF_OPTION = lazy_regex(r"--(?:stat.*|check|no-color|no-ext-diff|cached|staged|name-\w+)|-U\d+|HEAD")
_PRINTS_DIFFS = frozenset({"show", "stash", "pull", "merge", "rebase", "range-diff", "diff-tree", "format-patch"})
_PRINTS_CHANGES = lazy_regex(r"-p|--(?:patch|stat|name-).*")


class FileState(Enum):
    """What git said of a file, compared with HEAD."""

    CHANGED = auto()
    NEW = auto()
    DELETED = auto()


class ReportedFile(NamedTuple):
    """One file in git's output. The path starts at the repository's top, unless `is_from_the_folder`."""

    path: str
    state: FileState
    is_from_the_folder: bool = False
    blob: str = ""
    """This is the start of the hash of the file's text."""
    diff: str = ""
    """These are the hunks, as far as the output has them."""


def reports_among(commands: Sequence[Command]) -> list[Command]:
    """Return a call's `git status` and `git diff`. Their output is mixed, so they must all have seen the same disk."""
    numbers = [number for number, command in enumerate(commands) if command.git_verb in ("status", "diff")]
    stretch = commands[numbers[0] : numbers[-1] + 1] if numbers else ()
    if not all(one.only_reads and one.git_verb != "commit" and one.folder == stretch[0].folder for one in stretch):
        return []
    return [
        commands[number] for number in numbers if not commands[number].is_captured and not commands[number].output_file
    ]


def lists_all_changes(command: Command, output: str) -> bool:
    """Git lists a new folder without the files in it."""
    is_limited = len(command.operands) > 1 or command.after == "|" or "-uno" in command.words
    if command.git_verb != "status" or is_limited or command.may_not_run:
        return False
    return not any(file.path.endswith("/") for file in _in_status(output, is_from_the_folder=True))


def files_reported(commands: Sequence[Command], output: str) -> Iterator[ReportedFile]:
    """Yield the files in a call's output, unless another of its commands may have printed such lines about the past."""
    if statuses := [command for command in commands if command.git_verb == "status"]:
        yield from _in_status(output, is_from_the_folder=not any("--porcelain" in one.text for one in statuses))
    diffs = [command for command in commands if command.git_verb == "diff"]
    if diffs and all(map(_compares_with_head, diffs)) and not any(map(_prints_other_diffs, commands)):
        yield from (ReportedFile(path, FileState.CHANGED) for path in _COUNT_ROW.findall(output))
        if all({"--cached", "--staged"}.isdisjoint(diff.words) for diff in diffs):
            yield from _in_diff(output)


def has_blob_hash(text: str, blob: str) -> bool:
    """Git may have converted the line endings before it took the hash, with either of its algorithms."""
    contents = {to_bytes(text), to_bytes(text.replace("\r\n", "\n"))}
    objects = [b"blob %d\0%b" % (len(content), content) for content in contents]
    return any(hashlib.new(name, one).hexdigest().startswith(blob) for name in ("sha1", "sha256") for one in objects)


def _compares_with_head(diff: Command) -> bool:
    words = diff.words[2 : diff.words.index("--") if "--" in diff.words else None]
    return all(_PLAIN_DIFF_OPTION.fullmatch(word) or (word[:1] != "-" and _PATH.fullmatch(word)) for word in words)


def _prints_other_diffs(command: Command) -> bool:
    if command.git_verb == "log":
        return any(map(_PRINTS_CHANGES.fullmatch, command.words))
    return command.git_verb in _PRINTS_DIFFS or command.name == "gh" or command.text.endswith((".diff", ".patch"))


def _in_status(output: str, *, is_from_the_folder: bool) -> Iterator[ReportedFile]:
    states = {" M": FileState.CHANGED, "M ": FileState.CHANGED, "modified": FileState.CHANGED, " D": FileState.DELETED}
    for code, path, word, long_path in _STATUS_ROW.findall(output):
        yield ReportedFile(path or long_path, states.get(code or word, FileState.NEW), is_from_the_folder)
    for rows in _UNTRACKED_ROWS.findall(output):
        names = (row.strip() for row in rows.split("\n"))
        yield from (ReportedFile(name, FileState.NEW, is_from_the_folder) for name in names if name and '"' not in name)


def _in_diff(output: str) -> Iterator[ReportedFile]:
    _, *parts = _DIFF_HEADER.split(output)
    for path, blob, rest in zip(parts[::3], parts[1::3], parts[2::3], strict=True):
        yield ReportedFile(path, FileState.CHANGED, blob=blob, diff="\n".join(_hunk_rows(rest.split("\n")[2:])))


def _hunk_rows(rows: list[str]) -> Iterator[str]:
    """Only the counts in the hunks' headers tell where a diff ends and other output begins."""
    left = 0
    for row in rows:
        if header := _HUNK_HEADER.match(row):
            left = int(header[1] or 1) + int(header[2] or 1)
        elif not row.startswith("\\"):
            if left <= 0:
                return
            left -= 1 if row.startswith(("+", "-")) else 2
        yield row
