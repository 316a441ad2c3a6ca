"""Says in a sentence what made a failed call work, in the words of the record."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from pi_lsp.activity.errors.retries import culprit_of, likeness, same_command_in
from pi_lsp.activity.errors.wording import cut_between_words, is_an_obstacle
from pi_lsp.activity.goals import FORMAT, changed_path, goal_of, is_a_change
from pi_lsp.activity.shell.commands import Command
from pi_lsp.activity.step import Step
from pi_lsp.base.long_text import collapse_whitespace
from pi_lsp.base.paths import file_name, relative_path
from pi_lsp.base.patterns import lazy_regex
from pi_lsp.session.message import Effect

_BETWEEN_COMMANDS = lazy_regex(r"(?<!\\)\n| && | \|\| |; ")
_HERE_DOCUMENT = lazy_regex(r"""(?s)(?:"\$\(cat )?<<-? ?['"]?\w++['"]?(?:$|\n.*)""")
_FILE_NAME = lazy_regex(r".*\.\w++|\w++(?<=file)")
_SWITCH = lazy_regex(r"[a-z]{1,15}_[a-z_]{1,20}")
_CLEARS_THE_WAY = ("rm", "kill", "pkill", "mkdir")
_LONGEST_CALL = 160
_FILES_NAMED = 3
_COMMANDS_NAMED = 2
_FAIRLY_CLEAR = 0.5


class Remedy(NamedTuple):
    """What made a call work. `clarity`, from 0 to 1, is how plainly the two calls show it."""

    summary: str
    clarity: float


class Way(NamedTuple):
    """What lies between a failed step and its fix."""

    goals: Sequence[str]
    helpful_steps: Sequence[Step]
    launches: tuple[Step, Step]
    """These calls started the two. They are earlier steps if the results came to a poll."""


def call_in_short(step: Step, error: str) -> str:
    """Quote a call. Of several files or a long row of commands, quote the one that the error is about."""
    if step.call.command:
        return _quoted(step, culprit_of(step, error))
    return f"{step.call.name} {relative_path(_file_of(step, error), step.cwd)}".strip()


def remedy_for(failed: Step, error: str, fixing: Step, way: Way) -> Remedy:
    goals, nearby = way.goals, way.helpful_steps
    switches = ", ".join(f"`{switch}`" for switch in _new_switches(*way.launches))
    how = f" with {switches}" if switches else ""
    if failed.call.effect is Effect.EDITS:
        return _remedy_for_an_edit(file_name(_file_of(failed, error)), fixing, nearby, how)
    culprit = culprit_of(failed, error)
    again = same_command_in(fixing, culprit)
    call = _quoted(fixing, again) if again else call_in_short(fixing, error)
    has_passed = any(check.passed for check in fixing.checks)
    ending = f"`{call}` {'got past it' if fixing.failure else 'passed' if has_passed else 'worked'}{how}"
    clarity = round(likeness(culprit, again), 1) if culprit and again else _FAIRLY_CLEAR
    if not switches and (before := "; ".join(_preparations(failed, error, goals, nearby))):
        return Remedy(f"{before[0].upper()}{before[1:]}; then {ending}", clarity * _FAIRLY_CLEAR)
    if switches or call != call_in_short(failed, error):
        return Remedy(ending, clarity)
    if failed.call.command:
        is_unchanged = set(_pieces(fixing)) <= set(_pieces(failed))
    else:
        is_unchanged = fixing.call.arguments == failed.call.arguments
    return Remedy(f"{ending} {'on a later try' if is_unchanged else 'once the rest of the call was changed'}", 0)


def _remedy_for_an_edit(name: str, fixing: Step, nearby: Sequence[Step], how: str) -> Remedy:
    if fixing.call.effect is Effect.SHELL:
        return Remedy(f"A command changed {name} instead", 0)
    if any(file_name(step.call.path) == name or name in step.call.command for step in nearby if not step.edits):
        return Remedy(f"Read {name}; then {fixing.call.name} worked{how}", 1)
    return Remedy(f"A later {fixing.call.name} of {name} worked{how}", 1 if how else _FAIRLY_CLEAR)


def _file_of(step: Step, error: str) -> str:
    paths = [path for path in (step.call.path, *(edit.path for edit in step.call.edits)) if path]
    return max(paths, key=lambda path: file_name(path) in error, default="")


def _quoted(step: Step, about: Command | None) -> str:
    text = step.call.command.removeprefix(f"cd {step.cwd} && ").removeprefix(f"cd {step.cwd}; ")
    if about and (len(text) > _LONGEST_CALL or "\n" in text):
        text = max(_pieces(step), key=lambda piece: (about.name in piece, sum(word in piece for word in about.words)))
    if len(step.cwd) > 1:
        text = text.replace(f" {step.cwd}/", " ")
    return cut_between_words(collapse_whitespace(_HERE_DOCUMENT.sub("…", text).replace("\\\n", " ")), _LONGEST_CALL)


def _pieces(step: Step) -> list[str]:
    return [
        piece.strip().removeprefix("do ").removeprefix("then ") for piece in _BETWEEN_COMMANDS.split(step.call.command)
    ]


def _new_switches(failed: Step, fixing: Step) -> Iterator[str]:
    """Yield the arguments that turn something on, such as running outside a sandbox, or a read's limit."""
    old, new = failed.call.arguments, fixing.call.arguments
    is_a_read = failed.call.effect is Effect.READS
    if isinstance(old, dict) and isinstance(new, dict) and failed.call.name == fixing.call.name:
        for name, value in new.items():
            if value is True and not old.get(name):
                yield f"{name}: true"
            elif value != old.get(name) and (_SWITCH.fullmatch(str(value)) or (is_a_read and type(value) is int)):
                yield f"{name}: {value}"


def _preparations(failed: Step, error: str, goals: Iterable[str], nearby: Sequence[Step]) -> Iterator[str]:
    if all(command.is_a_probe or command.cannot_fail for command in failed.commands):
        return  # other work went on meanwhile, and has no part in it
    changed = () if is_an_obstacle(error) else (file_name(changed_path(goal)) for goal in goals if is_a_change(goal))
    files = list(filter(_FILE_NAME.fullmatch, dict.fromkeys(changed)))  # a script's other strings are among them
    if files:
        more = f" and {len(files) - _FILES_NAMED} more" if len(files) > _FILES_NAMED else ""
        yield f"changed {', '.join(files[:_FILES_NAMED])}{more}"
    if files or is_an_obstacle(error):
        nearby = [step for step in nearby if FORMAT not in step.goals_met]
    tries = {goal_of(command) for command in failed.commands}
    actions = [(step, command) for step in nearby for command in _actions(step)[-1:] if goal_of(command) not in tries]
    runs = [f"`{_quoted(step, command)}`" for step, command in actions]
    if runs:
        yield f"ran {' and '.join(list(dict.fromkeys(runs))[:_COMMANDS_NAMED])}"


def _actions(step: Step) -> list[Command]:
    """Return the commands that may have changed how the next try goes. A test does not, but a build may."""
    if any("build" not in check.command for check in step.checks):
        return []
    return [command for command in step.commands if command.name in _CLEARS_THE_WAY or not _is_idle(command)]


def _is_idle(command: Command) -> bool:
    return command.is_a_probe or command.cannot_fail or command.has_inline_code or command.is_captured
