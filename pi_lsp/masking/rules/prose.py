"""Finds values named by a sentence or a prompt: "the password for the staging db is X", "API key [none]: X"."""

from collections.abc import Iterator
from itertools import islice

from pi_lsp.base.patterns import lazy_regex
from pi_lsp.masking.rules import values
from pi_lsp.masking.rules.cues import find_all, line_end, lowercase
from pi_lsp.masking.rules.loose_words import reads_as_a_credential
from pi_lsp.masking.rules.names import NameStrength, name_strength, names_something_else
from pi_lsp.masking.rules.span import NAMED_SECRET, CredentialSpan, is_in_a_mask
from pi_lsp.masking.rules.words import Word, words_in

_PASSWORDS = (
    *("password", "passphrase", "pass phrase", "passcode", "passwd"),
    *("passwort", "mot de passe", "contraseña", "senha", "пароль", "密码", "パスワード", "비밀번호"),
)
_STRENGTHS = (
    dict.fromkeys(_PASSWORDS, NameStrength.SURE)
    | dict.fromkeys(
        ("pass", "pw", "pwd", "secret", "credential", "cred", "login", "log in", "sign in"), NameStrength.PARTIAL
    )
    | {"basic auth": NameStrength.PARTIAL}
    | dict.fromkeys(("token", "key", "pat", "密钥"), NameStrength.LIKELY)
)
_BEFORE_ANY_KEY = frozenset({"", "the", "a", "this", "that", "each", "its", "same", "by", "of", "with", "per", "map"})
_BEFORE_A_NOUN = frozenset(" \t\n*([\"'`/_")
_AFTER_A_NOUN = lazy_regex(r"""(?:['\u2019]?s)?[*"'`)]{0,2}(?:[\s:,;]|> |[.?]:?(?!\S)|\?"=|\Z)""")
_REACH = 200
_LONGEST_VALUE = 2000

_SENTENCE_END = lazy_regex(r"""(?<!e\.g)(?<!i\.e)\.(?=\s)|(?<=[a-z])!(?=\s)|(?=[\r\n。]|\\n|",\\?"|":|; *\n)|\Z""")
_LONG_WORD = lazy_regex(r"\S{6}")
_REFERS_BACK = lazy_regex(r"\b(?:one|[Ii]t|value)(?: is| was| should be|'s|:)(?: now)?:? +(\S+)")
_ANOTHER_RECORD = lazy_regex(r"""\bname["']? ?[:=]""")
_PROPERTY_OF = lazy_regex(r"(\w+) (?:of|for) (?:the|my|our|your|this|that) (?:[\w-]+ ){0,2}\Z")
_ID_WORDS = ("id", "ids", "hash", "sha", "commit", "fingerprint", "digest", "checksum", "version", "name", "prefix")
_MAX_WORDS_BEFORE_QUOTE = 4
_LIST_INTRODUCTIONS = (":", ":**", "?", " is", "below.", "again.")
_PROMPT_FIELD = ("\n│ ", "\r\n│ ")
_USER_BEFORE = lazy_regex(r"[A-Za-z][\w.@-]{1,40}:(?=[^:/]+\Z)")
_SEVERAL_WORDS = lazy_regex(
    r"""(?: is|:) (?:["'`“](?P<quoted>\w+(?: \w+){2,7})["'`”]|(?P<groups>[a-z]{4}(?: [a-z]{4}){3})\b)"""
)
_LISTED = lazy_regex(
    r"(?>(?:\s|```\w*|[-*>│•] |\d{1,2}\. ){1,20})(?:(?P<label>[\w*`(). -]{1,40}?)(?::\**| [-=—→]) +)?"
    r"(?P<value>\S+)[ \r]*(?=\n|\Z)"
)
"""This matches a line that has only a value, or a label and a value."""
_ALONE_BELOW = lazy_regex(r"[ \r]*+\n\s*+(\S++)[ \r]*+(?:\n|\Z)")
_ARTICLE_AND_NOUN = lazy_regex(r"(?i)\b(?:the|this|my|our|your|following|new)(?: \w+){1,4}\Z")
_OPEN_QUESTION = lazy_regex(r"(?:\A|[.!?:]\s|\n)\W{0,4}((?:wh(?:at|ich|ere|o|en)|how)\b[^.?\n]*\?)\W*\Z")
_REFERRING = lazy_regex(r"\b(?:is it|one|value)\b")
_VALUE_FIRST = lazy_regex(
    r"(?<!\S)(\S+)(?: (?:as|is|was|for)|\s+[Tt]h(?:at|is) is) (?:the|my|our|your|its|an?) (?:[\w'-]+ ){0,3}\Z"
)

