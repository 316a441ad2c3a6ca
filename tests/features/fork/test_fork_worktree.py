"""A fork in a worktree, with real git."""

import os
import shutil
import signal
import subprocess
from contextlib import suppress
from pathlib import Path

import pytest

from pi_lsp.errors import ForkRefusedError, PiLspError
from tests.support import tools
from tests.support.build import load, records
from tests.support.perform import data, perform, text
from tests.support.repository import Repo
from tests.support.synth import START_MS
from tests.support.system import needs_posix
from tests.support.work import Work

HOUR = 3_600_000
CART = "def total(items):\n    return sum(price for price in items)\n"


@pytest.fixture
def repo(tmp_path, monkeypatch):
    repo = Repo(tmp_path / "shop")
    repo.commit({"src/cart.py": CART, "notes.txt": "one\n", ".gitignore": "build/\n"}, START_MS - HOUR)
    monkeypatch.chdir(repo.top)
    return repo


@pytest.fixture
def work(repo):
    work = Work(cwd=str(repo.top))
    work.user("round it")
    work.edit("src/cart.py", "sum(price for price in items)", "round(sum(items))")
    work.write("src/new.py", "new\n")
    work.assistant("done")
    return work


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "deep" / "retry"


@pytest.fixture
def fork(sessions, folder):
    def fork(work, entry, **values):
        return data("fork", work.save_in(sessions), entry=entry, worktree=str(folder), **values)

    return fork


