"""The totals, charts and table columns that `stats` shows both for one session and for many."""

from collections.abc import Callable, Collection, Iterable, Iterator
from typing import NamedTuple

from pi_lsp.document import words
from pi_lsp.document.blocks import Chart, Figure, Headline, Headlines, Section, Table
from pi_lsp.session import Usage
from pi_lsp.session.usage import total

Groups = dict[str, Usage]

NO_MODEL = "(tools and summaries)"
_DAYS_SHOWN = 31


class Measure(NamedTuple):
    """What a chart's bars show."""

    name: str
    scale: str
    of: Callable[[Usage], float]
    in_words: Callable[[Usage], str]


_COST = Measure("Cost", "${:,.2f}", lambda usage: usage.cost, words.cost)
_TOKENS = Measure("Tokens", "{:,.0f}", lambda usage: usage.tokens, lambda usage: words.count(usage.tokens, "token"))


def measure_for(usages: Iterable[Usage]) -> Measure:
    """Choose tokens if most have no price, as in other agents' logs, since a chart of cost would omit that work."""
    usage = total(usages)
    return _TOKENS if usage.unpriced * 2 > usage.tokens else _COST


def totals(usage: Usage) -> Headlines:
    counts = {"tokens": usage.tokens, "in": usage.input, "out": usage.output}
    counts |= {"cache read": usage.cache_read, "cache write": usage.cache_write}
    amount, _, unpriced = words.cost(usage).partition(" ")
    caption = "in all" if usage.cost or not usage.unpriced else "(no prices recorded)"
    price = Headline(amount, words.spaced(unpriced, caption))
    return Headlines([price, *(Headline(f"{number:,}", what) for what, number in counts.items())])


def chart_section(chart: Chart) -> Section:
    return Section(chart.name, [chart])


def by_price(usage: Usage) -> tuple[float, int]:
    return -usage.cost, -usage.tokens


class CostColumns:
    """The cost and token columns of some rows. Their bars show what a chart of the same rows would."""

    def __init__(self, rows: Collection[Usage]) -> None:
        self._measure = measure_for(rows)
        self._largest = max(map(self._measure.of, rows)) or 1
        self._decimals = 2 if any(usage.cost >= 1 for usage in rows) else 4  # the same for all, so that they line up

    def cells(self, usage: Usage) -> tuple[Figure, Figure]:
        price = f"${usage.cost:,.{self._decimals}f}{'+' if usage.unpriced else ''}" if usage.cost else words.cost(usage)
        tokens = f"{usage.tokens:,}"
        share = self._measure.of(usage) / self._largest
        if self._measure is _COST:
            return Figure(price, share), Figure(tokens)
        return Figure(price), Figure(tokens, share)


def section_by(what: str, groups: Groups) -> Iterator[Section]:
    """Yield a table of the groups, the most expensive first. Days keep their order."""
    if ranked := sorted(groups, key=lambda name: by_price(groups[name])):
        columns = CostColumns(groups.values())
        rows = [(name, *columns.cells(groups[name])) for name in (groups if what == "day" else ranked)]
        yield Section(f"By {what}", [Table((what, "cost", "tokens"), rows, _DAYS_SHOWN if what == "day" else None)])
