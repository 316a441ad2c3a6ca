"""Calls that may have changed files in ways that the log does not show."""

from collections.abc import Iterable, Iterator
from enum import StrEnum
from typing import NamedTuple

from pi_lsp.activity.edits.edits import edits_made
from pi_lsp.base.paths import resolve_path
from pi_lsp.session.entry import Entry, Status, Trait
from pi_lsp.session.invocations import Invocation, invocations
from pi_lsp.session.message import MAY_EDIT, Effect
from pi_lsp.session.session import Session


class Reason(StrEnum):
    """The values are published in JSON answers."""

    ARGUMENTS_NOT_RECORDED = "arguments-not-recorded"
    CAP_REACHED = "cap-reached"
    """Stands for a script. Its later edits follow as `PAST_CAP`, where they are known."""
    PAST_CAP = "past-cap"
    UNKNOWN_NOTATION = "unknown-notation"
    UNKNOWN_TOOL = "unknown-tool"
    SUBAGENT = "subagent"


class Unseen(NamedTuple):
    reason: Reason
    entry: Entry
    tool: str
    file: str = ""
    """If the call names one."""


def unseen_in(session: Session, entries: Iterable[Entry]) -> Iterator[Unseen]:
    """Shell commands are left out: nearly every session has them, so every answer says that anyway."""
    for entry in entries:
        for made in invocations(session, [entry], (*MAY_EDIT, Effect.DELEGATES)):
            if made.status is Status.OK and not edits_made(session, made):
                yield Unseen(_reason(made), entry, made.call.name, _file(session, made.call.path))
        if entry.trait is Trait.NESTED_CALLS:
            yield from _past_the_cap(session, entry)


def _reason(made: Invocation) -> Reason:
    if made.call.effect is Effect.DELEGATES:
        return Reason.SUBAGENT
    if made.call.effect is Effect.UNKNOWN:
        return Reason.UNKNOWN_TOOL
    return Reason.ARGUMENTS_NOT_RECORDED if made.is_nested and made.call.arguments is None else Reason.UNKNOWN_NOTATION


def _past_the_cap(session: Session, entry: Entry) -> Iterator[Unseen]:
    result = session.message(entry).result
    if result.past_cap is None:
        return
    yield Unseen(Reason.CAP_REACHED, entry, result.tool)
    for call in result.past_cap:
        if call.status is Status.OK and call.effect is Effect.EDITS:
            yield Unseen(Reason.PAST_CAP, entry, call.name, _file(session, call.path))


def _file(session: Session, path: str) -> str:
    return resolve_path(path, session.head.cwd) if path else ""
