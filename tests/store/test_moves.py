"""Logs that their agent moved, set aside, or continued in another file."""

import pytest

from pi_lsp.formats.codex.locations import find_log
from pi_lsp.session import Kind
from tests.support.build import load, records
from tests.support.other_agents import START, ClaudeLog, CodexLog, uuid7
from tests.support.perform import data


@pytest.fixture
def claude_home(tmp_path, monkeypatch, store):
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(tmp_path / "claude"))
    store.switch_agents(["claude-code"], [])
    return tmp_path / "claude"


@pytest.mark.parametrize("ending", [".orphaned-1780000100000-x7k2.jsonl", ".jsonl.superseded-1780000100000"])
def test_a_transcript_that_was_set_aside_never_stands_for_the_live_one(ending, claude_home):
    old = ClaudeLog(cwd="/home/dev/old").turn("water the ferns", "Done.").turn("and the roses", "Done.")
    live = ClaudeLog(start=START - 3600)
    live.records += [{"type": "mode"}] * 10  # for uuids of its own
    path = live.turn("mow the lawn", "Done.").save_in(claude_home)
    aside = old.write(path.with_name(old.id + ending))
    assert [one["path"] for one in data("find")["sessions"]] == [data("outline", old.id)["path"]] == [str(path)]
    assert [hit["path"] for hit in data("search", pattern="ferns")["hits"]] == [str(aside)]
    assert data("outline", data("recall", query="ferns")["hits"][0]["reference"])["path"] == str(aside)
    assert data("stats")["tokens"] == 3 * 1130


@pytest.mark.parametrize("sign", ["folder", "record", "subfolder"])
def test_after_cd_a_session_is_the_new_folders_and_earlier_commands_stay(sign, claude_home, tmp_path, monkeypatch):
    (blog := tmp_path / "my_blog").mkdir()
    log = ClaudeLog().turn("fix the cart", "Fixed.")
    log.run("Bash", {"command": "touch cart.py"}, "")
    if sign == "record":
        log.records.append({"type": "relocated", "sessionId": log.id, "relocatedCwd": str(blog)})
    else:
        log.cwd = str(blog / "posts" if sign == "subfolder" else blog)
        log.turn("write the post", "Written.")
    log.cwd = str(blog)
    session = load(path := log.save_in(claude_home))
    monkeypatch.chdir(blog)
    assert data("outline", "last")["path"] == str(path)
    assert "This session was in /home/dev/shop," in records(data("fork", path, entry="T000")["path"])[-1]["content"]
    (call,) = (call for reply in session.of_kind(Kind.ASSISTANT) for call in session.message(reply).calls)
    assert call.command.startswith("cd /home/dev/shop")


def test_the_shells_own_cd_is_no_move(claude_home):
    log = ClaudeLog().turn("fix the cart", "Fixed.")
    path = log.save_in(claude_home)
    log.cwd += "/src"
    log.turn("and the tax", "Fixed.").write(path)
    assert data("find")["sessions"][0]["cwd"] == "/home/dev/shop"


def test_the_newest_segment_of_a_thread_is_the_session(tmp_path, monkeypatch, store):
    monkeypatch.setenv("CODEX_HOME", str(tmp_path))
    store.switch_agents(["codex"], [])
    first = CodexLog().turn("water the ferns", "Done.").turn("and the roses", "Done.")
    paths = [first.save_in(tmp_path)]
    for days in (3, 300):
        base = {"thread_id": first.id, "end_ordinal_exclusive": first.line, "end_byte_offset": paths[0].stat().st_size}
        segment = CodexLog(f"/home/dev/{days}", START + days * 86400, id=first.id, history_base=base)
        path = segment.save_in(tmp_path)
        paths.append(path.rename(path.with_name(f"{path.stem}_{uuid7(segment.start)}.jsonl")))
    assert [one["path"] for one in data("find")["sessions"]] == [find_log(first.id, str(paths[0]))] == [str(paths[2])]
    assert data("stats")["tokens"] == 2 * 1050 and len(data("search", pattern="ferns")["hits"]) == 1
