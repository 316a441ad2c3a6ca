"""Finds the steps after which a checkout may hold other code. A check tests a commit only if none came in between."""

from collections.abc import Iterator

from pi_lsp.activity.branches import Branch
from pi_lsp.activity.file_events import FileEventKind, Method
from pi_lsp.activity.shell.commands import Command
from pi_lsp.activity.shell.file_kinds import PROSE
from pi_lsp.activity.shell.git_actions import GitActionKind, git_actions_of
from pi_lsp.activity.shell.moves import WHOLE_CHECKOUT
from pi_lsp.attribution.file_actions import Action, BlamedLog, FileAction
from pi_lsp.git.local_checkouts import contains
from pi_lsp.search.facts import SUBAGENT, StepOutline

_CHANGES_TEXT = (Method.DIRECT, Method.INLINE_SCRIPT, Method.LINE_DELETION, Method.PIPE, Method.GIT)


def disturbances_of(log: BlamedLog, top: str) -> Iterator[float]:
    """Yield the times at which the session changed code, went to another commit, or set a subagent to work."""
    for action in log.actions:
        path = action.event.path
        if path == SUBAGENT or (changes_code(action) and (path == WHOLE_CHECKOUT or contains(top, path))):
            yield end_of(action.outline)
    yield from map(end_of, switches_of(log))
    current = log.card.branch
    for step, _, branch in log.facts.of(Branch):
        if current not in ("", branch.name) and not branch.is_new:  # the person may have switched
            yield end_of(step)
        current = branch.name


def changes_code(action: Action) -> bool:
    """Checks seldom read prose, or mind a formatter."""
    if not isinstance(action, FileAction) or PROSE.fullmatch(action.event.path):
        return False
    is_certain = action.event.kind is not FileEventKind.PERHAPS_CHANGED or action.event.method in _CHANGES_TEXT
    return is_certain and action.event.method is not Method.FORMATTER


def is_a_stash(action: FileAction) -> bool:
    step = action.step if action.event.method is Method.GIT else None
    return step is not None and any(command.git_verb == "stash" for command in step.commands)


def switches_of(log: BlamedLog) -> Iterator[StepOutline]:
    """Yield a step for each time that it checked out another commit."""
    for step, _, command in log.facts.of(Command):
        actions = git_actions_of(command, log.card.cwd) if command.name in ("git", "gh") else ()
        if any(one.kind is GitActionKind.SWITCH and one.revision not in ("", "HEAD") for one in actions):
            yield step


def end_of(step: StepOutline) -> float:
    return step.end_time or step.time or 0
