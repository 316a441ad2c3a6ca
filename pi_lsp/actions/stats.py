"""Tokens, cost and tool times, of a session or of many."""

from collections.abc import Iterable, Iterator
from typing import Annotated, NamedTuple

from pi_lsp.actions import filters
from pi_lsp.actions.caller import Caller
from pi_lsp.actions.fields import about, time_or_null
from pi_lsp.actions.filters import Folder, Since, Source, Until
from pi_lsp.actions.operation import TURNS_HELP, Operation, Option, OptionalSessionName
from pi_lsp.core.address import chosen_turns
from pi_lsp.core.period import ALL_TIME, Period
from pi_lsp.core.session import Session
from pi_lsp.core.usage import Usage, total
from pi_lsp.core.values import Json
from pi_lsp.errors import UsageError
from pi_lsp.family.names import shortest_name
from pi_lsp.family.spending import Spend, spending
from pi_lsp.family.titles import card_title, own_prompts
from pi_lsp.search.charges import IndexedCharges
from pi_lsp.search.index import read_index
from pi_lsp.store.cards import Card
from pi_lsp.store.listing import Listing
from pi_lsp.store.store import Store
from pi_lsp.views import choices, cost, store_cost, words
from pi_lsp.views.document import Block, Box, Document, buttons, line
from pi_lsp.views.store_cost import KEYS, Ledger, Row, SessionFacts

_BY = Option(f"a row for each {', '.join(KEYS[:-1])} or {KEYS[-1]}; several with commas", "--by KEY,…", "by", "by")
_COST_DIGITS = 10  # later ones depend on the order of adding, which the index changes
_OF_A_PERIOD = ["project", "session"]
_PERIODS = {"Today": "today", "7 days": "7d", "30 days": "30d", "All time": ""}


class Given(NamedTuple):
    session: OptionalSessionName = ""
    turns: Annotated[str, Option(TURNS_HELP, tool="turns turn", lsp="turns")] = ""
    since: Since = ""
    until: Until = ""
    cwd: Folder = ""
    source: Source = ""
    by: Annotated[str, _BY] = ""


class FamilyTotal(NamedTuple):
    sessions: int
    usage: Usage


class Breakdown(NamedTuple):
    keys: list[str]
    rows: list[Row]
    facts: dict[Card, SessionFacts]

    def blocks(self) -> Iterator[Block]:
        return store_cost.row_blocks(*self)

    def data(self) -> Json:
        return {"rows": list(map(self._row_data, self.rows))} if self.keys else {}

    def _row_data(self, row: Row) -> Json:
        data: Json = {}
        for key, name in zip(self.keys, row.names, strict=True):
            if isinstance(name, Card):
                _, title, prompts, last_active = self.facts[name]
                data |= {"session": name.id, "path": name.path, "cwd": name.cwd, "title": words.gist(title, 80)}
                data |= {"prompts": prompts, "lastActive": time_or_null(last_active)}
            else:
                data[key] = name
        return data | _amounts(row.usage)


class SessionStats(NamedTuple):
    """Over every branch, as Pi counts."""

    session: Session
    part: str
    cost: cost.SessionCost
    family: FamilyTotal
    breakdown: Breakdown

    @property
    def usage(self) -> Usage:
        return total(usage for _, usage in self.cost.by_turn)

    def document(self) -> Document:
        blocks: list[Block] = [cost.totals(self.usage)]
        sessions, usage = self.family
        if sessions > 1:
            blocks.append(line(f"Its family of {sessions} sessions: {usage.tokens:,} tokens · {words.cost(usage)}"))
        blocks += self.breakdown.blocks() if self.breakdown.keys else cost.session_cost_blocks(self.session, self.cost)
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
            **self.breakdown.data(),
        }


class StoreStats(NamedTuple):
    given: Given
    sessions: int
    ledger: Ledger
    breakdown: Breakdown
    project_folder: str

    def document(self) -> Document:
        blocks: list[Block] = [self._other_filters(), cost.totals(self.ledger.total)]
        narrowed = filters.in_words(self.given)
        if narrowed and not self.sessions:
            blocks.append(line("No session matches. Widen the period, or drop a filter."))
        else:
            blocks.append(line("What forks copied is counted once."))
        if not self.breakdown.keys:
            blocks += store_cost.overview(self.ledger)
        elif not self.given.by:
            blocks += store_cost.days_chart(self.ledger.by("day"))
        title = words.spaced(f"Cost of {words.count(self.sessions, 'session')}", narrowed)
        return Document([*blocks, *self.breakdown.blocks()], title)

    def data(self) -> Json:
        return {
            "sessions": self.sessions,
            **_amounts(self.ledger.total),
            "projects": _listed("project", self.ledger.by("project")),
            "models": _listed("model", self.ledger.by("model")),
            "days": _listed("day", self.ledger.by("day")),
            **self.breakdown.data(),
        }

    def _other_filters(self) -> Box:
        _, _, since, until, cwd, *_ = self.given
        periods = [(name, start) for name, start in _PERIODS.items() if (start, "") != (since, until)]
        offered = [choices.view(name, "stats", since=start, cwd=cwd) for name, start in periods]
        name, folder = ("All projects", "") if cwd else ("This project", self.project_folder)
        return buttons(*offered, choices.view(name, "stats", folder, since=since, until=until, cwd=folder))


