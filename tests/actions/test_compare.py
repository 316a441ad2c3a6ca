"""Branches and forks, side by side."""

from tests.support.build import records


def test_compare_branches_and_forks_from_where_they_part(example, cli):
    diff = cli.json("compare", example)["diff"]
    assert "\n-Switch everything to whole cents." in diff and "\n+Keep the floats" in diff and "three mugs" not in diff
    forked = cli.json("fork", example, "T002")["path"]
    sides = cli.json("compare", forked)
    assert (sides["left"]["entries"][0], sides["right"]["entries"]) == (records(example)[28]["id"], [])


def test_a_subagent_is_not_compared_as_a_fork(family_store, cli):
    assert "it is no fork" in cli("compare", "3d776476", status=1).stderr
