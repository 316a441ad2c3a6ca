"""The Pi extension, and forks, in the real Pi with a scripted model."""

import os
import shlex
import subprocess
import time
from pathlib import Path

import pytest

from tests.support import tools
from tests.support.build import Build, records

FAUX = [
    "--offline",
    "--extension",
    str(Path(tools.__file__).with_name("faux_model.mjs")),
    "--provider",
    "faux",
    "--model",
    "faux-1",
]


@pytest.fixture
def pi(tmp_path, monkeypatch):
    monkeypatch.setenv("PI_LSP_COMMAND", tools.PI_LSP)
    monkeypatch.setenv("FAUX_SCRIPT", "echo")

    def run(*arguments, **environment):
        command = [*tools.pi(), *map(str, arguments)]
        done = subprocess.run(
            command, cwd=tmp_path, env=os.environ | environment, input="", capture_output=True, text=True, timeout=120
        )
        assert done.returncode == 0, done.stderr
        return done.stdout

    run("install", tools.ROOT / "editors" / "pi")
    return run


def test_a_model_walks_from_a_reference_to_a_subagents_result(family_store, pi, tmp_path):
    prompt = "What came of #019eabdf-5200-731f-98dc-b35f94c662cd ?"
    assert "The cent is lost in line_tax()." in pi(
        *FAUX, "--session-dir", tmp_path / "live", "-p", prompt, FAUX_SCRIPT="walk"
    )
    (own,) = (tmp_path / "live").glob("*.jsonl")
    results = [record["message"] for record in records(own) if record.get("message", {}).get("role") == "toolResult"]
    assert [result["isError"] for result in results] == [False] * 5


def test_errors_reach_the_model_with_their_next_step(pi):
    assert "isError=true pi-lsp: No session matches" in pi(*FAUX, "-p", "go", FAUX_SCRIPT="mistake")
    assert "pip install ." in pi(*FAUX, "-p", "go", FAUX_SCRIPT="mistake", PI_LSP_COMMAND="/no/such/program")


def test_pi_resumes_a_fork_with_the_printed_command(pi, tmp_path, cli):
    source = Build(cwd=str(tmp_path)).chat("kept", "left behind").save(tmp_path / "s.jsonl")
    _, *resume = shlex.split(cli.json("fork", source, "T000")["resume"])
    assert (resume[0], pi(*FAUX, *resume, "-p", "retry").strip()) == ("--session", "kept|re: kept|retry")


def test_rpc_mode_has_no_picker(pi, tmp_path):
    command = [*tools.pi(), *FAUX, "--mode", "rpc"]
    with subprocess.Popen(command, cwd=tmp_path, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:
        print('{"type":"get_commands"}', file=process.stdin, flush=True)
        answer = next(line for line in process.stdout if "get_commands" in line)
        process.kill()
    assert '"success":true' in answer and "session-pick" not in answer


def test_completion_and_the_picker_in_the_tui(pi, tmp_path, sessions):
    earlier = Build(cwd=str(tmp_path)).chat("tune the carburettor")
    earlier.save_in(sessions)

    def tmux(*arguments):
        return subprocess.check_output(
            [tools.program("tmux"), "-L", f"pi-lsp-{os.getpid()}", *arguments], text=True, cwd=tmp_path
        )

    def sees(text):
        deadline = time.monotonic() + 60
        while text not in (screen := tmux("capture-pane", "-p")):
            assert time.monotonic() < deadline, screen
            time.sleep(0.1)

    tmux("new-session", "-d", "-x", "140", "-y", "40", shlex.join([*tools.pi(), *FAUX]))
    try:
        sees("[Extensions]")
        tmux("send-keys", "-l", "see #carb")
        sees("tune the carburettor")
        tmux("send-keys", "Tab")
        sees(f"see #{earlier.id}")
        tmux("send-keys", "C-u", "/session-pick")
        sees("Put a reference")
        tmux("send-keys", "Enter")
        sees("1. tune the carburettor")
        tmux("send-keys", "Enter")
        sees(f"#{earlier.id}")
    finally:
        tmux("kill-server")
