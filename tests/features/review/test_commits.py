"""`review --commits` leads from commits to what was asked, what was tested and what is left."""

import json

import pytest

from pi_lsp.errors import PiLspError
from tests.support import perform
from tests.support.commit_reviews import (
    FAILED,
    PASSED,
    add,
    asked,
    checks,
    claude_commit,
    code,
    feature_branch,
    review,
    states,
)
from tests.support.other_agents import START, ClaudeLog
from tests.support.synth import START_MS
from tests.support.work import Work

KEY = "ghp_" + "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8"


@pytest.fixture
def repo(tmp_path, monkeypatch):
    repo = feature_branch(tmp_path)
    monkeypatch.chdir(repo.top)
    return repo


def test_other_work_of_the_same_session_is_left_out(repo, sessions):
    work = Work(1, "/Users/a/shop")
    commits = []
    for name, result in (("tax", PASSED), ("levy", FAILED), ("toll", PASSED)):
        work.user(f"add {name}")
        commits.append(add(work, repo, name, result))
        work.assistant(f"{name} is done")
    work.save_in(sessions)
    data = review(commits[1])
    assert (asked(data), states(data)) == (["add levy"], [("failure", "stayed")])
    assert sum(review(one)["tokens"] for one in commits) == perform.data("stats", work.id)["tokens"]
    text = perform.text("review", commits=commits[1])
    assert "levy is done" in text and "tax" not in text and "toll" not in text


def test_a_person_commits_and_adds_lines_of_their_own(repo, sessions):
    work = Work(1, str(repo.top))
    work.user("add tax")
    work.write("tax.py", code("tax"))
    work.bash("pytest", PASSED)
    work.write("README.md", "The tax is now charged on every order that is placed.\n")
    files = {"tax.py": code("tax"), "README.md": "The tax is now charged on every order that is placed.\n"}
    repo.commit(files | {"hand.py": code("hand")}, work.ms + 60_000)
    work.ms += 120_000
    work.bash("ruff check .", "All checks passed!")
    work.save_in(sessions)
    data = review()
    assert checks(data) == [[("pytest", True)]]
    assert data["commits"][0]["unaccounted"] == [{"file": "hand.py", "lines": [1, 2], "removed": 0}]


def test_a_subagents_work_is_given_in_the_persons_words(repo, home, cli):
    parent = ClaudeLog(cwd=str(repo.top))
    parent.user("charge tax on every order")
    parent.call("t1", "Task", {"prompt": "Write tax.py"})
    child = ClaudeLog(cwd=str(repo.top), start=parent.now, agent="a1b2c3d4")
    child.user("Write tax.py")
    child.run("Write", {"file_path": str(repo.top / "tax.py"), "content": code("tax")}, "File created")
    child.run("Bash", {"command": "pytest"}, PASSED)
    parent.now = child.now
    parent.result("t1", "done")
    parent.save_in(home / ".claude")
    child.save_in(home / ".claude")
    repo.commit({"tax.py": code("tax")}, (START + 100) * 1000)
    cli("agents", "--on", "claude-code")
    data = review()
    assert (asked(data), checks(data)) == (["charge tax on every order"], [[("pytest", True)]])
    assert data["tokens"] == perform.data("stats")["tokens"]


def test_every_way_to_name_commits(repo, sessions):
    work = Work(1, str(repo.top))
    work.user("add tax")
    made = [add(work, repo, "tax"), add(work, repo, "levy")]
    work.write("toll.py", code("toll"))
    work.bash("pytest", FAILED, error=True)
    work.save_in(sessions)
    repo.write({"toll.py": code("toll"), "cart.py": code("cart")})
    index = (repo.top / ".git" / "index").read_bytes()

    def named(commits):
        return [one["commit"] for one in review(commits)["commits"]]

    assert named("main..") == named("main...feature") == named("feature") == made
    assert (named("HEAD"), named("branch"), named("uncommitted")) == (made[1:], [*made, None], [None])
    assert checks(review("uncommitted")) == [[("pytest", False)]]
    assert review("uncommitted")["commits"][0]["unaccounted"] == []
    assert (repo.top / ".git" / "index").read_bytes() == index
    repo.write({"toll.py": None})
    repo.git("switch", "-q", "main")
    repo.git("merge", "-q", "--no-ff", "-m", "Merge pull request #7 from a/feature", "feature")
    assert named("HEAD") == named("#7") == named("7") == named("feature") == made
    repo.git("switch", "-q", "--detach", "feature")
    repo.git("branch", "-qD", "feature")
    assert named("branch") == named("feature") == made


@pytest.mark.parametrize(
    ("commits", "said"),
    [
        ("nope..HEAD", "has no commit or branch 'nope'"),
        ("--all", "has no commit or branch '--all'"),
        ("feature..main", "Give the older end first: main..feature"),
        ("HEAD..HEAD", "has no commits"),
        ("#3", "merges pull request #3"),
        ("uncommitted", "Nothing is uncommitted"),
    ],
)
def test_a_bad_range_says_what_is_wrong(repo, commits, said):
    repo.commit({"b.py": "b\n"}, START_MS)
    with pytest.raises(PiLspError, match=said):
        review(commits)


