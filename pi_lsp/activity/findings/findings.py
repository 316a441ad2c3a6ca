"""Finds what went wrong in a turn. The review, the reader and the outlines all show these findings."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import chain, groupby
from typing import NamedTuple

from pi_lsp.activity.checks.checkers import Checkers, checkers_with
from pi_lsp.activity.checks.scopes import place_of
from pi_lsp.activity.findings.code_edits import CodeEdit, code_edits_of, edits_since, without_scratch_files
from pi_lsp.activity.findings.loops import loops_in
from pi_lsp.activity.findings.outcomes import EntryOutcome, FindingKind, goals_met_by_all, outcome_of, tool_of
from pi_lsp.activity.goals import ANY_FILE, is_a_change
from pi_lsp.activity.record import Record
from pi_lsp.session import CONVERSATION, Entry, Kind, Session, Turn
from pi_lsp.session.message import Effect

_SESSIONS_KEPT = 8
_RESULT, _SHELL = Kind.RESULT, Kind.SHELL  # reading an enum's member is slow


class Finding(NamedTuple):
    """One thing that went wrong in a turn."""

    kind: FindingKind
    entry: Entry
    """It is shown here: at a call's result, the first result of a loop, or the end of an unchecked turn."""
    entries: tuple[Entry, ...]
    """It covers these entries, in order: a loop's rounds, a turn's last check, or all that one key press stopped."""

    matters: bool = True
    """This is false for what is harmless whatever follows, such as a failed search or an interruption."""


class _Cache(NamedTuple):
    """What is known of a session's entries. `turns` maps a turn's first entry to its last, and to its findings."""

    outcomes: dict[Entry, EntryOutcome]
    turns: dict[Entry, tuple[Entry, list[Finding]]]
    edits: dict[Entry, list[CodeEdit]]


