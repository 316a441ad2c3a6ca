"""Renders a document's blocks and spans as HTML."""

import re
from collections.abc import Container, Iterable, Sequence

from pi_lsp.document import blocks as doc
from pi_lsp.document import words
from pi_lsp.render.html import code
from pi_lsp.render.html.chart import chart, share_bar
from pi_lsp.render.html.prose import prose, typed
from pi_lsp.render.html.tags import command, numbers, tag, text
from pi_lsp.render.plain import OUTCOME_CHARS, figure_columns, plain_text, simplify_blocks
from pi_lsp.session import EntryRef

_IMAGE_TYPES = ("image/png", "image/jpeg", "image/gif", "image/webp")
_BASE64 = re.compile(r"[A-Za-z0-9+/=\s]+")
_CODE_SPAN = re.compile(r"(?<![`\w])`([^`\n]++)`(?![`\w])")
_HEADING_OR_BOLD = re.compile(r"(?m)^#+ |\*\*")
_CHARS_AT_ONCE = 30_000
_BLOCKS_AT_ONCE = 400
_MARKDOWN_CHARS = 200_000
_DEEPEST_INDENT = 8
_LONGEST_UNBROKEN_CELL = 16  # a date with its time
_CLIPPED_CHARS = 160


class Html:
    """An HTML renderer. `opened` holds the keys of the folds whose bodies are rendered.

    If `opened` is None, the page is an offline file, which has every body and no commands.
    With `shows_code_spans`, `this` in a line of text is set as code. The reader shows every character instead.
    """

    def __init__(self, path: str = "", opened: Container[str] | None = None, *, shows_code_spans: bool = False) -> None:
        self._words = _with_code_spans if shows_code_spans else text
        self._path = path
        self._opened = opened or ()
        self.is_offline = opened is None

    def blocks(self, blocks: Sequence[doc.Block], key: str) -> str:
        """Render the blocks. `key` identifies their place, and names the folds that hold the rest of a long block."""
        if not self.is_offline and len(blocks) > _BLOCKS_AT_ONCE:
            rest = blocks[_BLOCKS_AT_ONCE:]
            blocks = [*blocks[:_BLOCKS_AT_ONCE], _more_fold(key, f"{len(rest):,} more", rest)]
        return "".join(self._block(block, f"{key}.{number}") for number, block in enumerate(blocks))

    def spans(self, spans: Iterable[doc.Span]) -> str:
        return "".join(map(self._span, spans))

    def _block(self, block: doc.Block, key: str) -> str:
        match block:
            case doc.Section():
                title = tag("h2", text(words.spaced(block.title, block.gist)))
                return tag("section", title + self.blocks(block.blocks, key))
            case doc.Line():
                return tag("p", self.spans(block.spans), "line")
            case doc.Item():
                return self._item(block, key)
            case doc.Prose() if len(block.text) <= _MARKDOWN_CHARS:
                if block.as_typed:
                    return tag("div", typed(plain_text(block)), "prose typed")
                return tag("div", prose(plain_text(block)), "prose")
            case doc.Prose():
                return self._text(doc.Output(plain_text(block)), key)
            case doc.Code() | doc.Diff() | doc.Output():
                return self._text(block, key)
            case doc.Picture():
                return _picture(block)
            case doc.Table():
                return self._table(block, key)
            case doc.Chart():
                return chart(block, self._link_to)
            case doc.Headlines():
                tiles = (tag("b", text(value)) + " " + text(caption) for value, caption in block.figures)
                return tag("div", "".join(tag("p", tile) for tile in tiles), "headlines")
            case doc.Box() if block.role is doc.Role.BUTTONS and self.is_offline:
                return ""
            case doc.Box() if block.role is doc.Role.LONG:
                return tag("div", self.blocks(block.blocks, key) + tag("button", "Show all", "link"), block.role)
            case doc.Box():
                return tag("div", self.blocks(block.blocks, key), block.role, data_entries=numbers(block.entries))
            case doc.Fold():
                return self._fold(block)
            case doc.SideBySide():
                sides = (tag("div", self.blocks(side, f"{key}.{number}")) for number, side in enumerate(block))
                return tag("div", "".join(sides), "sides")
            case doc.CallBlock():
                return self.blocks(list(simplify_blocks([block])), key)
            case doc.MessageBlock():
                return self.blocks([one for statement in block.statements for one in _statement_blocks(statement)], key)

    def _span(self, span: doc.Span) -> str:
        match span:
            case doc.Mono() if span.is_a_path:
                return tag("code", tag("bdi", text(span.text)), "path")
            case doc.Mono():
                return tag("code", text(span.text))
            case doc.Strong():
                return tag("strong", text(span.text))
            case doc.Faint():
                return tag("span", self._words(span.text), "faint", title=span.hint)
            case doc.Clipped():
                whole = words.gist(span.text, _CLIPPED_CHARS)
                return tag("span", text(whole), "clipped", title=whole if len(whole) > span.limit else "")
            case doc.Badge():
                return tag("span", text(span.text), f"badge {span.tone}", title=span.hint)
            case doc.Link() if isinstance(span.target, EntryRef) and not self.is_offline:
                hint = f"Open in the reader: {span.text}"
                return tag("button", text(span.label or span.text), "link", title=hint, **self._link_to(span.target))
            case doc.Link():
                return tag("span", text(span.label or span.text), title=span.text if span.label else "")
            case doc.TextOnly():
                return ""
            case doc.Jump():
                name = span.hint if len(span.text) == 1 else ""  # an arrow says nothing to a screen reader
                return tag("button", text(span.text), "link", title=span.hint, aria_label=name, data_jump=span.entry)
            case doc.Choice() if self.is_offline:
                return self._span(doc.Faint(span.text, span.hint)) if span.is_informative else ""
            case doc.Choice():
                payload = command("page" if span.command == "view" else span.command, self._path, span.arguments)
                css_class = "link" if span.is_informative else "choice"
                return tag("button", text(span.text), css_class, title=span.hint, data_command=payload)
            case _:
                return self._words(plain_text(span))

    def _link_to(self, target: EntryRef | int | None) -> dict[str, object]:
        if isinstance(target, int):
            return {"data_jump": target}
        if target is None or self.is_offline:
            return {}
        return {"data_command": command("page", target.path, {"entry": target.address})}

    def _item(self, item: doc.Item, key: str) -> str:
        inner = self.spans(item.spans)
        if item.outcome:
            inner += tag("div", self._outcome(item, key), "remark" if item.outcome_caveat else "answer")
        indents = tag("span", "", "indent") * min(item.depth, _DEEPEST_INDENT)
        return tag("div", indents + tag("div", inner), "item")

    def _outcome(self, item: doc.Item, key: str) -> str:
        start = words.gist(_HEADING_OR_BOLD.sub("", item.outcome), OUTCOME_CHARS)
        spans = [f"{item.outcome_caveat.capitalize()}: " if item.outcome_caveat else "", start]
        if start == item.outcome:
            return tag("p", self.spans(spans))
        return self._fold(doc.Fold(doc.Role.PLAIN, key, spans, doc.lazy_body(doc.Prose(item.outcome))))

    def _fold(self, fold: doc.Fold) -> str:
        summary = tag("span", self.spans(fold.spans), "gist")
        if fold.reason:
            summary += tag("span", text(fold.reason), "reason")
        if fold.choices and not self.is_offline:
            summary += tag("span", self.spans(fold.choices), "retries")
        is_deferred = callable(fold.body) and not self.is_offline and fold.key not in self._opened
        body = tag("div", "" if is_deferred else self.blocks(fold.blocks, fold.key), "body")
        attributes = {"data_fold": fold.key, "data_entries": numbers(fold.entries), "data_deferred": is_deferred}
        return tag("details", tag("summary", summary) + body, fold.role, **attributes)

    def _text(self, block: doc.Code | doc.Diff | doc.Output, key: str) -> str:
        if isinstance(block, doc.Diff) and block.marks:
            return code.diff(words.cut(block.text, block.limit), block.marks)
        whole = block.text if isinstance(block, doc.Output) else plain_text(block)
        limit = _CHARS_AT_ONCE << key.count("+")  # each nested "more" fold shows twice as much
        start, rest = (whole, "") if self.is_offline else _split(whole, limit)
        match block:
            case doc.Code() if self.is_offline:
                return code.code_to_colour_later(start, block.language)
            case doc.Code():
                return code.code(start, block.language) + self._rest_of_text(key, doc.Code(rest, block.language))
            case doc.Diff():
                return code.diff(start) + self._rest_of_text(key, doc.Diff(rest))
            case doc.Output():
                return code.output(start) + self._rest_of_text(key, doc.Output(rest))

    def _rest_of_text(self, key: str, rest: doc.Code | doc.Diff | doc.Output) -> str:
        if not rest.text:
            return ""
        return self._fold(_more_fold(key, words.count(words.line_count(rest.text), "more line"), [rest]))

    def _table(self, table: doc.Table, key: str) -> str:
        count = len(table.rows) if self.is_offline else table.leading_rows or _BLOCKS_AT_ONCE
        figures = figure_columns(table)
        is_wordy = figures.count(False) > 1
        has_bars = [any(map(_share_of, column)) for column in zip(table.header, *table.rows[:count], strict=True)]

        def row(name: str, cells: Sequence[doc.Span]) -> str:
            html = ""
            for cell, heading, is_figure, has_bar in zip(cells, table.header, figures, has_bars, strict=True):
                is_short = isinstance(cell, str) and len(cell) <= _LONGEST_UNBROKEN_CELL
                classes = "figure" if is_figure else "short" if is_short else ""
                is_labelled = is_wordy and is_figure and bool(plain_text(cell))
                html += tag(name, self._span(cell), classes, data_heading=is_labelled and heading)
                if has_bar:
                    html += tag("td", share_bar(_share_of(cell)), "share")
            return tag("tr", html)

        body = "".join(row("td", cells) for cells in table.rows[:count])
        whole = tag("table", tag("thead", row("th", table.header)) + tag("tbody", body))
        shown = tag("div", whole, "table wordy" if is_wordy else "table")
        if rest := table.rows[count:]:
            shown += self._fold(_more_fold(key, words.count(len(rest), "more row"), [doc.Table(table.header, rest)]))
        return shown


