"""Tell which commands of a call went on after it had returned."""

from pi_lsp.activity.shell.results import results_of
from pi_lsp.activity.step import Step
from pi_lsp.base.patterns import lazy_regex
from pi_lsp.session import Status

_BLOCK_IN_THE_BACKGROUND = lazy_regex(r"""(?:[)}'"]|\bdone|\bfi)(?: *+[\d&]?>[>&]? *+[^\s&]++){0,3} *+&(?![&>])""")


def delayed_commands(step: Step) -> set[int]:
    """Return the numbers of the commands that wait for a program in a job whose end the call does not show."""
    commands = step.commands
    delayed: set[int] = set()
    for job in _jobs(step):
        waits = False
        for number in job:
            command = commands[number]
            # Git's commands in a call that was left running are checked against the clone instead.
            if waits and not (command.git_verb and step.status is Status.UNFINISHED):
                delayed.add(number)
            is_quick = command.only_reads or command.git_verb or results_of(command, step.call.command, step.cwd)
            waits = waits or command.name == "sleep" or not is_quick
    return delayed


def _jobs(step: Step) -> list[range]:
    """The commands do not show where a block begins, so one that is sent to the background may hold all before it."""
    commands = step.commands
    if step.status is Status.UNFINISHED:
        return [range(len(commands))]
    jobs: list[range] = []
    start = 0
    for number, command in enumerate(commands):
        if command.words == ("wait",):
            jobs.clear()
        elif command.after == "&":
            jobs.append(range(0 if _BLOCK_IN_THE_BACKGROUND.search(step.call.command) else start, number + 1))
        if command.after in (";", "&") and not command.is_captured:
            start = number + 1
    return jobs
