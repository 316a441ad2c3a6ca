"""Renders a document as Markdown, with a map from its lines back to the entries that they show."""

import re
from collections.abc import Iterable
from itertools import groupby
from typing import NamedTuple

from pi_lsp.document import blocks as doc
from pi_lsp.document.words import gist, printable
from pi_lsp.render import escape
from pi_lsp.render.chart import draw
from pi_lsp.render.plain import display_width, figure_columns, padded, plain_text, simplify_blocks
from pi_lsp.session import EntryRef

_NARROWEST_COLUMN = 3
_SPANS_WITH_MARKUP = (doc.Mono, doc.Strong, doc.InlineProse, doc.Link)
_MENTION = r"(?<![\w/])@\w(?:[\w/.-]*\w)?|(?<![\w/.-])[\w/.-]*+#\d++\b|https?://[^\s`]{1,200}?/(?:issues|pull)/\d++"
_WOULD_SWALLOW_A_BACKTICK = re.compile(f"`$|{escape.LINKABLE.pattern}")
"""Right after a code span or an address, a backtick opens no code, and what it should protect would be live."""


class Anchor(NamedTuple):
    """An anchor says that the lines up to the next anchor show `target`. `level` is 0 except on a heading."""

    line: int
    target: EntryRef | None
    title: str = ""
    level: int = 0


class Hotspot(NamedTuple):
    """A hotspot is a range of columns in one line that links to `target`."""

    line: int
    start: int
    end: int
    target: EntryRef | doc.TranscriptPageLink


