"""The totals, charts and table columns that `stats` shows both for one session and for many."""

from collections.abc import Callable, Collection, Iterable, Iterator
from typing import NamedTuple

from pi_lsp.document import words
from pi_lsp.document.blocks import Block, Chart, Faint, Figure, Headline, Headlines, Section, Span, Table, line
from pi_lsp.family.spending import Spend
from pi_lsp.session import Usage
from pi_lsp.session.usage import total

Groups = dict[str, Usage]

NO_MODEL = "(tools and summaries)"
_UNPRICED_MODELS_NAMED = 3


class Measure(NamedTuple):
    """What a chart's bars show."""

    name: str
    scale: str
    of: Callable[[Usage], float]
    in_words: Callable[[Usage], str]


_COST = Measure("Cost", "${:,.2f}", lambda usage: usage.dollars, words.cost)
_TOKENS = Measure("Tokens", "{:,.0f}", lambda usage: usage.tokens, lambda usage: words.count(usage.tokens, "token"))


def measure_for(in_all: Usage) -> Measure:
    """Choose tokens if most have no price, since a chart of cost would omit that work."""
    if in_all.without_any_price * 2 > in_all.tokens or not in_all.dollars:
        return _TOKENS
    return _COST._replace(name="Estimated cost") if in_all.estimate else _COST


def totals(usage: Usage, spends: Iterable[Spend]) -> Iterator[Block]:
    """Yield the one figure, and what it means."""
    yield Headlines([_headline(usage)])
    counts = {"in": usage.input, "out": usage.output, "cache read": usage.cache_read, "cache write": usage.cache_write}
    parts = ", ".join(f"{words.rounded(number)} {what}" for what, number in counts.items())
    yield line(Faint(f"{usage.tokens:,} tokens: {parts}"))
    if usage.dollars:
        yield line(Faint("These are API prices. On a subscription, they are not money spent."))
    if usage.without_any_price:
        yield line(Faint(_note_on_unpriced_models(spends)))


def _headline(usage: Usage) -> Headline:
    rest = f" + {words.count(usage.without_any_price, 'unpriced token')}" if usage.without_any_price else ""
    if usage.cost and usage.estimate:
        parts = f"{words.dollars(usage.cost)} recorded + {words.dollars(usage.estimate)} estimated at list prices"
        return Headline(f"About {words.dollars(usage.dollars)}", f"({parts}{rest})")
    if usage.cost:
        return Headline(words.dollars(usage.cost), f"recorded{rest}")
    if usage.estimated:
        return Headline(words.dollars(usage.estimate), f"estimated at list prices{rest}")
    return Headline("unpriced", "(no prices recorded)") if usage.unpriced else Headline("$0", "in all")


def _note_on_unpriced_models(spends: Iterable[Spend]) -> str:
    unpriced = (spend for spend in spends if spend.usage.without_any_price and spend.model)
    names = sorted({words.spaced(spend.model, spend.usage.tier and f"({spend.usage.tier})") for spend in unpriced})
    if not names:
        return "The unpriced tokens name no model."
    if (others := len(names) - _UNPRICED_MODELS_NAMED) > 0:
        names[_UNPRICED_MODELS_NAMED:] = [f"{others:,} more"]
    return f"No price is known for {', '.join(names)}. Add it under [prices] in the settings."


def chart_section(chart: Chart) -> Section:
    return Section(chart.name, [chart])


def by_price(usage: Usage) -> tuple[float, int]:
    return -usage.rank, -usage.tokens


class CostColumns:
    """The columns of some rows: recorded cost, estimate and tokens. Their bars show what a chart would."""

    def __init__(self, rows: Collection[Usage]) -> None:
        in_all = total(rows)
        self._measure = measure_for(in_all)
        self._largest = max(map(self._measure.of, rows)) or 1
        self._decimals = 2 if any(usage.dollars >= 1 for usage in rows) else 4  # the same for all, to line them up
        self._has_estimates = bool(in_all.estimated)
        self._has_costs = bool(in_all.cost) or not in_all.estimated
        shown = {"cost": self._has_costs, "estimate": self._has_estimates, "tokens": True}
        self.header = [name for name, is_shown in shown.items() if is_shown]

    def cells(self, usage: Usage) -> list[Figure]:
        prices = []
        if self._has_costs:
            prices.append(self._dollars(usage.cost) if usage.cost else "")
        if self._has_estimates:
            prices.append(self._dollars(usage.estimate) if usage.estimated else "")
        if not any(prices):
            prices[-1] = words.cost(usage)
        elif usage.without_any_price:
            prices[-1] += "+"
        cells = [Figure(text) for text in (*prices, f"{usage.tokens:,}")]
        with_the_bar = -1 if self._measure is _TOKENS else -2
        cells[with_the_bar] = cells[with_the_bar]._replace(share=self._measure.of(usage) / self._largest)
        return cells

    def _dollars(self, amount: float) -> str:
        return f"${amount:,.{self._decimals}f}"


def section_by(what: str, groups: Groups) -> Iterator[Section]:
    """Yield a table of the groups, the most expensive first."""
    if ranked := sorted(groups, key=lambda name: by_price(groups[name])):
        columns = CostColumns(groups.values())
        rows: list[list[Span]] = [[name, *columns.cells(groups[name])] for name in ranked]
        yield Section(f"By {what}", [Table((what, *columns.header), rows)])
