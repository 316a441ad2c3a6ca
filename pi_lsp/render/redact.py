"""Masks credentials and home folders, by the rules of detect-secrets. Best effort: it knows shapes, not secrets."""

import os
import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator
from enum import Enum
from importlib.util import find_spec
from itertools import accumulate
from typing import Any, NamedTuple, TypeVar, cast

from pi_lsp.core.escapes import visible_runs
from pi_lsp.core.message import Image, Message
from pi_lsp.core.paths import home_in
from pi_lsp.errors import PiLspError

Value = TypeVar("Value")

_TOKEN_REST = re.compile(r"[\w+/=.-]*")
_KEYWORD = re.compile(r"pass|pwd|secret|key|token|contrase", re.IGNORECASE)
_KEYWORD_REACH = 300  # the keyword rules take quadratic time, so they see only this much around a keyword

_VAGUE = "Secret Keyword"

# Not `\b`: a key also follows Chinese, a colour code in JSON text or an escaped line end directly.
_START = r"(?:(?<![A-Za-z0-9])|(?<=\\[nrt])|(?<=[0-9]m))"
_SECRET_NAME = r"(?:token|api[-_]?key|passw(?:or)?d|secret)"
_VALUE = r"(?P<secret>(?=[^\s\"']{0,200}\d|[\w-]{16})[^\s\"'\\,;&\[(]{8,})"

# detect-secrets finds only the first line of a key, and lacks headers, flags and model providers' keys.
_OWN_RULES = (
    ("Private Key", r"-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----(?s:.*?)(?:-----END [A-Z ]*-----|\Z)"),
    ("Private Key", r"(?m)^(?>(?:[A-Za-z0-9+/=]{1,80}\r?\n){1,120})-----END [A-Z ]*PRIVATE KEY[A-Z ]*-----"),
    ("API Key", rf"{_START}(?:sk-|gsk_|xai-|AIza|github_pat_|hf_)(?=[\w-]{{0,200}}[0-9A-Z])[\w-]{{20,}}"),
    ("Authorization", r"(?i)(?:bearer|authorization\W{1,4}basic) (?P<secret>[\w.~+/=-]{12,})"),
    ("Basic Auth Credentials", r"://[^\s:/@]{0,200}:(?P<secret>[^\s/@]{1,200})@"),
    (_VAGUE, rf"""(?i)(?:{_SECRET_NAME}|"(?:key|access|refresh))\\?["']?\s?[:=]\s?\\?["']?{_VALUE}"""),
    (_VAGUE, rf"""(?i)--[\w-]{{0,30}}{_SECRET_NAME} ["']?{_VALUE}"""),
)
_LEFT_OUT = ("Public IP (ipv4)", "Basic Auth Credentials")  # no credential; and narrower than ours


class _Secret(NamedTuple):
    start: int
    end: int
    name: str


def can_redact() -> bool:
    return find_spec("detect_secrets") is not None


