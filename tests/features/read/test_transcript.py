"""`pi-lsp show`: each statement of pi-snap's manual."""

import re

import pytest

from pi_lsp.document import words
from pi_lsp.document.tool_summaries import ToolSummaries
from pi_lsp.formats.pi.tools import call_of
from tests.support.build import Build, records
from tests.support.perform import text

WIKI = "b602ef1b"


@pytest.fixture
def shown():
    def rows(build, **window):
        printed = text("dialogue", build.session(), failed_replies=False, **window)
        return (
            re.findall(r"(?m)^(~?)\[\w+\] \[[^]]+\] (.*)", printed)
            if window.get("all_branches")
            else re.findall(r"(?m)^\[\w+\] \[[^]]+\] (.*)", printed)
        )

    return rows


def test_the_list_has_the_30_latest(sessions, cli):
    assert "no sessions" in cli("show", status=1).stderr
    builds = [Build(number, hour=number).chat(f"prompt {number} " + "x" * 80) for number in range(32)]
    for build in builds:
        build.save_in(sessions)
    lines = cli("show").stdout.splitlines()[1:]
    assert len(lines) == 30
    assert re.fullmatch(rf"\S+ \S+  {builds[-1].id}  /home/dev/shop  prompt 31 x{{50}}…", lines[0])


def test_a_session_by_prefix_file_name_path_or_folder(sessions, tmp_path, cli):
    one, two = Build(1).chat("one"), Build(2).chat("two")
    path = one.save_in(sessions)
    two.save_in(sessions)
    for name in (one.id, one.id[:20], one.id[-6:], f"#{one.id}", path.name, path.name[:-12], path):
        assert "re: one" in cli("show", name).stdout
    assert {one.id, two.id} <= set(cli("show", one.id[:8], status=1).stderr.split())
    Build(3).chat("three").save(tmp_path / "flat folder" / "s.jsonl")
    assert [found["title"] for found in cli.json("show", "--session-dir", tmp_path / "flat folder")["sessions"]] == [
        "three"
    ]


def conversation():
    build = Build()
    build.message("user", content=[{"type": "text", "text": "look"}, {"type": "image", "data": "PAYLOAD"}])
    build.assistant(
        "reading", [("a", "read", {"path": "f", "offset": 0}), ("b", "bash", {"command": "make"})], thinking="PRIVATE"
    )
    build.result("a", "read", "BODY\nBODY")
    build.result("b", "bash", "boom " * 30, error=True)
    build.assistant(calls=[("c", "ls", {"path": "."}), ("d", "ls", {"path": ".."})])
    build.message("toolResult", toolCallId="c", toolName="ls", content=[{"type": "image", "data": "PAYLOAD"}])
    empty = build.message("assistant", content=[], stopReason="error", errorMessage="overloaded")
    build.add("context_edit", targetId=empty, replacement=None)
    build.assistant("half", stop="aborted")
    build.add("compaction", summary="s" * 200, firstKeptEntryId=empty)
    build.add("model_change", provider="p", modelId="m")
    build.message("bashExecution", command="pwd", output="/shop", exitCode=0)
    return build


def test_show_counts_the_failed_replies_that_the_editors_dialogue_has(tmp_path, cli):
    path = conversation().save(tmp_path / "s.jsonl")
    printed = cli("show", path).stdout
    assert "1 failed reply left out" in printed and "overloaded" not in printed
    assert (cli.json("show", path)["omitted"], cli.json("show", path, "--trace")["omitted"]) == (1, 0)
    assert "[status] error · overloaded" in text("dialogue", path) and "left out" not in text("dialogue", path)


def test_the_dialogue_has_no_thinking_result_bodies_or_host_events(shown):
    assert shown(conversation()) == [
        "[user] look [image]",
        "[assistant] reading",
        "[read] f from line 1",
        "[bash] make",
        "[result] bash ERR",
        "[ls] .",
        "[ls] .. (no result recorded)",
        "[result] ls unknown",
        "[assistant] half",
        "[status] aborted",
        "[compaction] summary of 200 characters",
        "[user shell] pwd",
    ]


def test_the_trace_adds_results_and_events(shown):
    rows = [re.sub(r"\d+(\.\d)?s\b", "Ns", row) for row in shown(conversation(), trace=True)]
    assert rows[4:6] == [
        "[result] read ok 2 lines 9 characters",
        f"[result] bash ERR 150 characters Ns · (+49 characters)…{' boom' * 20}",
    ]
    assert rows[8:10] == [
        "[result] ls unknown 0 characters Ns [image]",
        "[status] error · last block: none · overloaded",
    ]
    assert re.fullmatch(r"\[context_edit\] \w{8} removed", rows[10])
    assert rows[-2:] == [f"[compaction] {'s' * 160}…(+40 characters)", "[user shell] pwd → /shop"]


