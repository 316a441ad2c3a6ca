"""A small bar chart in text."""

from math import ceil

from pi_lsp.views.document import Chart

_BARS = " ▁▂▃▄▅▆▇█"
_STEPS = len(_BARS) - 1
_HEIGHT, _WIDTH = 4, 72


def draw(chart: Chart) -> str:
    per_column = ceil(len(chart.values) / _WIDTH)
    columns = [chart.values[at : at + per_column] for at in range(0, len(chart.values), per_column)]
    heights = [max(value or 0 for value in column) for column in columns]
    peak = max(1, *heights)
    levels = [ceil(height * _HEIGHT * _STEPS / peak) for height in heights]
    labels = {_HEIGHT - 1: f"{peak:,}", 0: "0"}
    margin = len(f"{peak:,}")
    rows = []
    for row in reversed(range(_HEIGHT)):
        bars = "".join(_BARS[max(0, min(_STEPS, level - row * _STEPS))] for level in levels)
        rows.append(f"{labels.get(row, ''):>{margin}} │{bars}")
    if None in chart.values:
        marks = "".join("^" if None in column else " " for column in columns)
        rows.append(f"{'':>{margin}}  {marks.rstrip()} {chart.break_name}")
    return "\n".join(row.rstrip() for row in rows)
