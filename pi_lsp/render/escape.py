"""Escapes session text for Markdown, so that it stays readable but loads no image, runs nothing and closes no fence.

The rule is that outside code, `<` never starts a tag or an autolink, and `]` is never followed by `(` or `:`. It does
not rely on a backslash before the first character, because a renderer's automatic links can swallow that backslash.

A bare web or mail address stays as it is, though a renderer may link it. Such a link shows where it leads and runs no
command, and an escape within it would spoil it for whoever reads or copies the Markdown as text.

Where the Markdown's source is what a person reads and copies, an escape would spoil a command. The `verbatim_…`
functions add no character within the text. They put it into a code span or a fence if it would need an escape.
"""

import re
from collections.abc import Callable, Iterator
from itertools import groupby
from typing import NamedTuple

from pi_lsp.document.words import printable

_MAILBOX = r"\w.!#$%&'*+/=?^`{|}~-"
# An address in angle brackets can start with nearly any sign, and can end in the piece of the line that comes next.
_ACTIVE = re.compile(rf"<(?=[A-Za-z/!?]|[\\{_MAILBOX}]*+@|[{_MAILBOX}]*+\Z)|\][(:]|!\[")
_ACTIVE_ESCAPES = {"<": "&lt;", "](": "]\\(", "]:": "]\\:", "![": "!\\["}
_SYNTAX = re.compile(r"[`$]|\\(?=[!-/:-@\[-`{-~]|$)|&(?=#?\w+;)")
_EMPHASIS = re.compile(r"[*|]|~(?=~)|(?<![^\W_])_|_(?![^\W_])")
_CODE_SPAN = re.compile(r"(?<!`)(`[^`]+`)(?!`)")
LINKABLE = re.compile(r"://|www\.|mailto:")
_FENCE = re.compile(r"[ \t]*+(`{3,}+|~{3,}+)([^`]*+)")
_STRUCTURE = re.compile(r"^(?:[ \t>*+\-\d.)]*+(?=#|~~~)|[ \t>]*+(?==++$|-++$))")
_SUBHEADING = re.compile(r"^#{2,6} +([^*]*[^*\s])[ \t]*$")
_RENDERED_LANGUAGES = ("mermaid", "math")
_LIST_MARKER = re.compile(r"^(\s*\d*)([#>+.)=~-])(?=[\s#=~-]|$)")


class _Piece(NamedTuple):
    """The lines between two fences of prose, or those inside one. Only the latter have a language, which can be ""."""

    lines: list[str]
    language: str | None


def literal(text: str) -> str:
    """Escape text within a line so that it is shown exactly as it is."""
    return _EMPHASIS.sub(r"\\\g<0>", _escape_syntax(printable(text).replace("\n", " ")))


def last_literal(text: str) -> str:
    """Escape the last text of a line or a cell. A single price there cannot open a formula, so it keeps its `$`."""
    escaped = literal(text)
    return re.sub(r"\\\$(?=\d)", "$", escaped) if text.count("$") == 1 else escaped


def inline(text: str) -> str:
    """Escape prose within a line, but keep its own code spans and emphasis."""
    return _inline([printable(text).replace("\n", " ")])[0]


def line_start(markdown: str) -> str:
    """Keep the start of a line from opening a heading, a list or a quote."""
    return _LIST_MARKER.sub(r"\1\\\2", markdown.lstrip())


def code(text: str) -> str:
    # To some renderers, three backticks at the start of a line could pass for a fence.
    return literal(text) if _longest_backtick_run(printable(text)) > 1 else verbatim_code(text)


def fenced(text: str, language: str = "text") -> str:
    text = printable(text)
    fence = fence_for(text)
    if language in _RENDERED_LANGUAGES or not re.fullmatch(r"[\w+-]{1,20}", language):
        language = "text"
    return f"{fence}{language}\n{text.rstrip(chr(10))}\n{fence}"


def fence_for(text: str) -> str:
    return "`" * max(3, _longest_backtick_run(text) + 1)


