"""Divides a session into the reader's passages, and lists its turns."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cache, cached_property
from itertools import pairwise
from typing import NamedTuple

from pi_lsp.activity.findings.findings import Findings
from pi_lsp.document import labels, words
from pi_lsp.document.findings import count_by_kind, describe_finding
from pi_lsp.document.page import TurnRow
from pi_lsp.document.tool_summaries import ToolSummaries
from pi_lsp.features.read.reader.relatives import Relatives
from pi_lsp.session import Entry, Kind, Turn

_GIST_CHARS = 140


class PassageEntries(NamedTuple):
    """The entries of one passage, and the turn and the stretch that they belong to."""

    turn: Turn
    stretch: Turn
    entries: list[Entry]

    @property
    def key(self) -> int:
        return self.entries[0].index


class PassageMap:
    """A passage map knows where the passages, branches and days of a session start."""

    def __init__(self, findings: Findings, relatives: Relatives, *, with_branches: bool) -> None:
        self._relatives = relatives
        self._with_branches = with_branches
        self._session = findings.session
        self._findings = findings
        self._day_of = cache(lambda entry: words.date(findings.session.message(entry).time))

    def passages_in(self, turn: Turn) -> list[PassageEntries]:
        """Split a turn into its stretches, and these where the session branches."""
        passages: list[PassageEntries] = []
        for stretch in turn.stretches():
            entries = stretch.entries
            cuts = (
                [at for at in range(1, len(entries)) if self.alternatives(entries[at])] if self._branch_points else []
            )
            passages += (
                PassageEntries(turn, stretch, entries[start:end]) for start, end in pairwise([0, *cuts, len(entries)])
            )
        return passages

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
            is_copied = self._relatives.is_copied(turn)
            stretches = list(map(self._row, turn.stretches())) if turn.is_long and not is_copied else []
            yield self._row(turn)._replace(
                day=self._heading_of_row(turn), marks=marks, stretches=stretches, is_copied=is_copied
            )

    def _row(self, turn: Turn) -> TurnRow:
        if turn.stretch:
            gist = labels.stretch_gist(self._session, turn, _GIST_CHARS)
        elif turn.first.kind is Kind.COMPACTION:
            gist = "(context compacted)"
        else:
            gist = labels.turn_gist(self._session, turn, _GIST_CHARS)
        faults = self._findings.faults_in(turn)
        first_error = faults and describe_finding(self._findings, faults[0], ToolSummaries()).text
        return TurnRow(turn.first.index, turn.name, gist, "", words.joined(count_by_kind(faults), first_error))

    def starts_the_copies(self, turn: Turn) -> bool:
        """Test for the first turn that a subagent copied from its parent."""
        turns = (one for one in self._session.turns if one.has_conversation)
        return self._relatives.is_copied(turn) and turn.first is next(turns).first

    def _heading_of_row(self, turn: Turn) -> str:
        if self._relatives.is_copied(turn):
            return "Copied from its parent" if self.starts_the_copies(turn) else ""
        if turn.first is self._relatives.own_start:
            return words.joined("Its own work", self._day_of(turn.first))
        return self.new_day(turn)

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
