"""Lays out the full text of turns. Tool results and thinking are included only on request."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from pi_lsp.document import words
from pi_lsp.document.blocks import Code, Document, MessageBlock, Mono, Prose, Section, Statement
from pi_lsp.document.budget import allocate, cut_to_fit
from pi_lsp.document.entry_text import kind_name, main_text, short_text
from pi_lsp.document.labels import turn_gist
from pi_lsp.document.tool_summaries import ToolSummaries
from pi_lsp.features.read.statements import StatementWalker
from pi_lsp.session import TURN_OPENERS, Entry, Kind, Message, Session, Turn
from pi_lsp.session.answers import last_reply_text
from pi_lsp.session.invocations import answered_call
from pi_lsp.session.message import ShellRun

_PROSE_KINDS = frozenset({Kind.USER, Kind.COMPACTION, Kind.BRANCH_SUMMARY, Kind.CUSTOM_MESSAGE, Kind.OTHER_MESSAGE})
_PREVIEW_LINES = 3
_PREVIEW_CHARS = 80
_TITLE_CHARS = 40
_LABEL_CHARS = 35
_MIN_TEXT_CHARS = 60


class DetailOptions(NamedTuple):
    """The optional content of a detail view."""

    tool_results: bool = False
    thinking: bool = False


def detail(session: Session, turns: Sequence[Turn], summaries: ToolSummaries, include: DetailOptions) -> Document:
    walker = _DetailWalker(session, summaries, include)
    sections = [
        Section(turn.name, list(map(walker.block, turn.entries)), session.ref(turn.first), turn_gist(session, turn, 60))
        for turn in turns
    ]
    return Document(sections, words.joined(session.id, session.name), session.ref())


def questions_and_answers(session: Session, turns: Sequence[Turn], room: int | None) -> Document:
    """Show only each turn's prompt and final answer. The longest texts are cut until all fit in `room` characters."""
    texts = [(turn, entry, text) for turn in turns for entry, text in _question_and_answer(session, turn)]
    needs = [len(text) for *_, text in texts]
    overhead = _TITLE_CHARS + sum(_LABEL_CHARS + len(entry.id) + len(entry.status) for _, entry, _ in texts)
    limits = needs if room is None else allocate(room - overhead, needs)
    messages: dict[Entry, list[MessageBlock]] = {turn.first: [] for turn in turns}
    for (turn, entry, text), limit in zip(texts, limits, strict=True):
        message = session.message(entry)
        note = f"({entry.status})" if entry.failed else ""
        body = Prose(cut_to_fit(text, max(limit, _MIN_TEXT_CHARS)), as_typed=entry.kind is Kind.USER)
        statement = Statement(kind_name(message), body, note)
        block = MessageBlock(session.ref(entry), turn.name, words.clock(message.time), [statement], not turn.active)
        messages[turn.first].append(block)
    sections = [Section(turn.name, messages[turn.first], session.ref(turn.first)) for turn in turns]
    return Document(sections, session.id, session.ref())


def _question_and_answer(session: Session, turn: Turn) -> Iterator[tuple[Entry, str]]:
    if turn.first.kind in TURN_OPENERS:
        yield turn.first, short_text(session.message(turn.first))
    if answer := last_reply_text(session, turn.entries):
        yield answer


class _DetailWalker(StatementWalker):
    def __init__(self, session: Session, summaries: ToolSummaries, include: DetailOptions) -> None:
        super().__init__(session, summaries)
        self._include = include

    def on_result(self, entry: Entry) -> Iterator[Statement]:
        message = self.message(entry)
        call = answered_call(self.session, entry)
        what = f"{call.name} {self.summaries.brief(call)}" if call else message.result.tool
        lines = words.count(words.line_count(message.text), "line")
        yield Statement(kind_name(message), f"{what} → {self.outcome_word(entry)}, {lines}")
        yield from self._output(message, main_text(message), call.command if call else "")

    def on_shell(self, entry: Entry, message: Message, run: ShellRun) -> Iterator[Statement]:
        yield Statement("user shell", Mono(run.typed), "→ failed" if self.is_a_fault(entry) else "")
        yield from self._output(message, run.output, run.command)

    def on_other(self, entry: Entry, message: Message) -> Iterator[Statement]:
        text = self.text_of(entry, message)
        if entry.kind in _PROSE_KINDS:
            yield Statement(kind_name(message), Prose(text, as_typed=entry.kind is Kind.USER))
        elif entry.kind is Kind.SYSTEM:
            yield Statement(kind_name(message), text)
        else:
            yield Statement(kind_name(message), words.cut(words.one_line(text), 200))

    def reply_text(self, message: Message) -> Iterator[Statement]:
        if self._include.thinking and message.thinking:
            yield Statement("thinking", Prose(message.thinking))
        if text := main_text(message):
            yield Statement(kind_name(message), Prose(text))

    def failure(self, entry: Entry, message: Message) -> Statement:
        return Statement("status", words.joined(entry.status, message.error))

    def _output(self, message: Message, text: str, command: str) -> Iterator[Statement]:
        if self._include.tool_results:
            shown = text
        elif self.summaries.ends_with_result(message, command):
            shown = _last_lines(text, self.summaries.verdict(message, command))
        else:
            shown = _first_lines(text)
        if shown.strip():
            yield Statement("output", Code(shown.rstrip("\n")))


def _last_lines(output: str, verdict: str) -> str:
    lines = output.rstrip().split("\n")
    kept = lines[-_PREVIEW_LINES:]
    if verdict and len(lines) > len(kept) and verdict not in map(words.one_line, kept):
        kept[0] = verdict
    left_out = [f"(+{words.count(len(lines) - len(kept), 'line')})…"] if len(lines) > len(kept) else []
    return "\n".join([*left_out, *(words.cut(one, _PREVIEW_CHARS) for one in kept)])


def _first_lines(text: str) -> str:
    lines = [words.cut(one, _PREVIEW_CHARS) for one in text.split("\n", _PREVIEW_LINES)[:_PREVIEW_LINES]]
    if (more := words.line_count(text) - _PREVIEW_LINES) > 0:
        lines.append(f"…(+{words.count(more, 'line')})")
    return "\n".join(lines)
