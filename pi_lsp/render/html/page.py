"""Assembles a whole page, and the parts of it that are sent again as a session grows."""

import base64
import hashlib
from collections.abc import Container, Iterable, Sequence
from functools import cache
from importlib.resources import files
from typing import NamedTuple

from pi_lsp.document.blocks import Block
from pi_lsp.document.page import Heading, Level, Passage, TurnRow
from pi_lsp.document.words import spaced
from pi_lsp.render.html.blocks import Html
from pi_lsp.render.html.tags import numbers, tag, text

_STYLES = ("page.css", "blocks.css", "conversation.css", "code.css")
_SCRIPTS = ("host.js", "selection.js", "passages.js", "place.js", "find.js", "colours.js", "controls.js")
_LEVEL_NAMES = {Level.CONVERSATION: "Conversation", Level.TOOLS: "With tools", Level.EVERYTHING: "Everything"}


class PageParts(NamedTuple):
    """The parts of a page, each as HTML. Only the reader has a list of turns."""

    heading: str
    passages: str
    turns: str | None = None


def page(title: str, parts: PageParts, **data: str) -> str:
    """Return the whole page. `data` becomes data attributes, which tell the script its address and where to start."""
    style, script, policy = _assets()
    head = (
        '<meta charset="utf-8">'
        f'<meta http-equiv="Content-Security-Policy" content="{policy}">'
        '<meta name="viewport" content="width=device-width, initial-scale=1">'
        '<meta name="referrer" content="no-referrer">'
        '<meta http-equiv="x-dns-prefetch-control" content="off">'
        f"<title>{text(title)}</title><style>{style}</style>"
    )
    main = tag("main", parts.passages, tabindex=0, aria_label="Content")
    turns = "" if parts.turns is None else tag("nav", parts.turns, id="turns", aria_label="Turns")
    levels = "".join(tag("button", name, data_level=level) for level, name in _LEVEL_NAMES.items())
    body = (
        tag("header", parts.heading)
        + _asset("toolbar.html").replace("{levels}", levels)
        + tag("div", turns + tag("div", tag("button", id="current", hidden=True) + main, "column"), "panes")
    )
    classes = "view" if parts.turns is None else "reader"
    attributes = {f"data_{name}": value for name, value in data.items()}
    app = tag("div", body, classes, id="page", data_level=Level.TOOLS, **attributes)
    return f'<!DOCTYPE html>\n<html lang="en"><head>{head}</head><body>{app}<script>{script}</script></body></html>\n'


def heading(html: Html, shown: Heading) -> str:
    title = tag("h1", text(shown.title), title=shown.hint) + tag("div", html.spans(shown.choices), "actions")
    facts = "".join(tag("li", html.spans([fact])) for fact in shown.facts)
    return tag("div", title, "title") + tag("ul", facts, "facts") + html.blocks(shown.blocks, "heading")


def passages(html: Html, shown: Iterable[Passage], loaded: Container[int] | None = None) -> str:
    """Render the passages. One that is not in `loaded` is a placeholder, which the script fills when it is in view."""
    return "".join(_passage(html, one, loaded is None or one.key in loaded) for one in shown)


def only_passage(html: Html, blocks: Sequence[Block]) -> str:
    return passages(html, [Passage(0, lambda: blocks)])


def turn_rows(rows: Iterable[TurnRow]) -> str:
    return "".join(map(_turn_row, rows))


def _passage(html: Html, passage: Passage, is_loaded: bool) -> str:
    return tag(
        "article",
        html.blocks(passage.blocks(), str(passage.key)) if is_loaded else "",
        spaced("abandoned" if passage.is_abandoned else "", "copied" if passage.is_copied else ""),
        data_key=passage.key,
        data_parent=passage.parent,
        data_turn=passage.turn,
        data_findings=numbers(passage.findings()) if is_loaded else "",
        data_deferred=not is_loaded,
        hidden=passage.is_abandoned,
    )


def _turn_row(row: TurnRow) -> str:
    marks = "".join(tag("p", text(mark), "mark") for mark in row.marks)
    day = tag("h2", text(row.day)) if row.day else ""
    stretches = tag("div", "".join(map(_turn_link, row.stretches)), "stretches") if row.stretches else ""
    inner = day + _turn_link(row) + marks + stretches
    return tag("div", inner, "copied" if row.is_copied else "", data_key=row.key, hidden=row.name.startswith("~"))


def _turn_link(row: TurnRow) -> str:
    inner = tag("span", text(row.name), "name") + " " + tag("span", text(row.gist), "gist")
    if row.failures:
        inner += tag("span", "✗", "bad", title=row.failures)
    return tag("a", inner, href=f"#{row.name}" if row.name.startswith("T") else "#", data_jump=row.key)


@cache
def _assets() -> tuple[str, str, str]:
    """Return the stylesheet, the script, and a content security policy that allows only these two."""
    style = "".join(map(_asset, _STYLES))
    script = '"use strict";\n' + "".join(map(_asset, _SCRIPTS))
    sources = f"style-src {_digest(style)}; script-src {_digest(script)}; img-src data:"
    return style, script, f"default-src 'none'; {sources}; base-uri 'none'; form-action 'none'"


def _asset(name: str) -> str:
    return (files("pi_lsp.render.html") / "assets" / name).read_text(encoding="utf-8")


def _digest(source: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()}'"
