"""Show two continuations step by step. Ids and times are left out: they always differ and would hide real changes."""

import zlib
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from typing import NamedTuple

from pi_lsp.activity.edits.edits import diff_of, merge_edits
from pi_lsp.base.escapes import caret_escaped
from pi_lsp.base.values import encode
from pi_lsp.document import blocks, words
from pi_lsp.document.blocks import Block, Box, Faint, Prose, Role, Strong, line
from pi_lsp.document.entry_text import kind_name, main_text
from pi_lsp.document.entry_walker import EntryWalker
from pi_lsp.document.findings import outcome_word, reason_of, status_mark
from pi_lsp.document.tool_summaries import ToolSummaries, with_short_paths
from pi_lsp.features.fork.sides import Side
from pi_lsp.session import BOOKKEEPING, Call, Entry, Kind, Message, Status
from pi_lsp.session.message import ShellRun

_OUTPUT_CHARS = 300


class ComparedStep(NamedTuple):
    """A step is one prompt, reply or tool call. Steps are compared by `content`, which is never shortened."""

    content: str
    blocks: Sequence[Block]


class SideSteps(EntryWalker[ComparedStep]):
    """This walker yields the steps of one side. A long output is folded in columns, and cut in a diff."""

    def __init__(self, side: Side, summaries: ToolSummaries, *, in_columns: bool) -> None:
        super().__init__(side.session, summaries)
        self._side = side
        self._entries = set(side.entries)
        self._in_columns = in_columns

    def __iter__(self) -> Iterator[ComparedStep]:
        for entry in self._side.entries:
            if entry.kind not in BOOKKEEPING or entry.kind is Kind.MODEL_CHANGE:
                yield from self.walk(entry)

    def on_result(self, entry: Entry) -> Iterator[ComparedStep]:
        """Show a result on its own only if its call was made before the sides diverged."""
        if self.session.pairing.caller(entry) not in self._entries:
            tool = self.session.message(entry).result.tool
            yield self._call(entry, Call(entry.call_id, tool or "result", None), entry)

    def on_other(self, entry: Entry, message: Message) -> Iterator[ComparedStep]:
        kind = kind_name(message)
        text = main_text(message)
        run = message.part(ShellRun)
        turn = self.session.turn_name(entry).lstrip("~")
        if self._in_columns and entry.kind is Kind.USER:
            kind = "You"
        heading = line(Strong(kind), Faint(f" {turn}"), target=self.session.ref(entry))
        body: list[Block] = [heading, Prose(text, as_typed=entry.kind is Kind.USER)]
        body += self._output(run.output) if run else []
        role = Role.PROMPT if entry.kind is Kind.USER else Role.NOTICE
        yield ComparedStep(f"{kind} {text} {run}", [Box(role, body)])

    def on_reply(self, entry: Entry, message: Message) -> Iterator[ComparedStep]:
        session = self.session
        if text := message.text.strip():
            speaker = [] if self._in_columns else [line(Strong("assistant"), target=session.ref(entry))]
            yield ComparedStep(text, [*speaker, Prose(text)])
        for call, result in zip(message.calls, session.pairing.answers(entry, self._side.entries[-1]), strict=False):
            yield self._call(entry, call, result)
        if entry.failed:
            failure = words.joined(f"reply {entry.status}", message.error)
            role = Role.ERROR if self.is_a_fault(entry) else Role.NOTICE
            yield ComparedStep(failure, [Box(role, [line(Strong(failure), target=session.ref(entry))])])

    def _call(self, entry: Entry, call: Call, result_entry: Entry | None) -> ComparedStep:
        result = self.session.message(result_entry) if result_entry else None
        ending = self.findings.outcome(result_entry) if result_entry else None
        cwd = self.session.head.cwd
        status, output = (result.status, result.text) if result else (Status.NONE, "")
        edits = merge_edits(call, result.result.edits if result else (), cwd)
        diffs = [blocks.Diff(caret_escaped(diff)) for diff in map(diff_of, edits) if diff]
        short_call = with_short_paths(call, cwd)  # A fork in another folder makes the same calls with other paths.
        summary = self.summaries.readable(short_call)
        outcome = blocks.TextOnly(f" → {outcome_word(status, ending)}")
        spans: list[blocks.Span] = [Strong(call.name), " ", blocks.Mono(summary), outcome]
        if self._in_columns:
            spans.insert(0, status_mark(status, ending))
        arguments = "" if diffs or call.arguments is None else encode(call.arguments, 2)
        summary_is_enough = not self._in_columns and (summary == call.command or len(arguments) <= len(summary) + 20)
        body = [*self._output("" if summary_is_enough else arguments, "json"), *self._output(output)]
        if diffs and status is Status.OK and not self._in_columns:
            body = []  # The output only says that the edit was made.
        reason = reason_of(self.findings, result_entry) if result_entry else ""
        key = f"{self._side.title} {entry.index} {result_entry.index if result_entry else call.id}"
        role = Role.FAILED_CALL if reason else Role.CALL
        fold = blocks.Fold(role, key, spans, blocks.lazy_body(*body), reason=reason, target=self.session.ref(entry))
        content = f"{call.name} {encode(short_call.arguments)} {status} {output.replace(cwd, '')} {diffs}"
        return ComparedStep(content, [fold, *diffs])

    def _output(self, text: str, language: str = "text") -> list[Block]:
        text = text.strip("\n")
        if self._in_columns or len(text) <= _OUTPUT_CHARS:
            return [blocks.Code(text, language)] if text else []
        digest = zlib.crc32(text.encode("utf-8", "replace"))
        return [blocks.Code(f"{words.cut(text, _OUTPUT_CHARS)} checksum {digest:08x}", language)]


def in_sequence(steps: Sequence[ComparedStep]) -> list[Block]:
    return [block for step in steps for block in step.blocks] or [line("Nothing follows the last shared entry.")]


def side_by_side(left: Sequence[ComparedStep], right: Sequence[ComparedStep]) -> Iterator[Block]:
    """Lay the steps out in two columns. Steps that both sides have appear once, across both columns."""
    matcher = SequenceMatcher(None, [step.content for step in left], [step.content for step in right], autojunk=False)
    for opcode, start, end, other_start, other_end in matcher.get_opcodes():
        ours = [block for step in left[start:end] for block in step.blocks]
        theirs = [block for step in right[other_start:other_end] for block in step.blocks]
        if opcode == "equal":
            yield Box(Role.SHARED, [line(Faint("The same on both sides")), *ours])
        else:
            yield blocks.SideBySide(ours, theirs)
