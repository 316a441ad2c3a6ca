"""Builds the blocks of one passage: its prompt, replies, calls and other events, and the footer of its turn."""

from collections.abc import Iterator, Sequence
from itertools import groupby

from pi_lsp.activity.findings.outcomes import FindingKind
from pi_lsp.activity.findings.retry_points import retry_origin
from pi_lsp.base.paths import relative_path
from pi_lsp.base.values import encode
from pi_lsp.document import blocks as doc
from pi_lsp.document import choices, labels, words
from pi_lsp.document.entry_text import CLEARED, NO_SUMMARY, kind_name, main_text
from pi_lsp.document.entry_walker import EntryWalker
from pi_lsp.document.findings import what_is_unchecked
from pi_lsp.document.system_summaries import system_text
from pi_lsp.document.tool_summaries import ToolSummaries
from pi_lsp.features.read.reader.calls import CallFolds, CallWithResult
from pi_lsp.features.read.reader.figures import turn_figures
from pi_lsp.features.read.reader.passage_map import PassageEntries, PassageMap
from pi_lsp.features.read.reader.relatives import Relatives
from pi_lsp.session import BOOKKEEPING, CONVERSATION, TURN_OPENERS, Call, Entry, Kind, Message, Session, Status, Turn
from pi_lsp.session.invocations import answered_call, results_of
from pi_lsp.session.message import (
    AgentText,
    Data,
    Image,
    OtherBlock,
    Request,
    ShellRun,
    Summary,
    SystemPrompt,
    Text,
    Thinking,
    UserWords,
)
from pi_lsp.session.prefetch import in_execution_order, prefetched
from pi_lsp.store.prices import Prices

_MIN_CALLS_IN_A_RUN = 3
_GIST_CHARS = 160
_PROMPT_LINES_SHOWN = 16
_FAILED_REPLIES = {
    Status.ERROR: "The provider failed",
    Status.ABORTED: "Interrupted",
    Status.LENGTH: "Cut off at the output limit",
}

Step = doc.Block | CallWithResult


