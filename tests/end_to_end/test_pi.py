"""Installing the Pi extension, its tool, and resuming forks, in the real Pi with a scripted model."""

import json
import os
import shlex
import shutil
import subprocess
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

from tests.masking.made_up import noise, password
from tests.support import tools
from tests.support.build import Build, records
from tests.support.other_agents import busy_claude_log, busy_codex_log


@pytest.fixture
def git_url(tmp_path):
    """What is needed of the working tree, as a repository on a local web server: Pi takes no file:// URL."""
    work, served = tmp_path / "work", tmp_path / "served"
    for folder in ("editors/pi", "pi_lsp"):
        shutil.copytree(tools.ROOT / folder, work / folder)
    for file in (".gitignore", ".npmrc", "README.md", "package.json", "package-lock.json", "pyproject.toml"):
        shutil.copy(tools.ROOT / file, work)
    bare = served / "team" / "pi-lsp.git"
    git = [tools.program("git"), "-c", "user.name=Test", "-c", "user.email=test@example.com"]
    for step in (["init"], ["add", "."], ["commit", "-m", "All"], ["clone", "--bare", ".", bare]):
        subprocess.run([*git, *step], cwd=work, check=True, capture_output=True)
    subprocess.run([*git, "repack", "-adq"], cwd=bare, check=True)  # which also writes the lists that plain HTTP needs
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=served)) as server:
        threading.Thread(target=server.serve_forever).start()
        yield f"http://127.0.0.1:{server.server_port}/team/pi-lsp.git"
        server.shutdown()


@pytest.mark.parametrize("folder", [".", "editors/pi"])
def test_the_repositorys_root_and_the_extensions_folder_install(bare_pi, tui, folder):
    bare_pi("install", tools.ROOT / folder)
    assert "No session matches" in bare_pi(*tools.FAUX, "-p", "go", FAUX_SCRIPT="mistake")
    tui.start()
    tui.press("-l", "/session-")
    for command in ("session-pick", "session-recall", "session-fork"):
        tui.sees(command)


def test_a_git_url_installs_and_its_advice_installs_the_program(bare_pi, git_url, tui, tmp_path, monkeypatch):
    others = [folder for folder in os.get_exec_path() if not shutil.which("pi-lsp", path=folder)]
    monkeypatch.setenv("PATH", os.pathsep.join([os.path.dirname(tools.node()), *others]))
    monkeypatch.delenv("PI_LSP_COMMAND")
    bare_pi("install", git_url, npm_config_offline="true", npm_config_update_notifier="false", no_proxy="127.0.0.1")
    clone = tmp_path / "agent" / "git" / "127.0.0.1" / "team" / "pi-lsp"
    assert not list(clone.glob("node_modules/**/package.json"))
    assert subprocess.check_output(["git", "status", "--short"], cwd=clone) == b""

    tui.start()
    tui.sees("The program pi-lsp was not found")
    _, advice = bare_pi(*tools.FAUX, "-p", "a first try", FAUX_SCRIPT="mistake").split("/reload in Pi:")
    with_pip_settings = os.environ | {"HOME": tools.REAL_HOME}
    subprocess.run(["sh", "-ec", advice], cwd=tmp_path, check=True, env=with_pip_settings)
    tui.submit("/reload")
    tui.sees("Reloaded")
    tui.submit("/session-pick")
    tui.sees("1. a first try")


def test_the_tool_is_described_once_by_the_program(pi, cli, tmp_path):
    command = [*tools.pi(), *tools.FAUX, "-p", "/faux-tool"]
    printed = subprocess.run(command, cwd=tmp_path, input="", capture_output=True, text=True, check=True)
    tool, schema = json.loads(printed.stdout + printed.stderr), cli.json("tool", "--schema")
    assert (tool["description"], tool["parameters"]) == (schema.pop("description"), schema)


def test_a_model_walks_from_a_reference_to_a_subagents_result(family_store, pi, tmp_path):
    prompt = "What came of #019eabdf-5200-731f-98dc-b35f94c662cd ?"
    assert "The cent is lost in line_tax()." in pi(
        *tools.FAUX, "--session-dir", tmp_path / "live", "-p", prompt, FAUX_SCRIPT="walk"
    )
    (own,) = (tmp_path / "live").glob("*.jsonl")
    results = [record["message"] for record in records(own) if record.get("message", {}).get("role") == "toolResult"]
    assert [result["isError"] for result in results] == [False] * 5


