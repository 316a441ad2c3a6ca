"""Finds the checks in a shell command, and reads their result from its output where the exit status hides it."""

import re
from collections.abc import Sequence
from functools import lru_cache
from itertools import takewhile
from typing import NamedTuple

from pi_lsp.activity.checks.checkers import Checker, Checkers, VerdictLine, lines_to_quote
from pi_lsp.activity.shell.commands import READ_ONLY, SEARCHES, SHOWS_TEXT, TRIVIAL, Command
from pi_lsp.activity.shell.following import commands_in
from pi_lsp.base.patterns import lazy_regex

_SHOWS_TEXT_WITH = lazy_regex(
    r"git(?>(?: -[Cc] \S++| -\S++)*) (?:log|diff|show|blame|grep|stash show)\b|(?:gh|glab|curl|wget|tmux|pi-lsp) "
    r"|(?:docker|podman|kubectl|pm2)(?: \S++)*? logs\b|(?:ssh|docker|kubectl) .*\b(?:cat|tail|grep) |\S++ .*\.log(?!\S)"
)
_HOUSEKEEPING = frozenset({"git", "mkdir", "rm", "cp", "mv", "touch", "chmod", "kill", "pkill", "source", ".", "wait"})
_BASIC_UTILITIES = READ_ONLY | TRIVIAL | _HOUSEKEEPING
_INFO_ONLY = frozenset({"--version", "--help", "--collect-only", "--co", "--list", "--listTests", "--no-run", "--init"})
_DEFAULT_HEAD_LINES = 10
_LINES_OF_A_QUIET_RUN = 6
_NUMBER = lazy_regex(r"\d{1,9}")
_ERROR_WORD = lazy_regex(r"err|fail", re.IGNORECASE)
_SCRIPT_ECHO = lazy_regex(r"^[>$] ([^\n]{1,400})$", re.MULTILINE)


class CheckScope(NamedTuple):
    """What one check covers. `targets` are the files or tests that it was narrowed to, if any."""

    checker: Checker
    task: str
    folder: str
    targets: frozenset[str]


class ParsedCommand(NamedTuple):
    """A shell command, split into programs. The other fields refer to programs by their position."""

    programs: list[Command]
    checks: dict[int, CheckScope]
    likely_checks: list[int]
    """These are the checks or, if there are none, the programs that may be checks under an unknown name."""
    old_text_printers: list[int]
    """These programs print text that existed before this command, such as an old log."""

    @property
    def status_start(self) -> int:
        """Return the position of the first program that the exit status can come from."""
        return max((position for position, one in enumerate(self.programs) if one.before in (";", "&")), default=0)

    @property
    def is_read_only(self) -> bool:
        """Check whether an error can only mean that the command did not find something."""
        names = {program.name for program in self.programs[self.status_start :]}
        return bool(names & READ_ONLY) and names <= READ_ONLY | TRIVIAL

    @property
    def hides_status(self) -> bool:
        """Check whether the command can exit with 0 although a run failed."""
        if not self.likely_checks:
            return False
        return any(one.after not in ("", "&&") for one in self.programs[self.likely_checks[0] :])


class CheckVerdict(NamedTuple):
    """The result that a command's output reports, with the lines that report it, exactly as printed."""

    lines: tuple[str, ...] = ()
    failed: bool = False
    checker: Checker | None = None


@lru_cache(512)
def parse_command(text: str, checkers: Checkers) -> ParsedCommand:
    programs = list(commands_in(text))
    written = {program.output_file for program in programs}
    written.update(file for program in programs if program.name == "tee" for file in program.operands)
    checks = {}
    others, printers = [], []
    for position, program in enumerate(programs):
        if program.name in _BASIC_UTILITIES:
            prints_old_text = _shows_text(program) and written.isdisjoint(program.operands)
        elif scope := _scope(program, checkers):
            checks[position] = scope
            continue
        else:
            prints_old_text = _shows_text(program) or program.has_inline_code
            if not prints_old_text and _INFO_ONLY.isdisjoint(program.words):
                others.append(position)
        if prints_old_text and program.before != "|" and not program.output_file:
            printers.append(position)
    return ParsedCommand(programs, checks, list(checks) or others, printers)


