"""Describes why a call failed: whether that matters, and what would overcome it."""

from collections.abc import Mapping, Sequence
from enum import StrEnum
from typing import NamedTuple

from pi_lsp.activity.checks.checkers import error_lines
from pi_lsp.activity.checks.checks import Check
from pi_lsp.activity.checks.scopes import ANY_TEST
from pi_lsp.activity.goals import (
    STASH,
    UNSTASH,
    change_of,
    exact_goal_of,
    goal_of,
    is_work,
    other_way_to,
    text_goals,
)
from pi_lsp.activity.shell.commands import SEARCHES, Command
from pi_lsp.activity.shell.endings import Ending, Endings
from pi_lsp.activity.shell.writes import writes_of
from pi_lsp.base.paths import file_name, is_temporary, resolve_path
from pi_lsp.base.patterns import lazy_regex
from pi_lsp.session import Call
from pi_lsp.session.message import Effect

# Logs record all of these as plain errors, so only their wording tells them apart.
_STOPPED = lazy_regex(
    r"(?i)(?:Error: )?(?:(?:Command|Script|Tool execution|(?:Th(?:e|is) )?(?:operation|request))(?: was)? )?"
    r"(?:aborted|cancell?ed)(?: by (?:the )?user)?\.?$|Skipped due to (?:a )?(?:queued|pending) "
)
_DECLINED = lazy_regex(
    r"(?i)(?:<tool_use_error>)?(?:Cancell?ed: |Sibling tool call|Blocked\b|write_stdin failed|Permission (?:for|to) "
    r"|The user doesn't want|(?:Tool (?:call|execution) (?:was )?)?(?:blocked|denied|declined|rejected) by"
    r"|(?:exec |patch )?(?:command )?rejected by user|exec_command failed .*\bRejected\(.*(?:policy|by user))"
)
_BY_THE_USER = lazy_regex(
    r"(?i)(?:<tool_use_error>)?(?:Cancell?ed: |Sibling tool call|The user doesn't want|.{0,300}\bby (?:the )?user\b)"
)
_NO_SUCH_FILE = lazy_regex(r"(?i)no such file|(?:file|path) (?:does not exist|not found)|ENOENT")
_MISTYPED = lazy_regex(
    r"(?im)^(?:usage:|flag provided but not defined|.*exec format error$"
    r"|(?:\S++ ){0,3}(?:unknown|unrecognized|invalid|unexpected) (?:flag|option|arguments?|command|JSON field)\b"
    r"|failed to parse function arguments|<tool_use_error>InputValidationError|Validation failed for tool "
    # No such test
    r"|ERROR: (?:file or directory )?not found: |(?:Error: )?No test(?:s| files?) found|[= ]*+\d++ deselected in "
    r"|The following filters did not match any test"
    # No such task
    r"|npm (?:error|ERR!) Missing script|\W*+ERR_PNPM_\w*NO_SCRIPT|\S++ \*\*\* No rule to make target [`']\w++'\."
    r"|error:? (?:Command \S++ not found|Script not found|Justfile does not contain)|mise ERROR no task"
    # No such path
    r"|named files must be |no Go files in |(?:stat|pattern) \S+: .*(?:directory not found|no such file)"
    r"|(?:\S++ ){0,3}(?:cd|cp|mv|chmod):.* no such file|\S+: can't open file |\S++ no matches found: )"
)
_NO_SUCH_TARGET = lazy_regex(r"E902 |\S+: (?:error: Cannot|can't) read file|error TS6053")
_RESULT = lazy_regex(r"\.\w++[:(]\d|\b[1-9]\d*+ (?:failed|passed|errors?|issues?)\b")
_NOTHING_TO_DO = lazy_regex(r"nothing to commit|already exists|No changes (?:to make|made)|No local changes to save")
_CRASH = lazy_regex(
    r"(?m)^(?:Traceback \(most recent|panic: |thread .* panicked at|Segmentation fault|\s++at .*:\d++\)?$)"
)
_SCRIPT_GOAL = lazy_regex(r".*\.(?:py|[cm]?[jt]s|rb|sh|php)")
_GIT_REFUSES = lazy_regex(r"(?m)^(?:CONFLICT \(| ! \[(?:remote )?rejected\]).*")
_LONGEST_ERROR = 300
_TAIL_CHARS = 4000


