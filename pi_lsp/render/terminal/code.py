"""Source code and diffs as the rows of a screen."""

from collections.abc import Iterable, Iterator

from pi_lsp.render.terminal.fitting import wrapped, wrapped_text
from pi_lsp.render.terminal.styled_text import CYAN, GREEN, RED, Row, StyledText, lines_of

_DIFF_STYLES = {"+": GREEN, "-": RED, "@": CYAN}
_CONTINUED_CODE = 2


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
        yield from wrapped([StyledText(text, _DIFF_STYLES.get(text[:1], unchanged))], columns, _CONTINUED_CODE)