def verdict_of(command: ParsedCommand, output: str, checkers: Checkers, *, exit_ok: bool) -> CheckVerdict:
    """Read the result from the output. Any failure wins, since a run of several packages may end with a pass."""
    if not command.likely_checks or (command.old_text_printers and not command.checks):
        return CheckVerdict()
    lines = _own_lines(command, checkers.verdict_lines(output))
    passes = [one for one in lines if not one.failed]
    may_have_failed = not exit_ok or command.hides_status
    failures = [one for one in lines if one.failed and one.checker]
    if command.old_text_printers:
        failures = failures if may_have_failed else []  # After a clean exit, they come from the old text.
    elif may_have_failed and not failures and not passes:
        failures = list(lines)  # These are all generic errors, which any program may print.
    quoted = lines_to_quote(failures or passes)
    return CheckVerdict(tuple(one.text for one in quoted), bool(failures), quoted[-1].checker if quoted else None)


def silence_means_success(command: ParsedCommand, output: str) -> bool:
    """Check whether output without a verdict line means that the checks passed."""
    if not command.hides_status:
        return True
    for position, scope in command.checks.items():
        program = command.programs[position]
        later = command.programs[position + 1 :]
        if program.output_file:
            filters = [one for one in later if program.output_file in one.operands]
        else:
            filters = list(takewhile(lambda one: one.before == "|", later))
        if (program.output_file and not filters) or program.after == "&" or not all(map(_keeps_error_lines, filters)):
            return False
        is_silent_on_success = not scope.checker.is_a_test or any(one.name in SEARCHES for one in filters)
        is_cut_short = any(one.name == "head" and _may_have_cut(one, output) for one in filters)
        if not is_silent_on_success or is_cut_short:
            return False
    return True


def scopes_echoed(output: str, folder: str, checkers: Checkers) -> list[CheckScope]:
    """Find the checks that a script ran. npm and similar tools print each script before they run it."""
    programs = (program for text in _SCRIPT_ECHO.findall(output) for program in commands_in(text))
    return [scope._replace(folder=folder) for program in programs if (scope := _scope(program, checkers))]


def main_program(command: ParsedCommand) -> Command | None:
    """Return the program that the command was run for, as opposed to its filters and helpers."""
    if command.likely_checks:
        return command.programs[command.likely_checks[-1]]
    sources = [one for one in command.programs if one.before != "|" and one.name not in TRIVIAL]
    return next((one for one in reversed(sources) if one.name not in READ_ONLY), sources[-1] if sources else None)


def _scope(program: Command, checkers: Checkers) -> CheckScope | None:
    recognised = checkers.recognise(program.text) if _INFO_ONLY.isdisjoint(program.words) else None
    if recognised is None:
        return None
    checker, task, arguments = recognised
    words = (word.removeprefix("./").rstrip("/") for word in arguments.split())
    targets = frozenset(word for word in words if not word.startswith("-") and not word.isdigit())
    return CheckScope(checker, task, program.folder, targets - {"", ".", "...", "run", "check"})


def _shows_text(program: Command) -> bool:
    if program.edits_in_place:
        return False
    return program.name in SHOWS_TEXT or bool(_SHOWS_TEXT_WITH.match(program.text[:400]))


def _may_have_cut(head: Command, output: str) -> bool:
    """Check whether `head` may have cut the output, allowing for logs dropping trailing blank lines."""
    count = _NUMBER.search(head.text)
    kept = int(count[0]) if count else _DEFAULT_HEAD_LINES
    shown = len(output.strip().split("\n")) if output.strip() not in ("", "(no output)") else 0
    return shown > 0 and shown >= min(kept - 1, _LINES_OF_A_QUIET_RUN)


def _keeps_error_lines(program: Command) -> bool:
    if program.name not in SEARCHES:
        return program.name in ("tail", "head", "tee", "cat")
    return "-v" in program.words or ("-c" not in program.words and bool(_ERROR_WORD.search(program.text)))


def _own_lines(command: ParsedCommand, lines: Sequence[VerdictLine]) -> Sequence[VerdictLine]:
    """Drop echoed lines, and failures that come from old text or from a run that was then repeated."""
    echoes = (one for one in command.programs if one.name == "echo" and one.before not in ("||", "&&"))
    echoed = {" ".join(one.operands) for one in echoes}
    lines = [one for one in lines if one.text not in echoed]
    printers, likely_checks = command.old_text_printers, command.likely_checks
    if printers and not any(scope.checker.is_a_test or scope.task for scope in command.checks.values()):
        lines = [one for one in lines if not (one.checker and one.checker.is_a_test)]  # a compiler runs no tests
    is_repeated = len(set(command.checks.values())) < len(command.checks)
    ends_with_own_output = is_repeated or (printers and printers[-1] < likely_checks[0])
    starts_with_own_output = printers and printers[0] > likely_checks[-1]
    if lines and ends_with_own_output and not lines[-1].failed:
        return lines[-1:]
    if lines and starts_with_own_output and not lines[0].failed and len(likely_checks) == 1:
        return lines[:1]
    return lines
