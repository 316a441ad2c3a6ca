"""Renders source code, diffs and coloured terminal output as HTML. Colours are classes, so they follow the theme."""

import os
from collections.abc import Sequence
from functools import cache
from itertools import groupby
from typing import TYPE_CHECKING

from pi_lsp.base.escapes import with_colours_only
from pi_lsp.document.blocks import DiffMark
from pi_lsp.document.words import printable
from pi_lsp.render.html.tags import tag, text

if TYPE_CHECKING:
    from pygments.formatters.html import HtmlFormatter
    from rich.style import Style

_DIFF_LANGUAGES = ("diff", "patch")
_LINE_CLASSES = {"+": "added", "-": "removed", "@": "hunk"}


def code(source: str, language: str) -> str:
    if language in _DIFF_LANGUAGES:
        return diff(source)
    source = printable(source).rstrip("\n")
    return tag("pre", tag("code", _highlighted(source, language) if language else text(source)), "code")


def code_to_colour_later(source: str, language: str) -> str:
    """Render code that `colours.js` colours if the user opens it."""
    if language in _DIFF_LANGUAGES:
        return diff(source)
    return tag("pre", tag("code", text(source).rstrip("\n"), data_language=language.lower()), "code")


def diff(source: str, marks: Sequence[DiffMark] = ()) -> str:
    labels = {mark.first_row: mark.label for mark in marks}
    marked = {mark.first_row + offset for mark in marks for offset in range(mark.rows)}
    lines = printable(source).rstrip("\n").split("\n")
    runs = [list(run) for _, run in groupby(lines, key=lambda line: line[:1])]
    rows: list[str] = []
    for position, run in enumerate(runs):
        sign = run[0][:1]
        others = _counterparts(runs, position)
        for number, line in enumerate(run):
            inner = _with_change_marked(line, others[number]) if others else text(line)
            classes = "marked" if len(rows) in marked else _LINE_CLASSES.get(sign, "")
            rows.append(tag("span", f"{inner}\n", classes, data_label=labels.get(len(rows))))
    return tag("pre", "".join(rows), "diff")


def output(source: str) -> str:
    source = source.rstrip("\n")
    return tag("pre", tag("samp", _coloured(source) if "\x1b" in source else text(source)), "output")


def _highlighted(source: str, language: str) -> str:
    from pygments import highlight  # slow to import, and many pages show no code

    from pi_lsp.render.lexers import lexer_for

    lexer = lexer_for(source, language)
    return highlight(source, lexer, _formatter()).removesuffix("\n") if lexer else text(source)


@cache
def _formatter() -> "HtmlFormatter[str]":
    from pygments.formatters.html import HtmlFormatter

    return HtmlFormatter(nowrap=True)


def _counterparts(runs: list[list[str]], position: int) -> list[str]:
    """Return the lines that a run replaces or is replaced by, if both runs have the same length."""
    sign = runs[position][0][:1]
    other = position + 1 if sign == "-" else position - 1
    if not 0 <= other < len(runs) or {sign, runs[other][0][:1]} != {"+", "-"}:
        return []
    return runs[other] if len(runs[other]) == len(runs[position]) else []


def _with_change_marked(line: str, other: str) -> str:
    start = 1 + _common_prefix_length(line[1:], other[1:])
    end = len(line) - _common_prefix_length(line[start:][::-1], other[start:][::-1])
    if not (line[1:start] + line[end:]).strip():
        return text(line)  # the whole line changed
    return text(line[:start]) + tag("b", text(line[start:end])) + text(line[end:])


def _common_prefix_length(one: str, other: str) -> int:
    return len(os.path.commonprefix([one, other]))  # noqa: RUF071 - these are not paths


def _coloured(source: str) -> str:
    from rich.ansi import AnsiDecoder  # rich is slow to import, and most output has no colours

    decoder = AnsiDecoder()
    lines = []
    for line in with_colours_only(source).replace("\r\n", "\n").replace("\r", "\n").split("\n"):
        decoded = decoder.decode_line(line)
        pieces = []
        position = 0
        for start, end, style in decoded.spans:
            classes = "" if isinstance(style, str) else _classes(style)
            pieces += [text(decoded.plain[position:start]), tag("span", text(decoded.plain[start:end]), classes)]
            position = end
        lines.append("".join(pieces) + text(decoded.plain[position:]))
    return "\n".join(lines)


def _classes(style: "Style") -> str:
    """Return the CSS classes of a style. Each colour is mapped to the nearest of the eight that a theme defines."""
    from rich.color import ColorSystem

    classes = [name for name in ("bold", "dim", "italic", "underline") if getattr(style, name)]
    for prefix, colour in (("fg", style.color), ("bg", style.bgcolor)):
        if colour and (number := colour.downgrade(ColorSystem.STANDARD).number) is not None:
            classes.append(f"{prefix}{number % 8}")
    return " ".join(classes)
