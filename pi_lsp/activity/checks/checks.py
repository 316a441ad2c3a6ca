"""Finds the checks among a call's commands, and reads the result of each."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from pi_lsp.activity.checks.checkers import Checkers, VerdictLine, lines_to_quote
from pi_lsp.activity.checks.known_checkers import Checker
from pi_lsp.activity.checks.parts import Parts, parts_in
from pi_lsp.activity.checks.scopes import Scope, place_of, scope_of
from pi_lsp.activity.checks.silence import is_silent_pass
from pi_lsp.activity.goals import goal_of
from pi_lsp.activity.shell.commands import Command
from pi_lsp.activity.shell.endings import Ending, Endings
from pi_lsp.activity.shell.following import commands_in
from pi_lsp.base.patterns import lazy_regex

_SCRIPT_ECHO = lazy_regex(r"(?m)^(?:\[[\w:-]++\] )?[>$] ([^\n]{1,400})$")
_SUBTASK = lazy_regex(r"(?m)^\[([a-z][\w-]*+(?>(?::[\w-]++)+))\] ")
_RUN_HOOKS = ("commit", "push")
_WORD = lazy_regex(r"[\w:-]++")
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


class _Run(NamedTuple):
    """A command that is a check. `checker` is None for a program that may only turn out to be one by its output."""

    ending: Ending
    checker: Checker | None
    scope: Scope

    @property
    def runs_others(self) -> bool:
        return self.checker is None or self.checker.runs_others


def may_run_checks(commands: Sequence[Command], checkers: Checkers) -> bool:
    """Check whether the output is worth reading for results. Any program that we do not know may run a check."""
    return any(one.before != "|" and (_may_be_a_check(one) or scope_of(one, "/", checkers)) for one in commands)


def checks_of(
    ended: Endings, cwd: str, checkers: Checkers, sharing: Sequence[Command] | None = None
) -> dict[Command, Check]:
    """Return the checks that ran. If the output is a script's, `sharing` has the commands of its other calls."""
    checks: dict[Command, Check] = {}
    written = {file for one in ended.endings for command in (one.command, *one.filters) for file in command.outputs}
    for number, in_section in groupby(ended.endings, key=lambda ending: ending.section):
        endings = list(in_section)
        if runs := list(_runs(endings, cwd, checkers)):
            section = _Section(endings, runs, ended.sections[number], written, checkers, sharing)
            checks |= section.checks()
    return checks


def _runs(endings: Sequence[Ending], cwd: str, checkers: Checkers) -> Iterator[_Run]:
    known = [_Run(ending, *found) for ending in endings if (found := scope_of(ending.command, cwd, checkers))]
    yield from known
    if not known and (others := [ending for ending in endings if _may_be_a_check(ending.command)]):
        command = others[-1].command
        folder = place_of(command.folder, cwd)
        yield _Run(others[-1], None, Scope(goal_of(command), "", folder, (folder,)))


def _may_be_a_check(command: Command) -> bool:
    if command.git_verb in _RUN_HOOKS:
        return True
    return not (command.is_a_utility or command.is_a_probe or command.has_inline_code)


def _likeliest_sources(line: VerdictLine, runners: list[_Run]) -> list[_Run]:
    """Of several task runners, choose those whose task the line names, or else those of its checker's kind."""
    words = set(_WORD.findall(line.text))
    checker = line.checker
    if checker is None or (checker.runs_others and not checker.is_a_test):
        return [run for run in runners if run.scope.task in words] or runners
    return [run for run in runners if run.checker and run.checker.is_a_test == checker.is_a_test] or runners


def _turns_out_to_be_a_check(run: _Run, lines: list[VerdictLine]) -> bool:
    if run.ending.command.git_verb:  # its hooks ran some
        return any(line.checker for line in lines)
    reports = [line for line in lines if line.checker and not line.checker.runs_others]
    return any(line.is_a_summary or not run.ending.succeeded for line in reports)


