"""The spans and blocks that make up a document. All their strings are plain text; renderers cut and escape them."""

from collections.abc import Callable, Iterator, Sequence
from enum import StrEnum
from typing import NamedTuple

from pi_lsp.base.values import Json
from pi_lsp.session import EntryRef


class TranscriptPageLink(NamedTuple):
    """A link target for the part of this transcript that ends after `until` records. None means the newest part."""

    until: int | None


class Mono(NamedTuple):
    """Text in a monospaced font. A renderer that has to shorten a path keeps its end."""

    text: str
    is_a_path: bool = False


class Strong(NamedTuple):
    """Bold text."""

    text: str


class Marked(NamedTuple):
    """The highlighted text that a search matched, within a snippet."""

    text: str


class InlineProse(NamedTuple):
    """Prose that is collapsed into one line and cut to `limit` characters."""

    text: str
    limit: int | None = None


class Clipped(NamedTuple):
    """The start of a text in one line. Text has `limit` characters of it, and a page as many as its width allows."""

    text: str
    limit: int


class Link(NamedTuple):
    """A link, whose `target` is None if it is gone. HTML shows `label`, if any, and moves `text` to the tooltip."""

    text: str
    target: EntryRef | TranscriptPageLink | None
    label: str = ""


class TextOnly(NamedTuple):
    """Text that HTML omits, because it shows the same fact in another way or in a tooltip."""

    text: str


class Faint(NamedTuple):
    """Dimmed text, with `hint` as its tooltip."""

    text: str
    hint: str = ""


class Tone(StrEnum):
    """A tone decides the colour of a badge."""

    NEUTRAL = "neutral"
    GOOD = "good"
    BAD = "bad"
    WAITING = "waiting"


class Badge(NamedTuple):
    """A short coloured label, with `hint` as its tooltip."""

    text: str
    tone: Tone = Tone.NEUTRAL
    hint: str = ""


class Figure(NamedTuple):
    """A right-aligned number in a table. `share` is its fraction of the column's largest, and is drawn as a bar."""

    text: str
    share: float = 0


class Choice(NamedTuple):
    """A button that runs one of the server's commands on the document's session."""

    text: str
    command: str
    arguments: Json
    hint: str = ""
    is_informative: bool = False
    """The text is informative by itself, so it is also shown where buttons do not work."""


class Jump(NamedTuple):
    """A link to a place on the same page. `entry` is the index of an entry in the session."""

    text: str
    entry: int
    hint: str = ""


Span = str | Mono | Strong | Marked | InlineProse | Clipped | Link | TextOnly | Faint | Badge | Figure | Choice | Jump


class Line(NamedTuple):
    """A line of spans. `target` is the entry that the document is about from this line on."""

    spans: Sequence[Span]
    target: EntryRef | None = None


class Item(NamedTuple):
    """A list item. `outcome` is prose that follows the spans, and only its start is shown on the item's line."""

    spans: Sequence[Span]
    target: EntryRef | None = None
    depth: int = 0
    outcome: str = ""
    outcome_caveat: str = ""
    """This says what the outcome is instead, if it is no answer."""


class Prose(NamedTuple):
    """Markdown text, which is cut to `limit` characters."""

    text: str
    limit: int | None = None
    as_typed: bool = False
    """A person typed the text, so HTML and the terminal show every character, and do not read it as Markdown."""


class Code(NamedTuple):
    """A code block, which is cut to `limit` characters."""

    text: str
    language: str = "text"
    limit: int | None = None


class Output(NamedTuple):
    """The output of a program, with its colour codes."""

    text: str


class Picture(NamedTuple):
    """An embedded image."""

    media_type: str
    base64: str


class DiffMark(NamedTuple):
    """A run of a diff's rows that is pointed out. `first_row` counts from 0."""

    first_row: int
    rows: int
    label: str


class Diff(NamedTuple):
    """A diff, which is cut to `limit` characters."""

    text: str
    limit: int | None = None
    marks: Sequence[DiffMark] = ()


class Table(NamedTuple):
    """A table. HTML shows the first `leading_rows` rows and folds the others away."""

    header: Sequence[str]
    rows: Sequence[Sequence[Span]]
    leading_rows: int | None = None


