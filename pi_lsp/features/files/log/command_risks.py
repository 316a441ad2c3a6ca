"""Judge what a shell command may have done to files beyond its known results."""

from collections.abc import Iterator

from pi_lsp.activity.file_events import FileEvent, FileEventKind, Method
from pi_lsp.activity.shell.commands import Command
from pi_lsp.activity.shell.git_actions import GitAction, GitActionKind
from pi_lsp.activity.shell.results import Result
from pi_lsp.features.files.log.events import Risk, Suspicion, UnrecordedStep

_RISKS = {
    Method.DIRECT: Risk.WRITES,
    Method.LINE_DELETION: Risk.WRITES,
    Method.INLINE_SCRIPT: Risk.MAY_WRITE,
    Method.GENERATOR: Risk.MAY_WRITE,
    Method.FORMATTER: Risk.NAMES_FILE,
    Method.PACKAGE_MANAGER: Risk.NAMES_FILE,
    Method.PIPE: Risk.NAMES_FILE,
}
_LEAVES_FILES_ALONE = (GitActionKind.STAGE, GitActionKind.UNSTAGE, GitActionKind.RESET, GitActionKind.DROP_STASH)


def suspicions_from(event: FileEvent, command: Command, step: UnrecordedStep) -> Iterator[tuple[str, Suspicion]]:
    """Yield each path or pattern that the event casts doubt on."""
    risk = _RISKS.get(event.method)
    if risk is None:
        return
    if event.method is Method.PACKAGE_MANAGER and _changes_packages(command):
        risk = Risk.MAY_WRITE
    is_in_place = command.edits_in_place or command.name == "find" or event.method is Method.FORMATTER
    may_create = not is_in_place and event.kind is not FileEventKind.DELETED
    for path in filter(None, (event.path, event.origin)):
        own_risk = min(risk, Risk.MAY_WRITE) if "*" in path else risk
        yield path, Suspicion(step.position, own_risk, step, may_create)


def names_all_it_writes(command: Command) -> bool:
    has_unknown_words = any(
        "$" in word or word == "{}" for word in (*command.words, command.output_file, command.folder)
    )
    return (command.only_reads or command.edits_in_place) and not command.git_verb and not has_unknown_words


def lets_git_write(result: Result) -> bool:
    restores = (GitActionKind.RESTORE, GitActionKind.STASH, GitActionKind.UNSTASH)
    return isinstance(result, GitAction) and result.kind in restores


def _changes_packages(command: Command) -> bool:
    """A plain `npm install` only installs what is listed already."""
    return len(command.operands) > 1 or command.operands[:1] not in (["install"], ["i"], ["sync"])


def is_replayed(action: GitAction, *, has_succeeded: bool) -> bool:
    if action.kind in _LEAVES_FILES_ALONE or (action.kind is GitActionKind.SWITCH and not action.revision):
        return True
    return has_succeeded and not action.moves_head and action.kind not in (GitActionKind.APPLY, GitActionKind.CLEAN)
