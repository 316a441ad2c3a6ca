"""Whether a session worked on a repository, and under which name."""

import shutil

import pytest

from pi_lsp.activity.record import Record
from pi_lsp.git.placement import Placement, place_session
from pi_lsp.git.repository import Repository
from tests.support.build import Build
from tests.support.repository import Repo
from tests.support.synth import START_MS

HOUR = 3_600_000
CART = "def total(items):\n    return sum(item.price * item.count for item in items)\n"
TAX = "def rate_of(region):\n    return RATES.get(region.upper(), DEFAULT_RATE)\n"
LICENSE = "Permission is hereby granted, free of charge, to any person obtaining a copy of this software\n" * 3
README = "# Shop\n\n## Usage\n\nRun `npm install`, and then `npm test` to check that everything works.\n"
PACKAGE = (
    '{\n"name": "shop",\n"version": "1.0.0",\n"scripts": {\n"test": "node --test --experimental-strip-types"\n}}\n'
)
FILES = {"src/cart.py": CART, "src/tax.py": TAX, "LICENSE": LICENSE, "README.md": README, "package.json": PACKAGE}


@pytest.fixture
def repo(tmp_path):
    repo = Repo(tmp_path / "checkout")
    repo.commit(FILES | {"n.txt": "one\n"}, START_MS - HOUR)
    return repo


def reading(cwd, files):
    build = Build(cwd=str(cwd))
    for path, text in files.items():
        build.tool("read", {"path": str(path)}, text)
    return build


def tops(build, repo, **options):
    placement = place_session(Record(build.session()), Repository(str(repo.top)), **options)
    return placement and list(placement.tops)


def test_a_folder_in_the_repository_or_in_a_worktree_or_clone_of_it(repo, tmp_path):
    repo.git("worktree", "add", "-q", "--detach", tmp_path / "retry")
    repo.git("worktree", "add", "-q", "--detach", repo.top / "trees" / "inner")
    repo.git("worktree", "add", "-q", "--detach", tmp_path / "deleted")
    shutil.rmtree(tmp_path / "deleted")
    clone = Repo(tmp_path / "clone", repo)
    copy = shutil.copytree(repo.top, tmp_path / "copy")
    others = (tmp_path / "retry", repo.top / "trees" / "inner", tmp_path / "deleted", clone.top, copy)
    for top in (repo.top, *others, Repo(tmp_path / "grandchild", clone).top):
        assert tops(Build(cwd=str(top / "src")), repo) == [str(top)]
    assert tops(Build(cwd=str(repo.top)), clone) == [str(repo.top)]
    assert tops(reading(tmp_path, {"clone/n.txt": "changed"}), repo) == [str(clone.top)]
    assert tops(Build(cwd=str(tmp_path)), repo) is None


@pytest.mark.parametrize(
    ("cwd", "path", "top"),
    [
        ("/home/dev/shop", "src/cart.py", "/home/dev/shop"),
        ("/home/dev/shop/src", "cart.py", "/home/dev/shop"),
        ("/home/dev", "shop/src/cart.py", "/home/dev/shop"),
        ("/app", "src/cart.py", "/app"),
        ("c:\\Work\\shop", "src/cart.py", "C:\\Work\\shop"),
    ],
)
def test_another_machine_is_known_by_its_text(cwd, path, top, repo):
    assert tops(reading(cwd, {path: CART}), repo) == [top]


def test_text_counts_though_the_file_has_since_been_rewritten_or_renamed(repo):
    repo.commit({"src/cart.py": None, "lib/basket.py": "pass\n"}, START_MS + HOUR)
    assert tops(reading("/home/dev/shop", {"src/cart.py": CART}), repo) == ["/home/dev/shop"]


def test_a_change_of_machine(repo):
    both = reading("/Users/dev/shop", {"src/cart.py": CART, "/home/dev/work/src/tax.py": TAX})
    assert tops(both, repo) == ["/Users/dev/shop", "/home/dev/work"]
    moved_at_once = reading("/Users/dev/shop", {"/home/dev/shop/src/tax.py": TAX})
    assert tops(moved_at_once, repo) == ["/Users/dev/shop", "/home/dev/shop"]


