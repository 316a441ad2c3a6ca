"""What a passage says: its prompt, replies and calls, what lies between them, and what closes the turn."""

from collections.abc import Iterator, Sequence
from itertools import groupby

from pi_lsp.activity.checks.outcomes import FindingKind
from pi_lsp.activity.checks.retries import origin
from pi_lsp.base.paths import relative_path
from pi_lsp.base.values import encode
from pi_lsp.document import choices, labels, words
from pi_lsp.document.blocks import (
    Badge,
    Block,
    Box,
    Choice,
    Code,
    Faint,
    Fold,
    Jump,
    Line,
    Mono,
    Picture,
    Prose,
    Role,
    Span,
    Strong,
    Tone,
    buttons,
    later,
    line,
)
from pi_lsp.document.entry_text import CLEARED, NO_SUMMARY, kind_name, main_text
from pi_lsp.document.entry_walker import EntryWalker
from pi_lsp.document.findings import what_is_unchecked
from pi_lsp.document.markers import system_text
from pi_lsp.document.tool_summaries import ToolSummaries
from pi_lsp.features.read.reader.calls import CallFolds, CallWithResult
from pi_lsp.features.read.reader.figures import turn_figures
from pi_lsp.features.read.reader.passage_map import PassageEntries, PassageMap
from pi_lsp.session.entry import BOOKKEEPING, CONVERSATION, TURN_OPENERS, Entry, Kind, Status
from pi_lsp.session.invocations import answered_call, result_of
from pi_lsp.session.message import (
    Call,
    Data,
    Image,
    Message,
    OtherBlock,
    Part,
    Request,
    ShellRun,
    Summary,
    SystemPrompt,
    Text,
    Thinking,
)
from pi_lsp.session.prefetch import in_execution_order, prefetched
from pi_lsp.session.session import Session
from pi_lsp.session.turns import Turn

_SHORTEST_RUN = 3
_GIST_CHARS = 160
_PROMPT_LINES_SHOWN = 16
_FAILED_REPLIES = {
    Status.ERROR: "The provider failed",
    Status.ABORTED: "Interrupted",
    Status.LENGTH: "Cut off at the output limit",
}

Step = Block | CallWithResult


