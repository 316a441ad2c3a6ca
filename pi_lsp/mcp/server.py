"""Builds the MCP server and runs it on standard input and output."""

import asyncio
import logging
import os
import signal
import sys
from typing import NoReturn

from mcp import MCPError, types
from mcp.server import Server, ServerRequestContext
from mcp.server.stdio import stdio_server

from pi_lsp import __version__
from pi_lsp.base.cancellation import in_thread
from pi_lsp.base.garbage_collector import collect_rarely
from pi_lsp.mcp.tool import TOOL_NAME, answer, definition
from pi_lsp.operation.caller import Caller
from pi_lsp.store import Store


def serve(store: Store) -> NoReturn:
    logging.basicConfig(level=logging.WARNING, format="%(name)s: %(message)s")
    server = create_server(store)
    collect_rarely()
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # asyncio would wait for the thread that reads standard input
    asyncio.new_event_loop().run_until_complete(_run(server))
    sys.stderr.flush()
    os._exit(0)  # the client has gone, so no call that is still running is worth waiting for


def create_server(store: Store) -> Server:
    """Use the SDK's low-level server, which leaves validation to us, so that errors can say how to fix a call."""
    tools = types.ListToolsResult(tools=[definition()])

    async def list_tools(_: ServerRequestContext, _page: types.PaginatedRequestParams | None) -> types.ListToolsResult:
        return tools

    async def call_tool(_: ServerRequestContext, params: types.CallToolRequestParams) -> types.CallToolResult:
        if params.name != TOOL_NAME:
            raise MCPError(types.INVALID_PARAMS, f"There is no such tool. The only one is {TOOL_NAME}.")
        return await in_thread(answer, Caller(store), params.arguments)

    return Server("pi-lsp", version=__version__, on_list_tools=list_tools, on_call_tool=call_tool)


async def _run(server: Server) -> None:
    async with stdio_server() as (requests, replies):  # it sends whatever else is printed to stderr
        await server.run(requests, replies, server.create_initialization_options())
