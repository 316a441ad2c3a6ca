"""What went wrong in a turn. The review, the reader and the outlines all show these."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from pi_lsp.activity.checks.checkers import Checkers, checkers_with
from pi_lsp.activity.checks.loops import loops_in
from pi_lsp.activity.checks.outcomes import EntryOutcome, FindingKind, outcome_of
from pi_lsp.activity.edits.edits import Edit, edits_in
from pi_lsp.session.entry import CONVERSATION, Entry, Kind
from pi_lsp.session.session import Session
from pi_lsp.session.turns import Turn

_SESSIONS_KEPT = 8
_SHELL = Kind.SHELL  # reading an enum's member is slow


class Finding(NamedTuple):
    kind: FindingKind
    entry: Entry
    """A call's result, the first of a loop, or the end of an unchecked turn."""
    entries: tuple[Entry, ...]
    """All that it is about, in order: the rounds of a loop, the last check of a turn, what one key press stopped."""

    @property
    def is_a_fault(self) -> bool:
        """An interruption is the user's own doing."""
        return self.kind is not FindingKind.INTERRUPTED


class _FindingsCache(NamedTuple):
    outcomes: dict[Entry, EntryOutcome]
    turns: dict[Entry, tuple[Entry, list[Finding]]]
    """By a turn's first entry: its last one at that time, and its findings."""


class Findings:
    def __init__(self, session: Session, checkers: Checkers | None = None) -> None:
        """Without checkers, it has the built-in ones."""
        self.session = session
        self.checkers = checkers or checkers_with(())
        self._known = _known_of(session.entries[0] if session.entries else None, self.checkers)

    def in_turn(self, turn: Turn) -> list[Finding]:
        last, found = self._known.turns.get(turn.first, (None, []))
        if last is not turn.entries[-1]:
            found = sorted(self._find(turn.entries), key=lambda finding: finding.entry.index)
            self._known.turns[turn.first] = turn.entries[-1], found
        return found

    def faults_in(self, turn: Turn) -> list[Finding]:
        return [finding for finding in self.in_turn(turn) if finding.is_a_fault]

    def about(self, entry: Entry) -> list[Finding]:
        """Those that stand at the entry, or that it is a part of."""
        found = self.in_turn(self.session.turn_of(entry))
        return [
            one
            for one in found
            if entry is one.entry or (one.kind is not FindingKind.UNCHECKED and entry in one.entries)
        ]

    def outcome(self, entry: Entry) -> EntryOutcome:
        if (known := self._known.outcomes.get(entry)) is None:
            known = self._known.outcomes[entry] = outcome_of(self.session, entry, self.checkers)
        return known

    def edits_after(self, check: Entry) -> list[Edit]:
        """In its turn."""
        entries = self.session.turn_of(check).entries
        later = entries[entries.index(check) + 1 :]
        results = set(later)
        batch = self.session.pairing.caller(check)  # whose other calls may have come after the check
        edits = edits_in(self.session, [batch, *later] if batch else later)
        return [edit for edit in edits if (edit.made.result or edit.made.entry) in results]

    def _find(self, entries: Sequence[Entry]) -> Iterator[Finding]:
        outcomes = {entry: self.outcome(entry) for entry in entries if entry.status or entry.kind is _SHELL}
        troubles = {entry: outcome.trouble for entry, outcome in outcomes.items() if outcome.trouble}
        for rounds in loops_in(self.session, entries, troubles):
            yield Finding(FindingKind.LOOP, rounds[0], rounds)
            for entry in rounds:
                troubles.pop(entry, None)
        stopped = [entry for entry, trouble in troubles.items() if trouble is FindingKind.INTERRUPTED]
        yield from self._interruptions(stopped)
        yield from (
            Finding(kind, entry, (entry,)) for entry, kind in troubles.items() if kind is not FindingKind.INTERRUPTED
        )
        check = next((entry for entry in reversed(outcomes) if outcomes[entry].is_a_check), None)
        if check and (outcomes[check].failed or self.edits_after(check)):
            end = next(entry for entry in reversed(entries) if entry.kind in CONVERSATION)
            yield Finding(FindingKind.UNCHECKED, end, (check,))

    def _interruptions(self, stopped: Sequence[Entry]) -> Iterator[Finding]:
        """One key press stops the running call, the others of its batch, and the reply that was to follow."""
        groups: list[list[Entry]] = []
        for entry in stopped:
            previous = groups[-1][-1] if groups else None
            follows_a_call = previous and previous.kind is Kind.RESULT and self.session.parent(entry) is previous
            if follows_a_call and entry.kind is not Kind.SHELL:
                groups[-1].append(entry)
            else:
                groups.append([entry])
        return (Finding(FindingKind.INTERRUPTED, group[-1], tuple(group)) for group in groups)


@lru_cache(_SESSIONS_KEPT)
def _known_of(first_entry: Entry | None, checkers: Checkers) -> _FindingsCache:
    """A session that grows keeps its entries, so only its last turn is looked at again."""
    return _FindingsCache({}, {})
