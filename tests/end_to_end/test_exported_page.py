"""The reader as an exported file, in a real browser."""

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.features.read.test_stretches import long_session
from tests.lsp.test_reader import codex_pair
from tests.support import hostile, tools
from tests.support.build import Build
from tests.support.perform import data
from tests.support.vscode import BROWSER

AFTER_THE_NEXT_PAINT = "new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))"


@pytest.fixture(scope="module")
def browser():
    program = tools.program("chromium")
    with (
        sync_playwright() as playwright,
        playwright.chromium.launch(executable_path=program, args=BROWSER.split()) as one,
    ):
        yield one


@pytest.fixture
def read(browser):
    """Whatever the test does, the page must ask for nothing and break no rule of its own policy."""
    context, complaints = browser.new_context(viewport={"width": 1200, "height": 700}), []

    def opened(path, anchor=""):
        page = context.new_page()
        everything = {"all_branches": True, "thinking": True, "redact": False}
        address = "file://" + data("export", path, format="html", **everything)["path"]
        page.on("request", lambda asked: asked.url.startswith((address, "data:")) or complaints.append(asked.url))
        page.on("console", lambda message: complaints.append(message.text))
        page.on("pageerror", complaints.append)
        page.goto(address + anchor)
        return page

    yield opened
    context.close()
    assert not complaints


def test_levels_folds_and_branches(read):
    page = read(tools.EXAMPLE)
    expect(page.get_by_text("1 failed, 2 passed · exit code 1", exact=True)).to_be_visible()
    expect(page.locator(".reply strong").first).to_have_text("each row")
    expect(page.get_by_text("smells of rounding").first).to_be_hidden()
    page.keyboard.press("3")
    expect(page.get_by_text("smells of rounding").first).to_be_visible()
    page.get_by_role("button", name="Conversation").click()
    expect(page.locator(".call >> visible=true")).to_have_count(0)
    page.locator(".branches >> visible=true").get_by_text("‹").click()
    expect(page.get_by_text("Fourteen files.")).to_be_visible()
    assert "Keep the floats" not in page.inner_text("#page") and "How many files" in page.inner_text("nav")
    expect(page.get_by_text("This branch was abandoned")).to_be_visible()
    page.keyboard.press("Enter")  # the focus stays on the switcher
    expect(page.get_by_text("This branch was abandoned")).to_be_hidden()
    page.get_by_text("Context compacted from").click()
    expect(page.get_by_text("Whole cents were tried")).to_be_visible()


def test_home_marks_the_first_turn_that_is_listed(read):
    page = read(tools.EXAMPLE)
    for key, turn in (("End", "T002"), ("Home", "T001")):
        page.keyboard.press(key)
        expect(page.locator("nav [aria-current] .name")).to_have_text(turn)


def test_find_goes_into_folds_and_other_branches(read):
    page = read(tools.EXAMPLE)
    page.keyboard.press("/")
    page.keyboard.type("name 'PERCENT' is")
    expect(page.locator("mark.pointed")).to_be_in_viewport()
    expect(page.locator("#find output")).to_have_text("1 of 1")
    page.fill("#find input", "subtotal = sum(")
    expect(page.locator(".added mark.pointed")).to_be_in_viewport()
    page.keyboard.press("Escape")
    expect(page.locator("mark")).to_have_count(0)


def test_attachments_runs_and_failed_replies(read, tmp_path):
    build = Build()
    build.user('<skill name="release" location="/s/SKILL.md">\nSECRET STEPS\n</skill>\n\nship it')
    for name in "abc":
        build.tool("read", {"path": f"/home/dev/shop/src/{name}.py"})
    build.message("assistant", content=[], stopReason="error", errorMessage="overloaded")
    build.assistant("half", stop="aborted")
    build.assistant(calls=[("slow", "bash", {"command": "make"})])
    page = read(build.save(tmp_path / "s.jsonl"))
    shown = " ".join(page.inner_text("main").split())
    assert "ship it skill release" in shown and "3 calls read · a.py, b.py, c.py" in shown
    assert "SECRET STEPS" not in shown and "src/a.py" not in shown and "make no result yet" in shown
    page.get_by_text("3 calls", exact=True).click()
    expect(page.get_by_text("src/a.py", exact=True)).to_be_visible()
    page.keyboard.press("1")
    assert "The provider failed overloaded half Interrupted" in " ".join(page.inner_text("main").split())


