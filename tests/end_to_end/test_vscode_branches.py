"""In a real VS Code: from a branch or a commit to its conversations, and from two retries to their comparison."""

from playwright.sync_api import expect

from tests.features.fork.test_compare import attempts  # noqa: F401
from tests.support import tools
from tests.support.commit_reviews import PASSED, add, claude_commit, feature_branch
from tests.support.commit_reviews import code as source
from tests.support.repository import Repo
from tests.support.synth import START_MS
from tests.support.work import Work


def test_a_branch_a_commit_and_two_attempts(vscode, tmp_path, sessions, attempts):  # noqa: F811
    theirs = Repo(tmp_path / "theirs")
    theirs.commit({"cart.py": source("cart")}, START_MS - 86_400_000)
    theirs.git("switch", "-qc", "feature")
    work = Work(7, "/Users/a/store")
    work.user("charge tax on every order")
    first = add(work, theirs, "tax", PASSED)
    work.assistant("Tax is charged.")
    work.user("and the levy")
    second = add(work, theirs, "levy")
    work.save_in(sessions)
    clone = Repo(tmp_path / "clone", theirs)

    window = vscode(clone.top, env=tools.isolated(tmp_path))
    window.settings["git.enabled"] = True
    with window as code:
        code.session_row("This project")
        code.session_row("set the rate to 7").click(modifiers=["Control"])
        code.session_row("set the rate to 9").click(modifiers=["Control"])
        code.session_row("set the rate to 9").click(button="right")
        code.menu("Compare Branches or Sessions")
        expect(code.page_with("Net changes").locator(".sides").nth(1)).to_contain_text("1 check passed")
        code.screenshot(tmp_path / "compare.png")

        code.page.locator('.activitybar .action-item:has([aria-label^="Source Control"])').click()
        code.shows(".pane-header", "Changes").hover()
        code.page.get_by_role("button", name="Review This Branch").click()
        page = code.page_with("Review of feature")
        expect(page.locator("main")).to_contain_text("never checked")
        code.screenshot(tmp_path / "branch.png")
        expect(page.locator("#notice")).to_be_hidden()
        page.get_by_role("link", name=first[:8]).first.click()
        expect(code.page_with(f"Review of commit {first[:8]}").locator("main")).not_to_contain_text("and the levy")

        code.palette("Pi: Which Session Made This?")
        code.choose("Which commit?", "HEAD~2", "HEAD~2")
        code.page_with("The logs do not show who made it")

        code.page.locator('.activitybar .action-item:has([aria-label^="Explorer"])').click()
        code.shows(".explorer-folders-view .monaco-list-row", "levy.py").click()
        code.shows(".pane-header", "Timeline").click()
        code.shows(".timeline-tree-view .monaco-list-row", "Change").click(button="right")
        code.menu("Which Session Made This?")
        expect(code.page_with(f"Review of commit {second[:8]}").locator("main")).not_to_contain_text("charge tax")


def test_an_empty_review_offers_to_turn_other_agents_on(vscode, tmp_path, home):
    repo = feature_branch(tmp_path)
    claude_commit(repo, home)
    with vscode(repo.top, env=tools.isolated(tmp_path)) as code:
        code.palette("Pi: Review This Branch")
        page = code.page_with("Claude Code is off")
        code.screenshot(tmp_path / "off.png")
        page.get_by_role("button", name="Turn on Claude Code").click()
        code.page_with("charge tax on every order")
