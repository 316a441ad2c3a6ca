"""Whether a command, a path or a tool's call names a credential as the thing that it reads or writes."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise, zip_longest
from typing import TYPE_CHECKING

from pi_lsp.base.patterns import lazy_regex
from pi_lsp.base.values import leaves
from pi_lsp.masking.rules.names import NOUNS, NameStrength, names_something_else, sign_of
from pi_lsp.session.message import Call, Effect

if TYPE_CHECKING:
    from pi_lsp.activity.shell.programs import Program

_STORES = (
    *("vault kv", "vault read", "vault write", "vault login", "bao kv", "op read", "op item get", "pass ", "gopass "),
    *("bw get", "lpass show", "keyring get", "sops ", "doppler ", "chamber read", "ansible-vault ", "gpg -d"),
    *("aws ssm get-parameter", "aws ssm put-parameter", "aws kms decrypt", "openssl rand", "pwgen", "chpasswd"),
)
"""Commands that are about credentials whatever they name."""
_CUES = (*NOUNS, *_STORES)

_HANDLE_NO_VALUES = frozenset(
    """ls find fd tree stat file wc du test [ [[ which type pwd mkdir rm mv cp touch chmod chown ln go cargo pytest
    jest vitest tsc eslint ruff mypy gofmt golangci-lint make md5sum sha1sum sha256sum shasum cksum diff export
    unset for""".split()  # noqa: SIM905
)
_LISTS_NAMES = frozenset({"ls", "list", "list-secrets", "describe", "describe-secret", "rm", "delete", "--help"})
_SEARCHES = frozenset({"grep", "egrep", "rg", "ag"})
_CUT_LINES = frozenset({"cut", "awk", "sed", "tr"})
_FOLDERS = frozenset({"secrets", ".secrets", "secret", "credentials", ".credentials", "passwords", ".tokens", ".keys"})
_NAME_NO_VALUE = frozenset({"pwd", "oldpwd", "auth", "access", "refresh", "tokens"})
_LONGEST_WORD = 200

_SOURCE_FILE = lazy_regex(
    r"(?i)\.(?:[cm]?[jt]sx?|py|go|rs|rb|java|kt|swift|[ch](?:pp)?|cs|php|exs?|lua|sh|md|rst|html|css|vue|lock|pub)$"
)
_DATA_ENDING = lazy_regex(r"\.(?:txt|json|ya?ml|toml|ini|env|enc|gpg|age|b64|bak|local)$")
_ONLY_THE_MATCH = lazy_regex(r" -[A-Za-z]*o")
_NAME = lazy_regex(r"[\w.~/\\-]+")
_PRINTS = lazy_regex(r"\b(?:echo|printf|printenv)\b|^\$env:")
_HANDS_OVER = lazy_regex(r"[A-Z_]+=|[\w-]+: |--[\w-]+=\$")
_VARIABLE = lazy_regex(r"(?:\$\{?(?:env:)?|%)(\w+)")


def sign_of_call(call: Call) -> NameStrength:
    if call.command:
        return sign_of_command(call.command)
    if call.path or call.effect in (Effect.READS, Effect.EDITS):
        return sign_of_path(call.path)
    if call.effect is Effect.DELEGATES or not _LISTS_NAMES.isdisjoint(call.name.lower().split("_")):
        return NameStrength.NONE
    single_words = (value for value in leaves(call.arguments) if len(value) < _LONGEST_WORD and " " not in value)
    return _highest(map(sign_of_path, [call.name, *single_words]))


def sign_of_command(command: str) -> NameStrength:
    """Of what any of its programs prints."""
    lower = command.lower()
    if not any(map(lower.__contains__, _CUES)):
        return NameStrength.NONE
    from pi_lsp.activity.shell.programs import programs_in  # few commands get this far

    programs = programs_in(command)
    signs: list[NameStrength] = []
    for program, following in zip_longest(programs, programs[1:]):
        reader = following.name if following and program.after == "|" else ""
        if program.name in _SEARCHES and reader not in _CUT_LINES and not _ONLY_THE_MATCH.search(program.text):
            signs += map(sign_of_path, program.operands[1:])  # other rules see the name that it shows with a value
        elif reader not in _HANDLE_NO_VALUES:
            signs.append(sign_of_program(program))
    return _highest(signs)


def sign_of_program(program: "Program") -> NameStrength:
    name, words = program.name, program.words
    if name == "az" and "keys" in words:  # its lists have the values
        return NameStrength.SURE
    if name in _HANDLE_NO_VALUES or not _LISTS_NAMES.isdisjoint(words[1:4]):
        return NameStrength.NONE
    if name == "git" and not {"credential", "config"}.intersection(words):
        return NameStrength.NONE
    if any(names_something_else(field) for field in _fields_picked(words)):
        return NameStrength.NONE
    if f"{program.text} ".startswith(_STORES):
        return NameStrength.SURE
    if name in ("echo", "printf"):
        return _highest(map(_sign_of_name, _VARIABLE.findall(program.text)))
    short_words = (word for word in _without_credentials_used(words) if len(word) < _LONGEST_WORD)
    return _highest(sign_of_path(name) for word in short_words for name in _NAME.findall(word))


def _without_credentials_used(words: Sequence[str]) -> Iterator[str]:
    """A program that is handed one, in a variable, a header or a flag, does not print it."""
    for word, following in zip_longest(words, words[1:], fillvalue=""):
        if _PRINTS.search(word):
            yield word
        elif not _HANDS_OVER.match(word) and not (word.startswith("--") and following.startswith("$")):
            yield _VARIABLE.sub("", word)


def _fields_picked(words: Sequence[str]) -> Iterator[str]:
    """As `--query VersionId` picks one from a secret's record."""
    for flag, word in pairwise(words):
        if flag == "--query" or "jsonpath=" in word or (flag, word) == ("-o", "name"):
            yield word


def sign_of_path(path: str) -> NameStrength:
    """Of a file's path, or of a name in a store of secrets. `token.go` holds code about tokens, and no token."""
    lower = path.lower()
    if not any(map(lower.__contains__, NOUNS)) or _SOURCE_FILE.search(path) or lower == "/etc/passwd":
        return NameStrength.NONE
    *folders, name = path.replace("\\", "/").rstrip("/").split("/")
    in_a_store = NameStrength.NONE if _FOLDERS.isdisjoint(map(str.lower, folders)) else NameStrength.PARTIAL
    return max(in_a_store, _sign_of_name(_DATA_ENDING.sub("", name)))


def _sign_of_name(name: str) -> NameStrength:
    sign = sign_of(name)
    if name.lower().lstrip("-") in _NAME_NO_VALUE or name.lower().endswith("auth"):
        return NameStrength.NONE
    if sign is NameStrength.FAINT and name.lower().endswith(("keys", "key")) and len(name) > len("keys"):
        return NameStrength.LIKELY
    return sign if sign >= NameStrength.LIKELY else NameStrength.NONE


def _highest(signs: Iterable[NameStrength]) -> NameStrength:
    return max(signs, default=NameStrength.NONE)
