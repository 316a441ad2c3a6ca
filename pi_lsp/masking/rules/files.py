"""Finds credentials by their position in known file formats: .netrc, .pgpass, password hashes, Kubernetes Secrets."""

from collections.abc import Iterator
from itertools import pairwise

from pi_lsp.base.patterns import lazy_regex
from pi_lsp.masking.rules.span import PASSWORD, CredentialSpan
from pi_lsp.masking.rules.values import is_a_stand_in

KUBERNETES_SECRET = "Kubernetes Secret"

_GAP = r"(?>(?:\s|\\[nt]|(?<=\s)(?:[+-]|\d{1,6}[\t→ ])){1,40})"  # allows for line numbers and diff markers
_NETRC = lazy_regex(
    rf"""(?:machine{_GAP}\S{{1,200}}?|default){_GAP}(?:(?:login|account|port){_GAP}\S{{1,200}}?{_GAP}){{1,3}}"""
    rf"""password{_GAP}"?((?<=")[^"\n]+|[^\s"'\\]+)"""
    rf"""|machine{_GAP}[\w-]{{1,60}}\.[\w.-]{{1,200}}{_GAP}password{_GAP}([^\s"'\\]+)"""
)
_PGPASS = lazy_regex(
    r""":(?:[56]\d{3}|\*):(?:[A-Za-z_][\w-]{0,62}|\*):[A-Za-z_][\w.-]{0,62}:([^\s"']{4,200})(?![^\r\n"'])"""
)
_PASSWORD_HASH = lazy_regex(r"(\$(?:2[aby]|apr1|argon2id?|[156y])\$[\w./+=,$]{20,})")

_IS_A_SECRET = lazy_regex(r"""kind\\?"?: ?\\?["']?Secret\b""")
_NEXT_OBJECT = lazy_regex(r"apiVersion|\n---")
_YAML_LINE = lazy_regex(
    r"(?m)^(?>[-+]? *\d+[\t→]|[-+]|)(?P<indent> *)(?:(?P<name>[\w.-]+):(?: +|\r?$))?(?P<value>[^\r\n]*)"
)
_JSON_DATA = lazy_regex(r'"(?:data|stringData)\\?": ?\{([^{}]*)')
_JSON_VALUE = lazy_regex(r'": ?\\?"([^"\\]+)')


def find(text: str) -> Iterator[CredentialSpan]:
    patterns = [_PGPASS]
    if ("machine" in text or ("default" in text and "login" in text)) and ("password " in text or "password\t" in text):
        patterns.append(_NETRC)
    if text.count("$") > 2:
        patterns.append(_PASSWORD_HASH)
    for pattern in patterns:
        for match in pattern.finditer(text):
            group = match.lastindex or 0
            if not is_a_stand_in(match[group]):
                yield CredentialSpan(*match.span(group), PASSWORD)
    if "kind" in text and "Secret" in text:
        for start, end in _values_of_secrets(text):
            if not is_a_stand_in(text[start:end]):
                yield CredentialSpan(start, end, KUBERNETES_SECRET)


def _values_of_secrets(text: str) -> Iterator[tuple[int, int]]:
    """Yield the spans of the values in Secret objects only, since a ConfigMap has a `data` field too."""
    boundaries = [0, *(match.start() for match in _NEXT_OBJECT.finditer(text)), len(text)]
    for start, end in pairwise(boundaries):
        if _IS_A_SECRET.search(text, start, end):
            yield from _yaml_values(text, start, end)
            for data in _JSON_DATA.finditer(text, start, end):
                yield from (value.span(1) for value in _JSON_VALUE.finditer(text, *data.span(1)))


def _yaml_values(text: str, start: int, end: int) -> Iterator[tuple[int, int]]:
    data_indent: int | None = None
    for line in _YAML_LINE.finditer(text, start, end):
        indent = len(line["indent"])
        if data_indent is not None and indent > data_indent:
            value = line["value"].partition(" #")[0].rstrip()
            quote_length = 1 if value.startswith(("'", '"')) else 0
            if not value.startswith("#"):
                yield line.start("value") + quote_length, line.start("value") + len(value) - quote_length
        elif line["name"]:
            data_indent = indent if line["name"] in ("data", "stringData") else None
