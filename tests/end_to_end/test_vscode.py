"""The built VSIX in a real VS Code. The tests share one window, since starting it takes a quarter of a minute."""

import re
import shutil
import time
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.support import hostile, tools
from tests.support.build import Build, copied, load, records
from tests.support.stuck import nameless
from tests.support.synth import START_MS
from tests.support.window import EDITOR, InOneWindow

NOTE_WHEN_SEARCH_OPENS = """() => {
  const box = document.querySelector(".quick-input-box input");
  const note = () => { if (box.placeholder.startsWith("A few words")) window.openedAt ??= Date.now() };
  new MutationObserver(note).observe(box, { attributes: true });
}"""


class TestOneWindow(InOneWindow):
    def opened(self, code, source, name):
        path = shutil.copyfile(source, code.folder / name)
        code.open(name)
        code.shows(".statusbar-item", "Pi Session")
        code.shows(".codelens-decoration", "Read this session")  # lenses move the lines down, which closes any hover
        return path

    def new_fork(self, code, message):
        code.page_with(message)
        return max(code.folder.parent.rglob("2???-*Z_*.jsonl"), key=lambda path: path.stat().st_mtime_ns)

    def stored(self, code, build):
        return build.save_in(code.folder.parent / "agent" / "sessions")

    def test_the_main_job_on_a_real_version_1_session(self, code):
        self.opened(code, tools.others_sample("public/large-session.jsonl"), "large.jsonl")
        outline = code.outline()
        assert outline[0] == "T000 [Thu 2025-11-20] /mode" and all(re.match(r"T\d{3} ", row) for row in outline)
        assert "tui-renderer.ts" in code.hover(30)
        code.page.keyboard.press("Escape")
        code.go_to(40)
        code.act("Retry from before this step")
        made = self.new_fork(code, "Forked within T004")
        assert tools.ask_pi(made)[0]["branch"][-2] == load(code.folder / "large.jsonl").entries[36].id
        code.palette("Pi: Search Sessions")
        code.choose("A few words", "selected crash working", "i selected the theme")
        reader = code.page_with("T069")
        expect(reader.locator(".prompt mark.pointed")).to_be_in_viewport()
        reader.locator(".prompt.pointed").get_by_text("Raw").click()
        code.reads("T069 user")

    def test_a_stuck_session_is_repaired(self, code, tmp_path):
        def repaired():
            made = self.new_fork(code, "Repaired line 5: tool call without a name")
            assert copied(made)[-1]["id"] == build.leaf
            code.screenshot(tmp_path / f"{made.stem}.png")
            code.palette("View: Close Editor")
            code.shows(".tab.active", "stuck.jsonl")

        build = nameless(seed=77)
        self.opened(code, build.save(tmp_path / "s.jsonl"), "stuck.jsonl")
        code.page.locator(".squiggly-warning").first.wait_for()
        assert "tool call without a name" in code.hover(5)
        code.screenshot(tmp_path / "diagnostic.png")
        code.page.keyboard.press("Escape")
        code.act("Repair in a fork")
        repaired()
        code.palette("Pi: Repair Session in a Fork")
        repaired()
        code.palette("Pi: Review: What Went Wrong")
        code.page_with("Why requests are rejected").get_by_text("Repair in a fork").click()
        code.page_with("Repaired line 5")

    def test_vague_words_land_on_the_marked_passage(self, code):
        build = Build(21, "/home/dev/far", hour=700).chat("hello")
        build.user("why does it die?")
        build.assistant("A lantern.\n\n" + "Filler.\n\n" * 80 + "The flickering lanterns crashed gateKeeper.")
        self.stored(code, build.chat("thanks"))
        code.palette("Pi: Search Sessions")
        code.asking("A few words").fill("keeper crash lantern flickeri")
        code.shows(".quick-input-list .monaco-list-row", "Jun 2026 · far · T001 reply")
        code.page.locator(".quick-input-widget .codicon-folder").click()
        expect(code.page.locator(".quick-input-title")).to_contain_text(re.compile("No match|no session"))
        code.page.locator(".quick-input-widget .codicon-folder").click()
        code.shows(".quick-input-list .label-name", "flickering lanterns").click()
        reader = code.page_with("flickering")
        expect(reader.locator("mark.pointed")).to_have_text("flickering")
        expect(reader.locator("mark.pointed")).to_be_in_viewport()
        assert reader.locator(".reply mark").all_inner_texts() == [
            "lantern",
            "flickering",
            "lanterns",
            "crashed",
            "Keeper",
        ]

    def test_last_weeks_work_leads_to_its_sessions(self, code):
        hours_ago = (time.time() * 1000 - START_MS) // 3_600_000 - 30
        self.stored(code, Build(22, "/home/dev/barn", hour=int(hours_ago)).chat("thatch the roof"))
        code.palette("Pi: Show Last Week's Work")
        code.page_with("/home/dev/barn · 1 session").get_by_text("Today").click()
        assert "thatch" not in code.page_with("since today").inner_text("#page")
        code.page_with("since today").get_by_text("30 days").click()
        code.page_with("since 30d ago").get_by_text("thatch the roof").click()
        code.page_with("re: thatch the roof")

    def test_outline_hover_hints_and_the_palette_fork(self, code):
        path = self.opened(code, tools.EXAMPLE, "example.jsonl")
        assert "T002 Keep the floats, but round once, after the discount." in code.outline()
        box = code.shows(f"{EDITOR} .view-line", "call: read cart.py").bounding_box()
        code.page.mouse.move(box["x"] + 30, box["y"] + 8, steps=4)
        code.shows(".monaco-hover", "def total(rows").get_by_text("Read all of it").click()
        expect(code.page_with("Cart rounding").locator(".call.pointed[open]")).to_contain_text("def total(rows")
        code.palette("Pi: Fork Session")
        code.choose("How to fork at T001", "another", "At another turn")
        code.choose("Fork at", "~T003", "How many files")
        code.choose("How to fork", "", "Fork after this turn")
        assert copied(self.new_fork(code, "Forked after ~T003")) == records(path)[1:20]
        code.page_with("The original stays").get_by_role("button", name="Read", exact=True).click()
        code.page_with("Fork of Cart rounding")

    def test_a_picker_opens_only_after_the_page_has_taken_its_focus_back(self, code):
        self.stored(code, Build(23, "/home/dev/door", hour=702).chat("oil the hinges"))
        code.palette("Pi: Open Session")
        code.choose("Words from", "hinges", "oil the hinges")
        reader = code.page_with("re: oil the hinges")
        reader.get_by_text("re: oil the hinges").click()
        reader.evaluate("addEventListener('focus', () => { window.focusedAt = Date.now() })")
        code.page.keyboard.press("F1")
        code.page.evaluate(NOTE_WHEN_SEARCH_OPENS)
        code.choose("Type the name", ">Pi: Search Sessions", "Pi: Search Sessions")
        expect(code.asking("A few words")).to_be_focused()
        assert reader.evaluate("window.focusedAt") < code.page.evaluate("window.openedAt")
        code.page.keyboard.type("hinges")
        code.shows(".quick-input-list .label-name", "oil the hinges")

    def test_a_session_is_two_clicks_away_and_a_retry_stays_reachable(self, code):
        folder = self.stored(code, Build(11, str(code.folder), hour=900).chat("mend the gate", "paint it")).parent
        code.session_row("mend the gate").filter(has_text="2 prompts · $0.01").click()
        reader = code.page_with("re: paint it")
        reader.get_by_text("Retry from here").last.dblclick()
        made = self.new_fork(code, "Forked before T001")
        code.page_with("Forked before T001").get_by_text("Resume in Terminal").click()
        code.shows(".terminal-wrapper .xterm-rows", "pi --session")
        expect(code.page.locator(".terminal-wrapper .xterm-helper-textarea")).to_be_focused()
        code.palette("Terminal: Kill All Terminals")
        code.session_row("fork after: mend the gate").click(button="right")
        code.shows(".monaco-menu .action-label", "Open Raw File").hover()
        code.shows(".monaco-menu .action-item.focused", "Open Raw File")
        code.page.keyboard.press("Enter")  # a menu ignores a click that comes at once
        code.shows(".tab.active", made.name[-18:])
        assert sum("mend the gate" in path.read_text() for path in folder.iterdir()) == 2

    def test_the_reader_keeps_its_place_through_appends_a_restart_and_a_reload(self, code):
        build = Build(12, str(code.folder), hour=901)
        for number in range(40):
            build.user(f"live {number}.")
            build.tool("bash", {"command": f"echo {number}."}, f"output {number}.")
        path = self.stored(code, build)

        def append(prompt):
            with path.open("ab") as file:
                file.writelines(build.chat(prompt).lines[-2:])
            reader.locator("nav a", has_text=prompt).wait_for(state="attached")

        def place():
            """Measured within the page, since a click that Playwright retries also scrolls the workbench by 5 px."""
            return reader.get_by_text("output 20.").evaluate("(line) => line.getBoundingClientRect().top")

        code.session_row("live 0.").click()
        code.page_with("live 0.")
        code.palette("Pi: Show Dialogue as Markdown")
        code.reads("Dialogue of")
        code.session_row("live 0.").click()
        reader = code.page_with("live 0.")
        reader.locator("nav a", has_text="live 20.").click()
        reader.locator("summary", has_text="echo 20.").click()
        before = place()
        append("first addition")
        code.palette("Pi: Restart Server")
        append("after the restart")
        assert place() == pytest.approx(before, abs=0.1)
        code.reload()
        reader = code.page_with("output 20.")
        assert place() == pytest.approx(before, abs=0.1)
        reader.get_by_role("button", name="Go to the end").click()
        append("followed")
        expect(reader.get_by_text("re: followed")).to_be_in_viewport()
        reader.fill("#find input", "output 7.")
        expect(reader.locator("mark.pointed")).to_be_in_viewport()
        code.shows(".tab", "dialogue-").click()
        code.reads("Dialogue of")
        code.shows(".tab", "live 0.").click()
        path.unlink()
        code.page_with("file is gone")

    def test_session_text_runs_and_loads_nothing(self, code):
        asked = []
        code.page.on("request", lambda request: asked.append(request.url))
        self.opened(code, hostile.hostile_session().save(code.folder.parent / "hostile.jsonl"), "hostile.jsonl")
        code.page.locator('.editor-actions [aria-label^="Read Session"]').click()
        reader = code.page_with("the end")
        hostile.check_it_stayed_text(reader)
        reader.locator(".reply a", has_text="run").click()
        reader.evaluate("editor.postMessage({command: {name: 'view', given: {view: 'doctor'}}})")
        code.palette("Pi: Show Cost")  # the extension takes this after what the page sent
        code.page_with("Cost of")
        assert code.page.locator(".tab").count() == 3 and not any("bait" in url for url in asked)

    def test_a_refusal_offers_to_fork_anyway(self, code):
        self.opened(code, tools.DAMAGED / "bad-escape.jsonl", "damaged.jsonl")
        assert "invalid escape" in code.hover(5, 3)
        code.page.keyboard.press("Escape")
        code.palette("Pi: Fork Session")
        code.choose("How to fork", "", "Fork anyway")
        assert copied(self.new_fork(code, "Accepted"))[-1]["id"] == "a0000005"

    def test_a_reference_is_completed_explained_and_expanded(self, code):
        (code.folder / "prompt.md").write_text("")
        code.open("prompt.md")
        code.page.keyboard.type("Go on from ")
        assert code.suggest("#nightly", wait=20) == ["nightly jobs"]
        code.page.keyboard.press("Enter")
        code.reads("#019eb105-ae00-7aab-953d-50bd7b32fabb")
        assert code.suggest(":T00")[-1].startswith("T000")
        code.page.keyboard.type("0")
        assert code.suggest("-")[0].startswith("T001")
        code.page.keyboard.press("Enter")
        assert "nightly jobs" in code.hover(1, 15)
        assert code.page.locator(".colorpicker-widget, .colorpicker-color-decoration").count() == 0
        code.page.keyboard.press("Escape")
        code.page.keyboard.press("F12")
        code.page_with("Run the nightly workflows.")
        code.shows(".tab", "prompt.md").click()
        code.act("Expand the reference")
        code.reads("[user]")

    def test_workspace_symbols_and_the_family(self, code):
        code.palette("Pi: Open Session")
        code.choose("Words from", "nightly", "nightly jobs")
        code.page_with("Run the nightly workflows.")
        code.palette("Pi: Show Family")
        code.page_with("(this one)").locator(".item .link").nth(1).click()
        code.page_with("1 prompt")
        code.page.keyboard.press("F1")
        code.page.locator(".quick-input-box input").fill("#line_tax")
        code.shows(".quick-input-list .label-name", "line_tax · 01").click()
        expect(code.page_with("line_tax").locator("mark.pointed")).to_have_text("line_tax")

    def test_a_view_follows_pi_and_its_preview_loads_no_image(self, code):
        build = Build().chat("![x](https://127.0.0.1:9/i.png) <img src='https://127.0.0.1:9/j.png'>")
        path = self.opened(code, build.save(code.folder.parent / "live.jsonl"), "live.jsonl")
        code.palette("Pi: Show Dialogue as Markdown")
        code.reads("Dialogue of")
        assert not {"Pi session", "Markdown"} & set(code.outline())  # the names of two providers' groups
        with path.open("ab") as file:
            file.writelines(build.chat("written later").lines[-2:])
        code.reads("re: written later")
        code.palette("Markdown: Open Preview")
        preview = code.page.frame_locator("iframe.webview").frame_locator("#active-frame")
        expect(preview.get_by_text("re: written later")).to_be_visible(timeout=30_000)
        assert preview.locator("img").count() == 0

    def test_compare_asks_which_branch_and_shows_what_differs(self, code):
        build = Build(13)
        start = build.chat("pick a rate").leaf
        for rate in ("7", "19", "21"):
            build.leaf = start
            build.user(f"try {rate}")
            build.tool("edit", {"path": "tax.py", "oldText": "RATE = 0", "newText": f"RATE = {rate}"})
        self.opened(code, build.save(code.folder.parent / "compared.jsonl"), "compared.jsonl")
        code.palette("Pi: Compare Branches")
        code.choose("Compare with what?", "", "try 7")
        page = code.page_with("Abandoned branch")
        assert [text.strip() for text in page.locator(".sides .added").all_inner_texts()] == ["+RATE = 7", "+RATE = 21"]
        page.get_by_text("Open in the diff editor").click()
        code.shows(".monaco-diff-editor .original .view-line", "+RATE = 7")
        code.shows(".monaco-diff-editor .modified .view-line", "+RATE = 21")

    def test_blame_is_current_and_leads_to_the_edit(self, code):
        (code.folder / "tax.py").write_text("    RATE = 7\n")
        for seed, prompt in enumerate(("write the tax rule", "write it once more")):
            build = Build(seed + 20, str(code.folder), hour=seed)
            build.user(prompt)
            build.tool("write", {"path": "tax.py", "content": "RATE = 7\n"})
            self.stored(code, build)
            code.open("tax.py")
            code.palette("Pi: Blame Line")
            page = code.page_with(prompt)
        page.locator("main .link").first.click()
        expect(code.page_with("With tools").locator(".call.pointed .added")).to_contain_text("RATE = 7")

    def test_export_cost_and_doctor(self, code):
        self.opened(code, tools.EXAMPLE, "exported.jsonl")
        code.palette("Pi: Show Cost")
        code.page_with("Context size at each reply")
        code.palette("Pi: Export Session")
        code.choose("What to export", "", "Web page, credentials masked")
        expect(code.page.locator(".quick-input-box input")).to_have_value(re.compile(r"rounding-masked\.html$"))
        code.page.keyboard.press("Enter")
        message = code.shows(".notification-list-item-message", "Exported to").inner_text()
        assert "Keep the floats" in Path(re.search(r"/\S+html", message)[0]).read_text()
        code.palette("Pi: Doctor")
        code.page_with("plain Pi")

    def test_from_the_reader_to_a_retry(self, code):
        failed = "1 failed, 3 passed in 0.12s"
        build = Build(31, "/home/dev/mill", hour=900).chat(
            "grind the corn", *(f"sack {number}" for number in range(60))
        )
        build.user("run the tests")
        before = build.tool("read", {"path": "Makefile"}, "test: pytest")[1]
        build.tool("bash", {"command": "pytest | tail -1"}, failed)
        build.assistant("All green.")
        self.stored(code, build.chat("thanks"))
        code.palette("Pi: Open Session")
        code.choose("Words from", "grind", "grind the corn")
        reader = code.page_with("1 still failing")
        reader.locator("main").press("n")  # its passage is not loaded yet
        expect(reader.locator(".call.failed .reason")).to_have_text(failed)
        expect(reader.locator(".call.failed").get_by_text("Retry with the files as they were")).to_be_in_viewport()
        reader.locator("header").get_by_text("Review", exact=True).click()
        code.page_with("Still failing").get_by_text("Retry from before this").first.click()
        assert copied(self.new_fork(code, "Forked within T061"))[-1]["id"] == before

    def test_a_session_has_brackets_and_workflow_state_is_no_session(self, code):
        project = tools.copy_family(code.folder / ".pi" / "agent") / "sessions" / "--home-dev-shop--"
        code.open(min(project.glob("*.jsonl")))
        code.shows(".statusbar-item", "Pi Session")
        expect(code.page.locator(".monaco-editor .bracket-highlighting-0").first).to_be_visible()
        code.open(min(project.glob("workflow-state/*.jsonl")))
        code.shows(".statusbar-item", "JSON Lines")
        shutil.rmtree(code.folder / ".pi")

    def test_a_session_over_the_sync_limit_works_from_disk(self, code):
        build = Build(9).grow(54e6).chat("the very last prompt")
        build.save(code.folder / "big.jsonl")
        code.open("big.jsonl")
        code.palette("Pi: Read Session")
        reader = code.page_with("With tools")
        reader.get_by_role("button", name="Go to the end").click()
        expect(reader.get_by_text("re: the very last prompt")).to_be_in_viewport(timeout=30_000)
        expect(reader.locator("nav a").last).to_contain_text("the very last prompt", timeout=30_000)
        reader.locator(".prompt").last.get_by_text("Raw").click()
        code.reads("Entry ")
        (code.folder / "big.jsonl").unlink()
