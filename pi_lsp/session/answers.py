"""What a turn's answer is: the replies since its prompt that have text."""

from collections.abc import Iterator, Sequence

from pi_lsp.base.escapes import visible
from pi_lsp.session.entry import Entry, Kind
from pi_lsp.session.message import Text
from pi_lsp.session.session import Session


def final_answer(session: Session, path: Sequence[Entry]) -> str:
    """The last thing said on a path since its last prompt."""
    return next(_remarks_backwards(session, path), "").strip()


def whole_answer(session: Session, path: Sequence[Entry]) -> str:
    """With the remarks between the calls that led to it."""
    remarks = list(_remarks_backwards(session, path))
    return "\n\n".join(reversed(remarks))


def last_remark(session: Session, path: Sequence[Entry]) -> tuple[Entry, str] | None:
    """The last thing said on a path, to whichever prompt."""
    return next(((entry, text.strip()) for entry in reversed(path) if (text := _remark(session, entry))), None)


def _remarks_backwards(session: Session, path: Sequence[Entry]) -> Iterator[str]:
    for entry in reversed(path):
        if entry.kind is Kind.USER:
            return
        if remark := _remark(session, entry):
            yield remark


def _remark(session: Session, entry: Entry) -> str:
    if entry.kind is not Kind.ASSISTANT:
        return ""
    # Providers split one sentence over several blocks, around citations.
    text = visible("".join(part.text for part in session.message(entry).all(Text)))
    return text if text.strip() else ""
