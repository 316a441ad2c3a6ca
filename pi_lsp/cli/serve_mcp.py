"""The command that starts the MCP server."""

from argparse import ArgumentParser
from typing import NoReturn

from pi_lsp.cli.arguments import parse
from pi_lsp.errors import PiLspError
from pi_lsp.operation.caller import open_store


def run_mcp(parser: ArgumentParser, arguments: list[str]) -> NoReturn:
    store = open_store(parse(parser, arguments).session_dir)
    try:
        from pi_lsp.mcp.server import serve
    except ImportError as error:  # also with version 1 of the SDK
        raise PiLspError(
            f"The MCP server needs version 2 of the mcp package: {error}.",
            'In your pi-lsp checkout, run: .venv/bin/pip install -e ".[mcp]"',
        ) from None
    serve(store)
