"""The Pi extension's completion, pickers, forks and repairs, in the terminal of the real Pi."""

import time
from pathlib import Path

import pytest

from tests.support import tools
from tests.support.build import Build, records
from tests.support.other_agents import busy_claude_log, busy_codex_log
from tests.support.stuck import nameless


def test_completion_and_the_picker(pi, tui, tmp_path, sessions):
    earlier = Build(cwd=str(tmp_path)).chat("tune the carburettor " + "調整 " * 30)
    earlier.save_in(sessions)
    tui.start()
    tui.press("-l", "see #carb")
    tui.sees("tune the carburettor")
    tui.press("Tab")
    tui.sees(f"see #{earlier.id}")
    tui.press("C-u")
    tui.submit("/session-pick")
    (row,) = (line for line in tui.sees("1. tune the carburettor").splitlines() if "carburettor" in line)
    assert "…" in row and row.endswith(time.strftime("%Y-%m-%d %H:%M", time.gmtime(earlier.ms / 1000)))
    tui.press("Enter")
    tui.sees(f"#{earlier.id}")


def test_a_fork_opens_in_the_running_pi(pi, tui, tmp_path, sessions):
    source = Path(Build(cwd=str(tmp_path)).chat("kept", "left behind").save_in(sessions))
    before = source.read_bytes()
    tui.start()
    tui.submit("/session-fork")
    tui.choose("1. kept")
    tui.sees("1. left behind")
    tui.choose("2. kept")
    tui.choose("2. Open a fork")
    assert "Pi now works in" not in tui.sees("Forked after T000 “kept”.")
    tui.submit("onward")
    tui.sees("kept|re: kept|onward")
    assert source.read_bytes() == before

    tui.submit("/session-fork onward")  # the commands outlive the switch, and see the session in use
    tui.sees("Choose a session")
    tui.press("Enter")
    tui.choose("1. onward")
    tui.choose("1. Put its reference")
    (fork,) = set(source.parent.glob("*.jsonl")) - {source}
    tui.sees(f"#{records(fork)[0]['id']}:T001")


@pytest.mark.parametrize("busy_log", [busy_claude_log, busy_codex_log])
@pytest.mark.parametrize("project", [".", "other"])
def test_another_agents_fork_lands_among_its_own_projects_sessions(busy_log, project, pi, tui, tmp_path, cli):
    (folder := tmp_path / project).mkdir(exist_ok=True)
    variable = "CLAUDE_CONFIG_DIR" if busy_log is busy_claude_log else "CODEX_HOME"
    busy_log(cwd=str(folder)).save_in(tmp_path / "logs")
    cli("agents", "--on", "claude-code,codex")
    own = tmp_path / "own"
    tui.start("--session-dir", str(own), **{variable: tmp_path / "logs"})
    tui.submit("/session-fork why is the")
    for heading in ("Choose a session", "Choose a turn"):
        tui.sees(heading)
        tui.press("Enter")
    tui.choose("2. Open a fork")
    tui.sees("Forked into Pi")
    assert len(list(own.glob("*.jsonl"))) == (project == ".")
    if project != ".":
        assert pi(*tools.FAUX, "-c", "-p", "here").strip() == "here"
        assert "|there" in pi(*tools.FAUX, "-c", "-p", "there", cwd=folder)


def test_a_fork_of_a_folder_that_is_gone(pi, tui, tmp_path, sessions):
    Build(cwd=str(tmp_path / "gone")).chat("only turn").save_in(sessions)
    tui.start()

    tui.submit("/session-fork only")
    for heading in ("Choose a session", "Choose a turn"):
        tui.sees(heading)
        tui.press("Enter")
    tui.choose("3. Retry")
    tui.sees(f"Pi works in {tmp_path} instead")
    tui.press("-l", ", again")
    tui.sees("only turn, again")


def test_a_rejected_session_is_repaired_in_the_running_pi(pi, tui, cli, tmp_path):
    tui.start(FAUX_SCRIPT="stuck")
    tui.submit("add a test")
    tui.sees("tool call without a name. /session-repair goes on")
    tui.submit("/session-repair")
    tui.sees("tool call without a name: given a valid name.")
    assert cli.json("check", "last", cwd=tmp_path)["problems"] == []


