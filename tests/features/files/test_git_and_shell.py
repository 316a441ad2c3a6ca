"""Commands are run by a real shell in a real repository, and the replay of their log is held against the disk."""

import os
import subprocess

import pytest

from tests.support.live_work import A2, COMMIT, HOUR, NEW, LiveWork, carry_out, enter_new_repo, files_in, fork_at
from tests.support.other_agents import ClaudeLog, CodexLog, process_output
from tests.support.perform import data
from tests.support.synth import START_MS
from tests.support.system import needs_posix
from tests.support.work import Work


@pytest.fixture
def repo(tmp_path, monkeypatch):
    return enter_new_repo(tmp_path, monkeypatch)


STORIES = {
    "literal text": ["cat > n.txt <<'EOF'\n$x\nEOF", "echo more >> n.txt", "printf 'p\\n' > a.txt", "touch e.txt"],
    "a backup": [A2, "cp a.txt ../saved && echo broken > a.txt", "cp ../saved a.txt"],
    "folders": ["cp -r pkg lib", "mv lib pkg", "mkdir out && mv pkg/*.txt out", "rm *.txt", "git rm -qrf pkg"],
    "a subshell": ["(cd pkg && rm c.txt); rm a.txt"],
    "failures": ["mv none.txt a.txt && rm b.txt", "rm none.txt a.txt", "git stash pop", "rm b.txt && false"],
    "restoring": [A2, NEW, "git checkout -- a.txt", "rm -r pkg", "git restore .", A2, "git reset --hard"],
    "the index": [A2, "git add a.txt", ("a.txt", "a3\n"), "git checkout a.txt", ("a.txt", "a4\n"), "git commit -qm X"],
    "an old version": [A2, COMMIT, "git show HEAD~1:a.txt > old.txt", "git checkout HEAD~1 -- a.txt"],
    "stashes": [A2, NEW, "git stash", "git stash -u", "git stash pop stash@{1}", "git stash apply"],
    "stashes that come back": [A2, *["git stash", "git stash pop"] * 2, "git stash", NEW, "git stash pop", "git stash"],
    "a status in the output": [
        'sh -c "exit 0" && rm a.txt && echo removed && false',
        "echo t | tee t.txt > /dev/null; rm t.txt",
    ],
    "a side branch": ["git checkout -qb topic", A2, COMMIT, NEW, "git checkout -q main", "git checkout -q -"],
    "two branches": ["git switch -qc one", A2, COMMIT, "git switch -q main", "git switch -qc two", NEW, COMMIT],
    "a merge": ["git switch -qc one", A2, COMMIT, "git switch -q main", NEW, COMMIT, "git merge -q --no-edit one"],
    "a soft reset": [A2, "git commit -am Loud", "git reset --soft HEAD~1", NEW, COMMIT],
    "a commit by hand": ["git switch -qc topic", A2, f"user: {COMMIT}", NEW, "user: true"],
    "a switch by hand": ["git switch -qc topic", A2, COMMIT, "user: git switch -q main", NEW, COMMIT],
    "a merge outside the project": [A2, "cp a.txt ../x && git merge-file ../x b.txt b.txt"],
    "a revert": [A2, "git commit -qam X && git revert --no-edit HEAD"],
    "a file that is no longer tracked": [NEW, COMMIT, "git rm -q --cached new.txt b.txt; git commit -qm Untrack"],
    "a program's work": ["sh -c 'date > made.txt' && " + COMMIT, A2],
}


@pytest.mark.parametrize("story", STORIES)
def test_a_worktree_is_the_disk_of_that_time(repo, tmp_path, story):
    work = carry_out(repo, STORIES[story])
    for entry, (files, commit) in work.states.items():
        made, replayed = fork_at(work, entry, tmp_path)
        assert (replayed, made["commit"], made["incomplete"]) == (files, commit, []), entry


