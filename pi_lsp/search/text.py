"""Extracts the text of a message that a search looks in."""

from collections.abc import Iterator

from pi_lsp.base.escapes import strip_escapes
from pi_lsp.base.values import leaf_values
from pi_lsp.session import Kind, Message
from pi_lsp.session import message as parts
from pi_lsp.session.message import Part, Result, Text, Thinking, WholeOutput

RANKED_KINDS = frozenset(
    {Kind.USER, Kind.AGENT_MESSAGE, Kind.ASSISTANT, Kind.SHELL, Kind.COMPACTION, Kind.BRANCH_SUMMARY}
    | {Kind.CUSTOM_MESSAGE, Kind.LABEL, Kind.SESSION_INFO}
)
"""These kinds make up the conversation, which recall ranks. Recall finds the other kinds by scanning."""

_SYSTEM = Kind.SYSTEM  # This and `type(…) is` save time, as every indexed message passes through here.


def searchable_text(message: Message) -> str:
    """Join the text, with thinking last. It stays as stored, since `Needle.may_match` tests the raw JSON first."""
    if message.kind is _SYSTEM:
        return ""  # Every session has the same system prompt.
    pieces: list[str] = []
    has_thinking = False
    for part in message.parts:
        if type(part) is Text:
            pieces.append(part.text)
        elif type(part) is Thinking:
            has_thinking = True
        elif type(part) is WholeOutput:
            pieces = [part.text]  # It follows the preview, and starts with it.
        elif type(part) is not Result or part.nested:  # A result's own output is in its Text parts.
            pieces += _pieces(part, message.kind)
    if message.error:
        pieces.append(message.error)
    text = strip_escapes("\n".join(pieces))
    return f"{text}\n{message.thinking}" if has_thinking else text


def _pieces(part: Part, kind: Kind) -> Iterator[str]:
    match part:
        case parts.Call():
            yield from leaf_values([part.name, part.arguments])
        case parts.Result():
            yield from leaf_values([call.arguments for call in part.nested])
        case parts.Summary() | parts.SearchOnlyText():
            yield part.text
        case parts.ShellRun():
            yield from (part.command, part.output)
        case parts.Setting() if kind in (Kind.LABEL, Kind.SESSION_INFO):
            yield part.value
        case parts.NewContent() if part.message:
            yield part.message.stored_text
        case parts.Data() if kind is Kind.UNKNOWN:
            yield from leaf_values(part.value)
        case parts.Prefetch():
            for message in part.messages:
                yield from leaf_values([message.stored_text, *(call.arguments for call in message.calls)])
