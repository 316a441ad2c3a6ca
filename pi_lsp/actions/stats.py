"""Tokens, cost and tool times, of a session or of the whole store."""

from typing import Annotated, NamedTuple

from pi_lsp.actions.caller import Caller
from pi_lsp.actions.fields import about
from pi_lsp.actions.operation import TURNS_HELP, Operation, Option, OptionalSessionName
from pi_lsp.core.address import chosen_turns
from pi_lsp.core.session import Session
from pi_lsp.core.usage import Usage, total
from pi_lsp.core.values import Json
from pi_lsp.family.spending import spending
from pi_lsp.family.tree import Family
from pi_lsp.store.store import Store
from pi_lsp.views import cost, words
from pi_lsp.views.document import Block, Document, line


class Given(NamedTuple):
    session: OptionalSessionName = ""
    turns: Annotated[str, Option(TURNS_HELP, lsp="turns")] = ""


class FamilyTotal(NamedTuple):
    sessions: int
    usage: Usage


class SessionStats(NamedTuple):
    """Over every branch, as Pi counts."""

    session: Session
    part: str
    cost: cost.SessionCost
    family: FamilyTotal

    @property
    def usage(self) -> Usage:
        return total(usage for _, usage in self.cost.by_turn)

    def document(self) -> Document:
        blocks: list[Block] = [cost.totals(self.usage)]
        sessions, usage = self.family
        if sessions > 1:
            blocks.append(line(f"Its family of {sessions} sessions: {usage.tokens:,} tokens · {words.cost(usage)}"))
        blocks += cost.session_cost_blocks(self.session, self.cost)
        subject = f"{self.session.id}:{self.part}" if self.part else self.session.id
        return Document(blocks, f"Cost of {subject}", self.session.ref(), words.of("Cost", self.part))

    def data(self) -> Json:
        turns = [
            {"turn": turn.name, "entry": self.session.ref(turn.first).address, **_amounts(usage)}
            for turn, usage in self.cost.by_turn
        ]
        return {
            **about(self.session),
            **_amounts(self.usage),
            "turns": turns,
            "models": _listed("model", self.cost.by_model),
            "tools": [use._asdict() for use in self.cost.tools],
            "context": [size.tokens for size in self.cost.context_sizes],
            "family": {"sessions": self.family.sessions, **_amounts(self.family.usage)},
        }


class StoreStats(NamedTuple):
    sessions: int
    cost: cost.StoreCost

    def document(self) -> Document:
        return cost.store_cost_document(self.sessions, self.cost)

    def data(self) -> Json:
        return {
            "sessions": self.sessions,
            **_amounts(total(self.cost.by_day.values())),
            "projects": _listed("project", self.cost.by_project),
            "models": _listed("model", self.cost.by_model),
            "days": _listed("day", self.cost.by_day),
        }


def run(caller: Caller, given: Given) -> SessionStats | StoreStats:
    if not given.session:
        listing = caller.store.listing()
        stats = StoreStats(len(listing.sessions), cost.store_cost(spending(caller.store, listing, listing.files)))
        caller.warnings += listing.warnings()
        return stats
    session, part = caller.open(given.session)
    part = given.turns or part
    own = cost.session_cost(session, chosen_turns(session, part, all_branches=True))
    return SessionStats(session, part, own, _family_total(caller.store, session))


def _family_total(store: Store, session: Session) -> FamilyTotal:
    card, listing = store.card(session.path), store.listing()
    if card is None:
        return FamilyTotal(0, Usage())
    family = Family(store, listing)
    cards = {member.card for _, member in family.whole_tree(family.member(card)) if member.card}
    return FamilyTotal(len(cards), total(spend.usage for spend in spending(store, listing, cards | {card})))


def _amounts(usage: Usage) -> Json:
    return {
        "cost": usage.cost,
        "tokens": usage.tokens,
        "input": usage.input,
        "output": usage.output,
        "cacheRead": usage.cache_read,
        "cacheWrite": usage.cache_write,
        "unpricedTokens": usage.unpriced,
    }


def _listed(key: str, groups: cost.Groups) -> list[Json]:
    return [{key: name, **_amounts(usage)} for name, usage in groups.items()]


OPERATION = Operation(Given, run)
