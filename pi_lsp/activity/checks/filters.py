"""Decides whether a check has passed when its exit status was lost, and its output went through filters."""

from collections.abc import Sequence

from pi_lsp.activity.checks.checkers import VerdictLine
from pi_lsp.activity.checks.known_checkers import Checker
from pi_lsp.activity.shell.commands import SEARCHES, Command
from pi_lsp.activity.shell.endings import Ending
from pi_lsp.base.patterns import lazy_regex

_LOOKS_FOR_ERRORS = lazy_regex(r"(?i)err|fail|issue|result|\.\w++:|:\[0-9\]|:\\d")
_KEEP_LINES_WHOLE = frozenset({"tail", "head", "tee", "cat", "sort", "uniq"})
_LAST_LINES = lazy_regex(r"tail -(?:n ?)?[12]")  # they may be blank
_NAMES_A_FILE = lazy_regex(r"\w\.[a-z]|/")
_COMPLAINT = lazy_regex(
    r"(?im)(?<!\b0 )(?<!\bno )(?<![\w/-])(?:errors?|failed|failures?|not found|killed)(?![\w/.-]\w)|^usage:"
)


def can_trust_a_pass(filters: Sequence[Command], passes: Sequence[VerdictLine], output: str) -> bool:
    """A line that reports a pass must be whole. If it is about one package of several, no failure may be hidden."""
    if any(one.name not in SEARCHES | _KEEP_LINES_WHOLE or "o" in _flags(one) for one in filters):
        return False
    if not any(line.checker and line.checker.reports_in_parts for line in passes):
        return True
    return all(_keeps_error_lines(one) and not one.may_have_cut(output) for one in filters)


def is_silent_pass(ending: Ending, checker: Checker, later: Sequence[Command], output: str) -> bool:
    """Silence is a pass if a failure would have shown. `later` are the section's commands after it."""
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
    is_cut_short = any(one.may_have_cut(output) or _LAST_LINES.fullmatch(one.text) for one in filters)
    return is_silent_on_success and not is_cut_short and not _COMPLAINT.search(output)


def _keeps_error_lines(command: Command) -> bool:
    if command.name not in SEARCHES:
        return command.name in _KEEP_LINES_WHOLE
    if not _flags(command).isdisjoint("cq"):
        return False
    names_errors = bool(_LOOKS_FOR_ERRORS.search(command.text))
    if "v" in _flags(command):
        return not names_errors and not _NAMES_A_FILE.search(command.text)
    return names_errors


def _flags(command: Command) -> set[str]:
    return {letter for word in command.words if word[:1] == "-" and word[:2] != "--" for letter in word[1:]}
