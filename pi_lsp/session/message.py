"""Defines the content of an entry as typed parts. Features read these, and never a log's own fields."""

from enum import Enum, StrEnum, auto
from typing import Any, NamedTuple, TypeVar

from pi_lsp.base.escapes import strip_escapes
from pi_lsp.base.values import leaf_values
from pi_lsp.session.delegation import Identity, RunNote, SubagentNote
from pi_lsp.session.entry import Kind, Status
from pi_lsp.session.usage import Usage
from pi_lsp.session.wrappers import unwrapped


class Text(NamedTuple):
    """A block of plain text."""

    text: str


class Thinking(NamedTuple):
    """A block of the model's reasoning."""

    text: str


class Image(NamedTuple):
    """An inline image."""

    media_type: str
    base64: str


class OtherBlock(NamedTuple):
    """Content of a kind that is not understood."""

    name: str


class Attachment(NamedTuple):
    """Content that a program added to a prompt. `kind` is `skill`, `file`, `template`, `metadata` or `pasted`."""

    kind: str
    name: str
    text: str


class Request(NamedTuple):
    """What the person typed, separated from the content that was added around it."""

    text: str
    attachments: tuple[Attachment, ...] = ()


class UserWords(NamedTuple):
    """What the user said within a turn: an answer to the agent's `question`, or a remark on its work."""

    text: str
    question: str = ""


class AgentText(NamedTuple):
    """What another agent wrote to this one, without the envelope that it came in."""

    sender: str
    text: str


class WholeOutput(NamedTuple):
    """A tool's output that was kept in a file of its own, because the model was sent only its start."""

    text: str


class EditKind(StrEnum):
    """The way in which an edit changes a file."""

    EDIT = "edit"
    WRITE = "write"
    DELETE = "delete"


class Replacement(NamedTuple):
    """One substitution of new text for old."""

    old: str
    new: str


class FileEdit(NamedTuple):
    """A change to one file. `path` is spelled as in the session, and is empty if it was not recorded."""

    path: str
    kind: EditKind = EditKind.EDIT
    replacements: tuple[Replacement, ...] = ()
    """A write has one replacement, whose old text is empty."""
    diff: str = ""
    """If the log has a diff, these are its lines that start with `+`, `-`, a space or `@@`."""
    moved_from: str = ""
    first_changed_line: int = 0
    """This is known only if the diff had line numbers in a gutter."""
    original: str | None = None
    """This is the whole file before the edit, if the log has it."""


class Excerpt(NamedTuple):
    """Whole lines of a file, as a read showed them."""

    text: str
    first_line: int
    reaches_end: bool


class Effect(Enum):
    """What a tool can do to files. `SCRIPT` works through nested calls, and `DELEGATES` through other sessions."""

    NOTHING = auto()
    READS = auto()
    EDITS = auto()
    SHELL = auto()
    SCRIPT = auto()
    DELEGATES = auto()
    UNKNOWN = auto()


MAY_EDIT = (Effect.EDITS, Effect.UNKNOWN)
"""A tool with an unknown name may still be recognised as an edit by its arguments or its result."""


class Call(NamedTuple):
    """A tool call. `arguments` are as the model sent them, valid or not, and None if they were not recorded."""

    id: str
    name: str
    arguments: Any
    effect: Effect = Effect.UNKNOWN
    path: str = ""
    command: str = ""
    edits: tuple[FileEdit, ...] = ()
    """These are the edits that the arguments ask for. The result may have more detail."""
    status: Status = Status.NONE
    """Only a nested call has a status here, because it has no result of its own."""
    gist: str = ""
    """This summarises the call when the start of its arguments would not show what it does."""


class Result(NamedTuple):
    """A tool's result, with the `edits` that it reports and the `nested` calls that a script or an extension made."""

    call_id: str
    tool: str
    edits: tuple[FileEdit, ...] = ()
    nested: tuple[Call, ...] = ()
    unrecorded_calls: tuple[Call, ...] | None = None
    """These are the known nested calls made after the agent stopped recording them. It is None if it never stopped."""
    session_files: tuple[str, ...] = ()
    """The message's usage repeats the spending of these sessions."""
    exit_code: int | None = None
    """This is a command's exit code, if the log records it separately from the output."""


class ShellRun(NamedTuple):
    """A command that the user ran."""

    command: str
    output: str
    exit_code: int | None
    cancelled: bool
    script: str = ""
    """This is code typed for an interpreter, which `command` then names. It is not shell syntax."""

    @property
    def typed(self) -> str:
        return self.script or self.command

    @property
    def language(self) -> str:
        return self.command if self.script else "sh"


class Summary(NamedTuple):
    """The text of a compaction or a branch summary."""

    text: str
    tokens_before: int | None = None


class Retained(NamedTuple):
    """Earlier messages that a compaction repeats for the model. They are neither shown nor searched again."""

    messages: tuple["Message", ...]


class SystemPrompt(NamedTuple):
    """A whole system prompt, or a patch to the previous one. A count is None if this record does not mention it."""

    texts: tuple[str, ...]
    cwd: str = ""
    skills: int | None = None
    mcp_servers: int | None = None
    instructions: int | None = None
    other_sections: tuple[str, ...] = ()
    removed_sections: tuple[str, ...] = ()
    tool_definitions: Any = None
    added_tools: frozenset[str] | None = None
    removed_tools: frozenset[str] = frozenset()


