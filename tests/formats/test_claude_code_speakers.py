"""Who said what in Claude Code's logs, where much that the user typed is not a prompt, and the reverse."""

import pytest

from pi_lsp.session import Kind
from tests.formats.test_claude_code import REPLY_INPUT, requests
from tests.support import system
from tests.support.build import load
from tests.support.other_agents import ClaudeLog
from tests.support.perform import data, text

REJECTED = "The user doesn't want to proceed with this tool use. To tell you how to proceed, the user said:\n"
WORDS = "migrate the ledger"


@pytest.fixture
def log():
    log = ClaudeLog()
    log.user("fix the prices")
    return log


@pytest.fixture
def saved(tmp_path, monkeypatch):
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(tmp_path / "claude"))
    data("agents", on="claude-code")
    return lambda log: str(log.save_in(tmp_path / "claude"))


def rejects(log):
    log.run("Bash", {"command": "rm"}, f"{REJECTED}{WORDS}\n\nNote: The user's next message may…", is_error=True)


def rejects_through_an_sdk(log):
    log.run("Bash", {"command": "rm"}, WORDS, is_error=True, holdsPersonsWords=True)


def answers(log):
    log.run("AskUserQuestion", {}, f'"How?"="{WORDS}"', toolUseResult={"answers": {"How?": WORDS}})


def approves(log):
    log.call("c", "Bash", {"command": "ls"})
    log.user([{"type": "tool_result", "tool_use_id": "c", "content": "a.py"}, {"type": "text", "text": WORDS}])


def queues(log):
    log.run("Bash", {"command": "ls"}, "a.py")
    log.records.append({"type": "queue-operation", "operation": "enqueue", "content": WORDS})
    log.records.append({"type": "queue-operation", "operation": "remove"})


@pytest.mark.parametrize("speaks", [rejects, rejects_through_an_sdk, answers, approves, queues])
def test_words_within_a_turn_are_the_users_everywhere(log, saved, speaks):
    speaks(log)
    log.say("Understood.")
    path = saved(log)
    said = [row["text"] for row in data("dialogue", path)["rows"] if row["kind"] == "user"]
    typed = [item["text"] for item in data("extract", path, what="user-messages")["items"]]
    assert said == typed == ["fix the prices", WORDS]
    assert WORDS in text("brief", path) and len(data("outline", path)["turns"]) == 1
    assert len(data("search", pattern=WORDS, scope="user")["hits"]) == 1
    assert len(data("recall", query="ledger", scope="user")["hits"]) == 1
    assert WORDS in load(data("fork", path, entry="T000")["path"]).source.read(0, 9999).decode()


def test_a_queue_that_is_written_ahead_of_its_record_repeats_nothing(log, saved):
    log.records.append({"type": "queue-operation", "operation": "enqueue", "content": WORDS})
    log.records.append({"type": "queue-operation", "operation": "remove", "timestamp": "2030-01-01T00:00:00Z"})
    log.run("Bash", {"command": "ls"}, "a.py")
    log.attach("queued_command", prompt=WORDS)
    log.say("Understood.", timestamp="2030-01-01T00:00:01Z")
    assert text("dialogue", saved(log)).count(WORDS) == 1


def test_words_given_to_a_local_command_are_in_the_dialogue(log, saved):
    log.user(f"<command-name>/compact</command-name><command-args>{WORDS}</command-args>")
    log.user("<local-command-stdout>Compacted</local-command-stdout>")
    assert f"[command] /compact {WORDS}" in text("dialogue", saved(log))


def test_a_secret_given_as_an_answer_is_masked(log, saved):
    question, secret = "What is the database password?", "tangerine-otter-41"
    log.run("AskUserQuestion", {}, f"Answered: {secret}.", toolUseResult={"answers": {question: secret}})
    assert secret in text("dialogue", saved(log)) and secret not in text("brief", saved(log))


