"""Brings the index up to date, reading only what was appended."""

import os
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing
from typing import NamedTuple

from filelock import FileLock, Timeout

from pi_lsp.core.folding import fold
from pi_lsp.core.format import Head
from pi_lsp.core.paths import file_name, resolve_path
from pi_lsp.core.source import Source, checksum, open_source
from pi_lsp.errors import PiLspError
from pi_lsp.formats import read_head
from pi_lsp.search import index_db
from pi_lsp.search.entry_map import EntryMap
from pi_lsp.search.index_db import IndexedFile, backlog
from pi_lsp.search.text import searchable_text
from pi_lsp.search.tokens import Vocabulary
from pi_lsp.search.writers import paths_written
from pi_lsp.store import cache
from pi_lsp.store.files import PRIVATE_FILE
from pi_lsp.store.walk import Stamp, stamp_of

_CHUNK_BYTES = 32 << 10
_COMMIT_BYTES = 48 << 20
_REPORT_BYTES = 4 << 20


class Progress(NamedTuple):
    done: int
    total: int
    """Both in bytes."""


def update_index(folder: str, paths: Sequence[str], *, rebuild: bool = False, wait: bool = True) -> Iterator[Progress]:
    """One process writes at a time. Without `wait`, nothing is done while another does."""
    lock = FileLock(os.path.join(folder, "index.lock"), blocking=wait, mode=PRIVATE_FILE)
    try:
        cache.prepare(folder)
        with lock:
            try:
                yield from _update(folder, paths, rebuild)
            except sqlite3.Error as error:
                if not cache.is_corruption(error):
                    raise
                yield from _update(folder, paths, rebuild=True)
    except Timeout:
        return
    except (sqlite3.Error, OSError) as error:
        raise PiLspError(
            f"Cannot write the index in {folder}: {error}.",
            "Search still works, by scanning. Free some space, or set PI_LSP_CACHE_DIR to a folder that you can write.",
        ) from None


def _update(folder: str, paths: Sequence[str], rebuild: bool) -> Iterator[Progress]:
    if rebuild or not os.path.exists(index_db.database_path(folder)):
        _create(folder)
    with closing(index_db.connect(folder)) as database:
        writer = _Writer(database)
        yield from writer.update(paths)
        wasteful = writer.is_mostly_dead()
    if wasteful and not rebuild:
        yield from _update(folder, paths, rebuild=True)


def _create(folder: str) -> None:
    """Under another name, so that no reader meets half a schema."""
    index_db.discard(folder)
    cache.discard_older_versions(folder, index_db.NAME)
    draft = os.path.join(folder, "index.new")
    os.close(os.open(draft, os.O_CREAT | os.O_WRONLY | os.O_TRUNC, PRIVATE_FILE))
    with closing(sqlite3.connect(draft)) as database:
        database.executescript(f"PRAGMA journal_mode = OFF; {index_db.SCHEMA} PRAGMA journal_mode = WAL;")
    os.replace(draft, index_db.database_path(folder))


