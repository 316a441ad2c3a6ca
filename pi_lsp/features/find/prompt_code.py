"""Tells the code in a prompt from its prose, since a `#` in code is not a reference that is being typed."""

from collections.abc import Iterable, Iterator

from pi_lsp.base.patterns import lazy_regex

# A fence can stand in a quote or a list item. Three backticks that are closed on the same line are inline code.
_FENCE = lazy_regex(r"(?:\s|>|[-*+]\s|\d+[.)]\s)*+(`{3,}+(?=[^`]*$)|~{3,}+)(.*)")
_ESCAPE_OR_CODE_SPAN = lazy_regex(r"\\.|(`++).*?(?<!`)\1(?!`)|(?P<unclosed>`)")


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
    """Return True if the last line is in a fenced block, or if it opens inline code and does not close it."""
    *_, is_fenced = are_fenced(lines)
    return is_fenced or any(found["unclosed"] for found in _ESCAPE_OR_CODE_SPAN.finditer(lines[-1]))