def test_a_pipe_gets_masked_markdown_that_notifies_nobody(repo, sessions, cli):
    work = Work(1, "/Users/a/shop")
    work.user(f"use {KEY}, tell @octocat that it fixes #12\n# Heading\n![x](https://example.com/x.png) <img src=x>")
    add(work, repo, "tax", PASSED)
    work.save_in(sessions)
    piped = cli("review", "--commits", "main..HEAD").stdout
    assert piped.startswith("# Review of main..HEAD\n") and "`@octocat`" in piped and "fixes `#12`" in piped
    assert "\n# Heading" not in piped and "![x](" not in piped and "<img" not in piped
    for_an_agent = cli("tool", json.dumps({"action": "review", "commits": "main..HEAD"})).stdout
    assert "octocat" in for_an_agent
    assert KEY not in piped + for_an_agent + cli("review", "--commits", "HEAD", "--json").stdout
    assert KEY in cli("review", "--commits", "HEAD", "--no-redact").stdout


def test_a_few_copied_lines_do_not_bring_a_conversation_and_its_checks(repo, sessions):
    work = Work(1, str(repo.top))
    work.user("write a draft")
    work.write("draft.py", code("tax"))
    work.bash("pytest", PASSED)
    work.save_in(sessions)
    copied = repo.commit({"tax.py": code("tax") + code("levy") + code("toll")}, work.ms + 60_000)
    assert perform.data("blame", commit=copied)["turns"]
    assert (asked(review()), checks(review())) == ([], [[]])


def test_a_loop_of_quiet_commits_is_cut_at_each_and_keeps_its_request(repo, sessions):
    work = Work(1, str(repo.top))
    work.user("make a branch for each finding")
    work.assistant("Starting with", stop="aborted")
    work.user("leave the scratch files out")
    made = []
    for name in ("tax", "levy"):
        work.bash(f"git checkout -q main && git checkout -qb {name}")
        work.write(f"{name}.py", code(name))
        work.bash(f"pytest tests/test_{name}.py", PASSED)
        made.append(repo.commit({f"{name}.py": code(name)}, work.ms + 1000, name))
        work.bash(f"git commit -qam {name}; git push -q")
    work.save_in(sessions)
    for name, commit in zip(("tax", "levy"), made, strict=True):
        assert [one["command"] for one in review(commit)["checks"]] == [f"pytest tests/test_{name}.py"]
        assert asked(review(commit)) == ["make a branch for each finding", "leave the scratch files out"]
    assert sum(review(one)["tokens"] for one in made) == perform.data("stats")["tokens"]
    assert min(perform.data("stats", branch=name)["tokens"] for name in ("tax", "levy")) > review(made[1])["tokens"] / 2


def test_a_note_on_another_sessions_command_quotes_none_of_its_arguments(repo, sessions):
    work = Work(1, str(repo.top))
    work.user("the admin password is Xk29fLq7Zt4mWp8RvB3n")
    work.bash("./seed.sh Xk29fLq7Zt4mWp8RvB3n")
    work.save_in(sessions)
    repo.commit({"hand.py": code("hand")}, work.ms + 60_000)
    text = perform.text("review", commits="HEAD")
    assert "`seed.sh`" in text and "Xk29" not in text


@pytest.mark.parametrize(
    "steps",
    [
        [
            ("TaskCreate", {"subject": "Add tax"}, "Task #1 created successfully: Add tax"),
            ("TaskCreate", {"subject": "Round it"}, "Task #2 created successfully: Round it"),
            ("TaskUpdate", {"taskId": "1", "status": "completed"}, "Updated task #1 status"),
            ("TaskUpdate", {"taskId": "2", "status": "completed"}, "No such task", True),
        ],
        [
            ("TodoWrite", {"todos": [{"content": "Think", "status": "pending"}]}, "ok"),
            ("TodoWrite", {"todos": [{"content": "Round it", "status": "pending"}, {"content": "Add tax"}, 7]}, "ok"),
        ],
    ],
)
def test_what_is_open_on_the_agents_own_list_is_left(repo, home, cli, steps):
    claude_commit(repo, home, *steps)
    cli("agents", "--on", "claude-code")
    assert [task["text"] for task in review()["tasks"]] == ["Round it"]
    assert "to-do list “Round it”" in perform.text("review", commits="HEAD")


def test_agents_that_are_off_are_named_first_and_no_other_cause_is_made_up(repo, home):
    claude_commit(repo, home)
    text = perform.text("review", commits="HEAD")
    assert text.index("Claude Code is off") < text.index("Commits")
    assert "no conversation" not in text and "long ago" not in text


def test_a_script_accounts_for_the_lines_that_it_removed(repo, sessions):
    repo.commit({"cart.py": code("cart") + code("old"), "hand.py": code("hand") + code("gone")}, START_MS - 3_600_000)
    work = Work(1, "/Users/a/shop")
    work.user("delete dead code")
    work.bash("python3 - <<'EOF'\ns = open('cart.py').read()\nopen('cart.py', 'w').write(s[: s.index('def old')])\nEOF")
    work.commit(repo, {"cart.py": code("cart"), "hand.py": code("hand")})
    work.save_in(sessions)
    assert review("HEAD")["commits"][0]["unaccounted"] == [{"file": "hand.py", "lines": [], "removed": 2}]


def test_a_remark_during_the_work_comes_with_the_request(repo, sessions):
    work = Work(1, "/Users/a/shop")
    work.user("add tax")
    work.bash("ls ..", "shop")
    work.user("stay in this folder")
    add(work, repo, "tax")
    work.save_in(sessions)
    (turn,) = review()["commits"][0]["turns"]
    assert (turn["prompt"], turn["continues"]) == ("stay in this folder", "add tax")
