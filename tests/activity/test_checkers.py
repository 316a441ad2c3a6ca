"""Which commands that exit with 0 have failed, by what they print. The outputs are made up, in each tool's style."""

import pytest

from pi_lsp.activity.findings.findings import Findings
from pi_lsp.activity.findings.outcomes import FindingKind
from pi_lsp.activity.shell.following import commands_in
from tests.support.build import Build

FAILED = "==== 1 failed, 3 passed in 0.12s ===="
PASSED = "==== 4 passed in 0.10s ===="


def quoted(command, output):
    """The line that shows a hidden failure, if there is one."""
    build = Build()
    build.tool("bash", {"command": command}, output)
    session = build.session()
    if Findings(session).outcome(session.leaf).problem is not FindingKind.HIDDEN_FAILURE:
        return None
    outcome = Findings(session).outcome(session.leaf)
    return next((check.lines[-1] for check in outcome.failed_checks), outcome.failures[0].line)


@pytest.mark.parametrize(
    ("command", "failing", "passing"),
    [
        ("pytest -q", "2 failed, 8 passed, 1 warning in 1.02s", "10 passed, 2 xfailed in 1.0s"),
        ("python -m pytest", "=== 1 error in 0.2s ===", "=== 3 passed, 0 failed in 0.2s ==="),
        ("pytest", "FAILED tests/test_a.py::test_b - assert 1 == 2", "tests/test_a.py::test_failed_login PASSED"),
        ("python3 -m unittest", "FAILED (failures=2)", "OK (skipped=1)"),
        ("npx vitest run", "Tests  2 failed | 5 passed (7)", "Tests  7 passed (7)"),
        ("yarn jest", "Tests:       1 failed, 4 passed, 5 total", "Tests:       5 passed, 5 total"),
        ("npx mocha", "2 failing", "7 passing (12ms)"),
        ("node --test", "# fail 2", "# fail 0"),
        ("node --import tsx --test a.ts", "\u2139 fail 1", "\u2139 fail 0"),
        ("bun test", "3 fail", "0 fail"),
        ("deno test", "FAILED | 1 passed | 1 failed (9ms)", "ok | 2 passed | 0 failed (9ms)"),
        ("cargo test", "test result: FAILED. 3 passed; 1 failed", "test result: ok. 4 passed; 0 failed"),
        ("cargo build", "error[E0308]: mismatched types", "warning: unused variable: `error`"),
        ("cargo clippy", "error: could not compile `shop` due to 2 previous errors", "Compiling thiserror v1.0.0"),
        ("go test ./...", "FAIL\tshop/cart\t0.004s", "ok  \tshop/errors\t0.004s"),
        ("go test -v", "--- FAIL: TestCart (0.00s)", "--- PASS: TestFail (0.00s)"),
        ("go vet ./...", "./cart.go:4:2: undefined: total", ""),
        ("npx tsc", "src/a (1).ts(3,8): error TS2304: Cannot find name 'x'.", "Found 0 errors. Watching for changes."),
        ("tsgo --pretty", "src/a.ts:3:8 - error TS2304: Cannot find name 'x'.", ""),
        ("npx eslint .", "✖ 3 problems (2 errors, 1 warning)", "✖ 1 problem (0 errors, 1 warning)"),
        ("biome check", "Found 4 errors.", "Found 4 warnings."),
        ("ruff check --fix", "Found 3 errors (1 fixed, 2 remaining).", "Found 3 errors (3 fixed, 0 remaining)."),
        ("uv run mypy .", "Found 2 errors in 1 file (checked 9 source files)", "Success: no issues found in 9 files"),
        ("pyright", "2 errors, 0 warnings, 0 informations", "0 errors, 2 warnings, 0 informations"),
        ("gcc -c a.c", "a.c:3:5: error: expected ';'", "a.c:3:5: warning: unused variable 'error'"),
        ("clang++ a.cc", "1 warning and 2 errors generated.", "1 warning generated."),
        ("make -j4", "make: *** [Makefile:4: all] Error 1", "make: Nothing to be done for 'all'."),
        ("mvn -q test", "[ERROR] Tests run: 5, Failures: 0, Errors: 1", "[INFO] Tests run: 5, Failures: 0, Errors: 0"),
        ("./gradlew build", "BUILD FAILED in 3s", "BUILD SUCCESSFUL in 3s"),
        ("dotnet build", "2 Error(s)", "0 Error(s)"),
        ("dotnet test", "Failed!  - Failed:     1, Passed:     4", "Passed!  - Failed:     0, Passed:     5"),
        ("bundle exec rspec", "5 examples, 1 failure", "5 examples, 0 failures"),
        ("vendor/bin/phpunit", "Tests: 4, Assertions: 6, Failures: 1.", "OK (4 tests, 6 assertions)"),
        ("npm run check", "npm error command failed", "npm warn deprecated error-ex@1.0.0"),
        ("pnpm -r build", "ELIFECYCLE  Command failed with exit code 2.", "Done in 2s"),
        ("npx turbo run test", "web:test: Tests  1 failed (1)", "web:test: Tests  1 passed (1)"),
        ("./scripts/everything", FAILED, PASSED),
        ("python3 check_cart.py", "FAIL total: expected 3, got 2", "ok total"),
        ("python3 migrate.py", "KeyError: 'price'", "migrated 3 rows, 0 errors"),
    ],
)
def test_a_tools_verdict(command, failing, passing):
    piped = f"cd app && {command} 2>&1 | tail -20"
    assert quoted(piped, f"working\n  {failing}\n\n") == failing
    assert quoted(piped, f"\x1b[31m{failing[:4]}\x1b[1m{failing[4:]}\x1b[0m\r\n") == failing
    assert quoted(piped, f"working\n  {passing}\n\n") is None


