"""An entry or a turn in a few words: for outlines, hints and pickers."""

from collections.abc import Iterable, Iterator, Sequence

from pi_lsp.activity.checks.checkers import Verdicts
from pi_lsp.activity.checks.findings import Findings
from pi_lsp.activity.checks.outcomes import Trouble, command_at
from pi_lsp.base.paths import file_name
from pi_lsp.base.values import encode
from pi_lsp.document.findings import NAMES, marks, outcome_word
from pi_lsp.document.tool_summaries import Summaries
from pi_lsp.document.words import count, day, gist, joined, local_time, one_line, spaced, tally
from pi_lsp.session.entry import TURN_OPENERS, Entry, Kind
from pi_lsp.session.message import Data, Image, Message, NewContent, Pointer, Request, ShellRun, Summary
from pi_lsp.session.session import Session
from pi_lsp.session.turns import Turn
from pi_lsp.session.unknown import not_understood

CLEARED = "The context was cleared: the model gets nothing from before this point."
NO_SUMMARY = "(no readable summary)"

_KIND_NAMES = {
    Kind.RESULT: "result",
    Kind.SHELL: "shell",
    Kind.BRANCH_SUMMARY: "branch summary",
    Kind.CONTEXT_EDIT: "context edit",
    Kind.MODEL_CHANGE: "model",
    Kind.THINKING_CHANGE: "thinking level",
    Kind.SESSION_INFO: "name",
}
_LABELS_SHOWN = 5


def kind_name(message: Message) -> str:
    if message.kind in (Kind.CUSTOM, Kind.CUSTOM_MESSAGE):
        return gist(message.name, 40) or message.kind.value
    if message.kind in (Kind.UNKNOWN, Kind.OTHER_MESSAGE):
        return gist(message.name, 40) or "record"
    return _KIND_NAMES.get(message.kind, message.kind.value)


def main_text(message: Message) -> str:
    """What a person would call the entry's content."""
    match message.kind:
        case Kind.COMPACTION | Kind.BRANCH_SUMMARY if summary := message.part(Summary):
            return summary.text if summary.text.strip() else NO_SUMMARY
        case Kind.SHELL if run := message.part(ShellRun):
            return run.typed
        case Kind.LABEL:
            return message.setting or "(cleared)"
        case Kind.THINKING_CHANGE | Kind.SESSION_INFO | Kind.USAGE:
            return message.setting
        case Kind.MODEL_CHANGE:
            return message.model
        case Kind.CONTEXT_EDIT if (target := message.part(Pointer)) and (content := message.part(NewContent)):
            return f"{target.entry_id} {'removed' if content.message is None else 'replaced'}"
        case Kind.CUSTOM | Kind.UNKNOWN:
            return encode(data.value) if (data := message.part(Data)) else ""
        case Kind.OTHER_MESSAGE if not message.text and (data := message.part(Data)):
            return encode(data.value)
    return with_images(message.text, message)


def unknown_count(entries: Iterable[Entry]) -> str:
    """Empty if all of them are understood."""
    unknown = not_understood(entries)
    return f"{count(len(unknown), 'record')} not understood" if unknown else ""


def short_text(message: Message) -> str:
    """For a place that cuts: a prompt's typed words come first, and what was attached is only named."""
    request = message.part(Request)
    if request is None or not request.attachments:
        return main_text(message)
    named = (spaced(one.kind, file_name(one.name)) for one in request.attachments if one.kind != "metadata")
    return with_images(spaced(request.text, *(f"[{name}]" for name in named)), message)


def with_images(text: str, message: Message) -> str:
    return spaced(text, *("[image]" for _ in message.all(Image)))