class PassageWalker(EntryWalker[Step]):
    """A passage walker makes the blocks of the reader's passages."""

    def __init__(
        self,
        session: Session,
        summaries: ToolSummaries,
        passage_map: PassageMap,
        calls: CallFolds,
        relatives: Relatives,
        prices: Prices,
    ) -> None:
        super().__init__(session, summaries)
        self._passage_map = passage_map
        self._calls = calls
        self._relatives = relatives
        self._prices = prices

    def blocks(self, passage: PassageEntries) -> list[doc.Block]:
        turn, stretch, entries = passage
        blocks: list[doc.Block] = list(self._branch_switcher(entries[0]))
        if entries[0] is turn.first:
            blocks += self._boundary(turn)
        if entries[0].kind in TURN_OPENERS and (day := self._passage_map.new_day(turn)):
            blocks.append(doc.Box(doc.Role.DAY, [doc.line(day)]))
        if entries[0] is stretch.first and stretch.stretch > 1 and (turn.is_long or turn.stretch):
            blocks.append(self._stretch_heading(stretch))
        steps = [step for entry in in_execution_order(self.session, entries) for step in self._steps(entry)]
        for is_foldable, group in groupby(steps, key=self._is_foldable):
            adjacent = list(group)
            blocks += self._fold_run(adjacent) if is_foldable else map(self._block, adjacent)
        closing = next((entry for entry in reversed(turn.entries) if entry.kind in CONVERSATION), None)
        if closing in entries:
            blocks += self._unchecked_boxes(turn)
            blocks.append(self._footer(turn))
        return blocks

    def _boundary(self, turn: Turn) -> Iterator[doc.Box]:
        """Mark where the turns that a subagent copied from its parent begin, and where they end."""
        own_start = self._relatives.own_start
        if turn.first is own_start:
            yield doc.Box(doc.Role.BOUNDARY, [doc.line(doc.Strong("This subagent's own work starts here"))])
        elif own_start and self._passage_map.starts_the_copies(turn):
            note = doc.Faint(f"The turns before {self.session.turn_name(own_start)} were copied from its parent.")
            yield doc.Box(doc.Role.BOUNDARY, [doc.line(note, doc.Jump("Go to its own work", own_start.index))])

    def _stretch_heading(self, stretch: Turn) -> doc.Box:
        times = labels.first_and_last_time(self.session, stretch.entries)
        calls = sum(len(entry.calls) for entry in stretch.entries)
        facts = words.joined(
            times and words.local_time(times[0], "%H:%M"),
            times and times[-1] > times[0] and words.duration(times[-1] - times[0]),
            calls and words.count(calls, "call"),
        )
        hint = words.local_time(times[0]) if times else ""
        return doc.Box(doc.Role.STRETCH, [doc.line(doc.Strong(stretch.name), doc.Faint(facts, hint))])

    def _is_foldable(self, step: Step) -> bool:
        if isinstance(step, CallWithResult):
            return not self._calls.stands_out(step)
        return isinstance(step, doc.Box | doc.Fold) and step.role is doc.Role.ASIDE

    def _block(self, step: Step) -> doc.Block:
        return self._calls.fold(step) if isinstance(step, CallWithResult) else step

    def _fold_run(self, steps: list[Step]) -> list[doc.Block]:
        """Collapse several consecutive calls, and the steps between them, into one fold."""
        blocks = list(map(self._block, steps))
        positions = [position for position, step in enumerate(steps) if isinstance(step, CallWithResult)]
        if len(positions) < _MIN_CALLS_IN_A_RUN:
            return blocks
        start, end = positions[0], positions[-1] + 1
        run = self._calls.fold_run([step for step in steps if isinstance(step, CallWithResult)], blocks[start:end])
        return [*blocks[:start], run, *blocks[end:]]

    def _steps(self, entry: Entry) -> Iterator[Step]:
        yield from self.walk(entry)
        if label := self.session.labels.get(entry):
            yield doc.line(doc.Badge(f"⚑ {label}"))

    def on_cleared_context(self, entry: Entry) -> doc.Box:
        indexes = (entry.index,) if entry.kind in BOOKKEEPING else ()
        return doc.Box(doc.Role.NOTICE, [doc.line(doc.Faint(CLEARED))], indexes)

    def on_prompt(self, entry: Entry, message: Message) -> Iterator[doc.Box]:
        session = self.session
        turn = session.turn_of(entry)
        typed, attachments = message.part(Request) or Request("")
        if message.text.strip() == typed:
            typed = message.text.rstrip()  # pasted code can be indented from its first line
        time = words.local_time(message.time, "%H:%M")
        when = doc.Faint(words.joined(turn.name, time), hint=words.local_time(message.time))
        actions = [*choices.retry_turn_options(session, turn, short_label=True), *self._inspect_buttons(entry)]
        badges = [] if turn.active else [doc.Badge("abandoned branch")]
        speaker = doc.Strong("You")
        if self._relatives.is_copied(turn):
            badges.append(doc.Badge("copied", hint="A turn of the parent session, which this subagent was given"))
        elif self._relatives.is_subagent:
            speaker = doc.Strong("Task")
        blocks: list[doc.Block] = [doc.line(speaker, when, *badges, *actions)]
        blocks.append(doc.Box(doc.Role.LONG if _is_long(typed) else doc.Role.PLAIN, [doc.Prose(typed, as_typed=True)]))
        blocks += (doc.Picture(*image) for image in message.all(Image))
        for number, (kind, name, text) in enumerate(attachments):
            path = doc.Mono(relative_path(name, session.head.cwd), is_a_path=True)
            size = doc.Faint(words.count(words.line_count(text), "line"))
            body = doc.lazy_body(doc.Code(text, "md"))
            key = f"{entry.index}@{number}"
            blocks.append(doc.Fold(doc.Role.ATTACHMENT, key, [doc.Strong(kind), path, size], body))
        yield doc.Box(doc.Role.PROMPT, blocks, (entry.index,))

    def _inspect_buttons(self, entry: Entry) -> list[doc.Choice]:
        session = self.session
        return [
            choices.view("Context", "context", "What the model was given here", entry=session.ref(entry).address),
            choices.copy_reference("Copy #", choices.reference_part(session, session.turn_of(entry))),
            choices.raw_record(session, entry),
        ]

    def on_reply(self, entry: Entry, message: Message) -> Iterator[Step]:
        session = self.session
        indexes = (entry.index,)
        raw = choices.raw_record(session, entry)
        results = iter(results_of(session, entry))
        for number, part in enumerate(message.parts):
            key = f"{entry.index}:{number}"
            if isinstance(part, Text) and part.text.strip():
                yield doc.Box(doc.Role.REPLY, [doc.Prose(part.text), doc.buttons(raw)], indexes)
            elif isinstance(part, Call):
                result = next(results, None)
                yield CallWithResult(key, part, message, session.message(result) if result else None, entry, result)
            elif isinstance(part, Thinking) and part.text.strip():
                spans: list[doc.Span] = [doc.Strong("Thinking"), doc.Faint(words.gist(part.text, _GIST_CHARS))]
                body = doc.lazy_body(doc.Prose(part.text), doc.buttons(raw))
                yield doc.Fold(doc.Role.ASIDE, key, spans, body, indexes)
            elif isinstance(part, Image):
                yield doc.Box(doc.Role.REPLY, [doc.Picture(*part)], indexes)
            elif isinstance(part, OtherBlock):
                note = doc.Faint(f"Content of the kind '{part.name}' is not shown.")
                yield doc.Box(doc.Role.ASIDE, [doc.line(note, raw)], indexes)
        if entry.failed:
            is_a_fault = self.is_a_fault(entry)
            title = doc.Strong(_FAILED_REPLIES[entry.status if is_a_fault else Status.ABORTED])
            notice = doc.line(title, doc.Faint(message.error), *choices.retry_before(session, entry), raw)
            yield doc.Box(doc.Role.ERROR if is_a_fault else doc.Role.NOTICE, [notice], indexes)

    def _unchecked_boxes(self, turn: Turn) -> Iterator[doc.Box]:
        for finding in self.findings.in_turn(turn):
            if finding.kind is FindingKind.UNCHECKED:
                reason = doc.Faint(what_is_unchecked(self.findings, finding.entries[0]))
                retries = choices.retry_before(self.session, retry_origin(self.findings, finding), finding.kind)
                blocks: list[doc.Block] = [doc.line(doc.Strong("Unchecked"), reason), doc.buttons(*retries)]
                yield doc.Box(doc.Role.ERROR, blocks, (finding.entry.index,))

    def on_result(self, entry: Entry) -> Iterator[CallWithResult]:
        """Yield only a result that is repeated or has no call. Any other result is shown with its call."""
        session = self.session
        reply = session.pairing.caller(entry)
        if reply and entry in results_of(session, reply):
            return
        message = session.message(entry)
        call = answered_call(session, entry) or Call(entry.call_id, message.result.tool or "result", None)
        yield CallWithResult(str(entry.index), call, None, message, reply, entry)

    def on_user_words(self, entry: Entry, said: UserWords) -> Iterator[doc.Box]:
        context = doc.Faint(f"answered: {said.question}" if said.question else "during the turn")
        blocks: list[doc.Block] = [doc.line(doc.Strong("You"), context), doc.Prose(said.text, as_typed=True)]
        yield doc.Box(doc.Role.PROMPT, blocks, (entry.index,))

    def on_agent_message(self, entry: Entry, message: Message, texts: list[AgentText]) -> Iterator[doc.Box]:
        raw = choices.raw_record(self.session, entry)
        for sender, text in texts:
            about = words.joined(sender and f"from {sender}", self.session.turn_name(entry))
            heading = doc.line(doc.Strong("Another agent"), doc.Faint(about), raw)
            yield doc.Box(doc.Role.NOTICE, [heading, doc.Prose(text)], (entry.index,))

    def on_summary(self, entry: Entry, message: Message, summary: Summary) -> Iterator[doc.Fold]:
        if entry.kind is Kind.COMPACTION:
            before = f"from {words.rounded(summary.tokens_before)} tokens" if summary.tokens_before else ""
            name = words.spaced(f"{self.session.turn_name(entry)} · Context compacted", before)
        else:
            name = "Summary of the branch that was left"
        spans: list[doc.Span] = [doc.Strong(name)]
        if not summary.text.strip():
            spans.append(doc.Faint(NO_SUMMARY))
        body = doc.lazy_body(doc.Prose(summary.text), doc.buttons(*self._inspect_buttons(entry)))
        yield doc.Fold(doc.Role.SUMMARY, str(entry.index), spans, body, (entry.index,))

    def on_shell(self, entry: Entry, message: Message, run: ShellRun) -> Iterator[doc.Fold]:
        spans: list[doc.Span] = [doc.Strong("You ran"), doc.Mono(words.gist(run.typed, _GIST_CHARS))]
        if run.cancelled:
            spans.append(doc.Badge("cancelled"))
        elif run.exit_code:
            spans.append(doc.Badge(f"exit code {run.exit_code}", doc.Tone.BAD))
        spans += self._calls.badges(entry)
        raw = doc.buttons(choices.raw_record(self.session, entry))
        body = doc.lazy_body(doc.Code(run.typed, run.language), *self._calls.command_output(run.output), raw)
        yield self._calls.with_finding(doc.Fold(doc.Role.SHELL, str(entry.index), spans, body, (entry.index,)), entry)

    def on_other(self, entry: Entry, message: Message) -> Iterator[Step]:
        def body() -> list[doc.Block]:
            if prompt := message.part(SystemPrompt):
                content: doc.Block = doc.Code(system_text(prompt), "md")
            elif message.text or not (data := message.part(Data)):
                content = doc.Prose(main_text(message))
            else:
                content = doc.Code(encode(data.value, 2), "json")
            pictures = [doc.Picture(*image) for image in message.all(Image)]
            return [content, *pictures, doc.buttons(choices.raw_record(self.session, entry))]

        yield from _prefetched(entry, prefetched(message))
        spans = doc.Strong(kind_name(message)), doc.Faint(words.gist(self.text_of(entry, message), _GIST_CHARS))
        yield doc.Fold(doc.Role.ASIDE, str(entry.index), spans, body, (entry.index,))

    def _branch_switcher(self, entry: Entry) -> Iterator[doc.Box]:
        starts = self._passage_map.alternatives(entry)
        if not starts:
            return
        position = starts.index(entry)
        previous = starts[position - 1]
        following = starts[(position + 1) % len(starts)]
        spans: list[doc.Span] = [
            doc.Jump("‹", previous.index, f"Previous branch: {self._branch_gist(previous)}"),
            doc.Strong(f"Branch {position + 1} of {len(starts)}"),
            doc.Jump("›", following.index, f"Next branch: {self._branch_gist(following)}"),
            doc.Faint("the active one" if self.session.is_active(entry) else "abandoned"),
        ]
        other = next((one for one in (entry, previous) if not self.session.is_active(one)), entry)
        address = self.session.ref(other).address
        spans.append(choices.view("Compare", "compare", "Show it beside the active branch", entry=address))
        yield doc.Box(doc.Role.BRANCHES, [doc.Line(spans)])

    def _branch_gist(self, start: Entry) -> str:
        return labels.branch_gist(self.session, start, self.session.branch_end(start))

    def _footer(self, turn: Turn) -> doc.Box:
        session = self.session
        figures = turn_figures(self.findings, self._prices, turn)
        calls = sum(len(entry.calls) for entry in turn.entries)
        facts = words.joined(
            figures.model.rpartition("/")[2],
            figures.seconds and words.duration(figures.seconds),
            calls and words.count(calls, "call"),
            figures.context and f"{words.rounded(figures.context)} tokens of context",
            figures.usage.tokens and words.short_cost(figures.usage),
        )
        actions: list[doc.Choice] = []
        if figures.files:
            name = f"{words.count(len(figures.files), 'file')} changed"
            part = choices.reference_part(session, turn)
            actions.append(choices.fact(name, "changes", "The changes of this turn", turns=part))
        return doc.Box(doc.Role.FOOTER, [doc.line(doc.Faint(facts), *actions, choices.fork_after(session, turn))])


def _is_long(prompt: str) -> bool:
    return sum(len(text) // 100 + 1 for text in prompt.split("\n")) > _PROMPT_LINES_SHOWN


def _prefetched(entry: Entry, batch: Sequence[Message]) -> Iterator[CallWithResult]:
    results = {message.result.call_id: message for message in batch if message.kind is Kind.RESULT}
    calls = [(message, call) for message in batch for call in message.calls]
    for number, (reply, call) in enumerate(calls):
        yield CallWithResult(f"{entry.index}:{number}", call, reply, results.get(call.id), entry)
