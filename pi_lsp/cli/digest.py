from argparse import ArgumentParser, Namespace

from pi_lsp.actions.compare import compare
from pi_lsp.actions.export import FORMATS, export
from pi_lsp.actions.extract import EXTRACTORS, extract
from pi_lsp.actions.report import Report, load
from pi_lsp.actions.stats import session_stats, store_stats
from pi_lsp.cli.arguments import TURNS_HELP, Command, add_session, add_switch, positive
from pi_lsp.store.store import Store


def extract_command(parser: ArgumentParser) -> Command:
    add_session(parser)
    parser.add_argument("what", metavar="WHAT", choices=list(EXTRACTORS), help="one of: %(choices)s")
    parser.add_argument("--tool", metavar="NAME", help="only this tool's commands or results")
    parser.add_argument("--turns", metavar="TURNS", help=TURNS_HELP)
    parser.add_argument("--skip", metavar="N", type=positive, default=0, help="continue a list that was cut")

    def run(store: Store, given: Namespace) -> Report:
        session, part = load(store, given.session)
        return extract(store, session, given.what, tool=given.tool, part=given.turns or part, skip=given.skip)

    return run


def export_command(parser: ArgumentParser) -> Command:
    add_session(parser)
    parser.add_argument("--format", choices=FORMATS, default="outline")
    parser.add_argument("-o", "--output", metavar="FILE", help="default: in the folder tmp of Pi's agent folder")
    add_switch(parser, "--redact", "mask credentials and the home folder (best effort)")
    add_switch(parser, "--tool-results", "whole tool results, in the format full")
    add_switch(parser, "--all-branches", "abandoned turns too")

    def run(store: Store, given: Namespace) -> Report:
        switches = {"redact": given.redact, "tool_results": given.tool_results, "all_branches": given.all_branches}
        return export(store, *load(store, given.session), form=given.format, output=given.output, **switches)

    return run


def stats_command(parser: ArgumentParser) -> Command:
    add_session(parser, optional=True)
    return lambda store, given: (
        session_stats(store, *load(store, given.session)) if given.session else store_stats(store)
    )


def compare_command(parser: ArgumentParser) -> Command:
    add_session(parser)
    parser.add_argument("entry", metavar="ENTRY", nargs="?", help="an entry of the abandoned branch to compare")

    def run(store: Store, given: Namespace) -> Report:
        session, part = load(store, given.session)
        return compare(store, session, given.entry or part)

    return run
