from argparse import ArgumentParser, Namespace

from pi_lsp.actions.outline import expand, outline
from pi_lsp.actions.report import Report, load
from pi_lsp.cli.arguments import TURNS_HELP, Command, add_session, add_switch, positive, required
from pi_lsp.store.store import Store
from pi_lsp.views.outline import DEFAULT_BUDGET


def outline_command(parser: ArgumentParser) -> Command:
    add_session(parser)
    parser.add_argument("--turns", metavar="TURNS", help=TURNS_HELP)
    parser.add_argument("--granularity", choices=("turn", "entry"), default="turn")
    add_switch(parser, "--all-branches", "list abandoned turns too, marked ~")
    parser.add_argument(
        "--budget", metavar="TOKENS", type=positive, default=DEFAULT_BUDGET, help="default: %(default)s"
    )

    def run(store: Store, given: Namespace) -> Report:
        session, part = load(store, given.session)
        shape = {"granularity": given.granularity, "all_branches": given.all_branches, "budget": given.budget}
        return outline(store, session, given.turns or part, page_only=not given.json, **shape)

    return run


def expand_command(parser: ArgumentParser) -> Command:
    add_session(parser)
    parser.add_argument("turn", metavar="TURN", nargs="?", help=TURNS_HELP)

    def run(store: Store, given: Namespace) -> Report:
        session, part = load(store, given.session)
        return expand(store, session, required(given.turn or part, "TURN", "expand SESSION T013"))

    return run
