"""How text becomes the index's tokens, and a search term a query over them.

Trigrams alone narrow badly: nearly every chunk holds all the trigrams of "constellation". So a word of plain
letters is one token, and a search first looks through the vocabulary for the words that contain its text. Any
other word (a hash, a number, a run of Chinese) would flood the vocabulary, and is indexed as its trigrams.
"""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

from pi_lsp.base.patterns import lazy_regex
from pi_lsp.base.slices import ASCII_SIGN, slices

_PUNCTUATION_TO_SPACE = bytes(byte if byte > 127 or chr(byte).isalnum() or byte == 95 else 32 for byte in range(256))
_PLAIN_WORD = lazy_regex(rb"[a-z_]{1,48}")
_TRIGRAM_MARK = "0"  # no plain word starts with it
_MAX_VOCABULARY = 1_000_000
_MAX_ALTERNATIVES = 400
_MAX_TRIGRAMS = 16
_MAX_WORDS = 12


class Vocabulary:
    """Stored as runs of words, each word between two line ends."""

    def __init__(self, stored: Iterable[bytes]) -> None:
        self._known = {word for run in stored for word in run.split()}
        self._new: list[bytes] = []

    def tokens(self, folded_texts: Iterable[str]) -> bytes:
        words: set[bytes] = set()
        for part in slices(" ".join(folded_texts), ASCII_SIGN):
            words.update(_spaced(part).split())
        irregular = []
        for word in words - self._known:
            if _PLAIN_WORD.fullmatch(word) and len(self._known) < _MAX_VOCABULARY:
                self._known.add(word)
                self._new.append(word)
            else:
                words.remove(word)
                irregular.append(word.decode())
        grams = {word[at : at + 3] for word in irregular for at in range(_gram_count(word))}
        return b" ".join(words) + f" {_TRIGRAM_MARK}".join(["", *grams]).encode()

    def add(self, words: Iterable[bytes]) -> None:
        """Those that another process met."""
        self._new += (new := [word for word in words if word not in self._known])
        self._known.update(new)

    def take_new(self) -> list[bytes]:
        new, self._new = self._new, []
        return new


def _gram_count(word: str) -> int:
    """Beyond ASCII the last two are shorter, so that one or two characters can be asked for as a prefix."""
    return len(word) - 2 if word.isascii() else len(word)


def as_run(words: Iterable[bytes]) -> bytes:
    return b"\n".join([b"", *words, b""])


def query_for(terms: Sequence[str], vocabulary: Sequence[bytes]) -> str:
    """An FTS5 query that every chunk with all the folded terms matches. Empty if the terms rule nothing out."""
    words = set()
    for term in terms:
        parts = _spaced(term).split(b" ")
        # A word inside the term has its own start or end; the term's first and last may be parts of longer ones.
        words |= {(part, at > 0, at < len(parts) - 1) for at, part in enumerate(parts)}
    longest = sorted(words, key=lambda word: -len(word[0]))[:_MAX_WORDS]
    return " AND ".join(f"({clause})" for word in longest if (clause := _clause(*word, vocabulary)))


def _clause(word: bytes, starts: bool, ends: bool, vocabulary: Sequence[bytes]) -> str:
    text = word.decode()  # letters, digits and _ only: nothing in it is FTS5 syntax between quotes
    if len(text) < 3:
        return "" if word.isascii() else f'"{_TRIGRAM_MARK}{text}"*'
    grams = list(dict.fromkeys(f'"{_TRIGRAM_MARK}{text[at : at + 3]}"' for at in range(len(text) - 2)))
    choices = [f"({' AND '.join(grams[:: len(grams) // _MAX_TRIGRAMS + 1])})"]
    if _PLAIN_WORD.fullmatch(word):
        before, after = b"\n" if starts else b"", b"\n" if ends else b""
        choices += islice(_containing(before + word + after, vocabulary), _MAX_ALTERNATIVES)
    return " OR ".join(choices) if len(choices) <= _MAX_ALTERNATIVES else ""


def _containing(part: bytes, vocabulary: Sequence[bytes]) -> Iterator[str]:
    for run in vocabulary:
        end = 0
        while (found := run.find(part, end)) >= 0:
            start, end = run.rfind(b"\n", 0, found + 1) + 1, run.find(b"\n", found + 1)
            yield f'"{run[start:end].decode()}"'


def _spaced(folded: str) -> bytes:
    return folded.encode("utf-8", "replace").translate(_PUNCTUATION_TO_SPACE)
