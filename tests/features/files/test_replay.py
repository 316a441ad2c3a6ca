"""A file at an entry: its text, and how far that can be trusted."""

import json
import random
import subprocess
from pathlib import Path

import pytest

from pi_lsp.errors import AmbiguousError, NotFoundError, UsageError
from tests.support import tools
from tests.support.build import load
from tests.support.perform import data, perform, text
from tests.support.repository import Repo
from tests.support.synth import START_MS
from tests.support.work import Work

HOUR = 3_600_000
CART = "def total(items):\n    return sum(price for price in items)\n\n\ndef empty():\n    return []\n"
ROUNDED = CART.replace("sum(price for price in items)", "round(sum(items), 2)")


@pytest.fixture(autouse=True)
def outside_any_repository(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def work():
    work = Work()
    work.user("go")
    return work


@pytest.fixture
def repo(tmp_path):
    repo = Repo(tmp_path / "clone")
    repo.commit({"cart.py": CART, "notes.txt": "one\n"}, START_MS - HOUR)
    return repo


def at(work, entry="", file="a.txt", repo=None):
    found = data("file", work.session(), file=file, at=entry, repo=str(repo.top) if repo else "")
    return found["status"], found["text"]


def round_the_total(work):
    return work.edit("cart.py", "sum(price for price in items)", "round(sum(items), 2)")


def test_a_write_and_its_edits_are_recorded_until_a_command_runs(work):
    written = work.write("a.txt", "one\n")
    edited = work.edit("a.txt", "one", "two")
    work.tool("edit", {"path": "a.txt", "oldText": "two", "newText": "never"}, "Could not find it", error=True)
    looked = work.bash("ls")
    assert at(work, written) == ("recorded", "one\n")
    assert at(work, edited) == ("recorded", "two\n")
    assert at(work, looked) == ("inferred", "two\n")
    work.read("a.txt", "two\n")
    assert at(work, looked) == ("recorded", "two\n")


@pytest.mark.parametrize("tool", ["mystery", "subagent"])
def test_a_tool_that_may_change_files_leaves_a_doubt(work, tool):
    work.write("a.txt", "one\n")
    work.tool("grep", {"pattern": "one"})
    assert at(work) == ("recorded", "one\n")
    work.tool(tool, {"task": "tidy"})
    assert at(work) == ("inferred", "one\n")


def test_an_edit_that_has_no_result_may_have_happened(work):
    work.write("a.txt", "one\n")
    asked = work.assistant(calls=[("c", "edit", {"path": "a.txt", "oldText": "one", "newText": "two"})])
    work.user("are you there?")
    assert at(work, asked) == ("recorded", "one\n")
    assert at(work) == ("unknown", None)


def test_a_branchs_edits_are_put_back_together_if_the_next_edit_shows_it(work):
    work.write("b.txt", "kept\n")
    start = work.write("a.txt", "one\n")
    work.edit("b.txt", "kept", "lost")
    abandoned = work.edit("a.txt", "one", "left")
    work.leaf = start
    work.edit("a.txt", "one", "right")
    assert at(work, abandoned) == ("recorded", "left\n")
    assert at(work) == ("inferred", "right\n")
    assert at(work, file="b.txt") == ("inferred", "kept\n")


def test_the_user_may_have_edited_by_hand_between_turns(work):
    work.write("a.txt", "one\ntwo\n")
    work.user("go on")
    edited = work.edit("a.txt", "two", "2")
    assert at(work) == ("inferred", "one\n2\n")
    work.read("a.txt", "by hand\none\n2\n")
    assert at(work, edited) == ("inferred", "by hand\none\n2\n")


@pytest.mark.parametrize(
    ("away", "back"),
    [
        ("git stash", "git stash pop"),
        ("git switch other", "git switch main"),
        ("git apply -R fix.patch", "git apply fix.patch"),
        ("sed -i s/one/two/ a.txt", "python restore.py"),
        ("./break-it", "./mend-it"),
    ],
)
@pytest.mark.parametrize("first", [Work.read, Work.write])
def test_a_later_read_proves_nothing_about_the_time_between_two_commands(work, first, away, back):
    first(work, "a.txt", "one\n")
    between = work.bash(away)
    after = work.bash(back)
    work.read("a.txt", "one\n")
    assert at(work, between)[0] != "recorded"
    assert at(work, after) == ("recorded", "one\n")


@pytest.mark.parametrize(
    "command",
    [
        "sed -i '' 's/one/two/' a.txt",
        "perl -pi -e 's/one/two/' *.txt",
        "echo $two >> a.txt",
        "cat > a.txt <<EOF\n$two\nEOF",
        "python3 - <<'EOF'\nopen('a.txt', 'w').write(two)\nEOF",
        "cd sub && cp b ../a.txt",
        "make || rm a.txt",
        "make 2>&1 | tee /home/dev/shop/a.txt",
        "git checkout -- .",
        "git reset --hard",
        "git stash",
    ],
)
def test_a_command_that_changes_the_file_makes_it_unknown(work, command):
    work.write("a.txt", "one\n")
    work.bash(command)
    found = data("file", work.session(), file="a.txt")
    assert (found["status"], found["text"], found["nearest"]) == ("unknown", None, "one\n")
    assert command[:8] in found["basis"]


@pytest.mark.parametrize(
    "command",
    [
        "sed -n 1p a.txt",
        "cp a.txt b.txt",
        "grep '>' a.txt 2>/dev/null",
        "cat <<EOF\necho > a.txt\nEOF",
        "cd sub && echo > a.txt",
        "git stash && npm test; git stash pop",
        "git checkout -b topic",
        "git restore --staged a.txt",
        "echo 'never closed",
    ],
)
def test_a_command_that_only_names_the_file_does_not(work, command):
    work.write("a.txt", "one\n")
    work.bash(command)
    assert at(work) == ("inferred", "one\n")


def test_a_removed_file_is_absent_and_not_unknown(work):
    work.write("a.txt", "one\n")
    work.bash("cat a.txt; rm -f a.txt")
    found = data("file", work.session(), file="a.txt")
    assert (found["status"], found["text"], found["exists"]) == ("inferred", None, False)


def test_drift_is_put_on_the_side_that_explains_it(work):
    written = work.write("a.txt", "one\n")
    tested = work.bash("npm test")
    changed = work.bash("sed -i s/one/two/ a.txt")
    edited = work.edit("a.txt", "two", "three")
    work.read("a.txt", "three\n")
    assert at(work, written) == ("recorded", "one\n")
    assert at(work, tested) == ("inferred", "one\n")
    assert at(work, changed) == ("inferred", "two\n")
    assert at(work, edited) == ("inferred", "three\n")


def test_drift_that_either_side_could_explain_is_unknown(work):
    work.write("a.txt", "one\n")
    between = work.bash("npm run check")
    work.bash("npm run check")
    work.read("a.txt", "two\n")
    assert at(work, between) == ("unknown", None)
    assert data("file", work.session(), file="a.txt", at=between)["drift"]


def test_a_change_by_hand_shows_in_the_lines_around_a_later_edit(work):
    work.write("a.txt", "one\ntwo\n")
    work.user("I added a line")
    work.edit("a.txt", "two", "2", patch="--- a.txt\n+++ a.txt\n@@ -1,3 +1,3 @@\n zero\n one\n-two\n+2\n")
    assert at(work) == ("unknown", None)


def test_a_change_far_above_an_edit_shows_in_its_line_number(work):
    work.write("a.txt", "one\ntwo\n")
    work.bash("./add-header")
    work.edit("a.txt", "two", "2", diff="   ...\n 8 one\n-9 two\n+9 2")
    assert at(work) == ("unknown", None)


def test_a_change_that_is_taken_back_is_not_confirmed_by_the_read_after_it(work):
    work.write("a.txt", "one\n")
    changed = work.bash("sed -i s/one/two/ a.txt")
    work.bash("sed -i s/two/one/ a.txt")
    work.read("a.txt", "one\n")
    assert at(work, changed) == ("unknown", None)


@pytest.mark.parametrize(
    ("shown", "arguments"),
    [
        ("two\n", {"offset": 2}),
        ("one", {"limit": 1}),
        ("one\n\n[Showing lines 1-1 of 3 (50.0KB limit). Use offset=2 to continue.]", {}),
        ("one\n\n... (2 more lines not shown. Use offset=2 to continue reading)", {}),
        ("one\n\n... (Some lines were truncated to 2000 characters for display)", {}),
        ("[Line 1 is 80.0KB, exceeds 50.0KB limit. Use bash: sed -n '1p' a.txt | head -c 51200]", {}),
        ("[Compacted history content evicted to durable cold storage]", {}),
        ("1uc|one\n2yy|", {}),
        ("caf\ufffd\n", {}),
    ],
)
def test_a_read_that_is_not_the_whole_file_is_no_start(work, shown, arguments):
    work.read("a.txt", shown, **arguments)
    assert at(work) == ("unknown", None)


def test_a_file_read_in_parts_is_whole(work):
    work.read("a.txt", "one\ntwo\n\n[Showing lines 1-2 of 4. Use offset=3 to continue.]")
    work.read("a.txt", "three\n", offset=3)
    assert at(work) == ("recorded", "one\ntwo\nthree\n")


def test_patches_add_move_and_delete(work):
    def patch(*rows):
        return work.tool("apply_patch", {"input": "\n".join(["*** Begin Patch", *rows, "*** End Patch"])})[1]

    patch("*** Add File: a.txt", "+one", "+two")
    moved = patch("*** Update File: a.txt", "*** Move to: b.txt", "@@", " one", "-two", "+2")
    patch("*** Delete File: b.txt")
    assert at(work, moved, "b.txt") == ("recorded", "one\n2\n")
    assert at(work, moved) == at(work, file="b.txt") == ("recorded", None)


def test_a_file_is_named_in_any_spelling(work):
    work.write("src/a.txt", "one\n")
    work.edit("/home/dev/shop/src/../src/a.txt", "one", "two")
    for name in ("src/a.txt", "./src/a.txt", "/home/dev/shop/src/a.txt", "~/shop/src/a.txt", "a.txt"):
        assert at(work, file=name) == ("recorded", "two\n")
    work.write("docs/a.txt", "other\n")
    with pytest.raises(AmbiguousError, match="2 files called a"):
        at(work)


def test_git_gives_the_start_that_the_log_lacks(work, repo):
    edited = round_the_total(work)
    repo.commit({"cart.py": "years later\n", "notes.txt": "two\n"}, START_MS + 900 * HOUR)
    assert at(work, edited, "cart.py") == ("unknown", None)
    assert at(work, edited, "cart.py", repo) == ("inferred", ROUNDED)
    assert at(work, edited, "notes.txt", repo) == ("inferred", "one\n")


def test_a_rebased_commit_is_placed_by_its_authors_time(work, repo):
    before = round_the_total(work)
    work.bash("./release")
    work.commit(repo, {"cart.py": ROUNDED, "notes.txt": "two\n"}, START_MS + 50 * HOUR, hash_shown="abc1234")
    assert at(work, before, "notes.txt", repo) == ("inferred", "one\n")
    unexplained = data("file", work.session(), file="notes.txt", repo=str(repo.top))
    assert (unexplained["status"], unexplained["nearest"]) == ("unknown", "two\n")
    assert "amended or rebased after the session" in unexplained["basis"]
    assert at(work, "", "cart.py", repo) == ("inferred", ROUNDED)


def test_the_next_commit_tells_what_a_command_did(work, repo):
    released = work.bash("npm version minor")
    work.commit(repo, {"notes.txt": "two\n"})
    assert at(work, released, "notes.txt", repo) == ("inferred", "two\n")


def test_a_later_commit_by_hand_does_not(work, repo):
    round_the_total(work)
    work.bash("pytest notes.txt")
    repo.commit({"cart.py": ROUNDED, "notes.txt": "by hand\n"}, work.ms + 60_000)
    assert at(work, "", "notes.txt", repo) == ("inferred", "one\n")


def test_the_branch_that_fits_what_the_session_saw_wins(work, repo):
    repo.git("switch", "-q", "-c", "topic")
    repo.commit({"cart.py": ROUNDED, "notes.txt": "topic\n"}, START_MS - HOUR // 2)
    repo.git("switch", "-q", "main")
    repo.commit({"notes.txt": "main\n"}, START_MS - HOUR // 4)
    work.read("cart.py", ROUNDED)
    assert at(work, "", "notes.txt", repo) == ("inferred", "topic\n")


def test_a_checkout_that_was_dirty_at_the_start_is_known_by_later_reads(work, repo):
    work.read("cart.py", CART + "# unsaved\n")
    early = work.bash("npm test")
    work.bash("npm test")
    work.read("notes.txt", "dirty\n")
    assert at(work, early, "notes.txt", repo) == ("inferred", "dirty\n")
    assert "began with uncommitted changes" in text("files", work.session(), repo=str(repo.top))
    work.commit(repo, {"notes.txt": "dirty\n"})
    assert "uncommitted" not in text("files", work.session(), repo=str(repo.top))


def test_git_runs_only_where_the_user_stands_or_points(repo, monkeypatch):
    work = Work(cwd=str(repo.top))
    work.user("go")
    round_the_total(work)
    found = data("file", work.session(), file="cart.py")
    assert found["status"] == "unknown" and f"repository is {repo.top}" in found["basis"]
    monkeypatch.chdir(repo.top)
    assert at(work, file="cart.py") == ("inferred", ROUNDED)
    monkeypatch.setenv("PATH", "")
    assert "Git is not installed" in data("file", work.session(), file="cart.py")["basis"]


def test_a_wrong_repository_is_an_error(work, tmp_path):
    round_the_total(work)
    other = Repo(tmp_path / "other")
    other.commit({"main.rs": "fn main() {}\n"}, START_MS - HOUR)
    for folder, cause in ((other.top, "none of the files"), (tmp_path, "not in a git"), (tmp_path / "x", "no folder")):
        with pytest.raises(NotFoundError, match=cause):
            perform("file", work.session(), file="cart.py", repo=str(folder))


def test_a_pipe_gets_the_very_bytes_and_an_unknown_text_fails(work, cli, tmp_path):
    written = work.write("a.txt", "\ufeffone\r\n\x1b[1m\x0ctwo")
    work.bash("date >> a.txt")
    path = work.save_in(tmp_path)
    command = [tools.PI_LSP, "file", path, "a.txt", "--at", written]
    assert subprocess.run(command, capture_output=True).stdout == "\ufeffone\r\n\x1b[1m\x0ctwo".encode()
    failed = cli("file", path, "a.txt", status=1)
    assert failed.stdout == "" and "--nearest" in failed.stderr
    assert cli("file", path, "a.txt", "--nearest").stdout.endswith("two")
    assert cli.json("file", path, "a.txt")["text"] is None


def random_calls(rng):
    """With what makes Pi's edit differ from a plain replacement: line ends, a byte order mark, loose matches."""
    end = rng.choice(["\n", "\n", "\r\n"])
    words = [f"word{number}" for number in range(30)]
    rows = [f"{word} \u201cq\u201d" + rng.choice(["", "", "  "]) for word in words]
    start = rng.choice(["", "\ufeff"]) + end.join(rows) + rng.choice(["", end])
    calls = [("write", {"path": "a.txt", "content": start})]
    for word in rng.sample(words, 8):
        old = rng.choice([f"{word} ", f'{word} "q"', f"{word} \u201cq\u201d\n"])
        new = rng.choice(["", "$& new", "a\nb\n", "    ...\n"])
        calls.append(("edit", {"path": "a.txt", "edits": [{"oldText": old, "newText": new}]}))
        calls += rng.choices(
            [
                ("read", {"path": "a.txt"}),
                ("read", {"path": "a.txt", "offset": rng.randint(1, 20), "limit": rng.randint(1, 40)}),
                ("bash", {"command": "printf 'more\\n' >> a.txt"}),
                ("bash", {"command": "sh ./quietly-prepend"}),
            ],
            weights=[3, 3, 1, 1],
            k=rng.randint(0, 1),
        )
    return calls


def test_what_is_called_recorded_is_what_pis_own_tools_left_on_the_disk(tmp_path):
    runs = [{"folder": str(tmp_path / str(seed)), "calls": random_calls(random.Random(seed))} for seed in range(40)]
    for run in runs:
        Path(run["folder"]).mkdir()
        (Path(run["folder"]) / "quietly-prepend").write_text("echo top | cat - a.txt > b && mv b a.txt\n")
    oracle = [tools.node(), Path(tools.__file__).with_name("pi_tools.mjs")]
    answers = json.loads(subprocess.check_output(oracle, input=json.dumps(runs).encode()))
    for run, steps in zip(runs, answers, strict=True):
        work, has_run_a_command, checks = Work(cwd=run["folder"]), False, []
        work.user("go")
        for (name, arguments), step in zip(run["calls"], steps, strict=True):
            result = step["result"]
            output, failed = result["content"][0]["text"], result.get("isError", False)
            entry = work.tool(name, arguments, output, failed, details=result.get("details"))[1]
            has_run_a_command = has_run_a_command or name == "bash"
            checks.append((entry, step["text"], has_run_a_command))
        for entry, on_disk, may_be_in_doubt in checks:
            status, replayed = at(work, entry)
            is_right = (status, replayed) == ("recorded", on_disk)
            assert is_right or (may_be_in_doubt and status != "recorded"), run["folder"]


def test_a_real_sessions_drift_is_seen():
    session = load(tools.others_sample("public/large-session.jsonl"))

    def status(file, line):
        entry = next(entry for entry in session.entries if entry.line == line)
        return data("file", session, file=file, at=entry.id)["status"]

    assert status("packages/coding-agent/src/theme/dark.json", 391) == "recorded"
    assert status("packages/tui/test/markdown.test.ts", 100) == "unknown"


def test_going_back_in_the_tree_undoes_no_edit(work):
    start = work.write("a.txt", "one\ntwo\n")
    work.edit("a.txt", "one", "1")
    work.leaf = start
    work.edit("a.txt", "two", "2")
    found = data("file", work.session(), file="a.txt")
    assert found["text"] == "1\n2\n" and "another branch's edit (line 6)" in found["basis"]
    assert "another branch" not in data("file", work.session(), file="a.txt", at=start)["basis"]


def test_a_file_that_is_written_after_its_removal_is_not_called_gone(work):
    work.write("a.txt", "one\n")
    work.bash("rm a.txt; date > a.txt")
    assert at(work) == ("unknown", None)


def test_a_long_chain_of_moves_needs_no_recursion(work):
    work.write("a.txt", "one\n")
    for _ in range(400):
        work.bash("mv a.txt a.bak; mv a.bak a.txt")
    assert at(work) == ("inferred", "one\n")


def test_a_diff_for_display_may_have_spaces_for_tabs(work):
    work.write("a.txt", "\tone\n\ttwo\n")
    work.bash("make")
    work.edit("a.txt", "two", "2", patch="@@ -1,2 +1,2 @@\n   one\n-  two\n+  2\n")
    assert at(work) == ("inferred", "\tone\n\t2\n")


def test_a_folder_is_no_file(work):
    work.write("src/a.txt", "one\n")
    with pytest.raises(UsageError, match="is a folder"):
        at(work, file="src")


def test_a_turn_ends_before_the_branch_that_left_it(work):
    work.write("a.txt", "one\n")
    end = work.assistant("done")
    work.user("try this")
    left = work.edit("a.txt", "one", "two")
    work.leaf = end
    work.add("branch_summary", summary="It failed.", fromId=left)
    work.user("something else")
    assert at(work, "T000") == ("recorded", "one\n")
    assert "+one" in data("changes", work.session(), turns="T000", patch=True)["patch"]
    assert at(work, "T001") == ("inferred", "two\n")
