"""Codex's logs, in which much is said twice and nothing is linked."""

import json
import os

import pytest

from pi_lsp.formats.codex.outputs import read_output
from pi_lsp.session import Kind, Status, Usage
from pi_lsp.session.health import find_problems
from pi_lsp.session.message import ShellRun
from pi_lsp.store import Store
from pi_lsp.store.matching import by_start_of_name
from tests.formats.test_claude_code import requests, tokens
from tests.support.build import load
from tests.support.other_agents import START, CodexLog, busy_codex_log, fork_of, process_output, uuid7
from tests.support.perform import data, text

REQUEST = 1050


@pytest.fixture
def log():
    return CodexLog()


@pytest.fixture
def saved(tmp_path):
    return lambda log: load(log.save_in(tmp_path / "codex"))


def test_a_whole_session(saved, either_decoder):
    session = saved(busy_codex_log())
    assert (session.format.agent, session.name, session.head.cwd) == ("codex", "Oven heat", "/home/dev/shop")
    assert requests(session) == ["why is the oven cold?", "add a timer", "just say done"]
    assert find_problems(session) == [] and tokens(session) == 5 * REQUEST
    shown = text("dialogue", session.path)
    assert shown.count("It heats to 180 now.") == shown.count("look at the pelican") == 1
    assert "[exec_command] pytest" in shown and "openai/gpt-test-1" in shown


def test_ids_stay_as_references_hold_them(saved):
    session = saved(CodexLog().turn("go", "Gone."))
    assert [entry.id for entry in session.entries] == ["dd6be8ffdda2ad83", "3db1c2477ae28d6d"]


def test_cached_tokens_are_part_of_the_input_and_a_repeated_event_counts_once(log, saved):
    log.turn("go", "Gone.").count(0)
    log.add("token_usage_record", usage={"input_tokens": 1000, "output_tokens": 50})
    session = saved(log)
    assert session.message(session.leaf).usage == Usage(100, 50, 900, 0, unpriced=REQUEST)


def test_only_an_event_makes_a_prompt(log, saved):
    log.turn("<b_tag>typed</b_tag>", "Yes.")
    log.message("user", "Warning: apply_patch was requested through the shell.")
    log.say("Noted.")
    log.event("user_message", message="Review the changes.")
    assert requests(saved(log)) == ["<b_tag>typed</b_tag>", "Review the changes."]


def test_a_log_without_events_goes_by_the_text(log, saved):
    log.message("user", "<environment_context>zsh</environment_context>")
    log.message("user", "# Context from my IDE setup:\n\n## Active file: a.py\n\n## My request for Codex:\nwhy?")
    assert requests(saved(log)) == ["why?"]


def test_paginated_events(log, saved):
    log.message("user", "rename it")
    log.event("item_completed", item={"type": "UserMessage", "content": [{"type": "text", "text": "rename it"}]})
    log.item("custom_tool_call", name="exec", call_id="c", input="await run()")
    moved = {"type": "update", "unified_diff": "@@ -1 +1 @@\n-a\n+b\n\n\nMoved to: /p/b.py", "move_path": "/p/b.py"}
    log.event("item_completed", item={"type": "FileChange", "id": "exec-1", "changes": {"/p/a.py": moved}})
    command = {"type": "CommandExecution", "id": "exec-2", "command": ["/bin/zsh", "-lc", "make"], "exit_code": 2}
    log.event("item_completed", item=command)
    log.item("custom_tool_call_output", call_id="c", output="Script completed\nWall time 1.0 seconds\nOutput:\n")
    session = saved(log)
    patch, run = session.message(session.leaf).result.nested
    assert requests(session) == ["rename it"] and (run.command, run.status) == ("make", Status.ERROR)
    assert [(edit.moved_from, edit.path, edit.diff) for edit in patch.edits] == [
        ("/p/a.py", "/p/b.py", "@@ -1 +1 @@\n-a\n+b")
    ]


def test_a_rollback_leaves_a_branch(log, saved):
    log.turn("plan the trip", "Train or car?").turn("by car", "Car it is.").event("thread_rolled_back", num_turns=1)
    session = saved(log.turn("by train", "Train it is."))
    assert requests(session, session.path_to(session.leaf)) == ["plan the trip", "by train"]
    assert [turn.name for turn in session.turns if not turn.active] == ["~T001"]


