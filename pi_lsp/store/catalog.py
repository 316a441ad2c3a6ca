"""A card for each session file: enough to list, name and resolve it without reading the session."""

import os
import time
from contextlib import suppress
from typing import NamedTuple

from pi_lsp.core.entry import Kind
from pi_lsp.core.source import Source, checksum, open_source
from pi_lsp.core.values import Json, as_object
from pi_lsp.errors import PiLspError
from pi_lsp.formats import read_head
from pi_lsp.formats.decode import decode_record
from pi_lsp.formats.pi.entries import IDENTITY_TYPE, kind_of
from pi_lsp.formats.raw import name_in, payload, text_of
from pi_lsp.formats.records import RecordScanner, marked_records
from pi_lsp.store import cache
from pi_lsp.store.files import read_bytes, write_over
from pi_lsp.store.walk import Stamp

_PROMPT_CHARS = 400
_RECORDS_TO_FIRST_PROMPT = 200
_RESUME_FROM_BYTES = 8 << 20  # a smaller file is searched again in milliseconds, and most never grow
_SAVE_AFTER_SECONDS = 0.02


class Card(NamedTuple):
    path: str
    stamp: Stamp
    id: str
    """Empty if the file is no session."""
    cwd: str = ""
    created: float | None = None
    parent_session: str = ""
    prompt: str = ""
    name: str = ""
    identity: Json | None = None
    """A subagent's own record of who it is."""
    complete: bool = False
    """Whether the whole file was searched for `name` and `identity`, which can stand anywhere."""
    searched: tuple[int, int] = (0, 0)
    """The length and checksum of the part that was."""

    @property
    def modified(self) -> float:
        return self.stamp[0] / 1e9


class Catalog:
    def __init__(self, folder: str) -> None:
        self._folder = folder
        self._path = os.path.join(folder, "catalog")
        self._cards = {row[0]: Card._make(row) for row in cache.unseal(read_bytes(self._path)) or ()}
        self._unsaved_seconds = 0.0
        self.unreadable: dict[str, str] = {}
        """Path to the reason."""

    def card(self, path: str, stamp: Stamp) -> Card:
        known = self._cards.get(path)
        if known is not None and known.stamp == stamp:
            return known
        started = time.monotonic()
        try:
            card = _read_card(path, stamp, known)
        except (PiLspError, OSError) as error:
            self.unreadable[path] = error.cause if isinstance(error, PiLspError) else f"Cannot read {path}: {error}."
            return Card(path, stamp, "")
        self.unreadable.pop(path, None)
        return self._keep(card, started)

    def completed(self, card: Card, is_subagent: bool) -> Card:
        card = known if (known := self._cards.get(card.path)) and known.stamp == card.stamp else card
        if card.complete:
            return card
        started = time.monotonic()
        try:
            return self._keep(_complete(card, open_source(card.path), is_subagent), started)
        except (PiLspError, OSError):
            return card

    def forget_missing(self) -> None:
        for path in [path for path in list(self._cards) if not os.path.exists(path)]:
            self._cards.pop(path, None)
            self._unsaved_seconds = float("inf")

    def save(self, after_seconds: float = _SAVE_AFTER_SECONDS) -> None:
        """If that spares the next process more time than it takes. Of two writers, either's file is right."""
        if self._unsaved_seconds > after_seconds:
            self._unsaved_seconds = 0
            with suppress(OSError, ValueError):
                cache.prepare(self._folder)
                write_over(self._path, cache.seal([tuple(card) for card in list(self._cards.values())]))

    def _keep(self, card: Card, started: float) -> Card:
        self._cards[card.path] = card
        self._unsaved_seconds += time.monotonic() - started
        return card


def _read_card(path: str, stamp: Stamp, known: Card | None) -> Card:
    source = open_source(path)
    head = read_head(source, path)
    if head is None:
        return Card(path, stamp, "")
    created = head.created
    card = Card(path, stamp, head.id, head.cwd, created, head.parent_session, _first_prompt(source), head.title)
    length, expected = known.searched if known else (0, 0)
    if known and 0 < length < source.size and checksum(source, length) == expected:
        return card._replace(name=known.name, identity=known.identity, searched=known.searched)
    return card


def _first_prompt(source: Source) -> str:
    for count, (*_, record) in enumerate(RecordScanner(source, decode_record)):
        if kind_of(record) is Kind.USER:
            return " ".join(text_of(payload(record))[: _PROMPT_CHARS * 4].split())[:_PROMPT_CHARS]
        if count > _RECORDS_TO_FIRST_PROMPT:
            break
    return ""


def _complete(card: Card, source: Source, is_subagent: bool) -> Card:
    start, name, identity = card.searched[0], card.name, card.identity
    for record in marked_records(source, b'"session_info"', start):
        if kind_of(record) is Kind.SESSION_INFO:
            name = name_in(record)
    for record in marked_records(source, IDENTITY_TYPE.encode(), start) if is_subagent else ():
        if record.get("customType") == IDENTITY_TYPE:
            identity = {key: value for key, value in as_object(record.get("data")).items() if isinstance(value, str)}
    resumable = source.size > _RESUME_FROM_BYTES and source.read(source.size - 1, 1) == b"\n"
    searched = (source.size, checksum(source, source.size)) if resumable else card.searched
    return card._replace(name=name, identity=identity, complete=True, searched=searched)