class _Section:
    """The checks whose output is in one section, and the lines that belong to each."""

    def __init__(
        self,
        endings: list[Ending],
        runs: list[_Run],
        output: str,
        written: set[str],
        checkers: Checkers,
        sharing: Sequence[Command] | None,
    ) -> None:
        self._endings = endings
        self._runs = runs
        self._output = output
        self._checkers = checkers
        self._printers = [
            position
            for position, (command, *_) in enumerate(endings)
            if (command.shows_old_text or command.has_inline_code)
            and not (command.output_file or command.is_captured)
            and written.isdisjoint(command.operands)
        ]
        """These commands print text that may be from an earlier run."""
        self._has_whole_output = sharing is None
        self._has_other_text = bool(self._printers or sharing)
        self._lines = self._without_stale_lines(self._verdict_lines())

    def checks(self) -> Iterator[tuple[Command, Check]]:
        if self._has_other_text and self._runs[0].checker is None and not self._runs[0].ending.is_suspect:
            return
        lines_by_run = self._lines_by_run()
        has_failed = False
        for position, (run, lines) in enumerate(zip(self._runs, lines_by_run, strict=True)):
            later_output = zip(self._runs[position + 1 :], lines_by_run[position + 1 :], strict=True)
            let_others_run = any(self._depends_on(other, run) and own and own != lines for other, own in later_output)
            if has_failed and self._was_skipped(position, lines_by_run):
                continue
            passes = [line for line in lines if not line.failed]
            passed, lines = self._result(run, lines, let_others_run=let_others_run)
            if passed is None and self._has_whole_output and not has_failed:
                passed = self._result_without_verdict(run)
            has_failed |= passed is False
            if run.checker or _turns_out_to_be_a_check(run, lines):
                yield run.ending.command, self._check(run, passed, lines, passes)

    def _verdict_lines(self) -> list[VerdictLine]:
        """If each tool shows that it passed, what other tools might print is not looked for."""
        direct = [run.checker for run in self._runs if run.checker and not run.runs_others]
        own = self._checkers.own_lines(self._output, direct) if len(direct) == len(self._runs) else None
        if own is not None and not any(line.failed for line in own):
            passed = {line.checker for line in own}
            if all(run.ending.succeeded or run.checker in passed for run in self._runs):
                return own
        return self._checkers.verdict_lines(self._output, direct)

    def _without_stale_lines(self, lines: list[VerdictLine]) -> list[VerdictLine]:
        """Drop failures that come from old text, or from a run that was then repeated."""
        first, last = (self._endings.index(run.ending) for run in (self._runs[0], self._runs[-1]))
        is_repeated = len(self._runs) > 1 and len({run.scope for run in self._runs}) == 1
        if self._has_other_text:
            may_run_tests = any(run.runs_others or (run.checker and run.checker.is_a_test) for run in self._runs)
            lines = [one for one in lines if one.checker and (may_run_tests or not one.checker.is_a_test)]
        if any(ending.command.lists_files for ending in self._endings):
            lines = [one for one in lines if not (one.checker and one.checker.is_a_formatter and " " not in one.text)]
        ends_with_own_output = is_repeated or (self._printers and self._printers[-1] < first and first == last)
        if lines and ends_with_own_output and not lines[-1].failed:
            return lines[-1:]
        if lines and self._printers and self._printers[0] > last == first and not lines[0].failed:
            return lines[:1]
        return lines

    def _lines_by_run(self) -> list[list[VerdictLine]]:
        """Give each tool its own lines. The rest are a task runner's, or else the first run's that has no verdict."""
        runners = [position for position, run in enumerate(self._runs) if run.runs_others]
        found: list[list[VerdictLine]] = [[] for _ in self._runs]
        rest = []
        for line in self._lines:
            owners = [at for at, run in enumerate(self._runs) if line.checker and run.checker is line.checker]
            if not owners or (line.has_prefix and runners):
                rest.append(line)
                continue
            for owner in owners:
                found[owner].append(line)
        self._share_out(found)
        silent = [at for at, run in enumerate(self._runs) if not found[at] and not run.ending.succeeded]
        candidates = [self._runs[position] for position in runners]
        for position in runners:
            found[position] += (line for line in rest if self._runs[position] in _likeliest_sources(line, candidates))
        if silent and not runners:
            found[silent[0]] = [line for line in rest if line.failed]
        return found

    def _share_out(self, found: list[list[VerdictLine]]) -> None:
        """If one tool ran several times and printed as many summaries, give each run its own."""
        for lines in list(found):
            sharing = [position for position, other in enumerate(found) if other == lines]
            ends = [position + 1 for position, line in enumerate(lines) if line.is_a_summary]
            if len(sharing) == len(ends) > 1:
                for position, start, end in zip(sharing, [0, *ends], ends, strict=False):
                    found[position] = lines[start:end]

    def _depends_on(self, later: _Run, earlier: _Run) -> bool:
        """Check whether the later run could only start if the earlier one exited with 0."""
        between = self._endings[self._endings.index(earlier.ending) : self._endings.index(later.ending)]
        return not earlier.ending.filters and all(ending.after == "&&" for ending in between)

    def _was_skipped(self, position: int, lines_by_run: list[list[VerdictLine]]) -> bool:
        run, lines = self._runs[position], lines_by_run[position]
        earlier = zip(self._runs[:position], lines_by_run, strict=False)
        is_blocked = any(self._depends_on(run, other) and lines in ([], own) for other, own in earlier)
        return is_blocked and not run.ending.succeeded

    def _result(
        self, run: _Run, lines: list[VerdictLine], *, let_others_run: bool
    ) -> tuple[bool | None, list[VerdictLine]]:
        """Any failure wins, since a run of several packages may end with a pass."""
        passes = [line for line in lines if not line.failed]
        failures = [line for line in lines if line.failed and (line.checker or not passes)]
        ignores_status = run.checker is not None and run.checker.is_a_formatter
        if (let_others_run and not ignores_status) or (run.ending.succeeded and self._has_other_text):
            return True, passes
        if run.ending.succeeded:
            failures = [line for line in failures if line.checker]  # passing runs log errors too
        if failures or run.ending.succeeded is False:
            return False, failures
        if run.ending.succeeded or (passes and not run.ending.is_suspect and not self._may_be_cut(run)):
            return True, passes
        if passes and not run.ending.filters and self._is_last_suspect(run):
            return False, []  # such as a run whose tests pass, but cover too little
        return (True if passes and not self._may_be_cut(run) else None), passes

    def _result_without_verdict(self, run: _Run) -> bool | None:
        if run.checker is None:
            return None
        if run.ending.is_suspect and not run.ending.filters:
            return False if self._output.strip() and self._is_last_suspect(self._runs[-1]) else None
        later = [ending.command for ending in self._endings[self._endings.index(run.ending) + 1 :]]
        return True if is_silent_pass(run.ending, run.checker, later, self._output) else None

    def _is_last_suspect(self, run: _Run) -> bool:
        """Check that the call failed, and that neither a later command nor a complaint says that another one did."""
        later = self._endings[self._endings.index(run.ending) + 1 :]
        if any(ending.is_suspect and not ending.command.cannot_fail for ending in later):
            return False
        others = (one.command for one in self._endings if one.is_suspect and one.command.is_a_utility)
        return not any(command.complains_in(self._output) for command in others)

    def _may_be_cut(self, run: _Run) -> bool:
        """A runner that reports on each package may have failed after the lines that `head` kept."""
        reports_in_parts = run.checker is not None and run.checker.takes_go_packages
        return reports_in_parts and any(one.may_have_cut(self._output) for one in run.ending.filters)

    def _check(self, run: _Run, passed: bool | None, lines: list[VerdictLine], passes: list[VerdictLine]) -> Check:
        """`lines` show the result. `passes` report on the parts that passed, even if others failed."""
        tools = [line.checker for line in lines if line.checker]
        is_a_test = run.checker.is_a_test if run.checker else any(tool.is_a_test for tool in tools)
        is_whole = not run.ending.filters and not run.ending.command.output_file
        parts = parts_in([*lines, *passes], run.scope.folder, is_whole=is_whole)
        quoted = tuple(line.text for line in lines_to_quote(lines))
        includes = tuple(sorted(set(self._included(run, tools)))) if run.runs_others else ()
        command = run.ending.command
        name = f"git {command.git_verb}" if command.git_verb in _RUN_HOOKS else command.typed
        return Check(name, run.scope, is_a_test, passed, quoted, parts, includes)

    def _included(self, run: _Run, tools: list[Checker]) -> Iterator[Scope]:
        """Runners show what they run: npm prints each script, and mise puts a task's name before its lines."""
        is_alone = sum(other.runs_others for other in self._runs) == 1
        echoes = _SCRIPT_ECHO.findall(self._output)[:_MOST_ECHOES] if is_alone else []
        found = (scope_of(one, run.scope.folder, self._checkers) for text in echoes for one in commands_in(text))
        echoed = [scope for _, scope in filter(None, found)]
        yield from echoed
        by_their_lines = {tool.name for tool in tools if not tool.runs_others}.difference(one.tool for one in echoed)
        yield from (run.scope._replace(tool=name, task="") for name in by_their_lines)
        yield from (run.scope._replace(task=task) for task in _SUBTASK.findall(self._output) if is_alone)
