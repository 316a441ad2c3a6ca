"""Matches an edit's lines to those of a file, by their hashes. Neighbouring lines distinguish one `}` from another."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from difflib import SequenceMatcher
from functools import cached_property
from typing import NamedTuple

from pi_lsp.activity.edits.line_hashes import HUNK_BREAK, EditLines, hash_of, unpacked
from pi_lsp.base.patterns import lazy_regex

MAX_LINES = 20_000
"""At most this many lines of one file are blamed at once."""

_NO_LETTER = lazy_regex(r"[\W_]+")
_NEIGHBOURS = 6
_FEW_COPIES = 100
"""Neighbours that more copies of a line than this have in common do not tell them apart."""


def letters(text: str) -> str:
    """Keep only letters and digits, which a formatter leaves unchanged."""
    return _NO_LETTER.sub("", text)


class FileText:
    """The lines of a file. An index counts all lines from 0; a row counts only those that are not blank."""

    def __init__(self, lines: Sequence[str], ignored: Collection[int] = ()) -> None:
        """The lines with the `ignored` hashes count as having no letters."""
        self.lines = lines
        self._ignored = ignored
        hashes = list(map(hash_of, lines))
        self.indexes = [index for index, line in enumerate(hashes) if line]
        self.rows = [hashes[index] for index in self.indexes]
        self.row_of = {index: row for row, index in enumerate(self.indexes)}
        self.rows_with: dict[int, list[int]] = {}
        for row, line in enumerate(self.rows):
            self.rows_with.setdefault(line, []).append(row)
        self._rows_by_neighbours: dict[int, dict[tuple[int, ...], list[int]]] = {}

    def hash_at(self, index: int) -> int:
        return self.rows[self.row_of[index]]

    def is_repeated(self, index: int) -> bool:
        return len(self.rows_with[self.hash_at(index)]) > 1

    @cached_property
    def sizes(self) -> dict[int, int]:
        """Map the hash of each line to the number of its letters."""
        texts = ((line, self.lines[self.indexes[rows[0]]]) for line, rows in self.rows_with.items())
        return {line: 0 if line in self._ignored else len(letters(text)) for line, text in texts}

    def lines_with(self, part: str) -> set[int]:
        """Return the hashes of the lines that contain the text."""
        found = set()
        at = self._whole.find(part)
        while at >= 0:
            end = self._whole.index("\n", at)
            found.add(hash_of(self._whole[self._whole.rfind("\n", 0, at) + 1 : end]))
            at = self._whole.find(part, end)
        return found

    @cached_property
    def _whole(self) -> str:
        return "\n".join([*self.lines, ""])

    def best_rows(self, lines: Sequence[int], at: int) -> dict[int, int]:
        """Find the copies of `lines[at]` whose neighbours agree best, each with the number of letters that agree."""
        rows = self.rows_with[lines[at]]
        if len(rows) > _FEW_COPIES:
            rows = [row for step in (-1, 1) for row in self._rows_with_most_neighbours(lines, at, step)]
        fits = {row: self._fit(lines, at, row) for row in rows}
        best = max(fits.values(), default=0)
        return {row: fit for row, fit in fits.items() if fit == best} if best else {}

    def _fit(self, lines: Sequence[int], at: int, row: int) -> int:
        fit = 0
        for step in (-1, 1):
            for theirs, ours in zip(_neighbours(lines, at, step), _neighbours(self.rows, row, step), strict=False):
                if theirs != ours:
                    break
                fit += self.sizes[ours]
        return fit

    def _rows_with_most_neighbours(self, lines: Sequence[int], at: int, step: int) -> list[int]:
        line = lines[at]
        if line not in self._rows_by_neighbours:
            by_neighbours = self._rows_by_neighbours[line] = {}
            for row in self.rows_with[line]:
                for key in (*_keys(self.rows, row, -1), *_keys(self.rows, row, 1)):
                    by_neighbours.setdefault(key, []).append(row)
        rows: list[int] = next(filter(None, map(self._rows_by_neighbours[line].get, _keys(lines, at, step))), [])
        return rows if len(rows) <= _FEW_COPIES else []


def _neighbours(lines: Sequence[int], at: int, step: int) -> Sequence[int]:
    """Return the lines on one side, the nearest first."""
    return lines[at + 1 : at + 1 + _NEIGHBOURS] if step > 0 else lines[max(0, at - _NEIGHBOURS) : at][::-1]


def _keys(lines: Sequence[int], at: int, step: int) -> Iterator[tuple[int, ...]]:
    neighbours = _neighbours(lines, at, step)
    return ((step, *neighbours[:count]) for count in range(len(neighbours), 0, -1))


class Fits(NamedTuple):
    """Where in a file an edit's new copies of one line are."""

    by_row: dict[int, int]
    """These rows fit best, each with the number of letters that agree in its neighbours."""
    is_loose: bool
    """One of the copies has no neighbour in the file, so it could be any."""


class EditText:
    """The hashes of the lines that an edit added and removed. A line that it only moved or indented is in neither."""

    def __init__(self, lines: EditLines) -> None:
        self.before = unpacked(lines.before)
        self.after = unpacked(lines.after)
        self.net_copies = Counter(self.after)
        self.net_copies.subtract(self.before)
        self.added = {line for line, copies in self.net_copies.items() if copies > 0} - {HUNK_BREAK}
        self.removed = {line for line, copies in self.net_copies.items() if copies < 0} - {HUNK_BREAK}

    def fits(self, file: FileText, line: int) -> Fits:
        positions = self._positions.get(line, [])
        if len(positions) > self.net_copies[line]:
            positions = [at for at in positions if at not in self._unchanged]
        found = [file.best_rows(self.after, at) for at in positions]
        return Fits({row: fit for rows in found for row, fit in rows.items()}, is_loose=not (found and all(found)))

    @cached_property
    def _positions(self) -> dict[int, list[int]]:
        positions: dict[int, list[int]] = {}
        for at, line in enumerate(self.after):
            positions.setdefault(line, []).append(at)
        return positions

    @cached_property
    def _unchanged(self) -> set[int]:
        blocks = SequenceMatcher(None, self.before, self.after).get_matching_blocks()
        return {at for _, start, size in blocks for at in range(start, start + size)}
