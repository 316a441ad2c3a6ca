"""A page: what a view says, before it has a format. Every string in it is plain text, and is escaped on the way out."""

from collections.abc import Sequence
from typing import NamedTuple


class Target(NamedTuple):
    """A session, or an entry of one."""

    path: str
    entry: str = ""
    until: int | None = None
    """On a link to another part of the same view: how many records lie before that part's end; 0 for the newest."""


class Mono(NamedTuple):
    text: str


class Strong(NamedTuple):
    text: str


class Speech(NamedTuple):
    """Prose, folded into one line."""

    text: str


class Link(NamedTuple):
    text: str
    target: Target


Span = str | Mono | Strong | Speech | Link


class Heading(NamedTuple):
    text: str
    level: int = 1
    target: Target | None = None
    gist: str = ""
    """Added in Markdown only, where headings make the outline."""


class Line(NamedTuple):
    spans: Sequence[Span]
    depth: int | None = None
    """Makes it an item of a list."""
    target: Target | None = None


class Prose(NamedTuple):
    text: str


class Code(NamedTuple):
    text: str
    language: str = "text"


class Table(NamedTuple):
    header: Sequence[str]
    rows: Sequence[Sequence[Span]]


class Row(NamedTuple):
    """One statement of a transcript."""

    target: Target
    time: str
    kind: str
    body: Span | Prose | Code
    note: str = ""
    abandoned: bool = False
    failed: bool = False


Block = Heading | Line | Prose | Code | Table | Row
Page = list[Block]


def line(*spans: Span, target: Target | None = None) -> Line:
    return Line(spans, None, target)


def item(*spans: Span, depth: int = 0, target: Target | None = None) -> Line:
    return Line(spans, depth, target)


def plain(span: Span | Prose | Code) -> str:
    return span if isinstance(span, str) else span.text