TOPIC = "git switch -qc topic; echo t > a.txt; echo t > t.txt; git add .; git commit -qm Topic; git switch -q main"
CLASH = f"{TOPIC}; echo m > a.txt; git commit -qam Main"
OLD_STASH = "echo mine > b.txt; git stash -q"
FOLLOWED = {
    "an aborted rebase": (CLASH, ["git rebase topic", "user: true", "git rebase --abort"]),
    "an aborted merge": (CLASH, [("b.txt", "b2\n"), "git merge topic", "git merge --abort"]),
    "the files of another branch": (TOPIC, ["git checkout topic -- ."]),
}
NOT_FOLLOWED = {
    "a rebase that stopped": (CLASH, ["git rebase topic", "user: true"]),
    "a squash": (TOPIC, ["git merge --squash topic"]),
    "a pick without a commit": (TOPIC, ["git cherry-pick -n topic"]),
    "an unknown verb": (TOPIC, ["git read-tree -mu topic"]),
    "a switch that may have run": (TOPIC, ["test -f none || git switch -q topic"]),
    "an old stash": (OLD_STASH, ["git stash pop -q"]),
    "an unknown option": ("", [A2, "git add a.txt", "git stash --keep-index"]),
    "a branch from a stash": ("", [A2, "git stash", "git stash branch new"]),
    "a stash that may have failed": ("", [A2, "git stash; git switch none", NEW, COMMIT, "git stash pop"]),
    "a pathspec": ("", [A2, "git restore . ':!a.txt'"]),
    "a removal that may have run": ("", ["test -f none && rm b.txt; echo ok"]),
}


@pytest.mark.parametrize("story", FOLLOWED | NOT_FOLLOWED)
def test_what_git_did_is_followed_or_the_worktree_is_incomplete(repo, tmp_path, story):
    needs_posix("a shell")
    before, steps = (FOLLOWED | NOT_FOLLOWED)[story]
    earlier = LiveWork(repo)
    earlier.ms -= HOUR // 2
    earlier.shell(before)
    work = LiveWork(repo)
    for step in steps:
        work.do(step)
    entry, state = work.states.popitem()
    made, replayed = fork_at(work, entry, tmp_path)
    if story in FOLLOWED:
        assert (replayed, made["commit"], made["incomplete"]) == (*state, [])
    else:
        assert made["incomplete"]


MODES = {
    "chmod": [NEW, "chmod +x new.txt a.txt b.txt pkg/*", "chmod 644 a.txt", "git checkout b.txt"],
    "moves": ["git mv run.sh go.sh", "mv go.sh pkg", "mv pkg lib", "mv lib/go.sh a.txt"],
    "copies": ["cp run.sh new.sh", "cp run.sh a.txt", "cat run.sh > text.sh", "cp b.txt run.sh"],
    "a new file under an old name": ["rm run.sh", ("run.sh", "run\n")],
    "a stash": [NEW, "chmod +x new.txt", "git stash -u", "git stash pop"],
    "an old version": ["git rm -q run.sh", COMMIT, "git checkout HEAD~1 -- run.sh"],
}


