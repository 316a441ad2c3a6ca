"""Where a fork ends, and what it says about itself."""

import os
import time

import pytest

from pi_lsp.errors import ForkRefusedError, NotFoundError
from tests.support import tools
from tests.support.build import Build, copied
from tests.support.perform import data

SUMMARY, BEFORE_THE_SUMMARY = "6142ea7d", "8fadc1a6"


def ids(path):
    return [record["id"] for record in copied(path)]


@pytest.mark.parametrize("name", ["T004", "93cd59bf", "614ff3d7"], ids=["turn", "prompt", "reply"])
def test_before_ends_before_the_turns_prompt(name, example, cli):
    made = cli.json("fork", example, name, "--before")
    assert (ids(made["path"])[-1], made["turn"]) == ("d453dd32", "T004")
    assert made["prompt"] == "Add a test for an empty cart, then commit and push."
    assert made["notes"][0].startswith("Forked before T004 “Add a test")


def test_retrying_a_very_first_prompt_gives_an_empty_session_that_pi_opens(tmp_path):
    made = data("fork", Build(cwd=str(tmp_path)).chat("first").save(tmp_path / "s.jsonl"), entry="T000", before=True)
    assert (made["entry"], ids(made["path"])) == (None, [])
    assert tools.ask_pi(made["path"])[0]["messages"] == [] and "The fork is empty" in made["notes"][1]


def test_a_prompt_that_only_damage_made_the_first_is_not_retried(tmp_path):
    build = Build().chat("lost", "kept")
    del build.lines[2]
    with pytest.raises(ForkRefusedError, match="parent missing"):
        data("fork", build.save(tmp_path / "s.jsonl"), entry="T000", before=True)


def test_the_set_up_has_no_prompt_to_retry(example):
    with pytest.raises(NotFoundError, match="T000 has no prompt"):
        data("fork", example, entry="T000", before=True)


def test_a_summary_written_later_is_left_out_or_named(example):
    after = data("fork", example, entry="T001")
    assert ids(after["path"])[-1] == BEFORE_THE_SUMMARY and f"branch (entry {SUMMARY}), which Pi" in after["notes"][1]
    for made in (data("fork", example, entry=SUMMARY), data("fork", example, entry="T002", before=True)):
        assert ids(made["path"])[-1] == SUMMARY and "It holds the summary" in made["notes"][1]


@pytest.mark.parametrize(
    "case", ["usual", "elsewhere", "destination", "newer file", "own folder", "not the own folder"]
)
def test_it_claims_that_pi_continues_the_fork_just_when_pi_does(case, sessions, tmp_path, monkeypatch):
    (project := tmp_path / "shop").mkdir()
    build, own_folder = Build(cwd=str(project)).chat("one", "two"), []
    path = build.save_in(sessions)
    if case == "elsewhere":
        path = build.save(tmp_path / "downloads" / "s.jsonl")
    elif case == "newer file":
        os.utime(path, (time.time() + 3600,) * 2)
    elif "own folder" in case:
        own_folder = [tmp_path / "own"]
        monkeypatch.setenv("PI_CODING_AGENT_SESSION_DIR", str(tmp_path / "own"))
        there = build.save(tmp_path / "own" / "s.jsonl")
        path = there if case == "own folder" else path
    if case != "newer file":
        os.utime(path, (time.time() - 60,) * 2)
    made = data("fork", path, entry="T000", destination=str(tmp_path / "f.jsonl") if case == "destination" else "")
    is_claimed = any("pi -c" in note for note in made["notes"])
    assert (
        is_claimed == (tools.continued_by_pi(project, *own_folder) == made["path"]) == (case in ("usual", "own folder"))
    )
