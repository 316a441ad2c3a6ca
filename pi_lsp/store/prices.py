"""Estimates the cost of tokens that were recorded without one, from the user's `[prices]` or else from list prices."""

import time
from collections.abc import Iterable
from typing import TYPE_CHECKING

from pi_lsp.session import Message, Usage
from pi_lsp.store.config import ModelPrice
from pi_lsp.store.list_prices import ListPrices

if TYPE_CHECKING:
    from pi_lsp.store.price_table import Row

_DAY = 86400
_MILLION = 1_000_000


class Prices:
    """The prices of all models under one version of the settings. A model is named as in a `Message`."""

    def __init__(self, overrides: Iterable[tuple[str, ModelPrice]], list_prices: ListPrices) -> None:
        self._overrides = {name.lower(): price for name, price in overrides}
        self._list_prices = list_prices
        self._rows_by_model: dict[tuple[str, str], list[Row]] = {}

    def estimate(self, model: str, when: float | None, usage: Usage, context: int | None = None) -> Usage:
        """Return one request's usage with its estimate. It is unchanged if it has a cost, or if no price is known.

        For a sum of requests that are priced alike, `context` is the size of any one of them.
        """
        if not usage.unpriced or usage.cost:
            return usage
        rates = self._rates(model, usage.tier, when, usage.context if context is None else context)
        return usage._replace(estimate=_price_of(usage, rates), estimated=usage.unpriced) if rates else usage

    def usage_of(self, message: Message) -> Usage:
        return self.estimate(message.model, message.time, message.usage or Usage())

    def are_alike(self, model: str, when: float | None, usage: Usage, context_range: tuple[int, int]) -> bool:
        """Check that the requests of a sum have the same rates, which a long context can raise."""
        if not usage.unpriced:
            return True
        smallest, largest = context_range
        return self._rates(model, usage.tier, when, smallest) == self._rates(model, usage.tier, when, largest)

    def cost_of_missing_the_cache(self, model: str, when: float | None, usage: Usage, tokens: int) -> float | None:
        """Return how much less a request would have cost if it had read these tokens from the cache, if known."""
        rates = self._rates(model, usage.tier, when, usage.context)
        if rates is None:
            return None
        written = min(tokens, usage.cache_write)
        with_the_cache = usage._replace(
            input=usage.input - (tokens - written),
            cache_read=usage.cache_read + tokens,
            cache_write=usage.cache_write - written,
            hour_write=max(0, usage.hour_write - written),
        )
        price = _price_of(usage, rates)
        extra = max(0.0, price - _price_of(with_the_cache, rates))
        return extra * usage.cost / price if usage.cost and price else extra  # as a share of what was recorded

    def _rates(self, model: str, tier: str, when: float | None, context: int) -> tuple[float, ...] | None:
        rows = self._rows_by_model.get((model, tier))
        if rows is None:
            rows = self._rows_by_model[model, tier] = self._look_up(model, tier)
        when = time.time() if when is None else max(0, when)
        for start, second_of_day, smallest_context, rates in reversed(rows):
            if when >= start and context >= smallest_context and when % _DAY >= second_of_day:
                return rates
        return None

    def _look_up(self, model: str, tier: str) -> "list[Row]":
        name = model.lower()
        if price := self._overrides.get(name) or self._overrides.get(name.partition("/")[2]):
            return [(0, 0, 0, price)]
        return self._list_prices.of(model).get(tier, [])


def _price_of(usage: Usage, rates: tuple[float, ...]) -> float:
    fresh, output, read, write, hour_write = rates
    for_an_hour = min(usage.hour_write, usage.cache_write)
    writes = (usage.cache_write - for_an_hour) * write + for_an_hour * hour_write
    return (usage.input * fresh + usage.output * output + usage.cache_read * read + writes) / _MILLION
