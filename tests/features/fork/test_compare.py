"""Branches and forks, side by side."""

from tests.support.build import Build, records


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
