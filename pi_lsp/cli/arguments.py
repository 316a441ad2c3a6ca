"""Arguments that several commands share."""

from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Callable

from pi_lsp.actions.report import Report
from pi_lsp.errors import UsageError
from pi_lsp.store.store import Store

Command = Callable[[Store, Namespace], Report]
"""Each `NAME_command(parser)` declares its arguments and returns one of these."""

TURNS_HELP = "T013, T013-T015, or an entry id"
ENTRY_HELP = "an entry id or a unique prefix; T013 means that turn's last entry"


def add_session(parser: ArgumentParser, *, optional: bool = False) -> None:
    summary = "an id or a part of it, a file name, an sa-… id or a path; #ID:T013 names turns too"
    parser.add_argument("session", metavar="SESSION", nargs="?" if optional else None, help=summary)


def add_switch(parser: ArgumentParser, flag: str, summary: str) -> None:
    parser.add_argument(flag, action="store_true", help=summary)


def positive(text: str) -> int:
    if not text.isdecimal() or not 0 < int(text) < 1 << 31:
        raise ArgumentTypeError(f"'{text}' is not a positive whole number")
    return int(text)


def required(value: str | None, name: str, example: str) -> str:
    if not value:
        raise UsageError(f"{name} is missing.", f"Add it after the session, as in: pi-lsp {example}")
    return value