def run(caller: Caller, given: Given) -> SessionStats | StoreStats:
    return _of_a_session(caller, given) if given.session else _of_many(caller, given)


def _of_many(caller: Caller, given: Given) -> StoreStats:
    store, narrowed = caller.store, filters.filters_in(given)
    listing, period = store.listing(), narrowed.period
    keys = _keys_in(given.by) or (_OF_A_PERIOD if period.is_bounded else [])
    placed = {card.path for card in narrowed.by_place(listing, listing.sessions)}
    with read_index(store.cache_dir) as index:
        # Of every file: what a fork copied from a session elsewhere was not spent here.
        everything = spending(store, listing, listing.files, IndexedCharges(index, period))
        spends = [spend for spend in everything if spend.card.path in placed and period.holds(spend.time)]
        caller.unindexed_bytes = index.backlog(listing.files)
    spenders = {spend.card.path for spend in spends}
    idle = [card for card in narrowed.sessions(listing) if card.path not in spenders]
    breakdown = _breakdown(listing, keys, spends, idle, period)
    caller.warnings += listing.warnings()
    return StoreStats(given, len(spenders) + len(idle), Ledger(spends), breakdown, store.folders[0])


def _of_a_session(caller: Caller, given: Given) -> SessionStats:
    if given.cwd:
        raise UsageError("A folder chooses among sessions, and one is named.", "Drop the session or the folder.")
    keys, period = _keys_in(given.by), filters.filters_in(given).period
    session, part = caller.open(given.session)
    part = given.turns or part
    own = cost.session_cost(session, chosen_turns(session, part, all_branches=True), period)
    card, listing = caller.store.card(session.path), caller.store.listing()
    if card is None:
        return SessionStats(session, part, own, FamilyTotal(0, Usage()), Breakdown(keys, [], {}))
    spends = [Spend(card, message.model, message.time, message.usage) for message in own.spending if message.usage]
    family = _family_total(caller.store, listing, card, period)
    return SessionStats(session, part, own, family, _breakdown(listing, keys, spends, [], period))


def _keys_in(text: str) -> list[str]:
    keys = list(dict.fromkeys(text.replace(",", " ").split()))
    for key in keys:
        if key not in KEYS:
            raise UsageError(f"Costs cannot be listed by '{key}'.", f"Use one or more of: {','.join(KEYS)}.")
    return keys


def _breakdown(
    listing: Listing, keys: list[str], spends: list[Spend], idle: Iterable[Card], period: Period
) -> Breakdown:
    """A session in which nothing was paid for still has its row."""
    if "session" not in keys:
        return Breakdown(keys, Ledger(spends).rows(keys) if keys else [], {})
    last_spent = {spend.card: spend.time for spend in sorted(spends, key=lambda spend: spend.time or 0)}
    facts = {card: _facts(listing, card, period, last_spent.get(card)) for card in (*last_spent, *idle)}
    nothing = [Spend(card, "", one.last_active, Usage()) for card, one in facts.items() if card not in last_spent]
    return Breakdown(keys, Ledger([*spends, *nothing]).rows(keys), facts)


def _facts(listing: Listing, card: Card, period: Period, last_spent: float | None) -> SessionFacts:
    times = [prompt.time for prompt in own_prompts(listing, card) if period.holds(prompt.time)]
    last_active = card.last_active
    if not period.holds(last_active):
        last_active = max(filter(None, (*times, last_spent)), default=last_active)
    return SessionFacts(shortest_name(listing, card), card_title(listing, card), len(times), last_active)


def _family_total(store: Store, listing: Listing, card: Card, period: Period = ALL_TIME) -> FamilyTotal:
    from pi_lsp.family.tree import Family  # totals of the store need none of it

    family = Family(store, listing)
    cards = {member.card for _, member in family.whole_tree(family.member(card)) if member.card}
    with read_index(store.cache_dir) as index:
        spends = spending(store, listing, cards | {card}, IndexedCharges(index, period))
        return FamilyTotal(len(cards), total(spend.usage for spend in spends if period.holds(spend.time)))


def _amounts(usage: Usage) -> Json:
    return {
        "cost": round(usage.cost, _COST_DIGITS),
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
