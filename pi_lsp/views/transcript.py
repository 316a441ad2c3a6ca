"""The dialogue and the trace: one renderer, for the terminal and the editor."""

from collections.abc import Iterator

from pi_lsp.core.entry import Entry, Kind
from pi_lsp.core.session import Session
from pi_lsp.core.values import Json, as_int, as_text
from pi_lsp.formats.pi.tools import result_status
from pi_lsp.formats.raw import Call, blocks_of, calls_of, model_of, payload, prefetched_messages, text_of, time_of
from pi_lsp.views import words
from pi_lsp.views.labels import main_text, turn_gist
from pi_lsp.views.markers import discovery_summary, system_summary
from pi_lsp.views.page import Heading, Link, Mono, Page, Prose, Row, Span, Speech, Target, item, line
from pi_lsp.views.selection import Selection, Shown
from pi_lsp.views.tools import STATUS_WORDS, Summaries

USER_CHARS, ASSISTANT_CHARS, SUMMARY_CHARS, ERROR_CHARS = 800, 600, 160, 300

_VERDICTS = ("result", "status", "user shell")

_Statement = tuple[str, Span | Prose, str]
"""Kind, body and note of a row."""


def transcript_page(session: Session, selection: Selection, summaries: Summaries) -> Page:
    page = _heading(session, selection)
    if selection.empty_range:
        page.append(line("The range is empty: it starts where it ends."))
    if selection.skipped:
        earlier = Link(words.count(selection.skipped, "earlier record"), Target(session.path, until=selection.skipped))
        page.append(line("… ", earlier, " not shown"))
    page += transcript_rows(session, selection, summaries)
    if later := selection.total - selection.skipped - len(selection.records):
        page.append(line("… ", Link(words.count(later, "later record"), Target(session.path, until=0)), " not shown"))
    return page


def transcript_rows(session: Session, selection: Selection, summaries: Summaries) -> Page:
    page: Page = []
    renderer, current = _Renderer(session, selection, summaries), None
    for shown in selection.records:
        if (turn := session.turn_of(shown.entry)) is not current:
            current = turn
            page.append(
                Heading(turn.name, 2, Target(session.path, session.address(turn.first)), turn_gist(session, turn, 60))
            )
        page += renderer.rows(shown)
    return page


def _heading(session: Session, selection: Selection) -> Page:
    branch, window = selection.branch, selection.window
    times = [words.local_time(time_of(session.record(entry))) for entry in branch[:1] + branch[-1:]]
    models = (model_of(session.record(e)) for e in reversed(branch) if e.kind in (Kind.ASSISTANT, Kind.MODEL_CHANGE))
    calls = [
        name
        for entry, prefetched in selection.records
        for name in ([call.name for call in calls_of(prefetched)] if prefetched else [call[1] for call in entry.calls])
    ]
    abandoned = window.leaf is not None and not session.is_active(window.leaf)
    lines = [
        words.joined(" → ".join(filter(None, times)), session.head.cwd, session.name, next(filter(None, models), "")),
        words.joined(
            words.count(sum(entry.kind is Kind.USER for entry in branch), "prompt"),
            f"{len(selection.records):,} of {words.count(selection.total, 'record')} shown",
            window.all_branches and "all branches, ~ marks abandoned ones",
            abandoned and "an abandoned branch",
            calls and f"calls: {words.tally(calls)}",
        ),
    ]
    title = Heading(f"{'Trace' if window.trace else 'Dialogue'} of {session.id}", 1, Target(session.path))
    return [title, *(item(text) for text in lines if text)]


