"""No command pays at start-up for what it does not use."""

import re

import pytest

from tests.cli.terminal import on_a_terminal
from tests.support import tools
from tests.support.snapshots import copy_samples

SLOW = {"rich", "pygments", "markdown_it", "shtab", "wcwidth"}
ONLY_ON_REQUEST = {"pi_lsp.cli.help", "pi_lsp.cli.completion", "pi_lsp.cli.pager"}
TRACED = {"PYTHONPROFILEIMPORTTIME": "1"}


def imported(report):
    modules = set(re.findall(r"(?m)^import time:.*\| +(\S+)$", report))
    assert "pi_lsp.cli.main" in modules
    return modules


@pytest.fixture(autouse=True)
def cart(sessions):
    copy_samples(tools.EXAMPLE, sessions)


@pytest.mark.parametrize("command", ["find", "show cart", "show cart --json", "detail cart T001", "changes cart"])
def test_a_pipe_loads_nothing_of_the_terminal(command, cli, monkeypatch):
    monkeypatch.setenv(*next(iter(TRACED.items())))
    assert not imported(cli(*command.split()).stderr) & {*SLOW, *ONLY_ON_REQUEST, "pi_lsp.render.terminal"}


@pytest.mark.parametrize("command", ["find", "search round", "outline cart", "stats", "stats cart", "changes cart"])
def test_lines_and_tables_need_no_slow_library(command):
    assert not imported(on_a_terminal(*command.split(), env=TRACED).text) & {*SLOW, *ONLY_ON_REQUEST}


def test_markdown_does_load_rich():
    assert "rich" in imported(on_a_terminal("show", "cart", env=TRACED).text)
