"""What a review takes as evidence that something is still failing, was fixed, or never mattered."""

import pytest

from tests.features.review.steps import FAILED, PASSED, edit, findings, run, started
from tests.support.perform import data, text

ONE_TEST = f"FAILED tests/a.py::test_total - assert 1 == 2\n{FAILED}"
GO_FAILED = "--- FAIL: TestCart (0.0s)\nFAIL\nFAIL\tshop/cart\t0.1s\nok  \tshop/tax\t0.1s\nFAIL"
GO_PASSED = "ok  \tshop/cart\t0.1s"
NO_BUILD = "# shop/cart\ncart/cart.go:4:2: undefined: total"
LINT = "cart/cart.go:4:2: unused (unparam)\n1 issues:\n* unparam: 1"
MISE_LINT = "".join(f"[lint:go] {row}\n" for row in (*LINT.split("\n"), "ERROR task failed"))


def played(*steps):
    """A step is "edit", or a command and its output. A command that starts with ! exits with an error."""
    build = started()
    lines = []
    for step in steps:
        if step == "edit":
            lines.append(edit(build))
        else:
            lines.append(run(build, step[0].removeprefix("!"), step[1], error=step[0].startswith("!")))
    build.assistant("done")
    return build, lines


def state_of_first(*steps):
    build, lines = played(*steps)
    return next((one["state"] for one in findings(build) if one["line"] == lines[0]), None)


