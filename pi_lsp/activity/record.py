"""The record of what a session did: its steps, from which every feature takes its facts."""

from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import NamedTuple

from pi_lsp.activity.checks.checkers import Checkers
from pi_lsp.activity.commits import SHORT_HASH, Commit, CommitRole
from pi_lsp.activity.step import Place, Step, users_step
from pi_lsp.formats.pi.spellings import path_used
from pi_lsp.session import Entry, Kind, Session, Status, Trait
from pi_lsp.session.invocations import Invocation, results_of
from pi_lsp.session.message import ShellRun

_MESSAGES_KEPT = 4  # the calls of one reply or script share its message


class CommitAt(NamedTuple):
    """A commit, with the entry that made it or else the first entry that shows it."""

    entry: Entry
    commit: Commit


class Record:
    """The steps of one session, made on demand and kept. They hold text, so a masked session has its own record."""

    def __init__(self, session: Session, checkers: Checkers | None = None) -> None:
        self.session = session
        self._checkers = checkers
        self._read = lru_cache(_MESSAGES_KEPT)(lambda index: session.message(session.entries[index]))
        self._steps: dict[Entry, list[Step]] = {}

    def steps(self, entries: Iterable[Entry]) -> Iterator[Step]:
        """Yield the steps that end at these entries, and the calls of these replies that have no result anywhere."""
        return (step for entry in entries for step in self.steps_at(entry))

    def steps_at(self, entry: Entry) -> list[Step]:
        """Return the steps of one entry. A script's nested calls come before the script's own step."""
        if entry not in self._steps:
            self._steps[entry] = list(self.fresh_steps(entry))
        return self._steps[entry]

    def entry_of(self, step: Step) -> Entry:
        """Return the entry with the step's outcome, or the reply if the call has none."""
        return self.session.entries[step.place.entry if step.place.result is None else step.place.result]

    def commits_made(self, entries: Iterable[Entry]) -> list[CommitAt]:
        found = (CommitAt(self.entry_of(step), commit) for step in self.steps(entries) for commit in step.commits)
        return _each_once(one for one in found if one.commit.role is CommitRole.MADE)

    def commit_hashes(self, entries: Iterable[Entry]) -> list[CommitAt]:
        """Return the commits whose hash is in some output, whether they were made or only seen."""
        found = (
            CommitAt(self.entry_of(step), commit)
            for step in self.steps(entries)
            for commit in (*step.commits, *step.commits_seen)
        )
        return _each_once(one for one in found if one.commit.hash)

    def fresh_steps(self, entry: Entry) -> Iterator[Step]:
        """Make the entry's steps without keeping them, since a step holds on to its output."""
        session = self.session
        if entry.kind is Kind.SHELL and (run := session.message(entry).part(ShellRun)):
            yield users_step(run, entry.index, session.head.cwd, self._read, self._checkers)
        elif entry.kind is Kind.RESULT:
            if entry.trait is Trait.NESTED_CALLS:
                for number, call in enumerate(self._read(entry.index).result.nested):
                    yield self._step(Invocation(call, entry, None, call.status), number, entry.index)
            reply, number = session.pairing.caller(entry), session.pairing.position(entry)
            for call in self._read(reply.index).calls[number : number + 1] if reply else ():
                yield self._step(Invocation(call, reply or entry, entry, entry.status), number, entry.index)
        elif entry.calls and not entry.dropped and None in (results := results_of(session, entry)):
            for number, (call, result) in enumerate(zip(session.message(entry).calls, results, strict=False)):
                if result is None:
                    yield self._step(Invocation(call, entry, None, Status.NONE), number, None)

    def _step(self, invocation: Invocation, number: int, result: int | None) -> Step:
        place = Place(invocation.entry.index, number, result)
        path = path_used(self.session, invocation) if invocation.call.path else ""
        return Step(invocation.call, invocation.status, place, self.session.head.cwd, self._read, path, self._checkers)


def _each_once(found: Iterable[CommitAt]) -> list[CommitAt]:
    """Keep each commit once, at the place that made it if there is one, and under the longest form of its hash."""
    commits: list[CommitAt] = []
    positions_by_prefix: dict[str, list[int]] = {}
    for new in found:
        name = new.commit.hash
        positions = positions_by_prefix.setdefault(name[:SHORT_HASH], []) if name else []
        same = next((at for at in positions if _is_same_hash(commits[at].commit.hash, name)), None)
        if same is None:
            positions.append(len(commits))
            commits.append(new)
            continue
        known = commits[same]
        best = new if new.commit.role is CommitRole.MADE and known.commit.role is not CommitRole.MADE else known
        commits[same] = CommitAt(best.entry, best.commit._replace(hash=max(known.commit.hash, name, key=len)))
    return commits


def _is_same_hash(one: str, other: str) -> bool:
    return one.startswith(other) or other.startswith(one)
