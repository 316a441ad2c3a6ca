"""Defines the interface of a log format. The formats themselves are in `pi_lsp.formats`."""

import os
from collections.abc import Callable, Iterator
from enum import Enum, auto
from functools import lru_cache
from typing import Any, NamedTuple, Protocol

from pi_lsp.base.source import Source, open_source
from pi_lsp.base.values import Json
from pi_lsp.errors import PiLspError
from pi_lsp.session.entry import Assembly, Entry, Piece
from pi_lsp.session.message import Call, Effect, Excerpt, Message, NewFolder, Result
from pi_lsp.session.other_files import OtherFiles
from pi_lsp.session.problems import Problem

SMALLEST_LOG_WITH_STATE = 256 << 10


class SessionHead(NamedTuple):
    """What the start of a file says about its session."""

    format: "Format"
    id: str
    cwd: str = ""
    created: float | None = None
    parent_session: str = ""
    """This is the path of the session that this one was forked from or started by."""
    title: str = ""
    version: int = 1
    is_linear: bool = False
    """In a linear log, entries have no parent links, and each follows the one before it in the file."""
    offset: int = -1
    length: int = 0
    """`offset` and `length` locate the header in the file."""
    first_entry: str = ""
    """This is the first entry's id. An export has a new header but the same first entry."""
    is_subagent: bool = False
    """This is true only if the file itself says so."""
    path: str = ""
    """This is set for a log that names related sessions by id, so that they can be looked for near it."""
    commit: str = ""
    """This is the full hash of the commit that was checked out when the session began, if recorded."""
    is_automated: bool = False
    """A program started the session, such as a script, an SDK or a scheduler, and no person took part."""
    is_approval_review: bool = False
    """The agent started the session to judge one of its own calls. It mostly quotes the parent's conversation."""
    retry_of: str = ""
    """This is the address, in the parent, of the prompt that this fork was made to retry."""

    @property
    def has_header(self) -> bool:
        return self.offset >= 0


class Provenance(NamedTuple):
    """What the start of a log says about the origin of its entries."""

    written: float | None
    """This is when the file was begun. A fork or a moved session is written later than its first entry."""
    opening: str = ""
    """This stands for the first entry. Copies share it and unrelated logs do not. It is empty if nothing can."""
    is_inherited: bool = False
    """The first entry seems to come from another file, and need not be the first one there."""
    branch: str = ""
    """This is the git branch that was checked out at the start, if recorded."""
    has_new_ids: bool = False
    """The entries that it copied were given ids of their own."""
    remote: str = ""
    """This is the URL of the repository's remote, if recorded."""


class Cursor(NamedTuple):
    """Where reading resumes: the start of the first line that had no newline yet. That line is read again."""

    offset: int = 0
    line: int = 1
    entry_count: int = 0
    previous_id: str | None = None
    state: Callable[[], bytes] | None = None
    """This saves what an assembled log's reader knows so far. Without it, such a log is read from its start."""
    other_files: OtherFiles = OtherFiles()

    @property
    def is_outdated(self) -> bool:
        return self.other_files.have_changed

    def is_longer_than(self, size: int) -> bool:
        """Test how much was read to get here. What a log inherits may be of any length."""
        return self.offset >= size or bool(self.other_files.found)

    def stored(self) -> tuple[Any, ...]:
        """Return plain values for a cache. A small log is read again as quickly as its reader's state is saved."""
        state = self.state() if self.state and self.is_longer_than(SMALLEST_LOG_WITH_STATE) else b""
        return self.offset, self.line, self.entry_count, self.previous_id, state, tuple(self.other_files)

    @classmethod
    def from_stored(cls, values: tuple[Any, ...]) -> "Cursor":
        offset, line, entry_count, previous_id, state, other_files = values
        return cls(offset, line, entry_count, previous_id, (lambda: state) if state else None, OtherFiles(*other_files))


class LogReader(Protocol):
    """One pass over a log, from a cursor to the end. `cursor` and `problems` are final once it is done."""

    start: Cursor
    """This is where the pass really starts. New lines can change earlier entries, which are then yielded again."""
    cursor: Cursor
    problems: list[Problem]

    def entries(self) -> Iterator[Entry]: ...

    def messages(self) -> Iterator[tuple[Entry, Message]]: ...


class Topic(Enum):
    """What a skim looks for. `PROMPTS` also covers the session's names and a subagent's identity."""

    PROMPTS = auto()
    SUBAGENTS = auto()
    RUNS = auto()


