"""What many sessions cost, from the index."""

from typing import NamedTuple

from pi_lsp.base.values import Json
from pi_lsp.document import choices, words
from pi_lsp.document.blocks import Block, Box, Document, Span, Strong, buttons, line
from pi_lsp.family.spending import spending
from pi_lsp.family.titles import own_prompts
from pi_lsp.features.cost import session_view, store_view
from pi_lsp.features.cost.rows import Breakdown, amounts, breakdown_of, keys_in, listed
from pi_lsp.features.cost.store_view import StoreCosts
from pi_lsp.operation import filters
from pi_lsp.operation.caller import Caller
from pi_lsp.operation.filters import FilterParams
from pi_lsp.search.index import read_index
from pi_lsp.search.usage_records import IndexedUsage
from pi_lsp.store.filters import whole_project

_OF_A_PERIOD = ["project", "session"]
_PERIODS = {"Today": "today", "7 days": "7d", "30 days": "30d", "All time": ""}


class StoreStats(NamedTuple):
    params: FilterParams
    by: str
    sessions: int
    ledger: StoreCosts
    breakdown: Breakdown
    project_folder: str
    passed_over: str
    """Says so, if no session counted and logs were."""

    def document(self) -> Document:
        blocks: list[Block] = [self._other_filters(), session_view.totals(self.ledger.total)]
        narrowed = filters.in_words(self.params)
        if narrowed and not self.sessions:
            blocks.append(line("No session matches. Widen the period, or drop a filter."))
        else:
            blocks.append(line("What forks copied is counted once."))
        if self.passed_over:
            blocks.append(line(self.passed_over))
        if not self.breakdown.keys:
            blocks += store_view.overview(self.ledger)
        elif not self.by:
            blocks += store_view.days_chart(self.ledger.by("day"), names_its_days=True)
        title = words.spaced(f"Cost of {words.count(self.sessions, 'session')}", narrowed)
        return Document([*blocks, *self.breakdown.blocks()], title)

    def data(self) -> Json:
        return {
            "sessions": self.sessions,
            **amounts(self.ledger.total),
            "projects": listed("project", self.ledger.by("project")),
            "models": listed("model", self.ledger.by("model")),
            "days": listed("day", self.ledger.by("day")),
            **self.breakdown.data(),
        }

    def _other_filters(self) -> Box:
        since, until, cwd = self.params.since, self.params.until, self.params.cwd
        same = {"agent": self.params.agent} if self.params.agent else {}
        offered: list[Span] = [
            Strong(name)
            if (start, "") == (since, until)
            else choices.view(name, "stats", "", since=start, cwd=cwd, **same)
            for name, start in _PERIODS.items()
        ]
        name, folder = ("All projects", "") if cwd else ("This project", self.project_folder)
        return buttons(*offered, choices.view(name, "stats", folder, since=since, until=until, cwd=folder, **same))


def store_stats(caller: Caller, params: FilterParams, by: str) -> StoreStats:
    store, narrowed = caller.store, filters.filters_in(caller.store, params)
    listing, period = store.listing(), narrowed.period
    keys = keys_in(by) or (_OF_A_PERIOD if period.is_bounded else [])
    placed = {card.path for card in narrowed.by_place(listing, listing.sessions)}
    with read_index(store.cache_dir) as index:
        # Of every file: what a fork copied from a session elsewhere was not spent here.
        everything = spending(store, listing, listing.files, IndexedUsage(index, period))
        spends = [spend for spend in everything if spend.card.path in placed and period.holds(spend.time)]
        caller.unindexed_bytes = index.backlog(listing.files)
    spenders = {spend.card.path for spend in spends}
    idle = [card for card in narrowed.sessions(listing) if card.path not in spenders]
    if period.is_bounded:  # a fork that nobody went on with is no work
        idle = [card for card in idle if own_prompts(listing, card)]
    breakdown = breakdown_of(listing, keys, spends, idle, period)
    caller.warnings += listing.warnings()
    ledger = StoreCosts(spends, listing.project_of)
    sessions = len(spenders) + len(idle)
    passed_over = "" if sessions else listing.about_passed_over()
    return StoreStats(params, by, sessions, ledger, breakdown, whole_project(store.folders[0]), passed_over)
