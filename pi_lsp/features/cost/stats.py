"""The `stats` operation reports tokens, cost and tool times, for one session or for many."""

import time
from collections.abc import Iterable, Iterator
from functools import partial
from typing import Annotated, NamedTuple

from pi_lsp.audience import worded
from pi_lsp.base.period import Period
from pi_lsp.base.values import Json
from pi_lsp.document import choices, words
from pi_lsp.document.blocks import Block, Box, Document, Faint, Line, Role, Span, Strong, line
from pi_lsp.errors import UsageError
from pi_lsp.family.spending import Spend, spending
from pi_lsp.family.titles import own_prompts
from pi_lsp.features.cost import session_view, tables, top_sessions
from pi_lsp.features.cost.grouping import KEYS, Branches, Grouping
from pi_lsp.features.cost.lost_cache import LostCache, lost_cache
from pi_lsp.features.cost.period_chart import period_chart
from pi_lsp.features.cost.rows import Breakdown, breakdown_of, groups_data, parse_keys
from pi_lsp.operation import filters
from pi_lsp.operation.caller import Caller
from pi_lsp.operation.fields import session_fields, usage_data
from pi_lsp.operation.filters import AgentName, BranchName, Folder, Since, Source, Until
from pi_lsp.operation.operation import TURNS_HELP, Operation, Option, OptionalSessionName
from pi_lsp.search.index import read_index
from pi_lsp.search.usage_records import IndexedUsage
from pi_lsp.session import Session, Usage
from pi_lsp.session.address import chosen_turns
from pi_lsp.session.usage import total
from pi_lsp.store import Card, Listing, Store
from pi_lsp.store.filters import whole_project

_DEFAULT_KEYS_FOR_A_PERIOD = ["project", "session"]
_PERIODS = {"Today": "today", "7 days": "7d", "30 days": "30d", "All time": ""}
_KEYS_OFFERED = ("project", "model", "agent", "day", "month", "branch", "tool", "session")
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
    branch: BranchName = ""
    by: Annotated[str, _BY] = ""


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
        if self.family_size > 1:
            spent = f"{self.family_usage.tokens:,} tokens · {words.cost(self.family_usage)}"
            blocks.append(line(f"Its family of {self.family_size} sessions: {spent}"))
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


class StoreStats(NamedTuple):
    """The result of `stats` for many sessions."""

    params: StatsParams
    period: Period
    listing: Listing
    sessions: int
    spends: list[Spend]
    grouping: Grouping
    lost: LostCache
    breakdown: Breakdown
    project_folder: str
    skipped_note: str
    """This note says that logs of disabled agents were skipped. It is empty unless few sessions matched."""

    def document(self) -> Document:
        usage = total(spend.usage for spend in self.spends)
        blocks: list[Block] = [self._buttons(), *tables.totals(usage, self.spends)]
        filter_text = filters.describe_filters(self.params)
        if filter_text and not self.sessions:
            blocks.append(line("No session matches. Widen the period, or drop a filter."))
        elif self.params.branch:
            blocks.append(line(Faint("Work for other branches is left out.")))
        if self.skipped_note:
            blocks.append(line(self.skipped_note))
        if not self.params.by:
            blocks += self._overview(usage)
        title = words.spaced(f"Cost of {words.count(self.sessions, 'session')}", filter_text)
        return Document([*blocks, *self.breakdown.blocks()], title)

    def data(self) -> Json:
        top = top_sessions.most_expensive(self.spends).items()
        return {
            "sessions": self.sessions,
            **usage_data(total(spend.usage for spend in self.spends)),
            "projects": groups_data("project", self.grouping.by("project", self.spends)),
            "models": groups_data("model", self.grouping.by("model", self.spends)),
            "days": groups_data("day", self.grouping.by("day", self.spends)),
            "mostExpensive": [{"session": card.id, "path": card.path, **usage_data(usage)} for card, usage in top],
            "lostCache": self.lost.data(),
            "note": self.skipped_note or None,
            **self.breakdown.data(),
        }

    def _overview(self, usage: Usage) -> Iterator[Block]:
        hint = worded(terminal=f"For tables, add --by {', '.join(_KEYS_OFFERED)}.", editor="")
        if hint and self.spends and not self.breakdown.keys:
            yield line(Faint(hint))
        yield from period_chart(self.spends, tables.measure_for(usage), self.period, time.time())
        yield from top_sessions.sessions_section(self.listing, top_sessions.most_expensive(self.spends))
        yield from self.lost.sections(partial(top_sessions.session_cells, self.listing))

    def _buttons(self) -> Box:
        periods = [self._button(name, since=start, until="") for name, start in _PERIODS.items()]
        if self.params.cwd:
            scope = self._button("All projects", cwd="")
        else:
            scope = self._button("This project", self.project_folder, cwd=self.project_folder)
        views = [self._button("Overview", by=""), *(self._button(f"By {key}", by=key) for key in _KEYS_OFFERED)]
        return Box(Role.BUTTONS, [Line(periods), line(scope), Line(views)])

    def _button(self, name: str, hint: str = "", **changes: str) -> Span:
        """Return a button for this page with some parameters changed, or only its name if that changes nothing."""
        current = {field: getattr(self.params, field) for field in ("since", "until", "cwd", "agent", "branch", "by")}
        if current | changes == current:
            return Strong(name)
        given = {field: value for field, value in (current | changes).items() if value}
        return choices.view(name, "stats", hint, inPlace=True, **given)


