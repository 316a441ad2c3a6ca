"""Tells from its shape whether a query is something that a program printed."""

from pi_lsp.base.patterns import lazy_regex

_PRINTED = lazy_regex(r"\S\s*\n\s*\S|[\w)\]'\"]: +\S|\.\w+(?::\d+:|\(\d+,\d+\))|\b(?:FAIL(?:ED)?|ERROR|FATAL) ")
_WORDED_LIKE_AN_ERROR = lazy_regex(
    r"(?i)^\W*(?:error|fatal|panic)\b|\.\s*$|\b(?:(?:failed|unable) to|could not|cannot|does not exist|timed out|denied"
    r"|refused|undefined|unrecognized|already (?:exists|in use)|not (?:found|permitted|allowed)"
    r"|no (?:such|matches|module)|(?-i:E[A-Z]{4,11}|[A-Z]\w+(?:Error|Exception)))\b"
)


def is_pasted(text: str) -> bool:
    """A person seldom types several lines, a colon between words, a place in a file, or FAILED."""
    return bool(_PRINTED.search(text))


def may_be_an_error(text: str) -> bool:
    """Check whether typed words are worth comparing with the errors of all logs, which takes time."""
    return " " in text.strip() and bool(_WORDED_LIKE_AN_ERROR.search(text))
