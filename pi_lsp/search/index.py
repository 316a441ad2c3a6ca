"""Reads the index. It only narrows an exact search, so after any error in it the search scans everything."""

import os
import sqlite3
from collections.abc import Callable, Iterable, Sequence
from contextlib import closing
from typing import Any, NamedTuple

from pi_lsp.search import index_db
from pi_lsp.search.index_db import IndexedFile
from pi_lsp.search.tokens import query_for
from pi_lsp.store import Card, cache


class Chunk(NamedTuple):
    """A chunk is a range of whole lines in a file. `is_plain` is the result of `needle.is_plain` for its bytes."""

    start: int
    end: int
    is_plain: bool = False


_FEW_CHUNKS = 400
_FEW_FILES = 20
_MATCHES = "SELECT chunks.* FROM tokens CROSS JOIN chunks ON chunks.id = tokens.rowid WHERE tokens MATCH ?"

_contents_by_generation: dict[str, tuple[dict[str, IndexedFile], list[bytes]]] = {}


def read_index(folder: str) -> "closing[IndexReader]":
    return closing(IndexReader(folder))


class IndexReader:
    """An index reader sees the index as it was when it was opened, whatever an indexer commits in the meantime."""

    def __init__(self, folder: str) -> None:
        self._folder = folder
        self._database: sqlite3.Connection | None = None
        self.files: dict[str, IndexedFile] = {}
        self.vocabulary: list[bytes] = []
        try:
            if os.path.isfile(index_db.database_path(folder)):
                self._database = index_db.connect(folder)
                self._database.execute("BEGIN")
                self.files, self.vocabulary = _contents(self._database)
        except (sqlite3.Error, ValueError, TypeError, AttributeError) as error:
            self._close_after(error)

    def close(self) -> None:
        if self._database:
            self._database.close()
            self._database = None

    def narrower(self, required: Sequence[Sequence[str]]) -> Callable[[IndexedFile], list[Chunk] | None]:
        """Return a function that gives the chunks of a file that may match, or None if any part of it may."""
        query = query_for(required, self.vocabulary)
        first_rows = self._rows(f"{_MATCHES} ORDER BY tokens.rowid LIMIT {_FEW_CHUNKS}", query) if query else None
        if first_rows is None:
            return lambda file: self._chunks_of(file, "SELECT * FROM chunks WHERE id BETWEEN ? AND ?")
        first_by_file = _chunks_by_file(first_rows)
        by_file = first_by_file if len(first_rows) < _FEW_CHUNKS else None
        lookups = 0

        def narrow(file: IndexedFile) -> list[Chunk] | None:
            # A common word reaches the hit limit in the first few files, so the rest are looked up only on demand.
            nonlocal by_file, lookups
            if by_file is None and (file.chunk_id_range[1] or 0) <= first_rows[-1][0]:
                return first_by_file.get(file.id, [])  # The newest files were indexed first.
            if by_file is None and (lookups := lookups + 1) <= _FEW_FILES:
                return self._chunks_of(file, f"{_MATCHES} AND tokens.rowid BETWEEN ? AND ?", query)
            if by_file is None and (rows := self._rows(_MATCHES, query)) is not None:
                by_file = _chunks_by_file(rows)
            return None if by_file is None else by_file.get(file.id, [])

        return narrow

    def _chunks_of(self, file: IndexedFile, sql: str, *parameters: object) -> list[Chunk] | None:
        """Run a query whose last two parameters are the file's range of chunk ids."""
        rows = self._rows(sql, *parameters, *file.chunk_id_range)
        return None if rows is None else _chunks_by_file(rows).get(file.id, [])

    def backlog(self, cards: Iterable[Card]) -> int:
        """Return how many bytes of these sessions are not indexed yet."""
        return sum(index_db.backlog(self.files.get(card.path), card.stamp) for card in cards)

    def packed(self, table_name: str, file: IndexedFile) -> bytes | None:
        return index_db.select_packed(self.rows, table_name, file.id)

    @property
    def has_failed(self) -> bool:
        """Check whether an error closed the index, in which case its earlier answers may be incomplete."""
        return bool(self.files) and self._database is None

    def rows(self, sql: str, *parameters: object) -> list[Any]:
        return self._rows(sql, *parameters) or []

    def _rows(self, sql: str, *parameters: object) -> list[Any] | None:
        try:
            return self._database.execute(sql, parameters).fetchall() if self._database else None
        except sqlite3.Error as error:
            self._close_after(error)
            return None

    def _close_after(self, error: Exception) -> None:
        self.close()
        if not isinstance(error, sqlite3.Error) or cache.is_corruption(error):
            index_db.discard(self._folder)


def _contents(database: sqlite3.Connection) -> tuple[dict[str, IndexedFile], list[bytes]]:
    """Load the files and the vocabulary. A server loads them again only after the index has changed."""
    (generation,) = database.execute("SELECT generation FROM state").fetchone()
    if known := _contents_by_generation.get(generation):
        return index_db.with_changed_bases(known[0]), known[1]
    contents = index_db.indexed_files(database), index_db.vocabulary_runs(database)
    _contents_by_generation.clear()
    _contents_by_generation[generation] = contents
    return contents


def _chunks_by_file(rows: list[Any]) -> dict[int, list[Chunk]]:
    chunks: dict[int, list[Chunk]] = {}
    for _, file_id, start, end, is_plain in rows:
        chunks.setdefault(file_id, []).append(Chunk(start, end, is_plain))
    return chunks
