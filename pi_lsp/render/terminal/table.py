"""Fits a table to the terminal's width. Texts are shortened, while numbers, dates and ids stay usable."""

from collections.abc import Iterator, Sequence
from enum import Enum, auto
from typing import NamedTuple

from pi_lsp.base.patterns import lazy_regex
from pi_lsp.document.blocks import Figure, Link, Mono, Span, Table
from pi_lsp.document.words import one_line
from pi_lsp.render.plain import plain_text
from pi_lsp.render.terminal.fitting import truncate_end, truncate_start, wrap_row
from pi_lsp.render.terminal.spans import styled
from pi_lsp.render.terminal.styled_text import FAINT, Row, StyledText, slice_row, spaces, text_of, width_of
from pi_lsp.session.short_id import UUID, short_id

_GAP = 2
_MIN_TEXT_WIDTH = 10
_PATH_SHARE = 0.6  # a path gets less room than a text, since its end says more than the start of a sentence
_PATH = lazy_regex(r"[/~].*|[A-Za-z]:[\\/].*|\S*[\\/]\S*")


class _ColumnKind(Enum):
    FIGURES = auto()
    SESSION_IDS = auto()
    ADDRESSES = auto()
    """Addresses are dates, turns and entries, which are useless if they are cut."""
    PATHS = auto()
    TEXTS = auto()


class _Column(NamedTuple):
    kind: _ColumnKind
    cells: list[Row]
    """The first cell is the header."""

    @property
    def width(self) -> int:
        return max(map(width_of, self.cells))


def table_rows(table: Table, columns: int) -> Iterator[Row]:
    shown = [_column(name, [row[at] for row in table.rows]) for at, name in enumerate(table.header)]
    room = columns - _GAP * (len(shown) - 1)
    if sum(column.width for column in shown) > room:
        for column in shown:
            if column.kind is _ColumnKind.SESSION_IDS:
                column.cells[1:] = map(_short_id, column.cells[1:])
    widths = _widths(shown, room)
    if sum(widths) > room:
        yield from _as_records(shown, columns)
        return
    for cells in zip(*map(_fitted, shown, widths), strict=True):
        yield [run for cell in cells for run in (*cell, spaces(_GAP))]


def _column(name: str, spans: Sequence[Span]) -> _Column:
    return _Column(_column_kind(name, spans), [[StyledText(one_line(name), FAINT)], *map(_cell, spans)])


def _cell(span: Span) -> Row:
    text = one_line(plain_text(span))
    return styled([text if isinstance(span, str) else span._replace(text=text)])


def _column_kind(name: str, spans: Sequence[Span]) -> _ColumnKind:
    texts = [text for span in spans if (text := one_line(plain_text(span)))]
    are_words = not any(" " in text for text in texts)
    if any(isinstance(span, Figure) for span in spans):
        return _ColumnKind.FIGURES
    if (name == "session" and are_words) or all(map(UUID.fullmatch, texts)):
        return _ColumnKind.SESSION_IDS
    if any(isinstance(span, Mono) and span.is_a_path for span in spans):
        return _ColumnKind.PATHS
    paths = [text for text in texts if _PATH.fullmatch(text)]
    if len(paths) > len(texts) / 2:
        return _ColumnKind.PATHS
    are_links = are_words and all(isinstance(span, Link) for span in spans)
    are_dates = not any(char.isalpha() for text in texts for char in text)
    return _ColumnKind.ADDRESSES if are_links or are_dates else _ColumnKind.TEXTS


def _short_id(cell: Row) -> Row:
    text = text_of(cell)
    return slice_row(cell, len(text) - len(short_id(text)), len(text))


def _widths(table: Sequence[_Column], room: int) -> list[int]:
    """Narrow the widest text a column at a time. The result exceeds `room` if no text can shrink further."""
    shares = {_ColumnKind.TEXTS: 1.0, _ColumnKind.PATHS: _PATH_SHARE}
    widths = [min(column.width, room) if column.kind in shares else column.width for column in table]
    while sum(widths) > room:
        shrinkable = [at for at, column in enumerate(table) if column.kind in shares and widths[at] > _MIN_TEXT_WIDTH]
        if not shrinkable:
            break
        widths[max(shrinkable, key=lambda at: widths[at] / shares[table[at].kind])] -= 1
    return widths


def _fitted(column: _Column, columns: int) -> Iterator[Row]:
    shorten = truncate_start if column.kind is _ColumnKind.PATHS else truncate_end
    for cell in column.cells:
        short = shorten(cell, columns)
        padding = spaces(columns - width_of(short))
        yield [padding, *short] if column.kind is _ColumnKind.FIGURES else [*short, padding]


def _as_records(table: Sequence[_Column], columns: int) -> Iterator[Row]:
    """Show each cell on its own line after its column's name, for a table that cannot fit."""
    name_width = max(width_of(column.cells[0]) for column in table) + _GAP
    for number in range(1, len(table[0].cells)):
        yield []
        for column in table:
            name = column.cells[0]
            row = [*name, spaces(name_width - width_of(name)), *column.cells[number]]
            yield from wrap_row(row, columns, name_width)
