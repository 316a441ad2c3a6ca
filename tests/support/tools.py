"""The real programs and sample files that tests use. A missing program skips a test, except in CI."""

import json
import os
import shlex
import shutil
import subprocess
import sys
import tempfile
from functools import cache
from pathlib import Path

import pytest

from tests.support.system import ON_WINDOWS

ROOT = Path(__file__).resolve().parents[2]
EXAMPLE = ROOT / "examples" / "cart-rounding.jsonl"
DAMAGED = ROOT / "tests" / "samples" / "damaged"
WILD = ROOT / "tests" / "samples" / "wild"
RELATIVES = ROOT / "tests" / "samples" / "relatives"
PI_LSP = str(Path(sys.executable).with_name("pi-lsp.exe" if ON_WINDOWS else "pi-lsp"))
PLAIN_COMMAND = [sys.executable, "-m", "pi_lsp"]
REAL_HOME = os.path.expanduser("~")
FAUX = [
    "--offline",
    "--extension",
    str(Path(__file__).with_name("faux_model.mjs")),
    "--provider",
    "faux",
    "--model",
    "faux-1",
]
"""The arguments that give Pi a scripted model."""

_OTHERS_SAMPLES = Path(os.environ.get("PI_LSP_SAMPLES") or ROOT.parent / "shared" / "samples")
_PI = ROOT / "node_modules" / "@earendil-works" / "pi-coding-agent"
_FORK_SERVER = str(Path(__file__).with_name("fork_server.py"))
_TOOLS = ROOT / ".tools"
_TOOL_FOLDERS = [_TOOLS / "bin", _TOOLS / "platforms" / "bin", _TOOLS / "python3.14" / "bin"]
_SEARCH_PATH = os.pathsep.join([*map(str, _TOOL_FOLDERS), os.environ["PATH"]])


def isolated(folder):
    (folder / "home").mkdir(exist_ok=True)
    places = {
        "HOME": "home",
        "USERPROFILE": "home",
        "PI_CODING_AGENT_DIR": "agent",
        "PI_LSP_CACHE_DIR": "cache",
        "PI_LSP_CONFIG": "config.toml",
        "CLAUDE_CONFIG_DIR": "home/.claude",
        "CODEX_HOME": "home/.codex",
    }
    return {name: str(folder / place) for name, place in places.items()} | {"TZ": "UTC", "PI_OFFLINE": "1"}


def _interpreter_settings(environment):
    return {name: value for name, value in environment.items() if name.startswith(("PYTHON", "LC_", "LANG"))}


_USUAL_SETTINGS = _interpreter_settings(os.environ)


@cache
def _fork_server():
    folder = tempfile.TemporaryDirectory()
    address = os.path.join(folder.name, "socket")
    command = [sys.executable, "-P", _FORK_SERVER, "serve", address]
    server = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    assert server.stdout.readline() == b"ready\n"
    return address, server, folder  # the last two must stay alive


def pi_lsp(environment=os.environ):
    """The command that runs pi-lsp in a process of its own: a forked one, unless the test is about Python's start."""
    if sys.platform != "linux" or _interpreter_settings(environment) != _USUAL_SETTINGS:
        return PLAIN_COMMAND
    return [sys.executable, "-I", "-S", _FORK_SERVER, "run", _fork_server()[0]]


def write_launcher(path, command):
    """Writes a program that runs the command with its own arguments."""
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f'#!/bin/sh\nexec {shlex.join(command)} "$@"\n')
    path.chmod(0o755)


def missing(what):
    (pytest.fail if os.environ.get("PI_LSP_REQUIRE_TOOLS") else pytest.skip)(f"{what} is not installed")


def program(name):
    return shutil.which(name, path=_SEARCH_PATH) or missing(name)


def python(name):
    asked = subprocess.run([program(name), "-c", "import sys; print(sys.executable)"], capture_output=True, text=True)
    return asked.stdout.strip() or missing(name)  # pyenv has a shim even for a version that is off


def others_sample(name):
    """Sessions that other people wrote are not ours to ship."""
    if not (path := _OTHERS_SAMPLES / name).exists():
        pytest.skip("the public sample sessions are not here; PI_LSP_SAMPLES names their folder")
    return path


@cache
def node():
    found = program("node")
    version = subprocess.check_output([found, "--version"], text=True)
    if tuple(map(int, version[1:].split(".")[:2])) < (22, 19) or not _PI.exists():
        missing("Pi with Node 22.19 or later")
    return found


def run_typescript(script, module, **variables):
    """What the script prints. It finds the address of the module in `process.argv[1]`."""
    command = [node(), "--no-warnings", "--input-type=module", "--eval", script, module.as_uri()]
    return subprocess.check_output(command, env=os.environ | variables, encoding="utf-8")


def pi():
    return [node(), str(_PI / json.loads((_PI / "package.json").read_text())["bin"]["pi"])]


@cache
def _pi_oracle():
    command = [node(), Path(__file__).with_name("pi_oracle.mjs")]
    return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, encoding="utf-8")


def _ask_oracle(question, *words):
    oracle = _pi_oracle()
    request = {"question": question, "words": list(map(str, words)), "env": dict(os.environ)}
    print(json.dumps(request), file=oracle.stdin, flush=True)
    reply = json.loads(oracle.stdout.readline())
    if "error" in reply:
        raise RuntimeError(f"Pi failed: {reply['error']}")
    return reply["answer"]


def ask_pi(*paths):
    """What Pi's own SessionManager makes of each file. It gets copies, since it writes to what it opens."""
    with tempfile.TemporaryDirectory() as folder:
        copies = [shutil.copyfile(path, f"{folder}/{number}.jsonl") for number, path in enumerate(paths)]
        return _ask_oracle("read", *copies)


def request_of_pi(path, api):
    """The body of the next request that Pi would send to an API, such as `anthropic-messages`."""
    with tempfile.TemporaryDirectory() as folder:
        return _ask_oracle("request", shutil.copyfile(path, f"{folder}/session.jsonl"), api)


def list_with_pi(folder):
    """The id and the time of each session, as Pi's own picker orders them."""
    return _ask_oracle("list", folder)


def continued_by_pi(cwd, *session_dir):
    """The file that `pi -c` would open there."""
    return _ask_oracle("continue", cwd, *session_dir)


def copy_family(agent, relocate=True):
    shutil.copytree(ROOT / "tests" / "samples" / "family", agent, dirs_exist_ok=True)
    for path in agent.rglob("*") if relocate else ():
        if path.is_file():
            path.write_bytes(path.read_bytes().replace(b"/home/dev/.pi/agent", agent.as_posix().encode()))
    return agent
