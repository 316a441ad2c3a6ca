"""Detects entries that were copied into a fork, a checkpoint, or a subagent that got its parent's context.

A lineage is a session together with all files that descend from it. An entry is a copy if an earlier file of its
lineage has an entry with the same id and time. A long id is enough by itself, as some agents give a copy a new time.
"""

from collections.abc import Callable, Iterable, Iterator
from functools import cached_property, lru_cache
from typing import NamedTuple, TypeVar

from pi_lsp.errors import PiLspError
from pi_lsp.formats import id_in_file_name, read_head
from pi_lsp.formats.opening import open_log
from pi_lsp.session import Entry, Session
from pi_lsp.session.format import SkimmedMessage, Topic
from pi_lsp.store import Card, Listing

Item = TypeVar("Item")

_MIN_UNIQUE_ID_CHARS = 16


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
    copy = other.get(entry.id)
    return copy if copy and entry_identity(other, copy) == entry_identity(session, entry) else None


def may_differ_in_text(card: Card, other: Card) -> bool:
    """Check if copies in these files can differ in text. A fork into Pi gives tool calls Pi's names and arguments."""
    return card.agent != other.agent


def is_fork_of(session: Session, parent: Session) -> bool:
    """Check that the first entry was copied. Subagents and fresh sessions also name a parent, so that is no proof."""
    return any(copy_in(parent, session, entry) for entry in session.entries[:1])


def not_inherited(
    items: Iterable[Item],
    parent_items: Iterable[Item] | None,
    created: float | None,
    identify: Callable[[Item], EntryIdentity],
) -> list[Item]:
    """Drop the items that came from the parent. If the parent is gone, drop those that are older than the session."""
    if parent_items is None:
        return [item for item in items if (identify(item).time or float("inf")) >= (created or 0)]
    inherited = {identify(item).shared for item in parent_items}
    return [item for item in items if identify(item).shared not in inherited]


def skim(card: Card, topic: Topic) -> Iterator[SkimmedMessage]:
    """Yield the messages on a topic, or nothing if the file can no longer be read."""
    try:
        source = open_log(card.path)
    except PiLspError:
        return
    if head := read_head(source, card.path):
        yield from head.format.skim(source, head, topic)


def skim_own(listing: Listing, card: Card, topic: Topic) -> list[SkimmedMessage]:
    messages = list(skim(card, topic))
    if not card.parent_session or not messages:
        return messages
    parent = listing.parent(card)
    inherited = skim(parent, topic) if parent else None
    return not_inherited(messages, inherited, card.created, lambda m: EntryIdentity(m.entry_id, m.message.time))


class _Descent(NamedTuple):
    """A file's lineage and its depth in it. The lineage is named after the oldest ancestor, whose file may be gone."""

    lineage: str
    depth: int


class Lineages:
    """Lineages group the files that may hold copies of each other's entries."""

    def __init__(self, listing: Listing) -> None:
        self._listing = listing
        self._descents: dict[str, _Descent] = {}

    def lineage(self, card: Card) -> str:
        return self._descent(card).lineage

    def relatives(self, card: Card) -> list[Card]:
        """Return the listed files of the card's lineage, ancestors first. The list is empty if it has no relatives."""
        return self._groups.get(self.lineage(card), [])

    def is_alone(self, card: Card) -> bool:
        return not card.parent_session and not self.relatives(card)

    def ancestors_first(self, cards: Iterable[Card]) -> list[Card]:
        def sort_key(card: Card) -> tuple[int, float, bool, str]:
            original = self._listing.original(card)
            return self._descent(card).depth, original.created or 0, original.path != card.path, card.path

        return sorted(cards, key=sort_key)

    @cached_property
    def _groups(self) -> dict[str, list[Card]]:
        listing = self._listing
        groups: dict[str, dict[str, Card]] = {}
        for card in listing.files:
            if card.parent_session or card.path in self._unnamed_sources or listing.is_a_copy(card):
                groups.setdefault(self.lineage(card), {})[card.path] = card
        for lineage, members in groups.items():
            if root := listing.by_path.get(lineage):
                members[lineage] = root
        return {lineage: self.ancestors_first(members.values()) for lineage, members in groups.items()}

    @cached_property
    def _unnamed_sources(self) -> dict[str, Card]:
        """Map the path of each fork that names no source to the earlier session that starts with the same entry."""
        sources: dict[str, Card] = {}
        roots: dict[str, Card] = {}
        for card in reversed(self._listing.sessions):
            if _is_unique(card.first_entry) and not card.parent_session:
                root = roots.setdefault(card.first_entry, card)
                if root is not card:
                    sources[card.path] = root
        return sources

    def _descent(self, card: Card) -> _Descent:
        """Climb to an ancestor that is already placed, or to the top or a cycle, then place the files below it."""
        original = self._listing.original(card)
        chain: dict[str, Card] = {}
        above: Card | None = original
        while above and above.path not in self._descents and above.path not in chain:
            chain[above.path] = above
            above = self._parent(above)
        for member in reversed(chain.values()):
            if above and (known := self._descents.get(above.path)):
                self._descents[member.path] = _Descent(known.lineage, known.depth + 1)
            elif member.parent_session and above is None:
                self._descents[member.path] = _Descent(id_in_file_name(member.parent_session), 1)
            else:
                self._descents[member.path] = _Descent(member.path, 0)
            above = member
        return self._descents[original.path]

    def _parent(self, card: Card) -> Card | None:
        """Find the parent. A fork that was saved outside the store still links its own forks to its source."""
        listing = self._listing
        if listed := listing.parent(card) or self._unnamed_sources.get(card.path):
            return listed
        may_be_read = card.parent_session and listing.exclusion.outside_agent_folders([card.parent_session])
        outside = listing.catalog.card_at(card.parent_session) if may_be_read else None
        return outside if outside and outside.parent_session else None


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
        return self._owners.setdefault((self._lineages.lineage(card), identity.shared), card.path) == card.path
