"""Codex's tools: what a call asks for, and what the events about it report."""

import shlex
from collections.abc import Iterator

from pi_lsp.base.paths import file_name, relative_path, resolve_path
from pi_lsp.base.patterns import lazy_regex
from pi_lsp.base.values import Json, as_int, as_object, as_text, first_text
from pi_lsp.formats.decode import decode_embedded
from pi_lsp.formats.parts import run_in
from pi_lsp.formats.patches import edits_in_patch, plain_diff, whole_file
from pi_lsp.session.entry import Status
from pi_lsp.session.format import PiCall
from pi_lsp.session.message import Call, EditKind, Effect, FileEdit

POLLS = {"write_stdin": "session_id", "wait": "cell_id"}
"""The tools that go on with an earlier call, and the argument that names it."""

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
_COMMAND_IN_A_SCRIPT = lazy_regex(r'tools\.exec_command\((?:\s*\{\s*"?cmd"?\s*:\s*("(?>(?:[^"\\\n]|\\.)*)")\s*[,}])?')
_FILE_PATCHED_IN_A_SCRIPT = lazy_regex(r"\*\*\* (?:Add|Update|Delete) File: ([^\n\\\"`]+)")
_MISFIT = lazy_regex(r"(?:Script error:\n)?apply_patch verification failed: (?:Failed to find .*? in (.+):\n)?")


def effect_of(tool: str) -> Effect:
    return _EFFECTS.get(tool, Effect.UNKNOWN)


def tool_of(item: Json) -> str:
    return as_text(item.get("name")) or as_text(item.get("type")).removesuffix("_call")


def arguments_of(item: Json) -> object:
    """A function's are JSON in a string, which need not be valid. A custom tool takes free text."""
    given = item.get("arguments", item.get("action"))
    if "input" in item:
        return {"input": item["input"]}
    decoded = decode_embedded(given) if isinstance(given, str) else None
    return decoded if isinstance(decoded, dict) else given


def call_of(item: Json, folder: str, session_folder: str) -> Call:
    name, given = tool_of(item), arguments_of(item)
    arguments, effect = as_object(given), effect_of(name)
    call = Call(as_text(item.get("call_id")), name, given, effect)
    if effect is Effect.SHELL:
        where = resolve_path(first_text(arguments, ("workdir", "working_directory")), folder)
        return call._replace(command=run_in(where, session_folder, _command(arguments)))
    if effect is Effect.EDITS:
        return call._replace(edits=tuple(edits_in_patch(first_text(arguments, ("input", "patch")))))
    if effect is Effect.SCRIPT:
        return call._replace(gist=_gist_of_script(as_text(arguments.get("input")), session_folder))
    return call._replace(path=as_text(arguments.get("path"))) if effect is Effect.READS else call


def commands_in(script: str) -> list[str]:
    """No record lists them. One that the script computes is empty."""
    return [as_text(decode_embedded(literal or "null")) for literal in _COMMAND_IN_A_SCRIPT.findall(script)]


def edits_reported(event: Json) -> tuple[FileEdit, ...]:
    return tuple(_changed(path, as_object(change)) for path, change in as_object(event.get("changes")).items())


def has_failed(event: Json) -> bool:
    is_failure = event.get("success") is False or event.get("status") in ("failed", "declined")
    return is_failure or bool(as_int(event.get("exit_code")))


def nested_calls(events: list[Json], commands: list[str], outer_id: str) -> Iterator[Call]:
    """Of a script, or of a shell command that applied a patch. Their text is searched in the outer call."""
    has_command_events = any("changes" not in event for event in events)
    for number, command in enumerate([] if has_command_events else commands, 1):
        yield Call(f"{outer_id}/{number}", "exec_command", {}, Effect.SHELL, command=command, status=Status.UNKNOWN)
    for event in events:
        call_id, status = first_text(event, ("call_id", "id")), Status.ERROR if has_failed(event) else Status.OK
        if "changes" in event:
            yield Call(call_id, "apply_patch", {}, Effect.EDITS, edits=edits_reported(event), status=status)
        else:
            yield Call(call_id, "exec_command", {}, Effect.SHELL, command=_command(event), status=status)


def misfit_in(error: str) -> str | None:
    """A patch that does not fit leaves no event, only an error. This is its file; empty if the error names none."""
    found = _MISFIT.match(error)
    return found[1] or "" if found else None


def misfit_patch(file: str, outer_id: str) -> Call:
    edits = (FileEdit(file),) if file else ()
    return Call(f"{outer_id}/patch", "apply_patch", {}, Effect.EDITS, edits=edits, status=Status.ERROR)


def call_for_pi(call: Call) -> PiCall | None:
    arguments = as_object(call.arguments)
    if call.name in POLLS:
        return PiCall(call.name, arguments)  # as `bash`, it would seem to run the command again
    if call.name == "exec":
        return PiCall("codemode", {"code": as_text(arguments.get("input"))})
    return None


def _gist_of_script(script: str, folder: str) -> str:
    """Every script starts with the same few words of JavaScript."""
    files = _FILE_PATCHED_IN_A_SCRIPT.findall(script) if "tools.apply_patch(" in script else []
    patches = [f"apply_patch {relative_path(file, folder)}" for file in dict.fromkeys(files)]
    return " · ".join(filter(None, (*patches, *commands_in(script)))) or script


def _command(arguments: Json) -> str:
    given = arguments.get("cmd", arguments.get("command"))
    if not isinstance(given, list):
        return as_text(given)
    words = list(map(as_text, given))
    is_a_script = len(words) > 2 and file_name(words[0]).lower() in _SHELLS and words[-2].startswith("-")
    return words[-1] if is_a_script else shlex.join(words)


def _changed(path: str, change: Json) -> FileEdit:
    if change.get("type") == "add":
        return whole_file(path, as_text(change.get("content")))
    if change.get("type") == "delete":
        return FileEdit(path, EditKind.DELETE)
    moved_to, diff = as_text(change.get("move_path")), as_text(change.get("unified_diff"))
    diff = plain_diff(diff.removesuffix(f"\n\nMoved to: {moved_to}"))
    return FileEdit(moved_to or path, diff=diff, moved_from=path if moved_to else "")
