"""Logs that were set aside, compressed, or exported as a page."""

import base64
import gzip
import json
import shutil
import subprocess
import sys

import pytest

from pi_lsp.base import source
from pi_lsp.editor.session_list import SessionList
from pi_lsp.errors import PiLspError
from pi_lsp.features.fork.fork import fork
from pi_lsp.features.fork.resume import terminal_resume_command
from pi_lsp.search.index import read_index
from pi_lsp.session.log_names import is_log_name
from pi_lsp.store import Store
from pi_lsp.store.walk import stamp_of
from tests.support import tools
from tests.support.build import Build, records
from tests.support.editor import editor
from tests.support.perform import data, text

(ZSTD,) = tools.RELATIVES.glob("*.zst")
PAGE = tools.RELATIVES / "html-export.html"


def gzipped(build, path):
    path.write_bytes(gzip.compress(b"".join(build.lines)))
    return path


def test_which_names_are_listed():
    time = "2026-03-10T11-00-00.000Z"
    listed = ["", ".gz", ".zst", ".bak", f".bak.{time}", ".bak-41-1773", f".reset.{time}", f".deleted.{time}.0af3.zst"]
    others = [".lock", ".state", ".record-binding", f".reset.{time}.tmp", ".zst.part", ".html"]
    assert [ending for ending in listed + others if is_log_name(f"x.jsonl{ending}")] == listed


def test_archives_are_listed_counted_and_searched(sessions):
    shutil.copytree(tools.RELATIVES / "archived", sessions / "archived")
    assert "$321.00 recorded" in text("stats")
    assert data("search", pattern="marmalade")["hits"]
    shutil.copy(ZSTD, sessions)
    shutil.copy(PAGE, sessions)
    gzipped(Build().chat("a walrus"), sessions / "old.jsonl.gz")
    assert len(data("find")["sessions"]) == 5
    assert [hit["line"] for hit in data("search", pattern="polish the kettle")["hits"]] == [2]
    assert "a walrus" in text("outline", "old.jsonl.gz")


def test_the_live_file_stands_for_a_session_with_a_longer_backup(sessions):
    build = Build().chat("one")
    live = build.save(sessions / "s.jsonl")
    build.chat("two").save(sessions / "s.jsonl.bak.2026-03-10T11-00-00.000Z")
    assert [found["path"] for found in data("find")["sessions"]] == [str(live)]


def test_an_indexed_archive_is_not_unpacked_again(sessions, cli, monkeypatch):
    gzipped(Build().chat("a walrus"), sessions / "old.jsonl.gz")
    cli("index")
    monkeypatch.setattr(source, "decompress", lambda *_: pytest.fail("It was unpacked again."))
    assert data("search", pattern="narwhal")["hits"] == []
    assert "a walrus" in text("find")
    assert "Cost of 1 session" in text("stats")


def test_a_listing_remembers_an_archive(sessions, cli, monkeypatch):
    gzipped(Build().chat("a walrus"), sessions / "old.jsonl.gz")
    cli("find")
    monkeypatch.setattr(source, "decompress", lambda *_: pytest.fail("It was unpacked again."))
    assert "a walrus" in text("find")


def test_the_index_covers_utf_16_and_not_an_unfinished_line(sessions, cli):
    lines = b"".join(Build().chat("a walrus").lines)
    (sessions / "wide.jsonl").write_bytes(lines.decode().encode("utf-16"))
    (sessions / "torn.jsonl").write_bytes(b"".join(Build(1).chat("an otter").lines).rstrip())
    cli("index")
    with read_index(Store().cache_dir) as index:
        covered = {path: file.covers(stamp_of(path)) for path, file in index.files.items()}
    assert covered == {str(sessions / "wide.jsonl"): True, str(sessions / "torn.jsonl"): False}


@pytest.mark.parametrize("compression", ["gzip", "zstd"])
@pytest.mark.parametrize("spoil", [lambda whole: whole[:-30], lambda whole: whole[:12] + b"\xff" * 200])
def test_a_damaged_archive_is_named(compression, spoil, sessions, cli):
    whole = ZSTD.read_bytes() if compression == "zstd" else gzip.compress(tools.EXAMPLE.read_bytes())
    path = sessions / "broken.jsonl.gz"
    path.write_bytes(spoil(whole))
    cause = f"{path} is compressed with {compression}, and is cut short or damaged"
    assert cause in cli("outline", path, status=1).stderr
    Build().chat("one").save_in(sessions)
    assert cause in cli("find").stderr


@pytest.fixture
def unpacked_sizes(monkeypatch):
    sizes, decompress = [], source.decompress

    def counting(*arguments):
        for block in decompress(*arguments):
            sizes.append(len(block))
            yield block

    monkeypatch.setattr(source, "decompress", counting)
    return sizes


