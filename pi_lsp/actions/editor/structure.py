"""A session as an editor's outline: turns, their steps, and abandoned branches."""

from collections.abc import Sequence
from enum import Enum, auto
from operator import attrgetter
from typing import NamedTuple

from pi_lsp.core.entry import TURN_OPENERS, Entry, Kind
from pi_lsp.core.session import Session
from pi_lsp.core.turns import Turn
from pi_lsp.family.titles import session_title
from pi_lsp.store.store import Store
from pi_lsp.views import labels, words
from pi_lsp.views.sessions import TITLE_CHARS
from pi_lsp.views.tools import Summaries

STEPS_LISTED = 4000
"""Editors crawl on more. Older entries are listed only if they failed or carry a label."""

_NAME_CHARS = 80
_HINT_CHARS = 70


class Role(Enum):
    TURN = auto()
    FAILED_TURN = auto()
    COMPACTION = auto()
    BRANCH = auto()
    FAILURE = auto()
    LABEL = auto()
    CALL = auto()
    STEP = auto()


class Node(NamedTuple):
    name: str
    detail: str
    role: Role
    first: Entry
    last: Entry
    children: Sequence["Node"] = ()


def structure(session: Session, summaries: Summaries) -> list[Node]:
    nodes = []
    new_days = _new_days(session)
    for run in _runs(session):
        turns = [_turn(session, turn, summaries, new_days.get(turn.first, "")) for turn in run]
        if len(run) == 1:
            nodes += turns
        else:
            name = f"~ abandoned, {len(run)} turns: {labels.turn_gist(session, run[0], _NAME_CHARS)}"
            ends = _ends([end for turn in turns for end in (turn.first, turn.last)])
            nodes.append(Node(name, "", Role.BRANCH, *ends, turns))
    return nodes


def hint(session: Session, entry: Entry, summaries: Summaries) -> str:
    turn, text = session.turn_of(entry), labels.describe(session, entry, summaries, _HINT_CHARS)
    if turn.first is entry:
        return f"{turn.name} {text}"
    return text if turn.active else f"~ {text}"


def header_hint(store: Store, session: Session) -> str:
    return f"session: {words.gist(session_title(store, session), TITLE_CHARS)}"


def _new_days(session: Session) -> dict[Entry, str]:
    """For the first entry of each turn that starts another day, that day."""
    marks = labels.day_marks(labels.day_before(session), (labels.turn_day(session, turn) for turn in session.turns))
    return {turn.first: mark for turn, mark in zip(session.turns, marks, strict=True) if mark}


def _runs(session: Session) -> list[list[Turn]]:
    """Each active turn alone; abandoned turns together while one follows from the other."""
    runs: list[list[Turn]] = []
    for turn in session.turns:
        previous = runs[-1][-1] if runs else None
        if previous and not previous.active and session.parent(turn.first) is previous.entries[-1]:
            runs[-1].append(turn)
        else:
            runs.append([turn])
    return runs


def _turn(session: Session, turn: Turn, summaries: Summaries, new_day: str) -> Node:
    oldest_listed = len(session.entries) - STEPS_LISTED
    steps = turn.entries[1:] if turn.first.kind in TURN_OPENERS else turn.entries
    listed = [entry for entry in steps if entry.index >= oldest_listed or entry.failed or entry in session.labels]
    unlisted = len(steps) - len(listed)
    detail = words.joined(
        labels.turn_marks(session, turn),
        labels.turn_time(session, turn),
        labels.turn_tools(turn),
        unlisted and f"{words.count(unlisted, 'step')} only in the trace",
    )
    # In the name, because a narrow outline cuts the detail off.
    name = words.spaced(turn.name, new_day and f"[{new_day}]", labels.turn_gist(session, turn, _NAME_CHARS))
    children = [_step(session, entry, summaries) for entry in listed]
    return Node(name, detail, _role_of_turn(turn), *_ends(turn.entries), children)


def _role_of_turn(turn: Turn) -> Role:
    if turn.first.kind is Kind.COMPACTION:
        return Role.COMPACTION
    return Role.FAILED_TURN if any(entry.failed for entry in turn.entries) else Role.TURN


def _step(session: Session, entry: Entry, summaries: Summaries) -> Node:
    name, role = labels.describe(session, entry, summaries, _NAME_CHARS), Role.CALL if entry.calls else Role.STEP
    if label := session.labels.get(entry):
        name, role = f"⚑ {words.gist(label, 30)} · {name}", Role.LABEL
    return Node(name, "", Role.FAILURE if entry.failed else role, entry, entry)


def _ends(entries: list[Entry]) -> tuple[Entry, Entry]:
    return min(entries, key=attrgetter("index")), max(entries, key=attrgetter("index"))
