"""Infers from a shell command's text which files it may have written."""

from collections.abc import Iterator, Sequence
from enum import Enum, auto
from typing import NamedTuple

from pi_lsp.activity.shell.programs import FROM_A_PIPE, READ_ONLY, TRIVIAL, Program, programs_in
from pi_lsp.base.paths import file_name, resolve_path
from pi_lsp.base.patterns import lazy_regex

_UP_TO_THE_DELIMITER = r"(?>(?:\\.|(?!\1).)*)"
_SUBSTITUTION = lazy_regex(
    rf"(?:^|[;\s{{/\d$])s([/|#@,:!])(?P<old>{_UP_TO_THE_DELIMITER})\1(?P<new>{_UP_TO_THE_DELIMITER})\1"
)
_DELETION = lazy_regex(r"[/\d$]d\s*$")
_QUOTED_PATH = lazy_regex(r"""['"`]([^ \t\r\n'"`]{1,300})['"`]""")
_SCRIPT_WRITES = lazy_regex(r"""(?i)write|dump|['"][wa]b?['"]|inplace""")
_WORD = lazy_regex(r"\w+")
_ESCAPE = lazy_regex(r"\\\w|\$\d")
_WRITES_NO_TEXT = {
    *READ_ONLY,
    *TRIVIAL,
    *("rm", "rmdir", "mkdir", "touch", "chmod", "chown", "code", "open", "xdg-open", "vim", "vi", "nano", "gh", "git"),
    *("curl", "source", ".", "kill", "tar", "zip", "pi-lsp", "yq", "pytest", "unittest", "py_compile", "jest"),
    *("vitest", "mocha", "tsc", "tsgo", "mypy", "pyright", "flake8", "pylint", "shellcheck", "gcc", "clang", "rustc"),
}
_CHECKING_WORDS = frozenset({"test", "check", "lint", "vet", "--check", "--test", "--dry-run", "--noEmit", "--diff"})
_FORMATTERS = frozenset({"black", "isort", "rustfmt"})
_FIXING_WORDS = frozenset({"--write", "--fix", "--apply", "-w", "format", "fmt"})
_INTERPRETERS = frozenset({"python", "node", "bun", "deno", "tsx", "ts-node", "ruby", "php", "bash", "sh", "zsh"})
_COPIERS = frozenset({"cp", "mv", "ln", "install", "rsync"})
_PACKAGE_VERBS = lazy_regex(r"i|install|add|remove|uninstall|update|upgrade|get|tidy|lock|sync|version(?::.*)?")
_PACKAGE_FILES = {
    "npm": ("package.json", "package-lock.json"),
    "pnpm": ("package.json", "pnpm-lock.yaml"),
    "yarn": ("package.json", "yarn.lock"),
    "bun": ("package.json", "bun.lock"),
    "cargo": ("Cargo.toml", "Cargo.lock"),
    "uv": ("pyproject.toml", "uv.lock"),
    "poetry": ("pyproject.toml", "poetry.lock"),
    "go": ("go.mod", "go.sum"),
}


class WriteMethod(Enum):
    """The way in which a command may have written a file."""

    UNKNOWN_PROGRAM = auto()
    """The file was an argument of a program that we know nothing about."""
    PIPE = auto()
    """The command edits files in place whose names come from a pipe or a variable, so they could be any files."""
    PACKAGE_MANAGER = auto()
    FORMATTER = auto()
    INLINE_SCRIPT = auto()
    DIRECT = auto()
    """The command redirects to the file, copies to it, or edits it in place."""
    LINE_DELETION = auto()


class ShellWrite(NamedTuple):
    """A possible write by a shell command. The path is absolute, and may be a folder or contain wildcards."""

    path: str
    method: WriteMethod
    words: frozenset[str] = frozenset()
    """Every line that it wrote contains one of these words. The set is empty if that is not known."""
    shows_its_text: bool = False
    """The text that it wrote appears in the command or in its output."""


def shell_writes(command: str, cwd: str) -> list[ShellWrite]:
    return [write for program in programs_in(command) for write in writes_of(program, cwd)]


