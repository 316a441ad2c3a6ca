"""Translates another agent's tool calls into calls of Pi's tools, and its patches into Pi's diffs."""

import shlex
from collections.abc import Iterator

from pi_lsp.base.values import Json, as_text
from pi_lsp.session import Call
from pi_lsp.session.diffs import Hunk, hunks_of
from pi_lsp.session.format import PiCall
from pi_lsp.session.message import EditKind, Effect, FileEdit, Replacement, Result

PI_TOOLS = frozenset({"read", "bash", "edit", "write", "grep", "find", "ls", "codemode"})

_GUTTER = 4
_GAP = f"\n {'':{_GUTTER}} ...\n"


def calls_by_effect(call: Call) -> list[PiCall]:
    """Translate a call by its effect. A patch gives one call per file, and a tool that Pi lacks keeps its name."""
    if call.command:
        return [PiCall("bash", {"command": call.command})]
    if call.effect is Effect.READS and call.path:
        return [PiCall("read", {"path": call.path})]
    arguments = call.arguments if isinstance(call.arguments, dict) else {"input": call.arguments}
    return [pi_call for edit in call.edits for pi_call in calls_for_edit(edit)] or [PiCall(call.name, arguments)]


def calls_for_edit(edit: FileEdit) -> Iterator[PiCall]:
    if edit.moved_from:
        yield PiCall("bash", {"command": shlex.join(["mv", "--", edit.moved_from, edit.path])})
    hunks = [] if edit.replacements else hunks_of(edit)
    replacements = edit.replacements or [Replacement("\n".join(hunk.old), "\n".join(hunk.new)) for hunk in hunks]
    if edit.kind is EditKind.DELETE:
        yield PiCall("bash", {"command": shlex.join(["rm", "--", edit.path])})
    elif edit.kind is EditKind.WRITE and replacements:
        yield PiCall("write", {"path": edit.path, "content": replacements[0].new})
    elif replacements:
        changes = [{"oldText": old, "newText": new} for old, new in replacements]
        yield PiCall("edit", {"path": edit.path, "edits": changes})


def edit_details(arguments: Json, result: Result) -> Json:
    """Return the patch and the diff that Pi stores with an edit's result, or {} if the log lacks the applied patch."""
    path = as_text(arguments.get("path"))
    edit = next((edit for edit in result.edits if edit.path.endswith(path)), None)
    if not edit or not edit.diff:
        return {}
    return {"patch": edit.diff, "diff": _GAP.join("\n".join(_numbered(hunk)) for hunk in hunks_of(edit))}


def _numbered(hunk: Hunk) -> Iterator[str]:
    """Number the rows. An added line gets its new number, and any other line its old number."""
    old, new = hunk.start, hunk.new_start
    for row in hunk.rows:
        sign, text = row[0], row[1:]
        if sign != "\\":
            number = new if sign == "+" else old
            yield f"{sign}{number if hunk.start else '':>{_GUTTER}} {text}"
            old += 0 if sign == "+" else 1
            new += 0 if sign == "-" else 1
