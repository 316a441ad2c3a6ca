"""Runs a `session_read` call from the command line, which is how the Pi extension calls it."""

import json
import sys
from typing import Annotated, NamedTuple

from pi_lsp.base.values import Json, encode
from pi_lsp.document.blocks import Code, Document
from pi_lsp.errors import UsageError
from pi_lsp.operation.caller import Caller
from pi_lsp.operation.operation import Operation, Option
from pi_lsp.tool.session_read import ToolAnswer, schema, session_read

_EXAMPLE = """Write it like this: pi-lsp tool '{"action": "find", "query": "recent"}'"""


class ToolParams(NamedTuple):
    """The parameters of `tool`."""

    call: Annotated[str, Option("the call; - reads it from standard input", cli="[JSON]")] = ""
    schema: Annotated[bool, Option("print the JSON Schema of a call", cli="--schema")] = False


class Schema(NamedTuple):
    """The result of `tool --schema`."""

    value: Json
    failed: bool = False

    def document(self) -> Document:
        return Document([Code(encode(self.value, 2))])

    def data(self) -> Json:
        return self.value


def run(caller: Caller, params: ToolParams) -> ToolAnswer | Schema:
    if params.schema:
        return Schema(schema())
    if not params.call:
        raise UsageError("The call is missing.", _EXAMPLE)
    try:
        call = json.loads(sys.stdin.buffer.read() if params.call == "-" else params.call)
    except (ValueError, RecursionError) as error:
        raise UsageError(f"The call is not JSON: {error}.", _EXAMPLE) from None
    return session_read(caller, call)


OPERATION = Operation(ToolParams, run, failed=lambda answer: answer.failed)
