"""The `stats` operation reports tokens, cost and tool times, for one session or for many."""

from typing import Annotated, NamedTuple

from pi_lsp.base.period import Period
from pi_lsp.base.values import Json
from pi_lsp.document import choices, words
from pi_lsp.document.blocks import Block, Box, Document, Faint, Line, Role, Span, Strong, line
from pi_lsp.errors import UsageError
from pi_lsp.family.spending import Spend, spending
from pi_lsp.family.titles import own_prompts
from pi_lsp.features.cost import session_view, store_view, tables
from pi_lsp.features.cost.rows import Breakdown, breakdown_of, groups_data, parse_keys
from pi_lsp.features.cost.store_view import KEYS, StoreCosts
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
    breakdown: Breakdown
    period: str
    family_size: int = 0
    family_usage: Usage = Usage()

    @property
    def usage(self) -> Usage:
        return total(usage for _, usage in self.cost.by_turn)

    def document(self) -> Document:
        blocks: list[Block] = [tables.totals(self.usage)]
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
            "context": list(self.cost.context_sizes.values()),
            "family": {"sessions": self.family_size, **usage_data(self.family_usage)},
            **self.breakdown.data(),
        }


class StoreStats(NamedTuple):
    """The result of `stats` for many sessions."""

    params: StatsParams
    sessions: int
    costs: StoreCosts
    breakdown: Breakdown
    project_folder: str
    skipped_note: str
    """This note says that logs of disabled agents were skipped. It is empty unless few sessions matched."""

    def document(self) -> Document:
        blocks: list[Block] = [self._filter_buttons(), tables.totals(self.costs.total)]
        filter_text = filters.describe_filters(self.params)
        if filter_text and not self.sessions:
            blocks.append(line("No session matches. Widen the period, or drop a filter."))
        else:
            only_the_branch = "Work for other branches is left out." if self.params.branch else ""
            blocks.append(line(Faint(words.spaced("What forks copied is counted once.", only_the_branch))))
        if self.skipped_note:
            blocks.append(line(self.skipped_note))
        if not self.breakdown.keys:
            blocks += store_view.overview(self.costs)
        elif not self.params.by:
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
            "note": self.skipped_note or None,
            **self.breakdown.data(),
        }

    def _filter_buttons(self) -> Box:
        since, until, cwd = self.params.since, self.params.until, self.params.cwd
        kept: dict[str, str | bool] = {"inPlace": True}
        kept |= {name: value for name in ("agent", "branch", "by") if (value := getattr(self.params, name))}
        periods: list[Span] = [
            Strong(name)
            if (start, "") == (since, until)
            else choices.view(name, "stats", "", since=start, cwd=cwd, **kept)
            for name, start in _PERIODS.items()
        ]
        name, folder = ("All projects", "") if cwd else ("This project", self.project_folder)
        scope = choices.view(name, "stats", folder, since=since, until=until, cwd=folder, **kept)
        return Box(Role.BUTTONS, [Line(periods), line(scope)])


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
    cost = session_view.session_cost(session, chosen_turns(session, part, all_branches=True), period)
    card = caller.store.card(session.path)
    listing = caller.store.listing()
    if card is None:
        return SessionStats(session, part, cost, Breakdown(keys, {}, {}), named_period)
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


def _store_stats(caller: Caller, params: StatsParams) -> StoreStats:
    store = caller.store
    selection = filters.filters_in(store, params)
    listing = store.listing()
    period, on_branch = selection.period, selection.on_branch
    store.project().recognise()  # so that the project has one row
    keys = parse_keys(params.by) or (_DEFAULT_KEYS_FOR_A_PERIOD if period.is_bounded else [])
    selected_paths = {card.path for card in selection.ignoring_period(listing, listing.sessions)}
    with read_index(store.cache_dir) as index:
        # Every file is included, so that what a fork copied from a filtered-out session is not counted as its own.
        all_spends = spending(store, listing, listing.files, IndexedUsage(index, period, on_branch or ()))
        spends = [spend for spend in all_spends if spend.card.path in selected_paths and period.contains(spend.time)]
        if on_branch is not None:
            spends = [spend for spend in spends if any(one.contains(spend.time) for one in on_branch[spend.card.path])]
        caller.unindexed_bytes = index.backlog(listing.files)
    spenders = {spend.card.path for spend in spends}
    idle = [card for card in selection.sessions(listing) if card.path not in spenders]
    if period.is_bounded:  # A fork without prompts of its own does not count as work in the period.
        idle = [card for card in idle if own_prompts(listing, card)]
    breakdown = breakdown_of(listing, keys, spends, idle, period)
    caller.warnings += listing.warnings()
    costs = StoreCosts(spends, listing.project_of)
    sessions = len(spenders) + len(idle)
    skipped_note = filters.note_on_thin_answer(listing, params, sessions)
    return StoreStats(params, sessions, costs, breakdown, whole_project(store.folders[0]), skipped_note)


OPERATION = Operation(StatsParams, run)
