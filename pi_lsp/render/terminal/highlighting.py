"""Highlights source code for a terminal."""

from functools import cache

from pygments.token import Token, _TokenType

from pi_lsp.render.lexers import lexer_for
from pi_lsp.render.terminal.styled_text import BLUE, BOLD, CYAN, FAINT, GREEN, MAGENTA, RED, YELLOW, Row, StyledText

# These colours are readable on both light and dark backgrounds, unlike Pygments' own terminal schemes.
_STYLES = {
    Token.Comment: FAINT,
    Token.Keyword: MAGENTA,
    Token.Keyword.Type: CYAN,
    Token.Operator.Word: MAGENTA,
    Token.Name.Builtin: CYAN,
    Token.Name.Class: CYAN,
    Token.Name.Decorator: YELLOW,
    Token.Name.Function: BLUE,
    Token.Name.Tag: BLUE,
    Token.Name.Variable: CYAN,
    Token.String: GREEN,
    Token.Number: YELLOW,
    Token.Generic.Heading: BOLD,
    Token.Generic.Subheading: BOLD,
    Token.Generic.Inserted: GREEN,
    Token.Generic.Deleted: RED,
}


def highlighted(source: str, language: str) -> list[Row]:
    lexer = lexer_for(source, language)
    tokens = list(lexer.get_tokens(source)) if lexer else []
    if "".join(text for _, text in tokens) != source + "\n":
        return [[StyledText(text)] for text in source.split("\n")]  # some lexers drop text, or decode escapes
    rows: list[list[StyledText]] = [[]]
    for kind, text in tokens:
        first, *others = (StyledText(piece, _style(kind)) for piece in text.split("\n"))
        rows[-1].append(first)
        rows += ([run] for run in others)
    return [*rows[:-1]]


@cache
def _style(kind: _TokenType) -> str:
    return _STYLES.get(kind) or (_style(kind.parent) if kind.parent is not None else "")
