"""Offers a page's period and project as buttons, which show the same view again in place."""

from pi_lsp.document import choices
from pi_lsp.document.blocks import Box, Line, Role, Span, Strong, line
from pi_lsp.operation.filters import FilterParams
from pi_lsp.store import Store
from pi_lsp.store.filters import whole_project

_PERIODS = {"Today": "today", "7 days": "7d", "30 days": "30d", "All time": ""}


def filter_buttons(store: Store, params: FilterParams, view: str, **arguments: str | bool) -> Box:
    since, until, cwd = params.since, params.until, params.cwd
    arguments |= {"inPlace": True, "agent": params.agent, "branch": params.branch}
    kept = {name: value for name, value in arguments.items() if value}
    periods: list[Span] = [
        Strong(name) if (start, "") == (since, until) else choices.view(name, view, "", since=start, cwd=cwd, **kept)
        for name, start in _PERIODS.items()
    ]
    name, folder = ("All projects", "") if cwd else ("This project", whole_project(store.folders[0]))
    scope = choices.view(name, view, folder, since=since, until=until, cwd=folder, **kept)
    return Box(Role.BUTTONS, [Line(periods), line(scope)])
