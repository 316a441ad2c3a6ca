"""Selects a transcript's records by branch and range, puts prefetched calls in order, filters, and takes the tail."""

from typing import NamedTuple

from pi_lsp.audience import worded
from pi_lsp.errors import PiLspError, UsageError
from pi_lsp.session import TURN_OPENERS, Entry, Kind, Message, Session, Status, Trait
from pi_lsp.session.address import find_start, find_turns
from pi_lsp.session.prefetch import in_execution_order, is_prefetch, prefetched

_ALWAYS_SHOWN = frozenset({Kind.SYSTEM, Kind.BRANCH_SUMMARY, Kind.SHELL}) | TURN_OPENERS


class TranscriptRange(NamedTuple):
    """The options that decide which records a transcript shows."""

    trace: bool = False
    all_branches: bool = False
    since: str | None = None
    before: str | None = None
    tail: int | None = None
    leaf: Entry | None = None
    """This is the last entry of the branch to show. None means the active branch."""
    until: int | None = None
    """Only this many records from the start are kept, before the tail is taken."""
    skip: int | None = None
    """The tail skips at most this many records, so that a view that follows a growing session keeps its start."""
    failed_replies: bool = True
    """If this is False, failed replies without content are left out, as in pi-snap's dialogue."""

    @property
    def has_range(self) -> bool:
        return self.since is not None or self.before is not None


class ShownRecord(NamedTuple):
    """A record of a transcript: an entry, or one of the prefetched messages that the entry holds."""

    entry: Entry
    prefetched: Message | None = None


class Selection(NamedTuple):
    """The records that a transcript shows. `skipped` counts the records before them, and `total` counts all."""

    window: TranscriptRange
    branch: list[Entry]
    records: list[ShownRecord]
    skipped: int
    total: int
    empty_range: bool
    failed_replies_left_out: int


def check_window(window: TranscriptRange) -> None:
    if window.all_branches and window.has_range:
        raise UsageError(
            "A range lies on one branch, so it cannot go with all branches.",
            worded(terminal="Drop --all, or the range.", editor="Drop the range, or show one branch."),
        )


def narrow_to_turns(session: Session, part: str, window: TranscriptRange) -> TranscriptRange:
    """Narrow a range to the named turns or stretches, or to the turn of an entry on any branch."""
    turns = find_turns(session, part)
    last = turns[-1].entries[-1]
    leaf = session.branch_end(last)
    branch = session.path_to(leaf)
    later = branch[branch.index(last) + 1 :]
    is_a_stretch = bool(turns[0].stretch)
    following = next((entry for entry in later if is_a_stretch or session.opener(entry) is entry), None)
    since = session.ref(turns[0].first if is_a_stretch else session.opener(turns[0].first)).address
    return window._replace(since=since, before=session.ref(following).address if following else None, leaf=leaf)


def select(session: Session, window: TranscriptRange) -> Selection:
    check_window(window)
    branch = session.entries if window.all_branches else session.path_to(window.leaf or session.leaf)
    start = 0 if window.since is None else _position(session, branch, window.since)
    end = len(branch) if window.before is None else _position(session, branch, window.before)
    if start > end:
        raise PiLspError(f"The range is reversed: {window.since} comes after {window.before}.", "Swap its two ends.")
    ordered = branch if window.all_branches else in_execution_order(session, branch[start:end])
    records = [shown for entry in ordered for shown in _records_of(session, entry, window)]
    left_out = sum(
        entry.kind is Kind.ASSISTANT and entry.failed and not _is_shown(session, entry, window) for entry in ordered
    )
    kept = records[: window.until]
    skipped = max(0, len(kept) - (window.tail or len(kept)))
    if window.skip is not None:
        skipped = min(skipped, window.skip)
    is_empty_range = bool(branch) and start == end
    return Selection(window, branch, kept[skipped:], skipped, len(records), is_empty_range, left_out)


def _position(session: Session, branch: list[Entry], name: str) -> int:
    entry = find_start(session, name)
    if entry not in branch:
        raise PiLspError(
            f"Entry {entry.id} (line {entry.line}) is not on the branch that is shown.",
            worded(
                terminal="Choose an entry of this branch, or show every branch with --all and no range.",
                editor="Choose an entry of this branch, or show every branch without a range.",
            ),
        )
    return branch.index(entry)


def _records_of(session: Session, entry: Entry, window: TranscriptRange) -> list[ShownRecord]:
    if is_prefetch(entry):
        batch = prefetched(session.message(entry))
        return [ShownRecord(entry, message) for message in batch if _is_prefetch_shown(message, window.trace)]
    return [ShownRecord(entry)] if _is_shown(session, entry, window) else []


def _is_shown(session: Session, entry: Entry, window: TranscriptRange) -> bool:
    if entry.trait in (Trait.FRESH_START, Trait.USER_WORDS, Trait.SPOKEN):
        return True
    if entry.kind is Kind.RESULT:
        return window.trace or entry.status is not Status.OK
    if entry.kind is Kind.ASSISTANT:
        is_shown_failure = entry.failed and (window.trace or window.failed_replies)
        return bool(entry.calls or is_shown_failure or session.message(entry).text.strip())
    is_traced = entry.kind is Kind.CONTEXT_EDIT or entry.trait in (Trait.DISCOVERY, Trait.ADDED_CONTEXT)
    return entry.kind in _ALWAYS_SHOWN or (window.trace and is_traced)


def _is_prefetch_shown(message: Message, trace: bool) -> bool:
    if message.kind is Kind.RESULT:
        return trace or message.status is not Status.OK
    return message.kind is Kind.ASSISTANT and bool(message.calls)
