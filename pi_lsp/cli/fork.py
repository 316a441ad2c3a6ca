from argparse import ArgumentParser, Namespace

from pi_lsp.actions.fork import fork
from pi_lsp.actions.report import Report, load
from pi_lsp.cli.arguments import ENTRY_HELP, Command, add_session, add_switch, required
from pi_lsp.errors import UsageError
from pi_lsp.store.store import Store


def fork_command(parser: ArgumentParser) -> Command:
    add_session(parser)
    parser.add_argument("entry", metavar="ENTRY", nargs="?", help=ENTRY_HELP)
    parser.add_argument("destination", metavar="DEST", nargs="?", help="a new file; default: beside the source")
    add_switch(parser, "--anyway", "accept unpaired calls and guessed text, and list each")

    def run(store: Store, given: Namespace) -> Report:
        session, part = load(store, given.session)
        if part and given.destination:
            raise UsageError("The entry is named twice.", "Name it in the reference or as ENTRY, not both.")
        entry, destination = (part, given.entry) if part else (given.entry, given.destination)
        return fork(session, required(entry, "ENTRY", "fork SESSION T013"), destination, anyway=given.anyway)

    return run
