"""Another agent's call, in terms of Pi's tools."""

import shlex
from collections.abc import Iterator

from pi_lsp.session.diffs import hunks_of
from pi_lsp.session.format import PiCall
from pi_lsp.session.message import Call, EditKind, Effect, FileEdit, Replacement

PI_TOOLS = frozenset({"read", "bash", "edit", "write", "grep", "find", "ls", "codemode"})


def calls_by_effect(call: Call) -> list[PiCall]:
    """A patch of several files makes a call for each. A tool that Pi lacks keeps its name."""
    if call.command:
        return [PiCall("bash", {"command": call.command})]
    if call.effect is Effect.READS and call.path:
        return [PiCall("read", {"path": call.path})]
    arguments = call.arguments if isinstance(call.arguments, dict) else {"input": call.arguments}
    return [made for edit in call.edits for made in calls_for_edit(edit)] or [PiCall(call.name, arguments)]


def calls_for_edit(edit: FileEdit) -> Iterator[PiCall]:
    if edit.moved_from:
        yield PiCall("bash", {"command": shlex.join(["mv", "--", edit.moved_from, edit.path])})
    replacements = edit.replacements or [Replacement("\n".join(one.old), "\n".join(one.new)) for one in hunks_of(edit)]
    if edit.kind is EditKind.DELETE:
        yield PiCall("bash", {"command": shlex.join(["rm", "--", edit.path])})
    elif edit.kind is EditKind.WRITE and replacements:
        yield PiCall("write", {"path": edit.path, "content": replacements[0].new})
    elif replacements:
        changes = [{"oldText": old, "newText": new} for old, new in replacements]
        yield PiCall("edit", {"path": edit.path, "edits": changes})
