"""Counts and describes what a conversion could not carry over."""

from collections import Counter
from collections.abc import Iterator
from enum import Enum

_TOOLS_NAMED = 6
_LARGE_CONTEXT = 100_000
"""Pi compacts before a model's window is full, and many models have a window of 128,000 tokens."""


class Loss(Enum):
    """A kind of content that is left out. Each value is a singular and a plural description."""

    REASONING = "block of the model's thinking", "blocks of the model's thinking"
    INSTRUCTIONS = "set of system instructions (Pi has its own)", "sets of system instructions (Pi has its own)"
    NOTE = "notice of the agent's own", "notices of the agent's own"
    ENCRYPTED = "encrypted message", "encrypted messages"
    IMAGE = "image whose data is missing", "images whose data is missing"
    STRAY_RESULT = "result without a call", "results without a call"
    UNKNOWN = "record or block that is not understood", "records and blocks that are not understood"
    DAMAGE = "damaged record", "damaged records"


class Losses:
    """A tally of what one conversion lost."""

    def __init__(self) -> None:
        self.left_out: Counter[Loss] = Counter()
        self.foreign_tools: Counter[str] = Counter()
        self.missing_history: list[str] = []
        self.unanswered = 0
        self.unreadable_summaries = 0
        self.context_tokens = 0  # the other agent's last count, which Pi relies on until its own first reply

    def sentences(self) -> Iterator[str]:
        yield from (f"Some {problem}." for problem in self.missing_history)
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
        if self.context_tokens >= _LARGE_CONTEXT:
            yield f"Its context was {self.context_tokens:,} tokens. If your model takes fewer, Pi compacts it first."


def _count(number: int, singular: str, plural: str) -> str:
    return f"{number:,} {singular if number == 1 else plural}"