_STATING_WORDS = frozenset(
    {"is", "was", "are", "be", "now", "still", "just", "it's", "'s", "\u2019s", "becomes", "ist", "est", "es", "é"}
)
_LEAD_IN_WORDS = _STATING_WORDS | {"to", "as", "use", "try", "with", "and", "its", "reads", "lautet"}
_STATING_SYMBOLS = (*":=>›»→?\uff1a是为は", " …")
_LEAD_IN_SYMBOLS = (*_STATING_SYMBOLS, *",(—–-/|", "...")
_OF_OWNER = lazy_regex(r"s?(?: \[[^]]*\]| \([^)]*\)| (?:for|of|on|to|at|in|from|that)\b(?:(?! and | but )[^,;(])*)?")
_SETTING_VERBS = ("set", "change", "update", "rotate")
_ADJECTIVE_FORM = lazy_regex(r"[A-Za-z]+(?:ed|ing|ly|ble|ive|ous|ful|less|ent|ant|al|ic|ary|ory|ion)")
_PASSWORD_ADJECTIVES = frozenset(
    """correct strong secure insecure unsafe written chosen hidden forgotten stolen broken random plaintext cleartext
    public private secret unique simple elsewhere enough""".split()  # noqa: SIM905
)


def find(text: str) -> Iterator[CredentialSpan]:
    lower = lowercase(text)
    scanned_to = 0
    for start, noun in find_all(lower, _STRENGTHS):
        strength = NameStrength.NONE if start < scanned_to else _noun_strength(lower, start, noun)
        if strength is NameStrength.NONE:
            continue
        for word in (*_value_before(text, start, strength), *_values_after(text, start + len(noun), strength)):
            yield CredentialSpan(word.start, word.end, NAMED_SECRET)
            scanned_to = word.end


def asks_for_a_credential(text: str) -> NameStrength:
    """Rate how clearly the end of the text asks for a credential, in which case a bare answer is one."""
    lower = lowercase(text[-2 * _REACH :])
    if question := _OPEN_QUESTION.search(lower):
        lower = lower if _REFERRING.search(question[1]) else question[1]
    nouns = find_all(lower, _STRENGTHS)
    return max((_noun_strength(lower, start, noun) for start, noun in nouns), default=NameStrength.NONE)


def _noun_strength(lower: str, start: int, noun: str) -> NameStrength:
    """Rate a noun that is used in a sentence. `settings.py` handles names in code and configuration."""
    end = start + len(noun)
    is_within_a_word = start > 0 and lower[start - 1] not in _BEFORE_A_NOUN
    if noun.isascii() and (is_within_a_word or not _AFTER_A_NOUN.match(lower, end)):
        return NameStrength.NONE
    if lower[start - 1 : start] == "_" and not lower.startswith((" ", "?", "> ", "\r", "\n"), end):
        return NameStrength.NONE
    lead = lower[max(0, start - 60) : start].rpartition("\n")[2]
    if is_in_a_mask(lower, start):
        return NameStrength.NONE
    if (" of " in lead or " for " in lead) and (owner := _PROPERTY_OF.search(lead)) and owner[1] in _ID_WORDS:
        return NameStrength.NONE
    before = lead.rstrip().rpartition(" ")[2]
    after = lower[end : end + 30].removeprefix("s")
    following = after[1:].partition("\n")[0].partition(" ")[0] if after.startswith(" ") else ""
    if names_something_else(following):  # as in "token count"
        return NameStrength.NONE
    is_the_verb = not after.startswith((":", " is ", " for ")) and "user" not in lead
    is_test_result = before == "---"
    if noun == "pass" and (is_the_verb or is_test_result):
        return NameStrength.NONE
    if noun == "key" and before in _BEFORE_ANY_KEY:
        return NameStrength.FAINT
    return (
        min(name_strength(f"{before} {noun}"), NameStrength.PARTIAL) if noun in ("key", "token") else _STRENGTHS[noun]
    )


