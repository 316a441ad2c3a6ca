"""Adds up tokens and cost in the same way as Pi."""

from collections.abc import Iterable
from operator import add
from typing import NamedTuple

from pi_lsp.session.entry import Kind

SPENDING_KINDS = frozenset({Kind.ASSISTANT, Kind.RESULT, Kind.USAGE, Kind.COMPACTION, Kind.BRANCH_SUMMARY})

_ROUNDING = 1e-9


class Usage(NamedTuple):
    """Token counts and their cost. `unpriced` counts the tokens that were recorded without a price."""

    input: int = 0
    output: int = 0
    cache_read: int = 0
    cache_write: int = 0
    cost: float = 0.0
    unpriced: int = 0

    @property
    def tokens(self) -> int:
        return self.context + self.output

    @property
    def context(self) -> int:
        return self.input + self.cache_read + self.cache_write

    def plus(self, other: "Usage") -> "Usage":
        return Usage._make(map(add, self, other))

    def minus(self, other: "Usage") -> "Usage":
        """Subtract the other's amounts, stopping at zero."""
        amounts = zip(self, other, strict=True)
        return Usage._make(mine - theirs if mine - theirs > _ROUNDING else 0 for mine, theirs in amounts)

    def equals(self, other: "Usage") -> bool:
        """Compare with a tolerance, because the last digits of a sum of prices depend on the order of addition."""
        return not any(self.minus(other)) and not any(other.minus(self))


def total(usages: Iterable[Usage]) -> Usage:
    return Usage(*map(sum, zip(*usages, strict=True)))