def run(caller: Caller, params: StatsParams) -> SessionStats | StoreStats:
    return _session_stats(caller, params) if params.session else _store_stats(caller, params)


def _session_stats(caller: Caller, params: StatsParams) -> SessionStats:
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
    grouping = Grouping(listing.project_of, _branches(store, [card]) if "branch" in keys else {})
    breakdown = breakdown_of(listing, grouping, keys, cost.spends, [], period)
    size, usage = _family_total(store, listing, card, period)
    return SessionStats(session, part, cost, lost, breakdown, named_period, family_size=size, family_usage=usage)


def _branches(store: Store, cards: Iterable[Card]) -> Branches:
    from pi_lsp.attribution.branches import branch_periods  # Only this key needs the facts.
    from pi_lsp.search.fact_lookup import read_facts

    with read_facts(store) as facts:
        return {card: branch_periods(facts.log(card)) for card in cards}


def _family_total(store: Store, listing: Listing, card: Card, period: Period) -> tuple[int, Usage]:
    """Return the number of sessions in the card's family, and their combined usage."""
    from pi_lsp.family.tree import Family  # Totals for the whole store do not need this module.

    family = Family(store, listing)
    cards = {member.card for _, member in family.whole_tree(family.member(card)) if member.card}
    with read_index(store.cache_dir) as index:
        spends = spending(store, listing, cards | {card}, IndexedUsage(index, period))
        return len(cards), total(spend.usage for spend in spends if period.contains(spend.time))


def _store_stats(caller: Caller, params: StatsParams) -> StoreStats:
    store = caller.store
    selection = filters.filters_in(store, params)
    listing = store.listing()
    period, on_branch = selection.period, selection.on_branch
    store.project().recognise()  # so that the project has one row
    keys = parse_keys(params.by) or (_DEFAULT_KEYS_FOR_A_PERIOD if period.is_bounded else [])
    selected = selection.ignoring_period(listing, listing.sessions)
    selected_paths = {card.path for card in selected}
    branches = _branches(store, selected) if "branch" in keys else {}
    itemised = {card.path for card, periods in branches.items() if len(periods) > 1}
    itemised.update(selected_paths if "tool" in keys else on_branch or ())
    with read_index(store.cache_dir) as index:
        # Every file is included, so that what a fork copied from a filtered-out session is not counted as its own.
        all_spends = spending(store, listing, listing.files, IndexedUsage(index, period, itemised))
        spends = [spend for spend in all_spends if spend.card.path in selected_paths and period.contains(spend.time)]
        if on_branch is not None:
            spends = [spend for spend in spends if any(one.contains(spend.time) for one in on_branch[spend.card.path])]
        caller.unindexed_bytes = index.backlog(listing.files)
    spenders = {spend.card.path for spend in spends}
    idle = [card for card in selection.sessions(listing) if card.path not in spenders]
    if period.is_bounded:  # A fork without prompts of its own does not count as work in the period.
        idle = [card for card in idle if own_prompts(listing, card)]
    grouping = Grouping(listing.project_of, branches)
    caller.warnings += listing.warnings()
    sessions = len(spenders) + len(idle)
    return StoreStats(
        params=params,
        period=period,
        listing=listing,
        sessions=sessions,
        spends=spends,
        grouping=grouping,
        lost=lost_cache(store.prices, spends),
        breakdown=breakdown_of(listing, grouping, keys, spends, idle, period),
        project_folder=whole_project(store.folders[0]),
        skipped_note=filters.note_on_thin_answer(listing, params, sessions),
    )


OPERATION = Operation(StatsParams, run)
