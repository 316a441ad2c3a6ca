"""Decides whether code is highlighted, and chooses the Pygments lexer."""

from functools import lru_cache

from pygments.lexer import Lexer
from pygments.lexers import get_lexer_by_name
from pygments.util import ClassNotFound

_HIGHLIGHTED_CHARS = 40_000
_HIGHLIGHTED_LINE_CHARS = 2000  # some lexers take quadratic time on minified code
_ALIASES = {"yml": "yaml", "mjs": "js", "cjs": "js", "jsonl": "json", "jsonc": "json", "h": "c", "htm": "html"}


def lexer_for(source: str, language: str) -> Lexer | None:
    is_small = len(source) <= _HIGHLIGHTED_CHARS and max(map(len, source.split("\n"))) <= _HIGHLIGHTED_LINE_CHARS
    return _lexer(language.lower()) if is_small else None


@lru_cache(256)
def _lexer(language: str) -> Lexer | None:
    if language in ("", "text"):
        return None
    try:
        return get_lexer_by_name(_ALIASES.get(language, language), stripnl=False)
    except ClassNotFound:
        return None
