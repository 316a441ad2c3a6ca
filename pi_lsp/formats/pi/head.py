"""Recognises a Pi session by its first records."""

from collections.abc import Iterable
from itertools import chain, islice
from zlib import crc32

from pi_lsp.base.paths import file_stem
from pi_lsp.base.patterns import lazy_regex
from pi_lsp.base.source import Source
from pi_lsp.base.values import Json, as_int, as_object, as_text, as_time, earliest, first_text
from pi_lsp.formats.leading import has_signature, leading_records
from pi_lsp.formats.pi.launches import subagent_named
from pi_lsp.formats.pi.messages import message_of
from pi_lsp.session.format import Format, Provenance, SessionHead
from pi_lsp.session.log_names import without_archive_ending

CURRENT_VERSION = 3

_HARNESS_VERSION = 4
_RECORDS_TO_DECIDE = 20
_CLOCK_SLACK_SECONDS = 1
_SIGNATURE = lazy_regex(rb'"(?:type"\s*:\s*"session"|kind"\s*:\s*"header"|parentId")')
"""This matches a header, or an entry in case the header is lost."""
_STREAM_EVENTS = ("agent_", "turn_", "message_", "tool_execution_")


def read_head(pi: Format, source: Source, path: str) -> SessionHead | None:
    if not has_signature(source, _SIGNATURE):
        return None
    head = None
    title = ""
    records = leading_records(source)
    for count, (offset, length, record) in enumerate(records):
        if head:
            if _is_stream_event(record):
                return None
            created = earliest(head.created, as_time(record.get("timestamp")))
            entries = chain([record], (later for _, _, later in islice(records, _RECORDS_TO_DECIDE)))
            is_subagent = bool(head.parent_session) and _is_named_as_a_subagent(head, entries)
            return head._replace(first_entry=as_text(record.get("id")), created=created, is_subagent=is_subagent)
        header = as_pi_header(record) if is_harness_header(record) else record
        if _is_header(header):
            head = _head_of(pi, header, title, offset, length)
        elif record.get("type") == "title":
            title = as_text(record.get("title")).strip()
        elif _is_message_entry(record):
            created = as_time(record.get("timestamp"))
            return SessionHead(pi, id_in_file_name(path), created=created, title=title, version=CURRENT_VERSION)
        elif count >= _RECORDS_TO_DECIDE:
            break
    return head


def read_provenance(source: Source, head: SessionHead) -> Provenance:
    """Identify the first entry by its time and text as well, because Pi's ids are short, and version 1 has none."""
    records = (record for offset, _, record in leading_records(source) if offset >= head.offset)
    header = next(records, Json()) if head.has_header else {}
    written = as_time(header.get("timestamp") or header.get("createdAt")) or head.created
    first = next(records, Json())
    message = message_of(first)
    if message.time is None:
        return Provenance(written)
    checksum = crc32(message.stored_text.encode("utf-8", "replace"))
    is_inherited = message.time < (written or 0) - _CLOCK_SLACK_SECONDS or bool(first.get("parentId"))
    return Provenance(written, f"{as_text(first.get('id'))} {message.time} {checksum:x}", is_inherited)


def id_in_file_name(path: str) -> str:
    """Return the id in `<time>_<id>.jsonl`, or the whole stem of any other name."""
    stem = file_stem(without_archive_ending(path))
    return stem.partition("Z_")[2] or stem


def is_harness_header(record: Json) -> bool:
    """Detect the version 4 header, which programs built on Pi's agent harness write."""
    return record.get("kind") == "header" and bool(as_text(record.get("id"))) and "createdAt" in record


def as_pi_header(harness: Json) -> Json:
    return {
        "type": "session",
        "version": harness.get("version") or _HARNESS_VERSION,
        "id": harness["id"],
        "timestamp": harness["createdAt"],
        "cwd": as_text(harness.get("cwd")),
        "parentSession": first_text(harness, ("parentSessionId", "legacyParentSessionPath")),
    }


def _head_of(pi: Format, header: Json, title: str, offset: int, length: int) -> SessionHead:
    declared = header.get("version")
    version = 1 if declared is None else max(1, as_int(declared) or CURRENT_VERSION)
    return SessionHead(
        format=pi,
        id=header["id"],
        retry_of=as_text(header.get("retryOf")),
        cwd=as_text(header.get("cwd")),
        created=as_time(header.get("timestamp")),
        parent_session=first_text(header, ("parentSession", "branchedFrom")),
        title=title or as_text(header.get("title")).strip(),
        version=version,
        is_linear=version == 1,
        offset=offset,
        length=length,
    )


def _is_named_as_a_subagent(head: SessionHead, entries: Iterable[Json]) -> bool:
    """Look for the name that a subagent is given before its task. A fork of one has it too, but only as a copy."""
    for entry in entries:
        is_a_copy = (as_time(entry.get("timestamp")) or 0) < (head.created or 0) - _CLOCK_SLACK_SECONDS
        if is_a_copy or as_object(entry.get("message")).get("role") == "user":
            break
        if entry.get("type") == "session_info":
            return subagent_named(as_text(entry.get("name"))) is not None
    return False


def _is_header(record: Json) -> bool:
    has_header_fields = "cwd" in record or "version" in record or "timestamp" in record
    return record.get("type") == "session" and bool(as_text(record.get("id"))) and has_header_fields


def _is_stream_event(record: Json) -> bool:
    """Detect the output of `pi --mode json`, which has a valid header but then events instead of entries."""
    return as_text(record.get("type")).startswith(_STREAM_EVENTS) and "id" not in record


def _is_message_entry(record: Json) -> bool:
    has_links = bool(as_text(record.get("id"))) and "parentId" in record
    return has_links and record.get("type") == "message" and "role" in as_object(record.get("message"))
