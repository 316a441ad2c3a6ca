"""Turns text into the index's tokens, and search terms into a query over those tokens.

Trigrams alone narrow badly: nearly every chunk holds all the trigrams of "constellation". So a word of plain
letters is one token, and a search first looks through the vocabulary for the words that contain its text. Any
other word (a hash, a number, a run of Chinese) would flood the vocabulary, and is indexed as its trigrams.
All text arrives case-folded.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

from pi_lsp.base.long_text import ASCII_NON_WORD, slices
from pi_lsp.base.patterns import lazy_regex

_PUNCTUATION_TO_SPACE = re.sub(ASCII_NON_WORD.encode(), b" ", bytes(range(256)))  # a table for `translate`
_PLAIN_WORD = lazy_regex(rb"[a-z_]{1,48}")
_TRIGRAM_MARK = "0"  # No plain word starts with a digit.
_MAX_VOCABULARY = 1_000_000
_MAX_ALTERNATIVES = 400
_MAX_TRIGRAMS = 16
_MAX_WORDS = 12


class Vocabulary:
    """The vocabulary is the set of plain words in the index. Each update stores its new words as a `word_list`."""

    def __init__(self, stored: Iterable[bytes]) -> None:
        self._known = {word for listed in stored for word in listed.split()}
        self._new: list[bytes] = []

    def tokens(self, folded_texts: Iterable[str]) -> bytes:
        words: set[bytes] = set()
        for part in slices(" ".join(folded_texts), ASCII_NON_WORD):
            words.update(_punctuation_to_spaces(part).split())
        irregular = []
        for word in words - self._known:
            if _PLAIN_WORD.fullmatch(word) and len(self._known) < _MAX_VOCABULARY:
                self._known.add(word)
                self._new.append(word)
            else:
                words.remove(word)
                irregular.append(word.decode())
        grams = {word[at : at + 3] for word in irregular for at in range(_gram_count(word))}
        return b" ".join(words) + f" {_TRIGRAM_MARK}".join(["", *grams]).encode()  # marks each gram

    def add(self, words: Iterable[bytes]) -> None:
        """Add the words that another process has found."""
        new = [word for word in words if word not in self._known]
        self._new += new
        self._known.update(new)

    def take_new(self) -> list[bytes]:
        new, self._new = self._new, []
        return new


def _gram_count(word: str) -> int:
    """Count a word's grams. A non-ASCII word also has grams of its last 2 and 1 characters, for shorter searches."""
    return len(word) - 2 if word.isascii() else len(word)


def word_list(words: Iterable[bytes]) -> bytes:
    """Put each word between two newlines, so that a search can ask for the start or the end of a word."""
    return b"\n".join([b"", *words, b""])


def query_for(required: Sequence[Sequence[str]], vocabulary: Sequence[bytes]) -> str:
    """Build an FTS5 query for the chunks with a folded term from each group. Return "" if they rule nothing out."""
    clauses = [_all_of([group[0] for group in required if len(group) == 1], vocabulary)]
    for group in [group for group in required if 1 < len(group) <= _MAX_WORDS][:_MAX_WORDS]:
        choices = [_all_of([term], vocabulary) for term in group]
        if all(choices):
            clauses.append(" OR ".join(f"({choice})" for choice in choices))
    return " AND ".join(f"({clause})" for clause in clauses if clause)


def _all_of(terms: Sequence[str], vocabulary: Sequence[bytes]) -> str:
    words = set()
    for term in terms:
        parts = _punctuation_to_spaces(term).split(b" ")
        # Record whether each word's start and end are known. The term's first and last may be parts of longer words.
        words |= {(part, at > 0, at < len(parts) - 1) for at, part in enumerate(parts)}
    longest = sorted(words, key=lambda word: -len(word[0]))[:_MAX_WORDS]
    return " AND ".join(f"({clause})" for word in longest if (clause := _clause(*word, vocabulary)))


def _clause(word: bytes, at_word_start: bool, at_word_end: bool, vocabulary: Sequence[bytes]) -> str:
    text = word.decode()  # It has only letters, digits and _, none of which is FTS5 syntax between quotes.
    if len(text) < 3:
        return "" if word.isascii() else f'"{_TRIGRAM_MARK}{text}"*'
    grams = list(dict.fromkeys(f'"{_TRIGRAM_MARK}{text[at : at + 3]}"' for at in range(len(text) - 2)))
    evenly_sampled = grams[:: len(grams) // _MAX_TRIGRAMS + 1]
    choices = [f"({' AND '.join(evenly_sampled)})"]
    if _PLAIN_WORD.fullmatch(word):
        part = (b"\n" if at_word_start else b"") + word + (b"\n" if at_word_end else b"")
        choices += islice(_words_containing(part, vocabulary), _MAX_ALTERNATIVES)
    is_too_common = len(choices) > _MAX_ALTERNATIVES
    return "" if is_too_common else " OR ".join(choices)


def _words_containing(part: bytes, vocabulary: Sequence[bytes]) -> Iterator[str]:
    for listed in vocabulary:
        end = 0
        while (found := listed.find(part, end)) >= 0:
            start = listed.rfind(b"\n", 0, found + 1) + 1
            end = listed.find(b"\n", found + 1)
            yield f'"{listed[start:end].decode()}"'


def _punctuation_to_spaces(folded: str) -> bytes:
    return folded.encode("utf-8", "replace").translate(_PUNCTUATION_TO_SPACE)
