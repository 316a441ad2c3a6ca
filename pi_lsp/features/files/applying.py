"""An edit applied to a text, or taken back from it, as Pi's tools would do it."""

import re
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from pi_lsp.base.byte_order_mark import split_mark, without_mark
from pi_lsp.git.repository import is_binary, to_bytes
from pi_lsp.session.diffs import Hunk, hunks_of
from pi_lsp.session.message import Excerpt, FileEdit, Replacement


class AppliedEdit(NamedTuple):
    text: str
    fits_the_diff: bool
    """False if the tool recorded other lines around the change, or another place."""


def applied(edit: FileEdit, text: str) -> AppliedEdit | None:
    """None if it does not apply, or could apply in several places."""
    if edit.moved_from and not edit.replacements and not edit.diff:
        return AppliedEdit(text, True)
    as_pi_reads_it = to_bytes(text).decode("utf-8", "replace") if is_binary(text) else text
    return _applied(edit.replacements, hunks_of(edit), as_pi_reads_it)


def taken_back(edit: FileEdit, text: str) -> str | None:
    """The text before the edit, if only one can have led to this one."""
    replacements = [Replacement(new, old) for old, new in edit.replacements]
    before = _applied(replacements, [hunk.reversed() for hunk in hunks_of(edit)], text)
    again = applied(edit, before.text) if before and before.fits_the_diff else None
    return before.text if before and again and again.text == text else None


def shows(excerpt: Excerpt, text: str) -> bool:
    seen = excerpt.text if excerpt.reaches_the_end else excerpt.text.removesuffix("\r")  # half of its last line end
    wanted, start = plain_lines(seen), excerpt.first_line - 1
    return plain_lines(text)[start : None if excerpt.reaches_the_end else start + len(wanted)] == wanted


def plain_lines(text: str) -> list[str]:
    """As tools and git compare them: whatever the line ends, and without a byte order mark."""
    return without_mark(text).replace("\r\n", "\n").split("\n")


def ended_lines(text: str) -> list[str]:
    """Each with its end, which only LF makes."""
    return re.findall(r"[^\n]*\n|[^\n]+", text)


def _applied(replacements: Sequence[Replacement], hunks: Sequence[Hunk], text: str) -> AppliedEdit | None:
    replaced = _replaced(replacements, text)
    if replaced is not None and _is_the_change(hunks, text, replaced):
        return AppliedEdit(replaced, True)
    # The diff knows better where the tool matched loosely, or replaced every occurrence.
    if (patched := _patched(hunks, text)) is not None:
        return AppliedEdit(patched, not replacements or _is_the_change(hunks, text, patched))
    return None if replaced is None else AppliedEdit(replaced, False)


def _replaced(replacements: Sequence[Replacement], text: str) -> str | None:
    """Each is matched against the text as it was, and takes the line ends that it finds there."""
    spans = []
    for old, new in replacements:
        place = _only_place(old.replace("\r\n", "\n"), text) if old else None
        if place is None:
            return None
        start, end = place
        spans.append((start, end, new.replace("\r\n", "\n").replace("\n", _line_end_at(text, start))))
    spans.sort()
    if not spans or any(one[1] > following[0] for one, following in pairwise(spans)):
        return None
    for start, end, new in reversed(spans):
        text = text[:start] + new + text[end:]
    return text


def _only_place(old: str, text: str) -> tuple[int, int] | None:
    if "\r\n" not in text:  # compiling a pattern of each edit would take most of a replay's time
        start = text.find(old)
        return (start, start + len(old)) if text.count(old) == 1 else None
    places = [found.span() for found in re.finditer(r"\r?\n".join(map(re.escape, old.split("\n"))), text)]
    return places[0] if len(places) == 1 else None


def _line_end_at(text: str, offset: int) -> str:
    feed = text.find("\n", offset)
    feed = text.rfind("\n") if feed < 0 else feed
    return "\r\n" if feed > 0 and text[feed - 1] == "\r" else "\n"


def _is_the_change(hunks: Sequence[Hunk], before: str, after: str) -> bool:
    old_lines, new_lines = plain_lines(before), plain_lines(after)
    for hunk in hunks:
        old_starts = _starts(hunk.old, old_lines)
        if not old_starts or not _starts(hunk.new, new_lines) or (hunk.start and hunk.start - 1 not in old_starts):
            return False
    return _growth(hunks) == _line_count(new_lines) - _line_count(old_lines) or not hunks


def _growth(hunks: Sequence[Hunk]) -> int:
    return sum(len(hunk.new) - len(hunk.old) for hunk in hunks)


def _line_count(lines: list[str]) -> int:
    return len(lines) - 1 if lines[-1] == "" else len(lines)


def _starts(wanted: list[str], lines: list[str]) -> Sequence[int]:
    if not wanted:
        return range(len(lines))
    candidates = (start for start, text in enumerate(lines) if text == wanted[0])
    return [start for start in candidates if lines[start : start + len(wanted)] == wanted]


def _patched(hunks: Sequence[Hunk], text: str) -> str | None:
    """The lines that stay keep their ends, and a new one ends like the line that it comes before or replaces."""
    if not hunks:
        return None
    mark, body = split_mark(text)
    is_open = bool(body) and not body.endswith("\n")
    last_end = _line_end_at(body, len(body))
    ended = ended_lines(body + last_end if is_open else body)
    lines, done, result = plain_lines(body), 0, []
    for hunk in hunks:
        if (start := _only_start(hunk, lines, done)) is None:
            return None
        result += ended[done:start]
        done, line_end = start, ""
        for sign, row in ((row[0], row[1:]) for row in hunk.rows):
            here = ended[done] if done < len(ended) else last_end
            line_end = "" if sign == " " else line_end or _line_end_at(here, 0)
            if sign in " +":
                result.append(row + line_end if sign == "+" else here)
            if sign in " -":
                done += 1
    patched = "".join([*result, *ended[done:]])
    if hunks[-1].new_is_open or (is_open and not hunks[-1].old_is_open):
        patched = patched.removesuffix("\n").removesuffix("\r")
    return mark + patched


def _only_start(hunk: Hunk, lines: list[str], earliest: int) -> int | None:
    starts = [start for start in _starts(hunk.old, lines) if start >= earliest]
    if hunk.start - 1 in starts:
        return hunk.start - 1
    return starts[0] if len(starts) == 1 else None
