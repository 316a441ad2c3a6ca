"""Decides which lines of a section of output belong to which of the checks that printed into it."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from pi_lsp.activity.checks.checkers import Checkers, VerdictLine
from pi_lsp.activity.checks.known_checkers import Checker
from pi_lsp.activity.checks.old_text import OldText
from pi_lsp.activity.checks.scopes import Scope, place_of, scope_of
from pi_lsp.activity.goals import goal_of
from pi_lsp.activity.shell.commands import Command
from pi_lsp.activity.shell.endings import Ending
from pi_lsp.base.patterns import lazy_regex

RUN_HOOKS = ("commit", "push")
"""These commands of git may run checks."""
_KEEP_THE_END = ("tail", "tee", "cat")
_LEFT_NO_SUMMARY = lazy_regex(r"not found|No module named|no tests ran|while loading conftest|Killed|Terminated")
_WORD = lazy_regex(r"[\w:-]++")


class Run(NamedTuple):
    """A command that is a check. `checker` is None for a program that may only turn out to be one by its output."""

    ending: Ending
    position: int
    """This is its place among the section's endings."""
    checker: Checker | None
    scope: Scope

    @property
    def runs_others(self) -> bool:
        return self.checker is None or self.checker.runs_others

    @property
    def is_a_test(self) -> bool:
        return self.checker is not None and self.checker.is_a_test


class Section(NamedTuple):
    """A part of a call's output, with the commands that printed it."""

    endings: Sequence[Ending]
    output: str
    printers: Mapping[int, OldText]
    """The commands at these positions print text that was there before."""
    is_shared: bool
    """Other calls of a script printed into it too."""

    @property
    def has_other_text(self) -> bool:
        return bool(self.printers) or self.is_shared


def runs_among(endings: Sequence[Ending], cwd: str, checkers: Checkers) -> Iterator[Run]:
    """Yield the known checks or, if there are none, the last program that may be one."""
    scopes = ((position, scope_of(ending.command, cwd, checkers)) for position, ending in enumerate(endings))
    known = [Run(endings[position], position, *found) for position, found in scopes if found]
    others = [position for position, ending in enumerate(endings) if may_be_a_check(ending.command)]
    yield from known
    is_one_of_several = len(others) > 1 and endings[others[-1]].command.git_verb and endings[others[-1]].is_suspect
    if others and not known and not is_one_of_several:
        ending = endings[others[-1]]
        folder = place_of(ending.command.folder, cwd)
        yield Run(ending, others[-1], None, Scope(goal_of(ending.command), "", folder, (folder,)))


def may_be_a_check(command: Command) -> bool:
    if command.git_verb in RUN_HOOKS:
        return True
    return not (command.is_a_utility or command.is_a_probe or command.has_inline_code)


def lines_by_run(section: Section, runs: list[Run], checkers: Checkers) -> list[list[VerdictLine]]:
    """Give each tool its own lines. Those of other tools are a task runner's.

    Errors that nobody claims go to the first run without a verdict, unless a run that failed explains them.
    """
    runners = [run for run in runs if run.runs_others]
    found: dict[Run, list[VerdictLine]] = {run: [] for run in runs}
    rest = []
    for line in _without_stale_lines(_verdict_lines(section.output, runs, checkers), section, runs):
        owners = [run for run in runs if line.checker and run.checker is line.checker]
        if runners and line.checker and (line.has_prefix or not owners):
            owners = _likeliest_runners(line.text, line.checker, runners)
        for owner in owners:
            found[owner].append(line)
        if not owners and line.failed:
            rest.append(line)
    _share_out(found)
    silent = [run for run in runs if not found[run] and not run.ending.succeeded]
    if silent and not any(line.failed for lines in found.values() for line in lines):
        found[silent[0]] = rest
    return list(found.values())


