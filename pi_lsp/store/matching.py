"""How typed text matches sessions: for `find`, the pickers, `#` completion and a SESSION argument."""

import os
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import lru_cache

from pi_lsp.base.case_folding import fold
from pi_lsp.base.patterns import lazy_regex
from pi_lsp.store.cards import Card, name_line
from pi_lsp.store.listing import Listing

_PART_OF_AN_ID = lazy_regex(r"(?=.*\d)[0-9a-f-]{5,}")


def looks_like_an_id(text: str) -> bool:
    """Shorter text, such as 404, and words, such as feed, are in many ids by chance."""
    return bool(_PART_OF_AN_ID.fullmatch(text.lower()))


def by_id(cards: Iterable[Card], fragment: str) -> list[Card]:
    fragment = fragment.lower()
    return [card for card in cards if fragment in card.id.lower()]


def by_id_or_file(cards: Iterable[Card], fragment: str) -> list[Card]:
    """With a separator, the fragment can be of any part of the path."""
    fragment = fragment.lower()
    place = str if os.sep in fragment else os.path.basename
    return [card for card in cards if fragment in card.id.lower() or fragment in place(card.path).lower()]


def by_name(listing: Listing, name: str) -> list[Card]:
    """A fork takes over its source's name, and yields to it."""
    wanted = name_line(name)
    named = [card for card in listing.sessions if listing.catalog.words(card).startswith(wanted)]
    return [card for card in named if listing.parent(card) not in named] or named


class WordMatcher:
    """A session matches if each word is in its name, in a request of any of its prompts, or in `more_text`."""

    def __init__(
        self,
        listing: Listing,
        words: Sequence[str],
        more_text: Mapping[str, str] | None = None,
        seconds: float = float("inf"),
    ) -> None:
        """`more_text` is by path. After `seconds`, files that the catalogue does not know yet are passed over."""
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
    """By path, the word that a session last lacked. As that word is typed on, the session needs no second look."""
    return {}


def in_order(id_matches: list[Card], word_matches: Iterable[Card], typed: str) -> Iterator[Card]:
    """Both kinds, each session once. An id that holds the text by chance comes last."""
    seen = set()
    for cards in (id_matches, word_matches) if looks_like_an_id(typed) else (word_matches, id_matches):
        for card in cards:
            if card.path not in seen:
                seen.add(card.path)
                yield card


def by_file_name(cards: Iterable[Card], start: str) -> list[Card]:
    return [card for card in cards if os.path.basename(card.path).startswith(start)]
