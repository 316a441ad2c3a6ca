"""Groups the files that are one session: checkpoints, exports, backups, moved logs, and the parts of a thread."""

from collections.abc import Hashable, Iterable

from pi_lsp.base.paths import path_key
from pi_lsp.session.log_names import is_set_aside_name
from pi_lsp.session.short_id import UUID
from pi_lsp.store.cards import Card


def group_copies(cards_with_one_id: Iterable[Card]) -> list[list[Card]]:
    """Split the files of one id into sessions. There are several only if someone chose the id more than once."""
    sessions: list[list[Card]] = []
    by_sign: dict[Hashable, list[Card]] = {}
    for card in sorted(cards_with_one_id, key=_belongs_to_another_file):
        signs = _signs(card)
        copies = next((by_sign[sign] for sign in signs if sign in by_sign), None)
        if copies is None and sessions and _belongs_to_another_file(card):
            copies = sessions[0]
        if copies is None:
            sessions.append(copies := [])
        copies.append(card)
        by_sign.update(dict.fromkeys(signs, copies))
    return sessions


def _signs(card: Card) -> list[Hashable]:
    """Return what proves that two files with one id are one session. Above all, that is the same first entry."""
    folder = path_key(card.cwd)
    if UUID.fullmatch(card.id):  # A generated id is not used twice in a folder, or at one moment.
        return list(filter(None, (card.opening, folder, card.written)))
    return list(filter(None, (card.opening, folder and (folder, card.written))))


def _belongs_to_another_file(card: Card) -> bool:
    """Detect a file that continues a session or was replaced in it, and so need not start like the others."""
    return bool(UUID.fullmatch(card.id)) and (card.is_inherited or is_set_aside_name(card.path))
