"""Tables, lines and colours on a terminal."""

import pytest
from wcwidth import wcswidth

from pi_lsp.document.blocks import Badge, Bar, Chart, Document, Faint, Figure, Marked, Table, Tone, item, line
from pi_lsp.render.plain import display_width
from pi_lsp.render.terminal.blocks import to_terminal
from tests.cli.terminal import on_a_terminal, style_of
from tests.support.build import Build


def lines(*blocks, columns, coloured=False):
    return list(to_terminal(Document(blocks), columns, coloured=coloured))


@pytest.fixture
def builds(save):
    folder = "/home/dev/a/very/deep/tree/of/folders/that/ends/in/shop"
    both = [Build(1, folder).chat("長い題名の会話です。" * 9), Build(2, folder, hour=1).chat("a long title " * 9)]
    for build in both:
        save(build)
    return both


@pytest.mark.parametrize("columns", [60, 80, 160])
def test_the_list_of_sessions_fits_and_its_ids_work(columns, builds, cli):
    header, *rows = on_a_terminal("find", columns=columns).text.splitlines()
    assert len(rows) == 2 and max(map(wcswidth, rows)) <= columns
    assert all("/shop  " in row and row.endswith("…") for row in rows)
    assert {wcswidth(row.partition("/shop  ")[0]) + len("/shop  ") for row in rows} == {header.index("title")}
    assert {cli.json("outline", row.split()[2])["session"] for row in rows} == {build.id for build in builds}


@pytest.mark.parametrize("command", ["stats", "outline", "context", "show", "changes", "compare"])
def test_nothing_is_wider_than_the_terminal(command, example):
    assert max(map(wcswidth, on_a_terminal(command, example, columns=60).text.splitlines())) <= 60


def test_figures_are_never_cut():
    table = Table(("project", "cost", "prompt"), [("/home/dev/work/shop", Figure("$1,234,567.89"), "round the total")])
    assert lines(table, columns=40) == ["project              cost  prompt", "…work/shop  $1,234,567.89  round the to…"]
    assert lines(table, columns=30) == [
        "project  /home/dev/work/shop",
        "cost     $1,234,567.89",
        "prompt   round the total",
    ]


def test_an_id_stays_whole_where_there_is_room():
    table = Table(("session", "title"), [("019eabdf-5200-731f-98dc-b35f94c662cd", "rounding")])
    assert lines(table, columns=46)[1] == "019eabdf-5200-731f-98dc-b35f94c662cd  rounding"
    assert lines(table, columns=45)[1] == "94c662cd  rounding"


def test_lines_wrap_at_words_under_a_hanging_indent():
    assert lines(item("one two three ", Marked("four"), " five six seven", depth=1), columns=20) == [
        "  one two three four",
        "    five six seven",
    ]
    assert lines(line("語" * 15), columns=21) == ["語" * 10, "  " + "語" * 5]
    assert lines(line("$50.31 in all · 137,062 tokens"), columns=24) == ["$50.31 in all ·", "  137,062 tokens"]


def test_a_path_on_its_own_can_be_copied_in_one_piece():
    path = "/home/dev/my sessions/" + "x" * 40
    assert lines(line(path), columns=30) == [path]


def test_a_chart_fits():
    chart = Chart([*(Bar(number) for number in range(70)), Bar(None)], "Context", "compaction")
    assert max(map(len, lines(chart, columns=40))) <= 40


def test_spans_have_colours_that_end_with_each_line():
    spans = Faint("when"), Badge("lost", Tone.BAD), " the ", Marked("marked words go on"), " · ✗ 1 failure"
    first, second, *_ = shown = lines(line(*spans), columns=25, coloured=True)
    raw = "\n".join(shown)
    assert style_of("when", raw) == ["2"] and style_of("lost", raw) == style_of("✗", raw) == ["31"]
    assert "7" in style_of("marked", first) and "7" in style_of("go on", second)
    assert first.endswith("\x1b[0m")


@pytest.mark.parametrize("env", [{"NO_COLOR": "1"}, {"TERM": "dumb"}])
def test_without_colour_there_is_no_control_sequence(env, example):
    assert "\x1b" in on_a_terminal("show", example).raw
    assert "\x1b" not in on_a_terminal("show", example, env=env).raw + on_a_terminal("--help", env=env).raw


def test_the_quick_width_agrees_with_wcwidth():
    assert [code for code in range(0xA0, 0x3000) if display_width(chr(code)) != max(0, wcswidth(chr(code)))] == []


def test_the_tools_answer_is_what_an_agent_gets(builds, cli):
    call = '{"action": "find"}'
    assert on_a_terminal("tool", call, columns=60).raw == cli("tool", call).stdout
