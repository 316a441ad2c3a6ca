"""A document as plain text, safe for a terminal."""

from collections.abc import Callable, Iterable, Iterator

from pi_lsp.render.chart import draw
from pi_lsp.render.plain import figure_columns, padded, plain, simplified, width
from pi_lsp.views.document import (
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
    Strong,
    Table,
)
from pi_lsp.views.words import one_line, printable

Paint = Callable[[str, str], str]

_SGR = {"strong": "1", "faint": "2", "+": "32", "-": "31", "@": "36"}


def no_colour(text: str, _: str) -> str:
    return text


def ansi(text: str, style: str) -> str:
    return f"\x1b[{_SGR[style]}m{text}\x1b[0m" if style in _SGR else text


def to_text(document: Document, paint: Paint = no_colour) -> str:
    blocks = [Section(document.title, document.blocks)] if document.title else document.blocks
    return "\n".join(_lines(blocks, paint)).strip("\n")


def _lines(blocks: Iterable[Block], paint: Paint) -> Iterator[str]:
    for block in simplified(blocks):
        match block:
            case Section():
                yield "\n" + paint(one_line(block.title), "strong")
                yield from _lines(block.blocks, paint)
            case Line():
                yield _spans(block.spans, paint)
            case Item():
                yield "  " * block.depth + _spans(block.spans, paint)
            case Diff():
                yield from (paint(text, text[:1]) for text in printable(plain(block)).split("\n"))
            case Prose() | Code():
                yield printable(plain(block))
            case Table():
                yield from _table(block, paint)
            case Chart():
                yield draw(block)
            case MessageBlock():
                yield from _message(block, paint)


def _spans(spans: Iterable[Span], paint: Paint) -> str:
    return "".join(
        paint(printable(plain(span)).replace("\n", " "), "strong" if isinstance(span, Strong) else "") for span in spans
    )


def _message(message: MessageBlock, paint: Paint) -> Iterator[str]:
    place = f"[{one_line(message.target.address)}] [{message.time}]"
    place = paint(f"~{place}" if message.abandoned else place, "faint")
    for kind, body, note, failed in message.statements:
        label = paint(f"[{one_line(kind)}]", "-" if failed else "strong")
        yield " ".join(filter(None, (place, label, printable(plain(body)), one_line(note))))


def _table(table: Table, paint: Paint) -> Iterator[str]:
    rows = [[one_line(plain(cell)) for cell in row] for row in (table.header, *table.rows)]
    widths = [max(map(width, column)) for column in zip(*rows, strict=True)]
    for number, row in enumerate(rows):
        text = "  ".join(map(padded, row, widths, figure_columns(table)))
        yield paint(text.rstrip(), "" if number else "faint")
