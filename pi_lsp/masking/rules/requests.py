"""Rates how clearly a command, a path or a tool call names a credential as the thing that it reads or writes."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise, zip_longest
from typing import TYPE_CHECKING

from pi_lsp.base.patterns import lazy_regex
from pi_lsp.base.values import leaf_values
from pi_lsp.masking.rules.names import NOUNS, NameStrength, name_strength, names_something_else
from pi_lsp.session import Call
from pi_lsp.session.message import Effect

if TYPE_CHECKING:
    from pi_lsp.activity.shell.commands import Command

_SECRET_COMMANDS = (
    *("vault kv", "vault read", "vault write", "vault login", "bao kv", "op read", "op item get", "pass ", "gopass "),
    *("bw get", "lpass show", "keyring get", "sops ", "doppler ", "chamber read", "ansible-vault ", "gpg -d"),
    *("aws ssm get-parameter", "aws ssm put-parameter", "aws kms decrypt", "openssl rand", "pwgen", "chpasswd"),
)
"""These commands handle credentials whatever their arguments are."""
_CUES = (*NOUNS, *_SECRET_COMMANDS)

_PRINT_NO_VALUES = frozenset(
    """ls find fd tree stat file wc du test [ [[ which type pwd mkdir rm mv cp touch chmod chown ln go cargo pytest
    jest vitest tsc eslint ruff mypy gofmt golangci-lint make md5sum sha1sum sha256sum shasum cksum diff export
    unset for""".split()  # noqa: SIM905
)
_NAME_ONLY_VERBS = frozenset({"ls", "list", "list-secrets", "describe", "describe-secret", "rm", "delete", "--help"})
_GREPS = frozenset({"grep", "egrep", "rg", "ag"})
_LINE_EDITORS = frozenset({"cut", "awk", "sed", "tr"})
_FOLDERS = frozenset({"secrets", ".secrets", "secret", "credentials", ".credentials", "passwords", ".tokens", ".keys"})
_HARMLESS_NAMES = frozenset({"pwd", "oldpwd", "auth", "access", "refresh", "tokens"})
_LONGEST_WORD = 200

_SOURCE_FILE = lazy_regex(
    r"(?i)\.(?:[cm]?[jt]sx?|py|go|rs|rb|java|kt|swift|[ch](?:pp)?|cs|php|exs?|lua|sh|md|rst|html|css|vue|lock|pub)$"
)
_DATA_EXTENSION = lazy_regex(r"\.(?:txt|json|ya?ml|toml|ini|env|enc|gpg|age|b64|bak|local)$")
_ONLY_THE_MATCH = lazy_regex(r" -[A-Za-z]*o")
_NAME = lazy_regex(r"[\w.~/\\-]+")
_PRINTS = lazy_regex(r"\b(?:echo|printf|printenv)\b|^\$env:")
_PASSES_A_VALUE = lazy_regex(r"[A-Z_]+=|[\w-]+: |--[\w-]+=\$")
_VARIABLE = lazy_regex(r"(?:\$\{?(?:env:)?|%)(\w+)")


def call_strength(call: Call) -> NameStrength:
    if call.command:
        return command_strength(call.command)
    if call.path or call.effect in (Effect.READS, Effect.EDITS):
        return path_strength(call.path)
    if call.effect is Effect.DELEGATES or not _NAME_ONLY_VERBS.isdisjoint(call.name.lower().split("_")):
        return NameStrength.NONE
    single_words = (value for value in leaf_values(call.arguments) if len(value) < _LONGEST_WORD and " " not in value)
    return _highest(map(path_strength, [call.name, *single_words]))


def command_strength(command: str) -> NameStrength:
    """Rate how likely any program in the command is to print a credential."""
    lower = command.lower()
    if not any(map(lower.__contains__, _CUES)):
        return NameStrength.NONE
    from pi_lsp.activity.shell.following import commands_as_typed  # few commands get this far

    programs = commands_as_typed(command)
    strengths: list[NameStrength] = []
    for program, following in zip_longest(programs, programs[1:]):
        piped_to = following.name if following and program.after == "|" else ""
        if program.name in _GREPS and piped_to not in _LINE_EDITORS and not _ONLY_THE_MATCH.search(program.text):
            strengths += map(path_strength, program.operands[1:])  # grep prints the name too, so other rules apply
        elif piped_to not in _PRINT_NO_VALUES:
            strengths.append(program_strength(program))
    return _highest(strengths)


def program_strength(program: "Command") -> NameStrength:
    name, words = program.name, program.words
    if name == "az" and "keys" in words:  # `az ... keys list` prints the values
        return NameStrength.SURE
    if name in _PRINT_NO_VALUES or not _NAME_ONLY_VERBS.isdisjoint(words[1:4]):
        return NameStrength.NONE
    if name == "git" and not {"credential", "config"}.intersection(words):
        return NameStrength.NONE
    if any(names_something_else(field) for field in _selected_fields(words)):
        return NameStrength.NONE
    if f"{program.text} ".startswith(_SECRET_COMMANDS):
        return NameStrength.SURE
    if name in ("echo", "printf"):
        return _highest(map(_base_name_strength, _VARIABLE.findall(program.text)))
    short_words = (word for word in _without_credentials_used(words) if len(word) < _LONGEST_WORD)
    return _highest(path_strength(name) for word in short_words for name in _NAME.findall(word))


def _without_credentials_used(words: Sequence[str]) -> Iterator[str]:
    """Drop credentials that are passed in a variable, header or flag, since the program does not print those."""
    for word, following in zip_longest(words, words[1:], fillvalue=""):
        if _PRINTS.search(word):
            yield word
        elif not _PASSES_A_VALUE.match(word) and not (word.startswith("--") and following.startswith("$")):
            yield _VARIABLE.sub("", word)


def _selected_fields(words: Sequence[str]) -> Iterator[str]:
    """Yield the arguments that select one field of a secret's record, as in `--query VersionId`."""
    for flag, word in pairwise(words):
        if flag == "--query" or "jsonpath=" in word or (flag, word) == ("-o", "name"):
            yield word


def path_strength(path: str) -> NameStrength:
    """Rate a file path or a name in a secret store. A source file such as `token.go` holds code, not a token."""
    lower = path.lower()
    if not any(map(lower.__contains__, NOUNS)) or _SOURCE_FILE.search(path) or lower == "/etc/passwd":
        return NameStrength.NONE
    *folders, name = path.replace("\\", "/").rstrip("/").split("/")
    folder_strength = NameStrength.NONE if _FOLDERS.isdisjoint(map(str.lower, folders)) else NameStrength.PARTIAL
    return max(folder_strength, _base_name_strength(_DATA_EXTENSION.sub("", name)))


def _base_name_strength(name: str) -> NameStrength:
    strength = name_strength(name)
    if name.lower().lstrip("-") in _HARMLESS_NAMES or name.lower().endswith("auth"):
        return NameStrength.NONE
    if strength is NameStrength.FAINT and name.lower().endswith(("keys", "key")) and len(name) > len("keys"):
        return NameStrength.LIKELY
    return strength if strength >= NameStrength.LIKELY else NameStrength.NONE


def _highest(strengths: Iterable[NameStrength]) -> NameStrength:
    return max(strengths, default=NameStrength.NONE)
