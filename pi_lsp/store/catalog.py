"""Remembers the cards and skims of session files, for as long as a file stays as it is."""

import os
from collections.abc import Container, Iterable
from functools import cached_property

from pi_lsp.errors import PiLspError
from pi_lsp.session.log_names import is_packed_name
from pi_lsp.store.cards import NOTHING_SKIMMED, Card, Prompt, SessionOverview, Skim, read_card, skim_prompts
from pi_lsp.store.catalog_db import CatalogDatabase
from pi_lsp.store.walk import Stamp, stamp_of

_BYTES_WORTH_SAVING = 16 << 20
"""Reading less than this again is about as quick as writing it down."""
_BYTES_OF_A_CARD = 64 << 10
_SKIMS_PER_WRITE = 200


class _CachedFile:
    """What has been asked so far of one version of a file."""

    def __init__(self, stamp: Stamp) -> None:
        self.stamp = stamp
        self.about: SessionOverview | None = None
        self.prompts: list[Prompt] | None = None
        self.words: str | None = None


class Catalog:
    def __init__(self, folder: str) -> None:
        self._database = CatalogDatabase(folder)
        self._known: dict[str, _CachedFile] = {}
        self._new_cards: dict[str, Card] = {}
        self._new_skims: dict[str, tuple[Card, Skim]] = {}
        self._unsaved_bytes = 0
        self.unreadable: dict[str, PiLspError] = {}
        """By path."""

    @cached_property
    def _cards(self) -> dict[str, Card]:
        return self._database.cards()

    def cached_card(self, path: str, stamp: Stamp) -> Card | None:
        card = self._cards.get(path)
        return card if card is not None and card.stamp == stamp else None

    def card(self, path: str, stamp: Stamp) -> Card:
        if card := self.cached_card(path, stamp):
            return card
        try:
            card = read_card(path, stamp)
        except (PiLspError, OSError) as error:
            self.unreadable[path] = _as_a_reason(path, error)
            return Card(path, stamp, "")
        self.unreadable.pop(path, None)
        self._cards[path] = self._new_cards[path] = card
        self._unsaved_bytes += _BYTES_OF_A_CARD
        return card

    def card_at(self, path: str) -> Card | None:
        """Of a session that may lie outside the store."""
        card = self.card(path, stamp) if (stamp := stamp_of(path)) else None
        return card if card and card.id else None

    def cached_about(self, card: Card) -> SessionOverview | None:
        known = self._known_of(card)
        if known.about is None:
            known.about = self._database.about(card.path, card.stamp)
        return known.about

    def about(self, card: Card) -> SessionOverview:
        return self.cached_about(card) or self._skim(card).about

    def prompts(self, card: Card) -> list[Prompt]:
        known = self._known_of(card)
        return self._skim(card).prompts if known.prompts is None else known.prompts

    def cached_words(self, card: Card) -> str | None:
        known = self._known_of(card)
        if known.words is None:
            known.words = self._stored_words.pop((card.path, card.stamp), None)
        return known.words

    def words(self, card: Card) -> str:
        return self.cached_words(card) or self._skim(card).words

    def complete(self, cards: Iterable[Card], agents_off: Container[str]) -> None:
        """Puts a skim of each into the database, without holding them all in memory."""
        for card in cards:
            if self.cached_about(card) is None:
                self._skim(card)
                self._known.pop(card.path, None)
            if len(self._new_skims) >= _SKIMS_PER_WRITE:
                self.save(agents_off)
        self.save(agents_off)

    @cached_property
    def _stored_words(self) -> dict[tuple[str, Stamp], str]:
        return self._database.words()

    @property
    def is_worth_saving(self) -> bool:
        was_unpacked = any(map(is_packed_name, [*self._new_cards, *self._new_skims]))  # whole, even for its card
        return was_unpacked or self._unsaved_bytes > _BYTES_WORTH_SAVING

    def save(self, agents_off: Container[str]) -> None:
        """What is known of the logs of agents that are off stays in memory."""
        cards, self._new_cards = self._new_cards, {}
        skims, self._new_skims = self._new_skims, {}
        self._unsaved_bytes = 0
        kept_skims = [(card, skim) for card, skim in skims.values() if card.agent not in agents_off]
        with_skims = {card.path: card for card, _ in kept_skims}  # pruning goes by the cards
        kept_cards = [card for card in (with_skims | cards).values() if card.agent not in agents_off]
        self._database.write(kept_cards, kept_skims, [])

    def prune(self, agents_off: Container[str], present: Container[str] = ()) -> bool:
        """Erases the logs that are deleted or of an agent that is off. Says if a session was among them."""
        leaving = {
            path: agent
            for path, agent in self._database.agents()
            if agent in agents_off or (path not in present and not os.path.exists(path))
        }
        for path in leaving:
            for held in (self._cards, self._known, self._new_cards, self._new_skims):
                held.pop(path, None)
        if leaving:
            self._database.write([], [], list(leaving))
        return any(leaving.values())

    def clear(self) -> None:
        self._database.clear()
        self._cards.clear()
        self._known.clear()

    def _known_of(self, card: Card) -> _CachedFile:
        known = self._known.get(card.path)
        if known is None or known.stamp != card.stamp:
            self._known[card.path] = known = _CachedFile(card.stamp)
        return known

    def _skim(self, card: Card) -> Skim:
        unsaved = self._new_skims.get(card.path)
        stamp, skim = (unsaved[0].stamp, unsaved[1]) if unsaved else self._database.skim(card.path) or (None, None)
        if skim is None or stamp != card.stamp:
            try:
                skim = skim_prompts(card.path, skim)
            except (PiLspError, OSError):
                return NOTHING_SKIMMED  # it went away; the next listing will not have it
            self._new_skims[card.path] = card, skim
            self._unsaved_bytes += card.size
        known = self._known_of(card)
        known.about, known.prompts, known.words = skim
        return skim


def _as_a_reason(path: str, error: PiLspError | OSError) -> PiLspError:
    if isinstance(error, OSError):
        return PiLspError(f"Cannot read {path}: {error}.", "Check its permissions.")
    return error.with_traceback(None)  # whose frames can hold a whole unpacked file
