"""Renders a session's Markdown and typed text as HTML. Tags stay text, images become links, and only web links work."""

import re
from collections.abc import Sequence
from functools import cache, lru_cache
from typing import Any

from markdown_it import MarkdownIt
from markdown_it.renderer import RendererHTML
from markdown_it.token import Token

from pi_lsp.document.words import printable
from pi_lsp.render.html.code import code
from pi_lsp.render.html.tags import tag, text

_WEB = ("https://", "http://", "mailto:")
_CODE_OR_LINK = re.compile(
    r"(?P<code>^ *```(?s:.*?)(?:^ *```+|\Z)|`[^`\n]+`)|https?://[^\s<>`\"]*[^\s<>`\"'.,:;!?)\]*]", re.MULTILINE
)


@lru_cache(512)  # a turn is rendered again each time that it grows
def prose(source: str) -> str:
    parser = _parser(finds_links=any(map(source.lower().__contains__, _WEB)))  # looking takes a third of the time
    # The output is made printable too, because an entity can spell a control character.
    return printable(parser.render(printable(source)))


def typed(source: str) -> str:
    """Keep every character, the backticks too. Code only gets its font, and a web address becomes a link."""
    source = printable(source).strip("\n")
    pieces = []
    end = 0
    for match in _CODE_OR_LINK.finditer(source):
        shown = tag("code", text(match[0])) if match["code"] else f"{_link_start(match[0])}{text(match[0])}</a>"
        pieces += [text(source[end : match.start()]), shown]
        end = match.end()
    return "".join([*pieces, text(source[end:])])


class _Renderer(RendererHTML):
    """markdown-it calls the method that is named after a token's type."""

    def fence(self, tokens: Sequence[Token], idx: int, *_: Any, **__: Any) -> str:
        return code(tokens[idx].content, tokens[idx].info.strip().partition(" ")[0])

    code_block = fence

    def image(self, tokens: Sequence[Token], idx: int, *_: Any, **__: Any) -> str:
        image = tokens[idx]
        return f"{_link_start(str(image.attrs['src']))}{text(f'Image: {image.content}'.rstrip(': '))}</a>"

    def link_open(self, tokens: Sequence[Token], idx: int, *_: Any) -> str:
        return _link_start(str(tokens[idx].attrs["href"]))

    def heading_open(self, tokens: Sequence[Token], idx: int, *_: Any) -> str:
        """Lower each heading by one level, because the first level belongs to the page's title."""
        slash = "/" if tokens[idx].nesting < 0 else ""
        return f"<{slash}h{min(6, int(tokens[idx].tag[1]) + 1)}>"

    heading_close = heading_open

    def td_open(self, tokens: Sequence[Token], idx: int, *_: Any) -> str:
        """Align with a class, because the page's policy forbids the style attribute that markdown-it writes."""
        alignment = str(tokens[idx].attrs.get("style", "")).removeprefix("text-align:")
        return tag(tokens[idx].tag, "", alignment).partition("</")[0]

    th_open = td_open


def _link_start(address: str) -> str:
    href = address if address.lower().startswith(_WEB) else None
    return tag("a", href=href, title=address[:500], rel="noopener noreferrer").removesuffix("</a>")


@cache
def _parser(*, finds_links: bool) -> MarkdownIt:
    options = {"html": False, "breaks": True, "linkify": finds_links}
    parser = MarkdownIt("js-default", options, renderer_cls=_Renderer)
    parser.disable("reference")  # a line that defines a link reference would vanish
    if parser.linkify:
        parser.linkify.set({"fuzzy_link": False, "fuzzy_email": False})  # setup.py must not become a link
    return parser
