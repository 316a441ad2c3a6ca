"""Adds up tokens and cost in the same way as Pi."""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple, TypeVar

from pi_lsp.session.entry import Kind

SPENDING_KINDS = frozenset({Kind.ASSISTANT, Kind.RESULT, Kind.USAGE, Kind.COMPACTION, Kind.BRANCH_SUMMARY})

_ROUNDING = 1e-9
_Key = TypeVar("_Key")


class Usage(NamedTuple):
    """Token counts and their recorded cost. `unpriced` counts the tokens that were recorded without a price."""

    input: int = 0
    output: int = 0
    cache_read: int = 0
    cache_write: int = 0
    cost: float = 0.0
    unpriced: int = 0
    hour_write: int = 0
    """This part of `cache_write` is kept for an hour, which costs more."""
    estimate: float = 0.0
    """This is the list price of the `estimated` tokens. No log has it: `Prices.estimate` adds it."""
    estimated: int = 0
    """This part of `unpriced` has a list price."""
    tier: str = ""
    """This is the service tier of a request, such as "fast", unless it is the standard one. A total has none."""

    @property
    def tokens(self) -> int:
        return self.context + self.output

    @property
    def context(self) -> int:
        return self.input + self.cache_read + self.cache_write

    @property
    def dollars(self) -> float:
        """Add the estimate to the recorded cost, as for a chart. Text keeps the two apart."""
        return self.cost + self.estimate

    @property
    def rank(self) -> float:
        """Round the dollars, so that equal sums are sorted alike in whatever order they were added."""
        return round(self.dollars, 9)

    @property
    def without_any_price(self) -> int:
        return self.unpriced - self.estimated

    @property
    def amounts(self) -> tuple[float, ...]:
        return self[:-1]

    def minus(self, other: "Usage") -> "Usage":
        """Subtract the other's amounts, stopping at zero."""
        differences = (mine - theirs for mine, theirs in zip(self.amounts, other.amounts, strict=True))
        return Usage._make([*(amount if amount > _ROUNDING else 0 for amount in differences), self.tier])

    @property
    def is_empty(self) -> bool:
        return not (self.tokens or self.cost)

    def equals(self, other: "Usage") -> bool:
        """Compare with a tolerance, because the last digits of a sum of prices depend on the order of addition."""
        return self.minus(other).is_empty and other.minus(self).is_empty


def total(usages: Iterable[Usage]) -> Usage:
    columns = list(zip(*usages, strict=True))
    return Usage._make([*map(sum, columns[:-1]), ""]) if columns else Usage()


def totals_by_key(usages: Iterable[tuple[_Key, Usage]]) -> dict[_Key, Usage]:
    """Add up the usages that have the same key. The keys keep the order in which they first come."""
    groups: defaultdict[_Key, list[Usage]] = defaultdict(list)
    for key, usage in usages:
        groups[key].append(usage)
    return {key: total(group) for key, group in groups.items()}
