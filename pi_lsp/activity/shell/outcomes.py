"""Works out which commands of a call took effect. Only the last has an exit status, but simple tools complain."""

from collections import Counter
from collections.abc import Iterator, Sequence
from enum import Enum, auto

from pi_lsp.activity.shell.commands import TRIVIAL, Command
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


def outcomes_of(commands: Sequence[Command], output: str, *, exit_ok: bool) -> Iterator[Outcome]:
    complaints = {one["program"] or one["cd"] or "git": one["reason"] or "" for one in _COMPLAINT.finditer(output)}
    counts = Counter(command.name for command in commands)
    at_start = Outcome.UNSURE if "cd" in complaints else Outcome.TOOK_EFFECT
    in_chain = at_start
    for position, command in enumerate(commands):
        in_chain = at_start if command.before == ";" else in_chain
        is_last = position == len(commands) - 1
        if in_chain is not Outcome.TOOK_EFFECT or command.may_not_run:
            yield in_chain if in_chain is Outcome.NO_EFFECT else Outcome.UNSURE
        elif command.name in complaints:
            is_to_blame = counts[command.name] == 1 and "CONFLICT" not in output
            yield _after_complaint(command, complaints[command.name]) if is_to_blame else Outcome.UNSURE
            if command.after == "&&":
                in_chain = Outcome.NO_EFFECT if is_to_blame else Outcome.UNSURE
        else:
            yield Outcome.UNSURE if is_last and not exit_ok else Outcome.TOOK_EFFECT
            would_complain = command.name in _COMPLAIN_IF_THEY_FAIL or command.git_verb not in ("", "commit", "diff")
            if command.after == "&&" and not exit_ok and not would_complain:
                in_chain = Outcome.UNSURE


def _after_complaint(command: Command, reason: str) -> Outcome:
    if command.name == "rm" and "No such file" in reason:
        return Outcome.TOOK_EFFECT  # It removed the others, and that one is not there either.
    if command.output_file:
        return Outcome.UNSURE  # The shell had emptied that file already.
    most_operands = 2 if command.name in ("mv", "cp") else 1
    return Outcome.NO_EFFECT if command.name == "git" or len(command.operands) <= most_operands else Outcome.UNSURE
