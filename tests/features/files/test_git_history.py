"""Replay takes the right commit and text from a repository, even if its history was rewritten later."""

import shutil

import pytest

from tests.support.live_work import A2, COMMIT, HOUR, NEW, LiveWork, carry_out, enter_new_repo, files_in, fork_at
from tests.support.perform import data
from tests.support.repository import Repo
from tests.support.synth import START_MS
from tests.support.system import needs_posix
from tests.support.work import Work


@pytest.fixture
def repo(tmp_path, monkeypatch):
    return enter_new_repo(tmp_path, monkeypatch)


def test_a_shallow_clone_gives_the_files_of_the_commit_that_it_has(repo, tmp_path):
    work = carry_out(repo, [A2, COMMIT])
    repo.git("clone", "-q", "--depth=1", repo.top.as_uri(), tmp_path / "shallow")
    assert data("file", work.save_in(tmp_path), file="b.txt", repo=str(tmp_path / "shallow"))["text"] == "b\n"


def test_a_commit_that_was_rebased_later_brings_no_later_work(repo, tmp_path):
    work = carry_out(repo, ["git switch -qc topic", A2, "./none; date > made.txt; " + COMMIT, NEW])
    start = repo.git("rev-parse", "main")
    repo.git("switch", "-q", "main")
    repo.commit({"b.txt": "a day later\n", "new.txt": None}, START_MS + 24 * HOUR)
    repo.git("rebase", "-q", "main", "topic")
    made, replayed = fork_at(work, work.leaf, tmp_path)
    assert (replayed, made["commit"]) == (work.states[work.leaf][0], start)


def test_a_commit_after_the_session_is_not_taken_for_a_formatters_work(repo, tmp_path):
    work = carry_out(repo, [A2, "./none --write .", "git add a.txt && git commit -qm X"])
    repo.commit({"b.txt": "later\n"}, START_MS + HOUR // 2)
    for entry, (files, _) in work.states.items():
        assert fork_at(work, entry, tmp_path)[1] == files


def test_an_amended_commit_counts_from_the_amend(repo, tmp_path):
    work = carry_out(repo, [A2, COMMIT, NEW, "git add -A && git commit -q --amend --no-edit"])
    for entry, (files, _) in work.states.items():
        assert fork_at(work, entry, tmp_path)[1] == files


@pytest.mark.parametrize("has_reflog", [True, False])
def test_what_was_amended_after_the_session_is_not_taken_for_its_work(repo, tmp_path, has_reflog):
    needs_posix("a shell")
    work = LiveWork(repo)
    for step in (A2, NEW, COMMIT):
        work.do(step)
    then = files_in(repo.top)
    repo.write({"a.txt": "amended\n", "b.txt": "amended\n"})
    repo.git("commit", "-qa", "--amend", "--no-edit", GIT_COMMITTER_DATE=f"{START_MS // 1000 + 9000} +0000")
    if not has_reflog:
        shutil.rmtree(repo.top / ".git/logs")
    made, files = fork_at(work, work.leaf, tmp_path)
    if has_reflog:
        assert (files, made["incomplete"]) == (then, [])
    else:  # The log cannot tell whether b.txt had been changed before the session.
        assert files["a.txt"] == then["a.txt"]
        assert made["incomplete"] == ["The text of that time is not known for b.txt."]


def test_a_switch_to_a_branch_that_is_gone_is_said_first(repo, tmp_path):
    work = Work(cwd=str(repo.top))
    work.user("go")
    work.bash("git switch gone", "Switched to branch 'gone'")
    shutil.rmtree(repo.top / ".git/logs")
    assert "after `git switch gone`" in fork_at(work, work.leaf, tmp_path)[0]["notes"][0]


def test_the_checkouts_reflog_tells_which_branch_it_was_on(repo):
    repo.git("switch", "-qc", "topic", GIT_COMMITTER_DATE=f"{START_MS // 1000 - 60} +0000")
    topic = repo.commit({"b.txt": "topic\n"}, START_MS - 30_000)
    repo.git("switch", "-q", "main")
    work = Work(cwd=str(repo.top))
    work.user("go")
    assert data("files", work.session())["commit"] == topic


def committed_text(repo, name):
    work = Work(cwd=str(repo.top))
    work.user("go")
    found = data("file", work.session(), file=name)
    return found["status"], found["text"]


@pytest.mark.parametrize("name", ["na\u200cme.txt", "two\nlines.txt", ":colon.txt", "[id].txt"])
def test_a_committed_file_may_have_any_name(repo, name):
    needs_posix("such names")
    repo.commit({name: "text\n"}, START_MS - HOUR // 2)
    assert committed_text(repo, name) == ("inferred", "text\n")


def test_a_submodules_file_comes_from_the_submodule_if_it_is_there(repo, tmp_path):
    library = Repo(tmp_path / "library")
    library.commit({"cart.py": "text\n"}, START_MS - HOUR)
    repo.git("-c", "protocol.file.allow=always", "submodule", "-q", "add", library.top, "lib")
    repo.commit({}, START_MS - HOUR // 2)
    assert committed_text(repo, "lib/cart.py") == ("inferred", "text\n")
    repo.git("submodule", "-q", "deinit", "lib")
    assert committed_text(repo, "lib/cart.py") == ("unknown", None)


def test_gits_text_is_given_as_a_checkout_has_it(repo):
    repo.commit({".gitattributes": "a.txt eol=crlf\nb.txt filter=lfs\n"}, START_MS - HOUR // 2)
    assert committed_text(repo, "a.txt") == ("inferred", "a\r\n")
    assert committed_text(repo, "b.txt") == ("unknown", None)
