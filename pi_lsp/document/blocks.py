"""A document: what a view says, before it has a format. Every string in it is plain text; renderers cut and escape."""

from collections.abc import Callable, Iterator, Sequence
from enum import StrEnum
from typing import NamedTuple

from pi_lsp.base.values import Json
from pi_lsp.session.reference import EntryRef


class OtherPart(NamedTuple):
    """Another part of the same transcript."""

    until: int | None
    """How many records lie before that part's end; None for the newest part."""


class Mono(NamedTuple):
    text: str
    is_a_path: bool = False
    """Then its end is what must stay in sight."""


class Strong(NamedTuple):
    text: str


class Marked(NamedTuple):
    """What a search found, within a snippet."""

    text: str


class Speech(NamedTuple):
    """Prose, to be folded into one line."""

    text: str
    limit: int | None = None


class Link(NamedTuple):
    text: str
    target: EntryRef | OtherPart | None
    """None if it is gone."""
    label: str = ""
    """For a page, which keeps a text that is an id for the hover."""


class TextOnly(NamedTuple):
    """What a page says in another way, or keeps for a hover."""

    text: str


class Faint(NamedTuple):
    text: str
    hint: str = ""


class Tone(StrEnum):
    NEUTRAL = "neutral"
    GOOD = "good"
    BAD = "bad"


class Badge(NamedTuple):
    text: str
    tone: Tone = Tone.NEUTRAL
    hint: str = ""


class Figure(NamedTuple):
    """A number in a table, aligned with those above it."""

    text: str
    share: float = 0
    """Of the column's largest, to be drawn as a bar."""


class Choice(NamedTuple):
    """Something to press, which runs one of the server's commands on the document's session."""

    text: str
    command: str
    arguments: Json
    hint: str = ""
    is_fact: bool = False
    """Its text says something by itself, so it stays where nothing can be pressed."""


class Jump(NamedTuple):
    """To a place on the same page."""

    text: str
    entry: int
    """Its index in the session."""
    hint: str = ""


Span = str | Mono | Strong | Marked | Speech | Link | TextOnly | Faint | Badge | Figure | Choice | Jump


class Line(NamedTuple):
    spans: Sequence[Span]
    target: EntryRef | None = None
    """What the document is about from here on."""


class Item(NamedTuple):
    """Of a list."""

    spans: Sequence[Span]
    target: EntryRef | None = None
    depth: int = 0
    outcome: str = ""
    """Prose, of which a line shows only the start."""


class Prose(NamedTuple):
    text: str
    limit: int | None = None


class Code(NamedTuple):
    text: str
    language: str = "text"
    limit: int | None = None


class Output(NamedTuple):
    """What a program printed, with its colour codes."""

    text: str


class Picture(NamedTuple):
    media_type: str
    base64: str


class Diff(NamedTuple):
    text: str
    limit: int | None = None


class Table(NamedTuple):
    header: Sequence[str]
    rows: Sequence[Sequence[Span]]
    leading_rows: int | None = None
    """A page folds the others away."""


class Bar(NamedTuple):
    value: float | None
    """None is a break between the bars."""
    label: str = ""
    leads_to: EntryRef | int | None = None
    """A number is an entry on the same page."""
    failed: bool = False


class Chart(NamedTuple):
    bars: Sequence[Bar]
    name: str
    break_name: str = ""
    scale: str = "{:,.0f}"
    floor: str = "0"
    ends: tuple[str, str] = ("", "")
    """What the first and the last bar stand for."""


class Headline(NamedTuple):
    value: str
    caption: str


class Headlines(NamedTuple):
    """The few figures that a view is about."""

    figures: Sequence[Headline]


class Role(StrEnum):
    """What a box or a fold is to the conversation. It decides its look, and at which level of detail it shows."""

    PROMPT = "prompt"
    REPLY = "reply"
    ATTACHMENT = "attachment"
    CALL = "call"
    FAILED_CALL = "call failed"
    RUN = "run"
    SHELL = "shell"
    ERROR = "notice failed"
    NOTICE = "notice"
    FINDING = "finding"
    SETTLED_FINDING = "finding settled"
    REASON = "reason"
    ASIDE = "aside"
    SUMMARY = "summary"
    BRANCHES = "branches"
    FOOTER = "footer"
    DAY = "day"
    BUTTONS = "buttons"
    SHARED = "shared"
    """By both sides of a comparison."""
    LONG = "long"
    """Shown cut off, until it is asked for."""
    REST = "rest"
    """Of a long text or list."""
    PLAIN = "plain"


class Box(NamedTuple):
    role: Role
    blocks: Sequence["Block"]
    entries: tuple[int, ...] = ()
    """The indexes of those that it shows."""


class Fold(NamedTuple):
    role: Role
    key: str
    """The same from one rendering to the next, so that it stays open."""
    spans: Sequence[Span]
    body: "Sequence[Block] | Callable[[], Sequence[Block]]"
    """A function, if it is to be made only when someone looks."""
    entries: tuple[int, ...] = ()
    reason: str = ""
    """Shown while it is folded, too."""
    target: EntryRef | None = None
    choices: Sequence[Choice] = ()
    """Within reach while it is folded, too."""

    @property
    def blocks(self) -> Sequence["Block"]:
        return self.body() if callable(self.body) else self.body


class SideBySide(NamedTuple):
    left: Sequence["Block"]
    right: Sequence["Block"]


class CallBlock(NamedTuple):
    tool: str
    summary: Span
    outcome: str
    blocks: Sequence["Block"] = ()
    """Its arguments, diffs and output, as far as they are shown."""


class FileDiff(NamedTuple):
    text: str
    heading: str = ""
    """The file, unless the call's own line names it."""


class Statement(NamedTuple):
    """One thing that a message says or does."""

    kind: str
    body: Span | Prose | Code
    note: str = ""
    failed: bool = False
    diffs: Callable[[], Sequence[FileDiff]] = tuple
    """What a call changed. Only a terminal shows them, so they are made when it asks."""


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


TextBlock = Line | Item | Prose | Code | Diff | Table | Chart | MessageBlock | Section
RichBlock = CallBlock | Output | Picture | Headlines | Box | Fold | SideBySide
"""Text and Markdown say these in simpler blocks."""
Block = TextBlock | RichBlock


class Document(NamedTuple):
    blocks: Sequence[Block]
    title: str = ""
    target: EntryRef | None = None
    subject: str = ""
    """The title without the session's id, for a page that names the session itself."""


def line(*spans: Span, target: EntryRef | None = None) -> Line:
    return Line(spans, target)


def item(*spans: Span, target: EntryRef | None = None, depth: int = 0) -> Item:
    return Item(spans, target, depth)


def later(*blocks: Block) -> Callable[[], Sequence[Block]]:
    """A fold's body that is rendered only when someone looks."""
    return lambda: blocks


def buttons(*choices: Span) -> Box:
    return Box(Role.BUTTONS, [Line(choices)])


def link_to(ref: EntryRef, label: str = "↗") -> Link:
    return Link(ref.address, ref, label)


def messages_in(blocks: Sequence[Block]) -> Iterator[MessageBlock]:
    for block in blocks:
        if isinstance(block, MessageBlock):
            yield block
        elif isinstance(block, Section):
            yield from messages_in(block.blocks)