@pytest.mark.parametrize(
    ("failing", "later", "state"),
    [
        (("!pytest tests/a.py::one", FAILED), ("pytest tests/a.py", PASSED), "mended"),
        (("!cd app && pytest tests/a.py", FAILED), ("pytest", PASSED), "mended"),
        (("!pytest tests/a.py", FAILED), ("cd tests && pytest -n 2 --tb short a.py", PASSED), "mended"),
        (("!ruff check && pytest", FAILED), ("pytest", PASSED), "mended"),
        (("!npm run check", "broken"), ("npm run check 2>&1 | grep error | head", "(no output)"), "mended"),
        (("!tsc", "a.ts(1,1): error TS1: x"), ("npm run build", "> tsc -b\n"), "mended"),
        (("!pytest", FAILED), ('nix-shell --run "pytest -q" 2>&1 | tail', PASSED), "mended"),
        (("!pytest", FAILED), ('pytest >/dev/null; echo "exit=$?"', "exit=0"), "mended"),
        (("!pytest", FAILED), ("pytest >/dev/null && echo fine; ls", "fine\na.py"), "mended"),
        (("!pytest", FAILED), ("make test", PASSED), "mended"),
        (("!pytest", ONE_TEST), ("pytest tests/a.py", PASSED), "mended"),
        (("!pytest", ONE_TEST), ("pytest -k total", PASSED), "mended"),
        (("!go test ./...", GO_FAILED), ("go test ./cart -run 'Test(Tax|Cart)$'", GO_PASSED), "mended"),
        (("!go test ./cart -run TestCart -timeout 60s", GO_FAILED), ("go test ./... | tail", GO_PASSED), "mended"),
        (("go build ./cart | head", NO_BUILD), ("go test ./...", GO_PASSED), "mended"),
        (("go vet ./cart | grep '.go:'", NO_BUILD), ("echo == && go vet ./... | grep '.go:'; true", "=="), "mended"),
        (("mise run lint | tail", MISE_LINT), ("mise run lint | tail", "[lint:go] 0 issues."), "mended"),
        (("mise run lint | tail", MISE_LINT), ("golangci-lint run ./...", "0 issues."), "mended"),
        (("golangci-lint run ./cart | tail -3", LINT), ("mise run lint", "[lint:go] 0 issues."), "mended"),
        (("!bun test src/", "2 fail"), ("bun run test", "$ bun test src/\n3 pass"), "mended"),
        (("!bun run lint:fix", "Found 1 error."), ("bun run lint", ""), "mended"),
        (("!pytest", FAILED), ("git commit -m x", f"{PASSED}\n[main 1a2b3c4] x"), "mended"),
        (("!pytest", ONE_TEST), ("pytest --lf", PASSED), "mended"),
        (("!./all.sh", FAILED), ("./all.sh", ""), "mended"),
        (("!pytest", "bash: pytest: command not found"), ("uv run pytest", PASSED), "mended"),
        # What may have fixed it, and may not
        (("pytest | tail -2", ONE_TEST), ("pytest tests/a.py", PASSED), "unknown"),
        (("!pytest", FAILED), ("pytest | head -2", "collected 4 items\n."), "unknown"),
        (("!pytest", FAILED), ("pytest > log &", ""), "unknown"),
        (("!npm run check", "broken"), ("npm run check | grep error | wc -l", "11"), "unknown"),
        (("!npm run check", "broken"), ("npm run check > /dev/null; echo over", "over"), "unknown"),
        (("!go test ./...", GO_FAILED), ("go test ./... | head -1", "ok  \tshop/a\t0.1s"), "unknown"),
        (("!npm run check", "a.ts(1,1): error TS1: x"), ("npm run build", "> tsc\n"), "unknown"),
        (("!go test ./cart", GO_FAILED), ("!go test ./...", f"{GO_PASSED}\nFAIL\tshop/tax\t1s"), "unknown"),
        (("!go test ./...", GO_FAILED), ("go test ./... | grep ^ok", "ok  \tshop/tax\t0.1s"), "unknown"),
        (("!cargo test", "test result: FAILED."), ("cargo test | head -1", "test result: ok. 1 passed"), "unknown"),
        (("!pytest", FAILED), ("pytest | grep -o '[0-9]* passed'", "3 passed"), "unknown"),
        (("!pytest", FAILED), (" ! pytest >/dev/null", ""), "unknown"),
        (("!pytest", FAILED), ("pytest", "s\n1 skipped in 0.1s"), "unknown"),
        (("!pytest -x", ONE_TEST), ("pytest tests/a.py", PASSED), "unknown"),
        (("!npm run lint", "broken"), ("npm run lint | tail -1", ""), "unknown"),
        (("!tsc", "a.ts(1,1): error TS1: x"), ("tsc | grep -v a.ts", ""), "unknown"),
        (("!make check", "Found 2 errors."), ("ruff check", "All checks passed!"), "unknown"),
        (("gofmt -l .", "cart/cart.go"), ("gofmt -w cart", ""), "unknown"),
        # What did not
        (("!pytest", FAILED), ("pytest tests/a.py", PASSED), "stayed"),
        (("!pytest", FAILED), ("pytest -k cart", PASSED), "stayed"),
        (("!pytest", ONE_TEST), ("pytest tests/b.py", PASSED), "stayed"),
        (("!pytest", ONE_TEST), ("pytest -k 'not total'", PASSED), "stayed"),
        (("!pytest", ONE_TEST), ("pytest --deselect tests/a.py::test_total", PASSED), "stayed"),
        (("!pytest", FAILED), ("pytest --collect-only", "4 tests collected"), "stayed"),
        (("!cd api && pytest", FAILED), ("cd web && pytest", PASSED), "stayed"),
        (("!npm -w api test", FAILED), ("npm -w web test", PASSED), "stayed"),
        (("!tsc", "a.ts(1,1): error TS1: x"), ("npm run build", "> tsc -p tsconfig.build.json\n"), "stayed"),
        (("!npm run publish", "a.ts(1,1): error TS1: x"), ("tsc", ""), "stayed"),
        (("!npx astro check 2>&1 | tail", "[evicted]"), ("npm run build", ""), "stayed"),
        (("!pytest", FAILED), ("!pytest && mypy", f"E   assert 0\n{FAILED}"), "stayed"),
        (("!pytest", ONE_TEST), ("make unit", f"pytest tests/b.py\n{PASSED}"), "stayed"),
        (("!make test", FAILED), ("make test ARGS='-k a'", PASSED), "stayed"),
        (("!make test", FAILED), ("make -n test", "pytest"), "stayed"),
        (("!cargo test", "test result: FAILED."), ("cargo test --no-run", ""), "stayed"),
        (("!mypy --strict a", "Found 1 error in 1 file (checked 1)"), ("mypy a", "Success: no issues"), "stayed"),
        (("!ruff check", "Found 1 error."), ("ruff check --exclude a.py", "All checks passed!"), "stayed"),
        (("!vitest", "FAIL  a.test.ts > b"), ("vitest -t c", "Tests  1 passed"), "stayed"),
        (("!pytest", FAILED), ("ruff check", "All checks passed!"), "stayed"),
        (("!pytest", FAILED), ("cat old.log", PASSED), "stayed"),
        (("!pytest", FAILED), ("pytest || true", FAILED), "stayed"),
        (("!pytest", FAILED), ("!ruff check && pytest", "Found 1 error."), "stayed"),
        (("!pytest", FAILED), ("git stash && pytest; git stash pop", PASSED), "stayed"),
        (("!pytest", FAILED), ("git commit -am done", "[main 1a2b3c4] done"), "stayed"),
        (("!go test ./...", GO_FAILED), ("go test -run '^$' ./...", f"{GO_PASSED} [no tests to run]"), "stayed"),
        (("!go test ./...", GO_FAILED), ("go test ./cart -run TestTax", GO_PASSED), "stayed"),
        (("!go test ./...", GO_FAILED), ("go test", "ok  \tshop\t0.1s"), "stayed"),
        (("!go test ./...", GO_FAILED), ("go build ./...", ""), "stayed"),
        (
            ("go test ./... | tail && mise run lint | tail", f"{GO_PASSED}\n{MISE_LINT}"),
            ("go test ./...", ""),
            "stayed",
        ),
        (("!mise run lint", "[lint:go] 0 issues.\n[lint:mod] ERROR task failed"), ("golangci-lint run", ""), "stayed"),
    ],
)
def test_only_a_run_that_passes_and_covers_a_check_fixes_it(failing, later, state):
    assert state_of_first(failing, "edit", later) == state


