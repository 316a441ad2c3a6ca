"""In a real VS Code: nothing secret is handed on, and no work is put at risk."""

from playwright.sync_api import expect

from tests.masking.made_up import noise, password
from tests.support import tools
from tests.support.repository import Repo
from tests.support.synth import START_MS
from tests.support.work import Work

INPUT = ".quick-input-box input"
MESSAGE = ".notification-list-item-message"
SECRETS = (password(), noise(32))


def test_exports_the_list_of_secrets_and_worktrees(vscode, tmp_path, sessions, home):
    repo = Repo(tmp_path / "shop")
    repo.commit({"cart.py": "total = 1\n"}, START_MS - 3_600_000)
    work = Work(cwd=str(repo.top))
    work.user("raise the total")
    work.user(f"the password for the staging db is {SECRETS[0]}")
    work.bash("echo $MAIL_API_KEY", SECRETS[1])
    work.edit("cart.py", "1", "2")
    work.assistant("Done.")
    work.save_in(sessions)
    page = home / "raise-the-total-masked.html"
    page.write_text("my own page")
    with vscode(repo.top, env=tools.isolated(tmp_path)) as code:
        code.session_row("raise the total").click()
        code.page_with(SECRETS[0])
        code.palette("Pi: Export Session")
        code.shows(".quick-input-list .label-name", "Web page, credentials masked")
        code.page.keyboard.press("Enter")
        expect(code.page.locator(INPUT)).to_have_value(str(page))
        code.page.keyboard.press("Enter")
        code.shows(".quick-input-widget", "already exists")
        code.page.keyboard.press("Enter")
        code.shows(MESSAGE, "replaced the file raise-the-total-masked.html")
        assert "staging db is [masked" in page.read_text() and not any(map(page.read_text().__contains__, SECRETS))
        code.palette("Notifications: Clear All Notifications")

        code.palette("Pi: Check All Sessions for Secrets")
        found = code.page_with("2 credentials in 1 session")
        assert not any(map(found.content().__contains__, SECRETS))
        code.screenshot(tmp_path / "secrets.png")
        found.get_by_text("T001 line 5").click()

        prompt = code.page_with("With tools").locator(".prompt").last
        prompt.hover()
        prompt.get_by_text("Retry with files").click()
        code.choose("Where the files go", "", "In another folder")
        expect(code.page.locator(INPUT)).to_have_value(f"{repo.top}-retry-T001")
        code.page.locator(INPUT).fill("../again")
        code.page.keyboard.press("Enter")
        code.shows(MESSAGE, f"the new worktree {tmp_path / 'again'}")
        repo.git("worktree", "remove", "--force", tmp_path / "again")
        code.button("Resume in Terminal")
        code.shows(MESSAGE, "is gone")
        code.screenshot(tmp_path / "lost.png")
        assert code.page.locator(".terminal-wrapper").count() == 0
        code.button("Make a New Worktree")
        code.shows(".terminal-wrapper .xterm-rows", "shop-retry-T000")
