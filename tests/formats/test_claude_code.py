"""Claude Code's logs, with the ways in which they differ from a plain chain of messages."""

import pytest

from pi_lsp.features.fork.fork import fork
from pi_lsp.session import Kind, Status
from pi_lsp.session.context import build_context
from pi_lsp.session.health import find_problems
from tests.support.build import load
from tests.support.other_agents import CART, FIXED_CART, ClaudeLog, busy_claude_log
from tests.support.perform import data, text

REPLY_INPUT = 1110


@pytest.fixture
def log():
    return ClaudeLog()


@pytest.fixture
def saved(tmp_path):
    return lambda log: load(log.save_in(tmp_path / "claude"))


def requests(session, entries=None):
    return [session.message(one).request for one in entries or session.entries if one.kind is Kind.USER]


def tokens(session):
    return sum(usage.tokens for entry in session.entries if (usage := session.message(entry).usage))


def test_a_whole_session(saved, either_decoder):
    session = saved(busy_claude_log())
    assert (session.format.agent, session.name, session.head.cwd) == ("claude-code", "Cart rounding", "/home/dev/shop")
    assert requests(session) == ["why is the cart a cent short?", "/ship", "just say done"]
    assert all(map(session.is_active, session.entries)) and find_problems(session) == []
    shown = text("trace", session.path)
    assert "[Bash] pytest" in shown and "[Read] /home/dev/shop/cart.py" in shown and "[user shell] git status" in shown
    assert "\nunpriced " in text("stats", session.path) and "$" not in text("stats", session.path)


def test_a_reply_is_joined_across_its_results_and_counted_once(log, saved):
    log.user("go")
    log.call("a", "Bash", {"command": "one"}, reply="msg", output=2)
    log.result("a", "1")
    log.call("b", "Bash", {"command": "two"}, reply="msg", output=70)
    log.result("b", "2")
    session = saved(log)
    (reply,) = session.of_kind(Kind.ASSISTANT)
    assert [call.command for call in session.message(reply).calls] == ["one", "two"]
    assert tokens(session) == REPLY_INPUT + 70
    assert [session.message(one).result.tool for one in session.pairing.results(reply)] == ["Bash", "Bash"]


def test_a_result_written_before_its_call_is_paired(log, saved):
    log.user("go")
    log.call("a", "Edit", {})
    log.result("a", "quick")
    log.records[-2:] = reversed(log.records[-2:])
    log.say("Done.")
    session = saved(log)
    assert [one.line for one in session.path_to(session.leaf)] == [1, 3, 2, 4] and find_problems(session) == []


@pytest.mark.parametrize(
    ("content", "fields"),
    [
        ("Base directory for this skill", {"isMeta": True}),
        ("<task-notification><task-id>b1</task-id></task-notification>", {}),
        ("a task ended", {"origin": {"kind": "task-notification"}}),
        ("Stop hook feedback: lint failed", {}),
        ("<local-command-caveat>Caveat</local-command-caveat>", {}),
        ("<local-command-stdout>Bye!</local-command-stdout>", {}),
        ("<ide_opened_file>The user opened a.py</ide_opened_file>", {}),
        ("[Request interrupted by user]", {}),
    ],
)
def test_what_the_program_writes_is_no_prompt(log, saved, content, fields):
    log.turn("go", "Gone.").user(content, **fields)
    log.say("Noted.")
    assert requests(saved(log)) == ["go"]


def test_what_the_person_typed_is_a_prompt(log, saved):
    log.user([{"type": "text", "text": "<ide_selection>x = 1</ide_selection>"}, {"type": "text", "text": "why?"}])
    log.say("Because.")
    log.attach("queued_command", prompt="and the tax?", commandMode="prompt")
    log.turn("Stop hook says nothing, why?", "It is off.")
    assert requests(saved(log)) == ["why?", "and the tax?", "Stop hook says nothing, why?"]


def test_a_slash_command_opens_a_turn_only_if_the_model_gets_it(log, saved):
    log.user("<command-name>/model</command-name><command-args></command-args>")
    log.user("<local-command-stdout>Set</local-command-stdout>")
    log.say("A background task woke me.")
    log.user("<command-name>/goal</command-name><command-args>tidy up</command-args>")
    log.user("<local-command-stdout>Goal set</local-command-stdout>")
    log.user("Work until it is met.", isMeta=True)
    log.say("On it.")
    assert requests(saved(log)) == ["/goal tidy up"]


def test_a_rewind_is_a_branch_even_through_records_that_make_no_entry(log, saved):
    log.turn("plan the trip", "Train or car?")
    fork = log.add("system", subtype="turn_duration")
    log.turn("by car", "Car it is.")
    log.add("progress", parent=fork)
    log.turn("by train", "Train it is.")
    session = saved(log)
    assert [turn.name for turn in session.turns] == ["T000", "~T001", "T001"]
    assert requests(session, session.path_to(session.leaf)) == ["plan the trip", "by train"]


def test_a_missing_parent_loses_no_history(log, saved):
    log.turn("first", "One.").user("second", parent="not-in-this-file")
    session = saved(log)
    assert requests(session, session.path_to(session.leaf)) == ["first", "second"]


