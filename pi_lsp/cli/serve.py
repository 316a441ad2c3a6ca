from argparse import SUPPRESS, ArgumentParser

from pi_lsp.cli.arguments import Command, add_switch
from pi_lsp.lsp.server import serve


def serve_command(parser: ArgumentParser) -> Command:
    add_switch(parser, "--stdio", "the only transport; accepted because editors pass it")
    parser.add_argument("--clientProcessId", help=SUPPRESS)
    return lambda store, _: serve(store)
