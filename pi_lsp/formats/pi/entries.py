"""Builds an entry's skeleton from a Pi record. Every line passes through here, so the code is written for speed."""

from sys import intern
from typing import Any, TypedDict

from pi_lsp.base.values import Json, as_object, as_text
from pi_lsp.formats.pi import loose
from pi_lsp.formats.pi.tools import result_status
from pi_lsp.session import Entry, Kind, Problem, Status, Trait
from pi_lsp.session.delegation import AGENT_MESSAGE, TASK
from pi_lsp.session.format import SessionHead
from pi_lsp.session.problems import ProblemCode

IDENTITY_TYPE = "subagent-identity"
PREFETCH_TYPE = "capability-prefetch"
DISCOVERY_TYPE = "capability-prefetch-diagnostic"

FAILURE_STOPS = {"aborted": Status.ABORTED, "error": Status.ERROR, "length": Status.LENGTH}
KNOWN_BLOCKS = ("text", "toolCall", "thinking", "image")
NON_PI_ROLES = {"pythonExecution": Kind.SHELL, "fileMention": Kind.CUSTOM_MESSAGE, "developer": Kind.CUSTOM_MESSAGE}
"""These roles come from agents derived from Pi. Pi itself sends none of them to the model."""

_ROLES = NON_PI_ROLES | {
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
    # oh-my-pi
    "model_usage": Kind.USAGE,
    "title": Kind.SESSION_INFO,
    "title_change": Kind.SESSION_INFO,
    "reset_boundary": Kind.CUSTOM,
    "session_init": Kind.CUSTOM,
    "mode_change": Kind.CUSTOM,
    "service_tier_change": Kind.CUSTOM,
    "ttsr_injection": Kind.CUSTOM,
    "credential_pin": Kind.CUSTOM,
    # Pi's harness
    "active_tools_change": Kind.CUSTOM,
}
_FACTS = {"name": Kind.SESSION_INFO, "label": Kind.LABEL}
_TYPES_WITHOUT_ID = ("title", "header_patch", "entry_patch", "leaf")
_TRAITS = {
    (Kind.CUSTOM_MESSAGE, PREFETCH_TYPE): Trait.PREFETCH,
    (Kind.CUSTOM_MESSAGE, AGENT_MESSAGE): Trait.SPOKEN,  # A fork of another agent's log has these.
    (Kind.CUSTOM_MESSAGE, TASK): Trait.SPOKEN,
    (Kind.CUSTOM, DISCOVERY_TYPE): Trait.DISCOVERY,
    (Kind.CUSTOM, IDENTITY_TYPE): Trait.IDENTITY,
}
_LAUNCHERS = ("subagent", "workflow", "Agent")
# Reading an enum's member is slow.
_ASSISTANT, _RESULT, _CUSTOM_MESSAGE = Kind.ASSISTANT, Kind.RESULT, Kind.CUSTOM_MESSAGE


class _PiBlock(TypedDict, total=False):
    type: Any
    id: Any
    name: Any


class _AnyObject(TypedDict, total=False):
    """An object whose presence matters, but not its content."""


class _PiMessage(TypedDict, total=False):
    role: Any
    content: list[_PiBlock] | str | None
    stopReason: Any
    toolCallId: Any
    toolName: Any
    isError: Any
    nestedCalls: _AnyObject
    exitCode: Any
    customType: Any
    attribution: Any


class SkeletonFields(TypedDict, total=False):
    """The fields of a record that this module reads."""

    type: Any
    id: Any
    parentId: Any
    customType: Any
    attribution: Any
    message: _PiMessage
    targetId: Any
    patch: Any
    seq: Any
    kind: Any
    fact: Any
    lane: Any
    leafId: Any


def entry_of(
    head: SessionHead, record: Json, index: int, previous_id: str | None, line: int, offset: int, length: int
) -> Entry | Problem | None:
    entry_id, parent_id, record_type = record.get("id"), record.get("parentId"), record.get("type")
    if record_type == "session":
        return Problem(line, offset, ProblemCode.SECOND_HEADER, "a second session header, ignored")
    if type(entry_id) is not str or not entry_id:
        if not head.is_linear:
            return _loose_entry(record, index, previous_id, line, offset, length)
        entry_id = _derived_id(index)
    elif record_type != "message" and not head.is_linear and _is_loose_by_design(record):
        return _loose_entry(record, index, previous_id, line, offset, length)
    if parent_id == previous_id or head.is_linear:
        parent_id = previous_id  # this also lets both entries share one string
    elif parent_id is None or type(parent_id) is str:
        parent_id = loose.resolve_parent(previous_id, parent_id or None)
    else:
        parent_id = "(not text)"
    kind = kind_of(record)
    entry = Entry(kind, index, entry_id, parent_id, line, offset, length)
    if kind is _ASSISTANT:
        _fill_reply(entry, record["message"])
    elif kind is _RESULT:
        _fill_result(entry, record["message"])
    else:
        _fill_other(entry, record)
    return entry


