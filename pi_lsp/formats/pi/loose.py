"""Places the loose records, which have no parent link: renames, moves to another branch, and anything without an id.

Each becomes an entry, so that it is shown and searched. Its parent is an *anchor*: the entry before it, or the one
that it moves to. The next entry names that anchor as its parent too, but is attached to the loose entry instead, which
would otherwise be the end of a branch. Reading resumes from a cursor that knows only the previous id, so the loose
entry's id includes the anchor: `record7_at_3fa1b2c4`.
"""

from pi_lsp.base.values import Json, as_text

_AT = "_at_"
_ROOT = "root"
_HARNESS_NOTES = ("record", "lane", "fact")


def is_harness_note(record: Json) -> bool:
    """Detect a line outside the tree. Pi's harness numbers all lines, but only the kind `entry` forms the tree."""
    return "seq" in record and record.get("kind") in _HARNESS_NOTES


def move_field(record: Json) -> str:
    """Return the field that names the new end of the active branch, or "" if the record does not move it."""
    if record.get("type") == "leaf":
        field = "targetId"
    elif record.get("kind") == "lane" and record.get("lane") == "main":
        field = "leafId"
    else:
        return ""
    return field if field in record and isinstance(record[field], str | None) else ""


def derived_ids(record: Json, index: int, previous_id: str | None) -> tuple[str, str | None]:
    """Return the id and the parent id of a loose entry."""
    if field := move_field(record):
        target = record[field] or None
        own_id = as_text(record.get("id")) or f"record{index}"  # the next record may name either this id or the target
        return f"{own_id}{_AT}{target or _ROOT}", resolve_parent(previous_id, target)
    anchor = previous_id.rpartition(_AT)[2] if previous_id else _ROOT
    return f"record{index}{_AT}{anchor}", previous_id


def resolve_parent(previous_id: str | None, named: str | None) -> str | None:
    """Resolve the parent that an entry names. If the previous entry is loose and stands in for it, return that."""
    own_id, is_loose, anchor = (previous_id or "").partition(_AT)
    return previous_id if is_loose and (named or _ROOT) in (own_id, anchor) else named
