"""Which records a transcript shows: branch, then range, then prefetch order, then the view's filter, then the tail."""

from typing import NamedTuple

from pi_lsp.errors import PiLspError, UsageError
from pi_lsp.session.address import find_start, find_turns
from pi_lsp.session.entry import Entry, Kind, Status, Trait
from pi_lsp.session.message import Message
from pi_lsp.session.prefetch import in_execution_order, is_prefetch, prefetched
from pi_lsp.session.session import Session

_ALWAYS_SHOWN = frozenset({Kind.USER, Kind.SYSTEM, Kind.COMPACTION, Kind.BRANCH_SUMMARY, Kind.SHELL})


class TranscriptRange(NamedTuple):
    trace: bool = False
    all_branches: bool = False
    since: str | None = None
    before: str | None = None
    tail: int | None = None
    leaf: Entry | None = None
    """The end of the branch to show, if not the active one."""
    until: int | None = None
    """Keep only this many records from the start, before the tail is taken."""
    skip: int | None = None
    """In place of the tail, so that a view which follows a session keeps its start."""
    failed_replies: bool = True
    """pi-snap's dialogue leaves out those that say nothing."""

    @property
    def has_range(self) -> bool:
        return self.since is not None or self.before is not None


class ShownRecord(NamedTuple):
    entry: Entry
    prefetched: Message | None = None


class Selection(NamedTuple):
    window: TranscriptRange
    branch: list[Entry]
    records: list[ShownRecord]
    skipped: int
    """Records that the view would show before these."""
    total: int
    empty_range: bool
    failed_replies_left_out: int


def check_window(window: TranscriptRange) -> None:
    if window.tail is not None and window.tail < 1:
        raise UsageError("The tail must be a positive number of records.", "Use 1 or more, or leave it out.")
    if window.all_branches and window.has_range:
        raise UsageError("A range lies on one branch, so it cannot go with --all.", "Drop --all, or the range.")


def on_turns(session: Session, part: str, window: TranscriptRange) -> TranscriptRange:
    """Narrows a window to turns, or to the turn of an entry on any branch."""
    turns = find_turns(session, part)
    last = turns[-1].entries[-1]
    leaf = session.branch_end(last)
    branch = session.path_to(leaf)
    later_openers = (entry for entry in branch[branch.index(last) + 1 :] if session.opener(entry) is entry)
    following = next(later_openers, None)
    since = session.ref(session.opener(turns[0].first)).address
    return window._replace(since=since, before=session.ref(following).address if following else None, leaf=leaf)


def select(session: Session, window: TranscriptRange) -> Selection:
    check_window(window)
    branch = session.entries if window.all_branches else session.path_to(window.leaf or session.leaf)
    start = 0 if window.since is None else _position(session, branch, window.since)
    end = len(branch) if window.before is None else _position(session, branch, window.before)
    if start > end:
        raise PiLspError(f"The range is reversed: {window.since} comes after {window.before}.", "Swap its two ends.")
    ordered = branch if window.all_branches else in_execution_order(session, branch[start:end])
    records = [shown for entry in ordered for shown in _shown(session, entry, window)]
    left_out = sum(
        entry.kind is Kind.ASSISTANT and entry.failed and not _shows(session, entry, window) for entry in ordered
    )
    kept = records[: window.until]
    skipped = max(0, len(kept) - (window.tail or len(kept)))
    if window.skip is not None:
        skipped = min(skipped, window.skip)
    return Selection(window, branch, kept[skipped:], skipped, len(records), bool(branch) and start == end, left_out)


def _position(session: Session, branch: list[Entry], name: str) -> int:
    entry = find_start(session, name)
    if entry not in branch:
        raise PiLspError(
            f"Entry {entry.id} (line {entry.line}) is not on the branch that is shown.",
            "Choose an entry of this branch, or show every branch with --all and no range.",
        )
    return branch.index(entry)


def _shown(session: Session, entry: Entry, window: TranscriptRange) -> list[ShownRecord]:
    if is_prefetch(entry):
        batch = prefetched(session.message(entry))
        return [ShownRecord(entry, message) for message in batch if _shows_prefetched(message, window.trace)]
    return [ShownRecord(entry)] if _shows(session, entry, window) else []


def _shows(session: Session, entry: Entry, window: TranscriptRange) -> bool:
    trace = window.trace
    if entry.trait is Trait.FRESH_START:
        return True
    if entry.kind is Kind.RESULT:
        return trace or entry.status is not Status.OK
    if entry.kind is Kind.ASSISTANT:
        is_shown_failure = entry.failed and (trace or window.failed_replies)
        return bool(entry.calls or is_shown_failure or session.message(entry).text.strip())
    is_traced = entry.kind is Kind.CONTEXT_EDIT or entry.trait in (Trait.DISCOVERY, Trait.ADDED_CONTEXT)
    return entry.kind in _ALWAYS_SHOWN or (trace and is_traced)


def _shows_prefetched(message: Message, trace: bool) -> bool:
    if message.kind is Kind.RESULT:
        return trace or message.status is not Status.OK
    return message.kind is Kind.ASSISTANT and bool(message.calls)
