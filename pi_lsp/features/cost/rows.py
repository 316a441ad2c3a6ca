"""Break costs down into rows by the keys of `stats --by`, for one session or for many."""

from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import NamedTuple

from pi_lsp.base.period import Period
from pi_lsp.base.values import Json
from pi_lsp.document import words
from pi_lsp.document.agents import AGENT_COLUMN, without_an_empty_agent_column
from pi_lsp.document.blocks import Block, Faint, Figure, Link, Mono, Section, Span, Table, line
from pi_lsp.errors import UsageError
from pi_lsp.family.names import shortest_name
from pi_lsp.family.spending import Spend
from pi_lsp.family.titles import card_title, own_prompts, with_mark
from pi_lsp.features.cost import tables
from pi_lsp.features.cost.grouping import KEYS, Grouping, RowNames
from pi_lsp.operation.fields import source_fields, time_or_null, usage_data
from pi_lsp.session import EntryRef, Usage
from pi_lsp.session.usage import total
from pi_lsp.store import Card, Listing

_TITLE_CHARS = 60
_SESSIONS_SHOWN = 25
_SESSION_COLUMNS = ("last active", AGENT_COLUMN, "session", "title", "prompts")


class SessionFacts(NamedTuple):
    """The details in a session's row. `name` is the short name that commands accept."""

    name: str
    title: str
    prompts: int
    last_active: float
    agent_label: str
    mark: str
    source: Json


class Breakdown(NamedTuple):
    """A breakdown has one row for each combination of the keys' values. It is empty if there are no keys."""

    keys: list[str]
    rows: dict[RowNames, Usage]
    facts: dict[Card, SessionFacts]

    def blocks(self) -> Iterator[Block]:
        """Yield one table or, if the last of several keys is "session", one for each value of the other keys."""
        if not self.rows:
            return
        if "tool" in self.keys:
            yield line(Faint("Each reply's cost is shared equally among the tools that it called."))
        columns = tables.CostColumns(self.rows.values())
        if self.keys[-1] != "session" or len(self.keys) == 1:
            yield Section(f"By {' and '.join(self.keys)}", [self._table(self.keys, self.rows, columns)])
            return
        for shared, group in groupby(self.rows, key=lambda names: names[:-1]):
            sessions = {names[-1:]: self.rows[names] for names in group}
            spent = words.short_cost(total(sessions.values()))
            title = words.joined(*shared, words.count(len(sessions), "session"), spent)
            yield Section(title, [self._table(["session"], sessions, columns)._replace(leading_rows=_SESSIONS_SHOWN)])

    def data(self) -> Json:
        return {"rows": [self._row_data(names) for names in self.rows]} if self.keys else {}

    def _table(self, keys: list[str], rows: dict[RowNames, Usage], columns: tables.CostColumns) -> Table:
        header = [name for key in keys for name in (_SESSION_COLUMNS if key == "session" else [key])]
        lines = []
        for names, usage in rows.items():
            cells = [cell for key, name in zip(keys, names, strict=True) for cell in self._cells(key, name)]
            lines.append([*cells, *columns.cells(usage)])
        return without_an_empty_agent_column(Table([*header, *columns.header], lines))

    def _cells(self, key: str, name: str | Card) -> list[Span]:
        if isinstance(name, str):
            return [Mono(name, is_a_path=True) if key == "project" else name]
        short_name, title, prompts, last_active, agent_label, mark, _ = self.facts[name]
        link = Link(with_mark(words.gist(title, _TITLE_CHARS), mark), EntryRef(name.path))
        return [words.local_time(last_active), agent_label, Faint(short_name), link, Figure(f"{prompts:,}")]

    def _row_data(self, names: RowNames) -> Json:
        data: Json = {}
        for key, name in zip(self.keys, names, strict=True):
            if isinstance(name, Card):
                _, title, prompts, last_active, *_, source = self.facts[name]
                data |= {"session": name.id, "path": name.path, "cwd": name.cwd, "title": words.gist(title, 80)}
                data |= {"prompts": prompts, "lastActive": time_or_null(last_active), "agent": name.agent} | source
            else:
                data[key] = name
        return data | usage_data(self.rows[names])


def parse_keys(text: str) -> list[str]:
    keys = list(dict.fromkeys(text.replace(",", " ").split()))
    for key in keys:
        if key not in KEYS:
            raise UsageError(f"Costs cannot be listed by '{key}'.", f"Use one or more of: {','.join(KEYS)}.")
    return keys


def breakdown_of(
    listing: Listing, grouping: Grouping, keys: list[str], spends: list[Spend], idle: Iterable[Card], period: Period
) -> Breakdown:
    """Group the spending by the keys. An `idle` session, which spent nothing, still gets a row."""
    if "session" not in keys:
        return Breakdown(keys, grouping.rows(keys, spends) if keys else {}, {})
    last_spent = {spend.card: spend.time for spend in sorted(spends, key=lambda spend: spend.time or 0)}
    facts = {card: _facts(listing, card, period, last_spent.get(card)) for card in (*last_spent, *idle)}
    zeros = [Spend(card, "", fact.last_active, Usage()) for card, fact in facts.items() if card not in last_spent]
    return Breakdown(keys, grouping.rows(keys, [*spends, *zeros]), facts)


def _facts(listing: Listing, card: Card, period: Period, last_spent: float | None) -> SessionFacts:
    times = [prompt.time for prompt in own_prompts(listing, card) if period.contains(prompt.time)]
    last_active = card.last_active
    if not period.contains(last_active):
        last_active = max(filter(None, (*times, last_spent)), default=last_active)
    title = card_title(listing, card)
    labels = listing.agent_label(card), listing.mark(card), source_fields(listing, card)
    return SessionFacts(shortest_name(listing, card), title, len(times), last_active, *labels)


def groups_data(key: str, groups: tables.Groups) -> list[Json]:
    return [{key: name, **usage_data(usage)} for name, usage in groups.items()]
