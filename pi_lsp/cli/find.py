from argparse import ArgumentParser

from pi_lsp.actions.find import DEFAULT_LIMIT, find
from pi_lsp.cli.arguments import Command, positive


def find_command(parser: ArgumentParser) -> Command:
    parser.add_argument("query", metavar="QUERY", nargs="?", default="", help="left out: the most recent")
    parser.add_argument("--cwd", metavar="DIR", help="only sessions of this working directory")
    parser.add_argument("--source", choices=("main", "subagent"))
    parser.add_argument("--limit", metavar="N", type=positive, default=DEFAULT_LIMIT)
    return lambda store, given: find(store, given.query, cwd=given.cwd, source=given.source, limit=given.limit)
