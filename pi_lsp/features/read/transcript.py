"""The dialogue and the trace, for the terminal and the editor alike."""

from collections.abc import Iterator
from functools import partial
from itertools import groupby

from pi_lsp.activity.checks.findings import Findings
from pi_lsp.activity.checks.outcomes import Trouble, command_at
from pi_lsp.document import words
from pi_lsp.document.blocks import (
    Block,
    Document,
    Item,
    Link,
    MessageBlock,
    Mono,
    OtherPart,
    Prose,
    Section,
    Speech,
    Statement,
    item,
    line,
)
from pi_lsp.document.findings import NAMES, outcome_word
from pi_lsp.document.labels import (
    CLEARED,
    NO_SUMMARY,
    first_and_last_time,
    kind_name,
    main_text,
    short_text,
    turn_gist,
    unknown_count,
)
from pi_lsp.document.markers import SystemSummaries, diagnostic_summary
from pi_lsp.document.tool_summaries import Summaries, status_word
from pi_lsp.features.read.call_diffs import call_diffs
from pi_lsp.features.read.selection import Selection, Shown
from pi_lsp.session.entry import BOOKKEEPING, Entry, Kind, Status, Trait
from pi_lsp.session.invocations import call_seconds
from pi_lsp.session.message import Call, Diagnostic, Image, Message, OtherBlock, ShellRun, Text, Thinking
from pi_lsp.session.prefetch import prefetched
from pi_lsp.session.session import Session

_USER_CHARS, _ASSISTANT_CHARS, _SUMMARY_CHARS, _ERROR_CHARS, _OUTPUT_CHARS = 800, 600, 160, 300, 100
_BLOCK_NAMES: dict[type, str] = {Text: "text", Thinking: "thinking", Image: "image", Call: "toolCall"}


def transcript(session: Session, selection: Selection, summaries: Summaries) -> Document:
    blocks: list[Block] = [*_facts(session, selection)]
    if selection.empty_range:
        blocks.append(line("The range is empty: it starts where it ends."))
    if selection.skipped:
        earlier = Link(words.count(selection.skipped, "earlier record"), OtherPart(selection.skipped))
        blocks.append(line("… ", earlier, " not shown"))
    blocks += turn_sections(session, selection, summaries)
    if later := selection.total - selection.skipped - len(selection.records):
        blocks.append(line("… ", Link(words.count(later, "later record"), OtherPart(None)), " not shown"))
    return Document(blocks, f"{'Trace' if selection.window.trace else 'Dialogue'} of {session.id}", session.ref())


def turn_sections(session: Session, selection: Selection, summaries: Summaries) -> list[Section]:
    narrator, sections = _Narrator(session, selection, summaries), []
    for first, records in groupby(selection.records, key=lambda shown: session.turn_of(shown.entry).first):
        turn, messages = session.turn_of(first), list(map(narrator.message, records))
        sections.append(Section(turn.name, messages, session.ref(first), turn_gist(session, turn, 60)))
    return sections


def _facts(session: Session, selection: Selection) -> list[Item]:
    branch, window = selection.branch, selection.window
    times = map(words.local_time, first_and_last_time(session, branch))
    naming_a_model = (entry for entry in reversed(branch) if entry.kind in (Kind.ASSISTANT, Kind.MODEL_CHANGE))
    model = next(filter(None, (session.message(entry).model for entry in naming_a_model)), "")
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
    return [item(text) for text in (about, counts) if text]


def _tools_called(shown: Shown) -> list[str]:
    if shown.prefetched:
        return [call.name for call in shown.prefetched.calls]
    return [tool for _, tool in shown.entry.calls]


