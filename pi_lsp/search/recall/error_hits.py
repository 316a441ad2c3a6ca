"""Makes a hit of each turn in which a step printed the error that a query quotes."""

from collections.abc import Container, Iterator, Sequence
from contextlib import suppress

from pi_lsp.activity.errors.wording import words_of
from pi_lsp.errors import PiLspError
from pi_lsp.search.incidents.incident import Occurrence
from pi_lsp.search.recall.errors import matching_errors
from pi_lsp.search.recall.excerpt import ExcerptFinder, MatchedExcerpt
from pi_lsp.search.recall.hits import HitBuilder, RecallHit, TurnKey
from pi_lsp.search.recall.query import Question, parse_question
from pi_lsp.search.recall.tokenizing import Stemmer
from pi_lsp.search.snippets import Span


def error_hits(
    question: Question,
    occurrences: Sequence[Occurrence],
    builder: HitBuilder,
    stem: Stemmer,
    left_out: Container[TurnKey],
) -> Iterator[RecallHit]:
    """Yield the best first, and each turn once."""
    typed_words = set(words_of(question.typed))
    seen = set()
    for occurrence, line, score, is_the_same in matching_errors(question, occurrences):
        position = occurrence.incident.spot.position
        with suppress(PiLspError, OSError, IndexError):  # the log may have been deleted or replaced just now
            file = builder.file(occurrence.card.path)
            key = builder.key(file, position)
            if key not in seen and key not in left_out:
                seen.add(key)
                excerpt = _whole_line(line, typed_words, stem)
                hit = builder.hit(file, position, excerpt.snippet(), excerpt.found, score)
                yield hit._replace(error=occurrence, is_only_similar=not is_the_same)


def _whole_line(line: str, typed_words: set[str], stem: Stemmer) -> MatchedExcerpt:
    """Mark the shared words. A question's own terms will not do, as they are only those of a long paste's start."""
    shared = parse_question(" ".join(word for word in words_of(line) if word in typed_words), is_output=True)
    excerpt = ExcerptFinder.of_all_forms(shared.terms, stem).best_in(line)
    return MatchedExcerpt(0, line, Span(0, len(line)), excerpt.occurrences if excerpt else [])
