"""Which checks count for a commit in `review --commits`."""

import pytest

from tests.support import perform
from tests.support.commit_reviews import FAILED, PASSED, add, asked, checks, code, feature_branch, review, states
from tests.support.synth import START_MS
from tests.support.work import Work


@pytest.fixture
def repo(tmp_path, monkeypatch):
    repo = feature_branch(tmp_path)
    monkeypatch.chdir(repo.top)
    return repo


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


def test_a_run_without_a_result_hides_no_pass(repo, sessions):
    work = Work(1, "/Users/a/shop")
    work.user("add tax")
    work.write("tax.py", code("tax"))
    work.bash("pytest", PASSED)
    work.bash("pytest | head -1", "....")
    work.commit(repo, {"tax.py": code("tax")})
    work.save_in(sessions)
    assert [check["passed"] for check in review()["checks"]] == [True, None]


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


def test_checks_that_ran_with_edits_which_the_commit_left_out(repo, sessions):
    repo.commit({".gitignore": "local.py\n"}, START_MS - 3_600_000)
    work = Work(1, "/Users/a/shop")
    work.user("add tax")
    for name in ("rates", "scratch", "local", "tax"):
        work.write(f"{name}.py", code(name))
    work.bash("rm scratch.py")
    work.edit("cart.py", code("cart"), code("trial"))
    work.edit("cart.py", code("trial"), code("cart"))
    work.bash("pytest", PASSED)
    first = work.commit(repo, {"tax.py": code("tax")})
    second = work.commit(repo, {"rates.py": code("rates")})
    work.save_in(sessions)
    assert [commit["leftBehind"] for commit in review(f"{first}~..{second}")["commits"]] == [["rates.py"], []]
    assert "not all committed" in perform.text("review", commits=first)
    assert "not all committed" not in perform.text("review", commits=f"{first}~..{second}")


CART, TAX, LEVY = code("cart"), code("tax"), code("levy")


def edited_twice():
    work = Work(1, "/Users/a/shop")
    work.user("add tax and a levy")
    work.edit("cart.py", CART, CART + TAX)
    work.edit("cart.py", TAX, TAX + LEVY)
    return work


def left_behind():
    return [commit["leftBehind"] for commit in review()["commits"]]


def test_a_commit_that_takes_some_of_the_edits_of_a_file(repo, sessions):
    work = edited_twice()
    work.edit("cart.py", LEVY, LEVY + code("toll"))
    work.bash("pytest", PASSED)
    for text in (TAX, TAX + LEVY, TAX + LEVY + code("toll")):
        work.commit(repo, {"cart.py": CART + text})
    work.save_in(sessions)
    assert left_behind() == [["cart.py"], ["cart.py"], []]


@pytest.mark.parametrize(
    ("command", "committed", "expected"),
    [
        ("ls", CART + TAX, ["cart.py"]),  # a person took out lines that were never in the diff
        ("ls", CART + TAX + LEVY.replace("round(", "round(\n").replace("2)", "2,\n)"), []),  # a hook formatted it
        ("sed -i s/levy/duty/g cart.py", CART + TAX + code("duty"), []),
    ],
)
def test_lines_that_are_gone_from_the_commit(repo, sessions, command, committed, expected):
    work = edited_twice()
    work.bash(command)
    work.bash("pytest", PASSED)
    repo.commit({"cart.py": committed}, work.ms + 60_000)
    work.save_in(sessions)
    assert left_behind() == [expected]
    assert ("Tests ran after" in perform.text("review", commits="main..HEAD")) is not bool(expected)


def test_a_commit_that_leaves_out_a_deletion(repo, sessions):
    work = Work(1, "/Users/a/shop")
    work.user("replace the cart")
    work.edit("cart.py", CART, CART + TAX)
    work.edit("cart.py", CART + TAX, TAX)
    work.bash("pytest", PASSED)
    work.commit(repo, {"cart.py": CART + TAX})
    work.commit(repo, {"cart.py": TAX})
    work.save_in(sessions)
    assert left_behind() == [["cart.py"], []]
