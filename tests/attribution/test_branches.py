"""Sessions know their branches and their commits, also after a rebase."""

import pytest

from pi_lsp.activity.branches import branches_in
from pi_lsp.activity.shell.following import commands_in
from tests.support import perform
from tests.support.other_agents import ClaudeLog
from tests.support.repository import Repo
from tests.support.synth import START_MS
from tests.support.work import Work

TAX = "def tax(amount):\n    return round(amount * RATE_OF_THE_REGION, 2)\n"


@pytest.mark.parametrize(
    ("command", "output", "names"),
    [
        ("git checkout -b fix/a", "Switched to a new branch 'fix/a'", ["fix/a"]),
        ("git switch -q -c fix/a", "", ["fix/a"]),
        ("git commit -m x && git switch main", "[v1.2 abcdef1] x\nSwitched to branch 'main'", ["v1.2", "main"]),
        ("git status", "On branch fix/a\nnothing to commit", ["fix/a"]),
        ("git status -sb", "## v1.2...origin/v1.2 [ahead 1]\n M a.py", ["v1.2"]),
        ("git status -sb", "## HEAD (no branch)", []),
        ("git branch", "  main\n* fix/a", ["fix/a"]),
        ("git branch", "* (HEAD detached at abcdef1)\n  main", []),
        ("git branch --show-current", "fix/a\n", ["fix/a"]),
        ("git worktree add -b fix/a ../w", "Preparing worktree (new branch 'fix/a')", ["fix/a"]),
        ("git checkout -b fix/a; true", "fatal: a branch named 'fix/a' already exists", []),
        ("git checkout -q main && git checkout -qb fix/a", "", ["main", "fix/a"]),
        ("git checkout -q src; git reset -q --hard main; git switch -q -", "", []),
        ("git log", "On branch fix/a", []),
        ("git status -s; cat README.md", "## Install\n\n* item", []),
    ],
)
def test_what_git_says_of_the_branch(command, output, names):
    assert [one.name for one in branches_in(commands_in(command), output, exit_ok=True)] == names


@pytest.fixture(params=["scanned", "indexed"])
def ask(request):
    def answer(name, session=None, **values):
        if request.param == "indexed":
            perform.data("index")
        return perform.data(name, session, **values)

    return answer


def test_a_branch_filters_lists_and_searches_and_totals_count_only_its_part(home, cli, ask):
    log = ClaudeLog()
    for branch in ("main", "fix/tax", "fix/tax", "fix/zip"):
        log.user(f"about {branch}", gitBranch=branch)
        log.say("done", gitBranch=branch)
    log.save_in(home / ".claude")
    cli("agents", "--on", "claude-code")
    for branch, replies in (("main", 1), ("fix/tax", 2), ("origin/fix/zip", 1), ("fix", 0)):
        assert len(ask("find", branch=branch)["sessions"]) == bool(replies)
        assert len(ask("find", query=f"branch:{branch} about")["sessions"]) == bool(replies)
        assert bool(ask("search", pattern="done", branch=branch)["hits"]) == bool(replies)
        assert bool(ask("recall", query=f"about branch:{branch}")["hits"]) == bool(replies)
        assert ask("stats", branch=branch)["tokens"] == replies * 1130


def test_work_goes_along_to_the_branch_that_is_made_for_it(sessions, ask):
    work = Work()
    work.user("add tax")
    work.bash("git status", "On branch main")
    work.write("tax.py", TAX)
    work.bash("git checkout -b tax && git commit -am Tax", "Switched to a new branch 'tax'\n[tax abcdef1] Tax")
    work.save_in(sessions)
    assert ask("stats", branch="tax")["tokens"] == ask("stats")["tokens"]
    assert (ask("stats", branch="main")["tokens"], len(ask("find", branch="main")["sessions"])) == (0, 1)


@pytest.fixture
def rebased(tmp_path, sessions, monkeypatch):
    """A fresh clone, which has only the rebased form of a session's commit."""
    repo = Repo(tmp_path / "theirs")
    repo.commit({"a.txt": "a\n"}, START_MS - 60_000)
    repo.git("switch", "-qc", "feature/tax")
    work = Work(1, "/Users/a/shop")
    work.user("charge the levy")
    work.write("tax.py", TAX)
    old = work.commit(repo, {"tax.py": TAX})
    work.assistant("Committed.")
    work.save_in(sessions)
    Work(2, "/Users/a/shop", hour=9).chat("something else").save_in(sessions)
    repo.git("switch", "-q", "main")
    repo.commit({"b.txt": "b\n"}, START_MS + 3_600_000, "Later")
    repo.git("rebase", "-q", "main", "feature/tax")
    new = repo.git("rev-parse", "HEAD")
    repo.git("switch", "-q", "main")
    repo.git("clone", "-q", "--no-local", ".", tmp_path / "clone")
    monkeypatch.chdir(tmp_path / "clone")
    return work, old, new


def test_a_hash_from_before_or_after_a_rebase_and_a_branch_find_the_session(rebased, ask):
    work, old, new = rebased
    for name in (old[:7], old, new[:8], new, "feature/tax"):
        assert [one["id"] for one in ask("find", query=name)["sessions"]] == [work.id], name
    assert ask("blame", commit=old[:7])["commit"] == ask("review", commits=old[:7])["commits"][0]["commit"] == new


def test_a_brief_names_a_commit_as_its_branch_has_it(rebased, tmp_path, monkeypatch):
    work, old, new = rebased
    brief = perform.data("brief", work.id)
    assert [(one["hash"], one["loggedHash"]) for one in brief["commits"]] == [(new[:8], old[:7])]
    assert new[:8] in brief["text"] and old[:7] not in brief["text"]
    monkeypatch.chdir(tmp_path)
    assert old[:7] in perform.text("brief", work.id)
