"""Work is counted, or held up on purpose, and never timed."""

import asyncio
import threading

import pytest
from lsprotocol import types

from pi_lsp.base.cancellation import Cancelled, cancelled_by_event, in_thread, shared_work, stop_if_cancelled
from pi_lsp.editor import mention_targets
from pi_lsp.editor.mention_targets import MentionTargets
from pi_lsp.features.find import complete
from pi_lsp.lsp import documents
from pi_lsp.lsp.server import create_server
from pi_lsp.operation.caller import Caller
from pi_lsp.search import exact
from pi_lsp.search.scanning import Query
from pi_lsp.store import sessions as session_cache
from pi_lsp.store import store as store_module
from tests.support.build import Build
from tests.support.editor import until

START = types.Position(0, 0)
PATIENCE_SECONDS = 30


def counted(monkeypatch, module, name):
    calls, real = [], getattr(module, name)
    monkeypatch.setattr(module, name, lambda *arguments: calls.append(arguments) or real(*arguments))
    return calls


async def test_each_session_of_a_prompt_is_read_once_until_it_changes(store, sessions, tmp_path, monkeypatch):
    builds = [Build(seed, hour=seed).chat("one", "two") for seed in range(12)]
    for build in builds:
        build.save_in(sessions)
    reads, server = counted(monkeypatch, session_cache, "read_session"), create_server(store)
    server.on_document.clear()
    uri = (tmp_path / "notes.md").as_uri()
    text = "".join(f"see #{build.id}:T00{turn}\n" for turn in range(3) for build in builds)
    server.opened(types.TextDocumentItem(uri, "markdown", 1, text))

    async def found():
        asked = types.DocumentLinkParams(types.TextDocumentIdentifier(uri))
        return len(await server.protocol.fm.features[types.TEXT_DOCUMENT_DOCUMENT_LINK](asked))

    assert (await found(), await found(), len(reads)) == (24, 24, 12)
    builds[0].chat("three").save_in(sessions)
    assert (await found(), len(reads)) == (25, 13)


def test_a_changelogs_hashes_are_looked_up_once(store, sessions, monkeypatch):
    Build().chat("one").save_in(sessions)
    subagents = counted(monkeypatch, mention_targets, "Subagents")
    lookups, targets = counted(monkeypatch, mention_targets, "resolve"), MentionTargets(store)
    lines = [f"- a fix (#{0xA1B2C3D + number:07x})" for number in range(30)]
    for typed in ("a", "ab"):
        assert not list(targets.in_prompt([typed, *lines]))
    assert (len(lookups), len(subagents)) == (30, 1)


def test_keystrokes_share_a_slow_walk_of_the_store(store, sessions, monkeypatch):
    monkeypatch.setattr(store_module, "_reuse_seconds", lambda _: 3600)
    walks = counted(monkeypatch, store_module, "Walk")
    assert store.recent_listing() is store.recent_listing()
    assert len(walks) == 1
    pasted, picked = Build(1).chat("one"), Build(2).chat("two")
    path = pasted.save_in(sessions)
    ((_, target),) = MentionTargets(store).in_prompt([f"#{pasted.id}"])
    assert target.ref.path == str(path)
    picked.save_in(sessions)
    assert len(complete.run(Caller(store), complete.CompleteParams("see #")).suggestions) == 2


async def test_the_server_answers_and_takes_edits_while_a_session_is_parsed(store, example, tmp_path, monkeypatch):
    server, is_parsing, go_on = create_server(store), threading.Event(), threading.Event()
    real = documents.session_in_buffer

    def held_up(source, path, earlier):
        assert threading.current_thread() is not threading.main_thread()
        if "slow" in path:
            is_parsing.set()
            assert go_on.wait(PATIENCE_SECONDS)
        return real(source, path, earlier)

    def folding(uri):
        asked = types.FoldingRangeParams(types.TextDocumentIdentifier(uri))
        return server.protocol.fm.features[types.TEXT_DOCUMENT_FOLDING_RANGE](asked)

    monkeypatch.setattr(documents, "session_in_buffer", held_up)
    server.on_document.clear()
    slow, quick = (tmp_path / "slow.jsonl").as_uri(), example.as_uri()
    for uri in (slow, quick):
        server.opened(types.TextDocumentItem(uri, "jsonl", 1, example.read_bytes().decode()))
    waiting = asyncio.ensure_future(folding(slow))
    await until(is_parsing.is_set)
    blank_line = types.TextDocumentContentChangePartial(types.Range(START, START), "\n")
    server.changed(types.DidChangeTextDocumentParams(types.VersionedTextDocumentIdentifier(2, slow), [blank_line]))
    unedited = await folding(quick)
    go_on.set()
    assert await waiting == unedited
    assert [fold.start_line - 1 for fold in await folding(slow)] == [fold.start_line for fold in unedited]


async def test_cancelled_work_leaves_the_queue_and_shared_work_is_finished():
    lock, is_working, go_on, outcomes = threading.Lock(), threading.Event(), threading.Event(), []

    def work(is_started):
        is_started.set()
        try:
            with shared_work(lock):
                is_working.set()
                go_on.wait(PATIENCE_SECONDS)
                stop_if_cancelled()
            outcomes.append("finished")
        except Cancelled:
            outcomes.append("cancelled")

    first = asyncio.ensure_future(in_thread(work, threading.Event()))
    await until(is_working.is_set)
    second = asyncio.ensure_future(in_thread(work, is_queued := threading.Event()))
    await until(is_queued.is_set)
    first.cancel()
    second.cancel()
    await until(lambda: outcomes == ["cancelled"])
    go_on.set()
    await until(lambda: outcomes == ["cancelled", "finished"])


@pytest.fixture
def forks(sessions):
    source = Build().chat("the needle", *["more"] * 20)
    path = source.save_in(sessions)
    for seed in range(1, 6):
        source.forked(path, seed).chat("on").save_in(sessions)


def search(store, query):
    listing = store.listing()
    return exact.search(store.cache_dir, listing, listing.files, query)


def test_a_cancelled_search_opens_no_more_forks(store, forks, monkeypatch):
    cancelled, real = threading.Event(), exact.copy_of
    monkeypatch.setattr(exact, "copy_of", lambda *arguments: cancelled.set() or real(*arguments))
    opened = counted(monkeypatch, exact, "MappedFile")
    with cancelled_by_event(cancelled), pytest.raises(Cancelled):
        search(store, Query("needle"))
    assert len(opened) == 1


def test_the_time_limit_also_ends_the_search_for_copies_and_says_so(store, forks, monkeypatch):
    assert len(search(store, Query("needle", seconds=3600)).hits[0].copies) == 5
    monkeypatch.setattr(exact, "_SHARE_FOR_COPIES", 0)
    found = search(store, Query("needle", seconds=3600))
    assert (len(found.hits), found.hits[0].copies, len(found.unsearched)) == (2, (), 5)


async def test_a_background_step_that_fails_is_taken_again(store):
    server, steps = create_server(store), []

    async def step():
        steps.append(None)
        raise RuntimeError("a fault")

    repeating = server.spawn(server.repeat(step, 0))
    await until(lambda: len(steps) > 1)
    assert not repeating.done()
    repeating.cancel()
