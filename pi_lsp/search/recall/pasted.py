"""Tells from its shape whether a query is something that a program printed."""

from pi_lsp.activity.errors.wording import ERROR_WORD
from pi_lsp.base.patterns import lazy_regex

_PRINTED = lazy_regex(r"\S\s*\n\s*\S|[\w)\]'\"]: +\S|\.\w+(?::\d+:|\(\d+,\d+\))|\b(?:FAIL(?:ED)?|ERROR|FATAL) ")


def is_pasted(text: str) -> bool:
    """A person seldom types several lines, a colon between words, a place in a file, or FAILED."""
    return bool(_PRINTED.search(text))


def may_be_an_error(text: str) -> bool:
    """Check whether typed words are worth comparing with the errors of all logs."""
    return " " in text.strip() and (text.rstrip().endswith(".") or bool(ERROR_WORD.search(text)))
