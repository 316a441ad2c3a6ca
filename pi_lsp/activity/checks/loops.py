"""The same call, made again and again with the same outcome."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from pi_lsp.activity.checks.outcomes import FindingKind, tool_of
from pi_lsp.base.patterns import lazy_regex
from pi_lsp.base.values import encode
from pi_lsp.session.entry import Entry, Kind, Status
from pi_lsp.session.invocations import answered_call
from pi_lsp.session.message import Image
from pi_lsp.session.session import Session

ROUNDS = 3

_BYTES_OF_PLAY = 24
_BYTES_PER_BYTE_OF_PLAY = 50
_CHANGES_BY_ITSELF = lazy_regex(
    r"(?<![\d.])\d++(?:\.\d++)? ?(?:ms|s|seconds?)\b|\b\d\d:\d\d:\d\d(?:\.\d++)?|\b0x[0-9a-f]{6,}+"
    r"|duration_ms:? [\d.]++|Full output: \S++"
)


class _Streak(NamedTuple):
    rounds: list[Entry]
    failed: bool


def loops_in(
    session: Session, entries: Sequence[Entry], troubles: Mapping[Entry, FindingKind]
) -> Iterator[tuple[Entry, ...]]:
    """Each as its results. A failure repeats whatever lies between; a success only while nothing new is tried."""
    ended = [one for one in entries if one.kind is Kind.RESULT and one.status is not Status.UNFINISHED]
    results = [one for one in ended if troubles.get(one) is not FindingKind.INTERRUPTED]
    candidates = _alike_in_size(session, results) if len(results) >= ROUNDS else set()
    if not candidates:
        return
    streaks: list[_Streak] = []
    failing: dict[str, _Streak] = {}
    passing: dict[str, _Streak] = {}
    seen: set[str] = set()
    for result in results:
        call = call_signature(session, result) if result in candidates else ""
        if call not in seen:
            passing.clear()
        if not call:
            continue
        seen.add(call)
        failed = result in troubles
        streak = failing.pop(call, None) or passing.pop(call, None)
        if not streak or streak.failed != failed or not have_one_outcome(session, streak.rounds[0], result):
            streaks.append(streak := _Streak([], failed))
        streak.rounds.append(result)
        (failing if failed else passing)[call] = streak
    yield from (tuple(streak.rounds) for streak in streaks if len(streak.rounds) >= ROUNDS)


def call_signature(session: Session, result: Entry) -> str:
    """Empty if the call is not recorded."""
    call = answered_call(session, result)
    if call is None or call.arguments is None:
        return ""
    arguments = sorted(call.arguments.items()) if isinstance(call.arguments, dict) else call.arguments
    return f"{call.name} {encode(arguments)}"


def have_one_outcome(session: Session, first: Entry, second: Entry) -> bool:
    """Times and addresses differ from run to run, and say nothing."""
    one, other = session.message(first), session.message(second)
    is_the_same_text = _CHANGES_BY_ITSELF.sub("", one.text) == _CHANGES_BY_ITSELF.sub("", other.text)
    return is_the_same_text and one.status is other.status and one.all(Image) == other.all(Image)


def _alike_in_size(session: Session, results: Sequence[Entry]) -> set[Entry]:
    """Equal outcomes make records of nearly one length, which spares reading most calls."""
    by_tool = defaultdict(list)
    for result in sorted(results, key=_size):
        by_tool[tool_of(session, result)].append(result)
    alike: set[Entry] = set()
    for own in by_tool.values():
        for position, (short, long) in enumerate(zip(own, own[ROUNDS - 1 :], strict=False)):
            play = _BYTES_OF_PLAY + short.length // _BYTES_PER_BYTE_OF_PLAY
            if _size(long) - _size(short) <= play:
                alike.update(own[position : position + ROUNDS])
    return alike


def _size(result: Entry) -> int:
    return result.length - len(result.call_id)