class Findings:
    """The findings of one session, computed on demand and cached. The checkers default to the built-in ones."""

    def __init__(self, session: Session, checkers: Checkers | None = None) -> None:
        self.session = session
        self.checkers = checkers or checkers_with(())
        self._record = Record(session, self.checkers)
        # Outcomes quote the log, so a masked session shares no cache with the exact one.
        owner = session if session.is_mapped or not session.entries else session.entries[0]
        self._outcomes, self._turns, self._edits = _cache_for(owner, self.checkers)

    def in_turn(self, turn: Turn) -> list[Finding]:
        if turn.stretch:  # only the whole turn shows a loop, or that work was left unchecked
            entries = set(turn.entries)
            return [one for one in self.in_turn(self.session.turn_of(turn.first)) if one.entry in entries]
        last, found = self._turns.get(turn.first, (None, []))
        if last is not turn.entries[-1]:
            found = sorted(self._find(turn.entries), key=lambda finding: finding.entry.index)
            self._turns[turn.first] = turn.entries[-1], found
        return found

    def faults_in(self, turn: Turn) -> list[Finding]:
        return [finding for finding in self.in_turn(turn) if finding.matters]

    def about(self, entry: Entry) -> list[Finding]:
        """Return the findings that are shown at the entry or that cover it."""
        return [
            finding
            for finding in self.in_turn(self.session.turn_of(entry))
            if entry is finding.entry or (finding.kind is not FindingKind.UNCHECKED and entry in finding.entries)
        ]

    def outcome(self, entry: Entry) -> EntryOutcome:
        if (outcome := self._outcomes.get(entry)) is None:
            outcome = self._outcomes[entry] = outcome_of(self._record, entry)
        return outcome

    def goals_met(self, entry: Entry) -> tuple[str, ...]:
        outcome = self.outcome(entry)
        if outcome.goals_met is None:
            only_looks = self.session.format.effect_of(tool_of(self.session, entry)) in (Effect.READS, Effect.NOTHING)
            steps = [] if only_looks else list(self._record.fresh_steps(entry))
            self._edits[entry] = list(code_edits_of(entry, steps))  # so that its text is decoded only once
            outcome = self._outcomes[entry] = outcome._replace(goals_met=goals_met_by_all(steps))
        return outcome.goals_met or ()

    def code_edits(self, path: Sequence[Entry]) -> list[CodeEdit]:
        """Return the edits of code in these entries, in order. Wherever a check ran is a folder of the project."""
        ended = list(filter(_ends_a_step, path))
        folders = {check.scope.folder for entry in ended for check in self.outcome(entry).checks}
        folders.add(place_of(".", self.session.head.cwd))
        turns = (chain.from_iterable(map(self._code_edits, turn)) for _, turn in groupby(ended, self.session.opener))
        return [edit for edits in turns for edit in without_scratch_files(edits, folders)]

    def edits_after(self, entry: Entry) -> list[CodeEdit]:
        """Return the edits of code that follow the entry's last check with a result, in its turn."""
        entries = self.session.turn_of(entry).entries
        if not any(map(self._code_edits, filter(_ends_a_step, entries[entries.index(entry) :]))):
            return []  # in most turns, the edits before the check need not be read
        check = next(one for one in reversed(self.outcome(entry).checks) if one.passed is not None)
        return edits_since(self.code_edits(entries), entry, check)

    def _code_edits(self, entry: Entry) -> list[CodeEdit]:
        may_edit = entry.failed or any(goal == ANY_FILE or is_a_change(goal) for goal in self.goals_met(entry))
        if may_edit and entry not in self._edits:
            self._edits[entry] = list(code_edits_of(entry, list(self._record.fresh_steps(entry))))
        return self._edits.get(entry, [])

    def _find(self, entries: Sequence[Entry]) -> Iterator[Finding]:
        outcomes = {entry: self.outcome(entry) for entry in entries if entry.status or entry.kind is _SHELL}
        problems = {entry: outcome.problem for entry, outcome in outcomes.items() if outcome.problem}
        for rounds in loops_in(self.session, entries, problems):
            yield Finding(FindingKind.LOOP, rounds[0], rounds, matters=not outcomes[rounds[-1]].harmless_cause)
            for entry in rounds:
                problems.pop(entry, None)
        stopped = [entry for entry, kind in problems.items() if kind is FindingKind.INTERRUPTED]
        yield from self._interruptions(stopped)
        for entry, kind in problems.items():
            if kind is not FindingKind.INTERRUPTED:
                yield Finding(kind, entry, (entry,), outcomes[entry].matters)
        check = next((entry for entry in reversed(outcomes) if outcomes[entry].has_a_result), None)
        if check and (outcomes[check].failed_checks or self.edits_after(check)):
            end = next(entry for entry in reversed(entries) if entry.kind in CONVERSATION)
            yield Finding(FindingKind.UNCHECKED, end, (check,))

    def _interruptions(self, stopped: Sequence[Entry]) -> Iterator[Finding]:
        """Group what one key press stops: the running call, the rest of its batch, and the reply that was next."""
        groups: list[list[Entry]] = []
        for entry in stopped:
            previous = groups[-1][-1] if groups else None
            follows_a_call = previous and previous.kind is Kind.RESULT and self._exchange_before(entry) is previous
            if follows_a_call and entry.kind is not Kind.SHELL:
                groups[-1].append(entry)
            else:
                groups.append([entry])
        return (Finding(FindingKind.INTERRUPTED, group[-1], tuple(group), matters=False) for group in groups)

    def _exchange_before(self, entry: Entry) -> Entry | None:
        """Skip the notes that an agent writes about an interruption."""
        earlier = self.session.backwards(self.session.parent(entry))
        return next((one for one in earlier if one.kind in CONVERSATION), None)


def _ends_a_step(entry: Entry) -> bool:
    return entry.kind is _RESULT or entry.kind is _SHELL


@lru_cache(_SESSIONS_KEPT)
def _cache_for(owner: Entry | Session, checkers: Checkers) -> _Cache:
    """A growing session keeps its first entry, so with that as the owner only its last turn is examined again."""
    return _Cache({}, {}, {})
