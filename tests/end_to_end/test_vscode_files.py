"""In a real VS Code on a repository: safe exports, a file as it was, and a retry with the real Pi in a worktree."""

import shlex
from contextlib import suppress

import pytest
from playwright.sync_api import expect

from tests.masking.made_up import noise, password
from tests.support import tools
from tests.support.build import Build
from tests.support.repository import Repo
from tests.support.synth import START_MS
from tests.support.window import EDITOR
from tests.support.work import Work

INPUT = ".quick-input-box input"
MESSAGE = ".notification-list-item-message"
SECRETS = (password(), noise(32))
TERMINAL = ".terminal-wrapper .xterm-rows"


@pytest.fixture(scope="module")
def top(tmp_path_factory):
    return tmp_path_factory.mktemp("files")


@pytest.fixture(scope="module")
def repo(top):
    made = Repo(top / "shop")
    made.commit({"cart.py": "total = 1\n"}, START_MS - 3_600_000)
    made.commit({"cart.py": "total = 99\n"}, START_MS + 900 * 3_600_000)
    return made


@pytest.fixture(scope="module")
def code(vscode, top, repo):
    """A window on the repository, whose terminal has the real Pi."""
    env = tools.isolated(top) | {"SHELL": tools.program("bash")}
    program = top / "bin" / "pi"
    tools.write_launcher(program, ["env", "FAUX_SCRIPT=echo", *tools.pi(), *tools.FAUX])
    (top / "home" / ".bashrc").write_text(f"PATH={shlex.quote(str(program.parent))}:$PATH\n")
    (top / "agent" / "sessions").mkdir(parents=True)
    with vscode(repo.top, env=env) as window:
        yield window


def say(code, text, answer):
    """Pi refuses Enter while it starts, and ignores it once the text is sent."""
    code.page.keyboard.type(text)
    code.shows(TERMINAL, text)
    for _ in range(60):
        code.page.keyboard.press("Enter")
        with suppress(AssertionError):
            return expect(code.page.locator(TERMINAL)).to_contain_text(answer, timeout=500)
    raise AssertionError(f"Pi did not answer {text!r}")


def test_exports_the_list_of_secrets_and_worktrees(code, top, repo, tmp_path):
    work = Work(seed=7, cwd=str(repo.top))
    work.user("double the total")
    work.user(f"the password for the staging db is {SECRETS[0]}")
    work.bash("echo $MAIL_API_KEY", SECRETS[1])
    work.edit("cart.py", "1", "2")
    work.assistant("Done.")
    work.save_in(top / "agent" / "sessions")
    page = top / "home" / "double-the-total-masked.html"
    page.write_text("my own page")
    code.session_row("double the total").click()
    code.page_with(SECRETS[0])
    code.palette("Pi: Export Session")
    code.shows(".quick-input-list .label-name", "Web page, credentials masked")
    code.page.keyboard.press("Enter")
    expect(code.page.locator(INPUT)).to_have_value(str(page))
    code.page.keyboard.press("Enter")
    code.shows(".quick-input-widget", "already exists")
    code.page.keyboard.press("Enter")
    code.shows(MESSAGE, "replaced the file double-the-total-masked.html")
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
    origin = code.page_with(f"{top / 'again'}, a git worktree")
    repo.git("worktree", "remove", "--force", top / "again")
    origin.get_by_text("Resume in Terminal").click()
    code.shows(MESSAGE, "is gone")
    code.screenshot(tmp_path / "lost.png")
    assert code.page.locator(".terminal-wrapper").count() == 0
    code.button("Make a New Worktree")
    code.shows(TERMINAL, "shop-retry-T000")
    code.palette("Terminal: Kill All Terminals")
    code.tidy_up()


def test_files_as_they_were(code, top, repo, tmp_path):
    work = Work(cwd=str(repo.top))
    work.user("raise the total")
    work.edit("cart.py", "1", "2")
    work.bash("pytest | tail -1", "1 failed, 3 passed in 0.12s")
    work.edit("cart.py", "2", "3")
    work.assistant("All green.")
    work.save_in(top / "agent" / "sessions")
    code.session_row("raise the total").click()
    call = code.page_with("hidden failure").locator(".call").first
    call.locator("summary").first.click()
    call.get_by_text("Open file as it was here").click()
    code.reads("total = 2")
    code.shows(".codelens-decoration", "Inferred. From commit")
    code.reload()
    code.reads("total = 2")
    code.shows(".codelens-decoration a", "Compare with today's").click()
    code.shows(".monaco-diff-editor .view-line", "total = 99")
    code.screenshot(tmp_path / "diff.png")

    code.session_row("raise the total").click()
    code.page_with("hidden failure")
    code.palette("Pi: Open File as It Was Here")
    code.choose("Which file at", "another", "At another turn")
    code.choose("As it was after", "", "raise the total")
    code.choose("Which file", "", "cart.py")
    code.shows(f"{EDITOR} .view-line", "total = 3")

    code.session_row("raise the total").click()
    code.page_with("hidden failure").locator(".call.failed").get_by_text("Retry with the files").click()
    code.choose("Where the files go", "", "Make a new worktree")
    code.page_with("a git worktree").get_by_text("Resume in Terminal").click()
    code.shows(TERMINAL, "faux-1")
    code.page.locator(".terminal-wrapper").click()
    say(code, "!cat cart.py", "total = 2")
    say(code, "where are you?", "|The project has moved")
    code.screenshot(tmp_path / "resumed.png")
    assert repo.git("status", "--porcelain") == "" and (repo.top / "cart.py").read_text() == "total = 99\n"


def test_a_retry_from_another_machine_survives_a_reload_and_keeps_its_work(code, top, tmp_path):
    code.palette("Terminal: Kill All Terminals")
    code.tidy_up()
    sessions = top / "agent" / "sessions"
    Build(41, "/Users/ann/shop", hour=950).chat("sweep the floor\n" + "and on\n" * 20 + "and the hall").save_in(
        sessions
    )
    before = set(sessions.rglob("*.jsonl"))
    code.session_row("sweep the floor").click()
    code.page_with("re: sweep the floor").get_by_text("Retry from here").click()
    assert code.shows(MESSAGE, "Forked before T000 “sweep the floor").bounding_box()["height"] < 30
    origin = code.page_with("The fork is empty")
    origin.get_by_text("Show all").click()
    expect(origin.get_by_text("Show all")).to_be_hidden()
    assert "Cannot read" not in origin.inner_text("body")
    code.session_row("empty fork of sweep the floor")
    code.reload()

    def resume(shown):
        code.page_with("Resume in Terminal").get_by_text("Resume in Terminal").click()
        code.shows(TERMINAL, shown)
        expect(code.page.locator(".terminal-wrapper .xterm-helper-textarea")).to_be_focused()

    resume("and the hall")
    say(code, " twice", "↓")  # Pi counts tokens once the model has answered
    code.page_with("Resume in Terminal").get_by_text("Resume in Terminal").click()
    code.shows(MESSAGE, "Pi may still have this session open in this terminal.")
    expect(code.page.locator(".terminal-tabs-entry >> visible=true")).to_have_count(0)  # they show from two on
    code.palette("Terminal: Kill All Terminals")
    resume("and the hall twice")
    say(code, "and mop", "hall twice|and mop")
    code.palette("Terminal: Kill All Terminals")
    code.page_with("2 prompts of its own").get_by_text("Compare with the original").click()
    code.page_with("re: sweep the floor").get_by_text("and mop").first.wait_for()
    assert len(set(sessions.rglob("*.jsonl")) - before) == 1
