"""Finds calls that may have changed files in ways that the log does not show."""

from collections.abc import Iterable, Iterator
from enum import StrEnum
from typing import NamedTuple

from pi_lsp.activity.edits.edits import edits_made, file_named
from pi_lsp.session import Entry, Session, Status, Trait
from pi_lsp.session.invocations import Invocation, invocations
from pi_lsp.session.message import MAY_EDIT, Effect


class UnseenReason(StrEnum):
    """Why a call's changes are not known. The values are published in JSON answers."""

    ARGUMENTS_NOT_RECORDED = "arguments-not-recorded"
    CAP_REACHED = "cap-reached"
    """A script made more calls than the log records. Its later edits follow as `PAST_CAP`, where they are known."""
    PAST_CAP = "past-cap"
    UNKNOWN_NOTATION = "unknown-notation"
    UNKNOWN_TOOL = "unknown-tool"
    SUBAGENT = "subagent"


class UnseenChange(NamedTuple):
    """A call whose effect on files is not known. `file` is empty unless the call names one."""

    reason: UnseenReason
    entry: Entry
    tool: str
    file: str = ""


def unseen_in(session: Session, entries: Iterable[Entry]) -> Iterator[UnseenChange]:
    """Leave out shell commands: nearly every session has them, so every answer warns about them anyway."""
    for entry in entries:
        for invocation in invocations(session, [entry], (*MAY_EDIT, Effect.DELEGATES)):
            if invocation.status is Status.OK and not edits_made(session, invocation):
                yield UnseenChange(_reason(invocation), entry, invocation.call.name, file_named(session, invocation))
        if entry.trait is Trait.NESTED_CALLS:
            yield from _past_the_cap(session, entry)


def _reason(invocation: Invocation) -> UnseenReason:
    if invocation.call.effect is Effect.DELEGATES:
        return UnseenReason.SUBAGENT
    if invocation.call.effect is Effect.UNKNOWN:
        return UnseenReason.UNKNOWN_TOOL
    if invocation.is_nested and invocation.call.arguments is None:
        return UnseenReason.ARGUMENTS_NOT_RECORDED
    return UnseenReason.UNKNOWN_NOTATION


def _past_the_cap(session: Session, entry: Entry) -> Iterator[UnseenChange]:
    result = session.message(entry).result
    if result.unrecorded_calls is None:
        return
    yield UnseenChange(UnseenReason.CAP_REACHED, entry, result.tool)
    for call in result.unrecorded_calls:
        if call.status is Status.OK and call.effect is Effect.EDITS:
            file = file_named(session, Invocation(call, entry, None, call.status))
            yield UnseenChange(UnseenReason.PAST_CAP, entry, call.name, file)
