"""Draws a small bar chart as text, and groups bars when there are more of them than columns."""

from collections.abc import Sequence
from math import ceil

from pi_lsp.document.blocks import Bar, Chart

_BARS = " ▁▂▃▄▅▆▇█"
_STEPS = len(_BARS) - 1
_HEIGHT = 4
_WIDTH = 72


def draw(chart: Chart, room: int | None = None) -> str:
    """Draw the chart. `room` is the terminal's width, which must also hold the scale and the label for breaks."""
    columns = columns_of(chart, _WIDTH if room is None else max(1, min(_WIDTH, room - _label_width(chart))))
    heights = [tallest(column).value or 0 for column in columns]
    peak = max(heights) or 1
    levels = [ceil(height * _HEIGHT * _STEPS / peak) for height in heights]
    labels = {_HEIGHT - 1: chart.scale.format(peak), 0: "0"}
    margin = len(chart.scale.format(peak))
    rows = []
    for row in reversed(range(_HEIGHT)):
        bars = "".join(_BARS[max(0, min(_STEPS, level - row * _STEPS))] for level in levels)
        rows.append(f"{labels.get(row, ''):>{margin}} │{bars}")
    if has_break(chart.bars):
        marks = "".join("^" if has_break(column) else " " for column in columns)
        rows.append(f"{'':>{margin}}  {marks.rstrip()} {chart.break_name}")
    return "\n".join(row.rstrip() for row in rows)


def _label_width(chart: Chart) -> int:
    scale = f"{chart.scale.format(tallest(chart.bars).value or 1)} │"
    return len(f"{scale} {chart.break_name}" if has_break(chart.bars) else scale)


def columns_of(chart: Chart, max_columns: int) -> list[Sequence[Bar]]:
    per_column = ceil(len(chart.bars) / max_columns)
    return [chart.bars[at : at + per_column] for at in range(0, len(chart.bars), per_column)]


def tallest(bars: Sequence[Bar]) -> Bar:
    return max(bars, key=lambda bar: bar.value or 0)


def has_break(bars: Sequence[Bar]) -> bool:
    return any(bar.value is None for bar in bars)
