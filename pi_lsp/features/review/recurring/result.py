"""Runs `review --recurring`, and gives its result as text, a page, notes for AGENTS.md or JSON."""

from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from pi_lsp.audience import worded
from pi_lsp.base.values import Json
from pi_lsp.document import words
from pi_lsp.document.blocks import Block, Box, Document, Faint, Role, line
from pi_lsp.features.review.recurring.groups import groups_of, trend_of
from pi_lsp.features.review.recurring.view import GroupView, note_on
from pi_lsp.operation import filters
from pi_lsp.operation.caller import Caller
from pi_lsp.operation.fields import fix_fields, spot_fields, time_or_null
from pi_lsp.operation.filter_buttons import FilterButtons
from pi_lsp.search.incidents.history import history_of
from pi_lsp.search.incidents.incident import Occurrence
from pi_lsp.search.index import read_index
from pi_lsp.store import Store

_MORE_GROUPS = 30
_WHAT_COUNTS = "Tokens and time are those of the failed calls alone. Failing tests and builds are left out."


class Recurring(NamedTuple):
    """The result of `review --recurring`. `shown` has the first of the `total` groups."""

    store: Store
    params: filters.FilterParams
    shown: list[GroupView]
    total: int
    sessions: int
    skipped_note: str
    for_page: bool

    def document(self) -> Document:
        blocks: list[Block] = list(self._remarks())
        if self.for_page:
            buttons = FilterButtons(self.store, self.params, {"view": "review", "recurring": True})
            blocks = [Box(Role.BUTTONS, buttons.lines()), *blocks, *map(GroupView.card, self.shown, self.notes())]
            if self.total > len(self.shown):
                blocks.append(line(buttons.button("Show more", limit=len(self.shown) + _MORE_GROUPS)))
        elif self.shown:
            advice = worded(terminal="Add --notes to print them as notes for AGENTS.md.", editor="")
            blocks += [*map(GroupView.text, self.shown), *([line(""), line(Faint(advice))] if advice else [])]
        scope = words.spaced(words.count(self.sessions, "session"), filters.describe_filters(self.params))
        return Document(blocks, f"Recurring errors in {scope}")

    def data(self) -> Json:
        return {
            "groups": list(map(_group_data, self.shown)),
            "truncated": self.total > len(self.shown),
            "sessionsRead": self.sessions,
            "note": self.skipped_note or None,
        }

    def notes(self) -> list[str]:
        """Return each group as an item of a Markdown list. A note is meant for a repository, so it is masked."""
        from pi_lsp.masking.answers import MaskedText, Origins  # a list on the user's own screen does without these
        from pi_lsp.render.markdown import Markdown
        from pi_lsp.render.text import to_text

        notes = Document([note_on(view.group) for view in self.shown])
        masked = MaskedText(to_text(notes), Origins(self.store, document=notes)).masked(notes)
        return [Markdown(Document([note])).text for note in masked.blocks]

    def _remarks(self) -> Iterator[Block]:
        if not self.sessions:
            yield line(filters.no_session_message(self.params))
        elif not self.shown:
            yield line("No error came up in more than one session, apart from failing tests and builds.")
        elif self.total > len(self.shown):
            yield line(Faint(f"The {len(self.shown):,} most widespread of {self.total:,}. {_WHAT_COUNTS}"))
        else:
            yield line(Faint(_WHAT_COUNTS))
        if self.skipped_note:
            yield line(self.skipped_note)


class Notes(NamedTuple):
    """The result of `review --recurring --notes`."""

    notes: list[str]

    def document(self) -> Document:
        return Document([line(note.rstrip("\n")) for note in self.notes])

    def data(self) -> Json:
        return {"notes": self.notes}


def review_recurring(
    caller: Caller, params: filters.FilterParams, limit: int, *, as_notes: bool, for_page: bool
) -> Recurring | Notes:
    def report(share: float) -> None:
        caller.progress(f"Reading the logs that are not indexed yet: {share:.0%}")

    store = caller.store
    listing = store.listing()
    selection = filters.filters_in(store, params)
    files = filters.conversations_to_search(store, listing, "", selection)
    with read_index(store.cache_dir) as index:
        occurrences = history_of(store, listing, index, files, report=report).occurrences
        caller.unindexed_bytes = index.backlog(files)
    caller.warnings += listing.warnings()
    groups = groups_of([one for one in occurrences if selection.covers(one.card, one.incident.time)])
    sessions = selection.shown(selection.sessions(listing))
    project_of = cache(listing.project_of)
    shown = [GroupView(group, trend_of(group, sessions, project_of), listing) for group in groups[:limit]]
    skipped_note = filters.note_on_thin_answer(listing, params, len(groups))
    recurring = Recurring(store, params, shown, len(groups), len(sessions), skipped_note, for_page)
    if as_notes and not shown:
        caller.warnings.append("No error came up in more than one session, so there are no notes.")
    return Notes(recurring.notes()) if as_notes else recurring


def _group_data(view: GroupView) -> Json:
    group = view.group
    example, error = group.example
    return {
        "summary": group.summary,
        "example": error,
        "call": example.incident.call,
        "path": example.card.path,
        "entry": example.incident.spot.address,
        "sessions": len(group.sessions),
        "count": len(group.occurrences),
        "tokens": group.tokens,
        "seconds": round(group.seconds, 1),
        "first": time_or_null(min(group.times, default=None)),
        "last": time_or_null(max(group.times, default=None)),
        "sessionsSince": view.trend.sessions_since,
        "stillHappens": not view.trend.seems_over,
        "fix": fix_fields(example.card, example.incident.fix),
        "places": list(map(_place_data, group.occurrences)),
    }


def _place_data(occurrence: Occurrence) -> Json:
    card, incident = occurrence
    return {"session": card.id, "path": card.path, **spot_fields(incident.spot), "time": time_or_null(incident.time)}
