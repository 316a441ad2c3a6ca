"""Tells the code in a prompt from its prose, since a `#` in code is not a reference that is being typed."""

from collections.abc import Iterable, Iterator
from itertools import takewhile

from pi_lsp.base.patterns import lazy_regex

# A fence can stand in a quote or a list item. Three backticks that are closed on the same line are inline code.
_FENCE = lazy_regex(r"(?>(?:\s|>|[-*+]\s|\d+[.)]\s)*)(`{3,}+(?=[^`]*$)|~{3,}+)(.*)")
_ESCAPE_OR_CODE_SPAN = lazy_regex(r"\\.|(`++).*?(?<!`)\1(?!`)|(?P<unclosed>`)")
_LIST_ITEM_OR_ITS_TEXT = lazy_regex(r" |[-*+]\s|\d+[.)]\s")
_INDENTS = ("    ", "\t")


def are_fenced(lines: Iterable[str]) -> Iterator[bool]:
    """Yield for each line whether it belongs to a fenced block, which includes the two fences."""
    opening = ""
    for text in lines:
        fence = _FENCE.match(text)
        yield bool(opening or fence)
        if fence and not opening:
            opening = fence[1]
        elif fence and fence[1].startswith(opening) and not fence[2].strip():
            opening = ""


def ends_in_code(lines: list[str]) -> bool:
    """Return True if the last line is in a fenced or indented block, or opens inline code and does not close it."""
    *_, is_fenced = are_fenced(lines)
    opens_a_span = any(found["unclosed"] for found in _ESCAPE_OR_CODE_SPAN.finditer(lines[-1]))
    return is_fenced or opens_a_span or _ends_in_an_indented_block(lines)


def _ends_in_an_indented_block(lines: list[str]) -> bool:
    """Such a block follows a blank line. Below a list item, indented text continues the item."""
    block = list(takewhile(lambda text: text.startswith(_INDENTS) or not text.strip(), reversed(lines)))
    if not block or not block[0].startswith(_INDENTS):
        return False
    before = lines[: -len(block)]
    is_in_a_list = bool(before and _LIST_ITEM_OR_ITS_TEXT.match(before[-1]))
    return not before or (not block[-1].strip() and not is_in_a_list)