def test_session_text_runs_and_loads_nothing(read, tmp_path):
    hostile.check_it_stayed_text(read(hostile.hostile_session().save(tmp_path / "s.jsonl")))


def test_moving_through_a_real_session(read):
    page = read(tools.others_sample("public/large-session.jsonl"), "#T004")
    current = page.locator("nav [aria-current] .name")
    expect(current).to_have_text("T004")
    page.keyboard.press("j")
    expect(current).to_have_text("T005")
    page.keyboard.press("n")
    expect(page.locator(".call.failed.pointed[open]")).to_be_in_viewport()
    expect(page.locator("#current")).to_contain_text("we need to fix the tui test")
    page.keyboard.press("k")
    expect(page.locator("#current")).to_be_hidden()
    page.locator("header g:has(.failure)").last.click()
    assert int(current.inner_text()[1:]) > 80


def test_the_place_holds_when_the_level_or_the_width_changes(read):
    page = read(tools.others_sample("public/large-session.jsonl"), "#T040")
    current = page.locator("nav [aria-current] .name")
    page.set_viewport_size({"width": 600, "height": 700})
    page.evaluate(AFTER_THE_NEXT_PAINT)
    expect(page.locator(".prompt", has_text="T040")).to_be_in_viewport()
    page.goto(page.url.replace("T040", "T005"))
    expect(current).to_have_text("T005")
    page.keyboard.press("o")
    page.evaluate(AFTER_THE_NEXT_PAINT)
    page.locator("main").evaluate("(main) => (main.scrollTop += 6000)")
    page.evaluate(AFTER_THE_NEXT_PAINT)  # the page learns of a scroll only then
    for level in "12":
        page.keyboard.press(level)
        page.evaluate(AFTER_THE_NEXT_PAINT)
        expect(current).to_have_text("T005")


@pytest.mark.parametrize("name", ["large-session", "gjc-raddit"])
def test_nothing_scrolls_sideways_at_400_pixels(name, read):
    page = read(tools.others_sample(f"public/{name}.jsonl"))
    page.set_viewport_size({"width": 400, "height": 700})
    page.keyboard.press("3")
    page.eval_on_selector_all("main details", "(all) => all.forEach((fold) => (fold.open = true))")
    assert page.eval_on_selector_all("html, main", "(all) => all.map((one) => one.scrollWidth - one.clientWidth)") == [
        0,
        0,
    ]
    expect(page.locator("nav")).to_be_hidden()
    page.get_by_role("button", name="Turns").click()
    page.locator("nav a").nth(3).click()
    expect(page.locator("nav")).to_be_hidden()


def test_code_is_coloured_when_its_fold_opens_and_keeps_its_text_and_marks(read, tmp_path):
    source = 'def ship(order):\n    return "not # yet" + 2  # if <b>ready'
    session = Build()
    session.user("look")
    session.tool("read", {"path": "ship.py"}, source)
    page = read(session.save(tmp_path / "a.jsonl"))
    code = page.locator(".call pre.code")
    expect(code.locator("span")).to_have_count(0)
    page.keyboard.press("/")
    page.keyboard.type("not # y")
    expect(code.locator(".k")).to_have_text(["def", "return"])
    expect(code.locator(".c")).to_have_text("# if <b>ready")
    expect(code.locator("mark.pointed .s")).to_have_text("not # y")
    assert code.text_content() == source


def test_an_address_leads_to_a_stretch(read, tmp_path):
    page = read(long_session(400).save(tmp_path / "s.jsonl"), "#T001.3")
    expect(page.locator("nav .here .name")).to_have_text("T001.3")
    page.keyboard.press("Shift+J")
    expect(page.locator("nav .here .name")).to_have_text("T001.4")
    heading, prompt = (
        page.locator(".stretch", has_text="T001.4").bounding_box(),
        page.locator("#current").bounding_box(),
    )
    assert 0 <= heading["y"] - prompt["y"] - prompt["height"] < 20


def test_a_subagent_opens_after_what_it_copied(read, home):
    page = read(codex_pair(home)[1])
    expect(page.locator("nav [aria-current]")).to_contain_text("check the timer")