def test_a_second_root_is_a_fresh_context_and_no_discarded_attempt(log, saved):
    log.turn("make a plan", "Here it is.").add("progress", parent=None)
    log.turn("Implement the following plan", "Done.")
    session = saved(log)
    assert all(map(session.is_active, session.entries))
    assert requests(session, build_context(session, session.leaf).entries) == ["Implement the following plan"]


def test_subagents_in_the_main_file_cost_tokens_and_open_no_turn(log, saved):
    log.user("go")
    call = log.call("a", "Task", {})
    log.user("look around", parent=None, isSidechain=True)
    log.say("Seen.", isSidechain=True)
    log.result("a", "Seen.", parent=call)
    session = saved(log)
    assert requests(session) == ["go"] and tokens(session) == 2 * (REPLY_INPUT + 20)
    assert [one.line for one in session.path_to(session.leaf)] == [1, 2, 5]


def test_made_up_replies(log, saved):
    log.user("go")
    log.say("No response requested.", model="<synthetic>")
    log.say("API Error: 529", model="<synthetic>", isApiErrorMessage=True)
    session = saved(log)
    (reply,) = map(session.message, session.of_kind(Kind.ASSISTANT))
    assert (reply.status, reply.error, reply.usage) == (Status.ERROR, "API Error: 529", None)


def test_titles(log, saved):
    log.turn("go", "Gone.")
    log.records.insert(0, {"type": "summary", "summary": "Own", "leafUuid": log.tip})
    log.records.insert(1, {"type": "summary", "summary": "Another's", "leafUuid": "elsewhere"})
    assert saved(log).name == "Own"
    log.records += [{"type": "ai-title", "aiTitle": "Made up"}, {"type": "custom-title", "customTitle": "Chosen"}] * 2
    log.records.append({"type": "ai-title", "aiTitle": "Made up"})
    assert saved(log).name == "Chosen"


def test_edits_keep_the_files_own_tabs(saved):
    path = saved(busy_claude_log()).path
    assert "+\treturn round(amount, 2)" in text("changes", path)
    found = data("file", path, file="cart.py", at="T001")
    assert found["text"] == FIXED_CART


def test_an_edit_tells_the_whole_file_without_a_read(saved):
    log = busy_claude_log()
    read = next(one for one in log.records if "file" in one.get("toolUseResult", {}))
    del read["toolUseResult"]
    session = saved(log)
    edited = next(one for one in session.of_kind(Kind.RESULT) if session.message(one).result.edits)
    found = data("file", session.path, file="cart.py", at=edited.id)
    assert (found["text"], found["status"]) == (FIXED_CART, "recorded") and CART != FIXED_CART


def test_a_refusal_is_an_interruption_and_an_exit_code_a_failure(saved):
    findings = data("review", saved(busy_claude_log()).path)["findings"]
    (failure,) = [one for one in findings if one["kind"] == "failure"]
    assert "1 failed, 3 passed in 0.1s · exit code 1" in failure["summary"]
    assert [one["turn"] for one in findings if one["kind"] == "interrupted"] == ["T003"]


def test_a_command_runs_where_the_shell_was_left(log, saved):
    log.user("go")
    log.call("a", "Bash", {"command": "rm a.py"}, cwd="/home/dev/shop/sub dir")
    session = saved(log)
    assert session.message(session.leaf).calls[0].command == "cd '/home/dev/shop/sub dir' && rm a.py"


def test_it_leads_to_its_subagent_and_back(saved):
    parent = saved(busy_claude_log())
    child = saved(ClaudeLog(agent="a1b2c3d").turn("check the tax", "The tax is fine."))
    assert (child.id, child.head.parent_session) == ("a1b2c3d", parent.path)
    assert "subagent a1b2c3d · completed" in text("family", parent.path)
    assert f"family of 2 sessions: {tokens(parent) + tokens(child):,} tokens" in text("stats", parent.path)


def test_what_a_newer_version_writes_is_counted_and_breaks_no_chain(log, saved):
    log.user("go")
    log.add("hologram", beam="narwhal")
    log.block({"type": "smell", "of": "cinnamon"})
    log.records.append({"type": "weather", "is": "fine"})
    session = saved(log.turn("and now", "Done."))
    assert [one["name"] for one in data("check", session.path)["notUnderstood"]] == [
        "hologram",
        "smell content",
        "weather",
    ]
    assert all(map(session.is_active, session.entries))
    assert [hit["line"] for hit in data("search", pattern="cinnamon", within=session.path)["hits"]] == [3]


def test_what_came_before_a_move_stays_in_the_old_folder(log, saved):
    log.user("<bash-input>touch a.py</bash-input>")
    log.turn("fix the rounding", "Fixed.")
    log.cwd = "/home/dev/blog"
    log.records.append({"type": "relocated", "relocatedCwd": log.cwd, "sessionId": log.id})
    session = saved(log.turn("write the post", "Written."))
    forks = [fork(session, turn) for turn in ("T001", "T002")]
    assert [load(made.path).head.cwd for made in forks] == ["/home/dev/shop", "/home/dev/blog"]
    assert "cd /home/dev/shop && touch a.py" in text("trace", session.path)
    assert data("check", session.path)["notUnderstood"] == []
