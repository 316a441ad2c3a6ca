"""Files of oh-my-pi, OpenClaw, gajae-code and Pi's harness: how they read, and what Pi makes of their forks."""

import json
import shutil
from pathlib import Path

import pytest

from pi_lsp.activity.findings.outcomes import command_at
from pi_lsp.base.source import MemorySource
from pi_lsp.features.fork.fork import fork
from pi_lsp.formats import read_session
from pi_lsp.formats.forks import fork_losses
from pi_lsp.session import Kind, Trait
from pi_lsp.session.context import build_context
from pi_lsp.session.health import find_problems
from tests.support.build import Build, load, records
from tests.support.perform import data, perform, text
from tests.support.tools import DAMAGED, RELATIVES, ask_pi

pytestmark = pytest.mark.usefixtures("either_decoder")


def sample(name):
    return RELATIVES / f"{name}.jsonl"


def turns(session):
    return [(turn.name, session.message(turn.first).request) for turn in session.turns]


def hits(pattern, path):
    return [hit["line"] for hit in data("search", pattern=pattern, within=str(path))["hits"]]


def given(session):
    return [session.message(entry).text for entry in build_context(session, session.leaf).entries]


def page(path, tmp_path):
    made = perform("export", path, format="html", output=str(tmp_path / "page.html"))
    return Path(made.data()["path"]).read_text("utf-8")


def said_to_pi(path):
    (answer,) = ask_pi(path)
    return [block.get("text", "image") for message in answer["messages"] for block in message["content"]]


def harness(path):
    """Entries among the harness's other lines, with a move back and a compaction that holds what it keeps."""
    header, prompt, reply = records(sample("harness-v4"))
    note = {"kind": "record", "lane": "main", "timestamp": prompt["timestamp"]}

    def asked(entry_id, parent, words):
        message = {"role": "user", "content": [{"type": "text", "text": words}]}
        return prompt | {"id": entry_id, "parentId": parent, "message": message}

    lines = [
        note | {"type": "operation_started", "id": "run1"},
        prompt,
        note | {"type": "step_attempt", "id": "step1"},
        reply,
        note | {"type": "usage", "id": "usage1", "cause": "assistant", "usage": reply["message"]["usage"]},
        asked("forks", reply["id"], "and the forks"),
        {"kind": "lane", "lane": "main", "leafId": reply["id"]},
        {"kind": "fact", "fact": "name", "name": "Cutlery"},
        asked("knives", reply["id"], "and the knives"),
        {"kind": "fact", "fact": "label", "targetId": "knives", "label": "sharp"},
    ]
    numbered = [line | {"seq": number} for number, line in enumerate(lines, 1)]
    path.write_text("".join(json.dumps(line) + "\n" for line in [header, *numbered]))
    return path


def test_a_skill_request_opens_a_turn(sessions):
    path = shutil.copy(sample("omp-skill-prompt"), sessions)
    assert turns(load(path)) == [("T000", "ship the walrus build"), ("T001", "now the otter hotfix")]
    assert "ship the walrus build" in text("find", query="otter")


def test_a_skill_without_words_and_one_that_the_agent_loaded():
    build = Build()
    skill = {"customType": "skill-prompt", "content": "Steps.", "details": {"name": "release"}}
    build.add("custom_message", **skill, attribution="user")
    build.add("custom_message", **skill, attribution="agent")
    build.message("custom", **skill, attribution="user")
    assert turns(build.session()) == [("T000", "/skill:release"), ("T001", "/skill:release")]


def test_calls_outside_the_conversation_cost_money(sessions):
    path = shutil.copy(sample("omp-model-usage"), sessions)
    assert "$4.00 recorded" in text("stats", path)
    assert "$4.00 recorded" in text("stats")


def test_python_runs_and_mentioned_files_are_shown_and_searched(tmp_path):
    path = sample("omp-extra-roles")
    trace, reader = text("trace", path), page(path, tmp_path)
    assert "5 of 5 records shown" in trace
    for words, line in (("the heron rule", 3), ("print(egret)", 5), ("stork", 5), ("crane note", 6)):
        assert words in trace
        assert words in reader
        assert hits(words, path) == [line]
    assert data("check", path)["notUnderstood"] == []


def test_python_is_not_taken_for_a_shell_command():
    build = Build()
    build.message("pythonExecution", code="size > limit", output="True", exitCode=0)
    session = build.session()
    assert command_at(session, session.leaf) == "python"


