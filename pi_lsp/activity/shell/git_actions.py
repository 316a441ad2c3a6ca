"""Says what a git command does to the checkout: to its commit, its index and its files."""

from collections.abc import Callable, Iterator, Sequence
from enum import Enum, auto
from typing import NamedTuple

from pi_lsp.activity.shell.commands import Command
from pi_lsp.activity.shell.wrappers import FROM_A_PIPE
from pi_lsp.base.paths import resolve_path
from pi_lsp.base.patterns import lazy_regex

ORIGINAL_HEAD = "ORIG_HEAD"

_LOOKS_LIKE_A_PATH = lazy_regex(r"\A[./]|/\Z|\*|\.[A-Za-z]\w*\Z")
_COMMITS_ALL = lazy_regex(r"--all|-[qsnv]*a[a-z]*")
_NEW_BRANCH = ("-b", "-B", "-c", "-C", "-qb", "-qB", "-qc", "-qC", "--create", "--orphan")
_MESSAGE = ("-m", "--message")
_SOURCE = ("-s", "--source")
_NOT_A_PLAIN_PATH = lazy_regex(r"[$*?`]|[/\\]:|\{\}")
_SWITCH_OPTIONS = r"-[qfbBcCdt]+|--(?:force|discard-changes|create|detach|(?:no-)?(?:track|guess)|ours|theirs)"
_KNOWN_OPTIONS = {
    "checkout": lazy_regex(_SWITCH_OPTIONS),
    "switch": lazy_regex(_SWITCH_OPTIONS),
    "restore": lazy_regex(r"-[qsSW]|-SW|--(?:staged|worktree|source(?:=.*)?)"),
    "reset": lazy_regex(r"-[qp]|--(?:soft|mixed|hard|keep|patch)"),
    "stash": lazy_regex(r"-[qum]+|--(?:include-untracked|all|index|message(?:=.*)?)"),
    "rm": lazy_regex(r"-[qrf]+|--(?:force|cached|ignore-unmatch)"),
    "mv": lazy_regex(r"-[fv]+|--(?:force|verbose)"),
}
"""Any other option of these verbs may change what they do to files."""
_STASH_VERBS = ("push", "save", "pop", "apply", "drop", "clear", "create")
_HARMLESS_VERBS = frozenset(
    {
        *("archive", "bundle", "check-attr", "clone", "commit-tree", "count-objects", "credential", "diff-files"),
        *("diff-index", "format-patch", "fsck", "gc", "hash-object", "help", "init", "interpret-trailers", "lfs"),
        *("merge-tree", "mktree", "name-rev", "notes", "prune", "repack", "show-branch", "symbolic-ref", "var"),
        *("update-index", "update-ref", "verify-commit", "verify-pack", "verify-tag", "version", "worktree"),
        *("check-ref-format", "index-pack", "pack-objects", "patch-id", "submodule", "write-tree"),
    }
)


class GitActionKind(Enum):
    """The kinds of things that git does to a checkout."""

    SWITCH = auto()
    """It goes to `revision`, and keeps uncommitted changes. With no revision, it only starts `new_branch`."""
    ADVANCE = auto()
    """It brings in the work of `revision`, by a pull, a merge, a rebase or the like."""
    RESET = auto()
    """The branch goes to `revision`, and the files stay."""
    RESTORE = auto()
    """The paths get their text from `revision`, or from the index if there is none."""
    REMOVE = auto()
    """The tracked files among the paths are removed."""
    STAGE = auto()
    UNSTAGE = auto()
    UNTRACK = auto()
    """The paths leave the index, and stay on disk."""
    STASH = auto()
    UNSTASH = auto()
    DROP_STASH = auto()
    """For both, `revision` is the stash's name, if one was given."""
    CLEAN = auto()
    APPLY = auto()
    """It changes files that the command does not name."""
    UNKNOWN = auto()
    """It is not understood, and may also undo uncommitted changes."""


class GitAction(NamedTuple):
    """One thing that git does. `folder` and `paths` are absolute, and no paths stand for the whole checkout."""

    kind: GitActionKind
    folder: str
    paths: tuple[str, ...] = ()
    revision: str = ""
    new_branch: str = ""
    takes_untracked: bool = False
    keeps_stash: bool = False
    keeps_branch: bool = False
    follows_a_conflict: bool = False
    """It continues or aborts a merge, a rebase or the like."""

    @property
    def puts_files_back(self) -> bool:
        return self.kind in (GitActionKind.RESTORE, GitActionKind.STASH, GitActionKind.UNSTASH)

    @property
    def moves_head(self) -> bool:
        if self.kind in (GitActionKind.SWITCH, GitActionKind.RESET):
            return bool(self.revision)
        return self.kind is GitActionKind.ADVANCE


