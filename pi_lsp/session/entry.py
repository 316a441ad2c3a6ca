"""Defines the skeleton of an entry: what the tree and call pairing need. Its message is read on demand."""

from enum import Enum, StrEnum, auto
from typing import Any, NamedTuple


class Kind(StrEnum):
    """What an entry is. The values are published in JSON answers."""

    SYSTEM = "system"
    USER = "user"
    ASSISTANT = "assistant"
    AGENT_MESSAGE = "agent_message"
    RESULT = "toolResult"
    SHELL = "bashExecution"
    OTHER_MESSAGE = "message"
    CUSTOM_MESSAGE = "custom_message"
    CUSTOM = "custom"
    COMPACTION = "compaction"
    BRANCH_SUMMARY = "branch_summary"
    CONTEXT_EDIT = "context_edit"
    MODEL_CHANGE = "model_change"
    THINKING_CHANGE = "thinking_level_change"
    LABEL = "label"
    SESSION_INFO = "session_info"
    USAGE = "usage"
    UNKNOWN = "unknown"


class Status(StrEnum):
    """How a call, a reply or a command ended. The values are published in JSON answers."""

    NONE = ""
    OK = "ok"
    ERROR = "error"
    UNKNOWN = "unknown"
    UNFINISHED = "unfinished"
    ABORTED = "aborted"
    LENGTH = "length"


class Trait(Enum):
    """A trait marks the few entries whose message a feature must read, so that it can skip the others."""

    MISSING_MESSAGE = auto()
    """The entry should hold a message but does not."""
    LOOSE = auto()
    """The log does not link the entry into the tree, so its position and id are derived."""
    UNKNOWN_CONTENT = auto()
    """Part of the entry's message is not understood."""
    ADDED_CONTEXT = auto()
    """The agent sent the entry to the model along with a prompt, such as a file that the prompt mentions."""
    NESTED_CALLS = auto()
    PREFETCH = auto()
    DISCOVERY = auto()
    IDENTITY = auto()
    LAUNCH = auto()
    """The entry may mention a subagent or a workflow run."""
    USER_WORDS = auto()
    """The entry is not a prompt, but holds words of the user."""
    SPOKEN = auto()
    """The entry is a note that belongs in the dialogue: another agent's message, or a command with typed arguments."""
    FRESH_START = auto()
    """The context was cleared: the model gets nothing from before this entry."""


TURN_OPENERS = frozenset({Kind.USER, Kind.AGENT_MESSAGE, Kind.COMPACTION})
CONVERSATION = TURN_OPENERS | {Kind.ASSISTANT, Kind.RESULT, Kind.SHELL}
BOOKKEEPING = frozenset(
    {Kind.SYSTEM, Kind.CUSTOM, Kind.CONTEXT_EDIT, Kind.MODEL_CHANGE, Kind.THINKING_CHANGE}
    | {Kind.LABEL, Kind.SESSION_INFO, Kind.USAGE}
)
"""These kinds hold settings and state. Extensions' messages and branch summaries are not here or in CONVERSATION."""
FAILURES = frozenset({Status.ERROR, Status.ABORTED, Status.LENGTH})

CallStub = tuple[str, str]
"""A stub is a call's id and its tool's name."""


class Piece(NamedTuple):
    """The location of one record in a file."""

    line: int
    offset: int
    length: int
    file: str = ""
    """This is empty unless the record is inherited from another file."""


class Assembly(NamedTuple):
    """The inputs for building an entry's message, in a log where one entry can span several records."""

    kind: Kind
    status: Status
    pieces: list[Piece]
    """The entry's own record comes first."""
    facts: dict[str, Any]
    """These come from other records. Only the format reads them, and the index can store them."""


_NO_STATUS = Status.NONE  # reading an enum's member is slow, and a session makes many entries


class Entry:
    """One node of the session tree. A format creates it from its position in the file, then fills in what applies."""

    __slots__ = (
        "assembly",
        "call_id",
        "calls",
        "id",
        "index",
        "kind",
        "length",
        "line",
        "offset",
        "parent_id",
        "status",
        "trait",
    )

    def __init__(
        self, kind: Kind, index: int, entry_id: str, parent_id: str | None, line: int, offset: int, length: int
    ) -> None:
        self.kind = kind
        self.index = index
        self.id = entry_id
        self.parent_id = parent_id
        self.line = line
        self.offset = offset
        self.length = length
        self.calls: tuple[CallStub, ...] = ()
        self.call_id = ""  # on a result, the id of the call that it answers
        self.status = _NO_STATUS  # a reply or a command has a status only if it failed
        self.trait: Trait | None = None
        self.assembly: Assembly | None = None

    @property
    def failed(self) -> bool:
        return self.status in FAILURES

    @property
    def dropped(self) -> bool:
        """Test for a failed reply, which the agent never sends to the model again and whose calls never ran."""
        return self.kind is Kind.ASSISTANT and self.status in (Status.ABORTED, Status.ERROR)

    @property
    def is_inherited(self) -> bool:
        """Test for an entry whose record is in another file."""
        return bool(self.assembly and self.assembly.pieces[0].file)

    @property
    def size(self) -> int:
        """Return the bytes of the entry's own record. `length` is the header's if the entry is inherited."""
        return self.assembly.pieces[0].length if self.assembly else self.length

    def __repr__(self) -> str:
        return f"<{self.kind} {self.id} on line {self.line}>"
