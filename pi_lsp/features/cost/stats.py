"""Tokens, cost and tool times, of a session or of many."""

from typing import Annotated, NamedTuple

from pi_lsp.base.period import Period
from pi_lsp.base.values import Json
from pi_lsp.document import words
from pi_lsp.document.blocks import Block, Document, line
from pi_lsp.errors import UsageError
from pi_lsp.family.spending import Spend, spending
from pi_lsp.features.cost import session_view
from pi_lsp.features.cost.rows import Breakdown, amounts, breakdown_of, keys_in, listed
from pi_lsp.features.cost.store_stats import StoreStats, store_stats
from pi_lsp.features.cost.store_view import KEYS
from pi_lsp.operation import filters
from pi_lsp.operation.caller import Caller
from pi_lsp.operation.fields import about
from pi_lsp.operation.filters import AgentName, Folder, Since, Source, Until
from pi_lsp.operation.operation import TURNS_HELP, Operation, Option, OptionalSessionName
from pi_lsp.search.index import read_index
from pi_lsp.search.usage_records import IndexedUsage
from pi_lsp.session.address import chosen_turns
from pi_lsp.session.session import Session
from pi_lsp.session.usage import Usage, total
from pi_lsp.store.cards import Card
from pi_lsp.store.listing import Listing
from pi_lsp.store.store import Store

_BY = Option(f"a row for each {', '.join(KEYS[:-1])} or {KEYS[-1]}; several with commas", "--by KEY,…", "by", "by")


class StatsParams(NamedTuple):
    session: OptionalSessionName = ""
    turns: Annotated[str, Option(TURNS_HELP, tool="turns turn", lsp="turns")] = ""
    since: Since = ""
    until: Until = ""
    cwd: Folder = ""
    source: Source = ""
    agent: AgentName = ""
    by: Annotated[str, _BY] = ""


class FamilyTotal(NamedTuple):
    sessions: int
    usage: Usage


class SessionStats(NamedTuple):
    """Over every branch, as Pi counts."""

    session: Session
    part: str
    cost: session_view.SessionCost
    family: FamilyTotal
    breakdown: Breakdown
    period: str
    """In words."""

    @property
    def usage(self) -> Usage:
        return total(usage for _, usage in self.cost.by_turn)

    def document(self) -> Document:
        blocks: list[Block] = [session_view.totals(self.usage)]
        sessions, usage = self.family
        if sessions > 1:
            blocks.append(line(f"Its family of {sessions} sessions: {usage.tokens:,} tokens · {words.cost(usage)}"))
        blocks += (
            self.breakdown.blocks()
            if self.breakdown.keys
            else session_view.session_cost_blocks(self.session, self.cost)
        )
        subject = f"{self.session.id}:{self.part}" if self.part else self.session.id
        return Document(
            blocks, words.spaced(f"Cost of {subject}", self.period), self.session.ref(), words.of("Cost", self.part)
        )

    def data(self) -> Json:
        turns = [
            {"turn": turn.name, "entry": self.session.ref(turn.first).address, **amounts(usage)}
            for turn, usage in self.cost.by_turn
        ]
        return {
            **about(self.session),
            **amounts(self.usage),
            "turns": turns,
            "models": listed("model", self.cost.by_model),
            "tools": [use._asdict() for use in self.cost.tools],
            "context": [size.tokens for size in self.cost.context_sizes],
            "family": {"sessions": self.family.sessions, **amounts(self.family.usage)},
            **self.breakdown.data(),
        }


def run(caller: Caller, params: StatsParams) -> SessionStats | StoreStats:
    return _of_a_session(caller, params) if params.session else store_stats(caller, params, params.by)


def _of_a_session(caller: Caller, params: StatsParams) -> SessionStats:
    if params.cwd:
        raise UsageError("A folder chooses among sessions, and one is named.", "Drop the session or the folder.")
    if params.agent:
        raise UsageError("An agent chooses among sessions, and one is named.", "Drop the session or the agent.")
    keys, period = keys_in(params.by), filters.filters_in(caller.store, params).period
    named_period = filters.in_words(params._replace(source=""))
    session, part = caller.open(params.session)
    part = params.turns or part
    own = session_view.session_cost(session, chosen_turns(session, part, all_branches=True), period)
    card, listing = caller.store.card(session.path), caller.store.listing()
    if card is None:
        return SessionStats(session, part, own, FamilyTotal(0, Usage()), Breakdown(keys, [], {}), named_period)
    spends = [Spend(card, message.model, message.time, message.usage) for message in own.spending if message.usage]
    family = _family_total(caller.store, listing, card, period)
    return SessionStats(session, part, own, family, breakdown_of(listing, keys, spends, [], period), named_period)


def _family_total(store: Store, listing: Listing, card: Card, period: Period) -> FamilyTotal:
    from pi_lsp.family.tree import Family  # totals of the store need none of it

    family = Family(store, listing)
    cards = {member.card for _, member in family.whole_tree(family.member(card)) if member.card}
    with read_index(store.cache_dir) as index:
        spends = spending(store, listing, cards | {card}, IndexedUsage(index, period))
        return FamilyTotal(len(cards), total(spend.usage for spend in spends if period.holds(spend.time)))


OPERATION = Operation(StatsParams, run)
