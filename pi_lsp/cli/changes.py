import os
from argparse import ArgumentParser, Namespace

from pi_lsp.actions.blame import DEFAULT_LIMIT, blame
from pi_lsp.actions.changes import changes
from pi_lsp.actions.report import Report, load
from pi_lsp.cli.arguments import TURNS_HELP, Command, add_session, positive
from pi_lsp.store.store import Store


def changes_command(parser: ArgumentParser) -> Command:
    add_session(parser)
    parser.add_argument("turns", metavar="TURNS", nargs="?", help=f"{TURNS_HELP}; default: the active branch")

    def run(store: Store, given: Namespace) -> Report:
        session, part = load(store, given.session)
        return changes(session, given.turns or part)

    return run


def blame_command(parser: ArgumentParser) -> Command:
    parser.add_argument("place", metavar="FILE[:LINE]")
    parser.add_argument("--limit", metavar="N", type=positive, default=DEFAULT_LIMIT, help="edits to print")

    def run(store: Store, given: Namespace) -> Report:
        file, _, line = given.place.rpartition(":")
        if file and line.isdecimal() and not os.path.exists(given.place):
            return blame(store, file, int(line), limit=given.limit)
        return blame(store, given.place, limit=given.limit)

    return run
