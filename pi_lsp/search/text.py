"""What a search looks in."""

from collections.abc import Iterator

from pi_lsp.base.escapes import visible
from pi_lsp.base.values import leaves
from pi_lsp.session.entry import Kind
from pi_lsp.session.message import (
    Aside,
    Call,
    Data,
    Message,
    NewContent,
    Part,
    Prefetch,
    Result,
    Setting,
    ShellRun,
    Summary,
    Text,
    Thinking,
)

SPOKEN_KINDS = frozenset(
    {Kind.USER, Kind.ASSISTANT, Kind.SHELL, Kind.COMPACTION, Kind.BRANCH_SUMMARY}
    | {Kind.CUSTOM_MESSAGE, Kind.LABEL, Kind.SESSION_INFO}
)
"""The conversation, which recall ranks. It finds the rest by scanning."""

_SYSTEM = Kind.SYSTEM


def searchable_text(message: Message) -> str:
    """Thinking last. Each piece is a value as stored, less its colour codes, so raw bytes can rule a line out."""
    if message.kind is _SYSTEM:
        return ""  # the same prompt stands in every session
    pieces: list[str] = []
    thinks = False
    for part in message.parts:
        if type(part) is Text:
            pieces.append(part.text)
        elif type(part) is Thinking:
            thinks = True
        elif type(part) is not Result or part.nested:
            pieces += _pieces(part, message.kind)
    if message.error:
        pieces.append(message.error)
    text = visible("\n".join(pieces))
    return f"{text}\n{message.thinking}" if thinks else text


def _pieces(part: Part, kind: Kind) -> Iterator[str]:
    match part:
        case Call():
            yield from leaves([part.name, part.arguments])
        case Result():
            yield from leaves([call.arguments for call in part.nested])
        case Summary() | Aside():
            yield part.text
        case ShellRun():
            yield from (part.command, part.output)
        case Setting() if kind in (Kind.LABEL, Kind.SESSION_INFO):
            yield part.value
        case NewContent() if part.message:
            yield part.message.stored_text
        case Data() if kind is Kind.UNKNOWN:
            yield from leaves(part.value)
        case Prefetch():
            for message in part.messages:
                yield from leaves([message.stored_text, *(call.arguments for call in message.calls)])
