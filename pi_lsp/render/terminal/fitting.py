"""Makes text fit a number of columns, by wrapping or by an ellipsis."""

from bisect import bisect_right
from collections.abc import Iterator

from pi_lsp.render.plain import width
from pi_lsp.render.terminal.styled_text import Row, StyledText, lines_of, part_of, spaces, text_of, width_of

_ELLIPSIS = "…"
_MOST_CHARS_IN_A_COLUMN = 4  # combining marks take none
_BETWEEN_FACTS = " · "
_GIVEN_UP_FOR_A_FACT = 16  # so that a figure stays with its unit


def wrapped(row: Row, columns: int, hanging: int = 0, kept_free: int = 0) -> Iterator[Row]:
    """At spaces. Later lines start `hanging` columns beyond the first's indent; the first ends `kept_free` early."""
    text = text_of(row).rstrip(" ")
    leading = len(text) - len(text.lstrip(" "))
    indent = min(leading + hanging, columns // 2)
    end = _line_end(text, 0, columns - kept_free, columns - indent)
    yield part_of(row, 0, end)
    while (start := _after_spaces(text, end)) < len(text):
        end = _line_end(text, start, columns - indent, columns - indent)
        yield [spaces(indent), *part_of(row, start, end)]


def wrapped_text(text: str, style: str, columns: int, hanging: int = 0) -> Iterator[Row]:
    for one in lines_of(text):
        yield from wrapped([StyledText(one, style)], columns, hanging)


def keeping_the_start(row: Row, columns: int) -> Row:
    if width_of(row) <= columns:
        return row
    return [*part_of(row, 0, _chars_that_fit(text_of(row), columns - 1)), StyledText(_ELLIPSIS, row[-1].style)]


def keeping_the_end(row: Row, columns: int) -> Row:
    if width_of(row) <= columns:
        return row
    text = text_of(row)
    kept = bisect_right(range(1, len(text)), columns - 1, key=lambda count: width(text[-count:]))
    return [StyledText(_ELLIPSIS, row[0].style), *part_of(row, len(text) - kept, len(text))]


def _line_end(text: str, start: int, room: int, room_below: int) -> int:
    ahead = text[start : start + (max(room, 0) + room_below) * _MOST_CHARS_IN_A_COLUMN]
    fitting = max(1, _chars_that_fit(ahead, room))
    if fitting >= len(ahead):
        return start + len(ahead)
    before, _, _ = ahead[: fitting + 1].rpartition(" ")
    last_fact = ahead.rfind(_BETWEEN_FACTS, 0, fitting + 1)
    if last_fact > 0 and fitting - last_fact <= _GIVEN_UP_FOR_A_FACT:
        return start + last_fact + len(_BETWEEN_FACTS.rstrip())
    next_word = ahead[len(before) :].lstrip(" ").partition(" ")[0]
    if not before.strip(" ") or width(next_word) > room_below:
        return start + fitting  # the word has to be broken anyway
    return start + len(before.rstrip(" "))


def _after_spaces(text: str, position: int) -> int:
    while text.startswith(" ", position):
        position += 1
    return position


def _chars_that_fit(text: str, columns: int) -> int:
    if width(text) <= columns:
        return len(text)
    return bisect_right(range(1, len(text)), columns, key=lambda count: width(text[:count]))
