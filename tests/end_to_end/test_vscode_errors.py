"""In a real VS Code: from an error in the reader, an editor or the terminal to its fix, and what recurs."""

from playwright.sync_api import expect

from tests.support import tools
from tests.support.work import Work

ERROR = "zsh: command not found: timeout"
FIX = "./smoke.sh worked"


def test_an_error_leads_to_its_fix_from_everywhere(vscode, tmp_path, sessions):
    for number, prompt in enumerate(("run the smoke test", "run it once more")):
        work = Work(number, hour=number)
        work.user(prompt)
        work.bash("timeout 9 ./smoke.sh", ERROR, error=True)
        if not number:
            work.bash("./smoke.sh", "fine")
        work.save_in(sessions)
    (project := tmp_path / "project").mkdir()
    (project / "ci.log").write_text("zsh:7: command not found: timeout\nin the log")

    with vscode(project, env=tools.isolated(tmp_path) | {"SHELL": tools.program("bash")}) as code:
        code.page.context.grant_permissions(["clipboard-read", "clipboard-write"])
        code.palette("Pi: Review: What Keeps Going Wrong")
        page = code.page_with("Recurring errors in 2 sessions")
        page.get_by_role("button", name="Copy as a note for AGENTS.md").click()
        code.shows(".statusbar", "Copied")
        note = code.page.evaluate("navigator.clipboard.readText()")
        assert note.startswith(f"- Seen in 2 sessions: `{ERROR}`")
        code.screenshot(tmp_path / "recurring.png")

        page.get_by_text("Where it happened").click()
        page.get_by_role("button", name="run it once more").click()
        code.page_with("Seen before?").get_by_role("button", name="Seen before?").click()
        found = code.page_with(FIX).locator("main")
        expect(found).to_contain_text("run the smoke test")
        expect(found).not_to_contain_text("run it once more")

        code.open("ci.log")
        code.shows(".view-line", "in the log").click()
        code.page.keyboard.press("Control+A")
        code.shows(".view-line", "in the log").click(button="right", position={"x": 20, "y": 5})
        code.menu("Search Sessions for Selection")
        expect(code.page_with("in the log").locator("main")).to_contain_text(FIX)

        code.palette("Terminal: Create New Terminal")
        code.shows(".xterm-rows", "@")
        code.page.locator(".xterm-screen").click()
        code.page.keyboard.type(f"clear; echo '{ERROR}'; echo in the $((1+1))nd line\n")
        code.shows(".xterm-rows", "in the 2nd line")
        code.palette("Terminal: Select All")
        code.page.locator(".xterm-screen").click(button="right", position={"x": 20, "y": 5})
        code.menu("Search Sessions for Terminal Selection")
        expect(code.page_with("in the 2nd line").locator("main")).to_contain_text(FIX)
        assert code.page.evaluate("navigator.clipboard.readText()") == note
        code.screenshot(tmp_path / "terminal.png")
