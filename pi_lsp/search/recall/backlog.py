"""The turns that the index has not caught up with, in a table in memory. So a question never waits for a lock."""

import sqlite3
import threading
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from functools import cache
from itertools import count
from typing import Any, NamedTuple

from pi_lsp.base.cancellation import holding, watching
from pi_lsp.errors import PiLspError
from pi_lsp.search import index_db
from pi_lsp.search.index import IndexReader
from pi_lsp.search.index_db import TURNS_SCHEMA, IndexedFile
from pi_lsp.search.mapped_file import MappedFile
from pi_lsp.search.recall import table
from pi_lsp.search.recall.table import TurnFilter, TurnTable
from pi_lsp.search.recall.turn_text import speech_of, turn_texts
from pi_lsp.store.cards import Card
from pi_lsp.store.walk import Stamp

_BYTES_PER_SECOND = 30 << 20
_FORGOTTEN_FILES_KEPT = 200


class _CachedBacklog(NamedTuple):
    id: int
    stamp: Stamp
    indexed: int | None
    """The bytes that the index had, of which this holds the rest. None if it had nothing that still holds."""
    openers: frozenset[int]


class Tables(NamedTuple):
    tables: list[TurnTable]
    unranked: list[Card]
    """The files whose new turns the time did not reach."""


class _Coverage:
    """What one state of the index has of some files. It is the same for every key of a question."""

    def __init__(self, indexed: Mapping[str, IndexedFile], files: Sequence[Card]) -> None:
        self._indexed = indexed
        self._files = list(files)
        self.behind = [card for card in files if index_db.backlog(indexed.get(card.path), card.stamp)]
        self.ids_and_turn_counts = {
            card.path: (known.id, known.turn_count) for card in files if (known := indexed.get(card.path))
        }

    def is_of(self, indexed: Mapping[str, IndexedFile], files: Sequence[Card]) -> bool:
        return indexed is self._indexed and files == self._files


class Backlog:
    """A server keeps it between questions, and each question reads some more."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._ids = count(1)
        self._coverage = _Coverage({}, [])
        self._start_anew()

    @contextmanager
    def tables(
        self, index: IndexReader, files: Sequence[Card], searched: TurnFilter, seconds: float
    ) -> Iterator[Tables]:
        """Between them, they have each turn of these files once."""
        with holding(self._lock):
            if not self._coverage.is_of(index.files, files):
                self._coverage = _Coverage(index.files, files)
            behind = self._coverage.behind
            self._drop_outdated(index, behind)
            unranked = self._catch_up(index, behind, time.monotonic() + seconds)
            held = {card.path: self._held[card.path] for card in behind if card.path in self._held}
            in_memory = {path: (one.id, len(one.openers)) for path, one in held.items()}
            indexed = _indexed(index, self._coverage, held, searched)
            yield Tables([indexed, TurnTable(self._rows, searched, in_memory)], unranked)

    def _start_anew(self) -> None:
        self._held: dict[str, _CachedBacklog] = {}
        self._forgotten = 0
        self._database: sqlite3.Connection | None = None

    def _rows(self, sql: str, *parameters: object) -> list[Any]:
        if self._database is None:
            self._database = sqlite3.connect(":memory:", check_same_thread=False)
            self._database.executescript(TURNS_SCHEMA)
        return self._database.execute(sql, parameters).fetchall()

    def _drop_outdated(self, index: IndexReader, behind: Sequence[Card]) -> None:
        stamps = {card.path: card.stamp for card in behind}
        for path, held in list(self._held.items()):
            known = index.files.get(path)
            is_overtaken = known is not None and known.stamp == held.stamp
            has_lost_its_start = held.indexed is not None and (known is None or known.covered < held.indexed)
            if is_overtaken or has_lost_its_start or stamps.get(path, held.stamp) != held.stamp:
                table.forget_turns(self._rows, self._held.pop(path).id)
                self._forgotten += 1
        if self._forgotten > (_FORGOTTEN_FILES_KEPT if self._held else 0):  # their words still take room
            self._start_anew()

    def _catch_up(self, index: IndexReader, behind: Sequence[Card], deadline: float) -> list[Card]:
        unranked = []
        for card in behind:
            if card.path not in self._held:
                needed = index_db.backlog(index.files.get(card.path), card.stamp) / _BYTES_PER_SECOND
                if time.monotonic() + needed > deadline:
                    unranked.append(card)
                    continue
                with suppress(PiLspError, OSError):  # it went away; the next listing will not have it
                    file = MappedFile(card, index)
                    with watching(None):  # half a file's turns must not stay in the table
                        self._held[card.path] = self._read(file)
        return unranked

    def _read(self, file: MappedFile) -> _CachedBacklog:
        file_id, first_new, openers = next(self._ids), file.entries.cursor.entry_count, set()
        for turn in turn_texts(file.mapped().entries, first_new, lambda index: speech_of(file.message(index))):
            table.add_turn(self._rows, file_id, turn)
            openers.add(turn.opener)
        return _CachedBacklog(
            file_id, file.card.stamp, file.indexed.covered if file.indexed else None, frozenset(openers)
        )


@cache
def backlog_of(cache_folder: str) -> Backlog:
    return Backlog()


def _indexed(
    index: IndexReader, coverage: _Coverage, held: dict[str, _CachedBacklog], searched: TurnFilter
) -> TurnTable:
    current = coverage.ids_and_turn_counts.copy()
    superseded: set[tuple[int, int]] = set()
    for path in held.keys() & current.keys():
        if held[path].indexed is None:
            del current[path]
        else:
            superseded.update((index.files[path].id, opener) for opener in held[path].openers)
    return TurnTable(index.rows, searched, current, superseded)
