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
    """Chart the cost of each day, including idle days, for at most a year."""
    days = [date.fromisoformat(day) for day, usage in by_day.items() if day != _UNKNOWN and usage.cost]
    if len(days) > 1:
        names = [str(days[0] - timedelta(back)) for back in reversed(range(min(366, (days[0] - days[-1]).days + 1)))]
        spent = (by_day.get(name, Usage()) for name in names)
        bars = [Bar(usage.cost, f"{name} · {words.cost(usage)}") for name, usage in zip(names, spent, strict=True)]
        title = f"Cost of each day, {names[0]} to {names[-1]}" if dates_in_title else "Cost of each day"
        yield tables.chart_section(Chart(bars, title, scale=tables.DOLLARS, ends=(names[0], names[-1])))
