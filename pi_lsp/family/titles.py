"""Chooses the title that a session has in lists, search hits and hovers."""

from itertools import takewhile

from pi_lsp.base.patterns import lazy_regex
from pi_lsp.family.copies import EntryIdentity, lineages_of, not_inherited
from pi_lsp.session import Kind, Session
from pi_lsp.store import Card, Listing, Store
from pi_lsp.store.cards import Prompt, is_substantive, opener_of, prompt_of
from pi_lsp.store.roots import SUBAGENT

_UNTITLED = "(no prompt)"
_ABOUT_THE_CHECKOUT = lazy_regex(
    r"(?i)^/[\w:-]*review\b|\b(?:the|this|these|my|our|current) (?:\w+ ){0,2}(?:changes|diff|branch|PR)\b"
)
_START_CHARS = 60
USUAL_BRANCHES = ("", "HEAD", "main", "master")


def card_title(listing: Listing, card: Card) -> str:
    """Return the session's name, or else its first real request. A fork gets a title that differs from its source's."""
    catalog = listing.catalog
    overview = catalog.overview(card)
    title = _own_title(listing, card)
    if not card.may_have_a_parent:
        return title
    parent = _parent(listing, card)
    if parent and overview.name and overview.name != catalog.overview(parent).name:
        return title
    is_a_subagent = listing.source_of(card) == SUBAGENT
    if card.parent_session and not is_a_subagent and not catalog.prompts(card):
        source = _own_title(listing, parent) if parent else _UNTITLED
        return "empty fork" if source == _UNTITLED else f"empty fork of {source}"
    own = own_prompts(listing, card)
    if len(own) == len(catalog.prompts(card)):  # The session copied no prompt, but may have retried the first.
        is_a_retry = parent and not is_a_subagent and overview.opener == catalog.overview(parent).opener
        return f"fork of {title}" if is_a_retry else title
    opener = opener_of(own)
    if is_a_subagent:
        return _with_branch(card, opener) or title
    return f"fork: {opener}" if is_substantive(opener) else f"fork of {title}"


def _own_title(listing: Listing, card: Card) -> str:
    overview = listing.catalog.overview(card)
    return overview.name or _with_branch(card, overview.opener) or _UNTITLED


def _with_branch(card: Card, request: str) -> str:
    """Name the branch before a request about "the changes", since the same words are used for each branch's."""
    if not (card.branch or card.commit) or not _ABOUT_THE_CHECKOUT.search(request[:_START_CHARS]):
        return request
    # A program asks again after each commit, in exactly the same words.
    commit = card.commit[:7] if card.is_subagent or card.is_automated else ""
    where = " ".join(filter(None, (telling_branch(card), commit)))
    return f"{where}: {request}" if where else request


def telling_branch(card: Card) -> str:
    return "" if card.branch in USUAL_BRANCHES else card.branch


def with_mark(title: str, mark: str) -> str:
    """Put a session's mark before its title, where a narrow column does not cut it off."""
    return f"[{mark}] {title}" if mark else title


def own_prompts(listing: Listing, card: Card) -> list[Prompt]:
    prompts = listing.catalog.prompts(card)
    if not card.parent_session:
        return _not_in_earlier_relatives(listing, card, prompts)
    parent = _parent(listing, card)
    inherited = listing.catalog.prompts(parent) if parent else None
    prompts = [prompt for prompt in prompts if not prompt.origin]
    return not_inherited(prompts, inherited, card.written, _identity)


def _not_in_earlier_relatives(listing: Listing, card: Card, prompts: list[Prompt]) -> list[Prompt]:
    relatives = lineages_of(listing).relatives(card)
    earlier = takewhile(lambda one: one.path != listing.original(card).path, relatives)
    sources = [one for one in earlier if one.opening == card.opening and one.id != card.id]
    inherited = (prompt for source in sources for prompt in listing.catalog.prompts(source))
    return not_inherited(prompts, inherited, card.written, _identity)


def _identity(prompt: Prompt) -> EntryIdentity:
    return EntryIdentity(prompt.entry_id, prompt.time)


def session_title(store: Store, session: Session) -> str:
    """Return the title of a session that is already loaded, and may not be saved to disk."""
    card = store.card(session.path)
    if card and card.may_have_a_parent:
        return card_title(store.listing(), card)
    if session.name:
        return session.name
    messages = ((entry.id, session.message(entry)) for entry in session.entries if entry.kind is Kind.USER)
    opener = opener_of(prompt_of(entry_id, message, message.request) for entry_id, message in messages)
    return (_with_branch(card, opener) if card else opener) or _UNTITLED


def _parent(listing: Listing, card: Card) -> Card | None:
    return listing.parent(card) or listing.catalog.card_at(card.parent_session)
