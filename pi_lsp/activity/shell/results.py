"""Gives the exact results of the commands that are simple enough to have one."""

from collections.abc import Iterator
from typing import NamedTuple

from pi_lsp.activity.file_events import FileEventKind
from pi_lsp.activity.shell.commands import Command
from pi_lsp.activity.shell.git_actions import GitAction, GitActionKind, git_actions_of, is_understood
from pi_lsp.activity.shell.moves import Transfer, moves_of, transfer_of
from pi_lsp.activity.shell.wrappers import FROM_A_PIPE
from pi_lsp.base.paths import resolve_path
from pi_lsp.base.patterns import lazy_regex

_HAS_EXPANSIONS = lazy_regex(r"[$`\\]")
_QUOTED_MARKER = lazy_regex(r"""<<[ \t]*+['"\\]""")
_OWNER_MAY_RUN = lazy_regex(r"(?:[ugo]*u[ugo]*|a)?\+r?w?x|0?[1357][0-7]{2}")
_OWNER_MAY_NOT_RUN = lazy_regex(r"(?:[ugo]*u[ugo]*|a)?-x|0?[0246][0-7]{2}")
_MAY_KEEP_THE_TARGET = lazy_regex(r"-[a-zA-Z]*[niusl][a-zA-Z]*|--(?:no-clobber|update|parents).*")


class Output(NamedTuple):
    """A command puts this text into a file."""

    path: str
    text: str
    appends: bool


class CommittedText(NamedTuple):
    """A command puts the text that `source` has in a commit into a file. `source` starts at the repository's top."""

    path: str
    folder: str
    revision: str
    source: str


class Removal(NamedTuple):
    """A command removes a file, a folder, or what matches a wildcard."""

    path: str


class MadeFolder(NamedTuple):
    """A command makes a folder."""

    path: str


class ModeChange(NamedTuple):
    """A command makes a file, or what matches a wildcard, executable or not."""

    path: str
    is_executable: bool


Result = Output | CommittedText | Removal | MadeFolder | ModeChange | Transfer | GitAction


def results_of(command: Command, typed: str, cwd: str) -> list[Result]:
    """Return all that the command does to files if it succeeds, or nothing if that is not known exactly.

    `typed` is the shell text that the command is part of.
    """
    folder = resolve_path(command.folder, cwd)
    if "$" in folder or "$" in command.output_file:
        return []
    if outputs := list(_outputs(command, typed, folder)):
        return outputs
    if command.output_file and not command.output_file.startswith("/dev/"):
        return []
    actions = git_actions_of(command, cwd)
    if not is_understood(command, cwd):
        return [*(one for one in actions if one.moves_head or one.new_branch), GitAction(GitActionKind.UNKNOWN, folder)]
    if actions:
        return list(actions)
    if any("$" in word or word == FROM_A_PIPE for word in command.words):
        return []
    if command.name == "mkdir":
        return [MadeFolder(resolve_path(word, folder)) for word in command.operands]
    if command.name == "chmod" and len(command.words) > 2:
        _, mode, *files = command.words
        is_executable = bool(_OWNER_MAY_RUN.fullmatch(mode))
        is_known = is_executable or _OWNER_MAY_NOT_RUN.fullmatch(mode)
        return [ModeChange(resolve_path(file, folder), is_executable) for file in files if is_known]
    if any(map(_MAY_KEEP_THE_TARGET.fullmatch, command.words)) and command.name != "rm":
        return []
    events = list(moves_of(command, cwd))
    removed = tuple(event.path for event in events if event.kind is FileEventKind.DELETED)
    results: list[Result] = []
    if transfer := transfer_of(command, cwd):
        results.append(transfer)
    elif removed:
        results += [GitAction(GitActionKind.REMOVE, folder, removed)] if command.git_verb else map(Removal, removed)
    if command.git_verb and events:  # `git mv` and `git rm` stage what they did.
        paths = tuple(filter(None, (path for event in events for path in (event.origin, event.path))))
        results.append(GitAction(GitActionKind.STAGE, folder, paths, takes_untracked=True))
    return results


def _outputs(command: Command, typed: str, folder: str) -> Iterator[Result]:
    path = resolve_path(command.output_file, folder)
    if command.name == "touch" and not any("$" in word or "*" in word or word[:1] == "-" for word in command.words):
        yield from (Output(resolve_path(word, folder), "", appends=True) for word in command.operands)
    elif command.name == "tee" and (text := _here_document(command, typed)) is not None:
        yield from (Output(resolve_path(word, folder), text, "-a" in command.words) for word in command.operands)
    elif not command.output_file or command.output_file.startswith("/dev/"):
        return
    elif (text := _text_printed(command, typed)) is not None:
        yield Output(path, text, command.appends)
    elif command.name == "cat" and len(command.words) == 2 and not command.appends and _is_plain(command.words[1]):
        yield Transfer((resolve_path(command.words[1], folder),), path, removes_sources=False, is_into_a_folder=False)
    elif command.git_verb == "show" and len(command.words) == 3 and not command.appends:
        revision, colon, source = command.words[2].partition(":")
        if colon and revision and _is_plain(command.words[2]):
            yield CommittedText(path, folder, revision, source)


def _text_printed(command: Command, typed: str) -> str | None:
    name, *arguments = command.words
    if command.words == ("cat",):
        return _here_document(command, typed)
    if name in (":", "true"):
        return ""
    if name == "printf" and len(arguments) == 1:
        text = arguments[0].replace("\\n", "\n").replace("\\t", "\t")
        return text if _is_plain(text) and "%" not in text else None
    if name == "echo" and all(_is_plain(word) and not word.startswith(("-", "~")) for word in arguments):
        return " ".join(arguments) + "\n"
    return None


def _here_document(command: Command, typed: str) -> str | None:
    """Return the command's input if the shell passed it on as it was typed."""
    body = command.here_document
    start = typed.find(f"\n{body}")
    if body is None or start < 0:
        return None
    opening = typed[typed.rfind("\n", 0, start) + 1 : start]
    if "<<" not in opening or "<<<" in opening or "<<-" in opening:
        return None
    return body if _QUOTED_MARKER.search(opening) or not _HAS_EXPANSIONS.search(body) else None


def _is_plain(word: str) -> bool:
    return not _HAS_EXPANSIONS.search(word) and "*" not in word and word != "-"
