"""`review --commits` leads from commits to what was asked, what was tested and what is left."""

import json

import pytest

from pi_lsp.errors import PiLspError
from tests.support import perform
from tests.support.other_agents import START, ClaudeLog
from tests.support.repository import Repo
from tests.support.synth import START_MS
from tests.support.work import Work

PASSED, FAILED = "3 passed in 0.1s", "FAILED tests/test_a.py::test_a\n1 failed, 2 passed in 0.1s"
KEY = "ghp_" + "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8"


def code(name):
    return f"def {name}(amount):\n    return round(amount * rate_of_{name}_in_this_region(), 2)\n"


@pytest.fixture
def repo(tmp_path, monkeypatch):
    repo = Repo(tmp_path / "shop")
    repo.commit({"cart.py": code("cart")}, START_MS - 86_400_000)
    repo.git("switch", "-qc", "feature")
    monkeypatch.chdir(repo.top)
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


def test_each_commit_has_its_turns_and_only_the_checks_after_its_last_edit(repo, sessions):
    work = Work(1, "/Users/a/shop").chat("why is there no tax?")
    work.user("yes, go on")
    work.bash("ruff check .", "All checks passed!")
    first = add(work, repo, "tax", PASSED)
    work.user("no, the levy needs its own file")
    work.bash("pytest", PASSED)
    second = add(work, repo, "levy")
    work.save_in(sessions)
    data = review()
    assert [one["commit"] for one in data["commits"]] == [first, second]
    assert asked(data) == ["why is there no tax?", "yes, go on", "no, the levy needs its own file"]
    (turn,) = data["commits"][0]["turns"]
    assert (turn["session"], turn["turn"], turn["prompt"]) == (work.id, "T001", "yes, go on")
    assert turn["continues"] == "why is there no tax?"
    assert checks(data) == [[("pytest", True)], []]
    assert [(one["kind"], one["commit"]) for one in data["findings"]] == [("unchecked", second)]
    assert data["tokens"] == perform.data("stats", work.id)["tokens"]


def test_a_failure_is_fixed_only_by_a_run_on_these_commits_on_any_machine(repo, sessions):
    one, other = Work(1, "/Users/a/shop"), Work(2, "C:\\src\\shop", hour=1)
    one.user("add tax")
    first = add(one, repo, "tax", FAILED)
    other.user("mend the tests")
    add(other, repo, "levy", PASSED)
    one.save_in(sessions)
    other.save_in(sessions)
    assert (checks(review(first)), states(review(first))) == ([[("pytest", False)]], [("failure", "stayed")])
    assert states(review()) == []
    assert "still failing `pytest`" in perform.perform("review", commits=first).verbatim().decode().replace("bash ", "")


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


def test_tests_on_a_stash_or_in_another_project_do_not_count(repo, sessions):
    work = Work(1, str(repo.top))
    work.user("add tax")
    work.write("tax.py", code("tax"))
    work.bash("cd /opt/other && pytest", PASSED)
    work.bash("git stash -u", "Saved working directory")
    work.bash("pytest", PASSED)
    work.bash("git stash pop", "Dropped refs/stash@{0}")
    work.commit(repo, {"tax.py": code("tax")})
    work.save_in(sessions)
    assert (checks(review()), states(review())) == ([[]], [("unchecked", "unknown")])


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


@pytest.mark.parametrize("switch", ["git checkout -qb other main", "git checkout -q HEAD~1", "git switch -q main"])
def test_a_pass_on_other_code_fixes_nothing(repo, sessions, switch):
    work = Work(1, str(repo.top))
    work.user("add tax")
    work.write("tax.py", code("tax"))
    work.bash("pytest", FAILED, error=True)
    work.bash(f"{switch} && pytest; git checkout -q feature", PASSED)
    work.commit(repo, {"tax.py": code("tax")})
    work.bash(switch)
    work.bash("pytest", PASSED)
    work.save_in(sessions)
    assert (checks(review()), states(review())) == ([[("pytest", False)]], [("failure", "stayed")])


def test_a_session_that_only_runs_the_tests_counts(repo, sessions):
    writer, tester, later = (Work(seed, str(repo.top), hour=seed) for seed in (1, 2, 3))
    writer.user("add tax")
    writer.bash("git status", "On branch feature")
    writer.write("tax.py", code("tax"))
    tester.user("run the tests")
    tester.bash("pytest", FAILED, error=True)
    repo.commit({"tax.py": code("tax")}, tester.ms + 60_000)
    later.user("and again")
    later.bash("pytest", PASSED)
    for work in (writer, tester, later):
        work.save_in(sessions)
    assert (asked(review()), checks(review())) == (["add tax"], [[("pytest", False)]])
    assert states(review()) == [("failure", "stayed")]  # nothing says which branch the last session was on
    later.bash("git status && pytest", f"On branch feature\n{PASSED}")
    later.save_in(sessions)
    assert states(review()) == []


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


def test_a_commit_of_code_that_is_in_no_log_still_has_its_committers_checks(repo, sessions):
    work = Work(1, str(repo.top))
    work.user("commit what I wrote")
    work.bash("pytest", PASSED)
    work.write("NOTES.md", "The tax is now charged on every order that is placed.\n")
    work.commit(repo, {"tax.py": code("tax"), "NOTES.md": "The tax is now charged on every order that is placed.\n"})
    work.save_in(sessions)
    assert checks(review()) == [[("pytest", True)]]


