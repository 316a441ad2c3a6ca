"""How often a worktree that is forked just before a session's commit holds exactly that commit's files.

python benchmarks/scoreboard/files.py CLONE FOLDER_OR_LOG… [--program PATH] [--sample N] [--seed N] [--verbose]

The truth is git's. A case is a call of `git commit` in a raw log, with the commit that has its subject and was written
within two minutes of it. A call is no case if it amends, if its commit was rebased later, if it also runs something
that may change files, or if the next commit follows without an edit, since the disk then held more than this one. The
program is asked only for the ids of entries. Each row of the result is a seeded sample:

announced    Git printed the commit's hash. The program gets the whole log and the whole clone, as a user would later.
quiet        The same, for commits whose hash git did not print.
silenced     The announced cases, in logs rewritten as if every commit had been made with `-q`.
uncommitted  The log ends before the call, and the clone has only the commit's parent and its history. Nothing of the
             truth can be read here, so what a formatter or a script did is lost, and the answer should say so.

A commit need not hold all that was on disk. So the misses that are on the right base, and differ only in files that
the commit did not change, are also counted apart: git cannot tell whether they are wrong.

A `recorded` file is wrong if it differs from the commit, among the files that the commit changed.
"""

import argparse
import hashlib
import json
import os
import random
import re
import subprocess
import tempfile
from collections.abc import Iterator
from datetime import datetime
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

SECONDS_TO_COMMIT = 120
COMMITS = re.compile(r"\bgit (?:-[cC] \S+ )*commit\b")
ANNOUNCEMENT = re.compile(r'\[[^\s\]"]+(?: HEAD| \(root-commit\))? [0-9a-f]{7,40}\] ')
LEAVES_FILES_ALONE = re.compile(r"\s*(?:$|#|(?:cd|echo|head|tail|git (?:add|status|diff|log|branch))\b)")
EDITING_TOOLS = ("edit", "write", "multiedit", "apply_patch")


class Call(NamedTuple):
    line: int
    time: float
    tool: str
    command: str


class Commit(NamedTuple):
    hash: str
    parent: str
    time: int
    subject: str


class Case(NamedTuple):
    log: Path
    line: int
    commit: Commit
    is_announced: bool


class Outcome(NamedTuple):
    wrong_files: list[str]
    has_right_base: bool = False
    says_incomplete: bool = False
    recorded: int = 0
    wrongly_recorded: int = 0
    differs_only_elsewhere: bool = False


def main() -> None:
    parser = argparse.ArgumentParser(description="Score the worktrees of `pi-lsp fork` against commits.")
    parser.add_argument("clone", type=Path)
    parser.add_argument("places", type=Path, nargs="+", metavar="FOLDER_OR_LOG")
    parser.add_argument("--program", default="pi-lsp", metavar="PATH", help="the program to score (default: pi-lsp)")
    parser.add_argument("--sample", type=int, default=30, metavar="N")
    parser.add_argument("--seed", type=int, default=1, metavar="N")
    parser.add_argument("--verbose", action="store_true", help="list each miss")
    options = parser.parse_args()
    clone = options.clone.resolve()
    logs = [log for place in options.places for log in (sorted(place.rglob("*.jsonl")) if place.is_dir() else [place])]
    commits = original_commits(clone)
    cases = list({case.commit: case for log in logs for case in cases_in(log, commits)}.values())
    random.Random(options.seed).shuffle(cases)
    announced = [case for case in cases if case.is_announced]
    quiet = [case for case in cases if not case.is_announced]
    for kind, pool in {"announced": announced, "quiet": quiet, "silenced": announced, "uncommitted": cases}.items():
        outcomes = {case: try_case(options.program, clone, case, kind) for case in pool[: options.sample]}
        for case, outcome in outcomes.items() if options.verbose else ():
            if outcome.wrong_files or not outcome.has_right_base:
                print(f"  {case.log.stem[-36:]}:{case.line} {case.commit.hash[:8]} {outcome}"[:300])
        print_scores(f"{kind} (of {len(pool)} cases)", list(outcomes.values()))