class _Narrator:
    def __init__(self, session: Session, selection: Selection, summaries: Summaries) -> None:
        self._session = session
        self._summaries = summaries
        self._trace = selection.window.trace
        self._with_errors = selection.window.failed_replies
        self._leaf = selection.window.leaf
        self._findings = Findings(session, summaries.verdicts)
        self._systems = SystemSummaries(session)

    def message(self, shown: Shown) -> MessageBlock:
        session, entry = self._session, shown.entry
        message = session.message(entry)
        time = words.clock(message.time)
        if early := shown.prefetched:
            mark = f"[recommend] [written {time}]"
            time = "execution time unknown" if early.time is None else words.clock(early.time)
            unmarked = self._prefetched(early, prefetched(message))
            statements = [one._replace(note=words.spaced(one.note, mark)) for one in unmarked]
        else:
            statements = list(self._statements(entry, message))
        abandoned = not session.is_active(entry)
        return MessageBlock(session.ref(entry), session.turn_name(entry), time, statements, abandoned)

    def _statements(self, entry: Entry, message: Message) -> Iterator[Statement]:
        if entry.trait is Trait.FRESH_START:
            yield Statement("cleared", CLEARED)
            if entry.kind in BOOKKEEPING:  # a mere marker
                return
        if entry.kind is Kind.USER:
            speech = Speech(short_text(message), _USER_CHARS) if self._trace else Prose(main_text(message))
            yield Statement("user", speech)
        elif entry.kind is Kind.ASSISTANT:
            yield from self._reply(entry, message)
        elif entry.kind is Kind.RESULT:
            yield self._paired_result(entry, message)
        elif entry.kind is Kind.SYSTEM:
            yield Statement("system", self._systems.of(entry))
        elif run := message.part(ShellRun):
            yield self._shell(entry, message, run)
        elif diagnostic := message.part(Diagnostic):
            yield Statement("discovery", diagnostic_summary(diagnostic))
        elif entry.kind is Kind.CONTEXT_EDIT:
            yield Statement(entry.kind.value, main_text(message))
        elif entry.kind in (Kind.COMPACTION, Kind.BRANCH_SUMMARY):
            yield Statement(entry.kind.value, self._summed_up(main_text(message)))
        else:
            yield Statement(kind_name(message), words.cut(words.one_line(main_text(message)), _SUMMARY_CHARS))

    def _summed_up(self, text: str) -> str:
        if self._trace or text == NO_SUMMARY:
            return words.cut(words.one_line(text), _SUMMARY_CHARS)
        return f"summary of {words.chars(len(text))}"

    def _reply(self, entry: Entry, message: Message) -> Iterator[Statement]:
        if (text := message.text).strip():
            yield Statement("assistant", Speech(text, _ASSISTANT_CHARS) if self._trace else Prose(text))
        for call in message.calls:
            result = self._session.pairing.result(entry, call.id, self._leaf)
            statement = self._call(call, is_answered=result is not None)
            yield statement._replace(diffs=partial(call_diffs, self._session, entry, call, result))
        if entry.failed:
            error = words.cut(words.one_line(message.error), _ERROR_CHARS)
            details = (f"last block: {_last_block(message)}", error) if self._trace else (self._with_errors and error,)
            yield Statement(
                "status", words.joined(entry.status, *details), failed=self._findings.outcome(entry).is_a_fault
            )

    def _call(self, call: Call, *, is_answered: bool) -> Statement:
        return Statement(call.name, self._summary(call), "" if is_answered else f"({status_word(Status.NONE)})")

    def _summary(self, call: Call) -> Mono:
        return Mono(self._summaries.full(call) if self._trace else self._summaries.brief(call))

    def _paired_result(self, entry: Entry, message: Message) -> Statement:
        reply = self._session.pairing.caller(entry)
        if reply is None:
            return self._result(message, None)._replace(note="(no call recorded)")
        asked = self._session.message(reply) if self._trace else None
        statement = self._result(message, asked, dict(reply.calls)[entry.call_id], command_at(self._session, entry))
        outcome = self._findings.outcome(entry)
        note = f"({outcome_word(entry.status, outcome.trouble)})" if outcome.belies_its_status else ""
        return statement._replace(note=note, failed=outcome.is_a_fault)

    def _result(self, message: Message, reply: Message | None, tool_called: str = "", command: str = "") -> Statement:
        tool, text = message.result.tool or tool_called, status_word(message.status)
        if self._trace:
            text = self._summaries.result(message, tool, call_seconds(reply, message), command)
        return Statement("result", words.spaced(tool, text), failed=message.status is Status.ERROR)

    def _shell(self, entry: Entry, message: Message, run: ShellRun) -> Statement:
        outcome = self._findings.outcome(entry)
        ending = "cancelled" if run.cancelled else run.exit_code and f"exit code {run.exit_code}"
        hidden = outcome.trouble is Trouble.HIDDEN_FAILURE and NAMES[Trouble.HIDDEN_FAILURE]
        note = words.joined(
            ending, hidden, self._trace and self._summaries.preview(message, run.command, _OUTPUT_CHARS)
        )
        summary = self._summary(Call("", "bash", {"command": run.typed}))
        speaker = f"user {run.language}" if run.script else "user shell"
        return Statement(speaker, summary, note and f"→ {note}", outcome.is_a_fault)

    def _prefetched(self, message: Message, batch: tuple[Message, ...]) -> Iterator[Statement]:
        if message.kind is Kind.RESULT:
            callers = (one for one in batch if any(call.id == message.result.call_id for call in one.calls))
            yield self._result(message, next(callers, None))
        else:
            for call in message.calls:
                yield self._call(call, is_answered=any(one.result.call_id == call.id for one in batch))


def _last_block(reply: Message) -> str:
    if not reply.parts:
        return "none"
    last = reply.parts[-1]
    return last.name if isinstance(last, OtherBlock) else _BLOCK_NAMES.get(type(last), "")
