"""What many sessions cost: by project, day, model, agent or session, or by several of these."""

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
from pi_lsp.session.reference import EntryRef
from pi_lsp.session.usage import Usage, total
from pi_lsp.store.cards import Card

KEYS = ("project", "day", "model", "session", "agent")

_UNKNOWN = "(unknown)"
_TITLE_CHARS = 60
_SESSIONS_SHOWN = 25
_SESSION_COLUMNS = ("last active", AGENT_COLUMN, "session", "title", "prompts")


class CostKey(NamedTuple):
    project: str
    day: str
    model: str
    agent: str
    session: Card


class CostRow(NamedTuple):
    names: tuple[str | Card, ...]
    """One for each key."""
    usage: Usage


class SessionFacts(NamedTuple):
    name: str
    """What a command takes for it."""
    title: str
    prompts: int
    last_active: float
    agent_label: str


class StoreCosts:
    def __init__(self, spends: Iterable[Spend], project_of: Callable[[Card], str]) -> None:
        spellings: dict[str, str] = {}
        spelled = cache(lambda folder: spellings.setdefault(path_key(folder), normal_path(folder)) or _UNKNOWN)
        self._cells: defaultdict[CostKey, list[Usage]] = defaultdict(list)
        for card, model, time, usage in spends:
            day = words.local_time(time, "%Y-%m-%d") or _UNKNOWN
            self._cells[
                CostKey(spelled(project_of(card)), day, model or session_view.NO_MODEL, card.agent, card)
            ].append(usage)

    @property
    def total(self) -> Usage:
        return total(usage for usages in self._cells.values() for usage in usages)

    def by(self, key: str) -> Groups:
        """Days come newest first, and others in the order in which they first spent."""
        groups = {str(name): usage for (name,), usage in self._summed([key]).items()}
        return dict(sorted(groups.items(), reverse=True)) if key == "day" else groups

    def rows(self, keys: Sequence[str]) -> list[CostRow]:
        """Within each key, days and sessions come newest first, and projects and models dearest first."""
        rows = [CostRow(*pair) for pair in self._summed(keys).items()]
        for depth in reversed(range(len(keys))):
            rows.sort(key=self._order(keys[: depth + 1]), reverse=True)
        return rows

    def _order(self, keys: Sequence[str]) -> Callable[[CostRow], tuple[float, float, str]]:
        subtotals = self._summed(keys)

        def order(row: CostRow) -> tuple[float, float, str]:
            name, usage = row.names[len(keys) - 1], subtotals[row.names[: len(keys)]]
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


def overview(ledger: StoreCosts) -> Iterator[Block]:
    days = ledger.by("day")
    yield from days_chart(days)
    yield from session_view.section_by("project", session_view.dearest_first(ledger.by("project")))
    if len(agents := ledger.by("agent")) > 1:
        yield from session_view.section_by("agent", session_view.dearest_first(agents))
    yield from session_view.section_by("model", session_view.dearest_first(ledger.by("model")))
    yield from session_view.section_by("day", days)


def days_chart(by_day: Groups, *, names_its_days: bool = False) -> Iterator[Section]:
    """Of at most a year, with the idle days."""
    days = [date.fromisoformat(day) for day, usage in by_day.items() if day != _UNKNOWN and usage.cost]
    if len(days) > 1:
        names = [str(days[0] - timedelta(back)) for back in reversed(range(min(366, (days[0] - days[-1]).days + 1)))]
        spent = (by_day.get(name, Usage()) for name in names)
        bars = [Bar(usage.cost, f"{name} · {words.cost(usage)}") for name, usage in zip(names, spent, strict=True)]
        title = f"Cost of each day, {names[0]} to {names[-1]}" if names_its_days else "Cost of each day"
        yield session_view.charted(Chart(bars, title, scale=session_view.DOLLARS, ends=(names[0], names[-1])))


def row_blocks(keys: Sequence[str], rows: Sequence[CostRow], facts: Mapping[Card, SessionFacts]) -> Iterator[Block]:
    """One table. If sessions come last, a table of them under a heading for each value of the other keys."""
    if not rows:
        return
    dearest = min((row.usage for row in rows), key=session_view.by_price)
    if keys[-1] != "session" or len(keys) == 1:
        yield Section(f"By {' and '.join(keys)}", [_table(keys, rows, facts, dearest)])
        return
    for names, group in groupby(rows, key=lambda row: row.names[:-1]):
        sessions = [CostRow(row.names[-1:], row.usage) for row in group]
        spent = words.short_cost(total(row.usage for row in sessions))
        title = words.joined(*names, words.count(len(sessions), "session"), spent)
        yield Section(title, [_table(keys[-1:], sessions, facts, dearest)._replace(leading_rows=_SESSIONS_SHOWN)])


def _table(keys: Sequence[str], rows: Sequence[CostRow], facts: Mapping[Card, SessionFacts], dearest: Usage) -> Table:
    header = [name for key in keys for name in (_SESSION_COLUMNS if key == "session" else [key])]
    lines = []
    for names, usage in rows:
        cells = [cell for key, name in zip(keys, names, strict=True) for cell in _cells(key, name, facts)]
        lines.append([*cells, *session_view.amounts(usage, dearest)])
    return without_an_empty_agent_column(Table([*header, "cost", "tokens"], lines))


def _cells(key: str, name: str | Card, facts: Mapping[Card, SessionFacts]) -> list[Span]:
    if isinstance(name, str):
        return [Mono(name, is_a_path=True) if key == "project" else name]
    short_name, title, prompts, last_active, agent_label = facts[name]
    link = Link(words.gist(title, _TITLE_CHARS), EntryRef(name.path))
    return [words.local_time(last_active), agent_label, Faint(short_name), link, Figure(f"{prompts:,}")]
