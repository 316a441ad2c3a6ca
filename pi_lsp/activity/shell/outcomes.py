"""Says which commands of a call changed files. Where their endings do not tell, simple tools complain if they fail."""

from collections import Counter
from collections.abc import Sequence
from enum import Enum, auto

from pi_lsp.activity.shell.commands import TRIVIAL, Command
from pi_lsp.activity.shell.endings import Ending, endings_of
from pi_lsp.base.patterns import lazy_regex

_COMPLAINT = lazy_regex(
    r"(?m)^(?:(?P<program>rm|mv|cp|mkdir|touch|tee): (?P<reason>.*)|(?:\S+: ?)?(?:line )?(?:\d+: )?(?P<cd>cd):"
    r"|fatal: |CONFLICT |No stash entries|No local changes to save"
    r"|error: (?:pathspec|Your local|[Tt]he following|[Cc]annot (?:pull|rebase)|could not apply|you need))"
)
_COMPLAIN_IF_THEY_FAIL = frozenset({"rm", "mv", "cp", "mkdir", "touch", "cat", "chmod"}) | TRIVIAL - {"false"}


class Outcome(Enum):
    """What is likely to have come of a command."""

    TOOK_EFFECT = auto()
    NO_EFFECT = auto()
    UNSURE = auto()


def outcomes_of(commands: Sequence[Command], output: str, *, exit_ok: bool) -> list[Outcome]:
    complaints = {one["program"] or one["cd"] or "git": one["reason"] or "" for one in _COMPLAINT.finditer(output)}
    if "cd" in complaints:
        return [Outcome.UNSURE] * len(commands)
    counts = Counter(command.name for command in commands)
    endings = endings_of(commands, output, exit_ok).endings
    outcomes: dict[int, Outcome] = {}  # Commands may be equal, so they go by identity.
    reached = Outcome.TOOK_EFFECT
    breaks = (at for at, one in enumerate(endings[:-1]) if not one.stops_on_failure and not one.command.is_captured)
    last_break = max(breaks, default=-1)
    for number, ending in enumerate(endings):
        command = ending.command
        own = following = Outcome.TOOK_EFFECT if ending.succeeded else reached
        if own is not Outcome.NO_EFFECT and command.may_not_run:
            own = Outcome.UNSURE
        elif own is Outcome.TOOK_EFFECT and (
            reasons := [one for one in (command, *ending.filters) if one.name in complaints]
        ):
            is_to_blame = reasons == [command] and counts[command.name] == 1 and "CONFLICT" not in output
            own = _after_complaint(command, complaints[command.name]) if is_to_blame else Outcome.UNSURE
            if not ending.succeeded and not ending.filters:
                following = Outcome.NO_EFFECT if is_to_blame else Outcome.UNSURE
        elif own is Outcome.TOOK_EFFECT and ending.is_suspect and ending is endings[-1]:
            own = Outcome.UNSURE
        elif own is Outcome.TOOK_EFFECT and _may_have_failed_silently(
            ending, exit_ok=exit_ok, counts_for_the_exit=number > last_break
        ):
            following = Outcome.UNSURE
        outcomes |= dict.fromkeys(map(id, (command, *ending.filters)), own)
        if not command.is_captured:
            reached = following if ending.stops_on_failure else Outcome.TOOK_EFFECT
    return [outcomes[id(command)] for command in commands]


def _may_have_failed_silently(ending: Ending, *, exit_ok: bool, counts_for_the_exit: bool) -> bool:
    if ending.succeeded is not None:
        return not ending.succeeded
    last = (ending.command, *ending.filters)[-1]
    if exit_ok and (counts_for_the_exit or last.name in ("head", "tail")):
        return False
    return last.name not in _COMPLAIN_IF_THEY_FAIL and last.git_verb in ("", "commit", "diff")


def _after_complaint(command: Command, reason: str) -> Outcome:
    if command.name == "rm" and "No such file" in reason:
        return Outcome.TOOK_EFFECT  # It removed the others, and that one is not there either.
    if command.output_file:
        return Outcome.UNSURE  # The shell had emptied that file already.
    most_operands = 2 if command.name in ("mv", "cp") else 1
    return Outcome.NO_EFFECT if command.name == "git" or len(command.operands) <= most_operands else Outcome.UNSURE
