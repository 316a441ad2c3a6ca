"""Reduces lines to hashes, which is how the index keeps what an edit wrote. Spacing and blank lines do not count."""

from array import array
from typing import NamedTuple
from zlib import crc32

from pi_lsp.base.byte_order_mark import MARK
from pi_lsp.session.diffs import diff_rows
from pi_lsp.session.message import FileEdit

HUNK_BREAK = 0
"""This stands between the hunks of an edit. It is the hash of a blank line, so no line that is kept has it."""

_SPACES = b" \t\r\f\v"
_BREAK_BYTES = array("I", [HUNK_BREAK]).tobytes()


class EditLines(NamedTuple):
    """The packed hashes of the lines that an edit shows, before and after it."""

    before: bytes = b""
    after: bytes = b""
    is_within_a_line: bool = False
    """It replaced a part of some line, and the log lacks the rest of that line."""


def edit_lines(edit: FileEdit) -> EditLines:
    replaced = _lines_of([(old, new) for old, new in edit.replacements])
    if not edit.diff:
        return replaced._replace(
            is_within_a_line=any(old and "\n" not in new.strip() for old, new in edit.replacements)
        )
    recorded = _lines_of(_sides_of_hunks(edit.diff))
    # A replacement may start and end within a line. If the diff lacks one of its other lines, the diff was cut short.
    whole_lines = {line for _, new in edit.replacements for line in hashes_of(new)[1:-1]}
    added = whole_lines.difference(unpacked(replaced.before))
    is_cut_short = any(old for old, _ in edit.replacements) and not added.issubset(unpacked(recorded.after))
    return replaced if is_cut_short else recorded


def hashes_of(text: str) -> list[int]:
    return list(map(crc32, filter(None, _squeezed(text).split(b"\n"))))


def hash_of(line: str) -> int:
    """Return 0 for a blank line."""
    return crc32(_squeezed(line))


def packed(hashes: list[int]) -> bytes:
    return array("I", hashes).tobytes()


def unpacked(hashes: bytes) -> list[int]:
    return array("I", hashes).tolist()


def _squeezed(text: str) -> bytes:
    return text.removeprefix(MARK).encode("utf-8", "replace").translate(None, _SPACES)


def _sides_of_hunks(diff: str) -> list[tuple[str, str]]:
    hunks: list[tuple[list[str], list[str]]] = [([], [])]
    for row in diff_rows(diff):
        if row[0] == "@":
            hunks.append(([], []))
        if row[0] in " -":
            hunks[-1][0].append(row[1:])
        if row[0] in " +":
            hunks[-1][1].append(row[1:])
    return [("\n".join(old), "\n".join(new)) for old, new in hunks if old or new]


def _lines_of(hunks: list[tuple[str, str]]) -> EditLines:
    before = _BREAK_BYTES.join(packed(hashes_of(old)) for old, _ in hunks)
    after = _BREAK_BYTES.join(packed(hashes_of(new)) for _, new in hunks)
    return EditLines(before, after)
