"""Interprets the calls of Codex's tools, and the events that report on them."""

import shlex
from collections.abc import Iterator, Mapping

from pi_lsp.base.paths import file_name, relative_path, resolve_path
from pi_lsp.base.patterns import lazy_regex
from pi_lsp.base.values import Json, as_int, as_object, as_text, first_text
from pi_lsp.formats.decode import decode_embedded
from pi_lsp.formats.parts import command_in_folder
from pi_lsp.formats.patches import edits_in_patch, file_write, plain_diff
from pi_lsp.session import Call, Status
from pi_lsp.session.format import PiCall
from pi_lsp.session.message import EditKind, Effect, FileEdit

POLLS = {"write_stdin": "session_id", "wait": "cell_id"}
"""This maps each tool that continues an earlier call to the argument that identifies that call."""

QUESTION = "request_user_input"

_TOOLS = {
    Effect.READS: "view_image",
    Effect.EDITS: "apply_patch",
    Effect.SHELL: "exec_command write_stdin shell shell_command local_shell container.exec",
    Effect.SCRIPT: "exec wait",
    Effect.DELEGATES: "spawn_agent send_input send_message followup_task resume_agent",
    Effect.NOTHING: (
        "update_plan wait_agent close_agent list_agents request_user_input tool_search tool_suggest"
        " list_mcp_resources list_mcp_resource_templates read_mcp_resource"
    ),
}
_EFFECTS = {name: effect for effect, names in _TOOLS.items() for name in names.split()}
_SHELLS = ("sh", "bash", "zsh", "pwsh", "powershell", "pwsh.exe", "powershell.exe")
_STRING = r'"(?>(?:[^"\\\n]|\\.)*)"'
_SCRIPT_COMMAND = lazy_regex(
    rf'tools\.exec_command\((?:\s*\{{\s*"?cmd"?\s*:\s*({_STRING})\s*(?=[,}}])(?:[^{{}}]*?\bworkdir"?\s*:\s*({_STRING}))?)?'
    r'|tools\.write_stdin\((?:\s*\{\s*"?session_id"?\s*:\s*(\d+))?'
)
_SCRIPT_PATCHED_FILE = lazy_regex(r"\*\*\* (?:Add|Update|Delete) File: ([^\n\\\"`]+)")
_PATCH_FAILURE = lazy_regex(r"(?:Script error:\n)?apply_patch verification failed: (?:Failed to find .*? in (.+):\n)?")


def effect_of(tool: str) -> Effect:
    return _EFFECTS.get(tool, Effect.UNKNOWN)


def tool_of(item: Json) -> str:
    kind = as_text(item.get("type")).removesuffix("_call")
    return as_text(item.get("name")) or ("?" if kind in ("function", "custom_tool") else kind)


def arguments_of(item: Json) -> object:
    """Return a call's arguments. A function's are JSON in a string, which may be invalid; a custom tool's are text."""
    raw = item.get("arguments", item.get("action"))
    if "input" in item:
        return {"input": item["input"]}
    decoded = decode_embedded(raw) if isinstance(raw, str) else None
    return decoded if isinstance(decoded, dict) else raw


def call_of(item: Json, folder: str, session_folder: str) -> Call:
    name, raw = tool_of(item), arguments_of(item)
    arguments, effect = as_object(raw), effect_of(name)
    call = Call(as_text(item.get("call_id")), name, raw, effect)
    if effect is Effect.SHELL:
        workdir = resolve_path(first_text(arguments, ("workdir", "working_directory")), folder)
        return call._replace(command=command_in_folder(workdir, session_folder, _command(arguments)))
    if effect is Effect.EDITS:
        return call._replace(edits=tuple(edits_in_patch(first_text(arguments, ("input", "patch")))))
    if effect is Effect.SCRIPT:
        return call._replace(gist=_summarize_script(as_text(arguments.get("input")), session_folder))
    return call._replace(path=as_text(arguments.get("path"))) if effect is Effect.READS else call


