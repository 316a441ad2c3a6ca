"""The table of turns that recall ranks. The index holds one, and another in memory holds what the index lacks."""

import json
from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import cached_property
from math import log
from typing import NamedTuple

from pi_lsp.base.period import Period
from pi_lsp.search.index_db import Rows

_COLUMN_WEIGHTS = "0.5, 0.5, 0.5, 0.2"
_COLUMNS_OF_SCOPE = {"all": "", "user": "{opening prompt} : ", "assistant": "{reply work} : "}
_LEAST_RARITY = 1e-6
_TURNS_COUNTED_EXACTLY = 1000
_LIVE = "FROM said CROSS JOIN turns ON turns.id = said.rowid WHERE said MATCH ?"

_Condition = tuple[str, list[object]]

Posting = tuple[int, int, int, float]
"""A turn's id, its file, its opener, and how strongly it has the term: from 0 to 2.2, whatever the term's rarity."""


class TurnFilter(NamedTuple):
    period: Period
    scope: str
    left_out: Collection[tuple[str, int]]
    """Turns, by path and opener."""


def add_turn(rows: Rows, file: int, turn: tuple[int, float | None, float | None, str, str, str, str]) -> int:
    """Gives the size of the text that this replaces."""
    opener, first_time, last_time, *texts = turn
    replaced = rows("SELECT size FROM turns WHERE file = ? AND opener = ?", file, opener)
    size = sum(map(len, texts))
    rows("REPLACE INTO turns VALUES (NULL, ?, ?, ?, ?, ?)", file, opener, first_time, last_time, size)
    rows("INSERT INTO said (rowid, opening, prompt, reply, work) VALUES (last_insert_rowid(), ?, ?, ?, ?)", *texts)
    return sum(size for (size,) in replaced)


def forget_turns(rows: Rows, file: int) -> None:
    rows("DELETE FROM turns WHERE file = ?", file)


class TurnTable:
    """For one query."""

    def __init__(
        self,
        rows: Rows,
        searched: TurnFilter,
        files: Mapping[str, tuple[int, int]],
        superseded: Collection[tuple[int, int]] = (),
    ) -> None:
        """`files` are those to search: by path, the id and the number of turns. `superseded` are files' openers."""
        self.paths = {file: path for path, (file, _) in files.items()}
        self.turn_counts = dict(files.values())
        self._rows = rows
        self._searched = searched
        self._left_out = {
            *superseded,
            *((files[path][0], opener) for path, opener in searched.left_out if path in files),
        }
        self._ever_added = self._number("SELECT seq FROM sqlite_sequence WHERE name = 'turns'") if files else 0
        self._matches: dict[str, int] = {}

    def count(self, expression: str) -> int:
        """Of the turns that match. Where they are many, those that are not searched any more make no difference."""
        ever = self._ever_matched(expression)
        if not 0 < ever < _TURNS_COUNTED_EXACTLY:
            return ever
        return self._number(f"SELECT count(*) {_LIVE}", self._scoped(expression))

    def postings(self, expression: str, among: Sequence[int] | None) -> list[Posting]:
        """The expression is one phrase. `among` are ids of turns."""
        matches = self._ever_matched(expression)
        if not matches or among == []:
            return []
        # SQLite weighs by the rarity within this table. Dividing that out lets two tables' turns be compared.
        rarity = log((self._ever_added - matches + 0.5) / (matches + 0.5))
        condition, values = self._is_searched if among is None else _is_one_of("said.rowid", among)
        found = self._rows(
            f"SELECT id, file, opener, bm25(said, {_COLUMN_WEIGHTS}) / ? {_LIVE} {condition}",
            -rarity if rarity > 0 else -_LEAST_RARITY,
            self._scoped(expression),
            *values,
        )
        return [one for one in found if one[1:3] not in self._left_out] if self._left_out else found

    def best(self, choices: Sequence[Sequence[str]], count: int) -> list[int]:
        """The ids of the best turns that match one expression of each choice."""
        expression = " AND ".join(f"({' OR '.join(choice)})" for choice in choices)
        condition, values = self._is_searched
        sql = f"SELECT id {_LIVE} {condition} ORDER BY bm25(said, {_COLUMN_WEIGHTS}) LIMIT ?"
        return [turn for (turn,) in self._rows(sql, self._scoped(expression), *values, count)]

    @cached_property
    def _is_searched(self) -> _Condition:
        condition, values = _is_one_of("file", self.paths)
        if self._searched.period.is_bounded:
            return f"{condition} AND last_time >= ? AND first_time < ?", [*values, *self._searched.period]
        return condition, values

    def _ever_matched(self, expression: str) -> int:
        if expression not in self._matches:
            counting = "SELECT count(*) FROM said WHERE said MATCH ?"
            self._matches[expression] = self._ever_added and self._number(counting, self._scoped(expression))
        return self._matches[expression]

    def _scoped(self, expression: str) -> str:
        return f"{_COLUMNS_OF_SCOPE[self._searched.scope]}({expression})"

    def _number(self, sql: str, *parameters: object) -> int:
        return next((int(number) for (number,) in self._rows(sql, *parameters)), 0)


def _is_one_of(column: str, ids: Iterable[int]) -> _Condition:
    """The plus keeps SQLite from running the whole match anew for each id."""
    return f"AND +{column} IN (SELECT value FROM json_each(?))", [json.dumps(list(ids))]
