"""Chart spending over time, with bars of an hour, a day, a week, a month or a year, whichever suits the period."""

from bisect import bisect_right
from collections.abc import Callable, Iterator, Sequence
from datetime import datetime, timedelta
from typing import NamedTuple

from pi_lsp.base.period import Period
from pi_lsp.document.blocks import Bar, Chart, Section
from pi_lsp.family.spending import Spend
from pi_lsp.features.cost import tables
from pi_lsp.session import Usage
from pi_lsp.session.usage import total

_MOST_BARS = 62  # They fit a terminal of 80 columns.
_LONGEST_IDLE_END = 31 * 86400


class _Unit(NamedTuple):
    name: str
    longest: timedelta
    start_of: Callable[[datetime], datetime]
    label: str


def _midnight(moment: datetime) -> datetime:
    return datetime(moment.year, moment.month, moment.day)


_UNITS = (
    _Unit("hour", timedelta(hours=1), lambda at: _midnight(at).replace(hour=at.hour), "%Y-%m-%d %H:00"),
    _Unit("day", timedelta(1), _midnight, "%Y-%m-%d"),
    _Unit("week", timedelta(7), lambda at: _midnight(at) - timedelta(at.weekday()), "%Y-%m-%d"),
    _Unit("month", timedelta(31), lambda at: datetime(at.year, at.month, 1), "%Y-%m"),
    _Unit("year", timedelta(366), lambda at: datetime(at.year, 1, 1), "%Y"),
)


def period_chart(spends: Sequence[Spend], measure: tables.Measure, period: Period, now: float) -> Iterator[Section]:
    """Yield the chart, idle times included, unless it would have a single bar."""
    timed = [(spend.time, spend.usage) for spend in spends if spend.time and measure.of(spend.usage)]
    if not timed:
        return
    first, last = map(datetime.fromtimestamp, _ends([time for time, _ in timed], period, now))
    unit = next((unit for unit in _UNITS if last - first < unit.longest * _MOST_BARS), _UNITS[-1])
    starts = [unit.start_of(first)]
    while unit.start_of(last) > starts[-1]:
        starts.append(unit.start_of(starts[-1] + unit.longest))
    if len(starts) == 1:
        return
    later_starts = [start.timestamp() for start in starts[1:]]
    in_bars: list[list[Usage]] = [[] for _ in starts]
    for time, usage in timed:
        in_bars[bisect_right(later_starts, time)].append(usage)
    labels = [start.strftime(unit.label) for start in starts]
    totals = zip(labels, map(total, in_bars), strict=True)
    bars = [Bar(measure.of(usage), f"{label} · {measure.in_words(usage)}") for label, usage in totals]
    ends = first.strftime(unit.label), last.strftime(unit.label)
    title = f"{measure.name} of each {unit.name}, {ends[0]} to {ends[1]}"
    yield tables.chart_section(Chart(bars, title, scale=measure.scale, ends=ends))


def _ends(times: list[float], period: Period, now: float) -> tuple[float, float]:
    """Return the ends of the period that was asked for. In place of one that is far off, take the spending's own."""
    first, last = min(times), max(times)
    if first - period.start < _LONGEST_IDLE_END:
        first = period.start
    end = min(period.end - 1, now)
    if period.is_bounded and last < end < last + _LONGEST_IDLE_END:
        last = end
    return first, last
