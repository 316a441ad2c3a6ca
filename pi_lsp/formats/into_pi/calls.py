"""Translates another agent's tool calls into calls of Pi's tools."""

import shlex
from collections.abc import Iterator

from pi_lsp.session import Call
from pi_lsp.session.diffs import hunks_of
from pi_lsp.session.format import PiCall
from pi_lsp.session.message import EditKind, Effect, FileEdit, Replacement

PI_TOOLS = frozenset({"read", "bash", "edit", "write", "grep", "find", "ls", "codemode"})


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
