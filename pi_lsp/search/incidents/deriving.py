"""Derives a log's incidents from its facts. What overcame an error is judged as in a review, or else by a retry."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache

from pi_lsp.activity.checks.checks import Check
from pi_lsp.activity.errors.error_lines import ErrorLines
from pi_lsp.activity.errors.fixes import Way, call_in_short, remedy_for
from pi_lsp.activity.errors.retries import is_a_retry
from pi_lsp.activity.failures import Cause, Failure
from pi_lsp.activity.findings.ledger import Ledger, ResolutionState, positions_while_stashed
from pi_lsp.activity.goals import is_set_up
from pi_lsp.activity.step import Place, Step
from pi_lsp.search.entry_map import EntryMap
from pi_lsp.search.facts import Fact, GoalsMet, StepOutline, StepRow, facts_in
from pi_lsp.search.incidents.incident import Fix, Incident, Spot, unpack_incidents
from pi_lsp.search.steps import StepMaker
from pi_lsp.session import EntryRef, Status

_RETRIES_LOOKED_AT = 8
_SHORT_WAY_STEPS = 4
_POLLS_LOOKED_AT = 20


def incidents_in(
    rows: Mapping[type, list[StepRow]], entries: EntryMap, maker: StepMaker, packed: bytes | None
) -> list[Incident]:
    """`packed` has the incidents of an earlier reading. They are kept if the new entries only continue its branch."""
    is_continued = entries.first_read > 0 and entries.is_active(entries.first_read - 1)
    earlier = unpack_incidents(packed) if is_continued else None
    return list(_Log(rows, entries, maker).incidents(earlier or [])) if rows[ErrorLines] else []


def _position(step: StepOutline) -> int:
    return step.place.entry if step.place.result is None else step.place.result


class _Log:
    def __init__(self, rows: Mapping[type, list[StepRow]], entries: EntryMap, maker: StepMaker) -> None:
        self._entries = entries
        self._errors = facts_in(rows[ErrorLines], ErrorLines)
        self._failures = {fact.step.place: fact.value for fact in facts_in(rows[Failure], Failure)}
        self._checks = facts_in(rows[Check], Check)
        self._steps = facts_in(rows[GoalsMet], GoalsMet)
        self._failed_checks: dict[Place, list[Check]] = defaultdict(list)
        for fact in self._checks:
            if fact.value.passed is False:
                self._failed_checks[fact.step.place].append(fact.value)
        self._kinds = {fact.step.place: fact.value.kinds for fact in self._errors if fact.value.is_its_own}
        self._branches: dict[int | None, _Branch] = {}
        self._step: Callable[[StepOutline], Step | None] = cache(lambda step: maker.step_at(step.place, step.status))

    def incidents(self, earlier: Sequence[Incident]) -> Iterator[Incident]:
        kept = {(one.spot.position, one.lines): one for one in earlier if self._is_kept(one)}
        seen = set()
        for outline, _, errors in self._errors:
            key = _position(outline), errors.lines
            if key in seen:  # the calls of a script share its output
                continue
            seen.add(key)
            if known := kept.get(key):
                may_be_fixed_now = known.fix is None and known.spot.is_active
                fix = self._fix(outline, errors, self._entries.first_read) if may_be_fixed_now else known.fix
                yield known._replace(fix=fix)
            elif step := self._step(outline):
                time, call = outline.end_time or outline.time, call_in_short(step, errors.lines[0])
                yield Incident(
                    self._spot_at(_position(outline)), self._fix(outline, errors, 0), time, call, *errors[1:]
                )

    def _is_kept(self, incident: Incident) -> bool:
        last = incident.fix.spot if incident.fix else incident.spot
        return last.position < self._entries.first_read and self._spot_at(last.position) == last

    def _spot_at(self, at: int) -> Spot:
        entries = self._entries
        address = EntryRef.to("", entries.ids[at], entries.lines[at], entries.repeated_ids).address
        return Spot(at, address, entries.lines[at], entries.turn_name(at), entries.is_active(at))

    def _fix(self, outline: StepOutline, errors: ErrorLines, first_try: int) -> Fix | None:
        """The tries before the position `first_try` are known not to be the fix."""
        position = _position(outline)
        failure, checks = self._failures.get(outline.place), self._failed_checks.get(outline.place, [])
        if not errors.is_its_own or (failure and failure.cause is Cause.DECLINED):
            return None  # it did not fail or did not run, so a later run shows nothing about the cause
        branch = self._branch_through(position)
        is_work = bool(checks) or (failure is not None and failure.cause is Cause.WORK)
        found = branch.fix_of(failure, checks, position) if is_work else None
        # A try that fails further on has still got past a missing tool or a sandbox. A failing test has to pass.
        if errors.kinds or not is_work:
            tries = (one.step for one in branch.next_steps(position) if _position(one.step) >= first_try)
            earlier = (later for later in tries if found is None or _position(later) < _position(found))
            found = next((later for later in earlier if self._retries(later, outline, errors)), found)
        if found is None or not (failed := self._step(outline)) or not (fixing := self._step(found)):
            return None
        steps = branch.steps_between(position, _position(found))
        goals = [goal for one in steps for goal in one.value.goals]
        launches = self._launch_of(failed, branch), self._launch_of(fixing, branch)
        way = Way(goals, self._helpful_steps(steps[:-1]), launches)
        return Fix(self._spot_at(_position(found)), *remedy_for(failed, errors.lines[0], fixing, way))

    def _launch_of(self, step: Step, branch: "_Branch") -> Step:
        """Return the call that started the command. A poll for its result repeats the command under another tool."""
        for fact in reversed(branch.steps_between(0, step.place.entry)[-_POLLS_LOOKED_AT:]):
            earlier = self._step(fact.step) if fact.step.status is Status.UNFINISHED else None
            if earlier and earlier.call.command == step.call.command and earlier.call.name != step.call.name:
                return earlier
        return step

    def _helpful_steps(self, way: Sequence[Fact[GoalsMet]]) -> list[Step]:
        """On a long way from an error to its fix, most steps are other work. Keep those that set something up."""
        if len(way) > _SHORT_WAY_STEPS:
            way = [fact for fact in way if any(map(is_set_up, fact.value.goals))][-_SHORT_WAY_STEPS:]
        return [step for fact in way if self._shows_no_error(fact.step) and (step := self._step(fact.step))]

    def _retries(self, later: StepOutline, outline: StepOutline, errors: ErrorLines) -> bool:
        if later.place.entry <= _position(outline):
            return False  # the calls of one reply were written before any of them had failed
        has_worked = later.status is Status.OK and self._shows_no_error(later)
        are_failed_checks = later.place in self._failed_checks and outline.place in self._failed_checks
        fails_only_in_the_work = are_failed_checks and not self._kinds.get(later.place)
        if not (has_worked or fails_only_in_the_work):
            return False
        failed, again = self._step(outline), self._step(later)
        return failed is not None and again is not None and is_a_retry(failed, errors.lines[0], again)

    def _shows_no_error(self, step: StepOutline) -> bool:
        return step.status is not Status.ERROR and step.place not in self._failures and step.place not in self._kinds

    def _branch_through(self, position: int) -> "_Branch":
        """An abandoned branch is followed to the end of its turn."""
        entries = self._entries
        end = None if entries.is_active(position) else entries.end_of_turn(position)

        def is_on_it(step: StepOutline) -> bool:
            at = _position(step)
            if end is None:
                return entries.is_active(at)
            return entries.openers[at] == entries.openers[end] and entries.leads_to(at, end)

        if end not in self._branches:
            steps = [fact for fact in self._steps if is_on_it(fact.step)]
            self._branches[end] = _Branch(steps, [fact for fact in self._checks if is_on_it(fact.step)])
        return self._branches[end]


class _Branch:
    """The steps of one branch. A position is the index of the entry at which a step ends."""

    def __init__(self, steps: Sequence[Fact[GoalsMet]], checks: Sequence[Fact[Check]]) -> None:
        self._steps = steps
        self._positions = [_position(fact.step) for fact in steps]
        goals = [(_position(fact.step), goal) for fact in steps for goal in fact.value.goals]
        self._stashed = set(positions_while_stashed(goals))
        runs = [(_position(fact.step), fact.value) for fact in checks]
        self._ledger = Ledger([run for run in runs if run[0] not in self._stashed], goals)

    def fix_of(self, failure: Failure | None, checks: Sequence[Check], position: int) -> StepOutline | None:
        """Return the step by which all that failed had succeeded."""
        answers = [self._ledger.of_check(check, position) for check in checks]
        if failure and failure.cause is Cause.WORK:
            answers.append(self._ledger.of_failure(failure, position))
        is_fixed = all(answer.state is ResolutionState.FIXED_LATER for answer in answers)
        if not is_fixed or position in self._stashed:
            return None
        return self._steps[bisect_left(self._positions, max(answer.position for answer in answers))].step

    def next_steps(self, after: int) -> Sequence[Fact[GoalsMet]]:
        start = bisect_right(self._positions, after)
        return self._steps[start : start + _RETRIES_LOOKED_AT]

    def steps_between(self, after: int, last: int) -> Sequence[Fact[GoalsMet]]:
        return self._steps[bisect_right(self._positions, after) : bisect_right(self._positions, last)]
