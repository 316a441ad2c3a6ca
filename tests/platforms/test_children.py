"""Child processes: they open no window, give way to the user's work, and end when they should."""

import ast
import operator
import os
import pickle
import re
import shutil
import subprocess
import sys
from functools import partial
from subprocess import PIPE

import pytest

from pi_lsp.errors import PiLspError
from pi_lsp.features.setup.index import unindexed_bytes
from pi_lsp.search.child import python_command, run_in_child
from pi_lsp.store import Store
from tests.support import synth, tools
from tests.support.editor import until
from tests.support.system import ON_WINDOWS, windows_only


def test_a_child_in_an_endless_regex_ends_though_no_parent_kills_it():
    endless = partial(re.findall, "(a+)+$", "a" * 80 + "!")
    command = python_command("pi_lsp.search.child", "serve")
    with subprocess.Popen(command, stdin=PIPE, stdout=PIPE, stderr=PIPE) as child:
        try:
            child.stdin.write(pickle.dumps((endless, 0.1)))
            child.stdin.flush()
            assert child.wait(60) != 0
            assert (child.stdout.read(), child.stderr.read()) == (b"", b"")  # it did not crash
        finally:
            child.kill()


def test_no_launcher_stands_between_a_parent_and_the_child_that_it_kills():
    ask_for_the_parent = partial(map, operator.call, [os.getppid])
    assert list(run_in_child(ask_for_the_parent)) == [os.getpid()]


@windows_only
def test_a_child_has_no_console_whose_host_could_outlive_it():
    ask_for_the_code_page = partial(map, eval, ["__import__('ctypes').windll.kernel32.GetConsoleCP()"])
    assert list(run_in_child(ask_for_the_code_page)) == [0]


async def test_indexing_goes_on_after_the_command_and_lets_go_of_its_folder(sessions, tmp_path):
    synth.store(sessions, 3, 10)
    (folder := tmp_path / "project").mkdir()
    done = subprocess.run([tools.PI_LSP, "search", "zebra1quartz"], cwd=folder, capture_output=True, check=True)
    assert b"Indexing goes on in the background" in done.stderr
    await until(lambda: any((tmp_path / "cache").glob("index.sqlite")))
    folder.rmdir()
    await until(lambda: unindexed_bytes(Store()) == 0)


def test_an_indexer_gives_way(tmp_path):
    lower = (
        "from pi_lsp.features.setup import index\n"
        f"index._update_at_low_priority({str(tmp_path)!r}, [], (), rebuild=False)"
    )
    if ON_WINDOWS:
        ask = "from ctypes import *; print(windll.kernel32.GetPriorityClass(c_void_p(-1)))"
        lowered = subprocess.BELOW_NORMAL_PRIORITY_CLASS
    else:
        ask, lowered = "import os; print(os.nice(0))", min(19, os.nice(0) + 10)
    assert int(subprocess.check_output([sys.executable, "-c", f"{lower}\n{ask}"])) == lowered


def test_no_child_but_the_pager_may_get_a_window():
    """Wine without a display cannot show one, so this reads the calls."""
    without_flags = []
    for path in (tools.ROOT / "pi_lsp").rglob("*.py"):
        calls = (node for node in ast.walk(ast.parse(path.read_bytes())) if isinstance(node, ast.Call))
        for call in calls:
            starts_a_child = ast.unparse(call.func).startswith("subprocess.")
            if starts_a_child and "creationflags" not in (keyword.arg for keyword in call.keywords):
                without_flags.append(path.name)
    assert without_flags == ["pager.py"]


@windows_only
def test_a_git_in_the_project_is_not_run(tmp_path, cli):
    shutil.copy(tools.PI_LSP, tmp_path / "git.exe")
    (tmp_path / ".git").mkdir()
    refused = cli("blame", "--commit", "HEAD", cwd=tmp_path, env=os.environ | {"PATH": ""}, status=1)
    assert "Git is not installed" in refused.stderr


class Unreadable:
    def __reduce__(self):
        return int, ("this fails in the process that receives it",)


def unreadable_items():
    yield Unreadable()


def test_an_item_that_cannot_be_received_is_an_error_and_no_endless_wait():
    with pytest.raises(PiLspError, match="ended unexpectedly"):
        list(run_in_child(unreadable_items, seconds=30))
