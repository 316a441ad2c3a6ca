"""Add up spending by project, day, month, model, session, agent, branch or tool, or by several of these."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cache

from pi_lsp.base.paths import normal_path, path_key
from pi_lsp.base.period import Period
from pi_lsp.document import words
from pi_lsp.family.spending import Spend
from pi_lsp.features.cost.tables import NO_MODEL, Groups
from pi_lsp.session import Usage
from pi_lsp.session.usage import totals_by_key
from pi_lsp.store import Card, Store

KEYS = ("project", "day", "model", "session", "agent", "month", "branch", "tool")

RowNames = tuple[str | Card, ...]
"""A row is named by one value for each key that costs are grouped by."""

Branches = Mapping[Card, Sequence[tuple[str, Period]]]
"""This has the branches of each session, with the period in which it worked for each."""

_UNKNOWN = "(unknown)"
_NO_TOOL = "(no tool)"
_DATE_KEYS = ("day", "month")


class Grouping:
    """This adds up spending by any keys. `branches` is needed only for the key "branch"."""

    def __init__(self, project_of: Callable[[Card], str], branches: Branches) -> None:
        spellings: dict[str, str] = {}
        project_name = cache(lambda folder: spellings.setdefault(path_key(folder), normal_path(folder)) or _UNKNOWN)
        self._branches = branches
        self._name_by_key: dict[str, Callable[[Spend], str | Card]] = {
            "project": lambda spend: project_name(project_of(spend.card)),
            "day": lambda spend: words.local_time(spend.time, "%Y-%m-%d") or _UNKNOWN,
            "model": lambda spend: spend.model or NO_MODEL,
            "session": lambda spend: spend.card,
            "agent": lambda spend: spend.card.agent,
            "month": lambda spend: words.local_time(spend.time, "%Y-%m") or _UNKNOWN,
            "branch": self._branch,
            "tool": lambda spend: spend.tools[0] if spend.tools else _NO_TOOL,
        }

    def by(self, key: str, spends: Iterable[Spend]) -> Groups:
        """Add up by one key. Dates come newest first, and other values in the order of their first spending."""
        groups = {str(name): usage for (name,), usage in self._summed([key], spends).items()}
        return dict(sorted(groups.items(), reverse=True)) if key in _DATE_KEYS else groups

    def rows(self, keys: Sequence[str], spends: Iterable[Spend]) -> dict[RowNames, Usage]:
        """Add up by several keys. Dates and sessions come newest first, and other values most expensive first."""
        sums = self._summed(keys, spends)
        rows = list(sums)
        for depth in reversed(range(len(keys))):
            rows.sort(key=_order(keys[depth], depth, sums), reverse=True)
        return {names: sums[names] for names in rows}

    def _summed(self, keys: Sequence[str], spends: Iterable[Spend]) -> dict[RowNames, Usage]:
        if "tool" in keys:
            spends = (share for spend in spends for share in _shares_by_tool(spend))
        namers = [self._name_by_key[key] for key in keys]
        return totals_by_key((tuple([name_of(spend) for name_of in namers]), spend.usage) for spend in spends)

    def _branch(self, spend: Spend) -> str:
        names = (name for name, period in self._branches.get(spend.card, ()) if period.contains(spend.time))
        return next(names, "") or _UNKNOWN


def branches_of(store: Store, cards: Iterable[Card]) -> Branches:
    from pi_lsp.attribution.branches import branch_periods  # Only this key needs the facts.
    from pi_lsp.search.fact_lookup import read_facts

    with read_facts(store) as facts:
        return {card: branch_periods(facts.log(card)) for card in cards}


def _order(key: str, depth: int, sums: dict[RowNames, Usage]) -> Callable[[RowNames], tuple[float, float, str]]:
    """Order the rows by their value of one key, among those that agree in the keys before it."""
    subtotals = totals_by_key((names[: depth + 1], usage) for names, usage in sums.items())

    def order(names: RowNames) -> tuple[float, float, str]:
        name = names[depth]
        usage = subtotals[names[: depth + 1]]
        if isinstance(name, Card):
            return name.last_active, 0, name.path
        return (0, 0, name) if key in _DATE_KEYS else (usage.rank, usage.tokens, name)

    return order


def _shares_by_tool(spend: Spend) -> Iterator[Spend]:
    """Share a reply equally among its calls, without losing a token to rounding."""
    calls = len(spend.tools)
    if calls < 2:
        yield spend
        return
    whole = spend.usage
    counts = whole.input, whole.output, whole.cache_read, whole.cache_write
    for number, tool in enumerate(spend.tools):
        fresh, output, read, written = ((count + number) // calls for count in counts)
        tokens = fresh + output + read + written
        share = Usage(
            input=fresh,
            output=output,
            cache_read=read,
            cache_write=written,
            cost=whole.cost / calls,
            unpriced=tokens if whole.unpriced else 0,
            estimate=whole.estimate / calls,
            estimated=tokens if whole.estimated else 0,
        )
        yield spend._replace(usage=share, tools=(tool,))
