"""`changes --patch`, held against real `git apply`."""

import random

import pytest

from pi_lsp.errors import NotFoundError
from pi_lsp.features.files.patch import line_diff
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


def counts(work, **values):
    found = data("changes", work.session(), stat=True, **values)
    return [(one["added"], one["removed"], one["status"]) for one in found["net"]]


def test_a_turns_change_starts_from_what_it_read(work):
    work.write("a.txt", "one\n")
    work.user("more")
    work.bash("pytest")
    work.read("a.txt", "one\nby hand\n")
    work.edit("a.txt", "one", "1")
    assert counts(work, turns="T001") == [(1, 1, "recorded")]
    assert counts(work) == [(2, 0, "inferred")]


def test_a_withdrawn_edit_that_stayed_on_disk_is_in_the_patch(repo, work):
    start = work.edit("list.txt", "number 3 ", "three ")
    work.user("go on")
    work.edit("list.txt", "number 20 ", "twenty ")
    work.leaf = start
    work.user("no, like this")
    work.edit("list.txt", "twenty ", "XX ")
    work.edit("list.txt", "number 30 ", "XXX ")
    apply(repo, work, repo=str(repo.top))
    expected = LONG.replace("number 3 ", "three ").replace("number 20 ", "XX ").replace("number 30 ", "XXX ")
    assert (repo.top / "list.txt").read_text() == expected
    assert "another branch's edit" in perform("changes", work.session(), patch=True, repo=str(repo.top)).caption


@pytest.mark.parametrize("converts_here", ["true", "false"])
@pytest.mark.parametrize("reads_first", [True, False])
def test_line_endings_that_git_converts_are_no_change(repo, work, converts_here, reads_first):
    repo.git("config", "core.autocrlf", converts_here)
    if reads_first:
        work.read("list.txt", LONG.replace("\n", "\r\n"))
    work.edit("list.txt", "number 3 ", "three ")
    work.read("list.txt", LONG.replace("\n", "\r\n").replace("number 3 ", "three "))
    patch = perform("changes", work.session(), patch=True, repo=str(repo.top)).text
    assert "\r" not in patch and counts(work, repo=str(repo.top))[0][:2] == (1, 1)


def test_a_change_of_line_endings_that_the_session_wrote_is_kept(repo, work):
    work.read("list.txt", LONG)
    work.write("list.txt", LONG.replace("\n", "\r\n"))
    assert counts(work, repo=str(repo.top)) == [(40, 40, "recorded")]


@pytest.mark.parametrize("most_cells", [4, 1 << 27])
def test_any_diff_applies_and_is_as_short_as_gits(repo, monkeypatch, most_cells):
    monkeypatch.setattr(line_diff, "_MOST_CELLS", most_cells)
    rng = random.Random(1)
    old, new = ({f"{n}.txt": "".join(rng.choices("ab\n\n", k=rng.randrange(80))) for n in range(30)} for _ in "ab")
    repo.commit(old, START_MS - 8000)
    work = Work(cwd=str(repo.top))
    for name, content in new.items():
        work.write(name, content)
    apply(repo, work, repo=str(repo.top))
    assert {name: (repo.top / name).read_text() for name in new} == new
    gits = sum(int(row.split()[0]) for row in repo.git("diff", "--minimal", "--numstat").split("\n"))
    assert most_cells == 4 or sum(added for added, _, _ in counts(work, repo=str(repo.top))) <= gits
