"""Show the most expensive of many sessions."""

from collections.abc import Iterable, Iterator

from pi_lsp.document import words
from pi_lsp.document.blocks import Faint, Link, Section, Span, Table
from pi_lsp.family.names import shortest_name
from pi_lsp.family.spending import Spend
from pi_lsp.family.titles import card_title, with_mark
from pi_lsp.features.cost import tables
from pi_lsp.session import EntryRef, Usage
from pi_lsp.session.usage import totals_by_key
from pi_lsp.store import Card, Listing

_SESSIONS_SHOWN = 5
_TITLE_CHARS = 48


def most_expensive(spends: Iterable[Spend]) -> dict[Card, Usage]:
    totals = totals_by_key((spend.card, spend.usage) for spend in spends)
    ranked = sorted(totals, key=lambda card: (tables.by_price(totals[card]), card.path))
    return {card: totals[card] for card in ranked[:_SESSIONS_SHOWN] if not totals[card].is_empty}


def sessions_section(listing: Listing, sessions: dict[Card, Usage]) -> Iterator[Section]:
    if sessions:
        columns = tables.CostColumns(sessions.values())
        rows = [[*session_cells(listing, card).values(), *columns.cells(usage)] for card, usage in sessions.items()]
        yield Section("Most expensive sessions", [Table(["session", "title", *columns.header], rows)])


def session_cells(listing: Listing, card: Card) -> dict[str, Span]:
    title = with_mark(words.gist(card_title(listing, card), _TITLE_CHARS), listing.mark(card))
    return {"session": Faint(shortest_name(listing, card)), "title": Link(title, EntryRef(card.path))}
