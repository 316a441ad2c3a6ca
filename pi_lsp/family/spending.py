"""What sessions spent. Nothing counts twice: neither what a fork copied, nor a subagent's usage on its parent."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from pi_lsp.family.copies import EntryIdentity, OriginalOwners, lineages_of
from pi_lsp.family.subagents import Subagents
from pi_lsp.session.delegation import SubagentNote
from pi_lsp.session.entry import Kind
from pi_lsp.session.format import SkimmedMessage
from pi_lsp.session.message import Message
from pi_lsp.session.usage import SPENDING_KINDS, Usage, total
from pi_lsp.store.cards import Card
from pi_lsp.store.listing import Listing
from pi_lsp.store.store import Store

ROLLUP_KINDS = (Kind.RESULT, Kind.USAGE)

Records = Callable[[Card, bool], Iterable[SkimmedMessage]]
"""Those of a file that spent something. If it is told that none is a copy or has one, it may add several up."""


class Spend(NamedTuple):
    card: Card
    model: str
    time: float | None
    usage: Usage


class _Rollup(NamedTuple):
    """Usage that belongs to no reply, and so may repeat what a subagent's own file holds."""

    spend: Spend
    message: Message
    called_at: float | None


def spending(store: Store, listing: Listing, files: Iterable[Card], records: Records) -> Iterator[Spend]:
    lineages = lineages_of(listing)
    holders = OriginalOwners(lineages)
    totals: defaultdict[Card, Usage] = defaultdict(Usage)
    rollups = []
    for card in lineages.seniors_first(files):
        session, last_reply = listing.original(card), None
        own = []
        for (entry_id, message), usage in spent_in(records(card, lineages.is_alone(card))):
            if holders.claim(card, EntryIdentity(entry_id, message.time)):
                own.append(usage)
                spend = Spend(session, message.model, message.time, usage)
                if message.kind in ROLLUP_KINDS:
                    rollups.append(_Rollup(spend, message, last_reply))
                else:
                    yield spend
            if message.kind is Kind.ASSISTANT:
                last_reply = message.time
        totals[session] = totals[session].plus(total(own))
    if rollups:
        remainders = map(_Children(store, listing, dict(totals)).without_their_share, rollups)
        yield from (spend for spend in remainders if any(spend.usage))


def spent_in(records: Iterable[SkimmedMessage]) -> Iterator[tuple[SkimmedMessage, Usage]]:
    """The records whose usage counts towards a file's cost, each with that usage."""
    for record in records:
        if record.entry_id and record.message.kind in SPENDING_KINDS and record.message.usage is not None:
            yield record, record.message.usage


class _Children:
    """A child's own file counts, because it names the models. Its parent keeps only what no counted file holds."""

    def __init__(self, store: Store, listing: Listing, totals: dict[Card, Usage]) -> None:
        self._listing = listing
        self._subagents = Subagents(store, listing)
        self._unclaimed = totals
        self._by_parent: defaultdict[str, list[Card]] = defaultdict(list)
        for card in totals:
            if parent := listing.parent(card):
                self._by_parent[parent.path].append(card)

    def without_their_share(self, rollup: _Rollup) -> Spend:
        left = rollup.spend.usage
        for child in self._named_in(rollup.message, rollup.spend.card.cwd) or self._inferred(rollup):
            theirs = self._unclaimed.get(child, Usage())
            left, self._unclaimed[child] = left.beyond(theirs), theirs.beyond(left)
        return rollup.spend._replace(usage=left)

    def _named_in(self, message: Message, cwd: str) -> list[Card]:
        cards = [self._listing.locate(path, cwd) for path in message.result.session_files]
        subagents = map(self._subagents.described_by, message.all(SubagentNote))
        cards += [subagent.card for subagent in subagents if subagent]
        return list(dict.fromkeys(filter(None, cards)))

    def _inferred(self, rollup: _Rollup) -> list[Card]:
        """A child that spent the very same; else, for a tool that runs agents, those started while it ran."""
        parent, _, ended, usage = rollup.spend
        if rollup.message.result.session_files:
            return []  # it names its children, and they are gone
        subagents = [one.card for one in self._subagents.children_of(parent.path) if one.card in self._unclaimed]
        earlier = [card for card in self._by_parent[parent.path] if (card.created or 0) <= (ended or 0)]
        children = list(dict.fromkeys(filter(None, subagents + earlier)))
        if same := [card for card in children if self._unclaimed[card].equals(usage)]:
            return same[:1]
        if "agent" not in rollup.message.result.tool.lower():
            return []
        return [card for card in children if (rollup.called_at or 0) <= (card.created or 0) <= (ended or 0)]
