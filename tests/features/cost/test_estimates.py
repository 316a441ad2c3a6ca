"""Tokens without a recorded cost get a list price, which is labelled and kept apart."""

import json
import os
from datetime import UTC, datetime
from pathlib import Path

import genai_prices
import pytest
from genai_prices.data import providers

from pi_lsp.editor.session_list import SessionList
from pi_lsp.session import Usage
from pi_lsp.store import list_prices
from tests.features.cost.replies import SONNET, claude_reply, reply, write_settings
from tests.support.build import Build
from tests.support.other_agents import ClaudeLog, CodexLog
from tests.support.perform import data, perform, text

MILLION = 1_000_000


def at(moment):
    return datetime.fromisoformat(moment).replace(tzinfo=UTC).timestamp()


def input_rate(store, model, when="2026-06-01", tier=""):
    usage = store.prices.estimate(model, at(when), Usage(input=1000, unpriced=1000, tier=tier))
    return round(usage.estimate * 1000, 6) if usage.estimated else None


@pytest.mark.parametrize("provider", ["anthropic", "openai", "google", "deepseek", "x-ai", "zai"])
def test_the_copied_table_gives_the_librarys_prices(provider, store):
    models = next(one.models for one in providers if one.id == provider)
    compared = 0
    for when in map(at, ["2025-09-01T03:00", "2026-06-01T20:00", "2026-09-01T07:00", "2026-12-24T05:00"]):
        moment = datetime.fromtimestamp(when, UTC)
        for model in (model for model in models if model.get_prices(moment).input_mtok):
            for fresh in (1000, 192_000, 192_001, 600_000):
                ours = Usage(fresh, 700, 5000, 3000, unpriced=fresh + 8700, hour_write=1000)
                theirs = genai_prices.Usage(
                    input_tokens=fresh + 8000,
                    output_tokens=700,
                    cache_read_tokens=5000,
                    cache_write_tokens=3000,
                    cache_write_1h_tokens=1000,
                )
                expected = float(model.get_prices(moment).calc_price(theirs)["total_price"])
                estimate = store.prices.estimate(f"{provider}/{model.id}", when, ours).estimate
                assert estimate == pytest.approx(expected), (model.id, moment, fresh)
                compared += 1
    assert compared > 50


@pytest.mark.parametrize(
    ("model", "rate"),
    [
        ("anthropic/claude-opus-4-1-20250805", 15),
        ("anthropic/claude-opus-4-6[1m]", 5),
        ("anthropic/claude-opus-4-10", None),
        ("anthropic/claude-sonnet-4-5-distilled", None),
        ("anthropic/glm-4.6", None),
        ("openai/gpt-5.4-2026-03-05", 2.5),
        ("openai/gpt-5.4-tiny", None),
        ("openai-codex/gpt-5.5", 5),
        ("our-gateway/gpt-5.5", 5),
        ("our-gateway/gpt-oss-120b", None),
        ("ollama/claude-sonnet-4-5", None),
        ("lmstudio/openai/gpt-oss-20b", None),
        ("claude-sonnet-4-5", 3),
        ("anthropic", None),
        ("", None),
    ],
)
def test_a_model_is_known_only_by_its_own_name(model, rate, store):
    assert input_rate(store, model) == rate


@pytest.mark.parametrize(
    ("model", "when", "tier", "rate"),
    [
        ("openai/gpt-5.6-sol", "2026-08-20T23:59", "", 5),
        ("openai/gpt-5.6-sol", "2026-08-21T00:00", "", 4),
        ("openai/gpt-5.6-sol", "2026-11-01", "priority", 8),
        ("openai/gpt-5.6-sol", "2026-07-01", "priority", 10),  # before the table's first price for the tier
        ("openai/gpt-5.5", "2026-11-01", "flex", 2.5),
        ("anthropic/claude-opus-4-8", "2026-07-01", "fast", 10),
        (SONNET, "2026-07-01", "fast", None),
    ],
)
def test_a_request_has_the_price_of_its_day_and_tier(model, when, tier, rate, store):
    assert input_rate(store, model, when, tier) == rate


