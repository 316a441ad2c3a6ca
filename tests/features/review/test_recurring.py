"""`review --recurring` groups the errors of many sessions."""

import pytest

from pi_lsp.errors import UsageError
from tests.support.perform import data, perform, text
from tests.support.work import Work

NO_CACHE = "open /home/dev/.cache/go-build/{0}/{0}-d: operation not permitted\nFAIL\tshop [setup failed]"


@pytest.fixture(params=["from the logs", "from the index"])
def groups(request):
    def recurring(**values):
        if request.param == "from the index":
            perform("index")
        return data("review", recurring=True, **values)["groups"]

    return recurring


def session(sessions, number, *moves):
    work = Work(number, hour=24 * number)
    work.user("Go on")
    for move in moves:
        move(work)
    work.assistant("Done.")
    work.path = work.save_in(sessions)
    return work


def glob(work):
    work.bash(f"grep -rn total src{len(work.lines)}/*.go | head", f"zsh:1: no matches found: src{len(work.lines)}/*.go")


def sandbox(work):
    work.bash("go test ./...", NO_CACHE.format(work.id[-2:]), error=True)
    work.bash("GOCACHE=/tmp/go go test ./...", "--- FAIL: TestTax (0.00s)\nFAIL\tshop\t0.1s", error=True)


def ordinary(work):
    work.bash("pytest", "E   AssertionError: totals differ\nerror: the test logs this\n1 failed in 0.1s", error=True)
    work.bash("tsc", "src/a.ts(1,2): error TS2304: Cannot find name 'total'.", error=True)
    work.bash("grep -r nothing .", "", error=True)
    work.bash("ls vendor", "ls: vendor: No such file or directory", error=True)
    work.bash("rm -r build", "The user doesn't want to proceed with this tool use.", error=True)


def test_groups_come_by_their_sessions_and_leave_out_ordinary_failures(sessions, groups):
    first = session(sessions, 0, glob, ordinary)
    second = session(sessions, 1, sandbox, sandbox, sandbox, glob, ordinary)
    third = session(sessions, 2, glob, sandbox, ordinary)
    globs, cache = groups()
    assert (globs["summary"], globs["sessions"], globs["count"], globs["fix"]) == (
        "zsh: no matches found: …",
        3,
        3,
        None,
    )
    assert [place["session"] for place in globs["places"]] == [third.id, second.id, first.id]
    assert (cache["summary"], cache["sessions"], cache["count"]) == ("open …: operation not permitted", 2, 4)
    assert cache["fix"]["summary"] == "`GOCACHE=/tmp/go go test ./...` got past it"
    assert [group["summary"] for group in groups(limit=1)] == [globs["summary"]]


def test_the_cost_is_that_of_the_requests_that_made_the_calls(sessions, groups):
    works = [Work(number, hour=number) for number in range(2)]
    for work in works:
        glob(work)
        work.save_in(sessions)
    (group,) = groups()
    assert group["tokens"] == data("stats")["tokens"] > 0


def test_missing_files_are_one_group_unless_one_recurs_itself(sessions, groups):
    for number, name in enumerate(("a.py", "b.py", "NOTES.md", "NOTES.md")):
        session(
            sessions, number, lambda work, name=name: work.tool("read", {"path": name}, "File does not exist.", True)
        )
    assert {group["summary"] for group in groups()} == {
        f"{name}: no such file or directory" for name in ("…", "NOTES.md")
    }


def test_a_forks_copy_is_not_a_recurrence(sessions, groups):
    source = session(sessions, 0, glob)
    source.forked(source.path).chat("Again").save_in(sessions)
    assert groups() == []


def test_filters_choose_the_occurrences(sessions, groups):
    for number in range(3):
        session(sessions, number, glob)
    second_day = groups()[0]["places"][1]["time"]
    assert [group["sessions"] for group in groups(since=second_day)] == [2]
    assert groups(cwd="/elsewhere") == []


def test_an_error_seems_over_only_after_many_sessions_without_it(sessions, groups):
    for number in range(4):
        session(sessions, number, glob)
    session(sessions, 4)
    assert [(group["stillHappens"], group["sessionsSince"]) for group in groups()] == [(True, 1)]
    for number in range(5, 12):
        session(sessions, number)
    assert [(group["stillHappens"], group["sessionsSince"]) for group in groups()] == [(False, 8)]


def test_a_note_quotes_the_record_without_its_credentials(sessions):
    token = "ghp_" + "a1B2c3D4e5" * 3 + "f6G7h8"

    def publish(work):
        work.bash(f"GH_TOKEN={token} timeout 9 gh api user", "zsh: command not found: timeout", error=True)
        work.bash(f"GH_TOKEN={token} gh api user", "{}")

    for number in range(2):
        session(sessions, number, publish)
    note = text("review", recurring=True, notes=True)
    assert note.startswith("- Seen in 2 sessions: `zsh: command not found: timeout`, for example from `GH_TOKEN=")
    assert note.endswith(" gh api user` worked.")
    assert token[8:] not in note
    assert token in text("review", recurring=True)


def test_it_takes_no_session(sessions):
    with pytest.raises(UsageError, match="many sessions"):
        perform("review", recurring=True, session="last")
