"""Renders messages as a conversation: who speaks, what they say, and each call with what it changed."""

from collections.abc import Iterable, Iterator
from itertools import islice, pairwise

from pi_lsp.document import words
from pi_lsp.document.blocks import Code, FileDiff, MessageBlock, Mono, Prose, Section, Statement
from pi_lsp.render.plain import plain_text
from pi_lsp.render.terminal import styled_text as styles
from pi_lsp.render.terminal.code import diff_rows
from pi_lsp.render.terminal.fitting import wrap_row, wrapped_text
from pi_lsp.render.terminal.prose import prose_rows
from pi_lsp.render.terminal.spans import styled
from pi_lsp.render.terminal.styled_text import Row, StyledText, lines_of, printable_run, spaces, width_of, with_margin

_MAX_COLUMNS = 120  # longer lines are hard to read, and put the address far from the text
_MIN_COLUMNS_FOR_TIMES = 80
_DIFF_LINES = 24
_DIFF_CONTEXT = 2
_DIFF_LINE_CHARS = 300
_INDENT = 2
_CALL_BODY_INDENT = 4
_SPEAKERS = {"user": styles.GREEN, "assistant": styles.BLUE}


def turn_rows(turn: Section, columns: int, *, coloured: bool) -> Iterator[Row]:
    columns = min(columns, _MAX_COLUMNS)
    title = [StyledText("── ", styles.FAINT), printable_run(turn.title, styles.bold(styles.YELLOW)), spaces(1)]
    yield []
    yield from wrap_row([*title, StyledText("─" * (columns - width_of(title)), styles.FAINT)], columns)
    yield from message_rows((one for one in turn.blocks if isinstance(one, MessageBlock)), columns, coloured=coloured)


def message_rows(messages: Iterable[MessageBlock], columns: int, *, coloured: bool) -> Iterator[Row]:
    needs_a_gap = True
    for message in messages:
        place = _time_and_address(message, columns)
        for statement in message.statements:
            if isinstance(statement.body, Prose) or needs_a_gap:
                yield []
            yield from _statement(statement, place, columns, coloured)
            needs_a_gap = statement.kind == "user"
            place = ""  # only the first statement of a message shows it


def _time_and_address(message: MessageBlock, columns: int) -> str:
    time = message.time if columns >= _MIN_COLUMNS_FOR_TIMES else ""
    address = words.one_line(message.target.address)
    return words.spaced(time, f"~{address}" if message.abandoned else address)


def _statement(statement: Statement, place: str, columns: int, coloured: bool) -> Iterator[Row]:
    body = statement.body
    if isinstance(body, Prose):
        colour = _SPEAKERS.get(statement.kind, styles.MAGENTA)
        margin = StyledText("▌ ", colour) if statement.kind == "user" else spaces(_INDENT)
        speaker = printable_run(statement.kind, styles.bold(colour))
        yield from _with_right_label([speaker, *_note(statement)], place, columns)
        yield from with_margin(margin, prose_rows(body, columns - _INDENT, coloured=coloured))
    elif isinstance(body, Code):
        rows = wrapped_text(plain_text(body), styles.FAINT, columns - _CALL_BODY_INDENT, hanging=_INDENT)
        yield from with_margin(spaces(_CALL_BODY_INDENT), rows)
    else:
        yield from _with_right_label([spaces(_INDENT), *_label(statement), *_summary(statement)], place, columns)
        for diff in statement.diffs():
            yield from with_margin(spaces(_CALL_BODY_INDENT), _diff(diff, columns - _CALL_BODY_INDENT))


def _label(statement: Statement) -> Row:
    kind = statement.kind
    if statement.failed or kind == "status":
        return [printable_run(f"✗ {kind} ", styles.bold(styles.RED))]
    if isinstance(statement.body, Mono):
        return [StyledText("● ", styles.CYAN), printable_run(f"{kind} ", styles.bold(styles.CYAN))]
    if kind in _SPEAKERS:
        return [printable_run(f"{kind} ", styles.bold(_SPEAKERS[kind]))]
    return [StyledText("└ ", styles.FAINT)] if kind == "result" else [printable_run(f"◆ {kind} ", styles.MAGENTA)]


def _summary(statement: Statement) -> Row:
    text = plain_text(statement.body)
    if statement.failed:
        return [printable_run(text, styles.RED), *_note(statement)]
    if statement.kind == "result":
        return [*(StyledText(run.text, run.style or styles.FAINT) for run in styled([text])), *_note(statement)]
    return [printable_run(text), *_note(statement)]


def _note(statement: Statement) -> Row:
    colour = styles.RED if statement.failed else styles.YELLOW
    return [printable_run(f" {statement.note}", colour)] if statement.note else []


def _with_right_label(row: Row, place: str, columns: int) -> Iterator[Row]:
    """Wrap the row, and put the time and the address at the right end of its first line."""
    label = [StyledText(place, styles.FAINT)]
    if width_of(label) > columns // 2:
        yield from wrap_row([*row, spaces(1), *label], columns, _INDENT)
        return
    rows = wrap_row(row, columns, _INDENT, reserved=width_of(label) + 2 if place else 0)
    first = next(rows)
    yield [*first, spaces(columns - width_of(first) - width_of(label)), *label]
    yield from rows


def _diff(diff: FileDiff, columns: int) -> Iterator[Row]:
    if diff.heading:
        yield from wrap_row([printable_run(diff.heading, styles.BOLD)], columns)
    lines = lines_of(diff.text)
    shown = _excerpt(lines)
    for previous, index in pairwise([shown[0] - 1, *shown]):
        if index > previous + 1:
            yield [StyledText(" ⋮", styles.FAINT)]
        yield from diff_rows([words.cut(lines[index], _DIFF_LINE_CHARS)], columns, styles.FAINT)
    if more := len(lines) - len(shown):
        note = f"… {words.count(more, 'more line')}, which `changes` shows"
        yield from wrap_row([StyledText(note, styles.FAINT)], columns)


def _excerpt(lines: list[str]) -> list[int]:
    """Return the indexes of the lines to show. A long diff drops unchanged lines before it drops any change."""
    everything = range(len(lines))
    if len(lines) <= _DIFF_LINES:
        return list(everything)
    near_a_change = (
        index
        for index in everything
        if any(text.startswith(("+", "-")) for text in lines[max(0, index - _DIFF_CONTEXT) : index + _DIFF_CONTEXT + 1])
    )
    return list(islice(near_a_change, _DIFF_LINES)) or list(everything[:_DIFF_LINES])
