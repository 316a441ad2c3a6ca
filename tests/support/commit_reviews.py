"""Commits that sessions made, and their review."""

from tests.support import perform
from tests.support.other_agents import START, ClaudeLog
from tests.support.repository import Repo
from tests.support.synth import START_MS

PASSED, FAILED = "3 passed in 0.1s", "FAILED tests/test_a.py::test_a\n1 failed, 2 passed in 0.1s"


def code(name):
    return f"def {name}(amount):\n    return round(amount * rate_of_{name}_in_this_region(), 2)\n"


def feature_branch(tmp_path):
    repo = Repo(tmp_path / "shop")
    repo.commit({"cart.py": code("cart")}, START_MS - 86_400_000)
    repo.git("switch", "-qc", "feature")
    return repo


def add(work, repo, name, *results):
    """Writes a file, runs the tests once for each result, and commits."""
    work.write(f"{name}.py", code(name))
    for result in results:
        work.bash("pytest", result, error=result == FAILED)
    return work.commit(repo, {f"{name}.py": code(name)})


def review(commits="main..HEAD"):
    return perform.data("review", commits=commits)


def asked(data):
    return [one["text"] for one in data["asked"]]


def checks(data):
    return [[(one["command"], one["passed"]) for one in commit["checks"]] for commit in data["commits"]]


def states(data):
    return [(one["kind"], one["state"]) for one in data["findings"]]


def claude_commit(repo, home, *steps):
    """Makes a commit of a file that Claude Code wrote after these calls."""
    log = ClaudeLog(cwd=str(repo.top))
    log.user("charge tax on every order")
    for step in steps:
        log.run(*step)
    log.run("Write", {"file_path": str(repo.top / "tax.py"), "content": code("tax")}, "File created")
    log.save_in(home / ".claude")
    repo.commit({"tax.py": code("tax")}, (START + 100) * 1000)
