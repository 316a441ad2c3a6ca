"""Infers from a command's words which files it removed or moved, and which ones git restored."""

from collections.abc import Iterator

from pi_lsp.activity.file_events import FileEvent, FileEventKind, Method
from pi_lsp.activity.shell.commands import Command
from pi_lsp.base.paths import file_name, resolve_path


def moves_of(command: Command, cwd: str) -> Iterator[FileEvent]:
    verb = command.git_verb or command.name
    if verb not in ("rm", "mv", "checkout", "restore", "stash", "reset") or command.only_reads:
        return
    folder = resolve_path(command.folder, cwd)
    operands = command.operands[1:] if command.git_verb else command.operands
    paths = [resolve_path(word, folder) for word in operands if word]
    if verb == "rm":
        yield from (FileEvent(FileEventKind.DELETED, path, Method.DIRECT) for path in paths)
    elif verb == "mv" and len(paths) > 1:
        yield from _moves(paths[:-1], paths[-1], is_a_folder=operands[-1].endswith(("/", ".")))
    elif verb in ("checkout", "restore"):
        yield from (FileEvent(FileEventKind.PERHAPS_CHANGED, path, Method.GIT) for path in paths)
    elif verb == "stash" or "--hard" in command.words:
        yield FileEvent(FileEventKind.PERHAPS_CHANGED, "*", Method.GIT)


def _moves(sources: list[str], target: str, *, is_a_folder: bool) -> Iterator[FileEvent]:
    lacks_extension = "." not in file_name(target) and "." in file_name(sources[0])
    if lacks_extension:  # it may be a file after all, such as Makefile
        yield FileEvent(FileEventKind.PERHAPS_CHANGED, target, Method.DIRECT)
    is_a_folder = is_a_folder or len(sources) > 1 or lacks_extension
    for source in sources:
        path = resolve_path(file_name(source), target) if is_a_folder else target
        yield FileEvent(FileEventKind.MOVED, path, Method.DIRECT, origin=source)
