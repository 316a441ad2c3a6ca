"""Moves prefetched calls to where they ran. Their record is written only after the reply that they preceded."""

from collections.abc import Callable

from pi_lsp.session.entry import Entry, Kind, Trait
from pi_lsp.session.message import Message, Prefetch
from pi_lsp.session.session import Session

_BARRIERS = frozenset({Kind.USER, Kind.SYSTEM, Kind.COMPACTION, Kind.BRANCH_SUMMARY, Kind.CONTEXT_EDIT})

TimeOf = Callable[[Entry], float | None]


def is_prefetch(entry: Entry) -> bool:
    return entry.trait is Trait.PREFETCH


def prefetched(message: Message) -> tuple[Message, ...]:
    batch = message.part(Prefetch)
    return batch.messages if batch else ()


def in_execution_order(session: Session, chain: list[Entry], time_of: TimeOf | None = None) -> list[Entry]:
    """Reorder the chain. A batch moves only if its timestamps are complete and consistent, and never out of `chain`.

    `time_of` gives the time that is shown for another entry, if that is not the time at which it was written.
    """
    ordered: list[Entry] = []
    for position, entry in enumerate(chain):
        steps_back = _steps_back(session, chain, position, time_of) if is_prefetch(entry) else 0
        ordered.insert(len(ordered) - steps_back, entry)
    return ordered


def _steps_back(session: Session, chain: list[Entry], position: int, time_of: TimeOf | None) -> int:
    written = session.message(chain[position])
    batch = prefetched(written)
    times = [message.time for message in (*batch, written) if message.time is not None]
    if not batch or len(times) <= len(batch) or times != sorted(times):
        return 0
    first, last = times[0], times[-2]
    for steps in range(position):
        ancestor = chain[position - 1 - steps]
        time = time_of(ancestor) if time_of else session.message(ancestor).time
        if time is not None and time <= first:
            return steps
        if time is None or time < last or ancestor.kind in _BARRIERS or is_prefetch(ancestor):
            break
    return 0
