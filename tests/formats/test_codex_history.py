"""Codex threads whose history is in several files."""

import gzip
import json

import pytest

from pi_lsp.operation.caller import Caller
from pi_lsp.session.format import Cursor
from pi_lsp.store import Store
from tests.formats.test_claude_code import requests, tokens
from tests.support.build import load
from tests.support.other_agents import START, CodexLog, uuid7
from tests.support.perform import data, text

REQUEST = 1050


class Thread:
    """One file of a thread. `marks` has the base that a later file names to go on before each prompt."""

    def __init__(self, home, *prompts, at=0, base=None, reverts=None, **meta):
        meta |= {"history_base": base} if base else {}
        self.log = log = CodexLog(start=START + at, **meta, **({"id": reverts.log.id} if reverts else {}))
        file_id, first = uuid7(START + at), base["end_ordinal_exclusive"] if base else 0
        log.spent = at  # Running totals go on from the base, and so differ from its last one.
        self.marks = {}
        for prompt in prompts:
            self.marks[prompt] = {"thread_id": file_id, "end_ordinal_exclusive": first + log.line}
            log.turn(prompt, f"Did {prompt}.")
        for ordinal, record in enumerate(log.records, first):
            record["ordinal"] = ordinal
        path = log.save_in(home)
        self.path = path.rename(path.with_stem(f"{path.stem}_{file_id}")) if reverts else path


@pytest.fixture
def codex(tmp_path, monkeypatch):
    monkeypatch.setenv("CODEX_HOME", str(tmp_path / "codex"))
    data("agents", on="codex")
    return tmp_path / "codex"


def live(path):
    session = load(path)
    return requests(session, session.path_to(session.leaf))


def test_reverts_withdraw_turns_even_of_a_whole_file(codex):
    first = Thread(codex, "oats", "rye", "spelt")
    second = Thread(codex, "barley", "millet", at=90_000, base=first.marks["spelt"], reverts=first)
    third = Thread(codex, "corn", at=200_000, base=second.marks["millet"], reverts=first)
    assert live(third.path) == ["oats", "rye", "barley", "corn"]
    fourth = Thread(codex, "rice", at=300_000, base=first.marks["rye"], reverts=first)
    assert live(fourth.path) == ["oats", "rice"]
    assert len(requests(load(fourth.path))) == 7
    assert tokens(load(fourth.path)) == data("stats")["tokens"] == 7 * REQUEST
    assert [session["path"] for session in data("find")["sessions"]] == [str(fourth.path)]


@pytest.mark.parametrize("is_indexed", [False, True])
def test_a_hit_is_in_the_live_file_once_and_shows_that_it_was_withdrawn(codex, is_indexed):
    first = Thread(codex, "oats", "spelt")
    second = Thread(codex, "barley", at=900, base=first.marks["spelt"], reverts=first)
    if is_indexed:
        data("index")
    for hits in (data("search", pattern="spelt", scope="user")["hits"], data("recall", query="spelt")["hits"]):
        assert [(hit["path"], hit["turn"]) for hit in hits] == [(str(second.path), "~T001")]


def test_a_revert_shows_before_anything_follows_it_and_may_keep_nothing(codex):
    first = Thread(codex, "oats", "spelt")
    assert live(Thread(codex, at=900, base=first.marks["spelt"], reverts=first).path) == ["oats"]
    assert live(Thread(codex, "rice", at=1800, reverts=first).path) == ["rice"]


def test_a_revert_does_not_show_the_rest_of_its_header(codex):
    first = Thread(codex, "oats", "spelt")
    second = Thread(codex, "rye", at=900, base=first.marks["spelt"], reverts=first, creator_account_id="acct-7")
    shown = text("detail", second.path, turns="T000")
    assert "rollback" in shown and "acct-7" not in shown


def test_a_fork_inherits_turns_but_not_their_tokens(codex):
    parent = Thread(codex, "oats", "spelt")
    child = Thread(codex, "rye", "corn", at=900, base=parent.marks["spelt"], forked_from_id=parent.log.id)
    last = Thread(codex, "rice", at=1800, base=child.marks["corn"], forked_from_id=child.log.id)
    assert requests(load(last.path)) == ["oats", "rye", "rice"] and tokens(load(last.path)) == REQUEST
    assert load(last.path).entries[0].id == load(parent.path).entries[0].id
    assert data("stats")["tokens"] == 5 * REQUEST and len(data("search", pattern="Did oats")["hits"]) == 1
    assert live(data("fork", last.path, entry="T002")["path"]) == live(last.path)


def test_a_base_is_followed_into_the_archive_and_named_once_it_is_gone(codex):
    parent = Thread(codex, "oats", "spelt")
    child = Thread(codex, "rye", at=900, base=parent.marks["spelt"], forked_from_id=parent.log.id)
    cache = Store().sessions
    cache.load(str(child.path))
    data("index")
    archived = codex / "archived_sessions" / f"{parent.path.name}.gz"
    archived.parent.mkdir()
    archived.write_bytes(gzip.compress(parent.path.read_bytes()))
    parent.path.unlink()
    assert requests(cache.load(str(child.path))) == ["oats", "rye"]
    assert len(data("search", pattern="Did oats", within=str(child.path))["hits"]) == 1

    archived.unlink()
    assert requests(cache.load(str(child.path))) == ["rye"]
    assert f"earlier turns are missing: they are in rollout-*{parent.log.id}" in json.dumps(data("check", child.path))
    assert "earlier turns" in data("fork", child.path, entry="T000")["losses"][0]