def test_claude_codes_hour_long_writes_and_fast_mode(stats, home):
    write_settings()
    log = ClaudeLog()
    log.user("go")
    claude_reply(log, cache_creation_input_tokens=100_000, cache_creation={"ephemeral_1h_input_tokens": 40_000})
    claude_reply(log, "claude-opus-4-8", output_tokens=10_000, speed="fast")
    claude_reply(log, "claude-opus-4-8", output_tokens=10_000, speed="standard")
    log.save_in(home / ".claude")
    totals = stats()
    assert totals["estimatedCost"] == pytest.approx(0.06 * 3.75 + 0.04 * 6 + 0.5 + 0.25)
    assert (totals["cost"], totals["unpricedTokens"], totals["estimatedTokens"]) == (0, 120_000, 120_000)
    assert stats(log.id)["estimatedCost"] == totals["estimatedCost"]


def test_a_subagent_counts_from_its_own_log_or_else_from_its_parents_progress(stats, home):
    write_settings()
    parent = ClaudeLog()
    parent.user("go")
    parent.call("toolu_agent", "Agent", {"prompt": "look"})
    parent.save_in(home / ".claude")
    before = stats()["tokens"]
    for reply_id, output in [("msg_a", 1), ("msg_a", 100_000), ("msg_b", 100_000)]:
        message = {"id": reply_id, "model": "claude-haiku-4-5", "usage": {"output_tokens": output}}
        progress = {"type": "agent_progress", "agentId": "a1b2c3d", "message": {"message": message}}
        parent.add("progress", data=progress, parentToolUseID="toolu_agent")
    parent.result("toolu_agent", "found", toolUseResult={"agentId": "a1b2c3d"})
    parent.save_in(home / ".claude")
    assert (stats()["tokens"], stats()["estimatedCost"]) == (before + 200_000, 1)
    assert [row["tool"] for row in stats(by="tool")["rows"]] == ["Agent"]
    assert (stats(parent.id)["tokens"], stats(parent.id)["family"]["estimatedCost"]) == (before, 1)
    child = ClaudeLog(agent="a1b2c3d")
    child.user("look")
    claude_reply(child, "claude-haiku-4-5", output_tokens=300_000)
    child.save_in(home / ".claude")
    assert stats()["estimatedCost"] == stats(parent.id)["family"]["estimatedCost"] == 1.5


def test_codexs_cached_input_and_service_tier(stats, home):
    write_settings()
    log = CodexLog()
    for settings in ({}, {"service_tier": "priority"}, {"service_tier": None}):
        log.event("thread_settings_applied", thread_settings=settings)
        log.prompt("go", model="gpt-5.5")
        log.answer("done")
    log.save_in(home / ".codex")
    standard = (100 * 5 + 900 * 0.5 + 50 * 30) / MILLION
    assert stats()["estimatedCost"] == pytest.approx(standard * (1 + 2.5 + 1))


def test_two_requests_of_codex_do_not_make_one_long_context(stats, home):
    write_settings()
    log = CodexLog()
    log.prompt("go", model="gpt-5.5")
    log.say("done")
    for so_far in (200_000, 400_000):
        info = {"total_token_usage": {"input_tokens": so_far}, "last_token_usage": {"input_tokens": 200_000}}
        log.event("token_count", info=info)
    log.save_in(home / ".codex")
    assert stats()["estimatedCost"] == pytest.approx(0.4 * 5)


@pytest.mark.parametrize(("sizes", "expected"), [([150_000] * 3, 1.35), ([200_000, 200_001], 0.6 + 1.200006)])
def test_only_a_long_request_pays_the_long_rate(sizes, expected, stats, sessions):
    build = Build()
    for size in sizes:
        reply(build, input=size)
    build.save_in(sessions)
    assert stats()["estimatedCost"] == pytest.approx(expected)


@pytest.fixture
def mixed(sessions):
    build = Build()
    build.user("go")
    reply(build, input=100_000, cost=7)
    reply(build, output=100_000)
    reply(build, "ollama/qwen3", input=5)
    build.save_in(sessions)
    return build


