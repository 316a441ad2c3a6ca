"""A record's skeleton. Every line of a session passes through here, so it is written for speed."""

from sys import intern
from typing import Any, TypedDict

from pi_lsp.core.entry import Entry, Kind, Status, Trait
from pi_lsp.core.format import Head
from pi_lsp.core.problems import Code, Problem
from pi_lsp.core.values import Json, as_text
from pi_lsp.formats.pi.tools import result_status

IDENTITY_TYPE = "subagent-identity"
PREFETCH_TYPE = "capability-prefetch"
DISCOVERY_TYPE = "capability-prefetch-diagnostic"

BAD_STOPS = {"aborted": Status.ABORTED, "error": Status.ERROR, "length": Status.LENGTH}

_ROLES = {
    "system": Kind.SYSTEM,
    "user": Kind.USER,
    "assistant": Kind.ASSISTANT,
    "toolResult": Kind.RESULT,
    "bashExecution": Kind.SHELL,
    "custom": Kind.CUSTOM_MESSAGE,
    "hookMessage": Kind.CUSTOM_MESSAGE,
}
_TYPES = {
    "custom_message": Kind.CUSTOM_MESSAGE,
    "custom": Kind.CUSTOM,
    "compaction": Kind.COMPACTION,
    "branch_summary": Kind.BRANCH_SUMMARY,
    "context_edit": Kind.CONTEXT_EDIT,
    "model_change": Kind.MODEL_CHANGE,
    "thinking_level_change": Kind.THINKING_CHANGE,
    "label": Kind.LABEL,
    "session_info": Kind.SESSION_INFO,
    "usage": Kind.USAGE,
}
_TRAITS = {
    (Kind.CUSTOM_MESSAGE, PREFETCH_TYPE): Trait.PREFETCH,
    (Kind.CUSTOM, DISCOVERY_TYPE): Trait.DISCOVERY,
    (Kind.CUSTOM, IDENTITY_TYPE): Trait.IDENTITY,
}
_LAUNCHERS = ("subagent", "workflow")
_ASSISTANT, _RESULT = Kind.ASSISTANT, Kind.RESULT  # reading an enum's member is slow


class _Block(TypedDict, total=False):
    type: Any
    id: Any
    name: Any


class _Present(TypedDict, total=False):
    """Only that it is there matters."""


class _Message(TypedDict, total=False):
    role: Any
    content: list[_Block] | str | None
    stopReason: Any
    toolCallId: Any
    toolName: Any
    isError: Any
    nestedCalls: _Present
    exitCode: Any
    customType: Any


class SkeletonFields(TypedDict, total=False):
    """All that this module reads of a record."""

    type: Any
    id: Any
    parentId: Any
    customType: Any
    message: _Message


def entry_of(
    head: Head, record: Json, index: int, previous_id: str | None, line: int, offset: int, length: int
) -> Entry | Problem | None:
    entry_id, parent_id = record.get("id"), record.get("parentId")
    if record.get("type") == "session":
        return Problem(line, offset, Code.SECOND_HEADER, "a second session header, ignored")
    if type(entry_id) is not str or not entry_id:
        if not head.is_linear:
            return _without_id(record, line, offset)
        entry_id = _derived_id(index)
    if parent_id == previous_id or head.is_linear:
        parent_id = previous_id  # also shares the string
    elif parent_id is not None:
        parent_id = parent_id or None if type(parent_id) is str else "(not text)"
    kind = kind_of(record)
    entry = Entry(kind, index, entry_id, parent_id, line, offset, length)
    if kind is _ASSISTANT:
        _describe_reply(entry, record["message"])
    elif kind is _RESULT:
        _describe_result(entry, record["message"])
    else:
        _describe_other(entry, record)
    return entry


def kind_of(record: Json) -> Kind:
    kind = record.get("type")
    if kind == "message":
        message = record.get("message")
        role = message.get("role") if type(message) is dict else None
        return _ROLES[role] if type(role) is str and role in _ROLES else Kind.OTHER_MESSAGE
    return _TYPES.get(kind, Kind.UNKNOWN) if type(kind) is str else Kind.UNKNOWN


def _describe_reply(entry: Entry, message: Json) -> None:
    if type(content := message.get("content")) is list:
        for block in content:
            if type(block) is dict and block.get("type") == "toolCall":
                call_id, name = block.get("id"), block.get("name")
                entry.calls += ((call_id if type(call_id) is str else "", intern(name) if type(name) is str else "?"),)
    if type(stop := message.get("stopReason")) is str and stop in BAD_STOPS:
        entry.status = BAD_STOPS[stop]


def _describe_result(entry: Entry, message: Json) -> None:
    entry.status = result_status(message)
    if type(call_id := message.get("toolCallId")) is str:
        entry.call_id = call_id
    if "nestedCalls" in message:
        entry.trait = Trait.NESTED_CALLS
    elif message.get("toolName") in _LAUNCHERS:
        entry.trait = Trait.LAUNCH


def _describe_other(entry: Entry, record: Json) -> None:
    message = record.get("message")
    if type(message) is not dict:
        message = record
        if entry.kind is Kind.OTHER_MESSAGE:
            entry.trait = Trait.HOLLOW
    if message.get("exitCode") and entry.kind is Kind.SHELL:
        entry.status = Status.ERROR
    if custom_type := as_text(message.get("customType")):
        launches = Trait.LAUNCH if custom_type.startswith(_LAUNCHERS) else None
        entry.trait = entry.trait or _TRAITS.get((entry.kind, custom_type), launches)


def _without_id(record: Json, line: int, offset: int) -> Problem | None:
    if record.get("type") == "title" or record.get("customType") == IDENTITY_TYPE:
        return None
    return Problem(line, offset, Code.NO_ID, "record without id, left out of the tree")


def _derived_id(position: int) -> str:
    """Version 1 has no ids. An odd multiplier gives each position its own, and short prefixes that differ."""
    return f"{(position + 1) * 0x9E3779B1 & 0xFFFFFFFF:08x}"
