"""In a real VS Code: from a line in a second clone to the prompt that wrote it."""

import re

from playwright.sync_api import expect

from tests.features.blame.test_blame_in_repositories import OLD, ROUND, TAX, Story, append
from tests.support import tools
from tests.support.repository import Repo
from tests.support.window import EDITOR

_BESIDE_LINES = """lines => lines
    .sort((one, other) => one.offsetTop - other.offsetTop)
    .map(line => [...line.querySelectorAll("span")].map(span => getComputedStyle(span, "::before").content))
    .map(contents => contents.find(content => content.length > 6 || content.includes("│")) ?? "")
    .map(content => content.slice(1, -1).split(/ ·|, after/)[0])"""


def shows_beside_lines(code, expected):
    for _ in range(150):
        if (shown := code.page.locator(f"{EDITOR} .view-line").evaluate_all(_BESIDE_LINES)) == expected:
            return
        code.page.wait_for_timeout(200)
    raise AssertionError(shown)


def test_prompts_beside_lines(vscode, tmp_path, sessions, cli):
    story = Story(tmp_path, sessions, cli, False)
    build = story.session("add the tax")
    append(build, TAX)
    build.user("round it")
    append(build, ROUND, after=TAX)
    build.user("say cost")
    build.tool("bash", {"command": "sed -i s/price/cost/ src/cart.js"})
    build.save_in(sessions)
    story.commit({"src/cart.js": OLD.replace("price", "cost") + TAX + ROUND})
    clone = Repo(tmp_path / "second", story.repo)
    prompts = ["", "likely: say cost", "", "add the tax", "│", "│", "round it", "│", "│", ""]

    with vscode(clone.top, env=tools.isolated(tmp_path)) as code:
        code.open("src/cart.js")
        code.palette("Pi: Toggle Prompts Beside Lines")
        shows_beside_lines(code, prompts)
        code.go_to(4)
        code.page.keyboard.type("let mine;\n")
        shows_beside_lines(code, [*prompts[:3], "", *prompts[3:]])

        line = code.shows(f"{EDITOR} .view-line", "Math.round")
        label = line.bounding_box()
        code.page.mouse.move(label["x"] + 40, label["y"] + 8, steps=4)
        code.shows(".monaco-hover", "T001 of")
        code.screenshot(tmp_path / "prompts.png")
        code.shows(".monaco-hover a", "Read all of it").click()
        expect(code.page_with("With tools").locator(".call.pointed")).to_contain_text("Math.round")

        code.open("src/cart.js")
        code.go_to(6)
        for _ in range(3):
            code.page.keyboard.press("Shift+ArrowDown")
        code.palette("Pi: Blame Line")
        marked = code.page_with("2 recorded edits introduced these lines").locator(".marked")
        expect(marked).to_have_text([re.compile("rounded"), re.compile("RATES"), re.compile("}")])
        code.screenshot(tmp_path / "range.png")

        code.open("src/cart.js")
        shows_beside_lines(code, [*prompts[:3], "", *prompts[3:]])
        code.palette("Pi: Toggle Prompts Beside Lines")
        shows_beside_lines(code, [""] * 11)
