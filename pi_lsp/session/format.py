"""What the model needs from a log format. The formats themselves are in `pi_lsp.formats`."""

from collections.abc import Iterator
from enum import Enum, auto
from typing import NamedTuple, Protocol

from pi_lsp.base.source import Source
from pi_lsp.base.values import Json
from pi_lsp.session.entry import Assembly, Entry
from pi_lsp.session.message import Call, Effect, Excerpt, Message, NewFolder, Result
from pi_lsp.session.problems import Problem


class SessionHead(NamedTuple):
    """What the start of a file says about its session."""

    format: "Format"
    id: str
    cwd: str = ""
    created: float | None = None
    parent_session: str = ""
    """The path of the session that it was forked from or started by."""
    title: str = ""
    version: int = 1
    is_linear: bool = False
    """Entries have no links of their own: the order in the file is the chain."""
    offset: int = -1
    length: int = 0
    """The header's place in the file."""
    first_entry: str = ""
    """Its id. An export has a new header, and the same first entry."""
    is_subagent: bool = False
    """Where the file itself says so."""
    path: str = ""
    """Of a log that names its relatives by their ids: they are sought near it."""
    commit: str = ""
    """The full hash at which its checkout stood when it began, where that is recorded."""

    @property
    def has_header(self) -> bool:
        return self.offset >= 0

    def can_go_on_from_the_end(self, source: Source) -> bool:
        """Whether what is appended to it can be read by itself."""
        return not self.format.is_assembled and source.read(source.size - 1, 1) == b"\n"


class Cursor(NamedTuple):
    """The start of the first line that had no line end. Entries from there on are read again next time."""

    offset: int = 0
    line: int = 1
    entry_count: int = 0
    previous_id: str | None = None


class LogReader(Protocol):
    """One pass from a cursor to the end. After it, `cursor` and `problems` are final."""

    cursor: Cursor
    problems: list[Problem]

    def entries(self) -> Iterator[Entry]: ...

    def messages(self) -> Iterator[tuple[Entry, Message]]: ...


class Topic(Enum):
    """What a skim is after."""

    PROMPTS = auto()
    """With the session's names, and a subagent's account of who it is."""
    SUBAGENTS = auto()
    RUNS = auto()
    SPENDING = auto()


class SkimmedMessage(NamedTuple):
    entry_id: str
    """Empty for a record outside the tree."""
    message: Message


class ResumeWarning(NamedTuple):
    """What is no damage, and still matters to the agent on resuming."""

    text: str
    fatal_entry: Entry | None = None


class PiCall(NamedTuple):
    """A call as a fork has it."""

    name: str
    arguments: Json


class Move(NamedTuple):
    to: NewFolder
    note: str
    """For the model."""


class NewSession(NamedTuple):
    id: str
    time: float
    move: Move | None = None


def entry_bytes(source: Source, offset: int, length: int, assembly: Assembly | None) -> bytes:
    """An assembled entry has a line for each piece."""
    if assembly is None:
        return source.read(offset, length)
    return b"\n".join([source.read(piece.offset, piece.length).rstrip() for piece in assembly.pieces])


class Format(Protocol):
    agent: str
    is_assembled: bool
    """Its entries are put together from several records. A new line can change an old entry, so it is read whole."""
    is_converted: bool
    """Pi cannot read it, so a fork of it is written anew, with every call paired."""

    def read_head(self, source: Source, path: str) -> SessionHead | None:
        """None if the source is not of this format."""

    def reader(self, source: Source, head: SessionHead, cursor: Cursor) -> LogReader: ...

    def message(self, raw: bytes, assembly: Assembly | None = None, bytes_being_read: int = 0) -> Message:
        """The message in an entry's bytes. A caller that reads a whole file gives its size, to get a faster decoder."""

    def messages_in(self, line: bytes) -> Iterator[tuple[int, Message]]:
        """Each with its offset in the line. None in an assembled log, where a line alone tells too little."""

    def skim(self, source: Source, head: SessionHead, topic: Topic, start: int = 0) -> Iterator[SkimmedMessage]:
        """The messages on a topic, in file order. Others may come too, and parts off the topic may be missing."""

    def last_active(self, source: Source) -> float | None:
        """The time of the last prompt or reply."""

    def active_at_most(self, ending: bytes) -> float | None:
        """No earlier than `last_active`, from a file's last bytes alone. None unless they show that."""

    def effect_of(self, tool: str) -> Effect:
        """As far as its name tells."""

    def excerpt(self, call: Call, raw_result: bytes) -> Excerpt | None:
        """What a read showed. None unless that is the file's own text."""

    def is_parent_key(self, key: str) -> bool:
        """Whether a record names its parent under this key."""

    def record(self, raw: bytes) -> Json:
        """An entry as it is stored, to be shown."""

    def other_fields(self, raw: bytes, *, brief: bool) -> Json:
        """What an entry holds beyond its message, to be shown."""

    def call_for_pi(self, call: Call, result: Result) -> PiCall | None:
        """The call as a fork into Pi has it. With None, a command becomes `bash`, and a change `edit` or `write`."""
