"""What sessions spent, with the entries that forks copied counted once."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from pi_lsp.core.format import Cursor
from pi_lsp.core.source import open_source
from pi_lsp.core.usage import SPENDING_KINDS, Usage
from pi_lsp.errors import PiLspError
from pi_lsp.formats import read_head
from pi_lsp.store.catalog import Card
from pi_lsp.store.store import Shelf


class Spend(NamedTuple):
    card: Card
    model: str
    time: float | None
    usage: Usage


def spending(shelf: Shelf, cards: Iterable[Card]) -> Iterator[Spend]:
    """Oldest session first, so that a copied entry counts for the session that paid for it."""
    owners: dict[tuple[str, str, float | None], str] = {}
    for card in sorted(cards, key=lambda card: card.created or 0):
        lineage = shelf.lineage(card)
        has_relatives = len(shelf.lineages.get(lineage, ())) > 1 or bool(card.parent_session)
        for entry_id, spend in _spends(card):
            if not has_relatives or owners.setdefault((lineage, entry_id, spend.time), card.path) == card.path:
                yield spend


def _spends(card: Card) -> Iterator[tuple[str, Spend]]:
    try:
        source = open_source(card.path)
    except PiLspError:
        return
    head = read_head(source, card.path)
    for entry, message in head.format.reader(source, head, Cursor()).messages() if head else ():
        if entry.kind in SPENDING_KINDS and (usage := message.usage):
            yield entry.id, Spend(card, message.model, message.time, usage)
