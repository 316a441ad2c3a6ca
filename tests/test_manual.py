"""The manual's examples show what the commands print, and its links lead somewhere."""

import os
import re
import shlex

import pytest

from tests.support import tools
from tests.support.build import Build
from tests.support.other_agents import CodexLog
from tests.support.repository import Repo
from tests.support.snapshots import run_command, steady

PAGES = [tools.ROOT / "README.md", tools.ROOT / "CHANGELOG.md", *sorted((tools.ROOT / "docs").glob("*.md"))]
EXAMPLES = [
    pytest.param(block, id=f"{page.stem}-{number}")
    for page in PAGES
    for number, block in enumerate(re.findall(r"(?ms)^```console\n(.*?)^```", page.read_text(encoding="utf-8")), 1)
]
SESSION_START_MS = 1_788_253_200_000
CART_BEFORE = """def total(rows, discount=0.0):
    return sum(round(price * count * (1 - discount), 2) for price, count in rows)
"""
CART_AFTER = """def total(rows, discount=0.0):
    subtotal = sum(price * count for price, count in rows)
    return round(subtotal * (1 - discount), 2)
"""


@pytest.fixture
def shop(home, sessions, monkeypatch):
    """The project in which the examples run. Its newest session is the example session."""
    folder = home / "shop"
    folder.mkdir()
    monkeypatch.chdir(folder)
    example = tools.EXAMPLE.read_bytes().replace(b"/home/dev/shop", folder.as_posix().encode())
    (sessions / tools.EXAMPLE.name).write_bytes(example)
    Build(cwd=str(folder)).chat("Deploy with curl -u ci:Zq7rT2mVx9Lp").save(sessions / "deploy.jsonl")
    codex = CodexLog(cwd=str(folder))
    codex.turn("Why is the retry test flaky?", "It depends on the clock.")
    codex.save_in(home / ".codex")
    return folder


@pytest.mark.parametrize("example", EXAMPLES)
def test_an_example_shows_lines_of_the_real_output_in_order(example, shop, tmp_path):
    if re.search(r"(?m)^\$ pi-lsp (blame|file|fork .*--worktree) ", example):
        repo = Repo(shop)
        repo.commit({"cart.py": CART_BEFORE}, SESSION_START_MS - 3_600_000)
        repo.commit({"cart.py": CART_AFTER}, SESSION_START_MS + 130_000, "Round the cart total once")
    before, *steps = re.split(r"(?m)^\$ pi-lsp ", example)
    assert not before, "a console block starts with a pi-lsp command"
    for step in steps:
        command, _, shown = step.partition("\n")
        status, out, err = run_command(*map(from_the_clone, shlex.split(command)))
        output = steady(out + err, tmp_path).replace("TMP/home", "/home/dev").replace("TMP/", "/home/dev/.pi/")
        assert status == 0 or (status == 1 and command.startswith("check")), output
        remaining = iter(comparable_lines(output))
        for line in comparable_lines(shown):
            assert any(shows(line, printed) for printed in remaining), f"pi-lsp {command} printed:\n{output}"


@pytest.mark.parametrize("page", PAGES, ids=os.path.basename)
def test_relative_links_resolve(page):
    for link in re.findall(r"\]\((?!https?:)([^)]+)\)", prose(page)):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        assert target.exists(), link
        assert not anchor or anchor in anchors(target), link


def from_the_clone(argument):
    return tools.ROOT / argument if argument.startswith(("examples/", "tests/")) else argument


def comparable_lines(text):
    """Runs of spaces count as one, because a column's width depends on the test's folder."""
    return [" ".join(line.split()) for line in text.splitlines() if line.strip() not in ("", "…")]


def shows(line, printed):
    """An ellipsis stands for any text, such as a new fork's file name."""
    return re.fullmatch(".*".join(map(re.escape, line.split("…"))), printed)


def prose(page):
    return re.sub(r"(?ms)^```.*?^```", "", page.read_text(encoding="utf-8"))


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.*)", prose(page))
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}