def _value_before(text: str, start: int, strength: NameStrength) -> Iterator[Word]:
    """Find the X in "use X as the password"."""
    lead = text[max(0, start - 60) : start]
    if any(verb in lead for verb in (" as ", " is ", " was ", " for ")):
        stated = _VALUE_FIRST.search(text, max(0, start - _REACH), start)
        if stated and not names_something_else(text[max(0, stated.start() - 20) : stated.start()]):
            yield from _credentials_at(text, stated.start(1), strength)
            if strength is NameStrength.SURE and " as " in stated[0] and _is_made_of_capitalised_words(stated[1]):
                yield Word(stated[1], stated.start(1), is_quoted=False)


def _is_made_of_capitalised_words(word: str) -> bool:
    is_camel_case = word.isalpha() and word[0].isupper() and len(values.words_of(word)) > 1
    return is_camel_case and not values.mentions_credentials(word) and not names_something_else(word)


def _values_after(text: str, start: int, strength: NameStrength) -> Iterator[Word]:
    stop = _SENTENCE_END.search(text, start, start + _REACH)
    end = stop.end() if stop else start
    is_cut_off = end == start + _REACH
    has_a_long_word = _LONG_WORD.search(text, start, end)
    for word in words_in(text, start, end + _LONGEST_VALUE if is_cut_off else end) if has_a_long_word else ():
        if word.start >= end:
            break
        if _is_the_value(text, start, word, strength):
            yield word
        elif strength >= NameStrength.PARTIAL and ":" in word.text:
            yield from _password_after_its_user(text, start, word)
    if strength is NameStrength.SURE and (" is " in text[start:end] or ": " in text[start:end]):
        yield from _passphrase_after(text, start, end)
    rest = text[start:end].rstrip()
    has_a_field_below = text.startswith(_PROMPT_FIELD, end)
    starts_a_list = has_a_field_below or (rest.endswith(_LIST_INTRODUCTIONS) and text.startswith(("\r", "\n"), end))
    if starts_a_list and not _has_other_subject(rest):
        yield from _listed_below(text, end, strength)
    elif (alone := _ALONE_BELOW.match(text, start, start + _LONGEST_VALUE)) and _ends_a_sentence(text, start):
        yield from _credentials_at(text, alone.start(1), min(strength, NameStrength.PARTIAL))
    following = text[end : end + _REACH]
    if any(word in following for word in (" one ", "It", " it", "value")):
        for later in _REFERS_BACK.finditer(text, end, end + len(_ANOTHER_RECORD.split(following, 1)[0])):
            later_strength = strength if "value" in later[0] else min(strength, NameStrength.PARTIAL)
            yield from _credentials_at(text, later.start(1), later_strength)


def _ends_a_sentence(text: str, noun_end: int) -> bool:
    """Tell "use this password" from a line that is only a name, as in a list of files."""
    return _ARTICLE_AND_NOUN.search(text, max(0, noun_end - 60), noun_end) is not None


def _listed_below(text: str, start: int, strength: NameStrength) -> Iterator[Word]:
    limit = start + _LONGEST_VALUE
    while listed := _LISTED.match(text, start, limit):
        if not names_something_else(listed["label"] or ""):
            yield from _credentials_at(text, listed.start("value"), strength)
        start = listed.end()
        if text.startswith("\n\n", start):
            return


