"""Infers what a shell command may have done to files, so that a replay can allow for it. Nothing is run."""

import posixpath
from dataclasses import dataclass, field

from pi_lsp.activity.shell.programs import READ_ONLY, TRIVIAL, Program, programs_in
from pi_lsp.activity.shell.writes import ShellWrite, WriteMethod, writes_of
from pi_lsp.base.paths import file_name, resolve_path

_GIT_LEAVES_FILES_ALONE = frozenset(
    {
        *("add", "blame", "branch", "cat-file", "commit", "config", "describe", "diff", "fetch", "grep", "log"),
        *("ls-files", "ls-tree", "push", "reflog", "remote", "rev-list", "rev-parse", "shortlog", "show", "status"),
        "tag",
    }
)


@dataclass
class FileEffects:
    """What one command may have done to files. Paths are absolute, and may be folders or contain wildcards."""

    is_read_only: bool = True
    written: list[str] = field(default_factory=list)
    removed: list[str] = field(default_factory=list)
    renamed: list[tuple[str, str]] = field(default_factory=list)
    """These are (source, target) pairs, and each source is also `removed`. No later step can have undone either."""
    uncertain: list[str] = field(default_factory=list)
    """These paths were removed or renamed, but a later step may have changed the outcome."""
    reverted: list[str] = field(default_factory=list)
    """Git restored the committed contents of these paths."""
    formatted: list[str] = field(default_factory=list)
    has_inline_code: bool = False

    @property
    def moved_or_removed(self) -> list[str]:
        """Return every path at or beneath which files appeared or disappeared."""
        return [*self.removed, *self.uncertain, *(target for _, target in self.renamed)]

    def mark_uncertain(self) -> None:
        self.uncertain = self.moved_or_removed
        self.removed, self.renamed = [], []


def file_effects_of(command: str, cwd: str) -> FileEffects:
    effects = FileEffects()
    for program in programs_in(command):
        named = _with_git_subcommand(program)
        effects.has_inline_code |= program.has_inline_code
        if named.name in ("rm", "git rm", "mv", "git mv") and not _is_read_only(named):
            _add_removal(effects, named, cwd)
        elif named.name != "mkdir":
            _add_other(effects, named, writes_of(program, cwd), cwd)
    return effects


def _with_git_subcommand(program: Program) -> Program:
    """Make git's subcommand part of the program's name, as in `git stash`."""
    if program.name == "git" and program.words[1:2] == ("-C",) and len(program.words) > 3:
        folder = posixpath.join(program.folder, program.words[2])
        program = program._replace(words=("git", *program.words[3:]), folder=folder)
    if program.name != "git" or not program.operands:
        return program
    subcommand = program.operands[0]
    return program._replace(words=(f"git {subcommand}", *program.words[program.words.index(subcommand, 1) + 1 :]))


def _paths(program: Program, cwd: str) -> list[str]:
    folder = resolve_path(program.folder, cwd)
    return [resolve_path(word, folder) for word in program.operands if word]


def _add_removal(effects: FileEffects, program: Program, cwd: str) -> None:
    effects.is_read_only = False
    paths = _paths(program, cwd)
    if program.name.endswith("rm"):
        if effects.renamed:
            effects.mark_uncertain()
        effects.removed += paths
        return
    if len(paths) < 2:
        return
    *sources, target = paths
    if any("*" in path or "$" in path or path in effects.moved_or_removed + effects.written for path in paths):
        effects.mark_uncertain()
        effects.uncertain += paths
        return
    lacks_extension = "." not in file_name(target) and "." in file_name(sources[0])
    is_a_folder = len(sources) > 1 or lacks_extension or program.operands[-1].endswith(("/", "."))
    effects.removed += sources
    effects.written += [target] if lacks_extension else []  # it may be a file after all, such as Makefile
    for source in sources:
        effects.renamed.append((source, resolve_path(file_name(source), target) if is_a_folder else target))


def _add_other(effects: FileEffects, program: Program, writes: list[ShellWrite], cwd: str) -> None:
    if _is_read_only(program) and not writes:
        return
    effects.is_read_only = False
    effects.mark_uncertain()
    effects.written += (one.path for one in writes if one.method in (WriteMethod.DIRECT, WriteMethod.LINE_DELETION))
    effects.formatted += (one.path for one in writes if one.method is WriteMethod.FORMATTER)
    if program.name in ("git checkout", "git restore"):
        effects.reverted += _paths(program, cwd)
    elif program.name == "git stash" and program.operands[:1] in (["pop"], ["apply"]):
        effects.reverted = []
    elif program.name == "git stash" or (program.name == "git reset" and "--hard" in program.words):
        effects.reverted.append("*")


def _is_read_only(program: Program) -> bool:
    name, words = program.name, set(program.words)
    if name == "find":
        return words.isdisjoint({"-delete", "-exec"})
    if name == "git stash":
        return program.operands[:1] in (["list"], ["show"])
    if name in ("git restore", "git rm"):
        return not words.isdisjoint({"--staged", "--cached"}) and "--worktree" not in words
    if name.startswith("git "):
        return name.removeprefix("git ") in _GIT_LEAVES_FILES_ALONE
    return (name in READ_ONLY or name in TRIVIAL) and not program.edits_in_place
