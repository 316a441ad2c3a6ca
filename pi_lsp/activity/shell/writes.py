"""Infers from a shell command's text which files it may have written."""

from collections.abc import Iterator, Sequence
from itertools import pairwise, takewhile

from pi_lsp.activity.edits.line_match import letters
from pi_lsp.activity.file_events import FileEvent, FileEventKind, Method
from pi_lsp.activity.shell.commands import READ_ONLY, TRIVIAL, Command
from pi_lsp.activity.shell.wrappers import FROM_A_PIPE
from pi_lsp.base.paths import file_name, resolve_path
from pi_lsp.base.patterns import lazy_regex

_UP_TO_THE_DELIMITER = r"(?>(?:\\.|(?!\1).)*)"
_SUBSTITUTION = lazy_regex(
    rf"(?:^|[;\s{{/\d$])s([/|#@,:!])(?P<old>{_UP_TO_THE_DELIMITER})\1(?P<new>{_UP_TO_THE_DELIMITER})\1"
)
_DELETION = lazy_regex(r"[/\d$]d\s*$")
_QUOTED_PATH = lazy_regex(r"""['"`]([^ \t\r\n'"`]{1,300})['"`]""")
_FILE_MODE = lazy_regex(r"[rwax][bt+]{0,2}")
_SCRIPT_WRITES = lazy_regex(r"""(?i)(?<!stdout\.)(?<!stderr\.)write|dump(?!s)|['"][wa]b?['"]|inplace""")
_NOT_LITERAL = lazy_regex(r"\\\w|\$\{?\w+|&")
_WRITES_NO_TEXT = {
    *READ_ONLY,
    *TRIVIAL,
    *("rm", "rmdir", "mkdir", "touch", "chmod", "chown", "code", "open", "xdg-open", "vim", "vi", "nano", "gh", "git"),
    *("curl", "source", ".", "kill", "tar", "zip", "pi-lsp", "yq", "pytest", "unittest", "py_compile", "jest"),
    *("vitest", "mocha", "tsc", "tsgo", "mypy", "pyright", "flake8", "pylint", "shellcheck", "gcc", "clang", "rustc"),
    *("base64", "col", "fold", "rev", "expand", "hexdump", "bc", "expr", "pbcopy", "pbpaste"),
}
_CHECKING_WORDS = frozenset({"test", "check", "lint", "vet", "--check", "--test", "--dry-run", "--noEmit", "--diff"})
_REPORTING_TASK = lazy_regex(
    r"show|list|ls|view|info|status|search|outdated|why|whoami|logs"
    r"|(?:type-?check|check|test|lint)s?(?:[:_-](?!.*(?:fix|write|update|gen))[\w:-]+)?"
)
_FORMATTERS = frozenset({"black", "isort", "rustfmt"})
_ONLY_REPORTS = lazy_regex(r"--(?:check(?:-only)?|diff|dry-run|list-different|set-exit-if-changed)")
_FORMATTED_ENDINGS = {
    **dict.fromkeys(("go", "gofmt", "gofumpt", "goimports", "golines", "golangci-lint"), (".go",)),
    **dict.fromkeys(("black", "isort", "ruff", "autopep8", "yapf"), (".py", ".pyi", ".ipynb")),
    **dict.fromkeys(("cargo", "rustfmt"), (".rs",)),
}
_FORMAT_TASK = lazy_regex(r"(?:format|fmt|prettier)(?:[:_-](?:fix|write|all))?|(?:lint[:_-])?fix")
_TASK_RUNNERS = frozenset({"make", "just", "task", "mise", "npm", "pnpm", "yarn", "bun"})
_PLAIN_TASK = lazy_regex(r"[a-z.][\w./:-]*")
_OUTPUT_OPTION = lazy_regex(r"-o|--?(?:out|dest)[\w-]*")
_GENERATING_NAME = lazy_regex(r"(?i)gen(?:erat\w*)?\b|\bgen[-_]|codemod|migrat|bump|update|rewrite|rename|replace")
_GIT_BRINGS_TEXT = frozenset({"apply", "am", "cherry-pick", "revert", "merge", "rebase"})
_FIXING_WORDS = frozenset({"--write", "--fix", "--apply", "--in-place", "format", "fmt"})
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


def writes_of(command: Command, cwd: str) -> list[FileEvent]:
    folder = resolve_path(command.folder, cwd)
    found = [
        _write(command.output_file, Method.DIRECT, shows_its_text=_prints_its_text(command)),
        *_by_arguments(command),
    ]
    named = (write for write in found if write.path and not write.path.startswith("/dev/"))
    return [write._replace(path=resolve_path(write.path, folder)) for write in named]


def may_write_anywhere(command: Command) -> bool:
    """Check for a program that may change files which the command does not name, such as `make` or a script."""
    if command.git_verb:
        return command.git_verb in _GIT_BRINGS_TEXT
    if command.only_reads or command.name in (*_COPIERS, "tee") or command.edits_in_place or _is_a_formatter(command):
        return False
    if command.has_inline_code:
        return bool(_SCRIPT_WRITES.search(command.here_document or command.text))
    if command.is_a_probe or any(map(_REPORTING_TASK.fullmatch, command.operands[:2])):
        return False
    is_a_check = not _CHECKING_WORDS.isdisjoint(command.words) or command.name in _FORMATTED_ENDINGS
    return "generate" in command.words[:2] or not (is_a_check or command.name in _WRITES_NO_TEXT)


