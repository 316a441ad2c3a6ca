"""Finds the records that a format could not fully interpret. They are kept, searched and reported to the user."""

from collections.abc import Iterable

from pi_lsp.session.entry import Entry, Kind, Trait
from pi_lsp.session.message import Message, OtherBlock

_UNKNOWN_KINDS = frozenset({Kind.UNKNOWN, Kind.OTHER_MESSAGE})


def unknown_entries(entries: Iterable[Entry]) -> list[Entry]:
    unknown_content = Trait.UNKNOWN_CONTENT  # reading an enum's member is slow
    return [entry for entry in entries if entry.kind in _UNKNOWN_KINDS or entry.trait is unknown_content]


def unknown_name(entry: Entry, message: Message) -> str:
    """Return the log's own name for the part of the entry that is not understood."""
    if entry.kind not in _UNKNOWN_KINDS and (block := message.part(OtherBlock)):
        return f"{block.name or 'unnamed'} content"
    return message.name or message.kind.value
