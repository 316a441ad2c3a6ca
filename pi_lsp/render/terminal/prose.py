"""Renders prose as terminal rows. rich is slow to import, so it is loaded only for text that looks like Markdown."""

from collections.abc import Iterable

from pi_lsp.base.patterns import lazy_regex
from pi_lsp.document.blocks import Prose
from pi_lsp.render.plain import plain_text
from pi_lsp.render.terminal.fitting import wrapped_text
from pi_lsp.render.terminal.styled_text import Row

_MARKDOWN = lazy_regex(r"(?m)[`*_|]|~~|^\s*(?:[-+>#=]|\d+[.)])")
_MAX_MARKDOWN_CHARS = 100_000  # longer text is a pasted log, which would take seconds to parse


def prose_rows(prose: Prose, columns: int, *, coloured: bool) -> Iterable[Row]:
    text = plain_text(prose)
    if not prose.as_typed and len(text) <= _MAX_MARKDOWN_CHARS and _MARKDOWN.search(text):
        from pi_lsp.render.terminal.markdown import markdown_rows

        if rows := markdown_rows(text, columns, coloured=coloured):
            return rows
    return wrapped_text(text.strip("\n"), "", columns)
