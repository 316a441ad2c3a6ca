"""Makes text fit a number of columns, by wrapping or by an ellipsis."""

from bisect import bisect_right
from collections.abc import Iterator

from pi_lsp.render.plain import display_width
from pi_lsp.render.terminal.styled_text import Row, StyledText, lines_of, slice_row, spaces, text_of, width_of

_ELLIPSIS = "…"
_MAX_CHARS_PER_COLUMN = 4  # combining marks have no width
_SEPARATOR = " · "
_SEPARATOR_SLACK = 16  # a line may end this much early, so that a number keeps its unit


def wrap_row(row: Row, columns: int, hanging: int = 0, reserved: int = 0) -> Iterator[Row]:
    """Wrap at spaces. Later lines get `hanging` more indent than the first, which ends `reserved` columns early."""
    text = text_of(row).rstrip(" ")
    leading = len(text) - len(text.lstrip(" "))
    indent = min(leading + hanging, columns // 2)
    end = _line_end(text, 0, columns - reserved, columns - indent)
    yield slice_row(row, 0, end)
    while (start := _after_spaces(text, end)) < len(text):
        end = _line_end(text, start, columns - indent, columns - indent)
        yield [spaces(indent), *slice_row(row, start, end)]


def wrapped_text(text: str, style: str, columns: int, hanging: int = 0) -> Iterator[Row]:
    for line in lines_of(text):
        yield from wrap_row([StyledText(line, style)], columns, hanging)


def truncate_end(row: Row, columns: int) -> Row:
    if width_of(row) <= columns:
        return row
    return [*slice_row(row, 0, _chars_that_fit(text_of(row), columns - 1)), StyledText(_ELLIPSIS, row[-1].style)]


def truncate_start(row: Row, columns: int) -> Row:
    if width_of(row) <= columns:
        return row
    text = text_of(row)
    kept = bisect_right(range(1, len(text)), columns - 1, key=lambda count: display_width(text[-count:]))
    return [StyledText(_ELLIPSIS, row[0].style), *slice_row(row, len(text) - kept, len(text))]


def _line_end(text: str, start: int, room: int, next_line_room: int) -> int:
    ahead = text[start : start + (max(room, 0) + next_line_room) * _MAX_CHARS_PER_COLUMN]
    fitting = max(1, _chars_that_fit(ahead, room))
    if fitting >= len(ahead):
        return start + len(ahead)
    before, _, _ = ahead[: fitting + 1].rpartition(" ")
    last_separator = ahead.rfind(_SEPARATOR, 0, fitting + 1)
    if last_separator > 0 and fitting - last_separator <= _SEPARATOR_SLACK:
        return start + last_separator + len(_SEPARATOR.rstrip())
    next_word = ahead[len(before) :].lstrip(" ").partition(" ")[0]
    if not before.strip(" ") or display_width(next_word) > next_line_room:
        return start + fitting  # the word has to be broken anyway
    return start + len(before.rstrip(" "))


def _after_spaces(text: str, position: int) -> int:
    while text.startswith(" ", position):
        position += 1
    return position


def _chars_that_fit(text: str, columns: int) -> int:
    if display_width(text) <= columns:
        return len(text)
    return bisect_right(range(1, len(text)), columns, key=lambda count: display_width(text[:count]))
