"""Shows a call with its result as one collapsible line, and a run of such lines as one fold."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache, partial
from typing import NamedTuple

from pi_lsp.activity.edits.edits import diff_of, files_touched_at, merge_edits
from pi_lsp.activity.findings.findings import Finding, Findings
from pi_lsp.activity.findings.outcomes import FindingKind
from pi_lsp.base.escapes import caret_escaped, strip_escapes
from pi_lsp.base.paths import file_name, relative_path
from pi_lsp.base.patterns import lazy_regex
from pi_lsp.base.values import encode
from pi_lsp.document import blocks as doc
from pi_lsp.document import choices, words
from pi_lsp.document.findings import FINDING_NAMES, HIDDEN_HINT, outcome_word, reason_of, status_mark
from pi_lsp.document.tool_summaries import ToolSummaries, failure_reason, status_word, with_short_paths
from pi_lsp.family.launches import Launches
from pi_lsp.family.titles import card_title
from pi_lsp.session import Call, Entry, EntryRef, Message, Status
from pi_lsp.session.diffs import diff_rows
from pi_lsp.session.invocations import call_seconds
from pi_lsp.session.message import EditKind, Effect, FileEdit, Image

_SHORT_VALUE_CHARS = 120
_PREVIEW_LINES = 12
_PREVIEW_CHARS = 1200
_FILES_SHOWN = 3
_PROGRAM = lazy_regex(r"(?:cd \S+ && )?([a-z][\w.-]{0,19})(?:\s|$)")


class CallWithResult(NamedTuple):
    """A tool call paired with its result, and the entries that hold the two."""

    key: str
    call: Call
    reply: Message | None = None
    result: Message | None = None
    call_entry: Entry | None = None
    result_entry: Entry | None = None

    @property
    def status(self) -> Status:
        return self.result.status if self.result else self.call.status

    @property
    def never_ran(self) -> bool:
        """Return True if the reply that made the call failed or was interrupted before the call could run."""
        return not self.result and self.call_entry is not None and self.call_entry.dropped


class CallFolds:
    """A builder of the reader's folds for tool calls."""

    def __init__(self, findings: Findings, summaries: ToolSummaries, launches: Launches, whole_outputs: bool) -> None:
        self._findings = findings
        self._session = findings.session
        self._summaries = summaries
        self._launched_sessions = cache(partial(_launched_sessions, launches))
        self._whole_outputs = whole_outputs

    def fold(self, pair: CallWithResult) -> doc.Fold:
        call, result = pair.call, pair.result
        kind = self._finding_kind(pair)
        edits = self._edits(pair)
        summary = self._files(edits) or self._summaries.readable(with_short_paths(call, self._session.head.cwd))
        ending = self._findings.outcome(pair.result_entry) if pair.result_entry else None
        spans: list[doc.Span] = [status_mark(pair.status, ending), doc.Strong(call.name)]
        spans.append(doc.Mono(summary, is_a_path=bool(edits or call.path)))
        spans += self._launched_sessions(pair.result_entry) if pair.result_entry else ()
        spans += _line_counts(edits) if pair.status is Status.OK else ()
        if result and result.all(Image):
            spans.append(doc.Badge("image"))
        spans += self.badges(pair.result_entry) if pair.result_entry else ()
        if outcome := self._outcome(pair):
            spans.append(doc.Faint(outcome))
        entries = tuple(entry.index for entry in (pair.call_entry, pair.result_entry) if entry)
        is_red = ending.matters if ending else kind is not None
        role = doc.Role.FAILED_CALL if is_red else doc.Role.CALL
        fold = doc.Fold(role, pair.key, spans, lambda: list(self._body(pair, edits)), entries)
        if pair.result_entry:
            return self.with_finding(fold, pair.result_entry)
        return fold._replace(reason=failure_reason(result, is_command=bool(call.command))) if kind and result else fold

    def badges(self, entry: Entry) -> Iterator[doc.Span]:
        """Yield badges for the problems that the status of a result or a command does not reveal."""
        outcome = self._findings.outcome(entry)
        if outcome.problem is FindingKind.HIDDEN_FAILURE and outcome.matters:
            yield doc.Badge(FINDING_NAMES[FindingKind.HIDDEN_FAILURE], doc.Tone.BAD, HIDDEN_HINT)
        if loop := self._loop_of(entry):
            yield doc.Badge(f"loop: {loop.entries.index(entry) + 1} of {len(loop.entries)}", doc.Tone.BAD)

    def with_finding(self, fold: doc.Fold, entry: Entry) -> doc.Fold:
        offers = self._offers(entry) if self._is_prominent(entry) else []
        return fold._replace(reason=reason_of(self._findings, entry), choices=offers)

    def stands_out(self, pair: CallWithResult) -> bool:
        """Return True if the call must not be hidden inside a run of calls."""
        entry = pair.result_entry
        if entry and (self._launched_sessions(entry) or self._finding_kind(pair) or self._loop_of(entry)):
            return True
        return pair.status is not Status.OK and not pair.never_ran

    def fold_run(self, pairs: Sequence[CallWithResult], blocks: Sequence[doc.Block]) -> doc.Fold:
        tools = Counter(pair.call.name for pair in pairs)
        never_ran = sum(pair.never_ran for pair in pairs)
        edits = [edit for pair in pairs if not pair.never_ran for edit in self._edits(pair)]
        paths = [edit.path for edit in edits] or [pair.call.path for pair in pairs]
        files = list(filter(None, map(file_name, paths)))
        programs = (match[1] for pair in pairs if (match := _PROGRAM.match(pair.call.command)))
        names = list(dict.fromkeys(files or programs))
        named = ", ".join(names[:_FILES_SHOWN]) + (" …" if len(names) > _FILES_SHOWN else "")
        counts = ", ".join(f"{times} {tool}" if len(tools) > 1 else tool for tool, times in tools.most_common())
        summary = words.joined(counts, named)
        mark = status_mark(Status.NONE if never_ran else Status.OK)
        spans: list[doc.Span] = [mark, doc.Strong(f"{len(pairs)} calls"), doc.Faint(summary), *_line_counts(edits)]
        if never_ran:
            spans.append(doc.Faint(f"{never_ran} never ran"))
        first, last = pairs[0].reply, pairs[-1].result
        if first and last and (seconds := call_seconds(first, last._replace(seconds=None))):
            spans.append(doc.Faint(words.fine_duration(seconds)))
        return doc.Fold(doc.Role.RUN, f"run {pairs[0].key}", spans, blocks)

    def _output(self, text: str, language: str = "") -> Iterator[doc.Block]:
        shown = text if self._whole_outputs else _first_lines(text)
        if strip_escapes(shown).strip():
            yield doc.Code(shown, language) if language and "\x1b" not in shown else doc.Output(shown)
        yield from _omission_note(text[len(shown) :], "more line")

    def command_output(self, text: str) -> Iterator[doc.Block]:
        """Yield a command's output. A preview keeps the end, because the verdict is there."""
        shown = text if self._whole_outputs else _last_lines(text)
        yield from _omission_note(text[: len(text) - len(shown)], "earlier line")
        if strip_escapes(shown).strip():
            yield doc.Output(shown)

    def _finding_kind(self, pair: CallWithResult) -> FindingKind | None:
        if pair.result_entry:
            return self._findings.outcome(pair.result_entry).problem
        return FindingKind.FAILURE if pair.status is Status.ERROR else None

    def _loop_of(self, entry: Entry) -> Finding | None:
        return next((one for one in self._findings.about(entry) if one.kind is FindingKind.LOOP), None)

    def _is_prominent(self, entry: Entry) -> bool:
        """Return True if the retry buttons stay visible. They do not for what is harmless."""
        return bool(self._loop_of(entry)) or self._findings.outcome(entry).matters

    def _offers(self, entry: Entry) -> list[doc.Choice]:
        """Return the buttons of a failure. In a loop, only the first repetition has them."""
        loop = self._loop_of(entry)
        if loop and loop.entry is not entry:
            return []
        search = [choices.seen_before(self._session, entry)] if self._findings.outcome(entry).is_a_fault else []
        return [*choices.retry_before(self._session, entry), *search]

    def _outcome(self, pair: CallWithResult) -> str:
        if pair.result_entry and self._finding_kind(pair) is FindingKind.INTERRUPTED:
            return outcome_word(pair.status, self._findings.outcome(pair.result_entry))
        if pair.status in (Status.OK, Status.ERROR):
            is_orphan = pair.result_entry and not pair.call_entry
            seconds = call_seconds(pair.reply, pair.result) if pair.result else None
            return words.joined(is_orphan and "no call recorded", seconds and words.fine_duration(seconds))
        if pair.never_ran:
            return "never ran"
        leaf = self._session.entries[-1]
        may_be_running = not pair.result and pair.call_entry is (self._session.pairing.caller(leaf) or leaf)
        return "no result yet" if may_be_running else status_word(pair.status)

    def _edits(self, pair: CallWithResult) -> list[FileEdit]:
        reported = pair.result.result.edits if pair.result else ()
        return merge_edits(pair.call, reported, self._session.head.cwd)

    def _files(self, edits: Sequence[FileEdit]) -> str:
        cwd = self._session.head.cwd
        return ", ".join(dict.fromkeys(relative_path(edit.path, cwd) for edit in edits if edit.path))

    def _body(self, pair: CallWithResult, edits: Sequence[FileEdit]) -> Iterator[doc.Block]:
        call, result = pair.call, pair.result
        if diffs := list(self._diffs(edits)):
            if pair.status is not Status.OK:
                yield doc.line(doc.Faint("What it asked for:"))
            yield from diffs
            yield doc.Fold(doc.Role.PLAIN, f"{pair.key} arguments", ["Arguments"], lambda: list(_arguments(call)))
        else:
            yield from _arguments(call)
        if result:
            is_source = call.effect is Effect.READS and result.status is Status.OK
            language = file_name(call.path).rpartition(".")[2] if is_source else ""
            if self._summaries.ends_with_result(result, call.command):
                yield from self.command_output(result.whole_text)
            else:
                yield from self._output(result.whole_text, language)
            yield from (doc.Picture(*image) for image in result.all(Image))
            if not result.text.strip() and not result.all(Image):
                yield doc.line(doc.Faint("No output."))
            for number, nested in enumerate(result.result.nested):
                yield self.fold(CallWithResult(f"{pair.key}/{number}", nested))
        yield doc.buttons(*self._actions(pair))

    def _actions(self, pair: CallWithResult) -> Iterator[doc.Choice]:
        if pair.result_entry:
            yield from choices.files_as_they_were(self._session, files_touched_at(self._session, pair.result_entry))
        for entry, name in ((pair.call_entry, "Raw call"), (pair.result_entry, "Raw result")):
            if entry:
                yield choices.raw_record(self._session, entry, name)
        if pair.result_entry and self._finding_kind(pair) and not self._is_prominent(pair.result_entry):
            yield from self._offers(pair.result_entry)

    def _diffs(self, edits: Sequence[FileEdit]) -> Iterator[doc.Block]:
        for edit in edits:
            diff = diff_of(edit)
            if len(edits) > 1 or edit.moved_from or edit.kind is EditKind.DELETE:
                moved = edit.moved_from and f"moved from {edit.moved_from}"
                how = words.joined(edit.kind is EditKind.DELETE and "deleted", moved)
                yield doc.line(doc.Mono(self._files([edit])), " ", doc.Faint(how))
            if diff:
                yield doc.Diff(caret_escaped(diff))


