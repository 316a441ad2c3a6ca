"""The built VSIX in a real VS Code. The tests share one window, since starting it takes a quarter of a minute."""

import re
import shutil
import subprocess
import sys

import pytest
from playwright.sync_api import expect

from tests.support import tools
from tests.support.build import Build, load, records
from tests.support.vscode import VSCode

EDITOR = ".editor-group-container.active .monaco-editor"


class Window(VSCode):
    def shows(self, selector, text):
        pattern = re.compile(r"\s+".join(map(re.escape, text.split())))
        found = self.page.locator(f"{selector} >> visible=true").filter(has_text=pattern).first
        expect(found).to_be_visible(timeout=30_000)
        return found

    def reads(self, text):
        self.shows(f"{EDITOR} .view-line", text)

    def go_to(self, line):
        self._pick(f":{line}:1", re.compile(rf"line {line}\b"))

    def act(self, title):
        for _ in range(10):  # a request that overtakes the document's opening gets no actions
            self.page.keyboard.press("Control+.")
            if self._texts(".action-widget .monaco-list-row", 3):
                break
        box = self.shows(".action-widget .monaco-list-row", title).bounding_box()
        self.page.mouse.move(box["x"] + 30, box["y"] + 8, steps=2)  # the menu ignores a pointer that has not moved
        self.page.mouse.click(box["x"] + 30, box["y"] + 8)

    def choose(self, asked, typed, label):
        self.page.locator(f'.quick-input-box input[placeholder^="{asked}"]').fill(typed)
        self.shows(".quick-input-list .label-name", label).click()

    def button(self, label):
        self.shows(".notification-list-item-buttons-container .monaco-button", label).click()

    def act_in_view(self, title):
        self.page.keyboard.press("Control+.")
        self.choose("Actions at", title, title)


@pytest.fixture(scope="module")
def launch(tmp_path_factory):
    server = tools.program("code-server")
    tools.program("chromium")
    subprocess.run([sys.executable, tools.ROOT / "scripts" / "build_vsix.py"], check=True, capture_output=True)

    def window():
        folder = tmp_path_factory.mktemp("vscode")
        (folder / "shop").mkdir()
        tools.copy_family(folder / "agent")
        return Window(tools.ROOT / "dist" / "pi-lsp.vsix", folder / "shop", env=tools.isolated(folder))

    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("CODE_SERVER", server)
        yield window


