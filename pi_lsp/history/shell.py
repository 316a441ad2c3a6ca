"""What a shell command may have done to files, as far as its words tell. Nothing is run."""

import re
import shlex
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import dropwhile

from pi_lsp.core.paths import file_name, resolve_path

_LOOKING = frozenset(
    [
        "[",
        "ag",
        "awk",
        "basename",
        "bat",
        "cat",
        "cd",
        "cmp",
        "column",
        "cut",
        "date",
        "df",
        "diff",
        "dirname",
        "done",
        "du",
        "echo",
        "env",
        "esac",
        "exit",
        "export",
        "false",
        "fd",
        "fi",
        "file",
        "find",
        "for",
        "grep",
        "head",
        "jq",
        "less",
        "ls",
        "nl",
        "od",
        "printf",
        "ps",
        "pwd",
        "readlink",
        "realpath",
        "rg",
        "sed",
        "set",
        "sleep",
        "sort",
        "stat",
        "tail",
        "test",
        "tr",
        "tree",
        "true",
        "type",
        "uname",
        "uniq",
        "wc",
        "which",
        "whoami",
        "xxd",
    ]
)
_GIT_LOOKING = frozenset(
    [
        "add",
        "blame",
        "branch",
        "cat-file",
        "commit",
        "config",
        "describe",
        "diff",
        "fetch",
        "grep",
        "log",
        "ls-files",
        "ls-tree",
        "push",
        "reflog",
        "remote",
        "rev-list",
        "rev-parse",
        "shortlog",
        "show",
        "status",
        "tag",
    ]
)
_FORMATTERS = frozenset({"black", "isort", "rustfmt", "fmt", "format", "--write", "--fix", "-w"})
_PREFIXES = frozenset({"sudo", "time", "command", "if", "then", "else", "elif", "while", "do", "!", "{", "}"})
_HERE_DOCUMENT = re.compile(r"""<<-?[ \t]*['"]?(\w+)['"]?([^\n]*)\n(?:.*?\n)??[ \t]*\1(?=\n|\Z)""", re.DOTALL)
_INLINE_CODE = re.compile(r"<<|\b(?:python[\d.]*|node|bun|ruby|perl|(?:ba|z)?sh)\s+-[ce]\b")
_IN_PLACE = re.compile(r"-[a-zA-Z]{0,3}i|--in-place")
_ASSIGNMENT = re.compile(r"\w+=")
_OPERATORS = "();<>|&\n"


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
    found = Footprint(has_inline_code=bool(_INLINE_CODE.search(command)))
    try:
        parts = list(_simple_commands(command))
    except ValueError:  # a quote that never closes
        return Footprint(only_looks=False, has_inline_code=True)
    for words, targets in parts:
        found.written += (resolve_path(target, cwd) for target in targets if not target.startswith("/dev/"))
        if words[:1] == ["cd"]:
            cwd = resolve_path(words[-1], cwd)
        elif words:
            _add_program(found, file_name(words[0]), words[1:], cwd)
    found.only_looks = found.only_looks and not found.written
    return found


def _simple_commands(command: str) -> Iterator[tuple[list[str], list[str]]]:
    """The words of each, and the files that its output is sent to."""
    lexer = shlex.shlex(
        _HERE_DOCUMENT.sub(r"\2", command).replace("\\\n", " "), posix=True, punctuation_chars=_OPERATORS
    )
    lexer.whitespace, lexer.whitespace_split, lexer.commenters = " \t\r", True, ""
    words: list[str] = []
    targets: list[str] = []
    for token in lexer:
        if not token or token.strip(_OPERATORS):
            words.append(token)
        elif token.endswith((">", ">&", "<")):
            if words and words[-1].isdigit():
                words.pop()  # the number of a stream
            operand = next(lexer, "")
            if token.endswith(">"):
                targets.append(operand)
        else:
            yield _from_the_program(words), targets
            words, targets = [], []
    yield _from_the_program(words), targets


def _from_the_program(words: list[str]) -> list[str]:
    rest = list(dropwhile(lambda word: word in _PREFIXES or _ASSIGNMENT.match(word), words))
    return [] if rest and rest[0].startswith("#") else rest


def _add_program(found: Footprint, program: str, arguments: list[str], cwd: str) -> None:
    if program == "git" and arguments[:1] == ["-C"] and len(arguments) > 2:
        cwd, arguments = resolve_path(arguments[1], cwd), arguments[2:]
    if program == "git" and (verb := next((word for word in arguments if not word.startswith("-")), "")):
        program, arguments = f"git {verb}", arguments[arguments.index(verb) + 1 :]
    if _only_looks(program, arguments):
        return
    found.only_looks = False
    paths = [resolve_path(word, cwd) for word in arguments if word and not word.startswith("-")]
    if program in ("rm", "git rm"):
        found.removed += paths
        return
    found.written += found.removed
    found.removed = []
    if (program in ("sed", "perl") and any(map(_IN_PLACE.match, arguments))) or program in (
        "tee",
        "mv",
        "git mv",
        "truncate",
        "patch",
    ):
        found.written += paths
    elif program in ("cp", "ln", "install") and paths:
        found.written += [paths[-1], *(resolve_path(file_name(source), paths[-1]) for source in paths[:-1])]
    elif program in ("git checkout", "git restore"):
        found.reverted += paths
    elif program == "git stash" and arguments[:1] in (["pop"], ["apply"]):
        found.reverted = []
    elif program == "git stash" or (program == "git reset" and "--hard" in arguments):
        found.reverted.append("*")
    elif _FORMATTERS.intersection([program, *arguments]):
        found.formatted += [cwd, *paths] if len(paths) < 2 and program not in _FORMATTERS else paths


def _only_looks(program: str, arguments: list[str]) -> bool:
    if program == "sed":
        return not any(map(_IN_PLACE.match, arguments))
    if program == "find":
        return {"-delete", "-exec"}.isdisjoint(arguments)
    if program == "git stash":
        return arguments[:1] in (["list"], ["show"])
    if program in ("git restore", "git rm"):
        return not {"--staged", "--cached"}.isdisjoint(arguments) and "--worktree" not in arguments
    return program in _LOOKING or (program.startswith("git ") and program.removeprefix("git ") in _GIT_LOOKING)