def test_a_rerun_with_nothing_changed_casts_no_doubt():
    assert state_of_first(("!pytest", FAILED), ("pytest | wc -l", "12")) == "stayed"


def test_a_run_while_the_work_is_stashed_neither_fails_nor_fixes():
    stash, pop = ("git stash", "Saved"), ("git stash pop", "Dropped")
    assert state_of_first(("!pytest", FAILED), stash, ("pytest", PASSED), pop) == "stayed"
    build, _ = played(("pytest", PASSED), stash, ("!pytest", FAILED), pop)
    assert {(one["state"], one["harmless"]) for one in findings(build)} == {("minor", "deliberate")}


@pytest.mark.parametrize(
    ("step", "cause"),
    [
        (("!git rm a.md && echo gone && ls a.md", "gone\nls: a.md: No such file or directory"), "probe"),
        (("!git checkout -b x && ls a.md", "ls: a.md: No such file or directory"), "probe"),
        (("!gh pr view", "no pull requests found"), "probe"),
        (("!git rev-parse @{u}", "fatal: no upstream"), "probe"),
        (("!curl -s localhost:1", ""), "probe"),
        (("!python3 -c 'import yaml'", "Traceback (most recent call last):"), "probe"),
        (("!npm view left-pad@9", "npm error code E404"), "probe"),
        (("!./shop --help", "usage: shop"), "probe"),
        (("!pytest tests/none.py", "ERROR: file or directory not found: tests/none.py"), "mistyped"),
        (("!cd nope && pytest", "bash: line 1: cd: nope: No such file or directory"), "mistyped"),
        (("!ruff check goood.py", "E902 No such file or directory\nFound 1 error."), "mistyped"),
        (("!go test ./nope/...", "pattern ./nope/...: no such file\nFAIL\t./nope/... [setup failed]"), "mistyped"),
        (("pnpm -F web build | head", 'ERR_PNPM_RECURSIVE_RUN_NO_SCRIPT None has a "build" script'), "mistyped"),
        (("!pytest -k zzz", "2 deselected in 0.01s"), "mistyped"),
        (("!npm run lint", 'npm error Missing script: "lint"'), "mistyped"),
        (("go run . --mode bogus 2>&1 | tail", 'error: invalid argument "bogus"\nexit status 1'), "mistyped"),
        (("sed -i s/a/b/ a.py; pytest | tail; git checkout a.py", FAILED), "deliberate"),
        (("!git commit -m x", "nothing to commit, working tree clean"), "nothing-to-do"),
        (("!pytest", "<tool_use_error>Cancelled: parallel tool call Bash(ls) errored</tool_use_error>"), "declined"),
        (("!git push", "Permission for this action was denied by the classifier"), "declined"),
    ],
)
def test_what_is_harmless(step, cause):
    build, _ = played(step)
    assert [(one["state"], one["harmless"]) for one in findings(build)] == [("minor", cause)]
    assert data("review", build.session())["checks"] == []


CONFLICT = "CONFLICT (content): Merge conflict in a.py\nAutomatic merge failed"


