"""Lays out the dialogue and the trace, for both the terminal and the editor."""

from collections.abc import Iterator
from itertools import groupby

from pi_lsp.activity.findings.outcomes import FindingKind, command_at, tool_of
from pi_lsp.document import blocks as doc
from pi_lsp.document import words
from pi_lsp.document.blocks import Statement
from pi_lsp.document.entry_text import CLEARED, NO_SUMMARY, kind_name, main_text, short_text
from pi_lsp.document.findings import FINDING_NAMES
from pi_lsp.document.labels import first_and_last_time, turn_gist, unknown_count
from pi_lsp.document.system_summaries import diagnostic_summary
from pi_lsp.document.tool_summaries import ToolSummaries, status_word
from pi_lsp.features.read.selection import Selection, ShownRecord
from pi_lsp.features.read.statements import StatementWalker
from pi_lsp.session import Call, Entry, Kind, Message, Session, Status
from pi_lsp.session.invocations import call_seconds
from pi_lsp.session.message import Diagnostic, Image, OtherBlock, ShellRun, Summary, Text, Thinking
from pi_lsp.session.prefetch import prefetched

_USER_CHARS = 800
_ASSISTANT_CHARS = 600
_SUMMARY_CHARS = 160
_ERROR_CHARS = 300
_OUTPUT_CHARS = 100
_BLOCK_NAMES: dict[type, str] = {Text: "text", Thinking: "thinking", Image: "image", Call: "toolCall"}


def transcript(session: Session, selection: Selection, summaries: ToolSummaries) -> doc.Document:
    blocks: list[doc.Block] = [*_header_items(session, selection)]
    if selection.empty_range:
        blocks.append(doc.line("The range is empty: it starts where it ends."))
    if selection.skipped:
        earlier = doc.Link(words.count(selection.skipped, "earlier record"), doc.TranscriptPageLink(selection.skipped))
        blocks.append(doc.line("… ", earlier, " not shown"))
    blocks += turn_sections(session, selection, summaries)
    if later := selection.total - selection.skipped - len(selection.records):
        newest = doc.Link(words.count(later, "later record"), doc.TranscriptPageLink(None))
        blocks.append(doc.line("… ", newest, " not shown"))
    return doc.Document(blocks, f"{'Trace' if selection.window.trace else 'Dialogue'} of {session.id}", session.ref())


def turn_sections(session: Session, selection: Selection, summaries: ToolSummaries) -> list[doc.Section]:
    walker = _TranscriptWalker(session, selection, summaries)
    sections = []
    for first, records in groupby(selection.records, key=lambda shown: session.turn_of(shown.entry).first):
        turn = session.turn_of(first)
        messages = list(map(walker.record, records))
        sections.append(doc.Section(turn.name, messages, session.ref(first), turn_gist(session, turn, 60)))
    return sections


def _header_items(session: Session, selection: Selection) -> list[doc.Item]:
    branch, window = selection.branch, selection.window
    times = map(words.local_time, first_and_last_time(session, branch))
    model_entries = (entry for entry in reversed(branch) if entry.kind in (Kind.ASSISTANT, Kind.MODEL_CHANGE))
    model = next(filter(None, (session.message(entry).model for entry in model_entries)), "")
    tools = words.tally(tool for shown in selection.records for tool in _tools_called(shown))
    about = words.joined(" → ".join(filter(None, times)), session.head.cwd, session.name, model)
    left_out = selection.failed_replies_left_out
    counts = words.joined(
        words.count(sum(entry.kind is Kind.USER for entry in branch), "prompt"),
        f"{len(selection.records):,} of {words.count(selection.total, 'record')} shown",
        left_out and f"{words.count(left_out, 'failed reply', 'failed replies')} left out, which the trace shows",
        unknown_count(branch),
        window.all_branches and "all branches, ~ marks abandoned ones",
        window.leaf and not session.is_active(window.leaf) and "an abandoned branch",
        tools and f"calls: {tools}",
    )
    return [doc.item(text) for text in (about, counts) if text]


def _tools_called(shown: ShownRecord) -> list[str]:
    if shown.prefetched:
        return [call.name for call in shown.prefetched.calls]
    return [tool for _, tool in shown.entry.calls]


