"""A session as an editor's outline: turns, their steps, and abandoned branches."""

from collections.abc import Sequence
from typing import NamedTuple

from pi_lsp.core.entry import TURN_OPENERS, Entry, Kind
from pi_lsp.core.session import Session
from pi_lsp.core.turns import Turn
from pi_lsp.views import labels, words
from pi_lsp.views.tools import Summaries

STEPS_LISTED = 4000
"""Editors crawl on more. Older entries are listed only if they failed or carry a label."""

_NAME_CHARS = 80


class Node(NamedTuple):
    name: str
    detail: str
    role: str
    """`turn`, `failed turn`, `compaction`, `branch`, `failure`, `label`, `call` or `step`."""
    first: Entry
    last: Entry
    children: Sequence["Node"] = ()


def structure(session: Session, summaries: Summaries) -> list[Node]:
    nodes = []
    for run in _runs(session):
        turns = [_turn(session, turn, summaries) for turn in run]
        if len(run) == 1:
            nodes += turns
        else:
            name = f"~ abandoned, {len(run)} turns: {labels.turn_gist(session, run[0], _NAME_CHARS)}"
            nodes.append(Node(name, "", "branch", *_ends([end for t in turns for end in (t.first, t.last)]), turns))
    return nodes


def _runs(session: Session) -> list[list[Turn]]:
    """Each active turn alone; abandoned turns together while one follows from the other."""
    runs: list[list[Turn]] = []
    for turn in session.turns:
        if (
            runs
            and not turn.active
            and not runs[-1][-1].active
            and session.parent(turn.first) is runs[-1][-1].entries[-1]
        ):
            runs[-1].append(turn)
        else:
            runs.append([turn])
    return runs


def _turn(session: Session, turn: Turn, summaries: Summaries) -> Node:
    oldest_listed = len(session.entries) - STEPS_LISTED
    steps = turn.entries[1:] if turn.first.kind in TURN_OPENERS else turn.entries
    listed = [e for e in steps if e.index >= oldest_listed or e.failed or e in session.labels]
    unlisted = len(steps) - len(listed)
    detail = words.joined(
        labels.turn_marks(session, turn),
        labels.turn_time(session, turn),
        labels.turn_tools(turn),
        unlisted and f"{words.count(unlisted, 'step')} only in the trace",
    )
    failed = any(entry.failed for entry in turn.entries)
    name = f"{turn.name} {labels.turn_gist(session, turn, _NAME_CHARS)}"
    role = "compaction" if turn.first.kind is Kind.COMPACTION else "failed turn" if failed else "turn"
    return Node(name, detail, role, *_ends(turn.entries), [_step(session, entry, summaries) for entry in listed])


def _step(session: Session, entry: Entry, summaries: Summaries) -> Node:
    label = session.labels.get(entry)
    name = (
        f"{f'⚑ {words.gist(label, 30)} · ' if label else ''}{labels.describe(session, entry, summaries, _NAME_CHARS)}"
    )
    role = "failure" if entry.failed else "label" if label else "call" if entry.calls else "step"
    return Node(name, "", role, entry, entry)


def _ends(entries: list[Entry]) -> tuple[Entry, Entry]:
    return min(entries, key=lambda entry: entry.index), max(entries, key=lambda entry: entry.index)


def hint(session: Session, entry: Entry, summaries: Summaries) -> str:
    turn = session.turn_of(entry)
    start = f"{turn.name} " if turn.first is entry else "" if turn.active else "~ "
    return start + labels.describe(session, entry, summaries, 70)
