"""Blocks as HTML."""

import re
from collections.abc import Container, Iterable, Sequence

from pi_lsp.document import words
from pi_lsp.document.blocks import (
    Badge,
    Block,
    Box,
    CallBlock,
    Chart,
    Choice,
    Code,
    Diff,
    Faint,
    Figure,
    Fold,
    Headlines,
    Item,
    Jump,
    Line,
    Link,
    MessageBlock,
    Mono,
    Output,
    Picture,
    Prose,
    Role,
    Section,
    SideBySide,
    Span,
    Strong,
    Table,
    TextOnly,
    later,
    line,
)
from pi_lsp.render.html import code
from pi_lsp.render.html.chart import chart, share_bar
from pi_lsp.render.html.prose import prose
from pi_lsp.render.html.tags import command, numbers, tag, text
from pi_lsp.render.plain import OUTCOME_CHARS, figure_columns, plain, simplified
from pi_lsp.session.reference import EntryRef

_IMAGE_TYPES = ("image/png", "image/jpeg", "image/gif", "image/webp")
_BASE64 = re.compile(r"[A-Za-z0-9+/=\s]+")
_CHARS_AT_ONCE = 30_000
_BLOCKS_AT_ONCE = 400
_MARKDOWN_CHARS = 200_000
_DEEPEST_INDENT = 8


