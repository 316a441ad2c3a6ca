"""The findings of a review, what became of each, and from where each is retried."""

import os
import shlex
from collections import Counter
from pathlib import Path

import pytest

from pi_lsp.session.fork import obstacles
from tests.features.review.steps import FAILED, PASSED, edit, findings, run, started, told
from tests.support import tools
from tests.support.build import copied, random_session
from tests.support.perform import data, text


def test_what_stayed_leads_and_a_mended_failure_names_its_run():
    build = started()
    mended = run(build, "pytest | tail -1", FAILED)
    edit(build)
    stayed = run(build, "mypy . | tail -1", "Found 1 error in 1 file (checked 2 source files)")
    mender = run(build, "uv run pytest -q", PASSED)
    first, second = findings(build)
    assert (first["kind"], first["line"], first["state"], first["mendedBy"]) == (
        "hidden-failure",
        stayed,
        "stayed",
        None,
    )
    assert (second["line"], second["state"], second["mendedBy"]["line"]) == (mended, "mended", mender)
    assert (second["summary"], second["retry"]["line"]) == (f"pytest | tail -1 → {FAILED}", mended - 2)


def test_a_failed_edit_is_mended_only_in_its_own_file():
    build = started()
    first, second = edit(build, "a.py", error=True), edit(build, "b.py", error=True)
    edit(build, "/home/dev/shop/a.py")
    assert told(build) == [("failure", second, "stayed"), ("failure", first, "mended")]


def test_a_search_without_a_match_is_minor_and_fails_no_check():
    build = started()
    search = run(build, "grep -rn total src", "Command exited with code 1", error=True)
    check = run(build, "npm run check | grep error", "(no output)\n\nCommand exited with code 1", error=True)
    assert told(build) == [("failure", search, "minor"), ("failure", check, "minor")]


def test_an_error_after_passing_tests_is_not_theirs():
    build = started()
    line = run(build, "pytest && git push", f"{PASSED}\nfatal: no remote\n\nCommand exited with code 128", error=True)
    assert told(build) == [("failure", line, "stayed")]


def test_interruptions_are_no_failures_anywhere(sessions):
    build = started()
    build.assistant(calls=[("a", "bash", {"command": "pytest"}), ("b", "read", {"path": "a.py"})])
    build.result("a", "bash", f"{FAILED}\n\nCommand aborted", error=True)
    build.result("b", "read", "Operation aborted", error=True)
    build.assistant(stop="aborted")
    build.user("go on")
    build.tool("edit", {"path": "a.py"}, "Skipped due to queued user message.", error=True)
    build.message("bashExecution", command="sleep 9", output="", exitCode=130, cancelled=True)
    build.user("and again")
    build.message("bashExecution", command="sleep 9", output="", cancelled=True)
    assert [(one["kind"], one["lines"]) for one in findings(build)] == [
        ("interrupted", [4, 5, 6]),
        ("interrupted", [9]),
        ("interrupted", [10]),
        ("interrupted", [12]),
    ]
    path = build.save_in(sessions)
    shown = text("outline", path) + text("expand", path, turn="T000-T002") + text("stats", path)
    assert "interrupted" in shown
    assert "✗" not in shown and "failure" not in shown


def test_a_providers_error_is_mended_by_the_next_reply():
    build = started()
    build.message("assistant", content=[], stopReason="error", errorMessage="529 overloaded")
    build.assistant("here")
    build.assistant("and th", stop="length")
    assert [(one["kind"], one["summary"], one["state"]) for one in findings(build)] == [
        ("provider-error", "cut off at the output limit", "stayed"),
        ("provider-error", "529 overloaded", "mended"),
    ]


def test_a_loop_is_one_finding():
    build = started()
    lines = []
    for attempt in range(4):
        lines.append(run(build, "pytest | tail -1", f"1 failed in {attempt * 7}.5s"))
        edit(build)
    run(build, "pytest | tail -1", PASSED)
    (loop,) = findings(build)
    assert (loop["kind"], loop["line"], loop["lines"], loop["state"]) == ("loop", lines[0], lines, "mended")
    assert "4 times" in loop["summary"]


def test_a_success_loops_only_while_nothing_new_is_tried():
    build = started()
    for _ in range(3):
        edit(build)
        run(build, "npm run build", "built")
    build.user("wait for it")
    for answer in ("10%", "50%", "90%"):
        run(build, "curl localhost/status", answer)
    build.user("look")
    for _ in range(3):
        build.tool("read", {"path": "cart.py"}, "the same")
    assert [(one["kind"], one["turn"]) for one in findings(build)] == [("loop", "T002")]


