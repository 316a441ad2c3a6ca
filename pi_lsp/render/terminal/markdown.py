"""Lays out Markdown with rich. Only the text and basic styles are kept, so rich can emit no control sequence."""

from functools import cache
from typing import ClassVar

from markdown_it import MarkdownIt
from markdown_it.token import Token
from rich.console import Console, ConsoleOptions, RenderResult
from rich.markdown import Heading, Markdown, MarkdownElement, TableElement, TextElement
from rich.segment import Segment
from rich.style import Style
from rich.table import Table
from rich.theme import Theme

from pi_lsp.base.patterns import lazy_regex
from pi_lsp.render.terminal.code import code_rows
from pi_lsp.render.terminal.fitting import wrapped_text
from pi_lsp.render.terminal.styled_text import FAINT, Row, StyledText, lines_of, spaces, stripped, text_of, with_margin

# Syntax that would hide or change text is left as it was typed: tags, link targets, entities and backslashes.
_LEFT_AS_TYPED = ("html_block", "html_inline", "link", "image", "autolink", "reference", "entity", "escape")
_PARSER = MarkdownIt().enable(["table", "strikethrough"]).disable(_LEFT_AS_TYPED)
_THEME = {
    "markdown.code": "cyan",
    "markdown.block_quote": "italic",
    "markdown.h1": "bold underline magenta",
    **{f"markdown.h{level}": "bold magenta" for level in range(2, 7)},
    "markdown.hr": "dim",
    "markdown.item.bullet": "dim",
    "markdown.item.number": "dim",
    "markdown.table.border": "dim",
    "markdown.table.header": "bold",
}
_CONSOLE = Console(theme=Theme(_THEME), markup=False, emoji=False, highlight=False, legacy_windows=False)
_ATTRIBUTES = {"bold": "1", "dim": "2", "italic": "3", "underline": "4", "strike": "9"}
_CODE_INDENT = 2
_WITHIN_A_WORD = lazy_regex(r"[A-Za-z0-9/]\Z")


def markdown_rows(text: str, columns: int, *, coloured: bool) -> list[Row] | None:
    """Return None if text would be lost, as happens with deeply nested lists or a table row with extra cells."""
    source = "\n".join(lines_of(text))
    lines = _CONSOLE.render_lines(_Prose(source, coloured), _CONSOLE.options.update(width=columns), pad=False)
    rows = [stripped([StyledText(segment.text, _sgr(segment.style)) for segment in line]) for line in lines]
    filled = [index for index, row in enumerate(rows) if row]
    rows = rows[filled[0] : filled[-1] + 1] if filled else []  # without blank rows at either end
    return rows if sum(_letters_in(text_of(row)) for row in rows) >= _letters_in(source) else None


def _letters_in(text: str) -> int:
    return sum(map(str.isalnum, text))


@cache
def _sgr(style: Style | None) -> str:
    if style is None:
        return ""
    codes = [code for name, code in _ATTRIBUTES.items() if getattr(style, name)]
    return ";".join([*codes, *(style.color.get_ansi_codes() if style.color else ())])


@cache
def _rich_style(sgr: str) -> Style:
    names = {code: name for name, code in _ATTRIBUTES.items()}
    return Style.parse(" ".join(names.get(code) or f"color({int(code) % 10})" for code in sgr.split(";") if code))


class _LeftHeading(Heading):
    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        yield self.text


class _FoldingTable(TableElement):
    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        for table in super().__rich_console__(console, options):
            if isinstance(table, Table):
                table.show_edge = False
                for column in table.columns:
                    column.overflow = "fold"
            yield table


class _CodeBlock(TextElement):
    """A code block that looks like code outside Markdown, with the name of its language above it."""

    def __init__(self, info: str, source: str) -> None:
        self._info = info
        self._source = source

    @classmethod
    def create(cls, markdown: Markdown, token: Token) -> "_CodeBlock":
        return cls(token.info.strip(), token.content)

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        label = wrapped_text(self._info, FAINT, options.max_width) if self._info else ()
        code = code_rows(self._source, self._info.partition(" ")[0], options.max_width - _CODE_INDENT)
        for row in (*label, *with_margin(spaces(_CODE_INDENT), code)):
            yield from (Segment(text, _rich_style(style)) for text, style in row)
            yield Segment.line()


class _Prose(Markdown):
    elements: ClassVar[dict[str, type[MarkdownElement]]] = Markdown.elements | {
        "heading_open": _LeftHeading,
        "table_open": _FoldingTable,
        "fence": _CodeBlock,
        "code_block": _CodeBlock,
    }

    def __init__(self, source: str, coloured: bool) -> None:
        super().__init__("", hyperlinks=False)
        self.parsed = _PARSER.parse(source)
        for block in self.parsed:
            tokens = block.children or []
            _keep_marks_within_words(tokens)
            for token in tokens:
                if token.type == "softbreak":
                    token.type = "hardbreak"  # people end their lines on purpose
                elif token.type == "code_inline" and not coloured:
                    token.content = f"`{token.content}`"


def _keep_marks_within_words(tokens: list[Token]) -> None:
    """Turn emphasis marks back into text in cases such as `__init__.py`, `src/*/lib/*/a` and `2*3*4`."""
    literal_stack: list[bool] = []
    for index, token in enumerate(tokens):
        if token.nesting > 0:
            before = tokens[index - 1].content if index else ""
            literal_stack.append(token.markup == "__" or bool(_WITHIN_A_WORD.search(before)))
        if token.nesting and literal_stack[-1]:
            tokens[index] = Token("text", "", 0, content=token.markup)
        if token.nesting < 0:
            literal_stack.pop()
