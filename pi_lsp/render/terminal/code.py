"""Renders source code and diffs as terminal rows."""

from collections.abc import Iterable, Iterator

from pi_lsp.render.terminal.fitting import wrap_row, wrapped_text
from pi_lsp.render.terminal.styled_text import CYAN, GREEN, RED, Row, StyledText, lines_of

_DIFF_STYLES = {"+": GREEN, "-": RED, "@": CYAN}
_HANGING_INDENT = 2


def code_rows(source: str, language: str, columns: int) -> Iterator[Row]:
    if language in ("diff", "patch"):
        yield from diff_rows(lines_of(source), columns)
    elif language in ("", "text"):
        yield from wrapped_text(source, "", columns, _HANGING_INDENT)
    else:
        from pi_lsp.render.terminal.highlighting import highlighted

        for row in highlighted("\n".join(lines_of(source)), language):
            yield from wrap_row(row, columns, _HANGING_INDENT)


def diff_rows(lines: Iterable[str], columns: int, context_style: str = "") -> Iterator[Row]:
    for text in lines:
        yield from wrap_row([StyledText(text, _DIFF_STYLES.get(text[:1], context_style))], columns, _HANGING_INDENT)
