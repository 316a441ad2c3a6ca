"""Copies the list prices of genai-prices into plain values. The library is slow to import, so this is done once."""

from collections.abc import Iterator
from datetime import UTC, date, datetime, time
from functools import lru_cache
from itertools import product

from genai_prices import types
from genai_prices.data import providers

from pi_lsp.store import cache

Row = tuple[float, int, int, tuple[float, ...]]
"""This has the start, the second of the day and the context size from which some rates hold, and then the rates.

Of a model's rows, the last that a request reaches in all three applies to it. The rates are those of `ModelPrice`.
"""
RowsByTier = dict[str, list[Row]]

_TIER_FIELDS = ("service_tier", "speed")
_BEFORE_ALL = date(1970, 1, 1)


@lru_cache(1)
def packed_table() -> bytes:
    """Each provider is packed by itself, since a question needs only a few."""
    own = {provider.id: _models_of(provider) for provider in providers}
    packed = {}
    for provider in providers:
        models: dict[str, RowsByTier] = {}
        for provider_id in reversed([provider.id, *(provider.fallback_model_providers or ())]):
            models |= own[provider_id]
        packed[provider.id] = cache.pack_compressed(models)
    return cache.pack(packed)


def write_table(path: str) -> None:
    """Write the file that the VS Code extension has in place of the library."""
    with open(path, "wb") as file:
        file.write(packed_table())


def _models_of(provider: types.Provider) -> dict[str, RowsByTier]:
    """Map each name of a model to its rows for each service tier. As in the library, the first model wins."""
    models: dict[str, RowsByTier] = {}
    for model in provider.models:
        conditions = (variant.when for variant in model.price_variants or ())
        tiers = {when[field] for when in conditions for field in _TIER_FIELDS if field in when}
        rows_by_tier = {tier: list(_rows(model, tier)) for tier in ("", *tiers)}
        for name in (*_names_in(model.match), model.id):
            models.setdefault(name.lower(), rows_by_tier)
    return models


def _names_in(clause: types.MatchLogic) -> Iterator[str]:
    """Take a part of a name for a whole one. The library would give `opus-4-10` the prices of `opus-4-1`."""
    match clause:
        case types.ClauseOr():
            for alternative in clause.or_:
                yield from _names_in(alternative)
        case types.ClauseEquals(name) | types.ClauseStartsWith(name) | types.ClauseContains(name):
            yield name


def _rows(model: types.ModelInfo, tier: str) -> Iterator[Row]:
    """Ask the library for the rates at each point where they can change."""
    dated = model.prices if isinstance(model.prices, list) else []
    variants = [variant for variant in model.price_variants or () if tier in variant.when.values()]
    days = {_BEFORE_ALL}
    seconds = {0}
    for constraint in [one.constraint for one in dated] + [one.constraint for one in variants]:
        if isinstance(constraint, types.StartDateConstraint):
            days.add(constraint.start_date)
        elif constraint:
            seconds |= {_second_of_day(constraint.start_time), _second_of_day(constraint.end_time)}
    tier_known_from = min((_first_day(variant) for variant in variants), default=_BEFORE_ALL)
    for day, second in product(sorted(days), sorted(seconds)):
        prices = _prices_at(model, day, second, tier)
        for context in _context_steps(prices):
            rates = _rates(prices, context)
            if day < tier_known_from:
                # The table has a tier's prices only from the day they were checked. Its surcharge is older.
                with_tier = _rates(_prices_at(model, tier_known_from, second, tier), context)
                standard = _rates(_prices_at(model, tier_known_from, second, ""), context)
                factors = (new / old if old else 1 for new, old in zip(with_tier, standard, strict=True))
                rates = tuple(rate * factor for rate, factor in zip(rates, factors, strict=True))
            yield _midnight(day), second, context, rates


def _first_day(variant: types.PriceVariant) -> date:
    constraint = variant.constraint
    return constraint.start_date if isinstance(constraint, types.StartDateConstraint) else _BEFORE_ALL


def _midnight(day: date) -> float:
    return datetime.combine(day, time(), UTC).timestamp()


def _second_of_day(moment: time) -> int:
    in_utc = datetime.combine(date(2000, 1, 1), moment, moment.tzinfo or UTC).astimezone(UTC)
    return in_utc.hour * 3600 + in_utc.minute * 60 + in_utc.second


def _prices_at(model: types.ModelInfo, day: date, second: int, tier: str) -> types.ModelPrice:
    moment = datetime.fromtimestamp(_midnight(day) + second, UTC)
    return model.get_prices(moment, dict.fromkeys(_TIER_FIELDS, tier) if tier else None)


def _context_steps(prices: types.ModelPrice) -> list[int]:
    """Return the smallest context of each band that has its own rates."""
    tiered = (price for price in vars(prices).values() if isinstance(price, types.TieredPrices))
    return sorted({0, *(step.start + 1 for price in tiered for step in price.tiers)})


def _rates(prices: types.ModelPrice, context: int) -> tuple[float, ...]:
    def rate(name: str, default: float) -> float:
        price = vars(prices).get(f"{name}_mtok")
        if isinstance(price, types.TieredPrices):
            price = next((step.price for step in reversed(price.tiers) if context > step.start), price.base)
        return default if price is None else float(price)

    fresh = rate("input", 0)
    write = rate("cache_write", fresh)
    return fresh, rate("output", 0), rate("cache_read", fresh), write, rate("cache_write_1h", write)
