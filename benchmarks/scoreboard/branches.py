"""How often `review --commits` names the right session for the commits of merged branches, and how fast it is.

python benchmarks/scoreboard/branches.py HOME CLONE [--program PATH] [--verbose]

HOME, CLONE and the truth are as in blame.py. A branch is a merge on the first-parent line of HEAD. A history without
merges is cut into runs of five commits instead. A session is *unfounded* for a commit if it is not in the trailer,
holds no line that the commit added or removed, and did not run the commit.
"""

import json
import statistics
import subprocess
import tempfile
from collections import Counter
from collections.abc import Iterator
from itertools import pairwise
from typing import Any

from blame import (
    Commit,
    Holders,
    Trial,
    argument_parser,
    holders_of,
    judged_lines,
    print_counts,
    read_commits,
    read_holders,
    trial_with_cache,
)

RUN_LENGTH = 5
RANGES_TIMED = 12


def main() -> None:
    options = argument_parser("review --commits").parse_args()
    home = options.home.resolve()
    with tempfile.TemporaryDirectory() as scratch:
        trial = trial_with_cache(options, scratch)
        subprocess.run(
            [trial.program, "index"], cwd=trial.clone, env=trial.environment, capture_output=True, check=True
        )
        holders = read_holders(home)
        commits = read_commits(trial, json.loads((home / "checkpoints.json").read_text(encoding="utf-8")))
        ranges = trial.git("log", "--first-parent", "--merges", "--format=%H").split() or runs_of(trial, RUN_LENGTH)
        answers = [trial.run(trial.program, "review", "--commits", name, "--json") for name in ranges]
        reviewed = [one for answer in filter(None, answers) for one in json.loads(answer)["commits"]]
        outcomes = [outcome for one in reviewed for outcome in judge(trial, one, commits[one["commit"]], holders)]
        print_counts(f"{len(ranges)} branches ({answers.count(b'')} refused), {len(reviewed)} commits", outcomes)
        print_project(trial)
        print_speed(trial, [one["commit"] for one in reviewed if one["turns"]])


def runs_of(trial: Trial, length: int) -> list[str]:
    ends = trial.git("log", "--first-parent", "--format=%H").split()[::length]
    return [f"{start}..{end}" for end, start in pairwise(ends)]


def judge(trial: Trial, reviewed: Any, commit: Commit, holders: Holders) -> Iterator[tuple[str, str]]:
    rows = trial.git("show", "--format=", "-U0", "-M", commit.hash).split("\n")
    added, removed = (judged_lines("\n".join(row for row in rows if row[:1] == sign != row[1:2])) for sign in "+-")
    held = Counter(session for line in added - removed for session in holders_of(line, commit, holders))
    named = {turn["session"] for turn in reviewed["turns"] if turn["rule"] != "commit"}
    if authors := {session for session in commit.sessions if held[session] * 2 >= len(added - removed) > 0}:
        yield "a session of the trailer holds half of the new lines", "named" if authors & named else "missed"
        if not authors & named:
            trial.note("missed", commit.hash[:8], *authors)
    committers = {turn["session"] for turn in reviewed["turns"] if turn["committed"]}
    founded = commit.sessions.union(committers, *(holders_of(line, commit, holders) for line in added | removed))
    if named:
        yield "commits with a session", "with an unfounded one" if named - founded else "all founded"
    if named - founded:
        trial.note("unfounded", commit.hash[:8], *(named - founded))


def print_project(trial: Trial) -> None:
    in_all, in_project = (
        json.loads(trial.run(trial.program, "stats", *flags, "--json"))["sessions"]
        for flags in ((), ("--cwd", "project:."))
    )
    print(f"{in_project} of {in_all} sessions are recognised as the clone's")


def print_speed(trial: Trial, with_a_session: list[str]) -> None:
    """Compare a run of ten commits with the median of those commits one by one."""
    ratios, times = [], []
    runs = {end: trial.git("rev-list", "--no-merges", f"{end}~10..{end}").split() for end in with_a_session}
    tens = [(end, own) for end, own in runs.items() if len(own) == 10]
    for end, own in tens[:: max(1, len(tens) // RANGES_TIMED)]:
        single = statistics.median(trial.seconds(trial.program, "review", "--commits", one) for one in own)
        times.append(trial.seconds(trial.program, "review", "--commits", f"{end}~10..{end}"))
        ratios.append(times[-1] / single)
    if ratios:
        ratio = f"{statistics.median(ratios):.1f} × one commit; at worst {max(ratios):.1f} ×"
        print(f"ten commits, {len(ratios)} runs: {statistics.median(times):.2f} s, {ratio}")


if __name__ == "__main__":
    main()
