"""Every session as a tree: this project's first, by day, with forks and subagents under their parents."""

import time
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from enum import StrEnum
from itertools import groupby
from typing import NamedTuple

from pi_lsp.base.paths import file_name
from pi_lsp.base.period import ALL_TIME
from pi_lsp.document import words
from pi_lsp.family.spending import spent_in
from pi_lsp.family.titles import card_title
from pi_lsp.family.tree import MAX_DEPTH, Family
from pi_lsp.formats.agents import Agent, agent_named
from pi_lsp.search.index import read_index
from pi_lsp.search.usage_records import IndexedUsage
from pi_lsp.session.usage import Usage, total
from pi_lsp.store.agents import agents_of, agents_on_offer
from pi_lsp.store.cards import Card
from pi_lsp.store.listing import Listing
from pi_lsp.store.store import Store
from pi_lsp.store.walk import Stamp

_PAGE = 40
_CHILDREN_PAGE = 20
_TITLE_CHARS = 30
_TOOLTIP_CHARS = 300
_WARNINGS_SHOWN = 5
_DAY_SECONDS = 86400
_COUNTING_SECONDS = 0.3
_BYTES_COUNTED_AT_ONCE = 16 << 20


class Icon(StrEnum):
    """By VS Code's names."""

    NONE = ""
    SESSION = "comment-discussion"
    FORK = "repo-forked"
    SUBAGENT = "hubot"
    MORE = "ellipsis"
    OFFER = "add"
    WARNING = "warning"


class SessionListRow(NamedTuple):
    id: str
    label: str
    description: str = ""
    tooltip: str = ""
    icon: Icon = Icon.NONE
    path: str = ""
    """Of a session."""
    children: Sequence["SessionListRow"] = ()
    is_open: bool = True
    more: tuple[str, int] | None = None
    """A group, and how many of its sessions to ask for."""
    turns_on: str = ""
    """An agent's name."""
    badge: str = ""
    """Stays in sight where a narrow side bar cuts the description off."""


class SessionRows(NamedTuple):
    rows: list[SessionListRow]
    listing: Listing
    """What they were made from."""
    may_lack_costs: bool
    offers: list[SessionListRow]


_Costs = dict[str, tuple[Stamp, Usage]]
"""By path: what the file says that it cost, as Pi counts, and when that was counted."""


