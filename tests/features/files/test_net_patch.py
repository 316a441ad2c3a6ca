"""`changes --patch`, held against real `git apply`."""

import pytest

from pi_lsp.errors import NotFoundError
from tests.support.perform import data, perform, text
from tests.support.repository import Repo
from tests.support.synth import START_MS
from tests.support.work import Work

LONG = "".join(f"line number {number} of the list\n" for number in range(1, 41))


@pytest.fixture
def repo(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    repo = Repo(tmp_path / "clone")
    repo.commit(
        {"list.txt": LONG, "dos.txt": "one\r\ntwo\r\n", "open.txt": "no end", "old.txt": "x\n"}, START_MS - 9000
    )
    return repo


@pytest.fixture
def work():
    work = Work()
    work.user("go")
    return work


def apply(clone, work, **values):
    patch = perform("changes", work.session(), patch=True, **values).verbatim()
    clone.git("apply", given=patch)
    return patch.decode()


def test_a_patch_holds_the_net_effect_on_every_kind_of_file(repo, work):
    work.edit("list.txt", "number 3 ", "three ")
    work.edit("list.txt", "three ", "III ")
    work.edit("list.txt", "number 30 ", "thirty ")
    work.edit("list.txt", "thirty ", "number 30 ")
    work.edit("dos.txt", "one\ntwo", "one\n1½\ntwo")
    work.edit("open.txt", "no end", "still no end")
    work.write("old.txt", "y\n")
    new = {"sub/new file.txt": "new\x0c\n", 'odd "\n+++ b/é': "odd\n", "empty": ""}
    for name, content in new.items():
        work.write(name, content)
    patch = apply(repo, work, repo=str(repo.top))
    changed = {"list.txt": LONG.replace("number 3 ", "III "), "dos.txt": "one\r\n1½\r\ntwo\r\n", "old.txt": "y\n"}
    for name, content in (new | changed | {"open.txt": "still no end"}).items():
        assert (repo.top / name).read_bytes() == content.encode()
    assert "three" not in patch and "number 30" not in patch


def test_the_patches_of_turns_follow_on_from_each_other(repo, work):
    work.read("list.txt", LONG)
    work.edit("list.txt", "number 3 ", "three ")
    work.user("more")
    work.edit("list.txt", "three ", "III ")
    work.tool("apply_patch", {"input": "*** Begin Patch\n*** Delete File: old.txt\n*** End Patch"})
    apply(repo, work, turns="T000")
    apply(repo, work, turns="T001", repo=str(repo.top))
    assert (repo.top / "list.txt").read_text() == LONG.replace("number 3 ", "III ")
    assert not (repo.top / "old.txt").exists()


def test_without_the_whole_text_the_recorded_diffs_still_apply(repo, work):
    def rows(first, last):
        return "".join(f" {number} line number {number} of the list\n" for number in range(first, last + 1))

    for number in (20, 10):
        change = f"-{number} line number {number} of the list\n+{number} line {number}\n"
        diff = f"    ...\n{rows(number - 4, number - 1)}{change}{rows(number + 1, number + 4)}    ..."
        work.edit("list.txt", f"number {number} of the list", str(number), diff=diff)
    apply(repo, work)
    expected = LONG.replace("number 10 of the list", "10").replace("number 20 of the list", "20")
    assert (repo.top / "list.txt").read_text() == expected


def test_what_cannot_be_in_a_patch_is_named(repo, work):
    work.write("../elsewhere.txt", "x\n")
    work.write(".git/hooks/pre-commit", "x\n")
    work.edit("list.txt", "number 3 ", "three ")
    work.write("new.txt", "x\n")
    result = perform("changes", work.session(), patch=True)
    assert result.text.count("diff --git") == 1
    assert result.caption.count("left out") == 3 and "new.txt: taken for a new file" in result.caption


def test_a_file_and_a_table(repo, work):
    work.write("a.txt", "one\ntwo\n")
    work.edit("a.txt", "two\n", "")
    work.write("b.txt", "other\n")
    found = data("changes", work.session(), stat=True, file="a.txt")
    assert [one["file"] for one in found["files"]] == ["/home/dev/shop/a.txt"]
    assert [(one["added"], one["removed"]) for one in found["net"]] == [(1, 0)]
    assert "b.txt" not in text("changes", work.session(), file="a.txt")
    with pytest.raises(NotFoundError, match=r"a\.txt, b\.txt"):
        perform("changes", work.session(), file="c.txt")


def test_a_file_that_is_not_utf_8_does_not_spoil_the_patch(work, repo):
    repo.commit({"latin.txt": b"caf\xe9\none\n"}, START_MS - 8000)
    work.edit("latin.txt", "one", "two", diff=" 1 caf\ufffd\n-2 one\n+2 two")
    work.edit("list.txt", "number 7 ", "number seven ")
    found = data("changes", work.session(), patch=True, repo=str(repo.top))
    repo.git("apply", given=found["patch"].encode())
    assert "seven" in (repo.top / "list.txt").read_text() and "not UTF-8" in found["net"][0]["remark"]
