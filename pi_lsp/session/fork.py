"""Decides where a session may be forked."""

from bisect import bisect
from typing import NamedTuple

from pi_lsp.session.address import find_entry, find_turns, has_turn_prefix
from pi_lsp.session.context import build_context, unanswered_calls, unpaired
from pi_lsp.session.entry import Entry, Kind
from pi_lsp.session.health import header_problems, link_problems
from pi_lsp.session.problems import BAD_CONTENT, BAD_IMAGE, GUESSED_TEXT, LOST_RECORD, REPAIRABLE, Problem, ProblemCode
from pi_lsp.session.rejections import find_causes
from pi_lsp.session.session import Session
from pi_lsp.session.turns import Turn


class Obstacle(NamedTuple):
    """A problem that blocks every fork from the entry `since` onwards. The user can override a `waivable` one."""

    problem: Problem
    since: Entry
    waivable: bool


class RepairOffer(NamedTuple):
    """A fork that repairs the problems and ends at `last`. With `anyway`, it has to accept other damage too."""

    last: Entry
    problems: list[Problem]
    anyway: bool


def obstacles(session: Session, entry: Entry) -> list[Obstacle]:
    path = session.path_to(entry)
    if session.format.needs_conversion:
        # A conversion repairs every other problem, and reports that.
        return [*_rejected_content(session, entry, BAD_IMAGE), *_results_left_behind(session, path)]
    on_path = {step.offset: step for step in path}
    ids = {step.id: step for step in reversed(path)}
    found = [Obstacle(problem, path[0], waivable=False) for problem in header_problems(session)]
    for culprit, problem in link_problems(session):
        since = ids.get(culprit.id) if problem.code is ProblemCode.DUPLICATE_ID else on_path.get(culprit.offset)
        if since:
            found.append(Obstacle(problem, since, waivable=False))
    for problem in session.line_problems:
        if problem.code in GUESSED_TEXT and problem.offset in on_path:
            found.append(Obstacle(problem, on_path[problem.offset], waivable=True))
        elif problem.code in LOST_RECORD and session.head.is_linear and problem.offset < entry.offset:
            after = bisect(path, problem.offset, key=lambda step: step.offset)  # file order is the chain
            found.append(Obstacle(problem, path[after], waivable=True))
    pairs = unpaired(session, build_context(session, entry), entry)
    found += [Obstacle(problem, since, waivable=True) for since, problem in pairs]
    found += _rejected_content(session, entry, BAD_CONTENT)
    return sorted(found, key=lambda obstacle: obstacle.problem.line)


def _rejected_content(session: Session, entry: Entry, codes: frozenset[ProblemCode]) -> list[Obstacle]:
    causes = (cause for cause in find_causes(session, entry) if cause.problem.code in codes)
    return [Obstacle(cause.problem, cause.since, waivable=True) for cause in causes]


def _results_left_behind(session: Session, path: list[Entry]) -> list[Obstacle]:
    """Find calls whose results lie off the path."""
    unanswered = unanswered_calls(session, path, path[-1])
    results = session.pairing.results
    return [Obstacle(problem, reply, True) for reply, problem in unanswered if set(results(reply)).difference(path)]


def repair_offer(session: Session, entry: Entry | None) -> RepairOffer | None:
    """Return the repair of the entry's whole branch, if it needs one and can be forked."""
    if entry is None:
        return None
    last = session.branch_end(entry)
    found = obstacles(session, last)
    # A conversion has no obstacle in a flawed call, but the other agent is stuck on it.
    problems = dict.fromkeys([cause.problem for cause in find_causes(session, last)] + [one.problem for one in found])
    repairable = [problem for problem in problems if problem.code in REPAIRABLE and not problem.pending]
    if not repairable or not all(obstacle.waivable for obstacle in found):
        return None
    return RepairOffer(last, repairable, anyway=any(problem.code not in REPAIRABLE for problem in problems))


def last_safe_entry(session: Session, entry: Entry | None) -> Entry | None:
    """Return the entry itself if it can be forked, or else its nearest ancestor that can."""
    depth = {step: index for index, step in enumerate(session.path_to(entry))}
    while entry and (found := obstacles(session, entry)):
        entry = session.parent(min((obstacle.since for obstacle in found), key=depth.__getitem__))
    return entry


def end_of_turn(turn: Turn) -> Entry:
    """Return the turn's last entry, before any branch summary that going back in the tree attached to it later."""
    end = len(turn.entries)
    for position in reversed(range(1, end)):
        kind = turn.entries[position].kind
        if kind is Kind.ASSISTANT:
            break
        if kind is Kind.BRANCH_SUMMARY:
            end = position
    return turn.entries[end - 1]


def end_of_batch(session: Session, entry: Entry) -> Entry | None:
    """For an entry in the middle of a batch of tool calls, return the batch's last result if that can be forked."""
    reply = session.pairing.caller(entry) or entry
    leaf = session.branch_end(entry)
    results = session.pairing.answers(reply, leaf)
    last = max((result for result in results if result), key=lambda result: result.index, default=None)
    return last if last and last.index > entry.index and not obstacles(session, last) else None


def find_end(session: Session, name: str) -> Entry:
    """Find an entry as `find_entry` does, except that a turn ends before any summary of an abandoned branch."""
    if has_turn_prefix(name) and not session.get(name):
        return end_of_turn(find_turns(session, name)[-1])
    return find_entry(session, name)