class Redactor:
    def __init__(self, cwd: str) -> None:
        if not can_redact():
            raise PiLspError(
                "Redaction needs the detect-secrets package, which is not installed. Nothing was written.",
                'In your pi-lsp checkout, run: pip install ".[redact]"',
            )
        from detect_secrets.core.plugins.util import get_mapping_from_secret_type_to_class
        from detect_secrets.plugins import keyword

        self._rules = [(name, re.compile(pattern)) for name, pattern in _OWN_RULES]
        detectors: dict[str, Any] = get_mapping_from_secret_type_to_class()
        for name, detector in sorted(detectors.items()):
            if name not in _LEFT_OUT:
                self._rules += [(name, pattern) for pattern in getattr(detector(), "denylist", ())]
        self._keyword_rules = keyword.QUOTES_REQUIRED_DENYLIST_REGEX_TO_GROUP | keyword.CONFIG_DENYLIST_REGEX_TO_GROUP
        homes = {os.path.expanduser("~"), home_in(cwd)} - {"/", "~", ""}
        self._home = re.compile("|".join(rf"{re.escape(home)}(?![\w-])" for home in homes) or "(?!)")
        self._masked: dict[str, str] = {}
        self.home_masked = False

    def counts(self) -> dict[str, int]:
        """How many different secrets of each kind were masked."""
        return dict(Counter(self._masked.values()))

    def mask(self, text: str) -> str:
        """Gives the visible text. A colour code can stand within a secret, or be all that parts it from a word."""
        runs = visible_runs(text)
        text = "".join(runs)
        secrets = [*self._secrets(text), *self._secrets_set_apart(runs)]
        pieces, position = [], 0
        for start, end, name in sorted(secrets, key=lambda one: (one.start, -one.end, one.name == _VAGUE)):
            if start >= position:
                self._masked.setdefault(text[start:end], name)
                pieces += [text[position:start], f"[masked: {name}]"]
            position = max(position, end)
        text, homes = self._home.subn("~", "".join(pieces) + text[position:])
        self.home_masked |= homes > 0
        return text

    def message(self, message: Message) -> Message:
        """Views shorten what they show, and half a credential no longer looks like one: so this comes first."""
        try:
            return self.masked(message)
        except RecursionError:
            return Message(message.kind, message.time)

    def masked(self, value: Value) -> Value:
        """A message, a document, or any other value made of tuples and JSON, with every text in it masked."""
        return cast(Value, self._masked_copy(value))

    def _masked_copy(self, value: Any) -> Any:
        if isinstance(value, Enum):
            return value
        if isinstance(value, str):
            return self.mask(value)
        if isinstance(value, Image):
            return value._replace(base64="")  # it cannot be examined
        if callable(value):
            return lambda: self._masked_copy(value())
        if isinstance(value, dict):
            return {key: self._masked_field(key, item) for key, item in value.items()}
        if hasattr(value, "_make"):
            return value._make(map(self._masked_copy, value))
        return type(value)(map(self._masked_copy, value)) if isinstance(value, list | tuple) else value

    def _masked_field(self, key: str, value: Any) -> Any:
        """The key can be what gives a value away."""
        if not isinstance(value, str) or len(value) >= _KEYWORD_REACH or "\n" in value or '="' in key:
            return self._masked_copy(value)
        assignment = self.mask(f'{key}="{value}"')
        if assignment.startswith(f'{key}="'):
            return assignment.removeprefix(f'{key}="').removesuffix('"')
        return self._masked_copy(value)

    def _secrets_set_apart(self, runs: list[str]) -> Iterator[_Secret]:
        """Sought with a space between the runs, and placed as if without."""
        if len(runs) == 1:
            return
        spaces = [end - 1 for end in accumulate(len(run) + 1 for run in runs)]
        for start, end, name in self._secrets(" ".join(runs)):
            yield _Secret(start - bisect_left(spaces, start), end - bisect_left(spaces, end), name)

    def _secrets(self, text: str) -> Iterator[_Secret]:
        for name, pattern in self._rules:
            for match in pattern.finditer(text):
                if "secret" in pattern.groupindex:
                    yield _Secret(*match.span("secret"), name)
                else:
                    rest = _TOKEN_REST.match(text, match.end())  # some rules match only how a token starts
                    yield _Secret(match.start(), rest.end() if rest and match[0][-1:].isalnum() else match.end(), name)
        for keyword in _KEYWORD.finditer(text):
            start = max(text.rfind("\n", max(0, keyword.start() - 40), keyword.start()) + 1, keyword.start() - 40)
            for first, last in self._keyword_values(text[start : start + _KEYWORD_REACH].partition("\n")[0]):
                yield _Secret(start + first, start + last, _VAGUE)

    def _keyword_values(self, line: str) -> Iterator[tuple[int, int]]:
        for pattern, group in self._keyword_rules.items():
            for match in pattern.finditer(line):
                if len(match[group] or "") >= 6 and "[masked" not in match[group]:
                    yield match.span(group)