class PassageWalker(EntryWalker[Step]):
    """A passage walker makes the blocks of the reader's passages."""

    def __init__(self, session: Session, summaries: ToolSummaries, outline: PassageMap, calls: CallFolds) -> None:
        super().__init__(session, summaries)
        self._outline = outline
        self._calls = calls

    def blocks(self, stretch: PassageEntries) -> list[Block]:
        turn, entries = stretch
        blocks: list[Block] = list(self._switcher(entries[0]))
        if entries[0].kind in TURN_OPENERS and (day := self._outline.new_day(turn)):
            blocks.append(Box(Role.DAY, [line(day)]))
        steps = [step for entry in in_execution_order(self.session, entries) for step in self._steps(entry)]
        for is_quiet, group in groupby(steps, key=self._is_quiet):
            adjacent = list(group)
            blocks += self._run(adjacent) if is_quiet else map(self._block, adjacent)
        closing = next((entry for entry in reversed(turn.entries) if entry.kind in CONVERSATION), None)
        if closing in entries:
            blocks += self._unchecked(turn)
            blocks.append(self._footer(turn))
        return blocks

    def _is_quiet(self, step: Step) -> bool:
        if isinstance(step, CallWithResult):
            return not self._calls.stands_out(step)
        return isinstance(step, Box | Fold) and step.role is Role.ASIDE

    def _block(self, step: Step) -> Block:
        return self._calls.fold(step) if isinstance(step, CallWithResult) else step

    def _run(self, steps: list[Step]) -> list[Block]:
        blocks = list(map(self._block, steps))
        positions = [position for position, step in enumerate(steps) if isinstance(step, CallWithResult)]
        if len(positions) < _SHORTEST_RUN:
            return blocks
        start, end = positions[0], positions[-1] + 1
        run = self._calls.run([step for step in steps if isinstance(step, CallWithResult)], blocks[start:end])
        return [*blocks[:start], run, *blocks[end:]]

    def _steps(self, entry: Entry) -> Iterator[Step]:
        yield from self.walk(entry)
        if label := self.session.labels.get(entry):
            yield line(Badge(f"⚑ {label}"))

    def on_cleared_context(self, entry: Entry) -> Box:
        return Box(Role.NOTICE, [line(Faint(CLEARED))], (entry.index,) if entry.kind in BOOKKEEPING else ())

    def on_prompt(self, entry: Entry, message: Message) -> Iterator[Box]:
        session, turn = self.session, self.session.turn_of(entry)
        typed, attachments = message.part(Request) or Request("")
        when = Faint(words.joined(turn.name, words.local_time(message.time, "%H:%M")), words.local_time(message.time))
        actions = [*choices.retries(session, turn, in_brief=True), *self._look_closer(entry)]
        abandoned = [] if turn.active else [Badge("abandoned branch")]
        blocks: list[Block] = [line(Strong("You"), when, *abandoned, *actions)]
        blocks.append(Box(Role.LONG if _is_long(typed) else Role.PLAIN, [Prose(typed)]))
        blocks += (Picture(*image) for image in message.all(Image))
        for number, (kind, name, text) in enumerate(attachments):
            size = words.count(words.line_count(text), "line")
            spans: list[Span] = [Strong(kind), Mono(relative_path(name, session.head.cwd), is_a_path=True), Faint(size)]
            blocks.append(Fold(Role.ATTACHMENT, f"{entry.index}@{number}", spans, later(Code(text, "md"))))
        yield Box(Role.PROMPT, blocks, (entry.index,))

    def _look_closer(self, entry: Entry) -> list[Choice]:
        session = self.session
        return [
            choices.view("Context", "context", "What the model was given here", entry=session.ref(entry).address),
            choices.copy_reference("Copy #", choices.part_of(session, session.turn_of(entry))),
            choices.raw_record(session, entry),
        ]

    def on_reply(self, entry: Entry, message: Message) -> Iterator[Step]:
        session, own = self.session, (entry.index,)
        raw = choices.raw_record(session, entry)
        for number, part in enumerate(_with_texts_joined(message.parts)):
            key = f"{entry.index}:{number}"
            if isinstance(part, Text) and part.text.strip():
                yield Box(Role.REPLY, [Prose(part.text), buttons(raw)], own)
            elif isinstance(part, Call):
                result = result_of(session, entry, part.id)
                yield CallWithResult(key, part, message, session.message(result) if result else None, entry, result)
            elif isinstance(part, Thinking) and part.text.strip():
                spans: list[Span] = [Strong("Thinking"), Faint(words.gist(part.text, _GIST_CHARS))]
                yield Fold(Role.ASIDE, key, spans, later(Prose(part.text), buttons(raw)), own)
            elif isinstance(part, Image):
                yield Box(Role.REPLY, [Picture(*part)], own)
            elif isinstance(part, OtherBlock):
                yield Box(Role.ASIDE, [line(Faint(f"Content of the kind '{part.name}' is not shown."), raw)], own)
        if entry.failed:
            is_a_fault = self.is_a_fault(entry)
            what = Strong(_FAILED_REPLIES[entry.status if is_a_fault else Status.ABORTED])
            retries = choices.retry_before(session, entry)
            yield Box(Role.ERROR if is_a_fault else Role.NOTICE, [line(what, Faint(message.error), *retries, raw)], own)

    def _unchecked(self, turn: Turn) -> Iterator[Box]:
        for finding in self.findings.in_turn(turn):
            if finding.kind is FindingKind.UNCHECKED:
                reason = Faint(what_is_unchecked(self.findings, finding.entries[0]))
                retries = choices.retry_before(self.session, origin(self.findings, finding))
                yield Box(Role.ERROR, [line(Strong("Unchecked"), reason), buttons(*retries)], (finding.entry.index,))

    def on_result(self, entry: Entry) -> Iterator[CallWithResult]:
        """Nearly all stand with their call. One that is repeated, or has no call, does not."""
        session = self.session
        reply = session.pairing.caller(entry)
        if reply and result_of(session, reply, entry.call_id) is entry:
            return
        message = session.message(entry)
        call = answered_call(session, entry) or Call(entry.call_id, message.result.tool or "result", None)
        yield CallWithResult(str(entry.index), call, None, message, reply, entry)

    def on_summary(self, entry: Entry, message: Message, summary: Summary) -> Iterator[Fold]:
        if entry.kind is Kind.COMPACTION:
            before = f"from {words.rounded(summary.tokens_before)} tokens" if summary.tokens_before else ""
            name = words.spaced(f"{self.session.turn_name(entry)} · Context compacted", before)
        else:
            name = "Summary of the branch that was left"
        spans: list[Span] = [Strong(name)]
        if not summary.text.strip():
            spans.append(Faint(NO_SUMMARY))
        body = later(Prose(summary.text), buttons(*self._look_closer(entry)))
        yield Fold(Role.SUMMARY, str(entry.index), spans, body, (entry.index,))

    def on_shell(self, entry: Entry, message: Message, run: ShellRun) -> Iterator[Fold]:
        outcome = "cancelled" if run.cancelled else f"exit code {run.exit_code}" if run.exit_code else ""
        spans: list[Span] = [Strong("You ran"), Mono(words.gist(run.typed, _GIST_CHARS))]
        if outcome:
            spans.append(Badge(outcome, Tone.NEUTRAL if run.cancelled else Tone.BAD))
        spans += self._calls.badges(entry)
        raw = buttons(choices.raw_record(self.session, entry))
        body = later(Code(run.typed, run.language), *self._calls.command_output(run.output), raw)
        yield self._calls.with_finding(Fold(Role.SHELL, str(entry.index), spans, body, (entry.index,)), entry)

    def on_other(self, entry: Entry, message: Message) -> Iterator[Step]:
        def body() -> list[Block]:
            if prompt := message.part(SystemPrompt):
                content: Block = Code(system_text(prompt), "md")
            elif message.text or not (data := message.part(Data)):
                content = Prose(main_text(message))
            else:
                content = Code(encode(data.value, 2), "json")
            pictures = [Picture(*image) for image in message.all(Image)]
            return [content, *pictures, buttons(choices.raw_record(self.session, entry))]

        yield from _prefetched(entry, prefetched(message))
        gist = self.text_of(entry, message)
        spans: list[Span] = [Strong(kind_name(message)), Faint(words.gist(gist, _GIST_CHARS))]
        yield Fold(Role.ASIDE, str(entry.index), spans, body, (entry.index,))

    def _switcher(self, entry: Entry) -> Iterator[Box]:
        starts = self._outline.alternatives(entry)
        if not starts:
            return
        position = starts.index(entry)
        previous, following = starts[position - 1], starts[(position + 1) % len(starts)]
        spans: list[Span] = [
            Jump("‹", previous.index, f"Previous branch: {self._branch_gist(previous)}"),
            Strong(f"Branch {position + 1} of {len(starts)}"),
            Jump("›", following.index, f"Next branch: {self._branch_gist(following)}"),
            Faint("the active one" if self.session.is_active(entry) else "abandoned"),
        ]
        other = next((one for one in (entry, previous) if not self.session.is_active(one)), entry)
        address = self.session.ref(other).address
        spans.append(choices.view("Compare", "compare", "Set it beside the active branch", entry=address))
        yield Box(Role.BRANCHES, [Line(spans)])

    def _branch_gist(self, start: Entry) -> str:
        return labels.branch_gist(self.session, start, self.session.branch_end(start))

    def _footer(self, turn: Turn) -> Box:
        session, figures = self.session, turn_figures(self.findings, turn)
        calls = sum(len(entry.calls) for entry in turn.entries)
        facts = words.joined(
            figures.model.rpartition("/")[2],
            figures.seconds and words.duration(figures.seconds),
            calls and words.count(calls, "call"),
            figures.context and f"{words.rounded(figures.context)} tokens of context",
            figures.usage.tokens and words.short_cost(figures.usage),
        )
        actions: list[Choice] = []
        if figures.files:
            name = f"{words.count(len(figures.files), 'file')} changed"
            changes = choices.fact(name, "changes", "The changes of this turn", turns=choices.part_of(session, turn))
            actions.append(changes)
        return Box(Role.FOOTER, [line(Faint(facts), *actions, choices.fork_after(session, turn))])


def _with_texts_joined(parts: Sequence[Part]) -> Iterator[Part]:
    """Providers split one sentence over several blocks, around citations."""
    for is_text, group in groupby(parts, key=lambda part: isinstance(part, Text)):
        if is_text:
            yield Text("".join(part.text for part in group if isinstance(part, Text)))
        else:
            yield from group


def _is_long(prompt: str) -> bool:
    return sum(len(text) // 100 + 1 for text in prompt.split("\n")) > _PROMPT_LINES_SHOWN


def _prefetched(entry: Entry, batch: Sequence[Message]) -> Iterator[CallWithResult]:
    results = {message.result.call_id: message for message in batch if message.kind is Kind.RESULT}
    calls = [(message, call) for message in batch for call in message.calls]
    for number, (reply, call) in enumerate(calls):
        yield CallWithResult(f"{entry.index}:{number}", call, reply, results.get(call.id), entry, None)
