"""Finds the commands that print text from before the call, in which a check's result may be that of an earlier run."""

from collections.abc import Iterator, Sequence
from enum import Enum, auto

from pi_lsp.activity.shell.commands import SEARCHES, SHOWS_TEXT, Command
from pi_lsp.activity.shell.endings import Ending
from pi_lsp.activity.shell.file_kinds import SOURCE, SOURCE_OR_DATA
from pi_lsp.activity.shell.inline_scripts import files_written_by
from pi_lsp.activity.shell.wrappers import FROM_A_PIPE
from pi_lsp.base.patterns import lazy_regex

_TAKE_A_PATTERN = SEARCHES | {"sed", "awk", "jq"}
_IS_RECURSIVE = lazy_regex(r"-[a-zA-Z]*[rR][a-zA-Z]*")
_HIDES_FILE_NAMES = lazy_regex(r"-[a-zA-Z]*h[a-zA-Z]*|--no-filename")
_READS = lazy_regex(r"(?i)open|read|subprocess|exec|spawn|system")
_PRINTS = lazy_regex(r"print|puts|console\.|stdout|subprocess|system")


class OldText(Enum):
    """What a command prints that was there before."""

    CODE = auto()
    """This is source code or a diff, which seldom has a line that looks like a result."""
    LOG = auto()
    """This may be the output of an earlier run."""


def old_text_of(endings: Sequence[Ending]) -> Iterator[OldText | None]:
    """Yield what each pipeline prints. A file that the call has filled from the start by then is not old."""
    fresh: set[str] = set()
    for ending in endings:
        pipeline = (ending.command, *ending.filters)
        printer = next((one for one in ending.filters if FROM_A_PIPE in one.words), ending.command)
        is_shown = not pipeline[-1].output_file and not printer.is_captured
        yield _printed_by(printer, fresh) if is_shown else None
        fresh.update(file for one in pipeline if not one.appends and "-a" not in one.words for file in one.outputs)


def _printed_by(command: Command, fresh: set[str]) -> OldText | None:
    if command.has_inline_code:
        script = command.here_document or command.text
        return OldText.LOG if _READS.search(script) and _PRINTS.search(script) and not _edits(script) else OldText.CODE
    if not command.shows_old_text:
        return None
    if command.name not in SHOWS_TEXT:
        if not fresh.isdisjoint(command.operands):
            return None
        is_a_diff = command.git_verb in ("diff", "blame", "grep", "stash") or "--stat" in command.words
        return OldText.CODE if is_a_diff else OldText.LOG
    operands = [word for word in command.operands if not word.lstrip("+").isdecimal()]
    files = operands[1:] if command.name in _TAKE_A_PATTERN else operands
    old = [file for file in files if file not in fresh]
    if files and not old:
        return None
    if command.name == "find" or command.here_document is not None or _names_each_file(command, old):
        return OldText.CODE
    return OldText.CODE if all(SOURCE.fullmatch(one) or SOURCE_OR_DATA.fullmatch(one) for one in old) else OldText.LOG


def _edits(script: str) -> bool:
    return any(SOURCE.fullmatch(path) for path in files_written_by(script))


def _names_each_file(command: Command, paths: Sequence[str]) -> bool:
    """A search of folders starts each line with a file's name, so that none looks like a result."""
    if command.name not in SEARCHES or any(map(_HIDES_FILE_NAMES.fullmatch, command.words)):
        return False
    if command.name.endswith("grep"):
        return any(map(_IS_RECURSIVE.fullmatch, command.words))
    return not any("." in path.rpartition("/")[2][1:] for path in paths)
