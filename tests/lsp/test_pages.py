"""The reader and the other pages, through a real server process."""

import asyncio
import json
import re
from html import unescape

import pytest

from tests.support.build import Build, records
from tests.support.editor import editor


class Page:
    def __init__(self, code, address, html):
        self.code, self.address, self.html = code, address, html
        self.version = unescape(re.search(r'data-version="([^"]*)"|$', html)[1] or "")

    async def ask(self, question, **fields):
        return await self.code.request("page", question=question, address=self.address, **fields)

    async def update(self, **fields):
        await asyncio.wait_for(self.ask("change", version=self.version), 20)
        answer = await self.ask("update", version=self.version, **fields)
        self.version = answer.version
        return answer


async def opened(code, **arguments):
    found = await code.command("page", **arguments)
    return Page(code, found["address"], (await code.request("page", question="whole", address=found["link"])).html)


def append(path, build, grow):
    count = len(build.lines)
    grow()
    with path.open("ab") as file:
        file.writelines(build.lines[count:])


def body(html):
    return re.sub(r"(?s)<(style|script)>.*?</\1>", "", html)


async def test_turns_and_outputs_load_on_demand_and_find_reaches_both(tmp_path):
    build = Build()
    for number in range(30):
        build.user(f"prompt {number}.")
        build.tool("bash", {"command": "make"}, f"output {number}.")
        build.assistant(f"answer {number}.")
    async with editor(pages=True) as code:
        page = await opened(code, uri=build.save(tmp_path / "s.jsonl").as_uri())
        assert "answer 0." in page.html and "output 0." not in page.html and "answer 20." not in page.html
        (entry,) = (await page.ask("find", text="OUTPUT 20.")).entries
        passage = (await page.ask("passages", entries=[entry])).passages
        assert "answer 20." in passage and "output 20." not in passage
        folds = re.findall(r'data-fold="([^"]+)"', passage)
        assert "output 20." in (await page.ask("passages", entries=[entry], opened=folds)).passages


async def test_one_endless_turn_comes_in_passages(tmp_path):
    build = Build()
    build.user("work all night")
    for number in range(600):
        build.tool("bash", {"command": f"step {number}."})
    async with editor(pages=True) as code:
        page = await opened(code, uri=build.save(tmp_path / "s.jsonl").as_uri())
        assert "step 0." in page.html and "step 599." not in page.html
        last = (await page.ask("passages", entries=[1200])).passages
        assert "step 599." in last and "600 calls" in last and "Fork after this turn" not in page.html


async def test_an_append_sends_the_end_a_new_branch_everything_and_a_vanished_file_a_notice(tmp_path):
    build = Build().chat("one", "two", "three")
    path = build.save(tmp_path / "s.jsonl")
    async with editor(pages=True) as code:
        page = await opened(code, uri=path.as_uri())
        append(path, build, lambda: build.chat("four"))
        update = await page.update()
        assert not update.isWhole and "re: four" in update.passages and "re: two" not in update.passages
        build.leaf = records(path)[2]["id"]
        append(path, build, lambda: build.chat("instead"))
        update = await page.update()
        assert update.isWhole and update.passages.count('class="abandoned"') == 3
        path.unlink()
        assert "is gone" in (await page.update()).notice
        Build().chat("another").save(path)
        update = await page.update(entries=[0])
        assert update.isWhole and "re: another" in update.passages and not hasattr(update, "notice")


async def test_a_page_goes_on_with_another_server(tmp_path):
    build = Build().chat("one")
    path = build.save(tmp_path / "s.jsonl")
    async with editor(pages=True) as code:
        page = await opened(code, uri=path.as_uri())
    append(path, build, lambda: build.chat("two"))
    async with editor(pages=True) as page.code:
        assert "re: two" in (await page.update()).passages


