"""Finds tokens by the format that their issuer gives them."""

import re
from collections.abc import Iterable, Iterator
from functools import cache
from typing import NamedTuple

from pi_lsp.base.patterns import lazy_regex
from pi_lsp.masking.rules.cues import RareEndings, any_of, find_all
from pi_lsp.masking.rules.span import PRIVATE_KEY, CredentialSpan
from pi_lsp.masking.rules.values import is_an_id, looks_random

# `\b` is not enough: a key can directly follow Chinese text, a colour code in JSON, an escape or `mysql -p`.
_WORD_START = r"(?:(?<![A-Za-z0-9])|(?<=\\[nrt])|(?<=[0-9]m)|(?<=%[0-9A-F]{2})|(?<=-p))"
_OUTSIDE_BASE64 = r"(?<![\w+/-])"
_ANYWHERE = ""
_LONGER_THAN_A_NAME = 30


class _Shape(NamedTuple):
    kind: str
    prefixes: str
    rest: str
    start: str = _WORD_START
    could_be_words: bool = False  # as in `sk-learn-compatible-estimator`
    keeps_prefix: bool = False


_API_KEYS = """sk- sk_ gsk_ xai- AIza github_pat_ hf_ pplx- r8_ nvapi- csk- tvly- lsv2_ GOCSPX- dckr_pat_ dop_v1_
    doo_v1_ shpat_ shpss_ lin_api_ ntn_ glsa_ sbp_ sb_secret_ tskey- PMAK-"""
_GITLAB = "glpat- gldt- glft- glsoat- glrt- glcbt- glimt- glptt- glagent- gloas- GR1348941"

# If two shapes share a prefix, the earlier one is tried first.
_SHAPES = (
    _Shape("AWS Access Key", "AKIA ASIA ABIA ACCA A3T", r"[A-Z0-9]{16,24}(?![A-Za-z0-9])"),
    _Shape("GitHub Token", "ghp_ gho_ ghu_ ghs_ ghr_", r"\w{30,}", _ANYWHERE),
    _Shape("GitLab Token", _GITLAB, r"[\w-]{20,}(?:\.\w{2}\.\w+)?", _ANYWHERE),
    _Shape("Slack Token", "xoxa- xoxb- xoxc- xoxe- xoxo- xoxp- xoxr- xoxs- xapp-", r"\d[\w-]{2,}", _ANYWHERE),
    _Shape("Stripe Access Key", "sk_live_ rk_live_ sk_test_ rk_test_ whsec_", r"[A-Za-z0-9]{16,}", _ANYWHERE),
    _Shape("SendGrid API Key", "SG.", r"[\w-]{20,24}\.[\w-]{39,}", _ANYWHERE),
    _Shape("PyPI Token", "pypi-AgE", r"[\w-]{50,}", _ANYWHERE),
    _Shape("NPM tokens", "npm_", r"[A-Za-z0-9]{30,}"),
    _Shape("NPM tokens", ":_authToken=", r"npm_\w{8,}|[A-Fa-f0-9-]{36}", _ANYWHERE, keeps_prefix=True),
    _Shape("Square OAuth Secret", "sq0csp- sq0atp-", r"[\w-]{22,}", _ANYWHERE),
    _Shape("Twilio API Key", "AC SK", r"[a-z0-9]{32}(?![A-Za-z0-9])"),
    _Shape("Artifactory Credentials", "AKC", r"[A-Za-z0-9]{10,200}(?![\w+/])", _OUTSIDE_BASE64, could_be_words=True),
    _Shape(
        "Artifactory Credentials", "AP", r"[0-9A-F][A-Za-z0-9]{8,200}(?![\w+/])", _OUTSIDE_BASE64, could_be_words=True
    ),
    _Shape("JSON Web Token", "eyJ", r"(?>[\w=-]{5,500})(?>\.[\w=-]{2,})(?>\.{1,2}[\w=+/-]{4,}){0,3}"),
    _Shape("OpenAI Token", "sk-", r"[\w-]{20,200}?T3BlbkFJ[\w-]{20,}", _ANYWHERE),
    _Shape("API Key", _API_KEYS, r"[\w-]{20,}", could_be_words=True),
    _Shape(
        "API Key", "ya29. hvs. dp.pt. dp.st. sntrys_ sntryu_ ATATT3", r"[\w.=-]{20,200}[\w=-]*", could_be_words=True
    ),
    _Shape("API Key", "dapi key-", r"[0-9a-f]{32}(?![A-Za-z0-9])", _OUTSIDE_BASE64),
    _Shape(PRIVATE_KEY, "AGE-SECRET-KEY-1", r"[A-Z0-9]{50,}"),
    _Shape("Slack Token", "hooks.slack.com/services/", r"T\w+/B\w+/\w+", keeps_prefix=True),
    _Shape("Discord Bot Token", "discord.com/api/webhooks/", r"\d+/[\w-]{30,}", keeps_prefix=True),
    _Shape("SoftLayer Credentials", "api.softlayer.com/soap/", r"v3(?:\.1)?/[a-z0-9]{64}", keeps_prefix=True),
    _Shape("Azure Storage Account access key", "AccountKey=", r"[A-Za-z0-9+/=]{40,}", _ANYWHERE, keeps_prefix=True),
)


