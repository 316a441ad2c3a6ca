"""Which entries are copies of which. A fork, a subagent with its parent's context and a checkpoint all hold some.

An entry is a copy if a more senior file of the same lineage has one with the same id and time. A long id is enough
alone, as some agents give a copy a new time.
"""

from collections.abc import Callable, Iterable, Iterator
from functools import cached_property, lru_cache
from typing import NamedTuple, TypeVar

from pi_lsp.errors import PiLspError
from pi_lsp.formats import id_in_file_name, read_head
from pi_lsp.formats.opening import open_log
from pi_lsp.session.entry import Entry
from pi_lsp.session.format import SkimmedMessage, Topic
from pi_lsp.session.session import Session
from pi_lsp.store.cards import Card
from pi_lsp.store.listing import Listing

Item = TypeVar("Item")

_DIGITS_OF_A_UNIQUE_ID = 16


class EntryIdentity(NamedTuple):
    entry_id: str
    time: float | None

    @property
    def shared(self) -> "EntryIdentity":
        """As much of it as is the same for an entry and its copies."""
        return EntryIdentity(self.entry_id, None) if _is_unique(self.entry_id) else self


def _is_unique(entry_id: str) -> bool:
    return len(entry_id) >= _DIGITS_OF_A_UNIQUE_ID and not entry_id.strip("0123456789abcdef-")


def mark_of(session: Session, entry: Entry) -> EntryIdentity:
    return EntryIdentity(entry.id, session.message(entry).time).shared


def copy_in(other: Session, session: Session, entry: Entry) -> Entry | None:
    """The same entry in the other session."""
    twin = other.get(entry.id)
    return twin if twin and mark_of(other, twin) == mark_of(session, entry) else None


def is_reworded(one: Card, other: Card) -> bool:
    """Whether copies in these two differ in their words, as a fork into Pi gives calls Pi's names and arguments."""
    return one.agent != other.agent


def is_fork_of(session: Session, parent: Session) -> bool:
    """Naming a parent does not prove it: subagents and fresh sessions do that too."""
    return any(copy_in(parent, session, entry) for entry in session.entries[:1])


def not_inherited(
    items: Iterable[Item],
    parents_items: Iterable[Item] | None,
    created: float | None,
    mark: Callable[[Item], EntryIdentity],
) -> list[Item]:
    """What a session did not get from its parent. With the parent gone, what it wrote after it was created."""
    if parents_items is None:
        return [item for item in items if (mark(item).time or float("inf")) >= (created or 0)]
    inherited = {mark(item).shared for item in parents_items}
    return [item for item in items if mark(item).shared not in inherited]


def skim(card: Card, topic: Topic) -> Iterator[SkimmedMessage]:
    """Nothing, if the file cannot be read any more."""
    try:
        source = open_log(card.path)
    except PiLspError:
        return
    if head := read_head(source, card.path):
        yield from head.format.skim(source, head, topic)


def skim_own(listing: Listing, card: Card, topic: Topic) -> list[SkimmedMessage]:
    found = list(skim(card, topic))
    if not card.parent_session or not found:
        return found
    parent = listing.parent(card)
    parents = skim(parent, topic) if parent else None
    return not_inherited(found, parents, card.created, lambda one: EntryIdentity(one.entry_id, one.message.time))


class _Descent(NamedTuple):
    lineage: str
    """Names the oldest ancestor, whose file may be gone."""
    depth: int


class Lineages:
    """Groups the files that may hold copies of each other's entries."""

    def __init__(self, listing: Listing) -> None:
        self._listing = listing
        self._descents: dict[str, _Descent] = {}

    def lineage(self, card: Card) -> str:
        return self._descent(card).lineage

    def relatives(self, card: Card) -> list[Card]:
        """The listed files of its lineage, seniors first. None if it is alone."""
        return self._groups.get(self.lineage(card), [])

    def is_alone(self, card: Card) -> bool:
        return not card.parent_session and not self.relatives(card)

    def seniors_first(self, cards: Iterable[Card]) -> list[Card]:
        def seniority(card: Card) -> tuple[int, float, bool, str]:
            original = self._listing.original(card)
            return self._descent(card).depth, original.created or 0, original.path != card.path, card.path

        return sorted(cards, key=seniority)

    @cached_property
    def _groups(self) -> dict[str, list[Card]]:
        listing = self._listing
        groups: dict[str, dict[str, Card]] = {}
        for card in listing.files:
            if card.parent_session or card.path in self._unnamed_sources or listing.is_a_copy(card):
                groups.setdefault(self.lineage(card), {})[card.path] = card
        for lineage, members in groups.items():
            if founder := listing.by_path.get(lineage):
                members[lineage] = founder
        return {lineage: self.seniors_first(members.values()) for lineage, members in groups.items()}

    @cached_property
    def _unnamed_sources(self) -> dict[str, Card]:
        """By path. A fork that does not name its source still starts with the same entry, and went on later."""
        sources: dict[str, Card] = {}
        founders: dict[str, Card] = {}
        for card in reversed(self._listing.sessions):
            if _is_unique(card.first_entry) and not card.parent_session:
                founder = founders.setdefault(card.first_entry, card)
                if founder is not card:
                    sources[card.path] = founder
        return sources

    def _descent(self, card: Card) -> _Descent:
        chain: dict[str, Card] = {}
        current: Card | None = self._listing.original(card)
        start = current.path if current else ""
        while current and current.path not in self._descents and current.path not in chain:
            chain[current.path] = current
            current = self._parent(current)
        if chain:
            lineage, depth = self._top_of(chain, current)
            for steps, path in enumerate(reversed(chain)):
                self._descents[path] = _Descent(lineage, depth + steps)
        return self._descents[start]

    def _parent(self, card: Card) -> Card | None:
        """A fork that was saved outside the store still joins its own forks to its source."""
        listing = self._listing
        if listed := listing.parent(card) or self._unnamed_sources.get(card.path):
            return listed
        may_be_read = card.parent_session and listing.exclusion.outside_their_folders([card.parent_session])
        outside = listing.catalog.card_at(card.parent_session) if may_be_read else None
        return outside if outside and outside.parent_session else None

    def _top_of(self, chain: dict[str, Card], above: Card | None) -> _Descent:
        """Of the last member of a chain of parents, which ends at `above`: a known session, a cycle or nothing."""
        top = chain[next(reversed(chain))]
        if above and above.path in self._descents:
            lineage, depth = self._descents[above.path]
            return _Descent(lineage, depth + 1)
        if top.parent_session and above is None:
            return _Descent(id_in_file_name(top.parent_session), 1)
        return _Descent(top.path, 0)


@lru_cache(1)
def lineages_of(listing: Listing) -> Lineages:
    return Lineages(listing)


class OriginalOwners:
    """Lets each entry count once, for the first file that shows it."""

    def __init__(self, lineages: Lineages) -> None:
        self._lineages = lineages
        self._holders: dict[tuple[str, EntryIdentity], str] = {}

    def claim(self, card: Card, mark: EntryIdentity) -> bool:
        """False if another file of the lineage has shown this entry already."""
        if self._lineages.is_alone(card):
            return True
        return self._holders.setdefault((self._lineages.lineage(card), mark.shared), card.path) == card.path
