"""Commands for a person to paste: into PowerShell on Windows, and into a POSIX shell elsewhere."""

import os
import shlex
from collections.abc import Iterable

from pi_lsp.base.patterns import lazy_regex

_NEEDS_NO_QUOTES = lazy_regex(r"-[A-Za-z0-9-]*|[A-Za-z0-9_./][A-Za-z0-9_./:@-]*")
_ACTIVE_IN_DOUBLE_QUOTES = lazy_regex('[$`"“”„%!]|\\\\$')
"""In PowerShell, cmd or Git Bash."""
_SINGLE_QUOTE = lazy_regex("['‘’‚‛]")  # noqa: RUF001 - PowerShell takes each of these for one


def command_line(words: Iterable[str]) -> str:
    return " ".join(map(quoted, words))


def quoted(word: str) -> str:
    return quoted_for_powershell(word) if os.name == "nt" else shlex.quote(word)


def quoted_for_powershell(word: str) -> str:
    """In double quotes where they are enough, since cmd and Git Bash read those the same."""
    if _NEEDS_NO_QUOTES.fullmatch(word):
        return word
    if not _ACTIVE_IN_DOUBLE_QUOTES.search(word):
        return f'"{word}"'
    doubled = _SINGLE_QUOTE.sub(r"\g<0>\g<0>", word)
    return f"'{doubled}'"