def kind_of(record: Json) -> Kind:
    kind = record.get("type")
    if kind == "message":
        message = record.get("message")
        role = message.get("role") if type(message) is dict else None
        if type(role) is not str or role not in _ROLES:
            return Kind.OTHER_MESSAGE
        known = _ROLES[role]
        return Kind.USER if known is _CUSTOM_MESSAGE and is_skill_request(record["message"]) else known
    if loose.is_harness_note(record):  # this includes notes of the type `usage`, which repeat a reply's usage
        return _FACTS.get(as_text(record.get("fact")), Kind.CUSTOM)
    if kind == "header_patch" and "title" in as_object(record.get("patch")):
        return Kind.SESSION_INFO
    if kind in ("header_patch", "entry_patch") or loose.move_field(record):
        return Kind.CUSTOM
    if kind == "custom_message" and is_skill_request(record):
        return Kind.USER
    return _TYPES.get(as_text(kind), Kind.UNKNOWN)


def is_skill_request(body: Json) -> bool:
    """Detect oh-my-pi's `/skill:name`, as opposed to a skill that the agent loaded by itself."""
    return body.get("customType") == "skill-prompt" and body.get("attribution") == "user"


def _fill_reply(entry: Entry, message: Json) -> None:
    if type(content := message.get("content")) is list:
        for block in content:
            if type(block) is not dict:
                continue
            if (block_type := block.get("type")) == "toolCall":
                call_id, name = block.get("id"), block.get("name")
                entry.calls += ((call_id if type(call_id) is str else "", intern(name) if type(name) is str else "?"),)
            elif block_type not in KNOWN_BLOCKS:
                entry.trait = Trait.UNKNOWN_CONTENT
    if type(stop := message.get("stopReason")) is str and stop in FAILURE_STOPS:
        entry.status = FAILURE_STOPS[stop]


def _fill_result(entry: Entry, message: Json) -> None:
    entry.status = result_status(message)
    if type(call_id := message.get("toolCallId")) is str:
        entry.call_id = call_id
    if "nestedCalls" in message:
        entry.trait = Trait.NESTED_CALLS
    elif message.get("toolName") in _LAUNCHERS:
        entry.trait = Trait.LAUNCH
    elif _has_unknown_content(message):
        entry.trait = Trait.UNKNOWN_CONTENT


def _fill_other(entry: Entry, record: Json) -> None:
    message = record.get("message")
    if type(message) is not dict:
        message = record
        if entry.kind is Kind.OTHER_MESSAGE:
            entry.trait = Trait.MISSING_MESSAGE
    if message.get("exitCode") and entry.kind is Kind.SHELL:
        entry.status = Status.ERROR
    if custom_type := as_text(message.get("customType")):
        launch_trait = Trait.LAUNCH if custom_type.startswith(_LAUNCHERS) else None
        entry.trait = entry.trait or _TRAITS.get((entry.kind, custom_type), launch_trait)
    elif record.get("type") == "reset_boundary":
        entry.trait = Trait.FRESH_START
    elif entry.kind is _CUSTOM_MESSAGE and as_text(message.get("role")) in NON_PI_ROLES:
        entry.trait = Trait.ADDED_CONTEXT
    elif message is not record and _has_unknown_content(message):
        entry.trait = Trait.UNKNOWN_CONTENT


def _has_unknown_content(message: Json) -> bool:
    if type(content := message.get("content")) is list:
        for block in content:
            if type(block) is dict and block.get("type") not in KNOWN_BLOCKS:
                return True
    return False


def _is_loose_by_design(record: Json) -> bool:
    return loose.is_harness_note(record) or bool(loose.move_field(record))


def _loose_entry(
    record: Json, index: int, previous_id: str | None, line: int, offset: int, length: int
) -> Entry | None:
    if record.get("customType") == IDENTITY_TYPE:
        return None
    is_understood = record.get("type") in _TYPES_WITHOUT_ID or _is_loose_by_design(record)
    # Damage before the first entry gets a root of its own. As that entry's parent, it would renumber every turn.
    is_detached = previous_id is None and not is_understood
    entry_id, parent_id = (f"record{index}", None) if is_detached else loose.derived_ids(record, index, previous_id)
    entry = Entry(kind_of(record) if is_understood else Kind.UNKNOWN, index, entry_id, parent_id, line, offset, length)
    entry.trait = Trait.LOOSE
    return entry


def _derived_id(position: int) -> str:
    """Make an id for version 1, which has none. An odd multiplier keeps the ids unique and their prefixes varied."""
    return f"{(position + 1) * 0x9E3779B1 & 0xFFFFFFFF:08x}"
