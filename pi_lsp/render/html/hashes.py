"""Finds the words in rendered HTML that look like the hashes of commits, and turns some of them into links."""

import re
from collections.abc import Container

from pi_lsp.render.html.tags import command, tag

_MARKUP_OR_HASH = re.compile(r"(?s)<(a|button)[ >].*?</\1>|<[^>]*+>|(?<![\w#/&-])(?P<hash>[0-9a-f]{7,40}+)(?![\w-])")
_HINT = "Which session made this commit?"


def hashes_in(html: str) -> set[str]:
    return {found["hash"] for found in _MARKUP_OR_HASH.finditer(html) if found["hash"]}


def with_links(html: str, commits: Container[str]) -> str:
    """Use anchors, since the page's search skips buttons."""

    def link(found: re.Match[str]) -> str:
        name = found["hash"]
        if name not in commits:
            return found[0]
        review = command("page", "", {"view": "review", "commits": name})
        return tag("a", name, href="#", title=_HINT, draggable="false", data_command=review)

    return _MARKUP_OR_HASH.sub(link, html)
