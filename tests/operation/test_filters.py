"""`--since`, `--until` and `--cwd`, and totals from the index."""

import os
import shutil
from datetime import UTC, datetime

import pytest

from pi_lsp.base.period import Period, period_between
from pi_lsp.errors import UsageError
from pi_lsp.search import usage_records
from tests.support import system, tools
from tests.support.build import Build
from tests.support.perform import data, perform, text

DAY_MS = 86_400_000


def at(iso):
    return datetime.fromisoformat(iso).replace(tzinfo=UTC).timestamp()


@pytest.fixture(params=["scanning", "indexed"])
def history(request, sessions):
    """Each turn costs $0.007. The clock starts on 2026-05-28 at 20:26 UTC."""
    long = Build(0).chat("topic on the 28th")
    long.ms += 3 * DAY_MS
    long.chat("topic on the 31st", "topic once more")
    builds = {
        "long": long,
        "beneath": Build(1, "/home/dev/shop/api", hour=24).chat("topic on the 29th"),
        "beside": Build(2, "/home/dev/shop2", hour=48).chat("topic on the 30th"),
    }
    for build in builds.values():
        build.save_in(sessions)
    if request.param == "indexed":
        perform("index")
    return {build.id: name for name, build in builds.items()}


@pytest.mark.parametrize(
    ("since", "until", "start", "end"),
    [
        ("2026-03-07", "2026-03-08", "2026-03-07T05:00", "2026-03-09T04:00"),  # the clocks change on the 8th
        ("yesterday", "today", "2026-06-08T04:00", "2026-06-10T04:00"),
        ("2w", "12H", "2026-05-27T02:00", "2026-06-09T14:00"),
        ("7d", "2026-06-09T10:30", "2026-06-03T02:00", "2026-06-09T14:30"),
        ("2026-06-01 08:00:00+02:00", "2026-06-01t07:00:00z", "2026-06-01T06:00", "2026-06-01T07:00"),
    ],
)
def test_when(since, until, start, end, monkeypatch):
    system.needs_posix("rules for summer time in TZ")
    monkeypatch.setenv("TZ", "EST5EDT,M3.2.0,M11.1.0")
    system.reread_time_zone()
    assert period_between(since, until, at("2026-06-10T02:00")) == pytest.approx(Period(at(start), at(end)), abs=0.001)


@pytest.mark.parametrize("when", ["last week", "7", "2026-13-01", "20260101", "-3d", "9999-12-31", "0001-01-01"])
def test_a_bad_time_names_the_good_ones(when):
    with pytest.raises(UsageError, match="today, yesterday"):
        period_between(when, "", 0)


def test_a_reversed_period(cli):
    assert "Swap" in cli("find", "--since", "today", "--until", "yesterday", status=2).stderr


@pytest.mark.parametrize(
    ("filters", "expected"),
    [
        ({"since": "2026-05-30"}, {"long": 2, "beside": 1}),
        ({"until": "2026-05-29"}, {"long": 1, "beneath": 1}),
        ({"since": "2026-05-29", "until": "2026-05-30"}, {"beneath": 1, "beside": 1}),  # the long one lay idle
        ({"cwd": "/home/dev/shop/"}, {"long": 3, "beneath": 1}),
        ({"cwd": "/", "since": "2026-05-31T12:00"}, {"long": 2}),
        ({"cwd": "shop"}, {"long": 3, "beneath": 1}),
        ({"cwd": "/home/dev/sho"}, {}),
    ],
)
def test_every_command_means_the_same_turns(filters, expected, history):
    def counted(ids):
        names = [history[one] for one in ids]
        return {name: names.count(name) for name in names}

    assert {history[one["id"]] for one in data("find", **filters)["sessions"]} == set(expected)
    assert counted(hit["session"] for hit in data("search", pattern="re: topic", **filters)["hits"]) == expected
    assert counted(hit["session"] for hit in data("recall", query="topic", **filters)["hits"]) == expected
    stats = data("stats", by="session", **filters)
    assert {history[row["session"]]: row["prompts"] for row in stats["rows"]} == expected
    assert (stats["sessions"], stats["cost"]) == (len(expected), pytest.approx(0.007 * sum(expected.values())))