@pytest.mark.parametrize("is_cut", [False, True])
def test_every_cache_notices_when_a_base_arrives(codex, is_cut):
    parent = Thread(codex, "oats", "spelt", "corn")
    child = Thread(codex, "rye", at=900, base=parent.marks["corn"], forked_from_id=parent.log.id)
    whole = parent.path.read_bytes()
    if is_cut:
        parent.path.write_bytes(whole[: whole.index(b"\n") + 1])
    else:
        parent.path.unlink()
    store = Store()
    card = store.card(str(child.path))
    data("index")
    assert len(store.catalog.prompts(card)) == len(requests(store.sessions.load(card.path))) == 1
    assert ("ends too early" if is_cut else "was not found") in text("check", child.path)

    parent.path.write_bytes(whole)
    assert len(data("search", pattern="Did spelt", within=str(child.path))["hits"]) == 1
    assert len(store.catalog.prompts(card)) == len(requests(store.sessions.load(card.path))) == 3
    assert "spelt" in Store().catalog.words(card)
    data("index")
    found = data("search", pattern="Did spelt", within=str(child.path))
    assert len(found["hits"]) == 1 and found["unindexedBytes"] == 0


def test_every_cache_notices_when_a_base_is_cut(codex):
    first = Thread(codex, "oats", "spelt", "corn")
    second = Thread(codex, "rye", at=900, base=first.marks["corn"], reverts=first)
    data("index")
    first.path.write_text("".join(first.path.read_text().splitlines(keepends=True)[:8]))
    assert [hit["turn"] for hit in data("search", pattern="Did rye")["hits"]] == ["T001"]
    (row,) = data("stats", by="session")["rows"]
    assert (row["prompts"], row["tokens"]) == (2, 2 * REQUEST)
    assert load(second.path).entries[0].size == load(first.path).entries[0].size


def test_turns_before_a_lost_file_are_not_called_withdrawn(codex):
    first = Thread(codex, "oats", "spelt")
    second = Thread(codex, "barley", "millet", at=900, base=first.marks["spelt"], reverts=first)
    third = Thread(codex, "corn", at=1800, base=second.marks["millet"], reverts=first)
    data("index")
    second.path.unlink()
    assert live(third.path) == ["oats", "spelt", "corn"]
    assert data("stats")["tokens"] == 3 * REQUEST


def test_every_command_says_that_a_file_is_not_the_whole_thread(codex):
    first = Thread(codex, "oats", "spelt")
    second = Thread(codex, "rye", at=90_000, base=first.marks["spelt"], reverts=first)

    def warnings(path):
        caller = Caller(Store())
        caller.open(str(path))
        return " ".join(caller.warnings)

    assert f"goes on in {second.path}" in warnings(first.path) and not warnings(second.path)
    first.path.unlink()
    assert "earlier turns are missing" in warnings(second.path)
    assert "earlier turns are missing" in text("brief", second.path)


def test_a_short_file_resumes_after_a_long_base(codex):
    first = Thread(codex, "oats", "spelt")
    session = load(Thread(codex, "rye", at=900, base=first.marks["spelt"], reverts=first).path)
    cursor = Cursor.from_stored(session.skeleton.cursor.stored())
    assert session.format.reader(session.source, session.head, cursor).start.entry_count == len(session.entries)


@pytest.mark.parametrize("is_indexed", [False, True])
def test_blame_knows_that_a_turn_was_withdrawn(codex, tmp_path, is_indexed):
    file, line = tmp_path / "oven.py", "temperature_in_degrees = choose_for(loaf)"
    file.write_text(f"{line}\n")
    first = Thread(codex, "oats", "spelt", cwd=str(tmp_path))
    added = {str(file): {"type": "add", "content": f"{line}\n"}}
    first.log.patch(f"*** Begin Patch\n*** Add File: oven.py\n+{line}\n*** End Patch", added)
    first.log.write(first.path)
    second = Thread(codex, "rye", at=900, base=first.marks["spelt"], reverts=first, cwd=str(tmp_path))
    if is_indexed:
        data("index")
    answer = json.dumps(data("blame", file=str(file), line=1))
    assert '"~T001"' in answer and second.path.name in answer and first.path.name not in answer


def test_a_review_lists_an_inherited_flaw_once(codex):
    first = Thread(codex, "oats")
    first.log.call("c", "", heat=180)
    first.log.output("c", "unsupported call: ")
    first.log.write(first.path)
    base = {"thread_id": first.log.id, "end_ordinal_exclusive": first.log.line}
    fork = Thread(codex, at=900, base=base, forked_from_id=first.log.id)
    review = text("review", fork.path)
    assert review.count("tool call without a name") == 1 and "more, which" not in review


def test_files_that_name_each_other_are_read_once(codex):
    back = {"thread_id": uuid7(START + 900), "end_ordinal_exclusive": 99}
    first = Thread(codex, "oats", "spelt", base=back)
    assert live(Thread(codex, "rye", at=900, base=first.marks["spelt"]).path) == ["oats", "rye"]
