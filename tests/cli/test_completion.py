"""Pressing Tab in a real bash."""

import os

import pytest

from tests.cli.terminal import Terminal
from tests.support import tools
from tests.support.build import Build


@pytest.fixture
def tab(tmp_path, monkeypatch):
    """Types a line, presses Tab, and gives the line as it then is."""
    program = tmp_path / "bin" / "pi-lsp"
    tools.write_launcher(program, tools.PLAIN_COMMAND)
    (tmp_path / "rc").write_text(
        """eval "$(pi-lsp completion bash)"; PS1='ready> '\n"""
        """bind -x '"\\C-t": echo "<$READLINE_LINE>$((++presses))."; READLINE_LINE='\n"""
    )
    monkeypatch.chdir(tmp_path)
    env = {"PATH": f"{program.parent}{os.pathsep}{os.environ['PATH']}", "INPUTRC": os.devnull}
    with Terminal([tools.program("bash"), "--rcfile", "rc", "-i"], columns=300, env=env) as bash:
        bash.wait_for("ready> ")
        typed = []

        def press(text):
            typed.append(text)
            bash.type(f"pi-lsp {text}\t\x14")
            bash.wait_for(f">{len(typed)}.")
            return bash.text.rpartition("<pi-lsp ")[2].partition(">")[0].rstrip()

        yield press


def test_commands_flags_choices_and_files(tab, tmp_path):
    (tmp_path / "notes.jsonl").touch()
    (tmp_path / "nook").mkdir()
    assert tab("outl") == "outline"
    assert tab("show --tr") == "show --trace"
    assert tab("search x --scope us") == "search x --scope user"
    assert tab("extract last commi") == "extract last commits"
    assert tab("find --cwd no") == "find --cwd nook/"
    assert tab("show not") == "show notes.jsonl"
    assert tab("fork last T001 not") == "fork last T001 notes.jsonl"


def test_sessions_by_name_and_by_either_end_of_the_id(tab, save, tmp_path):
    build = Build(1).chat("hello").named("rounding")
    save(build)
    assert tab("show rou") == "show rounding"
    assert tab(f"outline --json {build.id[:6]}") == f"outline --json {build.id}"
    assert tab(f"search x --in {build.id[-8:-3]}") == f"search x --in {build.id[-8:]}"
    (tmp_path / "other").mkdir()
    other = Build(2).chat("hello").named("elsewhere")
    (tmp_path / "other" / other.name).write_bytes(b"".join(other.lines))
    assert tab("show --session-dir other els") == "show --session-dir other elsewhere"


def test_a_name_that_needs_quotes_is_not_offered(tab, save):
    save(Build(1).chat("hello").named("x$(echo y)"))
    assert tab("show x") == "show x"
