"""How often `blame` names the right session, on a team's published logs, and how fast it is.

python benchmarks/scoreboard/blame.py HOME CLONE [--program PATH] [--every N] [--speed FILE] [--verbose]

CLONE is a clone of entireio/git-sync or entireio/entire-graph. HOME has the logs of its branch entire/checkpoints/v1
in .claude/projects and .codex/sessions, and checkpoints.json, which maps each checkpoint to the ids of its sessions.

The truth is made without pi-lsp. A commit's trailer Entire-Checkpoint names the sessions that were open, which need not
have written it. So a session counts as an author only if it also *holds* the lines: they are in the arguments of its
calls from before the commit. Only lines with at least 20 letters or digits are judged, and spacing is ignored.

A credit is *unfounded* if the session is not in the trailer, and holds no line that the commit added or removed.
A generator or a formatter writes lines that no log holds, so an unfounded likely credit is not always wrong.
"""

import argparse
import json
import os
import re
import statistics
import subprocess
import tempfile
import time
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from datetime import datetime
from pathlib import Path
from typing import Any, NamedTuple

SHORTEST_LINE = 20
FILES_SAMPLED = 40
CALL_TYPES = ("tool_use", "function_call", "custom_tool_call")

Holders = dict[str, dict[str, float]]
"""For each line, this has the sessions that hold it, and since when."""


class Commit(NamedTuple):
    hash: str
    authored: int
    committed: int
    sessions: frozenset[str]


class Trial(NamedTuple):
    program: str
    clone: Path
    environment: dict[str, str]
    verbose: bool

    def git(self, *arguments: str) -> str:
        """Return "" if git fails, as it does for a large file that a mirror left out."""
        process = subprocess.run(["git", *arguments], cwd=self.clone, capture_output=True, check=False)
        return "" if process.returncode else process.stdout.decode("utf-8", "replace")

    def run(self, *command: str) -> bytes:
        return subprocess.run(command, cwd=self.clone, env=self.environment, capture_output=True, check=False).stdout

    def blame(self, *arguments: str) -> Any:
        return json.loads(self.run(self.program, "blame", *arguments, "--json"))

    def seconds(self, *command: str) -> float:
        start = time.perf_counter()
        self.run(*command)
        return time.perf_counter() - start

    def note(self, *words: object) -> None:
        if self.verbose:
            print(" ", *words, flush=True)


def argument_parser(command: str) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=f"Score `pi-lsp {command}` against the trailers of commits.")
    parser.add_argument("home", type=Path)
    parser.add_argument("clone", type=Path)
    parser.add_argument("--program", default="pi-lsp", metavar="PATH", help="the program to score (default: pi-lsp)")
    parser.add_argument("--verbose", action="store_true", help="list each miss")
    return parser


def trial_with_cache(options: argparse.Namespace, cache: str) -> Trial:
    environment = {"PATH": os.environ["PATH"], "HOME": str(options.home.resolve()), "PI_LSP_CACHE_DIR": cache}
    return Trial(options.program, options.clone, environment, options.verbose)


def main() -> None:
    parser = argument_parser("blame")
    parser.add_argument("--every", type=int, default=1, metavar="N", help="take every Nth commit and sampled file")
    parser.add_argument("--speed", metavar="FILE", help="instead, time the index, this file and its last commits")
    options = parser.parse_args()
    home = options.home.resolve()
    with tempfile.TemporaryDirectory() as scratch:
        trial = trial_with_cache(options, scratch)
        if options.speed:
            print_speed(trial, home, Path(scratch), options.speed)
            return
        subprocess.run([trial.program, "index"], env=trial.environment, stdout=subprocess.DEVNULL, check=True)
        holders = read_holders(home)
        commits = read_commits(trial, json.loads((home / "checkpoints.json").read_text(encoding="utf-8")))
        chosen = list(commits.values())[:: options.every]
        print_counts(
            f"{len(chosen)} commits", [one for commit in chosen for one in judge_commit(trial, commit, holders)]
        )
        files = sampled_files(trial)[:: options.every]
        print_counts(
            f"{len(files)} files", [one for file in files for one in judge_file(trial, file, commits, holders)]
        )