def test_a_refused_fork_offers_the_repair(pi, tui, tmp_path, sessions):
    nameless(cwd=str(tmp_path)).save_in(sessions)
    tui.start()
    tui.submit("/session-fork")
    for row in ("1. price the rye", "1. continue", "2. Open a fork"):
        tui.choose(row)
    tui.sees("Repair it in the fork?")
    tui.press("Enter")
    tui.sees("Repaired line 5")
    tui.submit("onward")
    tui.sees("continue||onward")


def test_a_refusal_is_shown(pi, tui, tmp_path, sessions):
    damaged = Build(cwd=str(tmp_path)).chat("first")
    damaged.result("unasked", "bash", "an orphan")
    source = Path(damaged.chat("second").save_in(sessions))
    tui.start()
    tui.submit("/session-fork")
    tui.choose("1. first")
    tui.choose("1. second")
    tui.choose("2. Open a fork")
    tui.sees("The nearest safe entry")
    tui.sees(f"pi-lsp fork {source} T001")
    assert list(source.parent.iterdir()) == [source]


def test_a_working_pi_is_stopped_only_with_consent(pi, tui, tmp_path, sessions):
    Build(cwd=str(tmp_path)).chat("earlier").save_in(sessions)
    tui.start(FAUX_SCRIPT="slow")
    tui.submit("take long")
    tui.sees("Working")
    tui.submit("/session-fork earlier")
    for heading in ("Choose a session", "Choose a turn"):
        tui.sees(heading)
        tui.press("Enter")
    tui.choose("2. Open a fork")
    tui.sees("Stop it, and open the fork?")
    tui.press("Enter")
    tui.sees("Forked after T000")


def test_session_text_stays_text(pi, tui, tmp_path, sessions):
    controls = "\x1b]2;planted\x07 \x1b[2J \x9b2J \u202e \ud800"
    build = Build(cwd=str(tmp_path)).chat("first")
    build.chat(f"-x --help $(touch planted) {controls} end").save_in(sessions)
    tui.start()
    tui.run("pipe-pane", f"cat > {tmp_path}/output")
    tui.submit("/session-fork --help $(touch planted)")
    for heading in ("Choose a session", "Choose a turn"):
        tui.sees(heading)
        tui.press("Enter")
    tui.choose("3. Retry")
    tui.sees("Forked before T001")
    output = (tmp_path / "output").read_text(encoding="utf-8")
    assert "$(touch planted)" in output
    assert not [sequence for sequence in ("\x1b]2;planted", "\x9b", "\u202e") if sequence in output]
    assert not (tmp_path / "planted").exists()


def test_recall_leads_to_a_reference(pi, tui, sessions):
    earlier = Build().chat("hello", "the carburettor floods when cold").named("Engine trouble")
    earlier.save_in(sessions)
    tui.start()
    tui.submit("/session-recall --zeppelin")
    tui.sees("No turn matches.")
    tui.submit("/session-recall")
    tui.sees("What do you remember")
    tui.submit("cold carburettor")
    screen = tui.sees("1. Engine trouble")
    assert "2026-05-28 20:27 · T001 · shop" in screen and "floods when cold" in screen
    tui.press("Enter")
    tui.choose("1. Put its reference")
    tui.sees(f"#{earlier.id}:T001")


@pytest.mark.parametrize(
    ("choice", "note", "context"),
    [
        ("2. Open a fork", "Forked after ~T001", "start|re: start|try magnets|re: try magnets|now"),
        ("3. Retry", "Forked before ~T001", "start|re: start|try magnetsnow"),
    ],
    ids=["after", "retry"],
)
def test_recall_forks_an_abandoned_turn_of_another_folder(pi, tui, tmp_path, sessions, choice, note, context):
    (folder := tmp_path / "other").mkdir()
    build = Build(cwd=str(folder)).chat("start")
    branching = build.leaf
    build.chat("try magnets").leaf = branching
    build.chat("try glue").save_in(sessions)
    tui.start()
    tui.submit("/session-recall magnets")
    tui.choose("1. start")
    tui.choose(choice)
    tui.sees(note)
    tui.sees(f"Pi now works in the fork's folder, {folder}.")
    tui.submit("now")
    tui.sees(context)
