"""Windows refuses to rename, replace or delete a file that some process holds open."""

import os
import random

import pytest

from pi_lsp.base import source
from pi_lsp.errors import NotFoundError, PiLspError
from pi_lsp.features.setup.index import unindexed_bytes
from pi_lsp.search.index import read_index
from pi_lsp.store import Store
from pi_lsp.store.files import write_over
from tests.support.build import Build
from tests.support.editor import editor
from tests.support.perform import data


def rename(path):
    path.rename(path.with_name("renamed.jsonl"))


def replace(path):
    Build(seed=1).chat("other words").save(path.with_name("draft"))
    path.with_name("draft").replace(path)


def delete(path):
    path.unlink()


def rename_its_folder(path):
    path.parent.rename(path.parent.with_name("renamed"))


CHANGES = [rename, replace, delete, rename_its_folder]


@pytest.mark.parametrize("change", CHANGES)
def test_a_session_in_memory_does_not_hold_its_file(change, sessions, store):
    path = Build(cwd="/home/dev/café 日本").chat("first words").save_in(sessions)
    session = store.sessions.load(str(path))
    assert session.message(session.leaf).text == "re: first words"
    change(path)  # on Windows this raises while the file is held
    if change is replace:
        again = store.sessions.load(str(path))
        assert again.message(again.leaf).text == "re: other words"
    else:
        with pytest.raises(NotFoundError):
            store.sessions.load(str(path))


async def test_a_server_lets_go_of_the_sessions_that_it_has_shown(sessions):
    paths = [Build(seed, f"/home/dev/{seed}").chat("first words").save_in(sessions) for seed in range(2, 6)]
    async with editor(virtual=True) as client:
        for path, change in zip(paths, CHANGES, strict=True):
            await client.command("view", uri=path.as_uri(), view="dialogue")
            assert "first words" in await client.content(client.client.shown_documents[-1].uri)
            change(path)


@pytest.mark.parametrize("change", [rename, delete])
def test_a_file_can_go_in_the_middle_of_a_read(change, example, monkeypatch):
    read, content = os.read, example.read_bytes()
    opened = source._ReopenedFile(str(example))
    with monkeypatch.context() as patch:
        patch.setattr(os, "read", lambda *given: change(example) or read(*given))
        assert opened.read(0, 100) == content[:100]
    assert not example.exists()


def test_a_reopened_file_gives_the_bytes_that_it_had_at_first(tmp_path):
    rng = random.Random(0)
    content = rng.randbytes(200_000)
    (path := tmp_path / "file").write_bytes(content)
    opened = source._ReopenedFile(str(path))
    with path.open("ab") as file:
        file.write(b"appended")
    for _ in range(500):
        offset, length = rng.randrange(210_000), rng.choice([0, 1, 4096, 32_767, 32_768, 70_000])
        assert opened.read(offset, length) == content[offset : offset + length]


@pytest.mark.parametrize("change", CHANGES)
def test_a_reopened_file_never_gives_the_bytes_of_another(change, sessions):
    path = Build().chat("first words").save_in(sessions)
    opened = source._ReopenedFile(str(path))
    change(path)
    with pytest.raises(PiLspError, match="moved, replaced or deleted"):
        opened.read(0, 100)


def test_the_index_is_rebuilt_while_it_is_read(sessions, cli):
    old = Build().chat("okapi").save_in(sessions)
    cli("index")
    with read_index(Store().cache_dir) as reader:
        old.unlink()
        new = Build(seed=1).chat("zebra").save_in(sessions)
        cli("index", "--rebuild")
        assert reader.rows("SELECT path FROM files") == [(bytes(old),)]
        with read_index(Store().cache_dir) as later:
            assert list(later.files) == [str(new)]
            assert later.rows("SELECT dead_bytes FROM state") == [(0,)]
    assert unindexed_bytes(Store()) == 0
    assert len(data("search", pattern="zebra")["hits"]) == 2


def test_a_view_is_rewritten_once_its_reader_lets_go(tmp_path, monkeypatch):
    (view := tmp_path / "view.md").write_bytes(b"old")
    with view.open("rb") as reader:
        monkeypatch.setattr("time.sleep", lambda _: reader.close())
        write_over(str(view), b"new")
    assert view.read_bytes() == b"new"


def test_what_a_writer_has_appended_is_listed_before_it_closes_the_file(sessions, store):
    path = Build().chat("first words").save_in(sessions)
    with path.open("ab", buffering=0) as file:
        file.write(b"\n")
        assert store.listing().stamps[str(path)][1] == file.tell()
