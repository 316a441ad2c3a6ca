"""Defines what counts as a word. SQLite splits at punctuation and stems English, and this adds what it cannot do."""

import re
import sqlite3
import unicodedata
from collections.abc import Iterator

from pi_lsp.base.long_text import ASCII_NON_WORD, slices
from pi_lsp.base.patterns import lazy_regex
from pi_lsp.search.index_db import TOKENIZER, require_full_text_search

# These are kana, Chinese characters and Korean syllables. The first two use no spaces, and Korean attaches particles.
UNSPACED = "\u3041-\u3096\u30a1-\u30fa\u30fc\u3400-\u4dbf\u4e00-\u9fff\uac00-\ud7a3\uf900-\ufaff\U00020000-\U0003134f"

_UNSPACED_RUN = lazy_regex(f"[{UNSPACED}]+")
# This matches a camelCase name from its first hump. Starting at a capital is three times as fast as matching it all.
_END_OF_A_NAME = lazy_regex(r"[A-Z](?:(?<=[a-z0-9][A-Z])|(?<=[A-Z]{2})(?=[a-z]{2}))[A-Za-z0-9]*+")
_HUMP = lazy_regex(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")
LETTERS_AND_DIGITS = "".join(filter(str.isalnum, map(chr, range(128))))
_LONGEST_IDENTIFIER = 60  # Anything longer is encoded data.


def composed(text: str) -> str:
    """Normalise to NFC, because some systems store é and Korean syllables as several code points."""
    return text if text.isascii() else unicodedata.normalize("NFC", text)


def indexable(text: str) -> str:
    """Split unspaced text into pairs of characters, and append the parts of each camelCase name."""
    texts = []
    names = []
    for part in slices(text, ASCII_NON_WORD):
        texts.append(part if part.isascii() else _UNSPACED_RUN.sub(_as_pairs, part).encode("utf-8", "replace").decode())
        names.append(" " + _HUMP.sub(" ", " ".join(_camel_case_names(part))))
    return "".join([*texts, *names])


def pairs_of(run: str) -> list[str]:
    """Return overlapping pairs, then the last character alone, so that every character starts a searchable token."""
    return [run[at : at + 2] for at in range(len(run))]


def parts_of(name: str) -> list[str]:
    return _HUMP.split(name)


def is_unspaced(word: str) -> bool:
    return not word.isascii() and bool(_UNSPACED_RUN.match(word))


def starts_a_word(text: str, position: int) -> bool:
    before = text[position - 1 : position]
    return not before.isalnum() or is_unspaced(before) or bool(_HUMP.match(text, position))


def _camel_case_names(text: str) -> Iterator[str]:
    for end in _END_OF_A_NAME.finditer(text):
        before = text[max(0, end.start() - _LONGEST_IDENTIFIER) : end.start()]
        name = before[len(before.rstrip(LETTERS_AND_DIGITS)) :] + end[0]
        if len(name) <= _LONGEST_IDENTIFIER:
            yield name


def _as_pairs(run: re.Match[str]) -> str:
    return f" {' '.join(pairs_of(run[0]))} "


class Stemmer:
    """The stemmer asks SQLite for stems, so that a word is highlighted by the same rule that found it."""

    def __init__(self) -> None:
        require_full_text_search()
        self._stems: dict[str, str] = {}
        self._database = sqlite3.connect(":memory:")
        self._database.executescript(f"""
            CREATE VIRTUAL TABLE word USING fts5(text, content='', columnsize=0, tokenize='{TOKENIZER}');
            CREATE VIRTUAL TABLE stems USING fts5vocab(word, instance);
        """)

    def __call__(self, word: str) -> str:
        if word not in self._stems:
            self._database.execute("INSERT INTO word (rowid, text) VALUES (1, ?)", (word,))
            self._stems[word] = "".join(stem for (stem,) in self._database.execute("SELECT term FROM stems"))
            self._database.rollback()
        return self._stems[word]

    def close(self) -> None:
        self._database.close()