class _Writer:
    def __init__(self, database: sqlite3.Connection) -> None:
        self._run = database.execute
        self._run("PRAGMA synchronous = NORMAL")
        self._files = index_db.indexed_files(database)
        self._vocabulary = Vocabulary(index_db.vocabulary_runs(database))

    def update(self, paths: Sequence[str]) -> Iterator[Progress]:
        stamps = {path: stamp for path in paths if (stamp := stamp_of(path))}
        work = {path: size for path, stamp in stamps.items() if (size := backlog(self._files.get(path), stamp))}
        total, done, committed = sum(work.values()), 0, 0
        self._run("BEGIN IMMEDIATE")
        for path, file in self._files.items():
            if path not in stamps and not os.path.exists(path):
                self._forget(file)
        for path, size in work.items():
            for read in self._update_file(path):
                yield Progress(done + min(read, size), total)
            done += size
            yield Progress(done, total)
            if done - committed > _COMMIT_BYTES:
                self._commit()
                self._run("BEGIN IMMEDIATE")
                committed = done
        self._commit()
        if total > _COMMIT_BYTES and not self._files:
            # A first build leaves a segment per commit, and a query opens each of its words in every segment.
            self._run("INSERT INTO words (words) VALUES ('optimize')")

    def is_mostly_dead(self) -> bool:
        return bool(self._run("SELECT dead_bytes > (SELECT total(covered) FROM files) FROM state").fetchone()[0])

    def _commit(self) -> None:
        if run := self._vocabulary.take_new():
            self._run("INSERT INTO vocabulary VALUES (?)", (cache.pack(run),))
        self._run("UPDATE state SET generation = ?", (os.urandom(8).hex(),))
        self._run("COMMIT")

    def _forget(self, file: IndexedFile) -> None:
        self._run("DELETE FROM files WHERE id = ?", (file.id,))
        self._run("DELETE FROM maps WHERE file = ?", (file.id,))
        self._run("DELETE FROM chunks WHERE id BETWEEN ? AND ? AND file = ?", (*file.chunks, file.id))
        self._run("UPDATE state SET dead_bytes = dead_bytes + ?", (file.covered,))

    def _update_file(self, path: str) -> Iterator[int]:
        stamp = stamp_of(path)
        try:
            source = open_source(path)
        except PiLspError:
            return  # a search says so
        head = read_head(source, path)
        if stamp is None or head is None:
            return
        file_id, entries = self._resume(path, source, stamp)
        yield from self._add_entries(file_id, entries, source, head)
        covered = entries.cursor.offset
        row = (*stamp, covered, checksum(source, covered), file_id)
        self._run("UPDATE files SET mtime = ?, size = ?, ctime = ?, covered = ?, checksum = ? WHERE id = ?", row)
        self._run("REPLACE INTO maps VALUES (?, ?)", (file_id, entries.packed()))

    def _resume(self, path: str, source: Source, stamp: Stamp) -> tuple[int, EntryMap]:
        if file := self._files.get(path):
            if file.is_prefix_of(source, stamp):
                row = self._run("SELECT packed FROM maps WHERE file = ?", (file.id,)).fetchone()
                entries = EntryMap.unpacked(row[0] if row else None)
                if entries.cursor.offset == file.covered:
                    return file.id, entries
            self._forget(file)
        return self._run("INSERT INTO files (path) VALUES (?)", (cache.to_blob(path),)).lastrowid or 0, EntryMap()

    def _add_entries(self, file_id: int, entries: EntryMap, source: Source, head: Head) -> Iterator[int]:
        first = reported = start = end = entries.cursor.offset
        texts: list[str] = []
        written: set[str] = set()
        for entry, message in entries.read_messages(source, head):
            # Glued records share a line, and a chunk holds whole lines.
            if entry.offset == end and end - start >= _CHUNK_BYTES and source.read(end - 1, 1) == b"\n":
                self._add_chunk(file_id, start, end, texts)
                start, texts = end, []
            if end - reported > _REPORT_BYTES:
                yield (reported := end) - first
            end = entry.offset + entry.length
            texts.append(fold(searchable_text(message)))
            written.update(paths_written(message))
        if entries.cursor.offset > start:
            self._add_chunk(file_id, start, entries.cursor.offset, texts)
        for path in (resolve_path(recorded, head.cwd) for recorded in written if recorded):
            row = cache.to_blob(file_name(path).lower()), cache.to_blob(path), file_id
            self._run("INSERT OR IGNORE INTO written VALUES (?, ?, ?)", row)

    def _add_chunk(self, file_id: int, start: int, end: int, texts: list[str]) -> None:
        chunk = self._run("INSERT INTO chunks VALUES (NULL, ?, ?, ?)", (file_id, start, end)).lastrowid
        self._run(
            "UPDATE files SET first_chunk = ifnull(first_chunk, ?), last_chunk = ? WHERE id = ?",
            (chunk, chunk, file_id),
        )
        self._run(
            "INSERT INTO words (rowid, text) VALUES (?, CAST(? AS TEXT))", (chunk, self._vocabulary.tokens(texts))
        )
