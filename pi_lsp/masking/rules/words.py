"""Splits prose into words that could each be a value, without the quotes and punctuation around them."""

from collections.abc import Iterator
from typing import NamedTuple

from pi_lsp.base.patterns import lazy_regex

_WORD = lazy_regex(
    r"""(?<![A-Za-z0-9])(?:\\?"(?P<a>[^\s"]{1,2000}?)\\?"|'(?P<b>[^\s']{1,2000})'|`(?P<c>[^\s`]{1,2000})`"""
    r"""|\*\*(?P<d>[^\s*]{1,200})\*\*|“(?P<e>[^\s”]{1,200})”)"""
    r"""|(?P<bare>(?>[!#-&(-\[\]-_a-~\xa1-\xff]+))"""
)
_OPENING, _CLOSING = "([{<:=", ".,;:?)]}>"


class Word(NamedTuple):
    """A word and its offset in the text."""

    text: str
    start: int
    is_quoted: bool

    @property
    def end(self) -> int:
        return self.start + len(self.text)


def words_in(text: str, start: int, end: int) -> Iterator[Word]:
    for match in _WORD.finditer(text, start, end):
        group = match.lastgroup or 0
        if group != "bare":
            yield Word(match[group], match.start(group), is_quoted=True)
            continue
        opened = match[0].lstrip(_OPENING)
        if bare := opened.rstrip(_CLOSING):
            yield Word(bare, match.end() - len(opened), is_quoted=False)