class SessionList:
    """Costs take reading whole files, so each call counts some more of them."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._costs: _Costs = {}

    def current(self, shown: Mapping[str, int], *, large_files_too: bool) -> SessionRows:
        """`shown` is by group, for those that the user asked more of."""
        listing = self._store.listing()
        tree = _Tree(self._store, listing, self._costs, shown, time.time())
        rows = tree.rows()
        has_counted = tree.count_costs(large_files_too=large_files_too)
        rows = tree.rows() if has_counted else rows
        return SessionRows([*rows, *_unread(listing)], listing, has_counted, self._offers(listing))

    def _offers(self, listing: Listing) -> list[SessionListRow]:
        """For each agent that is off, and would add to the list."""
        config = self._store.config
        agents = dict.fromkeys([*agents_on_offer(config.agents_off), *agents_of(listing.passed_over)])
        return [_offer(agent, config.path) for agent in agents]


def _unread(listing: Listing) -> Iterator[SessionListRow]:
    if warnings := listing.warnings():
        tooltip = "\n\n".join(map(words.one_line, warnings[:_WARNINGS_SHOWN]))
        yield SessionListRow("unread", "Some files cannot be read", "hover for why", tooltip, Icon.WARNING)


def _offer(agent: Agent, settings: str) -> SessionListRow:
    effect = f"Reads {' and '.join(agent.folders())}, for lists, search and blame. Nothing there is changed."
    tooltip = f"{effect}\nIt adds {agent.name} to the agents in {settings}."
    return SessionListRow(
        f"offer {agent.name}", f"Show {agent.title} sessions", "", tooltip, Icon.OFFER, turns_on=agent.name
    )


class _Tree:
    def __init__(self, store: Store, listing: Listing, costs: _Costs, shown: Mapping[str, int], now: float) -> None:
        self._project = store.project()
        self._cache_dir = store.cache_dir
        self._listing = listing
        self._family = Family(store, listing)
        self._costs = costs
        self._shown = shown
        self._now = now
        self._children: defaultdict[str, list[Card]] = defaultdict(list)
        self._changed: dict[str, float] = {}
        self._listed: list[Card] = []
        self._roots = self._arrange()

    def rows(self) -> list[SessionListRow]:
        self._listed = []
        here = [card for card in self._roots if self._project.holds(card)]
        elsewhere = [card for card in self._roots if not self._project.holds(card)]
        if not here:
            return self._days("elsewhere", elsewhere)
        rows = [
            SessionListRow("here", "This project", file_name(self._project.folder), children=self._days("here", here))
        ]
        if elsewhere:
            rows.append(SessionListRow("elsewhere", "Other projects", children=self._days("elsewhere", elsewhere)))
        return rows

    def count_costs(self, *, large_files_too: bool) -> bool:
        """Of the rows last given, for a moment. False if there was nothing to count."""
        deadline = time.monotonic() + _COUNTING_SECONDS
        stale = [card for card in self._listed if card.stamp != self._costs.get(card.path, (None,))[0]]
        if not stale:
            return False
        with read_index(self._cache_dir) as index:
            records = IndexedUsage(index, ALL_TIME)
            wanted = [card for card in stale if large_files_too or index.backlog([card]) < _BYTES_COUNTED_AT_ONCE]
            for card in wanted:
                self._costs[card.path] = card.stamp, total(usage for _, usage in spent_in(records(card, True)))
                if time.monotonic() > deadline:
                    break
        return bool(wanted)

    def _arrange(self) -> list[Card]:
        """A family stands where its newest member would, so that a new fork of an old session is at the top."""
        roots: list[Card] = []
        for card in self._listing.sessions:
            ancestors = self._listed_ancestors(card)
            (self._children[ancestors[0].path] if ancestors else roots).append(card)
            for member in (card, *ancestors):
                self._changed[member.path] = max(_last_touched(card), self._changed.get(member.path, 0))
        return self._newest_first(roots)

    def _listed_ancestors(self, card: Card) -> list[Card]:
        """Nearest first. None if the chain is a cycle or too deep, where no row would lead to the session."""
        member = self._family.member(card)
        if not card.parent_session and not member.subagent:
            return []
        cards = [one.card for one in self._family.ancestors(member) if one.card and one.key in self._listing.by_path]
        top = self._family.ancestors(self._family.member(cards[-1])) if cards else []
        has_a_root = not any(one.key in self._listing.by_path for one in top)
        return cards if has_a_root and len(cards) <= MAX_DEPTH else []

    def _newest_first(self, cards: list[Card]) -> list[Card]:
        return sorted(cards, key=lambda card: -self._changed[card.path])

    def _days(self, group: str, cards: list[Card]) -> list[SessionListRow]:
        count = self._shown.get(group, _PAGE)
        rows = []
        for day, of_the_day in groupby(cards[:count], key=lambda card: words.date(self._changed[card.path])):
            sessions = [self._session(card, with_project=group != "here") for card in of_the_day]
            rows.append(SessionListRow(f"{group} {day}", self._day_name(day), children=sessions))
        return [*rows, *self._more(group, count, len(cards))]

    def _day_name(self, day: str) -> str:
        return {words.date(self._now): "Today", words.date(self._now - _DAY_SECONDS): "Yesterday"}.get(day, day)

    def _more(self, group: str, count: int, total: int) -> Iterator[SessionListRow]:
        if total > count:
            wanted = max(2 * count, count + _PAGE)
            label, left = f"Show {min(wanted, total) - count:,} more", f"{total - count:,} not listed"
            yield SessionListRow(f"more {group}", label, left, icon=Icon.MORE, more=(group, wanted))

    def _session(self, card: Card, *, with_project: bool = False) -> SessionListRow:
        self._listed.append(card)
        title = card_title(self._listing, card)
        _, usage = self._costs.get(card.path, (None, None))
        prompts = words.count(len(self._listing.catalog.prompts(card)), "prompt")
        is_subagent = card.is_subagent or self._family.subagents.of_session(card) is not None
        is_offshoot = bool(card.parent_session) and not is_subagent
        age = words.age(self._now - _last_touched(card))
        cost = words.short_cost(usage) if usage and usage.tokens else ""
        agent, project = self._listing.agent_label(card), with_project and file_name(self._listing.project_of(card))
        description = words.joined(agent, prompts, cost, age, project)
        when = words.joined(agent, words.local_time(card.last_active), prompts, cost, is_subagent and "a subagent")
        tooltip = "\n".join(map(words.one_line, (words.gist(title, _TOOLTIP_CHARS), when, card.cwd, card.id)))
        icon = Icon.SUBAGENT if is_subagent else Icon.FORK if is_offshoot else Icon.SESSION
        children = self._newest_first(self._children[card.path])
        count = self._shown.get(card.path, _CHILDREN_PAGE)
        rows = [*map(self._session, children[:count]), *self._more(card.path, count, len(children))]
        is_open = any(row.icon is Icon.FORK for row in rows)
        label = words.gist((is_offshoot and self._fork_point(card)) or title, _TITLE_CHARS)
        badge = agent and agent_named(card.agent).badge
        return SessionListRow(
            card.path, label, words.one_line(description), tooltip, icon, card.path, rows, is_open, badge=badge
        )

    def _fork_point(self, card: Card) -> str:
        """Forks that nobody has gone on with all have their source's title, which stands just above them."""
        catalog, parent = self._listing.catalog, self._listing.parent(card)
        prompts = catalog.prompts(card)
        if not parent or not prompts or catalog.about(card).name not in ("", catalog.about(parent).name):
            return ""
        return f"fork after: {prompts[-1].request}" if (prompts[-1].time or 0) < (card.created or 0) else ""


def _last_touched(card: Card) -> float:
    """A new fork's last message is as old as its source's."""
    return max(card.last_active, card.created or 0) if card.parent_session else card.last_active
