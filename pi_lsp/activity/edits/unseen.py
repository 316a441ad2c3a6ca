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


class UnseenReason(StrEnum):
    """The values are published in JSON answers."""

    ARGUMENTS_NOT_RECORDED = "arguments-not-recorded"
    CAP_REACHED = "cap-reached"
    """Stands for a script. Its later edits follow as `PAST_CAP`, where they are known."""
    PAST_CAP = "past-cap"
    UNKNOWN_NOTATION = "unknown-notation"
    UNKNOWN_TOOL = "unknown-tool"
    SUBAGENT = "subagent"


class UnseenChange(NamedTuple):
    reason: UnseenReason
    entry: Entry
    tool: str
    file: str = ""
    """If the call names one."""


def unseen_in(session: Session, entries: Iterable[Entry]) -> Iterator[UnseenChange]:
    """Shell commands are left out: nearly every session has them, so every answer says that anyway."""
    for entry in entries:
        for made in invocations(session, [entry], (*MAY_EDIT, Effect.DELEGATES)):
            if made.status is Status.OK and not edits_made(session, made):
                yield UnseenChange(_reason(made), entry, made.call.name, _file(session, made.call.path))
        if entry.trait is Trait.NESTED_CALLS:
            yield from _past_the_cap(session, entry)


def _reason(made: Invocation) -> UnseenReason:
    if made.call.effect is Effect.DELEGATES:
        return UnseenReason.SUBAGENT
    if made.call.effect is Effect.UNKNOWN:
        return UnseenReason.UNKNOWN_TOOL
    return (
        UnseenReason.ARGUMENTS_NOT_RECORDED
        if made.is_nested and made.call.arguments is None
        else UnseenReason.UNKNOWN_NOTATION
    )


def _past_the_cap(session: Session, entry: Entry) -> Iterator[UnseenChange]:
    result = session.message(entry).result
    if result.past_cap is None:
        return
    yield UnseenChange(UnseenReason.CAP_REACHED, entry, result.tool)
    for call in result.past_cap:
        if call.status is Status.OK and call.effect is Effect.EDITS:
            yield UnseenChange(UnseenReason.PAST_CAP, entry, call.name, _file(session, call.path))


def _file(session: Session, path: str) -> str:
    return resolve_path(path, session.head.cwd) if path else ""
