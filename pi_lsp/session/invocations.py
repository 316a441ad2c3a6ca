"""Every tool call of a session with its outcome, nested calls included."""

from collections.abc import Container, Iterable, Iterator
from typing import NamedTuple

from pi_lsp.session.entry import Entry, Status, Trait
from pi_lsp.session.message import Call, Effect, Message
from pi_lsp.session.session import Session


class Invocation(NamedTuple):
    call: Call
    entry: Entry
    """The entry that holds the call: a reply, or for a nested call the outer call's result."""
    result: Entry | None
    status: Status

    @property
    def is_nested(self) -> bool:
        return bool(self.call.status)


def invocations(
    session: Session, entries: Iterable[Entry], effects: Container[Effect] = tuple(Effect)
) -> Iterator[Invocation]:
    """`effects` go by the tool's name, which spares reading the replies that call no such tool."""
    effect_of = session.format.effect_of
    for entry in entries:
        if any(effect_of(tool) in effects for _, tool in entry.calls):
            for call in session.message(entry).calls:
                if effect_of(call.name) in effects:
                    result = result_of(session, entry, call.id)
                    yield Invocation(call, entry, result, result.status if result else Status.NONE)
        elif entry.trait is Trait.NESTED_CALLS:
            for call in session.message(entry).result.nested:
                if effect_of(call.name) in effects:
                    yield Invocation(call, entry, None, call.status)


def answered_call(session: Session, result: Entry) -> Call | None:
    reply = session.pairing.caller(result)
    calls = session.message(reply).calls if reply else []
    return next((call for call in calls if call.id == result.call_id), None)


def call_seconds(reply: Message | None, result: Message) -> float | None:
    """As recorded. Older logs have only timestamps, which give each parallel call the time of the slowest."""
    if result.seconds is not None:
        return result.seconds
    if reply is None or reply.time is None or result.time is None or result.time < reply.time:
        return None
    return result.time - reply.time


def result_of(session: Session, reply: Entry, call_id: str) -> Entry | None:
    """On the active branch if it is answered there, else on any."""
    anywhere = (result for result in session.pairing.results(reply) if result.call_id == call_id)
    return session.pairing.result(reply, call_id) or next(anywhere, None)
