"""The sessions of a repository are one project, whichever machine they ran on."""

import json
import shutil

import pytest

from pi_lsp.audience import speaking_to
from tests.support import perform
from tests.support.other_agents import START, CodexLog
from tests.support.repository import Repo
from tests.support.synth import START_MS
from tests.support.work import Work

CART = "def total(rows):\n    return sum(price * count for price, count in rows if count > 0)\n"
OTHER_CART = "class Basket:\n    def weigh(self, fruit):\n        return fruit.grams * self.tare_factor / 1000\n"


@pytest.fixture
def shop(tmp_path, monkeypatch):
    repo = Repo(tmp_path / "clone")
    repo.commit({"src/cart.py": CART}, START_MS)
    monkeypatch.chdir(repo.top)
    return repo


def reading(sessions, seed, cwd, text=CART, file="src/cart.py"):
    work = Work(seed, cwd, hour=seed)
    work.user(f"session {seed}")
    work.read(file, text)
    work.save_in(sessions)
    return work.id


def chatting(sessions, seed, cwd):
    work = Work(seed, cwd, hour=seed).chat(f"session {seed}")
    work.save_in(sessions)
    return work.id


def in_project():
    return {one["id"] for one in perform.data("find", cwd="project:.")["sessions"]}


def test_every_list_finds_the_team_and_keeps_a_namesake_apart(shop, sessions, cli):
    ours = [reading(sessions, 1, "/Users/a/shop"), reading(sessions, 2, "C:\\src\\store")]
    ours.append(chatting(sessions, 3, "/Users/a/shop/src"))
    namesake = [reading(sessions, 4, "/home/b/clone", OTHER_CART), chatting(sessions, 5, "/home/b/clone")]
    assert cli.json("outline", "last")["session"] == ours[2]
    assert in_project() == set(ours)
    assert {row["project"] for row in cli.json("stats", "--by", "project")["rows"]} == {str(shop.top), "/home/b/clone"}
    offered = [item["text"] for item in cli.json("complete", "see #")["items"]]
    assert offered == [f"#{one}" for one in (*ours[::-1], *namesake[::-1])]
    assert not cli.json("find", "--cwd", ".")["sessions"]


def test_a_commit_is_enough(shop, sessions):
    work = Work(1, "/srv/build")
    work.user("commit it")
    work.commit(shop, {"note.txt": "x\n"})
    work.save_in(sessions)
    assert in_project() == {work.id}


def test_one_path_can_hold_two_projects(shop, sessions):
    ours = [reading(sessions, 1, "/workspace-of-a-container"), chatting(sessions, 2, "/workspace-of-a-container")]
    reading(sessions, 50, "/workspace-of-a-container", OTHER_CART)
    chatting(sessions, 51, "/workspace-of-a-container")
    assert in_project() == set(ours)


def test_a_session_from_a_parent_folder_does_not_bring_its_neighbours(shop, sessions):
    visitor = reading(sessions, 1, "/Users/a/work", file="shop/src/cart.py")
    chatting(sessions, 2, "/Users/a/work")
    assert in_project() == {visitor}


def test_last_prefers_a_session_of_this_machine(shop, sessions):
    local = chatting(sessions, 1, str(shop.top))
    reading(sessions, 2, "/Users/a/shop")
    assert perform.data("outline", "last")["session"] == local


def test_recorded_remotes_count_under_any_name_that_the_repository_had(shop, home, cli):
    shop.git("remote", "add", "origin", "https://example.com/team/shop.git")
    head = shop.git("rev-parse", "HEAD")
    logs = {
        "/a/shop": ("https://dev:hunter2secret@example.com/team/shop", "1" * 40),
        "/b/shop": ("git@example.com:old/shop.git", head),
        "/c/shop": ("git@example.com:old/shop.git", "2" * 40),
        "/d/clone": ("git@example.com:others/clone.git", "3" * 40),
        "/e/clone": ("git@example.com:others/clone.git", "3" * 40),
    }
    for number, (cwd, (remote, commit)) in enumerate(logs.items()):
        log = CodexLog(cwd, START + number, git={"repository_url": remote, "commit_hash": commit})
        log.save_in(home / ".codex")
    cli("agents", "--on", "codex")
    assert {one["cwd"] for one in cli.json("find", "--cwd", "project:.")["sessions"]} == {*list(logs)[:3]}
    assert [row["project"] for row in cli.json("stats", "--by", "project,session")["rows"]].count("/d/clone") == 2
    assert not any(b"hunter2" in file.read_bytes() for file in home.parent.rglob("catalog.sqlite"))


def test_verdicts_are_kept_and_a_keystroke_runs_no_git(shop, sessions, cli, tmp_path, monkeypatch):
    ours = reading(sessions, 1, "/Users/a/shop")
    chatting(sessions, 2, "/home/b/blog")
    cli("index")
    monkeypatch.setenv("PATH", str(tmp_path))
    assert cli.json("complete", "see #")["items"][0]["text"] == f"#{ours}"
    assert str(shop.top) in json.dumps(cli.json("stats", cwd=tmp_path)["projects"], ensure_ascii=False).replace(
        "\\\\", "\\"
    )


def test_work_that_is_fetched_later_is_recognised_then(shop, sessions):
    ours = reading(sessions, 1, "/Users/a/shop", OTHER_CART, "src/basket.py")
    assert in_project() == set()
    shop.commit({"src/basket.py": OTHER_CART}, START_MS + 7_200_000)
    assert in_project() == {ours}


def test_another_repository_in_the_same_place_inherits_nothing(shop, sessions, tmp_path, monkeypatch):
    reading(sessions, 1, "/Users/a/shop")
    assert in_project()
    monkeypatch.chdir(tmp_path)
    shop.top.rename(tmp_path / "old")
    Repo(shop.top).commit({"src/cart.py": OTHER_CART}, START_MS)
    monkeypatch.chdir(shop.top)
    assert in_project() == set()


def test_an_agent_cannot_have_git_run_in_another_repository(shop, sessions, tmp_path):
    shutil.copytree(shop.top, tmp_path / "other")
    ours = reading(sessions, 1, "/Users/a/shop")
    with speaking_to("agent"):
        assert perform.data("find", cwd=f"project:{tmp_path / 'other'}")["sessions"] == []
        assert in_project() == {ours}
    assert perform.data("find", cwd=f"project:{tmp_path / 'other'}")["sessions"]
