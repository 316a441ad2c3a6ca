"""The eleven actions, on a store that mixes every generation of subagent and workflow records."""

import json
import re
import subprocess
from pathlib import Path

import pytest

from pi_lsp.errors import PiLspError
from pi_lsp.operation.caller import Caller
from pi_lsp.render.text import to_text
from pi_lsp.store import Store
from pi_lsp.tool.session_read import ANSWER_CHARS, session_read
from tests.support import tools
from tests.support.build import Build

IDS = {"ROOT": "94c662cd", "FORK1": "4792c102", "FORK2": "d3c17334", "A": "25ee8c4c", "B": "faa30751", "C": "f5bffffb"}
IDS |= {
    "FAILED": "e0cb1e6b",
    "OPEN": "b5ef5e70",
    "GONE": "3f19711e",
    "OLD": "ef2bcaab",
    "W1": "2169c619",
    "W2": "07d27934",
}
IDS |= {
    "W3": "3dadf2e8",
    "W4": "e559dbb2",
    "NIGHTLY": "7b32fabb",
    "BLOG": "d2447cb9",
    "KID": "3d776476",
    "WIKI": "b602ef1b",
}
NAMES = {suffix: name for name, suffix in IDS.items()}
ROOTS_SEVEN = "A B C FAILED OPEN GONE W1"


def read(action, session=None, **parameters):
    return session_read(Caller(Store()), {"action": action, "session": IDS.get(session, session), **parameters})


def text(*given, **parameters):
    return to_text(read(*given, **parameters).document())


def names(members):
    return " ".join(NAMES.get(member["id"][-8:]) or member["name"] for member in members)


@pytest.fixture(params=["in place", "moved"])
def either_store(request, tmp_path):
    return tools.copy_family(tmp_path / "agent", relocate=request.param == "in place")


def test_find(family_store):
    assert [
        len(read("find", query="recent", source=source).data()["sessions"]) for source in (None, "main", "subagent")
    ] == [16, 6, 10]
    for query, expected in (("#94c662cd:T001", "ROOT"), ("nightly", "NIGHTLY"), ("read-tax", "B"), ("bencher", "OPEN")):
        assert names(read("find", query=query).data()["sessions"]) == expected
    assert names(read("find", cwd="/home/dev/wiki").data()["sessions"]) == "WIKI"
    assert "None of 16 sessions" in text("find", query="nothing like it")


def test_the_forms_of_a_session(family_store, monkeypatch):
    path = next(family_store.rglob("*faa30751.jsonl"))
    monkeypatch.setenv("HOME", str(family_store))
    monkeypatch.setenv("USERPROFILE", str(family_store))
    full = "019eabdf-ed6a-774e-b6dc-0914faa30751"
    for form in (
        full,
        "#b6dc-09",
        "sa-649dda6e-b49c-43dc-acbc-408cc5521660",
        str(path),
        f"~/{path.relative_to(family_store)}",
    ):
        assert read("outline", form).data()["session"] == full
    assert full in text("outline", "019eabdf") and "ambiguous" in text("outline", "019eabdf")
    assert {row["turn"] for row in read("detail", f"#{full}:T001").data()["rows"]} == {"T001"}


@pytest.mark.parametrize(
    ("of", "parents", "forks", "subagents", "runs"),
    [
        ("ROOT", "", "FORK1", f"{ROOTS_SEVEN} OLD", 1),
        ("FORK1", "ROOT", "FORK2", f"OLD {ROOTS_SEVEN}", 0),
        ("FORK2", "FORK1 ROOT", "", f"OLD {ROOTS_SEVEN}", 0),
        ("B", "A ROOT", "", "C", 0),
        ("GONE", "ROOT", "", "", 0),
        ("NIGHTLY", "", "", "W2 W3 W4", 6),
        ("BLOG", "", "", "KID", 0),
        ("WIKI", "", "", "", 0),
    ],
)
def test_family(either_store, of, parents, forks, subagents, runs):
    found = read("family", of).data()
    assert [names(found[part]) for part in ("parents", "forks", "subagents")] == [parents, forks, subagents]
    assert len(found["runs"]) == runs


