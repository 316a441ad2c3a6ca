"""Decides whether a named value is a credential. The weaker the name, the more the value must look like one."""

from enum import Enum, auto

from pi_lsp.base.patterns import lazy_regex
from pi_lsp.masking.rules import values
from pi_lsp.masking.rules.names import NameStrength


class ValueContext(Enum):
    """The syntax around a value, which determines what the value could be other than a credential."""

    LITERAL = auto()
    """The value is plain data: it is quoted, inside an XML element, or assigned as in a shell."""
    ENVIRONMENT = auto()
    """The value is a literal for a program, as in `NAME="…"` or `--flag="…"`, so it is no label or message."""
    LINE_END = auto()
    """The value is unquoted and ends its line. That is data in YAML, but a variable in Python."""
    EXPRESSION = auto()
    """The value could be any piece of code."""
    NEARBY = auto()
    """The value could be anything. It merely follows the name in a sentence or an argument list."""


_SHORTEST = {NameStrength.SURE: 4, NameStrength.PARTIAL: 6, NameStrength.LIKELY: 7, NameStrength.FAINT: 10}
_SHORTEST_KEY = 16
_SHORTEST_GUESSED_PASSWORD = 7
_LONGEST_GUESSED_PASSWORD = 24

_KEY = lazy_regex(r"(?=.{0,40}[A-Za-z])[A-Za-z0-9_+/=%~.:|!*#$@^-]{16,}")
_DIGIT_IN_A_WORD = lazy_regex(
    r"[A-Za-z]{2}(?:[!@#$%^&*]?|[-_][0-9])[0-9]|[0-9][!@#$%^&*]?[A-Za-z]{2}|[0-9][A-Za-z][0-9]"
)
_FILE_NAME = lazy_regex(r"\.[a-z]{1,5}(?::\d{1,6}){0,2}$")
_COLOUR = lazy_regex(r"#[0-9A-Fa-f]{6}")
_COMPOSED = lazy_regex(r"[.:]|=[^=]")
_SENTENCE = lazy_regex(r"[A-Z]\S* [A-Za-z]+\b(?!\d)")
_FRAGMENT = lazy_regex(r"[\s!,)+]|.*\s$")
_CODE = lazy_regex(
    r"[!&*(\[{]*(?P<names>[A-Za-z_$][\w$]*(?:(?:\??\.|::|->)[A-Za-z_$][\w$]*)*)(?:(?P<opens>[(\[<]).*|[!?]?)"
)
_TERM_WITH_DIGITS = lazy_regex(
    r"(?i:(?:sha|[hre]s|aes|p)(?:256|384|512)|(?:base|u?int)(?:8|16|32|64)|(?:ed|x)(?:25519|448)|x509|pkcs(?:7|8|12)"
    r"|argon2(?:id)?|pbkdf2|float(?:32|64)|k8s|e2e|i18n|utf8|oauth2|1password|sha1|md5|b64)(?!\d)|(?<=[a-z_])V\d\b"
)
_TYPE_SUFFIXES = ("Array", "Hash", "String", "Bytes", "Buffer", "Digest", "Key")
_PHRASE = lazy_regex(r"[a-z]+(?:-[a-z]+){2,}")


def is_a_credential(value: str, strength: NameStrength, context: ValueContext) -> bool:
    if len(value) < _SHORTEST[strength] or values.is_a_stand_in(value) or values.is_a_location(value):
        return False
    is_for_a_program = context is ValueContext.ENVIRONMENT
    context = ValueContext.LITERAL if is_for_a_program else context
    if " " in value:
        is_sure = strength is NameStrength.SURE and context is ValueContext.LITERAL
        return is_sure and _is_a_passphrase(value, is_for_a_program=is_for_a_program)
    if strength is NameStrength.FAINT:
        return _is_a_key_whatever_its_name(value, context)
    if context is ValueContext.NEARBY:
        is_guessed = strength is not NameStrength.LIKELY and is_like_a_password(value)
        return (is_guessed or is_generated(value)) and not _COMPOSED.search(value)
    if is_generated(value) or is_like_a_password(value) or _is_a_long_number_or_phrase(value):
        return True
    if strength is NameStrength.PARTIAL:
        return context is ValueContext.LITERAL and value.isalpha() and not _is_like_a_variable(value)
    return strength is NameStrength.SURE and _could_be_a_weak_password(value, context)


