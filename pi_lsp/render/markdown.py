"""A document as Markdown, with a map from its lines back to the entries that they show."""

from collections.abc import Iterable
from itertools import groupby
from typing import NamedTuple

from pi_lsp.document.blocks import (
    Block,
    Chart,
    Code,
    Diff,
    Document,
    Item,
    Line,
    Link,
    MessageBlock,
    Mono,
    OtherPart,
    Prose,
    Section,
    Span,
    Speech,
    Statement,
    Strong,
    Table,
    link_to,
)
from pi_lsp.document.words import gist
from pi_lsp.render import escape
from pi_lsp.render.chart import draw
from pi_lsp.render.plain import figure_columns, padded, plain, simplified, width
from pi_lsp.session.reference import EntryRef

_NARROWEST_COLUMN = 3


class Anchor(NamedTuple):
    """From this line until the next anchor, the document is about `target`."""

    line: int
    target: EntryRef | None
    title: str = ""
    level: int = 0
    """Of a heading; 0 for anything else."""


class Hotspot(NamedTuple):
    line: int
    start: int
    end: int
    target: EntryRef | OtherPart


class Markdown:
    def __init__(self, document: Document) -> None:
        self.lines: list[str] = []
        self.anchors: list[Anchor] = []
        self.hotspots: list[Hotspot] = []
        self._in_list = False
        if document.title:
            self._add_heading(document.title, 1, document.target)
        self._add_all(document.blocks, 2)

    @property
    def text(self) -> str:
        return "\n".join(self.lines) + "\n"

    def _add_all(self, blocks: Iterable[Block], level: int) -> None:
        for block in simplified(blocks):
            match block:
                case Section():
                    self._add_heading(f"{block.title} {block.gist}".strip(), level, block.target)
                    self._add_all(block.blocks, level + 1)
                case Line():
                    self._start_block()
                    if block.target:
                        self._anchor(block.target)
                    self._add_line("", block.spans)
                case Item():
                    self._start_block(is_item=True)
                    self._anchor(block.target)
                    self._add_line("  " * block.depth + "- ", block.spans)
                case Prose() | Code() | Diff() | Chart():
                    self._add_text(block)
                case Table():
                    self._add_table(block)
                case MessageBlock():
                    for statement in block.statements:
                        self._add_statement(block, statement)

    def _start_block(self, *, is_item: bool = False) -> None:
        if self.lines and not (self._in_list and is_item):
            self.lines.append("")
        self._in_list = is_item

    def _anchor(self, target: EntryRef | None, title: str = "", level: int = 0) -> None:
        self.anchors.append(Anchor(len(self.lines), target, title, level))

    def _hotspot(self, start: int, text: str, link: Link) -> None:
        if link.target:
            self.hotspots.append(Hotspot(len(self.lines), start, start + len(text), link.target))

    def _add_heading(self, title: str, level: int, target: EntryRef | None) -> None:
        self._start_block()
        self._anchor(target, gist(title, 120), level)
        self.lines.append(f"{'#' * level} {escape.literal(title)}")

    def _add_text(self, block: Prose | Code | Diff | Chart) -> None:
        self._start_block()
        match block:
            case Prose():
                text = escape.prose(plain(block))
            case Code():
                text = escape.fenced(plain(block), block.language)
            case Diff():
                text = escape.fenced(plain(block), "diff")
            case Chart():
                text = escape.fenced(draw(block))
        self.lines += text.split("\n")

    def _add_line(self, prefix: str, spans: Iterable[Span]) -> None:
        text, spans = prefix, _with_strings_joined(spans)
        for number, span in enumerate(spans, 1):
            piece = escape.last_literal(span) if isinstance(span, str) and number == len(spans) else _span(span)
            if text == prefix:
                piece = escape.line_start(piece)
            if isinstance(span, Link):
                self._hotspot(len(text), piece, span)
            text += piece
        self.lines.append(text)

    def _add_statement(self, message: MessageBlock, statement: Statement) -> None:
        kind = f"✗ {statement.kind}" if statement.failed else statement.kind
        mark, body = "~" if message.abandoned else "", statement.body
        start: list[Span] = [mark, link_to(message.target), f" {message.time} ", Strong(kind)]
        note = [f" {statement.note}"] if statement.note else []
        self._start_block(is_item=not isinstance(body, Prose | Code))
        self._anchor(message.target, gist(f"{mark}{kind}: {plain(body)[:400] or statement.note}", 80))
        if isinstance(body, Prose | Code):
            self._add_line("", [*start, *note])
            self._add_text(body)
        else:
            self._add_line("- ", [*start, " ", body, *note])

    def _add_table(self, table: Table) -> None:
        self._start_block()
        rows = [table.header, *table.rows]
        cells = [[escape.last_literal(plain(cell)) for cell in row] for row in rows]
        widths = [max(_NARROWEST_COLUMN, *map(width, column)) for column in zip(*cells, strict=True)]
        figures = figure_columns(table)
        if not figures[-1]:
            widths[-1] = _NARROWEST_COLUMN  # the last column holds the long text, and padding it would wrap every line
        for number, row in enumerate(rows):
            targets = (span.target for span in row if isinstance(span, Link) and isinstance(span.target, EntryRef))
            self._anchor(next(targets, None))
            text = "|"
            for span, cell, columns, is_figure in zip(row, cells[number], widths, figures, strict=True):
                if isinstance(span, Link):
                    self._hotspot(len(text) + 1, cell, span)
                text += f" {padded(cell, columns, is_figure)} |"
            self.lines.append(text)
            if number == 0:
                self.lines.append("|" + "".join(map(_rule, widths, figures)))


def _rule(columns: int, is_figure: bool) -> str:
    return f" {'-' * (columns - 1)}: |" if is_figure else f" {'-' * columns} |"


def _with_strings_joined(spans: Iterable[Span]) -> list[Span]:
    """Adjacent strings are escaped as one, so that they cannot add up to syntax."""
    joined: list[Span] = []
    for is_string, run in groupby(spans, key=lambda span: not isinstance(span, Mono | Strong | Speech | Link)):
        adjacent = list(run)
        joined += ["".join(map(plain, adjacent))] if is_string else adjacent
    return joined


def _span(span: Span) -> str:
    if isinstance(span, Mono | Link):
        return escape.code(span.text)
    if isinstance(span, Speech):
        return escape.inline(plain(span))
    return f"**{escape.literal(span.text.strip())}**" if isinstance(span, Strong) else escape.literal(plain(span))
