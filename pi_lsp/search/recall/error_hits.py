"""Makes a hit of each turn in which a step printed the error that a query quotes."""

from collections.abc import Container, Iterator, Sequence
from contextlib import suppress

from pi_lsp.errors import PiLspError
from pi_lsp.search.incidents.incident import Occurrence
from pi_lsp.search.recall.errors import matching_errors
from pi_lsp.search.recall.excerpt import ExcerptFinder
from pi_lsp.search.recall.hits import HitBuilder, RecallHit, TurnKey


def error_hits(
    query: str,
    occurrences: Sequence[Occurrence],
    builder: HitBuilder,
    finder: ExcerptFinder,
    left_out: Container[TurnKey],
) -> Iterator[RecallHit]:
    """Yield the best first, and each turn once."""
    seen = set()
    for (card, incident), line, score in matching_errors(query, occurrences):
        with suppress(PiLspError, OSError, IndexError):  # the log may have been deleted or replaced just now
            file = builder.file(card.path)
            key = builder.key(file, incident.spot.position)
            if key not in seen and key not in left_out and (excerpt := finder.in_whole(line)):
                seen.add(key)
                hit = builder.hit(file, incident.spot.position, excerpt.snippet(), excerpt.found, score)
                yield hit._replace(error=Occurrence(card, incident))
