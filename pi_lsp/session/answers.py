"""Extracts a turn's answer, which is the text of the replies since its prompt."""

from collections.abc import Iterator, Sequence
from itertools import takewhile

from pi_lsp.session.entry import Entry, Kind
from pi_lsp.session.session import Session


def final_answer(session: Session, path: Sequence[Entry]) -> str:
    """Return the last reply text after the path's last prompt."""
    return next(_texts_backwards(session, path), "").strip()


def whole_answer(session: Session, path: Sequence[Entry]) -> str:
    """Return all reply text after the path's last prompt, including the text between tool calls."""
    return "\n\n".join(reversed(list(_texts_backwards(session, path))))


def last_reply_text(session: Session, path: Sequence[Entry]) -> tuple[Entry, str] | None:
    """Return the last reply on the path that has text, with that text, whichever prompt it answers."""
    return next(((entry, text.strip()) for entry in reversed(path) if (text := _reply_text(session, entry))), None)


def _texts_backwards(session: Session, path: Sequence[Entry]) -> Iterator[str]:
    since_prompt = takewhile(lambda entry: entry.kind not in (Kind.USER, Kind.AGENT_MESSAGE), reversed(path))
    return (text for entry in since_prompt if (text := _reply_text(session, entry)))


def _reply_text(session: Session, entry: Entry) -> str:
    if entry.kind is not Kind.ASSISTANT:
        return ""
    text = session.message(entry).text
    return text if text.strip() else ""
