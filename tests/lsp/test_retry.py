"""The way from a failure to a resumed fork: what is offered, where the fork goes on, and what its page says."""

import asyncio
import json
import os
import re
import shutil
import time
from html import unescape
from pathlib import Path

import pytest

from pi_lsp.audience import speaking_to
from pi_lsp.editor.menu import forks
from pi_lsp.errors import PiLspError, UsageError
from pi_lsp.store.retried_prompts import waiting_prompt
from tests.lsp.test_pages import body, opened
from tests.support.build import Build, load, records
from tests.support.editor import editor, until
from tests.support.other_agents import busy_claude_log, busy_codex_log
from tests.support.perform import data, text
from tests.support.repository import Repo
from tests.support.stuck import nameless
from tests.support.synth import START_MS, iso
from tests.support.work import Work

CART = "".join(f"price_of_item_{number} = lookup('item {number}')\n" for number in range(9))
EDIT_AND_RETRY, WITH_FILES = "Edit the prompt and retry this turn", "Retry with the files as they were"


def note_in(path):
    (note,) = (one["content"] for one in records(path) if one["type"] == "custom_message")
    return note


def test_a_failure_offers_two_or_three_forks():
    work = Work()
    work.user("run the tests")
    at_once = work.bash("pytest | tail -1", "1 failed, 3 passed in 0.12s")
    later = work.bash("mypy | tail -1", "Found 1 error in 1 file (checked 3 source files)")
    work.edit("cart.py", "1", "2")
    work.assistant("All green.")
    session, stuck = work.session(), nameless().session()

    def offered(session, entry):
        return [choice.text for choice in forks(session, entry)]

    def with_files(title):
        return [title, f"{title}, with the files as they were"]

    assert offered(session, session.get(at_once)) == with_files(EDIT_AND_RETRY)
    assert offered(session, session.get(later)) == [*with_files("Retry from before this step"), EDIT_AND_RETRY]
    assert offered(session, session.leaf)[0] == "Retry from before the unchecked work"
    assert offered(stuck, stuck.leaf) == ["Repair in a fork", *with_files(EDIT_AND_RETRY)]


@pytest.mark.parametrize("how", ["inside", "named"])
def test_a_fork_from_elsewhere_moves_to_its_folder_in_the_clone(how, tmp_path, sessions, monkeypatch):
    clone = Repo(tmp_path / "my-clone")
    clone.commit({"api/cart.py": CART}, START_MS - 3_600_000)
    work = Work(cwd="/Users/ann/shop/api")
    work.user("look")
    work.read("cart.py", CART)
    work.assistant("Seen.")
    monkeypatch.chdir(clone.top if how == "inside" else sessions)
    made = data("fork", work.save_in(sessions), entry="T000", repo=str(clone.top) if how == "named" else "")
    assert records(made["path"])[0]["cwd"] == str(clone.top / "api")
    assert note_in(made["path"]).startswith(f"The project has moved from /Users/ann/shop to {clone.top}.")
    assert "same project" not in " ".join(made["notes"])
    again = data("fork", made["path"], entry="T000", worktree=str(tmp_path / "again"), repo=str(clone.top))
    assert Path(again["worktree"], "api", "cart.py").read_text() == CART


def test_only_a_named_repository_has_to_work(tmp_path, sessions, monkeypatch):
    monkeypatch.chdir(Repo(tmp_path / "shop").top)  # It has no commit.
    source = Build(cwd="C:\\Users\\ann\\shop").chat("one").save(tmp_path / "s.jsonl")
    assert note_in(data("fork", source, entry="T000")["path"]).startswith("The project has moved from C:")
    with pytest.raises(PiLspError, match="There is no folder"):
        data("fork", source, entry="T000", repo="nowhere")
    with pytest.raises(UsageError, match="only for a worktree"):
        data("fork", Build(cwd=str(tmp_path)).chat("one").save_in(sessions), entry="T000", repo=".")


def test_a_folder_of_another_project_is_called_that(tmp_path, sessions, monkeypatch):
    monkeypatch.chdir(tmp_path)
    made = data("fork", Build().chat("one").save_in(sessions), entry="T000")
    assert "may not hold the same project" in note_in(made["path"])
    with speaking_to("editor"):
        page = text("origin", made["path"])
    assert "does not seem to be the same project" in page and "--repo" not in page


def test_a_fork_before_the_move_is_told_of_it_and_keeps_no_old_prompt(tmp_path, sessions, monkeypatch):
    (shop := tmp_path / "shop").mkdir()
    monkeypatch.chdir(shop)
    moved = data("fork", Build().chat("one", "two", "three").save_in(sessions), entry="T002", before=True)
    earlier = data("fork", moved["path"], entry="T000")
    assert note_in(earlier["path"]) == note_in(moved["path"])
    assert " -e " in moved["resume"] and " -e " not in earlier["resume"]
    whole = data("fork", moved["path"], entry="T001")
    assert note_in(whole["path"]) and waiting_prompt(load(whole["path"])) == "three"


def test_a_retry_does_not_hold_the_prompt_that_it_was_cut_before(tmp_path):
    source = Build(cwd=str(tmp_path)).chat("public", "Jane's salary").save(tmp_path / "source.jsonl")
    made = data("fork", source, entry="T001", before=True)
    assert "salary" not in Path(made["path"]).read_text() and records(made["path"])[1:] == records(source)[1:3]
    assert waiting_prompt(load(made["path"])) == "Jane's salary"


