"""What a session is called."""

import pytest

from tests.support.build import Build
from tests.support.other_agents import CodexLog
from tests.support.perform import data


def titles():
    return {one["id"]: one["title"] for one in data("find")["sessions"]}


@pytest.mark.parametrize(
    ("prompts", "title"),
    [
        (["/mode", "Hi there!", "你好", "/model opus", "fix the cart"], "fix the cart"),
        (["hi", "ok"], "hi"),
        (["hi, fix the cart"], "hi, fix the cart"),
        (["/usr/bin/env is missing"], "/usr/bin/env is missing"),
        (['<skill name="release" location="/s">\nTag it.\n</skill>', "next"], "/skill:release"),
        ([], "(no prompt)"),
        (["Implement the following plan:\n\n# Round the cart once\n\n## Context\nIt is short."], "Round the cart once"),
        (["PLEASE IMPLEMENT THIS PLAN:\r\n## Plan: cart tax\r\nAdd it."], "Plan: cart tax"),
        (["Implement the following plan:\n\n## Context\n\nThe cart is short."], "Context: The cart is short."),
        (["Implement the following plan:\n1. Round once"], "1. Round once"),
        (["fix this script:\n# old comment\nls"], "fix this script: # old comment ls"),
        (["plan a trip\nto Rome"], "plan a trip to Rome"),
    ],
)
def test_a_title_is_the_first_request_that_says_something(prompts, title, sessions):
    Build().chat(*prompts).save_in(sessions)
    assert list(titles().values()) == [title]


def test_a_forks_title_tells_it_from_its_source(sessions):
    source = Build().chat("fix the cart").named("Cart")
    path = source.save_in(sessions)
    forks = [source.forked(path, seed) for seed in range(1, 5)]
    forks[1].chat("ok")
    forks[2].chat("ok", "try whole cents")
    forks[3].named("Cents")
    for fork in forks:
        fork.save_in(sessions)
    expected = ["Cart", "fork of Cart", "fork of Cart", "fork: try whole cents", "Cents"]
    assert [titles()[build.id] for build in (source, *forks)] == expected


def test_a_hit_has_the_same_title_before_and_after_indexing(sessions, cli):
    build = Build().chat("first", "a walrus")
    build.grow(600_000)
    build.named("Named in the middle").grow(1_200_000)
    build.save_in(sessions)
    before = cli.json("search", "a walrus")["hits"]
    cli("index")
    assert cli.json("search", "a walrus")["hits"] == before
    assert {hit["title"] for hit in before} == set(titles().values()) == {"Named in the middle"}


@pytest.mark.parametrize(
    ("source", "branch", "prompt", "before"),
    [
        ({"subagent": "review"}, "fix/tax", "Review the code changes against 'main'.", "fix/tax 1234567: "),
        ("exec", "main", "Review the current code changes", "1234567: "),
        ("cli", "fix/tax", "can you look at this branch?", "fix/tax: "),
        ("cli", "main", "can you look at this branch?", ""),
        ("cli", "fix/tax", "fix the cart", ""),
    ],
)
def test_a_request_about_the_changes_is_titled_with_their_branch(source, branch, prompt, before, sessions, store):
    store.switch_agents(["codex"], [])
    git = {"branch": branch, "commit_hash": "1234567890" * 4}
    CodexLog(source=source, git=git).turn(prompt, "Fine.").write(sessions / "s.jsonl")
    assert list(titles().values()) == [before + prompt]
    assert bool(data("find", query="tax")["sessions"]) == ("tax" in branch)