@pytest.fixture
def with_a_script(repo):
    needs_posix("file modes")
    repo.write({"run.sh": "run\n"})
    (repo.top / "run.sh").chmod(0o755)
    repo.commit({}, START_MS - HOUR // 2)
    return repo


def executables_in(folder):
    return {path for path in files_in(folder) if os.access(folder / path, os.X_OK)}


@pytest.mark.parametrize("story", MODES)
def test_a_worktree_has_the_modes_of_that_time(with_a_script, tmp_path, story):
    work = LiveWork(with_a_script)
    for step in MODES[story]:
        work.do(step)
        fork_at(work, work.leaf, tmp_path)
        assert executables_in(tmp_path / f"retry-{work.leaf}") == executables_in(with_a_script.top), step


def test_a_patch_has_the_modes(with_a_script, tmp_path):
    repo = with_a_script
    steps = [NEW, A2, ("b.txt", "b\n"), "chmod +x new.txt a.txt b.txt", ("run.sh", "go\n"), "mv run.sh go.sh"]
    work = carry_out(repo, steps)
    patch = data("changes", work.save_in(tmp_path), patch=True)["patch"]
    applied = work.shell(f"git reset -q --hard; git clean -qf; git apply <<'EOF'\n{patch}EOF")
    assert (applied.stdout, executables_in(repo.top)) == ("", {"new.txt", "a.txt", "b.txt", "go.sh"})


def test_an_edit_through_a_link_that_the_session_made_changes_its_target(repo, tmp_path):
    work = carry_out(repo, [("b.txt", "b2\n"), "ln -sf a.txt b.txt", ("b.txt", "through\n"), "echo more >> b.txt"])
    for name in ("a.txt", "b.txt"):
        assert data("file", work.save_in(tmp_path), file=name)["text"] == "through\nmore\n"
    made, files = fork_at(work, work.leaf, tmp_path)
    assert files["a.txt"] == "through\nmore\n" and "b.txt" in made["incomplete"][0]
    work.do("rm b.txt")
    work.do(("b.txt", "apart\n"))
    assert fork_at(work, work.leaf, tmp_path)[1] == files_in(repo.top)


def test_a_patch_has_both_names_of_a_moved_file(repo, tmp_path):
    work = carry_out(repo, [A2, "mv a.txt y.txt", "git mv b.txt z.txt", ("z.txt", "z\n")])
    wanted, patch = files_in(repo.top), data("changes", work.save_in(tmp_path), patch=True)["patch"]
    work.shell(f"git reset -q --hard; git clean -qf; git apply <<'EOF'\n{patch}EOF")
    assert files_in(repo.top) == wanted


def test_a_file_that_a_background_job_writes_is_not_recorded(repo):
    work = Work(cwd=str(repo.top))
    work.user("go")
    work.bash("(sleep 9; echo late >> a.txt) &", "")
    work.write(*A2)
    assert data("file", work.session(), file="a.txt")["status"] == "inferred"


@pytest.mark.parametrize(
    ("command", "status"),
    [
        ("(sleep 9; echo late > a.txt) &", "unknown"),
        ("make && echo late > a.txt &", "unknown"),
        ("(sleep 9; echo late > a.txt) & wait", "inferred"),
        ("make; echo late > a.txt; serve &", "inferred"),
        ("echo late > a.txt && serve &", "inferred"),
    ],
)
def test_a_background_job_is_not_taken_to_have_finished(repo, command, status):
    work = Work(cwd=str(repo.top))
    work.user("go")
    work.bash(command, "")
    assert data("file", work.session(), file="a.txt", nearest=True)["status"] == status


def test_a_call_that_went_on_in_the_background_is_not_taken_to_have_finished(repo, tmp_path):
    log = ClaudeLog(cwd=str(repo.top), start=START_MS // 1000)
    log.user("go")
    log.call("job", "Bash", {"command": "rm b.txt && make && rm a.txt", "run_in_background": True})
    log.result("job", "Command running in background", toolUseResult={"backgroundTaskId": "b1"})
    found = data("files", log.save_in(tmp_path / "claude"))
    assert {file["file"]: file["status"] for file in found["files"]} == {"a.txt": "unknown", "b.txt": "inferred"}


def test_a_call_that_was_left_running_takes_effect_when_a_poll_sees_its_end(repo, tmp_path):
    log = CodexLog(cwd=str(repo.top), start=START_MS // 1000)
    log.prompt("go")
    log.run("make && echo late > a.txt", "", "running with session ID 7")
    assert data("file", log.save_in(tmp_path / "codex"), file="a.txt")["status"] == "unknown"
    log.call("poll", "write_stdin", session_id=7)
    log.output("poll", process_output(""))
    assert data("file", log.save_in(tmp_path / "codex"), file="a.txt")["text"] == "late\n"


PROGRAM = "sh tool.sh"
TOOL = ("tool.sh", "echo changed > b.txt\n")
FORMATTER = ("fmt.sh", "echo formatted > a.txt\n")
FORMAT, UPDATE = "sh fmt.sh --write a.txt", f"{PROGRAM} --update-snapshots"
UNCOMMITTED = {
    "a diff shows a program's work": ([PROGRAM, "git diff; echo '- done'"], ""),
    "a diff shows a formatter's work": ([A2, FORMAT, "git diff -- a.txt"], ""),
    "a hash shows that a formatter did nothing": ([("a.txt", "formatted\n"), FORMAT, "git diff | head -4"], ""),
    "a status shows a deletion": ([("tool.sh", "rm b.txt\n"), PROGRAM, "git status -s"], ""),
    "a status shows that nothing was updated": ([("tool.sh", ""), UPDATE, "git status"], ""),
    "a diff of the past": (
        [A2, COMMIT, ("a.txt", "a3\n"), COMMIT, "git diff HEAD~2 HEAD~1", "git diff --stat; git show --stat"],
        "",
    ),
    "a status before a change": ([A2, "git status -s; git checkout -q a.txt; git status -s"], ""),
    "a short status": ([PROGRAM, "cd pkg && git status -s"], "not known for b.txt."),
    "a long status": ([("tool.sh", "date > made.txt\n"), PROGRAM, "git status"], "not known for made.txt."),
    "counts of lines": ([PROGRAM, "git diff --stat"], "not known for b.txt."),
    "a hash that differs": ([("b.txt", "b2\n"), PROGRAM, "git diff | head -4"], "not known for b.txt."),
    "a formatter": ([A2, FORMAT], f"Whatever `{FORMAT}` changed is missing from a.txt."),
    "an update": ([UPDATE, "git status -s pkg"], f"which files `{UPDATE}` changed."),
}


@pytest.mark.parametrize("story", UNCOMMITTED)
def test_uncommitted_work_of_programs_is_there_or_is_said_to_be_missing(repo, tmp_path, story):
    steps, warning = UNCOMMITTED[story]
    repo.commit(dict([TOOL, FORMATTER]), START_MS - HOUR // 2)
    work = carry_out(repo, steps)
    entry, (files, _) = work.states.popitem()
    made, replayed = fork_at(work, entry, tmp_path)
    assert (replayed == files) == (not warning)
    assert [gap.endswith(warning) for gap in made["incomplete"]] == ([True] if warning else [])


@pytest.mark.parametrize(
    ("kind", "edits_after", "replayed", "is_incomplete"),
    [
        ("general", 1, ["a.txt"], False),
        ("general", 60, [], True),
        ("general", None, [], True),
        ("Explore", None, [], False),
    ],
)
def test_a_subagents_edits_come_from_its_own_log(
    repo, tmp_path, monkeypatch, kind, edits_after, replayed, is_incomplete
):
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(tmp_path / "claude"))
    parent = ClaudeLog(cwd=str(repo.top), start=START_MS // 1000)
    parent.user("go")
    parent.call("task", "Agent", {"prompt": "edit it", "subagent_type": kind})
    if edits_after:
        child = ClaudeLog(cwd=str(repo.top), start=parent.now + edits_after, agent="a1")
        child.user("edit it")
        child.run("Edit", {"file_path": str(repo.top / "a.txt"), "old_string": "a", "new_string": "a2"}, "done")
        child.save_in(tmp_path / "claude")
    parent.now += 10
    parent.result("task", "done", toolUseResult={"agentId": "a1", "status": "completed"})
    found = data("files", parent.save_in(tmp_path / "claude"))
    assert ([file["file"] for file in found["files"]], bool(found["incomplete"])) == (replayed, is_incomplete)


def test_an_untracked_file_that_a_commit_left_out_is_named_apart(repo, tmp_path):
    work = carry_out(repo, ["user: date > scratch.txt", "git status -s", A2, "git commit -qam X", "git status -s"])
    forks = [fork_at(work, entry, tmp_path)[0] for entry in work.states]
    assert [made["incomplete"] for made in forks] == [[]] * 5
    assert [made["untracked"] for made in forks] == [[], *[["scratch.txt"]] * 4]
    assert "scratch.txt" in " ".join(forks[-1]["notes"])


def test_more_files_and_commands_start_no_more_git_processes(repo, monkeypatch):
    started = []
    start = subprocess.Popen.__init__
    monkeypatch.setattr(subprocess.Popen, "__init__", lambda *args, **kw: started.append(start(*args, **kw)))

    def count(files):
        work = Work(cwd=str(repo.top))
        work.user("go")
        for number in range(files):
            work.write(f"pkg/{number}.txt", "text\n")
            work.bash(f"git stash; pytest > log{number}; git stash pop")
        started.clear()
        data("files", work.session())
        return len(started)

    assert count(2) == count(40)
