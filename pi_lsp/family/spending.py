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
from pi_lsp.session.format import SkimmedMessage
from pi_lsp.session.usage import SPENDING_KINDS, total
from pi_lsp.store import Card, Listing, Store

ROLLUP_KINDS = (Kind.RESULT, Kind.USAGE)

Records = Callable[[Card, bool], Iterable[SkimmedMessage]]
"""This returns a file's usage records. The flag says that the file has no relatives, so records may be summed."""


class Spend(NamedTuple):
    """A spend is an amount of usage, attributed to one session, model and time."""

    card: Card
    model: str
    time: float | None
    usage: Usage


class _Rollup(NamedTuple):
    """A rollup is usage that belongs to no reply, so it may repeat what a subagent's own file holds."""

    spend: Spend
    message: Message
    called_at: float | None


def spending(store: Store, listing: Listing, files: Iterable[Card], records: Records) -> Iterator[Spend]:
    lineages = lineages_of(listing)
    owners = OriginalOwners(lineages)
    totals: defaultdict[Card, Usage] = defaultdict(Usage)
    rollups = []
    for card in lineages.ancestors_first(files):
        session = listing.original(card)
        last_reply_time = None
        own_usage = []
        for (entry_id, message), usage in records_with_usage(records(card, lineages.is_alone(card))):
            if owners.claim(card, EntryIdentity(entry_id, message.time)):
                own_usage.append(usage)
                spend = Spend(session, message.model, message.time, usage)
                if message.kind in ROLLUP_KINDS and card.agent == PI.name:  # Only Pi's extensions repeat usage.
                    rollups.append(_Rollup(spend, message, last_reply_time))
                else:
                    yield spend
            if message.kind is Kind.ASSISTANT:
                last_reply_time = message.time
        totals[session] = totals[session].plus(total(own_usage))
    if rollups:
        remainders = map(_ChildUsage(store, listing, dict(totals)).subtract_from, rollups)
        yield from (spend for spend in remainders if any(spend.usage))


def records_with_usage(records: Iterable[SkimmedMessage]) -> Iterator[tuple[SkimmedMessage, Usage]]:
    for record in records:
        if record.entry_id and record.message.kind in SPENDING_KINDS and record.message.usage is not None:
            yield record, record.message.usage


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
        parent, _, ended, usage = rollup.spend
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
