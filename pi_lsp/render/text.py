"""Renders a document as plain text for pipes and agents. The text holds no control sequence."""

from collections.abc import Iterable, Iterator

from pi_lsp.document import blocks as doc
from pi_lsp.document.words import one_line, printable
from pi_lsp.render.chart import draw
from pi_lsp.render.plain import display_width, figure_columns, padded, plain_text, simplify_blocks


def to_text(document: doc.Document) -> str:
    blocks = [doc.Section(document.title, document.blocks)] if document.title else document.blocks
    return "\n".join(_lines(blocks)).strip("\n")


def _lines(blocks: Iterable[doc.Block]) -> Iterator[str]:
    for block in simplify_blocks(blocks):
        match block:
            case doc.Section():
                yield "\n" + one_line(block.title)
                yield from _lines(block.blocks)
            case doc.Line():
                yield _spans(block.spans)
            case doc.Item():
                yield "  " * block.depth + _spans(block.spans)
            case doc.Prose() | doc.Code() | doc.Diff():
                yield printable(plain_text(block))
            case doc.Table():
                yield from _table(block)
            case doc.Chart():
                yield draw(block)
            case doc.MessageBlock():
                yield from _message(block)


def _spans(spans: Iterable[doc.Span]) -> str:
    return "".join(printable(plain_text(span)).replace("\n", " ") for span in spans)


def _message(message: doc.MessageBlock) -> Iterator[str]:
    place = f"{'~' if message.abandoned else ''}[{one_line(message.target.address)}] [{message.time}]"
    for statement in message.statements:
        label = f"[{one_line(statement.kind)}]"
        body = printable(plain_text(statement.body))
        yield " ".join(filter(None, (place, label, body, one_line(statement.note))))


def _table(table: doc.Table) -> Iterator[str]:
    rows = [[one_line(plain_text(cell)) for cell in row] for row in (table.header, *table.rows)]
    widths = [max(map(display_width, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        yield "  ".join(map(padded, row, widths, figure_columns(table))).rstrip()
