"""Adds up what sessions spent, without counting a fork's copies or a subagent's usage in its parent twice."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from pi_lsp.family.copies import EntryIdentity, OriginalOwners, lineages_of
from pi_lsp.family.subagents import Subagents
from pi_lsp.formats.agents import PI
from pi_lsp.session import Kind, Message, Usage
from pi_lsp.session.delegation import SubagentNote
from pi_lsp.session.usage import total
from pi_lsp.session.usage_records import CacheLoss, UsageRecord
from pi_lsp.store import Card, Listing, Store
from pi_lsp.store.prices import Prices

Records = Callable[[Card, bool], list[UsageRecord]]
"""This returns a file's usage records. The flag says that records may be summed."""


class Spend(NamedTuple):
    """A spend is an amount of usage with its estimate, attributed to one session, model and time."""

    card: Card
    model: str
    time: float | None
    usage: Usage
    tools: tuple[str, ...] = ()
    """These are the tools that the reply called. A sum of replies has none."""
    loss: CacheLoss | None = None


class _Rollup(NamedTuple):
    """A rollup is usage that belongs to no reply, so it may repeat what a subagent's own file holds."""

    spend: Spend
    message: Message
    called_at: float | None


def spending(store: Store, listing: Listing, files: Iterable[Card], records: Records) -> Iterator[Spend]:
    prices = store.prices
    lineages = lineages_of(listing)
    owners = OriginalOwners(lineages)
    recorded: defaultdict[Card, list[Usage]] = defaultdict(list)
    logged_subagents = {card.id for card in listing.files if card.is_subagent}
    rollups = []
    for card in lineages.ancestors_first(files):
        session = listing.original(card)
        is_alone = lineages.is_alone(card)
        own_usage = recorded[session]
        last_reply_time = None
        for record in _priceable_records(prices, records, card, may_be_summed=is_alone):
            if record.subagent in logged_subagents:
                continue
            if is_alone or owners.claim(card, EntryIdentity(record.entry_id, record.time)):
                own_usage.append(record.usage)
                if record.message and card.agent == PI.name:  # Only Pi's extensions repeat usage.
                    spend = Spend(session, record.model, record.time, record.usage, record.tools)
                    rollups.append(_Rollup(spend, record.message, last_reply_time))
                else:
                    yield spend_of(prices, session, record)
            if record.kind is Kind.ASSISTANT:
                last_reply_time = record.time
    if rollups:
        children = _ChildUsage(store, listing, {card: total(usages) for card, usages in recorded.items()})
        for spend in map(children.subtract_from, rollups):
            if not spend.usage.is_empty:
                yield spend._replace(usage=prices.estimate(spend.model, spend.time, spend.usage))


def spend_of(prices: Prices, card: Card, record: UsageRecord) -> Spend:
    context = record.context_range[0] if record.context_range else None
    usage = prices.estimate(record.model, record.time, record.usage, context)
    return Spend(card, record.model, record.time, usage, record.tools, record.loss)


def usage_in_file(prices: Prices, records: Records, card: Card) -> Usage:
    """Add up one file as Pi does, with all that it copied and without its subagents."""
    in_file = _priceable_records(prices, records, card, may_be_summed=True)
    return total(spend_of(prices, card, record).usage for record in in_file if not record.subagent)


def _priceable_records(prices: Prices, records: Records, card: Card, *, may_be_summed: bool) -> list[UsageRecord]:
    """Ask for the single requests if a sum holds some with different rates."""
    found = records(card, may_be_summed)
    for one in found:
        if one.context_range and not prices.are_alike(one.model, one.time, one.usage, one.context_range):
            found = records(card, False)
            break
    return [record for record in found if record.is_spending]


class _ChildUsage:
    """A child's own file is counted, since it names the models. The parent keeps only the usage that is left over."""

    def __init__(self, store: Store, listing: Listing, totals: dict[Card, Usage]) -> None:
        self._listing = listing
        self._subagents = Subagents(store, listing)
        self._unclaimed = totals
        self._oldest_first = sorted(totals, key=_written)
        self._by_parent: defaultdict[str, list[Card]] = defaultdict(list)
        for card in totals:
            if parent := listing.parent(card):
                self._by_parent[parent.path].append(card)

    def subtract_from(self, rollup: _Rollup) -> Spend:
        remaining = rollup.spend.usage
        children = self._named_in(rollup.message, rollup.spend.card.cwd) or self._inferred(rollup)
        for child in children + self._in_the_background(rollup):
            child_usage = self._unclaimed.get(child, Usage())
            self._unclaimed[child] = child_usage.minus(remaining)
            remaining = remaining.minus(child_usage)
        return rollup.spend._replace(usage=remaining)

    def _named_in(self, message: Message, cwd: str) -> list[Card]:
        cards = [self._listing.locate(path, cwd) for path in message.result.session_files]
        subagents = map(self._subagents.described_by, message.all(SubagentNote))
        cards += [subagent.card for subagent in subagents if subagent]
        return list(dict.fromkeys(filter(None, cards)))

    def _inferred(self, rollup: _Rollup) -> list[Card]:
        """Guess the children: those that spent exactly this much, or else those started while an agent tool ran."""
        parent, _, ended, usage, *_ = rollup.spend
        subagents = [child.card for child in self._subagents.children_of(parent.path) if child.card in self._unclaimed]
        earlier = [card for card in self._by_parent[parent.path] if _written(card) <= (ended or 0)]
        children = list(dict.fromkeys(filter(None, subagents + earlier)))
        # A child's file need not name its parent, but then it must have begun and ended during the call.
        started = self._started_between(rollup.called_at, ended)
        within = [card for card in started if card.last_active <= (ended or 0) and card != parent]
        if rollup.message.result.session_files:  # The result names its children, and they are gone or were renamed.
            children = []
        own = [card for card in children if card in started]
        for guess in (*([card] for card in children + within), own, within):
            if total(self._unclaimed[card] for card in guess).equals(usage):
                return guess
        return own if _is_an_agent_tool(rollup) else []

    def _in_the_background(self, rollup: _Rollup) -> list[Card]:
        """@tintinweb/pi-subagents adds what any of its children has spent so far to the next result of its tools."""
        children = self._by_parent[rollup.spend.card.path] if _is_an_agent_tool(rollup) else []
        return [card for card in children if card.is_subagent and _written(card) <= (rollup.spend.time or 0)]

    def _started_between(self, start: float | None, end: float | None) -> list[Card]:
        if start is None or end is None:
            return []
        cards = self._oldest_first
        return cards[bisect_left(cards, start, key=_written) : bisect_right(cards, end, key=_written)]


def _written(card: Card) -> float:
    return card.written or 0


def _is_an_agent_tool(rollup: _Rollup) -> bool:
    return "agent" in rollup.message.result.tool.lower()