@pytest.mark.parametrize(
    ("tool", "output", "expected"),
    [
        ("exec_command", process_output("Output:\nx"), ("Output:\nx", Status.OK, 0)),
        ("exec_command", "Command: make\n" + process_output("no", "exited with code 2"), ("no", Status.ERROR, 2)),
        ("exec_command", process_output("", "running with session ID 7"), ("", Status.UNFINISHED, None)),
        ("exec_command", "aborted by user after 1.2s", ("aborted by user after 1.2s", Status.ABORTED, None)),
        ("write_stdin", "write_stdin failed: no process", ("write_stdin failed: no process", Status.ERROR, None)),
        ("shell", json.dumps({"output": "no", "metadata": {"exit_code": 1}}), ("no", Status.ERROR, 1)),
        ("apply_patch", "Exit code: 0\nWall time: 0 seconds\nOutput:\nSuccess.", ("Success.", Status.OK, 0)),
        ("apply_patch", "invalid patch", ("invalid patch", Status.ERROR, None)),
        ("exec", "Script failed\nWall time 0.0 seconds\nOutput:\nboom", ("boom", Status.ERROR, None)),
        ("update_plan", "Plan updated", ("Plan updated", Status.OK, None)),
    ],
)
def test_an_output_tells_how_it_ended(tool, output, expected):
    assert read_output(tool, output)[:3] == expected


def test_a_command_that_fails_in_a_later_poll_is_that_commands_failure(saved):
    findings = data("review", saved(busy_codex_log()).path)["findings"]
    (failure,) = [one["summary"] for one in findings if one["kind"] == "failure"]
    assert "pytest" in failure and "1 failed in 9.0s · exit code 1" in failure


def test_waiting_for_a_command_is_no_loop(log, saved):
    log.prompt("build")
    log.run("make", "", "running with session ID 7")
    for number in range(6):
        log.call(f"poll{number}", "write_stdin", session_id=7)
        log.output(f"poll{number}", process_output("", "running with session ID 7"))
    assert data("review", saved(log).path)["findings"] == []


def test_edits_of_patches_and_of_scripts(saved):
    path = saved(busy_codex_log()).path
    shown = text("changes", path)
    assert all(added in shown for added in ("+heat = 180", "+preheat", "+minutes = 12"))
    assert data("file", path, file="timer.py")["text"] == "minutes = 12\n"


def test_a_fork_counts_only_its_own_part_even_without_its_parent(saved):
    child = saved(fork_of(busy_codex_log(), START + 100).turn("check the timer", "It ticks."))
    assert tokens(child) == REQUEST and len(requests(child)) == 4


def test_a_fork_whose_ids_tell_no_time_asks_its_parent(saved):
    parent = busy_codex_log()
    for number, record in enumerate(parent.records):
        record["payload"] |= {"turn_id": f"turn-{number}"} if "turn_id" in record["payload"] else {}
    saved(parent)
    assert tokens(saved(fork_of(parent, START + 100).turn("check the timer", "It ticks."))) == REQUEST


def test_it_leads_to_a_subagent_in_another_days_folder(saved):
    log, later = CodexLog().turn("go", "Gone."), START + 2 * 86400
    log.call("spawn", "spawn_agent", message="check the timer")
    log.event("sub_agent_activity", event_id="spawn", agent_thread_id=uuid7(later), kind="started")
    log.output("spawn", '{"task_name":"/root/timer"}')
    ending = json.dumps({"agent_path": uuid7(later), "status": {"completed": "It ticks."}})
    log.message("user", f"<subagent_notification>\n{ending}\n</subagent_notification>")
    parent_path = saved(log).path
    child = saved(fork_of(log, later).turn("check the timer", "It ticks."))
    assert child.head.parent_session == parent_path and child.head.is_subagent
    assert f"subagent {child.id} · completed · check the timer" in text("family", parent_path)
    assert data("family", child.path)["parents"][0]["path"] == parent_path
    assert f"family of 2 sessions: {2 * REQUEST:,} tokens" in text("stats", parent_path)


def test_a_subagents_answer_is_its_end_even_without_its_parent(log, saved):
    child = fork_of(log, START + 100)
    child.prompt("check the timer")
    child.message("assistant", "Looking.", phase="commentary")
    assert data("result", saved(child).path)["results"][0]["status"] == "no end recorded"
    child.count()
    child.message("assistant", "It ticks.", phase="final_answer")
    path = saved(child).path
    assert data("result", path)["results"][0]["status"] == "completed"
    assert f"{log.id}, was not found" in text("family", path) and "no parent" not in text("family", path)