def test_recall_leaves_out_the_turn_that_asks(pi, sessions):
    Build().chat("the carburettor floods").save_in(sessions)
    answer = pi(*tools.FAUX, "-p", "that carburettor business", FAUX_SCRIPT="recall")
    assert "floods" in answer and "that carburettor" not in answer


def test_a_model_reaches_a_passage_from_vague_words_for_under_800_tokens(pi, sessions, tmp_path):
    for path in tools.others_sample("public").glob("*.jsonl"):
        shutil.copyfile(path, sessions / path.name)
    answer = pi(
        *tools.FAUX,
        "--session-dir",
        tmp_path / "live",
        "-p",
        "invalid theme crash on startup",
        FAUX_SCRIPT="reach",
    )
    assert "T072 assistant: You're absolutely right - invalid themes should never crash the app" in answer
    (own,) = (tmp_path / "live").glob("*.jsonl")
    exchanged = [json.dumps(record["message"]["content"]) for record in records(own) if "message" in record]
    assert len("".join(exchanged[-5:-1])) / 4 < 800  # both calls and both results


def test_errors_reach_the_model_with_their_next_step(pi):
    assert "isError=true pi-lsp: No session matches" in pi(*tools.FAUX, "-p", "go", FAUX_SCRIPT="mistake")
    assert "Set PI_LSP_COMMAND" in pi(*tools.FAUX, "-p", "go", FAUX_SCRIPT="mistake", PI_LSP_COMMAND="/no/such/program")


def test_pi_resumes_a_fork_with_the_printed_command(pi, tmp_path, cli):
    source = Build(cwd=str(tmp_path)).chat("kept", "left behind").save(tmp_path / "s.jsonl")
    _, *resume = shlex.split(cli.json("fork", source, "T000")["resume"])
    assert (resume[0], pi(*tools.FAUX, *resume, "-p", "retry").strip()) == ("--session", "kept|re: kept|retry")


@pytest.mark.parametrize(
    ("busy_log", "first", "last"),
    [
        (busy_claude_log, "why is the cart a cent short?", "It rounds to cents now."),
        (busy_codex_log, "why is the oven cold?", "It heats to 180 now."),
    ],
)
def test_another_agents_conversation_goes_on(busy_log, first, last, bare_pi, tmp_path, cli):
    source = busy_log(cwd=str(tmp_path)).save_in(tmp_path / "other")
    made = cli.json("fork", source, "T001")
    heard = bare_pi(*tools.FAUX, *shlex.split(made["resume"])[1:], "-p", "onward").strip()
    assert first in heard and heard.endswith(f"{last}|onward") and "just say done" not in heard
    assert cli.json("outline", made["path"])["turns"][-1]["request"] == "onward"
    assert cli.json("check", made["path"])["problems"] == []


def test_rpc_mode_has_no_picker(pi, tmp_path):
    command = [*tools.pi(), *tools.FAUX, "--mode", "rpc"]
    with subprocess.Popen(command, cwd=tmp_path, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:
        print('{"type":"get_commands"}', file=process.stdin, flush=True)
        answer = next(line for line in process.stdout if "get_commands" in line)
        process.kill()
    assert '"success":true' in answer and "session-pick" not in answer


def test_a_model_is_shown_no_secret_of_another_project(pi, sessions):
    secrets = [password(), noise(32)]
    build = Build(cwd="/home/dev/other").grow(400_000).chat(f"deploy it, the password for staging is {secrets[0]}")
    build.tool("bash", {"command": "cat /run/secrets/mail"}, secrets[1])
    build.chat(f"deploy again with {secrets[1]}").save_in(sessions)
    calls = [{"action": action, "session": build.id} for action in ("brief", "outline")]
    calls += [{"action": "recall", "query": "deploy"}, {"action": "search", "pattern": "deploy again"}]
    told = pi(*tools.FAUX, "--print", json.dumps(calls), FAUX_SCRIPT="listed")
    assert told.count("masked. The real text") == len(calls) and not any(secret[:8] in told for secret in secrets)
