"""Which files are one session."""

import shutil

import pytest

from pi_lsp.errors import AmbiguousError
from pi_lsp.store import Store
from tests.support import system
from tests.support.build import Build, load
from tests.support.other_agents import START, ClaudeLog, CodexLog, fork_of, uuid7
from tests.support.perform import data
from tests.support.synth import START_MS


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


def moved(build, session_id=None):
    """The same entries under another header, to go on with."""
    copy = Build(7, "/home/dev/elsewhere", hour=24, id=session_id or build.id)
    copy.lines += build.lines[1:]
    copy.leaf = build.leaf
    return copy


@pytest.mark.parametrize("indexed", [False, True])
@pytest.mark.parametrize(("first_id", "second_id"), [(None, None), ("nightly", "nightly"), (None, "another")])
def test_shared_entries_count_once_whatever_the_headers_say(first_id, second_id, indexed, sessions, cli):
    build = Build(id=first_id).chat("water the ferns")
    build.save_in(sessions)
    later = str(moved(build, second_id).chat("and the roses").save_in(sessions))
    if indexed:
        cli("index")
    assert listed()[0] == later and len(listed()) == (1 if first_id == second_id else 2)
    assert data("stats")["tokens"] == 2 * 9460
    assert len(hits("ferns")) == len(data("recall", query="ferns")["hits"]) == 1


@pytest.mark.parametrize("deleted", [[1], [0], [0, 1], [1, 2]])
def test_forks_count_once_after_those_between_them_are_deleted(deleted, sessions):
    build = Build().chat("water the ferns")
    paths = [build.save_in(sessions)]
    for seed in (1, 2, 3):
        build = build.forked(paths[-1], seed).chat(f"step {seed}")
        paths.append(build.save_in(sessions))
    for position in deleted:
        paths[position].unlink()
    assert data("stats")["tokens"] == 4 * 9460
    assert [path for path, _ in hits("ferns")] == [next(str(path) for path in paths if path.exists())]


def test_a_copy_that_starts_at_a_compaction_is_known_by_what_it_shares(sessions):
    source = ClaudeLog().turn("water the ferns", "Done.")
    start = source.line
    source.add("system", parent=None, subtype="compact_boundary")
    source.user("We watered.", isCompactSummary=True)
    path = source.turn("and the roses", "Done.").write(sessions / f"{source.id}.jsonl")
    copy = ClaudeLog(source.id.replace("0001", "0002"), start=source.now + 60)
    copy.records, copy.tip = [one | {"sessionId": copy.id} for one in source.records[start:]], source.tip
    copy.turn("and the lawn", "Done.").write(sessions / f"{copy.id}.jsonl")
    Store().switch_agents(["claude-code"], [])
    assert data("stats")["tokens"] == 3 * 1130
    assert [found for found, _ in hits("roses")] == [str(path)]


@pytest.mark.parametrize("hour", [0, 1])
def test_strangers_with_the_same_entry_ids_are_not_copies(hour, sessions):
    Build(id="one").chat("water the ferns").save_in(sessions)
    Build(id="two", hour=hour).chat("feed the ferns").save_in(sessions)
    assert data("stats")["tokens"] == 2 * 9460 and len(hits("ferns")) == 2


def test_threads_that_only_number_their_turns_are_not_copies(sessions):
    for number in (1, 2):
        log = CodexLog(id=uuid7(START, number)).turn("water the ferns", "Done.")
        log.records[1]["payload"]["turn_id"] = "1"
        log.write(sessions / f"{number}.jsonl")
    Store().switch_agents(["codex"], [])
    assert data("stats")["tokens"] == 2 * 1050 and len(hits("ferns")) == 2


def test_a_session_starts_at_its_first_entry_and_a_fork_still_knows_when_it_was_made(sessions, store):
    build = Build().chat("water the ferns")
    path = moved(build).save_in(sessions)
    card = store.card(str(path))
    assert card.created == load(path).head.created == load(path).message(load(path).entries[0]).time
    assert card.written == START_MS / 1000 + 24 * 3600
    parent = CodexLog().turn("water the ferns", "Done.")
    card = store.card(str(fork_of(parent, START + 900).write(sessions / "fork.jsonl")))
    assert (card.created, card.written) == (START + 1, START + 900)