def test_a_subagents_final_message_is_its_result(log, saved):
    log.turn("go", "Gone.").call("spawn", "spawn_agent", task_name="timer")
    log.event("sub_agent_activity", event_id="spawn", agent_thread_id=uuid7(START + 9), agent_path="/root/timer")
    log.output("spawn", '{"task_name":"/root/timer"}')
    for kind, said in (("FINAL_ANSWER", "It ticks."), ("MESSAGE", "Still here.")):
        content = [{"type": "input_text", "text": f"Message Type: {kind}\nSender: /root/timer\nPayload:\n{said}"}]
        log.item("agent_message", author="/root/timer", recipient="/root", content=content)
    shown = text("family", saved(log).path)
    assert "completed" in shown and "→ It ticks." in shown


def test_a_turn_that_ends_with_an_error_is_a_provider_error(log, saved, either_decoder):
    log.prompt("go")
    log.event("task_complete", last_agent_message=None, error={"message": "The usage limit is reached."})
    (finding,) = data("review", saved(log).path)["findings"]
    assert finding["kind"] == "provider-error" and "The usage limit is reached." in finding["summary"]


def script(log, source, ending="completed", output=""):
    log.item("custom_tool_call", name="exec", call_id=(call_id := f"call_{log.line}"), input=source)
    header = f"Script {ending}\nWall time 0.1 seconds\nOutput:\n"
    log.item("custom_tool_call_output", call_id=call_id, output=header + output)


def test_a_scripts_failed_patch_is_mended_only_by_an_edit_of_that_file(log, saved):
    oven = f"{log.cwd}/oven.py"
    patch = f'await tools.apply_patch("*** Begin Patch\\n*** Update File: {oven}\\n@@\\n-a\\n+b\\n*** End Patch")'
    log.prompt("heat it")
    misfit = f"Script error:\napply_patch verification failed: Failed to find expected lines in {oven}:\na"
    script(log, patch, "failed", misfit)
    script(log, 'const r = await tools.exec_command({cmd: "cat oven.py"}); text(r.output)')
    assert [one["state"] for one in data("review", saved(log).path)["findings"]] == ["stayed"]
    changes = {oven: {"type": "update", "unified_diff": "@@ -1 +1 @@\n-c\n+b\n"}}
    log.event("patch_apply_end", call_id="exec-1", success=True, changes=changes)
    script(log, patch)
    path = saved(log).path
    assert [one["state"] for one in data("review", path)["findings"]] == ["mended"]
    assert all(row in text("dialogue", path) for row in ("[exec] apply_patch oven.py", "[exec] cat oven.py"))


def test_its_name_can_stand_in_the_index_of_threads(log, saved, tmp_path):
    saved(log.turn("go", "Gone."))
    rows = [json.dumps({"id": log.id, "thread_name": name}) for name in ("Old", "New")]
    (tmp_path / "codex" / "session_index.jsonl").write_text("\n".join(rows))
    assert saved(log).name == "New"


def test_an_unknown_record_does_not_split_a_reply(log, saved):
    log.prompt("go")
    log.call("a", "exec_command", cmd="one")
    log.event("hologram")
    log.call("b", "exec_command", cmd="two")
    assert [len(reply.calls) for reply in saved(log).of_kind(Kind.ASSISTANT)] == [2]


def test_a_request_without_a_reply_counts_with_and_without_the_index(log, saved, tmp_path, monkeypatch):
    monkeypatch.setenv("CODEX_HOME", str(tmp_path / "codex"))
    data("agents", on="codex")
    log.turn("go", "Gone.")
    log.add("token_usage_record", response_id="r1", usage={"input_tokens": 200_000, "output_tokens": 4000})
    log.add("compacted", message="")
    log.count(0)
    saved(log)
    assert data("stats")["tokens"] == 204_000 + REQUEST
    data("index")
    assert data("stats")["tokens"] == 204_000 + REQUEST


@pytest.mark.parametrize("heading", ["## My request:", "## My request for Codex:"])
@pytest.mark.parametrize("context", ["\n# Files mentioned:\n\n## a.png", "<browser>x</browser>"])
def test_the_request_comes_after_its_heading(log, saved, heading, context):
    assert requests(saved(log.turn(f"{context}\n\n{heading}\nwhy?\n", "Because."))) == ["why?"]


