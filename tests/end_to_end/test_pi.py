"""The Pi extension, and forks, in the real Pi with a scripted model."""

import json
import os
import shlex
import shutil
import subprocess
import threading
import time
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

from tests.masking.made_up import noise, password
from tests.support import tools
from tests.support.build import Build, records
from tests.support.other_agents import busy_claude_log, busy_codex_log
from tests.support.stuck import nameless


@pytest.fixture
def bare_pi(tmp_path, monkeypatch):
    """With nothing installed."""
    monkeypatch.setenv("PI_LSP_COMMAND", tools.PI_LSP)
    monkeypatch.setenv("FAUX_SCRIPT", "echo")

    def run(*arguments, cwd=tmp_path, **environment):
        command = [*tools.pi(), *map(str, arguments)]
        done = subprocess.run(
            command, cwd=cwd, env=os.environ | environment, input="", capture_output=True, text=True, timeout=120
        )
        assert done.returncode == 0, done.stderr
        return done.stdout

    return run


@pytest.fixture
def pi(bare_pi, tmp_path):
    """With the extension, as `pi install` records it. That command has tests of its own."""
    (tmp_path / "agent").mkdir(exist_ok=True)
    (tmp_path / "agent" / "settings.json").write_text(json.dumps({"packages": [str(tools.ROOT / "editors" / "pi")]}))
    return bare_pi


class Tui:
    """Pi in a terminal of 80 by 24."""

    def __init__(self, folder):
        self.tmux = [tools.program("tmux"), "-u", "-L", f"pi-lsp-{os.getpid()}-{folder.name}"]
        self.folder = folder

    def start(self, *arguments, **environment):
        command = ["env", *(f"{name}={value}" for name, value in environment.items()), *tools.pi(), *tools.FAUX]
        self.run("new-session", "-d", "-x", "80", "-y", "24", shlex.join([*command, *arguments]))
        self.sees("[Extensions]")

    def run(self, *arguments):
        return subprocess.check_output([*self.tmux, *arguments], encoding="utf-8", cwd=self.folder)

    def press(self, *keys):
        self.run("send-keys", *keys)

    def submit(self, text):
        # As a paste, with a space, so that no completion opens and takes the Enter.
        self.press("-l", f"\x1b[200~{text} \x1b[201~")
        self.sees(text)
        self.press("Enter")

    def choose(self, row):
        """Such as `2. Open`."""
        self.sees(f" {row}")
        self.press(*["Down"] * (int(row.split(".")[0]) - 1), "Enter")

    def sees(self, text):
        """Wherever Pi has wrapped it. Returns the screen."""
        deadline = time.monotonic() + 60
        while "".join(text.split()) not in "".join((screen := self.run("capture-pane", "-p")).split()):
            assert time.monotonic() < deadline, screen
            time.sleep(0.1)
        print(screen)
        return screen


@pytest.fixture
def tui(bare_pi, tmp_path):
    terminal = Tui(tmp_path)
    yield terminal
    subprocess.run([*terminal.tmux, "kill-server"], capture_output=True)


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


def test_completion_and_the_picker(pi, tui, tmp_path, sessions):
    earlier = Build(cwd=str(tmp_path)).chat("tune the carburettor " + "調整 " * 30)
    earlier.save_in(sessions)
    tui.start()
    tui.press("-l", "see #carb")
    tui.sees("tune the carburettor")
    tui.press("Tab")
    tui.sees(f"see #{earlier.id}")
    tui.press("C-u")
    tui.submit("/session-pick")
    (row,) = (line for line in tui.sees("1. tune the carburettor").splitlines() if "carburettor" in line)
    assert "…" in row and row.endswith(time.strftime("%Y-%m-%d %H:%M", time.gmtime(earlier.ms / 1000)))
    tui.press("Enter")
    tui.sees(f"#{earlier.id}")


