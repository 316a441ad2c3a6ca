"""`#` stays out of the way of ordinary text."""

import json

import pytest
from lsprotocol import types
from lsprotocol.types import CompletionTriggerKind as Trigger

from tests.support.build import Build
from tests.support.editor import editor
from tests.support.other_agents import ClaudeLog
from tests.support.perform import data


@pytest.fixture
def session(sessions):
    build = Build().named("review").chat("review the test", "read it again", "and once more")
    build.save_in(sessions)
    return build


async def offered(code, uri, text, trigger):
    code.open(uri, "markdown", text)
    context = types.CompletionContext(trigger, text[-1] if trigger == Trigger.TriggerCharacter else None)
    *earlier, last = text.split("\n")
    found = await code.at("completion", uri, len(earlier), len(last), context=context)
    assert [item.preselect for item in found.items[:2]] == [True, None][: len(found.items)]
    return [item.text_edit.new_text for item in found.items]


async def test_markdown_offers_sessions_only_on_request(session, tmp_path):
    uri = (tmp_path / "notes.md").as_uri()
    async with editor() as code:
        for text in ("see #", "see #review:", "see #review-"):
            assert not await offered(code, uri, text, Trigger.TriggerCharacter)
        for text in ("see #review", "see #test", "see #0"):
            assert not await offered(code, uri, text, Trigger.TriggerForIncompleteCompletions)
        assert await offered(code, uri, "see #re", Trigger.Invoked) == [f"#{session.id}"]
        assert await offered(code, uri, "see #rev", Trigger.TriggerForIncompleteCompletions) == [f"#{session.id}"]
        assert not await offered(code, uri, "see #", Trigger.TriggerCharacter)
        assert not await offered(code, uri, "see #rev", Trigger.TriggerForIncompleteCompletions)
        assert not await offered(code, uri, "[ref]: #read", Trigger.Invoked)


async def test_a_whole_reference_goes_on_with_its_turns_until_one_is_typed_out(session, tmp_path):
    uri, name = (tmp_path / "notes.md").as_uri(), f"#{session.id}"
    async with editor() as code:
        assert len(await offered(code, uri, f"{name}:", Trigger.TriggerCharacter)) == 1 + 4
        ends = await offered(code, uri, f"{name}:T001-", Trigger.TriggerCharacter)
        assert ends == [f"{name}:T001-T002", f"{name}:T001-T003"]
        assert await offered(code, uri, f"{name}:T002-", Trigger.TriggerCharacter) == [f"{name}:T002-T003"]
        assert not await offered(code, uri, f"{name}:T002", Trigger.TriggerForIncompleteCompletions)


@pytest.mark.parametrize("name", ["fix.prompt.md", "prompt.md", ".pi/prompts/fix.md", "AGENTS.md", "skills/x/SKILL.md"])
async def test_a_prompt_file_offers_them_at_once(name, session, tmp_path):
    async with editor() as code:
        rows = await offered(code, (tmp_path / name).as_uri(), "see #", Trigger.TriggerCharacter)
        assert rows == ["#", f"#{session.id}"]


async def test_the_first_row_changes_only_the_start_of_one_sessions_id_or_name(session, sessions, tmp_path):
    for seed, name in enumerate(["Fix: the cart", "Fix the tests"], 1):
        Build(seed, id=f"0000{seed}abc-1111").named(name).chat("ask in general").save_in(sessions)
    name = f"#{session.id}"
    replaced = {"#rev": name, "#Review": name, name[:-3]: name, f"#{session.id[-8:-1]}": name}
    replaced |= {"#fix-the-c": "#00001abc-1111", f"{name}:T00": f"{name}:T003"}
    kept = ["#", "#general", "#test", "#re", "#0", "#0000", "#fix", "#cart", name, f"{name}:", f"{name}:again"]
    kept += [f"{name}:T001", f"{name}:1", "#review:"]
    async with editor() as code:
        for typed, first in (replaced | {typed: typed for typed in kept}).items():
            uri = (tmp_path / "AGENTS.md").as_uri()
            rows = await offered(code, uri, f"see {typed}", Trigger.TriggerForIncompleteCompletions)
            assert rows[0] == first and len(set(rows)) == len(rows), typed


