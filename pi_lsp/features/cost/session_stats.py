"""Report the tokens, cost and tool times of one session."""

from typing import NamedTuple

from pi_lsp.base.period import Period
from pi_lsp.base.values import Json
from pi_lsp.document import words
from pi_lsp.document.blocks import Block, Document, line
from pi_lsp.errors import UsageError
from pi_lsp.family.spending import spending
from pi_lsp.family.tree import Family
from pi_lsp.features.cost import session_view, tables
from pi_lsp.features.cost.grouping import Grouping, branches_of
from pi_lsp.features.cost.lost_cache import LostCache, lost_cache
from pi_lsp.features.cost.params import StatsParams
from pi_lsp.features.cost.rows import Breakdown, breakdown_of, groups_data, parse_keys
from pi_lsp.operation import filters
from pi_lsp.operation.caller import Caller
from pi_lsp.operation.fields import session_fields, usage_data
from pi_lsp.search.index import read_index
from pi_lsp.search.usage_records import IndexedUsage
from pi_lsp.session import Session, Usage
from pi_lsp.session.address import chosen_turns
from pi_lsp.session.usage import total
from pi_lsp.store import Card, Listing, Store


class SessionStats(NamedTuple):
    """The result of `stats` for one session. Like Pi, it counts every branch. `period` is text for the title."""

    session: Session
    part: str
    cost: session_view.SessionCost
    lost: LostCache
    breakdown: Breakdown
    period: str
    family_size: int = 0
    family_usage: Usage = Usage()

    @property
    def usage(self) -> Usage:
        return total(usage for _, usage in self.cost.by_turn)

    def document(self) -> Document:
        blocks: list[Block] = [*tables.totals(self.usage, self.cost.spends)]
        spent = f"{self.family_usage.tokens:,} tokens · {words.cost(self.family_usage)}"
        if self.family_size > 1:
            blocks.append(line(f"Its family of {self.family_size} sessions: {spent}"))
        elif self.family_usage.tokens > self.usage.tokens and not self.part:
            blocks.append(line(f"With its subagents, whose logs are missing: {spent}"))
        if self.breakdown.keys:
            blocks += self.breakdown.blocks()
        else:
            blocks += session_view.session_cost_blocks(self.session, self.cost, self.lost)
        subject = f"{self.session.id}:{self.part}" if self.part else self.session.id
        title = words.spaced(f"Cost of {subject}", self.period)
        return Document(blocks, title, self.session.ref(), words.title_with_part("Cost", self.part))

    def data(self) -> Json:
        turns = [
            {"turn": turn.name, "entry": self.session.ref(turn.first).address, **usage_data(usage)}
            for turn, usage in self.cost.by_turn
        ]
        return {
            **session_fields(self.session),
            **usage_data(self.usage),
            "turns": turns,
            "models": groups_data("model", self.cost.by_model),
            "tools": [use._asdict() for use in self.cost.tools],
            "context": list(self.cost.context_sizes.values()),
            "lostCache": self.lost.data(),
            "family": {"sessions": self.family_size, **usage_data(self.family_usage)},
            **self.breakdown.data(),
        }


def session_stats(caller: Caller, params: StatsParams) -> SessionStats:
    if params.cwd:
        raise UsageError("A folder chooses among sessions, and one is named.", "Drop the session or the folder.")
    if params.agent:
        raise UsageError("An agent chooses among sessions, and one is named.", "Drop the session or the agent.")
    if params.branch:
        raise UsageError("A branch chooses among sessions, and one is named.", "Drop the session or the branch.")
    keys = parse_keys(params.by)
    period = filters.filters_in(caller.store, params).period
    named_period = filters.describe_filters(params._replace(source=""))
    session, part = caller.open(params.session)
    part = params.turns or part
    store = caller.store
    saved = store.card(session.path)
    card = saved or Card(session.path, (0, 0, 0), session.id)  # An editor's buffer need not be on disk.
    turns = chosen_turns(session, part, all_branches=True)
    cost = session_view.session_cost(store.prices, card, session, turns, period)
    lost = lost_cache(store.prices, cost.spends)
    if saved is None:
        return SessionStats(session, part, cost, lost, Breakdown(keys, {}, {}), named_period)
    listing = store.listing()
    grouping = Grouping(listing.project_of, branches_of(store, [card]) if "branch" in keys else {})
    breakdown = breakdown_of(listing, grouping, keys, cost.spends, [], period)
    size, usage = _family_total(store, listing, card, period)
    return SessionStats(session, part, cost, lost, breakdown, named_period, family_size=size, family_usage=usage)


def _family_total(store: Store, listing: Listing, card: Card, period: Period) -> tuple[int, Usage]:
    """Return the number of sessions in the card's family, and their combined usage."""
    family = Family(store, listing)
    cards = {member.card for _, member in family.whole_tree(family.member(card)) if member.card}
    with read_index(store.cache_dir) as index:
        spends = spending(store, listing, cards | {card}, IndexedUsage(index, period))
        return len(cards), total(spend.usage for spend in spends if period.contains(spend.time))
