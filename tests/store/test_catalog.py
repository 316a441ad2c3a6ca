"""The catalogue is a cache: no state of it changes an answer."""

import sqlite3
from contextlib import closing

import pytest

from pi_lsp.store import cache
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


@pytest.mark.parametrize("name", ["catalog", "index"])
def test_a_cache_of_another_version_is_built_anew(name, sessions, cli):
    Build().chat("a walrus").save_in(sessions)
    cli("index")
    path = cache.database_path(cache.cache_dir(), name)
    with closing(sqlite3.connect(path)) as database:
        database.executescript("PRAGMA user_version = 1; CREATE TABLE stale (text)")
    assert len(cli.json("search", "walrus")["hits"]) == 2
    cli("index")
    with closing(sqlite3.connect(path)) as database:
        assert database.execute("PRAGMA user_version").fetchone() == (cache.CACHE_VERSION,)
        assert not database.execute("SELECT * FROM sqlite_master WHERE name = 'stale'").fetchall()
