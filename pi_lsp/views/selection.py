"""Which records a transcript shows: branch, then range, then prefetch order, then the view's filter, then the tail."""

from typing import NamedTuple

from pi_lsp.core.address import find_start
from pi_lsp.core.entry import Entry, Kind, Trait
from pi_lsp.core.prefetch import in_execution_order, is_prefetch
from pi_lsp.core.session import Session
from pi_lsp.core.values import Json
from pi_lsp.errors import PiLspError, UsageError
from pi_lsp.formats.pi.tools import result_status
from pi_lsp.formats.raw import calls_of, payload, prefetched_messages, text_of

_ALWAYS_SHOWN = frozenset({Kind.USER, Kind.SYSTEM, Kind.COMPACTION, Kind.BRANCH_SUMMARY, Kind.SHELL})


class Window(NamedTuple):
    trace: bool = False
    all_branches: bool = False
    since: str | None = None
    before: str | None = None
    tail: int | None = None
    leaf: Entry | None = None
    """The end of the branch to show, if not the active one."""
    until: int | None = None
    """Keep only this many records from the start, before the tail is taken."""


class Shown(NamedTuple):
    entry: Entry
    prefetched: Json | None = None


class Selection(NamedTuple):
    window: Window
    branch: list[Entry]
    records: list[Shown]
    skipped: int
    """Records that the view would show before these."""
    total: int
    empty_range: bool


def check_window(window: Window) -> None:
    if window.tail is not None and window.tail < 1:
        raise UsageError("The tail must be a positive number of records.", "Use 1 or more, or leave it out.")
    if window.all_branches and (window.since is not None or window.before is not None):
        raise UsageError("A range lies on one branch, so it cannot go with --all.", "Drop --all, or the range.")


def select(session: Session, window: Window) -> Selection:
    check_window(window)
    branch = session.entries if window.all_branches else session.path_to(window.leaf or session.leaf)
    start = 0 if window.since is None else _position(session, branch, window.since)
    end = len(branch) if window.before is None else _position(session, branch, window.before)
    if start > end:
        raise PiLspError(f"The range is reversed: {window.since} comes after {window.before}.", "Swap its two ends.")
    ordered = branch if window.all_branches else in_execution_order(session, branch[start:end])
    records = [shown for entry in ordered for shown in _shown(session, entry, window.trace)]
    kept = records[: window.until]
    skipped = max(0, len(kept) - (window.tail or len(kept)))
    return Selection(window, branch, kept[skipped:], skipped, len(records), bool(branch) and start == end)


def _position(session: Session, branch: list[Entry], name: str) -> int:
    entry = find_start(session, name)
    if entry not in branch:
        raise PiLspError(
            f"Entry {entry.id} (line {entry.line}) is not on the branch that is shown.",
            "Choose an entry of this branch, or show every branch with --all and no range.",
        )
    return branch.index(entry)


def _shown(session: Session, entry: Entry, trace: bool) -> list[Shown]:
    if entry.kind is Kind.RESULT:
        visible = trace or entry.status != "ok"
    elif entry.kind is Kind.ASSISTANT:
        visible = bool(entry.calls or (trace and entry.status) or text_of(payload(session.record(entry))).strip())
    elif is_prefetch(entry):
        messages = prefetched_messages(payload(session.record(entry)))
        return [Shown(entry, message) for message in messages if _shows_prefetched(message, trace)]
    else:
        traced = entry.kind is Kind.CONTEXT_EDIT or entry.trait is Trait.DISCOVERY
        visible = entry.kind in _ALWAYS_SHOWN or (trace and traced)
    return [Shown(entry)] if visible else []


def _shows_prefetched(message: Json, trace: bool) -> bool:
    if message.get("role") == "toolResult":
        return trace or result_status(message) != "ok"
    return message.get("role") == "assistant" and bool(calls_of(message))
