"""Finds the source files that the commands of a call surely changed."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from pi_lsp.activity.file_events import FileEventKind, Method
from pi_lsp.activity.shell.commands import Command
from pi_lsp.activity.shell.file_kinds import SOURCE, SOURCE_OR_DATA
from pi_lsp.activity.shell.inline_scripts import files_written_by
from pi_lsp.activity.shell.moves import moves_of, transfer_of
from pi_lsp.activity.shell.outcomes import Outcome, outcomes_of
from pi_lsp.activity.shell.writes import writes_of
from pi_lsp.base.paths import file_name, resolve_path
from pi_lsp.base.patterns import lazy_regex

_SCRIPT_CRASHED = lazy_regex(r'(?m)^  File "<(?:stdin|string)>", line |^\s*+(?:at )?\[(?:eval|stdin)\]:\d')
_NAME_THE_FILE = (Method.DIRECT, Method.LINE_DELETION, Method.PIPE, Method.GIT)


class SourceChange(NamedTuple):
    """The command at this position changed a file, or the files that a wildcard matches."""

    position: int
    path: str
    kind: FileEventKind
    """This is `WRITTEN`, `EDITED` or `DELETED`. What git moves or removes is `EDITED`, as it is no scratch file."""


def source_changes(commands: Sequence[Command], output: str, cwd: str, *, exit_ok: bool) -> list[SourceChange]:
    """Leave out a file that the call changed and then put back, as one does to see that a test can fail."""
    changes = [change for position, command in enumerate(commands) for change in _changes_by(position, command, cwd)]
    outcomes = outcomes_of(commands, output, exit_ok=exit_ok) if changes else []
    kept: list[SourceChange] = []
    for change in changes:
        command = commands[change.position]
        if outcomes[change.position] is not Outcome.TOOK_EFFECT or _has_failed(command, output):
            continue
        others = [one for one in kept if one.path != change.path]
        puts_back = len(others) < len(kept) and change.kind is not FileEventKind.DELETED and _can_restore(command)
        kept = others if puts_back else [*kept, change]
    return kept


def _can_restore(command: Command) -> bool:
    return command.git_verb in ("checkout", "restore") or command.name in ("cp", "mv")


def _has_failed(command: Command, output: str) -> bool:
    return command.complains_in(output) or (command.has_inline_code and bool(_SCRIPT_CRASHED.search(output)))


def _changes_by(position: int, command: Command, cwd: str) -> Iterator[SourceChange]:
    if (command.only_reads and not command.output_file) or command.git_verb == "stash":
        return
    found: dict[str, FileEventKind] = {}
    for event in (*writes_of(command, cwd), *moves_of(command, cwd)):
        is_typed = command.edits_in_place or event.shows_its_text
        origin = "" if command.git_verb else event.origin
        for path in (event.path, origin) if event.method in _NAME_THE_FILE else ():
            if _is_source(path, is_typed=is_typed) or (event.method is Method.PIPE and path.endswith("*")):
                found[path] = _kind_of(command, is_removed=event.kind is FileEventKind.DELETED or path == event.origin)
    if (transfer := transfer_of(command, cwd)) and not (transfer.is_into_a_folder or transfer.may_be_into_a_folder):
        found.pop(resolve_path(file_name(transfer.sources[0]), transfer.target), None)  # the target is no folder
    if command.has_inline_code:
        script, folder = command.here_document or command.text, resolve_path(command.folder, cwd)
        paths = (path for path in files_written_by(script) if _is_source(path, is_typed=".replace(" in script))
        found |= {resolve_path(path, folder): FileEventKind.EDITED for path in paths}
    yield from (SourceChange(position, path, kind) for path, kind in found.items() if "$" not in path)


def _kind_of(command: Command, *, is_removed: bool) -> FileEventKind:
    if command.git_verb or command.edits_in_place or command.appends:
        return FileEventKind.EDITED
    return FileEventKind.DELETED if is_removed else FileEventKind.WRITTEN


def _is_source(path: str, *, is_typed: bool) -> bool:
    """Settings count only if the command has their new text, since a program's output may have such a name too."""
    return bool(SOURCE.fullmatch(path) or (is_typed and SOURCE_OR_DATA.fullmatch(path)))