@pytest.mark.parametrize("of", ["ROOT", "C", "FORK2"])
def test_the_whole_tree_from_any_member(either_store, of):
    tree = read("family", of, recursive=True).data()["tree"]
    assert [f"{' ' * n['depth']}{n['relation']} {names([n])} {n.get('status', '')}".rstrip() for n in tree] == [
        "session ROOT",
        " subagent A completed",
        "  subagent B completed",
        "   subagent C completed",
        " subagent FAILED failed",
        " subagent OPEN no end recorded",
        " subagent GONE completed",
        " run review interrupted",
        "  call W1 completed",
        " fork FORK1",
        "  subagent OLD completed",
        "  fork FORK2",
    ]


def test_cycles_missing_parents_and_children_that_are_no_forks(sessions):
    builds = [Build(number, hour=number).chat("hi") for number in range(3)]
    for build, parent in zip(builds, (builds[1].name, builds[0].name, "gone.jsonl"), strict=True):
        build.lines[0] = json.dumps(json.loads(build.lines[0]) | {"parentSession": f"/moved/{parent}"}).encode() + b"\n"
        build.save_in(sessions)
    looped = read("family", builds[0].id, recursive=True).data()
    assert ([node["relation"] for node in looped["tree"]], "cycle" in looped["missing"][0]) == (
        ["session", "child"],
        True,
    )
    assert "/moved/gone.jsonl, was not found" in text("family", builds[2].id)


def test_workflows_of_every_generation(either_store):
    def brief(run):
        steps = [f"{step['status']}:{NAMES.get((step['session'] or '')[-8:], '')}" for step in run["steps"]]
        return run["name"], run["status"], run["budget"].get("usedTokens"), steps

    assert [brief(run) for of in ("ROOT", "NIGHTLY") for run in read("workflow", of).data()["runs"]] == [
        ("review", "interrupted", None, ["done:W1", "no end recorded:"]),
        ("count-stock", "completed", 1200, ["done:", "pending:"]),
        ("sync-prices", "paused", 790, ["done:W2", "pending:"]),
        ("resize-images", "failed", 0, ["failed:"]),
        ("mail-report", "completed", 790, ["done:W3"]),
        ("prune-carts", "completed", 640, ["done:W4"]),
        ("rebuild-search", "failed", 30100, []),
    ]
    assert "state file is gone" in text("workflow", "NIGHTLY", runId="zp6724")
    with pytest.raises(PiLspError, match="Its runs are: wf-1781000195339-8rq4nm"):
        read("workflow", "ROOT", runId="nope")


def test_results(either_store):
    asked = [
        *(IDS[name] for name in ("A", "B", "FAILED")),
        "sa-436f40f2",
        "sa-a5c2948b",
        IDS["OLD"],
        IDS["KID"],
        "nope",
    ]
    *found, bad = read("result", ", ".join(asked)).data()["results"]
    assert [(one["status"], one["text"]) for one in found] == [
        ("completed", "I will split this up.\n\nThe cent is lost in line_tax()."),
        ("completed", "Tax is rounded per line, not per order."),
        ("failed", "Starting the test run."),
        ("no end recorded", ""),
        ("completed", "Release note: totals now round once per order."),
        ("completed", "Floats hold money in cart.py and tax.py."),
        ("completed", "Approved: the feed dates are correct."),
    ]
    assert "No session matches" in bad["error"]
    assert re.search("(?s)429 quota exhausted.*not a final answer", text("result", "FAILED"))
    assert "file is gone" in text("result", "GONE")
    assert read("result", "W2").data()["results"][0]["status"] == "completed"  # only its workflow step says so
    assert re.search(r"Cut at 8000 of 8979 characters.*f5bffffb\.jsonl", text("result", "C"))
    assert text("result", "C", limit=20000).endswith("RATE TABLE ENDS")


