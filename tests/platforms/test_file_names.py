"""Drive letters, backslashes, and names that a system cannot have."""

import os
import sys

import pytest

from pi_lsp.features.files.file_set import FileSet, ProjectFile
from pi_lsp.features.files.replay.replay import Certainty, ReplayedFile
from pi_lsp.features.fork.git_worktree import restore
from pi_lsp.lsp.file_uris import file_uri, path_in
from pi_lsp.store.cards import Card
from pi_lsp.store.project import Project
from pi_lsp.store.references import Reference, parse_reference
from pi_lsp.store.walk import Walk
from tests.support.build import Build
from tests.support.editor import editor
from tests.support.system import windows_only


def with_small_drive(path):
    return str(path)[0].lower() + str(path)[1:]


def as_vs_code_writes_it(path):
    drive, rest = path.as_uri().removeprefix("file:///").split(":", 1)
    return f"file:///{drive.lower()}%3A{rest}"


@windows_only
@pytest.mark.parametrize(
    "uri, path",
    [
        ("file:///c%3A/Users/d%C3%A9v/a%20b.jsonl", r"C:\Users\dév\a b.jsonl"),
        ("file:///C:/Users/dev/a.jsonl", r"C:\Users\dev\a.jsonl"),
        ("file://server/share/a.jsonl", r"\\server\share\a.jsonl"),
    ],
)
def test_a_uri_names_the_path_that_the_disk_gives(uri, path):
    assert path_in(uri) == path
    assert path_in(file_uri(path)) == path


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux has file names that are not Unicode")
@pytest.mark.parametrize("path", ["/home/jos\udce9/a b.jsonl", "/home/\ufffd/a.jsonl"])
def test_a_name_that_is_not_utf8_survives_its_uri(path):
    assert path_in(file_uri(path)) == path


@windows_only
async def test_a_view_that_is_a_file_is_known_by_the_clients_uri(example):
    async with editor() as client:
        await client.command("view", uri=as_vs_code_writes_it(example), view="dialogue")
        view = client.client.shown_documents[-1].uri
        assert path_in((await client.request("place", uri=view)).uri) == str(example)


@windows_only
def test_one_index_serves_both_spellings_of_a_drive(sessions, cli):
    path = Build().chat("words").save_in(sessions)
    cli("index", "--session-dir", with_small_drive(sessions))
    found = cli.json("search", "words", "--session-dir", with_small_drive(sessions))
    assert {hit["path"] for hit in found["hits"]} == {str(path)}


@windows_only
def test_a_project_ends_below_the_home_folder_in_either_spelling(home):
    (home / "shop").mkdir()
    project = Project([with_small_drive(home / "shop")])
    card = Card("log.jsonl", (0, 0), "id")
    assert project.holds(card._replace(cwd=str(home / "shop")))
    assert not project.holds(card._replace(cwd=str(home)))


@pytest.mark.parametrize(
    "typed, reference",
    [
        (r"C:\logs\a.jsonl", Reference(r"C:\logs\a.jsonl")),
        (r"#C:\logs\a.jsonl:T003", Reference(r"C:\logs\a.jsonl", "T003")),
        (r"\\server\share\a.jsonl:1a2b3c4d", Reference(r"\\server\share\a.jsonl", "1a2b3c4d")),
    ],
)
def test_the_colon_of_a_drive_starts_no_turn(typed, reference):
    assert parse_reference(typed) == reference


def test_a_drive_without_inodes_is_listed_whole(sessions, monkeypatch):
    paths = {str(Build(seed, f"/home/dev/{seed}").chat("words").save_in(sessions)) for seed in range(3)}
    stat, walk = os.stat, Walk()

    def without_an_inode(path):
        status = stat(path)
        return status if os.fspath(path) in paths else os.stat_result((status.st_mode, 0, *status[2:]))

    with monkeypatch.context() as patch:
        patch.setattr(os, "stat", without_an_inode)
        walk.add_folder(str(sessions))
    assert set(walk.stamps) == paths


@windows_only
@pytest.mark.parametrize("name", ["cart-rounding.jsonl:T001", "why?.jsonl", "con.jsonl"])
def test_a_fork_gets_no_name_that_windows_reads_otherwise(name, example, cli):
    before = sorted(os.listdir(example.parent))
    assert "allows no such name" in cli("fork", example, "T004", f"{example.parent}\\{name}", status=1).stderr
    assert sorted(os.listdir(example.parent)) == before


@windows_only
def test_a_cache_on_a_missing_drive_costs_no_answer(sessions, cli, monkeypatch):
    Build().chat("words").save_in(sessions)
    missing = next(drive for drive in "QRSTUV" if not os.path.exists(f"{drive}:\\"))
    monkeypatch.setenv("PI_LSP_CACHE_DIR", f"{missing}:\\cache")
    assert "Search still works" in cli("index", status=1).stderr
    assert len(cli.json("search", "words")["hits"]) == 2


def restored(folder, *paths):
    files = [ProjectFile(path, path, ReplayedFile(Certainty.RECORDED, "text")) for path in paths]
    return restore(str(folder), FileSet(files, [], []))


@windows_only
def test_a_worktree_leaves_out_the_names_that_windows_forbids(tmp_path):
    illegal = ["a.py:stream", "what?/a.py", "aux.c", "dot."]
    done = restored(tmp_path, *illegal, "src/auxiliary.c")
    assert done.left_out == [(path, "Windows allows no such name") for path in illegal]
    assert (tmp_path / "src" / "auxiliary.c").read_text() == "text"


def test_a_worktree_leaves_out_a_file_where_a_folder_or_a_file_is_in_the_way(tmp_path):
    (tmp_path / "folder").mkdir()
    (tmp_path / "file").touch()
    blocked = ["folder", "file/a.py", "file/deeper/a.py"]
    assert [one.file for one in restored(tmp_path, *blocked).left_out] == blocked
