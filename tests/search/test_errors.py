"""A pasted error finds the turns that printed it, and the step that overcame it."""

import pytest

from pi_lsp.activity.errors.wording import pattern_of
from pi_lsp.errors import NotFoundError
from pi_lsp.operation.typed_filters import split_filters
from tests.support.other_agents import CodexLog, process_output
from tests.support.perform import data, perform, text
from tests.support.work import Work

NO_PORT = "Error: listen EADDRINUSE: address already in use 127.0.0.1:3000"
NO_MODULE = """Traceback (most recent call last):
  File "/home/dev/shop/cart.py", line 3, in <module>
ModuleNotFoundError: No module named "yaml\""""


@pytest.fixture(params=["from the logs", "from the index"])
def ask(request):
    def hits(query="", **values):
        if request.param == "from the index":
            perform("index")
        return data("recall", query=query, **values)["hits"]

    return hits


def started(seed=0):
    work = Work(seed, hour=seed)
    work.user("Make it run")
    return work


def test_another_folder_and_other_numbers_find_the_error_before_talk_about_it(sessions, ask):
    talk = started(1)
    talk.chat("Which module reads the yaml file? Is a module named cart in the traceback of the last call?")
    talk.save_in(sessions)
    work = started()
    failed = work.bash("python cart.py", NO_MODULE, error=True)
    work.bash("pip install pyyaml", "Successfully installed pyyaml-6.0")
    fixed = work.bash("python cart.py", "total: 3")
    work.save_in(sessions)
    (hit,) = ask(NO_MODULE.replace("/home/dev/shop/cart.py", "/srv/app/main.py").replace("3", "118"))
    assert (hit["session"], hit["entry"], hit["snippet"]) == (work.id, failed, NO_MODULE.split("\n")[-1])
    assert hit["fix"]["entry"] == fixed
    assert hit["fix"]["summary"] == "Ran `pip install pyyaml`; then `python cart.py` worked"


def test_a_failing_check_is_fixed_where_the_review_says_so(sessions, ask):
    work = started()
    work.bash("go test ./...", "./cart.go:9:2: undefined: roundTotal\nFAIL\tshop [build failed]", error=True)
    work.edit("cart.go", "a", "b")
    work.bash("go test ./...", "--- FAIL: TestTax (0.00s)\nFAIL\tshop\t0.1s", error=True)
    work.edit("tax.go", "a", "b")
    work.bash("go test ./...", "ok  \tshop\t0.2s")
    path = work.save_in(sessions)
    fix = ask("internal/x/order.go:71:14: undefined: roundTotal")[0]["fix"]
    assert fix["summary"] == "Changed cart.go, tax.go; then `go test ./...` passed"
    assert fix["entry"] == data("review", session=str(path))["findings"][0]["mendedBy"]["entry"]


def test_an_error_that_a_pipe_hid_is_found_but_not_one_in_a_file_that_was_read(sessions, ask):
    reading = started(1)
    reading.bash("cat notes.txt", "zsh: no matches found: --include=*.py")
    reading.save_in(sessions)
    work = started()
    work.bash("grep -rn total . --include=*.go | head", "(eval):1: no matches found: --include=*.go")
    work.bash("grep -rn total . --include='*.go' | head", "cart.go:1:total")
    work.save_in(sessions)
    (hit,) = ask("zsh: no matches found: --include=*.ts")
    assert hit["session"] == work.id
    assert hit["fix"]["summary"] == "`grep -rn total . --include='*.go' | head` worked"


def test_an_occurrence_that_was_overcome_comes_before_a_newer_one(sessions, ask):
    older, newer = started(0), started(1)
    for work in (older, newer):
        work.bash("node server.js", NO_PORT, error=True)
    older.bash("PORT=4000 node server.js", "listening")
    newer.bash("ls", "server.js")
    for work in (older, newer):
        work.save_in(sessions)
    hits = ask(NO_PORT.replace("3000", "8080"))
    assert [(hit["session"], bool(hit["fix"])) for hit in hits] == [(older.id, True), (newer.id, False)]
    assert "No later step is seen to overcome it." in text("recall", query=NO_PORT)


def test_a_success_on_another_branch_is_no_fix(sessions, ask):
    work = started()
    start = work.leaf
    work.bash("node server.js", NO_PORT, error=True)
    work.leaf = start
    work.bash("node server.js", "listening")
    work.save_in(sessions)
    assert [hit["fix"] for hit in ask(NO_PORT)] == [None]


