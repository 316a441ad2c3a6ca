"""What a shell command may have done to files, for a replay to weigh. Nothing is run."""

import posixpath
from dataclasses import dataclass, field
from typing import NamedTuple

from pi_lsp.activity.shell.programs import LOOKS, SAYS_NOTHING, Program, programs_in
from pi_lsp.activity.shell.writes import ShellWrite, WriteMethod, writes_of
from pi_lsp.base.paths import file_name, resolve_path

_GIT_KEEPS_FILES = frozenset(
    {
        *("add", "blame", "branch", "cat-file", "commit", "config", "describe", "diff", "fetch", "grep", "log"),
        *("ls-files", "ls-tree", "push", "reflog", "remote", "rev-list", "rev-parse", "shortlog", "show", "status"),
        "tag",
    }
)


class Rename(NamedTuple):
    """Of a file or a folder."""

    source: str
    target: str


@dataclass
class FileEffects:
    """Paths are absolute, and may be folders or hold wildcards."""

    only_looks: bool = True
    written: list[str] = field(default_factory=list)
    removed: list[str] = field(default_factory=list)
    renamed: list[Rename] = field(default_factory=list)
    """These two with nothing after them that could change the outcome. What was renamed is also removed."""
    disturbed: list[str] = field(default_factory=list)
    """What was removed or renamed before such a step."""
    reverted: list[str] = field(default_factory=list)
    """Git put back what is committed."""
    formatted: list[str] = field(default_factory=list)
    has_inline_code: bool = False

    @property
    def upheaval(self) -> list[str]:
        """All at or beneath which files came or went."""
        return [*self.removed, *self.disturbed, *(one.target for one in self.renamed)]

    def unsettle(self) -> None:
        self.disturbed, self.removed, self.renamed = self.upheaval, [], []


def footprint(command: str, cwd: str) -> FileEffects:
    found = FileEffects()
    for program in programs_in(command):
        named = _with_gits_verb(program)
        found.has_inline_code |= program.has_inline_code
        if named.name in ("rm", "git rm", "mv", "git mv") and not _only_looks(named):
            _add_removal(found, named, cwd)
        elif named.name != "mkdir":
            _add_other(found, named, writes_of(program, cwd), cwd)
    return found


def _with_gits_verb(program: Program) -> Program:
    """Its name becomes `git stash`, for example."""
    if program.name == "git" and program.words[1:2] == ("-C",) and len(program.words) > 3:
        folder = posixpath.join(program.folder, program.words[2])
        program = program._replace(words=("git", *program.words[3:]), folder=folder)
    if program.name != "git" or not program.operands:
        return program
    verb = program.operands[0]
    return program._replace(words=(f"git {verb}", *program.words[program.words.index(verb, 1) + 1 :]))


def _paths(program: Program, cwd: str) -> list[str]:
    folder = resolve_path(program.folder, cwd)
    return [resolve_path(word, folder) for word in program.operands if word]


def _add_removal(found: FileEffects, program: Program, cwd: str) -> None:
    found.only_looks = False
    paths = _paths(program, cwd)
    if program.name.endswith("rm"):
        if found.renamed:
            found.unsettle()
        found.removed += paths
        return
    if len(paths) < 2:
        return
    *sources, target = paths
    if any("*" in path or "$" in path or path in found.upheaval + found.written for path in paths):
        found.unsettle()
        found.disturbed += paths
        return
    has_no_ending = "." not in file_name(target) and "." in file_name(sources[0])
    is_a_folder = len(sources) > 1 or has_no_ending or program.operands[-1].endswith(("/", "."))
    found.removed += sources
    found.written += [target] if has_no_ending else []  # it may be a file such as Makefile after all
    found.renamed += (
        Rename(source, resolve_path(file_name(source), target) if is_a_folder else target) for source in sources
    )


def _add_other(found: FileEffects, program: Program, writes: list[ShellWrite], cwd: str) -> None:
    if _only_looks(program) and not writes:
        return
    found.only_looks = False
    found.unsettle()
    found.written += (one.path for one in writes if one.means in (WriteMethod.DIRECT, WriteMethod.LINE_DELETION))
    found.formatted += (one.path for one in writes if one.means is WriteMethod.FORMATTER)
    if program.name in ("git checkout", "git restore"):
        found.reverted += _paths(program, cwd)
    elif program.name == "git stash" and program.operands[:1] in (["pop"], ["apply"]):
        found.reverted = []
    elif program.name == "git stash" or (program.name == "git reset" and "--hard" in program.words):
        found.reverted.append("*")


def _only_looks(program: Program) -> bool:
    name, words = program.name, set(program.words)
    if name == "find":
        return words.isdisjoint({"-delete", "-exec"})
    if name == "git stash":
        return program.operands[:1] in (["list"], ["show"])
    if name in ("git restore", "git rm"):
        return not words.isdisjoint({"--staged", "--cached"}) and "--worktree" not in words
    if name.startswith("git "):
        return name.removeprefix("git ") in _GIT_KEEPS_FILES
    return (name in LOOKS or name in SAYS_NOTHING) and not program.edits_in_place
