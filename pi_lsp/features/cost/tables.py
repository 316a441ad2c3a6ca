"""The totals, charts and table columns that `stats` shows both for one session and for many."""

from collections.abc import Iterator

from pi_lsp.document import words
from pi_lsp.document.blocks import Chart, Figure, Headline, Headlines, Section, Table
from pi_lsp.session import Usage

Groups = dict[str, Usage]

NO_MODEL = "(tools and summaries)"
DOLLARS = "${:,.2f}"


def totals(usage: Usage) -> Headlines:
    counts = {"tokens": usage.tokens, "in": usage.input, "out": usage.output}
    counts |= {"cache read": usage.cache_read, "cache write": usage.cache_write}
    price = Headline(words.cost(usage), "in all" if usage.cost or not usage.unpriced else "(no prices recorded)")
    return Headlines([price, *(Headline(f"{number:,}", what) for what, number in counts.items())])


def chart_section(chart: Chart) -> Section:
    return Section(chart.name, [chart])


def by_price(usage: Usage) -> tuple[float, int]:
    return -usage.cost, -usage.tokens


def cost_cells(usage: Usage, highest: Usage) -> tuple[Figure, Figure]:
    """Return the cost and token cells. All prices get as many decimals as the highest needs, so that they line up."""
    price = f"${usage.cost:,.{2 if highest.cost >= 1 else 4}f}{'+' if usage.unpriced else ''}"
    share = usage.cost / highest.cost if highest.cost else 0
    return Figure(price if usage.cost else words.cost(usage), share), Figure(f"{usage.tokens:,}")


def section_by(what: str, groups: Groups) -> Iterator[Section]:
    """Yield a table of the groups, the most expensive first. Days keep their order."""
    if ranked := sorted(groups, key=lambda name: by_price(groups[name])):
        rows = [(name, *cost_cells(groups[name], groups[ranked[0]])) for name in (groups if what == "day" else ranked)]
        yield Section(f"By {what}", [Table((what, "cost", "tokens"), rows)])
