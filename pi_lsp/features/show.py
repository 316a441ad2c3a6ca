"""The `show` command, as in pi-snap. Its arguments select a session list, a dialogue, a trace, an entry or a fork."""

from typing import Annotated, NamedTuple

from pi_lsp.errors import NotFoundError, UsageError
from pi_lsp.features.find import find
from pi_lsp.features.read import dialogue, entry
from pi_lsp.features.read.dialogue import AllBranches, Before, SinceEntry, Tail
from pi_lsp.features.read.selection import TranscriptRange, check_window
from pi_lsp.operation.caller import Caller
from pi_lsp.operation.operation import Operation, OperationResult, Option, OptionalSessionName
from pi_lsp.session.address import has_turn_prefix
from pi_lsp.session.health import find_problems

_RECENT_SESSIONS = 30


class ShowParams(NamedTuple):
    """The parameters of `show`."""

    session: OptionalSessionName = ""
    entry: Annotated[str, Option("show this record in full; or turns, such as T013", cli="[ENTRY]")] = ""
    trace: Annotated[bool, Option("every call and result, shortened", cli="--trace")] = False
    all: AllBranches = False
    tail: Tail = None
    since: SinceEntry = None
    before: Before = None
    fork: Annotated[str | None, Option("write the path up to ENTRY to this new file", cli="--fork DEST")] = None
    json: Annotated[bool, Option("print JSON", cli="--json")] = False


def run(caller: Caller, params: ShowParams) -> OperationResult:
    check_window(TranscriptRange(all_branches=params.all, since=params.since, before=params.before))
    if params.fork is not None:
        _reject_flags(params, "trace all tail since before json", "--fork")
    if not params.session:
        _reject_flags(params, "trace all tail since before fork", "the list of sessions", "Name a session.")
        return _recent_sessions(caller)
    session, part = caller.open(params.session)
    caller.current = session
    part = params.entry or part
    if params.fork is not None:
        return _fork(caller, session.path, part, params.fork)
    if part and (session.get(part) or not has_turn_prefix(part)):
        _reject_flags(params, "trace all tail since before", "ENTRY")
        return entry.run(caller, entry.EntryParams(session.path, part))
    if part:
        _reject_flags(params, "all since before", part)
    caller.warn_about(find_problems(session))
    request = dialogue.DialogueParams(session.path, turns=part, trace=params.trace, failed_replies=False)
    request = request._replace(all_branches=params.all, tail=params.tail, since=params.since, before=params.before)
    return dialogue.run(caller, request)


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
    used = [f"--{flag}" for flag in flags.split() if getattr(params, flag) not in (None, False)]
    if used:
        raise UsageError(f"{', '.join(used)} cannot go with {other}.", next_step)


OPERATION = Operation(ShowParams, run)
