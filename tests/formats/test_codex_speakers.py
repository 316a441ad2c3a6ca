"""Records of Codex that look like a reply, an interruption or a failure, and are not."""

import pytest

from pi_lsp.session import Kind
from tests.formats.test_claude_code import tokens
from tests.support.build import load
from tests.support.other_agents import START, CodexLog, fork_of
from tests.support.perform import data, text

INTRODUCTION = "Another language model started to solve this problem and produced a summary. Here it is:"


@pytest.mark.parametrize(("last_reply", "is_shown"), [("We proved the dough.", False), ("the dough.", True)])
def test_a_summary_is_not_the_answer_of_the_turn_before_it(tmp_path, last_reply, is_shown):
    log = CodexLog().turn("is it risen?", "It is.")
    log.message("assistant", last_reply)
    log.count()
    log.add("compacted", message=f"{INTRODUCTION}\nWe proved the dough.")
    path = log.save_in(tmp_path)
    outline = text("outline", path)
    assert "[compaction] We proved the dough." in outline
    assert (f"→ {last_reply}" in outline, "→ It is." in outline) == (is_shown, not is_shown)
    assert tokens(load(path)) == 2100


@pytest.mark.parametrize(("payload", "shown"), [("Read the timer.", "Read the timer."), ("gAAAAB" * 20, "(encrypted)")])
def test_a_subagent_that_copied_its_parent_has_its_own_task_and_no_fault(tmp_path, payload, shown):
    parent = CodexLog()
    parent.prompt("ask two helpers")
    parent.call("call_a", "spawn_agent", task_name="timer")
    parent.call("call_b", "spawn_agent", task_name="oven")
    parent.event("turn_aborted", reason="interrupted")
    child = fork_of(parent, START + 100)
    child.records[0]["payload"]["source"]["subagent"]["thread_spawn"]["agent_path"] = "/root/timer"
    child.event("task_started", turn_id=child.id[:-1] + "9")
    envelope = {"type": "input_text", "text": "Message Type: NEW_TASK\nSender: /root\nPayload:\n"}
    sealed = {"type": "encrypted_content", "encrypted_content": payload}
    child.item("agent_message", author="/root", content=[envelope, sealed])
    child.answer("Twelve minutes.")
    path = child.save_in(tmp_path)
    assert data("check", path)["problems"] == [] and "interruption" not in text("review", path)
    assert shown in text("show", path) and load(path).name == "timer"
    assert data("brief", path)["goal"]["text"] == (payload if shown == payload else "ask two helpers")
    assert [turn.first.kind for turn in load(path).turns] == [Kind.USER, Kind.AGENT_MESSAGE]
    fork = data("fork", path, entry="T001")["path"]
    assert len(load(fork).of_kind(Kind.RESULT)) == 2
    assert "Sender: /root" in text("show", fork) and (payload in text("show", fork)) == (payload == shown)


@pytest.mark.parametrize(
    "output",
    [
        "aborted by user after 1.2s",
        'Script failed\nWall time 0.0 seconds\nOutput:\nhi\nScript error:\nexec_command failed: {"rejected by user"}',
    ],
)
def test_a_script_that_the_user_stopped_is_one_interruption(tmp_path, output):
    log = CodexLog()
    log.prompt("bake")
    log.item("custom_tool_call", name="exec", call_id="c", input='await tools.exec_command({cmd: "make"})')
    log.item("custom_tool_call_output", call_id="c", output=output)
    log.message("developer", "<turn_aborted>The user interrupted.</turn_aborted>")
    log.event("turn_aborted", reason="interrupted")
    assert "Nothing is still failing · 1 harmless\n\nHarmless\n1 interruption" in text("review", log.save_in(tmp_path))


def test_what_a_command_printed_before_its_script_was_stopped_is_kept(tmp_path):
    log = CodexLog()
    log.prompt("bake")
    log.item("custom_tool_call", name="exec", call_id="c", input='await tools.exec_command({cmd: "make"})')
    log.item("custom_tool_call_output", call_id="c", output="aborted by user after 1.2s")
    ended = {"type": "CommandExecution", "id": "exec-1", "command": "make", "aggregated_output": "kneading"}
    log.event("item_completed", item=ended | {"status": "failed", "exit_code": -1})
    assert len(data("search", pattern="kneading", within=str(log.save_in(tmp_path)))["hits"]) == 1


def test_a_call_without_a_name_is_found_and_left_out_of_a_repair(tmp_path):
    log = CodexLog()
    log.prompt("bake")
    log.call("c", "", heat=180)
    log.output("c", "unsupported call: ")
    log.event("error", message="Invalid 'input[2].name': empty string")
    path = log.save_in(tmp_path)
    assert [problem["code"] for problem in data("check", path)["problems"]] == ["nameless-call"]
    data("fork", path, entry=str(tmp_path / "repaired.jsonl"), repair=True)
    assert data("check", tmp_path / "repaired.jsonl")["problems"] == []
