"""Other agents' logs in lists, search, stats and blame: while they are off, and once they are on."""

import pytest

from pi_lsp.errors import PiLspError
from pi_lsp.features.fork.resume import terminal_resume_command
from pi_lsp.features.setup.index import unindexed_bytes
from pi_lsp.operation.caller import Caller
from pi_lsp.store import Store
from pi_lsp.tool.session_read import session_read
from tests.support.build import Build
from tests.support.editor import editor, until
from tests.support.other_agents import START, ClaudeLog, CodexLog
from tests.support.perform import data, text

BOTH = "claude-code,codex"
QUESTIONS = [
    ("find", {"query": "lantern"}),
    ("search", {"pattern": "lantern"}),
    ("recall", {"query": "lantern"}),
    ("stats", {"by": "session"}),
]


@pytest.fixture
def logs(home, sessions):
    return {
        "pi": Build().chat("paint the lantern").save_in(sessions),
        "claude-code": ClaudeLog().turn("mend the lantern", "Mended.").save_in(home / ".claude"),
        "codex": CodexLog().turn("light the lantern", "Lit.").save_in(home / ".codex"),
    }


def agents_in(name, **values):
    answer = data(name, **values)
    rows = answer[{"find": "sessions", "stats": "rows"}.get(name, "hits")]
    return sorted({row["agent"] for row in rows})


def resume(path):
    store = Store()
    return terminal_resume_command(store, store.card(str(path)))


@pytest.mark.parametrize(("name", "values"), QUESTIONS)
def test_they_count_only_while_they_are_on(name, values, logs):
    with_only_pi = text(name, **values)
    assert agents_in(name, **values) == ["pi"]
    data("agents", on=BOTH)
    data("index")
    assert agents_in(name, **values) == ["claude-code", "codex", "pi"]
    assert all(title in text(name, **values) for title in ("Pi", "Claude Code", "Codex"))
    assert agents_in(name, **values, agent="codex") == ["codex"]
    data("agents", off=BOTH)
    assert text(name, **values) == with_only_pi
    with pytest.raises(PiLspError, match=r"Codex is off.*\n.*pi-lsp agents --on codex"):
        data(name, **values, agent="codex")


def test_no_log_in_their_folders_is_opened_even_if_the_workspace_holds_them(logs, home, store):
    store.set_workspace([str(home)])
    assert list(store.listing().stamps) == [str(logs["pi"])]


@pytest.mark.parametrize(("name", "values"), QUESTIONS)
def test_an_empty_answer_tells_of_logs_that_were_skipped(name, values, sessions):
    CodexLog().turn("light the lantern", "Lit.").write(sessions / "stray.jsonl")
    assert agents_in(name, **values) == []
    assert "Codex is off, so 1 log was skipped. Turn it on with" in text(name, **values)


def test_a_path_works_while_its_id_says_why_it_does_not(sessions):
    log = CodexLog().turn("light the lantern", "Lit.")
    path = log.write(sessions / "stray.jsonl")
    assert agents_in("search", pattern="lantern", within=str(path)) == ["codex"]
    assert agents_in("recall", query="lantern", within=str(path)) == ["codex"]
    with pytest.raises(PiLspError, match="names a log of Codex, which is off"):
        data("outline", log.id)


def test_a_session_dir_takes_the_place_of_their_folders(logs, sessions):
    data("agents", on=BOTH)
    assert [card.agent for card in Store(str(sessions)).listing().sessions] == ["pi"]


def test_typed_filters_the_tool_completion_and_totals(logs):
    data("agents", on=BOTH)
    assert agents_in("recall", query="lantern agent:claude") == ["claude-code"]
    assert agents_in("recall", query="lantern agent:main") == ["claude-code", "codex", "pi"]
    found = session_read(Caller(Store()), {"action": "find", "agent": "codex"}).data()
    assert [session["path"] for session in found["sessions"]] == [str(logs["codex"])]
    (item,) = data("complete", text="see #mend")["items"]
    assert item["detail"].startswith("Claude Code · ")
    assert agents_in("stats", by="agent") == ["claude-code", "codex", "pi"]


def test_blame(tmp_path, sessions):
    (source := tmp_path / "lamp.py").write_text("brightness = 11\n")
    log = ClaudeLog(cwd=str(tmp_path))
    log.user("turn it up")
    log.run("Write", {"file_path": str(source), "content": source.read_text()}, "File created successfully")
    log.write(sessions / "stray.jsonl")
    assert "Claude Code is off, so 1 log was skipped" in text("blame", file=str(source))
    data("agents", on=BOTH)
    assert [edit["agent"] for edit in data("blame", file=str(source))["edits"]] == ["claude-code"]
    assert "Claude Code · T000 turn it up" in text("blame", file=str(source))
    assert data("blame", file=str(source), agent="codex")["edits"] == []


