"""What the reader says of prompts, long turns and relatives, through a real server process."""

import json
import re
from html import unescape

import pytest

from tests.features.read.test_stretches import long_session
from tests.lsp.test_pages import append, body, opened
from tests.support.build import Build, load
from tests.support.editor import editor
from tests.support.other_agents import START, ClaudeLog, CodexLog, fork_of, uuid7
from tests.support.perform import data


def words(html):
    return " ".join(unescape(re.sub(r"<[^>]*>", " ", body(html))).split())


def button(html, label):
    """The arguments of the command that a button runs."""
    (command,) = re.findall(rf'data-command="([^"]*)">{label}</button>', html)
    return json.loads(unescape(command))["given"]


def codex_pair(home):
    """A parent of two turns, and the subagent that it started in the second, with a copy of both."""
    parent, later = CodexLog().turn("survey the shop", "Surveyed."), START + 100
    parent.prompt("now delegate")
    parent.call("spawn", "spawn_agent", message="check the timer", agent_type="explorer")
    parent.output("spawn", json.dumps({"agent_id": uuid7(later)}))
    child = fork_of(parent, later).turn("check the timer", "It ticks.")
    return parent.save_in(home / ".codex"), child.save_in(home / ".codex")


async def test_a_prompt_keeps_every_character_and_a_reply_is_markdown(tmp_path):
    typed = (
        "    indented = first\n# edit __init__.py & <b>\n```py\n\tx = a*b*c\n```\nsee `it` at https://a.example/x_y_."
    )
    build = Build()
    build.user(typed)
    build.assistant("**done**")
    async with editor(pages=True) as code:
        page = await opened(code, uri=build.save(tmp_path / "s.jsonl").as_uri())
    shown = re.search(r'(?s)<div class="prose typed">(.*?)</div>', page.html)[1]
    assert unescape(re.sub(r"<[^>]*>", "", shown)) == typed
    assert 'href="https://a.example/x_y_"' in shown and "<strong>done</strong>" in page.html


async def test_an_opened_output_has_no_wrapper_and_a_failure_is_told_on_hover(tmp_path):
    log = ClaudeLog()
    log.user("mend it")
    log.run("Edit", {"file_path": "a.py"}, "<tool_use_error>String not found</tool_use_error>", is_error=True)
    async with editor(pages=True) as code:
        page = await opened(code, uri=log.write(tmp_path / "s.jsonl").as_uri())
        folds = re.findall(r'data-fold="([^"]+)"', page.html)
        passage = (await page.ask("passages", entries=[0], opened=folds)).passages
    assert words(passage).count("String not found") == 2 and "tool_use_error" not in passage + body(page.html)
    assert re.search(r'class="bad" title="1 failure · Edit[^"]*String not found"', page.html)


async def test_a_long_turn_lists_its_stretches_and_opens_at_one(tmp_path):
    build = long_session()
    path = build.save(tmp_path / "s.jsonl")
    async with editor(pages=True) as code:
        page = await opened(code, uri=path.as_uri(), entry="T001.5")
        assert re.search(r"T001.2 Now the parser. T001.3 bash×20 ✗ T001.4", words(page.html))
        assert re.search(r"T001.5 \d\d:\d\d · \S+ · \d+ calls", words(page.html)) and "echo 44." not in page.html
        append(path, build, lambda: [build.tool("bash", {"command": "later"}) for _ in range(3)])
        assert "T001.6" in words((await page.update()).turns)


async def test_find_can_start_at_what_is_new_and_a_place_has_an_address(tmp_path):
    path = Build().chat("needle", "hay", "needle").save(tmp_path / "s.jsonl")
    async with editor(pages=True) as code:
        page = await opened(code, uri=path.as_uri())
        assert (await page.ask("find", text="needle", start=2)).entries == [4, 5]
        place = await page.ask("place", entries=[3])
        assert (place.entry, place.turn) == (load(path).entries[3].id, "T001")
        long = await opened(code, uri=long_session().save(path.with_name("long.jsonl")).as_uri())
        assert (await long.ask("place", entries=[50])).turn == "T001.2"


async def test_a_subagent_names_its_parent_and_sets_the_copied_turns_apart(home):
    parent, child = codex_pair(home)
    async with editor(pages=True) as code:
        page = await opened(code, uri=child.as_uri())
        heading = (await page.ask("heading")).heading
        copied = (await page.ask("passages", entries=list(range(6)))).passages
        of_parent = (await (await opened(code, uri=parent.as_uri())).ask("heading")).heading
    assert re.search(r"1 prompt .* Subagent · explorer of survey the shop at T001", words(heading))
    back = button(heading, "survey the shop")
    assert back["uri"] == str(parent) and load(parent).get(back["entry"]).call_id == "spawn"
    assert re.search(r"Copied from its parent T000 survey.* Its own work · .* T002 check the timer", words(page.html))
    assert re.search(r"own work starts here Task T002", words(page.html)) and "Surveyed." not in page.html
    assert re.search(r"before T002 were copied.* You T000 · \S+ copied .* You T001 · \S+ copied", words(copied))
    assert button(of_parent, "1 subagent")["view"] == "family" and "Subagent" not in of_parent


async def test_copies_are_known_without_the_parent(home):
    parent, child = codex_pair(home)
    parent.unlink()
    async with editor(pages=True) as code:
        shown = words((await opened(code, uri=child.as_uri())).html)
    assert "Subagent of a session whose log was not found" in shown and "starts here Task T002" in shown


def test_an_export_names_the_parent_without_quoting_it(home):
    parent, child = codex_pair(home)
    with open(data("export", child, format="html", turns="T002")["path"], encoding="utf-8") as file:
        shown = words(file.read())
    assert f"Subagent of session {load(parent).id[-8:]}" in shown and "survey the shop" not in shown


@pytest.mark.usefixtures("family_store")
async def test_pis_parents_forks_and_subagents_link_to_each_other():
    async def heading(name):
        return (await (await opened(code, uri=name)).ask("heading")).heading

    async with editor(pages=True) as code:
        parent, fork, subagent = [await heading(name) for name in ("94c662cd", "4792c102", "25ee8c4c")]
    assert button(parent, r"\d+ subagents")["view"] == button(parent, "1 fork")["view"] == "family"
    assert button(parent, r"\d+ workflow runs?")["view"] == "workflow"
    assert re.search(r"Fork of checkout rewrite at T\d+", words(fork))
    assert re.search(r"Subagent · \S+ of checkout rewrite at T\d+", words(subagent))