def test_a_prompt_is_promised_only_if_it_is_kept_and_is_not_kept_for_ever(tmp_path, sessions):
    source = Build(cwd=str(tmp_path)).chat("one").save_in(sessions)
    folder = sessions.parent / "tmp"
    folder.write_text("in the way")
    assert " -e " not in data("fork", source, entry="T000", before=True)["resume"]
    folder.unlink()
    data("fork", source, entry="T000", before=True)
    (old,) = folder.iterdir()
    os.utime(old, (0, 0))
    assert " -e " in data("fork", source, entry="T000", before=True)["resume"] and not old.exists()


def test_a_named_file_moves_only_to_its_project(tmp_path, monkeypatch):
    source = Build().chat("one").save(tmp_path / "source.jsonl")
    exact = data("fork", source, entry="T000", destination=str(tmp_path / "exact.jsonl"))
    assert records(exact["path"])[1:] == records(source)[1:] and exact["resume"].startswith("pi --fork ")
    (shop := tmp_path / "shop").mkdir()
    monkeypatch.chdir(shop)
    moved = data("fork", source, entry="T000", destination=str(tmp_path / "moved.jsonl"))
    assert records(moved["path"])[0]["cwd"] == str(shop) and moved["resume"].startswith("pi --session ")


async def test_resume_makes_one_fork_and_another_only_for_the_project_or_for_new_turns(tmp_path, sessions):
    build = Build().chat("one")
    uri = build.save_in(sessions).as_uri()

    async def resumed(name):
        (tmp_path / name).mkdir(exist_ok=True)
        async with editor(tmp_path / name, pages=True) as code:
            first, second = await asyncio.gather(*(code.command("resume", uri=uri) for _ in range(2)))
        assert first == second
        return first

    by_mistake = await resumed("blog")
    in_the_project = await resumed("shop")
    assert (by_mistake["folder"], in_the_project["folder"]) == (str(tmp_path / "blog"), str(tmp_path / "shop"))
    assert await resumed("wiki") == in_the_project
    build.chat("two").save_in(sessions)
    assert (await resumed("shop"))["command"] != in_the_project["command"]


@pytest.mark.parametrize("busy_log", [busy_claude_log, busy_codex_log])
def test_the_page_says_what_the_fork_said(busy_log, tmp_path):
    source = busy_log(cwd=str(tmp_path)).save_in(tmp_path / "logs")
    for place in ({"entry": "T001"}, {"entry": "T001", "before": True}):
        made = data("fork", source, **place)
        page = text("origin", made["path"])
        assert all(said in page for said in (made["notes"][0], *made["losses"], made["resume"], made["prompt"] or ""))


async def test_the_message_is_one_line_and_the_page_follows_the_work(example, tmp_path):
    async with editor(tmp_path, pages=True) as code:
        made = await code.command("fork", uri=example.as_uri(), entry="T002", before=True)
        assert made["message"] == "Forked before T002 “Keep the floats, but rou…”."
        page = unescape(body((await opened(code, **made["origin"])).html))
        assert all(said in page for said in ("Resume in Terminal", made["prompt"], "2 files were edited", WITH_FILES))
        assert "Compare with the original" not in page and not re.search(r"--(?!session)[a-z]+\b(?![\w-])", page)
        prompt = {"type": "message", "id": "next", "parentId": records(made["path"])[-1]["id"]}
        with open(made["path"], "a") as fork:
            print(
                json.dumps(
                    prompt
                    | {"timestamp": iso(time.time() * 1000 + 1), "message": {"role": "user", "content": "in cents"}}
                ),
                file=fork,
            )
        page = body((await opened(code, **made["origin"])).html)
        assert "Compare with the original" in page and "retried_prompt" not in page


async def test_an_editor_without_dialogs_is_shown_the_view(example, tmp_path):
    async with editor(tmp_path) as code:
        await code.command("fork", uri=example.as_uri(), entry="T002", before=True, once=True)
        await until(lambda: code.client.shown_documents)
        assert "Pi opens with this prompt" in await code.content(code.client.shown_documents[0].uri)


@pytest.mark.parametrize("is_todays", [True, False], ids=["today's", "an earlier release's"])
async def test_an_empty_fork_says_what_it_is(is_todays, tmp_path, sessions):
    source = Build(cwd=str(tmp_path)).chat("oil the hinges").save_in(sessions)
    path = Path(data("fork", source, entry="T000", before=True)["path"])
    if not is_todays:
        path.write_text(re.sub(r',"retryOf":"\w+"', "", path.read_text()))
        shutil.rmtree(sessions.parent / "tmp")
    title = "empty fork of oil the hinges"
    assert title in text("find") and "The fork is empty" in text("origin", path)
    assert data("compare", path)["right"]["entries"] == []
    async with editor(tmp_path, pages=True) as code:
        reader = (await opened(code, uri=path.as_uri())).html
        assert all(said in reader for said in (title, "This fork is empty", "About this fork"))
        assert title in str(await code.request("sessionList"))
    assert "This fork is empty" in text("outline", path)
    assert ("edit and retry “oil the hinges”" in text("outline", path)) == is_todays
    shutil.move(source, tmp_path / "gone")
    assert "empty fork" in text("find") and "was not found" in text("origin", path)
