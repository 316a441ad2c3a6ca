"""Scans for a question's exact words in the text that is not ranked: tool output, attachments and long arguments."""

from collections.abc import Callable
from contextlib import suppress
from math import inf

from pi_lsp.errors import PiLspError
from pi_lsp.search import exact, scan
from pi_lsp.search.recall.excerpt import ExcerptFinder
from pi_lsp.search.recall.hits import HitBuilder, RecallHit, TurnKey
from pi_lsp.search.recall.query import Question
from pi_lsp.search.recall.tokenizing import Stemmer, composed
from pi_lsp.search.text import searchable_text
from pi_lsp.store import Card

Search = Callable[[list[str], float], exact.ExactSearchResult]
"""This searches for words in any order, and scans at most the given number of bytes."""

_QUICK_SCAN_BYTES = 2 << 20
_MAX_SINGLE_WORDS = 3
_MIN_SINGLE_WORD_BYTES = 3  # Counting bytes makes one Chinese character enough.


class UnrankedScanner:
    """This collects the best hit in the unranked text of each turn."""

    def __init__(self, question: Question, search: Search, builder: HitBuilder, stem: Stemmer) -> None:
        self._question = question
        self._search = search
        self._builder = builder
        self._finder = ExcerptFinder.of_all_forms(question.terms, stem)
        self._found: dict[TurnKey, tuple[float, RecallHit]] = {}
        self.unsearched: list[Card] = []
        self.words_found: set[str] = set()

    def best_first(self) -> list[RecallHit]:
        return [hit for _, hit in sorted(self._found.values(), key=lambda found: -found[0])]

    def quick_scan(self) -> None:
        """Scan a little for a list that is already full, accepting only entries with all the words close together."""
        words = self._question.words
        self._add_hits(words, self._search(words, _QUICK_SCAN_BYTES), needs_all_together=True)

    def full_scan(self, unknown: list[str]) -> None:
        """Scan for all the words in one entry, then for the phrases alone or else for each of the `unknown` words."""
        words = self._question.words
        phrases = [words[term.word] for term in self._question.terms if term.is_quoted]
        single_words = [[word] for word in unknown if len(word.encode()) >= _MIN_SINGLE_WORD_BYTES][:_MAX_SINGLE_WORDS]
        for wanted in (words, *([phrases] if phrases else single_words)):
            if not self.unsearched and not self.words_found.issuperset(wanted):
                found = self._search(wanted, inf)
                self.unsearched = found.unsearched
                self._add_hits(wanted, found, needs_all_together=False)
            if len(words) == 1:
                return

    def _add_hits(self, words: list[str], found: exact.ExactSearchResult, *, needs_all_together: bool) -> None:
        for scanned in found.hits:
            self.words_found.update(words)
            with suppress(PiLspError, OSError):
                self._add_hit(scanned, needs_all_together)

    def _add_hit(self, scanned: scan.SearchHit, needs_all_together: bool) -> None:
        file = self._builder.file(scanned.card.path)
        index = scanned.entry_index
        if index >= len(file.entries.ids):
            return
        key = self._builder.key(file, index)
        excerpt = self._finder.best_in(composed(searchable_text(file.message(index))))
        if needs_all_together and len(excerpt.words if excerpt else ()) < len(self._question.words):
            return
        snippet = excerpt.snippet() if excerpt else scanned.snippet  # The words may occur only inside longer words.
        spelled = excerpt.found if excerpt else [snippet.text[start:end] for start, end in snippet.marks]
        score = excerpt.score if excerpt else 0
        if key not in self._found or score > self._found[key][0]:
            self._found[key] = score, self._builder.hit(file, index, snippet, spelled, score=0)
