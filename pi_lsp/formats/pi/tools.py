"""Interprets Pi's calls and results. Extensions add tools, so edits are recognised by shape as well as by name."""

import re
from collections.abc import Iterator
from functools import lru_cache

from pi_lsp.base.patterns import lazy_regex
from pi_lsp.base.values import Json, as_object, as_objects, as_text, first_text
from pi_lsp.formats.decode import decode_embedded
from pi_lsp.formats.patches import edit_of_operation, edits_in_patch, file_write, first_changed_line, plain_diff
from pi_lsp.session import Call, Status
from pi_lsp.session.message import EditKind, Effect, FileEdit, Replacement, Result

NESTED_CALL_CAP = 256

_TOOLS = {
    Effect.READS: "read head",
    Effect.EDITS: "edit write apply_patch applypatch patch multi_edit multiedit",
    Effect.SHELL: "bash powershell",
    Effect.SCRIPT: "codemode",
    Effect.DELEGATES: "subagent workflow task agent",
    Effect.NOTHING: (
        "grep find ls glob search tool_search search_tool_bm25 web_search websearch web_fetch webfetch fetch"
        " session_read todo todo_write todowrite ask question questionnaire"
    ),
}
_EFFECTS = {name: effect for effect, names in _TOOLS.items() for name in names.split()}
_EDIT_TOOL_NAME = lazy_regex(r"edit|patch|replace|write(?![^\W_])|write_?file|create_?file", re.IGNORECASE)

_PATH = ("path", "file_path", "filePath")
_OLD = ("oldText", "old_string", "old_text", "old_str", "oldString")
_NEW = ("newText", "new_string", "new_text", "new_str", "newString")
_OLD_OR_NEW = frozenset(_OLD + _NEW)
_PATCH = ("input", "patch", "patchText", "diff")
_PREVIEW_PATH = lazy_regex(r'"(?:path|file_path)":("(?>(?:[^"\\]|\\.)*)")')
_RESULT_STATUS = {False: Status.OK, True: Status.ERROR}
_NESTED_STATUS = {"ok": Status.OK, "error": Status.ERROR, "unfinished": Status.UNFINISHED}


@lru_cache(256)
def effect_of(tool: str) -> Effect:
    return _EFFECTS.get(tool.lower(), Effect.UNKNOWN)


def call_of(block: Json, status: Status = Status.NONE) -> Call:
    name, raw_arguments = as_text(block.get("name")) or "?", block.get("arguments")
    arguments, effect = as_object(raw_arguments), effect_of(name)
    path = first_text(arguments, _PATH)
    edits: tuple[FileEdit, ...] = ()
    if effect is Effect.EDITS or effect is Effect.UNKNOWN:
        fields = {"input": raw_arguments} if isinstance(raw_arguments, str) else arguments
        edits = tuple(_requested_edits(name, fields, path))
    if edits:
        effect = Effect.EDITS
    elif effect is Effect.EDITS:
        edits = (FileEdit(path),)
    command = as_text(arguments.get("command")) if effect is Effect.SHELL else ""
    return Call(as_text(block.get("id")), name, raw_arguments, effect, path, command, edits, status)


def result_of(message: Json) -> Result:
    call_id, tool = as_text(message.get("toolCallId")), as_text(message.get("toolName"))
    details, recorded = as_object(message.get("details")), as_object(message.get("nestedCalls"))
    if not details and not recorded:
        return Result(call_id, tool)
    listed = as_objects(details.get("calls")) if recorded else []
    previews = {as_text(call.get("id")): as_text(call.get("args")) for call in listed}
    nested = tuple(_nested_call(call, previews) for call in as_objects(recorded.get("calls")))
    unrecorded = _unrecorded(nested, listed, previews) if recorded.get("complete") is False else None
    edits = tuple(_edits_reported(tool, details, failed=message.get("isError") is True))
    session_files = tuple(_session_files(details)) if "usage" in message else ()
    return Result(call_id, tool, edits, nested, unrecorded, session_files)


def result_status(message: Json) -> Status:
    failed = message.get("isError")
    return _RESULT_STATUS[failed] if type(failed) is bool else Status.UNKNOWN


def _requested_edits(tool: str, arguments: Json, path: str) -> list[FileEdit]:
    if _is_dry_run(arguments):
        return []
    edits = _listed_edits(arguments, path)
    if not _EDIT_TOOL_NAME.search(tool):
        return [edit for edit in edits if edit.path and edit.replacements]
    if operation := as_object(arguments.get("operation")):
        return [edit_of_operation(*(as_text(operation.get(key)) for key in ("type", "path", "diff")))]
    patch = first_text(arguments, _PATCH)
    edits += edits_in_patch(patch) if patch else []
    if path and len(edits) == 1 and not edits[0].moved_from and path.endswith(edits[0].path):
        return [edits[0]._replace(path=path)]  # the argument is the fuller spelling of the path
    if edits or not path:
        return edits
    if patch.startswith("@@"):
        return [FileEdit(path, diff=plain_diff(patch))]
    content = arguments.get("content", arguments.get("file_text"))
    return [file_write(path, as_text(content))] if content is not None or tool == "write" else []


