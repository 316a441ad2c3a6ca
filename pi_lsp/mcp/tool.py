"""Adapts `session_read` to MCP: the tool's definition and the result of a call."""

import logging

from mcp import types

from pi_lsp.document.words import printable
from pi_lsp.errors import PiLspError
from pi_lsp.features.setup.catch_up import update_cache_in_background
from pi_lsp.operation.caller import Caller
from pi_lsp.tool.session_read import schema, session_read

TOOL_NAME = "session_read"

log = logging.getLogger("pi-lsp")


def definition() -> types.Tool:
    parameters = schema()
    description = parameters.pop("description")
    # The tool is not marked read-only, since `export` writes a file.
    hints = types.ToolAnnotations(destructive_hint=False, open_world_hint=False)
    return types.Tool(
        name=TOOL_NAME, title="Read Pi sessions", description=description, input_schema=parameters, annotations=hints
    )


def answer(caller: Caller, call: object) -> types.CallToolResult:
    """Run a call. A failure is returned as a result, because a protocol error may never reach the model."""
    try:
        return _perform(caller, call)
    except PiLspError as error:
        return _result(str(error), failed=True)
    except Exception as error:
        log.exception("A call failed")
        message = f"pi-lsp failed on this call: {type(error).__name__}\nThe server's log has the traceback."
        return _result(message, failed=True)


def _perform(caller: Caller, call: object) -> types.CallToolResult:
    try:
        tool_answer = session_read(caller, call)
    finally:
        caller.store.save_catalog()
    update_cache_in_background(caller)
    for warning in (*caller.store.config_warnings, *caller.warnings):
        log.warning(printable(warning))
    return _result(tool_answer.text, failed=tool_answer.failed)


def _result(text: str, *, failed: bool) -> types.CallToolResult:
    # A lone surrogate would crash the SDK's writer, and the server with it.
    return types.CallToolResult(content=[types.TextContent(text=printable(text))], is_error=failed)