def test_reading_another_file_does_not_overcome_a_missing_one(sessions, ask):
    work = started()
    work.bash("cat src/shop/tax.py", "cat: src/shop/tax.py: No such file or directory", error=True)
    work.bash("cat src/shop/cart.py", "total = 1")
    found = work.bash("cat src/shop/old/tax.py", "rate = 1")
    work.save_in(sessions)
    assert ask("cat: lib/tax.py: No such file or directory")[0]["fix"]["entry"] == found


def test_another_task_of_the_same_workspace_is_no_fix(sessions, ask):
    work = started()
    work.bash("pnpm --filter web exec tsc", "src/a.ts(1,2): error TS2304: Cannot find name 'total'.", error=True)
    work.bash("pnpm --filter web exec biome format", "Formatted 3 files")
    work.save_in(sessions)
    assert ask("src/b.ts(7,1): error TS2304: Cannot find name 'total'.")[0]["fix"] is None


def test_an_error_in_a_log_is_found_and_has_no_fix(sessions, ask):
    work = started()
    shown = work.bash("tail -5 /tmp/server.log", f"starting\n[api] {NO_PORT}")
    work.bash("tail -5 /tmp/server.log", "starting")
    work.bash("sed -n 1,9p errors.js", f"// {NO_PORT}")
    work.save_in(sessions)
    assert [(hit["entry"], hit["fix"]) for hit in ask(NO_PORT)] == [(shown, None)]


def test_a_fix_that_is_appended_later_reaches_the_index(sessions):
    work = started()
    work.bash("node server.js", NO_PORT, error=True)
    work.save_in(sessions)
    perform("index")
    fixed = work.bash("PORT=4000 node server.js", "listening")
    work.save_in(sessions)
    before = data("recall", query=NO_PORT)["hits"]
    perform("index")
    assert before == data("recall", query=NO_PORT)["hits"]
    assert before[0]["fix"]["entry"] == fixed


def test_indexing_a_log_line_by_line_gives_what_one_reading_does(sessions):
    work = started()
    work.bash("pytest", "E   KeyError: 'net total'\n1 failed in 0.1s", error=True)
    fork_point = work.bash("node server.js", NO_PORT, error=True)
    work.bash("PORT=1 node server.js", "listening")
    work.bash("pytest", "1 passed in 0.1s")
    work.leaf = fork_point
    work.bash("PORT=2 node server.js", "listening")
    path = work.save_in(sessions)
    lines = path.read_bytes().splitlines(keepends=True)
    for count in range(2, len(lines) + 1):
        path.write_bytes(b"".join(lines[:count]))
        perform("index")
    queries = NO_PORT, "E   KeyError: 'net total'"
    fixes = [data("recall", query=query)["hits"][0]["fix"] for query in queries]
    assert [fix and fix["summary"] for fix in fixes] == ["`PORT=2 node server.js` worked", None]
    perform("index", rebuild=True)
    assert fixes == [data("recall", query=query)["hits"][0]["fix"] for query in queries]


def test_the_error_at_the_end_of_a_long_paste_is_found(sessions, ask):
    work = started()
    failed = work.bash("node server.js", NO_PORT, error=True)
    work.save_in(sessions)
    chatter = "\n".join(f"compiled module{letter}{other}" for letter in "abcdefgh" for other in "abcdefgh")
    assert ask(f"{chatter}\n{NO_PORT}")[0]["entry"] == failed


def test_an_unknown_error_is_not_taken_for_one_that_starts_alike(sessions, ask):
    work = started()
    work.bash("python cart.py", NO_MODULE, error=True)
    work.save_in(sessions)
    hits = ask(NO_MODULE.replace('ModuleNotFoundError: No module named "yaml"', "ZeroDivisionError: division by zero"))
    assert [hit for hit in hits if "fix" in hit] == []


def test_another_missing_program_is_only_a_similar_error(sessions, ask):
    work = started()
    work.bash("jq . a.json", "zsh: command not found: jq", error=True)
    work.save_in(sessions)
    assert [ask(f"zsh:3: command not found: {name}")[0]["sameError"] for name in ("jq", "go")] == [True, False]
    assert "similar error" in text("recall", query="zsh: command not found: go")


@pytest.mark.parametrize(
    ("printed", "pasted", "is_the_same"),
    [
        ("zsh: command not found: jq", "bash: line 3: jq: command not found", True),
        ("zsh: command not found: -100", "zsh: command not found: cargo", False),
    ],
)
def test_the_missing_name_decides_and_not_the_shell(sessions, ask, printed, pasted, is_the_same):
    work = started()
    work.bash("./run.sh", printed, error=True)
    work.save_in(sessions)
    assert ask(pasted)[0]["sameError"] is is_the_same


