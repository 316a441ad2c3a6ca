"""Caches the cards and skims of session files for as long as the files do not change."""

import os
from collections.abc import Container, Iterable, Mapping
from functools import cached_property

from pi_lsp.errors import PiLspError
from pi_lsp.session.log_names import is_packed_name
from pi_lsp.store.cards import EMPTY_SKIM, Card, Prompt, SessionOverview, Skim, name_line, read_card, skim_prompts
from pi_lsp.store.catalog_db import CatalogDatabase
from pi_lsp.store.other_machines import Clone, Verdict
from pi_lsp.store.walk import Stamp, stamp_of

_BYTES_WORTH_SAVING = 16 << 20
"""Reading fewer bytes than this again is about as fast as saving the results."""
_BYTES_PER_CARD = 64 << 10
_SKIMS_PER_WRITE = 200


class _CachedFile:
    """The parts of a skim that have been loaded so far for one version of a file."""

    def __init__(self, stamp: Stamp) -> None:
        self.stamp = stamp
        self.overview: SessionOverview | None = None
        self.prompts: list[Prompt] | None = None
        self.words: str | None = None


class Catalog:
    """The catalog returns a log's card and skim from memory or the database, and reads the log only if it must."""

    def __init__(self, folder: str) -> None:
        self._database = CatalogDatabase(folder)
        self._files: dict[str, _CachedFile] = {}
        self._new_cards: dict[str, Card] = {}
        self._new_skims: dict[str, tuple[Card, Skim]] = {}
        self._unsaved_bytes = 0
        self.verdict_writes = 0
        """This changes whenever `verdicts` does, so that what was worked out from them can be kept until then."""
        self.unreadable: dict[str, PiLspError] = {}

    @cached_property
    def _cards(self) -> dict[str, Card]:
        return self._database.cards()

    @cached_property
    def verdicts(self) -> dict[Clone, dict[str, Verdict]]:
        """Map each clone to its verdicts on the logs of other machines."""
        return self._database.verdicts()

    def add_verdicts(self, clone: Clone, verdicts: Mapping[Card, Verdict]) -> None:
        by_path = {card.path: verdict for card, verdict in verdicts.items()}
        self.verdicts = self.verdicts | {clone: self.verdicts.get(clone, {}) | by_path}
        self.verdict_writes += 1
        self._database.write_verdicts(clone, verdicts)

    def cached_card(self, path: str, stamp: Stamp) -> Card | None:
        card = self._cards.get(path)
        return card if card is not None and card.stamp == stamp else None

    def card(self, path: str, stamp: Stamp) -> Card:
        if card := self.cached_card(path, stamp):
            return card
        try:
            card = read_card(path, stamp)
        except OSError as error:
            self.unreadable[path] = PiLspError(f"Cannot read {path}: {error}.", "Check its permissions.")
        except PiLspError as error:
            self.unreadable[path] = error.with_traceback(None)  # Its frames can hold a whole decompressed file.
        else:
            self.unreadable.pop(path, None)
            self._cards[path] = self._new_cards[path] = card
            self._unsaved_bytes += _BYTES_PER_CARD
        return card or Card(path, stamp, "")

    def card_at(self, path: str) -> Card | None:
        """Return the card of the session at any path, even outside the store, or None if there is no session there."""
        card = self.card(path, stamp) if (stamp := stamp_of(path)) else None
        return card if card and card.id else None

    def cached_overview(self, card: Card) -> SessionOverview | None:
        cached = self._cached_file(card)
        if cached.overview is None:
            stored = self._database.overview(card.path, card.stamp)
            cached.overview = None if _is_outdated(stored) or _is_renamed(card, stored) else stored
        return cached.overview

    def overview(self, card: Card) -> SessionOverview:
        return self.cached_overview(card) or self._skim(card).overview

    def prompts(self, card: Card) -> list[Prompt]:
        cached = self._cached_file(card)
        return self._skim(card).prompts if cached.prompts is None else cached.prompts

    def cached_words(self, card: Card) -> str | None:
        cached = self._cached_file(card)
        if cached.words is None and (not card.is_inherited or self.cached_overview(card)):
            stored, name = self._stored_words.pop((card.path, card.stamp), None), card.outside_name()
            may_be_renamed = stored and name and not stored.startswith(name_line(name))
            cached.words = None if may_be_renamed and not self.cached_overview(card) else stored
        return cached.words

    def words(self, card: Card) -> str:
        return self.cached_words(card) or self._skim(card).words

    def skim_all(self, cards: Iterable[Card], agents_off: Container[str]) -> None:
        """Store a skim of each session in the database, without holding them all in memory."""
        for card in cards:
            if self.cached_overview(card) is None:
                self._skim(card)
                self._files.pop(card.path, None)
            if len(self._new_skims) >= _SKIMS_PER_WRITE:
                self.save(agents_off)
        self.save(agents_off)

    @cached_property
    def _stored_words(self) -> dict[tuple[str, Stamp], str]:
        return self._database.words()

    @property
    def is_worth_saving(self) -> bool:
        # An archive has to be decompressed in full, even to read its card.
        has_archive = any(map(is_packed_name, [*self._new_cards, *self._new_skims]))
        return has_archive or self._unsaved_bytes > _BYTES_WORTH_SAVING

    def save(self, agents_off: Container[str]) -> None:
        """Write the new cards and skims to the database. Those of agents that are off stay in memory only."""
        cards, self._new_cards = self._new_cards, {}
        skims, self._new_skims = self._new_skims, {}
        self._unsaved_bytes = 0
        kept_skims = [(card, skim) for card, skim in skims.values() if card.agent not in agents_off]
        with_skims = {card.path: card for card, _ in kept_skims}  # Pruning finds a skim through its card.
        kept_cards = [card for card in (with_skims | cards).values() if card.agent not in agents_off]
        self._database.write(kept_cards, kept_skims, deleted=[])

    def prune(self, agents_off: Container[str], present: Container[str] = ()) -> bool:
        """Erase the logs that were deleted or whose agent is off. Return True if any of them was a session."""
        stale = {
            path: agent
            for path, agent in self._database.agents()
            if agent in agents_off or (path not in present and not os.path.exists(path))
        }
        for path in stale:
            for mapping in (self._cards, self._files, self._new_cards, self._new_skims):
                mapping.pop(path, None)
        if stale:
            self._database.write(cards=[], skims=[], deleted=list(stale))
        return any(stale.values())

    def forget_renamed(self) -> None:
        """Call this when a file of names has changed. What is in memory is not checked against it otherwise."""
        for path, cached in list(self._files.items()):
            card = self._cards.get(path)
            if card is None or cached.overview is None or _is_renamed(card, cached.overview):
                self._files.pop(path, None)
        self.__dict__.pop("_stored_words", None)

    def clear(self) -> None:
        self._database.clear()
        self.verdicts = {}
        self._cards.clear()
        self._files.clear()

    def _cached_file(self, card: Card) -> _CachedFile:
        cached = self._files.get(card.path)
        if cached is None or cached.stamp != card.stamp or _is_outdated(cached.overview):
            self._files[card.path] = cached = _CachedFile(card.stamp)
        return cached

    def _skim(self, card: Card) -> Skim:
        unsaved = self._new_skims.get(card.path)
        stored = (unsaved[0].stamp, unsaved[1]) if unsaved else self._database.skim(card.path)
        stamp, skim = stored or (None, None)
        if skim is None or stamp != card.stamp or _is_outdated(skim.overview) or _is_renamed(card, skim.overview):
            try:
                skim = skim_prompts(card, skim)
            except (PiLspError, OSError):
                return EMPTY_SKIM  # The file is gone, so the next listing will not have it.
            self._new_skims[card.path] = card, skim
            self._unsaved_bytes += card.size
        cached = self._cached_file(card)
        cached.overview, cached.prompts, cached.words, _ = skim
        return skim


def _is_renamed(card: Card, overview: SessionOverview | None) -> bool:
    return overview is not None and overview.outside_name != card.outside_name()


def _is_outdated(overview: SessionOverview | None) -> bool:
    return overview is not None and overview.other_files.have_changed
