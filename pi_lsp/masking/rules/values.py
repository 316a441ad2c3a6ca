"""What a value looks like by itself: random, made of words, a stand-in for the real one, or an id."""

import re
from functools import lru_cache

from pi_lsp.base.patterns import lazy_regex
from pi_lsp.masking.rules.span import MASK_START

SHORTEST_DISTINCTIVE = 6

_JUDGED_CHARS = 200
_VALUES_KEPT = 16  # one is asked about several times in a row
_LEAST_MEAN_WORD = 2.8
_LONGEST_SINGLE_WORD = 15
_LEAST_SHARE_OF_VOWELS = 0.3
_LEAST_SHARE_OF_WORDS = 0.6
_LONG_FOR_WORDS = 12
_LEAST_NUMBERS_WHEN_SCRAMBLED = 3

_PIECE = lazy_regex(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|[0-9]+|[^\W_A-Za-z0-9]+")
_SAYABLE = lazy_regex(
    r"(?![^aeiouy]{4}|.*(?:[^aeiouy]{5}|q[^ul]|j[^aeiouys]|[fgjkqvw][xzj]|[xz][bdgjkqvw]))(?=.*[aeiouy])[a-z]{3,}|a[st]|b[ey]|d[bo]|i[dfnst]|my|no|o[fnr]|to|u[ip]"
)
_ONLY_WORDS = lazy_regex(r"[^\W\d]+(?>[-. /:']+[^\W\d]+)*[.?:]?")
_UUID = lazy_regex(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}", re.IGNORECASE)
_HASH = lazy_regex(r"[0-9a-f]{40}|[0-9a-f]{64}|(?:sha|md5)\d*[-:].+", re.IGNORECASE)
_VARIABLE = lazy_regex(r"[$@:](?:env:)?([A-Za-z_][\w.]*)(?:/.*)?|%(\w+)%|\$\d")
_TEMPLATE = lazy_regex(
    r"\$\{|\$\(|#\{|\{\{|<%|%\(\w+\)s|^%[sv]$|\{[\w.]*\}|^\{[\w.]+[(\[]|<[\w -]+>|^\[[\w =-]+\]$|^\^\d+\.\d|\(\?[:=]"
)
_LEFT_OUT = lazy_regex(r"\.\.\.|…|\*\*\*|•••|^(?:\w{1,8}[-_]){0,3}(?:[xX]{3,}[-_]?)+$")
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


@lru_cache(_VALUES_KEPT)
def words_of(text: str) -> tuple[str, ...]:
    """Of a name in any style, such as `dbPassword` or `DB_PASSWORD`."""
    return tuple(map(str.lower, _PIECE.findall(text[:_JUDGED_CHARS])))


@lru_cache(_VALUES_KEPT)
def looks_random(value: str) -> bool:
    """Its case or its kind of character changes all the time, or little of it can be said aloud."""
    pieces = words_of(value)
    length = sum(map(len, pieces))
    if _LONGEST_SINGLE_WORD < length < _LEAST_MEAN_WORD * len(pieces):
        return True
    return sum(map(len, filter(_is_a_word, pieces))) < _LEAST_SHARE_OF_WORDS * length


def is_scrambled(value: str) -> bool:
    """Random, with signs and with digits all through it, as no piece of code is."""
    is_a_substitution = value.startswith("$(") and value.endswith(")")
    if value.isalnum() or is_a_substitution or "***" in value:
        return False
    return sum(map(str.isdigit, words_of(value))) >= _LEAST_NUMBERS_WHEN_SCRAMBLED and looks_random(value)


def is_only_words(value: str) -> bool:
    """Like prose or an identifier: without a digit or an unusual sign, and sayable."""
    if not _ONLY_WORDS.fullmatch(value[:_JUDGED_CHARS]):
        return False
    return len(value) < SHORTEST_DISTINCTIVE or not looks_random(value)


def is_distinctive(value: str) -> bool:
    """Whether, wherever it stands, it is the credential and no ordinary word or number."""
    if len(value) < SHORTEST_DISTINCTIVE or len(set(value)) == 1:
        return False
    if value.isdigit():
        return len(value) >= 8
    if is_only_words(value):
        return len(value) >= _LONG_FOR_WORDS or len(words_of(value)) > 2
    return True


def is_an_id(value: str) -> bool:
    return bool(_UUID.fullmatch(value) or _HASH.fullmatch(value))


def is_a_stand_in(value: str) -> bool:
    """A variable, a template, a placeholder or a keyword, where a credential could stand."""
    value = value[:_JUDGED_CHARS].strip()
    if not any(map(str.isalnum, value)) or value.lower() in _NO_VALUE or MASK_START.strip() in value:
        return True
    if _TEMPLATE.search(value) or _LEFT_OUT.search(value) or _is_a_variable(value):
        return True
    if looks_random(value):
        return False
    words = words_of(value)
    is_the_name_of_one = _CREDENTIAL_WORDS.issuperset(words[-1:]) and value.isupper()
    return is_the_name_of_one or not _STAND_IN_WORDS.isdisjoint(words)


def is_a_placeholder(value: str) -> bool:
    """It asks the reader to put something in its place."""
    return not {"your", "replace", "changeme"}.isdisjoint(words_of(value)) and (value.isupper() or value.islower())


def is_a_location(value: str) -> bool:
    """A path or an address, at which a credential is kept. Base64 can start with a slash too."""
    if not _LOCATION.fullmatch(value[:_JUDGED_CHARS]):
        return False
    is_like_base64 = value.startswith("/") and "." not in value and not value.islower()
    return not (is_like_base64 and looks_random(value))


def speaks_of_credentials(value: str) -> bool:
    return not _CREDENTIAL_WORDS.isdisjoint(words_of(value))


def _is_a_word(piece: str) -> bool:
    """Or several, written as one."""
    if not piece.isascii():
        return True
    if len(piece) > _LONGEST_SINGLE_WORD and sum(map(piece.count, "aeiou")) < _LEAST_SHARE_OF_VOWELS * len(piece):
        return False
    return bool(_SAYABLE.fullmatch(piece))


def _is_a_variable(value: str) -> bool:
    variable = _VARIABLE.fullmatch(value)
    if not variable:
        return False
    name = variable[1] or variable[2] or ""
    return not name or name.isupper() or is_only_words(name)
