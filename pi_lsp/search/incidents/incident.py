"""Defines an incident, which is an error with its place and its fix, and packs those of a log for the index."""

from collections.abc import Iterable
from typing import Any, NamedTuple

from pi_lsp.session import EntryRef
from pi_lsp.store import Card, cache

INCIDENTS = "Incident"
"""The index keeps them beside the facts, as this kind."""


class Spot(NamedTuple):
    """An entry of a log, as an answer names it."""

    position: int
    address: str
    line: int
    turn: str
    is_active: bool


class Fix(NamedTuple):
    """The first step that did what the failed one set out to do. `summary` also says what was changed before it."""

    spot: Spot
    summary: str
    clarity: float
    """From 0 to 1, this is how plainly the two steps show what made the difference."""


class Incident(NamedTuple):
    """One step that printed errors. The fields from `lines` on are those of `ErrorLines`."""

    spot: Spot
    fix: Fix | None
    time: float | None
    call: str
    lines: tuple[str, ...]
    words: tuple[str, ...]
    kinds: tuple[tuple[str, str], ...]
    tokens: int
    seconds: float


class Occurrence(NamedTuple):
    """An incident, and the log that has it."""

    card: Card
    incident: Incident

    def ref(self, spot: Spot) -> EntryRef:
        return EntryRef(self.card.path, spot.address)


def pack_incidents(incidents: Iterable[Incident]) -> bytes:
    rows = [(tuple(spot), fix and (tuple(fix.spot), *fix[1:]), *rest) for spot, fix, *rest in incidents]
    return cache.pack_compressed(rows)


def unpack_incidents(packed: bytes | None) -> list[Incident] | None:
    """Return None if they are missing or damaged."""
    rows = cache.unpack_compressed(packed)
    return None if rows is None else list(map(_incident_from, rows))


def _incident_from(row: tuple[Any, ...]) -> Incident:
    spot, fix, *rest = row
    return Incident(Spot(*spot), fix and Fix(Spot(*fix[0]), *fix[1:]), *rest)
