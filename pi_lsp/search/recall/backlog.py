"""Keeps the turns that are not indexed yet in an in-memory table, so that a query never waits for the index's lock."""

import sqlite3
import threading
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from functools import cache
from itertools import count
from typing import Any, NamedTuple

from pi_lsp.base.cancellation import cancellable_lock, cancelled_by_event
from pi_lsp.base.case_folding import fold
from pi_lsp.errors import PiLspError
from pi_lsp.search import index_db
from pi_lsp.search.index import IndexReader
from pi_lsp.search.index_db import TURNS_SCHEMA, IndexedFile
from pi_lsp.search.mapped_file import MappedFile
from pi_lsp.search.recall import table
from pi_lsp.search.recall.table import TurnFilter, TurnTable
from pi_lsp.search.recall.turn_text import message_text, turn_texts
from pi_lsp.search.tokens import Vocabulary, word_list
from pi_lsp.store import Card
from pi_lsp.store.walk import Stamp

_BYTES_PER_SECOND = 30 << 20
_FORGOTTEN_FILES_KEPT = 200


class _CachedBacklog(NamedTuple):
    id: int
    stamp: Stamp
    indexed_bytes: int | None
    """The index had this many bytes, and the table holds the rest. It is None if the index had nothing valid."""
    openers: frozenset[int]


class _Coverage:
    """What one state of the index has of some files. It is reused for each keystroke of a query."""

    def __init__(self, indexed: Mapping[str, IndexedFile], files: Sequence[Card]) -> None:
        self.indexed = indexed
        self.files = list(files)
        self.behind = [card for card in files if index_db.backlog(indexed.get(card.path), card.stamp)]
        self.ids_and_turn_counts = {
            card.path: (known.id, known.turn_count) for card in files if (known := indexed.get(card.path))
        }


class Backlog:
    """The backlog holds the unindexed turns. A server keeps it between queries, and each query reads some more."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._ids = count(1)
        self._coverage = _Coverage({}, [])
        self._reset()

    @contextmanager
    def tables(
        self, index: IndexReader, files: Sequence[Card], turn_filter: TurnFilter, seconds: float
    ) -> Iterator[tuple[list[TurnTable], list[Card]]]:
        """Yield two tables that together have each turn once, and the files that there was no time to read."""
        with cancellable_lock(self._lock):
            if self._coverage.indexed is not index.files or self._coverage.files != files:
                self._coverage = _Coverage(index.files, files)
            behind = self._coverage.behind
            self._drop_outdated(index, behind)
            unranked = self._catch_up(index, behind, time.monotonic() + seconds)
            cached = {card.path: self._cached[card.path] for card in behind if card.path in self._cached}
            in_memory = {path: (file.id, len(file.openers)) for path, file in cached.items()}
            indexed = _index_table(index, self._coverage, cached, turn_filter)
            yield [indexed, TurnTable(self._rows, turn_filter, in_memory, self._word_lists)], unranked

    def _reset(self) -> None:
        self._cached: dict[str, _CachedBacklog] = {}
        self._forgotten = 0
        self._vocabulary = Vocabulary(())
        self._word_lists: list[bytes] = []
        self._database: sqlite3.Connection | None = None

    def _rows(self, sql: str, *parameters: object) -> list[Any]:
        if self._database is None:
            index_db.require_full_text_search()
            self._database = sqlite3.connect(":memory:", check_same_thread=False)
            self._database.executescript(TURNS_SCHEMA)
        return self._database.execute(sql, parameters).fetchall()

    def _drop_outdated(self, index: IndexReader, behind: Sequence[Card]) -> None:
        stamps = {card.path: card.stamp for card in behind}
        for path, cached in list(self._cached.items()):
            known = index.files.get(path)
            is_now_indexed = known is not None and known.stamp == cached.stamp
            has_gap = cached.indexed_bytes is not None and (known is None or known.covered < cached.indexed_bytes)
            if is_now_indexed or has_gap or stamps.get(path, cached.stamp) != cached.stamp:
                table.forget_turns(self._rows, self._cached.pop(path).id)
                self._forgotten += 1
        if self._forgotten > (_FORGOTTEN_FILES_KEPT if self._cached else 0):  # Their words still take up memory.
            self._reset()

    def _catch_up(self, index: IndexReader, behind: Sequence[Card], deadline: float) -> list[Card]:
        unranked = []
        for card in behind:
            if card.path not in self._cached:
                seconds_needed = index_db.backlog(index.files.get(card.path), card.stamp) / _BYTES_PER_SECOND
                if time.monotonic() + seconds_needed > deadline:
                    unranked.append(card)
                    continue
                with suppress(PiLspError, OSError):  # If the file is gone, the next listing will not have it.
                    file = MappedFile(card, index)
                    with cancelled_by_event(None):  # Cancelling here would leave half of a file's turns in the table.
                        self._cached[card.path] = self._read(file)
        return unranked

    def _read(self, file: MappedFile) -> _CachedBacklog:
        file_id = next(self._ids)
        openers = set()
        for turn in turn_texts(file.mapped().entries, lambda index: message_text(file.message(index))):
            table.add_turn(self._rows, file_id, turn)
            openers.add(turn.opener)
            self._vocabulary.tokens(map(fold, (turn.prompt, turn.reply, turn.work)))
        self._word_lists.append(word_list(self._vocabulary.take_new()))
        indexed_bytes = file.indexed.covered if file.indexed else None
        return _CachedBacklog(file_id, file.card.stamp, indexed_bytes, frozenset(openers))


@cache
def backlog_of(cache_folder: str) -> Backlog:
    return Backlog()


def _index_table(
    index: IndexReader, coverage: _Coverage, cached: dict[str, _CachedBacklog], turn_filter: TurnFilter
) -> TurnTable:
    current = coverage.ids_and_turn_counts.copy()
    superseded: set[tuple[int, int]] = set()
    for path in cached.keys() & current.keys():
        if cached[path].indexed_bytes is None:
            del current[path]
        else:
            superseded.update((index.files[path].id, opener) for opener in cached[path].openers)
    return TurnTable(index.rows, turn_filter, current, index.vocabulary, superseded)
