"""How often recall puts the right turn first, on the questions of the public LoCoMo benchmark (Maharana et al., 2024).

python benchmarks/recall_quality.py FOLDER   # the ten .json files of data/locomo10.zip in snap-research/locomo
"""

import json
import os
import re
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from pi_lsp.features.find import recall
from pi_lsp.operation.caller import Caller
from pi_lsp.store.store import Store

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))
from tests.support.synth import START_MS, Writer


class Place(NamedTuple):
    session: str
    turn: str


class Outcome(NamedTuple):
    first_session: bool
    first_turn: bool
    turn_in_five: bool


def main() -> None:
    outcomes = [one for path in sorted(Path(sys.argv[1]).glob("*.json")) for one in ask(json.loads(path.read_bytes()))]
    print(f"{len(outcomes)} questions")
    for name, column in zip(Outcome._fields, zip(*outcomes, strict=True), strict=True):
        print(f"{name}: {sum(column) / len(column):.3f}")


def ask(conversation: dict[str, Any]) -> Iterator[Outcome]:
    """Each conversation is a store of its own."""
    with tempfile.TemporaryDirectory() as folder:
        os.environ.update(PI_LSP_CACHE_DIR=f"{folder}/cache", PI_LSP_CONFIG=f"{folder}/config.toml")
        places, store = write_sessions(conversation, folder), Store(folder)
        for question in conversation["qa"]:
            evidence = re.findall(r"D\d+:\d+", " ".join(question.get("evidence", ())))
            if wanted := {places[name] for name in evidence if name in places}:
                hits = recall.run(Caller(store), recall.RecallParams(question["question"], limit=5)).answer.hits
                found = [Place(hit.card.id, hit.turn) for hit in hits]
                sessions = {place.session for place in wanted}
                is_in_a_session = any(place.session in sessions for place in found[:1])
                yield Outcome(is_in_a_session, not wanted.isdisjoint(found[:1]), not wanted.isdisjoint(found))


def write_sessions(conversation: dict[str, Any], folder: str) -> dict[str, Place]:
    """The two speakers take turns as the user and the assistant."""
    places = {}
    for day, name in enumerate(name for name in conversation if re.fullmatch(r"session_\d+", name)):
        writer = Writer(day, ms=START_MS + day * 86_400_000)
        for number, remark in enumerate(conversation[name]):
            (writer.assistant if number % 2 else writer.user)(f"{remark['speaker']}: {remark['text']}")
            places[remark["dia_id"]] = Place(writer.id, f"T{number // 2:03d}")
        writer.save_in(folder)
    return places


if __name__ == "__main__":
    main()