def is_code(unquoted: str) -> bool:
    """Return True for a call, index, member access or type. Such code only says where a credential comes from."""
    code = _CODE.fullmatch(unquoted)
    if not code:
        return unquoted.startswith(("(", "[", "{")) and not values.looks_random(unquoted)
    names, terms = _TERM_WITH_DIGITS.subn("_", code["names"])
    is_a_method = code["opens"] == "(" and "." in names
    if unquoted.startswith("(") and names.isalpha():
        return True
    is_a_long_path = names.count(".") > 1 and names.islower() and not values.looks_random(names)
    if any(map(str.isdigit, names)) and not is_a_method and not is_a_long_path:
        return False
    if code["opens"] or not names.isidentifier():
        return len(names) < _SHORTEST_KEY or not values.looks_random(names)
    is_a_name = len(values.words_of(names)) > 1 or names.endswith(_TYPE_SUFFIXES)
    return unquoted.endswith("?") or (terms > 0 and is_a_name and values.is_only_words(names))


def _is_a_key_whatever_its_name(value: str, context: ValueContext) -> bool:
    if values.is_an_id(value) or _COMPOSED.search(value):
        return False
    has_both_cases = value not in (value.lower(), value.upper())
    is_random_word = has_both_cases and value.isalnum() and values.looks_random(value)
    return is_generated(value) or (context is ValueContext.LITERAL and is_random_word and is_like_a_password(value))


def _could_be_a_weak_password(value: str, context: ValueContext) -> bool:
    if context is ValueContext.LITERAL:
        return True
    if value.isdigit() or values.is_only_words(value):
        return context is ValueContext.LINE_END and not _is_like_a_variable(value)
    return True


def _is_a_long_number_or_phrase(value: str) -> bool:
    return is_a_hyphenated_phrase(value) or (value.isdigit() and values.is_distinctive(value))


def is_a_hyphenated_phrase(value: str) -> bool:
    return len(value) >= _SHORTEST_KEY and bool(_PHRASE.fullmatch(value))


def is_generated(value: str) -> bool:
    return bool(_KEY.fullmatch(value)) and not _FILE_NAME.search(value) and values.looks_random(value)


def is_like_a_password(value: str) -> bool:
    if len(value) < _SHORTEST_GUESSED_PASSWORD or not value.isascii():
        return False
    if _FILE_NAME.search(value) or _COLOUR.fullmatch(value):
        return False
    has_a_serial = sum(map(str.isdigit, value)) >= 4
    is_a_long_name = len(value) > _LONGEST_GUESSED_PASSWORD and not has_a_serial and not values.looks_random(value)
    return not is_a_long_name and has_a_digit_in_a_word(value)


def has_a_digit_in_a_word(value: str) -> bool:
    """Return True if letters and digits are mixed, not counting technical terms such as `sha256`."""
    return bool(_DIGIT_IN_A_WORD.search(value) and _DIGIT_IN_A_WORD.search(_TERM_WITH_DIGITS.sub("_", value)))


def is_a_technical_name(value: str) -> bool:
    """Return True for known terms and plain words joined by hyphens, such as `PBKDF2-HMAC-SHA256`."""
    parts = value.split("-")
    terms = [part for part in parts if _TERM_WITH_DIGITS.fullmatch(part)]
    return bool(terms) and all(part in terms or part.isalpha() for part in parts)


def _is_a_passphrase(value: str, *, is_for_a_program: bool) -> bool:
    """Return False for a label or a message, which a form stores under the same names as a passphrase."""
    if any(map(has_a_digit_in_a_word, value.split())) and not _FRAGMENT.match(value):
        return True
    is_a_message = _FRAGMENT.match(value) or (_SENTENCE.match(value) and not is_for_a_program)
    return value.isascii() and not is_a_message and not values.mentions_credentials(value)


def _is_like_a_variable(value: str) -> bool:
    if "-" in value:
        return False
    has_several_words = len(values.words_of(value)) > 1
    return has_several_words or values.mentions_credentials(value) or len(value) < values.SHORTEST_DISTINCTIVE