def read_holders(home: Path) -> Holders:
    holders: Holders = defaultdict(dict)
    for log in home.rglob("*.jsonl"):
        for record in records_in(log):
            for line in judged_lines("\n".join(call_texts(record))):
                when = datetime.fromisoformat(record["timestamp"]).timestamp()
                holders[line].setdefault(log.stem[-36:], when)
    return holders


def records_in(log: Path) -> Iterator[Any]:
    with log.open("rb") as lines:
        for line in lines:
            try:
                yield json.loads(line)
            except ValueError:
                continue


def call_texts(value: Any, *, is_in_call: bool = False) -> Iterator[str]:
    """Yield the strings in a record's calls. A script may have a patch as a string literal, so unescape them too."""
    if isinstance(value, str) and is_in_call:
        yield value
        yield re.sub(r"\\(.)", lambda escape: {"n": "\n", "t": "\t"}.get(escape[1], escape[1]), value)
    elif isinstance(value, dict):
        for inner in value.values():
            yield from call_texts(inner, is_in_call=is_in_call or value.get("type") in CALL_TYPES)
    elif isinstance(value, list):
        for inner in value:
            yield from call_texts(inner, is_in_call=is_in_call)


def judged_lines(text: str) -> set[str]:
    """Reduce each line to its letters and digits, which also drops the signs of a patch."""
    return {line for line in re.sub(r"[^\w\n]", "", text).split("\n") if len(line) >= SHORTEST_LINE}


def read_commits(trial: Trial, checkpoints: dict[str, list[str]]) -> dict[str, Commit]:
    commits = {}
    for text in trial.git("log", "--no-merges", "-z", "--format=%H %at %ct %B").split("\0")[:-1]:
        name, authored, committed, message = text.split(" ", 3)
        named = re.findall(r"Entire-Checkpoint: (\w+)", message)
        sessions = frozenset(session for checkpoint in named for session in checkpoints.get(checkpoint, ()))
        commits[name] = Commit(name, int(authored), int(committed), sessions)
    return commits


def holders_of(line: str, commit: Commit, holders: Holders) -> set[str]:
    return {session for session, when in holders.get(line, {}).items() if when <= commit.committed + 1}


def judge_commit(trial: Trial, commit: Commit, holders: Holders) -> Iterator[tuple[str, str]]:
    """Yield pairs of a question and its outcome."""
    rows = trial.git("show", "--format=", "-U0", "-M", commit.hash).split("\n")
    if rows == [""]:
        return
    added, removed = (judged_lines("\n".join(row for row in rows if row[:1] == sign != row[1:2])) for sign in "+-")
    held = Counter(session for line in added - removed for session in holders_of(line, commit, holders))
    authors = {session for session in commit.sessions if held[session] * 2 >= len(added - removed) > 0}
    answer = trial.blame("--commit", commit.hash)
    turns = [turn for turn in answer["turns"] if turn["rule"] != "commit"]
    if authors:
        rules = {turn["rule"] for turn in turns if turn["session"] in authors}
        outcome = "named" if "edit" in rules else "named as likely" if rules else "missed"
        yield "a session of the trailer holds half of the new lines", outcome
        if not rules:
            trial.note("missed", commit.hash[:8], *authors)
    founded = commit.sessions.union(*(holders_of(line, commit, holders) for line in added | removed))
    unfounded = [turn for turn in turns if turn["session"] not in founded]
    for turn in unfounded:
        trial.note("unfounded", commit.hash[:8], turn["session"][:13], turn["turn"], turn["basis"][:170])
    yield "unfounded credits", certainty([turn["rule"] for turn in unfounded])
    if committer := answer["committedBy"]:
        is_named = committer["session"] in commit.sessions
        yield (
            "the session that committed",
            "in the trailer" if is_named else "another" if commit.sessions else "no trailer",
        )


