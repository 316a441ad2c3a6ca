"""Picks the words of an answer that may be credentials, and so are worth searching for in its logs."""

from collections.abc import Iterable, Iterator
from string import ascii_letters, digits

from pi_lsp.base.patterns import lazy_regex
from pi_lsp.masking.rules.cues import find_all, lowercase
from pi_lsp.masking.rules.loose_words import is_worth_tracing
from pi_lsp.masking.rules.named_values import is_code, is_like_a_password
from pi_lsp.masking.rules.values import is_scrambled, looks_random

_LONGEST_START = 40
_LETTERS_AND_DIGITS = ascii_letters + digits
_LONGEST_SEARCH_TERM = 40

_WORD = lazy_regex(r"[A-Za-z0-9][A-Za-z0-9-]{4,}[A-Za-z0-9]")
_WORD_WITH_SYMBOLS = lazy_regex(r"[A-Za-z0-9](?:[!@#$%^&*+~\xc0-\u024f]|_\d)[^\s\"'`\\]*")
"""This matches a word from just before its first symbol or accented letter."""
_PLAIN_PIECE = lazy_regex(r"[!#-&(-.0-\[\]-_a-~]+")
"""This matches characters that no log escapes."""
_TECHNICAL = lazy_regex(r"A-Z|a-z|@v?\d+\.\d|#L\d")
"""This matches part of a regular expression, a package version or a link to a line."""
_TRUNCATED_WORD = lazy_regex(r"(?<=…)[^\s…]{3,}|(?<!\S)[^\s…]{3,}+(?=…)")
_WEAKLY_NAMED = lazy_regex(r"""\w{2,20}["']?(?: ?[:=]| is)[ "'`]{0,3}([^\s"'`,;]{4,})""")
_PASSWORD_COLUMN = lazy_regex(
    r"passw(?:or)?d(?:[,;\t]\w| *[|│]|(?<=[,;\t|]password)\r?\n|(?<=[ |] password) *\n|   \w)"
)


def words_to_trace(text: str, ids: set[str]) -> set[str]:
    """Return the suspicious words, each cut down to a part that a log stores without escapes."""
    starts = (word[:_LONGEST_SEARCH_TERM] for word in set(_WORD.findall(text)) - ids)
    words = {word for word in starts if is_worth_tracing(word) and not _only_names_a_file(word, text)}
    pieces = (max(_PLAIN_PIECE.findall(word), key=len) for word in _passwords_with_symbols(text))
    return words | {piece for piece in pieces if not piece.isalpha()}


def truncated_words_to_trace(text: str, source: str) -> set[str]:
    """A truncated credential need not look like one, so judge the whole word if `source` contains it."""
    words: set[str] = set()
    for piece in set(_TRUNCATED_WORD.findall(text)) if "…" in text else ():
        if (position := source.find(piece)) >= 0:
            word_start = source[max(0, position - _LONGEST_START) : position + 1].split()[-1][:-1]
            word_end = source[position : position + len(piece) + _LONGEST_START].split()[0]
            words |= words_to_trace(word_start + word_end, set())
        elif piece.isalnum() and not piece.isalpha():
            words.add(piece)
    return words


def weak_values_shown(sources: Iterable[str], text: str) -> set[str]:
    """Return each "name: value" in the sources whose value the text shows, and any heading of a password column."""
    found = set()
    for source in sources:
        lower = lowercase(source)
        for position, _ in find_all(lower, ("pass", "secret", "pw")):
            named = _WEAKLY_NAMED.match(lower, position)
            if named and source[named.start(1) : named.end(1)] in text:
                found.add(source[position : named.end()])
            elif heading := _PASSWORD_COLUMN.match(lower, position):
                found.add(source[position : heading.end()])
    return found


def _passwords_with_symbols(text: str) -> Iterator[str]:
    for match in _WORD_WITH_SYMBOLS.finditer(text):
        before = text[max(0, match.start() - _LONGEST_START) : match.start()]
        word = (before[len(before.rstrip(_LETTERS_AND_DIGITS)) :] + match[0]).rstrip(".,;:)")
        has_both_cases = word not in (word.lower(), word.upper())
        is_chosen = has_both_cases and (looks_random(word) if word.isascii() else any(map(str.isdigit, word)))
        could_be_password = is_chosen or is_like_a_password(word) or is_scrambled(word)
        if len(word) > 6 and could_be_password and not is_code(word) and not _TECHNICAL.search(word):
            yield word


def _only_names_a_file(word: str, text: str) -> bool:
    """Return True for a word like `full-plan-v2` in paths. It resembles a passphrase and can be in every record."""
    if "-" not in word or not word.islower() or looks_random(word):
        return False
    return text.count(word) == text.count(f"/{word}") + text.count(f"{word}/") - text.count(f"/{word}/")
