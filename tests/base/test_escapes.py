"""Colour codes are neither printed nor searched."""

import pytest

from pi_lsp.base.escapes import strip_escapes
from tests.support.build import Build
from tests.support.perform import data, text


@pytest.mark.parametrize(
    "coloured",
    [
        *("\x1b[1;31mFAIL\x1b[0m x", "\x1b[38;2;255;0;0mFAIL\x1b(B\x1b[m x", "\x1b[2K\x1b[?25lFAIL x"),
        *("\x1b]8;;http://a\x1b\\FAIL\x1b]8;;\x1b\\ x", "\x1b]0;title\x07FAIL x"),
    ],
)
def test_what_a_terminal_shows(coloured):
    assert strip_escapes(coloured) == "FAIL x"


@pytest.mark.parametrize(
    ("view", "values"),
    [("trace", {}), ("context", {}), ("detail", {"turns": "T000"}), ("extract", {"what": "tool-results"})],
)
def test_no_view_prints_them(view, values):
    build = Build().chat("why is \x1b[31mred\x1b[0m here")
    build.tool("bash", {"command": "test"}, "\x1b[31mFAIL\x1b[39m one")
    shown = text(view, build.session(), **values)
    assert "FAIL one" in shown and "[31m" not in shown


@pytest.mark.parametrize("indexed", [False, True])
def test_search_sees_the_visible_text(indexed, sessions, cli):
    build = Build().chat("run")
    _, result = build.tool("bash", {"command": "grep"}, "a wal\x1b[01;31m\x1b[Krus\x1b[m\x1b[K here")
    build.save_in(sessions)
    if indexed:
        cli("index")
    for values in ({"pattern": "walrus here"}, {"pattern": "a wal+rus", "regex": True}):
        (hit,) = data("search", **values)["hits"]
        assert (hit["entry"], hit["snippet"]) == (result, "a walrus here")
    assert data("search", pattern="01;31m")["hits"] == []


def test_a_code_that_an_edit_writes_into_a_file_is_content():
    build = Build().chat("colour it")
    build.tool("edit", {"path": "a.sh", "oldText": "RED='\x1b[31m'", "newText": "RED='\x1b[91m'"})
    assert "-RED='^[[31m'\n+RED='^[[91m'" in text("changes", build.session())
