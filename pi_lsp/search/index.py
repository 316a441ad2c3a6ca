"""Reads the index. It only narrows an exact search, and any fault in it widens the scan again."""

import os
import sqlite3
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

from pi_lsp.search import index_db
from pi_lsp.search.entry_map import EntryMap
from pi_lsp.search.index_db import IndexedFile
from pi_lsp.search.tokens import query_for
from pi_lsp.store import cache
from pi_lsp.store.cards import Card


class Chunk(NamedTuple):
    """Whole lines of a file."""

    start: int
    end: int
    is_plain: bool = False
    """As `needle.is_plain` has it."""


Narrow = Callable[[IndexedFile], list[Chunk] | None]
"""The parts of a file that may match; None if all of it may."""

_FEW_CHUNKS = 400
_FEW_FILES = 20
_MATCHES = "SELECT chunks.* FROM words CROSS JOIN chunks ON chunks.id = words.rowid WHERE words MATCH ?"

_by_generation: dict[str, tuple[dict[str, IndexedFile], list[bytes]]] = {}


@contextmanager
def read_index(folder: str) -> Iterator["IndexReader"]:
    reader = IndexReader(folder)
    try:
        yield reader
    finally:
        reader.close()


class IndexReader:
    """Sees the index as it was when opened, whatever an indexer commits meanwhile."""

    def __init__(self, folder: str) -> None:
        self._folder = folder
        self._database: sqlite3.Connection | None = None
        self.files: dict[str, IndexedFile] = {}
        self._vocabulary: list[bytes] = []
        try:
            if os.path.isfile(index_db.database_path(folder)):
                self._database = index_db.connect(folder)
                self._database.execute("BEGIN")
                self.files, self._vocabulary = _contents(self._database)
        except (sqlite3.Error, ValueError, TypeError, AttributeError) as error:
            self._give_up(error)

    def close(self) -> None:
        if self._database:
            self._database.close()
            self._database = None

    def narrower(self, terms: Sequence[str]) -> Narrow:
        query = query_for(terms, self._vocabulary)
        first = self._rows(f"{_MATCHES} ORDER BY words.rowid LIMIT {_FEW_CHUNKS}", query) if query else None
        if first is None:
            return self._all_chunks
        early = _by_file(first)
        by_file = early if len(first) < _FEW_CHUNKS else None
        asked = 0

        def ask(file: IndexedFile) -> list[Chunk] | None:
            # A common word fills its hits from the first few files, so the others are never asked for.
            nonlocal by_file, asked
            if by_file is None and (file.chunks[1] or 0) <= first[-1][0]:
                return early.get(file.id, [])  # the newest files were indexed first
            if by_file is None and (asked := asked + 1) <= _FEW_FILES:
                rows = self._rows(f"{_MATCHES} AND words.rowid BETWEEN ? AND ?", query, *file.chunks)
                return None if rows is None else _by_file(rows).get(file.id, [])
            if by_file is None and (rows := self._rows(_MATCHES, query)) is not None:
                by_file = _by_file(rows)
            return None if by_file is None else by_file.get(file.id, [])

        return ask

    def _all_chunks(self, file: IndexedFile) -> list[Chunk] | None:
        rows = self._rows("SELECT * FROM chunks WHERE id BETWEEN ? AND ?", *file.chunks)
        return None if rows is None else _by_file(rows).get(file.id, [])

    def backlog(self, cards: Iterable[Card]) -> int:
        """Bytes of these sessions that the index has not caught up with."""
        return sum(index_db.backlog(self.files.get(card.path), card.stamp) for card in cards)

    def entry_map(self, file: IndexedFile) -> EntryMap:
        return EntryMap.unpacked(index_db.packed_in(self.rows, "maps", file.id))

    def summed_charges(self) -> dict[int, bytes | None]:
        return dict(self.rows("SELECT file, packed FROM summed_charges"))

    def itemised_charges(self, file: IndexedFile) -> bytes | None:
        return index_db.packed_in(self.rows, "itemised_charges", file.id)

    @property
    def has_failed(self) -> bool:
        """Then what it has answered may be incomplete."""
        return bool(self.files) and self._database is None

    def rows(self, sql: str, *parameters: object) -> list[Any]:
        return self._rows(sql, *parameters) or []

    def writers_of(self, names: Collection[str], may_be_it: Callable[[str], bool]) -> dict[int, list[str]] | None:
        """By the id of each session that may have changed a file, the paths that it gave. Names are in lower case."""
        blanks = ",".join("?" * len(names))
        rows = self._rows(f"SELECT path, file FROM written WHERE name IN ({blanks})", *map(cache.to_blob, names))
        writers: dict[int, list[str]] = {}
        for blob, file in rows or ():
            if may_be_it(path := cache.from_blob(blob)):
                writers.setdefault(file, []).append(path)
        return None if rows is None else writers

    def _rows(self, sql: str, *parameters: object) -> list[Any] | None:
        try:
            return self._database.execute(sql, parameters).fetchall() if self._database else None
        except sqlite3.Error as error:
            self._give_up(error)
            return None

    def _give_up(self, error: Exception) -> None:
        self.close()
        if not isinstance(error, sqlite3.Error) or cache.is_corruption(error):
            index_db.discard(self._folder)


def _contents(database: sqlite3.Connection) -> tuple[dict[str, IndexedFile], list[bytes]]:
    """The files and the vocabulary. A server reads them again only after the index has changed."""
    (generation,) = database.execute("SELECT generation FROM state").fetchone()
    contents = _by_generation.get(generation)
    if contents is None:
        contents = index_db.indexed_files(database), index_db.vocabulary_runs(database)
        _by_generation.clear()
        _by_generation[generation] = contents
    return contents


def _by_file(rows: list[Any]) -> dict[int, list[Chunk]]:
    chunks: dict[int, list[Chunk]] = {}
    for _, file_id, start, end, is_plain in rows:
        chunks.setdefault(file_id, []).append(Chunk(start, end, is_plain))
    return chunks
