from argparse import ArgumentParser, Namespace

from pi_lsp.actions.report import Report
from pi_lsp.actions.search import search
from pi_lsp.cli.arguments import Command, add_switch, positive
from pi_lsp.search.exact import DEFAULT_LIMIT, SCOPES, Query
from pi_lsp.search.needle import Mode
from pi_lsp.store.references import split_names
from pi_lsp.store.store import Store

_BYTES_WORTH_A_PROCESS = 64 << 20


def search_command(parser: ArgumentParser) -> Command:
    parser.add_argument(
        "pattern", metavar="PATTERN", help="text in any case; put -- before one that starts with a dash"
    )
    parser.add_argument("--in", dest="within", metavar="SESSION,…", default="", help="only these sessions")
    add_switch(parser, "--regex", "PATTERN is a Python regular expression")
    parser.add_argument("--scope", choices=SCOPES, default="all")
    parser.add_argument("--cwd", metavar="DIR", help="only sessions of this working directory")
    parser.add_argument("--limit", metavar="N", type=positive, default=DEFAULT_LIMIT)
    parser.add_argument("--timeout", metavar="SECONDS", type=positive, help="end after this long (a regex: 10)")

    def run(store: Store, given: Namespace) -> Report:
        query = Query(
            given.pattern, Mode.REGEX if given.regex else Mode.LITERAL, given.scope, given.limit, given.timeout
        )
        report = search(store, query, within=split_names(given.within), cwd=given.cwd)
        return index_behind(store, report) if not given.within else report

    return run


def index_behind(store: Store, report: Report) -> Report:
    """After a search that had much to scan, lets the index catch up once this command has ended."""
    if report.data.get("unindexedBytes", 0) < _BYTES_WORTH_A_PROCESS or not store.config.auto_index:
        return report
    from pi_lsp.actions.index import index_detached

    index_detached(store)
    note = "Indexing goes on in the background, to make later searches quick. `pi-lsp index` waits for it."
    return report._replace(warnings=[*report.warnings, note])
