"""A session as it was at one moment. Growing gives a new value; everything derived is computed on demand."""

from bisect import bisect_right
from functools import cached_property
from operator import attrgetter

from pi_lsp.core.decode import decode_record
from pi_lsp.core.entry import TURN_OPENERS, Entry, Kind
from pi_lsp.core.head import Head, read_head
from pi_lsp.core.pairing import Pairing
from pi_lsp.core.problems import READ_BY_PI, Problem
from pi_lsp.core.reader import Cursor, EntryReader
from pi_lsp.core.recover import repair
from pi_lsp.core.source import Source
from pi_lsp.core.tree import NO_PARENT, Tree
from pi_lsp.core.turns import Turn, group_turns, turn_name
from pi_lsp.core.values import Json, as_int, as_text

_TARGET_FIELDS = {
    Kind.COMPACTION: "firstKeptEntryId",
    Kind.BRANCH_SUMMARY: "fromId",
    Kind.CONTEXT_EDIT: "targetId",
    Kind.LABEL: "targetId",
}


def read_session(source: Source, path: str, earlier: "Session | None" = None) -> "Session | None":
    """None if the source is no Pi session. With `earlier`, read from a prefix of it, only new lines are parsed."""
    if earlier and earlier.cursor.entry_count:
        return Session(path, source, earlier.head, earlier)
    head = read_head(source, path)
    return Session(path, source, head) if head else None


class Session:
    def __init__(self, path: str, source: Source, head: Head, earlier: "Session | None" = None) -> None:
        self.path, self.source, self.head, self.id = path, source, head, head.id
        start = earlier.cursor if earlier else Cursor()
        reader = EntryReader(source, head, start)
        self.entries: list[Entry] = earlier.entries[: start.entry_count] if earlier else []
        self.entries += [entry for entry, _ in reader]
        self.cursor: Cursor = reader.cursor
        kept = [problem for problem in earlier.line_problems if problem.offset < start.offset] if earlier else []
        self.line_problems: list[Problem] = kept + reader.problems

    @property
    def leaf(self) -> Entry | None:
        return self.entries[-1] if self.entries else None

    def raw(self, entry: Entry) -> bytes:
        return self.source.read(entry.offset, entry.length).strip()

    def record(self, entry: Entry) -> Json:
        """The whole record; empty if the file was overwritten since it was read."""
        raw = self.source.read(entry.offset, entry.length)
        return decode_record(raw) or repair(raw) or {}

    @cached_property
    def tree(self) -> Tree:
        entries = self.entries
        opens_turn = [entry.kind in TURN_OPENERS for entry in entries]
        return Tree([entry.id for entry in entries], [entry.parent_id for entry in entries], opens_turn)

    @cached_property
    def pairing(self) -> Pairing:
        return Pairing(self.entries, self.tree)

    def get(self, entry_id: str) -> Entry | None:
        index = self.tree.index_of.get(entry_id)
        return None if index is None else self.entries[index]

    def address(self, entry: Entry) -> str:
        """Its id; `id@line` where another entry has the same."""
        return f"{entry.id}@{entry.line}" if entry.id in self._repeated_ids else entry.id

    def at_address(self, address: str) -> Entry | None:
        entry_id, _, line = address.rpartition("@")
        if entry_id not in self._repeated_ids:
            return self.get(address)
        return next((entry for entry in self.entries if entry.id == entry_id and str(entry.line) == line), None)

    @cached_property
    def _repeated_ids(self) -> set[str]:
        index_of = self.tree.index_of
        return {e.id for e in self.entries if index_of[e.id] != e.index} if len(index_of) < len(self.entries) else set()

    def at_offset(self, offset: int) -> Entry | None:
        """The last entry that starts at or before the offset."""
        index = bisect_right(self.entries, offset, key=attrgetter("offset"))
        return self.entries[index - 1] if index else None

    def of_kind(self, kind: Kind) -> list[Entry]:
        return [entry for entry in self.entries if entry.kind is kind]

    def parent(self, entry: Entry) -> Entry | None:
        index = self.tree.parents[entry.index]
        return None if index == NO_PARENT else self.entries[index]

    def path_to(self, entry: Entry | None) -> list[Entry]:
        return [self.entries[index] for index in self.tree.path(entry.index)] if entry else []

    def is_active(self, entry: Entry) -> bool:
        return bool(self.tree.active[entry.index])

    def branch_end(self, entry: Entry) -> Entry:
        return self.entries[self.tree.newest_leaf(entry.index)]

    def target(self, entry: Entry) -> Entry | None:
        """What a compaction keeps from, a branch summary left, or a label or context edit applies to."""
        if entry.kind not in _TARGET_FIELDS:
            return None
        record = self.record(entry)
        if self.head.version == 1 and (position := as_int(record.get("firstKeptEntryIndex"))) is not None:
            parsed = self._parsed_by_pi
            return parsed[position - 1] if 0 < position <= len(parsed) else None
        return self.get(as_text(record.get(_TARGET_FIELDS[entry.kind])))

    @cached_property
    def _parsed_by_pi(self) -> list[Entry]:
        """Pi counts records without the lines that it cannot parse."""
        damaged = {problem.line for problem in self.line_problems if problem.code not in READ_BY_PI}
        return [entry for entry in self.entries if entry.line not in damaged]

    @cached_property
    def _grouped(self) -> tuple[list[Turn], dict[int, Turn]]:
        return group_turns(self.entries, self.tree)

    @property
    def turns(self) -> list[Turn]:
        """Of every branch."""
        return self._grouped[0]

    @cached_property
    def active_turns(self) -> list[Turn]:
        return [turn for turn in self.turns if turn.active]

    def turn_of(self, entry: Entry) -> Turn:
        return self._grouped[1][entry.index]

    def turn_name(self, entry: Entry) -> str:
        return turn_name(self.tree.turn_numbers[entry.index], self.is_active(entry))

    def opener(self, entry: Entry) -> Entry:
        """The first entry of the turn on this entry's own path."""
        while entry.kind not in TURN_OPENERS and (parent := self.parent(entry)):
            entry = parent
        return entry

    @cached_property
    def name(self) -> str:
        """File-wide: the last one wins, even from an abandoned branch."""
        names = self.of_kind(Kind.SESSION_INFO)
        return name_in(self.record(names[-1])) if names else self.head.title

    @cached_property
    def labels(self) -> dict[str, str]:
        """Entry id to current label; file-wide, like the name."""
        records = map(self.record, self.of_kind(Kind.LABEL))
        latest = {as_text(record.get("targetId")): as_text(record.get("label")) for record in records}
        return {target: label for target, label in latest.items() if label}


def name_in(session_info: Json) -> str:
    return as_text(session_info.get("name")).strip()
