"""Judge what a shell command may have done to files beyond its known results."""

from collections.abc import Iterator

from pi_lsp.activity.file_events import FileEvent, FileEventKind, Method
from pi_lsp.activity.shell.commands import Command
from pi_lsp.activity.shell.git_actions import GitAction, GitActionKind, git_actions_of, is_understood
from pi_lsp.activity.shell.results import Result
from pi_lsp.base.patterns import lazy_regex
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
_UNKNOWN_WORD = lazy_regex(r"\$[\w{(@*]|\A\{\}\Z")
_UPDATES_FILES = lazy_regex(r"--?(?:(?:snapshot-)?update|regen|bless)[\w-]*(?:=(?!false|none).*)?")
_GENERATES = lazy_regex(r"(?:^|[/:_-])(?:(?:code|re)?gen|(?:re)?generate|codemod)(?:$|[:_.-][^/]*$)")
_LEAVES_FILES_ALONE = (
    *(GitActionKind.STAGE, GitActionKind.UNSTAGE, GitActionKind.UNTRACK),
    *(GitActionKind.RESET, GitActionKind.DROP_STASH),
)
_NOT_FOLLOWED = (GitActionKind.APPLY, GitActionKind.UNKNOWN, GitActionKind.CLEAN)


def suspicions_from(event: FileEvent, command: Command, step: UnrecordedStep) -> Iterator[tuple[str, Suspicion]]:
    """Yield each path or pattern that the event casts doubt on."""
    risk = _RISKS.get(event.method)
    if risk is None:
        return
    if event.method is Method.PACKAGE_MANAGER and _changes_packages(command):
        risk = Risk.MAY_WRITE
    is_in_place = command.edits_in_place or command.name == "find" or event.method is Method.FORMATTER
    may_create = not is_in_place and event.kind is not FileEventKind.DELETED
    rewriter = command if event.method in (Method.FORMATTER, Method.PIPE) else None
    for path in filter(None, (event.path, event.origin)):
        own_risk = min(risk, Risk.MAY_WRITE) if "*" in path else risk
        yield path, Suspicion(step.position, own_risk, step, may_create, rewriter)


def changes_unnamed_files(command: Command) -> bool:
    """Check for a command that is there to change files, and that does not say which."""
    if command.only_reads or command.only_informs or command.has_inline_code:
        return False
    if command.git_verb:  # It is not followed, for instance because a subagent ran it.
        is_harmless = all(is_replayed(action, has_succeeded=False) for action in git_actions_of(command, "/"))
        return "$" not in command.folder and not (is_harmless and is_understood(command, "/"))
    if command.edits_in_place or (command.name == "find" and not {"-i", "-pi", "-delete"}.isdisjoint(command.words)):
        return not names_all_it_writes(command)
    if command.is_a_utility or command.name == "gh":
        return False
    updates_snapshots = "-u" in command.words and not {"jest", "vitest", "test"}.isdisjoint(command.words)
    generates = not command.output_file and any(map(_GENERATES.search, [command.name, *command.operands[:2]]))
    return updates_snapshots or generates or any(map(_UPDATES_FILES.fullmatch, command.words))


def names_all_it_writes(command: Command) -> bool:
    has_unknown_words = any(map(_UNKNOWN_WORD.search, (*command.words, command.output_file, command.folder)))
    return (command.only_reads or command.edits_in_place) and not command.git_verb and not has_unknown_words


def lets_git_write(result: Result) -> bool:
    return isinstance(result, GitAction) and result.puts_files_back


def _changes_packages(command: Command) -> bool:
    """A plain `npm install` only installs what is listed already."""
    return len(command.operands) > 1 or command.operands[:1] not in (["install"], ["i"], ["sync"])


def is_replayed(action: GitAction, *, has_succeeded: bool) -> bool:
    if action.kind in _LEAVES_FILES_ALONE or (action.kind is GitActionKind.SWITCH and not action.revision):
        return True
    return has_succeeded and not action.moves_head and action.kind not in _NOT_FOLLOWED
