"""Brings the index up to date, reading only what was appended to each log."""

import os
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing
from functools import partial
from math import inf
from typing import Any, NamedTuple

from filelock import BaseFileLock, FileLock, Timeout

from pi_lsp.errors import PiLspError
from pi_lsp.search import index_db, usage_records
from pi_lsp.search.digest import ChunkTokens, FileEnd, FileStart, IndexJob, Row, digest
from pi_lsp.search.index_db import IndexedFile, backlog
from pi_lsp.search.prompt_texts import pack_prompts
from pi_lsp.search.recall.table import add_turn, forget_turns
from pi_lsp.search.recall.turn_text import TurnText
from pi_lsp.search.spread import spread
from pi_lsp.search.tokens import Vocabulary, word_list
from pi_lsp.store import cache
from pi_lsp.store.config import CheckSetting
from pi_lsp.store.files import PRIVATE_FILE, make_private_folder
from pi_lsp.store.walk import stamp_of

_COMMIT_BYTES = 48 << 20
_REPORT_BYTES = 4 << 20
_IS_MOSTLY_DEAD = "SELECT dead_bytes > (SELECT total(covered) FROM files) FROM state"


class Progress(NamedTuple):
    """The progress of an index update, in bytes."""

    done: int
    total: int


def update_index(
    folder: str, paths: Sequence[str], checks: tuple[CheckSetting, ...], *, rebuild: bool = False, wait: bool = True
) -> Iterator[Progress]:
    """Index these logs. Only one process writes at a time; if another is writing and `wait` is False, do nothing."""
    index_db.require_full_text_search()
    try:
        make_private_folder(folder)
        with _lock(folder, wait=wait):
            try:
                yield from _update(folder, paths, checks, rebuild)
            except sqlite3.Error as error:
                if not cache.is_corruption(error):
                    raise
                yield from _update(folder, paths, checks, rebuild=True)
    except Timeout:
        return
    except (sqlite3.Error, OSError) as error:
        raise PiLspError(
            f"Cannot write the index in {folder}: {error}.",
            "Search still works, by scanning. Free some space, or set PI_LSP_CACHE_DIR to a folder that you can write.",
        ) from None


def index_size(folder: str) -> int:
    """Return the size of the index in bytes, after waiting for any process that is rebuilding it."""
    with _lock(folder, wait=True):
        return os.path.getsize(index_db.database_path(folder))


def _lock(folder: str, *, wait: bool) -> BaseFileLock:
    return FileLock(os.path.join(folder, "index.lock"), blocking=wait, mode=PRIVATE_FILE)


def _update(folder: str, paths: Sequence[str], checks: tuple[CheckSetting, ...], rebuild: bool) -> Iterator[Progress]:
    if rebuild or not os.path.exists(index_db.database_path(folder)):
        _create(folder, checks)
    with closing(index_db.connect(folder)) as database:
        writer = _Writer(database, checks)
        if writer.has_same_checks:
            yield from writer.update(paths)
        (is_mostly_dead,) = database.execute(_IS_MOSTLY_DEAD).fetchone()
    if (is_mostly_dead or not writer.has_same_checks) and not rebuild:
        yield from _update(folder, paths, checks, rebuild=True)


def _create(folder: str, checks: tuple[CheckSetting, ...]) -> None:
    """Build an empty index under another name and then move it into place, so no reader sees half a schema."""
    index_db.discard(folder)
    path = index_db.database_path(folder)
    temp_path = os.path.join(folder, "index.new")
    os.close(os.open(temp_path, os.O_CREAT | os.O_WRONLY | os.O_TRUNC, PRIVATE_FILE))
    with closing(sqlite3.connect(temp_path)) as database:
        database.executescript(f"PRAGMA journal_mode = OFF; {index_db.SCHEMA} PRAGMA journal_mode = WAL;")
        database.execute("UPDATE state SET check_settings = ?", (ascii(checks),))
        database.commit()
    try:
        os.replace(temp_path, path)
    except PermissionError:
        # Windows cannot replace an open file. A backup is one transaction, so a reader keeps its snapshot.
        with closing(sqlite3.connect(temp_path)) as source, closing(sqlite3.connect(path)) as target:
            source.backup(target)
        os.unlink(temp_path)


