"""Text with a style, and the one place where a style becomes a control sequence."""

from collections.abc import Iterable, Sequence
from itertools import groupby
from typing import NamedTuple

from pi_lsp.document.words import printable
from pi_lsp.render.plain import width

# SGR parameters. Only the sixteen basic colours, which follow the terminal's theme.
BOLD, FAINT = "1", "2"
RED, GREEN, YELLOW, BLUE, MAGENTA, CYAN = "31", "32", "33", "34", "35", "36"
HIGHLIGHTED = "1;7;33"


class StyledText(NamedTuple):
    text: str
    """Printable, and within one line."""
    style: str = ""


Row = Sequence[StyledText]
"""A line of the screen."""


def bold(colour: str) -> str:
    return f"{BOLD};{colour}"


def run_of(text: str, style: str = "") -> StyledText:
    """Of any text."""
    return StyledText(printable(text).replace("\n", " ").replace("\t", " "), style)


def lines_of(text: str) -> list[str]:
    """Of any text, each fit for a run."""
    return printable(text).expandtabs(4).rstrip("\n").split("\n")


def text_of(row: Row) -> str:
    return "".join(run.text for run in row)


def width_of(row: Row) -> int:
    return width(text_of(row))


def spaces(count: int) -> StyledText:
    return StyledText(" " * count)


def behind(margin: StyledText, rows: Iterable[Row]) -> Iterable[Row]:
    return ([margin, *row] for row in rows)


def part_of(row: Row, start: int, end: int) -> Row:
    """Between two positions in its text."""
    part, position = [], 0
    for text, style in row:
        if position < end and start < position + len(text):
            part.append(StyledText(text[max(0, start - position) : end - position], style))
        position += len(text)
    return part


def stripped(row: Row) -> Row:
    return part_of(row, 0, len(text_of(row).rstrip(" ")))


def painted(row: Row) -> str:
    """Each line ends with every style off: a pager may start anywhere."""
    pieces = []
    for style, runs in groupby(row, key=lambda run: run.style):
        text = text_of(list(runs))
        pieces.append(f"\x1b[{style}m{text}\x1b[0m" if style else text)
    return "".join(pieces)
