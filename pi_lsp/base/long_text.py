"""Processes huge texts in slices, because a list of all their words would take over ten times their memory."""

from collections.abc import Iterator

from pi_lsp.base.patterns import lazy_regex

SLICE_CHARS = 256 << 10

SPACE = r"\s"
ASCII_NON_WORD = r"[\x00-/:-@\[-^`{-\x7f]"
"""This matches any ASCII character except letters, digits and the underscore."""

_ENDS = {pattern: lazy_regex(pattern) for pattern in (SPACE, ASCII_NON_WORD)}


def slices(text: str, end: str) -> Iterator[str]:
    """Split the text into slices. Each slice but the last ends with a character that matches the pattern `end`."""
    start = 0
    while len(text) - start > SLICE_CHARS and (found := _ENDS[end].search(text, start + SLICE_CHARS)):
        yield text[start : found.end()]
        start = found.end()
    yield text[start:]


def collapse_whitespace(text: str) -> str:
    if len(text) <= SLICE_CHARS:
        return " ".join(text.split())
    return " ".join(filter(None, (" ".join(part.split()) for part in slices(text, SPACE))))


def shorten(text: str, limit: int) -> str:
    """Truncate the text with an ellipsis, which also tells masking that a credential may be cut off there."""
    return text if len(text) <= limit else f"{text[:limit]}…"