def test_recorded_estimated_and_unpriced_stay_apart(mixed, stats):
    for totals in (stats(by="model"), stats(mixed.id, by="model")):
        rows = [(row["model"], row["cost"], row["estimatedCost"], row["estimatedTokens"]) for row in totals["rows"]]
        assert rows == [(SONNET, 7, 1.5, 100_000), ("ollama/qwen3", 0, 0, 0)]
    shown = text("stats")
    assert "About $8.50 ($7.00 recorded + $1.50 estimated at list prices + 5 unpriced tokens)" in shown
    assert "subscription" in shown and "No price is known for ollama/qwen3" in shown


def test_every_view_labels_the_same_estimate(mixed, sessions, store, tmp_path, cli):
    assert "$1.50 estimated" in text("entry", mixed.id, entry=json.loads(mixed.lines[-2])["id"])
    cli("export", mixed.id, "--format", "html", "-o", tmp_path / "page.html")
    assert (tmp_path / "page.html").read_text(encoding="utf-8").count("$7.00 + est. $1.50+") == 2  # heading and turn
    assert "$7.00 + est. $1.50+" in str(SessionList(store).current({}, is_first=True).rows)
    assert "$7.00 + est. $1.50+" in cli("compare", mixed.id, Build(5).chat("go").save_in(sessions)).stdout


def test_a_fork_is_not_estimated_again(mixed, stats, sessions):
    fork = mixed.forked(sessions / mixed.folder / mixed.name)
    reply(fork, output=200_000)
    fork.save_in(sessions)
    assert stats()["estimatedCost"] == stats(mixed.id)["family"]["estimatedCost"] == 4.5


def test_the_settings_override_estimates_at_once(mixed, store):
    perform("index")
    session_list = SessionList(store)
    session_list.current({}, is_first=True)
    write_settings('[prices.claude-sonnet-4-5]\ninput = 1\noutput = 20\n[prices."ollama/qwen3"]\ninput = 0\noutput = 0')
    totals = data("stats")
    assert (totals["cost"], totals["estimatedCost"], totals["estimatedTokens"]) == (7, 2, 100_005)
    assert "$7.00 + est. $2.00 " in str(session_list.current({}, is_first=False).rows)


@pytest.mark.parametrize(
    ("setting", "warning"),
    [
        ("[prices.claude-sonnet-4-5]\noutput = 1", "needs `input` and `output`"),
        ("[prices.gpt-5.5]\ninput = 1\noutput = 1", "with the name in quotes"),
        ("[prices]\nclaude-sonnet-4-5 = 3", "needs `input` and `output`"),
        ("[prices.claude-sonnet-4-5]\ninput = 1\noutput = -1", "must be a number from 0"),
        ("[prices.claude-sonnet-4-5]\ninput = 1\noutput = 1\ncached = 1", "is not one of the settings input, output"),
        ("prices = 3", "`prices` must be a table"),
    ],
)
def test_a_wrong_price_is_reported_and_not_used(setting, warning, mixed, cli):
    write_settings(setting)
    done = cli("stats")
    assert warning in done.stderr and "$1.50 estimated" in done.stdout


def test_the_library_is_imported_once_for_each_version(mixed, cli, monkeypatch):
    monkeypatch.setenv("PYTHONPROFILEIMPORTTIME", "1")
    assert "genai_prices" in cli("index").stderr
    done = cli("stats")
    assert "$1.50 estimated" in done.stdout and "genai_prices" not in done.stderr
    monkeypatch.setattr(list_prices, "_library_version", lambda: "99")
    data("stats")
    tables = {path.name for path in Path(os.environ["PI_LSP_CACHE_DIR"]).glob("prices-*")}
    assert tables == {f"prices-{genai_prices.__version__}.bin", "prices-99.bin"}


def test_a_damaged_or_unwritable_cache_changes_nothing(mixed, monkeypatch):
    perform("index")
    (table,) = Path(os.environ["PI_LSP_CACHE_DIR"]).glob("prices-*")
    table.write_bytes(table.read_bytes()[:-9])
    assert data("stats")["estimatedCost"] == 1.5
    monkeypatch.setenv("PI_LSP_CACHE_DIR", str(table / "below a file"))
    assert data("stats")["estimatedCost"] == 1.5
