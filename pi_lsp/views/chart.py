"""A small bar chart in text."""

from collections.abc import Sequence

_BARS = " ▁▂▃▄▅▆▇█"
_HEIGHT, _WIDTH = 4, 72


def context_chart(sizes: Sequence[int | None]) -> str:
    """The context's size in tokens at each reply; None is a compaction."""
    step = -(-len(sizes) // _WIDTH)
    columns = [sizes[at : at + step] for at in range(0, len(sizes), step)]
    heights = [max(size or 0 for size in column) for column in columns]
    peak, steps = max(1, *heights), len(_BARS) - 1
    levels = [-(-height * _HEIGHT * steps // peak) for height in heights]
    margin = len(f"{peak:,}")
    rows = []
    for row in reversed(range(_HEIGHT)):
        label = f"{peak:,}" if row == _HEIGHT - 1 else "" if row else "0"
        rows.append(
            f"{label:>{margin}} │" + "".join(_BARS[max(0, min(steps, level - row * steps))] for level in levels)
        )
    if None in sizes:
        marks = "".join("^" if None in column else " " for column in columns)
        rows.append(f"{'':>{margin}}  {marks.rstrip()} compaction")
    return "\n".join(row.rstrip() for row in rows)