class _TranscriptWalker(StatementWalker):
    def __init__(self, session: Session, selection: Selection, summaries: ToolSummaries) -> None:
        super().__init__(session, summaries)
        self.leaf = selection.window.leaf
        self._trace = selection.window.trace
        self._with_errors = selection.window.failed_replies

    def record(self, shown: ShownRecord) -> doc.MessageBlock:
        block = self.block(shown.entry)
        prefetch = shown.prefetched
        if prefetch is None:
            return block
        mark = f"[recommend] [written {block.time}]"
        unmarked = self._prefetched(prefetch, prefetched(self.message(shown.entry)))
        return block._replace(
            time="execution time unknown" if prefetch.time is None else words.clock(prefetch.time),
            statements=[one._replace(note=words.spaced(one.note, mark)) for one in unmarked],
        )

    def on_cleared_context(self, entry: Entry) -> Statement:
        return Statement("cleared", CLEARED)

    def on_prompt(self, entry: Entry, message: Message) -> Iterator[Statement]:
        body = doc.Prose(main_text(message), as_typed=True)
        yield Statement("user", doc.InlineProse(short_text(message), _USER_CHARS) if self._trace else body)

    def on_summary(self, entry: Entry, message: Message, summary: Summary) -> Iterator[Statement]:
        text = main_text(message)
        is_quoted = self._trace or text == NO_SUMMARY
        yield Statement(entry.kind.value, _shortened(text) if is_quoted else f"summary of {words.chars(len(text))}")

    def on_other(self, entry: Entry, message: Message) -> Iterator[Statement]:
        if diagnostic := message.part(Diagnostic):
            yield Statement("discovery", diagnostic_summary(diagnostic))
        elif entry.kind in (Kind.SYSTEM, Kind.CONTEXT_EDIT):
            yield Statement(entry.kind.value, self.text_of(entry, message))
        else:
            yield Statement(kind_name(message), _shortened(main_text(message)))

    def reply_text(self, message: Message) -> Iterator[Statement]:
        if (text := message.text).strip():
            yield Statement("assistant", doc.InlineProse(text, _ASSISTANT_CHARS) if self._trace else doc.Prose(text))

    def call_summary(self, call: Call) -> doc.Mono:
        return doc.Mono(self.summaries.full(call) if self._trace else self.summaries.brief(call))

    def failure(self, entry: Entry, message: Message) -> Statement:
        error = words.cut(words.one_line(message.error), _ERROR_CHARS)
        details = (f"last block: {_last_block(message)}", error) if self._trace else (self._with_errors and error,)
        return Statement("status", words.joined(entry.status, *details), failed=self.is_a_fault(entry))

    def on_result(self, entry: Entry) -> Iterator[Statement]:
        if entry.status is Status.OK and not self._trace:
            return  # the result is here only for the user's words in it
        message = self.message(entry)
        reply = self.session.pairing.caller(entry)
        if reply is None:
            yield self._result(message, None)._replace(note="(no call recorded)")
            return
        reply_message = self.session.message(reply) if self._trace else None
        tool_called = tool_of(self.session, entry)
        statement = self._result(message, reply_message, tool_called, command_at(self.session, entry))
        outcome = self.findings.outcome(entry)
        note = f"({self.outcome_word(entry)})" if outcome.contradicts_status else ""
        yield statement._replace(note=note, failed=outcome.is_a_fault)

    def _result(self, message: Message, reply: Message | None, tool_called: str = "", command: str = "") -> Statement:
        tool = message.result.tool or tool_called
        text = status_word(message.status)
        if self._trace:
            text = self.summaries.result(message, tool, call_seconds(reply, message), command)
        return Statement("result", words.spaced(tool, text), failed=message.status is Status.ERROR)

    def on_shell(self, entry: Entry, message: Message, run: ShellRun) -> Iterator[Statement]:
        outcome = self.findings.outcome(entry)
        ending = "cancelled" if run.cancelled else run.exit_code and f"exit code {run.exit_code}"
        hidden = outcome.problem is FindingKind.HIDDEN_FAILURE and FINDING_NAMES[FindingKind.HIDDEN_FAILURE]
        note = words.joined(ending, hidden, self._trace and self.summaries.preview(message, run.command, _OUTPUT_CHARS))
        summary = self.call_summary(Call("", "bash", {"command": run.typed}))
        speaker = f"user {run.language}" if run.script else "user shell"
        yield Statement(speaker, summary, note and f"→ {note}", failed=outcome.is_a_fault)

    def _prefetched(self, message: Message, batch: tuple[Message, ...]) -> Iterator[Statement]:
        if message.kind is Kind.RESULT:
            callers = (one for one in batch if any(call.id == message.result.call_id for call in one.calls))
            yield self._result(message, next(callers, None))
        else:
            for call in message.calls:
                yield self.call(call, is_answered=any(one.result.call_id == call.id for one in batch))


def _shortened(text: str) -> str:
    return words.cut(words.one_line(text), _SUMMARY_CHARS)


def _last_block(reply: Message) -> str:
    if not reply.parts:
        return "none"
    last = reply.parts[-1]
    return last.name if isinstance(last, OtherBlock) else _BLOCK_NAMES.get(type(last), "")
