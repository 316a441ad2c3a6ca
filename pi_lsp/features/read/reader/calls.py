"""A call and its result as one line that opens, and a run of such lines as one."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from pi_lsp.activity.checks.findings import Finding, Findings
from pi_lsp.activity.checks.outcomes import FindingKind
from pi_lsp.activity.checks.resolutions import is_minor
from pi_lsp.activity.edits.edits import diff_of, files_met_at, joined_edits
from pi_lsp.base.escapes import spelled_out, visible
from pi_lsp.base.paths import file_name, relative_path
from pi_lsp.base.values import encode
from pi_lsp.document import choices, words
from pi_lsp.document.blocks import (
    Badge,
    Block,
    Choice,
    Code,
    Diff,
    Faint,
    Fold,
    Link,
    Mono,
    Output,
    Picture,
    Role,
    Span,
    Strong,
    Tone,
    buttons,
    line,
)
from pi_lsp.document.findings import HIDDEN_HINT, NAMES, reason_of, status_mark
from pi_lsp.document.tool_summaries import ToolSummaries, failure_reason, in_project, status_word
from pi_lsp.session.diffs import diff_rows
from pi_lsp.session.entry import Entry, Status
from pi_lsp.session.invocations import call_seconds
from pi_lsp.session.message import Call, EditKind, Effect, FileEdit, Image, Message

_SHORT_VALUE_CHARS = 120
_PREVIEW_LINES, _PREVIEW_CHARS = 12, 1200
_FILES_NAMED = 3


class CallWithResult(NamedTuple):
    """A call with its result. The entries are those that hold them."""

    key: str
    call: Call
    reply: Message | None
    result: Message | None
    call_entry: Entry | None
    result_entry: Entry | None

    @property
    def status(self) -> Status:
        return self.result.status if self.result else self.call.status

    @property
    def never_ran(self) -> bool:
        """Its reply failed or was interrupted."""
        return not self.result and self.call_entry is not None and self.call_entry.dropped

    @property
    def seconds(self) -> float | None:
        return call_seconds(self.reply, self.result) if self.result else None


class CallFolds:
    def __init__(
        self, findings: Findings, summaries: ToolSummaries, launched: Callable[[Entry], list[Link]], whole_outputs: bool
    ) -> None:
        self._findings = findings
        self._session = findings.session
        self._summaries = summaries
        self._launched = launched
        self._whole_outputs = whole_outputs

    def fold(self, exchange: CallWithResult) -> Fold:
        call, result = exchange.call, exchange.result
        trouble = self._trouble(exchange)
        edits = self._edits(exchange)
        shown = in_project(call, self._session.head.cwd)
        spans: list[Span] = [status_mark(exchange.status, trouble), Strong(call.name)]
        spans.append(Mono(self._files(edits) or self._summaries.readable(shown), is_a_path=bool(edits or call.path)))
        spans += self._launched(exchange.result_entry) if exchange.result_entry else ()
        spans += _line_counts(edits) if exchange.status is Status.OK else ()
        if result and result.all(Image):
            spans.append(Badge("image"))
        spans += self.badges(exchange.result_entry) if exchange.result_entry else ()
        if outcome := self._outcome(exchange):
            spans.append(Faint(outcome))
        entries = tuple(entry.index for entry in (exchange.call_entry, exchange.result_entry) if entry)
        role = Role.CALL if trouble in (None, FindingKind.INTERRUPTED) else Role.FAILED_CALL
        fold = Fold(role, exchange.key, spans, lambda: list(self._body(exchange, edits)), entries)
        if exchange.result_entry:
            return self.with_finding(fold, exchange.result_entry)
        reason = failure_reason(result, is_command=bool(call.command)) if trouble and result else ""
        return fold._replace(reason=reason)

    def badges(self, entry: Entry) -> Iterator[Span]:
        """What the status of a result or a command does not tell."""
        if self._findings.outcome(entry).trouble is FindingKind.HIDDEN_FAILURE:
            yield Badge(NAMES[FindingKind.HIDDEN_FAILURE], Tone.BAD, HIDDEN_HINT)
        if loop := self._loop_of(entry):
            yield Badge(f"loop: {loop.entries.index(entry) + 1} of {len(loop.entries)}", Tone.BAD)

    def with_finding(self, fold: Fold, entry: Entry) -> Fold:
        in_sight = self._retries(entry) if self._is_prominent(entry) else []
        return fold._replace(reason=reason_of(self._findings, entry), choices=in_sight)

    def stands_out(self, exchange: CallWithResult) -> bool:
        """Whether it must not be folded away in a run."""
        entry = exchange.result_entry
        if entry and (self._launched(entry) or self._trouble(exchange) or self._loop_of(entry)):
            return True
        return exchange.status is not Status.OK and not exchange.never_ran

    def run(self, exchanges: Sequence[CallWithResult], blocks: Sequence[Block]) -> Fold:
        tools = Counter(exchange.call.name for exchange in exchanges)
        never_ran = sum(exchange.never_ran for exchange in exchanges)
        edits = [edit for exchange in exchanges if not exchange.never_ran for edit in self._edits(exchange)]
        paths = [edit.path for edit in edits] or [exchange.call.path for exchange in exchanges]
        files = list(dict.fromkeys(filter(None, map(file_name, paths))))
        named = ", ".join(files[:_FILES_NAMED]) + (" …" if len(files) > _FILES_NAMED else "")
        summary = words.joined(", ".join(f"{times} {tool}" for tool, times in tools.most_common()), named)
        mark = status_mark(Status.NONE if never_ran else Status.OK)
        spans: list[Span] = [mark, Strong(f"{len(exchanges)} calls"), Faint(summary), *_line_counts(edits)]
        if never_ran:
            spans.append(Faint(f"{never_ran} never ran"))
        first, last = exchanges[0].reply, exchanges[-1].result
        if first and last and (seconds := call_seconds(first, last._replace(seconds=None))) is not None:
            spans.append(Faint(words.fine_duration(seconds)))
        return Fold(Role.RUN, f"run {exchanges[0].key}", spans, blocks)

    def output(self, text: str, language: str = "") -> Iterator[Block]:
        shown = text if self._whole_outputs else _preview(text)
        if visible(shown).strip():
            yield Code(shown, language) if language and "\x1b" not in shown else Output(shown)
        yield from _left_out(text[len(shown) :], "more line")

    def command_output(self, text: str) -> Iterator[Block]:
        """Its preview is its end, where the verdict is."""
        shown = text if self._whole_outputs else _ending(text)
        yield from _left_out(text[: len(text) - len(shown)], "earlier line")
        if visible(shown).strip():
            yield Output(shown)

    def _trouble(self, exchange: CallWithResult) -> FindingKind | None:
        if exchange.result_entry:
            return self._findings.outcome(exchange.result_entry).trouble
        return FindingKind.FAILURE if exchange.status is Status.ERROR else None

    def _loop_of(self, entry: Entry) -> Finding | None:
        return next((one for one in self._findings.about(entry) if one.kind is FindingKind.LOOP), None)

    def _is_prominent(self, entry: Entry) -> bool:
        """An interruption and a search or a read that failed are routine, and keep their buttons inside the fold."""
        is_a_fault = self._findings.outcome(entry).is_a_fault
        return bool(self._loop_of(entry)) or (is_a_fault and not is_minor(self._findings, entry))

    def _retries(self, entry: Entry) -> list[Choice]:
        """Of a loop, only the first round has them."""
        loop = self._loop_of(entry)
        return [] if loop and loop.entry is not entry else choices.retry_before(self._session, entry)

    def _outcome(self, exchange: CallWithResult) -> str:
        if self._trouble(exchange) is FindingKind.INTERRUPTED:
            return "interrupted"
        if exchange.status in (Status.OK, Status.ERROR):
            is_orphan = exchange.result_entry and not exchange.call_entry
            seconds = exchange.seconds
            return words.joined(is_orphan and "no call recorded", seconds is not None and words.fine_duration(seconds))
        if exchange.never_ran:
            return "never ran"
        leaf = self._session.entries[-1]
        may_be_running = not exchange.result and exchange.call_entry is (self._session.pairing.caller(leaf) or leaf)
        return "no result yet" if may_be_running else status_word(exchange.status)

    def _edits(self, exchange: CallWithResult) -> list[FileEdit]:
        reported = exchange.result.result.edits if exchange.result else ()
        return joined_edits(exchange.call, reported, self._session.head.cwd)

    def _files(self, edits: Sequence[FileEdit]) -> str:
        cwd = self._session.head.cwd
        return ", ".join(dict.fromkeys(relative_path(edit.path, cwd) for edit in edits if edit.path))

    def _body(self, exchange: CallWithResult, edits: Sequence[FileEdit]) -> Iterator[Block]:
        call, result = exchange.call, exchange.result
        if diffs := list(self._diffs(edits)):
            if exchange.status is not Status.OK:
                yield line(Faint("What it asked for:"))
            yield from diffs
            yield Fold(Role.PLAIN, f"{exchange.key} arguments", ["Arguments"], lambda: list(_arguments(call)))
        else:
            yield from _arguments(call)
        if result:
            is_source = call.effect is Effect.READS and result.status is Status.OK
            language = file_name(call.path).rpartition(".")[2] if is_source else ""
            if self._summaries.tells_at_the_end(result, call.command):
                yield from self.command_output(result.stored_text)
            else:
                yield from self.output(result.stored_text, language)
            yield from (Picture(*image) for image in result.all(Image))
            if not result.text.strip() and not result.all(Image):
                yield line(Faint("No output."))
            for number, nested in enumerate(result.result.nested):
                yield self.fold(CallWithResult(f"{exchange.key}/{number}", nested, None, None, None, None))
        records = ((exchange.call_entry, "Raw call"), (exchange.result_entry, "Raw result"))
        answer = exchange.result_entry
        offered = choices.files_as_they_were(self._session, files_met_at(self._session, answer)) if answer else []
        offered += [choices.raw_record(self._session, entry, name) for entry, name in records if entry]
        if answer and self._trouble(exchange) and not self._is_prominent(answer):
            offered += self._retries(answer)
        yield buttons(*offered)

    def _diffs(self, edits: Sequence[FileEdit]) -> Iterator[Block]:
        for edit in edits:
            diff = diff_of(edit)
            if len(edits) > 1 or edit.moved_from or edit.kind is EditKind.DELETE:
                how = words.joined(
                    edit.kind is EditKind.DELETE and "deleted", edit.moved_from and f"moved from {edit.moved_from}"
                )
                yield line(Mono(self._files([edit])), " ", Faint(how))
            if diff:
                yield Diff(spelled_out(diff))


def _preview(output: str) -> str:
    first_lines = output.split("\n", _PREVIEW_LINES)[:_PREVIEW_LINES]
    return "\n".join(first_lines)[:_PREVIEW_CHARS]


def _ending(output: str) -> str:
    count = _PREVIEW_LINES + output.endswith("\n")
    last_lines = output.rsplit("\n", count)[-count:]
    return "\n".join(last_lines)[-_PREVIEW_CHARS:]


def _left_out(text: str, noun: str) -> Iterator[Block]:
    if text := text.strip("\n"):
        count = words.count(words.line_count(text), noun)
        yield line(Faint(f"A preview: {count} of this output were left out of the export."))


def _line_counts(edits: Sequence[FileEdit]) -> list[Badge]:
    signs = Counter(row[0] for edit in edits for row in diff_rows(diff_of(edit)))
    counts = (("+", signs["+"], Tone.GOOD), ("−", signs["-"], Tone.BAD))
    return [Badge(f"{sign}{number}", tone) for sign, number, tone in counts if number]


def _arguments(call: Call) -> Iterator[Block]:
    if not isinstance(call.arguments, dict):
        if call.arguments is not None:
            yield Code(call.arguments if isinstance(call.arguments, str) else encode(call.arguments, 2))
        return
    for name, value in call.arguments.items():
        written = value if isinstance(value, str) else encode(value)
        if call.command and value == call.command:
            yield Code(call.command, "sh")
        elif len(written) <= _SHORT_VALUE_CHARS and "\n" not in written:
            yield line(Faint(f"{name} "), Mono(written))
        else:
            yield line(Faint(name))
            yield Code(value) if isinstance(value, str) else Code(encode(value, 2), "json")
