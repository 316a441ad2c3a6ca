"""The worktrees and clones of a repository are one project."""

import shutil

import pytest

from pi_lsp.store.checkouts import checkout_at
from tests.support.build import Build
from tests.support.repository import Repo
from tests.support.synth import START_MS


@pytest.fixture
def shop(tmp_path, sessions):
    shop = Repo(tmp_path / "shop")
    shop.commit({"src/a.py": "pass\n"}, START_MS)
    for name in ("retry", "deleted"):
        shop.git("worktree", "add", "-q", "--detach", tmp_path / name)
    shutil.rmtree(tmp_path / "deleted")
    Repo(tmp_path / "second", shop)
    Repo(tmp_path / "third", shop)
    Repo(tmp_path / "blog")
    for hour, folder in enumerate(("shop/src", "retry", "deleted", "second", "blog")):
        Build(hour, str(tmp_path / folder), hour).chat(f"work in {hour}").save_in(sessions)
    return shop


def test_totals_and_lists_without_git(shop, tmp_path, cli, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    rows = cli.json("stats", "--by", "project")["rows"]
    assert [(row["project"], row["cost"]) for row in rows] == [(str(shop.top), 0.028), (str(tmp_path / "blog"), 0.007)]
    assert len(cli.json("find", "shop")["sessions"]) == 4
    assert cli.json("stats", "--cwd", shop.top)["sessions"] == 1
    assert cli.json("stats", "--cwd", "project:.", cwd=tmp_path / "third")["sessions"] == 4


def test_last_prefers_this_checkout(shop, tmp_path, cli):
    for folder, prompt in (("shop", "work in 0"), ("retry", "work in 1"), ("third", "work in 3")):
        assert prompt in cli("outline", "last", cwd=tmp_path / folder).stdout


def test_one_remote_in_any_spelling_is_one_source(tmp_path):
    urls = ("git@Example.com:dev/shop.git", "https://dev@example.com/dev/shop/", "ssh://git@example.com:22/dev/shop")
    sources = []
    for number, url in enumerate((*urls, "https://example.com/dev/blog.git")):
        repo = Repo(tmp_path / str(number))
        repo.git("remote", "add", "template", "https://example.com/template")
        repo.git("remote", "add", "origin", url)
        sources.append(checkout_at(str(repo.top)).source())
    assert sources == [*["example.com/dev/shop"] * 3, "example.com/dev/blog"]


def test_a_repository_in_the_home_folder_joins_no_projects(home, sessions, cli):
    Repo(home)
    for seed, name in enumerate(("shop", "blog")):
        Build(seed, str(home / name)).chat("hello").save_in(sessions)
    assert len(cli.json("stats", "--by", "project")["rows"]) == 2
