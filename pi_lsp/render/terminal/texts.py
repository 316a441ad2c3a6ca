"""Prose, code and diffs. rich is slow to import, so it is loaded by the first text that needs it."""

from collections.abc import Iterable, Iterator

from pi_lsp.base.patterns import lazy_regex
from pi_lsp.render.terminal.fitting import wrapped, wrapped_text
from pi_lsp.render.terminal.runs import CYAN, GREEN, RED, Row, Run, lines_of

_MARKDOWN = lazy_regex(r"(?m)[`*_|]|~~|^\s*(?:[-+>#=]|\d+[.)])")
_LONGEST_MARKDOWN = 100_000  # beyond that it is a pasted log, which would take seconds to parse
_DIFF_STYLES = {"+": GREEN, "-": RED, "@": CYAN}
_CONTINUED_CODE = 2


def prose_rows(text: str, columns: int, *, coloured: bool) -> Iterable[Row]:
    if len(text) <= _LONGEST_MARKDOWN and _MARKDOWN.search(text):
        from pi_lsp.render.terminal.markdown import rendered

        if rows := rendered(text, columns, coloured=coloured):
            return rows
    return wrapped_text(text.strip("\n"), "", columns)


def code_rows(source: str, language: str, columns: int) -> Iterator[Row]:
    if language in ("diff", "patch"):
        yield from diff_rows(lines_of(source), columns)
    elif language in ("", "text"):
        yield from wrapped_text(source, "", columns, _CONTINUED_CODE)
    else:
        from pi_lsp.render.terminal.highlighting import highlighted

        for row in highlighted("\n".join(lines_of(source)), language):
            yield from wrapped(row, columns, _CONTINUED_CODE)


def diff_rows(lines: Iterable[str], columns: int, unchanged: str = "") -> Iterator[Row]:
    for text in lines:
        yield from wrapped([Run(text, _DIFF_STYLES.get(text[:1], unchanged))], columns, _CONTINUED_CODE)
