"""Every tool call of a session with its outcome, nested calls included."""

from collections.abc import Container, Iterable, Iterator
from typing import NamedTuple

from pi_lsp.core.entry import Entry, Kind
from pi_lsp.core.session import Session
from pi_lsp.formats.raw import Call, calls_of, nested_calls_of, payload


class Invocation(NamedTuple):
    call: Call
    entry: Entry
    """The record that holds the call: a reply, or for a nested call the outer call's result."""
    result: Entry | None
    status: str
    """`ok`, `error`, `unknown`, `unfinished`, or empty if no result is recorded."""


def invocations(
    session: Session, entries: Iterable[Entry], tools: Container[str] | None = None
) -> Iterator[Invocation]:
    for entry in entries:
        if any(tools is None or name in tools for _, name in entry.calls):
            for call in calls_of(payload(session.record(entry))):
                if tools is None or call.name in tools:
                    answers = (result for result in session.pairing.results(entry) if result.call_id == call.id)
                    result = session.pairing.result(entry, call.id) or next(answers, None)
                    yield Invocation(call, entry, result, result.status if result else "")
        elif entry.kind is Kind.RESULT and b'"nestedCalls"' in session.raw(entry):
            for call in nested_calls_of(payload(session.record(entry))):
                if tools is None or call.name in tools:
                    yield Invocation(call, entry, None, call.status)


def answered_call(session: Session, result: Entry) -> Call | None:
    reply = session.pairing.caller(result)
    calls = calls_of(payload(session.record(reply))) if reply else []
    return next((call for call in calls if call.id == result.call_id), None)
