"""The `show` command, as in pi-snap. Its arguments select a list, a dialogue, numbered records, an entry or a fork."""

from typing import Annotated, NamedTuple

from pi_lsp.errors import NotFoundError, UsageError
from pi_lsp.features.find import find
from pi_lsp.features.read import dialogue, entry, records
from pi_lsp.features.read.dialogue import AllBranches, Before, SinceEntry, Tail
from pi_lsp.features.read.selection import TranscriptRange, check_window, narrow_to_turns
from pi_lsp.formats.pi.numbered_records import fields_of
from pi_lsp.operation.caller import Caller
from pi_lsp.operation.operation import Operation, OperationResult, Option, OptionalSessionName
from pi_lsp.session.address import has_turn_prefix
from pi_lsp.session.health import find_problems

_RECENT_SESSIONS = 30
_FILTERS = "view only exclude max_chars"
_PERIOD = "since_time before_time"
_SELECTION = f"trace all tail since before list_types {_FILTERS} {_PERIOD}"


class ShowParams(NamedTuple):
    """The parameters of `show`."""

    session: OptionalSessionName = ""
    entry: Annotated[str, Option("show the record with this id or number; or turns, such as T013", cli="[ENTRY]")] = ""
    trace: Annotated[bool, Option("every call and result, shortened", cli="--trace")] = False
    all: AllBranches = False
    tail: Tail = None
    since: SinceEntry = None
    before: Before = None
    view: Annotated[
        str | None, Option("numbered records, filtered by a preset", cli="--view", choices=tuple(records.VIEWS))
    ] = None
    only: Annotated[str | None, Option("only these types, such as user,type:text", cli="--only TYPE,…")] = None
    exclude: Annotated[str | None, Option("without these types", cli="--exclude TYPE,…")] = None
    max_chars: Annotated[int | None, Option("cut each row there; 0 never cuts", cli="--max-chars N", minimum=0)] = None
    since_time: Annotated[str | None, Option("from this ISO 8601 time, with its zone", cli="--since-time TIME")] = None
    before_time: Annotated[str | None, Option("up to this time, without it", cli="--before-time TIME")] = None
    list_types: Annotated[bool, Option("list the types that the session has", cli="--list-types")] = False
    list_views: Annotated[bool, Option("list the views", cli="--list-views")] = False
    fork: Annotated[str | None, Option("write the path up to ENTRY to this new file", cli="--fork DEST")] = None
    json: Annotated[bool, Option("print JSON", cli="--json")] = False


def run(caller: Caller, params: ShowParams) -> OperationResult:
    _check_flags(params)
    if params.list_views:
        return records.ViewList()
    if not params.session:
        _reject_flags(params, f"{_SELECTION} fork", "the list of sessions", "Name a session.")
        return _recent_sessions(caller)
    session, part = caller.open(params.session)
    caller.current = session
    numbered = records.Records(session)
    part = params.entry or part
    for name in filter(None, (params.entry, params.since, params.before)):
        if numbered.with_number(name) and sum(one.id.startswith(name) for one in session.entries) == 1:
            caller.warnings.append(f"{name} was read as a record's number. For the id that starts so, write id:{name}.")
    is_an_entry = bool(part) and bool(session.get(part) or not has_turn_prefix(part))
    if params.fork is not None:
        return _fork(caller, session.path, numbered.address(params.entry) or part, params.fork)
    if is_an_entry:
        _reject_flags(params, _SELECTION, "ENTRY")
        if (record := numbered.with_number(params.entry)) and record.entry is None:
            return records.PlainRecord(fields_of(session, record))
        return entry.run(caller, entry.EntryParams(session.path, numbered.address(params.entry) or part))
    if part:
        _reject_flags(params, "all since before", part)
    caller.warn_about(find_problems(session))
    if _used_flags(params, f"list_types {_FILTERS} {_PERIOD}"):
        return _numbered_records(caller, params, numbered, part)
    request = dialogue.DialogueParams(session.path, turns=part, trace=params.trace, failed_replies=False)
    request = request._replace(
        since=numbered.start_of_range(params.since), before=numbered.start_of_range(params.before)
    )
    return dialogue.run(caller, request._replace(all_branches=params.all, tail=params.tail))


def _check_flags(params: ShowParams) -> None:
    check_window(TranscriptRange(all_branches=params.all, since=params.since, before=params.before))
    if params.list_views:
        _reject_flags(params, f"{_SELECTION} fork", "--list-views")
        if params.session:
            raise UsageError("--list-views takes no session.", "Drop the session, or use --list-types.")
    if params.fork is not None:
        _reject_flags(params, f"{_SELECTION} json", "--fork")
    if params.list_types:
        _reject_flags(params, f"trace tail {_FILTERS}", "--list-types")
    if params.trace:
        _reject_flags(params, f"{_FILTERS} {_PERIOD}", "--trace", "Drop --trace, or write --view trace.")


def _numbered_records(caller: Caller, params: ShowParams, numbered: records.Records, turns: str) -> OperationResult:
    start = records.parse_time(params.since_time, "--since-time")
    end = records.parse_time(params.before_time, "--before-time")
    if start is not None and end is not None and start > end:
        raise UsageError("--since-time comes after --before-time.", "Swap the two.")
    window = records.RecordRange(params.all, params.since, params.before, since_time=start, before_time=end)
    if turns:
        narrowed = narrow_to_turns(numbered.session, turns, TranscriptRange())
        window = window._replace(since=narrowed.since, before=narrowed.before, leaf=narrowed.leaf)
    if params.list_types:
        return records.list_types(caller, numbered, window)
    shown = records.record_filter(params.view, params.only, params.exclude, params.max_chars)
    return records.list_records(caller, numbered, window, shown, params.tail)


def _recent_sessions(caller: Caller) -> find.FindResult:
    sessions = find.run(caller, find.FindParams(limit=_RECENT_SESSIONS))
    if not sessions.found:
        folders = ", ".join(root.path for root in caller.store.roots())
        next_step = caller.store.listing().skipped_logs_notice() or "Name Pi's sessions folder with --session-dir."
        raise NotFoundError(f"There are no sessions in {folders}.", next_step)
    return sessions._replace(remark="")


def _fork(caller: Caller, path: str, entry_name: str, destination: str) -> OperationResult:
    from pi_lsp.features.fork import fork

    for name, value in (("DEST", destination), ("ENTRY", entry_name)):
        if not value:
            raise UsageError(f"{name} is missing.", "Add it, as in: pi-lsp show SESSION ENTRY --fork DEST")
    return fork.run(caller, fork.ForkParams(path, entry_name, destination))


def _reject_flags(params: ShowParams, flags: str, other: str, next_step: str = "Drop one of the two.") -> None:
    if used := _used_flags(params, flags):
        raise UsageError(f"{', '.join(used)} cannot go with {other}.", next_step)


def _used_flags(params: ShowParams, flags: str) -> list[str]:
    given = (flag for flag in flags.split() if getattr(params, flag) is not ShowParams._field_defaults[flag])
    return [f"--{flag.replace('_', '-')}" for flag in given]


OPERATION = Operation(ShowParams, run)