@pytest.mark.parametrize(
    "command",
    [
        "pytest || true",
        "pytest; echo done",
        "pytest > /tmp/out.log 2>&1; tail -5 /tmp/out.log",
        "pytest 2>&1 | tee out.log >/dev/null; grep failed out.log",
        "(cd app && timeout 60 pytest) 2>&1 | grep -E 'passed|failed'",
        "bash -lc 'pytest -q | tail -3'",
        "cat > test_a.py <<'EOF'\ndef test(): assert 0\nEOF\npytest | tail -1",
        "sed -i s/a/b/ cart.py && pytest | tail -1",
        "git diff --stat; pytest | tail -1",
        "docker compose exec web pytest | tail",
        "./all.sh",
    ],
)
def test_ways_to_lose_an_exit_status(command):
    assert quoted(command, FAILED) == FAILED


@pytest.mark.parametrize(
    "command",
    [
        "cat ci.log",
        "cd logs && tail -20 pytest.log | grep failed",
        "tail -5 < old.txt",
        "grep -rh 'failed' tests/",
        "git log -1 --format=%b",
        "git -C app --no-pager show HEAD:notes.txt",
        f"echo '{FAILED}'",
        f"cat <<EOF\npytest\n{FAILED}\nEOF",
        "gh run view 12 --log-failed | tail",
        "docker logs ci | tail",
        "python3 -c \"print(open('old').read())\"",
        "python3 summarise.py old.log",
        "pytest --version; cat ci.log",
        "pytest -q && cat ci.log",
        "npx tsc; tail -1 ci.log",
        "sleep 30; tail -1 run.out  # pytest",
        "for f in *.txt; do tail -1 $f; done",
    ],
)
def test_old_text_is_no_failure(command):
    assert quoted(command, FAILED) is None


@pytest.mark.parametrize(
    ("command", "output"),
    [
        ("tail -1 old.log; pytest | tail -1", f"{FAILED}\n{PASSED}"),
        ("pytest | tail -1; tail -1 old.log", f"{PASSED}\n{FAILED}"),
        ("pytest | tail -1; sed -i s/a/b/ a.py; pytest | tail -1", f"{FAILED}\n{PASSED}"),
        ("pytest -s | tail", f"Traceback (most recent call last):\nValueError: expected\n{PASSED}"),
        ("npm test | tail", "✓ reports 2 failed logins\n✓ prints error TS2304: in red\n3 passing"),
        ("python3 serve.py", "ValueError: logged, and handled"),
    ],
)
def test_a_pass_among_alarming_lines(command, output):
    assert quoted(command, output) is None


def test_the_most_telling_line_is_quoted():
    fault = "a.ts(1,1): error TS2304: Cannot find name 'x'."
    assert quoted("npm run build | tail", f"{fault}\nnpm error code 2\nnpm error path /app") == fault
    assert quoted("tsc | head; pytest | tail -1", f"{fault}\n{PASSED}") == fault


@pytest.mark.parametrize("unit", ["1 a, ", "a:1", "(", '"', "\\", "A=b ", "-x ", " ", "=", "'a", "a.", "<<A "])
def test_long_repetitive_text_is_read_to_its_end(unit):
    assert quoted(f"npm test | tail; true {unit * 20_000}", f"{unit * 20_000}\n{FAILED}") == FAILED
    assert quoted("npm test | tail", f"{unit * 100}\n" * 300 + FAILED) == FAILED


def test_the_programs_of_a_command():
    programs = commands_in("cd a && X='1 2' nice uv run pytest -k 'b; c' 2>err >out |& tail -3; cd ../d\nls")
    assert [(one.words, one.folder, one.after, one.output_file) for one in programs] == [
        (("pytest", "-k", "b; c"), "a", "|", "out"),
        (("tail", "-3"), "a", ";", ""),
        (("ls",), "d", "", ""),
    ]


@pytest.mark.parametrize(
    ("command", "output", "is_a_failure"),
    [
        ("pytest -q none.py 2>&1 | tail -3", "ERROR: file or directory not found: none.py", True),
        ("pytest | head -12", "F.\n======= FAILURES =======", True),
        ("ruff check | head -3", "I001 [*] Import block is un-sorted or un-formatted\n --> a.py:1:1\n  |", True),
        ('while read l; do echo "$l"; done < old.log', FAILED, False),
    ],
)
def test_the_start_of_a_failure_counts_too(command, output, is_a_failure):
    assert bool(quoted(command, output)) is is_a_failure


@pytest.mark.parametrize(
    ("output", "passed"), [("(no output)", True), ("F821 Undefined name\n --> a.py:1:1\n  |", None)]
)
def test_a_run_that_head_may_have_cut_has_not_passed(output, passed):
    build = Build()
    build.tool("bash", {"command": "ruff check | head -3"}, output)
    session = build.session()
    assert Findings(session).outcome(session.leaf).checks[0].passed is passed