def test_speech_is_whole_in_the_dialogue_and_folded_in_the_trace(shown):
    build = Build()
    build.user("a\n  b" + "u" * 900)
    build.assistant("r" * 700)
    assert "a\n  b" + "u" * 900 in text(
        "dialogue",
        build.session(),
    )
    assert shown(build, trace=True) == [
        f"[user] a b{'u' * 797}…(+103 characters)",
        f"[assistant] {'r' * 600}…(+100 characters)",
    ]


def test_all_marks_other_branches(shown):
    build = Build()
    root = build.user("root")
    build.assistant("old")
    build.leaf = root
    build.assistant("new")
    assert shown(build) == ["[user] root", "[assistant] new"]
    assert shown(build, all_branches=True) == [("", "[user] root"), ("~", "[assistant] old"), ("", "[assistant] new")]


def test_range_then_filter_then_tail_with_pairing_against_the_branch(shown):
    build = Build().chat("early")
    start = build.user("go")
    build.tool("ls", {"path": "a"})
    _, result = build.tool("bash", {"command": "b"})
    assert shown(build, since=start[:5], before=result) == ["[user] go", "[ls] a", "[bash] b"]
    assert shown(build, since=start, tail=2) == ["[ls] a", "[bash] b"]
    printed = text("dialogue", build.session(), since=start, tail=1)
    assert "1 of 3 records shown · calls: bash\n… 2 earlier records not shown" in printed
    assert "The range is empty" in text("dialogue", build.session(), since=start, before=start)


def test_bad_ranges_and_flag_conflicts(example, tmp_path, cli):
    ids = [record["id"] for record in records(example)]
    for flags, cause in (
        (["--since", ids[8], "--before", ids[3]], "reversed"),
        (["--since", ids[11]], "not on the branch"),
        (["--before", "zzz"], "no entry"),
        (["--since", "id:1"], "ambiguous"),
    ):
        assert cause in cli("show", example, *flags, status=1).stderr
    for flags in (["--all", "--since", ids[3]], ["--tail", "0"], ["--fork", "x"], [ids[3], "--trace"]):
        cli("show", example, *flags, status=2)
    for flags in (["--all"], ["--tail", "1"], ["--trace"], ["--since", ids[1]], ["--before", ids[3]], ["--json"]):
        assert (
            "cannot go with --fork" in cli("show", example, ids[3], "--fork", tmp_path / "f", *flags, status=2).stderr
        )
    assert cli("show", example, ids[3], "--fork", "retry.jsonl", cwd=tmp_path).stdout == f"{tmp_path / 'retry.jsonl'}\n"


def test_an_entry_in_full_and_as_json(example, cli):
    record = records(example)[4]
    assert "Read the code before guessing" in cli("show", example, record["id"][:5]).stdout
    assert cli.json("show", example, record["id"]) == record


def test_turns_by_reference(example, cli):
    rows = cli.json("show", f"#{example}:T002-T003", "--trace")["rows"]
    assert {row["turn"] for row in rows} == {"T002", "T003"}


def test_bad_lines_are_skipped_with_a_warning(tmp_path, cli):
    build = Build().chat("one")
    build.lines.append(b"junk\n")
    done = cli("show", build.chat("two").save(tmp_path / "s.jsonl"))
    assert "re: two" in done.stdout
    assert done.stderr == "line 4: not a JSON record\n"


@pytest.mark.parametrize(
    ("name", "arguments", "summary"),
    [
        ("bash", {"command": "a\n  b" + "c" * 700}, f"a b{'c' * 597}…(+103 characters)"),
        ("read", {"path": "a" * 50 + "b" * 100}, f"{'a' * 40}…(+30 characters)…{'b' * 80}"),
        ("read", {"path": "f", "limit": 5, "offset": None}, "f lines 1-5"),
        ("write", {"path": "f", "content": "x" * 8200}, "f · 8,200 characters"),
        ("edit", {"path": "f", "edits": [{"oldText": "a"}, {"oldText": "b"}]}, "f · 2 changes"),
        ("edit", {"path": "f", "oldText": "a", "newText": "b"}, "f · 1 change"),
        ("grep", {"pattern": "p", "path": "src"}, "p · src"),
        ("other", {"a": [1, "é"]}, '{"a":[1,"é"]}'),
        ("bash", "not an object", "not an object"),
    ],
)
def test_call_summaries(name, arguments, summary):
    assert ToolSummaries().full(call_of({"name": name, "arguments": arguments})) == summary


