"""Values that a sentence or a program's prompt names: "the password for the staging db is X", "API key [none]: X"."""

from collections.abc import Iterator
from itertools import islice

from pi_lsp.base.patterns import lazy_regex
from pi_lsp.masking.rules import values
from pi_lsp.masking.rules.cues import line_end, lowered, places
from pi_lsp.masking.rules.loose_words import reads_as_a_credential
from pi_lsp.masking.rules.names import NameStrength, names_something_else, sign_of
from pi_lsp.masking.rules.span import NAMED_SECRET, CredentialSpan, is_in_a_mask
from pi_lsp.masking.rules.words import Word, words_in

_PASSWORDS = (
    *("password", "passphrase", "pass phrase", "passcode", "passwd"),
    *("passwort", "mot de passe", "contraseña", "senha", "пароль", "密码", "パスワード", "비밀번호"),
)
_SIGNS = (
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
_IDENTIFY = ("id", "ids", "hash", "sha", "commit", "fingerprint", "digest", "checksum", "version", "name", "prefix")
_WORDS_TO_A_QUOTATION = 4
_ANNOUNCES = (":", ":**", "?", " is", "below.", "again.")
_FIELD_OF_A_PROMPT = ("\n│ ", "\r\n│ ")
_USER_BEFORE = lazy_regex(r"[A-Za-z][\w.@-]{1,40}:(?=[^:/]+\Z)")
_SEVERAL_WORDS = lazy_regex(
    r"""(?: is|:) (?:["'`“](?P<quoted>\w+(?: \w+){2,7})["'`”]|(?P<groups>[a-z]{4}(?: [a-z]{4}){3})\b)"""
)
_LISTED = lazy_regex(
    r"(?>(?:\s|```\w*|[-*>│•] |\d{1,2}\. ){1,20})(?:(?P<label>[\w*`(). -]{1,40}?)(?::\**| [-=—→]) +)?"
    r"(?P<value>\S+)[ \r]*(?=\n|\Z)"
)
"""A line that has only a value, or a label and a value."""
_OPEN_QUESTION = lazy_regex(r"(?:\A|[.!?:]\s|\n)\W{0,4}((?:wh(?:at|ich|ere|o|en)|how)\b[^.?\n]*\?)\W*\Z")
_REFERRING = lazy_regex(r"\b(?:is it|one|value)\b")
_VALUE_FIRST = lazy_regex(r"(?<!\S)(\S+) (?:as|is|was|for) (?:the|my|our|your|its|an?) (?:[\w'-]+ ){0,3}\Z")

_STATING = frozenset(
    {"is", "was", "are", "be", "now", "still", "just", "it's", "'s", "\u2019s", "becomes", "ist", "est", "es", "é"}
)
_LEADING = _STATING | {"to", "as", "use", "try", "with", "and", "its", "reads", "lautet"}
_SIGNS_THAT_STATE = (*":=>›»→?\uff1a是为は", " …")
_SIGNS_THAT_LEAD = (*_SIGNS_THAT_STATE, *",(—–-/|", "...")
_SAYS_WHOSE = lazy_regex(r"s?(?: \[[^]]*\]| \([^)]*\)| (?:for|of|on|to|at|in|from|that)\b(?:(?! and | but )[^,;(])*)?")
_SETS = ("set", "change", "update", "rotate")
_WORD_FORM = lazy_regex(r"[A-Za-z]+(?:ed|ing|ly|ble|ive|ous|ful|less|ent|ant|al|ic|ary|ory|ion)")
_SAID_OF_PASSWORDS = frozenset(
    """correct strong secure insecure unsafe written chosen hidden forgotten stolen broken random plaintext cleartext
    public private secret unique simple elsewhere enough""".split()  # noqa: SIM905
)


def find(text: str) -> Iterator[CredentialSpan]:
    lower, done = lowered(text), 0
    for start, noun in places(lower, _SIGNS):
        sign = NameStrength.NONE if start < done else _sign_at(lower, start, noun)
        if sign is NameStrength.NONE:
            continue
        for word in (*_value_before(text, start, sign), *_values_after(text, start + len(noun), sign)):
            yield CredentialSpan(word.start, word.end, NAMED_SECRET)
            done = word.end


def asks_for_a_credential(text: str) -> NameStrength:
    """How surely its end does, so that a bare answer to it is one."""
    lower = lowered(text[-2 * _REACH :])
    if question := _OPEN_QUESTION.search(lower):
        lower = lower if _REFERRING.search(question[1]) else question[1]
    return max((_sign_at(lower, start, noun) for start, noun in places(lower, _SIGNS)), default=NameStrength.NONE)


def _sign_at(lower: str, start: int, noun: str) -> NameStrength:
    """Only of a noun that stands as in a sentence. The rule for settings takes those of code and configuration."""
    end = start + len(noun)
    is_within_a_word = start > 0 and lower[start - 1] not in _BEFORE_A_NOUN
    if noun.isascii() and (is_within_a_word or not _AFTER_A_NOUN.match(lower, end)):
        return NameStrength.NONE
    if lower[start - 1 : start] == "_" and not lower.startswith((" ", "?", "> ", "\r", "\n"), end):
        return NameStrength.NONE
    lead = lower[max(0, start - 60) : start].rpartition("\n")[2]
    if is_in_a_mask(lower, start):
        return NameStrength.NONE
    if (" of " in lead or " for " in lead) and (owner := _PROPERTY_OF.search(lead)) and owner[1] in _IDENTIFY:
        return NameStrength.NONE
    before = lead.rstrip().rpartition(" ")[2]
    after = lower[end : end + 30].removeprefix("s")
    following = after[1:].partition("\n")[0].partition(" ")[0] if after.startswith(" ") else ""
    if names_something_else(following):  # as in "token count"
        return NameStrength.NONE
    is_the_verb = not after.startswith((":", " is ", " for ")) and "user" not in lead
    is_a_tests_verdict = before == "---"
    if noun == "pass" and (is_the_verb or is_a_tests_verdict):
        return NameStrength.NONE
    if noun == "key" and before in _BEFORE_ANY_KEY:
        return NameStrength.FAINT
    return min(sign_of(f"{before} {noun}"), NameStrength.PARTIAL) if noun in ("key", "token") else _SIGNS[noun]


def _value_before(text: str, start: int, sign: NameStrength) -> Iterator[Word]:
    """As in "use X as the password"."""
    lead = text[max(0, start - 60) : start]
    if any(verb in lead for verb in (" as ", " is ", " was ", " for ")):
        stated = _VALUE_FIRST.search(text, max(0, start - _REACH), start)
        if stated and not names_something_else(text[max(0, stated.start() - 20) : stated.start()]):
            yield from _credentials_at(text, stated.start(1), sign)
            if sign is NameStrength.SURE and " as " in stated[0] and _is_made_of_capitalised_words(stated[1]):
                yield Word(stated[1], stated.start(1), is_quoted=False)


def _is_made_of_capitalised_words(word: str) -> bool:
    is_camel_case = word.isalpha() and word[0].isupper() and len(values.words_of(word)) > 1
    return is_camel_case and not values.speaks_of_credentials(word) and not names_something_else(word)


def _values_after(text: str, start: int, sign: NameStrength) -> Iterator[Word]:
    stop = _SENTENCE_END.search(text, start, start + _REACH)
    end = stop.end() if stop else start
    is_cut_off = end == start + _REACH
    has_a_long_word = _LONG_WORD.search(text, start, end)
    for word in words_in(text, start, end + _LONGEST_VALUE if is_cut_off else end) if has_a_long_word else ():
        if word.start >= end:
            break
        if _is_the_value(text, start, word, sign):
            yield word
        elif sign >= NameStrength.PARTIAL and ":" in word.text:
            yield from _password_after_its_user(text, start, word)
    if sign is NameStrength.SURE and (" is " in text[start:end] or ": " in text[start:end]):
        yield from _passphrase_after(text, start, end)
    rest = text[start:end].rstrip()
    has_a_field_below = text.startswith(_FIELD_OF_A_PROMPT, end)
    announces = has_a_field_below or (rest.endswith(_ANNOUNCES) and text.startswith(("\r", "\n"), end))
    if announces and not _is_about_else(rest):
        yield from _listed_below(text, end, sign)
    following = text[end : end + _REACH]
    if any(word in following for word in (" one ", "It", " it", "value")):
        for later in _REFERS_BACK.finditer(text, end, end + len(_ANOTHER_RECORD.split(following, 1)[0])):
            yield from _credentials_at(
                text, later.start(1), sign if "value" in later[0] else min(sign, NameStrength.PARTIAL)
            )


def _listed_below(text: str, start: int, sign: NameStrength) -> Iterator[Word]:
    limit = start + _LONGEST_VALUE
    while listed := _LISTED.match(text, start, limit):
        if not names_something_else(listed["label"] or ""):
            yield from _credentials_at(text, listed.start("value"), sign)
        start = listed.end()
        if text.startswith("\n\n", start):
            return


def _password_after_its_user(text: str, noun_end: int, word: Word) -> Iterator[Word]:
    """As in "the login is admin:X"."""
    user = _USER_BEFORE.match(word.text)
    if user and (user[0].startswith("user") or not names_something_else(user[0])):
        password = word.text[user.end() :]
        if _is_the_value(text, noun_end, word._replace(text=password), NameStrength.PARTIAL):
            yield Word(password, word.start + user.end(), word.is_quoted)


def _passphrase_after(text: str, start: int, end: int) -> Iterator[Word]:
    """One with spaces: in quotes, or in groups of four random letters, as Google's app passwords are."""
    stated = _SEVERAL_WORDS.search(text, start, end + 1)
    if stated and _SAYS_WHOSE.fullmatch(text, start, stated.start()):
        group = stated.lastgroup or 0
        is_one = values.looks_random(stated[group]) if group == "groups" else stated[0].startswith(" is")
        if is_one:
            yield Word(stated[group], stated.start(group), is_quoted=True)


def _credentials_at(text: str, start: int, sign: NameStrength) -> Iterator[Word]:
    words = words_in(text, start, min(line_end(text, start), start + _LONGEST_VALUE))
    return (word for word in islice(words, 1) if reads_as_a_credential(word.text, sign))


def _is_the_value(text: str, noun_end: int, word: Word, sign: NameStrength) -> bool:
    if len(word.text) < values.SHORTEST_DISTINCTIVE:
        return False
    between = text[noun_end : word.start].rstrip(" \t*\"'`“\\")
    last_word = between.rpartition(" ")[2].lower()
    is_led_to = between in ("", "s") or between.endswith(_SIGNS_THAT_LEAD) or last_word in _LEADING
    if not (is_led_to or (word.is_quoted and between.count(" ") <= _WORDS_TO_A_QUOTATION)):
        return False
    is_stated = last_word in _STATING or last_word == "to" or between.endswith(_SIGNS_THAT_STATE)
    if reads_as_a_credential(word.text, sign if is_stated else min(sign, NameStrength.PARTIAL)):
        return not _is_about_else(between)
    return sign is NameStrength.SURE and _is_a_plain_password(text, noun_end, between, word)


def _is_about_else(between: str) -> bool:
    """As in "the key expired, request id: X". But in "the key for the deploy user is X" the user only says whose."""
    subject = _without_the_verb(between)
    ends_with_an_address = "@" in subject.rpartition(" ")[2]
    if ends_with_an_address or not names_something_else(subject[-30:]):
        return False
    says_whose = _SAYS_WHOSE.fullmatch(subject) and subject != between
    return not says_whose or subject.lower().endswith(_IDENTIFY)


def _is_a_plain_password(text: str, noun_end: int, between: str, word: Word) -> bool:
    """An ordinary word counts only where the sentence says nothing else than what the password is."""
    subject = _without_the_verb(between)
    plain = word.text.removesuffix("!")
    if subject == between or not _SAYS_WHOSE.fullmatch(subject) or not plain.isalnum():
        return False
    if values.is_a_stand_in(plain) or values.speaks_of_credentials(word.text):
        return False
    verb = between[len(subject) :].strip()
    if verb == "to":
        sentence = text[max(0, noun_end - 60) : noun_end].lower()
        if not any(setting in sentence for setting in _SETS):
            return False
    elif verb.rpartition(" ")[2] not in _STATING and verb != ":":
        return False
    if word.is_quoted:
        return len(values.words_of(word.text)) == 1
    is_a_description = _WORD_FORM.fullmatch(plain) or plain.lower() in _SAID_OF_PASSWORDS
    ends_the_clause = text[word.end : word.end + 1] in ("", ".", ",", "\r", "\n")
    return bool(subject.strip("s") or verb != ":") and ends_the_clause and not is_a_description


def _without_the_verb(between: str) -> str:
    subject = between.rstrip(" *" + "".join(_SIGNS_THAT_LEAD))
    while (cut := subject.rpartition(" "))[2].lower() in _LEADING:
        subject = cut[0]
    return subject