def certainty(rules: Sequence[str]) -> str:
    return "certain" if "edit" in rules else "likely" if rules else "none"


def sampled_files(trial: Trial) -> list[str]:
    files = [file for file in trial.git("ls-files").split("\n") if file.endswith((".go", ".md"))]
    return files[:: max(1, len(files) // FILES_SAMPLED)]


def judge_file(trial: Trial, file: str, commits: dict[str, Commit], holders: Holders) -> Iterator[tuple[str, str]]:
    blamed = re.findall(r"(?m)^([0-9a-f]{40}) .*\n(?:[^\t].*\n)*\t(.*)", trial.git("blame", "-w", "--porcelain", file))
    if not blamed:
        return
    answer = trial.blame(file)
    credits: dict[int, tuple[str, str]] = {}
    for found in (*answer["edits"], *answer["likely"]):
        for number in found["lines"]:
            credits.setdefault(number, (found["session"], found.get("rule", "edit")))
    for number, (name, text) in enumerate(blamed, 1):
        for line in judged_lines(text) if name in commits else ():
            session, rule = credits.get(number, ("", ""))
            holding = holders_of(line, commits[name], holders)
            if authors := holding & commits[name].sessions:
                other = "another that holds it" if session in holding else "wrong" if session else "missed"
                outcome = "named" if session in authors else other
                yield "lines that a session of the trailer holds", outcome
            elif not holding:
                outcome = certainty([rule] if rule else [])
                yield "credits for lines that no log holds", outcome
            else:
                continue
            if outcome not in ("named", "none"):
                trial.note(outcome, f"{file}:{number}", name[:8], session[:13], rule, text.strip()[:80])


def print_counts(title: str, outcomes: list[tuple[str, str]]) -> None:
    print(title)
    for question in sorted({question for question, _ in outcomes}):
        counts = Counter(outcome for asked, outcome in outcomes if asked == question)
        parts = (f"{outcome} {count} ({count / counts.total():.1%})" for outcome, count in counts.most_common())
        print(f"  {question}: {', '.join(parts)}", flush=True)


def print_speed(trial: Trial, home: Path, cache: Path, file: str) -> None:
    """Time each command right after its baseline, since a shared machine's speed drifts."""
    logs = list(home.rglob("*.jsonl"))
    size = sum(log.stat().st_size for log in logs)
    start = time.perf_counter()
    records = sum(1 for log in logs for _ in records_in(log))
    parse = time.perf_counter() - start
    build = trial.seconds(trial.program, "index")
    share = sum(part.stat().st_size for part in cache.rglob("*")) / size
    print(f"{size / 1e6:.0f} MB in {len(logs)} logs, {records} records")
    print(f"index: {build:.1f} s, {build / parse:.1f} × parse; {share:.1%} of the logs")
    search = ("rg", "-l", "--hidden", "--no-ignore", "-g", "*.jsonl", "wordthatnologhas", str(home))
    commits = trial.git("log", "--no-merges", "-15", "--format=%h", "--", file).split()
    questions: dict[str, list[tuple[str, ...]]] = {
        "a commit": [("--commit", commit) for commit in commits],
        "the file": [(file,)] * 7,
        "a line": [(f"{file}:{number}",) for number in non_blank_lines(trial.clone / file)[::50]],
    }
    for title, asked in questions.items():
        pairs = [(trial.seconds(*search), trial.seconds(trial.program, "blame", *one)) for one in asked]
        ratios = [took / baseline for baseline, took in pairs]
        seconds = statistics.median(took for _, took in pairs)
        print(f"{title}: {seconds:.2f} s, {statistics.median(ratios):.1f} × rg; at worst {max(ratios):.1f} ×")


def non_blank_lines(file: Path) -> list[int]:
    return [number for number, line in enumerate(file.read_bytes().split(b"\n"), 1) if line.strip()]


if __name__ == "__main__":
    main()
