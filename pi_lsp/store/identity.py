"""Which files are copies of one session: checkpoints, exports, backups, or one folder reached by two paths."""

from collections.abc import Iterable
from typing import NamedTuple

from pi_lsp.base.paths import file_name, path_key
from pi_lsp.session.log_names import is_archive_name
from pi_lsp.session.short_id import UUID
from pi_lsp.store.cards import Card


class _SessionSignature(NamedTuple):
    """Two files with one id that share a sign are one session."""

    folder: str = ""
    created: float | None = None
    first_entry: str = ""


def group_copies(cards_with_one_id: Iterable[Card]) -> list[list[Card]]:
    sessions: list[list[Card]] = []
    by_sign: dict[_SessionSignature, list[Card]] = {}
    for card in cards_with_one_id:
        signs = _signs(card)
        copies = next((by_sign[sign] for sign in signs if sign in by_sign), None)
        if copies is None:
            sessions.append(copies := [])
        copies.append(card)
        by_sign.update(dict.fromkeys(signs, copies))
    return sessions


def is_a_checkpoint(card: Card) -> bool:
    """Taken before a compaction or set aside, so it can be longer than the session that went on."""
    return ".checkpoint" in file_name(card.path) or is_archive_name(card.path)


def _signs(card: Card) -> list[_SessionSignature]:
    """An id that someone chose can be chosen again. A made-up one is unique, and survives the project's move."""
    folder = path_key(card.cwd)
    if UUID.fullmatch(card.id):
        return (
            [_SessionSignature(folder), _SessionSignature(created=card.created)]
            if folder
            else [_SessionSignature(created=card.created)]
        )
    return (
        [_SessionSignature(folder, created=card.created), _SessionSignature(folder, first_entry=card.first_entry)]
        if folder
        else []
    )
