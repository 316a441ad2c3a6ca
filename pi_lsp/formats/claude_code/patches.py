"""What the result of an edit reports. Its patch is for display, and has two spaces for each leading tab."""

from typing import NamedTuple

from pi_lsp.base.values import Json, as_int, as_objects, as_text, first_text
from pi_lsp.session.message import FileEdit

_RANGES = ("oldStart", "oldLines", "newStart", "newLines")


class Substitution(NamedTuple):
    old: str
    new: str
    everywhere: bool


def substitutions_in(fields: Json) -> list[Substitution]:
    """Of a call's arguments or a result's account, which spell them differently."""
    return [
        Substitution(
            first_text(change, ("oldString", "old_string")),
            first_text(change, ("newString", "new_string")),
            bool(change.get("replaceAll") or change.get("replace_all")),
        )
        for change in as_objects(fields.get("edits")) or [fields]
        if "newString" in change or "new_string" in change
    ]


def edits_reported(outcome: Json) -> tuple[FileEdit, ...]:
    """None where the call's own arguments tell the change more exactly."""
    hunks = as_objects(outcome.get("structuredPatch"))
    if not hunks:
        return ()
    path, made = as_text(outcome.get("filePath")), substitutions_in(outcome)
    if original := first_text(outcome, ("originalFile", "originalFileContents")):
        edited = as_text(outcome.get("content")) or _edited(original, made)
        return (FileEdit(path, diff=_diff(hunks, original.split("\n"), edited.split("\n")), original=original),)
    is_indented_by_spaces = any("\n  " in f"\n{one.old}\n{one.new}" for one in made)
    is_needed = any(one.everywhere for one in made)
    return (FileEdit(path, diff=_diff(hunks, [], [])),) if is_indented_by_spaces or is_needed else ()


def _edited(text: str, made: list[Substitution]) -> str:
    for old, new, everywhere in made:
        text = text.replace(old, new, -1 if everywhere and old else 1)
    return text


def _diff(hunks: list[Json], old_lines: list[str], new_lines: list[str]) -> str:
    """With the file's own indentation, where its lines are known."""
    rows = []
    for hunk in hunks:
        old, old_count, new, new_count = (as_int(hunk.get(key)) or 0 for key in _RANGES)
        # An empty side is numbered by the line before it.
        rows.append(f"@@ -{old - (not old_count)},{old_count} +{new - (not new_count)},{new_count} @@")
        for row in map(as_text, hunk["lines"] if isinstance(hunk.get("lines"), list) else ()):
            sign = row[:1]
            own = new_lines[new - 1 : new] if sign == "+" else old_lines[old - 1 : old]
            rows.append(sign + own[0] if own and own[0].lstrip() == row[1:].lstrip() else row)
            old, new = old + (sign in " -"), new + (sign in " +")
    return "\n".join(rows)
