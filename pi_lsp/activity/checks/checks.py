"""Which programs of a command are checks, and what its output says of them where its exit status cannot."""

import re
from collections.abc import Sequence
from functools import lru_cache
from itertools import takewhile
from typing import NamedTuple

from pi_lsp.activity.checks.checkers import Checker, Checkers, VerdictLine, most_telling
from pi_lsp.activity.shell.programs import LOOKS, SAYS_NOTHING, SEARCHES, SHOWS_TEXT, Program, programs_in
from pi_lsp.base.patterns import lazy_regex

_SHOWS_TEXT_WITH = lazy_regex(
    r"git(?>(?: -[Cc] \S++| -\S++)*) (?:log|diff|show|blame|grep|stash show)\b|(?:gh|glab|curl|wget|tmux|pi-lsp) "
    r"|(?:docker|podman|kubectl|pm2)(?: \S++)*? logs\b|(?:ssh|docker|kubectl) .*\b(?:cat|tail|grep) |\S++ .*\.log(?!\S)"
)
_CHORES = frozenset({"git", "mkdir", "rm", "cp", "mv", "touch", "chmod", "kill", "pkill", "source", ".", "wait"})
_ASKS_ONLY = frozenset({"--version", "--help", "--collect-only", "--co", "--list", "--listTests", "--no-run", "--init"})
_LINES_OF_A_PLAIN_HEAD = 10
_LINES_OF_A_QUIET_RUN = 6
_NUMBER = lazy_regex(r"\d{1,9}")
_SEEKS_FAULTS = lazy_regex(r"err|fail", re.IGNORECASE)
_SCRIPT_ECHO = lazy_regex(r"^[>$] ([^\n]{1,400})$", re.MULTILINE)


class CheckScope(NamedTuple):
    """What one check covers."""

    checker: Checker
    task: str
    folder: str
    targets: frozenset[str]
    """The files or tests that it is narrowed to."""


class ParsedCommand(NamedTuple):
    programs: list[Program]
    checks: dict[int, CheckScope]
    """By their position among the programs."""
    runs: list[int]
    """The positions of the checks; without any, of the programs that may be checks under another name."""
    quotes: list[int]
    """Those of the programs that print text from before this command, such as an old log."""

    @property
    def last_list(self) -> int:
        """The position of the first program that the exit status can come from."""
        return max((position for position, one in enumerate(self.programs) if one.before in (";", "&")), default=0)

    @property
    def only_looks(self) -> bool:
        """Whether an error can only mean that it did not find something."""
        names = {program.name for program in self.programs[self.last_list :]}
        return bool(names & LOOKS) and names <= LOOKS | SAYS_NOTHING

    @property
    def hides_status(self) -> bool:
        """Whether it can exit with 0 though a run failed."""
        return bool(self.runs) and any(one.after not in ("", "&&") for one in self.programs[self.runs[0] :])


class CheckVerdict(NamedTuple):
    lines: tuple[str, ...] = ()
    """As they were printed."""
    failed: bool = False
    checker: Checker | None = None


@lru_cache(512)
def read_command(text: str, checkers: Checkers) -> ParsedCommand:
    programs = programs_in(text)
    written = {program.output_file for program in programs}
    written.update(file for program in programs if program.name == "tee" for file in program.operands)
    checks, others, quotes = {}, [], []
    for position, program in enumerate(programs):
        if _is_plain(program):
            is_an_old_text = _shows_text(program) and written.isdisjoint(program.operands)
        elif scope := _scope(program, checkers):
            checks[position] = scope
            continue
        else:
            is_an_old_text = _shows_text(program) or program.has_inline_code
            if not is_an_old_text and _ASKS_ONLY.isdisjoint(program.words):
                others.append(position)
        if is_an_old_text and program.before != "|" and not program.output_file:
            quotes.append(position)
    return ParsedCommand(programs, checks, list(checks) or others, quotes)


def verdict_of(command: ParsedCommand, output: str, checkers: Checkers, *, exited_well: bool) -> CheckVerdict:
    """A failure counts before any success: a run of several packages may end with one that passed."""
    if not command.runs or (command.quotes and not command.checks):
        return CheckVerdict()
    said = _own_lines(command, checkers.said_in(output))
    passes = [one for one in said if not one.failed]
    may_have_failed = not exited_well or command.hides_status
    faults = [one for one in said if one.failed and one.checker]
    if command.quotes and not may_have_failed:
        faults = []
    if not faults and not passes and may_have_failed and not command.quotes:
        faults = list(said)  # only complaints that any program may print
    telling = most_telling(faults or passes)
    return CheckVerdict(tuple(one.text for one in telling), bool(faults), telling[-1].checker if telling else None)


