"""Reads what a session launched, apart from what it only copied from the session that it was forked from."""

from pi_lsp.core.source import open_source
from pi_lsp.core.values import Json, as_text
from pi_lsp.errors import PiLspError
from pi_lsp.formats.raw import time_of
from pi_lsp.formats.records import marked_records
from pi_lsp.store.catalog import Card
from pi_lsp.store.store import Shelf


def own_records(shelf: Shelf, card: Card, marker: bytes) -> list[Json]:
    records = _marked(card, marker)
    if not card.parent_session or not records:
        return records
    parent = shelf.locate(card.parent_session)
    if parent is None or parent.path == card.path:
        return [record for record in records if (time_of(record) or float("inf")) >= (card.created or 0)]
    copied = {as_text(record.get("id")) for record in _marked(parent, marker)} - {""}
    return [record for record in records if as_text(record.get("id")) not in copied]


def _marked(card: Card, marker: bytes) -> list[Json]:
    try:
        return list(marked_records(open_source(card.path), marker))
    except PiLspError:
        return []
