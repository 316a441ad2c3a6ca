"""Finds loops: the same call, made again and again with the same outcome."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from pi_lsp.activity.findings.outcomes import FindingKind, tool_of
from pi_lsp.base.patterns import lazy_regex
from pi_lsp.base.values import encode
from pi_lsp.session import Entry, Kind, Session, Status
from pi_lsp.session.invocations import answered_call
from pi_lsp.session.message import Image

_MIN_ROUNDS = 3

_TOLERANCE_BYTES = 24
_BYTES_PER_EXTRA_TOLERANCE_BYTE = 50
_VOLATILE = lazy_regex(
    r"(?<![\d.])\d++(?:\.\d++)? ?(?:ms|s|seconds?)\b|\b\d\d:\d\d:\d\d(?:\.\d++)?|\b0x[0-9a-f]{6,}+"
    r"|duration_ms:? [\d.]++|Full output: \S++"
)


def loops_in(
    session: Session, entries: Sequence[Entry], problems: Mapping[Entry, FindingKind]
) -> Iterator[tuple[Entry, ...]]:
    """Yield each loop's results. Failures repeat whatever lies between; successes only while nothing new is tried."""
    ended = [one for one in entries if one.kind is Kind.RESULT and one.status is not Status.UNFINISHED]
    results = [one for one in ended if problems.get(one) is not FindingKind.INTERRUPTED]
    candidates = _similar_in_size(session, results) if len(results) >= _MIN_ROUNDS else set()
    if not candidates:
        return
    streaks: list[list[Entry]] = []
    failing: dict[str, list[Entry]] = {}
    passing: dict[str, list[Entry]] = {}
    seen: set[str] = set()
    for result in results:
        call = call_signature(session, result) if result in candidates else ""
        if call not in seen:
            passing.clear()
        if not call:
            continue
        seen.add(call)
        failed = result in problems
        streak = failing.pop(call, None) or passing.pop(call, None)
        if not streak or (streak[0] in problems) != failed or not have_same_outcome(session, streak[0], result):
            streaks.append(streak := [])
        streak.append(result)
        (failing if failed else passing)[call] = streak
    yield from (tuple(streak) for streak in streaks if len(streak) >= _MIN_ROUNDS)


def call_signature(session: Session, result: Entry) -> str:
    """Return the call's name and arguments as a string, or "" if the call is not recorded."""
    call = answered_call(session, result)
    if call is None or call.arguments is None:
        return ""
    arguments = sorted(call.arguments.items()) if isinstance(call.arguments, dict) else call.arguments
    return f"{call.name} {encode(arguments)}"


def have_same_outcome(session: Session, first: Entry, second: Entry) -> bool:
    """Compare two results, ignoring times and memory addresses, which differ from run to run."""
    one, other = session.message(first), session.message(second)
    is_the_same_text = _VOLATILE.sub("", one.text) == _VOLATILE.sub("", other.text)
    return is_the_same_text and one.status is other.status and one.all(Image) == other.all(Image)


def _similar_in_size(session: Session, results: Sequence[Entry]) -> set[Entry]:
    """Return the results that may be in a loop. Equal outcomes have similar lengths, so most calls go unread."""
    by_tool = defaultdict(list)
    for result in sorted(results, key=_size):
        by_tool[tool_of(session, result)].append(result)
    alike: set[Entry] = set()
    for tool_results in by_tool.values():
        for position, (short, long) in enumerate(zip(tool_results, tool_results[_MIN_ROUNDS - 1 :], strict=False)):
            tolerance = _TOLERANCE_BYTES + short.length // _BYTES_PER_EXTRA_TOLERANCE_BYTE
            if _size(long) - _size(short) <= tolerance:
                alike.update(tool_results[position : position + _MIN_ROUNDS])
    return alike


def _size(result: Entry) -> int:
    return result.length - len(result.call_id)