@pytest.mark.parametrize(
    ("rounds", "status"),
    [
        ([{"status": "completed"}, {"status": "running"}], "no end recorded"),
        ([{"status": "closed", "error": "429"}, {"status": "running"}, {"status": "completed"}], "completed"),
    ],
)
def test_a_subagent_that_runs_again_leaves_its_earlier_outcome_behind(rounds, status, sessions):
    build = Build().chat("go")
    for state in rounds:
        build.add("custom", customType="subagent-record", data={"v": 1, "id": "sa-1", **state})
    build.save_in(sessions)
    assert [(one["status"], one["error"]) for one in read("result", "sa-1").data()["results"]] == [(status, None)]


def test_extract(family_store):
    def items(what, field, **more):
        return [one[field] for one in read("extract", "BLOG", what=what, **more).data()["items"]]

    assert items("user-messages", "turn") == ["T001", "~T002", "T002", "T004"]
    assert (len(items("commands", "turn")), len(items("commands", "turn", tool="bash"))) == (10, 6)
    assert items("commands", "tool", turns="T002") == ["write", "bash", "bash", "bash"]
    assert items("tool-results", "status").count("error") == 1
    assert (items("files", "path"), items("files", "operations")) == (
        ["feed.py", "CHANGES.md"],
        [["edit", "read"], ["write"]],
    )
    full = ["952acffee6d47d347e54d4d7cd1576338379e94e", "dc80d91695d9a429ad0cbe1d0ee7754225ae27ee"]
    assert items("commits", "hash") == [full[0], "4113ee6", full[1], "53a66ed"]
    assert "The tools used are: bash×6" in text("extract", "BLOG", what="commands", tool="zsh")


def test_files_and_commands_include_nested_calls(sessions):
    build = Build()
    nested = {"calls": [{"id": "c/1", "name": "edit", "status": "ok", "arguments": {"path": "inner.py"}}]}
    build.tool("codemode", {"code": "…"}, nestedCalls=nested)
    build.save_in(sessions)
    assert [one["tool"] for one in read("extract", build.id, what="commands").data()["items"]] == ["codemode", "edit"]
    assert [one["path"] for one in read("extract", build.id, what="files").data()["items"]] == ["inner.py"]


def test_expand_detail_and_search(example):
    path = str(example)
    assert re.search(r"#4 \w{8} ✗ bash ERR", text("expand", path, turn="t1"))
    plain = text("detail", path, turns="T001-T002")
    assert "(+2 lines)…\n1 failed, 2 passed" in plain and "smells of rounding" not in plain
    whole = text("detail", path, turns="1", includeToolResult=True, includeThinking=True)
    assert "exited with code 1" in whole and "smells of rounding" in whole
    assert "Fourteen files" in text(
        "detail", path, turns=re.search(r"~T003 \((\w+)", text("outline", path, allBranches=True))[1]
    )
    assert len(read("search", path, pattern="whole cents|mugs", scope="user").data()["hits"]) == 2
    assert len(read("search", path, pattern="total([").data()["hits"]) == 1


def test_no_answer_floods_and_every_cut_can_be_continued(sessions):
    build = Build().grow(3e6)
    build.save_in(sessions)
    newest = read("outline", build.id).data()["turns"][-1]["turn"]
    for more in ({}, {"granularity": "entry"}, {"allBranches": True}, {"budget": 200}):
        answer = text("outline", build.id, **more)
        assert len(answer) <= 4 * more.get("budget", 1500) and f"\n{newest} " in answer
    assert re.search(r"turns left out: T\d+-T\d+", text("outline", build.id, budget=200))
    first = text("detail", build.id, turns="T000-T009", includeToolResult=True)
    offset = int(re.search(r'"offset": (\d+)', first)[1])
    assert ANSWER_CHARS - 1000 <= len(first) < ANSWER_CHARS + 200
    rest = text("detail", build.id, turns="T000-T009", includeToolResult=True, offset=offset - 50)
    assert rest.startswith(first[offset - 50 : offset].lstrip("\n"))
    listed = text("extract", build.id, what="commands")
    skip = int(re.search(r"set skip to (\d+)", listed)[1])
    assert len(listed.encode()) <= 8000
    assert read("extract", build.id, what="commands").data()["items"][skip]["entry"] in text(
        "extract", build.id, what="commands", skip=skip
    )


