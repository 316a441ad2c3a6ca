"""Prose as the rows of a screen. rich is slow to import, so it is loaded by the first text that needs it."""

from collections.abc import Iterable

from pi_lsp.base.patterns import lazy_regex
from pi_lsp.render.terminal.fitting import wrapped_text
from pi_lsp.render.terminal.styled_text import Row

_MARKDOWN = lazy_regex(r"(?m)[`*_|]|~~|^\s*(?:[-+>#=]|\d+[.)])")
_LONGEST_MARKDOWN = 100_000  # beyond that it is a pasted log, which would take seconds to parse


def prose_rows(text: str, columns: int, *, coloured: bool) -> Iterable[Row]:
    if len(text) <= _LONGEST_MARKDOWN and _MARKDOWN.search(text):
        from pi_lsp.render.terminal.markdown import rendered

        if rows := rendered(text, columns, coloured=coloured):
            return rows
    return wrapped_text(text.strip("\n"), "", columns)
