"""The index's database: its schema, and what reader and writer both ask of it."""

import sqlite3
from collections.abc import Callable, Container, Mapping
from typing import Any, NamedTuple

from pi_lsp.base.prefix import Prefix
from pi_lsp.base.source import Source
from pi_lsp.store import cache
from pi_lsp.store.cache import CACHE_VERSION
from pi_lsp.store.walk import Stamp, stamp_of

NAME = "index"
TOKENIZER = "porter unicode61 remove_diacritics 2"

# As with chunks, the words of a turn cannot be deleted. A turn that has grown gets a new id, and the old leads nowhere.
TURNS_SCHEMA = f"""
CREATE TABLE turns (
    id INTEGER PRIMARY KEY AUTOINCREMENT, file INTEGER, opener INTEGER, first_time REAL, last_time REAL, size INTEGER,
    UNIQUE (file, opener)
);
CREATE VIRTUAL TABLE said USING fts5(opening, prompt, reply, work, content='', tokenize='{TOKENIZER}');
"""

Rows = Callable[..., list[Any]]
"""Runs a statement with its parameters."""


# SQLite before 3.43 cannot delete from a contentless table. So chunk ids are never reused: the tokens of a
# file's earlier version lead to no chunk, and `state.dead_bytes` says when a rebuild pays.
SCHEMA = f"""
CREATE TABLE state (generation TEXT, dead_bytes INTEGER);
INSERT INTO state VALUES ('', 0);
CREATE TABLE files (
    id INTEGER PRIMARY KEY AUTOINCREMENT, path BLOB UNIQUE,
    mtime INTEGER, size INTEGER, ctime INTEGER, covered INTEGER, checksum INTEGER,
    first_chunk INTEGER, last_chunk INTEGER, first_time REAL, last_time REAL, turn_count INTEGER,
    is_whole INTEGER, agent TEXT
);
CREATE TABLE maps (file INTEGER PRIMARY KEY, packed BLOB);
CREATE TABLE chunks (id INTEGER PRIMARY KEY AUTOINCREMENT, file INTEGER, start INTEGER, end INTEGER, is_plain INTEGER);
CREATE TABLE summed_charges (file INTEGER PRIMARY KEY, packed BLOB);
CREATE TABLE itemised_charges (file INTEGER PRIMARY KEY, packed BLOB);
CREATE TABLE written (name BLOB, path BLOB, file INTEGER, PRIMARY KEY (name, path, file)) WITHOUT ROWID;
CREATE VIRTUAL TABLE words USING fts5(
    text, content='', detail=none, columnsize=0, tokenize="ascii tokenchars '_'"
);
CREATE TABLE vocabulary (packed BLOB);
{TURNS_SCHEMA}
INSERT INTO words (words, rank) VALUES ('hashsize', {16 << 20});
INSERT INTO said (said, rank) VALUES ('hashsize', {16 << 20});
INSERT INTO words (words, rank) VALUES ('automerge', 16);
INSERT INTO said (said, rank) VALUES ('automerge', 16);
PRAGMA user_version = {CACHE_VERSION};
"""


NO_CHECKSUM = -1
"""Of a file that has to be read from its start once it has grown."""


class IndexedFile(NamedTuple):
    id: int
    stamp: Stamp
    covered: int
    """The length of the whole lines that are indexed."""
    checksum: int
    chunks: tuple[int, int]
    """The ids of all its chunks lie between these two."""
    times: tuple[float, float]
    """Of its earliest and its latest entry."""
    turn_count: int
    is_whole: bool
    """No unfinished line was left out. The size on disk cannot tell: it may be of compressed bytes or of UTF-16."""
    agent: str

    def covers(self, stamp: Stamp) -> bool:
        return stamp == self.stamp and self.is_whole

    def is_prefix_of(self, source: Source, stamp: Stamp) -> bool:
        if stamp == self.stamp:
            return True
        return stamp[1] > self.stamp[1] and Prefix(self.covered, self.checksum).is_continued_by(source)


def backlog(file: IndexedFile | None, stamp: Stamp) -> int:
    """Roughly how many bytes the indexer has to read; 0 only if the file is current."""
    if file is None or (stamp != file.stamp and (stamp[1] <= file.stamp[1] or file.checksum == NO_CHECKSUM)):
        return stamp[1] or 1
    return stamp[1] - file.stamp[1]


def holds_lost_text(files: Mapping[str, IndexedFile], agents_off: Container[str]) -> bool:
    """Of a log that was deleted, shortened or turned off. Only a rebuild takes its words out."""

    def is_lost(path: str, file: IndexedFile) -> bool:
        stamp = stamp_of(path)
        return file.agent in agents_off or stamp is None or stamp[1] < file.stamp[1]

    return any(is_lost(path, file) for path, file in files.items())


def database_path(folder: str) -> str:
    return cache.database_path(folder, NAME)


def connect(folder: str) -> sqlite3.Connection:
    """Raises sqlite3.DatabaseError if the database is another version's."""
    database = sqlite3.connect(database_path(folder), timeout=1, isolation_level=None, check_same_thread=False)
    try:
        cache.require_this_version(database)
    except sqlite3.Error:
        database.close()
        raise
    return database


def discard(folder: str) -> None:
    cache.discard_database(database_path(folder))


def indexed_files(database: sqlite3.Connection) -> dict[str, IndexedFile]:
    rows = database.execute("SELECT * FROM files")
    return {cache.from_blob(r[1]): IndexedFile(r[0], r[2:5], r[5], r[6], r[7:9], r[9:11], *r[11:]) for r in rows}


def packed_in(rows: Rows, table_name: str, file_id: int) -> bytes | None:
    return next((packed for (packed,) in rows(f"SELECT packed FROM {table_name} WHERE file = ?", file_id)), None)


def vocabulary_runs(database: sqlite3.Connection) -> list[bytes]:
    runs = [cache.unpack(row[0]) for row in database.execute("SELECT packed FROM vocabulary")]
    if None in runs:
        raise sqlite3.DatabaseError("the vocabulary is damaged")
    return runs
