"""The files that a shell command may have written, as far as its words tell."""

import re
from collections.abc import Iterator, Sequence
from enum import IntEnum
from itertools import pairwise
from typing import NamedTuple

from pi_lsp.core.paths import file_name, resolve_path
from pi_lsp.core.patterns import lazy_regex

_HEREDOC = lazy_regex(r"""(?s)<<-?\s*['"]?(?P<mark>\w+)['"]?(?P<rest>[^\n]*)\n(?P<body>.*?)(?:\n\s*(?P=mark)\b|\Z)""")
_TOKEN = lazy_regex(r"""(?s)\d?>&\d|&?>>?|&&|\|\||[;|&()\n<]|(?:"(?:[^"\\]|\\.)*+"|'[^']*+'|\\.|[^\s;|&()<>])++""")
_QUOTES = lazy_regex(r"""(?s)"((?:[^"\\]|\\.)*+)"|'([^']*+)'""")
_SUBSTITUTION = lazy_regex(r"(?:^|[;\s{/\d$])s([/|#@,:!])(?P<old>(?:\\.|(?!\1).)*+)\1(?P<new>(?:\\.|(?!\1).)*+)\1")
_IN_PLACE = lazy_regex(r"-[a-zA-Z0-9]{0,3}i.*|--in-place.*|inplace")
_QUOTED_PATH = lazy_regex(r"""['"`]([^\s'"`]{1,300})['"`]""")
_SCRIPT_WRITES = lazy_regex(r"""(?i)write|dump|['"][wa]b?['"]|inplace""")
_WORD = lazy_regex(r"\w+")
_ESCAPE = lazy_regex(r"\\\w|\$\d")
_ASSIGNMENT = lazy_regex(r"\w+=.*")


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


_SEPARATORS = frozenset({"&&", "||", ";", "|", "&", "(", ")", "\n"})
_REDIRECTS = _words("> >> &> &>>")
_WRAPPERS = _words("sudo env time nice command exec xargs npx bunx uvx do then else if while ! {")
_RUNNERS = _words("uv poetry pipenv pdm bundle")
_READERS = _words(
    """cat bat head tail less more nl wc grep egrep fgrep rg ag ls ll tree find fd stat file du diff cmp echo printf
    jq yq cut sort uniq tr od xxd md5sum sha256sum shasum test [ [[ for which type realpath dirname basename rm rmdir
    mkdir touch chmod chown ln code open xdg-open vim vi nano gh git curl source . export sleep kill tar zip pi-lsp
    pytest unittest py_compile jest vitest mocha tsc tsgo mypy pyright flake8 pylint eslint shellcheck gcc g++ clang
    rustc javac get-content select-string""".lower()
)
_CHECKING_WORDS = _words("test check lint vet --check --test --dry-run --noEmit --diff")
_FIXING_FLAGS = _words("--write --fix --apply -w format fmt")
_STREAM_EDITORS = _words("sed gsed perl awk gawk")
_INTERPRETERS = _words("python node bun deno tsx ts-node ruby php bash sh zsh")
_COPIERS = _words("cp mv install rsync")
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


class Certainty(IntEnum):
    NAMES = 1
    """A program that is not known was given the file."""
    MANAGES = 2
    """A package manager keeps the file."""
    WRITES = 3


class ShellWrite(NamedTuple):
    path: str
    """Absolute. It may hold a shell's wildcards."""
    certainty: Certainty
    words: frozenset[str] = frozenset()
    """Any line that it made holds one of these. Empty if that cannot be told."""
    shows_its_text: bool = False
    """What it puts in the file is in the command or its output."""


def shell_writes(command: str, cwd: str) -> list[ShellWrite]:
    bodies = "\n".join(found["body"] for found in _HEREDOC.finditer(command))
    writes: list[ShellWrite] = []
    for tokens in _simple_commands(_HEREDOC.sub(lambda found: found["rest"], command)):
        targets = [after for before, after in pairwise(tokens) if before in _REDIRECTS]
        arguments = _without_wrappers(_before_redirects(tokens))
        if arguments[:1] in (["cd"], ["pushd"]) and arguments[1:]:
            cwd = resolve_path(arguments[1], cwd)
            continue
        is_literal = arguments[:1] in (["echo"], ["printf"]) or arguments == ["cat"]
        said = _words_in(" ".join([*arguments[1:], bodies])) if is_literal and "$" not in command else frozenset()
        found = [ShellWrite(target, Certainty.WRITES, said) for target in targets]
        found += _written_by(arguments, bodies) if arguments else ()
        writes += [write._replace(path=resolve_path(write.path, cwd)) for write in found if write.path]
    return writes


