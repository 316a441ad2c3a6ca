"""Matches typed text against sessions, for `find`, the pickers, `#` completion and SESSION arguments."""

import os
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

from pi_lsp.base.case_folding import fold
from pi_lsp.base.patterns import lazy_regex
from pi_lsp.session.short_id import short_id
from pi_lsp.store.cards import Card, name_line
from pi_lsp.store.listing import Listing

_PART_OF_AN_ID = lazy_regex(r"(?=.*\d)[0-9a-f-]{5,}")
_WORD = lazy_regex(r"[^\W_]+")
_MIN_NAME_CHARS = 3
_SECONDS_FOR_NAMES = 0.3


def looks_like_an_id(text: str) -> bool:
    """Require five characters and a digit, because text such as "404" or "feed" occurs in many ids by chance."""
    return bool(_PART_OF_AN_ID.fullmatch(text.lower()))


def is_an_id(listing: Listing, text: str) -> bool:
    """Check for the start of a session's id, or for the short id that lists show."""
    ids = (one for card in listing.sessions for one in (card.id, short_id(card.id)))
    return looks_like_an_id(text) and any(one.startswith(text) for one in ids)


def by_id(cards: Iterable[Card], fragment: str) -> list[Card]:
    fragment = fragment.lower()
    return [card for card in cards if fragment in card.id.lower()]


def by_id_or_file(cards: Iterable[Card], fragment: str) -> list[Card]:
    """Match a part of the id or the file name. A fragment with a path separator can match anywhere in the path."""
    fragment = fragment.lower()
    searched_part = str if os.sep in fragment else os.path.basename
    return [card for card in cards if fragment in card.id.lower() or fragment in searched_part(card.path).lower()]


def by_name(listing: Listing, name: str) -> list[Card]:
    """Find the sessions with this name. A fork inherits its source's name, so it is dropped if the source matches."""
    wanted = name_line(name)
    named = [card for card in listing.sessions if listing.catalog.words(card).startswith(wanted)]
    return [card for card in named if listing.parent(card) not in named] or named


class NameMatches(NamedTuple):
    """The sessions whose name is the typed text, and those whose name only starts with it. Forks come last in each."""

    exact: list[Card]
    longer: list[Card]
    only_one: Card | None
    """This is the session that is meant, if no other fits as well. A fork that inherited the name does not count."""


def by_start_of_name(listing: Listing, cards: Iterable[Card], typed: str) -> NameMatches:
    """Compare letters and digits only, so that `auth-phase` starts the name "Auth: phase 2"."""
    wanted = " ".join(_WORD.findall(fold(typed)))
    if not wanted or (len(wanted) < _MIN_NAME_CHARS and wanted.isascii()):
        return NameMatches([], [], None)
    deadline = time.monotonic() + _SECONDS_FOR_NAMES
    names: dict[Card, str] = {}
    known_names = _known_names(listing)
    has_read_all = True
    for card in cards:
        if card.path not in known_names:
            if time.monotonic() > deadline and listing.catalog.cached_words(card) is None:
                has_read_all = False
                continue
            text = listing.catalog.words(card)
            known_names[card.path] = " ".join(_WORD.findall(text, 0, text.find("\n")))
        if known_names[card.path].startswith(wanted):
            names[card] = known_names[card.path]
    heirs = {card for card, name in names.items() if (parent := listing.parent(card)) and names.get(parent) == name}
    ordered = sorted(names, key=heirs.__contains__)
    exact = [card for card in ordered if names[card] == wanted]
    longer = [card for card in ordered if names[card] != wanted]
    best = [card for card in exact or longer if card not in heirs]
    return NameMatches(exact, longer, best[0] if len(best) == 1 and (exact or has_read_all) else None)


class WordMatcher:
    """A word matcher accepts a session if every word is in its name, its prompts or its entry in `more_text`."""

    def __init__(
        self,
        listing: Listing,
        words: Sequence[str],
        more_text: Mapping[str, str] | None = None,
        seconds: float = float("inf"),
    ) -> None:
        """The keys of `more_text` are paths. After `seconds`, files that are not in the catalog yet are skipped."""
        self._catalog = listing.catalog
        self._words = [fold(word) for word in words]
        self._all_words = "\n".join(self._words)
        self._absent_words = _absent_words(listing)
        self._more_text = more_text or {}
        self._deadline = time.monotonic() + seconds
        self.is_partial = False

    def __call__(self, card: Card) -> bool:
        missing = self._words
        if more := self._more_text.get(card.path):
            more = fold(more)
            missing = [word for word in missing if word not in more]
        elif (absent := self._absent_words.get(card.path)) and absent in self._all_words:
            return False
        if not missing:
            return True
        if time.monotonic() > self._deadline and self._catalog.cached_words(card) is None:
            self.is_partial = True
            return False
        text = self._catalog.words(card)
        for word in missing:
            if word not in text:
                self._absent_words[card.path] = word
                return False
        return True


@lru_cache(1)
def _absent_words(_listing: Listing) -> dict[str, str]:
    """Map each path to the word that its session last lacked. As the user types on, it still cannot match."""
    return {}


@lru_cache(1)
def _known_names(_listing: Listing) -> dict[str, str]:
    """Map each path to the words of its session's name, which saves finding them at each keystroke."""
    return {}


def merge_matches(id_matches: list[Card], word_matches: Iterable[Card], typed: str) -> Iterator[Card]:
    """Yield each matching session once. Id matches come first only if the typed text looks like an id."""
    seen = set()
    for cards in (id_matches, word_matches) if looks_like_an_id(typed) else (word_matches, id_matches):
        for card in cards:
            if card.path not in seen:
                seen.add(card.path)
                yield card
