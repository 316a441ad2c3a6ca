"""Renders a document as plain text for pipes and agents. The text holds no control sequence."""

from collections.abc import Iterable, Iterator

from pi_lsp.document import blocks as doc
from pi_lsp.document.words import one_line, printable
from pi_lsp.render.chart import draw
from pi_lsp.render.plain import figure_columns, padded, plain, simplified, width


def to_text(document: doc.Document) -> str:
    blocks = [doc.Section(document.title, document.blocks)] if document.title else document.blocks
    return "\n".join(_lines(blocks)).strip("\n")


def _lines(blocks: Iterable[doc.Block]) -> Iterator[str]:
    for block in simplified(blocks):
        match block:
            case doc.Section():
                yield "\n" + one_line(block.title)
                yield from _lines(block.blocks)
            case doc.Line():
                yield _spans(block.spans)
            case doc.Item():
                yield "  " * block.depth + _spans(block.spans)
            case doc.Prose() | doc.Code() | doc.Diff():
                yield printable(plain(block))
            case doc.Table():
                yield from _table(block)
            case doc.Chart():
                yield draw(block)
            case doc.MessageBlock():
                yield from _message(block)


def _spans(spans: Iterable[doc.Span]) -> str:
    return "".join(printable(plain(span)).replace("\n", " ") for span in spans)


def _message(message: doc.MessageBlock) -> Iterator[str]:
    place = f"{'~' if message.abandoned else ''}[{one_line(message.target.address)}] [{message.time}]"
    for statement in message.statements:
        label = f"[{one_line(statement.kind)}]"
        body = printable(plain(statement.body))
        yield " ".join(filter(None, (place, label, body, one_line(statement.note))))


def _table(table: doc.Table) -> Iterator[str]:
    rows = [[one_line(plain(cell)) for cell in row] for row in (table.header, *table.rows)]
    widths = [max(map(width, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        yield "  ".join(map(padded, row, widths, figure_columns(table))).rstrip()
