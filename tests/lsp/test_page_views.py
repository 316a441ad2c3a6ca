"""What the pages other than the reader say, through a real server process."""

import json
import re
from html import unescape

import pytest

from pi_lsp.document.words import gist
from pi_lsp.features.blame.excerpt import marked_excerpt
from pi_lsp.render.plain import plain_text
from tests.features.blame.test_blame_in_repositories import OLD, ROUND, TAX, Story, append
from tests.lsp.test_pages import append as append_to_log
from tests.lsp.test_pages import body, opened
from tests.support.build import Build
from tests.support.editor import editor
from tests.support.other_agents import ClaudeLog
from tests.support.perform import text

YEAR_HOURS = 365 * 24


def commands(html):
    return [json.loads(unescape(found)) for found in re.findall(r'data-command="([^"]*)"', html)]


def marked(html):
    return [unescape(row) for row in re.findall(r'<span class="marked"[^>]*>(.*)', html)]


@pytest.mark.parametrize(("years", "title", "first"), [(2, "month", "2026-05"), (9, "year", "2026")])
async def test_the_chart_of_all_time_starts_with_the_oldest_work(sessions, years, title, first):
    Build(1).chat("long ago").save_in(sessions)
    Build(2, hour=years * YEAR_HOURS).chat("lately").save_in(sessions)
    async with editor(pages=True) as code:
        html = body((await opened(code, view="stats")).html)
    assert f"Cost of each {title}" in html
    spent = re.findall(r"<title>([\d-]+) · \$0\.\d+</title>", html)
    assert len(spent) == 2 and spent[0] == first
    buttons = [one["given"] for one in commands(html.partition("<main")[2]) if one["given"].get("view") == "stats"]
    assert buttons and all(one["inPlace"] for one in buttons)


def test_work_without_prices_is_charted_by_its_tokens(tmp_path):
    log = ClaudeLog()
    log.turn("one", "done")
    log.turn("two", "done")
    assert "Tokens of each turn" in text("stats", log.write(tmp_path / "log.jsonl"))


async def test_only_a_subagent_that_completed_has_an_answer_and_statuses_have_colours(family_store):
    def uri(part):
        return next(family_store.rglob(f"*{part}*.jsonl")).as_uri()

    async with editor(pages=True) as code:
        family = body((await opened(code, view="family", uri=uri("019eabdf-5200"))).html)
        result = body((await opened(code, view="result", uri=uri("019eabe1-2436"))).html)
        runs = body((await opened(code, view="workflow", uri=uri("019eb105"))).html)
    assert '<div class="remark"><p>Last remark, not an answer: Starting the test run.' in family
    assert '<div class="answer"><p>The cent is lost in line_tax().' in family
    assert re.search(r'badge bad">failed.*class="notice".*not a final answer.*Starting the test run', result)
    badges = set(re.findall(r'badge (\w+)">(\w+)', runs))
    assert {("good", "completed"), ("waiting", "paused"), ("bad", "failed"), ("neutral", "pending")} <= badges


async def test_a_hover_on_a_failure_starts_with_the_error(tmp_path):
    build = Build()
    build.user("go")
    noise = "".join(f"collecting {number}\n" for number in range(300))
    build.tool("bash", {"command": "make"}, f"{noise}Error: no rule for cart.o\n\nCommand exited with code 2", True)
    build.tool("edit", {"path": "a.py", "oldText": noise, "newText": "x"}, "Could not find the text in a.py", True)
    build.tool("bash", {"command": "ls"}, "a.py")
    async with editor() as code:
        uri = code.open(build.save(tmp_path / "s.jsonl"))
        starts = [(await code.hover(uri, line)).split("\n\n")[1] for line in range(2, 8)]
    assert all("no rule for cart.o" in start and "exit code 2" in start for start in starts[:2])
    assert all("Could not find the text in a.py" in start for start in starts[2:4])
    assert not any("✗" in start for start in starts[4:])


