"""A page as Markdown, with a map from its lines back to the entries that they show."""

from itertools import groupby
from typing import NamedTuple

from pi_lsp.render import escape
from pi_lsp.render.text import width
from pi_lsp.views.page import (
    Block,
    Code,
    Heading,
    Line,
    Link,
    Mono,
    Page,
    Prose,
    Row,
    Span,
    Speech,
    Strong,
    Table,
    Target,
    plain,
)
from pi_lsp.views.words import gist


class Anchor(NamedTuple):
    """From this line until the next anchor, the page is about `target`."""

    line: int
    target: Target | None
    title: str = ""
    level: int = 0
    """Of a heading; 0 for a row."""


class Hotspot(NamedTuple):
    line: int
    start: int
    end: int
    target: Target


class Markdown:
    def __init__(self, page: Page) -> None:
        self.lines: list[str] = []
        self.anchors: list[Anchor] = []
        self.hotspots: list[Hotspot] = []
        in_list = False
        for block in page:
            if self.lines and not (in_list and _is_item(block)):
                self.lines.append("")
            in_list = _is_item(block)
            self._add(block)

    @property
    def text(self) -> str:
        return "\n".join(self.lines) + "\n"

    def _add(self, block: Block) -> None:
        match block:
            case Heading():
                title = f"{block.text} {block.gist}".strip()
                self.anchors.append(Anchor(len(self.lines), block.target, gist(title, 120), block.level))
                self.lines.append(f"{'#' * block.level} {escape.literal(title)}")
            case Line():
                if block.target or block.depth is not None:
                    self.anchors.append(Anchor(len(self.lines), block.target))
                self._add_line("" if block.depth is None else "  " * block.depth + "- ", list(block.spans))
            case Prose():
                self.lines += escape.prose(block.text).split("\n")
            case Code():
                self.lines += escape.fenced(block.text, block.language).split("\n")
            case Table():
                self._add_table(block)
            case Row():
                self._add_row(block)

    def _add_line(self, text: str, spans: list[Span]) -> None:
        prefix = text
        # Adjacent strings are escaped as one, so that they cannot add up to syntax.
        runs = groupby(spans, key=lambda span: isinstance(span, str))
        spans = [span for is_text, run in runs for span in (["".join(map(plain, run))] if is_text else run)]
        for number, span in enumerate(spans, 1):
            piece = escape.last_literal(span) if isinstance(span, str) and number == len(spans) else _span(span)
            piece = escape.line_start(piece) if text == prefix else piece
            if isinstance(span, Link):
                self.hotspots.append(Hotspot(len(self.lines), len(text), len(text) + len(piece), span.target))
            text += piece
        self.lines.append(text)

    def _add_row(self, row: Row) -> None:
        kind = f"{'✗ ' * row.failed}{row.kind}"
        title = gist(f"{'~' * row.abandoned}{kind}: {plain(row.body)[:400] or row.note}", 80)
        self.anchors.append(Anchor(len(self.lines), row.target, title))
        spans: list[Span] = ["~" * row.abandoned, Link(row.target.entry, row.target), f" {row.time} ", Strong(kind)]
        note = [f" {row.note}"] if row.note else []
        if isinstance(row.body, Prose | Code):
            self._add_line("", [*spans, *note])
            self.lines.append("")
            self._add(row.body)
        else:
            self._add_line("- ", [*spans, " ", row.body, *note])

    def _add_table(self, table: Table) -> None:
        rows = [list(table.header), *table.rows]
        cells = [[escape.last_literal(plain(cell)) for cell in row] for row in rows]
        widths = [max(3, *map(width, column)) for column in zip(*cells, strict=True)]
        widths[-1] = 3  # the last column holds the long text, and padding it would wrap every line
        for number, row in enumerate(rows):
            text = "|"
            links = [span.target for span in row if isinstance(span, Link)]
            self.anchors.append(Anchor(len(self.lines), links[0] if links else None))
            for span, cell, room in zip(row, cells[number], widths, strict=True):
                if isinstance(span, Link):
                    self.hotspots.append(
                        Hotspot(len(self.lines), len(text) + 1, len(text) + 1 + len(cell), span.target)
                    )
                text += f" {cell}{' ' * (room - width(cell))} |"
            self.lines.append(text)
            if number == 0:
                self.lines.append("|" + "".join(f" {'-' * room} |" for room in widths))


def _is_item(block: Block) -> bool:
    if isinstance(block, Row):
        return not isinstance(block.body, Prose | Code)
    return isinstance(block, Line) and block.depth is not None


def _span(span: Span) -> str:
    if isinstance(span, Mono | Link):
        return escape.code(span.text)
    if isinstance(span, Speech):
        return escape.inline(span.text)
    return f"**{escape.literal(span.text.strip())}**" if isinstance(span, Strong) else escape.literal(span)
