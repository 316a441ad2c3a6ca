"""The rows of the Sessions view."""

import asyncio
import json

from tests.support.build import Build
from tests.support.editor import editor


def outline(rows, depth=0):
    return [line for row in rows for line in ("  " * depth + row.label, *outline(row.children, depth + 1))]


async def test_this_project_comes_first_with_forks_and_subagents_under_their_parents(family_store, tmp_path):
    (project := tmp_path / "shop").mkdir()
    Build(1, str(project)).chat("the oldest of all", "more").save_in(family_store / "sessions")
    async with editor(project, pages=True) as code:
        rows = (await code.request("sessionList")).rows
    lines = outline(rows)
    assert lines[:4] == ["This project", "  Thu 28 May 2026", "    the oldest of all", "Other projects"]
    assert rows[0].children[0].children[0].description.startswith("2 prompts · $0.01 · ")
    start = lines.index("    checkout rewrite")
    assert lines[start + 1 : start + 4] == [
        "      checkout rewrite, with decimals",
        "        checkout rewrite, with cents",
        "        Find the floats used for money.",
    ]
    assert "          List every tax rate with its rounding." in lines


async def test_it_is_paged(sessions):
    for hour in range(100):
        Build(hour, hour=hour).chat(f"session {hour}").save_in(sessions)
    async with editor(pages=True) as code:
        *days, more = (await code.request("sessionList")).rows
        assert (sum(len(day.children) for day in days), days[0].children[0].label) == (40, "session 99")
        *days, more = (await code.request("sessionList", shown=[more.more])).rows
        assert (sum(len(day.children) for day in days), more.label) == (80, "Show 20 more")


async def test_it_says_where_it_looked_and_then_follows_pi(sessions):
    async with editor(pages=True) as code:

        async def changed():
            return await asyncio.wait_for(code.request("sessionList", version=answer.version), 20)

        answer = await code.request("sessionList")
        assert str(sessions) in answer.empty == (await code.request("sessions")).empty
        assert (await code.request("search", query="x")).empty == answer.empty
        build = Build().chat("one")
        path = build.save_in(sessions)
        answer = await changed()
        with path.open("ab") as file:
            file.writelines(build.chat("two", "three").lines[-4:])
        answer = await changed()
        assert answer.rows[0].children[0].description.startswith("3 prompts · $0.02 · ")
        await code.command("fork", uri=path.as_uri(), entry="T000")
        assert outline((await changed()).rows) == ["Today", "  one", "    fork after: one"]


async def test_sessions_that_name_each_other_as_parents_are_all_listed(sessions):
    for seed, (own, parent) in enumerate(("ab", "ba", "ca")):
        build = Build(seed, hour=seed).chat(f"session {own}")
        header = json.loads(build.lines[0]) | {"parentSession": str(sessions / f"{parent}.jsonl")}
        build.lines[0] = json.dumps(header).encode() + b"\n"
        build.save(sessions / f"{own}.jsonl")
    async with editor(pages=True) as code:
        lines = outline((await code.request("sessionList")).rows)
    assert sorted(line.strip() for line in lines if "session" in line) == ["session a", "session b", "session c"]


async def test_a_fork_outside_pis_folders_is_listed_too(example):
    async with editor(pages=True) as code:
        await code.command("fork", uri=example.as_uri(), entry="T001")
        assert outline((await code.request("sessionList")).rows)[1:] == [
            "  Cart rounding",
            "    fork after: The cart total is one cent short for three mugs. Why?",
        ]