class Html:
    def __init__(self, path: str = "", opened: Container[str] | None = None) -> None:
        """`opened` are the folds whose bodies are wanted. None means an offline file: all of them, and no commands."""
        self._path = path
        self._opened = opened

    @property
    def is_offline(self) -> bool:
        return self._opened is None

    def blocks(self, blocks: Sequence[Block], key: str) -> str:
        """`key` names the place, for the folds that hold the rest of whatever is long."""
        if not self.is_offline and len(blocks) > _BLOCKS_AT_ONCE:
            rest = blocks[_BLOCKS_AT_ONCE:]
            blocks = [*blocks[:_BLOCKS_AT_ONCE], _rest(key, f"{len(rest):,} more", rest)]
        return "".join(self._block(block, f"{key}.{number}") for number, block in enumerate(blocks))

    def spans(self, spans: Iterable[Span]) -> str:
        return "".join(map(self._span, spans))

    def _block(self, block: Block, key: str) -> str:
        match block:
            case Section():
                title = tag("h2", text(words.spaced(block.title, block.gist)))
                return tag("section", title + self.blocks(block.blocks, key))
            case Line():
                return tag("p", self.spans(block.spans), "line")
            case Item():
                return self._item(block, key)
            case Prose() if len(block.text) <= _MARKDOWN_CHARS:
                return tag("div", prose(plain(block)), "prose")
            case Prose():
                return self._text(Output(plain(block)), key)
            case Code() | Diff() | Output():
                return self._text(block, key)
            case Picture():
                return _picture(block)
            case Table():
                return self._table(block, key)
            case Chart():
                return chart(block, self._leading)
            case Headlines():
                tiles = (tag("b", text(value)) + " " + text(caption) for value, caption in block.figures)
                return tag("div", "".join(tag("p", tile) for tile in tiles), "headlines")
            case Box() if block.role is Role.BUTTONS and self.is_offline:
                return ""
            case Box() if block.role is Role.LONG:
                return tag("div", self.blocks(block.blocks, key) + tag("button", "Show all", "link"), block.role)
            case Box():
                return tag("div", self.blocks(block.blocks, key), block.role, data_entries=numbers(block.entries))
            case Fold():
                return self._fold(block)
            case SideBySide():
                sides = (tag("div", self.blocks(side, f"{key}.{number}")) for number, side in enumerate(block))
                return tag("div", "".join(sides), "sides")
            case CallBlock():
                return self.blocks(list(simplified([block])), key)
            case MessageBlock():
                return self.blocks([one for statement in block.statements for one in _stated(*statement[:3])], key)

    def _span(self, span: Span) -> str:
        match span:
            case Mono() if span.is_a_path:
                return tag("code", tag("bdi", text(span.text)), "path")
            case Mono():
                return tag("code", text(span.text))
            case Strong():
                return tag("strong", text(span.text))
            case Faint():
                return tag("span", text(span.text), "faint", title=span.hint)
            case Badge():
                return tag("span", text(span.text), f"badge {span.tone}", title=span.hint)
            case Link() if isinstance(span.target, EntryRef) and not self.is_offline:
                hint = f"Open in the reader: {span.text}"
                return tag("button", text(span.label or span.text), "link", title=hint, **self._leading(span.target))
            case Link():
                return tag("span", text(span.label or span.text), title=span.text if span.label else "")
            case TextOnly():
                return ""
            case Jump():
                name = span.hint if len(span.text) == 1 else ""  # an arrow says nothing to a screen reader
                return tag("button", text(span.text), "link", title=span.hint, aria_label=name, data_jump=span.entry)
            case Choice() if self.is_offline:
                return self._span(Faint(span.text, span.hint)) if span.is_fact else ""
            case Choice():
                sent = command("page" if span.command == "view" else span.command, self._path, span.arguments)
                look = "link" if span.is_fact else "choice"
                return tag("button", text(span.text), look, title=span.hint, data_command=sent)
            case _:
                return text(plain(span))

    def _leading(self, target: EntryRef | int | None) -> dict[str, object]:
        if isinstance(target, int):
            return {"data_jump": target}
        if target is None or self.is_offline:
            return {}
        return {"data_command": command("page", target.path, {"entry": target.address})}

    def _item(self, item: Item, key: str) -> str:
        inner = self.spans(item.spans)
        if item.outcome:
            start = [words.gist(item.outcome, OUTCOME_CHARS)]
            inner += self._fold(Fold(Role.PLAIN, key, start, later(Prose(item.outcome))))
        indents = tag("span", "", "indent") * min(item.depth, _DEEPEST_INDENT)
        return tag("div", indents + tag("div", inner), "item")

    def _fold(self, fold: Fold) -> str:
        summary = tag("span", self.spans(fold.spans), "gist")
        if fold.reason:
            summary += tag("span", text(fold.reason), "reason")
        if fold.choices and not self.is_offline:
            summary += tag("span", self.spans(fold.choices), "retries")
        is_deferred = callable(fold.body) and self._opened is not None and fold.key not in self._opened
        body = tag("div", "" if is_deferred else self.blocks(fold.blocks, fold.key), "body")
        marks = {"data_fold": fold.key, "data_entries": numbers(fold.entries), "data_deferred": is_deferred}
        return tag("details", tag("summary", summary) + body, fold.role, **marks)

    def _text(self, block: Code | Diff | Output, key: str) -> str:
        whole = block.text if isinstance(block, Output) else plain(block)
        start, rest = (whole, "") if self.is_offline else _split(whole, _CHARS_AT_ONCE << key.count("+"))
        match block:
            case Code():
                shown, later = code.code(start, block.language), Code(rest, block.language)
                return shown + self._rest_of_text(key, later)
            case Diff():
                return code.diff(start) + self._rest_of_text(key, Diff(rest))
            case Output():
                return code.output(start) + self._rest_of_text(key, Output(rest))

    def _rest_of_text(self, key: str, rest: Code | Diff | Output) -> str:
        if not rest.text:
            return ""
        return self._fold(_rest(key, words.count(words.line_count(rest.text), "more line"), [rest]))

    def _table(self, table: Table, key: str) -> str:
        count = len(table.rows) if self.is_offline else table.leading_rows or _BLOCKS_AT_ONCE
        figures = figure_columns(table)
        has_bars = [any(map(_share_of, column)) for column in zip(table.header, *table.rows[:count], strict=True)]

        def row(name: str, cells: Sequence[Span]) -> str:
            written = ""
            for cell, is_figure, has_bar in zip(cells, figures, has_bars, strict=True):
                written += tag(name, self._span(cell), "figure" if is_figure else "")
                if has_bar:
                    written += tag("td", share_bar(_share_of(cell)), "share")
            return tag("tr", written)

        body = "".join(row("td", cells) for cells in table.rows[:count])
        shown = tag("div", tag("table", tag("thead", row("th", table.header)) + tag("tbody", body)), "table")
        if rest := table.rows[count:]:
            shown += self._fold(_rest(key, words.count(len(rest), "more row"), [Table(table.header, rest)]))
        return shown


def _share_of(cell: Span) -> float:
    return cell.share if isinstance(cell, Figure) else 0


def _rest(key: str, name: str, blocks: Sequence[Block]) -> Fold:
    return Fold(Role.REST, f"{key}+", [name], later(*blocks))


def _split(whole: str, size: int) -> tuple[str, str]:
    if len(whole) <= size:
        return whole, ""
    end = whole.rfind("\n", size // 2, size) + 1 or size
    return whole[:end], whole[end:]


def _picture(picture: Picture) -> str:
    if picture.media_type not in _IMAGE_TYPES or not _BASE64.fullmatch(picture.base64):
        return tag("p", text(f"An image ({picture.media_type or 'of unknown type'}) is not shown."), "line faint")
    return f'<img src="data:{picture.media_type};base64,{picture.base64}" alt="An image stored in the session">'


def _stated(kind: str, body: Span | Prose | Code, note: str) -> list[Block]:
    if isinstance(body, Prose | Code):
        return [line(Strong(kind), f" {note}"), body]
    return [line(Strong(kind), " ", body, f" {note}")]
