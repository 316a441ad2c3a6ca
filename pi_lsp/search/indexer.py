"""Brings the index up to date, reading only what was appended."""

import os
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing
from math import inf
from typing import Any, NamedTuple

from filelock import BaseFileLock, FileLock, Timeout

from pi_lsp.base.paths import file_name
from pi_lsp.errors import PiLspError
from pi_lsp.search import index_db, usage_records
from pi_lsp.search.digest import ChunkTokens, Digester, FileEnd, FileStart, IndexJob, Row
from pi_lsp.search.index_db import IndexedFile, backlog
from pi_lsp.search.recall.table import add_turn, forget_turns
from pi_lsp.search.recall.turn_text import TurnText
from pi_lsp.search.spread import spread
from pi_lsp.search.tokens import Vocabulary, as_run
from pi_lsp.store import cache
from pi_lsp.store.files import PRIVATE_FILE
from pi_lsp.store.walk import stamp_of

_COMMIT_BYTES = 48 << 20
_REPORT_BYTES = 4 << 20


class Progress(NamedTuple):
    done: int
    total: int
    """Both in bytes."""


def update_index(folder: str, paths: Sequence[str], *, rebuild: bool = False, wait: bool = True) -> Iterator[Progress]:
    """One process writes at a time. Without `wait`, nothing is done while another does."""
    try:
        cache.prepare(folder)
        with _lock(folder, wait=wait):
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


def index_size(folder: str) -> int:
    """In bytes, once no other process is rebuilding it."""
    with _lock(folder, wait=True):
        return os.path.getsize(index_db.database_path(folder))


def _lock(folder: str, *, wait: bool) -> BaseFileLock:
    return FileLock(os.path.join(folder, "index.lock"), blocking=wait, mode=PRIVATE_FILE)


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
    draft = os.path.join(folder, "index.new")
    os.close(os.open(draft, os.O_CREAT | os.O_WRONLY | os.O_TRUNC, PRIVATE_FILE))
    with closing(sqlite3.connect(draft)) as database:
        database.executescript(f"PRAGMA journal_mode = OFF; {index_db.SCHEMA} PRAGMA journal_mode = WAL;")
    try:
        os.replace(draft, index_db.database_path(folder))
    except PermissionError:  # Windows, while a reader has the old one open
        _copy_into(index_db.database_path(folder), draft)
        os.unlink(draft)


def _copy_into(path: str, draft: str) -> None:
    """In one transaction, so a reader goes on seeing what it saw."""
    with closing(sqlite3.connect(draft)) as source, closing(sqlite3.connect(path)) as target:
        source.backup(target)


