"""Fits an outline of a session into a token budget, always keeping the newest turns."""

from collections.abc import Callable, Iterable, Sequence
from functools import cache
from typing import NamedTuple

from pi_lsp.activity.checks.checkers import Checkers
from pi_lsp.document import labels, words
from pi_lsp.document.blocks import Block, Document, Strong, item, line
from pi_lsp.document.budget import CHARS_PER_TOKEN
from pi_lsp.document.tool_summaries import ToolSummaries
from pi_lsp.features.read.stretch_view import how_to_open, stretch_line
from pi_lsp.session import Entry, Kind, Session, Turn
from pi_lsp.session.answers import final_answer
from pi_lsp.session.turns import range_name

DEFAULT_BUDGET = 1500

_UNLIMITED_BUDGET = 1 << 40
_GAP_CHARS = 90
_DAY_CHARS = 15
_ANSWER_CHARS = 80
_MIN_ANSWER_CHARS = 20
_SHARE_FOR_THE_START = 0.2


class OutlineRows(NamedTuple):
    """The rows of an outline, each of which is about one of `entries`. A text is built only if it may be shown."""

    entries: Sequence[Entry]
    turns: Sequence[Turn]
    """Each row belongs to the turn or the stretch at its position."""
    text: Callable[[int, int], str]
    """This takes a row's position and its equal share of the characters."""
    nouns: tuple[str, str]
    advice: str


def turn_rows(session: Session, turns: Sequence[Turn], checkers: Checkers) -> OutlineRows:
    def text(position: int, room: int) -> str:
        turn = turns[position]
        return (
            stretch_line(session, turn, checkers, room) if turn.stretch else _turn_line(session, turn, room, checkers)
        )

    return OutlineRows([turn.first for turn in turns], turns, text, _nouns(turns), "Ask for that range to see them.")


def _nouns(turns: Sequence[Turn]) -> tuple[str, str]:
    return ("stretch", "stretches") if turns and turns[0].stretch else ("turn", "turns")


def entry_rows(session: Session, turns: Sequence[Turn], summaries: ToolSummaries) -> OutlineRows:
    rows = [(turn, number, entry) for turn in turns for number, entry in numbered_entries(session, turn)]

    def text(position: int, _: int) -> str:
        turn, number, entry = rows[position]
        return f"{turn.name} {entry_line(session, entry, number, summaries, 60)}"

    entries = [entry for *_, entry in rows]
    return OutlineRows(entries, [turn for turn, *_ in rows], text, ("entry", "entries"), "Expand a turn to see them.")


def numbered_entries(session: Session, turn: Turn) -> Iterable[tuple[int, Entry]]:
    """Number the entries from the start of the whole turn, so that an entry has the same number in its stretch."""
    return enumerate(turn.entries, session.turn_of(turn.first).entries.index(turn.first))


def entry_line(session: Session, entry: Entry, number: int, summaries: ToolSummaries, limit: int) -> str:
    return f"#{number} {session.ref(entry).address} {labels.describe(session, entry, summaries, limit)}"


def fit_to_budget(session: Session, rows: OutlineRows, ending: Sequence[str], budget: int | None) -> Document:
    title = words.joined(session.id, words.gist(session.name, 60))
    day_of = cache(lambda position: labels.turn_day(session, rows.turns[position]))
    day = labels.initial_day(session)
    room = (budget or _UNLIMITED_BUDGET) * CHARS_PER_TOKEN - len(title) - len("\n".join(ending)) - _GAP_CHARS
    if not day:
        room -= 2 * _DAY_CHARS  # The first row and the row after the gap each get a day heading.
    kept = _rows_that_fit(rows, room, day_of)
    blocks: list[Block] = []
    expected = 0
    positions = sorted(kept)
    for position, new_day in zip(positions, labels.day_changes(day, map(day_of, positions)), strict=True):
        if position > expected:
            names = range_name(rows.turns[expected].name, rows.turns[position - 1].name)
            blocks.append(item(f"… {words.count(position - expected, *rows.nouns)} left out: {names}. {rows.advice}"))
        if new_day:
            blocks.append(line(Strong(new_day)))
        blocks.append(item(kept[position], target=session.ref(rows.entries[position])))
        expected = position + 1
    return Document([*blocks, *map(line, filter(None, ending))], title, session.ref())


def _rows_that_fit(rows: OutlineRows, room: int, day_of: Callable[[int], str]) -> dict[int, str]:
    """Choose the rows. Most of the room goes to the newest, then some to the oldest, and the rest to the newest."""
    count = len(rows.entries)
    share = room // max(1, count)
    kept: dict[int, str] = {}

    def take(positions: Iterable[int], allowance: float) -> int:
        used = 0
        for position in positions:
            text = rows.text(position, share)
            size = len(text) + 1
            if position and day_of(position) != day_of(position - 1):
                size += _DAY_CHARS
            if position in kept or (used + size > allowance and kept):
                break
            kept[position] = text
            used += size
        return used

    room -= take(range(count - 1, -1, -1), room * (1 - _SHARE_FOR_THE_START))
    oldest_of_newest = min(kept, default=0)
    room -= take(range(count), room)
    room -= take(range(oldest_of_newest - 1, -1, -1), room)
    with_gap = kept.copy()
    left_out = [position for position in range(count) if position not in kept] if len(kept) + 2 >= count else []
    take(left_out, room + _GAP_CHARS)  # These rows may be shorter than the line that says they are left out.
    return kept if len(kept) == count else with_gap


def _turn_line(session: Session, turn: Turn, room: int, checkers: Checkers) -> str:
    name = turn.name if turn.active else f"{turn.name} ({words.gist(session.ref(turn.first).address, 40)})"
    start = words.spaced(name, labels.turn_time(session, turn), labels.turn_gist(session, turn, 60))
    stretches = turn.has_stretches and f"{len(turn.stretches())} stretches"
    shortest = words.joined(start, stretches, labels.turn_marks(session, turn, checkers))
    if len(shortest) >= room:
        return shortest
    answer = final_answer(session, turn.entries)
    answer_room = min(_ANSWER_CHARS, room - len(shortest) - len(" → …") - 1)
    ending = f" → {words.gist(answer, answer_room)}" if answer and answer_room >= _MIN_ANSWER_CHARS else ""
    result_bytes = sum(entry.size for entry in turn.entries if entry.kind is Kind.RESULT)
    with_tools = words.joined(shortest, labels.turn_tools(turn))
    with_sizes = words.joined(with_tools, result_bytes and f"{words.byte_size(result_bytes)} of results")
    return next(text + ending for text in (with_sizes, with_tools, shortest) if len(text + ending) < room)


def totals_line(session: Session, turns: Sequence[Turn], problem_count: int) -> str:
    hidden = len(session.turns) - len(session.active_turns) if all(turn.active for turn in turns) else 0
    return words.joined(
        words.count(len(turns), *_nouns(turns)),
        words.count(sum(len(turn.entries) for turn in turns), "entry", "entries"),
        words.byte_size(session.source.size),
        hidden and f"{words.count(hidden, 'turn')} on abandoned branches not listed",
        problem_count and words.count(problem_count, "problem"),
    )


def advice_on_stretches(turns: Sequence[Turn]) -> str:
    if len(turns) > 1 and turns[0].stretch:
        return how_to_open(turns)
    long = next((turn for turn in reversed(turns) if turn.has_stretches), None)
    return f"The outline of {long.name} alone lists its stretches." if long else ""