def test_a_fork_opens_in_the_running_pi(pi, tui, tmp_path, sessions):
    source = Path(Build(cwd=str(tmp_path)).chat("kept", "left behind").save_in(sessions))
    before = source.read_bytes()
    tui.start()
    tui.submit("/session-fork")
    tui.choose("1. kept")
    tui.sees("1. left behind")
    tui.choose("2. kept")
    tui.choose("2. Open a fork")
    assert "Pi now works in" not in tui.sees("Forked after T000 “kept”.")
    tui.submit("onward")
    tui.sees("kept|re: kept|onward")
    assert source.read_bytes() == before

    tui.submit("/session-fork onward")  # the commands outlive the switch, and see the session in use
    tui.sees("Choose a session")
    tui.press("Enter")
    tui.choose("1. onward")
    tui.choose("1. Put its reference")
    (fork,) = set(source.parent.glob("*.jsonl")) - {source}
    tui.sees(f"#{records(fork)[0]['id']}:T001")


@pytest.mark.parametrize("busy_log", [busy_claude_log, busy_codex_log])
@pytest.mark.parametrize("project", [".", "other"])
def test_another_agents_fork_lands_among_its_own_projects_sessions(busy_log, project, pi, tui, tmp_path, cli):
    (folder := tmp_path / project).mkdir(exist_ok=True)
    variable = "CLAUDE_CONFIG_DIR" if busy_log is busy_claude_log else "CODEX_HOME"
    busy_log(cwd=str(folder)).save_in(tmp_path / "logs")
    cli("agents", "--on", "claude-code,codex")
    own = tmp_path / "own"
    tui.start("--session-dir", str(own), **{variable: tmp_path / "logs"})
    tui.submit("/session-fork why is the")
    for heading in ("Choose a session", "Choose a turn"):
        tui.sees(heading)
        tui.press("Enter")
    tui.choose("2. Open a fork")
    tui.sees("Forked into Pi")
    assert len(list(own.glob("*.jsonl"))) == (project == ".")
    if project != ".":
        assert pi(*tools.FAUX, "-c", "-p", "here").strip() == "here"
        assert "|there" in pi(*tools.FAUX, "-c", "-p", "there", cwd=folder)


def test_a_fork_of_a_folder_that_is_gone(pi, tui, tmp_path, sessions):
    Build(cwd=str(tmp_path / "gone")).chat("only turn").save_in(sessions)
    tui.start()

    def retry():
        tui.submit("/session-fork only")
        for heading in ("Choose a session", "Choose a turn"):
            tui.sees(heading)
            tui.press("Enter")
        tui.choose("3. Retry")
        tui.sees("Session cwd does not exist")

    retry()
    tui.press("Escape")
    tui.sees("The fork was written but not opened. Resume it with: pi --fork")
    retry()
    tui.press("Enter")
    tui.sees("Forked before T000")
    tui.press("-l", ", again")
    tui.sees("only turn, again")


def test_a_rejected_session_is_repaired_in_the_running_pi(pi, tui, cli, tmp_path):
    tui.start(FAUX_SCRIPT="stuck")
    tui.submit("add a test")
    tui.sees("tool call without a name. /session-repair goes on")
    tui.submit("/session-repair")
    tui.sees("tool call without a name: given a valid name.")
    assert cli.json("check", "last", cwd=tmp_path)["problems"] == []


def test_a_refused_fork_offers_the_repair(pi, tui, tmp_path, sessions):
    nameless(cwd=str(tmp_path)).save_in(sessions)
    tui.start()
    tui.submit("/session-fork")
    for row in ("1. price the rye", "1. continue", "2. Open a fork"):
        tui.choose(row)
    tui.sees("Repair it in the fork?")
    tui.press("Enter")
    tui.sees("Repaired line 5")
    tui.submit("onward")
    tui.sees("continue||onward")


def test_a_refusal_is_shown(pi, tui, tmp_path, sessions):
    damaged = Build(cwd=str(tmp_path)).chat("first")
    damaged.result("unasked", "bash", "an orphan")
    source = Path(damaged.chat("second").save_in(sessions))
    tui.start()
    tui.submit("/session-fork")
    tui.choose("1. first")
    tui.choose("1. second")
    tui.choose("2. Open a fork")
    tui.sees("The nearest safe entry")
    tui.sees(f"pi-lsp fork {source} T001")
    assert list(source.parent.iterdir()) == [source]


