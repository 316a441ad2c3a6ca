"""When a pager starts, and how it ends."""

import os
import shlex

import pytest

from pi_lsp.cli import pager
from tests.cli.terminal import Terminal, on_a_terminal
from tests.support import system, tools
from tests.support.tools import PLAIN_COMMAND

MARKING = "sed s/^/paged:/"
LAST_WORDS = "re: prompt number 59."


def shown(session, *flags, **env):
    return on_a_terminal("show", session, *flags, keyboard=True, env=env).text


def test_only_what_is_longer_than_the_screen_is_paged(long_session):
    assert f"paged:  {LAST_WORDS}" in shown(long_session, PAGER=MARKING)
    assert "paged:{" in shown(long_session, "--json", PAGER=MARKING)
    assert "paged:" not in shown(long_session, "--tail", 2, PAGER=MARKING)


def test_our_own_variable_comes_first(long_session):
    assert "paged:" in shown(long_session, PI_LSP_PAGER=f"cat | {MARKING}", PAGER="true")


@pytest.mark.parametrize(
    ("flags", "env"),
    [
        (["--no-pager"], {}),
        ([], {"PI_LSP_PAGER": ""}),
        ([], {"TERM": "dumb"}),
        ([], {"PI_LSP_PAGER": "no-such-pager"}),
        ([], {"PI_LSP_PAGER": "no-such-pager --title='a b'"}),
    ],
)
def test_without_a_pager_everything_is_printed_once(flags, env, long_session):
    text = shown(long_session, *flags, PAGER=MARKING, **env)
    assert "paged:" not in text and text.count("Dialogue of") == text.count(LAST_WORDS) == 1


def test_without_a_keyboard_there_is_no_pager(long_session):
    assert LAST_WORDS in on_a_terminal("show", long_session, keyboard=False, env={"PAGER": "true"}).text


def test_less_gets_gits_options_unless_the_user_has_some(long_session):
    assert shown(long_session, PAGER="printenv LESS") == "FRX\n"
    assert shown(long_session, PAGER="printenv LESS", LESS="i") == "i\n"


def test_warnings_follow_once_less_is_quit(long_session):
    tools.program("less")
    with long_session.open("a") as file:
        file.write("not json\n")
    with Terminal([*PLAIN_COMMAND, "show", long_session]) as terminal:
        terminal.wait_for("prompt number 1.")
        terminal.type("q")
        text = terminal.finish().text
        assert LAST_WORDS not in text and "line 122" in text.lower() and terminal.echoes


def test_a_pager_that_outlives_ctrl_c_is_waited_for(long_session):
    patient = "sh -c " + shlex.quote("trap '' INT; echo ready; read key </dev/tty; tail -n 1")
    with Terminal([*PLAIN_COMMAND, "show", long_session], env={"PAGER": f"exec {patient}"}) as terminal:
        terminal.wait_for("ready")
        terminal.type("\x03\n")
        assert LAST_WORDS in terminal.finish().text


def test_a_killed_pager_leaves_the_terminal_sane(long_session):
    careless = "sh -c " + shlex.quote("stty -echo </dev/tty; echo ready; exec sleep 60")
    with Terminal([*PLAIN_COMMAND, "show", long_session], env={"PAGER": careless}) as terminal:
        terminal.wait_for("ready")
        assert not terminal.echoes
        terminal.type("\x03")
        assert terminal.finish().echoes


def test_lines_are_no_longer_made_once_the_pager_is_quit(monkeypatch):
    system.needs_posix("pseudo-terminal")
    monkeypatch.setenv("PI_LSP_PAGER", "head -n 1")
    master, slave = os.openpty()
    lines = iter(["x" * 100] * 100_000)
    with open(master), open(slave) as keyboard:
        monkeypatch.setattr("sys.stdin", keyboard)
        assert list(pager.page(lines)) == []
    assert len(list(lines)) > 90_000
