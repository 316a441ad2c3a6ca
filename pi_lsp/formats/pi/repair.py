"""Applies a plan of repairs to the records of a Pi fork."""

from collections.abc import Iterator

from pi_lsp.base.values import Json, as_object, as_objects
from pi_lsp.formats.assembled import derived_id
from pi_lsp.formats.pi.losses import content_holder
from pi_lsp.session import Entry
from pi_lsp.session.entry import CallStub
from pi_lsp.session.repair import NO_RESULT_NOTE, RepairPlan

_REMOVED_TYPE = "pi-lsp-removed-result"


def repaired_record(plan: RepairPlan, entry: Entry, stored: Json) -> Json:
    """Return a new record. It shares the stored one's message, which is changed in place."""
    if entry in plan.removed:  # it becomes an extension's state, which Pi does not send to the model
        link = {key: stored.get(key) for key in ("id", "parentId", "timestamp")}
        return {"type": "custom", **link, "customType": _REMOVED_TYPE}
    record = dict(stored)
    holder = as_object(record.get("replacement")) or content_holder(record)
    for position, block in enumerate(_blocks(holder, "image")):
        if position in plan.images.get(entry, ()):
            block.clear()
            block |= {"type": "text", "text": plan.image_note}
    for position, block in enumerate(_blocks(holder, "toolCall")):
        if call := plan.calls.get(entry, {}).get(position):
            block["id"], block["name"] = call
    if call := plan.answers.get(entry):
        holder["toolCallId"], holder["toolName"] = call
    return record


def made_up_result(call: CallStub, previous: Json) -> Json:
    """Build the result of a call that has none. It takes its time from the record before it."""
    call_id, name = call
    message = {"role": "toolResult", "toolCallId": call_id, "toolName": name, "isError": True}
    message |= {"content": [{"type": "text", "text": NO_RESULT_NOTE}]}
    message |= {"timestamp": as_object(previous.get("message")).get("timestamp")}
    link = {"id": derived_id(previous["id"], call_id), "parentId": None, "timestamp": previous.get("timestamp")}
    return {"type": "message", **link, "message": message}


def _blocks(holder: Json, block_type: str) -> Iterator[Json]:
    return (block for block in as_objects(holder.get("content")) if block.get("type") == block_type)
