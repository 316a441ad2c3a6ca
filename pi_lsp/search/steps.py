"""Makes the steps of a log while its entries stream by, and makes one again from its place. It needs no session."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from pi_lsp.activity.checks.checkers import Checkers
from pi_lsp.activity.step import Place, Step, users_step
from pi_lsp.session import Entry, Kind, Message, Status, Trait
from pi_lsp.session.message import ShellRun

_MESSAGES_KEPT = 64
_FARTHEST_CALL = 2000
"""A result that comes more entries than this after its call is taken to have none."""


class StepMaker(NamedTuple):
    """What all steps of one log share. `read` gives the message of an entry by its index."""

    cwd: str
    read: Callable[[int], Message]
    checkers: Checkers

    def step_at(self, place: Place, status: Status) -> Step | None:
        """Return None if the log has no such call, as after it was overwritten."""
        message = self.read(place.entry)
        if message.kind is Kind.SHELL and (run := message.part(ShellRun)):
            return users_step(run, place.entry, self.cwd, self.read, self.checkers)
        calls = message.result.nested if place.entry == place.result else message.calls
        if place.number >= len(calls):
            return None
        return Step(calls[place.number], status, place, self.cwd, self.read, checkers=self.checkers)


class StepStream:
    """A stream takes entries in file order, from any point on. It reads earlier ones only to find a result's call."""

    def __init__(self, maker: StepMaker) -> None:
        self._recent = _RecentMessages(maker.read)
        self.maker = maker._replace(read=self._recent.read)
        self._ids: dict[int, tuple[list[str], str | None]] = {}
        """For each entry, these are the ids of its calls, and that of the call which it answers."""
        self._waiting: dict[int, set[int]] = {}
        """For each reply, these are the numbers of its calls that have no result yet."""

    def take(self, entry: Entry, message: Message) -> list[Step]:
        """Return the steps that end at this entry, as `Record.steps_at` does."""
        index = entry.index
        is_a_result = entry.kind is Kind.RESULT
        self._recent.add(index, message)
        self._ids[index] = [call_id for call_id, _ in entry.calls], entry.call_id if is_a_result else None
        self._ids.pop(index - _FARTHEST_CALL - 1, None)
        if is_a_result:
            return self._steps_of_result(entry, message)
        if entry.calls and not entry.dropped:
            self._waiting[index] = set(range(len(entry.calls)))
        elif entry.kind is Kind.SHELL and message.part(ShellRun):
            return self._steps([(Place(index, 0, index), entry.status)])
        return []

    def unanswered(self) -> Iterator[Step]:
        """Yield a step for each call that was taken and has no result so far."""
        for index, numbers in self._waiting.items():
            yield from self._steps([(Place(index, number, None), Status.NONE) for number in sorted(numbers)])

    def _steps_of_result(self, entry: Entry, message: Message) -> list[Step]:
        nested = message.result.nested if entry.trait is Trait.NESTED_CALLS else ()
        outcomes = [(Place(entry.index, number, entry.index), call.status) for number, call in enumerate(nested)]
        if place := self._call_answered(entry):
            outcomes.append((place, entry.status))
            if waiting := self._waiting.get(place.entry):
                waiting.discard(place.number)
            if not waiting:
                self._waiting.pop(place.entry, None)
        return self._steps(outcomes)

    def _steps(self, outcomes: list[tuple[Place, Status]]) -> list[Step]:
        return [step for place, status in outcomes if (step := self.maker.step_at(place, status))]

    def _call_answered(self, result: Entry) -> Place | None:
        """Find the nearest earlier call with the result's id. If a reply repeats an id, its results come in order."""
        answered = 0
        for index in reversed(range(max(0, result.index - _FARTHEST_CALL), result.index)):
            call_ids, answered_id = self._ids_at(index)
            if result.call_id in call_ids:
                numbers = [number for number, call_id in enumerate(call_ids) if call_id == result.call_id]
                return Place(index, numbers[min(answered, len(numbers) - 1)], result.index)
            answered += answered_id == result.call_id
        return None

    def _ids_at(self, index: int) -> tuple[list[str], str | None]:
        if index not in self._ids:
            message = self._recent.read(index)
            answered_id = message.result.call_id if message.kind is Kind.RESULT else None
            self._ids[index] = [call.id for call in message.calls], answered_id
        return self._ids[index]


class _RecentMessages:
    """The messages that were read last. They are apart from the stream, as no collector runs to free a cycle."""

    def __init__(self, read_from_log: Callable[[int], Message]) -> None:
        self._read_from_log = read_from_log
        self._messages: dict[int, Message] = {}

    def read(self, index: int) -> Message:
        if index not in self._messages:
            self.add(index, self._read_from_log(index))
        return self._messages[index]

    def add(self, index: int, message: Message) -> None:
        self._messages[index] = message
        if len(self._messages) > _MESSAGES_KEPT:
            del self._messages[next(iter(self._messages))]