def test_each_export_format_has_its_own_file(family_store):
    paths = [
        Path(read("export", "ROOT", format=form).data()["path"]) for form in ("outline", "full", "family", "outline")
    ]
    assert (len(set(paths)), {path.parent for path in paths}) == (3, {family_store / "tmp"})
    assert "429 quota exhausted" in paths[2].read_text()
    paths[0].write_text(paths[0].read_text() + "my notes")
    assert read("export", "ROOT").data()["path"].endswith("-outline-2.md")
    assert paths[0].read_text().endswith("my notes")


def test_doctor_and_all_roots(tmp_path, monkeypatch):
    agent = tmp_path / ".taiji-dev" / "agent"
    folders = [
        tmp_path / "live",
        agent / "sessions",
        agent.parent / "sessions",
        agent / "subagents",
        tmp_path / "extra",
    ]
    for number, folder in enumerate(folders):
        Build(number).chat("hi").save_in(folder)
    (tmp_path / "config.toml").write_text('roots = ["extra", "live"]')
    monkeypatch.setenv("PI_CODING_AGENT_DIR", str(agent))
    monkeypatch.setenv("PI_CODING_AGENT_SESSION_DIR", str(folders[0] / "--home-dev-shop--"))
    found = read("doctor").data()
    roots = [(root["kind"], root["files"], root["duplicates"]) for root in found["roots"]]
    assert roots[:3] == [("live", 1, None), ("default", 1, None), ("legacy", 1, None)]
    assert roots[3:] == [("subagent", None, None), ("extra", 1, None), ("extra", None, "live")]
    assert (found["host"], len(read("find").data()["sessions"])) == ("pi", 5)
    monkeypatch.setenv("TAIJI_AGENT_EXT_LOG", "1")
    found = read("doctor", includeSubagents=True).data()
    assert (found["host"], found["taijiDataDir"], found["roots"][3]["files"]) == ("taiji", str(agent.parent), 1)


@pytest.mark.parametrize(
    ("call", "repair"),
    [
        ({"action": "read"}, "Use one of find, recall, search"),
        ({"action": "outline"}, 'Repeat the call with "session"'),
        ({"action": "detail", "session": "d2447cb9"}, '"turns": "T013-T015"'),
        ({"action": "detail", "session": "d2447cb9", "turns": "T009"}, "T000-T004"),
        ({"action": "detail", "session": "d2447cb9", "turns": "T003-T001"}, "Use T001-T003"),
        ({"action": "extract", "session": "d2447cb9", "what": "all"}, "user-messages, commands"),
        ({"action": "outline", "session": "3f19711e"}, "file is gone"),
        ({"action": "find", "limit": 0}, "a whole number from 1"),
        ({"action": "outline", "session": "sa-a5c2948b"}, "`result` shows"),
    ],
)
def test_an_error_says_how_to_repair_the_call(family_store, call, repair):
    done = subprocess.run([tools.PI_LSP, "tool", "-"], input=json.dumps(call), capture_output=True, text=True)
    assert done.returncode and repair in done.stderr


def test_each_action_has_its_command(family_store, cli):
    for command, expected in (
        (["expand", "d2447cb9", "T001"], "git diff"),
        (["detail", "#d2447cb9:T001", "--tool-results", "--thinking"], "2a2a146"),
        (["extract", "d2447cb9", "commands", "--tool", "bash", "--turns", "T002"], "deploy.sh"),
        (["family", "94c662cd", "--recursive"], "429 quota"),
        (["workflow", "7b32fabb", "--run", "7nuy7k"], "disk full"),
        (["result", "f5bffffb", "--limit", "20000"], "RATE TABLE ENDS"),
        (["export", "d2447cb9", "--format", "full"], "-full.md"),
        (["doctor", "--subagents"], "subagent"),
        (["tool", '{"action": "find", "query": "nightly"}'], "7b32fabb"),
    ):
        assert expected in cli(*command).stdout and expected in json.dumps(cli.json(*command))