def commands_in(script: str, running: Mapping[str, str], folder: str, session_folder: str) -> list[str]:
    """Extract the commands that a script runs, or polls among the `running` ones. A computed one is left empty."""
    commands = []
    for literal, workdir, process in _SCRIPT_COMMAND.findall(script):
        place = resolve_path(as_text(decode_embedded(workdir)) if workdir else "", folder)
        command = command_in_folder(place, session_folder, as_text(decode_embedded(literal))) if literal else ""
        commands.append(command or running.get(process, ""))
    return commands


def reported_edits(event: Json) -> tuple[FileEdit, ...]:
    return tuple(_edit_of_change(path, as_object(change)) for path, change in as_object(event.get("changes")).items())


def has_failed(event: Json) -> bool:
    is_failure = event.get("success") is False or event.get("status") in ("failed", "declined")
    return is_failure or bool(as_int(event.get("exit_code")))


def nested_calls(
    events: list[Json], commands: list[tuple[str, int | None]], outer_id: str, session_folder: str
) -> Iterator[Call]:
    """Yield the calls of a script, or of a command that applied a patch. Their text is searched in the outer call."""
    has_command_events = any("changes" not in event for event in events)
    for number, (command, exit_code) in enumerate([] if has_command_events else commands, 1):
        status = Status.UNKNOWN if exit_code is None else Status.ERROR if exit_code else Status.OK
        yield Call(f"{outer_id}/{number}", "exec_command", {}, Effect.SHELL, command=command, status=status)
    for event in events:
        call_id, status = first_text(event, ("call_id", "id")), Status.ERROR if has_failed(event) else Status.OK
        if "changes" in event:
            yield Call(call_id, "apply_patch", {}, Effect.EDITS, edits=reported_edits(event), status=status)
        else:
            folder = resolve_path(as_text(event.get("cwd")), session_folder)
            command = command_in_folder(folder, session_folder, _command(event))
            status = Status.ABORTED if event.get("status") == "declined" else status
            yield Call(call_id, "exec_command", {}, Effect.SHELL, command=command, status=status)


def failed_patch_file(error: str) -> str | None:
    """Return the file that a patch failed on, "" if none is named, or None for other errors. No event records this."""
    found = _PATCH_FAILURE.match(error)
    return (found[1] or "") if found else None


def failed_patch_call(file: str, outer_id: str) -> Call:
    edits = (FileEdit(file),) if file else ()
    return Call(f"{outer_id}/patch", "apply_patch", {}, Effect.EDITS, edits=edits, status=Status.ERROR)


def call_for_pi(call: Call) -> PiCall | None:
    arguments = as_object(call.arguments)
    if call.name in POLLS:
        return PiCall(call.name, arguments)  # as `bash`, it would seem to run the command again
    if call.name == "exec":
        return PiCall("codemode", {"code": as_text(arguments.get("input"))})
    return None


def _summarize_script(script: str, folder: str) -> str:
    """List what a script patches and runs, because every script starts with the same few words of JavaScript."""
    files = _SCRIPT_PATCHED_FILE.findall(script) if "tools.apply_patch(" in script else []
    patches = [f"apply_patch {relative_path(file, folder)}" for file in dict.fromkeys(files)]
    commands = (as_text(decode_embedded(literal)) for literal, _, _ in _SCRIPT_COMMAND.findall(script) if literal)
    return " · ".join(filter(None, (*patches, *commands))) or script


def _command(arguments: Json) -> str:
    raw = arguments.get("cmd", arguments.get("command"))
    if not isinstance(raw, list):
        return as_text(raw)
    words = list(map(as_text, raw))
    is_script = len(words) > 2 and file_name(words[0]).lower() in _SHELLS and words[-2].startswith("-")
    return words[-1] if is_script else shlex.join(words)


def _edit_of_change(path: str, change: Json) -> FileEdit:
    if change.get("type") == "add":
        return file_write(path, as_text(change.get("content")))
    if change.get("type") == "delete":
        return FileEdit(path, EditKind.DELETE)
    moved_to, diff = as_text(change.get("move_path")), as_text(change.get("unified_diff"))
    diff = plain_diff(diff.removesuffix(f"\n\nMoved to: {moved_to}"))
    return FileEdit(moved_to or path, diff=diff, moved_from=path if moved_to else "")