class _Unprefixed(NamedTuple):
    kind: str
    middle: re.Pattern[str]
    """This matches from the first symbol on, because a regex that starts with a literal is many times faster."""
    before: re.Pattern[str]


_REACH_BACK = 40
_UNPREFIXED = (
    _Unprefixed("Mailchimp Access Key", lazy_regex(r"-us[0-9]{1,2}"), lazy_regex(r"[0-9a-z]{32}\Z")),
    _Unprefixed("Telegram Bot Token", lazy_regex(r":(?<=\d{8}:)[\w-]{35}(?![\w-])"), lazy_regex(r"\d{8,10}\Z")),
    _Unprefixed(
        "Discord Bot Token",
        lazy_regex(r"\.[\w-]{6}\.[\w-]{27,}", re.ASCII),
        lazy_regex(r"(?<![A-Za-z0-9])[MNO][\w-]{23,27}\Z", re.ASCII),
    ),
)

_BESIDE_AN_AWS_ID = lazy_regex(r"(?<![A-Za-z0-9+])(?:[A-Za-z0-9/+]{40}|[A-Za-z0-9/+]{100,}=*)(?![A-Za-z0-9/+])")
_AWS_REACH = 300
_PREFIXES = RareEndings(prefix for shape in _SHAPES for prefix in shape.prefixes.split())


def find(text: str) -> Iterator[CredentialSpan]:
    yield from _prefixed(text, _PREFIXES.find_all(text))
    for shape in _UNPREFIXED:
        for middle in shape.middle.finditer(text):
            if before := shape.before.search(text, max(0, middle.start() - _REACH_BACK), middle.start()):
                yield CredentialSpan(before.start(), middle.end(), shape.kind)


def find_aws_secrets(text: str) -> Iterator[CredentialSpan]:
    for key_id in _prefixed(text, find_all(text, ("AKIA", "ASIA"))):
        yield from _aws_secrets_beside(text, key_id)


def _prefixed(text: str, prefixes: Iterable[tuple[int, str]]) -> Iterator[CredentialSpan]:
    scanned_to = 0
    for start, prefix in prefixes:
        if start < scanned_to:
            continue
        for shape in _shapes_with(prefix):
            if token := _pattern_of(shape).match(text, start):
                if _looks_like_a_key(token["rest"], shape):
                    yield CredentialSpan(*token.span("rest" if shape.keeps_prefix else 0), shape.kind)
                scanned_to = token.end()
                break


@cache
def _shapes_with(prefix: str) -> list[_Shape]:
    """Include shapes with a longer prefix, such as `sk_live_` for `sk_`."""
    return [shape for shape in _SHAPES if any(own.startswith(prefix) for own in shape.prefixes.split())]


@cache
def _pattern_of(shape: _Shape) -> re.Pattern[str]:
    return re.compile(f"{shape.start}{any_of(shape.prefixes.split())}(?P<rest>{shape.rest})", re.ASCII)


def _aws_secrets_beside(text: str, key_id: CredentialSpan) -> Iterator[CredentialSpan]:
    """A secret access key has no prefix, but it has a fixed length and is usually close to its key id."""
    start = max(0, key_id.start - _AWS_REACH)
    end = key_id.end + 10 * _AWS_REACH  # an AWS session token is long
    around = text[start : key_id.start] + " " * (key_id.end - key_id.start) + text[key_id.end : end]
    for match in _BESIDE_AN_AWS_ID.finditer(around):
        is_near = start + match.start() < key_id.end + _AWS_REACH
        if is_near and looks_random(match[0]) and not is_an_id(match[0]):
            yield CredentialSpan(start + match.start(), start + match.end(), "AWS Secret Key")


def _looks_like_a_key(rest: str, shape: _Shape) -> bool:
    if not rest.strip("xX-_"):
        return False
    if not shape.could_be_words:
        return True
    has_a_digit = any(map(str.isdigit, rest))
    if rest.isalnum() and (has_a_digit or len(rest) >= _LONGER_THAN_A_NAME):
        return True
    return (has_a_digit or not (rest.islower() or rest.isupper())) and looks_random(rest)
