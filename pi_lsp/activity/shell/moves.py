"""Infers from a command's words which files it removed, moved or copied, and which ones git restored."""

from collections.abc import Iterator
from typing import NamedTuple

from pi_lsp.activity.file_events import FileEvent, FileEventKind, Method
from pi_lsp.activity.shell.commands import Command
from pi_lsp.activity.shell.git_actions import git_actions_of
from pi_lsp.base.paths import file_name, resolve_path

WHOLE_CHECKOUT = "*"
"""This is the path of an event in which git puts back any file."""


class Transfer(NamedTuple):
    """A move or a copy. The paths are absolute, and the sources may be folders or contain wildcards."""

    sources: tuple[str, ...]
    target: str
    removes_sources: bool
    is_into_a_folder: bool
    """The command shows that the target is a folder. It may be one anyway."""

    @property
    def may_be_into_a_folder(self) -> bool:
        return "." not in file_name(self.target) and "." in file_name(self.sources[0])


def moves_of(command: Command, cwd: str) -> Iterator[FileEvent]:
    if command.only_reads:
        return
    if (command.git_verb or command.name) == "rm":
        yield from (FileEvent(FileEventKind.DELETED, path, Method.DIRECT) for path in _paths(command, cwd))
    elif (transfer := transfer_of(command, cwd)) and transfer.removes_sources:
        yield from _moves(transfer)
    for action in git_actions_of(command, cwd):
        if action.puts_files_back:
            yield from (
                FileEvent(FileEventKind.PERHAPS_CHANGED, path, Method.GIT) for path in action.paths or [WHOLE_CHECKOUT]
            )


def transfer_of(command: Command, cwd: str) -> Transfer | None:
    verb = command.git_verb or command.name
    if verb not in ("mv", "cp") or len(paths := _paths(command, cwd)) < 2:
        return None
    *typed_sources, typed_target = _operands(command)
    if "-t" in command.words:
        return Transfer(tuple(paths[1:]), paths[0], verb == "mv", is_into_a_folder=True)
    pairs = zip(typed_sources, paths, strict=False)
    sources = tuple(resolve_path("*", path) if typed.endswith("/.") else path for typed, path in pairs)
    is_into_a_folder = typed_target.endswith(("/", ".")) or len(sources) > 1 or "*" in sources[0]
    return Transfer(sources, paths[-1], verb == "mv", is_into_a_folder)


def _operands(command: Command) -> list[str]:
    return list(filter(None, command.operands[1:] if command.git_verb else command.operands))


def _paths(command: Command, cwd: str) -> list[str]:
    folder = resolve_path(command.folder, cwd)
    return [resolve_path(word, folder) for word in _operands(command)]


def _moves(transfer: Transfer) -> Iterator[FileEvent]:
    if transfer.may_be_into_a_folder:  # it may be a file after all, such as Makefile
        yield FileEvent(FileEventKind.PERHAPS_CHANGED, transfer.target, Method.DIRECT)
    is_a_folder = transfer.is_into_a_folder or transfer.may_be_into_a_folder
    for source in transfer.sources:
        path = resolve_path(file_name(source), transfer.target) if is_a_folder else transfer.target
        yield FileEvent(FileEventKind.MOVED, path, Method.DIRECT, origin=source)