def original_commits(clone: Path) -> list[Commit]:
    rows = (row.split("\t", 4) for row in git(clone, "log", "--all", "--format=%H%x09%P%x09%at%x09%ct%x09%s"))
    return [
        Commit(name, parents, int(authored), subject)
        for name, parents, authored, committed, subject in rows
        if len(parents.split()) == 1 and subject and int(committed) - int(authored) < 5
    ]


def cases_in(log: Path, commits: list[Commit]) -> Iterator[Case]:
    content = log.read_text(encoding="utf-8", errors="replace")
    calls = [call for call in calls_in(content) if call.tool in EDITING_TOOLS or COMMITS.search(call.command)]
    for call, following in pairwise([*calls, None]):
        if call is None or not is_one_plain_commit(call.command) or (following and following.command):
            continue
        in_time = (commit for commit in commits if -1 < commit.time - call.time < SECONDS_TO_COMMIT)
        if len(made := [commit for commit in in_time if commit.subject in call.command]) == 1:
            yield Case(log, call.line, made[0], bool(re.search(rf" {made[0].hash[:7]}[0-9a-f]*\] ", content)))


def is_one_plain_commit(command: str) -> bool:
    before, *after = COMMITS.split(command)
    return (
        len(after) == 1
        and "--amend" not in command
        and all(map(LEAVES_FILES_ALONE.match, re.split(r"&&|[;|\n]", before)))
    )


def calls_in(content: str) -> Iterator[Call]:
    """Read the tool calls of a log of Pi, Claude Code or Codex."""
    for number, line in enumerate(content.split("\n"), 1):
        try:
            record = json.loads(line)
            time = datetime.fromisoformat(record["timestamp"]).timestamp()
            blocks = [record["payload"]] if "payload" in record else record["message"]["content"]
            for block in (block for block in blocks if "name" in block):
                arguments = block.get("arguments") or block["input"]
                arguments = json.loads(arguments) if block["type"] == "function_call" else arguments
                command = arguments.get("command") or arguments.get("cmd") if isinstance(arguments, dict) else ""
                yield Call(number, time, block["name"].lower(), str(command or ""))
        except (ValueError, KeyError, TypeError, AttributeError):
            continue


def try_case(program: str, clone: Path, case: Case, kind: str) -> Outcome:
    with tempfile.TemporaryDirectory() as scratch:
        home = Path(scratch)
        log, repository, worktree = home / case.log.name, home / clone.name, home / "retry"
        content = case.log.read_text(encoding="utf-8", errors="replace")
        if kind == "silenced":
            content = re.sub(ANNOUNCEMENT.pattern + r'(?:[^"\\]|\\[^n])*', "", COMMITS.sub(r"\g<0> -q", content))
        log.write_text(content, encoding="utf-8")
        entry, reply_line = entry_before(program, log, case.line)
        if kind == "uncommitted":
            log.write_text("\n".join([*content.split("\n")[: reply_line - 1], ""]), encoding="utf-8")
        copy_clone(clone, repository, case.commit.parent if kind == "uncommitted" else "")
        answer = ask(program, log, "fork", entry, "--anyway", "--worktree", str(worktree), "--repo", str(repository))
        if "error" in answer:
            return Outcome([f"no worktree: {answer['error']}"])
        wrong = differences(worktree, case.commit.hash)
        changed = git(clone, "diff-tree", "-r", "--name-only", case.commit.parent, case.commit.hash)
        recorded = {file["file"] for file in answer["files"] if file["status"] == "recorded"}.intersection(changed)
        has_right_base = answer["commit"] == case.commit.parent
        return Outcome(
            wrong,
            has_right_base,
            says_incomplete=bool(answer.get("incomplete")),
            recorded=len(recorded),
            wrongly_recorded=len(recorded & {*wrong}),
            differs_only_elsewhere=has_right_base and {*wrong}.isdisjoint(changed),
        )