def test_a_fix_that_git_undid_and_a_line_that_a_person_removed(repo, sessions):
    work = Work(1, str(repo.top))
    work.user("add tax")
    work.edit("cart.py", "def cart(amount):\n", "def cart(amount):\n    check_the_stock_of_each_row()\n")
    work.write("other.py", code("other"))
    work.bash("pytest", PASSED)
    work.bash("git checkout -- other.py")
    work.commit(repo, {"cart.py": "def cart(amount):\n    check_the_stock_of_each_row()\n"})
    work.save_in(sessions)
    assert states(review()) == [("unchecked", "unknown")]
    assert review()["commits"][0]["unaccounted"] == [{"file": "cart.py", "lines": [], "removed": 1}]


def test_a_note_on_another_sessions_command_quotes_none_of_its_arguments(repo, sessions):
    work = Work(1, str(repo.top))
    work.user("the admin password is Xk29fLq7Zt4mWp8RvB3n")
    work.bash("./seed.sh Xk29fLq7Zt4mWp8RvB3n")
    work.save_in(sessions)
    repo.commit({"hand.py": code("hand")}, work.ms + 60_000)
    text = perform.text("review", commits="HEAD")
    assert "`seed.sh`" in text and "Xk29" not in text


def claude_commit(repo, home, *steps):
    """Makes a commit of a file that Claude Code wrote after these calls."""
    log = ClaudeLog(cwd=str(repo.top))
    log.user("charge tax on every order")
    for step in steps:
        log.run(*step)
    log.run("Write", {"file_path": str(repo.top / "tax.py"), "content": code("tax")}, "File created")
    log.save_in(home / ".claude")
    repo.commit({"tax.py": code("tax")}, (START + 100) * 1000)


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


def test_a_run_without_a_result_hides_no_pass(repo, sessions):
    work = Work(1, "/Users/a/shop")
    work.user("add tax")
    work.write("tax.py", code("tax"))
    work.bash("pytest", PASSED)
    work.bash("pytest | head -1", "....")
    work.commit(repo, {"tax.py": code("tax")})
    work.save_in(sessions)
    assert [check["passed"] for check in review()["checks"]] == [True, None]


def test_a_script_accounts_for_the_lines_that_it_removed(repo, sessions):
    repo.commit({"cart.py": code("cart") + code("old"), "hand.py": code("hand") + code("gone")}, START_MS - 3_600_000)
    work = Work(1, "/Users/a/shop")
    work.user("delete dead code")
    work.bash("python3 - <<'EOF'\ns = open('cart.py').read()\nopen('cart.py', 'w').write(s[: s.index('def old')])\nEOF")
    work.commit(repo, {"cart.py": code("cart"), "hand.py": code("hand")})
    work.save_in(sessions)
    assert review("HEAD")["commits"][0]["unaccounted"] == [{"file": "hand.py", "lines": [], "removed": 2}]


@pytest.mark.parametrize(("hook", "is_a_test"), [("Unit tests", True), ("python tests naming", False)])
def test_hooks_that_pre_commit_runs_are_checks(repo, sessions, hook, is_a_test):
    work = Work(1, "/Users/a/shop")
    work.user("add tax")
    work.write("tax.py", code("tax"))
    work.bash("git commit -am Change", f"lint.........Passed\n{hook}......Failed\n- exit code: 1", error=True)
    work.bash("git push", f"lint.........Passed\n{hook}......Passed")
    work.commit(repo, {"tax.py": code("tax")})
    work.save_in(sessions)
    first, second = review()["commits"][0]["checks"]
    assert (first["command"], first["passed"], first["isTest"]) == ("git commit", False, is_a_test)
    assert (second["passed"], second["isTest"]) == (True, is_a_test)


@pytest.mark.parametrize("amended_by_the_agent", [True, False])
def test_a_commit_that_was_amended_and_rebased_days_later(repo, sessions, amended_by_the_agent):
    work = Work(1, "/Users/a/shop")
    work.user("add tax")
    work.write("tax.py", code("tax"))
    work.assistant(calls=[("c1", "bash", {"command": "git commit -am 'Add tax and levy'"})])
    authored = work.ms
    work.result("c1", "bash", "[feature 1111aaa] Add tax and levy")
    work.user("charge the levy there too")
    work.edit("tax.py", code("tax"), code("tax") + code("levy"))
    work.bash("ruff check .", "All checks passed!")
    if amended_by_the_agent:
        work.bash("git commit -a --amend -m 'Add tax and levy'", "[feature 2222bbb] Add tax and levy")
    work.user("now the toll")
    work.write("toll.py", code("toll"))
    work.bash("pytest", PASSED)
    work.save_in(sessions)
    rebased = work.ms + 5 * 86_400_000
    repo.commit({"tax.py": code("tax") + code("levy")}, authored, "Add tax and levy", rebased)
    repo.commit({"toll.py": code("toll")}, work.ms + 1000, "Add the toll", rebased)
    data = review()
    assert checks(data) == [[("ruff check .", True)], [("pytest", True)]]
    assert data["commits"][0]["unaccounted"] == []
    assert [turn["committed"] for turn in data["commits"][0]["turns"]] == [
        not amended_by_the_agent,
        amended_by_the_agent,
    ]


def test_a_remark_during_the_work_comes_with_the_request(repo, sessions):
    work = Work(1, "/Users/a/shop")
    work.user("add tax")
    work.bash("ls ..", "shop")
    work.user("stay in this folder")
    add(work, repo, "tax")
    work.save_in(sessions)
    (turn,) = review()["commits"][0]["turns"]
    assert (turn["prompt"], turn["continues"]) == ("stay in this folder", "add tax")
