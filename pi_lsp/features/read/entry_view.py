"""Lays out one entry for a hover or for the entry view."""

from collections.abc import Iterator, Sequence

from pi_lsp.activity.edits.edits import diff_of, merge_edits
from pi_lsp.activity.findings.outcomes import FindingKind
from pi_lsp.base.escapes import caret_escaped
from pi_lsp.base.values import encode
from pi_lsp.document import words
from pi_lsp.document.blocks import Block, CallBlock, Code, Diff, Mono, Prose, Strong, line, link_to
from pi_lsp.document.entry_text import kind_name, main_text, short_text
from pi_lsp.document.entry_walker import EntryWalker
from pi_lsp.document.findings import describe_finding
from pi_lsp.document.system_summaries import system_text
from pi_lsp.document.tool_summaries import ToolSummaries, status_word
from pi_lsp.session import Call, Entry, Kind, Message, Session, Status
from pi_lsp.session.invocations import Invocation, answered_call, invocations
from pi_lsp.session.message import Data, EditKind, FileEdit, ShellRun, Summary, SystemPrompt
from pi_lsp.store.prices import Prices

_CALLS_IN_A_HOVER = 12
_TARGET_VERBS = {Kind.COMPACTION: "Keeps from", Kind.BRANCH_SUMMARY: "Sums up the branch that ended at"}


def entry_blocks(
    session: Session, entry: Entry, summaries: ToolSummaries, prices: Prices, limit: int | None = None
) -> list[Block]:
    """Return the blocks for an entry. With `limit`, each text is cut to about that many characters."""
    return list(_EntryView(session, entry, summaries, prices, limit).blocks())


