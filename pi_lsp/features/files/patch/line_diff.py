"""Make a unified diff with the fewest changed lines. `difflib` finds more, and takes minutes for a long lock file."""

from collections import Counter
from collections.abc import Iterator, Sequence
from difflib import Match, SequenceMatcher

_CONTEXT_LINES = 3
_MOST_CELLS = 1 << 27
"""A part's table has a bit for each pair of an old and a new line. A larger part is cut in two."""


def unified_rows(old: Sequence[str], new: Sequence[str]) -> Iterator[str]:
    """Yield the hunks' headers, and their lines after a sign."""
    for group in _Matcher(old, new).get_grouped_opcodes(_CONTEXT_LINES):
        yield f"@@ -{_span(group[0][1], group[-1][2])} +{_span(group[0][3], group[-1][4])} @@\n"
        for tag, old_start, old_end, new_start, new_end in group:
            yield from (f"{' ' if tag == 'equal' else '-'}{line}" for line in old[old_start:old_end])
            yield from (f"+{line}" for line in new[new_start:new_end] if tag != "equal")


class _Matcher(SequenceMatcher[str]):
    """Only the grouping of changes into hunks is `difflib`'s."""

    def __init__(self, old: Sequence[str], new: Sequence[str]) -> None:
        super().__init__()
        self._blocks = [*_joined(sorted(_common_lines(old, new))), Match(len(old), len(new), 0)]

    def get_matching_blocks(self) -> list[Match]:
        return self._blocks


def _span(start: int, end: int) -> str:
    return str(end) if end - start == 1 else f"{start + 1 if end > start else start},{end - start}"


def _joined(pairs: list[tuple[int, int]]) -> list[Match]:
    blocks: list[Match] = []
    for old, new in pairs:
        if blocks and (old - blocks[-1].a == new - blocks[-1].b == blocks[-1].size):
            blocks[-1] = blocks[-1]._replace(size=blocks[-1].size + 1)
        else:
            blocks.append(Match(old, new, 1))
    return blocks


def _common_lines(old: Sequence[str], new: Sequence[str]) -> Iterator[tuple[int, int]]:
    """Yield the numbers of the lines that stay, in any order."""
    parts = [(range(len(old)), range(len(new)))]
    while parts:
        left, right = parts.pop()
        for end, rest in ((0, slice(1, None)), (-1, slice(-1))):
            while left and right and old[left[end]] == new[right[end]]:
                yield left[end], right[end]
                left, right = left[rest], right[rest]
        old_part, new_part = old[left.start : left.stop], new[right.start : right.stop]
        if len(left) * len(right) <= _MOST_CELLS:
            yield from ((left[one], right[other]) for one, other in _longest_common(old_part, new_part))
        else:
            one, other = _place_to_cut(old_part, new_part)
            parts += (left[:one], right[:other]), (left[one:], right[other:])


def _place_to_cut(old: Sequence[str], new: Sequence[str]) -> tuple[int, int]:
    """Cut near the middle, if possible at a line that each side has once."""
    old_counts, new_counts = Counter(old), Counter(new)
    middle = range(len(old) // 4, 3 * len(old) // 4)
    unique = [number for number in middle if number and old_counts[old[number]] == new_counts[old[number]] == 1]
    if not unique:
        return len(old) // 2, len(new) // 2
    number = unique[len(unique) // 2]
    return number, new.index(old[number])


def _longest_common(old: Sequence[str], new: Sequence[str]) -> Iterator[tuple[int, int]]:
    """Find a longest common subsequence, with a row of its table in each integer. A 0 bit marks a step up in length."""
    places: dict[str, int] = {}
    for number, line in enumerate(old):
        places[line] = places.get(line, 0) | 1 << number
    all_bits = (1 << len(old)) - 1
    rows = [all_bits]
    for line in new:
        matches = rows[-1] & places.get(line, 0)
        rows.append((rows[-1] + matches | rows[-1] - matches) & all_bits)
    one, other = len(old), len(new)
    while one and other:
        if old[one - 1] == new[other - 1]:
            one -= 1
            other -= 1
            yield one, other
        elif rows[other] >> (one - 1) & 1:
            one -= 1
        else:
            other -= 1
