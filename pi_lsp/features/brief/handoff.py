"""What a new agent needs to know of a branch, as the record has it."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from pi_lsp.activity.checks.checkers import Checkers
from pi_lsp.activity.checks.outcomes import CommandRun, checks_backwards
from pi_lsp.activity.edits.commits import Commit, commits_in
from pi_lsp.activity.edits.edits import edits_in
from pi_lsp.session.entry import Entry, Kind
from pi_lsp.session.session import Session
from pi_lsp.store.cards import says_something


class Handoff(NamedTuple):
    path: Sequence[Entry]
    goal: Entry | None
    """The first prompt that says something."""
    summary: Entry | None
    later_prompts: list[Entry]
    """Those after the goal that the summary does not cover. A mere "no" is one too."""
    files: Counter[str]
    """The edits of each, the last changed first."""
    commits: list[Commit]
    checks: list[CommandRun]
    """The last test run, and a compiler's or linter's run if that came later."""
    edits_since_the_checks: int


def handoff(session: Session, path: Sequence[Entry], checkers: Checkers) -> Handoff:
    prompts = [entry for entry in path if entry.kind is Kind.USER]
    telling = [entry for entry in prompts if says_something(session.message(entry).request)]
    goal = next(iter(telling or prompts), None)
    summary = _last(path, Kind.COMPACTION) or _last(path, Kind.BRANCH_SUMMARY)
    positions = {entry: position for position, entry in enumerate(path)}
    summed_up = 0
    if summary and summary.kind is Kind.COMPACTION:
        summed_up = positions.get(session.target(summary) or summary, positions[summary])
    later = [entry for entry in prompts if goal and positions[entry] >= max(summed_up, positions[goal] + 1)]
    edits = list(edits_in(session, path))
    commits = [commit for commit in commits_in(session, path) if commit.mention.made]
    checks = _last_checks(session, path, checkers)
    unchecked = sum(positions[edit.made.entry] > positions[checks[-1].entry] for edit in edits) if checks else 0
    files = Counter(edit.file for edit in reversed(edits))
    return Handoff(path, goal, summary, later, files, commits, checks, unchecked)


def _last(path: Sequence[Entry], kind: Kind) -> Entry | None:
    return next((entry for entry in reversed(path) if entry.kind is kind), None)


def _last_checks(session: Session, path: Sequence[Entry], checkers: Checkers) -> list[CommandRun]:
    """A run that was stopped has no result, so it counts only if no other test run does."""
    other, stopped_test = None, None
    for check in checks_backwards(session, path, checkers):
        if check.is_a_test and not check.was_stopped:
            return list(filter(None, (check, other)))
        if check.is_a_test:
            stopped_test = stopped_test or check
        elif not check.was_stopped:
            other = other or check
    return sorted(filter(None, (stopped_test, other)), key=lambda check: check.entry.index)