def test_the_context_starts_at_a_clear(tmp_path):
    path = sample("omp-reset-boundary")
    assert given(load(path)) == ["new topic", "new answer"]
    assert "cleared: 2 messages of T000" in text("context", path)
    for shown in (text("dialogue", path), page(path, tmp_path)):
        assert shown.rindex("old answer") < shown.index("The context was cleared") < shown.rindex("new topic")


def test_a_fresh_start_on_a_prompt_keeps_that_prompt():
    session = Build().chat("old", "new").session()
    session.entries[2].trait = Trait.FRESH_START
    assert given(session) == ["new", "re: new"]
    dialogue = text("dialogue", session)
    assert dialogue.index("re: old") < dialogue.index("[cleared]") < dialogue.index("[user] new")


def test_a_compaction_keeps_nothing_from_before_a_clear():
    build = Build()
    old = build.user("old")
    build.add("compaction", summary="first", firstKeptEntryId=old)
    build.add("reset_boundary")
    new = build.user("new")
    assert given(build.session()) == ["new"]
    second = build.add("compaction", summary="second", firstKeptEntryId=old)
    session = build.session()
    assert [entry.id for entry in build_context(session, session.leaf).entries] == [second, new]
    assert "ignores the /clear" in next(fork_losses(session, session.leaf))
    build.add("compaction", summary="third", firstKeptEntryId=new)
    session = build.session()
    assert not list(fork_losses(session, session.leaf))


@pytest.mark.parametrize("name", ["header-title", "gjc-header-patch"])
def test_a_title_in_the_header_or_in_a_patch_is_the_name(name, sessions):
    path = shutil.copy(sample(name), sessions)
    assert load(path).name == "Basket overflow repair"
    assert "Basket overflow repair" in text("find", query="overflow")
    assert data("check", path)["problems"] == []
    fork(load(path), "T000")
    assert "fork of Basket overflow repair" in text("find")


def test_the_last_rename_wins_and_makes_no_branch(sessions):
    build = Build().chat("one")
    build.add("title_change", title="First")
    build.put({"type": "header_patch", "patch": {"title": "Second", "cwd": "/home/dev/moved"}})
    build.put({"type": "header_patch", "patch": {"starred": True}})
    path = build.chat("two").save_in(sessions)
    assert (load(path).name, turns(load(path))) == ("Second", [("T000", "one"), ("T001", "two")])
    assert "Second" in text("find")
    assert records(fork(load(path), "T001").path)[0]["cwd"] == "/home/dev/moved"


@pytest.mark.parametrize("follows", ["the target", "the marker"])
def test_a_leaf_entry_moves_the_active_branch(follows, tmp_path):
    build = Build().chat("plan")
    target = build.leaf
    build.chat("by car").add("leaf", targetId=target)
    rewound = build.session()
    assert turns(rewound) == [("T000", "plan"), ("~T001", "by car")]
    if follows == "the target":
        build.leaf = target
    path = build.chat("by train").save(tmp_path / "trip.jsonl")
    appended = read_session(MemorySource(path.read_bytes()), str(path), rewound)
    for session in (load(path), appended):
        assert turns(session) == [("T000", "plan"), ("~T001", "by car"), ("T001", "by train")]
        assert not find_problems(session)
    assert ("ignores the change of branch" in text("check", path)) == (follows == "the marker")
    assert said_to_pi(fork(load(path), "T001").path) == ["plan", "re: plan", "by train", "re: by train"]


def test_a_leaf_entry_can_go_back_to_the_very_start():
    build = Build().chat("old")
    build.add("leaf", targetId=None)
    assert given(build.session()) == []


def test_the_harness_format(sessions):
    path = harness(sessions / "harness.jsonl")
    session = load(path)
    assert (session.id[:8], session.head.cwd, session.head.created) == ("019c5ed3", "/home/dev/shop", 1773136800)
    asked = [(name, request) for name, request in turns(session) if request]
    assert asked == [("T001", "count the spoons"), ("~T002", "and the forks"), ("T002", "and the knives")]
    assert (session.name, list(session.labels.values()), find_problems(session)) == ("Cutlery", ["sharp"], [])
    assert "Cutlery" in text("find")
    assert "$1.00 recorded" in text("stats")
    made = fork(session, "T002").path
    assert said_to_pi(made) == ["count the spoons", "Done.", "and the knives"]
    header, first, *_ = records(made)
    assert (header["type"], header["version"], first["timestamp"]) == ("session", 3, "2026-03-10T10:00:02.000Z")
    assert "$1.00 recorded" in text("stats")


