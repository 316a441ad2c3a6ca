"""Defines what a search looks for, with a quick test that rules out raw bytes before they are decoded."""

import re
from enum import Enum, auto
from typing import AnyStr

from pi_lsp.base.case_folding import fold
from pi_lsp.base.patterns import lazy_regex
from pi_lsp.errors import UsageError
from pi_lsp.search.regex_literals import rarity, required_literals
from pi_lsp.search.snippets import Span

_STORED_AS_IS = lazy_regex(r'[^"\\/\x00-\x1f\ud800-\udfff\ufffd]+')
_FLAGS = re.IGNORECASE | re.MULTILINE
_ESCAPE = b"\\u"  # JSON can escape any character this way, and every colour code starts with such an escape.
_NAMED_GROUP = lazy_regex(r"\\k<(?P<reference>\w+)>|\\.|\[(?>(?:\\.|[^]\\])*)]|(?P<opening>\(\?<)(?![=!])")
_WORD_OR_PHRASE = lazy_regex(r'"([^"]+)"|(\S+)')


class Mode(Enum):
    """How a pattern is interpreted. With WORDS, every word or quoted phrase must occur somewhere in the entry."""

    LITERAL = auto()
    REGEX = auto()
    WORDS = auto()


class Needle:
    """A compiled search pattern. Every match contains a case-folded term from each group in `required`."""

    def __init__(self, pattern: str, mode: Mode) -> None:
        if not pattern.strip():
            raise UsageError("The search pattern is empty.", "Give some text to look for.")
        self._regex = _compile(pattern) if mode is Mode.REGEX else None
        if self._regex:
            required = required_literals(self._regex.pattern)
        elif mode is Mode.WORDS:
            required = [[phrase or word] for phrase, word in _WORD_OR_PHRASE.findall(pattern)]
        else:
            required = [[pattern]]
        self.required = [list(map(fold, group)) for group in required]
        self.terms = [term for group in self.required for term in group]
        pieces = (list(map(_longest_piece_stored_as_is, group)) for group in self.required)
        self._pieces = sorted(filter(all, pieces), key=rarity, reverse=True)
        is_ascii = all(piece.isascii() for group in self._pieces for piece in group)
        self._ascii_pieces = [[piece.encode() for piece in group] for group in self._pieces] if is_ascii else None

    def may_match(self, raw: bytes, known_to_be_plain: bool = False) -> bool:
        """Return False only if these raw JSON bytes cannot match. A Unicode escape in them could hide a match."""
        if self._ascii_pieces is not None and (known_to_be_plain or raw.isascii()):
            found = _has_one_of_each(raw.lower(), self._ascii_pieces)
        else:
            found = not raw.isascii() and _has_one_of_each(fold(raw.decode("utf-8", "replace")), self._pieces)
        return found or (not known_to_be_plain and _ESCAPE in raw)

    def find(self, text: str) -> Span | None:
        if self._regex:
            match = self._regex.search(text)
            return Span(*match.span()) if match else None
        folded = fold(text)
        if not all(term in folded for term in self.terms):
            return None
        start = folded.find(self.terms[0])
        end = start + len(self.terms[0])
        if len(folded) == len(text):
            return Span(start, end)
        return Span(_unfolded_position(text, start), _unfolded_position(text, end))


def is_plain(raw: bytes) -> bool:
    """Check that no escape, and no letter such as ß that folds to ASCII, can hide ASCII text in these bytes."""
    if _ESCAPE in raw and _ESCAPE in raw.replace(b"\\\\", b""):
        return False
    if raw.isascii():
        return True
    non_ascii = raw.translate(None, bytes(range(128))).decode("utf-8", "replace")
    return not fold(non_ascii).encode("ascii", "ignore")


def parse_search_box(text: str) -> tuple[str, Mode]:
    """Parse the text of a search box, which is either /a regex/ or words and "phrases"."""
    is_between_slashes = len(text) > 2 and text.startswith("/") and text.endswith("/")
    return (text[1:-1], Mode.REGEX) if is_between_slashes else (text, Mode.WORDS)


def regex_error(pattern: str) -> str:
    """Return why the pattern is not a valid regex, or "" if it is valid."""
    try:
        re.compile(_to_python_syntax(pattern), _FLAGS)
    except (re.error, RecursionError, OverflowError) as error:
        return str(error)
    return ""


def has_regex_syntax(pattern: str) -> bool:
    return any(character in "\\.^$*+?{[|(" for character in pattern)


def _compile(pattern: str) -> re.Pattern[str]:
    if error := regex_error(pattern):
        cause = f"'{pattern}' is not a valid regular expression: {error}."
        raise UsageError(cause, "Correct it, or search for it as plain text.")
    return re.compile(_to_python_syntax(pattern), _FLAGS)


def _to_python_syntax(pattern: str) -> str:
    """Translate named groups from JavaScript's syntax, which Pi's agents expect and which has no P."""

    def translated(match: re.Match[str]) -> str:
        if match["reference"]:
            return f"(?P={match['reference']})"
        return "(?P<" if match["opening"] else match[0]

    return _NAMED_GROUP.sub(translated, pattern)


def _longest_piece_stored_as_is(term: str) -> str:
    return max(_STORED_AS_IS.findall(term), key=len, default="")


def _has_one_of_each(text: AnyStr, groups: list[list[AnyStr]]) -> bool:
    return all(any(map(text.__contains__, group)) for group in groups)


def _unfolded_position(text: str, position: int) -> int:
    """Convert a position in the folded text to one in the original. Folding can lengthen text, as ß becomes ss."""
    length = 0
    for index, character in enumerate(text):
        if length >= position:
            return index
        length += len(fold(character))
    return len(text)
