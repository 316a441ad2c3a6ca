"""What can be done at an entry: the common things first, and nothing that cannot work there."""

from collections.abc import Iterator
from typing import NamedTuple

from pi_lsp.actions.changes import successful_writes
from pi_lsp.actions.navigate import launches_something
from pi_lsp.actions.views import View
from pi_lsp.core.entry import Entry
from pi_lsp.core.fork import end_of_batch, last_safe_entry, obstacles
from pi_lsp.core.session import Session
from pi_lsp.core.turns import range_name
from pi_lsp.core.values import Json


class Choice(NamedTuple):
    title: str
    command: str
    """`view`, `fork`, `open` or `copyReference`."""
    arguments: Json


def menu(session: Session, ends: list[int], inside: str = "") -> list[Choice]:
    """`ends` are the entry indexes at a selection's ends, none on the header. `inside` is the view it is in."""
    known = [session.entries[index] for index in sorted(ends) if index < len(session.entries)]
    choices = _at_entry(session, known[0], known[-1], inside) if known else _at_header(session)
    return [c for c in choices if c.arguments.get("view") != inside or "since" in c.arguments or inside == "context"]


def other_part(view: View, until: int) -> Choice:
    fields = {
        key: value for key, value in view._replace(until=until or None)._asdict().items() if value and key != "path"
    }
    return Choice("Show the earlier part" if until else "Show the newest part", "view", fields)


def _view(title: str, view: str, **arguments: object) -> Choice:
    return Choice(title, "view", {"view": view, **arguments})


def _at_header(session: Session) -> Iterator[Choice]:
    yield _view("Show dialogue", "dialogue")
    yield _view("Show trace of the whole session", "trace")
    yield _view("Show cost", "stats")
    yield _view("Show family", "family")
    if session.head.parent_session:
        yield _view("Compare with the parent session", "compare")
    yield Choice("Copy reference", "copyReference", {})


def _at_entry(session: Session, entry: Entry, last: Entry, inside: str) -> Iterator[Choice]:
    turn, selected = session.turn_name(entry), _selected(session, entry, last)
    yield _view("Show dialogue", "dialogue", entry=session.address(entry))
    if selected:
        branch = session.path_to(session.branch_end(last))
        following = {"before": session.address(after[0])} if (after := branch[branch.index(last) + 1 :]) else {}
        branch_of = {} if session.is_active(last) else {"entry": session.address(last)}
        yield _view(
            "Show trace of the selection", "trace", since=session.address(selected[0]), **following, **branch_of
        )
    else:
        yield _view(f"Show trace of {turn}", "trace", entry=session.address(entry))
    yield _view("Show entry", "entry", entry=session.address(entry))
    yield from _forks(session, entry)
    yield _view("Show context here", "context", entry=session.address(entry))
    yield from _where_they_apply(session, entry, selected)
    if inside:
        yield Choice("Go to the raw record", "open", {"entry": session.address(entry)})
    yield Choice("Copy reference", "copyReference", {"part": _part(session, entry, selected)})


def _selected(session: Session, first: Entry, last: Entry) -> list[Entry]:
    """A selection may span branches; it means the one that it ends on."""
    return [entry for entry in session.path_to(last) if entry.index >= first.index] if first is not last else []


def _part(session: Session, entry: Entry, selected: list[Entry]) -> str:
    first, last = (selected[0], selected[-1]) if selected else (entry, entry)
    if not session.is_active(last):
        return session.address(last)
    return range_name(session.turn_name(first), session.turn_name(last))


def _forks(session: Session, entry: Entry) -> Iterator[Choice]:
    found = obstacles(session, entry)
    if not found:
        yield Choice("Fork here", "fork", {"entry": session.address(entry)})
    elif after := end_of_batch(session, entry):
        yield Choice("Fork here, after the results of these calls", "fork", {"entry": session.address(after)})
    else:
        if safe := last_safe_entry(session, entry):
            yield Choice(f"Fork at the nearest safe entry (line {safe.line})", "fork", {"entry": session.address(safe)})
        if all(obstacle.waivable for obstacle in found):
            yield Choice(
                f"Fork anyway, despite line {found[0].problem.line}",
                "fork",
                {"entry": session.address(entry), "anyway": True},
            )
    reply = session.pairing.caller(entry) or entry
    failed = entry.failed or any(result.failed for result in session.pairing.results(reply))
    if failed and (before := last_safe_entry(session, session.parent(reply))):
        yield Choice("Fork before this failure, to retry", "fork", {"entry": session.address(before)})


def _where_they_apply(session: Session, entry: Entry, selected: list[Entry]) -> Iterator[Choice]:
    entries = selected or session.turn_of(entry).entries
    if any(successful_writes(session, entries)):
        part = _part(session, entry, selected)
        yield _view(f"Show changes of {part if session.is_active(entry) else 'this turn'}", "changes", turns=part)
    if not session.is_active(entry):
        yield _view("Compare with the active branch", "compare", entry=session.address(entry))
    if launches_something(session, entry):
        yield _view("Show family", "family")
