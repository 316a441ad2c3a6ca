"""Forks of other agents' logs, as Pi's own SessionManager reads them."""

import base64
import re
from pathlib import Path

import pytest

from pi_lsp.errors import ForkRefusedError
from tests.support import tools
from tests.support.build import load, records
from tests.support.other_agents import START, ClaudeLog, CodexLog, busy_claude_log, busy_codex_log
from tests.support.perform import data, text
from tests.support.repository import Repo


@pytest.fixture
def fork(tmp_path):
    return lambda log, entry, **more: data("fork", log.save_in(tmp_path / "other"), entry=entry, **more)


def given_to_the_model(made):
    """Every call is answered at once, under an id that providers take."""
    (read,) = tools.ask_pi(made["path"])
    waiting, seen = [], set()
    for message in read["messages"]:
        if message["role"] == "toolResult":
            assert message["toolCallId"] == waiting.pop(0)
            continue
        assert not waiting
        waiting = [call["id"] for call in blocks([message], "toolCall")]
        assert all(re.fullmatch(r"[\w-]{1,64}", one) for one in waiting) and seen.isdisjoint(waiting)
        seen.update(waiting)
    assert not waiting and data("check", made["path"])["problems"] == []
    return [message for message in read["messages"] if "not on this machine" not in str(message["content"])]


def blocks(messages, kind):
    return [block for message in messages for block in message["content"] if block["type"] == kind]


def calls(messages):
    return [(call["name"], call["arguments"]) for call in blocks(messages, "toolCall")]


def said(messages):
    return "\n".join(block["text"] for block in blocks(messages, "text"))


def test_claude_codes_tools_become_pis(fork):
    made, cart = fork(busy_claude_log(), "T001"), "/home/dev/shop/cart.py"
    messages = given_to_the_model(made)
    assert calls(messages) == [
        ("read", {"path": cart}),
        ("bash", {"command": "pytest"}),
        ("edit", {"path": cart, "edits": [{"oldText": "round(amount)", "newText": "round(amount, 2)"}]}),
        ("grep", {"pattern": "round", "ignoreCase": True}),
        ("Agent", {"prompt": "check the tax"}),
    ]
    assert not blocks(messages, "thinking") and "Command exited with code 1" in said(messages)
    assert made["losses"] == [
        "Left out: 1 block of the model's thinking; 1 set of system instructions (Pi has its own).",
        "1 call stays in the history under a name that Pi has no tool for: Agent.",
    ]
    assert "+\treturn round(amount, 2)" in text("changes", made["path"])
    (drawn,) = [message["details"]["diff"] for message in messages if message.get("toolName") == "edit"]
    assert drawn.endswith("\n-   3 \treturn round(amount)\n+   3 \treturn round(amount, 2)")


def test_codexs_tools_become_pis(fork):
    messages = given_to_the_model(fork(busy_codex_log(), "T001"))
    assert calls(messages)[:4] == [
        ("bash", {"command": "pytest"}),
        ("write_stdin", {"session_id": 7, "chars": ""}),
        ("edit", {"path": "oven.py", "edits": [{"oldText": "heat = 18", "newText": "heat = 180"}]}),
        ("write", {"path": "NOTES", "content": "preheat\n"}),
    ]
    assert messages[-1]["content"] == [{"type": "text", "text": "It heats to 180 now."}]


def test_turns_keep_their_numbers_when_the_set_up_is_left_out(fork):
    log = CodexLog()
    log.message("developer", "Be kind.")
    log.turn("first", "ok")
    made = fork(log, "T001")
    assert [turn["turn"] for turn in data("outline", made["path"])["turns"] if turn["prompt"] == "first"] == ["T001"]


def test_a_compaction_is_kept(fork):
    made = fork(busy_claude_log(), "T004")
    told = said(given_to_the_model(made))
    assert "We fixed the cart." in told and "Commit and push." in told and "a cent short" not in told
    assert (
        "a cent short" in text("outline", made["path"])
        and "1 record or block that is not understood" in made["losses"][0]
    )


def test_a_compaction_without_a_summary_gives_what_there_is(fork):
    made = fork(busy_codex_log(), "T004")
    messages = given_to_the_model(made)
    assert "User: why is the oven cold?\n\nAssistant: It heats to 180 now." in said(messages[:1])
    assert [name for name, _ in calls(messages)] == ["codemode"] and "no readable summary" in made["losses"][-1]
    assert "+minutes = 12" in text("changes", made["path"])


def test_a_cleared_context_stays_cleared(fork):
    log = ClaudeLog().turn("make a plan", "Here it is.")
    log.user("carry it out", parent=None)
    told = said(given_to_the_model(fork(log, "T001")))
    assert "carry it out" in told and "make a plan" not in told