def test_a_period_is_cut_to_the_second_within_the_indexs_sums(sessions):
    build = Build().chat("one")
    between = datetime.fromtimestamp(build.ms / 1000 + 0.1, UTC).isoformat()
    build.chat("two", "three").save_in(sessions)
    perform("index")
    assert (data("stats", until=between)["tokens"], data("stats", since=between)["tokens"]) == (9460, 2 * 9460)
    assert data("stats", build.id, since=between, by="day")["rows"][0]["tokens"] == 2 * 9460


def test_recall_takes_filters_among_its_words(history):
    hits = data("recall", query="topic until:2026-05-29 cwd:api")["hits"]
    assert [history[hit["session"]] for hit in hits] == ["beneath"]


def test_rows(history):
    rows = data("stats", by="project,day")["rows"]
    assert [(row["project"], row["day"], row["tokens"] // 9460) for row in rows] == [
        ("/home/dev/shop", "2026-05-31", 2),
        ("/home/dev/shop", "2026-05-28", 1),
        ("/home/dev/shop2", "2026-05-30", 1),
        ("/home/dev/shop/api", "2026-05-29", 1),
    ]
    assert "rows" not in data("stats")
    with pytest.raises(UsageError, match="project,day,model,session"):
        perform("stats", by="week")


def test_a_period_lists_its_sessions_by_project(history, sessions):
    unanswered = Build(3, hour=73)
    unanswered.user("nobody answered")
    unanswered.save_in(sessions)
    lines = text("stats", since="2026-05-31").splitlines()
    assert lines[0] == "Cost of 2 sessions since 2026-05-31"
    assert lines[-4] == "/home/dev/shop · 2 sessions · $0.01"
    assert [" ".join(row.split()[3:]) for row in lines[-2:]] == [
        "nobody answered 1 $0 0",
        "topic on the 28th 2 $0.0140 18,920",
    ]


def test_a_fork_elsewhere_is_charged_only_for_what_it_added(sessions):
    source = Build().chat("one", "two")
    fork = source.forked(source.save_in(sessions))
    fork.lines[0], fork.ms = fork.lines[0].replace(b"dev/shop", b"dev/other"), source.ms + DAY_MS
    fork.chat("three").save_in(sessions)
    perform("index")
    source.forked(sessions / source.folder / source.name, seed=5).save_in(sessions)  # nobody went on with it
    assert data("stats", since="2026-05-28")["sessions"] == 2
    assert data("stats", cwd="/home/dev/other")["tokens"] == 9460
    assert [one["id"] for one in data("find", until="2026-05-28T20:59")["sessions"]] == [source.id]


def test_totals_from_the_index_equal_those_from_the_files(family_store, sessions, monkeypatch):
    for folder in (tools.WILD, tools.DAMAGED):
        shutil.copytree(folder, sessions / folder.name)
    growing = Build(7).chat("one")
    growing.tool("agent", {}, usage={"input": 5, "cost": {"total": 1}})
    path = growing.save_in(sessions)
    scanned = data("stats", by="session,model,day")
    perform("index")
    with monkeypatch.context() as patched:
        patched.delattr(usage_records, "_read_whole")  # so that reading a whole file fails
        assert data("stats", by="session,model,day") == scanned
        with path.open("ab") as file:
            file.write(b"".join(growing.chat("two").lines[-2:]))
        assert data("stats")["tokens"] == scanned["tokens"] + 9460
        perform("index")
        assert data("stats")["tokens"] == scanned["tokens"] + 9460


def test_several_processes_scan_and_build_the_same_index(sessions, monkeypatch):
    for seed in range(5):
        Build(seed, hour=seed).grow(100_000).chat(f"zebra{seed}quartz").save_in(sessions)

    def answers():
        perform("index", rebuild=True)
        return data("stats"), data("recall", query="zebra3quartz default value"), data("search", pattern="if not")

    alone, scanned = answers(), data("search", pattern="zebra", limit=9)
    monkeypatch.setattr("pi_lsp.search.spread._BYTES_WORTH_A_PROCESS", 1000)
    monkeypatch.setattr(os, "cpu_count", lambda: 3)
    monkeypatch.setattr("pi_lsp.search.digest._FilePass", None)  # so that only a child can do the work
    monkeypatch.setattr("pi_lsp.search.scanning._BYTES_SCANNED_ALONE", 1)
    assert answers() == alone
    assert data("search", pattern="zebra", limit=9) == scanned and len(scanned["hits"]) == 9
