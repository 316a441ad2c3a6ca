"""Times every operation as a command, in the server and through the agents' tool, on real history. It needs rg.

python benchmarks/operations.py HOME CLONE LOG…

HOME holds a team's logs, and CLONE is their repository. Neither is changed. Each LOG gets a table of its own.
"""

import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import closing
from pathlib import Path
from typing import Any, NamedTuple

from measure import Server, paired, process, timer
from run import ABSENT_PHRASE, BASELINE, PI_LSP, PROMPT_REGEX, ROOT

from pi_lsp.operation import registry
from pi_lsp.operation.operation import KeyedFrontEnd

RUNS = 3
_PI = ROOT / "node_modules/.bin/pi"
_SERVER_REQUESTS = {"recall": "pi-lsp/search", "find": "workspace/symbol"}
_SERVER_COMMANDS = ("fork", "export")


class Case(NamedTuple):
    """A call of an operation, with its values by the names of its parameters."""

    operation: str
    values: dict[str, Any]
    detail: str = ""


def main() -> None:
    home, clone, *logs = (Path(argument).resolve() for argument in sys.argv[1:])
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        use_home(home, scratch)
        os.chdir(clone)
        process([PI_LSP, "index"])
        cases = {home: store_cases()} | {log: session_cases(log) for log in logs}
        timed = {case.operation for some in cases.values() for case in some} | {"tool"}
        if untimed := set(registry.OPERATIONS) - timed:
            raise SystemExit(f"No case times {', '.join(sorted(untimed))}. Add one.")
        table(f"All logs in {home.name}", cases[home], "rg -l", timer(*ripgrep(home)))
        for log in logs:
            title = f"{log.name}, {log.stat().st_size / 1e6:.1f} MB"
            table(title, cases[log], "a Python that parses it", timer(sys.executable, "-c", BASELINE, log))
            compare_with_pi(log, scratch)


def use_home(home: Path, scratch: Path) -> None:
    """Read the logs in `home`, and write caches, forks and exports to `scratch`."""
    (scratch / "config.toml").write_text('agents = ["claude-code", "codex"]\nauto_index = false\n')
    (scratch / "agent/sessions").mkdir(parents=True)
    for project in (home / ".pi/agent/sessions").glob("*"):
        shutil.copytree(project, scratch / "agent/sessions" / project.name)
    os.environ.update(HOME=str(scratch), CLAUDE_CONFIG_DIR=str(home / ".claude"), CODEX_HOME=str(home / ".codex"))
    os.environ.update(PI_LSP_CACHE_DIR=str(scratch / "cache"), PI_LSP_CONFIG=str(scratch / "config.toml"))
    os.environ.update(PI_CODING_AGENT_DIR=str(scratch / "agent"), PI_OFFLINE="1")
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)


def ripgrep(home: Path) -> list[object]:
    return ["rg", "-l", "--hidden", "--no-ignore", "--glob=*.jsonl", "absent777word", home]


def store_cases() -> list[Case]:
    changed = subprocess.check_output(["git", "log", "-200", "--format=", "--name-only"], text=True).split()
    file = os.path.abspath(statistics.mode(filter(os.path.isfile, changed)))
    commit = subprocess.check_output(["git", "log", "-1", "--no-merges", "--format=%H", file], text=True).strip()
    return [
        Case("find", {}),
        Case("find", {"query": "test"}, "a word"),
        Case("complete", {"text": "#test"}),
        Case("recall", {"query": "why does the test fail"}),
        Case("recall", {"query": "zsh: no matches found: --include=*.go"}, "an error"),
        Case("review", {"recurring": True}, "what recurs"),
        Case("search", {"pattern": "timeout"}, "a word"),
        Case("search", {"pattern": ABSENT_PHRASE}, "an absent phrase"),
        Case("search", {"pattern": PROMPT_REGEX, "regex": True, "scope": "user", "limit": 5000}, "a regex in prompts"),
        Case("search", {"pattern": r"(segfault|deadlock)\w* in \w+", "regex": True}, "a regex with choices"),
        Case("stats", {}),
        Case("blame", {"file": file}, "the file that changes most"),
        Case("blame", {"commit": commit}, "its last commit"),
        Case("check", {"secrets": True}, "for secrets"),
        *(Case(name, {}) for name in ("index", "agents", "doctor")),
    ]


