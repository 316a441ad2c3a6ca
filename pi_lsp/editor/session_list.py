"""Builds the side bar's tree of sessions: this project first, by day, with forks and subagents under their parents."""

import time
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from enum import StrEnum
from itertools import groupby
from typing import NamedTuple

from pi_lsp.base.paths import file_name
from pi_lsp.base.period import ALL_TIME
from pi_lsp.document import words
from pi_lsp.family.spending import usage_in_file
from pi_lsp.family.titles import card_title
from pi_lsp.family.tree import MAX_DEPTH, Family
from pi_lsp.formats.agents import agent_named
from pi_lsp.formats.claude_code.settings import RETENTION_SETTING
from pi_lsp.search.index import read_index
from pi_lsp.search.usage_records import IndexedUsage
from pi_lsp.session import Usage
from pi_lsp.store import Card, Listing, Store
from pi_lsp.store.agents import agents_of, installed_agents_off
from pi_lsp.store.config import Config
from pi_lsp.store.prices import Prices
from pi_lsp.store.project import Project
from pi_lsp.store.retention import short_retention
from pi_lsp.store.walk import Stamp

_PAGE = 40
_CHILDREN_PAGE = 20
_TITLE_CHARS = 200  # the editor cuts a title to the width that it has
_TOOLTIP_CHARS = 300
_WARNINGS_SHOWN = 5
_DAY_SECONDS = 86400
_COUNTING_SECONDS = 0.3
_RECOGNISING_SECONDS = 0.3
_BYTES_COUNTED_AT_ONCE = 16 << 20


class Icon(StrEnum):
    """The icon of a row, under the name that VS Code gives it."""

    NONE = ""
    SESSION = "comment-discussion"
    FORK = "repo-forked"
    SUBAGENT = "hubot"
    AUTOMATED = "gear"
    MORE = "ellipsis"
    OFFER = "add"
    WARNING = "warning"


class SessionListRow(NamedTuple):
    """A row of the tree. A click opens the session at `path`, loads `more`, or enables the agent `turns_on`.

    `more` holds a group's id and the number of its sessions to ask for. `badge` stays visible when a narrow side bar
    cuts the description off.
    """

    id: str
    label: str
    description: str = ""
    tooltip: str = ""
    icon: Icon = Icon.NONE
    path: str = ""
    children: Sequence["SessionListRow"] = ()
    is_open: bool = True
    more: tuple[str, int] | None = None
    turns_on: str = ""
    badge: str = ""


class SessionRows(NamedTuple):
    """The rows of the tree, and the listing that they were built from."""

    rows: list[SessionListRow]
    listing: Listing
    may_lack_costs: bool
    offers: list[SessionListRow]
    notes: list[SessionListRow]
    """The user can hide these, like the offers."""


_Costs = dict[str, tuple[Stamp, Usage]]
"""This maps a path to the file's stamp at the time of counting and to its usage, counted the way Pi counts it."""