class SkimmedMessage(NamedTuple):
    """A message found by a skim. `entry_id` is empty for a record outside the tree."""

    entry_id: str
    message: Message


class ResumeWarning(NamedTuple):
    """Something that is not damage, but still affects the agent when it resumes the session."""

    text: str
    fatal_entry: Entry | None = None


class PiCall(NamedTuple):
    """A tool call as it is written into a Pi fork."""

    name: str
    arguments: Json


class Move(NamedTuple):
    """A fork's move to a new folder, with a note that tells the model about it."""

    to: NewFolder
    note: str


class NewSession(NamedTuple):
    """The id and creation time of a fork, its move to a new folder, and the address of the prompt that it retries."""

    id: str
    time: float
    move: Move | None = None
    retry_of: str = ""


def entry_bytes(source: Source, offset: int, length: int, assembly: Assembly | None) -> bytes:
    """Read an entry's bytes. An assembled entry gives one line for each of its records."""
    if assembly is None:
        return source.read(offset, length)
    return b"\n".join([piece_bytes(source, piece) for piece in assembly.pieces])


def piece_bytes(source: Source, piece: Piece) -> bytes:
    """Read one record. It is empty if it was inherited from a file that has gone since."""
    if piece.file:
        try:
            status = os.stat(piece.file)
            source = _opened(piece.file, status.st_mtime_ns, status.st_size)
        except (OSError, PiLspError):
            return b""
    return source.read(piece.offset, piece.length).rstrip()


@lru_cache(8)
def _opened(path: str, mtime_ns: int, size: int) -> Source:
    return open_source(path)


class Format(Protocol):
    """The reader of one agent's log format. A method with a body here is optional."""

    agent: str
    is_assembled: bool
    """Entries are assembled from several records. A new line can change an old entry."""
    needs_conversion: bool
    """Pi cannot read this format, so a fork is converted to Pi's format, with every call paired."""

    def read_head(self, source: Source, path: str) -> SessionHead | None:
        """Return None if the source is not in this format."""

    def provenance(self, source: Source, head: SessionHead) -> Provenance:
        """Read where the entries came from, so that copies are known without reading whole files."""
        return Provenance(head.created)

    def reader(self, source: Source, head: SessionHead, cursor: Cursor) -> LogReader: ...

    def message(self, raw: bytes, assembly: Assembly | None = None, bytes_being_read: int = 0) -> Message:
        """Parse an entry's bytes. A caller that reads a whole file passes its size, to get a faster decoder."""

    def messages_in(self, line: bytes) -> Iterator[tuple[int, Message]]:
        """Yield each message with its offset in the line. In an assembled log, one line is not enough to yield any."""

    def may_hide_text(self, raw: bytes) -> bool:
        """Test whether entries in these bytes may have text that the bytes do not spell out in one piece."""
        return False

    def skim(self, source: Source, head: SessionHead, topic: Topic, start: int = 0) -> Iterator[SkimmedMessage]:
        """Yield the messages on a topic in file order. Others may be included, and off-topic parts may be missing."""

    def last_active(self, source: Source) -> float | None:
        """Return the time of the last prompt or reply."""

    def last_active_bound(self, ending: bytes) -> float | None:
        """Return an upper bound on `last_active` from a file's last bytes alone, or None if they do not give one."""
        return None

    def folder_at(self, source: Source, head: SessionHead, raw: bytes) -> str:
        """Return the folder that the session was in at this entry, for an agent that can move a session."""
        return head.cwd

    def continuation(self, head: SessionHead) -> str:
        """Return the later file in which the session goes on, or "" if this file is its newest."""
        return ""

    def effect_of(self, tool: str) -> Effect:
        """Return what the tool can do to files, judging by its name alone."""
        return Effect.UNKNOWN

    def excerpt(self, call: Call, raw_result: bytes) -> Excerpt | None:
        """Return the lines that a read showed, or None if they are not the file's exact text."""
        return None

    def is_parent_key(self, key: str) -> bool:
        return False

    def record(self, raw: bytes) -> Json:
        """Return an entry's record as it is stored, for display."""

    def other_fields(self, raw: bytes, *, brief: bool) -> Json:
        """Return the fields that an entry has beyond its message, for display."""
        return {}

    def call_for_pi(self, call: Call, result: Result) -> PiCall | None:
        """Convert a call for a Pi fork. With None, a command becomes `bash`, and a change `edit` or `write`."""
        return None
