"""Which file a path meant, by the agent and the version that was given it, and reads that show no text."""

import base64
import json
import subprocess
from pathlib import Path

import pytest

from pi_lsp.features.fork.fork import fork
from tests.support import tools
from tests.support.build import load
from tests.support.other_agents import ClaudeLog, CodexLog
from tests.support.perform import data
from tests.support.repository import Repo
from tests.support.synth import START_MS
from tests.support.work import Work

MAY, NOVEMBER, JANUARY = 0, 24 * 160, 24 * 220  # hours after the start; Pi 1.11 came out in December
WIDE = "a\u3000b.md"
PNG = base64.b64decode(
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAIAAACQd1PeAAAADElEQVR4nGP4z8AAAAMBAQDJ/pLvAAAAAElFTkSuQmCC", validate=True
)


@pytest.fixture(autouse=True)
def outside_any_repository(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def started(hour, cwd="/home/dev/shop"):
    work = Work(cwd=str(cwd), hour=hour)
    work.user("go")
    return work


def write(work, path, count=""):
    work.tool("write", {"path": path, "content": "new\n"}, f"Successfully wrote {count}to {path}")


def edit(work, path, named=""):
    arguments = {"path": path, "oldText": "old", "newText": "new"}
    work.tool("edit", arguments, f"Successfully replaced 1 block(s) in {named or path}.")


def changed(session):
    return sorted(
        Path(one["file"]).relative_to(session.head.cwd).as_posix() for one in data("changes", session)["files"]
    )


@pytest.mark.parametrize(
    ("hour", "count", "files"),
    [
        (MAY, "4 bytes ", ["a b.md", "types/a.ts"]),
        (NOVEMBER, "", ["a b.md", "types/a.ts"]),
        (JANUARY, "", ["@types/a.ts", WIDE]),
        (JANUARY, "4 bytes ", ["a b.md", "types/a.ts"]),
        (MAY, "", ["@types/a.ts", WIDE]),
    ],
    ids=["0.7", "1.10", "1.11", "never updated", "wrong clock"],
)
def test_only_old_versions_strip_paths(hour, count, files):
    work = started(hour)
    write(work, "@types/a.ts", count)
    edit(work, WIDE)
    assert changed(work.session()) == files
    assert data("file", work.session(), file="@types/a.ts")["text"] == "new\n"


def test_a_session_that_is_resumed_after_an_update():
    work = started(MAY)
    write(work, "@a.ts", "4 bytes ")
    work.ms = START_MS + JANUARY * 3_600_000
    write(work, "@b.ts")
    assert changed(work.session()) == ["@b.ts", "a.ts"]


def test_an_error_shows_that_pi_was_not_updated():
    work = started(JANUARY)
    error = "ENOENT: no such file or directory, access '/home/dev/shop/types/a.ts'"
    work.tool("read", {"path": "@types/a.ts"}, error, error=True)
    write(work, "@types/a.ts")
    assert changed(work.session()) == ["types/a.ts"]


def test_a_file_on_the_disk_shows_that_pi_was_not_updated(tmp_path):
    (tmp_path / "a.ts").touch()
    work = started(JANUARY, tmp_path)
    write(work, "@b.ts")
    edit(work, "@a.ts")
    assert changed(work.session()) == ["a.ts", "b.ts"]


def test_moving_a_misplaced_file_later_changes_nothing(tmp_path):
    (tmp_path / "@a.ts").touch()
    work = started(NOVEMBER, tmp_path)
    write(work, "@a.ts")
    edit(work, "@a.ts")
    assert changed(work.session()) == ["a.ts"]


def test_a_scripts_edit_finds_its_file_under_another_spelling(tmp_path):
    (tmp_path / "a b.md").touch()
    work = started(JANUARY, tmp_path)
    inner = {"name": "edit", "status": "ok", "arguments": {"path": WIDE, "oldText": "old", "newText": "new"}}
    work.tool("codemode", {}, nestedCalls={"calls": [inner]})
    assert changed(work.session()) == ["a b.md"]


@pytest.mark.parametrize("name", ["@a.md", WIDE])
def test_a_shell_takes_names_as_they_are(name):
    work = started(MAY)
    work.tool("write", {"path": "a.md", "content": "new\n"}, "Successfully wrote 4 bytes to a.md")
    work.bash(f"mv a.md {name}")
    assert data("file", work.session(), file=name)["text"] == "new\n"


def test_other_agents_and_their_forks_take_names_as_they_are(tmp_path):
    codex = CodexLog()
    codex.prompt("go")
    codex.patch(f"*** Begin Patch\n*** Add File: @a.md\n+new\n*** Add File: {WIDE}\n+new\n*** End Patch", {})
    claude = ClaudeLog()
    claude.user("go")
    for name in ("@a.md", WIDE):
        claude.run("Write", {"file_path": name, "content": "new\n"}, "File created")
    for log in (codex, claude):
        session = load(log.save_in(tmp_path / "logs"))
        assert changed(session) == changed(load(fork(session, "T000").path)) == ["@a.md", WIDE]


def test_a_worktree_has_what_pis_own_tools_left_on_the_disk(tmp_path):
    repo = Repo(tmp_path / "shop")
    texts = ["@types/a.ts", "types/a.ts", "types/b.ts", WIDE, "a b.md", "c d.md", "it\u2019s.md", "e f.md"]
    images = {"logo.png": PNG, "logo": PNG, "broken.png": PNG[:40], "broken": PNG[:40]}
    work = started(JANUARY, repo.top)
    repo.commit({name: f"old {name}\n" for name in texts} | images, START_MS)
    edits = {"edits": [{"oldText": "old", "newText": "new"}]}
    calls = [("write", {"path": "@types/b.ts", "content": "new\n"})]
    calls += [("edit", {"path": path} | edits) for path in ("@types/a.ts", WIDE, "c\u00a0d.md", "it's.md")]
    calls += [("read", {"path": path}) for path in ("e\u3000f.md", *images)]
    oracle = [tools.node(), Path(tools.__file__).with_name("pi_tools.mjs")]
    runs = [{"folder": str(repo.top), "calls": calls}]
    (steps,) = json.loads(subprocess.check_output(oracle, input=json.dumps(runs).encode()))
    for (name, arguments), step in zip(calls, steps, strict=True):
        work.assistant(calls=[("c", name, arguments)])
        work.message("toolResult", toolCallId="c", toolName=name, **({"isError": False} | step["result"]))

    def files_in(top):
        files = (file for file in top.rglob("*") if file.is_file() and ".git" not in file.parts)
        return {file.relative_to(top): file.read_bytes() for file in files}

    data("fork", work.save_in(tmp_path), entry="T000", worktree=str(tmp_path / "retry"), repo=str(repo.top))
    assert files_in(tmp_path / "retry") == files_in(repo.top)


@pytest.mark.parametrize(
    ("path", "content"),
    [
        ("logo", [{"type": "text", "text": "Any words"}, {"type": "image", "data": "", "mimeType": "image/png"}]),
        ("logo.PNG", [{"type": "text", "text": "A red square, as another model describes it."}]),
        ("logo", [{"type": "text", "text": "Read image file [image/png]\n[Image omitted]"}]),
        ("logo", [{"type": "text", "text": "Looked at logo [image/bmp]\n[Image omitted]"}]),
    ],
)
def test_a_note_about_an_image_is_not_its_text(path, content):
    work = started(MAY)
    work.assistant(calls=[("c", "read", {"path": path})])
    work.message("toolResult", toolCallId="c", toolName="read", isError=False, content=content)
    assert data("file", work.session(), file=path)["status"] == "unknown"


@pytest.mark.parametrize("indexed", [False, True])
@pytest.mark.parametrize(
    ("hour", "given", "written"),
    [(NOVEMBER, "@a.md", "a.md"), (NOVEMBER, WIDE, "a b.md"), (JANUARY, "@a.md", "@a.md"), (JANUARY, WIDE, WIDE)],
)
def test_blame_finds_only_the_file_that_was_written(hour, given, written, indexed, tmp_path, sessions, cli):
    work = started(hour, tmp_path)
    write(work, given)
    work.save_in(sessions)
    if indexed:
        cli("index")
    for name in ("a.md", "@a.md", "a b.md", WIDE):
        (tmp_path / name).write_text("new\n")
        assert len(data("blame", file=name)["edits"]) == (name == written)