class SessionList:
    """The tree of sessions. Counting a cost reads a whole file, so each call counts only a few more."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._costs: _Costs = {}
        self._prices: Prices | None = None

    def current(self, shown: Mapping[str, int], *, is_first: bool) -> SessionRows:
        """Build the rows. `shown` gives the number of sessions to list for each group that the user expanded.

        The first answer skips the costs of large files. Later ones leave recognising other machines to the indexer.
        """
        listing = self._store.listing()
        project = self._store.project(seconds=_RECOGNISING_SECONDS if is_first else 0)
        if self._prices is not self._store.prices:
            self._prices = self._store.prices
            self._costs = {}
        tree = _Tree(self._store, project, listing, self._costs, shown)
        rows = tree.rows()
        has_counted = tree.count_costs(large_files_too=not is_first)
        rows = tree.rows() if has_counted else rows
        offers = list(_offer_rows(self._store.config, listing))
        notes = list(_retention_row(self._store.config))
        return SessionRows([*rows, *_unreadable_files_row(listing)], listing, has_counted, offers, notes)


def _unreadable_files_row(listing: Listing) -> Iterator[SessionListRow]:
    if warnings := listing.warnings():
        tooltip = "\n\n".join(map(words.one_line, warnings[:_WARNINGS_SHOWN]))
        yield SessionListRow("unread", "Some files cannot be read", "hover for details", tooltip, Icon.WARNING)


def _offer_rows(config: Config, listing: Listing) -> Iterator[SessionListRow]:
    """Yield a row for each disabled agent whose sessions would add to the list."""
    for agent in dict.fromkeys([*installed_agents_off(config.agents_off), *agents_of(listing.skipped_logs)]):
        effect = f"Reads {' and '.join(agent.folders())}, for lists, search and blame. Nothing there is changed."
        tooltip = f"{effect}\nIt adds {agent.name} to the agents in {config.path}."
        label = f"Show {agent.title} sessions"
        yield SessionListRow(f"offer {agent.name}", label, tooltip=tooltip, icon=Icon.OFFER, turns_on=agent.name)


def _retention_row(config: Config) -> Iterator[SessionListRow]:
    if retention := short_retention(config.agents_off):
        label = f"Claude Code deletes logs after {retention.period}"
        yield SessionListRow("retention", label, f"raise {RETENTION_SETTING}", retention.notice, Icon.WARNING)


class _Tree:
    def __init__(
        self, store: Store, project: Project, listing: Listing, costs: _Costs, shown: Mapping[str, int]
    ) -> None:
        self._project = project
        self._cache_dir = store.cache_dir
        self._prices = store.prices
        self._listing = listing
        self._family = Family(store, listing)
        self._costs = costs
        self._shown = shown
        self._now = time.time()
        self._children: defaultdict[str, list[Card]] = defaultdict(list)
        self._family_time: dict[str, float] = {}
        self._listed: list[Card] = []
        self._roots = self._build_tree()

    def rows(self) -> list[SessionListRow]:
        self._listed = []
        here = [card for card in self._roots if self._project.holds(card)]
        elsewhere = [card for card in self._roots if not self._project.holds(card)]
        if not here:
            return self._day_rows("elsewhere", elsewhere)
        project_name = file_name(self._project.folder)
        rows = [SessionListRow("here", "This project", project_name, children=self._day_rows("here", here))]
        if elsewhere:
            rows.append(SessionListRow("elsewhere", "Other projects", children=self._day_rows("elsewhere", elsewhere)))
        return rows

    def count_costs(self, *, large_files_too: bool) -> bool:
        """Count the costs of the rows last built, until a deadline. Return False if there was nothing to count."""
        deadline = time.monotonic() + _COUNTING_SECONDS
        stale = [card for card in self._listed if card.stamp != self._costs.get(card.path, (None,))[0]]
        if not stale:
            return False
        with read_index(self._cache_dir) as index:
            records = IndexedUsage(index, ALL_TIME)
            wanted = [card for card in stale if large_files_too or index.backlog([card]) < _BYTES_COUNTED_AT_ONCE]
            for card in wanted:
                self._costs[card.path] = (card.stamp, usage_in_file(self._prices, records, card))
                if time.monotonic() > deadline:
                    break
        return bool(wanted)

    def _build_tree(self) -> list[Card]:
        """Return the roots. A family sorts by its newest member, so a new fork of an old session is at the top."""
        roots: list[Card] = []
        for card in self._listing.shown:
            ancestors = self._listed_ancestors(card)
            siblings = self._children[ancestors[0].path] if ancestors else roots
            siblings.append(card)
            for member in (card, *ancestors):
                self._family_time[member.path] = max(_last_touched(card), self._family_time.get(member.path, 0))
        return self._newest_first(roots)

    def _listed_ancestors(self, card: Card) -> list[Card]:
        """Return the ancestors, nearest first, or none if a cycle or too deep a chain would hide the session."""
        member = self._family.member(card)
        if not card.may_have_a_parent and not member.subagent:
            return []
        cards = [one.card for one in self._family.ancestors(member) if one.card and self._is_shown(one.key)]
        top = self._family.ancestors(self._family.member(cards[-1])) if cards else []
        has_a_root = not any(self._is_shown(one.key) for one in top)
        return cards if has_a_root and len(cards) <= MAX_DEPTH else []

    def _is_shown(self, path: str) -> bool:
        return path in self._listing.by_path and not self._listing.by_path[path].is_approval_review

    def _newest_first(self, cards: list[Card]) -> list[Card]:
        return sorted(cards, key=lambda card: -self._family_time[card.path])

    def _day_rows(self, group: str, cards: list[Card]) -> list[SessionListRow]:
        count = self._shown.get(group, _PAGE)
        day_names = {words.date(self._now): "Today", words.date(self._now - _DAY_SECONDS): "Yesterday"}
        rows = []
        for day, day_cards in groupby(cards[:count], key=lambda card: words.date(self._family_time[card.path])):
            sessions = [self._session_row(card, with_project=group != "here") for card in day_cards]
            rows.append(SessionListRow(f"{group} {day}", day_names.get(day, day), children=sessions))
        return [*rows, *self._more_row(group, count, len(cards))]

    def _more_row(self, group: str, count: int, total: int) -> Iterator[SessionListRow]:
        if total > count:
            wanted = max(2 * count, count + _PAGE)
            label = f"Show {min(wanted, total) - count:,} more"
            description = f"{total - count:,} not listed"
            yield SessionListRow(f"more {group}", label, description, icon=Icon.MORE, more=(group, wanted))

    def _session_row(self, card: Card, *, with_project: bool = False) -> SessionListRow:
        self._listed.append(card)
        title = card_title(self._listing, card)
        _, usage = self._costs.get(card.path, (None, None))
        prompts = words.count(len(self._listing.catalog.prompts(card)), "prompt")
        is_subagent = card.is_subagent or self._family.subagents.of_session(card) is not None
        is_fork = bool(card.parent_session or self._listing.parent(card)) and not is_subagent
        age = words.age(self._now - _last_touched(card))
        cost = words.short_cost(usage) if usage and usage.tokens else ""
        agent = self._listing.agent_label(card)
        project = with_project and file_name(self._listing.project_of(card))
        mark = self._listing.mark(card) or (is_subagent and "subagent")
        description = words.joined(mark, agent, prompts, cost, age, project)
        when = words.joined(agent, words.local_time(card.last_active), prompts, cost, mark)
        tooltip = "\n".join(map(words.one_line, (words.gist(title, _TOOLTIP_CHARS), when, card.cwd, card.id)))
        main_icon = Icon.AUTOMATED if card.is_automated else Icon.SESSION
        icon = Icon.SUBAGENT if is_subagent else Icon.FORK if is_fork else main_icon
        children = self._newest_first(self._children[card.path])
        count = self._shown.get(card.path, _CHILDREN_PAGE)
        rows = [*map(self._session_row, children[:count]), *self._more_row(card.path, count, len(children))]
        return SessionListRow(
            id=card.path,
            label=words.gist((is_fork and self._fork_point(card)) or title, _TITLE_CHARS),
            description=words.one_line(description),
            tooltip=tooltip,
            icon=icon,
            path=card.path,
            children=rows,
            is_open=any(row.icon is Icon.FORK for row in rows),
            badge=agent and agent_named(card.agent).badge,
        )

    def _fork_point(self, card: Card) -> str:
        """Label a fork that was never continued by its last prompt, since its title would repeat its parent's."""
        catalog, parent = self._listing.catalog, self._listing.parent(card)
        prompts = catalog.prompts(card)
        if not parent or not prompts or catalog.overview(card).name not in ("", catalog.overview(parent).name):
            return ""
        is_a_copy = prompts[-1].origin or (prompts[-1].time or 0) < (card.written or 0)
        return f"fork after: {prompts[-1].request}" if is_a_copy else ""


def _last_touched(card: Card) -> float:
    """Include a fork's creation time, because the last message of a new fork is as old as its source's."""
    return max(card.last_active, card.written or 0) if card.parent_session else card.last_active
