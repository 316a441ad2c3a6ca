"""Lays out `--help`, for the program and for one command."""

import sys
from collections.abc import Iterable, Iterator, Sequence
from difflib import get_close_matches
from typing import TextIO

from pi_lsp.cli.guide import EXAMPLES, GROUPS, Example
from pi_lsp.cli.screen import attached_screen
from pi_lsp.cli.summaries import JSON_HELP, NO_PAGER, NO_PAGER_HELP, SESSION_DIR_HELP, SUMMARIES, help_columns
from pi_lsp.errors import UsageError
from pi_lsp.render.terminal import styled_text
from pi_lsp.render.terminal.fitting import wrap_row
from pi_lsp.render.terminal.styled_text import BOLD, CYAN, FAINT, GREEN, Row, StyledText, spaces, width_of

_INDENT = 2
_INTRODUCTION = "Read, search and fork the sessions of Pi, Claude Code and Codex."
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
    rows += wrap_row([StyledText(_INTRODUCTION)], help_columns())
    groups = list(GROUPS.items())
    if ungrouped := tuple(name for name in SUMMARIES if not any(name in names for names in GROUPS.values())):
        groups.append(("More", ungrouped))
    for title, names in groups:
        rows += [[], [StyledText(f"{title}:", BOLD)]]
        rows += _description_rows({name: SUMMARIES[name] for name in names}, max(map(len, SUMMARIES)))
    rows += [[], [StyledText("Options:", BOLD)], *_description_rows(_OPTIONS, max(map(len, _OPTIONS)))]
    examples = [example for example in EXAMPLES if example.in_overview]
    rows += [[], [StyledText("Examples:", BOLD)], *_example_rows(examples)]  # last, to stay on a small screen
    return _render([*rows, [], *wrap_row([StyledText(_CLOSING)], help_columns())], stream)


def command_help(command: str, argparse_help: str) -> str:
    rows: list[Row] = [[StyledText(text, BOLD if _is_a_heading(text) else "")] for text in argparse_help.splitlines()]
    if examples := [example for example in EXAMPLES if example.command == command]:
        rows += [[], [StyledText("examples:", BOLD)], *_example_rows(examples)]
    return _render(rows, sys.stdout)


def unknown_command(typed: str) -> UsageError:
    nearest = get_close_matches(typed.lower(), SUMMARIES, n=1) if typed != "help" else []
    guess = f"Did you mean `pi-lsp {nearest[0]}`? " if nearest else ""
    return UsageError(f"'{typed}' is not a command.", f"{guess}`pi-lsp --help` lists the commands.")


def _is_a_heading(text: str) -> bool:
    return text.endswith(":") and not text.startswith(" ")


def _description_rows(descriptions: dict[str, str], name_width: int) -> Iterator[Row]:
    for name, description in descriptions.items():
        row = [spaces(_INDENT), StyledText(name, CYAN), spaces(name_width - len(name) + 2), StyledText(description)]
        yield from wrap_row(row, help_columns(), name_width + 2)


def _example_rows(examples: Sequence[Example]) -> Iterator[Row]:
    """Put each purpose beside its command if they all fit, or else put each above its command."""
    prompt = [spaces(_INDENT), StyledText("$ ", FAINT)]
    commands = [[*prompt, StyledText(f"pi-lsp {example.arguments}", GREEN)] for example in examples]
    purposes = [StyledText(f"# {example.purpose}", FAINT) for example in examples]
    start = max(map(width_of, commands)) + 2
    fit_beside = all(start + len(purpose.text) <= help_columns() for purpose in purposes)
    for command, purpose in zip(commands, purposes, strict=True):
        if fit_beside:
            yield [*command, spaces(start - width_of(command)), purpose]
        else:
            yield from ([spaces(_INDENT), purpose], command)


def _render(rows: Iterable[Row], stream: TextIO) -> str:
    screen = attached_screen() if stream.isatty() else None
    render = styled_text.to_ansi if screen and screen.coloured else styled_text.text_of
    return "".join(f"{render(row)}\n" for row in rows)