def test_the_dialogue_puts_key_arguments_first_and_omits_payloads():
    call = call_of({"name": "other", "arguments": {"Content": "SECRET", "z": [1, 2, 3, 4, 5], "task": "t"}})
    assert ToolSummaries().brief(call) == '{"task":"t","Content":"[omitted]","z":[1,2,3,4,"…(+1)"]}'


def test_the_argument_limit_and_templates_are_the_users(tmp_path, cli, monkeypatch):
    build = Build()
    build.tool("bash", {"command": "c" * 300})
    build.tool("deploy", {"site": "shop", "items": [1, 2]}, "one\ntwo")
    path = build.save(tmp_path / "s.jsonl")
    assert f"{'c' * 100}…(+200 characters)" in cli("show", path).stdout
    monkeypatch.setenv("TRAJECTORY_ARGS_MAX", "10")
    assert f" {'c' * 10}…(+290 characters)" in cli("show", path).stdout
    (tmp_path / "config.toml").write_text(
        '[tools.deploy]\ntemplate = "{site}{absent} · {items:count}"\nmax_chars = "many"\n'
        'result = {template = "{status} {lines}", preview_chars = 0}\n',
        encoding="utf-8",
    )
    done = cli("show", path, "--trace")
    assert re.search(r"\[deploy\] shop · 2\n.*\[result\] deploy ok 2$", done.stdout)
    assert "`tools.deploy.max_chars` must be a whole number" in done.stderr
    monkeypatch.setenv("TRAJECTORY_ARGS_MAX", "ten")
    assert "TRAJECTORY_ARGS_MAX" in cli("show", path, status=2).stderr


def test_sizes_and_durations():
    assert [words.chars(n) for n in (999, 8200, 1_300_000)] == [
        "999 characters",
        "8,200 characters",
        "1,300,000 characters",
    ]
    assert [words.duration(n) for n in (0.4, 12, 185, 3720, 183_600)] == ["0.4s", "12s", "3m05s", "1h02m", "2d3h"]


def test_system_lines_count_tools_down_the_branch(family_store, cli):
    assert (
        "cwd=/home/dev/wiki · Skills=2 · MCP=1 · Tools=3 · Instructions=1 · Prompt=379 characters"
        in cli("show", WIKI).stdout
    )
    assert "Tools=4(+2/-1)" in cli("show", WIKI, "--tail", "5").stdout


def test_prefetched_calls_move_only_on_complete_evidence(family_store, cli):
    def order(*flags):
        return re.findall(r"\[(?:read|bash)\] (?:cat |echo )?([\w-]+)", cli("show", WIKI, *flags).stdout)

    rest = ["main-2", "untimed-2", "main-3", "overlap-3", "main-4", "barrier-4", "main-5", "future-5"]
    assert order() == order("--trace") == ["early-1a", "early-1b", "main-1", *rest]
    assert order("--all") == order("--since", "8200c9d0") == ["main-1", "early-1a", "early-1b", *rest]
    printed = cli("show", WIKI).stdout
    assert "[e9db2d18] [10:13:38] [read] early-1a.md [recommend] [written 10:14:04]" in printed
    assert "[execution time unknown] [bash] cat untimed-2" in printed
    assert "discovery" not in printed and "Advice" not in printed


def test_discovery_lines(family_store, cli):
    assert [row["text"] for row in cli.json("show", WIKI, "--trace")["rows"] if row["kind"] == "discovery"] == [
        "user-input · input · preparation=scheduled · resetFromSteps=0 · configuredReview=true",
        "user-input · start · configuredReview=true · effectiveReview=false",
        "user-input · complete · requests=1 · child=91766f62-ba2b-44d3-bfae-0535cde62b6b",
        "user-input · context-ready · delivery=direct",
        "periodic · gate · reason=below-interval · steps=1/5",
        "periodic · failure",
    ]


def test_the_context_says_what_was_dropped_and_what_is_largest(example, cli):
    printed = cli("context", example).stdout
    assert re.search(r"Largest\n.*\n\w{8} .*%", printed)
    assert "compacted: 7 messages of T001" in printed
    assert cli.json("context", example)["entries"][0]["kind"] == "compaction"
    assert "Keep the floats" in cli("context", example, "--full").stdout
