import random

import pytest
from markdown_it import MarkdownIt

from pi_lsp.document import blocks as d
from pi_lsp.render import escape
from pi_lsp.render.markdown import Markdown
from pi_lsp.session import EntryRef

HOSTILE = [
    *("![x](http://h/i)", "<img src=x>", "[x](command:c)", "[r]: command:c", "[r]", "![r]", "<http://h>", "```", "~~~"),
    *("`", "``", "\\", "|", "\n", "\n\n", "\r", "# ", "> ", "- ", "    ", "http://a.com/", "|-|-|\n", "===", "]("),
    *("!", "<", "a", "\x1b[0m", "\x1b", "[0m"),
    *("<1", "<$1", "<_", "1", "@h.org>", "<1+a@h.org>", "`a`", "<command:c>", "command:c", "file:///a"),
    *("## ", "---", "$", "*", "1. "),
]


@pytest.mark.parametrize("verbatim", [False, True])
def test_session_text_stays_text_in_markdown(verbatim):
    parser, rng, place = MarkdownIt("gfm-like"), random.Random(0), EntryRef("/s", "id")
    for _ in range(800):
        a, b = ("".join(rng.choices(HOSTILE, k=rng.randint(1, 9))) for _ in range(2))
        blocks = [
            d.MessageBlock(place, "T000", "t", [d.Statement("user", d.InlineProse(a + b, 20))]),
            *(d.Prose(a + b), d.Prose(a + b, 9), d.Code(a, b), d.Diff(a), d.line(a, b), d.Table(["h"], [[a]])),
            d.item(a, " ", d.Mono(b), " ", d.Strong(a), " ", d.Link(b, place)),
            d.line(a, d.Mono(b), b, d.Strong(a), d.InlineProse(b), d.InlineProse(a), d.Mono(a), d.Mono(b)),
            d.CallBlock(a, d.Mono(b), a, [d.Code(b)]),
            d.MessageBlock(EntryRef("/s", a), "T000", "t", [d.Statement(b, d.Mono(a), b)]),
            *(d.Section(a, [], gist=b), d.Section("end", [])),
        ]
        tokens = parser.parse(Markdown(d.Document(blocks, a), verbatim=verbatim).text)
        flat = [child for token in tokens for child in (token, *(token.children or ()))]
        assert not [t for t in flat if t.type in ("image", "html_inline", "html_block")], (a, b)
        assert not [t for t in flat if t.type == "link_open" and t.markup != "linkify"], (a, b)
        assert [t.tag for t in tokens if t.type == "heading_open"] == ["h1", "h2", "h2"], (a, b)


COMMANDS = [
    "curl https://h.org/a?b=$B \\",
    "sort <in.txt | grep 'a\\.b' > __init__.py",
    'echo "``$(date)``" &amp; [a](b) ![c]',
    "# rm *.tmp",
    "- x | y",
]


@pytest.mark.parametrize("command", COMMANDS)
def test_verbatim_markdown_holds_a_command_as_it_is(command):
    blocks = [d.Prose(f"## Run\n\n{command}"), d.line(command), d.item("a ", command), d.Table(["h"], [[command]])]
    blocks += [d.line(span(command)) for span in (d.Mono, d.Strong, d.InlineProse)]
    assert Markdown(d.Document(blocks, command), verbatim=True).text.count(command) == len(blocks) + 1


def test_verbatim_prose_is_fenced_only_where_it_has_to_be():
    text = "## Plan\nRun `a <b>`.\n\n---\n```sh\nls\n```\ncat <<EOF\n\n  a\nEOF"
    shown = "**Plan**  \nRun `a <b>`.\n\n---\n\n```sh\nls\n```\n\n```text\ncat <<EOF\n\n  a\nEOF\n```"
    assert escape.verbatim_prose(text) == shown


def links_in(markdown):
    tokens = MarkdownIt("gfm-like").parseInline(markdown)[0].children
    return [(token.markup, token.attrs["href"]) for token in tokens if token.type == "link_open"]


@pytest.mark.parametrize("first", "1.!#$%&'*+/=?^_`{|}~-a")
@pytest.mark.parametrize("escaped", [escape.literal, escape.last_literal, escape.inline, escape.prose])
def test_no_address_in_angle_brackets_is_a_link(escaped, first):
    assert links_in(escaped(f"Author: A <{first}1@host>")) == []


@pytest.mark.parametrize("middle", [d.Mono("a"), d.Strong("a"), d.InlineProse("a")])
def test_the_spans_of_a_line_add_up_to_no_link(middle):
    assert links_in(Markdown(d.Document([d.line("<", middle, "@host>")])).text) == []


def test_comparisons_and_bare_addresses_stay_readable():
    assert escape.inline("a <= b, <3 s, https://h.org/a") == "a <= b, <3 s, https://h.org/a"
    assert escape.last_literal("<$0.01") == "<$0.01"
    assert links_in(escape.inline("command:run file:///a vscode://a https://h.org")) == [("linkify", "https://h.org")]
