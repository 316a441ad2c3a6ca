"""Masks credentials and home folders, by the rules of detect-secrets. Best effort: it knows shapes, not secrets."""

import os
import re
from collections import Counter
from collections.abc import Iterator
from importlib.util import find_spec
from typing import Any

from pi_lsp.core.values import Json
from pi_lsp.errors import PiLspError

_HOME = re.compile(r"(?:/home|/Users|[A-Za-z]:\\Users)[/\\][^/\\]+|/root\b")
_TOKEN_REST = re.compile(r"[\w+/=.-]*")
_KEYWORD = re.compile(r"pass|pwd|secret|key|token|contrase", re.IGNORECASE)
_KEYWORD_LINE_CHARS = 1000  # the keyword rules take quadratic time

# detect-secrets finds only the first line of a key, and lacks the tokens of model providers.
_OWN_RULES = (
    ("Private Key", r"-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----(?s:.*?)(?:-----END [A-Z ]*-----|\Z)"),
    ("API Key", r"\b(?:sk-[\w-]{20,}|AIza[\w-]{30,}|github_pat_\w{20,}|hf_\w{30,})"),
    ("Bearer Token", r"(?<=Bearer )[\w.~+/=-]{16,}"),
)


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
            if name != "Public IP (ipv4)":
                self._rules += [(name, pattern) for pattern in getattr(detector(), "denylist", ())]
        self._keyword_rules = keyword.QUOTES_REQUIRED_DENYLIST_REGEX_TO_GROUP | keyword.CONFIG_DENYLIST_REGEX_TO_GROUP
        homes = {os.path.expanduser("~"), *_HOME.findall(cwd)[:1]} - {"/", "~"}
        self._home = re.compile("|".join(rf"{re.escape(home)}(?![\w-])" for home in homes) or "(?!)")
        self.home_masked = False

    def mask(self, text: str) -> str:
        pieces, position = [], 0
        for start, end, name in sorted(self._secrets(text), key=lambda found: (found[0], -found[1])):
            if start >= position:
                pieces += [text[position:start], f"[masked: {name}]"]
            position = max(position, end)
        text, homes = self._home.subn("~", "".join(pieces) + text[position:])
        self.home_masked |= homes > 0
        return text

    def mask_record(self, record: Json) -> Json:
        try:
            masked: Json = self.mask_all(record)
        except RecursionError:
            return {}
        return masked

    def mask_all(self, value: Any) -> Any:
        """In every string of a record or a page."""
        if isinstance(value, str):
            return self.mask(value)
        if isinstance(value, dict):
            return {key: self._field(key, item) for key, item in value.items()}
        if hasattr(value, "_make"):
            return value._make(map(self.mask_all, value))
        return list(map(self.mask_all, value)) if isinstance(value, list | tuple) else value

    def _field(self, key: str, value: Any) -> Any:
        if key == "data" and isinstance(value, str):
            return ""  # an image, which no export shows
        if isinstance(value, str) and _KEYWORD.search(key) and any(self._keyword_values(f'{key}="{value}"')):
            return "[masked: Secret Keyword]"
        return self.mask_all(value)

    def _secrets(self, text: str) -> Iterator[tuple[int, int, str]]:
        for name, pattern in self._rules:
            for match in pattern.finditer(text):
                if name == "Basic Auth Credentials":
                    yield *match.span(1), name
                else:
                    rest = _TOKEN_REST.match(text, match.end())  # some rules match only how a token starts
                    yield match.start(), rest.end() if rest and match[0][-1:].isalnum() else match.end(), name
        for line in re.finditer(rf".{{1,{_KEYWORD_LINE_CHARS}}}", text):
            if _KEYWORD.search(line[0]):
                for start, end in self._keyword_values(line[0]):
                    yield line.start() + start, line.start() + end, "Secret Keyword"

    def _keyword_values(self, line: str) -> Iterator[tuple[int, int]]:
        for pattern, group in self._keyword_rules.items():
            for match in pattern.finditer(line):
                if len(match[group] or "") >= 6 and "[masked" not in match[group]:
                    yield match.span(group)


def masked_in(text: str) -> dict[str, int]:
    return dict(Counter(re.findall(r"\[masked: ([^\]\n]+)\]", text)))
