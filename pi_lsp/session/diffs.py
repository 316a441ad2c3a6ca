"""Reads a recorded diff: as rows with signs, and as hunks of whole lines."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from pi_lsp.session.message import FileEdit

_HEADER = re.compile(r"@@ -(\d+)(,0)?(?:,\d+)? \+(\d+)(,0)?")
_SIGNS = ("+", "-", " ", "\\", "@@")
_GAPS = ("...", "…")
_OPPOSITE = {"+": "-", "-": "+"}


class Hunk(NamedTuple):
    rows: list[str]
    """Each starts with `+`, `-` or a space. One that starts with a backslash says that the row before has no end."""
    start: int = 0
    """The number of its first line before the edit, and after it. 0 where that is not recorded."""
    new_start: int = 0

    @property
    def old(self) -> list[str]:
        return lines_with(" -", self.rows)

    @property
    def new(self) -> list[str]:
        return lines_with(" +", self.rows)

    @property
    def old_is_open(self) -> bool:
        return self._ends_open(" -")

    @property
    def new_is_open(self) -> bool:
        return self._ends_open(" +")

    def reversed(self) -> "Hunk":
        return Hunk([_OPPOSITE.get(row[0], row[0]) + row[1:] for row in self.rows], self.new_start, self.start)

    def _ends_open(self, signs: str) -> bool:
        return any(row[0] == "\\" and self.rows[number - 1][0] in signs for number, row in enumerate(self.rows))


def diff_rows(diff: str) -> list[str]:
    """Each row starts with its sign: `+`, `-`, a space, a backslash, or `@` where a new hunk starts."""
    rows = diff.replace("\r\n", "\n").removesuffix("\n").split("\n") if diff else []
    if not diff.startswith("@@"):  # a diff that was made for display has dots between its hunks
        rows = ["@@" if row.startswith(" ") and row.strip() in _GAPS else row for row in rows]
    return [row or " " for row in rows if not row or row.startswith(_SIGNS)]


def lines_with(signs: str, rows: Iterable[str]) -> list[str]:
    """The text of the rows that have one of these signs."""
    return [row[1:] for row in rows if row[0] in signs]


def hunks_of(edit: FileEdit) -> list[Hunk]:
    hunks = [Hunk([])]
    for row in diff_rows(edit.diff):
        if header := _HEADER.match(row):
            # An empty side is numbered by the line before it.
            hunks.append(Hunk([], int(header[1]) + bool(header[2]), int(header[3]) + bool(header[4])))
        elif row[0] != "@":
            hunks[-1].rows.append(row)
        elif hunks[-1].rows:
            hunks.append(Hunk([]))
    hunks = [hunk for hunk in hunks if hunk.old != hunk.new or hunk.old_is_open != hunk.new_is_open]
    if hunks and edit.first_changed_line:
        context = next(number for number, row in enumerate(hunks[0].rows) if row[0] != " ")
        start = max(0, edit.first_changed_line - context)
        hunks[0] = hunks[0]._replace(start=start, new_start=start)
    return hunks
