"""How surely the name of a setting, a flag or a field says that its value is a credential."""

from enum import Enum, auto
from functools import lru_cache

from pi_lsp.core.patterns import lazy_regex
from pi_lsp.masking.rules.values import words_of


class Sign(Enum):
    NONE = auto()
    FAINT = auto()
    """Such as `key`, which most often is a map's."""
    LIKELY = auto()
    """Such as `token` or `MAPS_KEY`."""
    PARTIAL = auto()
    """Such as `passwordForDb`, but also `passwordStrength`."""
    SURE = auto()
    """Such as `password` or `apiKey`."""


CUE_SOURCE = r"p(?:ass|w|sk|at\b)|s(?:ecret|ig(?:nature)?=|alt)|key|token|a(?:uth|ccess)|c(?:red|ontrase)|refresh"
CUE = lazy_regex(CUE_SOURCE)
"""Every telling name holds one, in lower case."""

_SURE = lazy_regex(
    r"(?:pass_?(?:word|wd|phrase|code)|secret|contrase_?[nñ]_?a|(?:db|database|key|store|ssh|require)pass|masterauth"
    r"|(?:api|auth|secret|access|priv|private|client|service|account|db|database|master|signing|encryption)_?key"
    r"|(?:api|auth|access|refresh|bearer|bot)_?token|_(?:pass|pwd|pw|psk))$|^pwd$"
)
_LIKELY = lazy_regex(
    r"(?:token|(?:^|_)(?:pass|pw|psk|auth|creds?|credentials?|pat)|key_data)$|^(?:access|refresh)$|(?:^|_)token_"
)
_FAINT = lazy_regex(r"(?:^|_)(?:keys?|tokens|salt)$|^sig$|^x_(?:amz|goog)_signature$")
_WITHIN = lazy_regex(r"passw(?:or)?d|secret|(?:api|auth|access|private)_?key")
_HARMLESS = lazy_regex(
    r"(?:^|_)(?:pub|public|publishable|site|cache|idempotency|dedupe?|foreign|sort|partition|row|routing|object|host"
    r"|session|storage|query|group|lookup|unique)_?keys?$"
    r"|(?:page|next|continuation|cancel|cancellation|sync|pad|eos|bos|unk)_token$|^(?:old_?pwd|first_pass|second_pass)$"
    r"|_(?:ids?|name|file|path|dir|url|uri|arn|ref|env|type|field|label|sha|digest|fingerprint|count|at|version)$"
    r"|_(?:length|size|policy|strength|mode|kind|format|prefix|header|provider|source|status|error|message|hint)$"
    r"|_location$"
)
_VARIANTS = frozenset(
    {"prod", "production", "dev", "staging", "test", "live", "old", "new", "value", "base", "b", "confirm", "raw"}
)


@lru_cache(4096)
def sign_of(name: str) -> Sign:
    words = list(words_of(name))
    while words and (words[-1].isdigit() or words[-1] in _VARIANTS):
        words.pop()
    plain = "_".join(words)
    if plain.endswith("secret_id") or name.endswith("SESSION_KEY"):
        return Sign.LIKELY
    if _HARMLESS.search(plain):
        return Sign.NONE
    if _SURE.search(plain):
        return Sign.SURE
    if _WITHIN.search(plain):
        return Sign.PARTIAL
    if _LIKELY.search(plain):
        return Sign.LIKELY
    if plain.endswith("_key") or (plain.endswith("key") and name.isupper()):
        return Sign.FAINT if plain.endswith("primary_key") or _is_camel_case(name) else Sign.LIKELY
    return Sign.FAINT if _FAINT.search(plain) else Sign.NONE


def _is_camel_case(name: str) -> bool:
    """Programs are full of the likes of `itemKey`, and configuration is not."""
    return name.endswith("Key") and name[-4:-3].isalnum()
