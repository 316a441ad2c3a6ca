"""Infers from a shell command's text which files it may have written."""

from collections.abc import Iterator, Sequence

from pi_lsp.activity.file_events import FileEvent, FileEventKind, Method
from pi_lsp.activity.shell.commands import READ_ONLY, TRIVIAL, Command
from pi_lsp.activity.shell.following import commands_in
from pi_lsp.activity.shell.wrappers import FROM_A_PIPE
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


def shell_writes(text: str, cwd: str) -> list[FileEvent]:
    return [write for command in commands_in(text) for write in writes_of(command, cwd)]


def writes_of(command: Command, cwd: str) -> list[FileEvent]:
    folder = resolve_path(command.folder, cwd)
    found = [_write(command.output_file, Method.DIRECT, _words_printed(command)), *_by_arguments(command)]
    named = (write for write in found if write.path and not write.path.startswith("/dev/"))
    return [write._replace(path=resolve_path(write.path, folder)) for write in named]


def _write(
    path: str, method: Method, words: frozenset[str] = frozenset(), *, shows_its_text: bool = False
) -> FileEvent:
    return FileEvent(FileEventKind.PERHAPS_CHANGED, path, method, words=words, shows_its_text=shows_its_text)


def _words_printed(command: Command) -> frozenset[str]:
    text = " ".join([*command.words[1:], command.here_document or ""])
    is_literal = command.name in ("echo", "printf") or command.words == ("cat",)
    return _words_in(text) if is_literal and "$" not in text else frozenset()


def _by_arguments(command: Command) -> Iterator[FileEvent]:
    if command.name == "find" and "-exec" in command.words[:-1]:
        command = command._replace(words=command.words[command.words.index("-exec") + 1 :])
    name = command.name.rstrip("0123456789.") or command.name  # python3.12 counts as python
    arguments = command.words[1:]
    operands = [word.rpartition("=")[2] if word.startswith("--") else word for word in arguments]
    operands = [word for word in operands if word and not word.startswith("-")]
    if name in _PACKAGE_FILES and any(map(_PACKAGE_VERBS.fullmatch, operands[:2])):
        manifest, lock = _PACKAGE_FILES[name]
        yield _write(f"*{manifest}", Method.PACKAGE_MANAGER, shows_its_text=True)
        yield _write(f"*{lock}", Method.PACKAGE_MANAGER)
    elif command.edits_in_place:
        yield from _edited_in_place(operands)
    elif name in _COPIERS:
        yield from _copies(operands)
    elif name == "git" and operands[:1] == ["mv"]:
        yield from _copies(operands[1:])
    elif name in ("tee", "truncate", "patch"):
        yield from (_write(path, Method.DIRECT) for path in operands)
    elif name in _WRITES_NO_TEXT:
        return
    elif (name in _FORMATTERS or not _FIXING_WORDS.isdisjoint(arguments)) and "--check" not in arguments:
        paths = [path for path in operands if path not in (*_FIXING_WORDS, "check", "run")]
        yield from (_write(path, Method.FORMATTER) for path in paths or ["."])
    elif name == "eslint" or not _CHECKING_WORDS.isdisjoint(arguments):
        return
    elif name in _INTERPRETERS:
        script = command.here_document or (operands[0] if command.has_inline_code and operands else "")
        if _SCRIPT_WRITES.search(script):
            yield from (_write(path, Method.INLINE_SCRIPT) for path in set(_QUOTED_PATH.findall(script)))
        script_arguments = operands if "-" in arguments else operands[1:]
        yield from (_write(path, Method.UNKNOWN_PROGRAM) for path in script_arguments)
    else:
        yield from (_write(path, Method.UNKNOWN_PROGRAM) for path in operands)


def _edited_in_place(operands: Sequence[str]) -> Iterator[FileEvent]:
    """When file names come from a variable or a pipe, only the replacement's words can identify the files."""
    substitutions = [found for operand in operands for found in _SUBSTITUTION.finditer(operand)]
    only_deletes = not substitutions and any(map(_DELETION.search, operands[:1]))
    new_words = [_words_in(found["new"]) - _words_in(found["old"]) for found in substitutions]
    words = frozenset().union(*new_words) if all(new_words) else frozenset()
    for path in operands[1:]:
        if path != FROM_A_PIPE and "$" not in path:
            yield _write(path, Method.LINE_DELETION if only_deletes else Method.DIRECT, words)
        elif words:
            yield _write("*", Method.PIPE, words)


def _copies(operands: Sequence[str]) -> Iterator[FileEvent]:
    """Yield both readings of the last operand, which may be a file or a folder."""
    for source in operands[:-1]:
        yield _write(operands[-1], Method.DIRECT)
        yield _write(f"{operands[-1]}/{file_name(source)}", Method.DIRECT)


def _words_in(text: str) -> frozenset[str]:
    return frozenset(_WORD.findall(_ESCAPE.sub(" ", text)))
