"""What a conversion could not carry over, counted for the user."""

from collections import Counter
from collections.abc import Iterator
from enum import Enum

_TOOLS_NAMED = 6


class Loss(Enum):
    """Each with its singular and its plural."""

    REASONING = "reasoning block, bound to its provider", "reasoning blocks, bound to their provider"
    INSTRUCTIONS = "set of system instructions, as Pi has its own", "sets of system instructions, as Pi has its own"
    NOTE = "note or command for the agent itself", "notes and commands for the agent itself"
    IMAGE = "image whose data is missing", "images whose data is missing"
    STRAY_RESULT = "result without a call", "results without a call"
    UNKNOWN = "record or block that is not understood", "records and blocks that are not understood"
    DAMAGE = "damaged record", "damaged records"


class Losses:
    def __init__(self) -> None:
        self.left_out: Counter[Loss] = Counter()
        self.foreign_tools: Counter[str] = Counter()
        self.unanswered = 0
        self.unreadable_summaries = 0

    def sentences(self) -> Iterator[str]:
        if counted := [_count(number, *loss.value) for loss in Loss if (number := self.left_out[loss])]:
            yield f"Left out: {'; '.join(counted)}."
        if tools := [name for name, _ in self.foreign_tools.most_common()]:
            named = ", ".join(tools[:_TOOLS_NAMED]) + (", …" if len(tools) > _TOOLS_NAMED else "")
            calls = _count(self.foreign_tools.total(), "call stays", "calls stay")
            yield f"{calls} in the history under a name that Pi has no tool for: {named}."
        if self.unanswered:
            calls = _count(self.unanswered, "call has", "calls have")
            yield f"{calls} no recorded result, and the fork says so in its place."
        if self.unreadable_summaries:
            compactions = _count(self.unreadable_summaries, "compaction has", "compactions have")
            yield f"{compactions} no readable summary: the messages that were kept and the last answer stand in for it."


def _count(number: int, one: str, many: str) -> str:
    return f"{number:,} {one if number == 1 else many}"
