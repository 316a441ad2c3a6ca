"""Report what many sessions cost: at a glance, or in tables."""

import time
from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

from pi_lsp.audience import worded
from pi_lsp.base.period import Period
from pi_lsp.base.values import Json
from pi_lsp.document import words
from pi_lsp.document.blocks import Block, Box, Document, Faint, Line, Role, line
from pi_lsp.family.spending import Spend, spending
from pi_lsp.family.titles import own_prompts
from pi_lsp.features.cost import tables, top_sessions
from pi_lsp.features.cost.grouping import Grouping, branches_of
from pi_lsp.features.cost.lost_cache import LostCache, lost_cache
from pi_lsp.features.cost.params import StatsParams
from pi_lsp.features.cost.period_chart import period_chart
from pi_lsp.features.cost.rows import Breakdown, breakdown_of, groups_data, parse_keys
from pi_lsp.operation import filters
from pi_lsp.operation.caller import Caller
from pi_lsp.operation.fields import usage_data
from pi_lsp.operation.filter_buttons import FilterButtons
from pi_lsp.search.index import read_index
from pi_lsp.search.usage_records import IndexedUsage
from pi_lsp.session import Usage
from pi_lsp.session.usage import total
from pi_lsp.store import Listing

_DEFAULT_KEYS_FOR_A_PERIOD = ["project", "session"]
_KEYS_OFFERED = ("project", "model", "agent", "day", "month", "branch", "tool", "session")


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
    buttons: FilterButtons
    skipped_note: str
    """This note says that logs of disabled agents were skipped. It is empty unless few sessions matched."""

    def document(self) -> Document:
        usage = total(spend.usage for spend in self.spends)
        blocks: list[Block] = [self._button_rows(), *tables.totals(usage, self.spends)]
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
        keys = ", ".join(_KEYS_OFFERED)
        hint = worded(terminal=f"For tables, add --by {keys}.", editor="", agent=f"For tables, set `by` to {keys}.")
        if hint and self.spends and not self.breakdown.keys:
            yield line(Faint(hint))
        yield from period_chart(self.spends, tables.measure_for(usage), self.period, time.time())
        top = top_sessions.most_expensive(self.spends)
        if not self.breakdown.keys or self.sessions > len(top):  # a period's own list would only repeat them
            yield from top_sessions.sessions_section(self.listing, top)
        yield from self.lost.sections(partial(top_sessions.session_cells, self.listing))

    def _button_rows(self) -> Box:
        views = [
            self.buttons.button("Overview", by=""),
            *(self.buttons.button(f"By {key}", by=key) for key in _KEYS_OFFERED),
        ]
        return Box(Role.BUTTONS, [*self.buttons.lines(), Line(views)])


def store_stats(caller: Caller, params: StatsParams) -> StoreStats:
    store = caller.store
    selection = filters.filters_in(store, params)
    listing = store.listing()
    period, on_branch = selection.period, selection.on_branch
    store.project().recognise()  # so that the project has one row
    keys = parse_keys(params.by) or (_DEFAULT_KEYS_FOR_A_PERIOD if period.is_bounded else [])
    selected = selection.ignoring_period(listing, listing.sessions)
    selected_paths = {card.path for card in selected}
    branches = branches_of(store, selected) if "branch" in keys else {}
    itemised = {card.path for card, periods in branches.items() if len(periods) > 1}
    itemised.update(selected_paths if "tool" in keys else on_branch or ())
    with read_index(store.cache_dir) as index:
        # Every file is included, so that what a fork copied from a filtered-out session is not counted as its own.
        all_spends = spending(store, listing, listing.files, IndexedUsage(index, period, itemised))
        spends = [one for one in all_spends if one.card.path in selected_paths and selection.covers(one.card, one.time)]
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
        buttons=FilterButtons(store, params, {"view": "stats", "by": params.by}),
        skipped_note=filters.note_on_thin_answer(listing, params, sessions),
    )
