"""Decides from its appearance whether a word is a credential, for cases where the name is some distance away."""

from pi_lsp.base.patterns import lazy_regex
from pi_lsp.masking.rules import named_values, values
from pi_lsp.masking.rules.names import NameStrength

_SHORTEST = 7
_SHORTEST_KEY = 16
_SHORTEST_NUMBER = 8
_MIN_RANDOM_PIECES = 4
_MEAN_RANDOM_PIECE = 3
_JOINING_WORDS = frozenset({"to", "of", "no", "non", "not", "or", "and", "vs", "as", "by", "for", "from", "with"})

_SHORT_HASH = lazy_regex(r"[0-9a-f]{1,9}")
_MEASURE = lazy_regex(r"[~v]?(?>[\d.,:/+-]++(?:[mnµ]s|[KkMGT]i?[Bb]?|[Zcdhmsx%]|$))+|[\d.,]+-?[a-z]+")
_OTHER_FORMS = lazy_regex(
    r"@[\w-]+\.[a-z]{2}"  # a mail address
    r"|^[a-z_.~][\w.-]*(?:/[a-z0-9_.-]+)+$|\.[a-z]{2,5}(?::\d+)*$"  # a path
    r"|^[a-z]+/[A-Z]{2,10}-\d+(?:-|$)"  # a branch for a ticket
    r"|\d\.\d+\.\d|\.\.|^0x[0-9a-f]{1,16}$|^#"  # a version, a range, a pointer or an anchor
    r"|^[A-Z]{2,6}(?:-\d+)+$|^[a-z]+(?:-[a-z]+)*-\d{1,4}(?:-[a-z]+)+$"  # an algorithm, such as RSA-4096 or aes-256-gcm
    r"|\(\)|[a-z_-][Vv]\d{1,2}(?:[A-Z_-][a-z]{3}|$)|^Test[A-Z][a-z]|^test_"  # a name in a program
)
_COMPOSED = lazy_regex(r"[.:,]|=[^=]")
_SYMBOL_IN_A_WORD = lazy_regex(r"[A-Za-z0-9][!@#$%^&*]+[A-Za-z0-9]")


def reads_as_a_credential(word: str, strength: NameStrength) -> bool:
    if len(word) < _SHORTEST or word.isdigit() or (word.isalpha() and len(word) < _SHORTEST_KEY - 4):
        return False
    if values.is_scrambled(word) and _SYMBOL_IN_A_WORD.search(word) and not _MEASURE.fullmatch(word):
        return strength > NameStrength.FAINT and word.count(".") < 2
    if _is_something_else(word) or values.is_a_stand_in(word) or values.is_a_location(word):
        return False
    if strength is NameStrength.FAINT:
        return _is_a_key(word) and not values.is_an_id(word) and not _COMPOSED.search(word)
    if _is_random_throughout(word):
        return True
    if _COMPOSED.search(word):
        return False
    if strength is NameStrength.SURE and _is_a_passphrase(word):
        return True
    return _is_a_key(word) or (strength >= NameStrength.PARTIAL and _is_a_chosen_password(word))


def is_worth_tracing(word: str) -> bool:
    """Return True if a run of letters, digits and hyphens is unusual enough to be all or part of a credential."""
    if word.isalpha():
        is_one_long_word = len(word) >= _SHORTEST_KEY and word.islower()
        return is_one_long_word or (len(values.words_of(word)) > 2 and values.looks_random(word))
    if word.isdigit():
        return len(word) >= _SHORTEST_NUMBER
    if _SHORT_HASH.fullmatch(word) or _MEASURE.fullmatch(word):
        return False
    return _is_a_passphrase(word) or named_values.has_a_digit_in_a_word(word)


def _is_a_passphrase(word: str) -> bool:
    """A passphrase has random words, so it lacks the joining words of a name such as `end-to-end-test`."""
    return named_values.is_a_hyphenated_phrase(word) and _JOINING_WORDS.isdisjoint(word.split("-"))


def _is_something_else(word: str) -> bool:
    """Return True for a measure, path, version or the like. A long random value can have such a form by chance."""
    is_a_long_key = len(word) >= 2 * _SHORTEST_KEY and "." not in word and _is_random_throughout(word)
    has_other_form = _MEASURE.fullmatch(word) or _OTHER_FORMS.search(word) or named_values.is_a_technical_name(word)
    return not is_a_long_key and bool(has_other_form)


def _is_a_key(word: str) -> bool:
    is_words_with_symbols = word.islower() and not word.isalnum() and not any(map(str.isdigit, word))
    return not is_words_with_symbols and named_values.is_generated(word)


def _is_random_throughout(word: str) -> bool:
    """Return True for a random value with no real words in it, even one too short or symbol-heavy for a key."""
    pieces = values.words_of(word)
    has_short_pieces = len(pieces) >= _MIN_RANDOM_PIECES and len(word) < _MEAN_RANDOM_PIECE * len(pieces)
    is_member_access = "." in word and len(word) < _SHORTEST_KEY
    return has_short_pieces and not is_member_access and not _SHORT_HASH.fullmatch(word) and values.looks_random(word)


def _is_a_chosen_password(word: str) -> bool:
    has_a_symbol = bool(_SYMBOL_IN_A_WORD.search(word)) and not word.islower()
    return not _SHORT_HASH.fullmatch(word) and (named_values.is_like_a_password(word) or has_a_symbol)
