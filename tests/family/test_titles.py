"""What a session is called."""

import pytest

from tests.support.build import Build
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
