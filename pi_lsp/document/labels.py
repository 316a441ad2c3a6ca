"""Describes an entry or a turn in a few words, for outlines, hints and pickers."""

from collections.abc import Iterable, Iterator, Sequence

from pi_lsp.activity.checks.checkers import Checkers
from pi_lsp.activity.findings.findings import Findings
from pi_lsp.activity.findings.outcomes import FindingKind, command_at
from pi_lsp.document.entry_text import kind_name, main_text, short_text, with_images
from pi_lsp.document.entry_walker import EntryWalker
from pi_lsp.document.findings import FINDING_NAMES, turn_mark
from pi_lsp.document.tool_summaries import ToolSummaries
from pi_lsp.document.words import count, gist, joined, local_time, one_line, tally
from pi_lsp.session import TURN_OPENERS, Entry, Kind, Message, Session, Trait, Turn
from pi_lsp.session.message import ShellRun, UserWords
from pi_lsp.session.unknown import unknown_entries

SET_UP = "(set-up)"

_LABELS_SHOWN = 5


def unknown_count(entries: Iterable[Entry]) -> str:
    """Say how many records are not understood. Return an empty string if all of them are."""
    unknown = unknown_entries(entries)
    return f"{count(len(unknown), 'record')} not understood" if unknown else ""


def describe(session: Session, entry: Entry, summaries: ToolSummaries, limit: int) -> str:
    labeller = _Labeller(session, summaries, limit)
    name, text = next(labeller.walk(entry))
    label = f"✗ {name}" if labeller.is_a_fault(entry) else name
    return f"{label}: {text}" if (text := gist(text, limit)) else label


class _Labeller(EntryWalker[tuple[str, str]]):
    """A labeller gives each entry a name and a text."""

    def __init__(self, session: Session, summaries: ToolSummaries, limit: int) -> None:
        super().__init__(session, summaries)
        self._limit = limit

    def on_reply(self, entry: Entry, message: Message) -> Iterator[tuple[str, str]]:
        calls = "; ".join(f"{call.name} {self.summaries.brief(call)}" for call in message.calls)
        name = "call" if calls else kind_name(message)
        text = message.error or calls or short_text(message) or ("(thinking)" if message.thinking else "")
        yield f"reply {entry.status}" if entry.failed else name, text

    def on_result(self, entry: Entry) -> Iterator[tuple[str, str]]:
        message = self.session.message(entry)
        text = short_text(message)
        if self.summaries.ends_with_result(message, command := command_at(self.session, entry)):
            text = _ending_or_verdict(text, self.summaries.verdict(message, command), self._limit)
        yield f"{gist(message.result.tool, 40) or kind_name(message)} {self.outcome_word(entry)}", text

    def on_shell(self, entry: Entry, message: Message, run: ShellRun) -> Iterator[tuple[str, str]]:
        if self.findings.outcome(entry).problem is FindingKind.HIDDEN_FAILURE:
            name = f"{kind_name(message)} {FINDING_NAMES[FindingKind.HIDDEN_FAILURE]}"
            yield name, self.summaries.verdict(message, run.typed)
        else:
            yield from self.on_other(entry, message)

    def on_other(self, entry: Entry, message: Message) -> Iterator[tuple[str, str]]:
        yield kind_name(message), "prompt and tools" if entry.kind is Kind.SYSTEM else short_text(message)


def _ending_or_verdict(output: str, verdict: str, limit: int) -> str:
    text = one_line(output.rstrip()[-limit * 8 :])
    ending = text if len(text) <= limit else f"…{text[1 - limit :].lstrip()}"
    return ending if verdict in ending else verdict


def turn_gist(session: Session, turn: Turn, limit: int) -> str:
    if turn.stretch and turn.first.kind not in TURN_OPENERS:
        return stretch_gist(session, turn, limit)
    if turn.first.kind not in TURN_OPENERS and session.parent(turn.first):
        return "(another continuation)"
    return opener_gist(session.message(turn.first), limit) if turn.first.kind in TURN_OPENERS else SET_UP


def stretch_gist(session: Session, stretch: Turn, limit: int) -> str:
    """Return the user's words in the stretch, or the agent's first remark, which usually says what it is doing."""
    for entry in stretch.entries:
        if entry.trait is Trait.USER_WORDS and (said := session.message(entry).part(UserWords)):
            return gist(f"user: {said.text}", limit)
    texts = (session.message(entry).text for entry in stretch.entries if entry.kind is Kind.ASSISTANT)
    remark = gist(next(filter(str.strip, texts), ""), limit)
    return remark.replace("**", "").replace("`", "").lstrip("# ") or turn_tools(stretch)


def opener_gist(message: Message, limit: int) -> str:
    """Describe the prompt, compaction or other message that opens a turn."""
    if message.kind is not Kind.USER:
        return f"[{kind_name(message)}] {gist(main_text(message), limit)}"
    return gist(with_images(message.request, message), limit) or "(empty prompt)"


def first_and_last_time(session: Session, entries: Sequence[Entry]) -> list[float]:
    """Return the first and the last timestamp. Entries without one, such as a rename, are skipped."""

    def first_time(ordered: Iterable[Entry]) -> float | None:
        return next((time for entry in ordered if (time := session.message(entry).time) is not None), None)

    return [time for time in (first_time(entries), first_time(reversed(entries))) if time is not None]


def turn_time(session: Session, turn: Turn) -> str:
    return local_time(session.message(turn.first).time, "%H:%M")


def turn_day(session: Session, turn: Turn) -> str:
    return local_time(session.message(turn.first).time, "%a %Y-%m-%d")


def initial_day(session: Session) -> str:
    """Return the day to compare the first turn's day with, so that a one-day session gets no day heading."""
    if not session.turns:
        return ""
    first, last = turn_day(session, session.turns[0]), turn_day(session, session.turns[-1])
    return last if first in (last, "") else ""


def day_changes(day: str, days: Iterable[str]) -> Iterator[str]:
    """Yield each of `days` if it differs from the day before, else an empty string. `day` precedes the first."""
    for current in days:
        yield "" if current == day else current
        day = current or day


def turn_tools(turn: Turn) -> str:
    return gist(tally(name for entry in turn.entries for _, name in entry.calls), 60)


def turn_marks(session: Session, turn: Turn, checkers: Checkers | None = None) -> str:
    """Summarise the turn's findings and labels."""
    return joined(turn_mark(Findings(session, checkers).in_turn(turn)), *turn_labels(session, turn))


def turn_labels(session: Session, turn: Turn) -> list[str]:
    labelled = [entry for entry in turn.entries if entry in session.labels] if session.labels else []
    return [f"⚑ {gist(session.labels[entry], 30)}" for entry in labelled[:_LABELS_SHOWN]]


def branch_gist(session: Session, start: Entry, end: Entry) -> str:
    """Describe a branch by its first prompt, or by its first entry if it has no prompt."""
    prompts = (entry for entry in session.entries[start.index : end.index + 1] if entry.kind is Kind.USER)
    leads_to = session.tree.leads_to
    prompt = next((one for one in prompts if leads_to(start.index, one.index) and leads_to(one.index, end.index)), None)
    return turn_gist(session, session.turn_of(prompt), 80) if prompt else describe(session, start, ToolSummaries(), 80)