def test_a_working_pi_is_stopped_only_with_consent(pi, tui, tmp_path, sessions):
    Build(cwd=str(tmp_path)).chat("earlier").save_in(sessions)
    tui.start(FAUX_SCRIPT="slow")
    tui.submit("take long")
    tui.sees("Working")
    tui.submit("/session-fork earlier")
    for heading in ("Choose a session", "Choose a turn"):
        tui.sees(heading)
        tui.press("Enter")
    tui.choose("2. Open a fork")
    tui.sees("Stop it, and open the fork?")
    tui.press("Enter")
    tui.sees("Forked after T000")


def test_session_text_stays_text(pi, tui, tmp_path, sessions):
    controls = "\x1b]2;planted\x07 \x1b[2J \x9b2J \u202e \ud800"
    build = Build(cwd=str(tmp_path)).chat("first")
    build.chat(f"-x --help $(touch planted) {controls} end").save_in(sessions)
    tui.start()
    tui.run("pipe-pane", f"cat > {tmp_path}/output")
    tui.submit("/session-fork --help $(touch planted)")
    for heading in ("Choose a session", "Choose a turn"):
        tui.sees(heading)
        tui.press("Enter")
    tui.choose("3. Retry")
    tui.sees("Forked before T001")
    output = (tmp_path / "output").read_text(encoding="utf-8")
    assert "$(touch planted)" in output
    assert not [sequence for sequence in ("\x1b]2;planted", "\x9b", "\u202e") if sequence in output]
    assert not (tmp_path / "planted").exists()


def test_recall_leads_to_a_reference(pi, tui, sessions):
    earlier = Build().chat("hello", "the carburettor floods when cold").named("Engine trouble")
    earlier.save_in(sessions)
    tui.start()
    tui.submit("/session-recall --zeppelin")
    tui.sees("No turn matches.")
    tui.submit("/session-recall")
    tui.sees("What do you remember")
    tui.submit("cold carburettor")
    screen = tui.sees("1. Engine trouble")
    assert "2026-05-28 20:27 · T001 · shop" in screen and "floods when cold" in screen
    tui.press("Enter")
    tui.choose("1. Put its reference")
    tui.sees(f"#{earlier.id}:T001")


@pytest.mark.parametrize(
    ("choice", "note", "context"),
    [
        ("2. Open a fork", "Forked after ~T001", "start|re: start|try magnets|re: try magnets|now"),
        ("3. Retry", "Forked before ~T001", "start|re: start|try magnetsnow"),
    ],
    ids=["after", "retry"],
)
def test_recall_forks_an_abandoned_turn_of_another_folder(pi, tui, tmp_path, sessions, choice, note, context):
    (folder := tmp_path / "other").mkdir()
    build = Build(cwd=str(folder)).chat("start")
    branching = build.leaf
    build.chat("try magnets").leaf = branching
    build.chat("try glue").save_in(sessions)
    tui.start()
    tui.submit("/session-recall magnets")
    tui.choose("1. start")
    tui.choose(choice)
    tui.sees(note)
    tui.sees(f"Pi now works in the fork's folder, {folder}.")
    tui.submit("now")
    tui.sees(context)


def test_a_model_is_shown_no_secret_of_another_project(pi, sessions):
    secrets = [password(), noise(32)]
    build = Build(cwd="/home/dev/other").grow(400_000).chat(f"deploy it, the password for staging is {secrets[0]}")
    build.tool("bash", {"command": "cat /run/secrets/mail"}, secrets[1])
    build.chat(f"deploy again with {secrets[1]}").save_in(sessions)
    calls = [{"action": action, "session": build.id} for action in ("brief", "outline")]
    calls += [{"action": "recall", "query": "deploy"}, {"action": "search", "pattern": "deploy again"}]
    told = pi(*tools.FAUX, "--print", json.dumps(calls), FAUX_SCRIPT="listed")
    assert told.count("masked. The real text") == len(calls) and not any(secret[:8] in told for secret in secrets)
