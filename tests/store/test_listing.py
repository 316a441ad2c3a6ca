"""Sessions are ordered and dated by their last message."""

import os
import random

from pi_lsp.store import Store
from tests.support import tools
from tests.support.build import Build, random_session
from tests.support.perform import data


def test_order_and_dates_are_those_of_pis_own_list(sessions):
    rng = random.Random(1)
    for seed in range(25):
        path = random_session(seed, steps=12).save(sessions / f"{seed}.jsonl")
        os.utime(path, (rng.randrange(10**9),) * 2)
    Build(99, hour=5).save(sessions / "empty.jsonl")
    ours = [[one["id"], one["lastActive"]] for one in data("find", limit=99)["sessions"]]
    assert ours == tools.list_with_pi(sessions)


def test_a_late_rename_a_huge_result_and_a_torn_end_do_not_count(sessions):
    old, new = Build(1).chat("old"), Build(2, hour=1).chat("new")
    new.tool("bash", {}, "x" * 500_000)
    new.lines.append(b'{"type":"message","id":"torn')
    old.ms += 10**9
    for build in (new, old.named("Renamed much later")):
        build.save_in(sessions)
    assert [one["id"] for one in data("find")["sessions"]] == [new.id, old.id]


def test_the_shortcut_to_the_newest_gives_the_same_and_reads_less(sessions):
    for seed in range(300):
        build = Build(seed, hour=seed * 7 % 300).chat("go")
        if seed % 9 == 0:
            build.named("ends in no message")
        path = build.save_in(sessions)
        if seed % 5 == 0:
            build.save(path.with_suffix(".checkpoint.1.jsonl"))
    listing = Store().listing()
    assert listing.newest_sessions(20) == Store().listing().sessions[:20]
    assert sum(bool(listing.catalog.cached_card(*file)) for file in listing.stamps.items()) < 150
