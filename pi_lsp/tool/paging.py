"""Cuts one page from a long answer to an agent, and masks its credentials."""

from pi_lsp.masking.answers import MaskedText, Origins
from pi_lsp.masking.report import note_of_masking

_SHORTEST_PAGE = 40
_LONGEST_LINE_KEPT_WHOLE = 1000
_MARGIN = 600
"""This many characters around a page are scanned too, since a credential or its name can cross the page's edge."""


def page_of(text: str, start: int, max_chars: int, origins: Origins) -> str:
    """Return a page that fits `max_chars`, notes included. Offsets count unmasked text, so only this page is masked."""
    if start >= len(text):
        return f"The answer ends at character {len(text)}."
    window_start = max(0, start - _MARGIN)
    masked = MaskedText(text[window_start : start + max_chars + _MARGIN], origins)
    allowed = max_chars
    while True:
        end = _end_of_page(text, start, allowed)
        lines = [masked.masked_range(start - window_start, end - window_start)]
        if count := masked.count(start - window_start, end - window_start):
            lines.append(note_of_masking(count))
        if end < len(text):
            lines.append(_truncation_note(end, len(text)))
        page = "\n".join(lines)
        if len(page) <= max_chars or allowed <= _SHORTEST_PAGE:
            return page
        allowed = min(allowed, len(text) - start) * max_chars // len(page)


def _end_of_page(text: str, start: int, max_chars: int) -> int:
    """Return the offset at which the page ends. Even a tiny limit gives a page long enough to make progress."""
    if len(text) - start <= max_chars:
        return len(text)
    end = start + max(_SHORTEST_PAGE, max_chars - 1 - len(_truncation_note(len(text), len(text))))
    line_end = text.rfind("\n", max(end - _LONGEST_LINE_KEPT_WHOLE, (start + end) // 2), end)
    return min(len(text), line_end if line_end > 0 else end)


def _truncation_note(end: int, length: int) -> str:
    return f'[Cut at character {end} of {length}. For the rest, repeat with "offset": {end}.]'