async def test_references_hits_and_the_raw_file_lead_to_the_reader(sessions, example, tmp_path):
    path = example.rename(sessions / example.name)
    async with editor(virtual=True, pages=True) as code:

        async def wish(uri):
            return unescape(re.search(r'data-wish="([^"]*)"', (await opened(code, uri=uri)).html)[1])

        prompt = code.open(tmp_path / "p.md", "markdown", f"#{records(path)[0]['id']}:T002")
        (place,) = await code.at("definition", prompt, 0, 3)
        assert '"entry": 20' in await wish(place.uri)
        (hit,) = await code.search("NameError")
        assert '"words": ["nameerror"], "entry": 13' in await wish(hit.location.uri)
        raw = code.open(path)
        assert (await code.ask("codeLens", raw))[0].command.command == "pi-lsp.page"
        assert (await code.actions(raw, 6))["Read from here"].command.arguments[0]["entry"] == "17fc695a"
        assert "command:pi-lsp.page?" in await code.hover(raw, 6)


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ({"view": "stats"}, "Most expensive turns.*T002.*T004.*<svg"),
        (
            {"view": "context", "entry": "5be6128e"},
            "5,435</b> tokens recorded by the next reply.*167</b>",
        ),
        ({"view": "compare"}, 'class="sides".*cents.*subtotal'),
        ({"view": "changes"}, 'cart.py.*class="added"'),
    ],
)
async def test_the_other_views_are_pages_that_name_their_session(arguments, expected, example):
    async with editor(pages=True) as code:
        html = body((await opened(code, uri=example.as_uri(), **arguments)).html)
        assert re.search(f"(?s)Cart rounding.*{expected}", html)
        assert records(example)[0]["id"] not in re.sub("<[^>]*>", "", html)


async def test_subagents_are_linked_and_their_results_outlive_their_files(family_store):
    root, child = (next(family_store.rglob(f"*{end}.jsonl")) for end in ("94c662cd", "25ee8c4c"))
    async with editor(pages=True) as code:
        assert json.dumps(str(child))[1:-1] in (await opened(code, uri=root.as_uri())).html
        family = (await opened(code, uri=root.as_uri(), view="family")).html
        assert re.search("Draft the release note.*?file gone.*?totals now round once", family)


async def test_asking_again_gives_the_present_answer(sessions):
    Build(1).chat("one").save_in(sessions)
    async with editor(pages=True) as code:
        page = await opened(code, view="stats")
        Build(2, hour=1).chat("two").save_in(sessions)
        assert "Cost of 1 session" in page.html and "Cost of 2 sessions" in (await page.ask("again")).heading


async def test_every_place_offers_the_same_two_forks_and_a_double_click_makes_one(example):
    async with editor(pages=True) as code:
        raw = code.open(example)
        lenses = [lens.command for lens in await code.ask("codeLens", raw) if lens.range.start.line == 3]
        actions = await code.actions(raw, 4)
        offers = (await code.request("forks", uri=raw, entry="972a8469")).items
        page = unescape((await opened(code, uri=raw)).html)
        for title, entry in (("Retry from here", "ad3c2d6d"), ("Fork after this turn", "8fadc1a6")):
            (lens,) = (one for one in lenses if one.title == title)
            in_a_menu = title.replace("Retry from here", "Edit the prompt and retry this turn")
            assert lens.arguments == actions[in_a_menu].command.arguments and lens.arguments[0]["entry"] == entry
            assert [one.given.entry for one in offers if one.label == in_a_menu] == [entry]
            assert re.search(f'"entry":"{entry}"[^>]*>{title}<', page)
        assert (offers[0].label, offers[0].given.entry) == ("Fork here, after the results of these calls", "0822e8f3")
        clicks = await asyncio.gather(*(code.run(actions["Edit the prompt and retry this turn"]) for _ in range(2)))
        calls = [await code.command("fork", uri=raw, entry="T001") for _ in range(2)]
        assert (len({made["path"] for made in clicks}), len({made["path"] for made in calls})) == (1, 2)