def would_show_a_fault(command: ParsedCommand, output: str) -> bool:
    """Whether an output without a verdict means that the checks passed."""
    if not command.hides_status:
        return True
    for position, scope in command.checks.items():
        program = command.programs[position]
        later = command.programs[position + 1 :]
        if program.output_file:
            filters = [one for one in later if program.output_file in one.operands]
        else:
            filters = list(takewhile(lambda one: one.before == "|", later))
        if (program.output_file and not filters) or program.after == "&" or not all(map(_lets_faults_by, filters)):
            return False
        is_silent_on_success = not scope.checker.is_a_test or any(one.name in SEARCHES for one in filters)
        is_cut_short = any(one.name == "head" and _may_have_cut(one, output) for one in filters)
        if not is_silent_on_success or is_cut_short:
            return False
    return True


def scopes_echoed(output: str, folder: str, checkers: Checkers) -> list[CheckScope]:
    """npm and its like print each script before they run it."""
    programs = (program for text in _SCRIPT_ECHO.findall(output) for program in programs_in(text))
    return [scope._replace(folder=folder) for program in programs if (scope := _scope(program, checkers))]


def main_program(command: ParsedCommand) -> Program | None:
    """The one that the command is run for."""
    if command.runs:
        return command.programs[command.runs[-1]]
    sources = [one for one in command.programs if one.before != "|" and one.name not in SAYS_NOTHING]
    return next((one for one in reversed(sources) if one.name not in LOOKS), sources[-1] if sources else None)


def _scope(program: Program, checkers: Checkers) -> CheckScope | None:
    known = checkers.recognise(program.text) if _ASKS_ONLY.isdisjoint(program.words) else None
    if known is None:
        return None
    words = (word.removeprefix("./").rstrip("/") for word in known.arguments.split())
    targets = frozenset(word for word in words if not word.startswith("-") and not word.isdigit())
    return CheckScope(known.checker, known.task, program.folder, targets - {"", ".", "...", "run", "check"})


def _is_plain(program: Program) -> bool:
    return program.name in LOOKS or program.name in SAYS_NOTHING or program.name in _CHORES


def _shows_text(program: Program) -> bool:
    if program.edits_in_place:
        return False
    return program.name in SHOWS_TEXT or bool(_SHOWS_TEXT_WITH.match(program.text[:400]))


def _may_have_cut(head: Program, output: str) -> bool:
    """Logs drop the blank lines at an output's end."""
    count = _NUMBER.search(head.text)
    kept = int(count[0]) if count else _LINES_OF_A_PLAIN_HEAD
    shown = len(output.strip().split("\n")) if output.strip() not in ("", "(no output)") else 0
    return shown > 0 and shown >= min(kept - 1, _LINES_OF_A_QUIET_RUN)


def _lets_faults_by(program: Program) -> bool:
    if program.name not in SEARCHES:
        return program.name in ("tail", "head", "tee", "cat")
    return "-v" in program.words or ("-c" not in program.words and bool(_SEEKS_FAULTS.search(program.text)))


def _own_lines(command: ParsedCommand, said: Sequence[VerdictLine]) -> Sequence[VerdictLine]:
    """Without what was echoed, and without the failures of an old text or of a run that was then repeated."""
    echoes = (one for one in command.programs if one.name == "echo" and one.before not in ("||", "&&"))
    echoed = {" ".join(one.operands) for one in echoes}
    said = [one for one in said if one.text not in echoed]
    if command.quotes and not any(scope.checker.is_a_test or scope.task for scope in command.checks.values()):
        said = [one for one in said if not (one.checker and one.checker.is_a_test)]  # a compiler runs no tests
    is_repeated = len(set(command.checks.values())) < len(command.checks)
    ends_with_its_own = is_repeated or (command.quotes and command.quotes[-1] < command.runs[0])
    starts_with_its_own = command.quotes and command.quotes[0] > command.runs[-1]
    if said and ends_with_its_own and not said[-1].failed:
        return said[-1:]
    if said and starts_with_its_own and not said[0].failed and len(command.runs) == 1:
        return said[:1]
    return said
