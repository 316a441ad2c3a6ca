"""The rows of an editor's pickers."""

from typing import NamedTuple

from pi_lsp.actions import find, search
from pi_lsp.actions.caller import Caller
from pi_lsp.actions.export import FORMATS
from pi_lsp.core.reference import EntryRef
from pi_lsp.core.session import Session
from pi_lsp.core.values import Json
from pi_lsp.render.redact import can_redact
from pi_lsp.store.roots import SUBAGENT
from pi_lsp.views import labels, words
from pi_lsp.views.extracts import EXTRACTORS

_SESSIONS = 200
_LABEL_CHARS = 80


class Row(NamedTuple):
    label: str
    detail: str
    target: EntryRef
    line: int | None = None


class Rows(NamedTuple):
    rows: list[Row]
    truncated: bool
    partial: str = ""


def session_rows(caller: Caller, query: str) -> Rows:
    sessions = find.run(caller, find.Given(query, limit=_SESSIONS))
    rows = []
    for card, _, title, source in sessions.found:
        when, size = words.local_time(card.last_active), words.byte_size(card.size)
        detail = words.joined(when, card.cwd, size, words.short_id(card.id), source == SUBAGENT and SUBAGENT)
        rows.append(Row(words.gist(title, _LABEL_CHARS), words.one_line(detail), EntryRef(card.path)))
    return Rows(rows, sessions.truncated)


def hit_rows(caller: Caller, given: search.Given) -> Rows:
    hits = search.run(caller, given)
    rows = []
    for hit in hits.found.hits:
        copies = ", ".join(words.short_id(card.id) for card in hit.copies)
        whose = words.joined(hits.titles[hit.card], words.short_id(hit.card.id), copies and f"also in {copies}")
        detail = words.joined(hit.turn, search.kind_of_hit(hit), whose)
        rows.append(Row(words.one_line(hit.snippet), words.one_line(detail), hit.ref, hit.line))
    return Rows(rows, hits.truncated, hits.partial)


def turn_rows(session: Session) -> list[Row]:
    """Newest first, each for its last entry."""
    rows = []
    for turn in reversed(session.turns):
        label = f"{turn.name} {labels.turn_gist(session, turn, _LABEL_CHARS)}"
        detail = words.joined(labels.turn_marks(session, turn), labels.turn_tools(turn))
        rows.append(Row(label, detail, session.ref(turn.entries[-1])))
    return rows


def choices() -> Json:
    exports: list[Json] = [{"label": form, "format": form} for form in FORMATS]
    if can_redact():
        exports.append({"label": "full, with credentials masked", "format": "full", "redact": True})
    return {"export": exports, "extract": [{"label": what} for what in EXTRACTORS]}
