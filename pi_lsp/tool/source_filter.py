"""Applies `source` to the session names in a call, to choose between a main session and a subagent's."""

from pi_lsp.errors import AmbiguousError, NotFoundError, PiLspError
from pi_lsp.family.names import card_of
from pi_lsp.store import Listing, Store
from pi_lsp.store.references import find_session, parse_reference, split_names


def names_in_source(store: Store, names: str, source: str) -> str:
    listing = store.listing()
    return ",".join(_name_in_source(store, listing, name, source) for name in split_names(listing, names))


def _name_in_source(store: Store, listing: Listing, name: str, source: str) -> str:
    try:
        if listing.source_of(card_of(store, listing, name)) == source:
            return name
    except AmbiguousError:
        pass
    except PiLspError:
        return name  # the action reports the error itself, or resolves the name in another way
    stamps = {card.path: card.stamp for card in listing.files if listing.source_of(card) == source}
    reference = parse_reference(name)
    card = find_session(Listing(listing.catalog, listing.roots, stamps), store.project(), reference.session)
    if card is None:
        raise NotFoundError(f"No {source} session matches '{name}'.", 'Repeat the call without "source".')
    return str(reference._replace(session=listing.reference_name(card)))
