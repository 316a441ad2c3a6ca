"""Define what can happen to one file. A position orders everything that happened on the disk during a session."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator
from enum import Enum, IntEnum, auto
from operator import attrgetter
from typing import NamedTuple, Protocol, TypeVar

from pi_lsp.activity.shell.commands import Command
from pi_lsp.features.files.log.applying import AppliedEdit, apply_edit, matches_excerpt, plain_text, undo_edit
from pi_lsp.features.files.log.git_reports import has_blob_hash
from pi_lsp.git.repository import Revision
from pi_lsp.session.message import Excerpt, FileEdit

BEFORE_THE_SESSION = -1
POSITION = attrgetter("position")


class SnapshotSource(Enum):
    """The source of a snapshot."""

    READ = auto()
    COMMIT = auto()
    GIT_OUTPUT = auto()
    """Like a read, these two show the text that the file already had. The other sources replace the text."""
    WRITE = auto()
    DELETION = auto()
    """These two are the work of edit tools."""
    COMMAND = auto()
    MOVE = auto()
    COPY = auto()
    CHECKOUT = auto()
    UNSTASH = auto()
    REWIND = auto()
    """The session went back in its tree, and the files were put back too."""


class Snapshot(NamedTuple):
    """A snapshot is the whole text of a file at one position. The text is None if the file did not exist."""

    position: int
    source: SnapshotSource
    text: str | None
    revision: Revision | None = None
    """The text came from this commit."""
    since: int | None = None
    """If the file was read in parts, this is the position of the first part."""

    @property
    def start(self) -> int:
        return self.position if self.since is None else self.since


class Copy(NamedTuple):
    """The file gets the text that `origin` had at `origin_position`. The origin may be the same file."""

    position: int
    source: SnapshotSource
    origin: str
    origin_position: int


class PartialRead(NamedTuple):
    """A partial read shows some lines of a file."""

    position: int
    excerpt: Excerpt


class Listing(NamedTuple):
    """Git listed the file as changed. So it existed, and its text has the hash `blob`, or else is not `committed`."""

    position: int
    committed: str | None
    blob: str = ""

    def fits(self, text: str | None) -> bool:
        if text is None:
            return False
        return has_blob_hash(text, self.blob) if self.blob else text != self.committed


class Patch(NamedTuple):
    """A patch is an edit that changes part of a file."""

    position: int
    edit: FileEdit

    def applied(self, text: str | None) -> AppliedEdit | None:
        return None if text is None else apply_edit(self.edit, text)

    def undone(self, text: str | None) -> str | None:
        return None if text is None else undo_edit(self.edit, text)


class Append(NamedTuple):
    """A command adds text at the end of a file, which it makes if there is none."""

    position: int
    text: str

    def applied(self, text: str | None) -> AppliedEdit | None:
        return AppliedEdit((text or "") + self.text, True)

    def undone(self, text: str | None) -> str | None:
        """An empty rest does not tell whether the file existed."""
        return text.removesuffix(self.text) or None if text and text.endswith(self.text) else None


Event = Snapshot | Copy | PartialRead | Listing | Patch | Append


class Risk(IntEnum):
    """A risk says how likely it is that a step changed a file in a way that the log does not record."""

    NONE = auto()
    READ_ONLY = auto()
    """A command ran whose whole effect is believed to be known."""
    USER_TURN = auto()
    """The agent waited for a prompt, so the user may have edited by hand."""
    RUNS_PROGRAM = auto()
    NAMES_FILE = auto()
    """A program that often changes nothing, such as a formatter, was given the file."""
    MAY_WRITE = auto()
    """A script that writes files names it, or a command writes to a folder or a wildcard that covers it."""
    WRITES = auto()


class UnrecordedStep(NamedTuple):
    """A command or a tool call whose effect on files is not recorded. `text` is the command or the tool's name."""

    position: int
    text: str


class Suspicion(NamedTuple):
    """A step names a file, and may have changed it in an unknown way."""

    position: int
    risk: Risk
    step: UnrecordedStep
    may_create: bool = True
    rewriter: Command | None = None
    """This command is there to rewrite the file if need be, as a formatter is."""


class _Placed(Protocol):
    @property
    def position(self) -> int: ...


Placed = TypeVar("Placed", bound=_Placed)


def between(in_order: list[Placed], after: int, until: int) -> list[Placed]:
    return in_order[bisect_right(in_order, after, key=POSITION) : bisect_right(in_order, until, key=POSITION)]


def is_whole(event: Event) -> bool:
    return isinstance(event, Snapshot | Copy)


def only_shows(event: Event) -> bool:
    """Return True if the event leaves the file as it was."""
    if isinstance(event, Snapshot):
        return event.source in (SnapshotSource.READ, SnapshotSource.COMMIT, SnapshotSource.GIT_OUTPUT)
    return isinstance(event, PartialRead | Listing)


def agrees(event: Event, text: str | None) -> bool:
    """Return True if the file can have had this text when the event happened. None stands for a missing file."""
    if isinstance(event, Patch | Append):
        result = event.applied(text)
        return result is not None and result.matches_diff
    if isinstance(event, Snapshot):
        return is_same_text(event.text, text)
    if isinstance(event, Listing):
        return event.fits(text)
    return isinstance(event, PartialRead) and text is not None and matches_excerpt(event.excerpt, text)


def is_shown_in(change: Event, text: str | None) -> bool:
    """Return True if the change can have left this text."""
    return change.undone(text) is not None if isinstance(change, Patch | Append) else agrees(change, text)


def is_same_text(one: str | None, other: str | None) -> bool:
    return one == other or (one is not None and other is not None and plain_text(one) == plain_text(other))


def with_excerpts_joined(events: Iterable[Event]) -> Iterator[Event]:
    """Replace consecutive partial reads that cover a file from its first line to its last with one snapshot."""
    lines: list[str] | None = None
    since = 0
    for event in events:
        if not isinstance(event, PartialRead):
            lines = lines if isinstance(event, Listing) else None
            yield event
            continue
        text, first_line, reaches_the_end = event.excerpt
        if first_line == 1 or (lines and first_line <= len(lines) + 1):
            lines = (lines or [])[: first_line - 1] + text.split("\n")
            since = event.position if first_line == 1 else since
            if reaches_the_end:
                yield Snapshot(event.position, SnapshotSource.READ, "\n".join(lines), since=since)
                lines = None
                continue
        yield event
