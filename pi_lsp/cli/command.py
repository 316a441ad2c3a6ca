"""Runs an operation as a command."""

import sys
import time
from argparse import ArgumentParser

from pi_lsp.cli import output
from pi_lsp.cli.arguments import add_arguments, missing_argument, parse, values_in
from pi_lsp.cli.screen import attached_screen
from pi_lsp.errors import MissingParameterError
from pi_lsp.features.setup.catch_up import update_cache_in_background
from pi_lsp.operation import registry
from pi_lsp.operation.caller import Caller, open_store
from pi_lsp.operation.operation import Verbatim
from pi_lsp.store import Store

_PROGRESS_COLUMNS = 50
_FOR_PROGRAMS = ("tool", "complete")
"""These commands print plain text on a terminal too, since whoever runs them wants to see what a program gets."""


class _TerminalCaller(Caller):
    def __init__(self, store: Store) -> None:
        super().__init__(store)
        self._last_progress_time = time.monotonic()
        self._progress_columns = 0

    def progress(self, text: str) -> None:
        interval, end = (0.2, "\r") if sys.stderr.isatty() else (5, "\n")
        if time.monotonic() - self._last_progress_time > interval:
            self._last_progress_time = time.monotonic()
            self._progress_columns = max(self._progress_columns, len(text), _PROGRESS_COLUMNS)
            print(text.ljust(_PROGRESS_COLUMNS), end=end, file=sys.stderr)

    def erase_progress(self) -> None:
        if self._progress_columns and sys.stderr.isatty():
            print(" " * self._progress_columns, end="\r", file=sys.stderr, flush=True)


def run_command(name: str, parser: ArgumentParser, arguments: list[str]) -> int:
    operation = registry.load(name)
    add_arguments(parser, operation)
    parsed = parse(parser, arguments, operation)
    screen = attached_screen()
    if screen and (parsed.no_pager or name in _FOR_PROGRAMS):
        screen = screen._replace(can_page=False)
    caller = _TerminalCaller(open_store(parsed.session_dir))
    try:
        result = operation.perform(caller, values_in(parsed, operation))
        caller.erase_progress()
        if parsed.json:
            output.print_json(result.data(), screen)
        elif screen is None and isinstance(result, Verbatim):
            output.print_verbatim(result.verbatim(), result.caption)
        else:
            output.print_document(result.document(), None if name in _FOR_PROGRAMS else screen)
    except MissingParameterError as error:
        raise missing_argument(name, operation, error) from None
    finally:
        caller.store.save_catalog()
    update_cache_in_background(caller)
    for warning in (*caller.store.config_warnings, *caller.warnings):
        output.warn(warning)
    return int(operation.failed(result))
