"""Detects entries that were copied into a fork, a checkpoint, a moved session or a subagent.

Two entries are the same if they have the same id and time. A long id is enough by itself, as some agents give a copy a
new time. Only the files of one lineage are compared, so that most need no reading, and ids that collide do no harm.
Where copies were given new ids, the lineage translates them back.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import cached_property, lru_cache
from typing import NamedTuple, TypeVar

from pi_lsp.base.source import Source
from pi_lsp.errors import PiLspError
from pi_lsp.formats import id_in_file_name, is_assembled, read_head
from pi_lsp.formats.agents import CLAUDE_CODE
from pi_lsp.formats.assembled import skim_entries
from pi_lsp.formats.opening import open_log
from pi_lsp.session import CONVERSATION, Entry, Session
from pi_lsp.session.format import SkimmedMessage, Topic
from pi_lsp.store import Card, Listing
from pi_lsp.store.sessions import already_loaded

Item = TypeVar("Item")

_MIN_UNIQUE_ID_CHARS = 16
_LINEAGES_REMEMBERED = 64
_SECONDS_AFTER_THE_LAST_REPLY = 3600  # A compaction can follow it, and a copy can start there.


class EntryIdentity(NamedTuple):
    """An entry's id and time, which identify it across the files of a lineage."""

    entry_id: str
    time: float | None

    @property
    def shared(self) -> "EntryIdentity":
        """Return the part of the identity that is the same for an entry and all its copies."""
        return EntryIdentity(self.entry_id, None) if _is_unique(self.entry_id) else self


def _is_unique(entry_id: str) -> bool:
    return len(entry_id) >= _MIN_UNIQUE_ID_CHARS and not entry_id.strip("0123456789abcdef-")


def entry_identity(session: Session, entry: Entry) -> EntryIdentity:
    return EntryIdentity(entry.id, session.message(entry).time).shared


def copy_in(other: Session, session: Session, entry: Entry) -> Entry | None:
    if (origin := session.message(entry).origin) and (renamed := other.get(origin)):
        return renamed
    copy = other.get(entry.id)
    return copy if copy and entry_identity(other, copy) == entry_identity(session, entry) else None


def may_differ_in_text(card: Card, other: Card) -> bool:
    """Check if copies in these files can differ in text. A fork into Pi gives tool calls Pi's names and arguments."""
    return card.agent != other.agent


def is_fork_of(session: Session, parent: Session) -> bool:
    """Check that the first entry was copied. Subagents and fresh sessions also name a parent, so that is no proof."""
    if any(copy_in(parent, session, entry) for entry in session.entries[:1]):
        return True
    # A fork before the first prompt may have had nothing to copy.
    return is_an_empty_fork(session) or bool(session.head.retry_of)


def is_an_empty_fork(session: Session) -> bool:
    head = session.head
    if not head.parent_session or head.is_subagent:
        return False
    return not any(entry.kind in CONVERSATION for entry in session.entries)


def not_inherited(
    items: Iterable[Item],
    parent_items: Iterable[Item] | None,
    written: float | None,
    identify: Callable[[Item], EntryIdentity],
) -> list[Item]:
    """Drop the items that came from the parent. If the parent is gone, drop those that are older than the file."""
    if parent_items is None:
        return [item for item in items if (identify(item).time or float("inf")) >= (written or 0)]
    inherited = {identify(item).shared for item in parent_items}
    return [item for item in items if identify(item).shared not in inherited]


def skim(card: Card, topic: Topic) -> Iterator[SkimmedMessage]:
    """Yield the messages on a topic, or nothing if the file can no longer be read."""
    if is_assembled(card.agent) and (session := already_loaded(card.path)):  # A skim would assemble all of it again.
        yield from skim_entries(session.source, session.head, topic, session.entries)
        return
    try:
        source = open_log(card.path)
    except PiLspError:
        return
    if head := read_head(source, card.path):
        yield from head.format.skim(source, head, topic)


def skim_own(listing: Listing, card: Card, topic: Topic) -> list[SkimmedMessage]:
    messages = [skimmed for skimmed in skim(card, topic) if not skimmed.message.origin]
    if not card.parent_session or not messages:
        return messages
    parent = listing.parent(card)
    inherited = skim(parent, topic) if parent else None
    return not_inherited(messages, inherited, card.written, lambda m: EntryIdentity(m.entry_id, m.message.time))


class _Rank(NamedTuple):
    """Files sort by this to put a source before its forks, even if a header has the wrong time or a link is gone."""

    has_a_parent: bool
    written: float
    """This is the latest time at which the file or one of its ancestors was begun."""
    depth: int