def _listed_edits(arguments: Json, path: str) -> list[FileEdit]:
    """Return one edit per file. Pi has accepted a list of changes, a single change, and either as JSON text."""
    listed = arguments.get("edits", arguments.get("multi"))
    if isinstance(listed, str):
        listed = decode_embedded(listed)
    changes = [listed] if isinstance(listed, dict) else as_objects(listed)
    replacements: dict[str, list[Replacement]] = {}
    patched = []
    for change in (*changes, arguments):
        own_path = first_text(change, _PATH) or path
        if not _OLD_OR_NEW.isdisjoint(change):
            replacement = Replacement(first_text(change, _OLD), first_text(change, _NEW))
            replacements.setdefault(own_path, []).append(replacement)
        elif change is arguments:
            continue
        elif "lines" in change:  # the old lines are named by their hashes
            lines = change["lines"] if isinstance(change["lines"], list) else [change["lines"]]
            replacements.setdefault(own_path, []).append(Replacement("", "\n".join(map(as_text, lines))))
        elif "diff" in change or change.get("op") == "delete":
            patched.append(_edit_of_change(own_path, change))
    return [FileEdit(file, EditKind.EDIT, tuple(found)) for file, found in replacements.items()] + patched


def _edit_of_change(path: str, change: Json) -> FileEdit:
    diff, renamed = as_text(change.get("diff")), as_text(change.get("rename"))
    if change.get("op") == "create":
        return file_write(path, diff)
    if change.get("op") == "delete":
        return FileEdit(path, EditKind.DELETE)
    return FileEdit(renamed or path, diff=diff.rstrip("\n"), moved_from=path if renamed else "")


def _edits_reported(tool: str, details: Json, *, failed: bool) -> list[FileEdit]:
    if _is_dry_run(details):
        return []
    if per_file := as_objects(details.get("perFileResults")):
        applied = [_reported_edit(item) for item in per_file if not item.get("isError") and not item.get("errorText")]
        return [edit for edit in applied if edit.path and (edit.diff or not failed)]
    if failed or not _EDIT_TOOL_NAME.search(tool):
        return []  # a tool that only compares files reports a diff too
    several = edits_in_patch(first_text(details, ("patch", "diff")))
    if len(several) > 1:
        return several
    edit = _reported_edit(details)
    return [edit] if edit.diff or edit.kind is EditKind.DELETE else []


def _reported_edit(details: Json) -> FileEdit:
    path, moved_to = first_text(details, _PATH), as_text(details.get("move"))
    kind = {"create": EditKind.WRITE, "delete": EditKind.DELETE}.get(as_text(details.get("op")), EditKind.EDIT)
    shown = first_text(details, ("patch", "diff"))
    moved_from = (as_text(details.get("sourcePath")) or path) if moved_to else ""
    line = first_changed_line(shown)
    return FileEdit(moved_to or path, kind, diff=plain_diff(shown), moved_from=moved_from, first_changed_line=line)


def _is_dry_run(fields: Json) -> bool:
    return fields.get("dryRun") is True or fields.get("dry_run") is True or fields.get("applied") is False


def _nested_call(recorded: Json, previews: dict[str, str]) -> Call:
    """Parse a nested call. Pi omits large arguments, but the script's preview of them may still name the file."""
    call = call_of(recorded, _NESTED_STATUS.get(as_text(recorded.get("status")), Status.UNKNOWN))
    named = _PREVIEW_PATH.search(previews.get(call.id, "")) if call.arguments is None else None
    return call._replace(path=as_text(decode_embedded(named[1]))) if named else call


def _unrecorded(nested: tuple[Call, ...], listed: list[Json], previews: dict[str, str]) -> tuple[Call, ...] | None:
    """Return None if no call went unrecorded. `complete` is also false if a call lost its arguments or never ended."""
    recorded_ids = {call.id for call in nested}
    others = (call for call in listed if as_text(call.get("id")) not in recorded_ids)
    unlisted = tuple(_nested_call(call, previews) for call in others)
    is_explained = any(call.arguments is None or call.status is Status.UNFINISHED for call in nested)
    return unlisted if len(nested) >= NESTED_CALL_CAP or not is_explained else None


def _session_files(details: Json) -> Iterator[str]:
    pending = [details]
    for holder in pending:
        if path := as_text(holder.get("sessionFile")):
            yield path
        for key in ("results", "completions", "items"):
            pending += as_objects(holder.get(key))
