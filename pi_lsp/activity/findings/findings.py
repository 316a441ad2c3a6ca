"""Finds what went wrong in a turn. The review, the reader and the outlines all show these findings."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from pi_lsp.activity.checks.checkers import Checkers, checkers_with
from pi_lsp.activity.edits.edits import Edit, edits_in
from pi_lsp.activity.findings.loops import loops_in
from pi_lsp.activity.findings.outcomes import EntryOutcome, FindingKind, goals_met_by_all, outcome_of, tool_of
from pi_lsp.activity.goals import EDIT, is_a_change
from pi_lsp.activity.record import Record
from pi_lsp.base.patterns import lazy_regex
from pi_lsp.session import CONVERSATION, Entry, Kind, Session, Turn
from pi_lsp.session.message import Effect

PROSE = lazy_regex(r"(?i).*\.(?:md|mdx|rst|adoc)")  # checks seldom read it
_SESSIONS_KEPT = 8
_SHELL = Kind.SHELL  # reading an enum's member is slow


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


class Findings:
    """The findings of one session, computed on demand and cached. The checkers default to the built-in ones."""

    def __init__(self, session: Session, checkers: Checkers | None = None) -> None:
        self.session = session
        self.checkers = checkers or checkers_with(())
        self._record = Record(session, self.checkers)
        # Outcomes quote the log, so a masked session shares no cache with the exact one.
        owner = session if session.is_mapped or not session.entries else session.entries[0]
        self._outcomes, self._turns = _cache_for(owner, self.checkers)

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
            steps = () if only_looks else self._record.fresh_steps(entry)
            outcome = self._outcomes[entry] = outcome._replace(goals_met=goals_met_by_all(steps))
        return outcome.goals_met or ()

    def edits_code(self, entry: Entry) -> bool:
        """Check whether a tool changed a file other than prose."""
        goals = self.goals_met(entry)
        return EDIT in goals and any(is_a_change(goal) and not PROSE.fullmatch(goal) for goal in goals)

    def edits_after(self, check: Entry) -> list[Edit]:
        """Return the edits of code that follow the check in its turn."""
        entries = self.session.turn_of(check).entries
        later = entries[entries.index(check) + 1 :]
        results = set(later)
        batch = self.session.pairing.caller(check)  # the reply's other calls may have run after the check
        edits = edits_in(self.session, [batch, *later] if batch else later)
        ended_later = (edit for edit in edits if (edit.invocation.result or edit.invocation.entry) in results)
        return [edit for edit in ended_later if not PROSE.fullmatch(edit.file)]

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


@lru_cache(_SESSIONS_KEPT)
def _cache_for(owner: Entry | Session, checkers: Checkers) -> _Cache:
    """A growing session keeps its first entry, so with that as the owner only its last turn is examined again."""
    return _Cache({}, {})
