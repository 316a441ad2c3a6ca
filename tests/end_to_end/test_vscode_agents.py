"""Turning another agent on with one click, and off again, in a real VS Code."""

import shutil

from tests.support.other_agents import ClaudeLog, CodexLog


def test_the_sessions_view_offers_other_agents(launch, tmp_path):
    window = launch()
    top = window.folder.parent
    shutil.rmtree(top / "agent")
    (config := top / "config.toml").write_text("# mine\n")
    claude_log = ClaudeLog(cwd=str(window.folder)).turn("mend the gate", "Mended.").save_in(top / "home" / ".claude")
    CodexLog(str(window.folder)).turn("light the lamp", "Lit.").save_in(top / "home" / ".codex")
    with window as code:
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