class _Arguments:
    """The words after git's verb."""

    def __init__(self, command: Command, cwd: str) -> None:
        self.verb = command.git_verb
        self.folder = resolve_path(command.folder, cwd)
        words = command.words[2:]
        end = words.index("--") if "--" in words else len(words)
        self.words = words[:end]
        self.after_dashes = list(words[end + 1 :])

    def has(self, *options: str) -> bool:
        return any(option in self.words for option in options)

    def value(self, options: Sequence[str]) -> str:
        for word, following in zip(self.words, [*self.words[1:], ""], strict=False):
            name, equals, value = word.partition("=")
            if name in options:
                return value if equals else following
        return ""

    def operands(self, options_with_a_value: Sequence[str] = ()) -> list[str]:
        pairs = zip(["", *self.words], self.words, strict=False)
        return [word for last, word in pairs if last not in options_with_a_value and (word == "-" or word[:1] != "-")]

    def revision_and_paths(self) -> tuple[str, list[str]]:
        """Split the operands of `checkout` or `reset`, whose first may be either."""
        operands = self.operands(_NEW_BRANCH)
        if operands and (self.after_dashes or not _LOOKS_LIKE_A_PATH.search(operands[0])):
            return operands[0], [*operands[1:], *self.after_dashes]
        return "", [*operands, *self.after_dashes]

    def action(self, kind: GitActionKind, paths: Sequence[str] = (), revision: str = "") -> GitAction:
        return GitAction(kind, self.folder, tuple(resolve_path(path, self.folder) for path in paths), revision)


def git_actions_of(command: Command, cwd: str) -> list[GitAction]:
    if command.words[:3] == ("gh", "pr", "checkout"):
        return [GitAction(GitActionKind.SWITCH, resolve_path(command.folder, cwd), revision="?")]
    read = _READERS.get(command.git_verb)
    if read is None or not {"--help", "--dry-run"}.isdisjoint(command.words):
        return []
    arguments = _Arguments(command, cwd)
    if arguments.has("-p", "--patch"):  # A person or a script chooses the hunks.
        leaves_files_alone = arguments.verb in ("add", "commit", "reset", "merge-file")  # The last one only prints.
        return [] if leaves_files_alone else [arguments.action(GitActionKind.APPLY)]
    return list(read(arguments))


def is_understood(command: Command, cwd: str) -> bool:
    """Check that a git command has no verb, option or pathspec whose effect on files is not followed."""
    verb = command.git_verb
    if not verb or verb.startswith("-") or verb in _HARMLESS_VERBS or command.only_reads or command.only_informs:
        return True
    if verb not in _KNOWN_OPTIONS:
        return verb in _READERS
    arguments = _Arguments(command, cwd)
    options = [word for word in arguments.words if word.startswith("-") and word not in ("-", "--quiet")]
    if not all(map(_KNOWN_OPTIONS[verb].fullmatch, options)):
        return False
    if verb == "stash" and any(word not in _STASH_VERBS for word in arguments.operands(_MESSAGE)[:1]):
        return False
    if verb in ("rm", "mv"):  # Their wildcards are followed as a shell's are.
        return not any(word.startswith(":") or "$" in word or word == FROM_A_PIPE for word in command.words)
    actions = (action for action in git_actions_of(command, cwd) if action.kind is not GitActionKind.UNSTAGE)
    paths = (path.removeprefix(arguments.folder) for action in actions for path in action.paths)
    return not any(map(_NOT_A_PLAIN_PATH.search, paths))


def _checkout(arguments: _Arguments) -> Iterator[GitAction]:
    new_branch = arguments.value(_NEW_BRANCH)
    revision, paths = arguments.revision_and_paths()
    if new_branch or arguments.verb == "switch":
        revision, paths = "".join(arguments.operands(_NEW_BRANCH)[:1]), []
    if arguments.has("--ours", "--theirs"):
        yield arguments.action(GitActionKind.RESTORE, [revision, *paths] if revision else paths, "?")
    elif paths:
        yield arguments.action(GitActionKind.RESTORE, paths, revision)
    else:
        if revision and not new_branch and arguments.verb == "checkout":  # It may be a folder, or a name like Makefile.
            yield arguments.action(GitActionKind.RESTORE, [revision])
        yield arguments.action(GitActionKind.SWITCH, revision=revision)._replace(new_branch=new_branch)
        if arguments.has("-f", "--force", "--discard-changes"):
            yield arguments.action(GitActionKind.RESTORE, revision="HEAD")