def without_arguments(command: Command) -> str:
    """Name the program with its task or script, such as `make stubs`, but with nothing that could be a credential."""
    name = command.name_without_version
    takes_a_task = name in (*_TASK_RUNNERS, *_PACKAGE_FILES, *_INTERPRETERS, "git")
    count = 3 if command.words[1:2] == ("run",) else 2
    task = takewhile(_PLAIN_TASK.fullmatch, command.words[1:count]) if takes_a_task else ()
    return " ".join([command.name, *task])


def may_format(command: Command, path: str) -> bool:
    """Check for a formatter that may know the file's language."""
    return _is_a_formatter(command) and path.endswith(_FORMATTED_ENDINGS.get(command.name, ""))


def _is_a_formatter(command: Command) -> bool:
    name, arguments = command.name, command.words[1:]
    if name in _WRITES_NO_TEXT or any(map(_ONLY_REPORTS.fullmatch, arguments)):
        return False
    if name in _TASK_RUNNERS and any(map(_FORMAT_TASK.fullmatch, arguments[:2])):
        return True
    is_named_like_one = name in _FORMATTED_ENDINGS or any(word in name for word in ("fmt", "format", "prettier"))
    has_a_short_option = is_named_like_one and not {"-w", "-i"}.isdisjoint(arguments)
    return name in _FORMATTERS or has_a_short_option or not _FIXING_WORDS.isdisjoint(arguments)


def _write(
    path: str, method: Method, words: frozenset[str] = frozenset(), *, shows_its_text: bool = False
) -> FileEvent:
    return FileEvent(FileEventKind.PERHAPS_CHANGED, path, method, words=words, shows_its_text=shows_its_text)


def _prints_its_text(command: Command) -> bool:
    if command.words == ("cat",):
        return command.here_document is not None
    return command.name in ("echo", "printf") and "$" not in command.text


def _by_arguments(command: Command) -> Iterator[FileEvent]:
    if command.name == "find" and "-exec" in command.words[:-1]:
        start = command.words.index("-exec")
        names = _names_found_by(command.words[:start])
        for write in _by_arguments(command._replace(words=command.words[start + 1 :])):
            is_any_file = write.method is Method.PIPE
            yield from (write._replace(path=name) for name in (names if is_any_file else [write.path]))
        return
    name = command.name_without_version
    arguments = command.words[1:]
    operands = [word.rpartition("=")[2] if word.startswith("--") else word for word in arguments]
    operands = [word for word in operands if word and not word.startswith("-")]
    if name in _PACKAGE_FILES and any(map(_PACKAGE_VERBS.fullmatch, operands[:2])) and operands != ["version"]:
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
        is_literal = name == "tee" and command.here_document is not None
        yield from (_write(path, Method.DIRECT, shows_its_text=is_literal) for path in operands)
    elif name in _WRITES_NO_TEXT:
        return
    elif _is_a_formatter(command):
        paths = [path for path in operands if path not in ("check", "run") and not _FORMAT_TASK.fullmatch(path)]
        yield from (_write(path.removesuffix("/..."), Method.FORMATTER) for path in paths or ["."])
    elif (
        name == "eslint"
        or (name in _FORMATTED_ENDINGS and name not in _PACKAGE_FILES)
        or not _CHECKING_WORDS.isdisjoint(arguments)
    ):
        return
    elif name in _INTERPRETERS:
        script = command.here_document or (operands[0] if command.has_inline_code and operands else "")
        if _SCRIPT_WRITES.search(script):
            quoted = dict.fromkeys(_QUOTED_PATH.findall(script))
            yield from (_write(path, Method.INLINE_SCRIPT) for path in quoted if not _FILE_MODE.fullmatch(path))
        script_arguments = operands if "-" in arguments else operands[1:]
        yield from _given_to("" if script else "".join(operands[:1]), script_arguments, arguments)
    else:
        yield from _given_to(name, operands, arguments)


def _names_found_by(words: Sequence[str]) -> list[str]:
    """Return wildcards for the files that `find` selects by name."""
    triples = zip(words, words[1:], words[2:], strict=False)
    names = [name for before, option, name in triples if option == "-name" and before not in ("!", "-not")]
    return ["*"] if not names or "-prune" in words else [f"*{name.lstrip('*')}" for name in names]


def _given_to(program: str, paths: Sequence[str], arguments: Sequence[str]) -> Iterator[FileEvent]:
    """An unknown program may only read its files, unless an option or its own name says otherwise."""
    words = [part for word in arguments for part in (word.split("=", 1) if word.startswith("-") else [word])]
    outputs = {path for option, path in pairwise(words) if _OUTPUT_OPTION.fullmatch(option)}
    writes_all = not outputs and _GENERATING_NAME.search(file_name(program))
    for path in paths:
        yield _write(path, Method.GENERATOR if writes_all or path in outputs else Method.UNKNOWN_PROGRAM)


def _edited_in_place(operands: Sequence[str]) -> Iterator[FileEvent]:
    """When file names come from a variable or a pipe, only the replacement's words can identify the files."""
    substitutions = [found for operand in operands for found in _SUBSTITUTION.finditer(operand)]
    only_deletes = not substitutions and any(map(_DELETION.search, operands[:1]))
    pieces = [_literal_pieces(found["new"]) for found in substitutions]
    words = frozenset().union(*pieces) if all(pieces) else frozenset()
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


def _literal_pieces(replacement: str) -> frozenset[str]:
    """Return the letters of the longest literal stretch in each line of a replacement."""
    lines = replacement.replace("\\n", "\n").split("\n")
    return frozenset(filter(None, (max(map(letters, _NOT_LITERAL.split(line)), key=len) for line in lines)))