def test_calls_are_paired_whatever_the_log_did(fork):
    log = ClaudeLog()
    log.result("lost", "of an earlier file")
    log.user("go")
    for call_id in ("a|1", "same", "same", "unanswered"):
        log.call(call_id, "Bash", {"command": call_id}, reply="msg")
    log.result("a|1", "first")
    log.user("A skill's text.", isMeta=True)
    log.result("same", "second")
    log.result("same", "third")
    log.say("Done.")
    made = fork(log, "T001")
    answers = [said([one]) for one in given_to_the_model(made) if one["role"] == "toolResult"]
    assert answers == ["first", "second", "third", "No result was recorded for this call."]
    assert "1 result without a call" in made["losses"][0] and "1 call has no recorded result" in made["losses"][1]


def test_a_fork_between_a_call_and_its_result_is_refused(fork):
    log = ClaudeLog()
    log.user("go")
    call = log.call("a", "Bash", {"command": "ls"})
    log.result("a", "a.py")
    with pytest.raises(ForkRefusedError, match="between a call and its result"):
        fork(log, call)


def test_a_masked_image_is_left_out(fork):
    log, picture = ClaudeLog(), base64.b64encode(b"\x89PNG\r\n\x1a\n").decode()
    log.user([{"type": "image", "source": {"media_type": "image/png", "data": one}} for one in (picture, "REDACTED")])
    made = fork(log, "T000")
    assert [image["data"] for image in blocks(given_to_the_model(made), "image")] == [picture]
    assert made["losses"] == ["Left out: 1 image whose data is missing."]


def test_replacing_everywhere_names_each_place(fork):
    log, hunks = ClaudeLog(), [(1, "a = tax"), (9, "b = tax")]
    patch = [
        {"oldStart": at, "oldLines": 1, "newStart": at, "newLines": 1, "lines": [f"-{old}", f"+{old[:4]}vat"]}
        for at, old in hunks
    ]
    log.user("rename it")
    change = {"file_path": "/p/a.py", "old_string": "tax", "new_string": "vat", "replace_all": True}
    log.run("Edit", change, "Updated.", toolUseResult=change | {"structuredPatch": patch})
    ((_, arguments),) = calls(given_to_the_model(fork(log, "T000")))
    assert arguments["edits"] == [{"oldText": old, "newText": f"{old[:4]}vat"} for _, old in hunks]


def test_it_lands_where_pi_looks_and_never_beside_the_log(fork, tmp_path):
    (project := tmp_path / "project").mkdir()
    made = fork(CodexLog(str(project)).turn("go", "Gone."), "T000")
    assert tools.continued_by_pi(project).strip() == made["path"] and made["resume"].startswith("pi --session ")
    (source,) = (tmp_path / "other").rglob("*.jsonl")
    header = records(made["path"])[0]
    assert (header["version"], Path(header["parentSession"])) == (3, source)
    assert load(made["path"]).format.agent == "pi"


def test_a_call_that_the_user_refused_is_no_failure_in_the_fork_either(fork):
    log = ClaudeLog()
    log.user("ship it")
    log.run("Bash", {"command": "git push"}, "The user doesn't want to proceed with this tool use.", is_error=True)
    assert [one["kind"] for one in data("review", fork(log, "T000")["path"])["findings"]] == ["interrupted"]


def test_it_tells_of_encrypted_messages_a_large_context_and_a_missing_folder(fork):
    log = CodexLog().turn("go", "Gone.")
    log.records[-2]["payload"]["info"]["last_token_usage"]["input_tokens"] = 150_000
    content = [{"type": "input_text", "text": "Payload:"}, {"type": "encrypted_content", "encrypted_content": "eA=="}]
    log.item("agent_message", author="/root/timer", content=content)
    _, left_out, context, folder, _ = fork(log, "T000")["notes"]
    assert left_out == "Left out: 1 encrypted message."
    assert "150,000 tokens" in context and "not on this machine" in folder


@pytest.mark.parametrize("main_went_on", [False, True])
def test_a_worktree_starts_from_the_commit_that_codex_recorded(fork, tmp_path, monkeypatch, main_went_on):
    repo, start_ms = Repo(tmp_path / "clone"), START * 1000
    repo.commit({"oven.py": "heat = 0\n"}, start_ms - 9000)
    repo.git("switch", "-qc", "timer")
    recorded = repo.commit({"oven.py": "heat = 18\n"}, start_ms - 8000)
    by_hand = repo.commit({"oven.py": "heat = 180\n"}, start_ms + 100_000)
    repo.git("switch", "-q", "main")
    repo.commit({"oven.py": "heat = 1\n"}, start_ms + (50_000 if main_went_on else -1000))
    monkeypatch.chdir(repo.top)
    log = CodexLog("/elsewhere/bakery", git={"commit_hash": recorded}).turn("why is it cold?", "It is set to 18.")
    log.now += 200
    log.turn("and now?", "It is warm.")
    assert fork(log, "T000", before=True, worktree=str(tmp_path / "first"))["commit"] == recorded
    assert fork(log, "T001", worktree=str(tmp_path / "second"))["commit"] == by_hand
