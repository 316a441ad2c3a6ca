"""Reading a session a little at a time: outline, then expand, then detail."""

from pi_lsp.actions.report import Report, about, chosen_turns, place, problem_warnings, problems_data, summaries_of
from pi_lsp.core.health import find_problems
from pi_lsp.core.session import Session
from pi_lsp.core.turns import Turn
from pi_lsp.core.values import Json
from pi_lsp.store.store import Store
from pi_lsp.views import labels
from pi_lsp.views.outline import DEFAULT_BUDGET, entries_page, entry_line, turns_page
from pi_lsp.views.page import Heading, Page, Target


def outline(
    store: Store,
    session: Session,
    part: str | None = None,
    *,
    granularity: str = "turn",
    all_branches: bool = False,
    budget: int | None = DEFAULT_BUDGET,
    page_only: bool = False,
) -> Report:
    """The page keeps to the budget; the data is never cut, so `page_only` spares reading every prompt."""
    turns, problems = chosen_turns(session, part, all_branches), find_problems(session)
    listed = [] if page_only else turns
    data = about(session) | {"name": session.name or None, "turns": [_turn_data(session, turn) for turn in listed]}
    if granularity == "entry":
        page = entries_page(session, turns, len(problems), budget, summaries_of(store))
        data["entries"] = [place(session, e) | {"kind": e.kind.value} for turn in listed for e in turn.entries]
    else:
        page = turns_page(session, turns, len(problems), budget)
    return Report(page, data | {"problems": problems_data(problems)}, problem_warnings(problems))


def expand(store: Store, session: Session, part: str) -> Report:
    summaries = summaries_of(store)
    page: Page = []
    entries = []
    for turn in chosen_turns(session, part):
        page.append(Heading(f"{turn.name} of {session.id}", 1, Target(session.path, turn.first.id)))
        for number, entry in enumerate(turn.entries):
            page.append(entry_line(session, entry, f"#{number}", summaries, 100))
            summary = labels.describe(session, entry, summaries, 100)
            entries.append(place(session, entry) | {"index": number, "kind": entry.kind.value, "summary": summary})
    return Report(page, about(session) | {"entries": entries})


def _turn_data(session: Session, turn: Turn) -> Json:
    return place(session, turn.first) | {"prompt": labels.prompt_of(session, turn), "last": turn.entries[-1].id}
