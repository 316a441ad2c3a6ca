"""The lines of a fork: a new header, the path byte for byte, and a note if the project moves."""

from collections.abc import Iterator

from pi_lsp.core.entry import Entry, Kind
from pi_lsp.core.format import Move, NewSession
from pi_lsp.core.session import Session
from pi_lsp.core.values import Json, as_object, iso_time
from pi_lsp.errors import PiLspError
from pi_lsp.formats.decode import decode_record, encode_record
from pi_lsp.formats.pi.head import CURRENT_VERSION
from pi_lsp.formats.pi.messages import WORKTREE_TYPE
from pi_lsp.formats.recover import repair


def fork_lines(session: Session, entry: Entry | None, new: NewSession) -> Iterator[bytes]:
    yield encode_record(_header(session, new)) + b"\n"
    for step in session.path_to(entry):
        yield _copy(session, step) + b"\n"
    if new.move:
        yield encode_record(move_note(new, new.move, entry.id if entry else None)) + b"\n"


def _header(session: Session, new: NewSession) -> Json:
    head = session.head
    header = {"type": "session", "version": CURRENT_VERSION}
    header |= session.format.record(session.source.read(head.offset, head.length))
    header.pop("branchedFrom", None)
    version = max(head.version, CURRENT_VERSION)
    if new.move:
        header["cwd"] = new.move.to.folder
    return header | {"version": version, "id": new.id, "timestamp": iso_time(new.time), "parentSession": session.path}


def move_note(new: NewSession, move: Move, parent_id: str | None) -> Json:
    """Pi shows it, and gives it to the model as the user's words."""
    note = {"type": "custom_message", "customType": WORKTREE_TYPE, "content": move.note, "display": True}
    link = {"id": new.id[-8:], "parentId": parent_id, "timestamp": iso_time(new.time)}
    return note | {"details": {"cwd": move.to.folder, "commit": move.to.commit}} | link


def _copy(session: Session, entry: Entry) -> bytes:
    raw = session.raw(entry).strip()
    intact = decode_record(raw)
    record = repair(raw) if intact is None else intact
    if record is None or (not session.head.is_linear and record.get("id") != entry.id):
        raise PiLspError(f"{session.path} was rewritten while it was being read.", "Try the fork again.")
    upgraded = _upgrade(session, entry, record)
    return raw if upgraded is intact else encode_record(upgraded)


def _upgrade(session: Session, entry: Entry, record: Json) -> Json:
    """Pi's migrations. Returns the same object if the record needs none."""
    if session.head.is_linear:
        record = record | {"id": entry.id, "parentId": entry.parent_id}
        if entry.kind is Kind.COMPACTION and (kept := session.target(entry)):
            record.pop("firstKeptEntryIndex", None)
            record["firstKeptEntryId"] = kept.id
    if session.head.version < CURRENT_VERSION and as_object(record.get("message")).get("role") == "hookMessage":
        record = record | {"message": record["message"] | {"role": "custom"}}
    return record
