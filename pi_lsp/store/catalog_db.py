"""Stores the catalog in SQLite."""

import os
import sqlite3
import threading
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import starmap
from typing import Any

from pi_lsp.base.prefix import Prefix
from pi_lsp.session.delegation import Round, SubagentNote
from pi_lsp.session.other_files import OtherFiles
from pi_lsp.store import cache
from pi_lsp.store.cache import from_blob, to_blob
from pi_lsp.store.cards import Card, Prompt, SessionOverview, Skim
from pi_lsp.store.files import PRIVATE_FILE, make_private_folder
from pi_lsp.store.other_machines import Clone, Relation, Verdict
from pi_lsp.store.walk import Stamp

_SCHEMA = f"""
PRAGMA user_version = {cache.CACHE_VERSION};
CREATE TABLE IF NOT EXISTS cards (path BLOB PRIMARY KEY, agent TEXT, fields BLOB) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS skims (
    path BLOB PRIMARY KEY, mtime INTEGER, size INTEGER, ctime INTEGER, overview BLOB, words BLOB, prompts BLOB
);
CREATE TABLE IF NOT EXISTS verdicts (path BLOB, clone BLOB, fields BLOB, PRIMARY KEY (path, clone)) WITHOUT ROWID;
"""


class CatalogDatabase:
    """The catalog's database. After any error it reads as empty. Deleted rows are overwritten on disk."""

    def __init__(self, folder: str) -> None:
        self._path = cache.database_path(folder, "catalog")
        self._connection: sqlite3.Connection | None = None
        self._lock = threading.Lock()
        self._exists = os.path.isfile(self._path)

    def cards(self) -> dict[str, Card]:
        with self._ignoring_errors():
            cards = (Card._make(cache.unpack(fields)) for (fields,) in self._select("SELECT fields FROM cards"))
            return {card.path: card for card in cards}
        return {}

    def agents(self) -> list[tuple[str, str]]:
        """Return each path with the agent that wrote it. The agent is empty for a file that is not a session."""
        with self._ignoring_errors():
            return [(from_blob(path), agent) for path, agent in self._select("SELECT path, agent FROM cards")]
        return []

    def overview(self, path: str, stamp: Stamp) -> SessionOverview | None:
        with self._ignoring_errors():
            for row in self._select("SELECT mtime, size, ctime, overview FROM skims WHERE path = ?", to_blob(path)):
                return _unpack_overview(row[3]) if row[:3] == stamp else None
        return None

    def words(self) -> dict[tuple[str, Stamp], str]:
        """Load the words of all files at once, because a word that no session has is looked for in all of them."""
        with self._ignoring_errors():
            rows = self._select("SELECT path, mtime, size, ctime, words FROM skims")
            return {(from_blob(row[0]), row[1:4]): from_blob(row[4]) for row in rows}
        return {}

    def skim(self, path: str) -> tuple[Stamp, Skim] | None:
        with self._ignoring_errors():
            for row in self._select("SELECT * FROM skims WHERE path = ?", to_blob(path)):
                rows, cursor = cache.unpack(row[6])
                prompts = list(map(Prompt._make, rows))
                return row[1:4], Skim(_unpack_overview(row[4]), prompts, from_blob(row[5]), cursor)
        return None

    def verdicts(self) -> dict[Clone, dict[str, Verdict]]:
        """Return the verdicts on each clone, by the paths of the logs."""
        with self._ignoring_errors():
            found: dict[bytes, dict[str, Verdict]] = {}
            for path, clone, fields in self._select("SELECT * FROM verdicts"):
                stamp, relation, *rest = cache.unpack(fields)
                found.setdefault(clone, {})[from_blob(path)] = Verdict(stamp, Relation(relation), *rest)
            return {Clone._make(from_blob(clone).split("\0")): verdicts for clone, verdicts in found.items()}
        return {}

    def write_verdicts(self, clone: Clone, verdicts: Mapping[Card, Verdict]) -> None:
        """Write the cards too, since pruning finds a verdict through its card."""
        name = to_blob("\0".join(clone))
        rows = [
            (to_blob(card.path), name, cache.pack((verdict.stamp, verdict.relation.value, *verdict[2:])))
            for card, verdict in verdicts.items()
        ]
        with self._ignoring_errors(), self._connect() as connection:
            connection.executemany("REPLACE INTO cards VALUES (?,?,?)", map(_card_row, verdicts))
            connection.executemany("REPLACE INTO verdicts VALUES (?,?,?)", rows)

    def write(self, cards: Iterable[Card], skims: Iterable[tuple[Card, Skim]], deleted: Sequence[str]) -> None:
        with self._ignoring_errors(), self._connect() as connection:
            connection.executemany("REPLACE INTO cards VALUES (?,?,?)", map(_card_row, cards))
            connection.executemany("REPLACE INTO skims VALUES (?,?,?,?,?,?,?)", starmap(_skim_row, skims))
            for table in ("cards", "skims", "verdicts"):
                connection.executemany(f"DELETE FROM {table} WHERE path = ?", ((to_blob(path),) for path in deleted))

    def clear(self) -> None:
        with self._ignoring_errors():
            if self._exists:
                self._connect().executescript("DELETE FROM cards; DELETE FROM skims; DELETE FROM verdicts; VACUUM;")

    def _select(self, sql: str, *parameters: object) -> list[Any]:
        return self._connect().execute(sql, parameters).fetchall() if self._exists else []

    def _connect(self) -> sqlite3.Connection:
        if self._connection is None:
            if not os.path.isfile(self._path):
                make_private_folder(os.path.dirname(self._path))
                os.close(os.open(self._path, os.O_CREAT | os.O_WRONLY, PRIVATE_FILE))
            self._connection = sqlite3.connect(self._path, timeout=1, check_same_thread=False)
            self._connection.executescript("PRAGMA synchronous = OFF; PRAGMA secure_delete = ON;")
            if not os.path.getsize(self._path):
                self._connection.executescript(f"BEGIN IMMEDIATE; {_SCHEMA} COMMIT;")
            cache.require_this_version(self._connection)
            self._exists = True
        return self._connection

    @contextmanager
    def _ignoring_errors(self) -> Iterator[None]:
        with self._lock:
            try:
                yield
            except (sqlite3.Error, OSError) as error:
                self._disconnect(discard=isinstance(error, sqlite3.Error) and cache.is_corruption(error))
            except (ValueError, TypeError, AttributeError):  # A row is damaged.
                self._disconnect(discard=True)

    def _disconnect(self, *, discard: bool) -> None:
        """Treat the database as empty until the next write."""
        if self._connection:
            self._connection.close()
        self._connection, self._exists = None, False
        if discard:
            cache.discard_database(self._path)


def _card_row(card: Card) -> tuple[object, ...]:
    return to_blob(card.path), card.agent, cache.pack(tuple(card))


def _skim_row(card: Card, skim: Skim) -> tuple[object, ...]:
    identity = skim.overview.identity
    fields = skim.overview._asdict() | {"identity": identity and (*identity[:-1], identity.round.value)}
    fields["skimmed"] = tuple(skim.overview.skimmed)
    fields["other_files"] = tuple(skim.overview.other_files)
    prompts = cache.pack((list(map(tuple, skim.prompts)), skim.cursor))
    return to_blob(card.path), *card.stamp, cache.pack(fields), to_blob(skim.words), prompts


def _unpack_overview(packed: bytes) -> SessionOverview:
    fields = cache.unpack(packed)
    if identity := fields["identity"]:
        fields["identity"] = SubagentNote._make([*identity[:-1], Round(identity[-1])])
    fields["skimmed"] = Prefix(*fields["skimmed"])
    fields["other_files"] = OtherFiles(*fields["other_files"])
    return SessionOverview(**fields)
