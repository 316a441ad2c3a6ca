"""The catalogue's database. Any fault in it reads as an empty catalogue. What is deleted from it is overwritten."""

import os
import sqlite3
import threading
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import starmap
from typing import Any

from pi_lsp.base.prefix import Prefix
from pi_lsp.session.delegation import Round, SubagentNote
from pi_lsp.store import cache
from pi_lsp.store.cache import from_blob, to_blob
from pi_lsp.store.cards import Card, Prompt, SessionOverview, Skim
from pi_lsp.store.files import PRIVATE_FILE
from pi_lsp.store.walk import Stamp

_NAME = "catalog"
_SCHEMA = f"""
PRAGMA user_version = {cache.CACHE_VERSION};
CREATE TABLE IF NOT EXISTS cards (
    path BLOB PRIMARY KEY, mtime INTEGER, size INTEGER, ctime INTEGER,
    id BLOB, agent TEXT, cwd BLOB, created REAL, last_active REAL, parent_session BLOB, first_entry BLOB,
    is_subagent INTEGER
) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS skims (
    path BLOB PRIMARY KEY, mtime INTEGER, size INTEGER, ctime INTEGER, about BLOB, words BLOB, prompts BLOB
);
"""


class CatalogDatabase:
    def __init__(self, folder: str) -> None:
        self._folder = folder
        self._path = cache.database_path(folder, _NAME)
        self._connection: sqlite3.Connection | None = None
        self._lock = threading.Lock()
        self._exists = os.path.isfile(self._path)

    def cards(self) -> dict[str, Card]:
        with self._surviving_faults():
            return {card.path: card for card in map(_card_in, self._select("SELECT * FROM cards"))}
        return {}

    def agents(self) -> list[tuple[str, str]]:
        """Each path with the agent that wrote it, which is empty for a file that is no session."""
        with self._surviving_faults():
            return [(from_blob(path), agent) for path, agent in self._select("SELECT path, agent FROM cards")]
        return []

    def about(self, path: str, stamp: Stamp) -> SessionOverview | None:
        with self._surviving_faults():
            for row in self._select("SELECT mtime, size, ctime, about FROM skims WHERE path = ?", to_blob(path)):
                return _unpacked_about(row[3]) if row[:3] == stamp else None
        return None

    def words(self) -> dict[tuple[str, Stamp], str]:
        """Of every file at once: a word that no session has is sought in them all."""
        with self._surviving_faults():
            rows = self._select("SELECT path, mtime, size, ctime, words FROM skims")
            return {(from_blob(row[0]), row[1:4]): from_blob(row[4]) for row in rows}
        return {}

    def skim(self, path: str) -> tuple[Stamp, Skim] | None:
        """Of the file as it was at that stamp."""
        with self._surviving_faults():
            for row in self._select("SELECT * FROM skims WHERE path = ?", to_blob(path)):
                prompts = list(map(Prompt._make, cache.unpack(row[6])))
                return row[1:4], Skim(_unpacked_about(row[4]), prompts, from_blob(row[5]))
        return None

    def write(self, cards: Iterable[Card], skims: Iterable[tuple[Card, Skim]], gone: Sequence[str]) -> None:
        with self._surviving_faults(), self._connect() as connection:
            connection.executemany(
                "REPLACE INTO cards VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", map(_card_row, cards)
            )
            connection.executemany("REPLACE INTO skims VALUES (?, ?, ?, ?, ?, ?, ?)", starmap(_skim_row, skims))
            for table in ("cards", "skims"):
                connection.executemany(f"DELETE FROM {table} WHERE path = ?", ((to_blob(path),) for path in gone))

    def clear(self) -> None:
        with self._surviving_faults():
            if self._exists:
                self._connect().executescript("DELETE FROM cards; DELETE FROM skims; VACUUM;")

    def _select(self, sql: str, *parameters: object) -> list[Any]:
        return self._connect().execute(sql, parameters).fetchall() if self._exists else []

    def _connect(self) -> sqlite3.Connection:
        if self._connection is None:
            if not os.path.isfile(self._path):
                cache.prepare(self._folder)
                os.close(os.open(self._path, os.O_CREAT | os.O_WRONLY, PRIVATE_FILE))
            self._connection = sqlite3.connect(self._path, timeout=1, check_same_thread=False)
            self._connection.executescript("PRAGMA synchronous = OFF; PRAGMA secure_delete = ON;")
            if not os.path.getsize(self._path):
                self._connection.executescript(f"BEGIN IMMEDIATE; {_SCHEMA} COMMIT;")
            cache.require_this_version(self._connection)
            self._exists = True
        return self._connection

    @contextmanager
    def _surviving_faults(self) -> Iterator[None]:
        with self._lock:
            try:
                yield
            except (sqlite3.Error, OSError) as error:
                self._give_up(discard=isinstance(error, sqlite3.Error) and cache.is_corruption(error))
            except (ValueError, TypeError, AttributeError):  # a row that is not what was written
                self._give_up(discard=True)

    def _give_up(self, *, discard: bool) -> None:
        """Until the next write."""
        if self._connection:
            self._connection.close()
        self._connection, self._exists = None, False
        if discard:
            cache.discard_database(self._path)


def _card_row(card: Card) -> tuple[object, ...]:
    path, stamp, id_, agent, cwd, created, last_active, parent, first_entry, is_subagent = card
    links = to_blob(parent), to_blob(first_entry), is_subagent
    return to_blob(path), *stamp, to_blob(id_), agent, to_blob(cwd), created, last_active, *links


def _card_in(row: Any) -> Card:
    path, mtime, size, ctime, id_, agent, cwd, created, last_active, parent, first_entry, is_subagent = row
    stamp, links = (mtime, size, ctime), (from_blob(parent), from_blob(first_entry), bool(is_subagent))
    return Card(from_blob(path), stamp, from_blob(id_), agent, from_blob(cwd), created, last_active, *links)


def _skim_row(card: Card, skim: Skim) -> tuple[object, ...]:
    identity = skim.about.identity
    fields = skim.about._asdict() | {"identity": identity and (*identity[:-1], identity.round.value)}
    fields["skimmed"] = tuple(skim.about.skimmed)
    prompts = cache.pack(list(map(tuple, skim.prompts)))
    return to_blob(card.path), *card.stamp, cache.pack(fields), to_blob(skim.words), prompts


def _unpacked_about(packed: bytes) -> SessionOverview:
    fields = cache.unpack(packed)
    if identity := fields["identity"]:
        fields["identity"] = SubagentNote._make([*identity[:-1], Round(identity[-1])])
    fields["skimmed"] = Prefix(*fields["skimmed"])
    return SessionOverview(**fields)
