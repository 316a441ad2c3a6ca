"""Messages as a conversation: who speaks, what they say, and each call with what it changed."""

from collections.abc import Iterable, Iterator
from itertools import islice, pairwise

from pi_lsp.document import words
from pi_lsp.document.blocks import Code, FileDiff, MessageBlock, Mono, Prose, Section, Statement
from pi_lsp.render.plain import plain
from pi_lsp.render.terminal.code import diff_rows
from pi_lsp.render.terminal.fitting import wrapped, wrapped_text
from pi_lsp.render.terminal.prose import prose_rows
from pi_lsp.render.terminal.spans import styled
from pi_lsp.render.terminal.styled_text import (
    BLUE,
    BOLD,
    CYAN,
    FAINT,
    GREEN,
    MAGENTA,
    RED,
    YELLOW,
    Row,
    StyledText,
    behind,
    bold,
    lines_of,
    run_of,
    spaces,
    width_of,
)

_WIDEST = 120  # longer lines are hard to read, and their addresses far away
_WIDE_ENOUGH_FOR_TIMES = 80
_DIFF_LINES, _DIFF_CONTEXT, _DIFF_LINE_CHARS = 24, 2, 300
_INDENT, _UNDER_A_CALL = 2, 4
_SPEAKERS = {"user": GREEN, "assistant": BLUE}


def turn_rows(turn: Section, columns: int, *, coloured: bool) -> Iterator[Row]:
    columns = min(columns, _WIDEST)
    title = [StyledText("── ", FAINT), run_of(turn.title, bold(YELLOW)), spaces(1)]
    yield []
    yield from wrapped([*title, StyledText("─" * (columns - width_of(title)), FAINT)], columns)
    yield from message_rows((one for one in turn.blocks if isinstance(one, MessageBlock)), columns, coloured=coloured)


def message_rows(messages: Iterable[MessageBlock], columns: int, *, coloured: bool) -> Iterator[Row]:
    needs_a_gap = True
    for message in messages:
        place = _place(message, columns)
        for statement in message.statements:
            if isinstance(statement.body, Prose) or needs_a_gap:
                yield []
            yield from _statement(statement, place, columns, coloured)
            needs_a_gap = statement.kind == "user"
            place = ""  # once for each message


def _place(message: MessageBlock, columns: int) -> str:
    time = message.time if columns >= _WIDE_ENOUGH_FOR_TIMES else ""
    address = words.one_line(message.target.address)
    return words.spaced(time, f"~{address}" if message.abandoned else address)


def _statement(statement: Statement, place: str, columns: int, coloured: bool) -> Iterator[Row]:
    body = statement.body
    if isinstance(body, Prose):
        colour = _SPEAKERS.get(statement.kind, MAGENTA)
        margin = StyledText("▌ ", colour) if statement.kind == "user" else spaces(_INDENT)
        yield from _with_place([run_of(statement.kind, bold(colour)), *_note(statement)], place, columns)
        yield from behind(margin, prose_rows(plain(body), columns - _INDENT, coloured=coloured))
    elif isinstance(body, Code):
        yield from behind(spaces(_UNDER_A_CALL), wrapped_text(plain(body), FAINT, columns - _UNDER_A_CALL, _INDENT))
    else:
        yield from _with_place([spaces(_INDENT), *_label(statement), *_summary(statement)], place, columns)
        for diff in statement.diffs():
            yield from behind(spaces(_UNDER_A_CALL), _diff(diff, columns - _UNDER_A_CALL))


def _label(statement: Statement) -> Row:
    kind = statement.kind
    if statement.failed or kind == "status":
        return [run_of(f"✗ {kind} ", bold(RED))]
    if isinstance(statement.body, Mono):
        return [StyledText("● ", CYAN), run_of(f"{kind} ", bold(CYAN))]
    if kind in _SPEAKERS:
        return [run_of(f"{kind} ", bold(_SPEAKERS[kind]))]
    return [StyledText("└ ", FAINT)] if kind == "result" else [run_of(f"◆ {kind} ", MAGENTA)]


def _summary(statement: Statement) -> Row:
    text = plain(statement.body)
    if statement.failed:
        return [run_of(text, RED), *_note(statement)]
    if statement.kind == "result":
        return [*(StyledText(run.text, run.style or FAINT) for run in styled([text])), *_note(statement)]
    return [run_of(text), *_note(statement)]


def _note(statement: Statement) -> Row:
    return [run_of(f" {statement.note}", RED if statement.failed else YELLOW)] if statement.note else []


def _with_place(row: Row, place: str, columns: int) -> Iterator[Row]:
    """The time and the address end the first line, out of the way of the reading eye."""
    label = [StyledText(place, FAINT)]
    if width_of(label) > columns // 2:
        yield from wrapped([*row, spaces(1), *label], columns, _INDENT)
        return
    rows = wrapped(row, columns, _INDENT, kept_free=width_of(label) + 2 if place else 0)
    first = next(rows)
    yield [*first, spaces(columns - width_of(first) - width_of(label)), *label]
    yield from rows


def _diff(diff: FileDiff, columns: int) -> Iterator[Row]:
    if diff.heading:
        yield from wrapped([run_of(diff.heading, BOLD)], columns)
    lines = lines_of(diff.text)
    shown = _excerpt(lines)
    for previous, at in pairwise([shown[0] - 1, *shown]):
        if at > previous + 1:
            yield [StyledText(" ⋮", FAINT)]
        yield from diff_rows([words.cut(lines[at], _DIFF_LINE_CHARS)], columns, FAINT)
    if more := len(lines) - len(shown):
        yield from wrapped([StyledText(f"… {words.count(more, 'more line')}, which `changes` shows", FAINT)], columns)


def _excerpt(lines: list[str]) -> list[int]:
    """The positions to show. A long diff gives up unchanged lines before any change."""
    everything = range(len(lines))
    if len(lines) <= _DIFF_LINES:
        return list(everything)
    near_a_change = (
        at
        for at in everything
        if any(text.startswith(("+", "-")) for text in lines[max(0, at - _DIFF_CONTEXT) : at + _DIFF_CONTEXT + 1])
    )
    return list(islice(near_a_change, _DIFF_LINES)) or list(everything[:_DIFF_LINES])