def prose(text: str) -> str:
    """Escape prose, but keep its lists, emphasis, tables and code. Its headings stay out of the page's outline."""
    return _around_fences(text, _escape_paragraphs)


def verbatim_prose(text: str) -> str:
    return _around_fences(text, _verbatim_paragraphs)


def verbatim_code(text: str) -> str:
    text = printable(text).replace("\n", " ")
    ticks = "`" * (_longest_backtick_run(text) + 1)
    padding = " " if "`" in text else ""
    return f"{ticks}{padding}{text}{padding}{ticks}" if text.strip() else ""


def verbatim_span(text: str, escaped: str) -> str:
    """Return the text as it is if that is harmless, as its own code spans and emphasis are, and otherwise as code."""
    text = printable(text).replace("\n", " ")
    return text if text.rstrip() in (escaped.rstrip(), inline(text)) else as_code(text)


def as_code(text: str) -> str:
    """Put the text into a code span, and leave the spaces at its ends outside."""
    return text.replace(text.strip(), verbatim_code(text.strip()), 1)


def _around_fences(text: str, write_prose: Callable[[list[str]], str]) -> str:
    written = (
        write_prose(lines) if language is None else fenced("\n".join(lines), language)
        for lines, language in _split_at_fences(text)
    )
    return "\n\n".join(filter(None, written))


def _split_at_fences(text: str) -> Iterator[_Piece]:
    outside: list[str] = []
    remaining = iter(printable(text).split("\n"))
    for line in remaining:
        opening = _FENCE.fullmatch(line)
        if not opening:
            outside.append(line)
            continue
        inside = []
        for inner in remaining:
            if inner.strip().startswith(opening[1]) and not inner.strip().strip(opening[1][0]):
                break
            inside.append(inner)
        yield _Piece(outside, None)
        yield _Piece(inside, opening[2].strip())
        outside = []
    yield _Piece(outside, None)


def _paragraphs(lines: list[str]) -> list[list[str]]:
    return [list(run) for has_text, run in groupby(lines, key=lambda line: bool(line.strip())) if has_text]


def _escape_paragraphs(lines: list[str]) -> str:
    return _joined([_escape_paragraph(paragraph) for paragraph in _paragraphs(lines)])


def _escape_paragraph(lines: list[str]) -> list[str]:
    return [_STRUCTURE.sub(r"\g<0>\\", line) for line in _inline(lines)]


def _verbatim_paragraphs(lines: list[str]) -> str:
    """Fence all the lines if any needs an escape, since a pasted script can have blank lines in it."""
    # Subheadings and rules are too common in replies to be worth a fence, and they are no part of a command.
    paragraphs = _paragraphs([_SUBHEADING.sub(r"**\1**", line).rstrip() for line in lines])
    if all(paragraph in (["---"], _escape_paragraph(paragraph)) for paragraph in paragraphs):
        return _joined(paragraphs)
    return fenced("\n".join(lines).strip("\n"))


def _joined(paragraphs: list[list[str]]) -> str:
    return "\n\n".join(map("  \n".join, paragraphs))


def _inline(lines: list[str]) -> list[str]:
    # Tables and automatic links are parsed before code spans, so near them a span protects nothing.
    spans_protect = not any("|" in text or LINKABLE.search(text) for text in lines)
    escaped = []
    for text in lines:
        pieces = _CODE_SPAN.split(text.rstrip())
        for index, piece in enumerate(pieces):
            is_code_span = index % 2 == 1
            if not is_code_span or (not spans_protect and _ACTIVE.search(piece)):
                pieces[index] = _escape_syntax(piece)
        escaped.append("".join(pieces))
    return escaped


def _escape_syntax(text: str) -> str:
    if LINKABLE.search(text):
        text = _SYNTAX.sub(lambda match: f"&#{ord(match[0])};", text)
    else:
        text = _SYNTAX.sub(r"\\\g<0>", text)
    return _ACTIVE.sub(lambda match: _ACTIVE_ESCAPES[match[0]], text)


def _longest_backtick_run(text: str) -> int:
    return max(map(len, re.findall(r"`+", text)), default=0)