class Cause(StrEnum):
    """What a failure was. The values are published in JSON answers."""

    CHECK = "check"
    WORK = "work"
    """It is a part of the task, such as an edit, a commit or an installation, or a script of the project crashed."""
    UNCLEAR = "unclear"
    """It is a program or tool that may have been tried only to see what it does."""
    PROBE = "probe"
    MISTYPED = "mistyped"
    DELIBERATE = "deliberate"
    NOTHING_TO_DO = "nothing-to-do"
    DECLINED = "declined"
    STOPPED = "stopped"

    @property
    def is_harmless(self) -> bool:
        return self not in (Cause.CHECK, Cause.WORK, Cause.UNCLEAR)


class Failure(NamedTuple):
    """Why a call failed, and what a later call has to do to overcome that."""

    cause: Cause
    line: str = ""
    """This is the line of the output that says so, if one does."""
    goals: tuple[str, ...] = ()
    other_goals: tuple[str, ...] = ()
    """Achieving all of these is as good as achieving all of the `goals`."""


def refusal_in(output: str, *, was_aborted: bool) -> Failure | None:
    """Check whether a call that did not succeed was kept from running, or was stopped."""
    if _DECLINED.match(output[:_TAIL_CHARS]):
        return Failure(Cause.DECLINED)
    return Failure(Cause.STOPPED) if was_aborted or was_stopped(output) else None


def is_the_users_refusal(output: str) -> bool:
    """Tell a person's no, and a call that was dropped with its batch, from a rule that blocks a call."""
    return bool(_DECLINED.match(output[:_TAIL_CHARS]) and _BY_THE_USER.match(output))


def was_stopped(error: str) -> bool:
    return bool(_STOPPED.match(error.rstrip().rpartition("\n")[2]))


def failure_of_tool(call: Call, output: str, cwd: str) -> Failure:
    line = output.strip().partition("\n")[0][:_LONGEST_ERROR]
    if call.effect in (Effect.READS, Effect.NOTHING):
        return Failure(Cause.PROBE, line)
    if call.effect is not Effect.EDITS and not call.edits:
        return Failure(Cause.UNCLEAR, line, (f"call {call.name}",))
    paths = [path for path in dict.fromkeys([call.path, *(edit.path for edit in call.edits)]) if path]
    named = [path for path in paths if file_name(path) in line] or paths  # a patch fails because of one file
    goals = tuple(change_of(resolve_path(path, cwd)) for path in named) or (f"call {call.name}",)
    if _NO_SUCH_FILE.search(line):
        return Failure(Cause.MISTYPED, line)
    if _NOTHING_TO_DO.search(line):
        return Failure(Cause.NOTHING_TO_DO, line)
    return Failure(Cause.WORK if named else Cause.UNCLEAR, line, goals, tuple(text_goals(call.edits)))


def excuse_for(command: Command, check: Check, commands: Sequence[Command], output: str) -> Cause | None:
    """Say why a run of a check tells nothing about the work, if that is so."""
    position = commands.index(command)
    if any(map(_swaps_files, commands[:position])) and any(map(_swaps_files_back, commands[position:])):
        return Cause.DELIBERATE
    has_results = set(check.parts.failed_tests) - {ANY_TEST} or any(map(_RESULT.search, check.lines))
    start = output[:_TAIL_CHARS]
    if not check.passed and (_NO_SUCH_TARGET.match(start) or (not has_results and _MISTYPED.search(start))):
        return Cause.MISTYPED
    return None


def _swaps_files(command: Command) -> bool:
    return (
        goal_of(command) == STASH
        or command.git_verb == "checkout"
        or command.name in ("cp", "mv")
        or command.edits_in_place
    )


def _swaps_files_back(command: Command) -> bool:
    return goal_of(command) == UNSTASH or command.git_verb in ("checkout", "restore") or command.name in ("cp", "mv")