def session_cases(log: Path) -> list[Case]:
    turns = _data("outline", log)["turns"]
    turn = turns[len(turns) // 2]["turn"]
    files = _data("files", log)["files"]
    whole = ("brief", "outline", "show", "dialogue", "trace", "context", "check", "stats", "review", "changes", "files")
    cases = [
        *(Case(name, {}) for name in (*whole, "family", "workflow", "result", "compare", "origin")),
        Case("expand", {"turn": turn}),
        Case("detail", {"turns": turn, "tool_results": True}),
        Case("entry", {"entry": turn}),
        Case("extract", {"what": "commands"}),
        Case("changes", {"patch": True}, "as a patch"),
        Case("file", {"file": files[0]["file"] if files else "none", "nearest": True}),
        Case("fork", {"entry": turn, "anyway": True}),
        Case("check", {"secrets": True}, "for secrets"),
        Case("export", {}),
        Case("export", {"format": "html", "tool_results": True}, "as a page"),
    ]
    return [case._replace(values={"session": str(log), **case.values}) for case in cases]


def _data(*arguments: object) -> Any:
    return json.loads(subprocess.run([PI_LSP, *map(str, arguments), "--json"], capture_output=True).stdout)


def table(title: str, cases: list[Case], baseline_name: str, measure_baseline: Callable[[], float]) -> None:
    print(f"\n{title}\n\n| Operation | Command | × {baseline_name} | Server | Tool |\n|---|---|---|---|---|")
    in_servers = zip(*(list(times_in_a_new_server(cases)) for _ in range(RUNS)), strict=True)
    for case, in_server in zip(cases, in_servers, strict=True):
        command = tool = ratio = ""
        offered = registry.OPERATIONS[case.operation].offered
        if registry.COMMAND in offered and is_answered(arguments := command_line(case)):
            took, baseline = paired(timer(*arguments), measure_baseline, RUNS)
            command, ratio = f"{took:.2f}", f"{took / baseline:.1f}"
        call = json.dumps({"action": case.operation, **keyed(case, "tool")})
        if registry.TOOL in offered and is_answered([PI_LSP, "tool", call]):
            tool = f"{statistics.median(process([PI_LSP, 'tool', call])[0] for _ in range(RUNS)):.2f}"
        server = "" if None in in_server else f"{statistics.median(in_server):.2f}"
        name = ", ".join(filter(None, (f"`{case.operation}`", case.detail)))
        print(f"| {name} | {command} | {ratio} | {server} | {tool} |", flush=True)


def compare_with_pi(log: Path, scratch: Path) -> None:
    with log.open("rb") as file:
        is_pis = json.loads(file.readline()).get("type") == "session"
    if is_pis:
        copy = shutil.copy(log, scratch / "for-pi.jsonl")  # Pi may write to what it opens
        ours = timer(PI_LSP, "export", log, "--format", "html", "--tool-results")
        took, baseline = paired(ours, timer(_PI, "--export", copy, scratch / "pi.html"), RUNS)
        print(f"\nThe masked page takes {took:.2f} s, which is {took / baseline:.1f} × `pi --export`.")


def is_answered(command: list[object]) -> bool:
    """An operation can refuse, as `compare` does for a session with one branch. Its cell stays empty."""
    return bool(subprocess.run(list(map(str, command)), capture_output=True).stdout)


def command_line(case: Case) -> list[object]:
    words: list[object] = [PI_LSP, case.operation]
    for parameter in registry.load(case.operation).parameters:
        if (value := case.values.get(parameter.name)) is not None:
            flag = parameter.option.cli.split()[:1] if parameter.option.cli.startswith("-") else []
            words += flag if value is True else [*flag, value]
    return words


def keyed(case: Case, front_end: KeyedFrontEnd) -> dict[str, Any]:
    keys = reversed(list(registry.load(case.operation).parameters_by_key(front_end)))
    main_keys = {parameter.name: key for key, parameter in keys}
    return {main_keys[name]: value for name, value in case.values.items() if name in main_keys}


def times_in_a_new_server(cases: list[Case]) -> Iterator[float | None]:
    """Time the first request for each case, in a server that has answered only the cases before it."""
    with closing(Server([PI_LSP], pages=True)) as server:
        for case in cases:
            start = time.perf_counter()
            try:
                answer = ask(server, case)
            except SystemExit:  # It refused.
                answer = None
            yield time.perf_counter() - start if answer else None


def ask(server: Server, case: Case) -> object:
    path = case.values.get("session") or case.values.get("file")
    arguments = keyed(case, "lsp") | ({"uri": Path(path).as_uri()} if path else {})

    def command(name: str, **more: object) -> Any:
        return server.ask("workspace/executeCommand", {"command": f"pi-lsp.{name}", "arguments": [arguments | more]})

    if case.operation in _SERVER_REQUESTS:
        return server.ask(_SERVER_REQUESTS[case.operation], {"query": case.values.get("query", "")})
    if case.operation in _SERVER_COMMANDS:
        return command(case.operation)
    if registry.VIEW in registry.OPERATIONS[case.operation].offered:
        return server.ask("pi-lsp/page", {"address": command("page", view=case.operation)["link"], "question": "whole"})
    return None


if __name__ == "__main__":
    main()