class Markdown:
    """A document rendered as lines of Markdown, with their anchors and hotspots."""

    def __init__(self, document: doc.Document, *, verbatim: bool = False, for_a_pull_request: bool = False) -> None:
        """`verbatim` is for Markdown that is read as source. Session text is then put into code, and never escaped.

        In a pull request, a quoted `@name` would notify someone and "fixes #12" would close an issue, unless in code.
        """
        self._for_a_pull_request = for_a_pull_request
        self._verbatim = verbatim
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

    def _add_all(self, blocks: Iterable[doc.Block], level: int) -> None:
        for block in simplify_blocks(blocks):
            match block:
                case doc.Section():
                    self._add_heading(f"{block.title} {block.gist}".strip(), level, block.target)
                    self._add_all(block.blocks, level + 1)
                case doc.Line():
                    self._start_block()
                    if block.target:
                        self._anchor(block.target)
                    self._add_line("", block.spans)
                case doc.Item():
                    self._start_block(is_item=True)
                    self._anchor(block.target)
                    self._add_line("  " * block.depth + "- ", block.spans)
                case doc.Prose() | doc.Code() | doc.Diff() | doc.Chart():
                    self._add_text(block)
                case doc.Table():
                    self._add_table(block)
                case doc.MessageBlock():
                    for statement in block.statements:
                        self._add_statement(block, statement)

    def _start_block(self, *, is_item: bool = False) -> None:
        if self.lines and not (self._in_list and is_item):
            self.lines.append("")
        self._in_list = is_item

    def _anchor(self, target: EntryRef | None, title: str = "", level: int = 0) -> None:
        self.anchors.append(Anchor(len(self.lines), target, title, level))

    def _hotspot(self, start: int, text: str, span: doc.Span) -> None:
        if isinstance(span, doc.Link) and span.target:
            self.hotspots.append(Hotspot(len(self.lines), start, start + len(text), span.target))

    def _add_heading(self, title: str, level: int, target: EntryRef | None) -> None:
        self._start_block()
        self._anchor(target, gist(title, 120), level)
        self.lines.append(f"{'#' * level} {self._fitted(title, escape.literal(title))}")

    def _add_text(self, block: doc.Prose | doc.Code | doc.Diff | doc.Chart) -> None:
        self._start_block()
        match block:
            case doc.Prose():
                text = (escape.verbatim_prose if self._verbatim else escape.prose)(plain_text(block))
            case doc.Code():
                text = escape.fenced(plain_text(block), block.language)
            case doc.Diff():
                text = escape.fenced(plain_text(block), "diff")
            case doc.Chart():
                text = escape.fenced(draw(block))
        self.lines += text.split("\n")

    def _add_line(self, prefix: str, spans: Iterable[doc.Span]) -> None:
        text = prefix
        spans = _with_strings_joined(spans)
        if self._for_a_pull_request:
            spans = [piece for span in spans for piece in _with_mentions_as_code(span)]
        for number, span in enumerate(spans, 1):
            piece = self._span(span, is_last=number == len(spans))
            if text == prefix:
                guarded = escape.line_start(piece)
                piece = escape.as_code(piece.lstrip()) if self._verbatim and guarded != piece.lstrip() else guarded
            elif "`" in piece.partition(" ")[0] and _WOULD_SWALLOW_A_BACKTICK.search(text.rpartition(" ")[2]):
                text += " "
            self._hotspot(len(text), piece, span)
            text += piece
        self.lines.append(text)

    def _span(self, span: doc.Span, *, is_last: bool) -> str:
        text = plain_text(span)
        if isinstance(span, doc.Mono | doc.Link):
            return (escape.verbatim_code if self._verbatim else escape.code)(span.text)
        if isinstance(span, doc.InlineProse):
            return self._fitted(text, escape.inline(text))
        if isinstance(span, doc.Strong):
            return f"**{self._fitted(text.strip(), escape.literal(text.strip()))}**"
        return self._fitted(text, escape.last_literal(text) if is_last else escape.literal(text))

    def _fitted(self, text: str, escaped: str) -> str:
        return escape.verbatim_span(text, escaped) if self._verbatim else escaped

    def _add_statement(self, message: doc.MessageBlock, statement: doc.Statement) -> None:
        kind = f"✗ {statement.kind}" if statement.failed else statement.kind
        mark = "~" if message.abandoned else ""
        body = statement.body
        prefix = mark if self._verbatim else ""  # there, a span would put it into code
        start: list[doc.Span] = [
            mark.removeprefix(prefix),
            doc.link_to(message.target),
            f" {message.time} ",
            doc.Strong(kind),
        ]
        note = [f" {statement.note}"] if statement.note else []
        self._start_block(is_item=not isinstance(body, doc.Prose | doc.Code))
        self._anchor(message.target, gist(f"{mark}{kind}: {plain_text(body)[:400] or statement.note}", 80))
        if isinstance(body, doc.Prose | doc.Code):
            self._add_line(prefix, [*start, *note])
            self._add_text(body)
        else:
            self._add_line(f"- {prefix}", [*start, " ", body, *note])

    def _add_table(self, table: doc.Table) -> None:
        self._start_block()
        rows = [table.header, *table.rows]
        texts = [[printable(plain_text(cell)).replace("\n", " ") for cell in row] for row in rows]
        cells = [list(map(escape.last_literal, row)) for row in texts]
        fence = []
        if self._verbatim and cells != texts:  # a code span would not do, since a `|` ends a cell even there
            cells, fence = texts, [escape.fence_for(" ".join(map(" ".join, texts)))]
        self.lines += [f"{ticks}text" for ticks in fence]
        widths = [max(_NARROWEST_COLUMN, *map(display_width, column)) for column in zip(*cells, strict=True)]
        figures = figure_columns(table)
        if not figures[-1]:
            widths[-1] = _NARROWEST_COLUMN  # the last column holds the long text, and padding it would wrap every line
        for number, row in enumerate(rows):
            targets = (span.target for span in row if isinstance(span, doc.Link) and isinstance(span.target, EntryRef))
            self._anchor(next(targets, None))
            text = "|"
            for span, cell, columns, is_figure in zip(row, cells[number], widths, figures, strict=True):
                self._hotspot(len(text) + 1, cell, span)
                text += f" {padded(cell, columns, is_figure)} |"
            self.lines.append(text)
            if number == 0:
                self.lines.append("|" + "".join(map(_rule, widths, figures)))
        self.lines += fence


def _rule(columns: int, is_figure: bool) -> str:
    return f" {'-' * (columns - 1)}: |" if is_figure else f" {'-' * columns} |"


def _with_mentions_as_code(span: doc.Span) -> list[doc.Span]:
    """Prose is then shown as plain text, except for its own code spans."""
    if not isinstance(span, str | doc.InlineProse):
        return [span]
    pattern = f"({_MENTION})" if isinstance(span, str) else f"(`[^`]+`|{_MENTION})"
    pieces = re.split(pattern, plain_text(span))
    if isinstance(span, doc.InlineProse):
        pieces[::2] = (piece.replace("**", "") for piece in pieces[::2])
    return [doc.Mono(text.strip("`")) if number % 2 else text for number, text in enumerate(pieces) if text]


def _with_strings_joined(spans: Iterable[doc.Span]) -> list[doc.Span]:
    """Join adjacent strings before they are escaped, so that their pieces cannot add up to Markdown syntax."""
    joined: list[doc.Span] = []
    for has_markup, run in groupby(spans, key=lambda span: isinstance(span, _SPANS_WITH_MARKUP)):
        adjacent = list(run)
        joined += adjacent if has_markup else ["".join(map(plain_text, adjacent))]
    return joined
