"""Cuts a one-line snippet out of a text, with the matches marked."""

from collections.abc import Iterable
from typing import NamedTuple

from pi_lsp.base.long_text import collapse_whitespace


class Span(NamedTuple):
    """A span is a range of character positions in a text."""

    start: int
    end: int


class Snippet(NamedTuple):
    """A snippet is one line of text, with the spans to highlight in it."""

    text: str
    marks: tuple[Span, ...]


def snippet_of(text: str, shown: Span, marks: Iterable[Span], *, cut_before: bool, cut_after: bool) -> Snippet:
    """Cut out the `shown` span. `marks` are positions in the whole text, and must be in order and not overlap."""
    opening = "…" if cut_before else ""
    closing = "…" if cut_after else ""
    moved = []
    for start, end in marks:
        marked = collapse_whitespace(text[max(start, shown.start) : min(end, shown.end)])
        if marked:
            new_end = len(opening) + len(collapse_whitespace(text[shown.start : min(end, shown.end)]))
            moved.append(Span(new_end - len(marked), new_end))
    return Snippet(opening + collapse_whitespace(text[shown.start : shown.end]) + closing, tuple(moved))
