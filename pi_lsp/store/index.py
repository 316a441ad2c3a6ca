"""Asks the index where to look. It only narrows a scan, and any fault in it widens the scan again."""

import os
import sqlite3
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from pi_lsp.core.head import file_name
from pi_lsp.store import index_db
from pi_lsp.store.entry_map import EntryMap
from pi_lsp.store.index_db import IndexedFile

Ranges = list[tuple[int, int]]
Narrow = Callable[[IndexedFile], Ranges | None]
"""The byte ranges of a file that may match; None if all of it may."""

_FEW_CHUNKS = 2000
_MAX_TRIGRAMS = 48
_MAX_COMPLETIONS = 400
_MATCHES = "SELECT file, start, end FROM words CROSS JOIN chunks ON chunks.id = words.rowid WHERE words MATCH ?"

_files_by_generation: dict[str, dict[str, IndexedFile]] = {}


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
        try:
            if os.path.isfile(index_db.database_path(folder)):
                self._database = index_db.connect(folder)
                self._database.execute("BEGIN")
                self.files = _current_files(self._database)
        except (sqlite3.Error, ValueError, TypeError, AttributeError) as error:
            self._give_up(error)

    def close(self) -> None:
        if self._database:
            self._database.close()
            self._database = None

    def narrower(self, terms: Sequence[str]) -> Narrow:
        query = self._query(terms)
        rows = self._rows(f"{_MATCHES} LIMIT {_FEW_CHUNKS}", query) if query else None
        if rows is None:
            return lambda _: None
        if len(rows) < _FEW_CHUNKS:
            by_file: dict[int, Ranges] = {}
            for file_id, start, end in rows:
                by_file.setdefault(file_id, []).append((start, end))
            return lambda file: by_file.get(file.id, [])

        def ask(file: IndexedFile) -> Ranges | None:
            # A common word fills its hits from the first few files, so the others are never asked for.
            found = self._rows(f"{_MATCHES} AND words.rowid BETWEEN ? AND ? AND file = ?", query, *file.chunks, file.id)
            return None if found is None else [row[1:] for row in found]

        return ask

    def entry_map(self, file: IndexedFile) -> EntryMap:
        rows = self._rows("SELECT sealed FROM maps WHERE file = ?", file.id)
        return EntryMap.unsealed(rows[0][0] if rows else None)

    def writers_of(self, paths: set[str]) -> set[int] | None:
        """The ids of the files in which an edit or a write names one of these paths."""
        names = [index_db.stored(file_name(path)) for path in paths]
        rows = self._rows(f"SELECT file FROM written WHERE name IN ({','.join('?' * len(names))})", *names)
        return None if rows is None else {row[0] for row in rows}

    def _query(self, terms: Sequence[str]) -> str:
        words = [word.decode() for term in terms for word in index_db.words_of(term)]
        trigrams = list(dict.fromkeys(word[at : at + 3] for word in words for at in range(len(word) - 2)))
        if trigrams:
            return " AND ".join(map(_quoted, trigrams[:: len(trigrams) // _MAX_TRIGRAMS + 1]))
        for word in words:
            if len(word) == 2 and not word.isascii():
                # Every indexed word is followed by a space, so its last two characters start a trigram too.
                sql = f"SELECT term FROM trigrams WHERE term >= ? AND term <= ? LIMIT {_MAX_COMPLETIONS}"
                rows = self._rows(sql, word, word + "\U0010ffff")
                if rows is not None and len(rows) < _MAX_COMPLETIONS:
                    return " OR ".join(_quoted(row[0]) for row in rows or [(f"{word} ",)])
        return ""

    def _rows(self, sql: str, *parameters: object) -> list[Any] | None:
        try:
            return self._database.execute(sql, parameters).fetchall() if self._database else None
        except sqlite3.Error as error:
            self._give_up(error)
            return None

    def _give_up(self, error: Exception) -> None:
        self.close()
        if not isinstance(error, sqlite3.Error) or index_db.is_corruption(error):
            index_db.discard(self._folder)


def _current_files(database: sqlite3.Connection) -> dict[str, IndexedFile]:
    (generation,) = database.execute("SELECT generation FROM state").fetchone()
    files = _files_by_generation.get(generation)
    if files is None:
        files = index_db.indexed_files(database)
        _files_by_generation.clear()
        _files_by_generation[generation] = files
    return files


def _quoted(trigram: str) -> str:
    return '"' + trigram.replace('"', '""') + '"'
