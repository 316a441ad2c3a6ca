"""The views that an editor can open, each named by a small value."""

from bisect import bisect_left
from collections.abc import Callable
from typing import NamedTuple

from pi_lsp.actions import (
    blame,
    changes,
    check,
    compare,
    context,
    doctor,
    extract,
    family,
    outline,
    result,
    show,
    stats,
)
from pi_lsp.actions.report import summaries_of
from pi_lsp.core.address import find_entry
from pi_lsp.core.paths import file_name
from pi_lsp.core.session import Session
from pi_lsp.errors import UsageError
from pi_lsp.store.store import Store
from pi_lsp.views import words
from pi_lsp.views.page import Heading, Page, Target
from pi_lsp.views.selection import Window, select
from pi_lsp.views.transcript import transcript_page

PAGE_RECORDS = 2000
"""A longer transcript opens on its newest part."""

_CONTEXT_ITEMS_IN_FULL = 500


class View(NamedTuple):
    view: str
    path: str = ""
    entry: str | None = None
    since: str | None = None
    before: str | None = None
    all: bool = False
    tail: int | None = None
    until: int | None = None
    turns: str | None = None
    what: str | None = None
    tool: str | None = None
    side: str | None = None
    line: int | None = None
    text: str | None = None

    @property
    def needs_session(self) -> bool:
        return self.view not in ("doctor", "blame") and not (self.view == "stats" and not self.path)


def settle(view: View, session: Session | None) -> View:
    """One name for one page: the dialogue around an active entry is the session's dialogue, or a part of it."""
    if view.view not in VIEWS:
        raise UsageError(f"There is no view '{view.view}'.", f"Use one of: {', '.join(VIEWS)}.")
    if view.view != "dialogue" or not view.entry or session is None:
        return view
    entry = find_entry(session, view.entry)
    view = view._replace(entry=None if session.is_active(entry) or view.all else session.address(entry))
    if view.tail or view.until or len(session.entries) <= PAGE_RECORDS:
        return view
    records = select(session, _window(view, session)).records
    position = bisect_left(records, entry.index, key=lambda shown: shown.entry.index)
    return view._replace(until=position + PAGE_RECORDS // 2) if position < len(records) - PAGE_RECORDS else view


def title(view: View, session: Session | None) -> str:
    part = view.turns or view.what or view.side or ""
    if session and not part and (entry := session.at_address(view.entry or view.since or "")):
        part = entry.id if view.view in ("entry", "context") else session.turn_name(entry)
    subject = words.short_id(session.id) if session else file_name(view.path)
    return words.file_safe("-".join(filter(None, (view.view, part, subject))))


def render(store: Store, view: View, session: Session | None) -> Page:
    if session is not None:
        return _SESSION_VIEWS[view.view](store, session, view)
    if view.view == "blame":
        return blame.blame(store, view.path, view.line, text=view.text, limit=200).page
    return (doctor.doctor(store, subagents=True) if view.view == "doctor" else stats.store_stats(store)).page


def _window(view: View, session: Session) -> Window:
    window = Window(view.view == "trace", view.all, view.since, view.before, view.tail, until=view.until)
    ranged = view.since is not None or view.before is not None
    if view.all and not ranged:
        return window
    if part := view.turns or (view.entry if view.view == "trace" and not ranged else None):
        return show.window_on_turns(session, part, window)
    return window._replace(leaf=session.branch_end(find_entry(session, view.entry))) if view.entry else window


def _transcript(store: Store, session: Session, view: View) -> Page:
    window = _window(view, session)
    selection = select(session, window._replace(tail=PAGE_RECORDS) if window.tail is None else window)
    return transcript_page(session, selection, summaries_of(store))


def _entry(store: Store, session: Session, view: View) -> Page:
    if not view.entry:
        raise UsageError("The entry view needs an entry.", "Give its id as `entry`.")
    found = find_entry(session, view.entry)
    heading = Heading(f"Entry {found.id} of {session.id}", 1, Target(session.path, session.address(found)))
    return [heading, *show.entry(store, session, view.entry).page]


def _compare(store: Store, session: Session, view: View) -> Page:
    if view.side is None:
        return compare.compare(store, session, view.entry).page
    return compare.side_page(store, compare.sides(store, session, view.entry)[view.side == "right"])


def _extract(store: Store, session: Session, view: View) -> Page:
    return extract.extract(store, session, view.what or "commands", tool=view.tool, part=view.turns, room=None).page


_SESSION_VIEWS: dict[str, Callable[[Store, Session, View], Page]] = {
    "dialogue": _transcript,
    "trace": _transcript,
    "entry": _entry,
    "context": lambda _, session, view: context.context(session, view.entry, _CONTEXT_ITEMS_IN_FULL).page,
    "outline": lambda store, session, view: outline.outline(store, session, all_branches=view.all, budget=None).page,
    "check": lambda _, session, view: check.check(session).page,
    "changes": lambda _, session, view: changes.changes(session, view.turns or view.entry).page,
    "compare": _compare,
    "stats": lambda store, session, view: stats.session_stats(store, session, view.turns).page,
    "extract": _extract,
    "family": lambda store, session, _: family.family(store, session.path, recursive=True).page,
    "workflow": lambda store, session, _: family.workflow(store, session.path).page,
    "result": lambda store, session, _: result.result(store, [session.path], limit=None).page,
}
VIEWS = (*_SESSION_VIEWS, "blame", "doctor")
