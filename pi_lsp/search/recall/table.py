"""Queries the table of turns that recall ranks. The index has one, and another in memory has the unindexed turns."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import cached_property
from math import log
from typing import NamedTuple

from pi_lsp.base.period import Period
from pi_lsp.search.index_db import Rows
from pi_lsp.search.recall.turn_text import TurnText

_COLUMN_WEIGHTS = "0.5, 0.5, 0.5, 0.5, 0.2"
_IS_IN_THE_GIST = "bm25(turn_text, 1, 1, 0, 0, 0) < 0"
_COLUMNS_OF_SCOPE = {"all": "", "user": "{opening prompt} : ", "assistant": "{closing reply work} : "}
_MIN_RARITY = 1e-6
_TURNS_COUNTED_EXACTLY = 1000
_MATCHING_TURNS = "FROM turn_text CROSS JOIN turns ON turns.id = turn_text.rowid WHERE turn_text MATCH ?"

_Condition = tuple[str, list[object]]

Posting = tuple[int, int, int, float, bool]
"""A posting is a turn's id, file and opener, the term's strength in it, and whether the term is in the turn's gist.

The strength is 0 to 2.2, regardless of the term's rarity. The gist is the start of the prompt and of the last reply.
"""


class TurnFilter(NamedTuple):
    """A turn filter selects the turns to search. `left_out` names turns by their path and opener."""

    period: Period
    scope: str
    left_out: Collection[tuple[str, int]]


def add_turn(rows: Rows, file: int, turn: TurnText) -> int:
    """Insert or replace a turn, and return the size of the text that it replaces."""
    texts = turn.opening, turn.closing, turn.prompt, turn.reply, turn.work
    replaced = rows("SELECT size FROM turns WHERE file = ? AND opener = ?", file, turn.opener)
    values = file, turn.opener, turn.first_time, turn.last_time, sum(map(len, texts)), turn.previous, len(turn.reply)
    rows("REPLACE INTO turns VALUES (NULL, ?, ?, ?, ?, ?, ?, ?)", *values)
    columns = "rowid, opening, closing, prompt, reply, work"
    rows(f"INSERT INTO turn_text ({columns}) VALUES (last_insert_rowid(), ?, ?, ?, ?, ?)", *texts)
    return sum(size for (size,) in replaced)


def forget_turns(rows: Rows, file: int, first_opener: int = 0) -> None:
    rows("DELETE FROM turns WHERE file = ? AND opener >= ?", file, first_opener)


class TurnTable:
    """A turn table runs the full-text lookups of one query against one database."""

    def __init__(
        self,
        rows: Rows,
        turn_filter: TurnFilter,
        files: Mapping[str, tuple[int, int]],
        vocabulary: Sequence[bytes],
        superseded: Collection[tuple[int, int]] = (),
    ) -> None:
        """`files` maps each path to search to its id and turn count. `superseded` holds (file id, opener) pairs."""
        self.paths = {file: path for path, (file, _) in files.items()}
        self.turn_counts = dict(files.values())
        self.vocabulary = vocabulary
        """These word lists have all plain words of the turns, and maybe others."""
        self._rows = rows
        self._filter = turn_filter
        self._left_out = {(files[path][0], opener) for path, opener in turn_filter.left_out if path in files}
        self._left_out.update(superseded)
        self._total_rows = self._select_number("SELECT seq FROM sqlite_sequence WHERE name = 'turns'") if files else 0
        self._matches: dict[str, int] = {}

    def count(self, expression: str) -> int:
        """Count the matching turns. A large count includes replaced turns, since they then make no difference."""
        matching = self._matching_rows(expression)
        if not 0 < matching < _TURNS_COUNTED_EXACTLY:
            return matching
        return self._select_number(f"SELECT count(*) {_MATCHING_TURNS}", self._scoped(expression))

    def uses(self, stem: str) -> tuple[int, int]:
        """Return how many turns have this stem, and how often it occurs in them."""
        found = self._rows("SELECT doc, cnt FROM turn_stems WHERE term = ?", stem) if self._total_rows else []
        return found[0] if found else (0, 0)

    def postings(self, expression: str, among: Sequence[int] | None) -> list[Posting]:
        """Return the postings of one phrase. If `among` is given, only the turns with those ids are considered."""
        matches = self._matching_rows(expression)
        if not matches or among == []:
            return []
        # SQLite weighs by the rarity within this table. Dividing that out lets two tables' turns be compared.
        rarity = log((self._total_rows - matches + 0.5) / (matches + 0.5))
        condition, values = self._filter_condition if among is None else _is_one_of("turn_text.rowid", among)
        found = self._rows(
            f"SELECT id, file, opener, bm25(turn_text, {_COLUMN_WEIGHTS}) / ?, {_IS_IN_THE_GIST} "
            f"{_MATCHING_TURNS} {condition}",
            -rarity if rarity > 0 else -_MIN_RARITY,
            self._scoped(expression),
            *values,
        )
        return [posting for posting in found if posting[1:3] not in self._left_out] if self._left_out else found

    def shapes(self, turns: Sequence[int]) -> list[tuple[int, int | None, int]]:
        """Return each turn's id, the id of the turn before it, and the size of its replies."""
        before = "LEFT JOIN turns AS before ON before.file = turns.file AND before.opener = turns.previous"
        listed = ",".join(map(str, turns))
        return self._rows(
            f"SELECT turns.id, before.id, turns.reply_size FROM turns {before} WHERE turns.id IN ({listed})"
        )

    def best(self, choices: Sequence[Sequence[str]], count: int) -> list[int]:
        """Return the ids of the best turns that match one expression from each choice."""
        expression = " AND ".join(f"({' OR '.join(choice)})" for choice in choices)
        condition, values = self._filter_condition
        sql = f"SELECT id {_MATCHING_TURNS} {condition} ORDER BY bm25(turn_text, {_COLUMN_WEIGHTS}) LIMIT ?"
        return [turn for (turn,) in self._rows(sql, self._scoped(expression), *values, count)]

    @cached_property
    def _filter_condition(self) -> _Condition:
        condition, values = _is_one_of("file", self.paths)
        if self._filter.period.is_bounded:
            return f"{condition} AND last_time >= ? AND first_time < ?", [*values, *self._filter.period]
        return condition, values

    def _matching_rows(self, expression: str) -> int:
        if expression not in self._matches:
            sql = "SELECT count(*) FROM turn_text WHERE turn_text MATCH ?"
            self._matches[expression] = self._total_rows and self._select_number(sql, self._scoped(expression))
        return self._matches[expression]

    def _scoped(self, expression: str) -> str:
        return f"{_COLUMNS_OF_SCOPE[self._filter.scope]}({expression})"

    def _select_number(self, sql: str, *parameters: object) -> int:
        return next((int(number) for (number,) in self._rows(sql, *parameters)), 0)


def _is_one_of(column: str, ids: Iterable[int]) -> _Condition:
    """Build an SQL condition. The plus sign stops SQLite from running the whole match again for each id."""
    return f"AND +{column} IN ({','.join(f'{number:d}' for number in ids)})", []
