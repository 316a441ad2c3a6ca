"""Runs an operation as a command."""

import sys
import time
from argparse import ArgumentParser

from pi_lsp.actions import registry
from pi_lsp.actions.caller import Caller
from pi_lsp.actions.catch_up import let_the_index_catch_up
from pi_lsp.cli import output
from pi_lsp.cli.arguments import add_arguments, missing_argument, parse, values_in
from pi_lsp.errors import MissingParameterError
from pi_lsp.store.store import Store


class _Terminal(Caller):
    def __init__(self, store: Store) -> None:
        super().__init__(store)
        self._progress_shown = time.monotonic()

    def progress(self, text: str) -> None:
        interval, end = (0.2, "\r") if sys.stderr.isatty() else (5, "\n")
        if time.monotonic() - self._progress_shown > interval:
            self._progress_shown = time.monotonic()
            print(f"{text:<50}", end=end, file=sys.stderr)


def run_command(name: str, parser: ArgumentParser, arguments: list[str]) -> int:
    operation = registry.load(name)
    add_arguments(parser, operation)
    parsed = parse(parser, arguments)
    caller = _Terminal(Store(parsed.session_dir))
    try:
        result = operation.perform(caller, values_in(parsed, operation))
        output.print_result(result, as_json=parsed.json)
    except MissingParameterError as error:
        raise missing_argument(name, operation, error) from None
    finally:
        caller.store.remember()
    let_the_index_catch_up(caller)
    for warning in (*caller.store.config_warnings, *caller.warnings):
        output.warn(warning)
    return int(operation.failed(result))