class Lineages:
    """Lineages group the files that may hold copies of each other's entries.

    Files are in one lineage if they start with the same entry, are one session, or are linked by a header. A file that
    starts in the middle of an unknown source joins the files that were being written at that time.
    """

    def __init__(self, listing: Listing) -> None:
        self._listing = listing
        self._merged_into: dict[str, str] = {}
        self._ranks: dict[str, _Rank] = {}
        self._first_ids: dict[str, dict[str, str]] = {}
        for card in listing.files:
            if listing.is_a_copy(card):
                self._merge(_start_of(card), _start_of(listing.original(card)))
            if card.parent_session:
                parent = listing.parent(card)
                self._merge(_start_of(card), _start_of(parent) if parent else id_in_file_name(card.parent_session))
        self._proven = {start: self._name(start) for start in list(self._merged_into)}
        self._merge_by_time()

    def lineage(self, card: Card) -> str:
        if card.path not in self._listing.stamps and self._name(_start_of(card)) not in self._groups:
            card = self._listing.parent(card) or self._listing.original(card)
        return self._name(_start_of(card))

    def relatives(self, card: Card) -> list[Card]:
        """Return the listed files of the card's lineage, ancestors first. The list is empty if it has no relatives."""
        return self._groups.get(self.lineage(card), [])

    def are_related(self, card: Card, other: Card) -> bool:
        """Check that the files are in one lineage for a better reason than having been written at the same time."""
        return len({self._proven.get(start, start) for start in (_start_of(card), _start_of(other))}) == 1

    def is_alone(self, card: Card) -> bool:
        return card.path in self._listing.stamps and not self.relatives(card)

    def shared(self, card: Card, identity: EntryIdentity) -> EntryIdentity:
        """Return the identity that an entry of this file shares with all its copies."""
        first_id = self._renamed(card).get(identity.entry_id)
        return EntryIdentity(first_id, None) if first_id else identity.shared

    def aliases(self, card: Card, identity: EntryIdentity) -> list[EntryIdentity]:
        """Return each identity under which the files of the lineage may have this entry."""
        first = self.shared(card, identity)
        renamed = (new_id for new_id, first_id in self._renamed(card).items() if first_id == first.entry_id)
        return [first, *(EntryIdentity(new_id, None) for new_id in renamed)]

    def ancestors_first(self, cards: Iterable[Card]) -> list[Card]:
        def sort_key(card: Card) -> tuple[_Rank, float, float, bool, str]:
            session = self._listing.original(card)
            return self._rank(session), session.written or 0, session.last_active, session.path != card.path, card.path

        return sorted(cards, key=sort_key)

    @cached_property
    def _groups(self) -> dict[str, list[Card]]:
        groups: dict[str, list[Card]] = {}
        for card in self._listing.files:
            groups.setdefault(self._name(_start_of(card)), []).append(card)
        return {lineage: self.ancestors_first(cards) for lineage, cards in groups.items() if len(cards) > 1}

    def _renamed(self, card: Card) -> dict[str, str]:
        lineage = self.lineage(card)
        if lineage not in self._first_ids:
            relatives = self.relatives(card)
            sessions = tuple(one for one in relatives if one.agent == CLAUDE_CODE.name and not one.is_subagent)
            self._first_ids[lineage] = _first_ids(sessions) if any(one.has_new_ids for one in sessions) else {}
        return self._first_ids[lineage]

    def _merge_by_time(self) -> None:
        """Join each file whose first entry came from an unknown source to the files that may be that source."""
        files = [card for card in self._listing.files if card.opening]  # The others' ids may well collide.
        unlinked = [card for card in files if card.is_inherited and not self._listing.parent(card)]
        if not unlinked:
            return
        explained = {card.opening for card in files if not card.is_inherited}
        strays = sorted((card.created or 0, card.opening) for card in unlinked if card.opening not in explained)
        times = [time for time, _ in strays]
        for card in files:
            end = card.last_active + _SECONDS_AFTER_THE_LAST_REPLY
            for _, opening in strays[bisect_left(times, card.created or 0) : bisect_right(times, end)]:
                self._merge(card.opening, opening)

    def _merge(self, start: str, other_start: str) -> None:
        name, other = self._name(start), self._name(other_start)
        if name != other:
            self._merged_into[name] = other

    def _name(self, start: str) -> str:
        passed = []
        while start in self._merged_into:
            passed.append(start)
            start = self._merged_into[start]
        for shortcut in passed:
            self._merged_into[shortcut] = start
        return start

    def _rank(self, session: Card) -> _Rank:
        """Climb to an ancestor that is already ranked, or to the top or a cycle, then rank the files below it."""
        if not session.parent_session:
            return _Rank(False, session.written or 0, 0)
        chain: dict[str, Card] = {}
        above: Card | None = session
        while above and above.path not in self._ranks and above.path not in chain:
            chain[above.path] = above
            above = self._listing.parent(above)
        rank = self._ranks.get(above.path if above else "", _Rank(False, 0, -1))
        for card in reversed(chain.values()):
            rank = _Rank(bool(card.parent_session), max(rank.written, card.written or 0), rank.depth + 1)
            self._ranks[card.path] = rank
        return self._ranks[session.path]


@lru_cache(_LINEAGES_REMEMBERED)
def _first_ids(cards: tuple[Card, ...]) -> dict[str, str]:
    from pi_lsp.formats.claude_code.renamed import first_ids

    def sources() -> Iterator[Source]:
        for card in cards:
            with suppress(PiLspError):
                yield open_log(card.path)

    return first_ids(sources())


def _start_of(card: Card) -> str:
    return card.opening or card.path


@lru_cache(1)
def lineages_of(listing: Listing) -> Lineages:
    return Lineages(listing)


class OriginalOwners:
    """This records which file of a lineage had each entry first, so that the entry is counted only once."""

    def __init__(self, lineages: Lineages) -> None:
        self._lineages = lineages
        self._owners: dict[tuple[str, EntryIdentity], str] = {}

    def claim(self, card: Card, identity: EntryIdentity) -> bool:
        """Claim the entry for this file. Return False if another file of the lineage has already claimed it."""
        if self._lineages.is_alone(card):
            return True
        key = self._lineages.lineage(card), self._lineages.shared(card, identity)
        return self._owners.setdefault(key, card.path) == card.path
