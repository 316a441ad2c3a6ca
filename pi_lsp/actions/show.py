"""A session's text: the dialogue, the trace, turns in detail, one entry."""

from pi_lsp.actions.report import Report, about, chosen_turns, problem_warnings, summaries_of
from pi_lsp.core.address import find_entry, find_turns
from pi_lsp.core.entry import Entry
from pi_lsp.core.health import find_problems
from pi_lsp.core.session import Session
from pi_lsp.core.values import Json
from pi_lsp.store.store import Store
from pi_lsp.views.cards import session_card
from pi_lsp.views.detail import Include, detail_page
from pi_lsp.views.entry import entry_page
from pi_lsp.views.page import Page, Row, plain
from pi_lsp.views.selection import Window, select
from pi_lsp.views.transcript import transcript_page

_GLANCE_CHARS = 1500


def transcript(store: Store, session: Session, window: Window) -> Report:
    selection = select(session, window)
    page = transcript_page(session, selection, summaries_of(store))
    counts = {"shown": len(selection.records), "total": selection.total}
    data = about(session) | counts | {"rows": _rows(session, page)}
    return Report(page, data, problem_warnings(find_problems(session)))


def window_on_turns(session: Session, part: str, window: Window) -> Window:
    """Narrows a window to turns, or to the turn of an entry on any branch."""
    turns = find_turns(session, part)
    last = turns[-1].entries[-1]
    leaf = session.branch_end(last)
    branch = session.path_to(leaf)
    following = (session.address(entry) for entry in branch[branch.index(last) + 1 :] if session.opener(entry) is entry)
    return window._replace(
        since=session.address(session.opener(turns[0].first)), before=next(following, None), leaf=leaf
    )


def entry(store: Store, session: Session, name: str) -> Report:
    """The data is the record itself."""
    found = find_entry(session, name)
    return Report(entry_page(session, found, summaries_of(store)), session.record(found))


def glance(store: Store, session: Session, at: Entry | None) -> Page:
    """An entry, or without one the session, at the size of a hover."""
    return entry_page(session, at, summaries_of(store), _GLANCE_CHARS) if at else session_card(session)


def detail(store: Store, session: Session, part: str | None, include: Include, all_branches: bool = False) -> Report:
    page = detail_page(session, chosen_turns(session, part, all_branches), summaries_of(store), include)
    return Report(page, about(session) | {"rows": _rows(session, page)})


def _rows(session: Session, page: Page) -> list[Json]:
    return [
        {
            "turn": session.turn_name(found),
            "entry": found.id,
            "kind": row.kind,
            "text": plain(row.body),
            "note": row.note,
        }
        for row in page
        if isinstance(row, Row) and (found := session.at_address(row.target.entry))
    ]
