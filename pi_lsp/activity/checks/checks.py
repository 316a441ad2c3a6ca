"""Finds the checks among a call's commands, and reads the result of each."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate, groupby
from typing import NamedTuple

from pi_lsp.activity.checks.checkers import Checkers, VerdictLine, lines_to_quote
from pi_lsp.activity.checks.filters import can_trust_a_pass, is_silent_pass
from pi_lsp.activity.checks.old_text import old_text_of
from pi_lsp.activity.checks.parts import Parts, parts_in
from pi_lsp.activity.checks.scopes import Scope, scope_of
from pi_lsp.activity.checks.sections import (
    RUN_HOOKS,
    Run,
    Section,
    lines_beside_old_text,
    lines_by_run,
    may_be_a_check,
    runs_among,
)
from pi_lsp.activity.shell.commands import Command
from pi_lsp.activity.shell.endings import Endings
from pi_lsp.activity.shell.following import commands_in
from pi_lsp.base.patterns import lazy_regex

_SCRIPT_ECHO = lazy_regex(r"(?m)^(?:\[[\w:-]++\] )?[>$] ([^\n]{1,400})$")
_SUBTASK = lazy_regex(r"(?m)^\[([a-z][\w-]*+(?>(?::[\w-]++)+))\] ")
_RAN_NO_TESTS = lazy_regex(
    r"no tests (?:ran|to run)|test result: ok\. 0 passed|(?m:^[= ]*+\d++ (?:skipped|deselected) in )"
)
_STOPS_EARLY = frozenset({"-x", "--exitfirst", "--bail", "-failfast"})
_MOST_ECHOES = 20


class Check(NamedTuple):
    """One run of tests, a build or a linter."""

    command: str
    scope: Scope
    is_a_test: bool
    passed: bool | None
    """This is None if the log does not show the result."""
    lines: tuple[str, ...] = ()
    """These lines of the output report the result, exactly as printed."""
    parts: Parts = Parts()
    includes: tuple[Scope, ...] = ()
    """A task runner or a script was seen to run these."""


def may_run_checks(commands: Sequence[Command], checkers: Checkers) -> bool:
    """Check whether the output is worth reading for results. Any program that we do not know may run a check."""
    return any(one.before != "|" and (may_be_a_check(one) or scope_of(one, "/", checkers)) for one in commands)


def checks_of(
    ended: Endings, cwd: str, checkers: Checkers, sharing: Sequence[Command] | None = None
) -> dict[Command, Check]:
    """Return the checks that ran. If the output is a script's, `sharing` has the commands of its other calls."""
    checks: dict[Command, Check] = {}
    printed = zip(ended.endings, old_text_of(ended.endings), strict=True)
    for number, in_section in groupby(printed, key=lambda pair: pair[0].section):
        endings, old_texts = zip(*in_section, strict=True)
        if runs := list(runs_among(endings, cwd, checkers)):
            printers = {at: kind for at, kind in enumerate(old_texts) if kind}
            section = Section(endings, ended.sections[number], printers, is_shared=bool(sharing))
            checks |= _Results(section, runs, checkers).checks(has_whole_output=sharing is None)
    return checks


def verdict_of(checks: Iterable[Check]) -> tuple[str, ...]:
    """Return the lines that report the result of a call's checks: those of the last that failed, or of the last."""
    quoted = [check for check in checks if check.lines]
    failed = [check for check in quoted if check.passed is False]
    return (failed or quoted)[-1].lines if quoted else ()


