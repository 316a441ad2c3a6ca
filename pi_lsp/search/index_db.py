"""Defines the index's database schema, and the queries that its reader and its writer share."""

import sqlite3
from collections.abc import Callable, Container, Mapping, Sequence
from contextlib import closing
from functools import lru_cache
from typing import Any, NamedTuple

from pi_lsp.base.prefix import Prefix
from pi_lsp.base.source import Source
from pi_lsp.errors import PiLspError
from pi_lsp.session.other_files import OtherFiles
from pi_lsp.store import cache
from pi_lsp.store.walk import Stamp, stamp_of

# The value 2 also removes a second accent from a letter, as in Vietnamese. SQLite has it from 3.27.
TOKENIZER = f"porter unicode61 remove_diacritics {2 if sqlite3.sqlite_version_info >= (3, 27) else 1}"

# As with chunks, a turn's words cannot be deleted. A turn that has grown gets a new id, and the old id matches no row.
TURNS_SCHEMA = f"""
CREATE TABLE turns (
    id INTEGER PRIMARY KEY AUTOINCREMENT, file INTEGER, opener INTEGER, first_time REAL, last_time REAL, size INTEGER,
    previous INTEGER, reply_size INTEGER, UNIQUE (file, opener)
);
CREATE VIRTUAL TABLE turn_text USING fts5(opening, closing, prompt, reply, work, content='', tokenize='{TOKENIZER}');
CREATE VIRTUAL TABLE turn_stems USING fts5vocab(turn_text, row);
"""

Rows = Callable[..., list[Any]]
"""This runs an SQL statement with its parameters, and returns the rows."""


# SQLite before 3.43 cannot delete from a contentless table. So chunk ids are never reused: the tokens of a
# file's earlier version match no chunk, and `state.dead_bytes` tells when a rebuild is worthwhile.
SCHEMA = f"""
CREATE TABLE state (generation TEXT, dead_bytes INTEGER, check_settings TEXT);
INSERT INTO state VALUES ('', 0, '');
CREATE TABLE files (
    id INTEGER PRIMARY KEY AUTOINCREMENT, path BLOB UNIQUE,
    mtime INTEGER, size INTEGER, ctime INTEGER, covered INTEGER, checksum INTEGER,
    first_chunk INTEGER, last_chunk INTEGER, first_time REAL, last_time REAL, turn_count INTEGER,
    is_whole INTEGER, agent TEXT, other_files BLOB
);
CREATE TABLE entry_maps (file INTEGER PRIMARY KEY, packed BLOB);
CREATE TABLE chunks (id INTEGER PRIMARY KEY AUTOINCREMENT, file INTEGER, start INTEGER, end INTEGER, is_plain INTEGER);
CREATE TABLE usage_sums (file INTEGER PRIMARY KEY, packed BLOB);
CREATE TABLE usage_records (file INTEGER PRIMARY KEY, packed BLOB);
CREATE TABLE prompts (file INTEGER PRIMARY KEY, packed BLOB);
CREATE TABLE facts (file INTEGER, kind TEXT, packed BLOB, PRIMARY KEY (file, kind));
CREATE TABLE fact_keys (key INTEGER, file INTEGER, PRIMARY KEY (key, file)) WITHOUT ROWID;
CREATE VIRTUAL TABLE tokens USING fts5(
    text, content='', detail=none, columnsize=0, tokenize="ascii tokenchars '_'"
);
CREATE TABLE vocabulary (packed BLOB);
{TURNS_SCHEMA}
INSERT INTO tokens (tokens, rank) VALUES ('hashsize', {16 << 20});
INSERT INTO turn_text (turn_text, rank) VALUES ('hashsize', {16 << 20});
INSERT INTO tokens (tokens, rank) VALUES ('automerge', 16);
INSERT INTO turn_text (turn_text, rank) VALUES ('automerge', 16);
PRAGMA user_version = {cache.CACHE_VERSION};
"""


