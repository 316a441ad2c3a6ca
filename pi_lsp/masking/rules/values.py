"""Classifies a value by its appearance alone: random, made of words, a stand-in for the real value, or an id."""

import re
from functools import lru_cache

from pi_lsp.base.patterns import lazy_regex
from pi_lsp.masking.rules.span import MASK_START

SHORTEST_DISTINCTIVE = 6

_MAX_CHARS_CHECKED = 200
_CACHE_SIZE = 16  # the same value is checked several times in a row
_MIN_MEAN_WORD_LENGTH = 2.8
_LONGEST_SINGLE_WORD = 15
_MIN_VOWEL_SHARE = 0.3
_MIN_WORD_SHARE = 0.6
_SHORTEST_DISTINCTIVE_WORDS = 12
_SHORTEST_DISTINCTIVE_NUMBER = 8
_MIN_NUMBERS_WHEN_SCRAMBLED = 3

_PIECE = lazy_regex(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|[0-9]+|[^\W_A-Za-z0-9]+")
_PRONOUNCEABLE = lazy_regex(
    r"(?![^aeiouy]{4}|.*(?:[^aeiouy]{5}"  # no long run of consonants
    r"|q[^ul]|j[^aeiouys]|[fgjkqvw][xzj]|[xz][bdgjkqvw]))"  # no pair of letters that is rare in English
    r"(?=.*[aeiouy])[a-z]{3,}"  # at least three letters, with a vowel
    r"|a[st]|b[ey]|d[bo]|i[dfnst]|my|no|o[fnr]|to|u[ip]"  # or a common word of two letters
)
_ONLY_WORDS = lazy_regex(r"[^\W\d]+(?>[-. /:']+[^\W\d]+)*[.?:]?")
_UUID = lazy_regex(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}", re.IGNORECASE)
_HASH = lazy_regex(r"[0-9a-f]{40}|[0-9a-f]{64}|(?:sha|md5)\d*[-:].+", re.IGNORECASE)
_VARIABLE = lazy_regex(r"[$@:](?:env:)?([A-Za-z_][\w.]*)(?:/.*)?|%(\w+)%|\$\d")
_TEMPLATE_OR_PATTERN = lazy_regex(
    r"\$\{|\$\(|#\{|\{\{|<%|%\(\w+\)s|^%[sv]$|\{[\w.]*\}|^\{[\w.]+[(\[]"  # ${key}, {{ key }}, %s, {keys[0]}
    r"|<[\w -]+>|^\[[\w =-]+\]$"  # <your key>, [key]
    r"|^\^\d+\.\d|\(\?[:=]"  # a version range or a regex
)
_ELIDED = lazy_regex(r"\.\.\.|…|\*\*\*|•••|^(?:\w{1,8}[-_]){0,3}(?:[xX]{3,}[-_]?)+$")  # sk-..., sk-xxxx
_LOCATION = lazy_regex(r"(?:[a-z][a-z0-9+]{1,15}://|~/|\.\.?/|[A-Z]:\\|arn:).*|/[\w.-]+(?:/[\w.-]*)+")
_STAND_IN_WORDS = frozenset(
    {"your", "here", "example", "placeholder", "redacted", "masked", "dummy", "fake", "mock", "sample", "todo"}
    | {"changeme", "replace", "insert", "xxx", "hidden", "removed"}
)
_CREDENTIAL_WORDS = frozenset({"key", "apikey", "token", "secret", "password", "passwd", "pass", "pwd"})
_NO_VALUE = frozenset(
    """true false null none nil undefined yes no on off empty unset set string str text number int bool boolean bytes
    any unknown object required optional missing invalid valid expired incorrect wrong default inherit include omit
    same-origin write read auto always never await async function lambda new this self value env prompt
    bearer basic oauth""".split()  # noqa: SIM905
)


@lru_cache(_CACHE_SIZE)
def words_of(text: str) -> tuple[str, ...]:
    """Split a name in any style, such as `dbPassword` or `DB_PASSWORD`, into lower-case words."""
    return tuple(map(str.lower, _PIECE.findall(text[:_MAX_CHARS_CHECKED])))


@lru_cache(_CACHE_SIZE)
def looks_random(value: str) -> bool:
    """Return True if the case or character class keeps changing, or if little of the value is pronounceable."""
    pieces = words_of(value)
    length = sum(map(len, pieces))
    if length > _LONGEST_SINGLE_WORD and length < _MIN_MEAN_WORD_LENGTH * len(pieces):
        return True
    return sum(map(len, filter(_is_a_word, pieces))) < _MIN_WORD_SHARE * length


def is_scrambled(value: str) -> bool:
    """Return True for a random value with a symbol and several numbers. It is a password, not an expression."""
    is_a_substitution = value.startswith("$(") and value.endswith(")")
    if value.isalnum() or is_a_substitution or "***" in value:
        return False
    return sum(map(str.isdigit, words_of(value))) >= _MIN_NUMBERS_WHEN_SCRAMBLED and looks_random(value)


def is_only_words(value: str) -> bool:
    """Return True for prose or an identifier: a pronounceable value without digits or unusual symbols."""
    if not _ONLY_WORDS.fullmatch(value[:_MAX_CHARS_CHECKED]):
        return False
    return len(value) < SHORTEST_DISTINCTIVE or not looks_random(value)


def is_distinctive(value: str) -> bool:
    """Return True if the value cannot be an ordinary word or number, so that it can be masked wherever it occurs."""
    if len(value) < SHORTEST_DISTINCTIVE or len(set(value)) == 1:
        return False
    if value.isdigit():
        return len(value) >= _SHORTEST_DISTINCTIVE_NUMBER
    if is_only_words(value):
        return len(value) >= _SHORTEST_DISTINCTIVE_WORDS or len(words_of(value)) > 2
    return True


def is_an_id(value: str) -> bool:
    return bool(_UUID.fullmatch(value) or _HASH.fullmatch(value))


def is_a_stand_in(value: str) -> bool:
    """Return True for a variable, template, placeholder or keyword that takes the place of a credential."""
    value = value[:_MAX_CHARS_CHECKED].strip()
    if not any(map(str.isalnum, value)) or value.lower() in _NO_VALUE or MASK_START.strip() in value:
        return True
    if _TEMPLATE_OR_PATTERN.search(value) or _ELIDED.search(value) or _is_a_variable(value):
        return True
    if looks_random(value):
        return False
    words = words_of(value)
    is_a_credential_name = value.isupper() and _CREDENTIAL_WORDS.issuperset(words[-1:])  # as in `API_KEY`
    return is_a_credential_name or not _STAND_IN_WORDS.isdisjoint(words)


def asks_to_be_replaced(value: str) -> bool:
    """Return True for text such as `YOUR_TOKEN` or `changeme`."""
    return not {"your", "replace", "changeme"}.isdisjoint(words_of(value)) and (value.isupper() or value.islower())


def is_a_location(value: str) -> bool:
    """Return True for a path or an address where a credential is kept, but not for base64 that starts with "/"."""
    if not _LOCATION.fullmatch(value[:_MAX_CHARS_CHECKED]):
        return False
    is_like_base64 = value.startswith("/") and "." not in value and not value.islower()
    return not (is_like_base64 and looks_random(value))


def mentions_credentials(value: str) -> bool:
    return not _CREDENTIAL_WORDS.isdisjoint(words_of(value))


def _is_a_word(piece: str) -> bool:
    """Return True for a word, or for several words written as one."""
    if not piece.isascii():
        return True
    if len(piece) > _LONGEST_SINGLE_WORD and sum(map(piece.count, "aeiou")) < _MIN_VOWEL_SHARE * len(piece):
        return False
    return bool(_PRONOUNCEABLE.fullmatch(piece))


def _is_a_variable(value: str) -> bool:
    variable = _VARIABLE.fullmatch(value)
    if not variable:
        return False
    name = variable[1] or variable[2] or ""
    return not name or name.isupper() or is_only_words(name)
