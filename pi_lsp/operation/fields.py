"""The JSON fields that several answers share."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from pi_lsp.base.values import Json, iso_time
from pi_lsp.document.blocks import Document, messages_in
from pi_lsp.render.plain import plain_text
from pi_lsp.session import Entry, EntryRef, Problem, Session, Usage
from pi_lsp.store import Card, Listing

if TYPE_CHECKING:
    from pi_lsp.search.incidents.incident import Fix, Spot
    from pi_lsp.session.fork import RepairOffer

_COST_DIGITS = 10  # Further digits depend on the order of addition, which the index changes.


def session_fields(session: Session) -> Json:
    return {"session": session.id, "path": session.path}


def entry_fields(session: Session, entry: Entry) -> Json:
    return {
        "turn": session.turn_name(entry),
        "entry": session.ref(entry).address,
        "line": entry.line,
        "active": session.is_active(entry),
    }


def hit_fields(card: Card, turn: str, ref: EntryRef, line: int, snippet: str) -> Json:
    return {"session": card.id, "path": card.path, "turn": turn, "entry": ref.address, "line": line, "snippet": snippet}


def source_fields(listing: Listing, card: Card) -> Json:
    """Say who started a session."""
    marks = {"automated": card.is_automated, "approvalReview": card.is_approval_review}
    return {"source": listing.source_of(card), **marks}


def usage_data(usage: Usage) -> Json:
    return {
        "cost": dollars_data(usage.cost),
        "estimatedCost": dollars_data(usage.estimate),
        "tokens": usage.tokens,
        "input": usage.input,
        "output": usage.output,
        "cacheRead": usage.cache_read,
        "cacheWrite": usage.cache_write,
        "unpricedTokens": usage.unpriced,
        "estimatedTokens": usage.estimated,
    }


def dollars_data(amount: float) -> float:
    return round(amount, _COST_DIGITS)


def time_or_null(seconds: float | None) -> str | None:
    return iso_time(seconds) if seconds else None


def problem_list(problems: Sequence[Problem]) -> list[Json]:
    return [{"line": problem.line, "message": problem.message, "code": problem.code.value} for problem in problems]


def repair_fields(session: Session, offer: "RepairOffer | None") -> Json | None:
    if offer is None:
        return None
    return {"entry": session.ref(offer.last).address, "anyway": offer.anyway, "problems": problem_list(offer.problems)}


def message_list(document: Document) -> list[Json]:
    return [
        {"turn": message.turn, "entry": message.target.address, "kind": kind, "text": plain_text(body), "note": note}
        for message in messages_in(document.blocks)
        for kind, body, note, *_ in message.statements
    ]


def spot_fields(spot: "Spot") -> Json:
    return {"turn": spot.turn, "entry": spot.address, "line": spot.line}


def fix_fields(card: Card, fix: "Fix | None") -> Json | None:
    return fix and {"session": card.id, "path": card.path, **spot_fields(fix.spot), "summary": fix.summary}
