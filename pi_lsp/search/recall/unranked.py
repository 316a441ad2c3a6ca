"""Finds a question's words, as typed, in what is not ranked: tool output, attachments and long arguments."""

from collections.abc import Callable, Container
from contextlib import suppress
from math import inf

from pi_lsp.errors import PiLspError
from pi_lsp.search import exact, scan
from pi_lsp.search.recall.hits import HitBuilder, RecallHit, TurnKey
from pi_lsp.search.recall.passage import PassageFinder
from pi_lsp.search.recall.terms import Question
from pi_lsp.search.recall.words import Stemmer, composed
from pi_lsp.search.text import searchable_text
from pi_lsp.store.cards import Card

Search = Callable[[str, float], exact.ExactSearchResult]
"""For words in any order, scanning at most so many bytes."""

_BYTES_OF_A_GLANCE = 2 << 20
_LONE_WORDS = 3
_SHORTEST_LONE_WORD = 3  # in bytes, so that one Chinese character is enough


class Unranked:
    def __init__(
        self, question: Question, search: Search, hits: HitBuilder, shown: Container[TurnKey], stem: Stemmer
    ) -> None:
        self._question = question
        self._search = search
        self._hits = hits
        self._shown = shown
        self._finder = PassageFinder.of_all_forms(question.terms, stem)
        self._found: dict[TurnKey, tuple[float, RecallHit]] = {}
        self.unsearched: list[Card] = []
        self.words_found: set[str] = set()

    def best_first(self) -> list[RecallHit]:
        return [hit for _, hit in sorted(self._found.values(), key=lambda found: -found[0])]

    def glance(self) -> None:
        """For a list that is full already: only a record with all the words close together is worth a place in it."""
        words = self._question.words
        self._take(words, self._search(_pattern(words), _BYTES_OF_A_GLANCE), needs_all_together=True)

    def seek(self, unknown: list[str]) -> None:
        """All the words in one record. Then the phrases alone, or else each word that the conversation lacks."""
        words, terms = self._question.words, self._question.terms
        phrases = [words[term.word] for term in terms if term.is_quoted]
        lone = [[word] for word in unknown if len(word.encode()) >= _SHORTEST_LONE_WORD][:_LONE_WORDS]
        for wanted in (words, *([phrases] if phrases else lone)):
            if not self.unsearched and not self.words_found.issuperset(wanted):
                found = self._search(_pattern(wanted), inf)
                self.unsearched = found.unsearched
                self._take(wanted, found, needs_all_together=False)
            if len(wanted) == len(words) == 1:
                return

    def _take(self, words: list[str], found: exact.ExactSearchResult, *, needs_all_together: bool) -> None:
        for scanned in found.hits:
            self.words_found.update(words)
            with suppress(PiLspError, OSError):
                self._weigh(scanned, needs_all_together)

    def _weigh(self, scanned: scan.SearchHit, needs_all_together: bool) -> None:
        file = self._hits.file(scanned.card.path)
        index = file.entries.index_at(scanned.offset)
        if index is None or (key := self._hits.key(file, index)) in self._shown:
            return
        passage = self._finder.best_in(composed(searchable_text(file.message(index))))
        if needs_all_together and len(passage.words if passage else ()) < len(self._question.words):
            return
        if passage:
            worth, snippet, spelled = passage.worth, passage.snippet(), passage.found
        else:  # they stand within longer words
            worth, snippet = 0, scanned.snippet
            spelled = [snippet.text[start:end] for start, end in snippet.marks]
        if key not in self._found or worth > self._found[key][0]:
            self._found[key] = worth, self._hits.hit(file, index, snippet, spelled, 0)


def _pattern(words: list[str]) -> str:
    return " ".join(f'"{word}"' for word in words)
