"""Finds values that follow a credential's name in configuration, code, JSON, XML, a long flag, a query or prose."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from pi_lsp.base.patterns import lazy_regex
from pi_lsp.masking.rules.cues import lowercase
from pi_lsp.masking.rules.named_values import ValueContext, is_a_credential, is_code
from pi_lsp.masking.rules.names import CUE, NameStrength, name_strength
from pi_lsp.masking.rules.span import NAMED_SECRET, CredentialSpan
from pi_lsp.masking.rules.values import is_a_stand_in, is_scrambled, words_of


class _Name(NamedTuple):
    text: str
    end: int
    prefix: str  # a little of the text before the name


class _Value(NamedTuple):
    start: int
    end: int
    is_quoted: bool
    context: ValueContext = ValueContext.LITERAL


_REACH = 60
_REACH_OF_MARKUP = 3000
_NAME_PART = lazy_regex(r"[A-Za-z0-9_.ñÑ-]*")

# These match the text between a name and its value. A quote may be escaped, as in JSON within JSON.
_NAME_CLOSED = r"""(?>\\{0,3}["'`]\]?|\*\*|\[?\])?"""
_TYPE_THEN_EQUALS = r"[ \t]{0,40}:[ \t]?&?[A-Za-z][\w\[\]| ]{1,30}(?<= )=(?= )"
_YAML_BLOCK = r":[ \t]{0,9}[|>]-?\r?\n"
_OPERATOR = (
    r"""[ \t]{0,40}(?>[!=]==?(?= ?["'])|:=|:-(?=[^\s}]{1,200}\})|=>|\?=|=(?!=)|:(?!:|//)(?:\*\*(?= ))?|\uff1a)"""
)
_ASSIGNS = lazy_regex(rf"{_NAME_CLOSED}(?:{_TYPE_THEN_EQUALS}|{_YAML_BLOCK}|{_OPERATOR})[ \t]{{0,40}}")
# The name can label a record, such as a Terraform variable, whose value is in a field after a few others.
_RECORD_OPENS = r"""\\?["']?(?: ?[:=]? ?\{|:(?=\r?\n|\\n)|,|\s|\\n)"""
_TO_A_FIELD = r"""(?>(?:[\s\d+→,-]|\\n){0,120})\\?["']?"""
_FIELD_ASSIGNS = r"""\\?["']?[ \t]{0,20}[:=][ \t]?"""
_OTHER_FIELD = (
    rf"(?!(?i:name|key|value)\b)\w{{2,20}}{_FIELD_ASSIGNS}"
    r"""(?>\\?"[^"\n]{0,200}"|'[^'\n]{0,200}'|\w[^\n{}=:,\\]{0,200})"""
)
_VALUE_FIELD = lazy_regex(
    rf"{_RECORD_OPENS}(?:{_TO_A_FIELD}{_OTHER_FIELD}){{0,5}}?{_TO_A_FIELD}"
    rf"""(?:[vV]alue{_FIELD_ASSIGNS}|[dD]efault{_FIELD_ASSIGNS}(?=\\?["']|\S{{1,200}}(?:\r?\n|\Z)))"""
)
_NEXT_ARGUMENT = r"""(?:\(|, ?|\)? (?:\|\||\?\?|or) )(?=\\?["'`])"""
_FOLLOWS = lazy_regex(rf"{_NAME_CLOSED}(?:{_NEXT_ARGUMENT}|::|(?: is| was| to|是|为):? ?|[ \t]{{1,40}})")
_ELEMENT = lazy_regex(
    r"""(?:["']|(?: [\w:]{1,30}="[^"<>]{0,80}"){0,5})>(?>\s{0,80})"""
    r"(?:<!\[CDATA\[([^\n]{1,400}?)\]\]>|((?>[^<>\s]+(?: [^<>\s]+)*)))\s{0,80}</"
)
_VALUE_ELEMENT = lazy_regex(r"</(?:name|key)>(?>\s{0,80})<(?:value|string)>([^<>\n]{1,400})</")

_QUOTED = lazy_regex(
    r"""(?:[bru@]|\[ ?)?(?:"{3}([^"\n]+)"{3}|"((?>[^"\\\n]|\\.)*)"|'([^'\n]*)'|`([^`\n]*)`"""
    r"""|\\{1,3}"((?>[^"\\\n]|\\(?!\\{0,2}"))*)\\{1,3}")"""
)
# An unquoted value stops at an escaped line end, and at the next setting of a query or a connection string.
_BARE_CHAR = (
    r"""(?:[^\s"'`\\&;,<\]\u3000-\u303f\uff00-\uffef]|\\(?![nrt"'\\])|\](?!\()|[&;,<](?![\w -]{1,30}[=:]|[&/]))"""
)
_BARE_START = lazy_regex(rf"""(?:["'](?=[A-Za-z0-9]))?((?>{_BARE_CHAR}{{1,80}}))""")
_BARE_REST = lazy_regex(rf"(?>{_BARE_CHAR}*)")

_WHOLE_VALUE = lazy_regex(
    r"""(?:["']? ?[=:] ?(?P<quote>["'])|=|: )(?P<value>[A-Za-z0-9!@#$%^&*()_=+-]{16,200})"""
    r"(?(quote)(?P=quote)|(?=\r?\n|\Z))"
)

_LINE_END = lazy_regex(r"[ \t]{0,80}(?:\r?\n|\\n|#|\Z)")
_LINE_BREAK = lazy_regex(r"\r?\n[ \t]{0,80}")
_LINE_START = lazy_regex(r"(?:^|[^A-Za-z ]|\\n) *\Z")
_API_KEY_RECORD = lazy_regex(r'"type\\?": ?\\?"api(?:_key)?\\?",')  # as in Pi's auth.json
_COMPARED = lazy_regex(r"""=(?<=[!=]=)=? ?([\w.]{1,60})""")
_QUOTED_BEFORE = lazy_regex(r"""(["'])([^"'\n]+)\1 ?[!=]\Z""")


def find(text: str) -> Iterator[CredentialSpan]:
    lower = lowercase(text)
    position = 0
    while cue := CUE.search(lower, position):
        name = _name_around(text, cue.start())
        position = max(name.end, cue.end())
        if whole := _scrambled_after(text, name):
            yield CredentialSpan(*whole.span("value"), NAMED_SECRET)
        if value := _credential_after(text, name):
            yield CredentialSpan(value.start, value.end, NAMED_SECRET)
            position = value.end
    if "==" in text or "!=" in text:
        yield from _compared_with_a_name(text)


def _name_around(text: str, position: int) -> _Name:
    backwards = text[max(0, position - _REACH) : position][::-1]
    start = position - _end_of(_NAME_PART, backwards, 0)
    if text[start - 1 : start + 1] in ("\\n", "\\t", "\\r"):
        start += 1
    end = _end_of(_NAME_PART, text, position)
    return _Name(text[start:end], end, text[max(0, start - _REACH) : start])


def _scrambled_after(text: str, name: _Name) -> re.Match[str] | None:
    """Match a generated value with symbols, parts of which can look like a call, a variable or the next setting."""
    is_in_a_query = name.prefix.endswith(("?", "&"))
    if is_in_a_query or name_strength(name.text[-_REACH:]) < NameStrength.LIKELY:
        return None
    whole = _WHOLE_VALUE.match(text, name.end)
    return whole if whole and is_scrambled(whole["value"]) else None


def _credential_after(text: str, name: _Name) -> _Value | None:
    is_in_a_login_record = name.text == "key" and _API_KEY_RECORD.search(name.prefix)
    strength = NameStrength.SURE if is_in_a_login_record else name_strength(name.text[-_REACH:].removesuffix(".assign"))
    if (
        strength is NameStrength.FAINT
        and name.prefix.endswith(" ")
        and not name_strength(f"{name.prefix[-20:]}{name.text}")
    ):
        return None  # as in "the cache key"
    if name.prefix.rpartition(" ")[2].lstrip("\"'").startswith("arn:"):
        return None  # an ARN is only the address of a secret
    value = None if strength is NameStrength.NONE else _value_after(text, name)
    if value is None:
        return None
    value_text = text[value.start : value.end]
    if not is_a_credential(value_text, strength, value.context) or _repeats_the_name(name.text, value_text):
        return None
    if value.is_quoted:
        return value
    if is_code(value_text):
        return None
    # Only the start of the value was checked, so that a line full of names is not read to its end for each name.
    return _trimmed(text, value.start, _end_of(_BARE_REST, text, value.end))


def _repeats_the_name(name: str, value: str) -> bool:
    """Return True for a constant such as `ACCESS_TOKEN = "access_token"`."""
    return words_of(name) == words_of(value)


def _value_after(text: str, name: _Name) -> _Value | None:
    following = text[name.end : name.end + _REACH_OF_MARKUP]
    if "</" in following or "<![CDATA[" in following:
        if not name.prefix.endswith("/") and (element := _ELEMENT.match(text, name.end)):
            return _Value(*element.span(element.lastindex or 0), is_quoted=True)
        if sibling := _VALUE_ELEMENT.match(text, name.end):
            return _Value(*sibling.span(1), is_quoted=True)
    if ("alue" in following or "efault" in following) and (field := _VALUE_FIELD.match(text, name.end)):
        return _value_at(text, field.end())
    if assigns := _ASSIGNS.match(text, name.end):
        return _assigned(text, name, assigns)
    if not name.text.endswith(".") and (follows := _FOLLOWS.match(text, name.end)):
        return _following(text, name, follows)
    return None


def _assigned(text: str, name: _Name, operator: re.Match[str]) -> _Value | None:
    is_test_result = name.text == "PASS" and operator[0].startswith(":")
    value = None if is_test_result else _value_at(text, operator.end())
    if value is None:
        return _on_the_next_line(text, operator.end())
    if value.is_quoted and operator[0] == "=" and _is_shell_style(name):
        return value._replace(context=ValueContext.ENVIRONMENT)
    if value.is_quoted:
        is_ternary = name.prefix.endswith(('? "', "? '"))  # as in `hidden ? "password" : "text"`
        return value._replace(context=ValueContext.NEARBY) if is_ternary else value
    return value._replace(context=_context_of_unquoted(text, name, operator[0], value))


def _is_shell_style(name: _Name) -> bool:
    return name.text.isupper() or name.text.startswith("-") or name.prefix.endswith(("?", "&", ";"))


def _on_the_next_line(text: str, position: int) -> _Value | None:
    line_break = _LINE_BREAK.match(text, position)
    value = _value_at(text, line_break.end()) if line_break else None
    if value and (_LINE_END.match(text, value.end) or (value.is_quoted and not text.startswith(":", value.end + 1))):
        return value._replace(context=ValueContext.NEARBY)
    return None


def _context_of_unquoted(text: str, name: _Name, operator: str, value: _Value) -> ValueContext:
    if name.text.startswith(("self.", "this.")):
        return ValueContext.EXPRESSION
    if operator == "=" and _is_shell_style(name):
        return ValueContext.LITERAL
    if _LINE_END.match(text, value.end) and _LINE_START.search(name.prefix):
        value_text = text[value.start : value.end]
        is_configuration = operator == ": " or (operator == "=" and value_text.isalpha())
        return ValueContext.LITERAL if is_configuration and value_text.islower() else ValueContext.LINE_END
    is_an_argument = text.startswith((",", ")"), value.end)
    return ValueContext.LINE_END if operator == "=" and not is_an_argument else ValueContext.EXPRESSION


def _following(text: str, name: _Name, gap: re.Match[str]) -> _Value | None:
    value = _value_at(text, gap.end())
    if value is None or text.startswith("-", gap.end()):
        return None
    is_a_flag = name.text.startswith("-") and gap[0].isspace()
    is_a_directive = value.is_quoted and gap[0].isspace() and text.startswith(";", value.end + 1)
    if is_a_directive:
        return value
    if not is_a_flag:
        return value._replace(context=ValueContext.NEARBY)
    # A command ends or continues with another flag, whereas a sentence about the flag continues with words.
    ends_there = _LINE_END.match(text, value.end) or text.startswith((" -", " \\"), value.end)
    context = ValueContext.LINE_END if ends_there else ValueContext.EXPRESSION
    return value._replace(context=ValueContext.ENVIRONMENT if value.is_quoted else context)


def _value_at(text: str, position: int) -> _Value | None:
    if quoted := _QUOTED.match(text, position):
        return _Value(*quoted.span(quoted.lastindex or 0), is_quoted=True)
    bare = _BARE_START.match(text, position)
    if not bare or is_a_stand_in(bare[1]):
        return None
    return _trimmed(text, *bare.span(1))


def _trimmed(text: str, start: int, end: int) -> _Value:
    return _Value(start, start + len(text[start:end].rstrip(",;.:)]}>\\")), is_quoted=False)


def _compared_with_a_name(text: str) -> Iterator[CredentialSpan]:
    """Find the X in `"X" == password`."""
    for compared in _COMPARED.finditer(text):
        strength = name_strength(compared[1]) if CUE.search(compared[1].lower()) else NameStrength.NONE
        if strength is NameStrength.NONE:
            continue
        quoted = _QUOTED_BEFORE.search(text, max(0, compared.start() - 2 * _REACH), compared.start())
        if quoted and is_a_credential(quoted[2], strength, ValueContext.LITERAL):
            yield CredentialSpan(*quoted.span(2), NAMED_SECRET)


def _end_of(pattern: re.Pattern[str], text: str, position: int) -> int:
    match = pattern.match(text, position)
    return match.end() if match else position