class _EntryView(EntryWalker[Block]):
    def __init__(
        self, session: Session, entry: Entry, summaries: ToolSummaries, prices: Prices, limit: int | None
    ) -> None:
        super().__init__(session, summaries)
        self._entry = entry
        self._prices = prices
        self._limit = limit

    def blocks(self) -> Iterator[Block]:
        session, entry = self.session, self._entry
        ref = session.ref(entry)
        place = words.joined(session.turn_name(entry), f"line {entry.line}")
        yield line(Strong(kind_name(self.message(entry))), " · ", link_to(ref), f" · {place}", target=ref)
        if facts := self._facts():
            yield line(facts)
        if other := session.target(entry):
            verb = _TARGET_VERBS.get(entry.kind, "Applies to")
            yield line(f"{verb} ", link_to(session.ref(other)), f" in {session.turn_name(other)}")
        yield from self._finding_lines()
        yield from self.walk(entry)
        if fields := session.format.other_fields(session.raw(entry), brief=self._limit is not None):
            yield line(Strong("Other fields"))
            yield Code(encode(fields, 2), "json", self._fraction_of_limit(3))

    def _finding_lines(self) -> Iterator[Block]:
        """Yield the findings that the entry's status does not reveal."""
        related = (self._entry, *self.session.pairing.results(self._entry))
        for finding in dict.fromkeys(found for entry in related for found in self.findings.about(entry)):
            if finding.kind in (FindingKind.HIDDEN_FAILURE, FindingKind.LOOP, FindingKind.UNCHECKED):
                description = describe_finding(self.findings, finding, self.summaries)
                yield line(Strong(f"✗ {description.name}"), f": {description.reason}")

    def _output(self, message: Message, command: str, limit: int | None) -> Code:
        text = message.output if message.kind is Kind.SHELL else main_text(message)
        if limit and self.summaries.ends_with_result(message, command):
            return Code(words.cut_start(text, limit))
        return Code(text, limit=limit)

    def _fraction_of_limit(self, parts: int) -> int | None:
        return self._limit and self._limit // parts

    def _facts(self) -> str:
        session, entry, message = self.session, self._entry, self.message(self._entry)
        usage = message.usage
        run = message.part(ShellRun)
        summary = message.part(Summary)
        return words.joined(
            words.local_time(message.time, "%Y-%m-%d %H:%M:%S"),
            entry.kind is not Kind.MODEL_CHANGE and message.model,
            usage and f"{usage.tokens:,} tokens ({usage.context:,} in, {usage.output:,} out)",
            usage and words.cost(self._prices.usage_of(message)),
            message.seconds is not None and words.duration(message.seconds),
            run and run.exit_code is not None and f"exit code {run.exit_code}",
            summary and summary.tokens_before is not None and f"{summary.tokens_before:,} tokens before",
            entry in session.labels and f"⚑ {session.labels[entry]}",
            not session.is_active(entry) and "abandoned branch",
        )

    def on_shell(self, entry: Entry, message: Message, run: ShellRun) -> Iterator[Block]:
        yield Code(run.typed, run.language, self._limit)
        yield self._output(message, run.command, self._limit)

    def on_other(self, entry: Entry, message: Message) -> Iterator[Block]:
        if prompt := message.part(SystemPrompt):
            yield line(self.text_of(entry, message))
            yield Code(system_text(prompt), limit=self._limit)
        elif entry.kind is Kind.CUSTOM:
            yield Code(encode((message.part(Data) or Data(None)).value, 2), "json", self._limit)
        elif entry.kind is not Kind.UNKNOWN and (text := short_text(message) if self._limit else main_text(message)):
            yield Prose(text, self._limit, as_typed=entry.kind is Kind.USER)

    def on_reply(self, entry: Entry, message: Message) -> Iterator[Block]:
        if entry.failed:
            mark = "✗" if self.is_a_fault(entry) else ""
            yield line(Strong(words.spaced(mark, entry.status)), f" {words.cut(message.error, self._limit)}")
        if message.thinking:
            yield line(Strong("Thinking"))
            yield Code(message.thinking, limit=self._fraction_of_limit(4))
        if text := main_text(message):
            yield Prose(text, self._limit)
        yield from self._calls(list(invocations(self.session, [entry])), "calls")

    def on_result(self, entry: Entry) -> Iterator[Block]:
        message = self.message(entry)
        call = answered_call(self.session, entry)
        blocks: list[Block] = [self._output(message, call.command if call else "", self._limit)]
        if call and entry.status is Status.OK:
            blocks += self._diffs([edit for edit in self._edits(call, message) if edit.kind is EditKind.EDIT])
        summary = Mono(self.summaries.full(call)) if call else "(no call recorded)"
        yield CallBlock(message.result.tool or "tool", summary, self.outcome_word(entry), blocks)
        yield from self._calls(list(invocations(self.session, [entry])), "nested calls")

    def _calls(self, calls: Sequence[Invocation], noun: str) -> Iterator[Block]:
        shown = calls[:_CALLS_IN_A_HOVER] if self._limit else calls
        yield from map(self._call, shown)
        if len(shown) < len(calls):
            yield line(f"{len(calls) - len(shown)} more {noun} are in the entry view.")

    def _call(self, invocation: Invocation) -> CallBlock:
        call = invocation.call
        result = self.session.message(invocation.result) if invocation.result else None
        edits = self._edits(call, result)
        blocks = list(self._diffs(edits))
        summary = Mono(", ".join(edit.path for edit in edits) if blocks else self.summaries.full(call))
        shows_command = bool(call.command and self._limit)
        if shows_command:
            blocks.append(Code(call.command, "sh", self._limit))
        arguments_are_shown = blocks and (not shows_command or len(call.arguments) == 1)
        if not self._limit or (call.arguments and not arguments_are_shown):
            blocks.append(Code(encode(call.arguments, 2), "json", self._fraction_of_limit(3)))
        if result and result.text.strip() and (self._limit or invocation.status is Status.ERROR):
            blocks.append(self._output(result, call.command, self._fraction_of_limit(3)))
        return CallBlock(call.name, "" if shows_command else summary, self._outcome(invocation), blocks)

    def _outcome(self, invocation: Invocation) -> str:
        if invocation.is_nested:
            return f"nested, {status_word(invocation.status)}"
        if invocation.result:
            return self.outcome_word(invocation.result)
        return "never ran" if self._entry.dropped and not invocation.status else status_word(invocation.status)

    def _edits(self, call: Call, result: Message | None) -> list[FileEdit]:
        return merge_edits(call, result.result.edits if result else (), self.session.head.cwd)

    def _diffs(self, edits: Sequence[FileEdit]) -> Iterator[Block]:
        for edit in edits:
            if diff := diff_of(edit):
                if len(edits) > 1:
                    yield line(Mono(edit.path))
                yield Diff(caret_escaped(diff), self._limit)
