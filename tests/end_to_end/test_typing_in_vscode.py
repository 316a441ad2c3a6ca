"""Typing in a real VS Code: Enter acts on the text as it is now, however late the server answers."""

import os
import signal
import subprocess
from contextlib import contextmanager

import pytest
from playwright.sync_api import expect

from tests.support.build import Build
from tests.support.process_tree import descendants
from tests.support.window import EDITOR, InOneWindow

NIGHTLY = "#019eb105-ae00-7aab-953d-50bd7b32fabb"
ROWS = ".suggest-widget.visible .monaco-list-row"


class TestTyping(InOneWindow):
    @pytest.fixture(scope="class")
    @classmethod
    def window(cls, launch):
        with launch() as code:
            build = Build(31, str(code.folder)).chat("ask in general about the discount", "a bug in the codebase")
            build.save_in(code.folder.parent / "agent" / "sessions")
            yield code

    def new_file(self, code, name):
        (code.folder / name).write_text(f"{NIGHTLY}\n")
        code.open(name)
        code.page.locator(f"{EDITOR} .detected-link").first.wait_for()  # the server has the file
        code.page.keyboard.press("Control+a")
        code.page.keyboard.press("Delete")

    def listed(self, code, typed, selected):
        code.page.keyboard.type(typed)
        expect(code.page.locator(f"{ROWS}.focused .label-name")).to_have_text(selected, timeout=30_000)

    def has_lines(self, code, *lines):
        code.page.keyboard.press("Control+s")
        expect(code.page.locator(".tab.dirty")).to_have_count(0)
        name = code.page.locator(".tab.active .label-name").inner_text()
        assert (code.folder / name).read_text().split("\n") == list(lines)

    def test_enter_in_a_prompt_takes_only_a_row_that_was_meant(self, code, tmp_path):
        keys = code.page.keyboard
        self.new_file(code, "AGENTS.md")
        self.listed(code, "Ask in #general", "#general")
        code.screenshot(tmp_path / "as-typed.png")
        keys.press("Enter")
        self.listed(code, "#discount", "#discount")
        keys.press("ArrowDown")
        keys.type("\n\n")
        self.listed(code, "#", "#")
        keys.type(" Title\n")
        self.listed(code, "see #nigh", "nightly jobs")
        with frozen_server():
            keys.type("tmare\n")
        code.page.keyboard.type("see #nigh")
        assert code.suggest("t") == ["nightly jobs"]
        keys.press("Enter")
        assert code.suggest(":T000-")[0].startswith("T001")
        keys.type("\n\n```\n#nightly")
        assert not code.suggest("", wait=1)
        keys.type("\n```\n")
        keys.insert_text("  ${a}/\\ () $1")
        for _ in ") $1":
            keys.press("ArrowLeft")
        self.listed(code, "#codebase", "#codebase")
        keys.press("Enter")
        chosen = f"#{Build(31).id}"
        lines = ["Ask in #general", chosen, "# Title", "see #nightmare", f"see {NIGHTLY}:T000-T001"]
        self.has_lines(code, *lines, "```", "#nightly", "```", "  ${a}/\\ (#codebase", "  ) $1")

    def test_ordinary_typing_comes_out_as_typed(self, code):
        keys = code.page.keyboard
        lines = ["see #nightly", "a #test", "b #0", "[ref]: #read"]
        for name in ("notes.md", "notes.txt"):
            self.new_file(code, name)
            with frozen_server():
                keys.type("late #nightly")
            assert not code.suggest("", wait=1)
            keys.type("\n" + "\n".join(lines), delay=30)
            keys.type("\nthen #night")
            keys.press("Control+Space")
            assert code.suggest("ly") == ["nightly jobs"]
            keys.press("Escape")
            self.has_lines(code, "late #nightly", *lines, "then #nightly")

    @pytest.mark.parametrize(("command", "asked"), [("Search Sessions", "A few words"), ("Open Session", "Words from")])
    def test_enter_in_a_picker_waits_for_the_rows_of_its_query(self, code, command, asked):
        code.palette(f"Pi: {command}")
        code.asking(asked).fill("codebase")
        expect(code.page.locator(".quick-input-list .monaco-list-row")).to_have_count(1)
        with frozen_server():
            code.asking(asked).fill("nightly workflows")
            code.page.keyboard.press("Enter")
        code.page_with("Run the nightly workflows.")


@contextmanager
def frozen_server():
    """Makes the window's server answer as late as it could on a busy machine."""
    started_here = ",".join(map(str, descendants(os.getpid())))
    listed = subprocess.check_output(["ps", "-ww", "-o", "pid=,args=", "-p", started_here], text=True)
    (server,) = (int(row.split()[0]) for row in listed.splitlines() if row.endswith("launch.py serve"))
    os.kill(server, signal.SIGSTOP)
    try:
        yield
    finally:
        os.kill(server, signal.SIGCONT)
