"""Reads entries from where an earlier read stopped."""

from collections.abc import Iterator
from typing import NamedTuple

from pi_lsp.core.decode import Decode, decode_skeleton
from pi_lsp.core.entry import Entry
from pi_lsp.core.head import Head
from pi_lsp.core.problems import Code, Problem
from pi_lsp.core.records import RecordScanner
from pi_lsp.core.source import Source
from pi_lsp.core.values import Json

IDENTITY_TYPE = "subagent-identity"


class Cursor(NamedTuple):
    """The start of the first line that had no line end. Entries from there on are read again next time."""

    offset: int = 0
    line: int = 1
    entry_count: int = 0
    previous_id: str | None = None


class EntryReader:
    """Yields each entry with its decoded record. Afterwards `cursor` and `problems` are final."""

    def __init__(self, source: Source, head: Head, cursor: Cursor, decode: Decode = decode_skeleton) -> None:
        self._head = head
        self._scanner = RecordScanner(source, decode, cursor.offset, cursor.line)
        self.cursor = cursor
        self.problems: list[Problem] = []

    def __iter__(self) -> Iterator[tuple[Entry, Json]]:
        scanner, header_offset, linear = self._scanner, self._head.offset, self._head.version == 1
        _, last_line, count, previous = self.cursor
        count_before_line, id_before_line = count, previous
        for line, offset, length, record in scanner:
            if offset <= header_offset:
                continue
            entry_id, parent_id = record.get("id"), record.get("parentId")
            if type(entry_id) is not str or not entry_id or record.get("type") == "session":
                if not self._needs_derived_id(record, line, offset):
                    continue
                entry_id = _derived_id(count)
            if linear or parent_id == previous:
                parent_id = previous  # also shares the string
            elif parent_id is not None:
                parent_id = parent_id or None if type(parent_id) is str else "(not text)"
            if line != last_line:
                last_line, count_before_line, id_before_line = line, count, previous
            yield Entry(count, entry_id, parent_id, line, offset, length, record), record
            count, previous = count + 1, entry_id
        if last_line == scanner.line:
            count, previous = count_before_line, id_before_line
        self.cursor = Cursor(scanner.offset, scanner.line, count, previous)
        self.problems += [problem for problem in scanner.problems if problem.offset >= header_offset]

    def _needs_derived_id(self, record: Json, line: int, offset: int) -> bool:
        if record.get("type") == "session":
            self.problems.append(Problem(line, offset, Code.SECOND_HEADER, "a second session header, ignored"))
        elif self._head.version == 1:
            return True
        elif record.get("type") != "title" and record.get("customType") != IDENTITY_TYPE:
            self.problems.append(Problem(line, offset, Code.NO_ID, "record without id, left out of the tree"))
        return False


def _derived_id(position: int) -> str:
    """Version 1 has no ids. An odd multiplier gives each position its own, and short prefixes that differ."""
    return f"{(position + 1) * 0x9E3779B1 & 0xFFFFFFFF:08x}"
