"""A document: what a view says, before it has a format. Every string in it is plain text; renderers cut and escape."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from pi_lsp.core.reference import EntryRef


class OtherPart(NamedTuple):
    """Another part of the same transcript."""

    until: int | None
    """How many records lie before that part's end; None for the newest part."""


class Mono(NamedTuple):
    text: str


class Strong(NamedTuple):
    text: str


class Speech(NamedTuple):
    """Prose, to be folded into one line."""

    text: str
    limit: int | None = None


class Link(NamedTuple):
    text: str
    target: EntryRef | OtherPart


Span = str | Mono | Strong | Speech | Link


class Line(NamedTuple):
    spans: Sequence[Span]
    target: EntryRef | None = None
    """What the document is about from here on."""


class Item(NamedTuple):
    """Of a list."""

    spans: Sequence[Span]
    target: EntryRef | None = None
    depth: int = 0


class Prose(NamedTuple):
    text: str
    limit: int | None = None


class Code(NamedTuple):
    text: str
    language: str = "text"
    limit: int | None = None


class Diff(NamedTuple):
    text: str
    limit: int | None = None


class Table(NamedTuple):
    header: Sequence[str]
    rows: Sequence[Sequence[Span]]


class Chart(NamedTuple):
    """Bars in a row. None is a break between them."""

    values: Sequence[int | None]
    break_name: str


class CallBlock(NamedTuple):
    tool: str
    summary: Span
    outcome: str
    blocks: Sequence["Block"] = ()
    """Its arguments, diffs and output, as far as they are shown."""


class Statement(NamedTuple):
    """One thing that a message says or does."""

    kind: str
    body: Span | Prose | Code
    note: str = ""
    failed: bool = False


class MessageBlock(NamedTuple):
    target: EntryRef
    turn: str
    time: str
    statements: Sequence[Statement]
    abandoned: bool = False


class Section(NamedTuple):
    title: str
    blocks: Sequence["Block"]
    target: EntryRef | None = None
    gist: str = ""
    """Added to the title only where titles make an outline."""


Block = Line | Item | Prose | Code | Diff | Table | Chart | CallBlock | MessageBlock | Section


class Document(NamedTuple):
    blocks: Sequence[Block]
    title: str = ""
    target: EntryRef | None = None


def line(*spans: Span, target: EntryRef | None = None) -> Line:
    return Line(spans, target)


def item(*spans: Span, target: EntryRef | None = None, depth: int = 0) -> Item:
    return Item(spans, target, depth)


def link_to(ref: EntryRef) -> Link:
    return Link(ref.address, ref)


def messages_in(blocks: Sequence[Block]) -> Iterator[MessageBlock]:
    for block in blocks:
        if isinstance(block, MessageBlock):
            yield block
        elif isinstance(block, Section):
            yield from messages_in(block.blocks)
