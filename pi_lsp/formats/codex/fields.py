"""Names the fields of Codex's records that the skeleton needs, so that decoding can skip the others."""

from typing import Any, TypedDict


class _Payload(TypedDict, total=False):
    type: Any
    role: Any
    name: Any
    call_id: Any
    turn_id: Any
    model: Any
    cwd: Any
    content: Any
    message: Any
    arguments: Any
    input: Any
    output: Any
    info: Any
    usage: Any
    thread_settings: Any
    response_id: Any
    item: Any
    success: Any
    status: Any
    num_turns: Any
    event_id: Any
    agent_thread_id: Any
    agent_path: Any
    author: Any
    error: Any
    internal_chat_message_metadata_passthrough: Any


class CodexRecord(TypedDict, total=False):
    """The fields of a record that the assembler reads."""

    type: Any
    timestamp: Any
    ordinal: Any
    payload: _Payload
