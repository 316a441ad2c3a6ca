"""A piece of a text on one line, with what was found in it marked."""

from collections.abc import Iterable
from typing import NamedTuple


class Span(NamedTuple):
    start: int
    end: int


class Snippet(NamedTuple):
    text: str
    marks: tuple[Span, ...]


def snippet_of(text: str, shown: Span, marks: Iterable[Span], *, cut_before: bool, cut_after: bool) -> Snippet:
    """`marks` are of the whole text, in order, and do not overlap."""
    opening, closing = "…" if cut_before else "", "…" if cut_after else ""
    moved = []
    for start, end in marks:
        marked = _one_line(text[max(start, shown.start) : min(end, shown.end)])
        if marked:
            new_end = len(opening) + len(_one_line(text[shown.start : min(end, shown.end)]))
            moved.append(Span(new_end - len(marked), new_end))
    return Snippet(opening + _one_line(text[shown.start : shown.end]) + closing, tuple(moved))


def _one_line(text: str) -> str:
    return " ".join(text.split())