class _Writer:
    def __init__(self, database: sqlite3.Connection, checks: tuple[CheckSetting, ...]) -> None:
        self._execute = database.execute
        self._checks = checks
        self.has_same_checks = index_db.was_built_with(self._rows, checks)
        self._execute("PRAGMA synchronous = NORMAL")
        self._files = index_db.indexed_files(database)
        self._stored_words = index_db.vocabulary_runs(database)
        self._vocabulary = Vocabulary(self._stored_words)

    def update(self, paths: Sequence[str]) -> Iterator[Progress]:
        jobs = []
        for path in dict.fromkeys(paths):
            known = self._files.get(path)
            if (stamp := stamp_of(path)) and (size := backlog(known, stamp)):
                packed_map = index_db.select_packed(self._rows, "entry_maps", known.id) if known else None
                packed_facts = index_db.select_facts(self._rows, known.id) if known else {}
                jobs.append(IndexJob(path, size, known, packed_map, packed_facts))
        sizes = [job.size for job in jobs]
        total = sum(sizes)
        done = committed = 0
        self._execute("BEGIN IMMEDIATE")
        with closing(spread(partial(digest, Vocabulary(self._stored_words), self._checks), jobs, sizes)) as rows:
            for file_start in rows:
                assert isinstance(file_start, FileStart)
                for bytes_read in self._write_file(file_start, rows):
                    yield Progress(done + min(bytes_read, file_start.job.size), total)
                done += file_start.job.size
                yield Progress(done, total)
                if done - committed > _COMMIT_BYTES:
                    self._commit()
                    self._execute("BEGIN IMMEDIATE")
                    committed = done
        self._commit()
        if total > _COMMIT_BYTES and not self._files:
            # A first build leaves a segment per commit, and a query opens each of its words in every segment.
            for name in ("tokens", "turn_text"):
                self._execute(f"INSERT INTO {name} ({name}) VALUES ('optimize')")

    def _commit(self) -> None:
        if new_words := self._vocabulary.take_new():
            self._execute("INSERT INTO vocabulary VALUES (?)", (cache.pack(word_list(new_words)),))
        self._execute("UPDATE state SET generation = ?", (os.urandom(8).hex(),))
        self._execute("COMMIT")

    def _forget(self, file: IndexedFile) -> None:
        self._execute("DELETE FROM files WHERE id = ?", (file.id,))
        for name in ("entry_maps", "usage_sums", "usage_records", "prompts", "facts"):
            self._execute(f"DELETE FROM {name} WHERE file = ?", (file.id,))
        self._execute("DELETE FROM chunks WHERE id BETWEEN ? AND ? AND file = ?", (*file.chunk_id_range, file.id))
        forget_turns(self._rows, file.id)
        self._count_as_dead(file.covered)

    def _forget_end(self, file: IndexedFile, start: FileStart) -> None:
        """Forget the last entries, which new lines have changed. A chunk that is cut keeps its tokens, harmlessly."""
        chunks = "id BETWEEN ? AND ? AND file = ?"
        values = start.offset, *file.chunk_id_range, file.id
        self._execute(f"DELETE FROM chunks WHERE start >= ? AND {chunks}", values)
        self._execute(f"UPDATE chunks SET end = ? WHERE end > ? AND {chunks}", (start.offset, *values))
        forget_turns(self._rows, file.id, start.entry_count)
        self._count_as_dead(file.covered - start.offset)

    def _count_as_dead(self, size: int) -> None:
        self._execute("UPDATE state SET dead_bytes = dead_bytes + ?", (size,))

    def _write_file(self, file_start: FileStart, rows: Iterator[Row]) -> Iterator[int]:
        """Consume and store the rows of one file, and now and then yield the number of bytes done."""
        known = file_start.job.known
        if known and not file_start.offset:
            self._forget(known)
            known = None
        elif known and file_start.offset < known.covered:
            self._forget_end(known, file_start)
        file_id = known.id if known else self._add_file(file_start.job.path, file_start.agent)
        start = reported = file_start.offset
        for row in rows:
            if isinstance(row, ChunkTokens):
                self._add_chunk(file_id, row)
                if row.chunk.end - reported > _REPORT_BYTES:
                    reported = row.chunk.end
                    yield reported - start
            elif isinstance(row, TurnText) and (replaced := add_turn(self._rows, file_id, row)):
                self._count_as_dead(replaced)
            elif isinstance(row, FileEnd):
                self._finish_file(file_id, row, file_start.offset)
                return

    def _add_file(self, path: str, agent: str) -> int:
        sql = "INSERT INTO files (path, agent, first_time, last_time) VALUES (?, ?, ?, ?)"
        return self._execute(sql, (cache.to_blob(path), agent, inf, -inf)).lastrowid or 0

    def _add_chunk(self, file_id: int, row: ChunkTokens) -> None:
        chunk_id = self._execute("INSERT INTO chunks VALUES (NULL, ?, ?, ?, ?)", (file_id, *row.chunk)).lastrowid
        sql = "UPDATE files SET first_chunk = ifnull(first_chunk, ?), last_chunk = ? WHERE id = ?"
        self._execute(sql, (chunk_id, chunk_id, file_id))
        self._execute("INSERT INTO tokens (rowid, text) VALUES (?, CAST(? AS TEXT))", (chunk_id, row.tokens))

    def _finish_file(self, file_id: int, row: FileEnd, kept_bytes: int) -> None:
        self._execute(
            """UPDATE files SET mtime = ?, size = ?, ctime = ?, covered = ?, is_whole = ?, checksum = ?,
                first_time = min(first_time, ?), last_time = max(last_time, ?),
                turn_count = (SELECT count(*) FROM turns WHERE file = files.id)
            WHERE id = ?""",
            (*row.stamp, row.covered, row.is_whole, row.checksum, row.first_time, row.last_time, file_id),
        )
        if any(row.other_files):
            self._execute(
                "UPDATE files SET other_files = ? WHERE id = ?", (cache.pack(tuple(row.other_files)), file_id)
            )
        self._execute("REPLACE INTO entry_maps VALUES (?, ?)", (file_id, row.packed_map))
        for kind, packed in row.packed_facts.items():
            self._execute("REPLACE INTO facts VALUES (?, ?, ?)", (file_id, kind, packed))
        for key in row.fact_keys:
            self._execute("INSERT OR IGNORE INTO fact_keys VALUES (?, ?)", (key, file_id))
        usage = row.usage
        if kept_bytes:
            earlier = index_db.select_packed(self._rows, "usage_records", file_id)
            usage = usage_records.append_usage(earlier, kept_bytes, usage, row.packed_map)
        self._execute("REPLACE INTO usage_sums VALUES (?, ?)", (file_id, usage.sums))
        self._execute("REPLACE INTO usage_records VALUES (?, ?)", (file_id, usage.items))
        prompts = pack_prompts(index_db.select_packed(self._rows, "prompts", file_id), kept_bytes, row.prompts)
        self._execute("REPLACE INTO prompts VALUES (?, ?)", (file_id, prompts))
        self._vocabulary.add(row.new_words)

    def _rows(self, sql: str, *parameters: object) -> list[Any]:
        return self._execute(sql, parameters).fetchall()