def test_a_turn_is_unchecked_by_its_last_check():
    build = started()
    run(build, "pytest", PASSED)
    first_edit = edit(build)
    build.assistant("done")
    build.user("only an edit")
    edit(build)
    build.user("edit, then check")
    edit(build)
    run(build, "pytest", PASSED)
    build.user("break it")
    check = run(build, "pytest | tail", FAILED)
    build.assistant("all good")
    unchecked = [one for one in findings(build) if one["kind"] == "unchecked"]
    assert [(one["turn"], one["state"], one["retry"]["line"]) for one in unchecked] == [
        ("T003", "stayed", check - 2),
        ("T000", "mended", first_edit - 2),
    ]


def test_findings_follow_a_branch():
    build = started()
    line = run(build, "pytest | tail", FAILED)
    fork = build.leaf
    build.user("abandoned")
    run(build, "pytest | tail", PASSED)
    lost = run(build, "deploy", "denied", error=True)
    abandoned, build.leaf = build.leaf, fork
    build.chat("something else")
    assert told(build) == [("hidden-failure", line, "stayed"), ("unchecked", line, "stayed")]
    assert told(build, turns=abandoned) == [("failure", lost, "stayed")]
    assert told(build, turns="T001") == []


def test_the_users_commands_and_nested_calls():
    build = started()
    build.message("bashExecution", command="pytest | tail", output=FAILED, exitCode=0)
    build.user("by script")
    for status, output in (("ok", FAILED), ("error", "caught")):
        calls = [{"id": "n", "name": "bash", "arguments": {"command": "npm test | tail"}, "status": status}]
        build.tool("codemode", {"code": status}, output, nestedCalls={"calls": calls})
    build.tool("read", {"path": "ci.log"}, FAILED)
    hidden = [one["summary"] for one in findings(build) if one["kind"] == "hidden-failure"]
    assert hidden == [
        f"!pytest | tail → {FAILED}",
        f"codemode ok → {FAILED}",
        "codemode error → a nested call failed: npm test | tail",
    ]


def test_the_settings_extend_the_table(cli, sessions):
    build = started()
    line = run(build, "proofread docs | tail", "2 pages are BROKEN")
    run(build, "proofread docs | tail", "all fine")
    path = build.save_in(sessions)
    assert cli.json("review", path)["findings"] == []
    settings = "[checks.proofread]\ncommand = 'proofread'\nfails = '(?i)are broken'\n[checks.other]\nfails = '('\n"
    Path(os.environ["PI_LSP_CONFIG"]).write_text(settings)
    assert [(one["line"], one["state"]) for one in cli.json("review", path)["findings"]] == [(line, "mended")]
    assert "`checks.other.fails` is not a regular expression" in cli("review", path).stderr
    assert "✗ 1 hidden failure" in cli("outline", path).stdout


def test_the_printed_retry_works(cli, sessions):
    build = started()
    run(build, "pytest | tail", FAILED)
    printed = cli("review", build.save_in(sessions)).stdout
    command = next(row for row in printed.split("\n") if "retry: pi-lsp " in row).partition("pi-lsp ")[2]
    assert len(copied(cli(*shlex.split(command)).stdout.strip())) == 1


@pytest.mark.parametrize("seed", range(60))
def test_fork_accepts_every_retry_point(seed):
    session = random_session(seed, steps=60).session()
    for finding in data("review", session)["findings"]:
        if retry := finding["retry"]:
            assert retry["line"] < finding["line"]
            assert obstacles(session, session.at_address(retry["entry"])) == []


def test_damage_moves_a_retry_back_and_says_so(sessions):
    build = started()
    build.assistant("in C:@q")
    build.lines[-1] = build.lines[-1].replace(b"@", b"\\")
    build.user("now test")
    run(build, "pytest | tail", FAILED)
    path = build.save_in(sessions)
    first = data("review", path)["findings"][0]
    assert (first["retry"]["line"], first["retryAnyway"]["line"]) == (2, 4)
    assert f"(line 2, before damage; or {first['retryAnyway']['entry']} --anyway)" in text("review", path)


def test_a_preview_shows_the_verdict(sessions):
    build = started()
    run(build, "pytest | tail -99", "collecting\n" * 90 + f"{FAILED}\n" + "a warning\n" * 5)
    run(build, "./deploy", "uploading\n" * 90 + "now live")
    path = build.save_in(sessions)
    for shown in (text("show", path, trace=True), text("expand", path, turn="T000"), text("detail", path, turns="T0")):
        assert FAILED in shown and "hidden failure" in shown and "now live" in shown


def test_a_real_session():
    found = data("review", tools.others_sample("public/large-session.jsonl"))["findings"]
    hidden = sorted(one["line"] for one in found if one["kind"] == "hidden-failure")
    assert hidden == [66, 116, 128, 158, 160, 188, 194, 204, 575, 577, 1012, 1018]
    kinds = Counter(one["kind"] for one in found)
    assert (kinds["interrupted"], kinds["provider-error"], kinds["loop"]) == (21, 1, 0)
    assert [one["line"] for one in found[:3]] == [1008, 1012, 1018]