@pytest.mark.parametrize(
    ("content", "fields", "turns"),
    [
        ('<teammate-message teammate_id="ovens">\nMerged.\n</teammate-message>', {}, 2),
        ('Another Claude session sent a message:\n<agent-message from="ovens">Merged.</agent-message>\nBeware.', {}, 2),
        ("…", {"isMeta": True, "origin": {"kind": "peer", "name": "ovens", "body": "Merged."}}, 1),
    ],
)
def test_another_agent_is_not_the_user(log, saved, content, fields, turns):
    log.say("Waiting.")
    log.user(content, **fields)
    path = saved(log)
    last = data("dialogue", path)["rows"][-1]
    assert (last["kind"], last["text"], last["note"]) == ("agent message", "Merged.", "(from ovens)")
    assert len(data("extract", path, what="user-messages")["items"]) == 1 and len(load(path).turns) == turns
    fork = load(data("fork", path, entry=f"T00{turns - 1}")["path"])
    message, _move = fork.entries[-2:]
    assert message.kind is Kind.CUSTOM_MESSAGE and fork.message(message).stored_text == content


def test_a_paste_is_searched_but_does_not_label_the_prompt(saved):
    paste = '<pasted_content id="7c">\nKeyError: quokka\n</pasted_content id="7c">'
    path = saved(ClaudeLog().turn(f"{paste}\n\nwhy?", "Because.").turn(paste, "Again."))
    assert requests(load(path)) == ["why?", "KeyError: quokka"]
    assert len(data("recall", query="quokka", scope="user")["hits"]) == 2


@pytest.mark.parametrize("paste", ["{}", '<pasted_content id="7c">\n{}\n</pasted_content id="7c">'])
@pytest.mark.parametrize("cue", ["password: ", "the password is ", "DB_PASSWORD=", "use this password\n\n"])
@pytest.mark.parametrize("rest", ["", "\nand then deploy"])
def test_a_password_is_masked_however_it_got_into_the_prompt(saved, tmp_path, cue, paste, rest):
    path = saved(ClaudeLog().turn(cue + paste.format(f"Xq7!vmT92kLp{rest}"), "Okay."))
    assert len(data("check", path, secrets=True)["secrets"]) == 1
    for name, kind in (("a.md", "full"), ("a.html", "html")):
        data("export", path, format=kind, output=str(tmp_path / name))
        assert "vmT92kLp" not in (tmp_path / name).read_text(encoding="utf-8")
    assert "vmT92kLp" not in text("brief", path)


@pytest.mark.parametrize("place", ["command", "rejection", "shell"])
def test_a_pasted_password_is_masked_outside_a_prompt_too(log, saved, tmp_path, place):
    words = 'the password is <pasted_content id="7c">\nXq7vmT92kLp\n</pasted_content id="7c">'
    if place == "command":
        log.turn(f"<command-name>/ship</command-name><command-args>{words}</command-args>", "Okay.")
    elif place == "shell":
        log.user(f"<bash-input>echo {words}</bash-input>")
    else:
        log.run("Bash", {"command": "ship"}, f"The user doesn't want to. the user said:\n{words}", is_error=True)
    path = saved(log)
    data("export", path, format="full", tool_results=True, output=str(tmp_path / "a.md"))
    exported = (tmp_path / "a.md").read_text(encoding="utf-8")
    assert "[masked" in exported and "mT92kLp" not in exported + text("brief", path)


def test_a_password_that_is_named_afterwards_is_masked(saved):
    assert "vmT92kLp" not in text("brief", saved(ClaudeLog().turn("Xq7!vmT92kLp\n\nthat is the password", "Okay.")))


def test_a_prompt_that_only_mentions_an_envelope_is_the_users(saved):
    prompt = "<teammate-message> tags show up in my log, why?"
    assert requests(load(saved(ClaudeLog().turn(prompt, "Because.")))) == [prompt]


def test_a_phrase_is_found_across_the_edge_of_a_paste(saved):
    saved(ClaudeLog().turn('fix <pasted_content id="7c">\nrye loaves\n</pasted_content id="7c">', "Okay."))
    assert len(data("search", pattern="fix rye")["hits"]) == 1


def test_words_beside_an_envelope_are_shown(saved):
    message = '<teammate-message teammate_id="ovens">\nMerged.\n</teammate-message>\nAnd rebase the trays.'
    assert "And rebase the trays." in text("show", saved(ClaudeLog().turn(message, "Okay.")))


def test_what_every_session_is_told_is_not_a_hit(log, saved):
    log.attach("prompt_snapshot", systemPrompt=["Mind the quokka."])
    log.attach("hook_additional_context", content=["Mind the wombat."])
    saved(log)
    assert [len(data("search", pattern=word)["hits"]) for word in ("quokka", "wombat")] == [0, 1]