class IndexedFile(NamedTuple):
    """What the index has of one file. `covered` is the length in bytes of the whole lines that are indexed."""

    id: int
    stamp: Stamp
    covered: int
    checksum: int
    chunk_id_range: tuple[int, int]
    time_range: tuple[float, float]
    turn_count: int
    is_whole: bool
    """No unfinished line was left out. The size on disk cannot show this, as the file may be compressed or UTF-16."""
    agent: str
    other_files: OtherFiles | None = None

    def covers(self, stamp: Stamp) -> bool:
        return stamp == self.stamp and self.is_whole

    def is_prefix_of(self, source: Source, stamp: Stamp) -> bool:
        if stamp == self.stamp:
            return True
        return stamp[1] > self.stamp[1] and Prefix(self.covered, self.checksum).is_continued_by(source)


def backlog(file: IndexedFile | None, stamp: Stamp) -> int:
    """Estimate how many bytes the indexer has to read. The result is 0 only if the index is up to date for the file."""
    if file and file.stamp == stamp:
        return 0
    size = stamp[1]
    if file and size > file.stamp[1]:
        return size - file.stamp[1]
    return size or 1


def holds_lost_text(files: Mapping[str, IndexedFile], agents_off: Container[str]) -> bool:
    """Check for text from a log that was deleted, shortened or turned off. Only a rebuild removes its words."""
    for path, file in files.items():
        stamp = stamp_of(path)
        if file.agent in agents_off or stamp is None or stamp[1] < file.stamp[1]:
            return True
    return False


@lru_cache(1)
def require_full_text_search() -> None:
    try:
        with closing(sqlite3.connect(":memory:")) as database:
            database.executescript(TURNS_SCHEMA)
    except sqlite3.OperationalError as error:
        raise PiLspError(
            f"Recall and the index need SQLite 3.26 or later, with FTS5. This is {sqlite3.sqlite_version}: {error}.",
            "Install pi-lsp with another Python, such as one from python.org or uv. Exact search works without them.",
        ) from None


def database_path(folder: str) -> str:
    return cache.database_path(folder, "index")


def connect(folder: str) -> sqlite3.Connection:
    """Open the index. Raise sqlite3.DatabaseError if it has another cache version."""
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
    """Load the `files` table. After the id and the path, its columns are in the order of IndexedFile's fields."""
    files = {}
    for row in database.execute("SELECT * FROM files"):
        others = OtherFiles(*cache.unpack(row[14]) or ()) if row[14] else None
        file = IndexedFile(row[0], row[2:5], row[5], row[6], row[7:9], row[9:11], *row[11:14])._replace(
            other_files=others
        )
        files[cache.from_blob(row[1])] = file
    return with_changed_bases(files)


def with_changed_bases(files: dict[str, IndexedFile]) -> dict[str, IndexedFile]:
    """Make a log count as rewritten if a file that it inherits from has changed."""
    changed = (path for path, file in files.items() if file.other_files and file.other_files.have_changed)
    rewritten = {path: files[path]._replace(stamp=(0, 0, 0), checksum=-1) for path in changed}
    return files | rewritten if rewritten else files


def select_packed(rows: Rows, table_name: str, file_id: int) -> bytes | None:
    return next((packed for (packed,) in rows(f"SELECT packed FROM {table_name} WHERE file = ?", file_id)), None)


def was_built_with(rows: Rows, checks: Sequence[object]) -> bool:
    """Check that the stored checks and failures were derived under these settings."""
    return bool(rows("SELECT 1 FROM state WHERE check_settings = ?", ascii(checks)))


def select_facts(rows: Rows, file_id: int) -> dict[str, bytes]:
    return dict(rows("SELECT kind, packed FROM facts WHERE file = ?", file_id))


def vocabulary_runs(database: sqlite3.Connection) -> list[bytes]:
    runs = [cache.unpack(row[0]) for row in database.execute("SELECT packed FROM vocabulary")]
    if None in runs:
        raise sqlite3.DatabaseError("the vocabulary is damaged")
    return runs
