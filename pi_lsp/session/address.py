"""Finds the entry, the turns or the stretches of a turn that a person named."""

from pi_lsp.base.patterns import lazy_regex
from pi_lsp.errors import AmbiguousError, NotFoundError, PiLspError
from pi_lsp.session.entry import Entry
from pi_lsp.session.session import Session
from pi_lsp.session.turns import Turn, range_name, turn_name

_TURNS = lazy_regex(r"[Tt]?([0-9]{1,7})(?:\s*[-–]\s*[Tt]?([0-9]{1,7}))?")
_STRETCHES = lazy_regex(r"[Tt]?([0-9]{1,7})\.([0-9]{1,7})(?:\s*[-–]\s*(?:[Tt]?([0-9]{1,7})\.)?([0-9]{1,7}))?")
_CANDIDATES_SHOWN = 10


def find_entry(session: Session, name: str) -> Entry:
    """Find an entry by its id or a unique prefix. A turn name, such as T013, stands for the turn's last entry."""
    if has_turn_prefix(name) and not session.get(name):
        return find_turns(session, name)[-1].entries[-1]
    if (exact := session.at_address(name)) and session.ref(exact).address == name:
        return exact
    matches = [entry for entry in session.entries if entry.id.startswith(name)] if name else []
    matches = [entry for entry in matches if entry.id == name] or matches
    if len(matches) == 1:
        return matches[0]
    if not matches:
        raise _not_found_error(session, name)
    if len({entry.id for entry in matches}) == 1:
        places = " and ".join(f"line {entry.line}" for entry in matches[:_CANDIDATES_SHOWN])
        advice = f"Add the line, as in {session.ref(matches[0]).address}."
        raise AmbiguousError(f"The id {matches[0].id} is a duplicate, used on {places}.", advice)
    listed = ", ".join(f"{session.ref(entry).address} (line {entry.line})" for entry in matches[:_CANDIDATES_SHOWN])
    raise AmbiguousError(f"'{name}' is ambiguous: {len(matches)} ids start with it: {listed}.", "Give more of the id.")


def find_start(session: Session, name: str) -> Entry:
    """Find an entry as `find_entry` does, except that a turn name stands for the turn's first entry."""
    entry = find_entry(session, name)
    return entry if session.ref(entry).address.startswith(name) else find_turns(session, name)[0].first


def find_turns(session: Session, name: str, *, around_an_entry: bool = False) -> list[Turn]:
    """Find `T013`, `13`, `T013-T015` or `T013.4` on the active branch, or the turn of an entry on any branch.

    With `around_an_entry`, an entry of a long turn stands for only the stretch that holds it.
    """
    name = name.strip()
    if not session.get(name) and (stretches := _STRETCHES.fullmatch(name)):
        return _find_stretches(session, *stretches.groups())
    match = None if session.get(name) else _TURNS.fullmatch(name)
    if name.startswith("~"):
        raise NotFoundError(
            f"{name} lies on an abandoned branch, where numbers repeat.",
            "Give its entry id, which the outline with all branches shows.",
        )
    turns = session.active_turns
    could_be_id = match and name.isdigit() and len(name) > 3 and int(name) >= len(turns)
    if not match or (could_be_id and any(entry.id.startswith(name) for entry in session.entries)):
        entry = find_entry(session, name)
        turn = session.turn_of(entry)
        if around_an_entry and turn.active and turn.is_long:
            return [turn.stretch_with(entry)]
        return [turn]
    first, last = int(match[1]), int(match[2] or match[1])
    if first > last:
        raise PiLspError(f"The range {name} is reversed.", f"Use {turn_name(last)}-{turn_name(first)}.")
    if last >= len(turns):
        known = f"Its turns are T000-{turns[-1].name}; choose among those." if turns else "It has no turns yet."
        raise NotFoundError(f"{turn_name(last)} is out of range for session {session.id}.", known)
    return turns[first : last + 1]


def _find_stretches(session: Session, number: str, first: str, last_turn: str | None, last: str | None) -> list[Turn]:
    (turn,) = find_turns(session, f"T{number}")
    stretches = turn.stretches()
    known = f"Choose among {range_name(stretches[0].name, stretches[-1].name)}."
    if last_turn and int(last_turn) != turn.number:
        raise PiLspError("A range of stretches lies within one turn.", known)
    start, end = int(first), int(last or first)
    for wanted in (start, end):
        if not 1 <= wanted <= len(stretches):
            raise NotFoundError(f"{turn.name} has no stretch {wanted}.", known)
    if start > end:
        raise PiLspError("The range of stretches is reversed.", f"Use {turn.name}.{end}-{turn.name}.{start}.")
    return stretches[start - 1 : end]


def chosen_turns(session: Session, name: str, *, all_branches: bool = False) -> list[Turn]:
    """Return the named turns, or all turns if the name is empty."""
    if name:
        return find_turns(session, name)
    return session.turns if all_branches else session.active_turns


def is_turn_range(name: str) -> bool:
    return bool(_TURNS.fullmatch(name) or _STRETCHES.fullmatch(name))


def has_turn_prefix(name: str) -> bool:
    """Test for `T013`, `T013-T015` or `T013.4`. A bare `13` does not count, because it could start an id."""
    return name[:1] in ("T", "t") and is_turn_range(name)


def _not_found_error(session: Session, name: str) -> PiLspError:
    for problem in session.line_problems:
        if name and problem.lost_id.startswith(name):
            return NotFoundError(f"Entry {problem.lost_id} is damaged: {problem}.", "Choose an entry before it.")
    known = f", or a turn from T000 to {session.active_turns[-1].name}" if session.entries else ""
    return NotFoundError(f"Session {session.id} has no entry '{name}'.", f"Give an id from its outline{known}.")
