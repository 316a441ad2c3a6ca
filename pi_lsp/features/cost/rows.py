"""Break costs down into rows by the keys of `stats --by`, for one session or for many."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from pi_lsp.base.period import Period
from pi_lsp.base.values import Json
from pi_lsp.document import words
from pi_lsp.document.blocks import Block
from pi_lsp.errors import UsageError
from pi_lsp.family.names import shortest_name
from pi_lsp.family.spending import Spend
from pi_lsp.family.titles import card_title, own_prompts
from pi_lsp.features.cost import session_view, store_view
from pi_lsp.features.cost.store_view import KEYS, CostRow, SessionFacts, StoreCosts
from pi_lsp.operation.fields import time_or_null
from pi_lsp.session import Usage
from pi_lsp.store import Card, Listing

_COST_DIGITS = 10  # Further digits depend on the order of addition, which the index changes.


class Breakdown(NamedTuple):
    """A breakdown has one row for each combination of the keys' values. It is empty if there are no keys."""

    keys: list[str]
    rows: list[CostRow]
    facts: dict[Card, SessionFacts]

    def blocks(self) -> Iterator[Block]:
        return store_view.row_blocks(*self)

    def data(self) -> Json:
        return {"rows": list(map(self._row_data, self.rows))} if self.keys else {}

    def _row_data(self, row: CostRow) -> Json:
        data: Json = {}
        for key, name in zip(self.keys, row.names, strict=True):
            if isinstance(name, Card):
                _, title, prompts, last_active, _ = self.facts[name]
                data |= {"session": name.id, "path": name.path, "cwd": name.cwd, "title": words.gist(title, 80)}
                data |= {"prompts": prompts, "lastActive": time_or_null(last_active), "agent": name.agent}
            else:
                data[key] = name
        return data | usage_data(row.usage)


def parse_keys(text: str) -> list[str]:
    keys = list(dict.fromkeys(text.replace(",", " ").split()))
    for key in keys:
        if key not in KEYS:
            raise UsageError(f"Costs cannot be listed by '{key}'.", f"Use one or more of: {','.join(KEYS)}.")
    return keys


def breakdown_of(
    listing: Listing, keys: list[str], spends: list[Spend], idle: Iterable[Card], period: Period
) -> Breakdown:
    """Group the spending by the keys. An `idle` session, which spent nothing, still gets a row."""
    if "session" not in keys:
        return Breakdown(keys, StoreCosts(spends, listing.project_of).rows(keys) if keys else [], {})
    last_spent = {spend.card: spend.time for spend in sorted(spends, key=lambda spend: spend.time or 0)}
    facts = {card: _facts(listing, card, period, last_spent.get(card)) for card in (*last_spent, *idle)}
    zeros = [Spend(card, "", fact.last_active, Usage()) for card, fact in facts.items() if card not in last_spent]
    return Breakdown(keys, StoreCosts([*spends, *zeros], listing.project_of).rows(keys), facts)


def _facts(listing: Listing, card: Card, period: Period, last_spent: float | None) -> SessionFacts:
    times = [prompt.time for prompt in own_prompts(listing, card) if period.contains(prompt.time)]
    last_active = card.last_active
    if not period.contains(last_active):
        last_active = max(filter(None, (*times, last_spent)), default=last_active)
    name = shortest_name(listing, card)
    title = card_title(listing, card)
    return SessionFacts(name, title, len(times), last_active, listing.agent_label(card))


def usage_data(usage: Usage) -> Json:
    return {
        "cost": round(usage.cost, _COST_DIGITS),
        "tokens": usage.tokens,
        "input": usage.input,
        "output": usage.output,
        "cacheRead": usage.cache_read,
        "cacheWrite": usage.cache_write,
        "unpricedTokens": usage.unpriced,
    }


def groups_data(key: str, groups: session_view.Groups) -> list[Json]:
    return [{key: name, **usage_data(usage)} for name, usage in groups.items()]
