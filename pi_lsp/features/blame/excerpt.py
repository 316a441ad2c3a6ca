"""Marks the lines that were asked about in an edit's diff, and leaves out what is far from them."""

from collections.abc import Iterator, Mapping, Sequence
from difflib import SequenceMatcher
from itertools import groupby

from pi_lsp.document import words
from pi_lsp.document.blocks import Diff, DiffMark

_ROWS_AROUND = 6
_SHORTEST_GAP = 5
_LINES_COMPARED_AROUND = 30


def marked_excerpt(diff: str, file_lines: Sequence[str], numbers: Mapping[int, int]) -> Diff | None:
    """Return the part of the diff that added the lines, or None if it does not show them.

    `numbers` maps the index of each line in `file_lines` to the number that the user sees.
    """
    rows = diff.rstrip("\n").split("\n")
    number_at = {row: numbers[index] for index, row in _rows_that_added(rows, file_lines, sorted(numbers)).items()}
    if not number_at:
        return None
    near = {row + distance for row in number_at for distance in range(-_ROWS_AROUND, _ROWS_AROUND + 1)}
    kept: list[str] = []
    marked: list[tuple[int, int]] = []
    for is_near, group in groupby(range(len(rows)), key=near.__contains__):
        run = list(group)
        if not is_near and len(run) >= _SHORTEST_GAP:
            kept.append(f"@@ {words.count(len(run), 'line')} not shown")
            continue
        marked += [(len(kept) + offset, number_at[row]) for offset, row in enumerate(run) if row in number_at]
        kept += [rows[row] for row in run]
    return Diff("\n".join(kept), marks=list(_marks(marked)))


def _rows_that_added(rows: Sequence[str], file_lines: Sequence[str], asked: Sequence[int]) -> dict[int, int]:
    """Map lines to rows. The neighbours decide between equal rows, such as closing braces."""
    new_side = [row for row, text in enumerate(rows) if text[:1] in ("+", " ")]
    texts = [_without_spaces(rows[row][1:]) for row in new_side]
    start = max(0, asked[0] - _LINES_COMPARED_AROUND)
    nearby = list(map(_without_spaces, file_lines[start : asked[-1] + _LINES_COMPARED_AROUND]))
    aligned = {
        start + line + offset: new_side[position + offset]
        for line, position, size in SequenceMatcher(None, nearby, texts).get_matching_blocks()
        for offset in range(size)
    }
    found = {index: aligned[index] for index in asked if index in aligned and rows[aligned[index]].startswith("+")}
    taken = set(found.values())
    spare = {row: text for row, text in zip(new_side, texts, strict=True) if text and rows[row][0] == "+"}
    spare = {row: text for row, text in spare.items() if row not in taken}
    for index in asked:
        if index not in found and (row := _best_row(nearby[index - start], spare)) is not None:
            found[index] = row
            del spare[row]
    return found


def _best_row(line: str, added: Mapping[int, str]) -> int | None:
    """Find a line that has moved since, or of which the edit replaced only a part."""
    parts = (row for row, text in added.items() if text in line and (len(text) * 2 >= len(line) or len(added) == 1))
    return max(parts, key=lambda row: len(added[row]), default=None)


def _without_spaces(text: str) -> str:
    return "".join(text.split())


def _marks(marked: Sequence[tuple[int, int]]) -> Iterator[DiffMark]:
    """Join consecutive rows that are consecutive lines."""
    for _, group in groupby(enumerate(marked), key=lambda one: (one[1][0] - one[0], one[1][1] - one[0])):
        run = [pair for _, pair in group]
        (first_row, first), last = run[0], run[-1][1]
        yield DiffMark(first_row, len(run), f"line {first}" if first == last else f"lines {first}-{last}")
