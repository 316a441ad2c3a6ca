"""Group and show what many sessions cost: by project, day, model, agent or session, or by several of these."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from datetime import date, timedelta
from functools import cache
from itertools import groupby
from typing import NamedTuple

from pi_lsp.base.paths import normal_path, path_key
from pi_lsp.document import words
from pi_lsp.document.agents import AGENT_COLUMN, without_an_empty_agent_column
from pi_lsp.document.blocks import Bar, Block, Chart, Faint, Figure, Link, Mono, Section, Span, Table
from pi_lsp.family.spending import Spend
from pi_lsp.features.cost import session_view
from pi_lsp.features.cost.session_view import Groups
from pi_lsp.session import EntryRef, Usage
from pi_lsp.session.usage import total
from pi_lsp.store import Card

KEYS = ("project", "day", "model", "session", "agent")

_UNKNOWN = "(unknown)"
_TITLE_CHARS = 60
_SESSIONS_SHOWN = 25
_SESSION_COLUMNS = ("last active", AGENT_COLUMN, "session", "title", "prompts")


class CostKey(NamedTuple):
    """A cost key has a value for each of the `KEYS` that costs can be grouped by."""

    project: str
    day: str
    model: str
    agent: str
    session: Card


class CostRow(NamedTuple):
    """A row of a breakdown. `names` has one value for each chosen key."""

    names: tuple[str | Card, ...]
    usage: Usage


class SessionFacts(NamedTuple):
    """The details in a session's row. `name` is the short name that commands accept."""

    name: str
    title: str
    prompts: int
    last_active: float
    agent_label: str


class StoreCosts:
    """This holds the spending of many sessions, and adds it up by any keys."""

    def __init__(self, spends: Iterable[Spend], project_of: Callable[[Card], str]) -> None:
        spellings: dict[str, str] = {}
        project_name = cache(lambda folder: spellings.setdefault(path_key(folder), normal_path(folder)) or _UNKNOWN)
        self._cells: defaultdict[CostKey, list[Usage]] = defaultdict(list)
        for card, model, time, usage in spends:
            day = words.local_time(time, "%Y-%m-%d") or _UNKNOWN
            key = CostKey(project_name(project_of(card)), day, model or session_view.NO_MODEL, card.agent, card)
            self._cells[key].append(usage)

    @property
    def total(self) -> Usage:
        return total(usage for usages in self._cells.values() for usage in usages)

    def by(self, key: str) -> Groups:
        """Add up by one key. Days come newest first, and other values in the order of their first spending."""
        groups = {str(name): usage for (name,), usage in self._summed([key]).items()}
        return dict(sorted(groups.items(), reverse=True)) if key == "day" else groups

    def rows(self, keys: Sequence[str]) -> list[CostRow]:
        """Add up by several keys. Days and sessions come newest first, and other values most expensive first."""
        rows = [CostRow(*pair) for pair in self._summed(keys).items()]
        for depth in reversed(range(len(keys))):
            rows.sort(key=self._order(keys[: depth + 1]), reverse=True)
        return rows

    def _order(self, keys: Sequence[str]) -> Callable[[CostRow], tuple[float, float, str]]:
        subtotals = self._summed(keys)

        def order(row: CostRow) -> tuple[float, float, str]:
            name = row.names[len(keys) - 1]
            usage = subtotals[row.names[: len(keys)]]
            if isinstance(name, Card):
                return name.last_active, 0, name.path
            return (0, 0, name) if keys[-1] == "day" else (usage.cost, usage.tokens, name)

        return order

    def _summed(self, keys: Sequence[str]) -> dict[tuple[str | Card, ...], Usage]:
        positions = [CostKey._fields.index(key) for key in keys]
        groups: defaultdict[tuple[str | Card, ...], list[Usage]] = defaultdict(list)
        for cell, usages in self._cells.items():
            groups[tuple([cell[position] for position in positions])] += usages
        return {names: usages[0] if len(usages) == 1 else total(usages) for names, usages in groups.items()}


def overview(costs: StoreCosts) -> Iterator[Block]:
    days = costs.by("day")
    yield from days_chart(days)
    yield from session_view.section_by("project", session_view.most_expensive_first(costs.by("project")))
    if len(agents := costs.by("agent")) > 1:
        yield from session_view.section_by("agent", session_view.most_expensive_first(agents))
    yield from session_view.section_by("model", session_view.most_expensive_first(costs.by("model")))
    yield from session_view.section_by("day", days)


def days_chart(by_day: Groups, *, dates_in_title: bool = False) -> Iterator[Section]:
    """Chart the cost of each day, including idle days, for at most a year."""
    days = [date.fromisoformat(day) for day, usage in by_day.items() if day != _UNKNOWN and usage.cost]
    if len(days) > 1:
        names = [str(days[0] - timedelta(back)) for back in reversed(range(min(366, (days[0] - days[-1]).days + 1)))]
        spent = (by_day.get(name, Usage()) for name in names)
        bars = [Bar(usage.cost, f"{name} · {words.cost(usage)}") for name, usage in zip(names, spent, strict=True)]
        title = f"Cost of each day, {names[0]} to {names[-1]}" if dates_in_title else "Cost of each day"
        yield session_view.chart_section(Chart(bars, title, scale=session_view.DOLLARS, ends=(names[0], names[-1])))


def row_blocks(keys: Sequence[str], rows: Sequence[CostRow], facts: Mapping[Card, SessionFacts]) -> Iterator[Block]:
    """Yield one table or, if the last of several keys is "session", one for each value of the other keys."""
    if not rows:
        return
    highest = min((row.usage for row in rows), key=session_view.by_price)
    if keys[-1] != "session" or len(keys) == 1:
        yield Section(f"By {' and '.join(keys)}", [_table(keys, rows, facts, highest)])
        return
    for names, group in groupby(rows, key=lambda row: row.names[:-1]):
        sessions = [CostRow(row.names[-1:], row.usage) for row in group]
        spent = words.short_cost(total(row.usage for row in sessions))
        title = words.joined(*names, words.count(len(sessions), "session"), spent)
        yield Section(title, [_table(keys[-1:], sessions, facts, highest)._replace(leading_rows=_SESSIONS_SHOWN)])


def _table(keys: Sequence[str], rows: Sequence[CostRow], facts: Mapping[Card, SessionFacts], highest: Usage) -> Table:
    header = [name for key in keys for name in (_SESSION_COLUMNS if key == "session" else [key])]
    lines = []
    for names, usage in rows:
        cells = [cell for key, name in zip(keys, names, strict=True) for cell in _cells(key, name, facts)]
        lines.append([*cells, *session_view.cost_cells(usage, highest)])
    return without_an_empty_agent_column(Table([*header, "cost", "tokens"], lines))


def _cells(key: str, name: str | Card, facts: Mapping[Card, SessionFacts]) -> list[Span]:
    if isinstance(name, str):
        return [Mono(name, is_a_path=True) if key == "project" else name]
    short_name, title, prompts, last_active, agent_label = facts[name]
    link = Link(words.gist(title, _TITLE_CHARS), EntryRef(name.path))
    return [words.local_time(last_active), agent_label, Faint(short_name), link, Figure(f"{prompts:,}")]
