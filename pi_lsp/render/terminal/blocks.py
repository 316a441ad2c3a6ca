"""Renders a document's blocks as terminal lines. They are generated lazily, so a pager shows the first at once."""

import os
from collections.abc import Iterable, Iterator
from itertools import dropwhile

from pi_lsp.document.blocks import Block, Chart, Code, Diff, Document, Item, Line, MessageBlock, Prose, Section, Table
from pi_lsp.document.words import one_line
from pi_lsp.render.chart import draw
from pi_lsp.render.plain import plain_text, simplify_blocks
from pi_lsp.render.terminal import styled_text as styles
from pi_lsp.render.terminal.code import code_rows, diff_rows
from pi_lsp.render.terminal.fitting import wrap_row
from pi_lsp.render.terminal.prose import prose_rows
from pi_lsp.render.terminal.spans import styled
from pi_lsp.render.terminal.styled_text import Row, StyledText, lines_of, spaces, stripped, text_of, to_ansi
from pi_lsp.render.terminal.table import table_rows

_MIN_COLUMNS = 20
_LINE_HANGING_INDENT = 2
_ITEM_HANGING_INDENT = 5  # an item often starts with a turn's name, which then stands out


def to_terminal(document: Document, columns: int, *, coloured: bool) -> Iterator[str]:
    blocks = [Section(document.title, document.blocks)] if document.title else document.blocks
    rows = map(stripped, _rows(blocks, max(columns, _MIN_COLUMNS), coloured))
    return map(to_ansi if coloured else text_of, dropwhile(lambda row: not row, rows))


def _rows(blocks: Iterable[Block], columns: int, coloured: bool) -> Iterator[Row]:
    for block in simplify_blocks(blocks):
        match block:
            case Section() if block.blocks and all(isinstance(one, MessageBlock) for one in block.blocks):
                from pi_lsp.render.terminal.conversation import turn_rows

                yield from turn_rows(block, columns, coloured=coloured)
            case MessageBlock():
                from pi_lsp.render.terminal.conversation import message_rows

                yield from message_rows([block], columns, coloured=coloured)
            case Section():
                yield []
                yield from wrap_row([StyledText(one_line(block.title), styles.BOLD)], columns, _LINE_HANGING_INDENT)
                yield from _rows(block.blocks, columns, coloured)
            case Line() if _is_a_path(block):
                yield styled(block.spans)  # the terminal wraps the path itself, so it can be copied in one piece
            case Line():
                yield from wrap_row(styled(block.spans), columns, _LINE_HANGING_INDENT)
            case Item():
                hanging = _LINE_HANGING_INDENT if block.depth else _ITEM_HANGING_INDENT
                yield from wrap_row([spaces(2 * block.depth), *styled(block.spans)], columns, hanging)
            case Prose():
                yield from prose_rows(block, columns, coloured=coloured)
            case Code():
                yield from code_rows(plain_text(block), block.language if coloured else "text", columns)
            case Diff():
                yield from diff_rows(lines_of(plain_text(block)), columns)
            case Table():
                yield from table_rows(block, columns)
            case Chart():
                yield from _chart(block, columns)


def _is_a_path(line: Line) -> bool:
    return len(line.spans) == 1 and os.path.isabs(plain_text(line.spans[0]))


def _chart(chart: Chart, columns: int) -> Iterator[Row]:
    for text in lines_of(draw(chart, columns)):
        scale, axis, bars = text.partition("│")
        yield [StyledText(scale + axis, styles.FAINT), StyledText(bars, styles.CYAN)]