def test_an_archive_past_the_limit_is_refused_early(tmp_path, unpacked_sizes):
    path = gzipped(Build().chat("one"), tmp_path / "large.jsonl.gz")
    path.write_bytes(path.read_bytes() + gzip.compress(b"\n" * (8 << 20)) * 600)
    with pytest.raises(PiLspError, match=r"over the limit .* once it is unpacked"):
        text("outline", path)
    assert sum(unpacked_sizes) <= source.MAX_FILE_BYTES / 32


@pytest.mark.parametrize("row", [b'{"text":"%b"}\n', b'{"id":1,"text":"%b"}\n', b'{"text":"%b"},'])
def test_an_archive_that_is_no_session_is_ruled_out_by_its_start(sessions, unpacked_sizes, row):
    (sessions / "data.jsonl.gz").write_bytes(gzip.compress(row % (b"a" * 1000) * 1000) * 100)
    assert data("find")["sessions"] == [] and sum(unpacked_sizes) == 2 << 20


def test_an_archive_with_a_long_first_record_is_read_whole(tmp_path, monkeypatch):
    monkeypatch.setattr(source, "_MOST_BYTES_IN_MEMORY", 1 << 20)
    build = Build().chat("a walrus " * 600_000, "the end")
    build.lines.pop(0)
    assert "the end" in text("outline", gzipped(build, tmp_path / "long.jsonl.gz"))


def test_a_python_that_was_built_without_zstd_says_so(monkeypatch):
    monkeypatch.setattr(sys, "version_info", (3, 14))
    monkeypatch.setitem(sys.modules, "compression", None)
    with pytest.raises(PiLspError, match="this Python was built without it"):
        source.open_source(str(ZSTD))


def test_the_editors_list_names_a_damaged_archive(sessions):
    (sessions / "cut.jsonl.zst").write_bytes(ZSTD.read_bytes()[:-20])
    (row,) = SessionList(Store()).current({}, is_first=True).rows
    assert row.label == "Some files cannot be read" and "cut.jsonl.zst is compressed with zstd" in row.tooltip


@pytest.mark.parametrize(
    ("path", "why"),
    [
        (ZSTD, "compressed with zstd"),
        (PAGE, "an HTML export"),
        (tools.RELATIVES / "harness-v4.jsonl", "agent harness"),
        (tools.DAMAGED / "title-before-header.jsonl", "before the header"),
        (tools.DAMAGED / "bom-crlf.jsonl", "byte order mark"),
    ],
)
def test_resume_gives_no_command_that_pi_would_refuse(path, why):
    store = Store()
    with pytest.raises(PiLspError, match=f"{why}.*\nChoose Fork"):
        terminal_resume_command(store, store.card(str(path)))


@pytest.mark.parametrize(("path", "prompt"), [(ZSTD, "polish the kettle"), (PAGE, "count the spoons")])
def test_pi_resumes_a_fork_of_what_it_cannot_open(path, prompt, tmp_path):
    assert "Resume a fork of it." in text("check", path)
    assert [hit["line"] for hit in data("search", pattern=prompt, within=str(path))["hits"]] == [2]
    made = fork(Store().sessions.load(str(path)), "T000", str(tmp_path / "fork.jsonl"))
    assert [message["content"][0]["text"] for message in tools.ask_pi(made.path)[0]["messages"]] == [prompt, "Done."]


def test_a_page_that_pi_exported_holds_every_entry(example, tmp_path):
    page = tmp_path / "export.html"
    subprocess.run([*tools.pi(), "--export", example, page], check=True, capture_output=True)
    session = Store().sessions.load(str(page))
    assert [session.format.record(session.raw(entry)) for entry in session.entries] == records(example)[1:]
    assert data("outline", page)["turns"] == data("outline", example)["turns"]


def test_a_page_names_its_active_branch(tmp_path):
    header, *entries = map(json.loads, Build().chat("one", "two").lines)
    held = base64.b64encode(json.dumps({"header": header, "entries": entries, "leafId": entries[1]["id"]}).encode())
    page = tmp_path / "export.html"
    page.write_bytes(b'<script id="session-data" type="application/json">' + held + b"</script>")
    assert [turn["request"] for turn in data("outline", page)["turns"]] == ["one"]


def test_other_pages_are_refused(tmp_path, cli):
    page = tmp_path / "page.html"
    page.write_bytes(PAGE.read_bytes()[:400])
    assert "is an HTML export of Pi, but the session in it is cut short" in cli("outline", page, status=1).stderr
    page.write_text("<html>Hello</html>")
    assert "is not a" in cli("outline", page, status=1).stderr


async def test_the_raw_record_of_an_archive_opens_as_a_view():
    async with editor(virtual=True) as code:
        shown = await code.command("open", uri=ZSTD.as_uri(), entry="05800001")
        assert shown["uri"].startswith("pi-lsp:")
        assert "polish the kettle" in await code.content(shown["uri"])
