"""Escapes session text for Markdown, so that it stays readable but loads no image, runs nothing and closes no fence.

The rule is that outside code, `<` never starts a tag or an autolink, and `]` is never followed by `(` or `:`. It does
not rely on a backslash before the first character, because a renderer's automatic links can swallow that backslash.

A bare web or mail address stays as it is, though a renderer may link it. Such a link shows where it leads and runs no
command, and an escape within it would spoil it for whoever reads or copies the Markdown as text.
"""

import re
from collections.abc import Iterator

from pi_lsp.document.words import printable

_MAILBOX = r"\w.!#$%&'*+/=?^`{|}~-"
# An address in angle brackets can start with nearly any sign, and can end in the piece of the line that comes next.
_ACTIVE = re.compile(rf"<(?=[A-Za-z/!?]|[\\{_MAILBOX}]*+@|[{_MAILBOX}]*+\Z)|\][(:]|!\[")
_ACTIVE_ESCAPES = {"<": "&lt;", "](": "]\\(", "]:": "]\\:", "![": "!\\["}
_SYNTAX = re.compile(r"[`$]|\\(?=[!-/:-@\[-`{-~]|$)|&(?=#?\w+;)")
_EMPHASIS = re.compile(r"[*|]|~(?=~)|(?<![^\W_])_|_(?![^\W_])")
_CODE_SPAN = re.compile(r"(?<!`)(`[^`]+`)(?!`)")
_LINKABLE = re.compile(r"://|www\.|mailto:")
_FENCE = re.compile(r"[ \t]*+(`{3,}+|~{3,}+)([^`]*+)")
_STRUCTURE = re.compile(r"^(?:[ \t>*+\-\d.)]*+(?=#|~~~)|[ \t>]*+(?==++$|-++$))")
_RENDERED_LANGUAGES = ("mermaid", "math")
_LIST_MARKER = re.compile(r"^(\s*\d*)([#>+.)=~-])(?=[\s#=~-]|$)")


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
    text = printable(text).replace("\n", " ")
    ticks = "`" * (_longest_backtick_run(text) + 1)
    if len(ticks) > 2:
        return literal(text)  # three backticks at the start of a line could pass for a fence
    padding = " " if "`" in text else ""
    return f"{ticks}{padding}{text}{padding}{ticks}" if text.strip() else ""


def fenced(text: str, language: str = "text") -> str:
    fence = "`" * max(3, _longest_backtick_run(text) + 1)
    if language in _RENDERED_LANGUAGES or not re.fullmatch(r"[\w+-]{1,20}", language):
        language = "text"
    return f"{fence}{language}\n{printable(text).rstrip(chr(10))}\n{fence}"


def prose(text: str) -> str:
    """Escape prose, but keep its lists, emphasis, tables and code. Its headings stay out of the page's outline."""
    return "\n\n".join(_paragraphs_and_fences(printable(text).split("\n")))


def _paragraphs_and_fences(lines: list[str]) -> Iterator[str]:
    paragraph: list[str] = []
    remaining = iter([*lines, ""])
    for text in remaining:
        opening = _FENCE.fullmatch(text)
        if text.strip() and not opening:
            paragraph.append(text)
            continue
        if paragraph:
            yield "  \n".join(_STRUCTURE.sub(r"\g<0>\\", line) for line in _inline(paragraph))
            paragraph = []
        if opening:
            body = []
            for inner in remaining:
                if inner.strip().startswith(opening[1]) and not inner.strip().strip(opening[1][0]):
                    break
                body.append(inner)
            yield fenced("\n".join(body), opening[2].strip())


def _inline(lines: list[str]) -> list[str]:
    # Tables and automatic links are parsed before code spans, so near them a span protects nothing.
    spans_protect = not any("|" in text or _LINKABLE.search(text) for text in lines)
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
    if _LINKABLE.search(text):
        text = _SYNTAX.sub(lambda match: f"&#{ord(match[0])};", text)
    else:
        text = _SYNTAX.sub(r"\\\g<0>", text)
    return _ACTIVE.sub(lambda match: _ACTIVE_ESCAPES[match[0]], text)


def _longest_backtick_run(text: str) -> int:
    return max(map(len, re.findall(r"`+", text)), default=0)
