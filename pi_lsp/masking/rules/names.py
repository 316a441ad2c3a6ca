"""Rates how strongly the name of a setting, flag or field suggests that its value is a credential."""

from enum import IntEnum, auto
from functools import lru_cache
from itertools import pairwise

from pi_lsp.base.patterns import lazy_regex
from pi_lsp.masking.rules.values import words_of


class NameStrength(IntEnum):
    """How strongly a name suggests that its value is a credential, from weakest to strongest."""

    NONE = 0
    FAINT = auto()  # `key`, which is usually the key of a map
    LIKELY = auto()  # `token`, `MAPS_KEY`
    PARTIAL = auto()  # `passwordForDb`, but also `passwordStrength`
    SURE = auto()  # `password`, `apiKey`


CUE_SOURCE = r"p(?:ass|w|sk|at\b)|s(?:ecret|ig(?:nature)?=|alt)|key|token|a(?:uth|ccess)|c(?:red|ontrase)|refresh"
CUE = lazy_regex(CUE_SOURCE)
"""Every name that suggests a credential contains a match of this, once it is in lower case."""
NOUNS = ("pass", "pw", "secret", "token", "key", "cred")
"""A heading or a command that names a credential contains one of these word stems."""

_SURE = lazy_regex(
    r"(?:pass_?(?:word|wd|phrase|code)|secret|contrase_?[nñ]_?a|(?:db|database|key|store|ssh|require)pass|masterauth"
    r"|(?:api|auth|secret|access|priv|private|client|service|account|db|database|master|signing|encryption)_?key"
    r"|(?:api|auth|access|refresh|bearer|bot)_?token|_(?:pass|pwd|pw|psk))$|^pwd$"
)
_LIKELY = lazy_regex(
    r"(?:token|(?:^|_)(?:pass|pw|psk|auth|creds?|credentials?|pat)|key_data)$|^(?:access|refresh)$|(?:^|_)token_"
)
_FAINT = lazy_regex(r"(?:^|_)(?:keys?|tokens|salt)$|^sig$|^x_(?:amz|goog)_signature$")
_PARTIAL = lazy_regex(r"passw(?:or)?d|secret|(?:api|auth|access|private)_?key")
_HARMLESS_BEFORE_KEY = frozenset(
    """pub public publishable site cache idempotency dedup dedupe foreign sort partition row routing object host
    session storage query group lookup unique input""".split()  # noqa: SIM905
)
_HARMLESS_BEFORE_TOKEN = ("page", "next", "continuation", "cancel", "cancellation", "sync", "pad", "eos", "bos", "unk")
_HARMLESS_NAMES = ("oldpwd", "old_pwd", "first_pass", "second_pass")
_PROPERTIES = frozenset(
    """id ids name file path dir url uri arn ref env type field label sha digest fingerprint count at version length
    size policy strength mode kind format prefix header provider source status error message hint
    location""".split()  # noqa: SIM905
)
"""A name that ends in one of these words refers to a property of a credential, not to the credential."""
_IGNORED_SUFFIXES = frozenset(
    {"prod", "production", "dev", "staging", "test", "live", "old", "new", "value", "base", "b", "confirm", "raw"}
)
_WORDS_FOR_OTHER_THINGS = frozenset(
    """id ids uid uuid guid arn name names alias label title user username login email owner account host hostname
    server region project namespace version revision commit commits sha hash digest checksum fingerprint thumbprint
    etag serial accessor request trace span job run build branch tag release ticket issue pr url uri endpoint path
    file folder date time at timestamp created updated modified expires expiry expiration type kind status state
    algorithm alg kid model error code count length size prefix format scope scopes policy policies field column
    header variable flag function method test description""".split()  # noqa: SIM905
)


def names_something_else(label: str) -> bool:
    """Return True if a value with this label is not a credential, however much it looks like one."""
    words = [word for word in words_of(label) if not word.isdigit()]
    return bool(words) and words[-1] in _WORDS_FOR_OTHER_THINGS


def names_a_password(name: str) -> bool:
    """Return True for the name of a password. People choose passwords, so an ordinary word can be one."""
    return name_strength(name) is NameStrength.SURE and ("pass" in name.lower() or "pw" in name.lower())


def label_strength(label: str) -> NameStrength:
    """Rate a label such as "Password field" or `YOUR_TOKEN_HERE` by its strongest word or pair of words."""
    words = words_of(label)
    return max(map(name_strength, ["", *words, *map("_".join, pairwise(words))]))


@lru_cache(4096)
def name_strength(name: str) -> NameStrength:
    words = list(words_of(name))
    while words and (words[-1].isdigit() or words[-1] in _IGNORED_SUFFIXES):
        words.pop()
    snake_case = "_".join(words)
    if snake_case.endswith("secret_id") or name.endswith("SESSION_KEY"):
        return NameStrength.LIKELY
    if not words or _is_harmless(words):
        return NameStrength.NONE
    if _SURE.search(snake_case):
        return NameStrength.SURE
    if _PARTIAL.search(snake_case):
        return NameStrength.PARTIAL
    if _LIKELY.search(snake_case):
        return NameStrength.LIKELY
    if snake_case.endswith("_key") or (snake_case.endswith("key") and name.isupper()):
        return NameStrength.FAINT if snake_case.endswith("primary_key") or _is_camel_case(name) else NameStrength.LIKELY
    return NameStrength.FAINT if _FAINT.search(snake_case) else NameStrength.NONE


def _is_harmless(words: list[str]) -> bool:
    *qualifiers, last = words
    qualifier = qualifiers[-1] if qualifiers else ""
    if last in ("key", "keys", "token"):
        return qualifier.endswith(_HARMLESS_BEFORE_TOKEN) if last == "token" else qualifier in _HARMLESS_BEFORE_KEY
    is_another_key = last.removesuffix("s").removesuffix("key") in _HARMLESS_BEFORE_KEY and "key" in last
    return is_another_key or (bool(qualifier) and last in _PROPERTIES) or "_".join(words) in _HARMLESS_NAMES


def _is_camel_case(name: str) -> bool:
    """Names like `itemKey` are common in code and rare in configuration."""
    return name.endswith("Key") and name[-4:-3].isalnum()
