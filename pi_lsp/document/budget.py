"""Divides a limited number of characters among texts."""

from collections.abc import Sequence

from pi_lsp.document import words

CHARS_PER_TOKEN = 4


def allocate(room: int, needs: Sequence[int], weights: Sequence[float] = ()) -> list[int]:
    """Divide `room` by weight. What one text does not need of its share goes to the others."""
    weights = weights or [1] * len(needs)
    allocated = [0] * len(needs)
    weight_left = sum(weights)
    for index in sorted(range(len(needs)), key=lambda index: needs[index] / weights[index]):
        allocated[index] = max(0, min(needs[index], int(room * weights[index] / weight_left)))
        room -= allocated[index]
        weight_left -= weights[index]
    return allocated


def cut_to_fit(text: str, room: int) -> str:
    """Cut the text so that it fits in `room` together with the note of how much was cut. Line breaks are kept."""
    return text if len(text) <= room else words.cut(text, max(0, room - len(f"…(+{words.chars(len(text))})")))
