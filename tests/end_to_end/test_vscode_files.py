"""In a real VS Code: a file as it was, and from a hidden failure to the real Pi in a worktree."""

import shlex

import pytest

from tests.support import tools
from tests.support.repository import Repo
from tests.support.synth import START_MS
from tests.support.window import EDITOR
from tests.support.work import Work

TERMINAL = ".terminal-wrapper .xterm-rows"


@pytest.fixture
def repo(tmp_path, sessions):
    made = Repo(tmp_path / "shop")
    made.commit({"cart.py": "total = 1\n"}, START_MS - 3_600_000)
    work = Work(cwd=str(made.top))
    work.user("raise the total")
    work.edit("cart.py", "1", "2")
    work.bash("pytest | tail -1", "1 failed, 3 passed in 0.12s")
    work.edit("cart.py", "2", "3")
    work.assistant("All green.")
    work.save_in(sessions)
    made.commit({"cart.py": "total = 99\n"}, START_MS + 900 * 3_600_000)
    return made


@pytest.fixture
def with_pi(tmp_path, home):
    program = tmp_path / "bin" / "pi"
    program.parent.mkdir()
    program.write_text(f'#!/bin/sh\nFAUX_SCRIPT=echo exec {shlex.join([*tools.pi(), *tools.FAUX])} "$@"\n')
    program.chmod(0o755)
    (home / ".bashrc").write_text(f"PATH={shlex.quote(str(program.parent))}:$PATH\n")
    return tools.isolated(tmp_path) | {"SHELL": tools.program("bash")}


def say(code, text):
    code.page.keyboard.type(text)
    code.shows(TERMINAL, text)
    code.page.keyboard.press("Enter")


def test_files_as_they_were(vscode, repo, with_pi, tmp_path):
    with vscode(repo.top, env=with_pi) as code:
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
        code.choose("As it was after", "", "raise the total")
        code.choose("Which file", "", "cart.py")
        code.shows(f"{EDITOR} .view-line", "total = 3")

        code.session_row("raise the total").click()
        code.page_with("hidden failure").locator(".call.failed").get_by_text("Retry with the files").click()
        code.choose("Where the files go", "", "Make a new worktree")
        code.button("Resume in Terminal")
        code.shows(TERMINAL, "cart.py")  # Pi takes no Enter before it has drawn the conversation
        code.page.locator(".terminal-wrapper").click()
        say(code, "!cat cart.py")
        code.shows(TERMINAL, "total = 2")
        say(code, "where are you?")
        code.shows(TERMINAL, "|The project has moved")
        code.screenshot(tmp_path / "resumed.png")
    assert repo.git("status", "--porcelain") == "" and (repo.top / "cart.py").read_text() == "total = 99\n"
