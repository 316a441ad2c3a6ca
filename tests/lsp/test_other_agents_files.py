"""The raw logs of Claude Code and Codex in an editor, through a real server process."""

import pytest

from tests.formats.test_codex_history import Thread
from tests.support.build import load
from tests.support.editor import editor
from tests.support.other_agents import ClaudeLog, busy_claude_log, busy_codex_log


@pytest.mark.parametrize(("make", "word"), [(busy_claude_log, "walrus"), (busy_codex_log, "pelican")])
async def test_outline_hover_and_actions_are_on_its_own_lines(make, word, tmp_path):
    path = make().save_in(tmp_path / "other")
    lines = path.read_text().split("\n")
    async with editor() as code:
        uri = code.open(path)
        (turn,) = [one for one in await code.ask("documentSymbol", uri) if "why is the" in one.name]
        assert "why is the" in lines[turn.range.start.line]
        for number in (number for number, line in enumerate(lines) if word in line):
            assert f"look at the {word}" in await code.hover(uri, number)
        for number in range(turn.range.start.line, len(lines) - 1):
            assert "Show entry" in await code.actions(uri, number)
        actions = await code.actions(uri, len(lines) - 2)
        made = await code.run(next(action for title, action in actions.items() if title.startswith("Fork into Pi")))
        assert load(made["path"]).format.agent == "pi" and "Left out" in made["losses"][0]
        assert made["message"].startswith("Forked into Pi after")
        assert not code.client.diagnostics.get(uri)


async def test_a_call_leads_to_its_subagent(tmp_path):
    path = busy_claude_log().save_in(tmp_path / "other")
    child = ClaudeLog(agent="a1b2c3d").turn("check the tax", "Fine.").save_in(tmp_path / "other")
    async with editor() as code:
        links = await code.ask("documentLink", code.open(path))
        assert [link.target.partition("#")[0] for link in links] == [child.as_uri()]


async def test_an_inherited_entry_opens_in_the_file_that_has_it(tmp_path):
    parent = Thread(tmp_path, "oats", "spelt")
    child = Thread(tmp_path, "rye", at=900, base=parent.marks["spelt"], forked_from_id=parent.log.id)
    async with editor() as code:
        place = await code.command("open", uri=child.path.as_uri(), entry=load(child.path).entries[0].id)
        assert place["uri"] == parent.path.as_uri()
        line = code.client.shown_documents[-1].selection.start.line
        assert "oats" in parent.path.read_text().split("\n")[line]
