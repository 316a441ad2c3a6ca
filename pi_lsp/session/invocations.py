"""Lists the tool calls of a session with their outcomes, including nested calls."""

from collections.abc import Container, Iterable, Iterator
from typing import NamedTuple

from pi_lsp.session.entry import Entry, Status, Trait
from pi_lsp.session.message import Call, Effect, Message
from pi_lsp.session.session import Session


class Invocation(NamedTuple):
    """A tool call with its outcome. `entry` is the reply that made it, or for a nested call the outer call's result."""

    call: Call
    entry: Entry
    result: Entry | None
    status: Status

    @property
    def is_nested(self) -> bool:
        return bool(self.call.status)


def invocations(
    session: Session, entries: Iterable[Entry], effects: Container[Effect] = tuple(Effect), leaf: Entry | None = None
) -> Iterator[Invocation]:
    """Yield the calls with one of these effects. Effects are judged by tool name, so other replies are never read.

    With a `leaf`, only the results on the path to it count.
    """
    effect_of = session.format.effect_of
    for entry in entries:
        if any(effect_of(tool) in effects for _, tool in entry.calls):
            results = session.pairing.answers(entry, leaf) if leaf else results_of(session, entry)
            for call, result in zip(session.message(entry).calls, results, strict=False):
                if effect_of(call.name) in effects:
                    yield Invocation(call, entry, result, result.status if result else Status.NONE)
        elif entry.trait is Trait.NESTED_CALLS:
            for call in session.message(entry).result.nested:
                if effect_of(call.name) in effects:
                    yield Invocation(call, entry, None, call.status)


def answered_call(session: Session, result: Entry) -> Call | None:
    reply = session.pairing.caller(result)
    calls = session.message(reply).calls if reply else []
    position = session.pairing.position(result)
    return calls[position] if position < len(calls) else None


def call_seconds(reply: Message | None, result: Message) -> float | None:
    """Return a call's duration. Older logs have only timestamps, which give each parallel call the slowest's time."""
    if result.seconds is not None:
        return result.seconds
    if reply is None or reply.time is None or result.time is None or result.time < reply.time:
        return None
    return result.time - reply.time


def results_of(session: Session, reply: Entry) -> list[Entry | None]:
    """Return each call's result on the active branch, or failing that on any branch."""
    pairing = session.pairing
    anywhere = {pairing.position(result): result for result in reversed(pairing.results(reply))}
    return [result or anywhere.get(position) for position, result in enumerate(pairing.answers(reply))]
