"""The full text of turns, with tool results and thinking only on request."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from pi_lsp.core.entry import Entry, Kind
from pi_lsp.core.session import Session
from pi_lsp.core.turns import Turn
from pi_lsp.core.values import Json, as_text
from pi_lsp.formats.raw import calls_of, payload, text_of, thinking_of, time_of
from pi_lsp.formats.raw_invocations import answered_call
from pi_lsp.views import words
from pi_lsp.views.labels import kind_name, main_text, turn_gist
from pi_lsp.views.markers import system_summary
from pi_lsp.views.page import Code, Heading, Mono, Page, Prose, Row, Span, Target
from pi_lsp.views.tools import STATUS_WORDS, Summaries, line_count

_SPOKEN = frozenset({Kind.USER, Kind.COMPACTION, Kind.BRANCH_SUMMARY, Kind.CUSTOM_MESSAGE, Kind.OTHER_MESSAGE})

_Statement = tuple[str, Span | Prose | Code, str]


class Include(NamedTuple):
    tool_results: bool = False
    thinking: bool = False


def detail_page(session: Session, turns: Sequence[Turn], summaries: Summaries, include: Include) -> Page:
    page: Page = [Heading(words.joined(session.id, session.name), 1, Target(session.path))]
    for turn in turns:
        page.append(Heading(turn.name, 2, Target(session.path, turn.first.id), turn_gist(session, turn, 60)))
        for entry in turn.entries:
            record = session.record(entry)
            target, time = Target(session.path, entry.id), words.clock(time_of(record))
            statements = _statements(session, entry, record, summaries, include)
            page += [Row(target, time, *statement, not turn.active) for statement in statements]
    return page


def _statements(
    session: Session, entry: Entry, record: Json, summaries: Summaries, include: Include
) -> Iterator[_Statement]:
    message, text, kind = payload(record), main_text(entry, record), kind_name(entry, record)
    if entry.kind is Kind.ASSISTANT:
        if include.thinking and (thinking := thinking_of(message)):
            yield "thinking", Prose(thinking), ""
        if text:
            yield kind, Prose(text), ""
        for call in calls_of(message):
            note = "" if session.pairing.result(entry, call.id) else f"({STATUS_WORDS['']})"
            yield call.name, Mono(summaries.full(call)), note
        if entry.status:
            yield "status", words.joined(entry.status, as_text(message.get("errorMessage"))), ""
    elif entry.kind is Kind.RESULT:
        answered = answered_call(session, entry)
        what = f"{answered.name} {summaries.brief(answered)}" if answered else as_text(message.get("toolName"))
        lines = words.count(line_count(text_of(message)), "line")
        yield kind, f"{what} → {STATUS_WORDS[entry.status]}, {lines}", ""
        yield from _output(text, include)
    elif entry.kind is Kind.SHELL:
        yield "user shell", Mono(text), "→ failed" * entry.failed
        yield from _output(as_text(message.get("output")), include)
    elif entry.kind is Kind.SYSTEM:
        yield kind, system_summary(session, entry), ""
    else:
        yield kind, Prose(text) if entry.kind in _SPOKEN else words.cut(words.one_line(text), 200), ""


def _output(text: str, include: Include) -> Iterator[_Statement]:
    if not include.tool_results:
        first, more = text.split("\n", 3)[:3], line_count(text) - 3
        text = "\n".join([*(words.cut(one, 80) for one in first), *[f"…(+{words.count(more, 'line')})"] * (more > 0)])
    if text.strip():
        yield "output", Code(text.rstrip("\n")), ""
