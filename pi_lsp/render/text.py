"""A page as plain text, safe for a terminal."""

from collections.abc import Callable, Iterator
from unicodedata import east_asian_width

from pi_lsp.views.page import Block, Code, Heading, Line, Page, Prose, Row, Span, Strong, Table, plain
from pi_lsp.views.words import one_line, printable

Paint = Callable[[str, str], str]

_SGR = {"strong": "1", "faint": "2", "+": "32", "-": "31", "@": "36"}


def no_colour(text: str, _: str) -> str:
    return text


def ansi(text: str, style: str) -> str:
    return f"\x1b[{_SGR[style]}m{text}\x1b[0m" if style in _SGR else text


def to_text(page: Page, paint: Paint = no_colour) -> str:
    return "\n".join(text for block in page for text in _lines(block, paint)).strip("\n")


def _lines(block: Block, paint: Paint) -> Iterator[str]:
    match block:
        case Heading():
            yield "\n" + paint(one_line(block.text), "strong")
        case Line():
            yield "  " * (block.depth or 0) + "".join(_span(span, paint) for span in block.spans)
        case Code(language="diff"):
            yield from (paint(text, text[:1]) for text in printable(block.text).split("\n"))
        case Prose() | Code():
            yield printable(block.text)
        case Table():
            yield from _table(block, paint)
        case Row():
            place = f"{'~' * block.abandoned}[{one_line(block.target.entry)}] [{block.time}]"
            parts = (paint(place, "faint"), paint(f"[{one_line(block.kind)}]", "-" if block.failed else "strong"))
            yield " ".join(filter(None, (*parts, printable(plain(block.body)), one_line(block.note))))


def _span(span: Span, paint: Paint) -> str:
    return paint(printable(plain(span)).replace("\n", " "), "strong" if isinstance(span, Strong) else "")


def _table(table: Table, paint: Paint) -> Iterator[str]:
    rows = [[one_line(plain(cell)) for cell in row] for row in (table.header, *table.rows)]
    widths = [max(map(width, column)) for column in zip(*rows, strict=True)]
    for number, row in enumerate(rows):
        text = "  ".join(cell + " " * (room - width(cell)) for cell, room in zip(row, widths, strict=True))
        yield paint(text.rstrip(), "" if number else "faint")


def width(text: str) -> int:
    return len(text) if text.isascii() else sum(2 if east_asian_width(letter) in "WF" else 1 for letter in text)
