"""Groups the files that are copies of one session: checkpoints, exports, backups, or one folder under two paths."""

from collections.abc import Iterable
from typing import NamedTuple

from pi_lsp.base.paths import file_name, path_key
from pi_lsp.session.log_names import is_archive_name
from pi_lsp.session.short_id import UUID
from pi_lsp.store.cards import Card


class _SessionSignature(NamedTuple):
    """Two files are the same session if they have the same id and share a signature."""

    folder: str = ""
    created: float | None = None
    first_entry: str = ""


def group_copies(cards_with_one_id: Iterable[Card]) -> list[list[Card]]:
    sessions: list[list[Card]] = []
    by_signature: dict[_SessionSignature, list[Card]] = {}
    for card in cards_with_one_id:
        signatures = _signatures(card)
        copies = next((by_signature[signature] for signature in signatures if signature in by_signature), None)
        if copies is None:
            sessions.append(copies := [])
        copies.append(card)
        by_signature.update(dict.fromkeys(signatures, copies))
    return sessions


def is_a_checkpoint(card: Card) -> bool:
    """Detect a copy that was archived or saved before a compaction. It can be longer than the live session."""
    return ".checkpoint" in file_name(card.path) or is_archive_name(card.path)


def _signatures(card: Card) -> list[_SessionSignature]:
    """An id that a person chose can be used again. A generated UUID is unique, even after the project has moved."""
    folder = path_key(card.cwd)
    if UUID.fullmatch(card.id):
        by_time = _SessionSignature(created=card.created)
        return [_SessionSignature(folder), by_time] if folder else [by_time]
    if not folder:
        return []
    return [_SessionSignature(folder, created=card.created), _SessionSignature(folder, first_entry=card.first_entry)]
