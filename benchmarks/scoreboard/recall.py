"""How often `recall` puts the right turn first, on model-labelled questions and errors from public logs.

HOME=THE_LOGS python benchmarks/scoreboard/recall.py LABELS… [--verbose]

LABELS is a file of recall_labels/, whose header names the logs. A row has a kind, a query and the right turns.
A `question` is in a person's own words, and some have a slip. An `error` names some lines of an entry's output, as
SESSION:ENTRY:FIRST-LAST. They are pasted with other folders and numbers.
"""

import argparse
import csv
import re
import time
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

from pi_lsp.features.find import recall
from pi_lsp.operation.caller import Caller
from pi_lsp.session.address import find_entry
from pi_lsp.store import Store

_FOLDERS = re.compile(r"(?:[\w.@~-]*/)+(?=[\w.-])")
_NUMBER = re.compile(r"\b\d+\b")


class Outcome(NamedTuple):
    first: bool
    in_the_top_five: bool
    session_first: bool
    seconds: float


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("labels", nargs="+", type=Path)
    parser.add_argument("--verbose", action="store_true", help="list the queries whose right turn is not first")
    arguments = parser.parse_args()
    store = Store()
    by_kind: dict[str, list[Outcome]] = defaultdict(list)
    for path in arguments.labels:
        lines = (line for line in path.read_text("utf-8").splitlines() if not line.startswith("#"))
        for kind, query, turns in csv.reader(lines, delimiter="\t", quoting=csv.QUOTE_NONE):
            outcome = ask(store, pasted(store, query) if kind == "error" else query, turns.split(","))
            by_kind[kind].append(outcome)
            if arguments.verbose and not outcome.first:
                print("miss:", query)
    for kind, outcomes in by_kind.items():
        first, in_five, sessions, seconds = map(sum, zip(*outcomes, strict=True))
        print(f"{len(outcomes)} {kind}s: {first} first, {in_five} in the top five, {sessions} with the session first")
        print(f"  {1000 * seconds / len(outcomes):.0f} ms each")


def pasted(store: Store, place: str) -> str:
    reference, _, span = place.rpartition(":")
    session, address = Caller(store).open(reference)
    first, last = map(int, span.split("-"))
    text = "\n".join(session.message(find_entry(session, address)).output.split("\n")[first - 1 : last])
    return _NUMBER.sub(lambda number: str(int(number[0]) + 7), _FOLDERS.sub("/srv/other/src/", text))


def ask(store: Store, query: str, right: list[str]) -> Outcome:
    start = time.perf_counter()
    hits = recall.run(Caller(store), recall.RecallParams(query)).answer.hits
    seconds = time.perf_counter() - start
    are_right = [f"{hit.card.id}:{hit.turn}" in right for hit in hits]
    has_the_session = any(turn.startswith(hit.card.id) for hit in hits[:1] for turn in right)
    return Outcome(any(are_right[:1]), any(are_right[:5]), has_the_session, seconds)


if __name__ == "__main__":
    main()