class Pointer(NamedTuple):
    """A link to a compaction's first kept entry, the entry a branch summary left, or a label's or edit's target."""

    entry_id: str
    position: int | None = None
    """In a log without ids, this is the target's 1-based position among the entries that the agent can read."""


class NewContent(NamedTuple):
    """What a context edit sends to the model in place of its target. None hides the target."""

    message: "Message | None"


class Setting(NamedTuple):
    """A new name, label or thinking level, or the purpose of a model request that no prompt caused."""

    value: str


class NewFolder(NamedTuple):
    """The folder in which the session continues. Only a new worktree has a `commit`."""

    folder: str
    commit: str
    earlier_tops: tuple[str, ...] = ()
    """The project was in these folders before. There are none if the new folder is not known to hold it."""
    gaps: tuple[str, ...] = ()
    """Each is a sentence on what a worktree's files lack."""

    @property
    def is_a_worktree(self) -> bool:
        return bool(self.commit)


class Data(NamedTuple):
    """An extension's state, or a record that is not understood."""

    value: Any


class SearchOnlyText(NamedTuple):
    """Text that is searched but not shown as conversation, such as that of a block which is not understood."""

    text: str


def searchable_values(value: object) -> list[SearchOnlyText]:
    return list(map(SearchOnlyText, leaf_values(value)))


class Prefetch(NamedTuple):
    """Calls and results that an extension ran ahead of the model."""

    messages: tuple["Message", ...]


class Diagnostic(NamedTuple):
    """An extension's report on one of its steps."""

    headline: tuple[Any, ...]
    facts: tuple[tuple[str, Any], ...]


Content = Text | Thinking | Image | Call | OtherBlock | SearchOnlyText
Event = Summary | SystemPrompt | Pointer | NewContent | Setting | NewFolder | Data | Prefetch | Diagnostic
Speech = Request | UserWords | AgentText
Part = Content | Speech | Result | WholeOutput | ShellRun | Event | SubagentNote | Identity | RunNote | Retained

PartT = TypeVar("PartT", bound=Part)


class SubagentRequest(NamedTuple):
    """A request of a subagent, as its parent's log repeats it. `tool` is the tool that started the subagent."""

    subagent: str
    tool: str
    model: str
    time: float | None
    usage: Usage


class Message(NamedTuple):
    """The content of one entry. `time` is in epoch seconds, and `seconds` is its duration if that was recorded."""

    kind: Kind
    time: float | None = None
    parts: tuple[Part, ...] = ()
    model: str = ""
    """This is the `provider/model` that answered, or as much of that as was recorded."""
    usage: Usage | None = None
    seconds: float | None = None
    status: Status = Status.NONE
    """A reply is `OK` only if it ended its turn."""
    error: str = ""
    name: str = ""
    """This is the log's own name for an extension's entry, or for a kind that is not understood."""
    reaches_model: bool = True
    origin: str = ""
    """This is the id of the entry that this one was copied from, if the copy was given an id of its own."""
    branch: str = ""
    """This is the git branch that was checked out. Only a reply has it, and only if the agent records it."""
    subagent_requests: tuple[SubagentRequest, ...] = ()
    """These are no part of `usage`. They count only for a subagent whose own log is missing."""

    def part(self, part_type: type[PartT]) -> PartT | None:
        for part in self.parts:
            if isinstance(part, part_type):
                return part
        return None

    def all(self, part_type: type[PartT]) -> list[PartT]:
        return [part for part in self.parts if isinstance(part, part_type)]

    @property
    def stored_text(self) -> str:
        return "\n".join([part.text for part in self.all(Text)])

    @property
    def whole_text(self) -> str:
        """Return the text for a person: without a harness's wrappers, and whole if the model got only a preview."""
        text = self._text_or_whole_output()
        return text if self.kind is Kind.USER else unwrapped(text)

    def _text_or_whole_output(self) -> str:
        whole = self.part(WholeOutput)
        return whole.text if whole else self.stored_text

    @property
    def text(self) -> str:
        """Return the text without terminal escape sequences."""
        return strip_escapes(self.whole_text)

    @property
    def output(self) -> str:
        """Return what a command printed, whether the user or the agent ran it. Replay needs it with any tags."""
        run = self.part(ShellRun)
        return strip_escapes(run.output if run else self._text_or_whole_output())

    @property
    def thinking(self) -> str:
        return strip_escapes("\n".join([part.text for part in self.all(Thinking)]))

    @property
    def calls(self) -> list[Call]:
        return self.all(Call)

    @property
    def request(self) -> str:
        """This is what the person typed, without the content that was added around it."""
        request = self.part(Request)
        return request.text if request else "\n".join([answer.text for answer in self.all(UserWords)])

    @property
    def setting(self) -> str:
        setting = self.part(Setting)
        return setting.value if setting else ""

    @property
    def result(self) -> Result:
        """Return the result part, or an empty result if the message has none."""
        return self.part(Result) or Result("", "")
