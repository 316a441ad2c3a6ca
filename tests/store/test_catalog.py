"""The catalogue is a cache: no state of it changes an answer."""

import pytest

from tests.support.build import Build


@pytest.fixture
def catalog(sessions, tmp_path, cli):
    Build().chat("a walrus").save(sessions / "s.jsonl")
    cli("index")
    (path,) = (tmp_path / "cache").glob("catalog*")
    return path


def titles(cli, *words):
    return [one["title"] for one in cli.json("find", *words)["sessions"]]


@pytest.mark.parametrize("damage", [lambda _: b"", lambda _: b"junk" * 999, lambda whole: whole[: len(whole) // 2]])
def test_a_damaged_one_is_rebuilt(damage, catalog, cli):
    catalog.write_bytes(damage(catalog.read_bytes()))
    assert titles(cli, "walrus") == ["a walrus"]
    cli("index")
    assert b"a walrus" in catalog.read_bytes()


@pytest.mark.usefixtures("catalog")
def test_it_follows_appends_rewrites_and_deletions(sessions, cli):
    Build().chat("a walrus", "a pelican").named("Zoo").save(sessions / "s.jsonl")
    assert titles(cli, "pelican") == ["Zoo"]
    Build().chat("a badger").save(sessions / "s.jsonl")
    assert (titles(cli, "walrus"), titles(cli, "badger")) == ([], ["a badger"])
    (sessions / "s.jsonl").unlink()
    assert titles(cli) == []


def test_a_prompt_glued_to_a_result_is_found(sessions, cli):
    build = Build().chat("first")
    build.tool("bash", {})
    build.lines[-1] = build.lines[-1].rstrip()
    build.chat("a pelican").save_in(sessions)
    assert titles(cli, "pelican") == ["first"]
