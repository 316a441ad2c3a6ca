"""Group and show what many sessions cost: by project, day, model, agent or session, or by several of these."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import date, timedelta
from functools import cache

from pi_lsp.base.paths import normal_path, path_key
from pi_lsp.document import words
from pi_lsp.document.blocks import Bar, Block, Chart, Section
from pi_lsp.family.spending import Spend
from pi_lsp.features.cost import tables
from pi_lsp.features.cost.tables import Groups
from pi_lsp.session import Usage
from pi_lsp.session.usage import total
from pi_lsp.store import Card

KEYS = ("project", "day", "model", "session", "agent")

RowNames = tuple[str | Card, ...]
"""A row is named by one value for each key that costs are grouped by."""

_UNKNOWN = "(unknown)"
_MOST_DAYS = 366
_MOST_MONTHS = 72


class StoreCosts:
    """This holds the spending of many sessions, and adds it up by any keys."""

    def __init__(self, spends: Iterable[Spend], project_of: Callable[[Card], str]) -> None:
        spellings: dict[str, str] = {}
        project_name = cache(lambda folder: spellings.setdefault(path_key(folder), normal_path(folder)) or _UNKNOWN)
        self._cells: defaultdict[RowNames, list[Usage]] = defaultdict(list)
        """The cells are grouped by all of the `KEYS`, in their order."""
        for card, model, time, usage in spends:
            day = words.local_time(time, "%Y-%m-%d") or _UNKNOWN
            cell = (project_name(project_of(card)), day, model or tables.NO_MODEL, card, card.agent)
            self._cells[cell].append(usage)

    @property
    def total(self) -> Usage:
        return total(usage for usages in self._cells.values() for usage in usages)

    def by(self, key: str) -> Groups:
        """Add up by one key. Days come newest first, and other values in the order of their first spending."""
        groups = {str(name): usage for (name,), usage in self._summed([key]).items()}
        return dict(sorted(groups.items(), reverse=True)) if key == "day" else groups

    def rows(self, keys: Sequence[str]) -> dict[RowNames, Usage]:
        """Add up by several keys. Days and sessions come newest first, and other values most expensive first."""
        sums = self._summed(keys)
        rows = list(sums)
        for depth in reversed(range(len(keys))):
            rows.sort(key=self._order(keys[: depth + 1]), reverse=True)
        return {names: sums[names] for names in rows}

    def _order(self, keys: Sequence[str]) -> Callable[[RowNames], tuple[float, float, str]]:
        subtotals = self._summed(keys)

        def order(names: RowNames) -> tuple[float, float, str]:
            name = names[len(keys) - 1]
            usage = subtotals[names[: len(keys)]]
            if isinstance(name, Card):
                return name.last_active, 0, name.path
            return (0, 0, name) if keys[-1] == "day" else (usage.cost, usage.tokens, name)

        return order

    def _summed(self, keys: Sequence[str]) -> dict[RowNames, Usage]:
        positions = [KEYS.index(key) for key in keys]
        groups: defaultdict[RowNames, list[Usage]] = defaultdict(list)
        for cell, usages in self._cells.items():
            groups[tuple([cell[position] for position in positions])] += usages
        return {names: usages[0] if len(usages) == 1 else total(usages) for names, usages in groups.items()}


def overview(costs: StoreCosts) -> Iterator[Block]:
    days = costs.by("day")
    yield from days_chart(days)
    yield from tables.section_by("project", costs.by("project"))
    if len(agents := costs.by("agent")) > 1:
        yield from tables.section_by("agent", agents)
    yield from tables.section_by("model", costs.by("model"))
    yield from tables.section_by("day", days)


def days_chart(by_day: Groups, *, dates_in_title: bool = False) -> Iterator[Section]:
    """Chart the whole period, idle days included. One of over a year has a bar for each month, or for each year."""
    measure = tables.measure_for(by_day.values())
    days = sorted(day for day, usage in by_day.items() if day != _UNKNOWN and measure.of(usage))
    if len(days) > 1:
        unit, names = _bar_names(date.fromisoformat(days[0]), date.fromisoformat(days[-1]))
        spent = dict.fromkeys(names, Usage())
        for day in days:
            name = day[: len(names[0])]
            spent[name] = spent[name].plus(by_day[day])
        bars = [Bar(measure.of(usage), f"{name} · {measure.in_words(usage)}") for name, usage in spent.items()]
        title = f"{measure.name} of each {unit}" + (f", {names[0]} to {names[-1]}" if dates_in_title else "")
        yield tables.chart_section(Chart(bars, title, scale=measure.scale, ends=(names[0], names[-1])))


def _bar_names(first: date, last: date) -> tuple[str, list[str]]:
    """Return the unit and the name of each bar, which is the start of its days' ISO dates."""
    if (last - first).days < _MOST_DAYS:
        return "day", [str(first + timedelta(later)) for later in range((last - first).days + 1)]
    months = range(first.year * 12 + first.month - 1, last.year * 12 + last.month)
    if len(months) <= _MOST_MONTHS:
        return "month", [f"{month // 12:04}-{month % 12 + 1:02}" for month in months]
    return "year", [f"{year:04}" for year in range(first.year, last.year + 1)]