def test_a_fork_that_names_no_source_is_known_by_its_entries(saved):
    source = ClaudeLog().turn("why is the cart short?", "Rounding.")
    fork = ClaudeLog("5e551041-0000-4000-8000-00000000f04c", start=source.now + 60)
    queued = {"type": "queue-operation", "operation": "enqueue", "timestamp": fork._tick()}
    fork.records = [record | {"sessionId": fork.id} for record in (queued, *source.records)]
    fork.tip = source.tip
    saved(fork.turn("try banker's rounding", "Done."))
    source.now += 600  # The source is the one that was used last.
    path = saved(source.turn("ship it", "Shipped."))
    titles = {one["id"]: one["title"] for one in data("find")["sessions"]}
    assert titles == {source.id: "why is the cart short?", fork.id: "fork: try banker's rounding"}
    assert sorted(row["prompts"] for row in data("stats", by="session")["rows"]) == [1, 2]
    assert "try banker's rounding" in text("family", path) and "why is the cart" in text("family", fork.id)
    assert "ship it" in text("compare", fork.id)


def test_an_answer_to_a_commands_menu_is_not_the_title(saved):
    command = "<command-message>triage</command-message>\n<command-name>/triage</command-name>"
    saved(ClaudeLog().turn(command, "Which?").turn("recent", "These.").turn("close the stale ones", "Closed."))
    assert data("find")["sessions"][0]["title"] == "close the stale ones"


def test_an_advisors_tokens_count_once_under_its_model(log, saved):
    for line in ("One", " reply."):
        log.say(line, reply="msg")
        advice = {"type": "advisor_message", "model": "claude-big", "input_tokens": 50_000, "output_tokens": 2000}
        log.records[-1]["message"]["usage"]["iterations"] = [{"type": "message", "input_tokens": 10}, advice]
    saved(log)
    for _ in ("scanned", "indexed"):
        by_model = {row["model"]: row["tokens"] for row in data("stats", by="model")["rows"]}
        assert by_model == {"anthropic/claude-big": 52_000, "anthropic/claude-test-1": REPLY_INPUT + 20}
        assert len(data("search", pattern="one reply")["hits"]) == 1
        data("index")


def test_only_the_user_withdraws_a_turn(log, saved):
    call = log.call("c", "Bash", {"command": "ls"})
    progress = log.add("progress")
    log.result("c", "a.py", parent=call)
    log.attach("queued_command", prompt="and the taxes")
    log.say("Fixed both.")
    log.user("add a test", parent=progress)
    log.say("Added.")
    log.add("system", parent=progress, subtype="away_summary", content="Prices are fixed.")
    session = load(saved(log))
    assert all(map(session.is_active, session.entries)) and len(session.turns) == 3


def moved_output(log, folder, name):
    note = f"Output too large. Full output saved to: /home/dev/.claude/projects/x/{folder}/tool-results/{name}"
    log.run("Bash", {"command": "pytest"}, f"<persisted-output>\n{note}\n\nPreview:\ncollected\n</persisted-output>")


def test_output_that_was_moved_is_read_but_not_sent_to_the_model(log, saved, tmp_path):
    moved_output(log, log.id, "b1.txt")
    path = log.save_in(tmp_path / "claude")
    whole = path.with_suffix("") / "tool-results" / "b1.txt"
    whole.parent.mkdir(parents=True)
    whole.write_text("collected\nFAILED test_quokka\n1 failed in 2.0s\n")
    for _ in ("scanned", "indexed"):
        assert len(data("search", pattern="test_quokka")["hits"]) == 1
        data("index")
    assert "1 failed" in text("review", path)
    assert "test_quokka" not in text("context", path) and "Preview" in text("dialogue", fork_of(path), trace=True)
    whole.unlink()
    assert "Preview" in load(path).message(load(path).leaf).text


def fork_of(path):
    return data("fork", path, entry="T000")["path"]


def test_a_log_cannot_name_any_other_file_as_its_output(log, saved, tmp_path):
    moved_output(log, "elsewhere", "key.txt")
    path = log.save_in(tmp_path / "claude")
    (private := tmp_path / "private" / "tool-results").mkdir(parents=True)
    (private / "key.txt").write_text("quokka")
    system.symlink(path.parent / "elsewhere", private.parent)
    assert data("search", pattern="quokka")["hits"] == []
