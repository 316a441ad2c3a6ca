"""Quotes commands for a person to paste: into PowerShell on Windows, and into a POSIX shell elsewhere."""

import os
import shlex
from collections.abc import Iterable

from pi_lsp.base.patterns import lazy_regex

_NEEDS_NO_QUOTES = lazy_regex(r"-[A-Za-z0-9-]*|[A-Za-z0-9_./][A-Za-z0-9_./:@-]*")
_ACTIVE_IN_DOUBLE_QUOTES = lazy_regex('[$`"“”„%!]|\\\\$')
"""These characters are special inside double quotes in PowerShell, cmd or Git Bash."""
_SINGLE_QUOTE = lazy_regex("['‘’‚‛]")  # noqa: RUF001 - PowerShell treats each of these as a quote


def command_line(words: Iterable[str]) -> str:
    return " ".join(map(quoted, words))


def quoted(word: str) -> str:
    return quoted_for_powershell(word) if os.name == "nt" else shlex.quote(word)


def quoted_for_powershell(word: str) -> str:
    """Quote a word, preferring double quotes because cmd and Git Bash read those the same way."""
    if _NEEDS_NO_QUOTES.fullmatch(word):
        return word
    if not _ACTIVE_IN_DOUBLE_QUOTES.search(word):
        return f'"{word}"'
    doubled = _SINGLE_QUOTE.sub(r"\g<0>\g<0>", word)
    return f"'{doubled}'"
