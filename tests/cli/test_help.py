"""`--help`, its examples, and mistyped commands."""

import shlex

import pytest

from pi_lsp import __version__
from pi_lsp.cli.completion import add_arguments_of
from pi_lsp.cli.guide import EXAMPLES, GROUPS
from pi_lsp.cli.parser import CommandParser
from pi_lsp.cli.summaries import SUMMARIES
from tests.cli.terminal import on_a_terminal


@pytest.mark.parametrize("example", EXAMPLES, ids=lambda example: example.arguments)
def test_every_example_parses(example):
    command, *arguments = shlex.split(example.arguments.partition(" | ")[0])
    parser = CommandParser(command)
    add_arguments_of(command, parser)
    assert parser.parse_known_intermixed_args(arguments)[1] == []


def test_every_grouped_command_has_an_example():
    assert {name for names in GROUPS.values() for name in names} <= {example.command for example in EXAMPLES}


@pytest.mark.parametrize("columns", [60, 80])
def test_the_overview_lists_each_command_once_and_fits(columns):
    lines = on_a_terminal("--help", columns=columns).text.splitlines()
    assert max(map(len, lines)) <= columns
    assert all(sum(text.startswith(f"  {name}  ") for text in lines) == 1 for name in SUMMARIES)
    assert lines.index("Find an old discussion:") < lines.index("Read a session:") < lines.index("Examples:")


def test_a_commands_help_has_its_flags_and_examples(cli):
    text = cli("fork", "--help").stdout
    assert "--no-pager" in text and "examples:\n  $ pi-lsp fork last T013 --before" in text


def test_without_a_command(cli):
    assert cli(status=2).stderr == cli("--help").stdout
    assert cli("--version").stdout == f"pi-lsp {__version__}\n"


def test_a_mistyped_command(cli):
    assert "Did you mean `pi-lsp search`?" in cli("serach", "x", status=2).stderr
    assert "Did you mean" not in cli("zzz", status=2).stderr
