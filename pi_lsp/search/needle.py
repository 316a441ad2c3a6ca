"""What a search looks for, and a quick test that rules raw bytes out."""

import re
from enum import Enum, auto
from importlib import import_module

from pi_lsp.base.case_folding import fold
from pi_lsp.base.patterns import lazy_regex
from pi_lsp.errors import UsageError
from pi_lsp.search.snippets import Span

_STORED_AS_IS = lazy_regex(r'[^"\\/\x00-\x1f\ud800-\udfff\ufffd]+')
_FLAGS = re.IGNORECASE | re.MULTILINE
_ESCAPE = b"\\u"  # any character can be one, and a colour code starts with one
_NAMED_GROUP = lazy_regex(r"\\k<(?P<reference>\w+)>|\\.|\[(?>(?:\\.|[^]\\])*)]|(?P<opening>\(\?<)(?![=!])")
_WORD_OR_PHRASE = lazy_regex(r'"([^"]+)"|(\S+)')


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
            terms = _required_literals(self._regex.pattern)
        elif mode is Mode.WORDS:
            terms = [phrase or word for phrase, word in _WORD_OR_PHRASE.findall(pattern)]
        else:
            terms = [pattern]
        self.terms = [fold(term) for term in terms]
        """Folded text that every match contains."""
        self._pieces = sorted(filter(None, map(_longest_piece, self.terms)), key=len, reverse=True)
        is_ascii = all(map(str.isascii, self._pieces))
        self._ascii_pieces = [piece.encode() for piece in self._pieces] if is_ascii else None

    def may_match(self, raw: bytes, known_to_be_plain: bool = False) -> bool:
        if self._ascii_pieces is not None and (known_to_be_plain or raw.isascii()):
            found = all(map(raw.lower().__contains__, self._ascii_pieces))
        else:
            found = not raw.isascii() and all(map(fold(raw.decode("utf-8", "replace")).__contains__, self._pieces))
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
        return Span(start, end) if len(folded) == len(text) else Span(_unfolded(text, start), _unfolded(text, end))


def is_plain(raw: bytes) -> bool:
    """Whether no escape, and no letter such as ß that folds into ASCII, can hide ASCII text in these bytes."""
    if _ESCAPE in raw and _ESCAPE in raw.replace(b"\\\\", b""):
        return False
    if raw.isascii():
        return True
    others = raw.translate(None, bytes(range(128))).decode("utf-8", "replace")
    return not fold(others).encode("ascii", "ignore")


def typed_query(text: str) -> tuple[str, Mode]:
    """As a search box takes it: /a regex/, or words and "phrases"."""
    is_between_slashes = len(text) > 2 and text.startswith("/") and text.endswith("/")
    return (text[1:-1], Mode.REGEX) if is_between_slashes else (text, Mode.WORDS)


def regex_fault(pattern: str) -> str:
    """Why it is no valid regex; empty if it is one."""
    try:
        re.compile(_in_pythons_notation(pattern), _FLAGS)
    except (re.error, RecursionError, OverflowError) as error:
        return str(error)
    return ""


def has_regex_syntax(pattern: str) -> bool:
    return any(character in "\\.^$*+?{[|(" for character in pattern)


def _compile(pattern: str) -> re.Pattern[str]:
    if fault := regex_fault(pattern):
        cause = f"'{pattern}' is not a valid regular expression: {fault}."
        raise UsageError(cause, "Correct it, or search for it as plain text.")
    return re.compile(_in_pythons_notation(pattern), _FLAGS)


def _in_pythons_notation(pattern: str) -> str:
    """JavaScript, which Pi's agents expect, writes named groups without the P."""

    def translated(match: re.Match[str]) -> str:
        if match["reference"]:
            return f"(?P={match['reference']})"
        return "(?P<" if match["opening"] else match[0]

    return _NAMED_GROUP.sub(translated, pattern)


def _longest_piece(term: str) -> str:
    return max(_STORED_AS_IS.findall(term), key=len, default="")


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
