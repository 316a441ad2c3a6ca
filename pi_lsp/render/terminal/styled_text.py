"""Defines styled text. This is the only place where a style becomes a control sequence."""

from collections.abc import Iterable, Sequence
from itertools import groupby
from typing import NamedTuple

from pi_lsp.document.words import printable
from pi_lsp.render.plain import display_width

# Styles are SGR parameters. Only the sixteen basic colours are used, because they follow the terminal's theme.
BOLD, FAINT = "1", "2"
RED, GREEN, YELLOW, BLUE, MAGENTA, CYAN = "31", "32", "33", "34", "35", "36"
HIGHLIGHTED = "1;7;33"


class StyledText(NamedTuple):
    """A run of text in one style. The text is printable and has no line break."""

    text: str
    style: str = ""


Row = Sequence[StyledText]
"""A row is one line of the screen."""


def bold(colour: str) -> str:
    return f"{BOLD};{colour}"


def printable_run(text: str, style: str = "") -> StyledText:
    """Make a run from arbitrary text, which may hold control characters and line breaks."""
    return StyledText(printable(text).replace("\n", " ").replace("\t", " "), style)


def lines_of(text: str) -> list[str]:
    """Split arbitrary text into printable lines."""
    return printable(text).expandtabs(4).rstrip("\n").split("\n")


def text_of(row: Row) -> str:
    return "".join(run.text for run in row)


def width_of(row: Row) -> int:
    return display_width(text_of(row))


def spaces(count: int) -> StyledText:
    return StyledText(" " * count)


def with_margin(margin: StyledText, rows: Iterable[Row]) -> Iterable[Row]:
    return ([margin, *row] for row in rows)


def slice_row(row: Row, start: int, end: int) -> Row:
    """Return the part of the row between two positions in its text."""
    part = []
    position = 0
    for text, style in row:
        if position < end and start < position + len(text):
            part.append(StyledText(text[max(0, start - position) : end - position], style))
        position += len(text)
    return part


def stripped(row: Row) -> Row:
    return slice_row(row, 0, len(text_of(row).rstrip(" ")))


def to_ansi(row: Row) -> str:
    """Return the row with control sequences. Every style is reset, because a pager may start at any line."""
    pieces = []
    for style, runs in groupby(row, key=lambda run: run.style):
        text = text_of(list(runs))
        pieces.append(f"\x1b[{style}m{text}\x1b[0m" if style else text)
    return "".join(pieces)