def writes_of(program: Program, cwd: str) -> list[ShellWrite]:
    folder = resolve_path(program.folder, cwd)
    found = [ShellWrite(program.output_file, WriteMethod.DIRECT, _words_printed(program)), *_by_arguments(program)]
    named = (write for write in found if write.path and not write.path.startswith("/dev/"))
    return [write._replace(path=resolve_path(write.path, folder)) for write in named]


def _words_printed(program: Program) -> frozenset[str]:
    text = " ".join([*program.words[1:], program.here_document or ""])
    is_literal = program.name in ("echo", "printf") or program.words == ("cat",)
    return _words_in(text) if is_literal and "$" not in text else frozenset()


def _by_arguments(program: Program) -> Iterator[ShellWrite]:
    if program.name == "find" and "-exec" in program.words[:-1]:
        program = program._replace(words=program.words[program.words.index("-exec") + 1 :])
    name = program.name.rstrip("0123456789.") or program.name  # python3.12 counts as python
    arguments = program.words[1:]
    operands = [word.rpartition("=")[2] if word.startswith("--") else word for word in arguments]
    operands = [word for word in operands if word and not word.startswith("-")]
    if name in _PACKAGE_FILES and any(map(_PACKAGE_VERBS.fullmatch, operands[:2])):
        manifest, lock = _PACKAGE_FILES[name]
        yield ShellWrite(f"*{manifest}", WriteMethod.PACKAGE_MANAGER, shows_its_text=True)
        yield ShellWrite(f"*{lock}", WriteMethod.PACKAGE_MANAGER)
    elif program.edits_in_place:
        yield from _edited_in_place(operands)
    elif name in _COPIERS:
        yield from _copies(operands)
    elif name == "git" and operands[:1] == ["mv"]:
        yield from _copies(operands[1:])
    elif name in ("tee", "truncate", "patch"):
        yield from (ShellWrite(path, WriteMethod.DIRECT) for path in operands)
    elif name in _WRITES_NO_TEXT:
        return
    elif (name in _FORMATTERS or not _FIXING_WORDS.isdisjoint(arguments)) and "--check" not in arguments:
        paths = [path for path in operands if path not in (*_FIXING_WORDS, "check", "run")]
        yield from (ShellWrite(path, WriteMethod.FORMATTER) for path in paths or ["."])
    elif name == "eslint" or not _CHECKING_WORDS.isdisjoint(arguments):
        return
    elif name in _INTERPRETERS:
        script = program.here_document or (operands[0] if program.has_inline_code and operands else "")
        if _SCRIPT_WRITES.search(script):
            yield from (ShellWrite(path, WriteMethod.INLINE_SCRIPT) for path in set(_QUOTED_PATH.findall(script)))
        script_arguments = operands if "-" in arguments else operands[1:]
        yield from (ShellWrite(path, WriteMethod.UNKNOWN_PROGRAM) for path in script_arguments)
    else:
        yield from (ShellWrite(path, WriteMethod.UNKNOWN_PROGRAM) for path in operands)


def _edited_in_place(operands: Sequence[str]) -> Iterator[ShellWrite]:
    """When file names come from a variable or a pipe, only the replacement's words can identify the files."""
    substitutions = [found for operand in operands for found in _SUBSTITUTION.finditer(operand)]
    only_deletes = not substitutions and any(map(_DELETION.search, operands[:1]))
    new_words = [_words_in(found["new"]) - _words_in(found["old"]) for found in substitutions]
    words = frozenset().union(*new_words) if all(new_words) else frozenset()
    for path in operands[1:]:
        if path != FROM_A_PIPE and "$" not in path:
            yield ShellWrite(path, WriteMethod.LINE_DELETION if only_deletes else WriteMethod.DIRECT, words)
        elif words:
            yield ShellWrite("*", WriteMethod.PIPE, words)


def _copies(operands: Sequence[str]) -> Iterator[ShellWrite]:
    """Yield both readings of the last operand, which may be a file or a folder."""
    for source in operands[:-1]:
        yield ShellWrite(operands[-1], WriteMethod.DIRECT)
        yield ShellWrite(f"{operands[-1]}/{file_name(source)}", WriteMethod.DIRECT)


def _words_in(text: str) -> frozenset[str]:
    return frozenset(_WORD.findall(_ESCAPE.sub(" ", text)))
