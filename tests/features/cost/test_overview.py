"""The page of many sessions, and the keys of `--by`."""

import pytest

from pi_lsp.errors import UsageError
from tests.features.cost.replies import reply
from tests.support.build import Build
from tests.support.perform import text

AMOUNTS = ("tokens", "input", "output", "cost", "estimatedCost", "unpricedTokens", "estimatedTokens")


def test_it_fits_a_screen_however_much_there_is(sessions):
    for number in range(60):
        build = Build(number, f"/home/dev/project{number}", hour=number * 100)
        build.user(f"task {number}, whose description goes on for a good while longer than a line has room for")
        for _ in range(2):
            reply(build, cacheWrite=100_000 + number)
        build.save_in(sessions)
    lines = text("stats").splitlines()
    assert len(lines) <= 25
    ranked = lines[lines.index("Most expensive sessions") + 2 :][:5]
    assert [row.split()[2] for row in ranked] == ["59,", "58,", "57,", "56,", "55,"]


@pytest.mark.parametrize(
    ("hours", "period", "title"),
    [
        (2, {"since": "2026-05-28", "until": "2026-05-28"}, "hour, 2026-05-28 00:00 to 2026-05-28 23:00"),
        (2, {"since": "2026-05", "until": "2026-05"}, "day, 2026-05-01 to 2026-05-31"),
        (100, {"since": "1999-01", "until": "2026-06-01"}, "day, 2026-05-28 to 2026-06-01"),
        (2400, {}, "week, 2026-05-28 to 2026-09-05"),
        (24_000, {}, "month, 2026-05 to 2029-02"),
    ],
)
def test_the_chart_fits_its_period(hours, period, title, sessions):
    Build(1).chat("one").save_in(sessions)
    Build(2, hour=hours - 3).chat("two").save_in(sessions)
    assert f"Cost of each {title}\n" in text("stats", **period)


def test_a_month_is_a_key_and_a_period(stats, sessions):
    for seed, hour in enumerate([0, 76, 795, 796]):  # 28 May, the first and last hours of June, and 1 July
        Build(seed, hour=hour).chat("go").save_in(sessions)
    rows = [(row["month"], row["tokens"] // 9460) for row in stats(by="month")["rows"]]
    assert rows == [("2026-07", 1), ("2026-06", 2), ("2026-05", 1)]
    assert stats(since="2026-06", until="2026-06")["sessions"] == 2
    with pytest.raises(UsageError, match="not a time"):
        stats(since="2026-13")


def test_the_tools_share_a_reply_and_add_up_to_the_total(stats, sessions):
    build = Build()
    reply(build, calls=["read", "read", "bash"], input=100_000, output=1)
    reply(build, calls=["bash"], input=7, cost=2)
    reply(build, output=100)
    build.save_in(sessions)
    for totals in (stats(by="tool"), stats(build.id, by="tool")):
        rows = [(row["tool"], row["cost"], round(row["estimatedCost"], 4)) for row in totals["rows"]]
        assert rows == [("bash", 2, 0.1), ("read", 0, 0.2), ("(no tool)", 0, 0.0015)]
    totals = stats(by="month,tool,branch,session")
    for amount in AMOUNTS:
        assert sum(row[amount] for row in totals["rows"]) == pytest.approx(totals[amount], abs=1e-8)


def test_a_sessions_work_is_divided_among_its_branches(stats, sessions):
    build = Build()
    build.tool("bash", {"command": "git status"}, "On branch one")
    build.tool("bash", {"command": "git switch two"}, "Switched to branch 'two'")
    build.chat("a", "b", "c").save_in(sessions)
    Build(1).chat("without git").save_in(sessions)
    rows = [(row["branch"], row["tokens"] // 9460) for row in stats(by="branch")["rows"]]
    assert rows == [("two", 3), ("one", 2), ("(unknown)", 1)]
    assert [row["branch"] for row in stats(build.id, by="branch")["rows"]] == ["two", "one"]
    assert stats(branch="one")["tokens"] == 2 * 9460