def _password_after_its_user(text: str, noun_end: int, word: Word) -> Iterator[Word]:
    """Find the X in "the login is admin:X"."""
    user = _USER_BEFORE.match(word.text)
    if user and (user[0].startswith("user") or not names_something_else(user[0])):
        password = word.text[user.end() :]
        if _is_the_value(text, noun_end, word._replace(text=password), NameStrength.PARTIAL):
            yield Word(password, word.start + user.end(), word.is_quoted)


def _passphrase_after(text: str, start: int, end: int) -> Iterator[Word]:
    """Find a passphrase with spaces: in quotes, or in groups of four random letters like a Google app password."""
    stated = _SEVERAL_WORDS.search(text, start, end + 1)
    if stated and _OF_OWNER.fullmatch(text, start, stated.start()):
        group = stated.lastgroup or 0
        is_passphrase = values.looks_random(stated[group]) if group == "groups" else stated[0].startswith(" is")
        if is_passphrase:
            yield Word(stated[group], stated.start(group), is_quoted=True)


def _credentials_at(text: str, start: int, strength: NameStrength) -> Iterator[Word]:
    words = words_in(text, start, min(line_end(text, start), start + _LONGEST_VALUE))
    return (word for word in islice(words, 1) if reads_as_a_credential(word.text, strength))


def _is_the_value(text: str, noun_end: int, word: Word, strength: NameStrength) -> bool:
    if len(word.text) < values.SHORTEST_DISTINCTIVE:
        return False
    between = text[noun_end : word.start].rstrip(" \t*\"'`“\\")
    last_word = between.rpartition(" ")[2].lower()
    has_lead_in = between in ("", "s") or between.endswith(_LEAD_IN_SYMBOLS) or last_word in _LEAD_IN_WORDS
    if not (has_lead_in or (word.is_quoted and between.count(" ") <= _MAX_WORDS_BEFORE_QUOTE)):
        return False
    is_stated = last_word in _STATING_WORDS or last_word == "to" or between.endswith(_STATING_SYMBOLS)
    if reads_as_a_credential(word.text, strength if is_stated else min(strength, NameStrength.PARTIAL)):
        return not _has_other_subject(between)
    return strength is NameStrength.SURE and _is_a_plain_password(text, noun_end, between, word)


def _has_other_subject(between: str) -> bool:
    """Return True for "the key expired, request id: X", but False for "the key for the deploy user is X"."""
    subject = _without_the_verb(between)
    ends_with_an_address = "@" in subject.rpartition(" ")[2]
    if ends_with_an_address or not names_something_else(subject[-30:]):
        return False
    names_the_owner = _OF_OWNER.fullmatch(subject) and subject != between
    return not names_the_owner or subject.lower().endswith(_ID_WORDS)


def _is_a_plain_password(text: str, noun_end: int, between: str, word: Word) -> bool:
    """An ordinary word counts only if the sentence does nothing but state the password."""
    subject = _without_the_verb(between)
    plain = word.text.removesuffix("!")
    if subject == between or not _OF_OWNER.fullmatch(subject) or not plain.isalnum():
        return False
    if values.is_a_stand_in(plain) or values.mentions_credentials(word.text):
        return False
    verb = between[len(subject) :].strip()
    if verb == "to":
        sentence = text[max(0, noun_end - 60) : noun_end].lower()
        if not any(setter in sentence for setter in _SETTING_VERBS):
            return False
    elif verb.rpartition(" ")[2] not in _STATING_WORDS and verb != ":":
        return False
    if word.is_quoted:
        return len(values.words_of(word.text)) == 1
    is_a_description = _ADJECTIVE_FORM.fullmatch(plain) or plain.lower() in _PASSWORD_ADJECTIVES
    ends_the_clause = text[word.end : word.end + 1] in ("", ".", ",", "\r", "\n")
    return bool(subject.strip("s") or verb != ":") and ends_the_clause and not is_a_description


def _without_the_verb(between: str) -> str:
    subject = between.rstrip(" *" + "".join(_LEAD_IN_SYMBOLS))
    while (cut := subject.rpartition(" "))[2].lower() in _LEAD_IN_WORDS:
        subject = cut[0]
    return subject
