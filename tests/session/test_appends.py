"""A session that grew answers as one that was read whole, and leaves its earlier snapshots as they were."""

import json
import random

import pytest

from pi_lsp.base.source import MemorySource
from pi_lsp.formats import read_session
from tests.support.build import random_session


def read(lines, earlier=None):
    return read_session(MemorySource(b"".join(lines)), "/memory/session.jsonl", earlier)


def derived(session):
    tree, pairing = session.tree, session.pairing
    return {
        "tree": (tree.parents, list(tree.order), tree.active, tree.turn_numbers, tree.index_of, tree.cut_cycles),
        "ends": [session.branch_end(entry).index for entry in session.entries],
        "turns": [(turn.name, [entry.index for entry in turn.entries]) for turn in session.turns],
        "turn of": [session.turn_of(entry).entries[-1].index for entry in session.entries],
        "callers": [repr(pairing.caller(entry)) for entry in session.entries],
        "results": [repr(pairing.results(entry)) for entry in session.entries],
    }


@pytest.mark.parametrize("seed", range(25))
def test_growing_by_any_records(seed):
    rng = random.Random(seed)
    header, *entries = map(json.loads, random_session(seed, 25).lines)
    for _ in range(seed % 3):  # repeated ids, and parents that come later
        rng.choice(entries)[rng.choice(["id", "parentId"])] = rng.choice(entries)["id"]
    lines = [json.dumps(record).encode() + b"\n" for record in (header, *entries)]
    snapshots, count = [read(lines[:2])], 2
    while count < len(lines):
        derived(snapshots[-1])
        count += rng.randint(1, 3)
        snapshots.append(read(lines[:count], snapshots[-1]))
    assert any("tree" in vars(read(lines[: len(one.entries) + 2], one)) for one in snapshots[:-1])
    for session in snapshots:
        assert derived(session) == derived(read(lines[: len(session.entries) + 1]))
        below = [[other.index for other in session.entries if one in session.path_to(other)] for one in session.entries]
        assert derived(session)["ends"] == list(map(max, below))
