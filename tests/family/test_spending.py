"""Every token is counted, and none twice."""

import json
from pathlib import Path

import pytest

from pi_lsp.features.fork.fork import fork
from tests.support.build import Build, load
from tests.support.perform import data
from tests.support.synth import Writer


def test_cost_of_a_session_its_family_and_the_store(sessions, cli):
    build = Build().chat("one", "two")
    reply, _ = build.tool("bash", {}, error=True, durationMs=90_000)
    build.add("compaction", summary="s", firstKeptEntryId=reply)
    source = load(build.save_in(sessions))
    fork(source, source.leaf.id)
    free = Build(1, "/other", hour=48)
    free.message("assistant", content=[], provider="local", model="free", usage={"input": 5, "cost": {"total": 0}})
    free.save_in(sessions)
    own, everything = cli.json("stats", build.id), cli.json("stats")
    assert (own["cost"], own["tokens"]) == (pytest.approx(0.021), 3 * 9460)
    assert [turn["tokens"] for turn in own["turns"]] == [9460, 2 * 9460, 0]
    assert (own["family"]["sessions"], own["family"]["tokens"]) == (2, 3 * 9460)
    assert own["tools"] == [{"tool": "bash", "calls": 1, "failures": 1, "seconds": 90, "longest": 90}]
    assert "9,310 │███\n" in cli("stats", build.id).stdout and "^ compaction" in cli("stats", build.id).stdout
    assert (everything["tokens"], len(everything["projects"]), len(everything["days"])) == (3 * 9460 + 5, 2, 2)
    assert "unpriced" in cli("stats", free.id).stdout and "$0" not in cli("stats", free.id).stdout


def test_a_subagent_on_its_parents_result_and_in_its_own_file_counts_once(wild, sessions):
    wild("subagent-rollup")
    (parent,), (child,) = (data("find", source=source)["sessions"] for source in ("main", "subagent"))
    own = data("stats", parent["path"])
    assert (data("stats")["cost"], own["cost"], own["family"]["cost"]) == (5, 5, 5)
    assert data("stats", child["path"])["family"]["cost"] == 5
    Path(child["path"]).unlink()
    assert data("stats")["cost"] == 5


def test_a_fork_of_a_fork_that_lies_outside_the_store_is_not_paid_for_again(sessions, tmp_path):
    source = Build().chat("one").save_in(sessions)
    between = data("fork", source, entry="T000", destination=str(tmp_path / "between.jsonl"))["path"]
    data("fork", between, entry="T000", destination=str(sessions / "again.jsonl"))
    assert (data("stats")["sessions"], data("stats")["tokens"]) == (2, 9460)


def test_a_checkpoint_is_not_paid_for_again(sessions):
    build = Build().chat("one")
    build.save(sessions / "s.checkpoint.1.jsonl")
    build.chat("two").save(sessions / "s.jsonl")
    assert (data("stats")["sessions"], data("stats")["tokens"]) == (1, 2 * 9460)


def test_models_are_those_that_answered(sessions):
    build = Build()
    for answered in ({"responseModel": "big"}, {"responseModel": "small"}, {}):
        build.message("assistant", content=[], provider="router", model="auto", usage={"input": 1}, **answered)
    build.save_in(sessions)
    for stats in (data("stats"), data("stats", build.id)):
        assert sorted(one["model"] for one in stats["models"]) == ["router/auto", "router/big", "router/small"]


def test_a_windows_folder_in_either_case_is_one_project(wild):
    wild("windows-case")
    assert len(data("stats")["projects"]) == 1
    assert len(data("find", cwd="D:\\Work\\Kiosk")["sessions"]) == 2


@pytest.mark.parametrize(("reported", "counted"), [(1, 2), (2, 3), (3, 6)])
def test_children_that_name_no_parent_are_known_by_their_time_and_exact_total(reported, counted, sessions):
    parent = Build()
    parent.assistant(calls=[("c", "delegate", {})])
    for seed in range(1, min(reported, 2) + 1):
        child = Writer(seed, ms=parent.ms + 1000)
        child.assistant("found it")
        child.save_in(sessions)
    parent.ms += 600_000
    spent = json.loads(child.lines[-1])["message"]["usage"]
    usage = {name: reported * spent[name] for name in ("input", "output", "cacheRead", "cacheWrite")}
    usage["cost"] = {"total": reported * spent["cost"]["total"]}
    parent.message("toolResult", toolCallId="c", toolName="delegate", content=[], usage=usage)
    parent.save_in(sessions)
    assert data("stats")["tokens"] == counted * 9460
