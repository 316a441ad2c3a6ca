"""A session on one screen: a line per turn, within a budget, and always with the newest turns."""

from collections.abc import Callable, Sequence

from pi_lsp.core.entry import Entry, Kind
from pi_lsp.core.session import Session
from pi_lsp.core.turns import Turn
from pi_lsp.formats.raw import payload, text_of
from pi_lsp.views import labels, words
from pi_lsp.views.page import Heading, Line, Page, Target, item, line
from pi_lsp.views.tools import Summaries

DEFAULT_BUDGET = 1500
CHARS_PER_TOKEN = 4

_GAP_CHARS = 90
_SHARE_FOR_THE_START = 0.2


def turns_page(session: Session, turns: Sequence[Turn], problem_count: int, budget: int | None) -> Page:
    def render(position: int, room: int) -> Line:
        turn = turns[position]
        return item(_turn_line(session, turn, room), target=Target(session.path, turn.first.id))

    def gap(first: int, last: int) -> str:
        names = f"{turns[first].name}-{turns[last].name}"
        return f"… {words.count(last - first + 1, 'turn')} left out: {names}. Ask for that range to see them."

    return _fit(session, len(turns), render, gap, _totals(session, turns, problem_count), budget)


def entries_page(
    session: Session, turns: Sequence[Turn], problem_count: int, budget: int | None, summaries: Summaries
) -> Page:
    entries = [(turn, number, entry) for turn in turns for number, entry in enumerate(turn.entries)]

    def render(position: int, _: int) -> Line:
        turn, number, entry = entries[position]
        return entry_line(session, entry, f"{turn.name} #{number}", summaries, 60)

    def gap(first: int, last: int) -> str:
        names = f"{entries[first][0].name}-{entries[last][0].name}"
        return f"… {words.count(last - first + 1, 'entry', 'entries')} left out: {names}. Expand a turn to see them."

    return _fit(session, len(entries), render, gap, _totals(session, turns, problem_count), budget)


def entry_line(session: Session, entry: Entry, place: str, summaries: Summaries, limit: int) -> Line:
    text = f"{place} {entry.id} {labels.describe(session, entry, summaries, limit)}"
    return item(text, target=Target(session.path, entry.id))


def last_answer(session: Session, turn: Turn) -> str:
    replies = (entry for entry in reversed(turn.entries) if entry.kind is Kind.ASSISTANT)
    return next(filter(None, (text_of(payload(session.record(entry))).strip() for entry in replies)), "")


def _fit(
    session: Session,
    count: int,
    render: Callable[[int, int], Line],
    gap: Callable[[int, int], str],
    totals: str,
    budget: int | None,
) -> Page:
    title = words.joined(session.id, words.gist(session.name, 60))
    room = (budget or 1 << 40) * CHARS_PER_TOKEN - len(title) - len(totals) - _GAP_CHARS
    share = room // max(1, count)
    kept: dict[int, Line] = {}

    def take(positions: range, allowance: float) -> int:
        used = 0
        for position in positions:
            rendered = render(position, share)
            size = len(str(rendered.spans[0])) + 1
            if position in kept or (used + size > allowance and kept):
                break
            kept[position], used = rendered, used + size
        return used

    room -= take(range(count - 1, -1, -1), room * (1 - _SHARE_FOR_THE_START))
    oldest_of_newest = min(kept, default=0)
    room -= take(range(count), room)
    take(range(oldest_of_newest - 1, -1, -1), room)
    page: Page = [Heading(title, 1, Target(session.path))]
    expected = 0
    for position in sorted(kept):
        page += [item(gap(expected, position - 1))] if position > expected else []
        page.append(kept[position])
        expected = position + 1
    return [*page, line(totals)]


def _turn_line(session: Session, turn: Turn, room: int) -> str:
    name = turn.name if turn.active else f"{turn.name} ({words.gist(turn.first.id, 40)})"
    start = " ".join(filter(None, (name, labels.turn_time(session, turn), labels.turn_gist(session, turn, 60))))
    shortest = words.joined(start, labels.turn_marks(session, turn))
    if len(shortest) >= room:
        return shortest
    output = sum(entry.length for entry in turn.entries if entry.kind is Kind.RESULT)
    with_tools = words.joined(shortest, labels.turn_tools(turn), output and f"{words.byte_size(output)} of results")
    answer = words.gist(last_answer(session, turn), 80)
    return next(text for text in (with_tools + (answer and f" → {answer}"), with_tools, shortest) if len(text) < room)


def _totals(session: Session, turns: Sequence[Turn], problem_count: int) -> str:
    hidden = len(session.turns) - len(session.active_turns) if all(turn.active for turn in turns) else 0
    return words.joined(
        words.count(len(turns), "turn"),
        words.count(sum(len(turn.entries) for turn in turns), "entry", "entries"),
        words.byte_size(session.source.size),
        hidden and f"{words.count(hidden, 'turn')} on abandoned branches not listed",
        problem_count and words.count(problem_count, "problem"),
    )
