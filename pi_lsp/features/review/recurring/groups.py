"""Groups the errors of many sessions by their pattern, and judges whether each still happens."""

from collections import Counter
from collections.abc import Callable, Sequence
from typing import NamedTuple

from pi_lsp.search.incidents.incident import Occurrence
from pi_lsp.store import Card

_FEWEST_SESSIONS = 2
_NO_SUCH_FILE = "no such file or directory"
_ANY_MISSING_FILE = f"…: {_NO_SUCH_FILE}"
_LIKELY_A_LULL = 0.3
_HARDLY_A_LULL = 0.05


class Group(NamedTuple):
    """One error. `lines` has it as each occurrence printed it, and both are newest first."""

    summary: str
    occurrences: list[Occurrence]
    lines: list[str]

    @property
    def sessions(self) -> list[Occurrence]:
        """Return the newest occurrence in each session."""
        newest: dict[str, Occurrence] = {}
        for occurrence in self.occurrences:
            newest.setdefault(occurrence.card.id, occurrence)
        return list(newest.values())

    @property
    def tokens(self) -> int:
        return sum(one.incident.tokens for one in self.occurrences)

    @property
    def seconds(self) -> float:
        return sum(one.incident.seconds for one in self.occurrences)

    @property
    def times(self) -> list[float]:
        return [one.incident.time for one in self.occurrences if one.incident.time is not None]

    @property
    def example(self) -> tuple[Occurrence, str]:
        """Choose an occurrence with its line: one with a plain fix, then with the commonest line, then a short one."""
        times_printed = Counter(self.lines)

        def merit(pair: tuple[Occurrence, str]) -> tuple[float, int, int]:
            incident = pair[0].incident
            return incident.fix.clarity if incident.fix else -1, times_printed[pair[1]], -len(incident.call)

        return max(zip(self.occurrences, self.lines, strict=True), key=merit)


class Trend(NamedTuple):
    """Whether an error still happens, going by the later sessions of the same agents in the same projects."""

    sessions_since: int
    chance_of_a_lull: float = 1
    """At the error's old rate, this is the chance that so many sessions in a row go without it."""

    @property
    def is_current(self) -> bool:
        return self.chance_of_a_lull >= _LIKELY_A_LULL

    @property
    def seems_over(self) -> bool:
        return self.chance_of_a_lull < _HARDLY_A_LULL


def groups_of(occurrences: Sequence[Occurrence]) -> list[Group]:
    """Return the errors that several sessions had, those of the most sessions first."""
    groups = _grouped(occurrences, lambda pattern: pattern)
    recurring = {key for key, group in groups.items() if len(group.sessions) >= _FEWEST_SESSIONS}

    def widened(pattern: str) -> str:
        """Files that were each missed in one session are one habit: guessing at paths."""
        return _ANY_MISSING_FILE if pattern.lower() not in recurring and pattern.endswith(_NO_SUCH_FILE) else pattern

    found = [group for group in _grouped(occurrences, widened).values() if len(group.sessions) >= _FEWEST_SESSIONS]
    return sorted(found, key=lambda group: (-len(group.sessions), -len(group.occurrences)))


def _grouped(occurrences: Sequence[Occurrence], summary_of: Callable[[str], str]) -> dict[str, Group]:
    groups: dict[str, Group] = {}
    for occurrence in occurrences:
        for summary, line in {summary_of(pattern): line for pattern, line in occurrence.incident.kinds}.items():
            group = groups.setdefault(summary.lower(), Group(summary, [], []))
            group.occurrences.append(occurrence)
            group.lines.append(line)
    return groups


def trend_of(group: Group, sessions: Sequence[Card], project_of: Callable[[Card], str]) -> Trend:
    if not group.times:
        return Trend(0)
    places = {(one.card.agent, project_of(one.card)) for one in group.sessions}
    alike = [card for card in sessions if (card.agent, project_of(card)) in places]
    since = sum((card.created or 0) > group.times[0] for card in alike)
    until_then = sum(card.last_active >= group.times[-1] for card in alike) - since
    # The period begins and ends with the error, which makes it look more frequent than it is.
    rate = (len(group.sessions) - 1) / (max(until_then, len(group.sessions)) + 1)
    return Trend(since, (1 - rate) ** since)
