"""Text, code and colours on a page."""

import re

import pytest

from pi_lsp.document.blocks import Output
from pi_lsp.render.html import code
from pi_lsp.render.html.blocks import Html
from pi_lsp.render.html.prose import prose


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("## Plan", "<h3>Plan</h3>"),
        ("mcp__tools__x", "<p>mcp__tools__x</p>"),
        ("| a |\n|--:|\n| 1 |", '<td class="right">1</td>'),
        ("```py\nimport os\n```", '<span class="kn">import</span>'),
        ("```nonsense\n<b>\n```", "<code>&lt;b&gt;</code>"),
        ("<b>raw</b>", "&lt;b&gt;raw&lt;/b&gt;"),
        ("![logo](https://example.com/a.png)", '<a href="https://example.com/a.png"'),
        ("[x](command:run)", '<a title="command:run"'),
        ("see https://example.com/a and setup.py", "</a> and setup.py"),
        ("[1]: https://example.com", "[1]: <a "),
        ("one\ntwo", "one<br>"),
    ],
)
def test_markdown(source, expected):
    assert expected in prose(source) and "<img" not in prose(source)


def test_colour_codes_become_classes_and_other_sequences_go():
    shown = code.output("\x1b]0;title\x07\x1b[1;31mFAIL\nstill\x1b[0m <ok> \x1b[38;2;0;200;0mgreen\x1b[m\x1b[2K")
    assert shown == (
        '<pre class="output"><samp><span class="bold fg1">FAIL</span>\n<span class="bold fg1">still</span>'
        ' &lt;ok&gt; <span class="fg2">green</span></samp></pre>'
    )


def test_a_diff_marks_what_changed_within_a_line():
    assert re.findall(r"<b>(.*?)</b>", code.diff(" same\n-rate = 7 * x\n+rate = 19 * x")) == ["7", "19"]


def test_a_long_output_comes_in_pieces_that_add_up():
    whole = "".join(f"line {number}\n" for number in range(30_000))
    opened = set()
    while deferred := re.findall(
        r'data-fold="([^"]+)" data-deferred', shown := Html("", opened).blocks([Output(whole)], "0")
    ):
        opened.update(deferred)
    assert len(opened) > 1 and re.findall(r"line \d+", shown) == whole.split("\n")[:-1]