def _with_code_spans(sentence: str) -> str:
    return _CODE_SPAN.sub(r"<code>\1</code>", text(sentence))


def _share_of(cell: doc.Span) -> float:
    return cell.share if isinstance(cell, doc.Figure) else 0


def _more_fold(key: str, name: str, blocks: Sequence[doc.Block]) -> doc.Fold:
    return doc.Fold(doc.Role.REST, f"{key}+", [name], doc.lazy_body(*blocks))


def _split(whole: str, size: int) -> tuple[str, str]:
    if len(whole) <= size:
        return whole, ""
    end = whole.rfind("\n", size // 2, size) + 1 or size
    return whole[:end], whole[end:]


def _picture(picture: doc.Picture) -> str:
    if picture.media_type not in _IMAGE_TYPES or not _BASE64.fullmatch(picture.base64):
        return tag("p", text(f"An image ({picture.media_type or 'of unknown type'}) is not shown."), "line faint")
    return f'<img src="data:{picture.media_type};base64,{picture.base64}" alt="An image stored in the session">'


def _statement_blocks(statement: doc.Statement) -> list[doc.Block]:
    kind, body, note = statement.kind, statement.body, statement.note
    if isinstance(body, doc.Prose | doc.Code):
        return [doc.line(doc.Strong(kind), f" {note}"), body]
    return [doc.line(doc.Strong(kind), " ", body, f" {note}")]
