"""Records that stand outside the chain of parents: renames, moves to another branch, and whatever has no id.

Each becomes an entry, so that it is shown and searched. It hangs at an *anchor*: the entry before it, or the one
that it moves to. The next entry names that anchor as its parent, and is hung below the loose one, which would
otherwise end a branch of its own. Reading goes on from a cursor that knows only the previous id, so that id holds the
anchor: `record7_at_3fa1b2c4`.
"""

from typing import NamedTuple

from pi_lsp.base.values import Json, as_text

_AT = "_at_"
_ROOT = "root"
_HARNESS_NOTES = ("record", "lane", "fact")


class TreePosition(NamedTuple):
    id: str
    parent_id: str | None


def is_a_harness_note(record: Json) -> bool:
    """Version 4 of Pi's harness numbers all its lines, and only those of the kind `entry` form the tree."""
    return "seq" in record and record.get("kind") in _HARNESS_NOTES


def move_field(record: Json) -> str:
    """The field that names the new end of the active branch. Empty unless the record moves it."""
    if record.get("type") == "leaf":
        field = "targetId"
    elif record.get("kind") == "lane" and record.get("lane") == "main":
        field = "leafId"
    else:
        return ""
    return field if field in record and isinstance(record[field], str | None) else ""


def place_of(record: Json, index: int, previous_id: str | None) -> TreePosition:
    if field := move_field(record):
        target = record[field] or None
        own_id = as_text(record.get("id")) or f"record{index}"  # what follows may name either
        return TreePosition(f"{own_id}{_AT}{target or _ROOT}", parent_below(previous_id, target))
    anchor = previous_id.rpartition(_AT)[2] if previous_id else _ROOT
    return TreePosition(f"record{index}{_AT}{anchor}", previous_id)


def place_apart(index: int) -> TreePosition:
    """A root that nothing is hung below."""
    return TreePosition(f"record{index}", None)


def parent_below(previous_id: str | None, named: str | None) -> str | None:
    """The parent of an entry that names this one: the previous entry, if that is loose and stands for it."""
    own_id, is_loose, anchor = (previous_id or "").partition(_AT)
    return previous_id if is_loose and (named or _ROOT) in (own_id, anchor) else named
