"""Tokens and cost, added up as Pi does."""

from operator import add
from typing import NamedTuple

from pi_lsp.core.content import payload
from pi_lsp.core.entry import Kind
from pi_lsp.core.values import Json, as_int, as_number, as_object, as_text

SPENDING_KINDS = frozenset({Kind.ASSISTANT, Kind.RESULT, Kind.USAGE, Kind.COMPACTION, Kind.BRANCH_SUMMARY})


class Usage(NamedTuple):
    input: int = 0
    output: int = 0
    cache_read: int = 0
    cache_write: int = 0
    cost: float = 0.0
    unpriced: int = 0
    """Tokens that were recorded without a price."""

    @property
    def tokens(self) -> int:
        return self.context + self.output

    @property
    def context(self) -> int:
        return self.input + self.cache_read + self.cache_write

    def plus(self, other: "Usage") -> "Usage":
        return Usage(*map(add, self, other))


def usage_of(record: Json) -> Usage | None:
    usage = payload(record).get("usage")
    if not isinstance(usage, dict):
        return None
    counts = [as_int(usage.get(field)) or 0 for field in ("input", "output", "cacheRead", "cacheWrite")]
    cost = as_number(as_object(usage.get("cost")).get("total")) or 0.0
    return Usage(counts[0], counts[1], counts[2], counts[3], cost, 0 if cost else sum(counts))


def model_of(record: Json) -> str:
    """`provider/model`, or as much of it as the record names."""
    message = payload(record)
    parts = (as_text(message.get("provider")), as_text(message.get("model")) or as_text(message.get("modelId")))
    return "/".join(filter(None, parts))
