"""An entry, a turn or a session in a few words: for outlines, hints and pickers."""

from pi_lsp.core.entry import TURN_OPENERS, Entry, Kind
from pi_lsp.core.session import Session
from pi_lsp.core.turns import Turn
from pi_lsp.core.values import Json, as_text, encode
from pi_lsp.family import titles
from pi_lsp.formats.raw import ENVELOPE, calls_of, image_count, model_of, payload, text_of, thinking_of, time_of
from pi_lsp.store.cards import Card
from pi_lsp.store.listing import Listing
from pi_lsp.views.tools import STATUS_WORDS, Summaries
from pi_lsp.views.words import count, gist, joined, local_time, tally

_KIND_NAMES = {
    Kind.RESULT: "result",
    Kind.SHELL: "shell",
    Kind.BRANCH_SUMMARY: "branch summary",
    Kind.CONTEXT_EDIT: "context edit",
    Kind.MODEL_CHANGE: "model",
    Kind.THINKING_CHANGE: "thinking level",
    Kind.SESSION_INFO: "name",
}
_TEXT_FIELDS = {
    Kind.COMPACTION: "summary",
    Kind.BRANCH_SUMMARY: "summary",
    Kind.SHELL: "command",
    Kind.THINKING_CHANGE: "thinkingLevel",
    Kind.SESSION_INFO: "name",
    Kind.LABEL: "label",
    Kind.USAGE: "kind",
}


def kind_name(entry: Entry, record: Json) -> str:
    if entry.kind in (Kind.CUSTOM, Kind.CUSTOM_MESSAGE):
        return gist(as_text(payload(record).get("customType")), 40) or entry.kind.value
    if entry.kind in (Kind.UNKNOWN, Kind.OTHER_MESSAGE):
        return gist(as_text(payload(record).get("role")) or as_text(record.get("type")), 40) or "record"
    return _KIND_NAMES.get(entry.kind, entry.kind.value)


def main_text(entry: Entry, record: Json) -> str:
    """What a person would call the entry's content."""
    message = payload(record)
    if entry.kind in _TEXT_FIELDS:
        return as_text(message.get(_TEXT_FIELDS[entry.kind])) or "(cleared)" * (entry.kind is Kind.LABEL)
    if entry.kind is Kind.MODEL_CHANGE:
        return model_of(record)
    if entry.kind is Kind.CONTEXT_EDIT:
        return f"{as_text(record.get('targetId'))} {'removed' if record.get('replacement') is None else 'replaced'}"
    if entry.kind is Kind.CUSTOM:
        return encode(record["data"]) if "data" in record else ""
    if entry.kind is Kind.UNKNOWN:
        return encode({key: value for key, value in record.items() if key not in ENVELOPE})
    return with_images(message)


def with_images(message: Json) -> str:
    return " ".join(filter(None, (text_of(message), *["[image]"] * image_count(message))))


def describe(session: Session, entry: Entry, summaries: Summaries, limit: int) -> str:
    record = session.record(entry)
    message, text = payload(record), main_text(entry, record)
    name = kind_name(entry, record)
    if entry.kind is Kind.RESULT:
        name = f"{gist(as_text(message.get('toolName')), 40) or name} {STATUS_WORDS[entry.status]}"
    elif entry.kind is Kind.ASSISTANT:
        calls = "; ".join(f"{call.name} {summaries.brief(call)}" for call in calls_of(message))
        name = f"reply {entry.status}" if entry.status else "call" if calls else name
        error = as_text(message.get("errorMessage"))
        text = error or calls or text or ("(thinking)" if thinking_of(message) else "")
    elif entry.kind is Kind.SYSTEM:
        text = "prompt and tools"
    text = gist(text, limit)
    return f"{'✗ ' * entry.failed}{name}: {text}" if text else f"{'✗ ' * entry.failed}{name}"


def prompt_of(session: Session, turn: Turn) -> str | None:
    return text_of(payload(session.record(turn.first))) if turn.first.kind is Kind.USER else None


def turn_gist(session: Session, turn: Turn, limit: int) -> str:
    if turn.first.kind not in TURN_OPENERS:
        return "(set-up)" if session.parent(turn.first) is None else "(another continuation)"
    text = gist(main_text(turn.first, session.record(turn.first)), limit)
    return f"[compaction] {text}" if turn.first.kind is Kind.COMPACTION else text or "(empty prompt)"


def turn_time(session: Session, turn: Turn) -> str:
    return local_time(time_of(session.record(turn.first)), "%H:%M")


def turn_tools(turn: Turn) -> str:
    return gist(tally(name for entry in turn.entries for _, name in entry.calls), 60)


def turn_marks(session: Session, turn: Turn) -> str:
    """Failures and labels."""
    failures = sum(entry.failed for entry in turn.entries)
    labels = [gist(session.labels[entry], 30) for entry in turn.entries if entry in session.labels]
    return joined(failures and f"✗ {count(failures, 'failure')}", *(f"⚑ {label}" for label in labels[:5]))


def session_title(session: Session) -> str:
    first = next((entry for entry in session.entries if entry.kind is Kind.USER), None)
    return gist(session.name or (main_text(first, session.record(first)) if first else ""), 60) or "(no prompt)"


def card_title(listing: Listing, card: Card, limit: int = 60) -> str:
    return gist(titles.card_title(listing, card), limit)
