"""Sessions that no person started are marked in lists, and are never `last`."""

import json

import pytest

from pi_lsp.editor import pickers
from pi_lsp.editor.session_list import SessionList
from pi_lsp.errors import NotFoundError
from pi_lsp.operation.caller import Caller
from tests.support.build import Build
from tests.support.other_agents import START, ClaudeLog, CodexLog
from tests.support.perform import data
from tests.support.synth import Writer

AGENT_ID = "c0ffee12-3abc-4de"


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch, store):
    (folder := tmp_path / "shop").mkdir()
    monkeypatch.chdir(folder)
    store.switch_agents(["claude-code", "codex"], [])
    return str(folder)


def claude(project, *entrypoints):
    log = ClaudeLog(cwd=project, start=START + 100)
    for entrypoint in entrypoints:
        log.user("feed the quokka", entrypoint=entrypoint)
        log.say("Fed.", entrypoint=entrypoint)
    return log


def codex(project, **meta):
    return CodexLog(project, START + 100, **meta).turn("feed the quokka", "Fed.")


def side_bar(store):
    return json.dumps(SessionList(store).current({}, is_first=True).rows)


@pytest.mark.parametrize(
    ("make", "mark"),
    [
        (lambda project: claude(project, "sdk-cli"), "automated"),
        (lambda project: claude(project, "sdk-py", "sdk-py"), "automated"),
        (lambda project: claude(project, "sdk-cli", "cli"), ""),
        (lambda project: claude(project, "claude-vscode"), ""),
        (lambda project: codex(project, source="exec"), "automated"),
        (lambda project: codex(project, source="vscode", thread_source="automation"), "automated"),
        (lambda project: codex(project, source={"subagent": "review"}), "subagent"),
        (lambda project: codex(project, source="vscode"), ""),
    ],
)
def test_every_list_has_the_mark(make, mark, project, sessions, store, cli):
    log = make(project)
    log.write(sessions / f"{log.id}.jsonl")
    lists = [cli(*command).stdout for command in (["find"], ["search", "quokka"], ["recall", "quokka"])]
    lists += [cli("stats", "--by", "session").stdout, data("complete", text="see #")["items"][0]["detail"]]
    lists += [pickers.recalled_rows(Caller(store), one, is_quick=False).rows[0].detail for one in ("", "fed", "/fed/")]
    for text in (*lists, side_bar(store).replace(str(sessions.parent.parent), "")):
        assert [word for word in ("automated", "subagent") if word in text] == ([mark] if mark else [])
    for row in (data("find")["sessions"][0], *(cli.json(name, "fed")["hits"][0] for name in ("search", "recall"))):
        assert (row["automated"], row["source"] == "subagent") == (mark == "automated", mark == "subagent")
    if mark:
        with pytest.raises(NotFoundError, match="skips subagents and automated runs"):
            data("outline", "last")
    older = CodexLog(project).turn("hello", "Hi.")
    older.write(sessions / "older.jsonl")
    assert data("outline", "last")["session"] == (older.id if mark else log.id)


@pytest.mark.parametrize(
    "meta",
    [
        {"source": {"subagent": {"other": "guardian"}}},
        {"source": {"internal": "guardian"}},
        {"thread_source": "guardian_review"},
    ],
)
def test_approval_reviews_are_shown_only_on_request_and_keep_their_tokens(meta, project, sessions, store, cli):
    parent = CodexLog(project).turn("feed the quokka", "Fed.")
    parent.write(sessions / "parent.jsonl")
    review = codex(project, parent_thread_id=parent.id, **meta)
    review.write(sessions / "review.jsonl")
    for command in (["find"], ["find", "quokka"], ["search", "quokka"], ["recall", "quokka"]):
        assert "approval review" not in cli(*command).stdout
        assert "approval review" in cli(*command, "--source", "subagent").stdout
    assert len(data("complete", text="see #quokka")["items"]) == 1 and review.id not in side_bar(store)
    assert data("find", query=review.id)["sessions"][0]["approvalReview"]
    assert data("search", pattern="quokka", within=review.id)["hits"]
    assert data("stats")["tokens"] == 2 * 1050


def test_a_child_beside_its_parent_is_a_subagent_and_counts_once(project, sessions):
    parent = Build(cwd=project).chat("look around")
    details = {"subagentType": "Explore", "description": "callers", "status": "background", "agentId": AGENT_ID}
    parent.tool("Agent", {}, details=details)
    child = Writer(5, project, parent.ms + 1000)
    header, child.lines = json.loads(child.lines[0]), []
    child.put(header | {"parentSession": str(parent.save_in(sessions))})
    child.add("model_change", provider="acme", modelId="m1")
    child.add("session_info", name=f"Explore#{AGENT_ID[:8]}")
    child.user("find the callers")
    child.assistant("Three.")
    path = child.save_in(sessions)
    spent = json.loads(child.lines[-1])["message"]["usage"]
    parent.ms = child.ms
    parent.tool("steer_subagent", {}, usage=spent | {"cacheRead": 0})
    parent.save_in(sessions)
    assert [one["id"] for one in data("find", source="main")["sessions"]] == [parent.id]
    assert data("outline", AGENT_ID)["session"] == child.id
    (launched,) = data("family", parent.id)["subagents"]
    assert launched["id"] == child.id and "callers" in json.dumps(launched)
    assert data("stats")["tokens"] == 4 * 9460
    fork = data("fork", path, entry="T001")["path"]
    assert fork in [one["path"] for one in data("find", source="main")["sessions"]]