def all_files(folder):
    return {str(path.relative_to(folder)): path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


def users_own(repo):
    return {name: content for name, content in all_files(repo.top).items() if not name.startswith(".git/worktrees")}


def test_the_files_are_as_they_were_and_the_checkout_is_untouched(repo, work, fork, folder):
    then = repo.git("rev-parse", "HEAD")
    work.bash("npm run generate")
    work.bash("git status")
    work.user("again")
    work.edit("src/cart.py", "round(", "int(")
    repo.commit({"notes.txt": "later\n"}, START_MS + 90 * HOUR)
    repo.write({"notes.txt": "staged\n"})
    repo.git("add", "notes.txt")
    for hook in ("post-checkout", "reference-transaction", "post-index-change"):
        repo.write({f".git/hooks/{hook}": f"#!/bin/sh\ntouch '{repo.top}/hook-ran'\n"})
        (repo.top / ".git/hooks" / hook).chmod(0o755)
    before = users_own(repo)
    made = fork(work, "T001", before=True)
    assert users_own(repo) == before
    assert (made["worktree"], made["commit"], made["prompt"]) == (str(folder), then, "again")
    assert [(one["file"], one["status"]) for one in made["files"]] == [
        ("src/cart.py", "inferred"),
        ("src/new.py", "inferred"),
    ]
    assert [one["command"] for one in made["notReplayed"]] == ["npm run generate"]
    assert (folder / "src/cart.py").read_text() == "def total(items):\n    return round(sum(items))\n"
    assert (folder / "notes.txt").read_text() == "one\n"
    assert repo.git("-C", folder, "status", "--short", "--branch").split("\n") == [
        "## HEAD (no branch)",
        " M src/cart.py",
        "?? src/new.py",
    ]


def test_pi_goes_on_there_and_is_told_of_the_move(repo, work, fork, folder, sessions):
    made = fork(work, "T000")
    header, *copied, note = records(made["path"])
    assert header["cwd"] == str(folder) and len(copied) == len(work.lines) - 1
    assert f"from {repo.top} to {folder}" in note["content"]
    assert tools.ask_pi(made["path"])[0]["branch"][-2:] == [work.leaf, note["id"]]
    assert made["resume"] == f"pi --session {made['path']}"
    assert tools.continued_by_pi(folder).strip() == made["path"]
    assert tools.continued_by_pi(repo.top).strip().endswith(work.name)


def test_a_fork_in_a_worktree_stays_at_its_commit_when_it_is_forked_again(repo, work, fork, tmp_path):
    repo.commit({"notes.txt": "later\n"}, START_MS + 90 * HOUR)
    first = fork(work, "T000")
    second = data("fork", first["path"], entry=load(first["path"]).leaf.id, worktree=str(tmp_path / "second"))
    assert second["commit"] == first["commit"]
    assert (tmp_path / "second/src/cart.py").read_text().endswith("round(sum(items))\n")


def test_another_machines_session_goes_on_in_its_subfolder(repo, fork, folder):
    work = Work(cwd="C:\\Users\\dev\\shop\\src")
    work.user("round it")
    work.read("cart.py", CART)
    work.edit("C:/Users/dev/shop/src/cart.py", "sum(", "fsum(")
    made = fork(work, "T000")
    assert records(made["path"])[0]["cwd"] == str(folder / "src")
    assert (folder / "src/cart.py").read_text() == CART.replace("sum(", "fsum(")


def test_the_sessions_own_commit_is_the_start_after_it(repo, work, fork, folder):
    made = work.commit(repo, {"src/cart.py": "formatted by a hook\n", "src/new.py": "new\n"})
    work.edit("src/new.py", "new", "newer")
    assert fork(work, "T000")["commit"] == made
    assert repo.git("-C", folder, "status", "--short") == "M src/new.py"


def test_changes_by_hand_and_by_commands_are_there_as_far_as_they_are_known(work, fork, folder):
    work.read("notes.txt", "by hand\n")
    work.read("build/out.js", "ignored\n")
    work.bash("sed -i s/new/newer/ src/new.py; rm .gitignore")
    statuses = {one["file"]: one["status"] for one in fork(work, "T000")["files"]}
    assert statuses == {
        ".gitignore": "inferred",
        "notes.txt": "inferred",
        "src/cart.py": "inferred",
        "src/new.py": "unknown",
    }
    assert (folder / "notes.txt").read_text() == "by hand\n" and (folder / "src/new.py").read_text() == "new\n"
    assert not (folder / "build").exists() and not (folder / ".gitignore").exists()


def test_no_path_or_link_leads_out_or_into_git(repo, work, fork, folder, tmp_path):
    outside = tmp_path / "outside"
    outside.mkdir()
    (outside / "kept").write_text("kept")
    links = {"out": outside, "out-file": outside / "kept", "git": ".git", "up": "..", "inner": "notes.txt"}
    for name, target in links.items():
        (repo.top / name).symlink_to(target)
    repo.commit({}, START_MS - HOUR // 2)
    paths = ["out/a", "out-file", "git", "up/a", "../a", str(outside / "b"), ".git/config", "sub/.GIT/x", "a\0b"]
    for path in [*paths, "src", "notes.txt/a", "x" * 300]:
        work.write(path, "hostile")
    work.tool("apply_patch", {"input": "*** Begin Patch\n*** Delete File: out/kept\n*** End Patch"})
    work.write("inner", "through a link\n")
    before = users_own(repo)
    made = fork(work, "T000")
    assert len(made["leftOut"]) == len(paths) + 4
    assert all_files(outside) == {"kept": b"kept"} and users_own(repo) == before
    assert os.listdir(folder.parent) == ["retry"]
    assert (folder / ".git").read_text().startswith("gitdir:")
    assert (folder / "notes.txt").read_text() == "through a link\n"


def test_it_is_whole_or_absent(repo, work, fork, folder, tmp_path):
    (tmp_path / "taken.jsonl").write_text("mine")
    with pytest.raises(PiLspError, match="already exists"):
        fork(work, "T000", destination=str(tmp_path / "taken.jsonl"))
    asked = work.assistant(calls=[("c", "bash", {"command": "ls"})])
    with pytest.raises(ForkRefusedError):
        fork(work, asked)
    assert not folder.parent.exists() and len(repo.git("worktree", "list").split("\n")) == 1


def heed_signals():
    """A test run in the background, or under nohup, passes on that it ignores them."""
    for number in (signal.SIGINT, signal.SIGHUP):
        signal.signal(number, signal.SIG_DFL)


@pytest.fixture
def halted(repo, work, sessions, folder, tmp_path):
    """A command that has checked its worktree out, and waits in its next call of git until the pipe is closed."""
    needs_posix("signals")
    pipe, git = tmp_path / "pipe", tmp_path / "bin" / "git"
    os.mkfifo(pipe)
    git.parent.mkdir()
    real = tools.program("git")
    git.write_text(f'#!/bin/sh\n[ -e "{folder}/notes.txt" -a -p "{pipe}" ] && cat "{pipe}"\nexec "{real}" "$@"\n')
    git.chmod(0o755)
    command = [tools.PI_LSP, "fork", work.save_in(sessions), "T000", "--worktree", folder]
    variables = os.environ | {"PATH": f"{git.parent}{os.pathsep}{os.environ['PATH']}"}
    options = {"env": variables, "start_new_session": True, "preexec_fn": heed_signals}
    with subprocess.Popen(command, **options) as running, open(pipe, "w") as waited_for:
        pipe.unlink()

        def end(number, whole_group=True):
            (os.killpg if whole_group else os.kill)(running.pid, number)
            waited_for.close()
            running.wait()

        yield end


@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM", "SIGHUP"])
@pytest.mark.parametrize("whole_group", [False, True])
def test_a_command_that_is_told_to_end_cleans_up(halted, repo, sessions, folder, name, whole_group):
    halted(getattr(signal, name), whole_group)
    assert not folder.parent.exists() and len(repo.git("worktree", "list").split("\n")) == 1
    assert len(list(sessions.rglob("*.jsonl"))) == 1


@pytest.mark.parametrize("written", [{}, {"src/new.py": "new\n"}, {"src/new.py": ""}])
def test_a_worktree_that_a_kill_left_is_replaced(halted, repo, work, fork, folder, written):
    with pytest.raises(PiLspError, match="Another pi-lsp is making"):
        fork(work, "T000")
    halted(signal.SIGKILL)
    for name, content in written.items():
        (folder / name).write_text(content)
    fork(work, "T000")
    assert (folder / "src/new.py").read_text() == "new\n" and len(repo.git("worktree", "list").split("\n")) == 2
    with pytest.raises(PiLspError, match="already exists"):
        fork(work, "T000")


@pytest.mark.parametrize("name", ["notes.txt", "src/new.py", "mine.py", "build/ignored"])
def test_work_done_in_a_worktree_that_a_kill_left_is_kept(halted, work, fork, folder, name):
    halted(signal.SIGKILL)
    (folder / name).parent.mkdir(exist_ok=True)
    (folder / name).write_text("mine")
    with pytest.raises(PiLspError, match=r"(?s)stopped from finishing.*git worktree remove"):
        fork(work, "T000")
    assert (folder / name).read_text() == "mine"


def test_a_worktree_that_was_never_filled_is_replaced(repo, work, fork, folder):
    repo.git("worktree", "add", "--detach", "--no-checkout", folder)
    fork(work, "T000")
    assert (folder / "src/new.py").exists()


def test_no_filter_runs_and_its_files_are_named(repo, work, fork, folder, tmp_path):
    repo.commit({".gitattributes": "notes.txt filter=a.b\n"}, START_MS - HOUR // 2)
    for way in ("clean", "smudge"):
        repo.git("config", f"filter.a.b.{way}", f"touch '{tmp_path}/ran'; cat")
    repo.git("config", "filter.a.b.required", "true")
    made = fork(work, "T000")
    assert "Commit" in text("blame", file="notes.txt", line=1)
    assert not (tmp_path / "ran").exists() and (folder / "notes.txt").read_text() == "one\n"
    assert made["unfiltered"] == ["notes.txt"] and "as git stores them: notes.txt" in " ".join(made["notes"])


def test_git_fetches_nothing_though_its_settings_allow_a_protocol(repo, work, tmp_path, home, monkeypatch):
    repo.commit({"src/cart.py": "later\n"}, START_MS + 90 * HOUR)
    repo.git("config", "uploadpack.allowFilter", "true")
    repo.git("clone", "-q", "--filter=blob:none", repo.top.as_uri(), tmp_path / "partial")
    (home / ".gitconfig").write_text('[protocol "file"]\nallow = always\n')
    monkeypatch.setenv("GIT_ALLOW_PROTOCOL", "file")
    monkeypatch.chdir(tmp_path / "partial")
    with suppress(PiLspError):
        data("file", work.session(), file="src/cart.py")
    assert repo.git("-C", tmp_path / "partial", "rev-list", "--objects", "--all", "--missing=print").count("?") == 1


def test_a_folder_with_something_in_it_is_refused_and_an_empty_one_taken(work, fork, folder):
    folder.mkdir(parents=True)
    (folder / "mine").write_text("mine")
    with pytest.raises(PiLspError, match="already exists"):
        fork(work, "T000")
    assert all_files(folder) == {"mine": b"mine"}
    (folder / "mine").unlink()
    fork(work, "T000")
    assert (folder / "src/new.py").exists()


@pytest.mark.parametrize("lack", ["git", "repository", "commit"])
def test_without_what_it_needs_it_says_what_still_works(repo, work, fork, folder, tmp_path, monkeypatch, lack):
    if lack == "git":
        monkeypatch.setenv("PATH", "")
    elif lack == "repository":
        monkeypatch.chdir(tmp_path)
    else:
        repo.git("commit", "-q", "--amend", "--no-edit", "--reset-author")
        repo.git("reflog", "expire", "--expire=all", "--all")
    with pytest.raises(PiLspError, match="a plain fork keeps the conversation"):
        fork(work, "T000")
    assert not folder.parent.exists()


def test_a_plain_fork_names_the_files_that_have_moved_on(work, sessions):
    asked, answered = work.tool("write", {"path": "late.py", "content": ""})
    path = work.save_in(sessions)
    assert "1 file was edited after that point: late.py" in " ".join(
        data("fork", path, entry=asked, anyway=True)["notes"]
    )
    assert data("fork", path, entry=answered)["editedSince"] == []
    assert len(perform("fork", path, entry="T000", before=True).edited_since) == 3


def test_the_files_can_be_listed_first_also_without_git(work, tmp_path, monkeypatch):
    assert "with 2 replayed files (1 recorded, 1 inferred)" in text("files", work.session())
    monkeypatch.chdir(tmp_path)
    assert "2 replayed files (1 recorded, 1 unknown). Git may know more." in text("files", work.session())


def test_an_edit_through_a_link_changes_what_it_leads_to(repo, work, fork, folder, tmp_path):
    for name, target in {"NOTES.txt": "notes.txt", "alias": "src", "out": tmp_path}.items():
        (repo.top / name).symlink_to(target)
    repo.commit({}, START_MS - HOUR // 2)
    work.edit("NOTES.txt", "one", "two")
    work.edit("alias/new.py", "new", "newer")
    work.write("out/z.txt", "outside\n")
    found = data("file", work.session(), file="src/new.py")
    assert (found["status"], found["text"]) == ("recorded", "newer\n")
    patch = data("changes", work.session(), patch=True)["patch"]
    work.bash("rm NOTES.txt")
    made = fork(work, "T000")
    assert (folder / "notes.txt").read_text() == "two\n" and (folder / "src/new.py").read_text() == "newer\n"
    assert "uncommitted" not in " ".join(made["notes"])
    repo.git("apply", given=patch.encode())
    assert (repo.top / "notes.txt").read_text() == "two\n"


@pytest.mark.parametrize(
    ("command", "cart"),
    [
        ("git mv src/cart.py src/basket.py", "src/basket.py"),
        ("mkdir lib && mv src/cart.py lib", "lib/cart.py"),
        ("mv src lib", "lib/cart.py"),
    ],
)
def test_a_plain_move_is_followed(work, fork, folder, command, cart):
    work.bash(command)
    work.edit(cart, "round(", "int(")
    statuses = {one["file"]: one["status"] for one in fork(work, "T000")["files"]}
    assert "int(sum(items))" in (folder / cart).read_text() and statuses[cart] == "inferred"
    assert not (folder / "src/cart.py").exists()


def test_a_folder_goes_and_moves_with_the_files_that_the_session_never_saw(repo, work, fork, folder):
    repo.commit({"old/a.txt": "a\n", "pkg/b.txt": "b\n", "kept/c.txt": "c\n"}, START_MS - HOUR // 2)
    for command in ("rm -r old", "mv pkg lib", "./check || mv kept away"):
        work.bash(command)
    statuses = {one["file"]: one["status"] for one in fork(work, "T000")["files"]}
    assert {name for name in all_files(folder) if name.endswith(".txt")} == {"notes.txt", "lib/b.txt", "kept/c.txt"}
    assert statuses["kept/c.txt"] == "unknown"


def test_a_file_keeps_the_line_ends_that_git_gives_a_checkout(repo, work, fork, folder):
    repo.commit({".gitattributes": "*.bat text eol=crlf\n", "y.bat": "one\r\ntwo\r\n"}, START_MS - HOUR // 2)
    work.edit("y.bat", "two", "2")
    fork(work, "T000")
    assert (folder / "y.bat").read_bytes() == b"one\r\n2\r\n"


def test_a_folder_that_cannot_be_meant_is_refused(work, fork, folder):
    with pytest.raises(PiLspError, match="empty text"):
        perform("fork", work.session(), entry="T000", worktree="")
    fork(work, "T000")
    shutil.rmtree(folder)
    with pytest.raises(PiLspError, match="git worktree prune"):
        fork(work, "T000")


def test_a_retry_that_touched_no_file_finds_its_repository_without_its_worktree(repo, work, fork, folder, tmp_path):
    first = fork(work, "T000", before=True)
    repo.git("worktree", "remove", "--force", folder)
    second = data("fork", first["path"], entry=load(first["path"]).leaf.id, worktree=str(tmp_path / "second"))
    assert second["commit"] == first["commit"] and records(second["path"])[0]["cwd"] == str(tmp_path / "second")


def project_files(folder):
    return {
        name.replace(os.sep, "/"): content.decode() for name, content in all_files(folder).items() if name != ".git"
    }


def test_a_folder_that_git_removed_is_gone_altogether(repo, work, fork, folder):
    repo.commit({"old/a.txt": "a\n", "old/deep/b.txt": "b\n"}, START_MS - HOUR // 2)
    work.bash("git rm -q -r old && pytest -q", "1 failed", error=True)
    assert fork(work, "T000")["incomplete"] == [] and not (folder / "old").exists()


@pytest.mark.parametrize("later", ["sed -i s/one/two/ pkg/notes.txt", "pytest -q"])
def test_a_scripts_work_is_there_whole_or_not_at_all(repo, work, fork, folder, later):
    moved = work.bash("./make-a-package notes.txt")
    work.bash(later)
    work.commit(repo, {"notes.txt": None, "pkg/notes.txt": "two\n"})
    made = fork(work, moved)
    notes = {name: content for name, content in project_files(folder).items() if name.endswith(".txt")}
    assert notes in ({"notes.txt": "one\n"}, {"pkg/notes.txt": "two\n"})
    assert made["notes"][0].startswith("The files are incomplete.") and "pkg/notes.txt" in made["incomplete"][0]
    assert "incomplete" in records(made["path"])[-1]["content"]


def test_a_file_that_a_command_made_is_missed(work, fork):
    work.bash("./generate > src/schema.py")
    assert fork(work, "T000")["incomplete"] == ["The text of that time is not known for src/schema.py."]
    assert "The files are incomplete." in text("files", work.session()).split("\n\n")[0]


def test_a_partial_clone_gives_what_it_has_and_names_the_rest(repo, work, fork, folder, tmp_path, monkeypatch):
    repo.commit({"notes.txt": "later\n"}, START_MS + 90 * HOUR)
    repo.git("config", "uploadpack.allowFilter", "true")
    repo.git("clone", "-q", "--filter=blob:none", repo.top.as_uri(), tmp_path / "partial")
    monkeypatch.chdir(tmp_path / "partial")
    assert data("file", work.session(), file="notes.txt")["status"] == "unknown"
    assert "not checked out: notes.txt" in fork(work, "T000")["incomplete"][0]
    assert sorted(project_files(folder)) == [".gitignore", "src/cart.py", "src/new.py"]


def test_a_repository_of_another_owner_is_named_as_the_cause(work, fork, monkeypatch):
    monkeypatch.setenv("GIT_TEST_ASSUME_DIFFERENT_OWNER", "1")
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    with pytest.raises(PiLspError, match=r"(?s)another user owns it.*safe\.directory"):
        fork(work, "T000")
    assert "another user owns it" in data("file", work.session(), file="src/cart.py")["basis"]


def test_a_retry_of_another_machines_session_shows_all_its_changes(repo, fork, folder, monkeypatch):
    for day in (10, 20, 30):
        repo.commit({"src/cart.py": f"rewritten on day {day}\n"}, START_MS + day * 24 * HOUR)
    work = Work(cwd="/home/other/store")
    work.user("round it")
    work.edit("/home/other/store/src/cart.py", "sum(", "fsum(")
    path = Path(fork(work, "T000", repo=str(repo.top))["path"])
    work.lines, work.leaf = path.read_bytes().splitlines(True), records(path)[-1]["id"]
    work.ms = int(load(path).head.created * 1000)
    work.user("rename it")
    work.edit("src/cart.py", "total", "amount")
    work.save(path)
    for place in (repo.top, folder):
        monkeypatch.chdir(place)
        assert [(one["added"], one["removed"]) for one in data("changes", path, stat=True)["net"]] == [(2, 2)]


def test_an_edit_of_files_that_are_not_named_is_missed(work, fork):
    work.bash("grep -rl one . | xargs sed -i s/one/two/")
    assert "It is not known which files `grep -rl" in fork(work, "T000")["incomplete"][0]


def test_a_copied_folder_brings_no_file_of_a_later_commit(repo, work, fork, folder):
    copied = work.bash("cp -r /tmp/staged/pkg .")
    work.commit(repo, {"pkg/first.txt": "first\n"})
    work.bash("./generate")
    work.commit(repo, {"pkg/second.txt": "second\n"})
    assert fork(work, copied)["incomplete"] == [] and os.listdir(folder / "pkg") == ["first.txt"]