def describe(session: Session, entry: Entry, summaries: Summaries, limit: int) -> str:
    message = session.message(entry)
    name, text = kind_name(message), short_text(message)
    outcome = Findings(session, summaries.verdicts).outcome(entry)
    trouble = outcome.trouble
    if entry.kind is Kind.RESULT:
        name = f"{gist(message.result.tool, 40) or name} {outcome_word(entry.status, trouble)}"
        if summaries.tells_at_the_end(message, command := command_at(session, entry)):
            text = _ending(text, summaries.verdict(message, command), limit)
    elif entry.kind is Kind.SHELL and trouble is Trouble.HIDDEN_FAILURE:
        name, text = f"{name} {NAMES[trouble]}", summaries.verdict(message, text)
    elif entry.kind is Kind.ASSISTANT:
        calls = "; ".join(f"{call.name} {summaries.brief(call)}" for call in message.calls)
        if entry.failed:
            name = f"reply {entry.status}"
        elif calls:
            name = "call"
        text = message.error or calls or text or ("(thinking)" if message.thinking else "")
    elif entry.kind is Kind.SYSTEM:
        text = "prompt and tools"
    label = f"✗ {name}" if outcome.is_a_fault else name
    return f"{label}: {text}" if (text := gist(text, limit)) else label


def _ending(output: str, verdict: str, limit: int) -> str:
    text = one_line(output.rstrip()[-limit * 8 :])
    ending = text if len(text) <= limit else f"…{text[1 - limit :].lstrip()}"
    return ending if verdict in ending else verdict


def turn_gist(session: Session, turn: Turn, limit: int) -> str:
    if turn.first.kind not in TURN_OPENERS:
        return "(set-up)" if session.parent(turn.first) is None else "(another continuation)"
    message = session.message(turn.first)
    if turn.first.kind is Kind.COMPACTION:
        return f"[compaction] {gist(main_text(message), limit)}"
    return gist(with_images(message.request, message), limit) or "(empty prompt)"


def first_and_last_time(session: Session, entries: Sequence[Entry]) -> list[float]:
    """Of the entries that have one: a rename or a marker may not."""

    def first_of(some: Iterable[Entry]) -> float | None:
        return next((time for entry in some if (time := session.message(entry).time) is not None), None)

    return [time for time in (first_of(entries), first_of(reversed(entries))) if time is not None]


def turn_time(session: Session, turn: Turn) -> str:
    return local_time(session.message(turn.first).time, "%H:%M")


def turn_day(session: Session, turn: Turn) -> str:
    return day(session.message(turn.first).time)


def day_before(session: Session) -> str:
    """What the first day shown is compared with. A session that lies within one day needs no name for it."""
    if not session.turns:
        return ""
    first, last = turn_day(session, session.turns[0]), turn_day(session, session.turns[-1])
    return last if first in (last, "") else ""


def day_marks(day: str, days: Iterable[str]) -> Iterator[str]:
    """For each of the days that follow `day`: itself where it changes, else nothing."""
    for own in days:
        yield "" if own == day else own
        day = own or day


def turn_tools(turn: Turn) -> str:
    return gist(tally(name for entry in turn.entries for _, name in entry.calls), 60)


def turn_marks(session: Session, turn: Turn, verdicts: Verdicts | None = None) -> str:
    """Findings and labels."""
    found = Findings(session, verdicts).in_turn(turn)
    labels = (f"⚑ {label}" for label in turn_labels(session, turn))
    return joined(marks(found), *labels)


def turn_labels(session: Session, turn: Turn) -> list[str]:
    labelled = [entry for entry in turn.entries if entry in session.labels] if session.labels else []
    return [gist(session.labels[entry], 30) for entry in labelled[:_LABELS_SHOWN]]


def branch_gist(session: Session, start: Entry, end: Entry) -> str:
    """Its first prompt; without one, what it starts with."""
    later = (entry for entry in session.entries[start.index : end.index + 1] if entry.kind is Kind.USER)
    leads_to = session.tree.leads_to
    prompt = next((one for one in later if leads_to(start.index, one.index) and leads_to(one.index, end.index)), None)
    return turn_gist(session, session.turn_of(prompt), 80) if prompt else describe(session, start, Summaries(), 80)
