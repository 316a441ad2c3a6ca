"""Adds up what sessions spent, without counting a fork's copies or a subagent's usage in its parent twice."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from pi_lsp.family.copies import EntryIdentity, OriginalOwners, lineages_of
from pi_lsp.family.subagents import Subagents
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
                if message.kind in ROLLUP_KINDS:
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
        self._by_parent: defaultdict[str, list[Card]] = defaultdict(list)
        for card in totals:
            if parent := listing.parent(card):
                self._by_parent[parent.path].append(card)

    def subtract_from(self, rollup: _Rollup) -> Spend:
        remaining = rollup.spend.usage
        for child in self._named_in(rollup.message, rollup.spend.card.cwd) or self._inferred(rollup):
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
        """Guess the children: one that spent exactly this much, or else those started while an agent tool ran."""
        parent, _, ended, usage = rollup.spend
        if rollup.message.result.session_files:
            return []  # The result names its children, but their files are gone.
        subagents = [child.card for child in self._subagents.children_of(parent.path) if child.card in self._unclaimed]
        earlier = [card for card in self._by_parent[parent.path] if (card.created or 0) <= (ended or 0)]
        children = list(dict.fromkeys(filter(None, subagents + earlier)))
        if same := [card for card in children if self._unclaimed[card].equals(usage)]:
            return same[:1]
        if "agent" not in rollup.message.result.tool.lower():
            return []
        return [card for card in children if (rollup.called_at or 0) <= (card.created or 0) <= (ended or 0)]
