"""Decides whether a check that printed no verdict, and whose exit status was lost, has passed."""

from collections.abc import Sequence

from pi_lsp.activity.checks.known_checkers import Checker
from pi_lsp.activity.shell.commands import SEARCHES, Command
from pi_lsp.activity.shell.endings import Ending
from pi_lsp.base.patterns import lazy_regex

_LOOKS_FOR_ERRORS = lazy_regex(r"(?i)err|fail|issue|\.\w++:|:\[0-9\]|:\\d")
_COMPLAINT = lazy_regex(
    r"(?im)(?<!\b0 )(?<!\bno )(?<![\w/-])(?:errors?|failed|failures?|not found|killed)(?![\w/.-]\w)|^usage:"
)


def is_silent_pass(ending: Ending, checker: Checker, later: Sequence[Command], output: str) -> bool:
    """It has if a failure would have shown. `later` are the commands after it whose output is in the same section."""
    command = ending.command
    filters = list(ending.filters)
    if file := (filters[-1] if filters else command).output_file:
        readers = [one for one in later if file in one.operands]
        if not readers:
            return False
        filters += readers
    if command.is_captured or command.may_not_run or ending.after == "&" or not all(map(_keeps_error_lines, filters)):
        return False
    is_silent_on_success = not checker.is_a_test or any(one.name in SEARCHES for one in filters)
    is_cut_short = any(one.may_have_cut(output) for one in filters)
    return is_silent_on_success and not is_cut_short and not _COMPLAINT.search(output)


def _keeps_error_lines(command: Command) -> bool:
    if command.name not in SEARCHES:
        return command.name in ("tail", "head", "tee", "cat", "sort", "uniq")
    letters = "".join(word[1:] for word in command.words if word.startswith("-") and not word.startswith("--"))
    return {"c", "q"}.isdisjoint(letters) and ("v" in letters or bool(_LOOKS_FOR_ERRORS.search(command.text)))
