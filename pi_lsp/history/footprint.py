"""What a shell command may have done to files, for a replay to weigh. Nothing is run."""

import posixpath
from dataclasses import dataclass, field

from pi_lsp.core.paths import resolve_path
from pi_lsp.history.programs import LOOKS, SAYS_NOTHING, Program, programs_in
from pi_lsp.history.shell_writes import Means, writes_of

_GIT_KEEPS_FILES = frozenset(
    {
        *("add", "blame", "branch", "cat-file", "commit", "config", "describe", "diff", "fetch", "grep", "log"),
        *("ls-files", "ls-tree", "push", "reflog", "remote", "rev-list", "rev-parse", "shortlog", "show", "status"),
        "tag",
    }
)


@dataclass
class Footprint:
    """Paths are absolute, and may be folders or hold wildcards."""

    only_looks: bool = True
    written: list[str] = field(default_factory=list)
    removed: list[str] = field(default_factory=list)
    """With nothing after that which could bring them back."""
    reverted: list[str] = field(default_factory=list)
    """Git put back what is committed."""
    formatted: list[str] = field(default_factory=list)
    has_inline_code: bool = False


def footprint(command: str, cwd: str) -> Footprint:
    found = Footprint()
    for program in programs_in(command):
        _add(found, _with_gits_verb(program), cwd)
        for write in writes_of(program, cwd):
            if write.means in (Means.DIRECT, Means.LINE_DELETION):
                found.written.append(write.path)
            elif write.means is Means.FORMATTER:
                found.formatted.append(write.path)
    found.only_looks = found.only_looks and not found.written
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


def _add(found: Footprint, program: Program, cwd: str) -> None:
    found.has_inline_code |= program.has_inline_code
    if _only_looks(program):
        return
    found.only_looks = False
    folder = resolve_path(program.folder, cwd)
    paths = [resolve_path(word, folder) for word in program.operands if word]
    if program.name in ("rm", "git rm"):
        found.removed += paths
        return
    found.written += found.removed
    found.removed = []
    if program.name in ("mv", "git mv"):
        found.written += paths[:-1]
    elif program.name in ("git checkout", "git restore"):
        found.reverted += paths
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
