"""Compute what many sessions cost, from the index."""

from typing import NamedTuple

from pi_lsp.base.values import Json
from pi_lsp.document import choices, words
from pi_lsp.document.blocks import Block, Box, Document, Span, Strong, buttons, line
from pi_lsp.family.spending import spending
from pi_lsp.family.titles import own_prompts
from pi_lsp.features.cost import session_view, store_view
from pi_lsp.features.cost.rows import Breakdown, breakdown_of, groups_data, parse_keys, usage_data
from pi_lsp.features.cost.store_view import StoreCosts
from pi_lsp.operation import filters
from pi_lsp.operation.caller import Caller
from pi_lsp.operation.filters import FilterParams
from pi_lsp.search.index import read_index
from pi_lsp.search.usage_records import IndexedUsage
from pi_lsp.store.filters import whole_project

_DEFAULT_KEYS_FOR_A_PERIOD = ["project", "session"]
_PERIODS = {"Today": "today", "7 days": "7d", "30 days": "30d", "All time": ""}


class StoreStats(NamedTuple):
    """The result of `stats` for many sessions."""

    params: FilterParams
    by: str
    sessions: int
    costs: StoreCosts
    breakdown: Breakdown
    project_folder: str
    skipped_note: str
    """This note says that logs of disabled agents were skipped. It is empty if any session matched."""

    def document(self) -> Document:
        blocks: list[Block] = [self._filter_buttons(), session_view.totals(self.costs.total)]
        filter_text = filters.describe_filters(self.params)
        if filter_text and not self.sessions:
            blocks.append(line("No session matches. Widen the period, or drop a filter."))
        else:
            blocks.append(line("What forks copied is counted once."))
        if self.skipped_note:
            blocks.append(line(self.skipped_note))
        if not self.breakdown.keys:
            blocks += store_view.overview(self.costs)
        elif not self.by:
            blocks += store_view.days_chart(self.costs.by("day"), dates_in_title=True)
        title = words.spaced(f"Cost of {words.count(self.sessions, 'session')}", filter_text)
        return Document([*blocks, *self.breakdown.blocks()], title)

    def data(self) -> Json:
        return {
            "sessions": self.sessions,
            **usage_data(self.costs.total),
            "projects": groups_data("project", self.costs.by("project")),
            "models": groups_data("model", self.costs.by("model")),
            "days": groups_data("day", self.costs.by("day")),
            **self.breakdown.data(),
        }

    def _filter_buttons(self) -> Box:
        since, until, cwd = self.params.since, self.params.until, self.params.cwd
        agent_filter = {"agent": self.params.agent} if self.params.agent else {}
        periods: list[Span] = [
            Strong(name)
            if (start, "") == (since, until)
            else choices.view(name, "stats", "", since=start, cwd=cwd, **agent_filter)
            for name, start in _PERIODS.items()
        ]
        name, folder = ("All projects", "") if cwd else ("This project", self.project_folder)
        scope = choices.view(name, "stats", folder, since=since, until=until, cwd=folder, **agent_filter)
        return buttons(*periods, scope)


def store_stats(caller: Caller, params: FilterParams, by: str) -> StoreStats:
    store = caller.store
    selection = filters.filters_in(store, params)
    listing = store.listing()
    period = selection.period
    keys = parse_keys(by) or (_DEFAULT_KEYS_FOR_A_PERIOD if period.is_bounded else [])
    selected_paths = {card.path for card in selection.by_place(listing, listing.sessions)}
    with read_index(store.cache_dir) as index:
        # Every file is included, so that what a fork copied from a filtered-out session is not counted as its own.
        all_spends = spending(store, listing, listing.files, IndexedUsage(index, period))
        spends = [spend for spend in all_spends if spend.card.path in selected_paths and period.contains(spend.time)]
        caller.unindexed_bytes = index.backlog(listing.files)
    spenders = {spend.card.path for spend in spends}
    idle = [card for card in selection.sessions(listing) if card.path not in spenders]
    if period.is_bounded:  # A fork without prompts of its own does not count as work in the period.
        idle = [card for card in idle if own_prompts(listing, card)]
    breakdown = breakdown_of(listing, keys, spends, idle, period)
    caller.warnings += listing.warnings()
    costs = StoreCosts(spends, listing.project_of)
    sessions = len(spenders) + len(idle)
    skipped_note = "" if sessions else listing.skipped_logs_notice()
    return StoreStats(params, by, sessions, costs, breakdown, whole_project(store.folders[0]), skipped_note)
