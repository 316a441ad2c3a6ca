"""Finds the two sides of a comparison: where they diverge, and where each attempt ends."""

from collections import Counter
from itertools import dropwhile
from typing import NamedTuple

from pi_lsp.audience import command_name
from pi_lsp.base.paths import is_same_file
from pi_lsp.document import labels
from pi_lsp.errors import NotFoundError
from pi_lsp.family.copies import copy_in, is_fork_of
from pi_lsp.session import CONVERSATION, Entry, Kind, Session
from pi_lsp.session.address import find_entry
from pi_lsp.session.short_id import short_id
from pi_lsp.store import Store


class Side(NamedTuple):
    """A side is one of the two continuations. Its entries start after the last shared entry."""

    title: str
    session: Session
    entries: list[Entry]
    went_on: bool = False
    """It is the original line of work, whose later turns may be about anything."""
    later_turns: int = 0
    """This many turns follow `entries`, and are left out."""


class AbandonedBranch(NamedTuple):
    """An abandoned branch runs from the entry where it last diverges from another branch to its last entry."""

    start: Entry
    end: Entry

    def name(self, session: Session) -> str:
        return f"{session.turn_name(self.start)} {labels.branch_gist(session, self.start, self.end)}"


def abandoned_branches(session: Session) -> list[AbandonedBranch]:
    """Return one branch for each abandoned end of the session's tree, the newest first."""
    parents = {session.parent(turn.first) for turn in session.turns}
    ends = [turn.entries[-1] for turn in session.turns if not turn.active and turn.entries[-1] not in parents]
    children = Counter(session.tree.parents)
    branches = []
    for end in reversed(ends):
        start = end
        while (parent := session.parent(start)) and children[parent.index] == 1 and not session.is_active(parent):
            start = parent
        branches.append(AbandonedBranch(start, end))
    return branches


def fork_source(store: Store, session: Session) -> Session | None:
    """Return the session that this one was forked from, or None."""
    card = store.parent_of(session.path, session.head)
    return parent if card and is_fork_of(session, parent := store.sessions.load(card.path)) else None


def sides_of(store: Store, session: Session, name: str) -> tuple[Side, Side]:
    """Choose what to compare: the named abandoned branch, else a fork's parent, else the last abandoned branch."""
    entry = find_entry(session, name) if name else None
    if entry and not session.is_active(entry):
        return _branches(session, entry)
    if parent := fork_source(store, session):
        return _parent_and_fork(parent, session)
    if entry := next((other for other in reversed(session.entries) if not session.is_active(other)), None):
        return _branches(session, entry)
    recorded = session.head.parent_session
    is_orphan = recorded and not store.parent_of(session.path, session.head)
    reason = f"its parent {recorded} was not found" if is_orphan else "it is no fork"
    cause = f"Session {session.id} has no abandoned branch, and {reason}."
    raise NotFoundError(cause, f"{command_name('family')} lists its forks; compare from one of those.")


def _branches(session: Session, abandoned: Entry) -> tuple[Side, Side]:
    left = [entry for entry in session.path_to(session.branch_end(abandoned)) if not session.is_active(entry)]
    right = _after(session.parent(left[0]), session.path_to(session.leaf))
    return Side("abandoned branch", session, left), Side("active branch", session, right, went_on=True)


def last_shared(parent: Session, fork: Session) -> tuple[Entry | None, Entry | None]:
    """Return the fork's last copied entry and its original. Earlier ones may differ: Pi's forks leave labels out."""
    for entry in fork.backwards(fork.leaf):
        if original := copy_in(parent, fork, entry):
            return entry, original
    return None, None


def _parent_and_fork(parent: Session, fork: Session) -> tuple[Side, Side]:
    shared, original = last_shared(parent, fork)
    retried = parent.at_address(fork.head.retry_of) if fork.head.retry_of else None
    start = retried or original
    parents_path = parent.path_to(parent.branch_end(start) if start else parent.leaf)
    if original not in parents_path:  # The fork's header names a prompt that does not follow what it copied.
        original = None
    left = Side(f"parent {short_id(parent.id)}", parent, _after(original, parents_path), went_on=True)
    return left, _own_side("fork", fork, shared)


def _after(entry: Entry | None, path: list[Entry]) -> list[Entry]:
    return path[path.index(entry) + 1 :] if entry else path


def two_sessions(store: Store, first: Session, second: Session) -> tuple[Side, Side]:
    if (source := fork_source(store, second)) and is_same_file(source.path, first.path):
        return _parent_and_fork(first, second)
    if (source := fork_source(store, first)) and is_same_file(source.path, second.path):
        parent, fork = _parent_and_fork(second, first)
        return fork, parent
    in_second, in_first = last_shared(first, second)
    if in_first and not first.is_active(in_first):  # the second was forked from a branch that the first has left
        path = set(first.path_to(in_first))
        in_first = next((entry for entry in first.backwards(first.leaf) if entry in path), None)
        in_second = in_first and copy_in(second, first, in_first)
    return _own_side("session", first, in_first), _own_side("session", second, in_second)


def _own_side(noun: str, session: Session, shared: Entry | None) -> Side:
    own = dropwhile(lambda entry: session.moves([entry]), _after(shared, session.path_to(session.leaf)))
    return Side(f"{noun} {short_id(session.id)}", session, list(own))


def as_long_as(side: Side, other: Side) -> Side:
    """Cut the side that went on to other things after as many prompts as the other attempt took."""
    if not side.went_on:
        return side
    prompts = [at for at, entry in enumerate(side.entries) if entry.kind is Kind.USER]
    count = sum(entry.kind is Kind.USER for entry in other.entries)
    starts_with_a_prompt = next((one.kind for one in side.entries if one.kind in CONVERSATION), None) is Kind.USER
    later = prompts[max(count, starts_with_a_prompt) :]
    return side._replace(entries=side.entries[: later[0]], later_turns=len(later)) if later else side
