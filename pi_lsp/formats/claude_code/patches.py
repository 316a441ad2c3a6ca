"""Reads the edits that Claude Code's results report. Its patches are for display, with two spaces per leading tab."""

from typing import NamedTuple

from pi_lsp.base.values import Json, as_int, as_objects, as_text, first_text
from pi_lsp.session.message import FileEdit

_RANGES = ("oldStart", "oldLines", "newStart", "newLines")


class Substitution(NamedTuple):
    """One text replacement in an edit, applied once or everywhere."""

    old: str
    new: str
    everywhere: bool


def substitutions_in(fields: Json) -> list[Substitution]:
    """Read the substitutions from a call's arguments or from a result, which spell the keys differently."""
    return [
        Substitution(
            first_text(change, ("oldString", "old_string")),
            first_text(change, ("newString", "new_string")),
            bool(change.get("replaceAll") or change.get("replace_all")),
        )
        for change in as_objects(fields.get("edits")) or [fields]
        if "newString" in change or "new_string" in change
    ]


def reported_edits(outcome: Json) -> tuple[FileEdit, ...]:
    """Return the edit that a result reports, or () if the call's own arguments describe it more exactly."""
    hunks = as_objects(outcome.get("structuredPatch"))
    if not hunks:
        return ()
    path, substitutions = as_text(outcome.get("filePath")), substitutions_in(outcome)
    if original := first_text(outcome, ("originalFile", "originalFileContents")):
        edited = as_text(outcome.get("content")) or _apply(original, substitutions)
        return (FileEdit(path, diff=_diff(hunks, original.split("\n"), edited.split("\n")), original=original),)
    is_indented_by_spaces = any("\n  " in f"\n{item.old}\n{item.new}" for item in substitutions)
    replaces_all = any(item.everywhere for item in substitutions)
    return (FileEdit(path, diff=_diff(hunks, [], [])),) if is_indented_by_spaces or replaces_all else ()


def _apply(text: str, substitutions: list[Substitution]) -> str:
    for old, new, everywhere in substitutions:
        text = text.replace(old, new, -1 if everywhere and old else 1)
    return text


def _diff(hunks: list[Json], old_lines: list[str], new_lines: list[str]) -> str:
    """Build a unified diff, restoring the file's own indentation where its lines are known."""
    rows = []
    for hunk in hunks:
        old, old_count, new, new_count = (as_int(hunk.get(key)) or 0 for key in _RANGES)
        # An empty side is numbered by the line before it.
        old_start = old if old_count else old - 1
        new_start = new if new_count else new - 1
        rows.append(f"@@ -{old_start},{old_count} +{new_start},{new_count} @@")
        for row in map(as_text, hunk["lines"] if isinstance(hunk.get("lines"), list) else ()):
            sign = row[:1]
            file_lines = new_lines[new - 1 : new] if sign == "+" else old_lines[old - 1 : old]
            rows.append(sign + file_lines[0] if file_lines and file_lines[0].lstrip() == row[1:].lstrip() else row)
            old += 1 if sign in " -" else 0
            new += 1 if sign in " +" else 0
    return "\n".join(rows)