def _restore(arguments: _Arguments) -> Iterator[GitAction]:
    paths = [*arguments.operands(_SOURCE), *arguments.after_dashes]
    unstages = arguments.has("--staged", "-S", "-SW")
    if unstages:
        yield arguments.action(GitActionKind.UNSTAGE, paths)
    if paths and (not unstages or arguments.has("--worktree", "-W", "-SW")):
        yield arguments.action(GitActionKind.RESTORE, paths, arguments.value(_SOURCE))


def _reset(arguments: _Arguments) -> Iterator[GitAction]:
    revision, paths = arguments.revision_and_paths()
    if not arguments.has("--soft", "--hard"):
        yield arguments.action(GitActionKind.UNSTAGE, paths)
    if not paths:
        changes_files = arguments.has("--hard", "--keep", "--merge")
        kind = GitActionKind.SWITCH if changes_files else GitActionKind.RESET
        yield arguments.action(kind, revision=revision)._replace(keeps_branch=True)
    if arguments.has("--hard"):
        yield arguments.action(GitActionKind.RESTORE, revision="HEAD")


def _stash(arguments: _Arguments) -> Iterator[GitAction]:
    verb, *operands = arguments.operands(_MESSAGE) or ["push"]
    if verb in ("pop", "apply"):
        yield arguments.action(GitActionKind.UNSTASH, revision="".join(operands))._replace(keeps_stash=verb == "apply")
    elif verb == "drop":
        yield arguments.action(GitActionKind.DROP_STASH, revision="".join(operands))
    elif verb in ("push", "save"):
        stash = arguments.action(GitActionKind.STASH, [*operands, *arguments.after_dashes] if verb == "push" else [])
        options = [word for word in arguments.words if word[:1] == "-" and word[:2] != "--"]
        yield stash._replace(takes_untracked=arguments.has("--include-untracked", "--all") or "u" in "".join(options))


def _advance(arguments: _Arguments) -> Iterator[GitAction]:
    if arguments.has("--abort"):
        back = arguments.action(GitActionKind.SWITCH, revision="HEAD" if arguments.verb == "merge" else ORIGINAL_HEAD)
        yield back._replace(keeps_branch=True, follows_a_conflict=True)
        yield arguments.action(GitActionKind.RESTORE, revision="HEAD")._replace(follows_a_conflict=True)
    elif arguments.has("--no-commit", "--squash") or (
        arguments.has("-n") and arguments.verb in ("cherry-pick", "revert")
    ):
        yield arguments.action(GitActionKind.APPLY)
    else:
        names = arguments.operands(_MESSAGE)[-1:] if arguments.verb in ("pull", "merge") else []
        advance = arguments.action(GitActionKind.ADVANCE, revision="".join(names))
        yield advance._replace(follows_a_conflict=arguments.has("--continue", "--skip"))


def _merge_file(arguments: _Arguments) -> Iterator[GitAction]:
    if not arguments.has("--stdout") and (paths := arguments.operands(("-L",))):
        yield arguments.action(GitActionKind.RESTORE, paths[:1], "?")


def _remove(arguments: _Arguments) -> Iterator[GitAction]:
    if arguments.has("--cached") and (paths := [*arguments.operands(), *arguments.after_dashes]):
        yield arguments.action(GitActionKind.UNTRACK, paths)


def _add(arguments: _Arguments) -> Iterator[GitAction]:
    paths = [*arguments.operands(), *arguments.after_dashes]
    if not arguments.has("-N", "--intent-to-add", "-n") and not any(path.startswith(":") for path in paths):
        stage = arguments.action(GitActionKind.STAGE, paths)
        yield stage._replace(takes_untracked=not arguments.has("-u", "--update"))


def _commit(arguments: _Arguments) -> Iterator[GitAction]:
    if arguments.after_dashes or any(map(_COMMITS_ALL.fullmatch, arguments.words)):
        yield arguments.action(GitActionKind.STAGE, arguments.after_dashes)


def _clean(arguments: _Arguments) -> Iterator[GitAction]:
    if not any(word[:1] == "-" and "n" in word for word in arguments.words):
        paths = [*arguments.operands(("-e", "--exclude")), *arguments.after_dashes]
        yield arguments.action(GitActionKind.CLEAN, paths or ["."])


def _apply(arguments: _Arguments) -> Iterator[GitAction]:
    if not arguments.has("--check", "--stat", "--cached"):
        yield arguments.action(GitActionKind.APPLY)


_READERS: dict[str, Callable[[_Arguments], Iterator[GitAction]]] = {
    **dict.fromkeys(("checkout", "switch"), _checkout),
    **dict.fromkeys(("pull", "merge", "rebase", "cherry-pick", "revert", "am"), _advance),
    "restore": _restore,
    "reset": _reset,
    "stash": _stash,
    "add": _add,
    "rm": _remove,
    "merge-file": _merge_file,
    "commit": _commit,
    "clean": _clean,
    "apply": _apply,
}
