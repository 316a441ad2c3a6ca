"""Sessions seen from outside: lists, search hits, and the card behind a `#` reference."""

from collections.abc import Sequence

from pi_lsp.core.entry import Entry, Kind
from pi_lsp.core.session import Session
from pi_lsp.core.turns import Turn, range_name
from pi_lsp.search.scan import Hit
from pi_lsp.store.cards import Card
from pi_lsp.store.listing import Listing
from pi_lsp.views import labels, words
from pi_lsp.views.outline import last_answer
from pi_lsp.views.page import Heading, Link, Mono, Page, Prose, Strong, Table, Target, item, line

_TURNS_ON_A_CARD = 6


def list_page(listing: Listing, cards: Sequence[Card]) -> Page:
    rows = [
        (
            words.local_time(card.last_active),
            Link(card.id, Target(card.path)),
            card.cwd,
            labels.card_title(listing, card),
        )
        for card in cards
    ]
    return [Table(("last active", "session", "folder", "title"), rows)]


def hits_page(hits: Sequence[Hit]) -> Page:
    page: Page = []
    path = ""
    for hit in hits:
        if hit.card.path != path:
            path = hit.card.path
            page.append(Heading(words.joined(hit.card.id, words.local_time(hit.card.last_active), hit.card.cwd), 2))
        copies = ", ".join(card.id for card in hit.copies)
        kind = "thinking" if hit.in_thinking else hit.kind
        text = f"{hit.turn} {hit.ref.address} {kind}: {hit.snippet}{copies and f' (also in {copies})'}"
        page.append(item(text, target=Target(path, hit.ref.address)))
    return page


def session_card(session: Session) -> Page:
    turns = session.active_turns
    facts = words.joined(
        words.local_time(session.head.created),
        session.head.cwd,
        words.count(sum(turn.first.kind is Kind.USER for turn in turns), "prompt"),
        words.byte_size(session.source.size),
        f"format version {session.head.version}",
    )
    page: Page = [line(Strong(labels.session_title(session))), line(Mono(session.id)), line(facts)]
    if session.head.parent_session:
        page.append(line("Parent session: ", Mono(session.head.parent_session)))
    return page + _turn_list(session, turns)


def turns_card(session: Session, turns: Sequence[Turn]) -> Page:
    names = range_name(turns[0].name, turns[-1].name)
    page: Page = [line(Strong(names), f" of {labels.session_title(session)} · {words.short_id(session.id)}")]
    if len(turns) > 1:
        return page + _turn_list(session, turns)
    (turn,) = turns
    facts = words.joined(labels.turn_time(session, turn), labels.turn_tools(turn), labels.turn_marks(session, turn))
    page += [line(facts), Prose(words.cut(_opening(session, turn.first), 600))]
    answer = last_answer(session, turn)
    return [*page, line(Strong("Answer")), Prose(words.cut(answer, 600))] if answer else page


def _opening(session: Session, entry: Entry) -> str:
    return labels.main_text(entry, session.record(entry))


def _turn_list(session: Session, turns: Sequence[Turn]) -> Page:
    hidden = len(turns) - _TURNS_ON_A_CARD
    page: Page = [item(f"… {words.count(hidden, 'earlier turn')}")] if hidden > 0 else []
    return page + [item(f"{turn.name} {labels.turn_gist(session, turn, 60)}") for turn in turns[-_TURNS_ON_A_CARD:]]
