"""The turns that paid again for context that had been cached."""

import pytest

from tests.features.cost.replies import claude_reply, reply, write_settings
from tests.support.build import Build
from tests.support.other_agents import ClaudeLog
from tests.support.perform import data, perform, text

EXTRA = 0.1 * (3.75 - 0.3)


@pytest.fixture
def cached():
    build = Build()
    build.user("first")
    reply(build, cacheWrite=100_000)
    return build


def losses(totals):
    return [(turn["turn"], turn["tokens"], turn["reason"]) for turn in totals["lostCache"]["turns"]]


def test_a_pause_costs_the_difference_between_writing_and_reading(cached, stats, sessions):
    cached.user("soon")
    reply(cached, cacheRead=100_000, cacheWrite=20_000)
    cached.ms += 3_600_000
    cached.user("after lunch")
    entry = reply(cached, cacheRead=20_000, cacheWrite=130_000)
    cached.save_in(sessions)
    for totals in (stats(), stats(cached.id), stats(cached.id, turns="T002")):
        assert losses(totals) == [("T002", 100_000, "idle")]
        assert totals["lostCache"]["extraCost"] == pytest.approx(EXTRA)
        assert totals["lostCache"]["turns"][0]["entry"] == entry
    assert losses(stats(cached.id, turns="T001")) == losses(stats(until="2026-05-28T21:00Z")) == []
    assert "T002  idle for 1h00m   $0.3450" in text("stats")


def test_a_switch_of_models_and_an_unknown_cause(cached, stats, sessions):
    reply(cached, cacheWrite=100_000)
    reply(cached, cacheWrite=100_000)
    cached.user("try another")
    reply(cached, "anthropic/claude-haiku-4-5", cacheWrite=100_000)
    cached.save_in(sessions)
    assert losses(stats()) == [("T000", 200_000, None), ("T001", 100_000, "model switch")]


def test_a_compaction_starts_afresh(cached, stats, sessions):
    cached.add("compaction", summary="s", firstKeptEntryId=cached.leaf)
    reply(cached, cacheWrite=40_000)
    cached.save_in(sessions)
    assert losses(stats()) == []


def test_a_reply_is_compared_with_the_one_before_it_on_its_branch(cached, stats, sessions):
    start = cached.leaf
    cached.user("one way")
    reply(cached, cacheRead=100_000, cacheWrite=80_000)
    cached.leaf = start
    cached.user("another, with a long paste")
    reply(cached, cacheRead=100_000, cacheWrite=80_000)
    cached.save_in(sessions)
    assert losses(stats()) == []


def test_a_model_that_never_caches_loses_nothing(stats, sessions):
    build = Build()
    reply(build, input=100_000)
    reply(build, input=100_000)
    build.save_in(sessions)
    assert losses(stats()) == []


def test_a_forks_copy_of_a_loss_counts_once(cached, stats, sessions):
    reply(cached, cacheWrite=100_000)
    cached.forked(cached.save_in(sessions)).chat("on").save_in(sessions)
    assert [turn["session"] for turn in stats()["lostCache"]["turns"]] == [cached.id]


def test_a_recorded_cost_bounds_the_extra_and_an_unknown_model_has_none(cached, stats, sessions):
    reply(cached, cacheWrite=100_000, cost=0.0375)
    cached.user("elsewhere")
    reply(cached, "acme/m1", cacheWrite=100_000, cost=1)
    cached.save_in(sessions)
    assert [turn["extraCost"] for turn in stats()["lostCache"]["turns"]] == [pytest.approx(EXTRA / 10), None]


@pytest.mark.parametrize(("minutes", "reason"), [(30, None), (61, "idle")])
def test_claude_codes_cache_lasts_an_hour_also_across_an_append(minutes, reason, home):
    write_settings()
    written = {"cache_creation_input_tokens": 100_000, "cache_creation": {"ephemeral_1h_input_tokens": 100_000}}
    log = ClaudeLog()
    log.user("first")
    claude_reply(log, **written)
    log.user("second")
    log.save_in(home / ".claude")
    perform("index")
    log.now += minutes * 60
    claude_reply(log, **written)
    log.save_in(home / ".claude")
    behind = data("stats")
    perform("index")
    assert data("stats") == behind
    assert losses(behind) == [("T001", 100_000, reason)]
    assert behind["lostCache"]["extraCost"] == pytest.approx(0.1 * (6 - 0.3))
