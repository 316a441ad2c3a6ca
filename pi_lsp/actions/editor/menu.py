"""What can be done at an entry: the common things first, and nothing that cannot work there."""

from collections.abc import Iterator
from typing import NamedTuple

from pi_lsp.actions.editor.navigate import launches_something
from pi_lsp.actions.editor.view_requests import ViewRequest
from pi_lsp.core.entry import Entry
from pi_lsp.core.fork import end_of_batch, last_safe_entry, obstacles
from pi_lsp.core.session import Session
from pi_lsp.core.turns import Turn, range_name
from pi_lsp.core.values import Json
from pi_lsp.history.edits import edits_in
from pi_lsp.views.document import OtherPart


class Choice(NamedTuple):
    title: str
    command: str
    """`view`, `fork`, `open` or `copyReference`."""
    arguments: Json


def menu(session: Session, ends: list[int], inside: str = "") -> list[Choice]:
    """`ends` are the entry indexes at a selection's ends, none on the header. `inside` is the view it is in."""
    known = [session.entries[index] for index in sorted(ends) if index < len(session.entries)]
    choices = _at_entry(session, known[0], known[-1], inside) if known else _at_header(session)
    return [choice for choice in choices if not _leads_to_the_same_view(choice, inside)]


def turn_lenses(session: Session, turn: Turn, inside: str = "") -> Iterator[Choice]:
    if inside != "trace":
        yield view_choice(f"Trace of {turn.name}", "trace", entry=session.ref(turn.first).address)
    yield _fork("Fork after this turn", session, turn.entries[-1])


def other_part(request: ViewRequest, part: OtherPart) -> Choice:
    title = "Show the earlier part" if part.until else "Show the newest part"
    return Choice(title, "view", request.changed(until=part.until).fields)


def view_choice(title: str, view: str, **arguments: str) -> Choice:
    return Choice(title, "view", {"view": view, **arguments})


def _fork(title: str, session: Session, entry: Entry, **arguments: bool) -> Choice:
    return Choice(title, "fork", {"entry": session.ref(entry).address, **arguments})


def _leads_to_the_same_view(choice: Choice, inside: str) -> bool:
    return choice.arguments.get("view") == inside != "context" and "since" not in choice.arguments


def _at_header(session: Session) -> Iterator[Choice]:
    yield view_choice("Show dialogue", "dialogue")
    yield view_choice("Show trace of the whole session", "trace")
    yield view_choice("Show cost", "stats")
    yield view_choice("Show family", "family")
    if session.head.parent_session:
        yield view_choice("Compare with the parent session", "compare")
    yield Choice("Copy reference", "copyReference", {})


def _at_entry(session: Session, entry: Entry, last: Entry, inside: str) -> Iterator[Choice]:
    address, selected = session.ref(entry).address, _selected(session, entry, last)
    yield view_choice("Show dialogue", "dialogue", entry=address)
    if selected:
        yield view_choice("Show trace of the selection", "trace", **_range_of(session, selected))
    else:
        yield view_choice(f"Show trace of {session.turn_name(entry)}", "trace", entry=address)
    yield view_choice("Show entry", "entry", entry=address)
    yield from _forks(session, entry)
    yield view_choice("Show context here", "context", entry=address)
    yield from _where_they_apply(session, entry, selected)
    if inside:
        yield Choice("Go to the raw record", "open", {"entry": address})
    yield Choice("Copy reference", "copyReference", {"part": _part(session, selected or [entry])})


def _selected(session: Session, first: Entry, last: Entry) -> list[Entry]:
    """A selection may span branches; it means the one that it ends on."""
    return [entry for entry in session.path_to(last) if entry.index >= first.index] if first is not last else []


def _range_of(session: Session, selected: list[Entry]) -> dict[str, str]:
    last = selected[-1]
    ends = {"since": selected[0]}
    branch = session.path_to(session.branch_end(last))
    if following := branch[branch.index(last) + 1 :]:
        ends["before"] = following[0]
    if not session.is_active(last):
        ends["entry"] = last  # which names the branch
    return {key: session.ref(entry).address for key, entry in ends.items()}


def _part(session: Session, entries: list[Entry]) -> str:
    if not session.is_active(entries[-1]):
        return session.ref(entries[-1]).address
    return range_name(session.turn_name(entries[0]), session.turn_name(entries[-1]))


def _forks(session: Session, entry: Entry) -> Iterator[Choice]:
    found = obstacles(session, entry)
    if not found:
        yield _fork("Fork here", session, entry)
    elif after := end_of_batch(session, entry):
        yield _fork("Fork here, after the results of these calls", session, after)
    else:
        if safe := last_safe_entry(session, entry):
            yield _fork(f"Fork at the nearest safe entry (line {safe.line})", session, safe)
        if all(obstacle.waivable for obstacle in found):
            yield _fork(f"Fork anyway, despite line {found[0].problem.line}", session, entry, anyway=True)
    reply = session.pairing.caller(entry) or entry
    failed = entry.failed or any(result.failed for result in session.pairing.results(reply))
    if failed and (before := last_safe_entry(session, session.parent(reply))):
        yield _fork("Fork before this failure, to retry", session, before)


def _where_they_apply(session: Session, entry: Entry, selected: list[Entry]) -> Iterator[Choice]:
    if any(edits_in(session, selected or session.turn_of(entry).entries)):
        part = _part(session, selected or [entry])
        yield view_choice(f"Show changes of {part if session.is_active(entry) else 'this turn'}", "changes", turns=part)
    if not session.is_active(entry):
        yield view_choice("Compare with the active branch", "compare", entry=session.ref(entry).address)
    if launches_something(session, entry):
        yield view_choice("Show family", "family")