def test_one_word_of_a_name_that_an_agent_made_up_is_not_taken(home, sessions, monkeypatch):
    log = ClaudeLog()
    log.turn("it crashes", "so it does")
    path = log.save_in(home / ".claude")
    with path.open("a") as file:
        print(json.dumps({"type": "ai-title", "aiTitle": "Debug the parser", "sessionId": log.id}), file=file)
    data("agents", on="claude-code")
    monkeypatch.chdir(home)
    Build(cwd=str(home)).chat("please debug the build").save_in(sessions)
    one, two = (data("complete", text=typed) for typed in ("Ask in #debug", "see #debug-the"))
    assert two["preselect"] and two["items"][0]["label"] == "Debug the parser"
    next(sessions.rglob("*.jsonl")).unlink()
    assert not one["preselect"] and not data("complete", text="#debug")["preselect"]


def test_a_source_comes_before_its_fork_that_moved_here(sessions, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    source = Build().chat("oil the hinges", "and the lock")
    fork = data("fork", source.save_in(sessions), entry="T000")
    assert [one["text"] for one in data("complete", text="#hinges")["items"]] == [
        f"#{source.id}",
        f"#{fork['id']}",
    ]


async def test_a_hash_that_starts_a_line_keeps_the_list_open_for_a_word(session, tmp_path):
    uri = (tmp_path / "prompt.md").as_uri()
    async with editor() as code:
        assert await offered(code, uri, "#", Trigger.TriggerCharacter) == ["#"]
        assert await offered(code, uri, "#again", Trigger.TriggerForIncompleteCompletions) == [
            "#again",
            f"#{session.id}",
        ]
        assert not await offered(code, uri, "##", Trigger.TriggerCharacter)
        assert not await offered(code, (tmp_path / "notes.md").as_uri(), "#", Trigger.TriggerCharacter)


async def test_the_list_stays_shut_in_code(session, tmp_path):
    in_code = [
        "```\n",
        "~~~sh\n```\n",
        "````\n```\n",
        "```\n```sh\n",
        "- ```\n  ",
        "> ```\n> ",
        "`",
        "``a ` ",
        "`a` `b ",
        "x\n\n    ",
        "x\n\n    a\n\tb ",
    ]
    in_prose = ["```\na\n```\n", "~~~\n~~~~ \n", "```a```\n", "`a` ", "`` ` `` ", "\\` ", "a ` b\n\n"]
    in_prose += ["x\n    ", "- x\n\n    ", "1. x\n   y\n\n    ", "    x\n"]
    async with editor() as code:
        for before in in_code + in_prose:
            for trigger in (Trigger.Invoked, Trigger.TriggerForIncompleteCompletions):
                rows = await offered(code, (tmp_path / "prompt.md").as_uri(), f"{before}#rev", trigger)
                assert bool(rows) == (before in in_prose), before


async def test_a_hash_is_no_dead_reference_and_a_reference_no_colour(session, tmp_path):
    text = f"#a1b2c3d4e5f6 #20240101-1 #123 #{session.id} #{session.id[-8:]} #ff8000\n#{session.id}:T009"
    async with editor(pages=True) as code:
        uri = code.open(tmp_path / "notes.md", "markdown", text)
        assert (await code.diagnostics(uri, 1))[0].range.start.line == 1
        (colour,) = await code.ask("documentColor", uri)
        (spelling,) = await code.ask("colorPresentation", uri, color=colour.color, range=colour.range)
        assert (colour.range.start.character, spelling.label) == (text.index("#ff8000"), "#ff8000")
