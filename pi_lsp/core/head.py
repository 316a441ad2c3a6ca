"""Tells a Pi session from any other JSON Lines file, by its first records."""

import os
from typing import NamedTuple

from pi_lsp.core.decode import decode_record
from pi_lsp.core.records import RecordScanner
from pi_lsp.core.source import Source
from pi_lsp.core.values import Json, as_int, as_object, as_text

CURRENT_VERSION = 3

_RECORDS_TO_DECIDE = 20
_BYTES_TO_FIND_A_RECORD = 1 << 20
_STREAM_EVENTS = ("agent_", "turn_", "message_", "tool_execution_")


class Head(NamedTuple):
    header: Json | None
    offset: int
    """Of the header; -1 without one."""
    id: str
    version: int
    title: str

    @property
    def cwd(self) -> str:
        return as_text(as_object(self.header).get("cwd"))

    @property
    def parent_session(self) -> str:
        header = as_object(self.header)
        return as_text(header.get("parentSession")) or as_text(header.get("branchedFrom"))


def read_head(source: Source, path: str) -> Head | None:
    """None if the source is no Pi session."""
    head, title = None, ""
    for count, (_, offset, _, record) in enumerate(RecordScanner(source, decode_record, end=_scan_end(source))):
        kind = as_text(record.get("type"))
        if head:
            # `pi --mode json` prints a valid header, and then events in place of entries.
            return None if kind.startswith(_STREAM_EVENTS) and "id" not in record else head
        if kind == "session" and as_text(record.get("id")) and record.keys() & {"cwd", "version", "timestamp"}:
            version = 1 if record.get("version") is None else as_int(record["version"]) or CURRENT_VERSION
            head = Head(record, offset, record["id"], max(1, version), title)
        elif kind == "title":
            title = as_text(record.get("title")).strip()
        elif _is_message_entry(record):
            return Head(None, -1, id_in_file_name(path), CURRENT_VERSION, title)
        elif count >= _RECORDS_TO_DECIDE:
            break
    return head


def file_name(path: str) -> str:
    """The last part of a recorded path, which may be another system's."""
    return path.replace("\\", "/").rpartition("/")[2]


def id_in_file_name(path: str) -> str:
    """The id in `<time>_<id>.jsonl`; the whole stem of any other name."""
    stem = os.path.splitext(file_name(path))[0]
    return stem.partition("Z_")[2] or stem


def _scan_end(source: Source) -> int | None:
    """Keeps a large file of something else from being read to its end."""
    if source.size <= _BYTES_TO_FIND_A_RECORD or b'"type"' in source.read(0, 4096):
        return None
    return _BYTES_TO_FIND_A_RECORD


def _is_message_entry(record: Json) -> bool:
    has_links = bool(as_text(record.get("id"))) and "parentId" in record
    return has_links and record.get("type") == "message" and "role" in as_object(record.get("message"))
