"""Traces the records of forks by Claude's Agent SDK, which gives each copy a new uuid, back to their first uuids."""

from collections.abc import Iterable
from typing import Any, TypedDict

from pi_lsp.base.source import Source
from pi_lsp.base.values import Json, as_object, as_text
from pi_lsp.formats.records import RecordScanner


class _Message(TypedDict, total=False):
    id: Any
    content: Any


class _Record(TypedDict, total=False):
    uuid: Any
    forkedFrom: Any
    timestamp: Any
    message: _Message


def first_ids(sources_before_forks: Iterable[Source]) -> dict[str, str]:
    """Map the uuid of each copy to that of the record in the earliest of these logs."""
    renamed: dict[str, str] = {}
    first_with: dict[str, str] = {}  # maps a uuid or a fingerprint to the first record's uuid
    for source in sources_before_forks:
        for _, _, _, record in RecordScanner(source, _Record):
            if not (uuid := as_text(record.get("uuid"))):
                continue
            origin, fingerprint = as_text(as_object(record.get("forkedFrom")).get("messageUuid")), _fingerprint(record)
            # The log that has the origin may be gone, and with it the way to the ids before it.
            first = (first_with.get(origin) or first_with.get(fingerprint) or uuid) if origin else uuid
            for key in filter(None, (uuid, origin, fingerprint)):
                first_with.setdefault(key, first)
            if first != uuid:
                renamed[uuid] = first
    return renamed


def _fingerprint(record: Json) -> str:
    """Return what every copy keeps. The last record gets the time of the fork, but a reply has an id of its own."""
    message = as_object(record.get("message"))
    return f"{as_text(message.get('id')) or record.get('timestamp')} {hash(str(message.get('content')))}"
