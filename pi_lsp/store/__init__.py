"""Finds session logs on disk, caches what is known about them, and looks them up by name."""

from pi_lsp.store.cards import Card
from pi_lsp.store.listing import Listing
from pi_lsp.store.store import Store

__all__ = ["Card", "Listing", "Store"]