def test_a_removed_worktree_inside_the_repository(repo):
    build = reading(repo.top / "trees" / "gone", {"src/cart.py": CART})
    placement = place_session(Record(build.session()), Repository(str(repo.top)))
    assert placement.path_in_repository(str(repo.top / "trees/gone/src/cart.py")) == "src/cart.py"


@pytest.mark.parametrize(
    "files",
    [
        {"LICENSE": LICENSE},
        {"README.md": README.replace("Shop", "Blog")},
        {"package.json": PACKAGE.replace("shop", "blog")},
        {"README.md": README, "LICENSE": LICENSE, "src/posts.py": "POSTS = []"},
        {"src/cart.py": "class Cart:\n    pass\n"},
        {"node_modules/shop/src/cart.py": CART},
    ],
)
def test_another_project_is_no_match(files, repo):
    assert tops(reading("/home/dev/blog", files), repo) is None


def test_the_same_edit_to_another_readme_is_no_match(repo):
    repo.commit({"README.md": README + "Licensed under the terms of the MIT licence.\n"}, START_MS + HOUR)
    build = Build(cwd="/home/dev/blog")
    new = "## Usage\nLicensed under the terms of the MIT licence."
    build.tool("edit", {"path": "README.md", "oldText": "## Usage", "newText": new})
    assert tops(build, repo) is None


def test_another_repository_of_this_machine_may_share_a_file(repo, tmp_path):
    other = Repo(tmp_path / "blog")
    other.commit({"src/cart.py": CART}, START_MS - HOUR)
    assert tops(reading(other.top, {"src/cart.py": CART}), repo) is None


def test_short_files_and_a_whole_readme_match_when_nothing_speaks_against_them(repo):
    repo.commit({"n.txt": "two\n"}, START_MS + HOUR)
    build = Build(cwd="/home/dev/x")
    build.tool("edit", {"path": "n.txt", "oldText": "one", "newText": "two"})
    assert tops(build, repo) == ["/home/dev/x"]
    assert tops(reading("/home/dev/x", {"README.md": README}), repo) == ["/home/dev/x"]


def test_a_commit_that_the_session_made(repo):
    made = repo.commit({"n.txt": "two\n"}, START_MS + HOUR)
    for commit, expected in ((made[:7], ["/home/dev/x"]), ("abc1234", None)):
        build = Build(cwd="/home/dev/x")
        build.tool("bash", {"command": "git commit -am Change"}, f"[main {commit}] Change\n 1 file changed")
        assert tops(build, repo) == expected


def test_a_named_repository_is_accepted_unless_the_files_speak_against_it(repo):
    writer = Build(cwd="/home/dev/x")
    writer.tool("write", {"path": "new.py", "content": "pass"})
    assert (tops(writer, repo), tops(writer, repo, assume_present=True)) == (None, ["/home/dev/x"])
    assert tops(reading("/home/dev/x/src", {"cart.py": "not committed"}), repo, assume_present=True) == ["/home/dev/x"]
    assert (
        tops(reading("/home/dev/x", {"posts.py": "POSTS = []", "README.md": "# Blog"}), repo, assume_present=True)
        is None
    )


def test_a_repository_without_commits(tmp_path):
    fresh = Repo(tmp_path / "fresh")
    fresh.write({"src/cart.py": CART})
    assert tops(reading("/home/dev/shop", {"src/cart.py": CART}), fresh) == ["/home/dev/shop"]


def test_paths_within_a_placement():
    placement = Placement(("C:\\Work\\shop", "/home/dev/shop"))
    paths = ("c:/work/shop/src/a.py", "/home/dev/shop", "/home/dev/shop/../blog/a.py", "/home/dev/shopping/a.py")
    assert list(map(placement.path_in_repository, paths)) == ["src/a.py", "", None, None]


def test_the_folder_of_a_commit_is_a_top_beside_a_scratch_worktree(repo):
    build = reading("/home/dev/shop", {"/scratch/try/src/cart.py": CART})
    assert tops(build, repo) == ["/scratch/try"]
    build.tool("bash", {"command": "git commit -m Fix"}, f"[main {repo.git('rev-parse', '--short', 'HEAD')}] Fix")
    assert tops(build, repo) == ["/home/dev/shop", "/scratch/try"]
