"""How well `review` tells what is still failing, against model-labelled cases from public logs.

python benchmarks/scoreboard/review.py LABELS FOLDER_OR_LOG… [--program PATH] [--verbose]

A case is a log, whole or cut after its first N lines. LABELS is a file of review_labels/, whose header names the
logs and gives the rule for the cuts. A row has a case, raw line numbers from 1, and one of these verdicts:

open      One problem at the case's end: the last run of a check failed and nothing that covers it passed since, or
          work failed and was not done by any means. Each case has a row for every such problem.
unclear   The log cannot tell. A `stayed` finding on these lines alone is left out of precision.
fixed, harmless
          What release 0.2.0 wrongly called `stayed` in a whole log. These rows explain a miss and change no score.
none      The case has nothing to list.

Precision is the share of `stayed` findings that have a line of an open problem. Recall is the share of open problems
that have a line of a `stayed` finding. A problem counts once in each case at whose end it is open. As one that
lasts is met by many cuts, recall is also given with each problem weighing the same, however many cases have it.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

STATES = ("stayed", "unknown", "mended", "minor")  # a problem that several findings meet gets the first of these
NOT_LISTED = "not listed"


class Case(NamedTuple):
    session: str
    cut: int | None


class Label(NamedTuple):
    lines: frozenset[int]
    verdict: str
    reason: str


class Finding(NamedTuple):
    lines: frozenset[int]
    state: str
    kind: str


class Outcome(NamedTuple):
    """What a `stayed` finding turned out to be, or what an open problem was called."""

    case: Case
    lines: frozenset[int]
    answer: str
    note: str


def main() -> None:
    parser = argparse.ArgumentParser(description="Score `pi-lsp review` against labelled cases.")
    parser.add_argument("labels", type=Path)
    parser.add_argument("places", type=Path, nargs="+", metavar="FOLDER_OR_LOG")
    parser.add_argument("--program", default="pi-lsp", metavar="PATH", help="the program to score (default: pi-lsp)")
    parser.add_argument("--verbose", action="store_true", help="list each miss")
    options = parser.parse_args()
    cases = read_labels(options.labels)
    logs = find_logs({case.session for case in cases}, options.places)
    alarms: list[Outcome] = []
    problems: list[Outcome] = []
    for case, labels in cases.items():
        findings = review(options.program, logs[case.session], case.cut)
        alarms += judge_findings(case, labels, findings)
        problems += judge_problems(case, labels, findings)
    if options.verbose:
        print_misses("false alarm", [one for one in alarms if one.answer not in ("open", "unclear")])
        print_misses("missed", [one for one in problems if one.answer != "stayed"])
    whole = {case for case in cases if case.cut is None}
    for title, chosen in (("whole logs", whole), ("cuts", cases.keys() - whole), ("both", set(cases))):
        print(f"{title}: {len(chosen)} cases")
        print_scores(*(Counter(one.answer for one in side if one.case in chosen) for side in (alarms, problems)))
        print_even_recall([one for one in problems if one.case in chosen])


def read_labels(path: Path) -> dict[Case, list[Label]]:
    rows = [row.split("\t") for row in path.read_text(encoding="utf-8").splitlines() if not row.startswith("#")]
    cases = defaultdict(list)
    for session, cut, lines, verdict, reason in rows[1:]:
        numbers = frozenset(int(line) for line in lines.split(",") if line != "-")
        cases[Case(session, None if cut == "whole" else int(cut))].append(Label(numbers, verdict, reason))
    return cases


def find_logs(sessions: set[str], places: list[Path]) -> dict[str, Path]:
    """The log of each session: the first that has the id at the end of its name or in a Pi header."""
    logs: dict[str, Path] = {}
    for place in places:
        for path in sorted(place.rglob("*.jsonl")) if place.is_dir() else [place]:
            logs.setdefault(next((one for one in sessions if path.stem.endswith(one)), None) or header_id(path), path)
    if missing := sorted(sessions - logs.keys()):
        sys.exit(f"No log for {len(missing)} of the {len(sessions)} sessions, such as {missing[0]}.")
    return logs


def header_id(path: Path) -> str:
    with path.open("rb") as log:
        try:
            return str(json.loads(log.readline())["id"])
        except (ValueError, KeyError, TypeError):
            return ""


def review(program: str, log: Path, cut: int | None) -> list[Finding]:
    with tempfile.TemporaryDirectory() as home:
        copy = Path(home, log.name)
        with log.open("rb") as source:
            copy.write_bytes(b"".join(islice(source, cut)))
        environment = {"HOME": home, "PATH": os.environ.get("PATH", os.defpath)}
        run = subprocess.run([program, "review", str(copy), "--json"], env=environment, capture_output=True)
    if not run.stdout:
        sys.exit(f"No review of {log.name}, cut {cut}: {run.stderr.decode(errors='replace')}")
    findings = json.loads(run.stdout)["findings"]
    return [Finding(frozenset([one["line"], *one["lines"]]), one["state"], one["kind"]) for one in findings]


def judge_findings(case: Case, labels: list[Label], findings: list[Finding]) -> Iterator[Outcome]:
    for finding in findings:
        if finding.state == "stayed":
            met = {label.verdict: label.reason for label in labels if label.lines & finding.lines}
            verdict = next((one for one in ("open", "unclear", "fixed", "harmless") if one in met), "not open")
            yield Outcome(case, finding.lines, verdict, f"{finding.kind}; {met.get(verdict, 'no label')}")


def judge_problems(case: Case, labels: list[Label], findings: list[Finding]) -> Iterator[Outcome]:
    for label in labels:
        if label.verdict == "open":
            met = {finding.state for finding in findings if finding.lines & label.lines}
            yield Outcome(case, label.lines, next((one for one in STATES if one in met), NOT_LISTED), label.reason)


def print_misses(title: str, misses: list[Outcome]) -> None:
    for (session, cut), lines, answer, note in misses:
        print(f"{title}: {session} {cut or 'whole'}, at {','.join(map(str, sorted(lines)))}: {answer} ({note})")


def print_scores(alarms: Counter[str], problems: Counter[str]) -> None:
    others = ", ".join(f"{problems[state]} {state}" for state in (*STATES[1:], NOT_LISTED))
    print(f"  precision {share(alarms['open'], alarms.total() - alarms['unclear'])}; {alarms['unclear']} unclear")
    print(f"  recall    {share(problems['stayed'], problems.total())}; the rest: {others}")


def print_even_recall(problems: list[Outcome]) -> None:
    found = defaultdict(list)
    for one in problems:
        found[one.case.session, min(one.lines), one.note].append(one.answer == "stayed")
    if found:
        print(f"  recall    {fmean(map(fmean, found.values())):.0%} with its {len(found)} problems weighing the same")


def share(part: int, total: int) -> str:
    return f"{part / total:.0%} ({part} of {total})" if total else "- (0 of 0)"


if __name__ == "__main__":
    main()