def _launched_sessions(launches: Launches, result: Entry) -> list[doc.Link]:
    cards = launches.sessions_started_at(result)
    return [doc.Link(card.id, EntryRef(card.path), f"↳ {card_title(launches.listing, card)}") for card in cards]


def _first_lines(output: str) -> str:
    return "\n".join(output.split("\n", _PREVIEW_LINES)[:_PREVIEW_LINES])[:_PREVIEW_CHARS]


def _last_lines(output: str) -> str:
    count = _PREVIEW_LINES + 1 if output.endswith("\n") else _PREVIEW_LINES
    return "\n".join(output.rsplit("\n", count)[-count:])[-_PREVIEW_CHARS:]


def _omission_note(text: str, noun: str) -> Iterator[doc.Block]:
    if text := text.strip("\n"):
        count = words.count(words.line_count(text), noun)
        yield doc.line(doc.Faint(f"A preview: {count} of this output were left out of the export."))


def _line_counts(edits: Sequence[FileEdit]) -> list[doc.Badge]:
    signs = Counter(row[0] for edit in edits for row in diff_rows(diff_of(edit)))
    counts = (("+", signs["+"], doc.Tone.GOOD), ("−", signs["-"], doc.Tone.BAD))
    return [doc.Badge(f"{sign}{number}", tone) for sign, number, tone in counts if number]


def _arguments(call: Call) -> Iterator[doc.Block]:
    if not isinstance(call.arguments, dict):
        if call.arguments is not None:
            yield doc.Code(call.arguments if isinstance(call.arguments, str) else encode(call.arguments, 2))
        return
    for name, value in call.arguments.items():
        text = value if isinstance(value, str) else encode(value)
        if call.command and value == call.command:
            yield doc.Code(call.command, "sh")
        elif len(text) <= _SHORT_VALUE_CHARS and "\n" not in text:
            yield doc.line(doc.Faint(f"{name} "), doc.Mono(text))
        else:
            yield doc.line(doc.Faint(name))
            yield doc.Code(value) if isinstance(value, str) else doc.Code(encode(value, 2), "json")
