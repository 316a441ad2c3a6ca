"""Corrects a slip of the fingers to the nearest word that the searched turns have."""

import re
from collections.abc import Iterator, Sequence
from functools import cache
from importlib.resources import files

from symspellpy.symspellpy import SymSpell
from symspellpy.verbosity import Verbosity

from pi_lsp.search.recall.query import Form
from pi_lsp.search.recall.table import TurnTable

_SHORTEST_WORD = 5
_SHORTEST_FOR_TWO_SLIPS = 8
_SHORTEST_PART = 3
_ENGLISH = "frequency_dictionary_en_82_765.txt"


def correction_of(typed: str, tables: Sequence[TurnTable]) -> str:
    """Return "" if there is none. A real word that the logs lack is another way to say it, and no slip."""
    word = typed.lower()
    if len(word) < _SHORTEST_WORD or not (word.isascii() and word.isalpha()) or f"\n{word} " in _english():
        return ""

    def turns_with(text: str) -> int:
        return sum(table.count(Form(tuple(text.split())).expression) for table in tables)

    slips = 2 if len(word) >= _SHORTEST_FOR_TWO_SLIPS else 1
    speller = SymSpell(slips)
    for candidate in set(_made_of_its_letters(word, slips, tables)):
        speller.create_dictionary_entry(candidate, 1)
    distances = {found.term: found.distance for found in speller.lookup(word, Verbosity.ALL) if found.term != word}
    # A space that was left out is a slip too.
    distances |= {f"{word[:at]} {word[at:]}": 1 for at in range(_SHORTEST_PART, len(word) - _SHORTEST_PART + 1)}
    ranked = [(distance, -count, text) for text, distance in distances.items() if (count := turns_with(text))]
    return min(ranked)[2] if ranked else ""


def _made_of_its_letters(word: str, slips: int, tables: Sequence[TurnTable]) -> Iterator[str]:
    """Yield the words of about its length that have at most one other letter, since comparing all would be slow."""
    length = f"{{{len(word) - slips},{len(word) + slips}}}"
    pattern = re.compile(rf"\n(?=[a-z]{length}\n)([{word}]*+[a-z]?[{word}]*+)(?=\n)".encode())
    for table in tables:
        for listed in table.vocabulary:
            yield from map(bytes.decode, pattern.findall(listed))


@cache
def _english() -> str:
    return "\n" + files("symspellpy").joinpath(_ENGLISH).read_text("utf-8-sig")
