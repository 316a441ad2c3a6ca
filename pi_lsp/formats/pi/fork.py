"""Writes a fork of a Pi log: a new header, the path byte for byte or repaired, and the note of a move."""

from collections.abc import Iterator

from pi_lsp.base.values import Json, as_object, as_objects, as_text, as_time, iso_time
from pi_lsp.errors import PiLspError
from pi_lsp.formats.decode import decode_record, encode_record
from pi_lsp.formats.pi.head import CURRENT_VERSION, as_pi_header, is_harness_header
from pi_lsp.formats.pi.losses import content_holder, is_blob
from pi_lsp.formats.pi.messages import MOVE_TYPE, WORKTREE_TYPE
from pi_lsp.formats.pi.repair import made_up_result, repaired_record
from pi_lsp.formats.recover import repair
from pi_lsp.session import Entry, Kind, Session, Trait
from pi_lsp.session.format import Move, NewSession
from pi_lsp.session.repair import RepairPlan

_HARNESS_FIELDS = ("kind", "lane", "seq")
_IMAGE_LEFT_OUT = {"type": "text", "text": "[An image stood here. It is not available in this session.]"}


def copied_lines(session: Session, entry: Entry | None, new: NewSession, plan: RepairPlan) -> Iterator[bytes]:
    path = session.path_to(entry)
    parent_id = None
    yield encode_record(_header(session, path, new)) + b"\n"
    for record, raw in _records(session, path, plan):
        is_linked = (record.get("parentId") or None) == parent_id  # its parent may have been left out or moved
        yield (raw if raw and is_linked else encode_record(record | {"parentId": parent_id})) + b"\n"
        parent_id = record["id"]
    if new.move:
        yield encode_record(move_note(new, new.move, parent_id)) + b"\n"


def _records(session: Session, path: list[Entry], plan: RepairPlan) -> Iterator[tuple[Json, bytes | None]]:
    """Yield the fork's records in order, each with its bytes in the source if it is unchanged."""
    moved = {result for results in plan.inserted.values() for result in results}
    for step in path:
        if step.trait is Trait.LOOSE or step in moved:  # Pi would take a loose entry for the end of a branch
            continue
        record, raw = _copy(session, step, plan)
        yield record, raw
        for result in plan.inserted.get(step, ()):
            yield _copy(session, result, plan) if isinstance(result, Entry) else (made_up_result(result, record), None)


def _header(session: Session, path: list[Entry], new: NewSession) -> Json:
    head = session.head
    stored = session.format.record(session.source.read(head.offset, head.length))
    version = max(head.version, CURRENT_VERSION)
    if is_harness_header(stored):
        stored, version = as_pi_header(stored), CURRENT_VERSION
    header = {"type": "session", "version": version} | stored
    header.pop("branchedFrom", None)
    header.pop("retryOf", None)
    if "title" in header:
        header["title"] = session.name  # an older title would look like a name given to the fork
    if moved_to := new.move.to.folder if new.move else _patched_folder(session, path):
        header["cwd"] = moved_to
    return header | {"version": version} | own_header_fields(session, new)


def own_header_fields(source: Session, new: NewSession) -> Json:
    fields = {"id": new.id, "timestamp": iso_time(new.time), "parentSession": source.path}
    return fields | ({"retryOf": new.retry_of} if new.retry_of else {})


def _patched_folder(session: Session, path: list[Entry]) -> str:
    """Return the folder that the session moved to, which gajae-code records in a patch to the header."""
    loose = (session.format.record(session.raw(step)) for step in reversed(path) if step.trait is Trait.LOOSE)
    patches = (as_object(record.get("patch")) for record in loose if record.get("type") == "header_patch")
    return next(filter(None, (as_text(patch.get("cwd")) for patch in patches)), "")


def move_note(new: NewSession, move: Move, parent_id: str | None) -> Json:
    """Build the record that announces a move. Pi shows it, and sends it to the model as a user message."""
    own_id = new.id[-8:]  # This is the random end of the fork's id.
    link = {"type": "custom_message", "id": own_id, "parentId": parent_id, "timestamp": iso_time(new.time)}
    to = move.to
    details: Json = {"cwd": to.folder, "from": [{"top": top} for top in to.earlier_tops]}
    if to.is_a_worktree:
        details |= {"commit": to.commit, "gaps": [{"text": gap} for gap in to.gaps]}
    name = WORKTREE_TYPE if to.is_a_worktree else MOVE_TYPE
    return link | {"customType": name, "content": move.note, "display": True, "details": details}


def _copy(session: Session, entry: Entry, plan: RepairPlan) -> tuple[Json, bytes | None]:
    raw = session.raw(entry).strip()
    intact = decode_record(raw)
    record = repair(raw) if intact is None else intact
    if record is None or (not session.head.is_linear and record.get("id") != entry.id):
        raise PiLspError(f"{session.path} was rewritten while it was being read.", "Try the fork again.")
    record = _without_harness_fields(_upgrade(session, entry, record))
    if plan.changes(entry):
        record = repaired_record(plan, entry, record)
    record = _without_blobs(record)
    return record, raw if record is intact else None


def _upgrade(session: Session, entry: Entry, record: Json) -> Json:
    """Apply Pi's migrations. Return the same object if the record needs none."""
    if session.head.is_linear:
        record = record | {"id": entry.id, "parentId": entry.parent_id}
        if entry.kind is Kind.COMPACTION and (kept := session.target(entry)):
            record.pop("firstKeptEntryIndex", None)
            record["firstKeptEntryId"] = kept.id
    if session.head.version < CURRENT_VERSION and as_object(record.get("message")).get("role") == "hookMessage":
        record = record | {"message": record["message"] | {"role": "custom"}}
    return record


def _without_harness_fields(record: Json) -> Json:
    if record.get("kind") != "entry" or "seq" not in record:
        return record
    plain = {key: value for key, value in record.items() if key not in _HARNESS_FIELDS}
    if (time := as_time(record.get("timestamp"))) is not None:
        plain["timestamp"] = iso_time(time)
    return plain


def _without_blobs(record: Json) -> Json:
    """Replace blob references with a note. Pi would send a reference as image data, and it is not base64."""
    holder = content_holder(record)
    if not any(map(is_blob, as_objects(holder.get("content")))):
        return record
    cleaned = holder | {"content": [_IMAGE_LEFT_OUT if is_blob(block) else block for block in holder["content"]]}
    return cleaned if holder is record else record | {"message": cleaned}
