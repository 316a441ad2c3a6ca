"""What a search looks for, and a quick test that rules raw bytes out."""

import re
from enum import Enum, auto
from importlib import import_module
from typing import NamedTuple

from pi_lsp.core.folding import fold
from pi_lsp.core.patterns import lazy_regex
from pi_lsp.errors import UsageError

_STORED_AS_IS = lazy_regex(r'[^"\\/\x00-\x1f\ud800-\udfff\ufffd]+')
_WORD_OR_PHRASE = lazy_regex(r'"([^"]+)"|(\S+)')


class Span(NamedTuple):
    start: int
    end: int


class Mode(Enum):
    LITERAL = auto()
    REGEX = auto()
    WORDS = auto()
    """Each word or quoted phrase must occur in the entry."""


class Needle:
    def __init__(self, pattern: str, mode: Mode) -> None:
        if not pattern.strip():
            raise UsageError("The search pattern is empty.", "Give some text to look for.")
        self._regex = _compile(pattern) if mode is Mode.REGEX else None
        if self._regex:
            terms = _required_literals(pattern)
        elif mode is Mode.WORDS:
            terms = [phrase or word for phrase, word in _WORD_OR_PHRASE.findall(pattern)]
        else:
            terms = [pattern]
        self.terms = [fold(term) for term in terms]
        """Folded text that every match contains."""
        self._piece = max((piece for term in self.terms for piece in _STORED_AS_IS.findall(term)), key=len, default="")
        self._ascii_piece = self._piece.encode() if self._piece.isascii() else None

    def may_match(self, raw: bytes) -> bool:
        if not raw.isascii():
            found = self._piece in fold(raw.decode("utf-8", "replace"))
        else:
            found = self._ascii_piece is not None and self._ascii_piece in raw.lower()
        return found or raw.rfind(b"\\u") >= 0  # any character can be an escape, and a colour code starts with one

    def find(self, text: str) -> Span | None:
        if self._regex:
            match = self._regex.search(text)
            return Span(*match.span()) if match else None
        folded = fold(text)
        if not all(term in folded for term in self.terms):
            return None
        start = folded.find(self.terms[0])
        end = start + len(self.terms[0])
        return Span(start, end) if len(folded) == len(text) else Span(_unfolded(text, start), _unfolded(text, end))


def typed_query(text: str) -> tuple[str, Mode]:
    """As a search box takes it: /a regex/, or words and "phrases"."""
    is_between_slashes = len(text) > 2 and text.startswith("/") and text.endswith("/")
    return (text[1:-1], Mode.REGEX) if is_between_slashes else (text, Mode.WORDS)


def is_regex(pattern: str) -> bool:
    """Whether it is valid, and says more as a regex than as plain text."""
    try:
        _compile(pattern)
    except UsageError:
        return False
    return any(character in "\\.^$*+?{[|(" for character in pattern)


def _compile(pattern: str) -> re.Pattern[str]:
    try:
        return re.compile(pattern, re.IGNORECASE | re.MULTILINE)
    except (re.error, RecursionError, OverflowError) as error:
        cause = f"'{pattern}' is not a valid regular expression: {error}."
        raise UsageError(cause, "Correct it, or search for it as plain text.") from None


def _required_literals(pattern: str) -> list[str]:
    """The runs of plain ASCII at the top level of a regex. The parser is private to `re`; without it, none."""
    try:
        nodes = import_module("re._parser").parse(pattern)
    except (ImportError, AttributeError):
        return []
    text = "".join(chr(value) if str(kind) == "LITERAL" and value < 128 else "\0" for kind, value in nodes)
    return [run for run in text.split("\0") if run]


def _unfolded(text: str, position: int) -> int:
    """Folding can lengthen text (ß becomes ss)."""
    length = 0
    for index, character in enumerate(text):
        if length >= position:
            return index
        length += len(fold(character))
    return len(text)