def test_last_is_the_newest_main_session_of_any_agent_that_is_on(home, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    CodexLog(str(tmp_path)).turn("older", "Yes.").save_in(home / ".codex")
    main = ClaudeLog(cwd=str(tmp_path), start=START + 100).turn("newer", "Yes.")
    main.save_in(home / ".claude")
    ClaudeLog(cwd=str(tmp_path), start=START + 200, agent="a1b2c3d").turn("task", "Done.").save_in(home / ".claude")
    data("agents", on=BOTH)
    assert data("stats", "last")["session"] == main.id


def test_resume_gives_the_agents_own_command_and_says_why_it_may_fail(home, tmp_path):
    claude, codex = ClaudeLog(cwd=str(tmp_path)).turn("a", "b"), CodexLog("/gone").turn("a", "b")
    how = resume(claude.save_in(home / ".claude"))
    assert (how.command, how.folder, how.caveat) == (f"claude --resume {claude.id}", str(tmp_path), "")
    how = resume(codex.save_in(home / ".codex"))
    assert (how.command, how.folder) == (f"codex resume {codex.id}", "")
    assert "/gone, is not on this machine" in how.caveat
    assert "this file is not there" in resume(codex.write(tmp_path / "copy.jsonl")).caveat


@pytest.mark.parametrize("session_id", ["--help", "a; b", "a\nb", "$(b)"])
def test_resume_refuses_an_id_that_is_more_than_an_id(session_id, tmp_path):
    with pytest.raises(PiLspError, match="not safe to put in a command"):
        resume(CodexLog(id=session_id).turn("a", "b").write(tmp_path / "log.jsonl"))


def test_resume_leads_from_a_subagent_to_its_parent(logs, home):
    child = ClaudeLog(agent="a1b2c3d").turn("task", "Done.")
    with pytest.raises(PiLspError, match=f"subagent's log.*\nResume its parent, {child.id},"):
        resume(child.save_in(home / ".claude"))


async def test_a_running_server_follows_the_setting_and_lists_an_open_log(logs, tmp_path):
    async with editor(pages=True) as code:

        async def listed():
            return len((await code.request("sessions")).items)

        assert [row.turnsOn for row in (await code.request("sessionList")).offers] == ["claude-code", "codex"]
        await code.command("agents", on="codex")
        assert [row.turnsOn for row in (await code.request("sessionList")).offers] == ["claude-code"]
        assert await listed() == 2
        (tmp_path / "config.toml").write_text("agents = []")
        assert await listed() == 1
        code.open(logs["claude-code"])
        assert await listed() == 2


async def test_a_running_server_indexes_an_agent_that_is_turned_on_elsewhere(logs):
    async with editor():
        await until(lambda: not unindexed_bytes(Store()))
        data("agents", on=BOTH)
        await until(lambda: not unindexed_bytes(Store()))
    assert data("doctor")["indexed"] == 3


def test_a_subagent_whose_log_is_gone_has_the_result_that_its_launcher_recorded(home):
    log = ClaudeLog()
    log.user("check it")
    outcome = {"agentId": "a1b2c3d", "status": "completed", "content": [{"type": "text", "text": "The tax is fine."}]}
    log.run("Agent", {"prompt": "check the tax"}, "The tax is fine.", toolUseResult=outcome)
    log.save_in(home / ".claude")
    data("agents", on=BOTH)
    (answer,) = data("result", "a1b2c3d")["results"]
    assert (answer["fileGone"], answer["status"], answer["text"]) == (True, "completed", "The tax is fine.")


def test_a_thin_answer_says_that_agents_with_logs_are_off(home, sessions, tmp_path, cli):
    Build(cwd=str(tmp_path)).chat("hello there, cart").save_in(sessions)
    (tmp_path / "a.py").write_text("print('some line that nobody wrote')\n")
    questions = (["find"], ["recall", "cart"], ["stats"], ["search", "cart"], ["blame", tmp_path / "a.py:1"])
    (home / ".claude" / "projects" / "p").mkdir(parents=True)
    assert not any("is off" in cli(*question).stdout for question in questions)
    (home / ".claude" / "projects" / "p" / "log.jsonl").write_text("This is never read.")
    assert [cli(*question).stdout.count("Claude Code is off") for question in questions] == [1] * len(questions)
    assert "is off" not in cli("find", "--agent", "pi").stdout
    for seed in range(1, 6):
        Build(seed).chat(f"cart number {seed}").save_in(sessions)
    assert not any("is off" in cli(*question).stdout for question in questions[:4])
