import sys
import time
from argparse import ArgumentParser, Namespace

from pi_lsp.actions.doctor import doctor
from pi_lsp.actions.index import describe_progress, index
from pi_lsp.actions.report import Report
from pi_lsp.cli.arguments import Command, add_switch
from pi_lsp.search.indexer import Progress
from pi_lsp.store.store import Store


def index_command(parser: ArgumentParser) -> Command:
    add_switch(parser, "--rebuild", "discard the index first")

    def run(store: Store, given: Namespace) -> Report:
        on_terminal = sys.stderr.isatty()
        interval, shown = 0.2 if on_terminal else 5, time.monotonic()

        def report(progress: Progress) -> None:
            nonlocal shown
            if time.monotonic() - shown > interval:
                shown = time.monotonic()
                print(
                    f"Indexing: {describe_progress(progress):<40}", end="\r" if on_terminal else "\n", file=sys.stderr
                )

        return index(store, report, rebuild=given.rebuild)

    return run


def doctor_command(parser: ArgumentParser) -> Command:
    add_switch(parser, "--subagents", "count subagent sessions too")
    return lambda store, given: doctor(store, subagents=given.subagents)
