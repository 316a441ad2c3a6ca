"""Forks in the real Pi, started by the very command that pi-lsp gives, with none of our extensions installed."""

import json
import shlex
from pathlib import Path

import pytest

from tests.support import tools
from tests.support.build import Build, records
from tests.support.editor import editor
from tests.support.other_agents import busy_claude_log, busy_codex_log

ODD_PROMPT = "fix `$(touch pwned)` 'it'\n    indented; \x1b]0;title\x07done"


def arguments(command):
    program, *rest = shlex.split(command)
    assert program == "pi"
    return rest


def quit_pi(tui):
    tui.run("set-option", "remain-on-exit", "on")
    tui.run("set-option", "exit-empty", "off")
    tui.press("C-d")
    tui.sees("To resume this session")
    tui.run("kill-session")


def test_a_retry_from_another_machine_offers_its_prompt_once_and_keeps_the_work(tui, cli, tmp_path, sessions):
    source = Build(cwd=f"/Users/ann/{tmp_path.name}").chat("kept", ODD_PROMPT).save_in(sessions)
    made = cli.json("fork", source, "T001", "--before", cwd=tmp_path)
    assert "pwned" not in made["resume"]
    for _ in range(2):  # The prompt waits for as long as nothing is sent.
        tui.start(*arguments(made["resume"]), shown="faux-1")
        assert "\n    indented; done" in tui.sees("fix `$(touch pwned)` 'it'")
        tui.press("C-c")
        quit_pi(tui)
    tui.start(*arguments(made["resume"]), shown="faux-1")
    tui.sees("indented; done")
    tui.press("-l", " gently")
    tui.sends(f"kept|re: kept|The project has moved from /Users/ann/{tmp_path.name} to {tmp_path}.")
    quit_pi(tui)

    tui.start(*arguments(made["resume"]), shown="faux-1")
    tui.press("-l", "second visit")
    tui.sends("done gently|second visit")
    prompts = [one["message"] for one in records(made["path"]) if one.get("message", {}).get("role") == "user"]
    assert prompts[-1]["content"][0]["text"] == "second visit"
    assert set(sessions.rglob("*.jsonl")) == {Path(source), Path(made["path"])}
    assert not list((tmp_path / "agent" / "tmp").iterdir())


def test_a_retried_prompt_never_runs_as_a_command(tui, cli, tmp_path, sessions):
    source = Build(cwd=str(tmp_path)).chat("kept", "!touch pwned").save_in(sessions)
    tui.start(*arguments(cli.json("fork", source, "T001", "--before")["resume"]), shown="faux-1")
    tui.sees("!touch pwned")
    tui.sends("kept|re: kept|")
    assert not (tmp_path / "pwned").exists()


def test_the_installed_extension_offers_the_prompt_however_the_fork_is_opened(pi, tui, cli, tmp_path, sessions):
    cli("fork", Build(cwd=str(tmp_path)).chat("the very first").save_in(sessions), "T000", "--before")
    tui.start("-c")
    tui.sees("the very first")
    tui.press("-l", ", again")
    tui.sees("the very first, again")


@pytest.mark.parametrize("busy_log", [busy_claude_log, busy_codex_log])
def test_another_agents_fork_from_another_machine_is_resumed_in_place(busy_log, bare_pi, cli, tmp_path):
    made = cli.json("fork", busy_log().save_in(tmp_path / "logs"), "T001", "--before", cwd=tmp_path)
    assert f"It goes on in {tmp_path}" in bare_pi(*tools.FAUX, *arguments(made["resume"]), "-p", "first visit")
    assert bare_pi(*tools.FAUX, "-c", "-p", "second visit").strip().endswith("first visit|second visit")
    assert list((tmp_path / "agent").rglob("*.jsonl")) == [Path(made["path"])]


@pytest.mark.parametrize("prompts", [["kept"], []], ids=["with history", "empty"])
async def test_a_fork_of_an_earlier_release_is_resumed_in_one_place(prompts, bare_pi, tmp_path, sessions):
    """Those kept the other machine's folder, and had no records of their own."""
    source = Build(1).chat("kept", "dropped").save_in(sessions)
    old = Build(2).chat(*prompts).save_in(sessions)
    old.write_text(old.read_text().replace("{", f'{{"parentSession":{json.dumps(str(source))},', 1))
    before = old.read_bytes()
    for visit in ("first visit", "second visit"):
        async with editor(tmp_path) as code:
            how = await code.command("resume", uri=old.as_uri())
        said = bare_pi(*tools.FAUX, *arguments(how["command"]), "-p", visit, cwd=how["folder"])
    assert said.strip().endswith("first visit|second visit") and "which is not on this machine" in said
    assert old.read_bytes() == before and len(list(sessions.rglob("*.jsonl"))) == 3