def test_the_users_own_command(log, saved):
    result = "Exit code: 3\nDuration: 0.04 seconds\nOutput:\nno prices\n"
    wrapped = f"<user_shell_command>\n<command>\nmake\n</command>\n<result>\n{result}\n</result>\n</user_shell_command>"
    log.message("user", wrapped)
    session = saved(log.turn("why?", "Because."))
    assert session.message(session.entries[0]).parts == (ShellRun("make", "no prices\n", 3, cancelled=False),)
    assert "[user shell] make → exit code 3" in text("dialogue", session.path)


def test_a_message_that_a_tool_sent_to_the_user(log, saved):
    log.prompt("go")
    log.call("c", "send_message_to_user_async", message="…")
    log.event("item_completed", item={"type": "AgentMessage", "delivery": "async", "content": [{"text": "Halfway."}]})
    log.output("c", "{}")
    assert "[assistant] Halfway." in text("dialogue", saved(log).path)


def prints(log, source, *printed):
    log.item("custom_tool_call", name="exec", call_id=(call := f"call_{log.line}"), input=source)
    texts = ["Script completed\nWall time 0.2 seconds\nOutput:\n", *printed]
    log.item("custom_tool_call_output", call_id=call, output=[{"type": "input_text", "text": one} for one in texts])


FAILED = {"chunk_id": "a1", "exit_code": 1, "output": 'no "cents" in vendor\\money\n'}
PASSED = {"chunk_id": "a2", "exit_code": 0, "output": "ok\n"}
TWO_COMMANDS = 'tools.exec_command({cmd: "go vet"}); tools.exec_command({cmd: "go test"})'


@pytest.mark.parametrize(
    "printed",
    [
        [json.dumps(PASSED), json.dumps(FAILED, indent=2)],
        [json.dumps([PASSED, FAILED])],
        [json.dumps({"vet": PASSED, "test": FAILED})],
        [f"vet: {json.dumps(PASSED)}\nTEST\n{json.dumps(FAILED)}"],
    ],
)
def test_a_scripts_json_gives_the_real_output_and_exit_codes(log, saved, printed):
    prints(log, TWO_COMMANDS, *printed)
    session = saved(log)
    message = session.message(session.leaf)
    assert FAILED["output"] + "exit_code: 1" in message.text and "chunk_id" not in message.text
    assert [(call.command, call.status) for call in message.result.nested] == [("go vet", "ok"), ("go test", "error")]


def test_other_json_stays_as_printed_and_unmatched_results_prove_nothing(log, saved):
    prints(log, TWO_COMMANDS, '{"output": "dist"}', json.dumps(PASSED))
    session = saved(log)
    message = session.message(session.leaf)
    assert message.text == '{"output": "dist"}\nok' and {call.status for call in message.result.nested} == {"unknown"}


def test_a_script_that_polls_ends_the_command_that_it_polls(log, saved):
    log.prompt("test it")
    prints(log, 'tools.exec_command({cmd: "go test"})', json.dumps({"chunk_id": "a", "session_id": 7, "output": ""}))
    prints(log, 'tools.write_stdin({session_id: 7, chars: ""})', json.dumps(FAILED))
    findings = data("review", saved(log).path)["findings"]
    assert {(finding["line"], finding["state"]) for finding in findings} == {(log.line, "stayed")}


def test_a_scripts_command_runs_in_its_own_folder(log, saved):
    for folder, printed in (("/w/api", "1 failed in 1s"), ("/w/web", "1 passed in 1s")):
        call = f'tools.exec_command({{cmd: "pytest", yield_time_ms: 9, "workdir": "{folder}"}})'
        script(log, f"text((await {call}).output)", output=printed)
    checks = data("review", saved(log))["checks"]
    assert [one["passed"] for one in checks] == [False, True]


def test_a_new_name_is_seen_though_the_log_is_unchanged(log, saved, tmp_path, monkeypatch):
    monkeypatch.setenv("CODEX_HOME", str(tmp_path / "codex"))
    data("agents", on="codex")
    path = saved(log.turn("go", "Gone.")).path
    running = Store()
    for number, name in enumerate(("Apples", "Pears")):
        index = tmp_path / "codex" / "session_index.jsonl"
        index.write_text(json.dumps({"id": log.id, "thread_name": name}))
        os.utime(index, (number, number))
        for store in (running, Store()):
            listing = store.listing()
            assert [card.id for card in by_start_of_name(listing, listing.sessions, name).exact] == [log.id]
            assert listing.catalog.overview(listing.sessions[0]).name == store.sessions.load(path).name == name
        data("index")