def lines_beside_old_text(section: Section, run: Run, runs: list[Run], lines: list[VerdictLine]) -> list[VerdictLine]:
    """Keep those of the run's lines that are surely its own. Beside a log that may be none."""
    if not section.printers:
        return lines
    ends = [position + 1 for position, line in enumerate(lines) if line.is_a_summary]
    if ends and _shows_one_summary(run, section.output) and sum(one.checker is run.checker for one in runs) == 1:
        if run.position < min(section.printers):
            return lines[: ends[0]]
        if run.position > max(section.printers):
            return lines[[0, *ends][-2] :]
    logs = [position for position, kind in section.printers.items() if kind is OldText.LOG]
    return lines if not logs or _any_failure_is_its_own(section, run, logs) else []


def _shows_one_summary(run: Run, output: str) -> bool:
    pipeline = (run.ending.command, *run.ending.filters)
    keeps_the_end = all(one.name in _KEEP_THE_END for one in run.ending.filters) and not pipeline[-1].output_file
    has_run = not run.ending.command.may_not_run and run.ending.after != "&" and not _LEFT_NO_SUMMARY.search(output)
    return bool(run.checker and run.checker.sums_up) and keeps_the_end and has_run and "-qq" not in pipeline[0].words


def _any_failure_is_its_own(section: Section, run: Run, logs: list[int]) -> bool:
    """Check whether it failed the call, or the logs are printed only if it fails."""
    ending = run.ending
    if ending.filters or ending.succeeded is not None:
        return ending.succeeded is False
    if ending.after == "||" and logs == [run.position + 1]:
        return True
    suspects = {at for at, one in enumerate(section.endings) if one.is_suspect and not one.command.cannot_fail}
    return suspects.difference(logs) == {run.position}


def _verdict_lines(output: str, runs: list[Run], checkers: Checkers) -> list[VerdictLine]:
    """If each tool shows that it passed, what other tools might print is not looked for."""
    tools = [run.checker for run in runs if run.checker and not run.runs_others]
    own = checkers.own_lines(output, tools) if len(tools) == len(runs) else None
    if own is not None and not any(line.failed for line in own):
        passed = {line.checker for line in own}
        if all(run.ending.succeeded or run.checker in passed for run in runs):
            return own
    return checkers.verdict_lines(output, tools)


def _without_stale_lines(lines: list[VerdictLine], section: Section, runs: list[Run]) -> list[VerdictLine]:
    """Drop what no run here can have printed, and the failures of a run that was then repeated."""
    if section.has_other_text:
        may_run_tests = any(run.runs_others or run.is_a_test for run in runs)
        lines = [one for one in lines if one.checker and (may_run_tests or not one.checker.is_a_test)]
    if any(ending.command.lists_files for ending in section.endings):
        lines = [one for one in lines if not one.is_only_a_file_name]
    is_repeated = len(runs) > 1 and len({run.scope for run in runs}) == 1
    return lines[-1:] if lines and is_repeated and not lines[-1].failed else lines


def _likeliest_runners(text: str, checker: Checker, runners: list[Run]) -> list[Run]:
    """Choose the task runners whose task the line names, or else those of its checker's kind."""
    if checker.runs_others and not checker.is_a_test:
        words = set(_WORD.findall(text))
        return [run for run in runners if run.scope.task in words] or runners
    return [run for run in runners if run.is_a_test == checker.is_a_test] or runners


def _share_out(found: dict[Run, list[VerdictLine]]) -> None:
    """If one tool ran several times and printed as many summaries, give each run its own."""
    for checker in {run.checker for run in found}:
        sharing = [run for run in found if run.checker is checker]
        lines = found[sharing[0]]
        ends = [position + 1 for position, line in enumerate(lines) if line.is_a_summary]
        if len(sharing) == len(ends) > 1 and lines == found[sharing[-1]]:
            for run, start, end in zip(sharing, [0, *ends], ends, strict=False):
                found[run] = lines[start:end]
