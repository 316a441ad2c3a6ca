"""Forks by Claude's Agent SDK give each record a new uuid, and still count once."""

import uuid

import pytest

from tests.support.other_agents import ClaudeLog
from tests.support.perform import data


def sdk_fork(source, number):
    """As the SDK writes it: the last record gets the time of the fork."""
    fork = ClaudeLog(f"{source.id[:-1]}{number}", source.cwd, source.now + 60)
    new = {one["uuid"]: str(uuid.uuid5(uuid.UUID(fork.id), one["uuid"])) for one in source.records}
    for one in source.records:
        links = {"uuid": new[one["uuid"]], "parentUuid": new.get(one["parentUuid"]), "sessionId": fork.id}
        fork.records.append(one | links | {"forkedFrom": {"sessionId": source.id, "messageUuid": one["uuid"]}})
    fork.records[-1]["timestamp"] = fork._tick()
    fork.tip = new[source.tip]
    return fork


@pytest.fixture
def chain(tmp_path, sessions, store):
    """The paths of a session, its fork, and a fork of that."""
    store.switch_agents(["claude-code"], [])
    first = ClaudeLog(cwd=str(tmp_path))
    first.user("water the ferns")
    first.run("Write", {"file_path": str(tmp_path / "plan.txt"), "content": "water twice a week\n"}, "Created.")
    first.say("The moss is damp.")
    second = sdk_fork(first, 2).turn("and the roses", "Done.")
    third = sdk_fork(second, 3).turn("and the lawn", "Done.")
    (tmp_path / "plan.txt").write_text("water twice a week\n")
    return [log.write(sessions / f"{log.id}.jsonl") for log in (first, second, third)]


@pytest.mark.parametrize("indexed", [False, True])
@pytest.mark.parametrize("deleted", [None, 0, 1])
def test_what_they_share_counts_once(deleted, indexed, chain, cli, tmp_path):
    if deleted is not None:
        chain.pop(deleted).unlink()
    if indexed:
        cli("index")
    assert data("stats")["tokens"] == 4 * 1130
    for word in ("ferns", "moss"):
        (hit,) = data("search", pattern=word)["hits"]
        assert [hit["path"], *(copy["path"] for copy in hit["copies"])] == list(map(str, chain))
        assert [hit["path"] for hit in data("recall", query=word)["hits"]] == [str(chain[0])]
    assert [edit["path"] for edit in data("blame", file=str(tmp_path / "plan.txt"))["edits"]] == [str(chain[0])]
    assert data("find")["sessions"][0]["title"].startswith("fork: and the")


def test_they_are_forks_in_the_family_and_so_is_a_fork_into_pi(chain):
    assert [one["id"] for one in data("family", chain[2])["parents"]] == [chain[1].stem, chain[0].stem]
    assert [one["id"] for one in data("family", chain[0])["forks"]] == [chain[1].stem]
    data("fork", chain[2], entry="T002")
    assert data("stats")["tokens"] == 4 * 1130 and len(data("search", pattern="ferns")["hits"]) == 1


def test_sibling_forks_keep_their_own_turns_even_if_those_look_alike(sessions, store):
    store.switch_agents(["claude-code"], [])
    source = ClaudeLog().turn("water the ferns", "Done.")
    for fork in (sdk_fork(source, number).turn("and the roses", "Done.") for number in (2, 3)):
        fork.write(sessions / f"{fork.id}.jsonl")
    assert data("stats")["tokens"] == 3 * 1130
    assert [len(data("search", pattern=word)["hits"]) for word in ("ferns", "roses")] == [1, 2]
