"""Which files are one session."""

import shutil

import pytest

from pi_lsp.errors import AmbiguousError
from tests.support import system
from tests.support.build import Build
from tests.support.perform import data


def listed():
    return [one["path"] for one in data("find")["sessions"]]


def hits(pattern, **values):
    return [(hit["path"], hit["copies"]) for hit in data("search", pattern=pattern, scope="user", **values)["hits"]]


@pytest.fixture
def nightly(sessions, tmp_path):
    """By project: the path of a session with that id."""
    paths = {}
    for hour, name in enumerate(("shop", "blog")):
        (tmp_path / name).mkdir()
        build = Build(0, str(tmp_path / name), hour, id="nightly").chat(f"check the {name}")
        paths[tmp_path / name] = str(build.save_in(sessions))
    return paths


def test_one_id_in_two_projects_is_two_sessions(nightly):
    assert sorted(listed()) == sorted(path for path, _ in hits("check the")) == sorted(nightly.values())
    assert data("stats")["tokens"] == 2 * 9460


def test_the_current_project_wins_and_elsewhere_the_paths_are_listed(nightly, monkeypatch, home):
    for project, path in nightly.items():
        monkeypatch.chdir(project)
        assert data("outline", "nightly")["path"] == path
    monkeypatch.chdir(home)
    with pytest.raises(AmbiguousError) as refusal:
        data("outline", "nightly")
    assert all(path in str(refusal.value) for path in nightly.values())
    references = [one["text"] for one in data("complete", text="see #nightly")["items"]]
    assert {data("outline", reference)["path"] for reference in references} == set(nightly.values())


def test_an_id_chosen_twice_in_one_project_hides_neither(sessions):
    older, newer = (str(Build(day, hour=24 * day, id="nightly").chat("go").save_in(sessions)) for day in (1, 2))
    assert listed() == [newer, older] and data("outline", "nightly")["path"] == newer


@pytest.mark.parametrize("session_id", [None, "nightly"])
def test_a_checkpoint_never_stands_for_its_session_and_is_still_searched(session_id, sessions):
    build = Build(id=session_id).chat("water the ferns")
    live = str(build.save(sessions / "s.jsonl"))
    checkpoint = str(build.chat("a marmalade recipe").save(sessions / "s.checkpoint.1.jsonl"))
    assert listed() == [live] and data("outline", build.id)["path"] == live
    assert hits("ferns") == [(live, [])]
    assert hits("marmalade") == hits("marmalade", within=build.id) == [(checkpoint, [])]
    assert hits("marmalade", within=live) == []


def test_a_store_reached_by_two_paths_is_listed_once(sessions, tmp_path, monkeypatch):
    path = Build().chat("water the ferns").save_in(sessions)
    system.symlink(sessions / "again", path.parent)
    system.symlink(tmp_path / "link", sessions)
    shutil.copytree(path.parent, sessions / "backup")
    monkeypatch.setenv("PI_CODING_AGENT_SESSION_DIR", str(tmp_path / "link"))
    assert len(listed()) == 1 and hits("ferns") == [(listed()[0], [])]
    assert data("stats")["tokens"] == 9460


@pytest.mark.parametrize("indexed", [False, True])
def test_a_hit_belongs_to_the_session_that_said_it(indexed, sessions, cli):
    source = Build().chat("water the ferns")
    path = source.save_in(sessions)
    fork = source.forked(path).chat("and the roses")
    fork_path = str(fork.save_in(sessions))
    if indexed:
        cli("index")
    assert hits("ferns") == [(str(path), [{"session": fork.id, "path": fork_path}])]
    assert hits("roses") == [(fork_path, [])]
