"""What an entry says, as typed parts. Features read this, and never a log's own fields."""

from enum import Enum, StrEnum, auto
from typing import Any, NamedTuple, TypeVar

from pi_lsp.base.escapes import visible
from pi_lsp.session.delegation import Identity, RunNote, SubagentNote
from pi_lsp.session.entry import Kind, Status
from pi_lsp.session.usage import Usage


class Text(NamedTuple):
    text: str


class Thinking(NamedTuple):
    text: str


class Image(NamedTuple):
    media_type: str
    base64: str


class OtherBlock(NamedTuple):
    """Content of a kind that is not understood."""

    name: str


class Attachment(NamedTuple):
    kind: str
    """`skill`, `file`, `template` or `metadata`."""
    name: str
    text: str


class Request(NamedTuple):
    """What the person typed, apart from what was put around it."""

    text: str
    attachments: tuple[Attachment, ...] = ()


class EditKind(StrEnum):
    EDIT = "edit"
    WRITE = "write"
    DELETE = "delete"


class Replacement(NamedTuple):
    old: str
    new: str


class FileEdit(NamedTuple):
    path: str
    """As the session spelled it. Empty if that was not recorded."""
    kind: EditKind = EditKind.EDIT
    replacements: tuple[Replacement, ...] = ()
    """A write has one, which replaces nothing."""
    diff: str = ""
    """Lines that start with `+`, `-`, a space or `@@`, where the log has them."""
    moved_from: str = ""
    first_changed_line: int = 0
    """Where the diff had it in a gutter."""
    original: str | None = None
    """The whole file before the edit, where the log has it."""


class Excerpt(NamedTuple):
    """Whole lines of a file, as a read showed them."""

    text: str
    first_line: int
    reaches_the_end: bool


class Effect(Enum):
    """What a tool can do to files."""

    NOTHING = auto()
    READS = auto()
    EDITS = auto()
    SHELL = auto()
    SCRIPT = auto()
    """It works through nested calls."""
    DELEGATES = auto()
    """It works through other sessions."""
    UNKNOWN = auto()


MAY_EDIT = (Effect.EDITS, Effect.UNKNOWN)
"""A tool that is not known by its name may still be known by its arguments or its result."""


class Call(NamedTuple):
    id: str
    name: str
    arguments: Any
    """As the model sent them, valid or not. None if they were not recorded."""
    effect: Effect = Effect.UNKNOWN
    path: str = ""
    command: str = ""
    edits: tuple[FileEdit, ...] = ()
    """What the arguments ask for. The result may know more."""
    status: Status = Status.NONE
    """Only of a nested call, which has no result of its own."""
    gist: str = ""
    """What it does, where the start of its arguments would not show that."""


class Result(NamedTuple):
    call_id: str
    tool: str
    edits: tuple[FileEdit, ...] = ()
    """What the tool reports to have changed."""
    nested: tuple[Call, ...] = ()
    """What a script or an extension's tool called."""
    past_cap: tuple[Call, ...] | None = None
    """The nested calls made after the agent stopped recording them, as far as they are known. None if it went on."""
    session_files: tuple[str, ...] = ()
    """The sessions whose spending the message's usage repeats."""
    exit_code: int | None = None
    """Of a command, where it stands apart from the output."""


class ShellRun(NamedTuple):
    """A command that the user ran."""

    command: str
    output: str
    exit_code: int | None
    cancelled: bool
    script: str = ""
    """Code that the user typed for an interpreter, which `command` then names. It is not shell syntax."""

    @property
    def typed(self) -> str:
        return self.script or self.command

    @property
    def language(self) -> str:
        return self.command if self.script else "sh"


class Summary(NamedTuple):
    text: str
    tokens_before: int | None = None


class Retained(NamedTuple):
    """Earlier messages that a compaction repeats for the model. They are neither shown nor searched again."""

    messages: tuple["Message", ...]


class SystemPrompt(NamedTuple):
    """A whole prompt, or a patch to the one before. A count is None where it says nothing of that."""

    texts: tuple[str, ...]
    cwd: str
    skills: int | None
    mcp_servers: int | None
    instructions: int | None
    other_sections: tuple[str, ...]
    removed_sections: tuple[str, ...]
    tool_definitions: Any
    added_tools: frozenset[str] | None
    removed_tools: frozenset[str]


class Pointer(NamedTuple):
    """What a compaction keeps from, a branch summary left, or a label or a context edit applies to."""

    entry_id: str
    position: int | None = None
    """In a log without ids: its place, from 1, among the entries that the agent itself can read."""


class NewContent(NamedTuple):
    """What a context edit gives the model in place of its target. None hides the target."""

    message: "Message | None"


class Setting(NamedTuple):
    """A new name, label or thinking level, or what unprompted spending was for."""

    value: str


class NewFolder(NamedTuple):
    """The session goes on in a new worktree."""

    folder: str
    commit: str


class Data(NamedTuple):
    """An extension's state, or a record that is not understood."""

    value: Any


class Aside(NamedTuple):
    """Text in a message that is not understood: searched, but not shown as speech."""

    text: str


class Prefetch(NamedTuple):
    """Calls and results that an extension ran ahead of the model."""

    messages: tuple["Message", ...]


class Diagnostic(NamedTuple):
    """An extension's account of one of its steps."""

    headline: tuple[Any, ...]
    facts: tuple[tuple[str, Any], ...]


Content = Text | Thinking | Image | Call | OtherBlock
Event = Summary | SystemPrompt | Pointer | NewContent | Setting | NewFolder | Data | Aside | Prefetch | Diagnostic
Part = Content | Request | Result | ShellRun | Event | SubagentNote | Identity | RunNote | Retained

Wanted = TypeVar("Wanted", bound=Part)


class Message(NamedTuple):
    kind: Kind
    time: float | None = None
    """Epoch seconds."""
    parts: tuple[Part, ...] = ()
    model: str = ""
    """`provider/model` of the model that answered, or as much of it as is recorded."""
    usage: Usage | None = None
    seconds: float | None = None
    """How long it took, where that is recorded."""
    status: Status = Status.NONE
    """A reply is `OK` only if it ended its turn."""
    error: str = ""
    name: str = ""
    """The log's own word for an extension's entry, or for a kind that is not understood."""
    reaches_model: bool = True

    def part(self, wanted: type[Wanted]) -> Wanted | None:
        for part in self.parts:
            if isinstance(part, wanted):
                return part
        return None

    def all(self, wanted: type[Wanted]) -> list[Wanted]:
        return [part for part in self.parts if isinstance(part, wanted)]

    @property
    def stored_text(self) -> str:
        return "\n".join([part.text for part in self.all(Text)])

    @property
    def text(self) -> str:
        """As a terminal would show it."""
        return visible(self.stored_text)

    @property
    def output(self) -> str:
        """What a command printed, whether the user or the agent ran it."""
        run = self.part(ShellRun)
        return visible(run.output) if run else self.text

    @property
    def thinking(self) -> str:
        return visible("\n".join([part.text for part in self.all(Thinking)]))

    @property
    def calls(self) -> list[Call]:
        return self.all(Call)

    @property
    def request(self) -> str:
        request = self.part(Request)
        return request.text if request else ""

    @property
    def setting(self) -> str:
        setting = self.part(Setting)
        return setting.value if setting else ""

    @property
    def result(self) -> Result:
        """An empty one if the message is no result."""
        return self.part(Result) or Result("", "")
