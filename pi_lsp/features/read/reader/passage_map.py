"""Divides a session into the reader's passages, and lists its turns."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cache, cached_property
from itertools import pairwise
from typing import NamedTuple

from pi_lsp.activity.findings.findings import Findings
from pi_lsp.document import labels, words
from pi_lsp.document.findings import count_by_kind
from pi_lsp.document.page import TurnRow
from pi_lsp.session import Entry, Kind, Turn

_ENTRIES_IN_A_PASSAGE = 80
_GIST_CHARS = 140


class PassageEntries(NamedTuple):
    """The entries of one passage, and the turn that they belong to."""

    turn: Turn
    entries: list[Entry]

    @property
    def key(self) -> int:
        return self.entries[0].index


class PassageMap:
    """A passage map knows where the passages, branches and days of a session start."""

    def __init__(self, findings: Findings, *, with_branches: bool) -> None:
        self._with_branches = with_branches
        self._session = findings.session
        self._findings = findings
        self._day_of = cache(lambda entry: words.date(findings.session.message(entry).time))

    def passages_in(self, turn: Turn) -> list[PassageEntries]:
        """Split a turn so that results stay with their calls, and an appended entry changes only the last passage."""
        starts = [0]
        if len(turn.entries) > _ENTRIES_IN_A_PASSAGE or self._branch_points:
            for position, entry in enumerate(turn.entries[1:], 1):
                is_long = position - starts[-1] >= _ENTRIES_IN_A_PASSAGE and entry.kind is Kind.ASSISTANT
                if is_long or self.alternatives(entry):
                    starts.append(position)
        return [PassageEntries(turn, turn.entries[start:end]) for start, end in pairwise([*starts, len(turn.entries)])]

    def passage_of(self, entry: Entry) -> PassageEntries:
        return next(one for one in self.passages_in(self._session.turn_of(entry)) if entry in one.entries)

    def faults_in(self, passage: PassageEntries) -> tuple[int, ...]:
        """Return the indexes of the passage's entries that have a fault."""
        at_fault = {finding.entry for finding in self._findings.faults_in(passage.turn)}
        return tuple(entry.index for entry in passage.entries if entry in at_fault) if at_fault else ()

    def alternatives(self, entry: Entry) -> Sequence[Entry]:
        """If the session branches just before the entry, return the first entry of each branch, including this one."""
        return self._branch_points.get(self._session.tree.parents[entry.index], ())

    def new_day(self, turn: Turn) -> str:
        """Return the turn's day, or an empty string if the previous turn in the list has the same day."""
        day = self._day_of(turn.first)
        parent = self._session.parent(turn.first)
        before = self._session.turn_of(parent) if parent else None
        return "" if before and before.has_conversation and self._day_of(before.first) == day else day

    def rows(self, turns: Iterable[Turn]) -> Iterator[TurnRow]:
        session = self._session
        for turn in (turn for turn in turns if turn.has_conversation):
            marks = labels.turn_labels(session, turn)
            if points := self._branch_points:
                marks += [f"⇄ {len(points[entry.index])} branches" for entry in turn.entries if entry.index in points]
            is_a_compaction = turn.first.kind is Kind.COMPACTION
            gist = "(context compacted)" if is_a_compaction else labels.turn_gist(session, turn, _GIST_CHARS)
            failed = count_by_kind(self._findings.faults_in(turn))
            yield TurnRow(turn.first.index, turn.name, gist, self.new_day(turn), failed, marks)

    @cached_property
    def _branch_points(self) -> dict[int, list[Entry]]:
        """Map the index of each entry that has several children to those children."""
        session = self._session
        if not self._with_branches or len(session.tree.active_path) == len(session.entries):
            return {}
        parents = session.tree.parents
        branching_parents = {parents[turn.first.index] for turn in session.turns if not turn.active}
        children = defaultdict(list)
        for index, parent in enumerate(parents):
            if parent in branching_parents:
                children[parent].append(session.entries[index])
        return {parent: entries for parent, entries in children.items() if len(entries) > 1}