class _Writer:
    def __init__(self, database: sqlite3.Connection) -> None:
        self._run = database.execute
        self._run("PRAGMA synchronous = NORMAL")
        self._files = index_db.indexed_files(database)
        self._stored_words = index_db.vocabulary_runs(database)
        self._vocabulary = Vocabulary(self._stored_words)

    def update(self, paths: Sequence[str]) -> Iterator[Progress]:
        stamps = {path: stamp for path in paths if (stamp := stamp_of(path))}
        sizes = {path: size for path, stamp in stamps.items() if (size := backlog(self._files.get(path), stamp))}
        jobs = [self._job(path, size) for path, size in sizes.items()]
        total, done, committed = sum(sizes.values()), 0, 0
        self._run("BEGIN IMMEDIATE")
        with closing(spread(Digester(self._stored_words), jobs, list(sizes.values()))) as rows:
            for opened in rows:
                assert isinstance(opened, FileStart)
                for read in self._write_file(opened, rows):
                    yield Progress(done + min(read, opened.job.size), total)
                done += opened.job.size
                yield Progress(done, total)
                if done - committed > _COMMIT_BYTES:
                    self._commit()
                    self._run("BEGIN IMMEDIATE")
                    committed = done
        self._commit()
        if total > _COMMIT_BYTES and not self._files:
            # A first build leaves a segment per commit, and a query opens each of its words in every segment.
            for name in ("words", "said"):
                self._run(f"INSERT INTO {name} ({name}) VALUES ('optimize')")

    def is_mostly_dead(self) -> bool:
        return bool(self._run("SELECT dead_bytes > (SELECT total(covered) FROM files) FROM state").fetchone()[0])

    def _job(self, path: str, size: int) -> IndexJob:
        known = self._files.get(path)
        return IndexJob(path, size, known, index_db.packed_in(self._rows, "maps", known.id) if known else None)

    def _commit(self) -> None:
        if new_words := self._vocabulary.take_new():
            self._run("INSERT INTO vocabulary VALUES (?)", (cache.pack(as_run(new_words)),))
        self._run("UPDATE state SET generation = ?", (os.urandom(8).hex(),))
        self._run("COMMIT")

    def _forget(self, file: IndexedFile) -> None:
        self._run("DELETE FROM files WHERE id = ?", (file.id,))
        for name in ("maps", "summed_charges", "itemised_charges"):
            self._run(f"DELETE FROM {name} WHERE file = ?", (file.id,))
        self._run("DELETE FROM chunks WHERE id BETWEEN ? AND ? AND file = ?", (*file.chunks, file.id))
        forget_turns(self._rows, file.id)
        self._count_as_dead(file.covered)

    def _count_as_dead(self, size: int) -> None:
        self._run("UPDATE state SET dead_bytes = dead_bytes + ?", (size,))

    def _write_file(self, opened: FileStart, rows: Iterator[Row]) -> Iterator[int]:
        """Takes the rows up to the file's last, and now and then gives the bytes done."""
        known = opened.job.known
        if known and not opened.is_resumed:
            self._forget(known)
            known = None
        file_id = known.id if known else self._add_file(opened.job.path, opened.agent)
        start = reported = known.covered if known else 0
        for row in rows:
            if isinstance(row, ChunkTokens):
                self._add_chunk(file_id, row)
                if row.chunk.end - reported > _REPORT_BYTES:
                    yield (reported := row.chunk.end) - start
            elif isinstance(row, TurnText) and (replaced := add_turn(self._rows, file_id, row)):
                self._count_as_dead(replaced)
            elif isinstance(row, FileEnd):
                self._close(file_id, row, is_resumed=known is not None)
                return

    def _add_file(self, path: str, agent: str) -> int:
        adding = "INSERT INTO files (path, agent, first_time, last_time) VALUES (?, ?, ?, ?)"
        return self._run(adding, (cache.to_blob(path), agent, inf, -inf)).lastrowid or 0

    def _add_chunk(self, file_id: int, words: ChunkTokens) -> None:
        chunk = self._run("INSERT INTO chunks VALUES (NULL, ?, ?, ?, ?)", (file_id, *words.chunk)).lastrowid
        self._run(
            "UPDATE files SET first_chunk = ifnull(first_chunk, ?), last_chunk = ? WHERE id = ?",
            (chunk, chunk, file_id),
        )
        self._run("INSERT INTO words (rowid, text) VALUES (?, CAST(? AS TEXT))", (chunk, words.tokens))

    def _close(self, file_id: int, row: FileEnd, *, is_resumed: bool) -> None:
        self._run(
            """UPDATE files SET mtime = ?, size = ?, ctime = ?, covered = ?, is_whole = ?, checksum = ?,
                first_time = min(first_time, ?), last_time = max(last_time, ?),
                turn_count = (SELECT count(*) FROM turns WHERE file = files.id)
            WHERE id = ?""",
            (*row.stamp, row.covered, row.is_whole, row.checksum, row.first_time, row.last_time, file_id),
        )
        self._run("REPLACE INTO maps VALUES (?, ?)", (file_id, row.packed_map))
        for path in row.written:
            names = cache.to_blob(file_name(path).lower()), cache.to_blob(path)
            self._run("INSERT OR IGNORE INTO written VALUES (?, ?, ?)", (*names, file_id))
        spent = row.charges
        if is_resumed:
            spent = usage_records.joined(index_db.packed_in(self._rows, "itemised_charges", file_id), spent)
        self._run("REPLACE INTO summed_charges VALUES (?, ?)", (file_id, spent.sums))
        self._run("REPLACE INTO itemised_charges VALUES (?, ?)", (file_id, spent.items))
        self._vocabulary.add(row.new_words)

    def _rows(self, sql: str, *parameters: object) -> list[Any]:
        return self._run(sql, parameters).fetchall()
