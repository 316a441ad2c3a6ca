"""Offers a page's period and project as buttons, which show the same view again in place."""

from typing import NamedTuple

from pi_lsp.base.values import Json
from pi_lsp.document.blocks import Choice, Line, Span, Strong, line
from pi_lsp.operation.filters import FilterParams
from pi_lsp.store import Store
from pi_lsp.store.filters import whole_project

_PERIODS = {"Today": "today", "7 days": "7d", "30 days": "30d", "All time": ""}
_FILTERS = ("since", "until", "cwd", "agent", "branch")


class FilterButtons(NamedTuple):
    """The buttons of one page. `arguments` are those of the view, with its name, apart from the filters."""

    store: Store
    filters: FilterParams
    arguments: Json

    def lines(self) -> list[Line]:
        periods = [self.button(name, since=start, until="") for name, start in _PERIODS.items()]
        if self.filters.cwd:
            return [Line(periods), line(self.button("All projects", cwd=""))]
        project = whole_project(self.store.folders[0])
        return [Line(periods), line(self.button("This project", project, cwd=project))]

    def button(self, name: str, hint: str = "", **changes: str | int) -> Span:
        """Return a button for this page with some arguments changed, or only its name if that changes nothing."""
        current = self.arguments | {field: getattr(self.filters, field) for field in _FILTERS}
        if current | changes == current:
            return Strong(name)
        given = {field: value for field, value in (current | changes).items() if value}
        return Choice(name, "view", {"inPlace": True, **given}, hint)
