"""Sharing a limited number of characters among texts."""

from collections.abc import Sequence

from pi_lsp.document import words

CHARS_PER_TOKEN = 4


def shares(room: int, needs: Sequence[int], weights: Sequence[float] = ()) -> list[int]:
    """What one does not need of its share goes to the others."""
    weights = weights or [1] * len(needs)
    given, weight_left = [0] * len(needs), sum(weights)
    for at in sorted(range(len(needs)), key=lambda at: needs[at] / weights[at]):
        given[at] = max(0, min(needs[at], int(room * weights[at] / weight_left)))
        room -= given[at]
        weight_left -= weights[at]
    return given


def within(text: str, room: int) -> str:
    """With its line breaks, and with a count of what is cut."""
    return text if len(text) <= room else words.cut(text, max(0, room - len(f"…(+{len(text)}c)")))