def entry_before(program: str, log: Path, line: int) -> tuple[str, int]:
    """Return the entry before the reply that has this line, and the reply's first line."""
    commands = ask(program, log, "extract", "commands")["items"]
    reply = max((item for item in commands if item["line"] <= line), key=lambda item: item["line"])
    entries = [row["entry"] for row in ask(program, log, "show", "--trace", "--all")["rows"]]
    return entries[entries.index(reply["entry"]) - 1], reply["line"]


def copy_clone(clone: Path, copy: Path, only_commit: str) -> None:
    """Make a clone without reflogs. With `only_commit`, no branch leads to any later commit."""
    git(clone, "init", "--quiet", "--initial-branch=main", str(copy))
    objects = git(clone, "rev-parse", "--path-format=absolute", "--git-path", "objects")[0]
    (copy / ".git/objects/info/alternates").write_bytes(objects.encode())
    kept = ["refs/replace"] if only_commit else ["refs/replace", "refs/remotes", "refs/tags"]
    refs = git(clone, "for-each-ref", "--format=%(objectname) %(refname)", *kept)
    head = only_commit or git(clone, "rev-parse", "HEAD")[0]
    (copy / ".git/packed-refs").write_bytes("".join(f"{row}\n" for row in [f"{head} refs/heads/main", *refs]).encode())


def differences(worktree: Path, commit: str) -> list[str]:
    """List the files that differ from the commit, or that it lacks and git does not ignore."""
    rows = (row.split(maxsplit=3) for row in git(worktree, "ls-tree", "-r", commit))
    wanted = {path: name for mode, _, name, path in rows if mode.startswith("100")}
    replaced = git(worktree, "replace", "--list")  # these stand in for files that the clone lacks
    listed = git(worktree, "ls-files", "--cached", "--others", "--exclude-standard")
    files = (worktree / path for path in {*listed, *wanted})
    found = {file.relative_to(worktree).as_posix(): blob_name(file) for file in files if is_a_plain_file(file)}
    paths = (path for path in {*wanted, *found} if wanted.get(path) not in replaced)
    return sorted(path for path in paths if wanted.get(path) != found.get(path))


def is_a_plain_file(file: Path) -> bool:
    return file.is_file() and not file.is_symlink()


def blob_name(file: Path) -> str:
    content = file.read_bytes()
    return hashlib.sha1(b"blob %d\0%b" % (len(content), content)).hexdigest()


def ask(program: str, log: Path, command: str, *arguments: str) -> Any:
    environment = {"HOME": str(log.parent), "PATH": os.environ.get("PATH", os.defpath)}
    words = [program, command, str(log), *arguments, "--json"]
    run = subprocess.run(words, env=environment, cwd=log.parent, capture_output=True, encoding="utf-8")
    return {"error": run.stderr.strip()[-200:]} if run.returncode else json.loads(run.stdout)


def git(folder: Path, *arguments: str) -> list[str]:
    command = ["git", "-C", str(folder), "-c", "core.quotePath=false", *arguments]
    return subprocess.check_output(command, encoding="utf-8", errors="replace").split("\n")[:-1]


def print_scores(title: str, outcomes: list[Outcome]) -> None:
    misses = [one for one in outcomes if one.wrong_files]
    exact = [one for one in outcomes if not one.wrong_files]
    print(
        f"{title}: {len(exact)} of {len(outcomes)} exact, {sum(one.has_right_base for one in outcomes)} on its parent"
    )
    elsewhere = sum(one.differs_only_elsewhere for one in misses)
    print(f"  differ only in files that the commit did not change: {elsewhere} of the {len(misses)} misses")
    warned = [sum(one.says_incomplete for one in group) for group in (misses, exact)]
    print(f"  called incomplete: {warned[0]} of the {len(misses)} misses, and {warned[1]} of the exact")
    wrong, recorded = sum(one.wrongly_recorded for one in outcomes), sum(one.recorded for one in outcomes)
    print(f"  wrong: {wrong} of {recorded} recorded files", flush=True)


if __name__ == "__main__":
    main()
