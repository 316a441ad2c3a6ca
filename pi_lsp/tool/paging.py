"""One page of a long answer to an agent, with its credentials masked."""

from pi_lsp.masking.answers import MaskedText, Origins
from pi_lsp.masking.report import note_of_masking

_SHORTEST_PAGE = 40
_LONGEST_LINE_KEPT_WHOLE = 1000
_MARGIN = 600
"""A credential, or what names it, can lie across a page's end."""


def page_of(text: str, start: int, room: int, origins: Origins) -> str:
    """With its notes, it fits the room. Offsets count in the unmasked text, so only this page needs masking."""
    if start >= len(text):
        return f"The answer ends at character {len(text)}."
    shift = max(0, start - _MARGIN)
    masked = MaskedText(text[shift : start + room + _MARGIN], origins)
    allowed = room
    while True:
        end = _end_of_page(text, start, allowed)
        lines = [masked.stretch(start - shift, end - shift)]
        if count := masked.count(start - shift, end - shift):
            lines.append(note_of_masking(count))
        if end < len(text):
            lines.append(_note_of_a_cut(end, len(text)))
        page = "\n".join(lines)
        if len(page) <= room or allowed <= _SHORTEST_PAGE:
            return page
        allowed = min(allowed, len(text) - start) * room // len(page)


def _end_of_page(text: str, start: int, room: int) -> int:
    """A tiny room still gets enough to go on with."""
    if len(text) - start <= room:
        return len(text)
    end = start + max(_SHORTEST_PAGE, room - 1 - len(_note_of_a_cut(len(text), len(text))))
    line_end = text.rfind("\n", max(end - _LONGEST_LINE_KEPT_WHOLE, (start + end) // 2), end)
    return min(len(text), line_end if line_end > 0 else end)


def _note_of_a_cut(end: int, length: int) -> str:
    return f'[Cut at character {end} of {length}. For the rest, repeat with "offset": {end}.]'
