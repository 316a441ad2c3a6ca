"""The reader in VS Code: what it shows, what it keeps while a session grows, and where commands act."""

from playwright.sync_api import expect

from tests.features.read.test_stretches import long_session
from tests.lsp.test_reader import codex_pair
from tests.support.build import Build, records
from tests.support.window import InOneWindow

SELECTED = "getSelection().toString()"
TYPED = "edit __init__.py\nif ready:\n    ship(*order*)"
WATCH_THE_TOP = """(element) => {
  window.tops = new Set();
  new MutationObserver(() => tops.add(element.getBoundingClientRect().top)).observe(main, { childList: true });
}"""


class TestReader(InOneWindow):
    def read(self, code, path, text):
        code.open(path)
        code.page.locator('.editor-actions [aria-label^="Read Session"]').click()
        return code.page_with(text)

    def test_appends_keep_the_selection_and_reach_find(self, code):
        build = Build(31, str(code.folder))
        build.user(TYPED)
        build.assistant("A needle, **then** a second needle.")
        build.tool("bash", {"command": "first command"})
        path = build.save(code.folder / "growing.jsonl")

        def append(text, grow=build.assistant):
            count = len(build.lines)
            grow(text)
            with path.open("ab") as file:
                file.writelines(build.lines[count:])

        def run(command):
            build.tool("bash", {"command": command})

        reader = self.read(code, path, "second needle")
        assert reader.locator(".typed").inner_text() == TYPED
        count = reader.locator("#find output")
        reader.fill("#find input", "thimble")
        expect(count).to_have_text("No match")
        append("A thimble.")
        expect(count).to_have_text("1 new")
        reader.press("#find input", "Enter")
        expect(reader.locator("mark.pointed")).to_have_text("thimble")
        reader.fill("#find input", "needle")
        expect(count).to_have_text("1 of 1 (1/2)")
        append("One more needle.")
        expect(count).to_have_text("1 of 2 (1/2)")

        start, end = (reader.locator(selector).first.bounding_box() for selector in (".typed", ".reply strong"))
        code.page.mouse.move(start["x"] + 1, start["y"] + 8)
        code.page.mouse.down()
        code.page.mouse.move(end["x"] + end["width"], end["y"] + 8, steps=3)
        selected = reader.evaluate(SELECTED)
        append("While the button is down.")
        code.page.mouse.up()
        code.page_with("While the button is down.")
        assert reader.evaluate(SELECTED) == selected and selected.startswith(TYPED) and selected.endswith("then")

        append("chosen command", run)
        reader.get_by_text("chosen command").evaluate("(line) => getSelection().selectAllChildren(line)")
        append("second", run)
        append("third", run)
        code.page_with("3 calls")  # the selected line is now inside a fold
        assert reader.evaluate(SELECTED) == "chosen command"
        build.leaf = records(path)[-2]["id"]
        append("On a new branch.")
        code.page_with("On a new branch.")
        assert reader.evaluate(SELECTED) == "chosen command"

    def test_a_stretch_stays_still_and_commands_act_at_the_place(self, code):
        build = long_session(2000).chat("and then", "the end")
        path = build.save(code.folder / "long.jsonl")
        reader = self.read(code, path, "T001.100")
        reader.locator("nav a", has_text="T001.95").click()
        heading = reader.locator(".stretch", has_text="T001.95")
        expect(heading).to_be_in_viewport()
        heading.evaluate(WATCH_THE_TOP)
        for entry in (2000, 2040, 2080):  # these are far above, and not loaded yet
            reader.evaluate("(entry) => loadPassages([entry])", entry)
        tops = reader.evaluate("[...tops]")
        assert tops and max(tops) - min(tops) < 0.05
        code.page.keyboard.press("Shift+K")
        expect(reader.locator("nav .here .name")).to_have_text("T001.94")

        def back_to_the_reader():
            code.page.locator(".tab").nth(1).click()
            code.page_with("T001.100")

        reader.locator("nav a", has_text="and then").click()
        code.palette("Pi: Show Context")
        assert "T002" in code.page_with("Context at").inner_text("h1")
        back_to_the_reader()
        code.palette("Pi: Show Files as They Were Here")
        assert "T002" in code.page_with("parser.py").inner_text("#page")
        back_to_the_reader()
        code.palette("Pi: Open Raw File")
        code.shows(".statusbar-item", f"Ln {build.session().turns[2].first.line},")
        back_to_the_reader()
        reader.locator("nav a", has_text="Now the parser.").click()
        reader.locator(".run > summary", has_text="parser.py").click()
        reader.locator(".call > summary", has_text="git commit").click()
        code.palette("Pi: Fork Session")
        code.choose("How to fork at T001", "", "Fork here")
        result = next(one for one in build.session().entries if b"[main" in build.lines[one.line - 1])
        code.page_with(f"at line {result.line}.")

    def test_a_subagent_opens_at_its_own_work_and_leads_to_its_parent_and_family(self, code):
        _, child = codex_pair(code.folder.parent / "home")
        reader = self.read(code, child, "at T001")
        expect(reader.locator("nav [aria-current]")).to_contain_text("check the timer")
        reader.locator("header").get_by_text("survey the shop").click()
        parent = code.page_with("1 subagent")
        expect(parent.locator(".call.pointed")).to_contain_text("spawn_agent")
        parent.get_by_text("1 subagent").click()
        code.page_with("It ticks.")
