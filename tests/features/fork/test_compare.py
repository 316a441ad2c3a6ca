"""Branches and forks, side by side."""

import pytest

from tests.support.build import Build, records
from tests.support.work import Work


def test_compare_branches_and_forks_from_where_they_part(example, cli):
    diff = cli.json("compare", example)["diff"]
    assert "\n-Switch everything to whole cents." in diff and "\n+Keep the floats" in diff and "three mugs" not in diff
    forked = cli.json("fork", example, "T002")["path"]
    sides = cli.json("compare", forked)
    assert (sides["left"]["entries"][0], sides["right"]["entries"]) == (records(example)[28]["id"], [])


def test_a_subagent_is_not_compared_as_a_fork(family_store, cli):
    assert "it is no fork" in cli("compare", "3d776476", status=1).stderr


def test_two_different_edits_of_one_file_differ(example, cli):
    diff = cli.json("compare", example)["diff"]
    assert "\n-+    return sum(cents" in diff and "\n++    subtotal = sum(price" in diff


def test_outputs_that_differ_only_far_down_differ_and_other_branches_are_named(tmp_path, cli):
    build = Build()
    start = build.user("run it")
    ends = []
    for verdict in ("first", "wrong", "right"):
        build.leaf = start
        ends.append(build.tool("bash", {"command": "make"}, "noise\n" * 500 + verdict)[1])
    path = build.save(tmp_path / "s.jsonl")
    assert cli.json("compare", path)["diff"].count("checksum") == 2
    assert cli.json("compare", path)["others"] == ends[:1] and ends[0] in cli("compare", path).stderr


@pytest.fixture
def attempts(sessions):
    """A session that went on after its second turn, and two retries of that turn."""
    parent = Work().chat("look around")
    forks = [Work(seed) for seed in (1, 2)]
    for fork in forks:
        fork.lines = parent.forked(sessions / parent.name, seed=forks.index(fork) + 1).lines
        fork.leaf, fork.ms = parent.leaf, parent.ms
    for work, rate, result in zip((parent, *forks), (5, 7, 9), ("1 failed", "1 failed", "3 passed"), strict=True):
        work.user(f"set the rate to {rate}")
        work.write("rate.py", "RATE = 0\n")
        work.edit("rate.py", "0", str(rate))
        work.bash("pytest", f"{result} in 0.1s", error="failed" in result)
    parent.chat(*(f"later topic {number}" for number in range(50)))
    return [work.save(sessions / work.name) for work in (parent, *forks)]


def test_two_retries_side_by_side(attempts, cli):
    sides = cli.json("compare", *attempts[1:])
    for side, rate, passed in ((sides["left"], 7, False), (sides["right"], 9, True)):
        assert side["prompts"] == [f"set the rate to {rate}"] and side["seconds"] > 0 and side["cost"] > 0
        assert f"+RATE = {rate}\n" in side["patch"] and "RATE = 0" not in side["patch"]
        assert [check["passed"] for check in side["checks"]] == [passed]
    assert "look around" not in cli("compare", *attempts[1:]).stdout


def test_the_parents_later_turns_are_left_out(attempts, cli):
    parent, fork, _ = attempts
    for arguments in ([fork], [parent, fork], [fork, parent]):
        printed = cli("compare", *arguments).stdout
        assert "later topic" not in printed and "50 later turns" in printed and "set the rate to 5" in printed
    assert "later topic 49" in cli("compare", fork, "--all").stdout


def test_what_cannot_be_compared(attempts, cli):
    assert "no entry of session" in cli("compare", attempts[0], "nothing", status=1).stderr
    assert "the same session" in cli("compare", attempts[0], attempts[0], status=2).stderr


def test_an_edit_of_unknown_size_is_still_a_change(sessions, cli):
    paths = []
    for seed in (1, 2):
        work = Work(seed)
        work.user("set the rate")
        work.edit("rate.py", "RATE = 0", f"RATE = {seed}")
        paths.append(work.save_in(sessions))
    printed = cli("compare", *paths).stdout
    assert printed.count("1 file edited, size unknown") == 2 and "+0" not in printed
