"""A table within the terminal's width. Texts give way; figures, dates and ids stay usable."""

from collections.abc import Iterator, Sequence
from enum import Enum, auto
from typing import NamedTuple

from pi_lsp.base.patterns import lazy_regex
from pi_lsp.document.blocks import Figure, Link, Mono, Span, Table
from pi_lsp.document.words import one_line
from pi_lsp.render.plain import plain
from pi_lsp.render.terminal.fitting import keeping_the_end, keeping_the_start, wrapped
from pi_lsp.render.terminal.spans import styled
from pi_lsp.render.terminal.styled_text import FAINT, Row, StyledText, part_of, spaces, text_of, width_of
from pi_lsp.session.short_id import UUID, short_id

_GAP = 2
_NARROWEST_TEXT = 10
_PATH_SHARE = 0.6  # of what a text gets: the end of a path says more than the start of a sentence
_PATH = lazy_regex(r"[/~].*|[A-Za-z]:[\\/].*|\S*[\\/]\S*")


class _Holds(Enum):
    FIGURES = auto()
    SESSION_IDS = auto()
    ADDRESSES = auto()
    """Dates, turns and entries: of no use once they are cut."""
    PATHS = auto()
    TEXTS = auto()


class _Column(NamedTuple):
    holds: _Holds
    cells: list[Row]
    """The header first."""

    @property
    def width(self) -> int:
        return max(map(width_of, self.cells))


def table_rows(table: Table, columns: int) -> Iterator[Row]:
    whole = [_column(name, [row[at] for row in table.rows]) for at, name in enumerate(table.header)]
    room = columns - _GAP * (len(whole) - 1)
    fits = sum(column.width for column in whole) <= room
    shown = whole if fits else list(map(_with_short_ids, whole))
    widths = _widths(shown, room)
    if sum(widths) > room:
        yield from _as_records(shown, columns)
        return
    for cells in zip(*map(_fitted, shown, widths), strict=True):
        yield [run for cell in cells for run in (*cell, spaces(_GAP))]


def _column(name: str, spans: Sequence[Span]) -> _Column:
    return _Column(_what_it_holds(name, spans), [[StyledText(one_line(name), FAINT)], *map(_cell, spans)])


def _cell(span: Span) -> Row:
    text = one_line(plain(span))
    return styled([text if isinstance(span, str) else span._replace(text=text)])


def _what_it_holds(name: str, spans: Sequence[Span]) -> _Holds:
    texts = [text for span in spans if (text := one_line(plain(span)))]
    are_words = not any(" " in text for text in texts)
    if any(isinstance(span, Figure) for span in spans):
        return _Holds.FIGURES
    if (name == "session" and are_words) or all(map(UUID.fullmatch, texts)):
        return _Holds.SESSION_IDS
    if any(isinstance(span, Mono) and span.is_a_path for span in spans):
        return _Holds.PATHS
    if 2 * sum(_PATH.fullmatch(text) is not None for text in texts) > len(texts):
        return _Holds.PATHS
    are_links = are_words and all(isinstance(span, Link) for span in spans)
    are_dates = not any(char.isalpha() for text in texts for char in text)
    return _Holds.ADDRESSES if are_links or are_dates else _Holds.TEXTS


def _with_short_ids(column: _Column) -> _Column:
    if column.holds is not _Holds.SESSION_IDS:
        return column
    header, *ids = column.cells
    return column._replace(cells=[header, *map(_short_id, ids)])


def _short_id(cell: Row) -> Row:
    text = text_of(cell)
    return part_of(cell, len(text) - len(short_id(text)), len(text))


def _widths(table: Sequence[_Column], room: int) -> list[int]:
    """The widest text gives up a column at a time. They exceed the room if no text can give more."""
    shares = {_Holds.TEXTS: 1.0, _Holds.PATHS: _PATH_SHARE}
    widths = [min(column.width, room) if column.holds in shares else column.width for column in table]
    while sum(widths) > room:
        able = [at for at, column in enumerate(table) if column.holds in shares and widths[at] > _NARROWEST_TEXT]
        if not able:
            break
        widths[max(able, key=lambda at: widths[at] / shares[table[at].holds])] -= 1
    return widths


def _fitted(column: _Column, columns: int) -> Iterator[Row]:
    shorten = keeping_the_end if column.holds is _Holds.PATHS else keeping_the_start
    for cell in column.cells:
        short = shorten(cell, columns)
        padding = spaces(columns - width_of(short))
        yield [padding, *short] if column.holds is _Holds.FIGURES else [*short, padding]


def _as_records(table: Sequence[_Column], columns: int) -> Iterator[Row]:
    """Where no table fits: a line for each cell, after its column's name."""
    name_width = max(width_of(column.cells[0]) for column in table) + _GAP
    for number in range(1, len(table[0].cells)):
        yield []
        for column in table:
            name = column.cells[0]
            yield from wrapped([*name, spaces(name_width - width_of(name)), *column.cells[number]], columns, name_width)
