"""Names the fields of Claude Code's records that the skeleton needs, so that decoding can skip the others."""

from typing import Any, TypedDict


class _ClaudeCodeBlock(TypedDict, total=False):
    type: Any
    id: Any
    name: Any
    text: Any
    tool_use_id: Any
    is_error: Any
    content: Any


class _Iteration(TypedDict, total=False):
    type: Any


class _Usage(TypedDict, total=False):
    iterations: list[_Iteration] | None


class _ClaudeCodeMessage(TypedDict, total=False):
    id: Any
    model: Any
    stop_reason: Any
    content: list[_ClaudeCodeBlock] | str | None
    usage: _Usage | None


class _Outcome(TypedDict, total=False):
    agentId: Any
    backgroundTaskId: Any
    interrupted: Any
    answers: Any
    annotations: Any


class _SubagentMessage(TypedDict, total=False):
    id: Any
    model: Any
    usage: Any


class _SubagentRecord(TypedDict, total=False):
    message: _SubagentMessage | str | None


class _Progress(TypedDict, total=False):
    agentId: Any
    message: _SubagentRecord | str | None


class ClaudeCodeRecord(TypedDict, total=False):
    """The fields of a record that the assembler reads."""

    type: Any
    subtype: Any
    uuid: Any
    parentUuid: Any
    leafUuid: Any
    isMeta: Any
    isSidechain: Any
    isCompactSummary: Any
    isApiErrorMessage: Any
    origin: Any
    operation: Any
    timestamp: Any
    sessionId: Any
    holdsPersonsWords: Any
    content: Any
    hookErrors: Any
    attachment: Any
    customTitle: Any
    aiTitle: Any
    parentToolUseID: Any
    data: _Progress | str | None
    message: _ClaudeCodeMessage
    toolUseResult: _Outcome | str | list[Any] | None