async def test_blame_marks_the_line_and_folds_a_files_edits_by_turn(tmp_path, sessions, cli):
    story = Story(tmp_path, sessions, cli, False)
    build = story.session("tax and __round__ it")
    append(build, TAX)
    append(build, ROUND, after=TAX)
    story.commit({"src/cart.js": OLD + TAX + ROUND})
    assert story.said("src/cart.js").count("T000 tax and") == 1
    assert "+  return Math.round(amount * 100) / 100;  ← line 8\n" in story.said("src/cart.js:8")
    uri = (story.repo.top / "src/cart.js").as_uri()
    async with editor(story.repo.top, pages=True) as code:
        line = body((await opened(code, view="blame", uri=uri, line=8)).html)
        lines = body((await opened(code, view="blame", uri=uri, line=6, endLine=7)).html)
        whole = body((await opened(code, view="blame", uri=uri)).html)
    assert marked(line) == ["+  return Math.round(amount * 100) / 100;"] and 'data-label="line 8"' in line
    assert marked(lines) == ["+function rounded(amount) {", "+}"] and "<details" not in lines.partition("<main")[2]
    assert whole.count('class="prompt"') == 1 and "tax and __round__ it" in whole and not marked(whole)
    assert re.findall(r'<details class="plain"[^>]*><summary><span class="gist">([^<]*)', whole) == ["2 edits"]


def test_a_mark_finds_its_copy_of_a_common_line_deep_in_a_long_diff():
    lines = [text for number in range(400) for text in (f"def f{number}():", "    pass")]
    excerpt = marked_excerpt("\n".join(f"+{text}" for text in lines), lines, {601: 602})
    rows = plain_text(excerpt).split("\n")
    assert rows[0] == "@@ 595 lines not shown" and rows[-1] == "@@ 192 lines not shown"
    assert rows[6:8] == ["+def f300():", "+    pass  ← line 602"]
    assert plain_text(marked_excerpt("-30\n+60", ["timeout = 60"], {0: 1})) == "-30\n+60  ← line 1"
    assert marked_excerpt("+something else\n+and more", ["timeout = 60"], {0: 1}) is None


async def test_a_brief_is_copied_as_the_masked_text_that_the_command_prints(sessions):
    token = "ghp_" + "a1B2c3D4e5" * 4
    path = Build().chat(f"log in with {token}").save_in(sessions)
    async with editor(pages=True) as code:
        html = (await opened(code, view="brief", uri=path.as_uri())).html
    (copied,) = [one["given"]["text"] for one in commands(html) if one["name"] == "copyText"]
    assert copied == text("brief", path) and token not in html.partition("<main")[2]


async def test_advice_in_an_editor_names_its_commands(tmp_path):
    (path := tmp_path / "notes.jsonl").write_text('{"a": 1}\n')
    async with editor(pages=True) as code:
        with pytest.raises(Exception, match='"Open Session" lists them'):
            await opened(code, view="stats", uri=path.as_uri())


async def test_a_pages_heading_follows_its_session(sessions):
    build = Build().chat("one")
    path = build.save_in(sessions)
    async with editor(pages=True) as code:
        page = await opened(code, view="context", uri=path.as_uri())
        append_to_log(path, build, lambda: build.chat("two"))
        assert "Context at T000" in page.html and "Context at T001" in (await page.update()).heading


async def test_a_hit_in_the_search_picker_has_no_wrapper_tags(sessions):
    build = Build()
    build.user("go")
    build.tool("edit", {"path": "a.py"}, "<tool_use_error>File has not been read.</tool_use_error>", True)
    build.save_in(sessions)
    async with editor(pages=True) as code:
        found = await code.request("search", query='"not been read"')
    assert "File has not been read." in str(found) and "tool_use_error" not in str(found)


def test_a_cut_text_has_one_ellipsis():
    assert gist("wait… there is more", 5) == gist("wait... there is more", 8) == "wait…"
