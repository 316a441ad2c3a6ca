"""How the extension starts in a real VS Code: without sessions, and with wrong settings."""

import re
import shutil

from playwright.sync_api import expect

from tests.support import tools
from tests.support.other_agents import ClaudeLog, CodexLog


def test_a_first_start_offers_the_example_and_other_agents(launch, tmp_path):
    window = launch()
    top = window.folder.parent
    shutil.rmtree(top / "agent")
    (config := top / "config.toml").write_text("# mine\n")
    claude_log = ClaudeLog(cwd=str(window.folder)).turn("mend the gate", "Mended.").save_in(top / "home" / ".claude")
    CodexLog(str(window.folder)).turn("light the lamp", "Lit.").save_in(top / "home" / ".codex")
    with window as code:
        code.palette("Pi: Get Started")
        code.shows(".getting-started-category", "Get Started with Pi Sessions")
        expect(code.page.locator(".getting-started-media img")).not_to_have_js_property("naturalWidth", 0)
        code.shows(".getting-started-step .monaco-button", "Read the Example").click()
        code.page_with("three mugs")
        code.palette("View: Close All Editors")

        code.session_row("Read the example session")
        code.shows(".pane-body .message", "No Pi sessions were found in")
        code.palette("Pi: Open Session")
        code.choose("Words from", "", "Read the example session")
        code.page_with("three mugs")

        offer = code.session_row("Show Claude Code sessions")
        code.screenshot(tmp_path / "offer.png")
        offer.click()
        code.session_row("mend the gate").filter(has_text="Claude Code").click()
        code.page_with("Mended.")
        assert config.read_text() == 'agents = ["claude-code"]\n# mine\n'
        code.screenshot(tmp_path / "on.png")
        code.palette("Pi: Turn Other Agents On or Off")
        for title in ("Claude Code", "Codex"):
            code.shows(".quick-input-list .label-name", title).click()
        code.screenshot(tmp_path / "palette.png")
        code.shows(".quick-input-widget .monaco-button", "OK").click()
        label = code.session_row("light the lamp").locator(".monaco-icon-label").first
        has_its_badge = "label => getComputedStyle(label, '::after').content.includes('Cx')"
        label.page.wait_for_function(has_its_badge, arg=label.element_handle())
        assert config.read_text() == 'agents = ["codex"]\n# mine\n'
        offer = code.session_row("Show Claude Code sessions")
        offer.hover()
        offer.locator(".codicon-close").click()
        offer.wait_for(state="hidden")
        code.open(claude_log)  # its agent is off again
        code.shows(".statusbar-item", "Pi Session")
        assert "mend the gate" in code.outline()[0]


def test_a_workspace_cannot_choose_the_program_and_wrong_settings_are_explained_once(launch):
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
        messages = code.page.locator(".notification-list-item-message")
        assert messages.count() == 1
        code.tidy_up()
        code.change_settings({"piLsp.serverPath": "/no/such/pi-lsp"})
        code.shows(".notification-list-item-message", "The setting piLsp.serverPath names /no/such/pi-lsp")
        assert messages.count() == 1
        code.tidy_up()
        code.palette("Pi: Open Session")
        expect(messages).to_have_text([re.compile("The setting piLsp.serverPath")], timeout=30_000)
    assert not sprung.exists()


def test_an_unsupported_python_is_explained_once_and_another_one_opens_a_zstd_log(launch):
    window = launch()
    old = window.settings["piLsp.pythonPath"] = tools.python("python3.9")
    (log,) = tools.RELATIVES.glob("*.zst")
    shutil.copy(log, window.folder.parent / "agent" / "sessions")
    shutil.copy(tools.EXAMPLE, window.folder)
    with window as code:
        code.open(tools.EXAMPLE.name)
        code.shows(".notification-list-item-message", f"Pi Sessions cannot use {old}: it is Python 3.9. Install")
        assert code.page.locator(".notification-list-item-message").count() == 1
        code.tidy_up()
        code.change_settings({"piLsp.pythonPath": ""})
        code.session_row("polish the kettle").click()
        code.page_with("Done.")