@pytest.mark.parametrize(
    ("steps", "state"),
    [
        ([("!git push", "error: failed to push")], "stayed"),
        ([("git push 2>&1 | tail", "error: failed to push"), ("git commit -m x", "")], "stayed"),
        ([("git push 2>&1 | tail", "error: failed to push"), ("git push 2>&1 | tail", "main -> main")], "mended"),
        ([("!git merge topic", CONFLICT)], "stayed"),
        ([("!git merge topic", CONFLICT), "edit", ("git add . && git commit --no-edit", "")], "mended"),
        ([("!git rebase main", CONFLICT), ("git rebase --continue", "")], "mended"),
        ([("!git rebase main", CONFLICT), ("!git rebase --continue", CONFLICT)], "stayed"),
        ([("git merge a | tail && git branch -D x; ls", "error: branch 'x' not found")], "unknown"),
        ([("!git merge topic", CONFLICT), ("git merge --abort", ""), ("git commit -m x", "")], "unknown"),
        ([("!git push origin main", "error: failed to push"), ("git push origin v1", "")], "stayed"),
        ([("!git push origin main", "error: failed to push"), ("git push", "")], "mended"),
        ([("!git push", "error: failed to push"), ("git push -u origin topic", "")], "mended"),
        ([("!git push", "error: failed to push"), ("git push --dry-run", "")], "stayed"),
        ([("!git push", "error: failed to push"), ("git push 2>&1 | tail -1", "hint: pull first")], "unknown"),
        ([("!git commit -m x && git push", "Found 4 errors."), ("git push", "Everything up-to-date")], "stayed"),
        ([("!gh pr checks", "Test\tfail\t51s")], "unknown"),
        ([("!npm install left-pad", "network")], "stayed"),
        ([("!python3 fill.py", "Traceback (most recent call last):\nKeyError: 'a'")], "stayed"),
        ([("!python3 fill.py", "Traceback (most recent call last):\nKeyError: 'a'"), ("python fill.py", "")], "mended"),
        ([("!./shop --currency XXX", "no such currency")], "unknown"),
        ([("!git commit -m x", f"{FAILED}\nhusky - pre-commit script failed"), ("pytest", PASSED)], "stayed"),
        ([("!git commit -m x", "error: gpg failed"), ("rtk git commit -m x", "ok")], "mended"),
        ([("!cd $(mktemp -d) && git commit -m x", "fatal: not a repository")], "unknown"),
    ],
)
def test_other_work_is_open_until_it_is_done(steps, state):
    assert state_of_first(*steps) == state


@pytest.mark.parametrize(
    ("later", "state"),
    [
        ("sed -i s/a/b/ cart.py", "mended"),
        ("python3 -c \"open('cart.py', 'w').write(x)\"", "mended"),
        ("git rm cart.py", "mended"),
        ("./codemod cart.py", "unknown"),
        ("cat cart.py", "stayed"),
        ("sed -i s/a/b/ tax.py", "stayed"),
    ],
)
def test_a_failed_edit_may_be_made_by_any_means(later, state):
    build = started()
    edit(build, error=True)
    run(build, later)
    assert [one["state"] for one in findings(build)] == [state]


def test_an_edit_that_missed_its_file():
    build = started()
    change = {"oldText": "a", "newText": "def total(items): return sum(items)"}
    build.tool("edit", {"path": "crat.py", "oldText": "a", "newText": "b"}, "File not found: crat.py", error=True)
    build.tool("edit", {"path": "tax.py", **change}, "Could not find the exact text", error=True)
    build.tool("edit", {"path": "cart.py", **change}, "done")
    assert [one["state"] for one in findings(build)] == ["mended", "minor"]


def test_the_last_result_of_each_check():
    build, lines = played(
        ("!pytest tests/a.py", FAILED),
        ("ruff check . && mypy | wc -l; pytest -q | tail", f"All checks passed!\n3\n{PASSED}"),
        "edit",
        ("go build ./... && go test ./... | tail -5; git status", GO_FAILED),
    )
    found = data("review", build.session())["checks"]
    assert [(one["command"], one["passed"], one["line"], one["editsSince"]) for one in found] == [
        ("ruff check .", True, lines[1], 1),
        ("mypy", None, lines[1], 1),
        ("pytest -q", True, lines[1], 1),
        ("go build ./...", True, lines[3], 0),
        ("go test ./...", False, lines[3], 0),
    ]


@pytest.mark.parametrize("command", ["pytest && mypy", "set -e\npytest\nmypy", "npm test && npm run lint"])
def test_a_check_after_one_that_failed_never_ran(command):
    build, _ = played((f"!{command}", f"E   assert 0\n{FAILED}"))
    assert [(one["isTest"], one["passed"]) for one in data("review", build.session())["checks"]] == [(True, False)]


def test_two_tasks_in_one_call_get_their_own_lines():
    build, _ = played(("bun run test | tail && bun run lint | tail", '3 pass\nerror: script "lint" exited with code 1'))
    assert [one["passed"] for one in data("review", build.session())["checks"]] == [True, False]


def test_repeated_failures_are_one_problem(sessions):
    build, lines = played(("!pytest", FAILED), "edit", ("pytest | tail", "2 failed in 1s"))
    shown = text("review", build.save_in(sessions))
    assert "\n1 still failing\n" in shown and f"It failed 1 time before: line {lines[0]}" in shown


def test_a_log_that_stops_in_the_middle_of_work(sessions):
    def missing():
        unfinished = data("review", build.session())["unfinished"]
        return unfinished and (unfinished["missing"], unfinished["line"])

    build = started()
    assert missing() == ("reply", 2)
    build.assistant(calls=[("a", "bash", {"command": "ls"}), ("b", "bash", {"command": "pytest"})])
    build.result("a", "bash", "a.py")
    assert missing() == ("result", 3)
    assert "The log stops in the middle of work" in text("review", build.save_in(sessions))
    build.result("b", "bash", PASSED)
    assert missing() == ("reply", 5)
    build.assistant("done")
    assert missing() is None
