"""Claude Code's tools: what a call asks for, and what its result reports."""

from pi_lsp.base.values import Json, as_int, as_object, as_text, first_text
from pi_lsp.formats.claude_code.patches import substitutions_in
from pi_lsp.formats.claude_code.speech import blocks_in, text_in
from pi_lsp.formats.into_pi.calls import calls_for_edit
from pi_lsp.formats.parts import run_in
from pi_lsp.formats.patches import whole_file
from pi_lsp.session.entry import Status
from pi_lsp.session.format import PiCall
from pi_lsp.session.message import Call, EditKind, Effect, Excerpt, FileEdit, Replacement, Result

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
_REFUSALS = ("The user doesn't want to", "[Request interrupted by user")
_PI_TOOLS = {
    "Grep": ("grep", {"pattern": "pattern", "path": "path", "glob": "glob", "-i": "ignoreCase", "-C": "context"}),
    "Glob": ("find", {"pattern": "pattern", "path": "path"}),
    "LS": ("ls", {"path": "path"}),
    "Read": ("read", {"file_path": "path", "offset": "offset", "limit": "limit"}),
}


def effect_of(tool: str) -> Effect:
    return _EFFECTS.get(tool, Effect.UNKNOWN)


def call_of(block: Json, folder: str, session_folder: str) -> Call:
    """Its shell stays in the folder that the last command left it in."""
    name, given = as_text(block.get("name")) or "?", block.get("input")
    arguments, effect = as_object(given), effect_of(name)
    path = first_text(arguments, ("file_path", "notebook_path", "path"))
    command = run_in(folder, session_folder, as_text(arguments.get("command"))) if effect is Effect.SHELL else ""
    edits = (_asked_for(path, arguments),) if effect is Effect.EDITS else ()
    return Call(as_text(block.get("id")), name, given, effect, path, command, edits)


def result_status(block: Json, outcome: Json) -> Status:
    if block.get("is_error") is True:
        return Status.ABORTED if text_in(blocks_in(block.get("content"))).startswith(_REFUSALS) else Status.ERROR
    if outcome.get("interrupted") is True:
        return Status.ABORTED
    return Status.UNFINISHED if outcome.get("backgroundTaskId") else Status.OK


def excerpt_in(record: Json) -> Excerpt | None:
    """The model is shown numbered lines. The plain text stands beside them."""
    file = as_object(as_object(record.get("toolUseResult")).get("file"))
    first, count, total = (as_int(file.get(key)) for key in ("startLine", "numLines", "totalLines"))
    text = file.get("content")
    if not isinstance(text, str) or first is None or count != text.count("\n") + 1 or total is None:
        return None
    return Excerpt(text, max(1, first), reaches_the_end=max(1, first) + text.count("\n") >= total)


def call_for_pi(call: Call, result: Result) -> PiCall | None:
    arguments = as_object(call.arguments)
    if call.name in _PI_TOOLS:
        name, keys = _PI_TOOLS[call.name]
        return PiCall(name, {keys[key]: value for key, value in arguments.items() if key in keys})
    if result.edits and any(one.everywhere for one in substitutions_in(arguments)):
        return next(calls_for_edit(result.edits[0]._replace(path=call.path)), None)  # Pi replaces only one place
    return None


def _asked_for(path: str, arguments: Json) -> FileEdit:
    if "content" in arguments:
        return whole_file(path, as_text(arguments["content"]))
    made = tuple(Replacement(one.old, one.new) for one in substitutions_in(arguments))
    is_a_new_file = len(made) == 1 and not made[0].old
    return FileEdit(path, EditKind.WRITE if is_a_new_file else EditKind.EDIT, made)
