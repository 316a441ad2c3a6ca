from argparse import ArgumentParser

from pi_lsp.actions.family import family, workflow
from pi_lsp.actions.result import DEFAULT_LIMIT, result
from pi_lsp.cli.arguments import Command, add_session, add_switch, positive
from pi_lsp.store.references import split_names


def family_command(parser: ArgumentParser) -> Command:
    add_session(parser)
    add_switch(parser, "--recursive", "the whole tree, nested")
    return lambda store, given: family(store, given.session, recursive=given.recursive)


def workflow_command(parser: ArgumentParser) -> Command:
    add_session(parser)
    parser.add_argument("--run", metavar="ID", help="only this run")
    return lambda store, given: workflow(store, given.session, given.run)


def result_command(parser: ArgumentParser) -> Command:
    parser.add_argument("ids", metavar="ID,…", help="up to 10 session ids or sa-… ids")
    parser.add_argument("--limit", metavar="N", type=positive, default=DEFAULT_LIMIT, help="characters of each answer")
    return lambda store, given: result(store, split_names(given.ids), given.limit)
