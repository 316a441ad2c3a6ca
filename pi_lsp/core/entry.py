"""The skeleton of an entry: what the tree and the pairing need. Its body stays in the source."""

from enum import StrEnum
from sys import intern

from pi_lsp.core.values import Json


class Kind(StrEnum):
    """A message's role, or another entry's type."""

    SYSTEM = "system"
    USER = "user"
    ASSISTANT = "assistant"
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


_ROLES = {kind.value: kind for kind in (Kind.SYSTEM, Kind.USER, Kind.ASSISTANT, Kind.RESULT, Kind.SHELL)}
_TYPES = {kind.value: kind for kind in Kind if kind not in _ROLES}
_ROLES |= {"custom": Kind.CUSTOM_MESSAGE, "hookMessage": Kind.CUSTOM_MESSAGE}
_ASSISTANT, _RESULT = Kind.ASSISTANT, Kind.RESULT  # reading an enum's member is slow, and this is the hot loop
_BAD_STOPS = ("aborted", "error", "length")

TURN_OPENERS = frozenset({Kind.USER, Kind.COMPACTION})


def kind_of(record: Json) -> Kind:
    kind = record.get("type")
    if kind == "message":
        message = record.get("message")
        role = message.get("role") if type(message) is dict else None
        return _ROLES[role] if type(role) is str and role in _ROLES else Kind.OTHER_MESSAGE
    return _TYPES.get(kind, Kind.UNKNOWN) if type(kind) is str else Kind.UNKNOWN


class Entry:
    __slots__ = ("calls", "id", "index", "kind", "length", "line", "offset", "parent_id", "status", "tag")

    def __init__(
        self, index: int, entry_id: str, parent_id: str | None, line: int, offset: int, length: int, record: Json
    ) -> None:
        self.index = index
        self.id = entry_id
        self.parent_id = parent_id
        self.line = line
        self.offset = offset
        self.length = length
        self.kind = kind = kind_of(record)
        self.calls: tuple[tuple[str, str], ...] = ()
        """(call id, tool name) of each call in a reply."""
        self.status = ""
        """A result's `ok`, `error` or `unknown`; a reply's stop reason if it is a bad one; a failed `!command`."""
        if kind is _ASSISTANT:
            message = record["message"]
            if type(content := message.get("content")) is list:
                for block in content:
                    if type(block) is dict and block.get("type") == "toolCall":
                        call, name = block.get("id"), block.get("name")
                        self.calls += ((call if type(call) is str else "", intern(name) if type(name) is str else "?"),)
            if (stop := message.get("stopReason")) in _BAD_STOPS:
                self.status = stop
            tag: object = ""
        elif kind is _RESULT:
            message = record["message"]
            self.status = result_status(message)
            tag = message.get("toolCallId")
        else:
            message = message if type(message := record.get("message")) is dict else record
            if kind is Kind.SHELL and message.get("exitCode"):
                self.status = "error"
            tag = message.get("customType")
        self.tag: str = tag if type(tag) is str else ""
        """The call id that a result answers, or a custom entry's `customType`."""

    @property
    def failed(self) -> bool:
        return self.status in _BAD_STOPS

    @property
    def dropped(self) -> bool:
        """A reply that Pi never sends again, and whose calls never ran."""
        return self.kind is _ASSISTANT and self.status in ("aborted", "error")

    def __repr__(self) -> str:
        return f"<{self.kind} {self.id} on line {self.line}>"


def result_status(message: Json) -> str:
    failed = message.get("isError")
    return "ok" if failed is False else "error" if failed is True else "unknown"