class _Renderer:
    def __init__(self, session: Session, selection: Selection, summaries: Summaries) -> None:
        self._session, self._summaries, self._trace = session, summaries, selection.window.trace
        self._leaf = selection.window.leaf

    def rows(self, shown: Shown) -> Iterator[Row]:
        entry, record = shown.entry, self._session.record(shown.entry)
        time, mark = words.clock(time_of(record)), ""
        if shown.prefetched:
            mark, ran = f"[recommend] [written {time}]", time_of(shown.prefetched)
            time = "execution time unknown" if ran is None else words.clock(ran)
            statements = self._prefetched(shown.prefetched, prefetched_messages(payload(record)))
        else:
            statements = self._statements(entry, record)
        target, abandoned = Target(self._session.path, self._session.address(entry)), not self._session.is_active(entry)
        failed = result_status(shown.prefetched) == "error" if shown.prefetched else entry.failed
        for kind, body, note in statements:
            yield Row(target, time, kind, body, f"{note} {mark}".strip(), abandoned, failed and kind in _VERDICTS)

    def _statements(self, entry: Entry, record: Json) -> Iterator[_Statement]:
        message, text = payload(record), main_text(entry, record)
        if entry.kind is Kind.USER:
            yield "user", self._speech(text, USER_CHARS), ""
        elif entry.kind is Kind.ASSISTANT:
            yield from self._reply(entry, message)
        elif entry.kind is Kind.RESULT:
            reply = self._session.pairing.caller(entry)
            asked = time_of(self._session.record(reply)) if reply and self._trace else None
            name = dict(reply.calls)[entry.call_id] if reply else ""
            yield self._result(message, name, _elapsed(asked, time_of(record)), "" if reply else "(no call recorded)")
        elif entry.kind is Kind.SYSTEM:
            yield "system", system_summary(self._session, entry), ""
        elif entry.kind is Kind.SHELL:
            yield self._shell(message)
        elif entry.kind is Kind.CUSTOM:
            yield "discovery", discovery_summary(record), ""
        elif entry.kind is Kind.CONTEXT_EDIT:
            yield entry.kind.value, text, ""
        else:
            summary = words.cut(words.one_line(text), SUMMARY_CHARS) if self._trace else ""
            yield entry.kind.value, summary or f"summary of {words.chars(len(text))}", ""

    def _speech(self, text: str, limit: int) -> Span | Prose:
        return Speech(words.cut(words.one_line(text), limit)) if self._trace else Prose(text)

    def _reply(self, entry: Entry, message: Json) -> Iterator[_Statement]:
        if (text := text_of(message)).strip():
            yield "assistant", self._speech(text, ASSISTANT_CHARS), ""
        for call in calls_of(message):
            yield self._call(call, self._session.pairing.result(entry, call.id, self._leaf) is not None)
        if entry.status and self._trace:
            last = as_text(blocks[-1].get("type")) if (blocks := blocks_of(message)) else "none"
            error = words.cut(words.one_line(as_text(message.get("errorMessage"))), ERROR_CHARS)
            yield "status", words.joined(entry.status, f"last block: {last}", error), ""
        elif entry.status:
            yield "status", entry.status, ""

    def _call(self, call: Call, answered: bool) -> _Statement:
        summary = self._summaries.full(call) if self._trace else self._summaries.brief(call)
        return call.name, Mono(summary), "" if answered else f"({STATUS_WORDS['']})"

    def _result(self, message: Json, name: str, seconds: float | None, note: str = "") -> _Statement:
        name = as_text(message.get("toolName")) or name
        text = self._summaries.result(message, name, seconds) if self._trace else STATUS_WORDS[result_status(message)]
        return "result", f"{name} {text}".strip(), note

    def _shell(self, message: Json) -> _Statement:
        _, summary, _ = self._call(Call("", "bash", {"command": as_text(message.get("command"))}), True)
        code = as_int(message.get("exitCode"))
        outcome = "cancelled" if message.get("cancelled") else f"exit code {code}" if code else ""
        output = words.cut(words.one_line(as_text(message.get("output"))), 100) if self._trace else ""
        note = words.joined(outcome, output)
        return "user shell", summary, note and f"→ {note}"

    def _prefetched(self, message: Json, batch: list[Json]) -> Iterator[_Statement]:
        if message.get("role") == "toolResult":
            callers = (one for one in batch if any(call.id == message.get("toolCallId") for call in calls_of(one)))
            yield self._result(message, "", _elapsed(time_of(next(callers, {})), time_of(message)))
        else:
            for call in calls_of(message):
                yield self._call(call, any(one.get("toolCallId") == call.id for one in batch))


def _elapsed(start: float | None, end: float | None) -> float | None:
    return None if start is None or end is None else end - start
