"""Finds a query's words in a text, and picks the excerpt that has the most of them."""

import unicodedata
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import closing
from itertools import islice
from typing import NamedTuple

from pi_lsp.base.patterns import lazy_regex
from pi_lsp.search.recall.query import Form, Term, parse_question
from pi_lsp.search.recall.tokenizing import UNSPACED, Stemmer, composed, is_unspaced, parts_of, starts_a_word
from pi_lsp.search.snippets import Snippet, Span, snippet_of

_REST_OF_A_WORD = lazy_regex(rf"[^\W_{UNSPACED}]{{1,80}}")
_SEPARATORS = lazy_regex(r"[\W_]*")
_EXCERPT_CHARS = 170
_LEAD_CHARS = 30
_MAX_OCCURRENCES = 300
_WEIGHT_OUTSIDE = 0.1
"""A term gets this weight for being anywhere in the text, even outside the excerpt."""


class TermMatch(NamedTuple):
    """One occurrence of a term in a text."""

    span: Span
    term: Term
    weight: float


class MatchedExcerpt(NamedTuple):
    """The best excerpt of a text, which is the span `shown`. The `occurrences` are those in the whole text."""

    score: float
    text: str
    shown: Span
    occurrences: list[TermMatch]

    @property
    def words(self) -> set[int]:
        return {match.term.word for match in self.occurrences if self.shown.start <= match.span.start < self.shown.end}

    @property
    def found(self) -> list[str]:
        """List the matched words as the text spells them."""
        return list(dict.fromkeys(self.text[start:end] for start, end in _merged(self.occurrences)))

    def snippet(self) -> Snippet:
        cut_before = bool(self.text[: self.shown.start].strip())
        cut_after = bool(self.text[self.shown.end :].strip())
        return snippet_of(self.text, self.shown, _merged(self.occurrences), cut_before=cut_before, cut_after=cut_after)


class ExcerptFinder:
    """An excerpt finder picks the best excerpt of a text. It looks only for the forms that have a weight."""

    def __init__(self, terms: Sequence[Term], weights: Mapping[Form, float], stem: Stemmer) -> None:
        self._forms = [(term, form) for term in terms for form in term.forms if form in weights]
        self._weights = weights
        self._stem = stem
        self._roots = {form: self._root(form.pieces[0]) for _, form in self._forms}
        everything = [TermMatch(Span(0, 0), term, weights[form]) for term, form in self._forms]
        self.max_score = _score(everything) + _WEIGHT_OUTSIDE * _score(everything)

    @classmethod
    def of_all_forms(cls, terms: Sequence[Term], stem: Stemmer) -> "ExcerptFinder":
        """Build a finder for use when it is not known how rare each word is."""
        return cls(terms, {form: form.weight for term in terms for form in term.forms}, stem)

    def best_in(self, text: str) -> MatchedExcerpt | None:
        simple = _simplified(text)
        occurrences = sorted(
            TermMatch(span, term, self._weights[form])
            for term, form in self._forms
            for span in islice(self._spans(text, simple, form), _MAX_OCCURRENCES)
        )
        if not occurrences:
            return None
        scores = [_score(_window(occurrences, at)) for at in range(len(occurrences))]
        score = max(scores)
        shown = _excerpt_around(text, occurrences[scores.index(score)].span)
        return MatchedExcerpt(score + _WEIGHT_OUTSIDE * _score(occurrences), text, shown, occurrences)

    def _spans(self, text: str, simple: str, form: Form) -> Iterator[Span]:
        root = self._roots[form]
        start = simple.find(root)
        while start >= 0:
            if end := self._end_of_form(text, start, form):
                yield Span(start, end)
            start = simple.find(root, start + 1)

    def _root(self, piece: str) -> str:
        """Return the prefix of every form of the word. A stem's last letter may differ: happi, hope, possibl."""
        if is_unspaced(piece):
            return piece
        stem = self._stem(piece)
        start = stem[:-1] if stem[-1:] in "eil" else stem
        return start if start and _simplified(piece).startswith(start) else _simplified(piece)[:2]

    def _end_of_form(self, text: str, start: int, form: Form) -> int | None:
        end = self._end_of_piece(text, start, form.pieces[0], form.is_prefix)
        for piece in form.pieces[1:]:
            if end is not None and (gap := _SEPARATORS.match(text, end)):
                end = self._end_of_piece(text, gap.end(), piece, form.is_prefix)
        return end

    def _end_of_piece(self, text: str, start: int, piece: str, is_prefix: bool) -> int | None:
        if is_unspaced(piece):
            return start + len(piece) if text.startswith(piece, start) else None
        word = _REST_OF_A_WORD.match(text, start) if starts_a_word(text, start) else None
        if word is None:
            return None
        stem = self._stem(piece)
        for spelling in (parts_of(word[0])[0], word[0]):
            word_stem = self._stem(spelling.lower())
            if word_stem.startswith(stem) if is_prefix else word_stem == stem:
                return start + len(spelling)
        return None


def excerpt_about(query: str, text: str, room: int) -> str:
    """Return as much text around the best excerpt as fits, with an ellipsis at each cut, or "" if no word matches."""
    text = composed(text)
    room = max(0, room - len("……"))
    with closing(Stemmer()) as stem:
        excerpt = ExcerptFinder.of_all_forms(parse_question(query).terms, stem).best_in(text)
    if excerpt is None:
        return ""
    lead = max(0, room - _EXCERPT_CHARS) // 3
    start = max(0, min(excerpt.shown.start - lead, len(text) - room))
    return f"{'…' if start else ''}{text[start : start + room]}{'…' if start + room < len(text) else ''}"


class _BaseLetters(dict[int, str]):
    def __missing__(self, code: int) -> str:
        base = unicodedata.normalize("NFD", chr(code).lower())[0]
        return self.setdefault(code, base if base.isascii() else chr(code).lower()[0])


_BASE_LETTERS = _BaseLetters()


def _simplified(text: str) -> str:
    """Return the text in lower case and without accents, keeping its length."""
    return text.lower() if text.isascii() else text.translate(_BASE_LETTERS)


def _window(occurrences: Sequence[TermMatch], first: int) -> Iterator[TermMatch]:
    end = occurrences[first].span.start + _EXCERPT_CHARS - _LEAD_CHARS
    for position in range(first, len(occurrences)):
        if position > first and occurrences[position].span.end > end:
            return
        yield occurrences[position]


def _score(occurrences: Iterable[TermMatch]) -> float:
    best: dict[int, float] = {}
    for _, term, weight in occurrences:
        best[id(term)] = max(weight, best.get(id(term), 0))
    return sum(best.values())


def _excerpt_around(text: str, first: Span) -> Span:
    """Choose the excerpt around a match. It starts and ends at word boundaries if the text has spaces."""
    start = max(0, first.start - _LEAD_CHARS)
    if line_start := text.rfind("\n", max(0, start - 1), first.start) + 1:
        start = line_start
    elif start:
        start = text.find(" ", start - 1, first.start) + 1 or start
    end = max(first.end, first.start - _LEAD_CHARS + _EXCERPT_CHARS, start + _EXCERPT_CHARS)
    rest = _REST_OF_A_WORD.match(text, end) if text[end - 1 : end].isalnum() else None
    return Span(start, rest.end() if rest else min(end, len(text)))


def _merged(occurrences: Sequence[TermMatch]) -> list[Span]:
    spans: list[Span] = []
    for (start, end), *_ in occurrences:
        if spans and start <= spans[-1].end:
            spans[-1] = Span(spans[-1].start, max(end, spans[-1].end))
        else:
            spans.append(Span(start, end))
    return spans
