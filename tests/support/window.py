"""The moves that tests make in VS Code."""

import re
import time
from contextlib import suppress

import pytest
from playwright.sync_api import Error, expect

from tests.support.vscode import TIDY_UP, VSCode

EDITOR = ".editor-group-container.active .monaco-editor"
PI_ICON = '.activitybar .action-item:has([aria-label^="Pi Sessions"])'


class Window(VSCode):
    """A window lives for seconds, so optimising its scripts costs more processor time than it saves."""

    flags = (*VSCode.flags, "--js-flags=--no-turbofan", "--disable-gpu")

    def __init__(self, *arguments, **named):
        super().__init__(*arguments, **named)
        self.settings |= {"git.enabled": False, "editor.minimap.enabled": False, "workbench.reduceMotion": "on"}

    def palette(self, command):
        self.page.locator(PI_ICON).wait_for()  # a palette opened before the extension has loaded lacks its commands
        super().palette(command)

    def tidy_up(self):
        """Saves and closes all editors, and clears the notifications."""
        self.page.keyboard.press("Escape")
        self.page.locator(".part.statusbar").click(position={"x": 700, "y": 10})  # a terminal would take the key
        self.page.keyboard.press(TIDY_UP["key"].upper())
        expect(self.page.locator(".tab, .notification-list-item")).to_have_count(0, timeout=30_000)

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

    def menu(self, title):
        box = self.shows(".monaco-menu .action-label", title).bounding_box()
        self.page.mouse.move(box["x"] + 30, box["y"] + 8, steps=2)
        self.page.mouse.click(box["x"] + 30, box["y"] + 8, delay=150)  # a menu ignores a release that comes at once

    def asking(self, asked):
        return self.page.locator(f'.quick-input-box input[placeholder^="{asked}"]')

    def choose(self, asked, typed, label):
        self.asking(asked).fill(typed)
        row = self.shows(".quick-input-list .label-name", label)
        for _ in range(5):  # VS Code drops a click that comes while the server's answer replaces the rows
            with suppress(Error):
                row.click(timeout=5000)
                self.asking(asked).wait_for(state="hidden", timeout=5000)
            if not self.asking(asked).is_visible():
                return
        raise AssertionError(f"The picker stays open after a click on {label!r}")

    def button(self, label):
        self.shows(".notification-list-item-buttons-container .monaco-button", label).click()

    def act_in_view(self, title):
        self.page.keyboard.press("Control+.")
        self.choose("Actions at", title, title)

    def page_with(self, text):
        """The frame of the page on screen, once it shows that text."""
        deadline = time.monotonic() + self.timeout
        while time.monotonic() < deadline:
            with suppress(Error):  # another page is taking its place
                if (frame := self.webview()) and text in " ".join(frame.inner_text("#page", timeout=2000).split()):
                    return frame
            self.page.wait_for_timeout(100)
        raise AssertionError(f"No page shows {text!r}")

    def session_row(self, text):
        icon = self.page.locator(PI_ICON)
        if "checked" not in icon.get_attribute("class"):
            icon.click()
        return self.shows(".pane-body .monaco-list-row", text)

    def typed(self):
        lines = self.page.locator(f"{EDITOR} .view-line").all_inner_texts()
        return [line.replace("\xa0", " ") for line in lines]

    def reload(self):
        with self.page.expect_event("load"):
            self.palette("Developer: Reload Window")


class InOneWindow:
    """The tests of a subclass share a window, which takes seconds to start."""

    @pytest.fixture(scope="class")
    @classmethod
    def window(cls, launch):
        with launch() as code:
            yield code

    @pytest.fixture
    def code(self, window, request, tmp_path):
        yield window
        window.screenshot(tmp_path / f"{request.node.name}.png")
        window.tidy_up()
