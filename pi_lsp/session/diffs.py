"""Parses a recorded diff into signed rows, and into hunks of whole lines."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from pi_lsp.session.message import FileEdit

_HEADER = re.compile(r"@@ -(\d+)(,0)?(?:,\d+)? \+(\d+)(,0)?")
_SIGNS = ("+", "-", " ", "\\", "@@")
_GAPS = ("...", "…")
_OPPOSITE = {"+": "-", "-": "+"}


class Hunk(NamedTuple):
    """One hunk of a diff. `start` and `new_start` number its first line before and after the edit; 0 is unknown."""

    rows: list[str]
    """Each row starts with `+`, `-` or a space. A backslash row means that the row before it has no newline."""
    start: int = 0
    new_start: int = 0

    @property
    def old(self) -> list[str]:
        return lines_with_signs(" -", self.rows)

    @property
    def new(self) -> list[str]:
        return lines_with_signs(" +", self.rows)

    @property
    def old_lacks_newline(self) -> bool:
        return self._lacks_final_newline(" -")

    @property
    def new_lacks_newline(self) -> bool:
        return self._lacks_final_newline(" +")

    def reversed(self) -> "Hunk":
        return Hunk([_OPPOSITE.get(row[0], row[0]) + row[1:] for row in self.rows], self.new_start, self.start)

    def _lacks_final_newline(self, signs: str) -> bool:
        return any(row[0] == "\\" and self.rows[number - 1][0] in signs for number, row in enumerate(self.rows))


def diff_rows(diff: str) -> list[str]:
    """Split a diff into rows, each starting with `+`, `-`, a space, a backslash, or `@` where a new hunk starts."""
    rows = diff.replace("\r\n", "\n").removesuffix("\n").split("\n") if diff else []
    if not diff.startswith("@@"):  # a diff that was made for display has dots between its hunks
        rows = ["@@" if row.startswith(" ") and row.strip() in _GAPS else row for row in rows]
    return [row or " " for row in rows if not row or row.startswith(_SIGNS)]


def lines_with_signs(signs: str, rows: Iterable[str]) -> list[str]:
    return [row[1:] for row in rows if row[0] in signs]


def hunks_of(edit: FileEdit) -> list[Hunk]:
    hunks = [Hunk([])]
    for row in diff_rows(edit.diff):
        if header := _HEADER.match(row):
            # An empty side (",0") is numbered by the line before it.
            start = int(header[1]) + (1 if header[2] else 0)
            new_start = int(header[3]) + (1 if header[4] else 0)
            hunks.append(Hunk([], start, new_start))
        elif row[0] != "@":
            hunks[-1].rows.append(row)
        elif hunks[-1].rows:
            hunks.append(Hunk([]))
    hunks = [hunk for hunk in hunks if hunk.old != hunk.new or hunk.old_lacks_newline != hunk.new_lacks_newline]
    if hunks and edit.first_changed_line:
        context = next(number for number, row in enumerate(hunks[0].rows) if row[0] != " ")
        start = max(0, edit.first_changed_line - context)
        hunks[0] = hunks[0]._replace(start=start, new_start=start)
    return hunks
