"""The `stats` operation reports tokens, cost and tool times, for one session or for many."""

from typing import Annotated, NamedTuple

from pi_lsp.base.period import Period
from pi_lsp.base.values import Json
from pi_lsp.document import words
from pi_lsp.document.blocks import Block, Document, line
from pi_lsp.errors import UsageError
from pi_lsp.family.spending import Spend, spending
from pi_lsp.features.cost import session_view
from pi_lsp.features.cost.rows import Breakdown, breakdown_of, groups_data, parse_keys, usage_data
from pi_lsp.features.cost.store_stats import StoreStats, store_stats
from pi_lsp.features.cost.store_view import KEYS
from pi_lsp.operation import filters
from pi_lsp.operation.caller import Caller
from pi_lsp.operation.fields import session_fields
from pi_lsp.operation.filters import AgentName, Folder, Since, Source, Until
from pi_lsp.operation.operation import TURNS_HELP, Operation, Option, OptionalSessionName
from pi_lsp.search.index import read_index
from pi_lsp.search.usage_records import IndexedUsage
from pi_lsp.session import Session, Usage
from pi_lsp.session.address import chosen_turns
from pi_lsp.session.usage import total
from pi_lsp.store import Card, Listing, Store

_BY = Option(f"a row for each {', '.join(KEYS[:-1])} or {KEYS[-1]}; several with commas", "--by KEY,…", "by", "by")


class StatsParams(NamedTuple):
    """The parameters of `stats`."""

    session: OptionalSessionName = ""
    turns: Annotated[str, Option(TURNS_HELP, tool="turns turn", lsp="turns")] = ""
    since: Since = ""
    until: Until = ""
    cwd: Folder = ""
    source: Source = ""
    agent: AgentName = ""
    by: Annotated[str, _BY] = ""


class SessionStats(NamedTuple):
    """The result of `stats` for one session. Like Pi, it counts every branch. `period` is text for the title."""

    session: Session
    part: str
    cost: session_view.SessionCost
    breakdown: Breakdown
    period: str
    family_size: int = 0
    family_usage: Usage = Usage()

    @property
    def usage(self) -> Usage:
        return total(usage for _, usage in self.cost.by_turn)

    def document(self) -> Document:
        blocks: list[Block] = [session_view.totals(self.usage)]
        if self.family_size > 1:
            spent = f"{self.family_usage.tokens:,} tokens · {words.cost(self.family_usage)}"
            blocks.append(line(f"Its family of {self.family_size} sessions: {spent}"))
        if self.breakdown.keys:
            blocks += self.breakdown.blocks()
        else:
            blocks += session_view.session_cost_blocks(self.session, self.cost)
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
            "context": [size.tokens for size in self.cost.context_sizes],
            "family": {"sessions": self.family_size, **usage_data(self.family_usage)},
            **self.breakdown.data(),
        }


def run(caller: Caller, params: StatsParams) -> SessionStats | StoreStats:
    return _session_stats(caller, params) if params.session else store_stats(caller, params, params.by)


def _session_stats(caller: Caller, params: StatsParams) -> SessionStats:
    if params.cwd:
        raise UsageError("A folder chooses among sessions, and one is named.", "Drop the session or the folder.")
    if params.agent:
        raise UsageError("An agent chooses among sessions, and one is named.", "Drop the session or the agent.")
    keys = parse_keys(params.by)
    period = filters.filters_in(caller.store, params).period
    named_period = filters.describe_filters(params._replace(source=""))
    session, part = caller.open(params.session)
    part = params.turns or part
    cost = session_view.session_cost(session, chosen_turns(session, part, all_branches=True), period)
    card = caller.store.card(session.path)
    listing = caller.store.listing()
    if card is None:
        return SessionStats(session, part, cost, Breakdown(keys, [], {}), named_period)
    spends = [Spend(card, message.model, message.time, message.usage) for message in cost.spending if message.usage]
    size, usage = _family_total(caller.store, listing, card, period)
    breakdown = breakdown_of(listing, keys, spends, [], period)
    return SessionStats(session, part, cost, breakdown, named_period, family_size=size, family_usage=usage)


def _family_total(store: Store, listing: Listing, card: Card, period: Period) -> tuple[int, Usage]:
    """Return the number of sessions in the card's family, and their combined usage."""
    from pi_lsp.family.tree import Family  # Totals for the whole store do not need this module.

    family = Family(store, listing)
    cards = {member.card for _, member in family.whole_tree(family.member(card)) if member.card}
    with read_index(store.cache_dir) as index:
        spends = spending(store, listing, cards | {card}, IndexedUsage(index, period))
        return len(cards), total(spend.usage for spend in spends if period.contains(spend.time))


OPERATION = Operation(StatsParams, run)
