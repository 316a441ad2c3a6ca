"""Draws a bar chart as SVG. The picture stretches to any width, so its labels are HTML around it."""

from collections.abc import Callable, Sequence

from pi_lsp.document.blocks import Bar, Chart
from pi_lsp.render.chart import columns_of, has_break, tallest
from pi_lsp.render.html.tags import tag, text
from pi_lsp.session import EntryRef

LinkAttributes = Callable[[EntryRef | int | None], dict[str, object]]
"""A function of this type returns the attributes that make an element a link to the given target."""

_MAX_COLUMNS = 240
_MIN_COLUMNS = 24  # three bars across the whole width would look like a wall
_HEIGHT = 100
_FAILURE_HEIGHT = 14


def chart(block: Chart, link_attributes: LinkAttributes) -> str:
    if not block.bars:
        return ""
    columns = columns_of(block, _MAX_COLUMNS)
    peak = tallest(block.bars).value or 1
    shapes = "".join(_column(position, bars, peak, link_attributes) for position, bars in enumerate(columns))
    box = f"0 0 {len(columns)} {_HEIGHT}"
    width = f"{min(1, len(columns) / _MIN_COLUMNS):.0%}"
    svg = tag("svg", shapes, viewBox=box, preserveAspectRatio="none", width=width, role="img", aria_label=block.name)
    scale = tag("span", text(block.scale.format(peak))) + tag("span", text(block.floor))
    legend = tag("span", text(block.break_name), "break-name") if has_break(block.bars) else ""
    if len(columns) >= _MIN_COLUMNS:
        caption = tag("figcaption", tag("span", text(block.ends[0])) + legend + tag("span", text(block.ends[1])))
    else:
        caption = tag("figcaption", tag("span", text(" to ".join(filter(None, block.ends)))) + legend, "short")
    return tag("figure", tag("div", scale, "scale") + svg + caption, "chart")


def share_bar(share: float) -> str:
    bar = tag("rect", width=f"{max(0, min(1, share)):.1%}", height="100%", rx=2)
    return tag("svg", bar, aria_hidden="true") if share else ""


def _column(position: int, bars: Sequence[Bar], peak: float, link_attributes: LinkAttributes) -> str:
    def rectangle(classes: str, top: float, bottom: float, width: float = 0.8) -> str:
        left = position + (1 - width) / 2
        return tag("rect", "", classes, x=f"{left:.2f}", y=f"{top:.1f}", width=width, height=f"{bottom - top:.1f}")

    highest = tallest(bars)
    failed = next((bar for bar in bars if bar.failed), None)
    shapes = rectangle("reach", 0, _HEIGHT, 1)
    shapes += rectangle("bar", _HEIGHT * (1 - max(0, highest.value or 0) / peak), _HEIGHT)
    if has_break(bars):
        shapes += tag("line", "", "break", x1=position + 0.5, x2=position + 0.5, y1=0, y2=_HEIGHT)
    if failed:
        shapes += rectangle("failure", _HEIGHT - _FAILURE_HEIGHT, _HEIGHT)
    chosen = failed or highest
    return tag("g", tag("title", text(chosen.label)) + shapes, "", **link_attributes(chosen.leads_to))
