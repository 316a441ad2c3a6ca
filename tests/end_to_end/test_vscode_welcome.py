"""What the extension declares: its walkthrough, and which files are of its language."""

import pytest
from playwright.sync_api import expect

from tests.support import tools
from tests.support.window import Window


@pytest.fixture(scope="module")
def code(vsix, tmp_path_factory):
    folder = tmp_path_factory.mktemp("welcome")
    (folder / "shop").mkdir()
    tools.copy_family(folder / "shop" / ".pi" / "agent")
    with Window(vsix, folder / "shop", env=tools.isolated(folder)) as window:
        yield window


def test_the_walkthrough_shows_its_picture_and_opens_the_example(code):
    code.palette("Pi: Get Started")
    code.shows(".getting-started-category", "Get Started with Pi Sessions")
    expect(code.page.locator(".getting-started-media img")).not_to_have_js_property("naturalWidth", 0)
    code.shows(".getting-started-step .monaco-button", "Read the Example").click()
    code.page_with("three mugs")


def test_a_session_has_brackets_and_workflow_state_is_no_session(code):
    project = code.folder / ".pi" / "agent" / "sessions" / "--home-dev-shop--"
    code.open(min(project.glob("*.jsonl")))
    code.shows(".statusbar-item", "Pi Session")
    expect(code.page.locator(".monaco-editor .bracket-highlighting-0").first).to_be_visible()
    code.open(min(project.glob("workflow-state/*.jsonl")))
    code.shows(".statusbar-item", "JSON Lines")
