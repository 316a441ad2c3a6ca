"""A list of the words of a huge text takes over ten times its memory, so such a text is split a slice at a time."""

from collections.abc import Iterator

from pi_lsp.base.patterns import lazy_regex

SLICE_CHARS = 256 << 10

SPACE = r"\s"
ASCII_SIGN = r"[\x00-/:-@\[-^`{-\x7f]"
"""Any ASCII character but a letter, a digit and the underscore."""

_ENDS = {pattern: lazy_regex(pattern) for pattern in (SPACE, ASCII_SIGN)}


def slices(text: str, end: str) -> Iterator[str]:
    """They add up to the text. Each but the last stops after a character of the kind `end`."""
    start = 0
    while len(text) - start > SLICE_CHARS and (found := _ENDS[end].search(text, start + SLICE_CHARS)):
        yield text[start : found.end()]
        start = found.end()
    yield text[start:]


def single_spaced(text: str) -> str:
    """Each run of white space as one space, and none at the ends."""
    if len(text) <= SLICE_CHARS:
        return " ".join(text.split())
    return " ".join(filter(None, (" ".join(part.split()) for part in slices(text, SPACE))))


def shorten(text: str, limit: int) -> str:
    """The ellipsis also tells masking that a credential may be cut there."""
    return text if len(text) <= limit else f"{text[:limit]}…"