def failure_of_commands(ended: Endings, checks: Mapping[Command, Check], *, exit_ok: bool | None) -> Failure | None:
    """Find what failed apart from the checks: the cause of the call's error, or an error that a pipe or `;` hid."""
    results = {command: check.passed for command, check in checks.items()}
    others = [one for one in ended.endings if results.get(one.command) is None and not one.command.cannot_fail]
    if exit_ok is not False:
        hidden = (_hidden_failure(ending, ended, checks) for ending in others if not ending.succeeded)
        return next(filter(None, hidden), None)
    if any(one.is_suspect and results.get(one.command) is False for one in ended.endings):
        return None
    suspects = [one for one in others if one.is_suspect]
    output = "\n".join(ended.sections[suspects[0].section :] if suspects else ended.sections)[-_TAIL_CHARS:]
    culprits = [one for one in suspects if one.command.complains_in(output)][-1:] or suspects
    last_filters = [command for one in suspects[-1:] for command in one.filters[-1:]]
    is_no_match = any(command.name in SEARCHES for command in last_filters) and not error_lines(output)
    return _failure([] if is_no_match else [one.command for one in culprits], output, _last_line(output))


def _hidden_failure(ending: Ending, ended: Endings, checks: Mapping[Command, Check]) -> Failure | None:
    command, output = ending.command, ended.sections[ending.section][-_TAIL_CHARS:]
    if command.is_a_probe or command.has_inline_code or (command.is_a_utility and not is_work(goal_of(command))):
        return None
    neighbours = [one for one in ended.endings if one.section == ending.section and one is not ending]
    if any(one.command.shows_old_text or one.command.has_inline_code or one.command in checks for one in neighbours):
        return None
    lines = [*(_GIT_REFUSES.findall(output) if command.git_verb else ()), *error_lines(output)]
    if not lines:
        return None
    others = [one.command for one in neighbours if not one.succeeded and not one.command.cannot_fail]
    if command.git_verb and command.git_verb not in lines[-1].lower() and not all(map(_is_work_in_the_project, others)):
        return Failure(Cause.UNCLEAR, lines[-1], (goal_of(command),))  # it may be another command's error
    return _failure([*filter(_is_work_in_the_project, others), command], output, lines[-1])


def _failure(suspects: Sequence[Command], output: str, line: str) -> Failure:
    acting = [command for command in suspects if not _is_a_probe(command)]
    goals = tuple(dict.fromkeys(map(goal_of, acting)))
    work = list(filter(_is_work_in_the_project, acting))
    is_the_last = bool(work) and _is_work_in_the_project(suspects[-1])
    has_complained = (
        bool(work) and _is_work_in_the_project(acting[-1]) and (error_lines(output) or _GIT_REFUSES.search(output))
    )
    has_crashed = any(map(_SCRIPT_GOAL.fullmatch, goals)) and _CRASH.search(output)
    if not acting:
        cause = Cause.PROBE
    elif _NOTHING_TO_DO.search(output):
        cause = Cause.NOTHING_TO_DO
    elif is_the_last or has_complained:
        other_goals = (*map(exact_goal_of, work[:-1]), *other_way_to(work[-1])) if other_way_to(work[-1]) else ()
        return Failure(Cause.WORK, line[:_LONGEST_ERROR], tuple(map(exact_goal_of, work)), other_goals)
    elif has_crashed and not any(is_temporary(word) for command in acting for word in (command.folder, *command.words)):
        cause = Cause.WORK
    else:
        cause = Cause.MISTYPED if _MISTYPED.search(output) else Cause.UNCLEAR
    return Failure(cause, line[:_LONGEST_ERROR], goals)


def _is_a_probe(command: Command) -> bool:
    return command.is_a_probe or (command.has_inline_code and not writes_of(command, "/"))


def _is_work_in_the_project(command: Command) -> bool:
    return is_work(goal_of(command)) and not is_temporary(command.folder)


def _last_line(output: str) -> str:
    lines = error_lines(output) or [one for one in output.split("\n") if one.strip() and not one.startswith("Command ")]
    return lines[-1].strip() if lines else ""
