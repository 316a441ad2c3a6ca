"""Apply an edit to a text as Pi's tools would, or undo it."""

import re
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from pi_lsp.base.byte_order_mark import split_mark, without_mark
from pi_lsp.git.repository import is_binary, to_bytes
from pi_lsp.session.diffs import Hunk, hunks_of
from pi_lsp.session.message import Excerpt, FileEdit, Replacement


class AppliedEdit(NamedTuple):
    """The text after an edit. `matches_diff` is False if the tool recorded other context lines or another place."""

    text: str
    matches_diff: bool


def apply_edit(edit: FileEdit, text: str) -> AppliedEdit | None:
    """Apply the edit. Return None if it does not apply, or if it could apply in several places."""
    if edit.moved_from and not edit.replacements and not edit.diff:
        return AppliedEdit(text, True)
    if is_binary(text):  # Pi replaces invalid UTF-8 before it edits.
        text = to_bytes(text).decode("utf-8", "replace")
    return _apply(edit.replacements, hunks_of(edit), text)


def undo_edit(edit: FileEdit, text: str) -> str | None:
    """Return the text before the edit, or None unless exactly one text can have led to this one."""
    replacements = [Replacement(new, old) for old, new in edit.replacements]
    before = _apply(replacements, [hunk.reversed() for hunk in hunks_of(edit)], text)
    if not before or not before.matches_diff:
        return None
    redone = apply_edit(edit, before.text)
    return before.text if redone and redone.text == text else None


def matches_excerpt(excerpt: Excerpt, text: str) -> bool:
    lines = plain_lines(text)[excerpt.first_line - 1 :]
    if excerpt.reaches_end:
        return lines == plain_lines(excerpt.text)
    wanted = plain_lines(excerpt.text.removesuffix("\r"))  # The excerpt may stop in the middle of a CRLF.
    return lines[: len(wanted)] == wanted


def plain_text(text: str) -> str:
    """Return the text as tools and git compare it: with LF endings, and without a byte order mark."""
    return without_mark(text).replace("\r\n", "\n")


def plain_lines(text: str) -> list[str]:
    return plain_text(text).split("\n")


def lines_with_ends(text: str) -> list[str]:
    """Split text into lines that keep their endings. Only LF ends a line."""
    return re.findall(r"[^\n]*\n|[^\n]+", text)


def _apply(replacements: Sequence[Replacement], hunks: Sequence[Hunk], text: str) -> AppliedEdit | None:
    replaced = _apply_replacements(replacements, text)
    if replaced is not None and _hunks_describe(hunks, text, replaced):
        return AppliedEdit(replaced, True)
    if replaced is None and hunks and len(replacements) == 1 and replacements[0].old:
        everywhere = text.replace(*replacements[0])
        if everywhere != text and _hunks_describe(hunks, text, everywhere):
            return AppliedEdit(everywhere, True)
    # The recorded diff is more reliable if the tool matched loosely.
    if (patched := _apply_hunks(hunks, text)) is not None:
        return AppliedEdit(patched, not replacements or _hunks_describe(hunks, text, patched))
    return None if replaced is None else AppliedEdit(replaced, False)


def _apply_replacements(replacements: Sequence[Replacement], text: str) -> str | None:
    """Match every replacement against the original text. The new text takes the line endings found at its place."""
    spans = []
    for old, new in replacements:
        place = _unique_span(old.replace("\r\n", "\n"), text) if old else None
        if place is None:
            return None
        start, end = place
        spans.append((start, end, new.replace("\r\n", "\n").replace("\n", _line_end_at(text, start))))
    spans.sort()
    if not spans or any(span[1] > following[0] for span, following in pairwise(spans)):
        return None
    for start, end, new in reversed(spans):
        text = text[:start] + new + text[end:]
    return text


def _unique_span(old: str, text: str) -> tuple[int, int] | None:
    if "\r\n" not in text:  # Compiling a pattern for each edit would take most of a replay's time.
        start = text.find(old)
        return (start, start + len(old)) if text.count(old) == 1 else None
    places = [found.span() for found in re.finditer(r"\r?\n".join(map(re.escape, old.split("\n"))), text)]
    return places[0] if len(places) == 1 else None


def _line_end_at(text: str, offset: int) -> str:
    newline = text.find("\n", offset)
    newline = text.rfind("\n") if newline < 0 else newline
    return "\r\n" if newline > 0 and text[newline - 1] == "\r" else "\n"


def _hunks_describe(hunks: Sequence[Hunk], before: str, after: str) -> bool:
    if not hunks:
        return True
    old_lines, new_lines = plain_lines(before), plain_lines(after)
    growth = 0
    for hunk in hunks:
        new_start = hunk.start + growth if hunk.start else 0
        if not _has_lines(old_lines, hunk.old, hunk.start) or not _has_lines(new_lines, hunk.new, new_start):
            return False
        growth += len(hunk.new) - len(hunk.old)
    return growth == _line_count(new_lines) - _line_count(old_lines)


def _has_lines(lines: list[str], wanted: list[str], first_line: int) -> bool:
    """Look at `first_line`, or anywhere if it is 0. A diff that was made for display has two spaces for a tab."""
    if not first_line:
        return bool(_find_starts(wanted, lines))
    found = lines[first_line - 1 : first_line - 1 + len(wanted)]
    return found == wanted or _with_spaces(found) == _with_spaces(wanted)


def _with_spaces(lines: list[str]) -> list[str]:
    return [line.replace("\t", "  ") for line in lines]


def _line_count(lines: list[str]) -> int:
    return len(lines) - 1 if lines[-1] == "" else len(lines)


def _find_starts(wanted: list[str], lines: list[str]) -> Sequence[int]:
    if not wanted:
        return range(len(lines))
    candidates = (start for start, text in enumerate(lines) if text == wanted[0])
    return [start for start in candidates if lines[start : start + len(wanted)] == wanted]


def _apply_hunks(hunks: Sequence[Hunk], text: str) -> str | None:
    """Apply the hunks. Unchanged lines keep their endings, and a new line ends like the one it precedes or replaces."""
    if not hunks:
        return None
    mark, body = split_mark(text)
    lacks_final_newline = bool(body) and not body.endswith("\n")
    last_end = _line_end_at(body, len(body))
    old_lines = lines_with_ends(body + last_end if lacks_final_newline else body)
    lines = plain_lines(body)
    done = 0
    result = []
    for hunk in hunks:
        if (start := _unique_start(hunk, lines, done)) is None:
            return None
        result += old_lines[done:start]
        done = start
        line_end = ""
        for sign, row in ((row[0], row[1:]) for row in hunk.rows):
            old_line = old_lines[done] if done < len(old_lines) else last_end
            if sign == " ":
                line_end = ""
            elif not line_end:  # A run of changed lines takes the ending of its first old line.
                line_end = _line_end_at(old_line, 0)
            if sign in " +":
                result.append(row + line_end if sign == "+" else old_line)
            if sign in " -":
                done += 1
    patched = "".join([*result, *old_lines[done:]])
    if hunks[-1].new_lacks_newline or (lacks_final_newline and not hunks[-1].old_lacks_newline):
        patched = patched.removesuffix("\n").removesuffix("\r")
    return mark + patched


def _unique_start(hunk: Hunk, lines: list[str], earliest: int) -> int | None:
    starts = [start for start in _find_starts(hunk.old, lines) if start >= earliest]
    if hunk.start - 1 in starts:
        return hunk.start - 1
    return starts[0] if len(starts) == 1 else None
