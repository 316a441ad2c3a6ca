"""The command that starts the language server."""

from argparse import SUPPRESS, ArgumentParser
from typing import NoReturn

from pi_lsp.cli.arguments import parse
from pi_lsp.lsp.server import serve
from pi_lsp.operation.caller import open_store


def run_server(parser: ArgumentParser, arguments: list[str]) -> NoReturn:
    parser.add_argument("--stdio", action="store_true", help="the only transport; accepted because editors pass it")
    parser.add_argument("--clientProcessId", help=SUPPRESS)
    serve(open_store(parse(parser, arguments).session_dir))
