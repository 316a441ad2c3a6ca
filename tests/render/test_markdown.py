import random

from markdown_it import MarkdownIt

from pi_lsp.core.reference import EntryRef
from pi_lsp.render.markdown import Markdown
from pi_lsp.views import document as d

HOSTILE = [
    *("![x](http://h/i)", "<img src=x>", "[x](command:c)", "[r]: command:c", "[r]", "![r]", "<http://h>", "```", "~~~"),
    *("`", "``", "\\", "|", "\n", "\n\n", "\r", "# ", "> ", "- ", "    ", "http://a.com/", "|-|-|\n", "===", "]("),
    *("!", "<", "a", "\x1b[0m", "\x1b", "[0m"),
]


def test_session_text_stays_text_in_markdown():
    parser, rng, place = MarkdownIt("gfm-like"), random.Random(0), EntryRef("/s", "id")
    for _ in range(2500):
        a, b = ("".join(rng.choices(HOSTILE, k=rng.randint(1, 9))) for _ in range(2))
        blocks = [
            d.MessageBlock(place, "T000", "t", [d.Statement("user", d.Speech(a + b, 20))]),
            *(d.Prose(a + b), d.Prose(a + b, 9), d.Code(a, b), d.Diff(a), d.line(a, b), d.Table(["h"], [[a]])),
            d.item(a, " ", d.Mono(b), " ", d.Strong(a), " ", d.Link(b, place)),
            d.CallBlock(a, d.Mono(b), a, [d.Code(b)]),
            d.MessageBlock(EntryRef("/s", a), "T000", "t", [d.Statement(b, d.Mono(a), b)]),
            *(d.Section(a, [], gist=b), d.Section("end", [])),
        ]
        tokens = parser.parse(Markdown(d.Document(blocks, a)).text)
        flat = [child for token in tokens for child in (token, *(token.children or ()))]
        assert not [t for t in flat if t.type in ("image", "html_inline", "html_block")], (a, b)
        assert not [t for t in flat if t.type == "link_open" and t.markup != "linkify"], (a, b)
        assert [t.tag for t in tokens if t.type == "heading_open"] == ["h1", "h2", "h2"], (a, b)