def _simple_commands(command: str) -> Iterator[list[str]]:
    tokens: list[str] = []
    for token in (*_TOKEN.findall(command.replace("\\\n", " ")), ";"):
        if token not in _SEPARATORS:
            tokens.append(_QUOTES.sub(lambda quoted: quoted[1] or quoted[2] or "", token))
        elif tokens:
            yield tokens
            tokens = []


def _before_redirects(tokens: list[str]) -> list[str]:
    ends = (at for at, token in enumerate(tokens) if token in _REDIRECTS or token == "<" or ">&" in token[:3])
    return tokens[: next(ends, len(tokens))]


def _without_wrappers(tokens: list[str]) -> list[str]:
    """What `xargs` or `find -exec` runs gets `{}` for its files."""
    if "-exec" in tokens:
        tokens = tokens[tokens.index("-exec") + 1 :]
    if "xargs" in tokens[:2]:
        tokens = [*tokens, "{}"]
    for at, token in enumerate(tokens):
        is_a_runner = (token in _RUNNERS and "run" in tokens[at + 1 : at + 2]) or (at > 0 and token == "run")
        is_a_module = token.startswith("python") and tokens[at + 1 : at + 2] == ["-m"]
        if not (token in _WRAPPERS or is_a_runner or is_a_module or token[:1] == "-" or _ASSIGNMENT.fullmatch(token)):
            return tokens[at:]
    return []


def _written_by(arguments: Sequence[str], heredoc: str) -> Iterator[ShellWrite]:
    program = file_name(arguments[0]).lower().removesuffix(".exe").rstrip("0123456789.") or arguments[0]
    flags = arguments[1:]
    operands = [word.rpartition("=")[2] if word.startswith("--") else word for word in flags]
    operands = [word for word in operands if word and not word.startswith("-")]
    if program in _PACKAGE_FILES and any(map(_PACKAGE_VERBS.fullmatch, operands[:2])):
        manifest, lock = _PACKAGE_FILES[program]
        yield ShellWrite(f"*{manifest}", Certainty.MANAGES, shows_its_text=True)
        yield ShellWrite(f"*{lock}", Certainty.MANAGES)
    elif program in _STREAM_EDITORS:
        yield from _edited_in_place(operands) if any(map(_IN_PLACE.fullmatch, flags)) else ()
    elif program in _COPIERS or (program == "git" and operands[:1] == ["mv"]):
        yield from _copies(operands)
    elif program == "tee" or (not _FIXING_FLAGS.isdisjoint(flags) and program not in _READERS - {"eslint"}):
        yield from (ShellWrite(path, Certainty.WRITES) for path in operands if "--check" not in flags)
    elif program in _READERS or not _CHECKING_WORDS.isdisjoint(flags):
        return
    elif program in _INTERPRETERS:
        is_inline = not {"-c", "-e", "--eval"}.isdisjoint(flags)
        yield from _written_by_a_script("\n".join([heredoc, *operands[: int(is_inline)]]))
        yield from (ShellWrite(path, Certainty.NAMES) for path in operands[0 if "-" in flags else 1 :])
    else:
        yield from (ShellWrite(path, Certainty.NAMES) for path in operands)


def _edited_in_place(operands: Sequence[str]) -> Iterator[ShellWrite]:
    """Files that come from a variable or a pipe could be any, so only the words of a replacement can tell."""
    substitutions = [found for operand in operands for found in _SUBSTITUTION.finditer(operand)]
    only_deletes = not substitutions and bool(operands) and re.search(r"[/\d$]d\s*$", operands[0])
    brought = [_words_in(found["new"]) - _words_in(found["old"]) for found in substitutions]
    words = frozenset().union(*brought) if all(brought) else frozenset()
    for path in () if only_deletes else operands[1:]:
        if path != "{}" and "$" not in path:
            yield ShellWrite(path, Certainty.WRITES, words)
        elif words:
            yield ShellWrite("*", Certainty.NAMES, words)


def _copies(operands: Sequence[str]) -> Iterator[ShellWrite]:
    """The last one is a file or a folder."""
    for source in operands[:-1]:
        yield ShellWrite(operands[-1], Certainty.WRITES)
        yield ShellWrite(f"{operands[-1]}/{file_name(source)}", Certainty.WRITES)


def _written_by_a_script(script: str) -> Iterator[ShellWrite]:
    if _SCRIPT_WRITES.search(script):
        yield from (ShellWrite(path, Certainty.WRITES) for path in set(_QUOTED_PATH.findall(script)))


def _words_in(text: str) -> frozenset[str]:
    return frozenset(_WORD.findall(_ESCAPE.sub(" ", text)))