def test_a_compaction_that_keeps_nothing_is_no_damage():
    assert data("check", sample("keep-none-compaction"))["problems"] == []
    build = Build().chat("old")
    build.add("compaction", summary="s", retainedTail=[{"role": "user", "content": "old"}])
    session = build.session()
    assert not find_problems(session)
    assert "not the messages that are kept inside it" in next(fork_losses(session, session.leaf))
    build.add("compaction", summary="s")
    assert [problem.code for problem in find_problems(build.session())] == ["invalid-compaction"]


def test_an_empty_summary_is_said_to_be(tmp_path):
    build = Build().chat("old")
    build.add("compaction", summary="", firstKeptEntryId=None)
    path = build.save(tmp_path / "session.jsonl")
    for shown in (text("outline", path), text("dialogue", path), text("trace", path), page(path, tmp_path)):
        assert "(no readable summary)" in shown
    assert "0 characters" in text("context", path)


@pytest.mark.parametrize(
    ("name", "endings", "lost"),
    [
        ("omp-skill-prompt", ["walrus build", "Tagged.", "otter hotfix", "Tagged too."], []),
        ("omp-model-usage", ["hello", "Hi."], []),
        ("omp-extra-roles", ["read @notes.md", "ok"], ["'fileMention'", "'pythonExecution'", "'developer'"]),
        ("omp-reset-boundary", ["old topic", "old answer", "new topic", "new answer"], ["/clear on line 4"]),
        ("omp-blob-image", ["this label", "not available in this session.]", "A barcode."], ["blobs"]),
        ("gjc-header-patch", ["can you look", "Done."], []),
        ("leaf-control", ["plan the trip", "Train or car?"], []),
        ("keep-none-compaction", ["</summary>", "new topic", "new answer"], []),
        ("harness-v4", ["count the spoons", "Done."], []),
    ],
)
def test_pi_resumes_a_fork_and_what_it_loses_is_told(name, endings, lost, tmp_path):
    session = load(sample(name))
    made = fork(session, session.leaf.id, str(tmp_path / "fork.jsonl"))
    for said, ending in zip(said_to_pi(made.path), endings, strict=True):
        assert said.endswith(ending)
    for loss, words in zip(made.losses, lost, strict=True):
        assert words in loss
        assert loss in data("check", sample(name))["resume"]


def test_what_is_not_understood_is_counted_and_searched(tmp_path):
    build = Build().chat("one")
    build.add("stock", items=["ibis"])
    build.message("auditor", verdict={"bird": "plover"})
    build.message("user", content=[{"type": "voice", "transcript": "avocet"}])
    build.put({"type": "marker", "note": "curlew"})
    build.put({"type": "message", "message": {"role": "user", "content": "dunlin"}})
    build.message("assistant", content=[{"type": "receipt", "for": "godwit"}, {"type": "text", "text": "Noted."}])
    path = build.save(tmp_path / "session.jsonl")
    birds = ("ibis", "plover", "avocet", "curlew", "dunlin", "godwit")
    assert [hits(bird, path) for bird in birds] == [[4], [5], [6], [7], [8], [9]]
    for shown in (text("dialogue", path), text("trace", path), text("check", path), page(path, tmp_path)):
        assert "6 records not understood" in shown
    names = [kind["name"] for kind in data("check", path)["notUnderstood"]]
    assert names == ["stock", "auditor", "voice content", "marker", "user", "receipt content"]
    assert [turn.name for turn in load(path).turns] == ["T000", "T001"]
    kept = [line for line in build.lines[1:] if b'"id"' in line]
    assert Path(fork(load(path), "T001").path).read_bytes().splitlines(keepends=True)[1:] == kept


def test_a_record_without_id_changes_no_turn_number_and_no_safe_entry():
    build = Build()
    build.put({"type": "marker"})
    session = build.chat("one").session()
    assert [(turn.name, turn.first.kind) for turn in session.active_turns] == [("T000", Kind.USER)]
    assert data("check", DAMAGED / "idless-last-line.jsonl")["lastSafeEntry"] == "a0000007"
