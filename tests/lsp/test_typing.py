"""`#` stays out of the way of ordinary text."""

import pytest
from lsprotocol import types
from lsprotocol.types import CompletionTriggerKind as Trigger

from tests.support.build import Build
from tests.support.editor import editor


@pytest.fixture
def session(sessions):
    build = Build().named("review").chat("review the test", "read it again", "and once more")
    build.save_in(sessions)
    return build


async def offered(code, uri, text, trigger):
    code.open(uri, "markdown", text)
    context = types.CompletionContext(trigger, text[-1] if trigger == Trigger.TriggerCharacter else None)
    return [item.text_edit.new_text for item in (await code.at("completion", uri, 0, len(text), context=context)).items]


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
        assert len(await offered(code, uri, f"{name}:", Trigger.TriggerCharacter)) == 4
        assert await offered(code, uri, f"{name}:T002-", Trigger.TriggerCharacter) == [f"{name}:T002-T003"]
        assert not await offered(code, uri, f"{name}:T002", Trigger.TriggerForIncompleteCompletions)


@pytest.mark.parametrize("name", ["fix.prompt.md", "prompt.md", ".pi/prompts/fix.md", "AGENTS.md", "skills/x/SKILL.md"])
async def test_a_prompt_file_offers_them_at_once(name, session, tmp_path):
    async with editor() as code:
        assert await offered(code, (tmp_path / name).as_uri(), "see #", Trigger.TriggerCharacter) == [f"#{session.id}"]


async def test_a_hash_is_no_dead_reference_and_a_reference_no_colour(session, tmp_path):
    text = f"#a1b2c3d4e5f6 #20240101-1 #123 #{session.id} #{session.id[-8:]} #ff8000\n#{session.id}:T009"
    async with editor(pages=True) as code:
        uri = code.open(tmp_path / "notes.md", "markdown", text)
        assert (await code.diagnostics(uri, 1))[0].range.start.line == 1
        (colour,) = await code.ask("documentColor", uri)
        (spelling,) = await code.ask("colorPresentation", uri, color=colour.color, range=colour.range)
        assert (colour.range.start.character, spelling.label) == (text.index("#ff8000"), "#ff8000")
