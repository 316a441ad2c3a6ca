"""Interprets the calls and results of Claude Code's tools."""

from pi_lsp.base.values import Json, as_int, as_object, as_text, first_text
from pi_lsp.formats.claude_code.patches import substitutions_in
from pi_lsp.formats.into_pi.calls import calls_for_edit
from pi_lsp.formats.parts import command_in_folder
from pi_lsp.formats.patches import file_write
from pi_lsp.session import Call
from pi_lsp.session.format import PiCall
from pi_lsp.session.message import EditKind, Effect, Excerpt, FileEdit, Replacement, Result

_TOOLS = {
    Effect.READS: "Read",
    Effect.EDITS: "Edit MultiEdit Write NotebookEdit",
    Effect.SHELL: "Bash PowerShell",
    Effect.DELEGATES: "Task Agent Workflow SendMessage",
    Effect.NOTHING: (
        "Grep Glob LS LSP WebFetch WebSearch ToolSearch Skill SlashCommand AskUserQuestion EnterPlanMode ExitPlanMode"
        " TodoWrite TodoRead TaskCreate TaskUpdate TaskList TaskGet TaskOutput TaskStop BashOutput KillShell KillBash"
    ),
}
_EFFECTS = {name: effect for effect, names in _TOOLS.items() for name in names.split()}
_PI_TOOLS = {
    "Grep": ("grep", {"pattern": "pattern", "path": "path", "glob": "glob", "-i": "ignoreCase", "-C": "context"}),
    "Glob": ("find", {"pattern": "pattern", "path": "path"}),
    "LS": ("ls", {"path": "path"}),
    "Read": ("read", {"file_path": "path", "offset": "offset", "limit": "limit"}),
}


def effect_of(tool: str) -> Effect:
    return _EFFECTS.get(tool, Effect.UNKNOWN)


def call_of(block: Json, folder: str, session_folder: str) -> Call:
    """Parse a call. `folder` can differ from the session's, because the shell stays where the last command left it."""
    name, raw_arguments = as_text(block.get("name")) or "?", block.get("input")
    arguments, effect = as_object(raw_arguments), effect_of(name)
    path = first_text(arguments, ("file_path", "notebook_path", "path"))
    command = as_text(arguments.get("command")) if effect is Effect.SHELL else ""
    command = command_in_folder(folder, session_folder, command)
    edits = (_requested_edit(path, arguments),) if effect is Effect.EDITS else ()
    return Call(as_text(block.get("id")), name, raw_arguments, effect, path, command, edits)


def excerpt_in(record: Json) -> Excerpt | None:
    """Read the plain text that is stored beside the numbered lines which the model is shown."""
    file = as_object(as_object(record.get("toolUseResult")).get("file"))
    first, count, total = (as_int(file.get(key)) for key in ("startLine", "numLines", "totalLines"))
    text = file.get("content")
    if not isinstance(text, str) or first is None or count != text.count("\n") + 1 or total is None:
        return None
    return Excerpt(text, max(1, first), reaches_end=max(1, first) + text.count("\n") >= total)


def call_for_pi(call: Call, result: Result) -> PiCall | None:
    arguments = as_object(call.arguments)
    if call.name in _PI_TOOLS:
        name, keys = _PI_TOOLS[call.name]
        return PiCall(name, {keys[key]: value for key, value in arguments.items() if key in keys})
    if result.edits and any(item.everywhere for item in substitutions_in(arguments)):
        return next(calls_for_edit(result.edits[0]._replace(path=call.path)), None)  # Pi replaces only one occurrence
    return None


def _requested_edit(path: str, arguments: Json) -> FileEdit:
    if "content" in arguments:
        return file_write(path, as_text(arguments["content"]))
    replacements = tuple(Replacement(item.old, item.new) for item in substitutions_in(arguments))
    is_new_file = len(replacements) == 1 and not replacements[0].old
    return FileEdit(path, EditKind.WRITE if is_new_file else EditKind.EDIT, replacements)