class Bar(NamedTuple):
    """One bar of a chart, or a break if `value` is None. An integer in `leads_to` is an entry on the same page."""

    value: float | None
    label: str = ""
    leads_to: EntryRef | int | None = None
    failed: bool = False


class Chart(NamedTuple):
    """A bar chart. `scale` and `floor` label the top and bottom of its axis, and `ends` the first and last bar."""

    bars: Sequence[Bar]
    name: str
    break_name: str = ""
    scale: str = "{:,.0f}"
    floor: str = "0"
    ends: tuple[str, str] = ("", "")


class Headline(NamedTuple):
    """One key figure, with its caption."""

    value: str
    caption: str


class Headlines(NamedTuple):
    """A row of the few key figures of a view."""

    figures: Sequence[Headline]


class Role(StrEnum):
    """The role of a box or a fold decides how it looks, and at which level of detail it is shown."""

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
    STRETCH = "stretch"
    BOUNDARY = "boundary"
    """The turns that a subagent copied from its parent start or end here."""
    BUTTONS = "buttons"
    SHARED = "shared"
    """Both sides of a comparison have this content."""
    LONG = "long"
    """The content is clipped until the user expands it."""
    REST = "rest"
    """The content is the remainder of a long text or list."""
    QUOTE = "quote"
    """The content is text of the session, set off from the page's own."""
    PLAIN = "plain"


class Box(NamedTuple):
    """A group of blocks. `entries` has the indexes of the session entries that it shows."""

    role: Role
    blocks: Sequence["Block"]
    entries: tuple[int, ...] = ()


class Fold(NamedTuple):
    """A collapsible block, with `spans` as its summary line.

    `key` stays the same from one rendering to the next, so that an open fold stays open. If `body` is a function, it
    is called only when the body is needed. `reason` and `choices` are visible even while the fold is closed.
    """

    role: Role
    key: str
    spans: Sequence[Span]
    body: "Sequence[Block] | Callable[[], Sequence[Block]]"
    entries: tuple[int, ...] = ()
    reason: str = ""
    target: EntryRef | None = None
    choices: Sequence[Choice] = ()

    @property
    def blocks(self) -> Sequence["Block"]:
        return self.body() if callable(self.body) else self.body


class SideBySide(NamedTuple):
    """Two columns of blocks."""

    left: Sequence["Block"]
    right: Sequence["Block"]


class CallBlock(NamedTuple):
    """A tool call. `blocks` has as much of its arguments, diffs and output as the view shows."""

    tool: str
    summary: Span
    outcome: str
    blocks: Sequence["Block"] = ()


class FileDiff(NamedTuple):
    """The diff of one file. `heading` names the file, unless the line of the call already does."""

    text: str
    heading: str = ""


class Statement(NamedTuple):
    """One thing that a message says or does."""

    kind: str
    body: Span | Prose | Code
    note: str = ""
    failed: bool = False
    diffs: Callable[[], Sequence[FileDiff]] = tuple
    """This returns the call's changes. It is lazy because only the terminal shows them."""


class MessageBlock(NamedTuple):
    """One message of a transcript, as a list of statements."""

    target: EntryRef
    turn: str
    time: str
    statements: Sequence[Statement]
    abandoned: bool = False


class Section(NamedTuple):
    """A titled group of blocks. `gist` is added to the title only in formats whose titles form an outline."""

    title: str
    blocks: Sequence["Block"]
    target: EntryRef | None = None
    gist: str = ""


TextBlock = Line | Item | Prose | Code | Diff | Table | Chart | MessageBlock | Section
RichBlock = CallBlock | Output | Picture | Headlines | Box | Fold | SideBySide
"""The text and Markdown renderers reduce these to simpler blocks."""
Block = TextBlock | RichBlock


class Document(NamedTuple):
    """The content of a view. `subject` is the title without the session's id, for a page that already shows it."""

    blocks: Sequence[Block]
    title: str = ""
    target: EntryRef | None = None
    subject: str = ""


def line(*spans: Span, target: EntryRef | None = None) -> Line:
    return Line(spans, target)


def item(*spans: Span, target: EntryRef | None = None, depth: int = 0) -> Item:
    return Item(spans, target, depth)


def lazy_body(*blocks: Block) -> Callable[[], Sequence[Block]]:
    """Wrap finished blocks as the body of a fold, which is not rendered until it is opened."""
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