class TestOneWindow:
    @pytest.fixture(scope="class")
    @classmethod
    def window(cls, launch):
        with launch() as code:
            yield code

    @pytest.fixture
    def code(self, window, request, tmp_path):
        yield window
        window.screenshot(tmp_path / f"{request.node.name}.png")
        window.page.keyboard.press("Escape")
        window.palette("File: Save All Files")
        window.palette("View: Close All Editors")
        window.palette("Notifications: Clear All Notifications")

    def opened(self, code, source, name):
        path = shutil.copyfile(source, code.folder / name)
        code.open(name)
        code.shows(".statusbar-item", "Pi Session")
        return path

    def new_fork(self, code):
        message = code.shows(".notification-list-item-message", "Forked to").inner_text()
        return re.search(r"Forked to (\S+\.jsonl)", message)[1]

    def test_the_main_job_on_a_real_version_1_session(self, code):
        self.opened(code, tools.others_sample("public/large-session.jsonl"), "large.jsonl")
        assert "T000 [Thu 2025-11-20] /mode" in code.outline()
        assert "tui-renderer.ts" in code.hover(30)
        code.page.keyboard.press("Escape")
        code.go_to(40)
        code.act("Show trace of T004")
        code.reads("✗ result")
        code.act_in_view("Fork before this failure")
        made = self.new_fork(code)
        assert tools.ask_pi(made)[0]["branch"][-1] == load(code.folder / "large.jsonl").entries[36].id
        code.palette("Pi: Search Sessions")
        code.choose("Search all", "selected crash working", "i selected the theme")
        code.reads("T069 user")

    def test_outline_hover_hints_and_the_palette_fork(self, code):
        path = self.opened(code, tools.EXAMPLE, "example.jsonl")
        assert "T002 Keep the floats, but round once, after the discount." in code.outline()
        code.reads("T001 user: The cart total is one cent short for three mugs. Why?")
        assert "+    return round(subtotal" in code.hover(23)
        code.page.keyboard.press("Escape")
        code.go_to(1)
        code.palette("Pi: Fork Session")
        code.choose("Fork after", "~T003", "How many files")
        made = self.new_fork(code)
        assert records(made)[1:] == records(path)[1:20]
        code.button("Open Fork")
        code.shows(".tab.active", made[-18:])

    def test_a_refusal_offers_to_fork_anyway(self, code):
        self.opened(code, tools.DAMAGED / "bad-escape.jsonl", "damaged.jsonl")
        assert "invalid escape" in code.hover(5, 3)
        code.page.keyboard.press("Escape")
        code.palette("Pi: Fork Session")
        code.button("Fork anyway")
        assert records(self.new_fork(code))[-1]["id"] == "a0000005"

    def test_a_reference_is_completed_explained_and_expanded(self, code):
        (code.folder / "prompt.md").write_text("")
        code.open("prompt.md")
        code.page.keyboard.type("Go on from ")
        assert code.suggest("#nightly", wait=20) == ["nightly jobs"]
        code.page.keyboard.press("Enter")
        code.reads("#019eb105-ae00-7aab-953d-50bd7b32fabb")
        assert code.suggest(":")[0].startswith("T00")
        code.page.keyboard.press("Enter")
        assert "nightly jobs" in code.hover(1, 20)
        code.page.keyboard.press("Escape")
        code.act("Expand the reference")
        code.reads("[user]")

    def test_workspace_symbols_and_the_family(self, code):
        code.palette("Pi: Open Session")
        code.choose("Words from", "nightly", "nightly jobs")
        code.shows(".tab.active", "7b32fabb")
        code.palette("Pi: Show Family")
        code.reads("Family of")
        code.go_to(6)
        code.page.keyboard.press("F12")
        code.shows(".tab.active", "07d27934.jsonl")
        code.page.keyboard.press("F1")
        code.page.locator(".quick-input-box input").fill("#line_tax")
        code.shows(".quick-input-list .label-name", "line_tax · 01")

    def test_a_view_follows_pi_and_its_preview_loads_no_image(self, code):
        build = Build().chat("![x](https://127.0.0.1:9/i.png) <img src='https://127.0.0.1:9/j.png'>")
        path = self.opened(code, build.save(code.folder.parent / "live.jsonl"), "live.jsonl")
        code.palette("Pi: Show Dialogue")
        code.reads("Dialogue of")
        with path.open("ab") as file:
            file.writelines(build.chat("written later").lines[-2:])
        code.reads("re: written later")
        code.palette("Markdown: Open Preview")
        preview = code.page.frame_locator("iframe.webview").frame_locator("#active-frame")
        expect(preview.get_by_text("re: written later")).to_be_visible(timeout=30_000)
        assert preview.locator("img").count() == 0

    def test_compare_opens_the_diff_editor(self, code):
        self.opened(code, tools.EXAMPLE, "compared.jsonl")
        code.go_to(12)
        code.act("Compare with the active branch")
        code.shows(".monaco-diff-editor .original .view-line", "Switch everything to whole cents")
        code.shows(".monaco-diff-editor .modified .view-line", "Keep the floats")

    def test_blame_leads_to_the_trace(self, code):
        build = Build(7, str(code.folder))
        build.user("write the tax rule")
        build.tool("write", {"path": "tax.py", "content": "RATE = 7\n"})
        build.save_in(code.folder.parent / "agent" / "sessions")
        (code.folder / "tax.py").write_text("    RATE = 7\n")
        code.open("tax.py")
        code.palette("Pi: Blame Line")
        code.reads("write the tax rule")
        code.shows(".codelens-decoration a", "Trace").click()
        code.reads("Trace of")

    def test_export_cost_and_doctor(self, code):
        self.opened(code, tools.EXAMPLE, "exported.jsonl")
        code.palette("Pi: Show Cost")
        code.reads("Context size at each reply")
        code.palette("Pi: Export Session")
        code.choose("What to export", "outline", "outline")
        code.shows(".tab.active", "-outline.md")
        code.palette("Pi: Doctor")
        code.reads("plain Pi")

    def test_a_session_over_the_sync_limit_works_from_disk(self, code):
        build = Build(9).grow(54e6).chat("the very last prompt")
        build.save(code.folder / "big.jsonl")
        code.open("big.jsonl")
        code.palette("Pi: Show Dialogue")
        code.reads("earlier records")
        code.page.keyboard.press("Control+End")
        code.reads("re: the very last prompt")
        code.palette("Pi: Search Sessions")
        code.choose("Search all", '"re: the very last"', "the very last prompt")
        code.reads(f"Entry {build.leaf}")
        (code.folder / "big.jsonl").unlink()


def test_a_workspace_cannot_choose_the_program_and_a_missing_python_is_explained(launch):
    window = launch()
    window.settings["piLsp.pythonPath"] = shutil.which("false")
    trap, sprung = window.folder / "trap.sh", window.folder / "sprung"
    trap.write_text(f"#!/bin/sh\ntouch {sprung}\n")
    trap.chmod(0o755)
    (window.folder / ".vscode").mkdir()
    (window.folder / ".vscode" / "settings.json").write_text(
        f'{{"piLsp.serverPath": "{trap}", "piLsp.pythonPath": "{trap}"}}'
    )
    shutil.copy(tools.EXAMPLE, window.folder)
    with window as code:
        code.open(tools.EXAMPLE.name)
        code.shows(".notification-list-item-message", "needs Python 3.11 or later")
    assert not sprung.exists()
