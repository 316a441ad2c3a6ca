"""A document as plain text, for pipes and agents. It holds no control sequence."""

from collections.abc import Iterable, Iterator

from pi_lsp.document.blocks import (
    Block,
    Chart,
    Code,
    Diff,
    Document,
    Item,
    Line,
    MessageBlock,
    Prose,
    Section,
    Span,
    Table,
)
from pi_lsp.document.words import one_line, printable
from pi_lsp.render.chart import draw
from pi_lsp.render.plain import figure_columns, padded, plain, simplified, width


def to_text(document: Document) -> str:
    blocks = [Section(document.title, document.blocks)] if document.title else document.blocks
    return "\n".join(_lines(blocks)).strip("\n")


def _lines(blocks: Iterable[Block]) -> Iterator[str]:
    for block in simplified(blocks):
        match block:
            case Section():
                yield "\n" + one_line(block.title)
                yield from _lines(block.blocks)
            case Line():
                yield _spans(block.spans)
            case Item():
                yield "  " * block.depth + _spans(block.spans)
            case Prose() | Code() | Diff():
                yield printable(plain(block))
            case Table():
                yield from _table(block)
            case Chart():
                yield draw(block)
            case MessageBlock():
                yield from _message(block)


def _spans(spans: Iterable[Span]) -> str:
    return "".join(printable(plain(span)).replace("\n", " ") for span in spans)


def _message(message: MessageBlock) -> Iterator[str]:
    place = f"{'~' if message.abandoned else ''}[{one_line(message.target.address)}] [{message.time}]"
    for statement in message.statements:
        label, body = f"[{one_line(statement.kind)}]", printable(plain(statement.body))
        yield " ".join(filter(None, (place, label, body, one_line(statement.note))))


def _table(table: Table) -> Iterator[str]:
    rows = [[one_line(plain(cell)) for cell in row] for row in (table.header, *table.rows)]
    widths = [max(map(width, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        yield "  ".join(map(padded, row, widths, figure_columns(table))).rstrip()