class _Results:
    """The results of the checks in one section."""

    def __init__(self, section: Section, runs: list[Run], checkers: Checkers) -> None:
        self._section = section
        self._checkers = checkers
        self._possible_lines = dict(zip(runs, lines_by_run(section, runs, checkers), strict=True))
        self._lines = {run: lines_beside_old_text(section, run, runs, self._possible_lines[run]) for run in runs}
        self._chains = [0, *accumulate(not ending.stops_on_failure for ending in section.endings)]
        """Commands that `&&` or `set -e` joins have the same number here."""

    def checks(self, *, has_whole_output: bool) -> Iterator[tuple[Command, Check]]:
        failed: list[Run] = []
        for run, lines in self._lines.items():
            if any(self._was_skipped(run, earlier) for earlier in failed):
                continue
            passed, evidence = self._result(run, lines)
            if passed is None and has_whole_output and not failed:
                passed = self._result_without_verdict(run)
            if passed is False:
                failed.append(run)
            if run.checker or self._turns_out_to_be_a_check(run, evidence):
                yield run.ending.command, self._check(run, passed, evidence)

    def _result(self, run: Run, lines: list[VerdictLine]) -> tuple[bool | None, list[VerdictLine]]:
        """Return the result and the lines that show it. Any failure wins, since later packages may pass."""
        succeeded = run.ending.succeeded
        passes = [line for line in lines if not line.failed]
        if run.is_a_test and not lines and _RAN_NO_TESTS.search(self._section.output):
            return None, []
        if self._let_another_run(run) or (succeeded and self._section.has_other_text):
            return True, passes
        may_be_logged = passes or succeeded  # passing runs log errors too
        failures = [line for line in lines if line.failed and (line.checker or not may_be_logged)]
        if failures or succeeded is False:
            return False, failures
        if passes and run.ending.is_suspect and not run.ending.filters and self._is_last_suspect(run):
            return False, []  # such as a run whose tests pass, but cover too little
        if succeeded or (passes and can_trust_a_pass(run.ending.filters, passes, self._section.output)):
            return True, passes
        return None, passes

    def _result_without_verdict(self, run: Run) -> bool | None:
        output = self._section.output
        if run.checker is None or (run.is_a_test and _RAN_NO_TESTS.search(output)):
            return None
        if run.ending.is_suspect and not run.ending.filters:
            return False if output.strip() and self._is_last_suspect(next(reversed(self._lines))) else None
        if any(line.failed for line in self._possible_lines[run]):
            return None
        later = [ending.command for ending in self._section.endings[run.position + 1 :]]
        return True if is_silent_pass(run.ending, run.checker, later, output) else None

    def _needs(self, later: Run, earlier: Run) -> bool:
        """Check whether the later run could only start if the earlier one passed. Formatters exit with 0 anyway."""
        is_chained = (
            later.position > earlier.position and self._chains[later.position] == self._chains[earlier.position]
        )
        return is_chained and not earlier.ending.filters and not (earlier.checker and earlier.checker.is_a_formatter)

    def _has_own_lines(self, run: Run, other: Run) -> bool:
        return any(line.checker for line in self._lines[run]) and self._lines[run] != self._lines[other]

    def _let_another_run(self, run: Run) -> bool:
        return any(self._needs(later, run) and self._has_own_lines(later, run) for later in self._lines)

    def _was_skipped(self, run: Run, failed: Run) -> bool:
        return self._needs(run, failed) and not self._has_own_lines(run, failed) and not run.ending.succeeded

    def _is_last_suspect(self, run: Run) -> bool:
        """Check that neither a later command nor a complaint suggests that another command failed the call."""
        endings = self._section.endings
        if any(ending.is_suspect and not ending.command.cannot_fail for ending in endings[run.position + 1 :]):
            return False
        utilities = (one.command for one in endings if one.is_suspect and one.command.is_a_utility)
        return not any(command.complains_in(self._section.output) for command in utilities)

    def _turns_out_to_be_a_check(self, run: Run, evidence: list[VerdictLine]) -> bool:
        if self._section.has_other_text and not run.ending.is_suspect:
            return False
        if run.ending.command.git_verb:  # its hooks ran some
            return any(line.checker for line in evidence)
        reports = [line for line in evidence if line.checker and not line.checker.runs_others]
        return any(line.is_a_summary or not run.ending.succeeded for line in reports)

    def _check(self, run: Run, passed: bool | None, evidence: list[VerdictLine]) -> Check:
        command = run.ending.command
        tools = [line.checker for line in evidence if line.checker]
        passes = [line for line in self._lines[run] if not line.failed]
        is_whole = not (run.ending.filters or command.output_file or run.scope.is_strict) and _STOPS_EARLY.isdisjoint(
            command.words
        )
        includes = self._included(run, {tool.name for tool in tools if not tool.runs_others}) if run.runs_others else ()
        return Check(
            command=f"git {command.git_verb}" if command.git_verb in RUN_HOOKS else command.typed,
            scope=run.scope,
            is_a_test=run.is_a_test if run.checker else any(tool.is_a_test for tool in tools),
            passed=passed,
            lines=tuple(line.text for line in lines_to_quote(evidence)),
            parts=parts_in([*evidence, *passes], run.scope.folder, is_whole=is_whole),
            includes=tuple(sorted(set(includes))),
        )

    def _included(self, run: Run, tools: set[str]) -> Iterator[Scope]:
        """Runners show what they run: npm prints each script, and mise puts a task's name before its lines."""
        is_alone = sum(other.runs_others for other in self._lines) == 1
        output = self._section.output if is_alone else ""
        echoes = _SCRIPT_ECHO.findall(output)
        if run.ending.command.name in ("make", "just"):  # they print commands with no mark before them
            echoes += filter(self._checkers.recognise, output.split("\n", _MOST_ECHOES)[:_MOST_ECHOES])
        commands = (command for text in echoes[:_MOST_ECHOES] for command in commands_in(text))
        echoed = [found[1] for command in commands if (found := scope_of(command, run.scope.folder, self._checkers))]
        yield from echoed
        yield from (run.scope._replace(tool=tool, task="") for tool in tools.difference(one.tool for one in echoed))
        yield from (run.scope._replace(task=task) for task in _SUBTASK.findall(output))
