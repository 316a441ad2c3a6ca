"""Collect from the log what a new agent needs to know about a branch."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from types import MappingProxyType
from typing import NamedTuple

from pi_lsp.activity.checks.checkers import Checkers
from pi_lsp.activity.checks.checks import Check, verdict_of
from pi_lsp.activity.checks.scopes import scope_of
from pi_lsp.activity.edits.edits import edits_in
from pi_lsp.activity.findings.code_edits import edits_since
from pi_lsp.activity.findings.findings import Findings
from pi_lsp.activity.findings.outcomes import FindingKind, command_at
from pi_lsp.activity.record import CommitAt, Record
from pi_lsp.activity.shell.following import commands_in
from pi_lsp.errors import PiLspError
from pi_lsp.git.rebased import LoggedCommit, present_commits
from pi_lsp.git.repository import Revision, repository_at
from pi_lsp.session import Entry, Kind, Session, Trait
from pi_lsp.session.delegation import TASK
from pi_lsp.store.cards import is_substantive


class CheckCall(NamedTuple):
    """A call that ran checks. A stopped one has none, since it has no result."""

    entry: Entry
    command: str
    is_a_test: bool
    checks: Sequence[Check] = ()

    @property
    def verdict(self) -> list[str]:
        return list(verdict_of(self.checks))


class Handoff(NamedTuple):
    """A handoff holds the facts that a brief is made from."""

    path: Sequence[Entry]
    goal: Entry | None
    """This is the first prompt with real content."""
    summary: Entry | None
    later_prompts: list[Entry]
    """These are the prompts after the goal that the summary does not cover, even a plain "no"."""
    files: Counter[str]
    """This counts the edits of each file. The file that was changed last comes first."""
    commits: list[CommitAt]
    """These have the hashes and subjects that the log shows."""
    checks: list[CheckCall]
    """These are the last test run, and the last compiler or linter run if that came later."""
    unchecked_edits: int
    present: Mapping[CommitAt, Revision] = MappingProxyType({})
    """This has the commits as the user's repository has them now, which may be after a rebase."""

    def commits_now(self) -> list[tuple[CommitAt, str, str]]:
        """Return each commit with its present hash and subject. A commit that was amended is there once."""
        found: dict[object, tuple[CommitAt, str, str]] = {}
        for made in self.commits:
            now = self.present.get(made)
            is_unchanged = now is None or (made.commit.hash and now.hash.startswith(made.commit.hash))
            names = (now.short, now.subject) if now and not is_unchanged else (made.commit.hash, made.commit.subject)
            found[now or made] = made, *names
        return list(found.values())


def handoff(session: Session, path: Sequence[Entry], checkers: Checkers) -> Handoff:
    prompts = [entry for entry in path if entry.kind is Kind.USER]
    substantial = [entry for entry in prompts if is_substantive(session.message(entry).request)]
    messages = (entry for entry in path if entry.kind is Kind.AGENT_MESSAGE)
    tasks = [entry for entry in messages if session.message(entry).name == TASK]  # The prompts are then a parent's.
    goal = next(iter(tasks or substantial or prompts), None)
    summary = _last(path, Kind.COMPACTION) or _last(path, Kind.BRANCH_SUMMARY)
    positions = {entry: position for position, entry in enumerate(path)}
    first_unsummarised = 0
    if summary and summary.kind is Kind.COMPACTION:
        first_unsummarised = positions.get(session.target(summary) or summary, positions[summary])
    typed = (entry for entry in path if entry.kind is Kind.USER or entry.trait is Trait.USER_WORDS)
    later = [entry for entry in typed if goal and positions[entry] >= max(first_unsummarised, positions[goal] + 1)]
    edits = list(edits_in(session, path))
    commits = Record(session).commits_made(path)
    findings = Findings(session, checkers)
    checks = _last_checks(findings, path)
    unchecked = _count_edits_since(findings, path, checks[-1]) if checks else 0
    files = Counter(edit.file for edit in reversed(edits))
    return Handoff(path, goal, summary, later, files, commits, checks, unchecked)


def in_repositories(session: Session, commits: Sequence[CommitAt], folders: Sequence[str]) -> dict[CommitAt, Revision]:
    """Find the commits in the repositories of these folders."""

    def logged(made: CommitAt) -> LoggedCommit:
        call = session.pairing.caller(made.entry) or made.entry
        return LoggedCommit(made.commit, session.message(call).time, session.message(made.entry).time)

    found: dict[CommitAt, Revision] = {}
    with suppress(PiLspError):  # without git, the log's hashes stand
        for repository in filter(None, map(repository_at, folders if commits else ())):
            present = present_commits(repository, list(map(logged, commits)), session.head.created or 0)
            found |= {made: revision for made, revision in zip(commits, present, strict=True) if revision}
    return found


def _last(path: Sequence[Entry], kind: Kind) -> Entry | None:
    return next((entry for entry in reversed(path) if entry.kind is kind), None)


def _count_edits_since(findings: Findings, path: Sequence[Entry], call: CheckCall) -> int:
    turn = findings.session.turn_of(call.entry)
    edits = findings.code_edits([entry for entry in path if entry.index >= turn.first.index])
    return len(edits_since(edits, call.entry, call.checks[-1] if call.checks else None))


def _last_checks(findings: Findings, path: Sequence[Entry]) -> list[CheckCall]:
    """Find the last checks. A stopped run has no result, so it counts only if no test run finished."""
    other = stopped_test = None
    for check in _checks_backwards(findings, path):
        if check.is_a_test and check.checks:
            return list(filter(None, (check, other)))
        if check.is_a_test:
            stopped_test = stopped_test or check
        elif check.checks:
            other = other or check
    return sorted(filter(None, (stopped_test, other)), key=lambda check: check.entry.index)


def _checks_backwards(findings: Findings, path: Sequence[Entry]) -> Iterator[CheckCall]:
    for entry in reversed(path):
        outcome = findings.outcome(entry)
        if checks := outcome.checks:
            yield CheckCall(
                entry,
                command_at(findings.session, entry) or checks[-1].command,
                any(one.is_a_test for one in checks),
                checks,
            )
        elif outcome.problem is FindingKind.INTERRUPTED and (text := command_at(findings.session, entry)):
            found = filter(None, (scope_of(command, "/", findings.checkers) for command in commands_in(text)))
            yield CheckCall(entry, text, any(checker.is_a_test for checker, _ in found))
