"""`show` and `detail` on a terminal."""

import re

import pytest

from pi_lsp.document.blocks import Document, Prose
from pi_lsp.document.words import UNPRINTABLE
from pi_lsp.render.terminal.blocks import to_terminal
from tests.cli.terminal import on_a_terminal, style_of
from tests.support.build import Build, records
from tests.support.hostile import BAIT, hostile_session


def prose(text, columns=60):
    return "\n".join(to_terminal(Document([Prose(text)]), columns, coloured=False))


@pytest.fixture
def edited(save):
    build = Build()
    build.user("Fix the total")
    build.assistant("# Plan\n\n- **use** `round`\n\n```python\ndef total(): return 1\n```")
    build.tool("edit", {"path": "cart.py", "oldText": "floor(x)", "newText": "round(x)"})
    build.tool("edit", {"path": "tax.py", "oldText": "never", "newText": "applied"}, "not found", error=True)
    return save(build)


def test_a_dialogue(edited):
    text = on_a_terminal("show", edited, columns=50).text
    assert re.sub(r" +[0-9a-f]{8}\n", "  ID\n", text[text.index("── T") :]).splitlines() == [
        "── T000 " + "─" * 42,
        "",
        "user  ID",
        "▌ Fix the total",
        "",
        "assistant  ID",
        "  Plan",
        "",
        "   • use round",
        "",
        "  python",
        "    def total(): return 1",
        "  ● edit cart.py · 1 change  ID",
        "    -floor(x)",
        "    +round(x)",
        "  ● edit tax.py · 1 change  ID",
        "  ✗ result edit ERR  ID",
    ]


@pytest.mark.parametrize("command", ["show", "detail"])
def test_markdown_code_and_diffs_are_in_colour(command, edited):
    raw = on_a_terminal(command, edited, "T000").raw
    assert style_of("use", raw.partition("Plan")[2]) == ["1"] and style_of("def", raw) == ["35"]
    assert style_of("-floor(x)", raw) == ["31"] and style_of("+round(x)", raw) == ["32"]
    assert "+applied" not in raw


@pytest.mark.parametrize("command", ["show", "detail"])
def test_a_prompt_is_shown_as_typed(command, save):
    lines = ["# edit __init__.py", "ignore *.pyc and *.log in C:\\_build", "if ready:", "    ship(`order`)"]
    path = save(Build().chat("\n".join(lines)))
    assert "".join(f"▌ {line}\n" for line in lines) in on_a_terminal(command, path, "T000").text


def test_one_entry(edited):
    reply, call = (record["id"] for record in records(edited)[2:4])
    assert "• use round" in on_a_terminal("show", edited, reply).text
    assert style_of("+round(x)", on_a_terminal("show", edited, call).raw) == ["32"]


def test_a_pipe_gets_no_diff_and_the_markdown_as_typed(edited, cli):
    text = cli("show", edited).stdout
    assert "- **use** `round`" in text and "round(x)" not in text + cli("show", edited, "--json").stdout


def test_a_long_diff_shows_its_changes_and_counts_the_rest(save):
    build, same = Build(), "".join(f"same {number}\n" for number in range(40))
    build.user("go")
    build.tool("edit", {"path": "a.py", "oldText": f"{same}old", "newText": f"{same}new"})
    build.tool("write", {"path": "b.py", "content": "line\n" * 100})
    text = on_a_terminal("show", save(build)).text
    assert "same 39\n    -old\n    +new\n    … 38 more lines" in text
    assert text.count("+line") == 24 and "… 76 more lines" in text


@pytest.mark.parametrize("arguments", [["show"], ["show", "--trace"], ["detail", "T000", "--tool-results"], ["stats"]])
def test_hostile_text_stays_text(arguments, save):
    command, *flags = arguments
    terminal = on_a_terminal(command, save(hostile_session()), *flags, columns=200)
    assert not UNPRINTABLE.search(terminal.text)
    if arguments == ["show"]:
        for kept in ("<script>window.hacked = 1</script>", f"![remote]({BAIT})", "(file:///etc/passwd)", "&#x202e;"):
            assert kept in terminal.text


@pytest.mark.parametrize(
    "text",
    [
        "a <tag> and *more*",
        "<!-- a comment -->\n- item",
        '[text](https://example.org/a_b "title")',
        "[name]: https://example.org/a_b",
        "[bold red]not markup[/] :smile: a_b",
        "pkg/__init__.py and src/*/lib/*/a and 2*3*4",
        r"C:\dev\.config\_a &amp; &#27;[2J",
        "one_line\nanother",
    ],
)
def test_markdown_hides_nothing(text):
    assert prose(text) == text.replace("*more*", "more").replace("\n- item", "\n\n • item")


@pytest.mark.parametrize(
    "text",
    ["| a |\n|---|\n| b | needle |", "> " * 40 + "needle", "".join(f"{'  ' * at}- x\n" for at in range(30)) + "needle"],
)
def test_what_markdown_would_lose_is_shown_as_typed(text):
    assert "needle" in prose(text)


def test_inline_code_keeps_its_marks_without_colour():
    assert prose("call `round` **now**") == "call `round` now"
