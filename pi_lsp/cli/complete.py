from argparse import ArgumentParser, Namespace

from pi_lsp.actions.complete import complete
from pi_lsp.actions.report import Report
from pi_lsp.cli.arguments import Command, add_switch
from pi_lsp.store.store import Store
from pi_lsp.views.page import item


def complete_command(parser: ArgumentParser) -> Command:
    parser.add_argument("text", metavar="TEXT", help="the line up to the cursor")
    add_switch(parser, "--no-headings", "a # alone on its line is no Markdown heading")

    def run(store: Store, given: Namespace) -> Report:
        typed, suggestions, partial = complete(store, given.text, headings=not given.no_headings)
        data = {"typed": typed, "items": [one._asdict() for one in suggestions], "partial": partial}
        return Report([item("  ".join(one)) for one in suggestions], data)

    return run
