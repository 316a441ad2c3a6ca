"""Lays out `--help`, for the program and for one command."""

import sys
from collections.abc import Iterable, Iterator, Sequence
from difflib import get_close_matches
from typing import TextIO

from pi_lsp.cli.commands import JSON_HELP, NO_PAGER, NO_PAGER_HELP, SESSION_DIR_HELP, SUMMARIES, help_columns
from pi_lsp.cli.guide import EXAMPLES, GROUPS, LAST_GROUP, Example
from pi_lsp.cli.screen import attached_screen
from pi_lsp.errors import UsageError
from pi_lsp.render.terminal.fitting import wrapped
from pi_lsp.render.terminal.styled_text import (
    BOLD,
    CYAN,
    FAINT,
    GREEN,
    Row,
    StyledText,
    painted,
    spaces,
    text_of,
    width_of,
)

_INDENT = 2
_INTRODUCTION = "Read, search and fork the sessions of the Pi coding agent."
_CLOSING = (
    "A session is named by a part of its id, its name, its path, or `last`."
    " `pi-lsp COMMAND --help` gives a command's flags and more examples."
)
_OPTIONS = {
    "--json": JSON_HELP,
    "--session-dir DIR": SESSION_DIR_HELP,
    NO_PAGER: NO_PAGER_HELP,
    "--version": "print the version",
    "-h, --help": "show this help, or a command's",
}


def overview(stream: TextIO) -> str:
    rows: list[Row] = [[StyledText("usage:", BOLD), StyledText(" pi-lsp COMMAND [ARGUMENTS] [OPTIONS]")], []]
    rows += wrapped([StyledText(_INTRODUCTION)], help_columns())
    for title, names in _groups().items():
        rows += [[], [StyledText(f"{title}:", BOLD)]]
        rows += _described({name: SUMMARIES[name] for name in names}, max(map(len, SUMMARIES)))
    rows += [[], [StyledText("Options:", BOLD)], *_described(_OPTIONS, max(map(len, _OPTIONS)))]
    examples = [one for one in EXAMPLES if one.in_overview]
    rows += [[], [StyledText("Examples:", BOLD)], *_examples(examples)]  # last, where they stay on a small screen
    return _text([*rows, [], *wrapped([StyledText(_CLOSING)], help_columns())], stream)


def command_help(command: str, of_its_arguments: str) -> str:
    rows: list[Row] = [
        [StyledText(text, BOLD if _is_a_heading(text) else "")] for text in of_its_arguments.splitlines()
    ]
    if examples := [one for one in EXAMPLES if one.command == command]:
        rows += [[], [StyledText("examples:", BOLD)], *_examples(examples)]
    return _text(rows, sys.stdout)


def unknown_command(typed: str) -> UsageError:
    nearest = get_close_matches(typed.lower(), SUMMARIES, n=1) if typed != "help" else []
    guess = f"Did you mean `pi-lsp {nearest[0]}`? " if nearest else ""
    return UsageError(f"'{typed}' is not a command.", f"{guess}`pi-lsp --help` lists the commands.")


def _groups() -> dict[str, list[str]]:
    groups = {title: list(names) for title, names in GROUPS.items()}
    groups[LAST_GROUP] = [name for name in SUMMARIES if not any(name in names for names in GROUPS.values())]
    return {title: names for title, names in groups.items() if names}


def _is_a_heading(text: str) -> bool:
    return text.endswith(":") and not text.startswith(" ")


def _described(descriptions: dict[str, str], name_width: int) -> Iterator[Row]:
    for name, description in descriptions.items():
        row = [spaces(_INDENT), StyledText(name, CYAN), spaces(name_width - len(name) + 2), StyledText(description)]
        yield from wrapped(row, help_columns(), name_width + 2)


def _examples(examples: Sequence[Example]) -> Iterator[Row]:
    """Each purpose is beside its command, or all are above theirs."""
    commands = [
        [spaces(_INDENT), StyledText("$ ", FAINT), StyledText(f"pi-lsp {one.arguments}", GREEN)] for one in examples
    ]
    purposes = [StyledText(f"# {one.purpose}", FAINT) for one in examples]
    start = max(map(width_of, commands), default=0) + 2
    fit_beside = all(start + len(purpose.text) <= help_columns() for purpose in purposes)
    for command, purpose in zip(commands, purposes, strict=True):
        if fit_beside:
            yield [*command, spaces(start - width_of(command)), purpose]
        else:
            yield from ([spaces(_INDENT), purpose], command)


def _text(rows: Iterable[Row], stream: TextIO) -> str:
    screen = attached_screen() if stream.isatty() else None
    return "".join(f"{painted(row) if screen and screen.coloured else text_of(row)}\n" for row in rows)