def test_a_try_that_prints_the_error_again_is_no_fix(sessions, ask):
    error = "fatal: ambiguous argument 'abc': unknown revision or path not in the working tree."
    work = started()
    work.bash("git log abc", error, error=True)
    work.bash("echo -n 'head: '; git log abc 2>&1 | head", f"head: {error}")
    work.save_in(sessions)
    assert ask(error)[0]["fix"] is None


def test_an_error_that_no_command_printed_is_said_to_be_new(sessions, cli):
    work = started()
    work.chat("Why does git refuse to merge them?")
    work.save_in(sessions)
    answer = cli("recall", "-", input="fatal: refusing to merge unrelated histories\n").stdout
    assert answer.startswith("No command is seen to have printed this error.")
    assert "No command" not in text("recall", query="fatal: refusing to merge", scope="user")


def test_a_fix_names_what_its_launch_turned_on_though_a_poll_got_the_result(home, ask):
    log = CodexLog()
    log.prompt("open the pull request")
    log.run("gh pr create --fill", "error connecting to api.github.com", "exited with code 1")
    log.run("gh pr create --fill", "", "running with session ID 7", sandbox_permissions="require_escalated")
    log.call("poll", "write_stdin", session_id=7)
    log.output("poll", process_output("https://github.com/a/b/pull/1"))
    path = log.save_in(home / ".codex")
    fix = ask("error connecting to api.github.com", within=str(path))[0]["fix"]
    assert fix["summary"] == "`gh pr create --fill` worked with `sandbox_permissions: require_escalated`"


def test_a_failing_run_whose_output_was_cut_has_not_got_past_the_error(sessions, ask):
    work = started()
    work.bash("bun test", "error: Cannot find package 'chalk' from 'a.ts'\n 1 fail", error=True)
    work.bash("bun test 2>&1 | tail -1", " 1 fail")
    work.save_in(sessions)
    assert ask("error: Cannot find package 'chalk' from 'b.ts'")[0]["fix"] is None


def test_an_entry_finds_the_other_occurrences_of_its_error(sessions, ask):
    earlier, now = started(0), started(1)
    earlier.bash("node server.js", NO_PORT, error=True)
    earlier.save_in(sessions)
    failed = now.bash("npm start", NO_PORT, error=True)
    fine = now.bash("ls", "server.js")
    path = now.save_in(sessions)
    assert [hit["session"] for hit in ask(like=f"{path}:{failed}")] == [earlier.id]
    with pytest.raises(NotFoundError, match="shows no error"):
        ask(like=f"{path}:{fine}")


@pytest.mark.parametrize(
    ("typed", "words", "filters"),
    [
        ("loop until:done", "loop until:done", {}),
        ("since:7d error: no branch:main here", "error: no branch:main here", {"since": "7d"}),
        ("error: bad cwd:/tmp given until:2026-06", "error: bad cwd:/tmp given ", {"until": "2026-06"}),
        ("flaky branch:main test", "flaky test", {"branch": "main"}),
    ],
)
def test_what_only_looks_like_a_filter_is_a_word(typed, words, filters):
    assert split_filters(typed, "/") == (words, filters)


@pytest.mark.parametrize(
    ("line", "pattern"),
    [
        ("(eval):1: no matches found: --include=*.go", "zsh: no matches found: …"),
        ("zsh:12: no matches found: src/**/a?.ts", "zsh: no matches found: …"),
        ("/bin/bash: line 1: jq: command not found", "bash: command not found: jq"),
        (
            "go: writing stat cache: open /Users/x/go/v1.2.info: operation not permitted",
            "open …: operation not permitted",
        ),
        ("sed: src/a/tax.py: No such file or directory", "tax.py: no such file or directory"),
        ("FileNotFoundError: [Errno 2] No such file or directory: 'a/tax.py'", "tax.py: no such file or directory"),
        (".git/hooks/pre-commit: line 3: jq: command not found", "bash: command not found: jq"),
        ("error: the key ab-Qw3rTyUiOp-9AsDfGhJkL is revoked", "error: the key … is revoked"),
        ("[lint] fatal: no upstream configured for branch 'fix-7'", "fatal: no upstream configured for branch …"),
    ],
)
def test_a_pattern_keeps_what_tells_errors_apart(line, pattern):
    assert pattern_of(line) == pattern
