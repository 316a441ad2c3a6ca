"""Parses a typed query into the terms by which turns are scored, and leaves out stop words."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from pi_lsp.base.patterns import lazy_regex
from pi_lsp.search.recall.pasted import is_pasted
from pi_lsp.search.recall.tokenizing import UNSPACED, composed, is_unspaced, pairs_of, parts_of

_WORD_OR_PHRASE = lazy_regex(r'["“]([^"“”]*)["”]|([^\s"“”]+)')
_QUOTE = lazy_regex('["“”]')
_PIECE = lazy_regex(rf"[{UNSPACED}]+|[^\W_{UNSPACED}]+")
_MAX_WORDS = 40
_MIN_PREFIX_CHARS = 3
_MIN_CHARS_FOR_ENDINGS = 5
_HALF_TYPED_WEIGHT = 0.6
_STOP_WORDS = frozenset(
    """a about an and are as at be been but by can could d did do does for from had has have he her him his how i if in
    into is it its ll m me my of on or our re s she should so t that the their them then there these they this those
    to us ve was we were what when where which who whom why will with would you your""".split()  # noqa: SIM905
)
# The index holds stems, so a word that is typed past its stem matches no prefix. These endings complete it.
_ENDINGS = "ing ation ion ment ness ity ive able ible ence ance ent ant ous ize ate ful al ly er ed".split()  # noqa: SIM905
_SPELLINGS = [  # These convert between British and American spelling.
    (lazy_regex(r"(?<=\w{3})our(?=s?$|ed$|ing$)"), "or"),
    (lazy_regex(r"(?<=\w{3})or(?=s?$|ed$|ing$)"), "our"),
    (lazy_regex(r"(?<=\w{3})is(?=e[sdr]?$|ing$|ation)"), "iz"),
    (lazy_regex(r"(?<=\w{3})iz(?=e[sdr]?$|ing$|ation)"), "is"),
]


class Form(NamedTuple):
    """A form is one way to spell a term. Its `pieces` are consecutive runs of letters and digits."""

    pieces: tuple[str, ...]
    weight: float = 1
    is_completion: bool = False
    """This is True if the form completes a word that may be half typed."""
    is_prefix: bool = False

    @property
    def expression(self) -> str:
        """Return the form as an FTS5 phrase. Between quotes, letters and digits are never syntax."""
        tokens = [token for piece in self.pieces for token in (pairs_of(piece) if is_unspaced(piece) else [piece])]
        last = self.pieces[-1]
        if is_unspaced(last) and len(last) > 1:
            tokens.pop()  # The text may continue after the last character.
        is_open = self.is_prefix or (is_unspaced(last) and len(last) == 1)
        return f'"{" ".join(tokens)}"{"*" if is_open else ""}'


class Term(NamedTuple):
    """A term is scored by the best of its forms. If it is required, only the turns that contain it count."""

    forms: tuple[Form, ...]
    word: int
    """This is the index in `Question.words` of the word that the term stands for."""
    is_required: bool = False
    is_quoted: bool = False


class Question(NamedTuple):
    """A question is a parsed query. Its `words` leave out stop words, and a quoted phrase counts as one word."""

    words: list[str]
    terms: list[Term]
    has_only_stop_words: bool
    typed: str
    is_pasted: bool

    def requiring_its_words(self) -> "Question":
        """Make every word required, except for names with several parts, which a turn can match in several ways."""
        term_counts = Counter(term.word for term in self.terms)
        return self._replace(terms=[term._replace(is_required=term_counts[term.word] == 1) for term in self.terms])

    def corrected(self, corrections: Mapping[str, str]) -> "Question":
        """Look for the corrections in place of those words. The words keep their numbers."""
        terms = [term for term in self.terms if self.words[term.word] not in corrections]
        for word, correction in corrections.items():
            terms.append(Term((Form(tuple(correction.split())),), self.words.index(word)))
        return self._replace(words=[corrections.get(word, word) for word in self.words], terms=terms)


def parse_question(text: str, *, is_output: bool = False) -> Question:
    """Parse a query. The last word is treated as possibly half typed, unless something follows it."""
    text = original = composed(text)
    is_output = is_output or is_pasted(text)
    if is_output:  # its quotes are a program's, and ask for no phrase
        text = _QUOTE.sub(" ", text) + " "
    typed = [match for match in _WORD_OR_PHRASE.finditer(text) if _PIECE.search(match[0])][:_MAX_WORDS]
    meaningful = [match for match in typed if match[1] or not _is_stop_word(match[2])]
    words: list[str] = []
    terms: dict[tuple[Form, ...], Term] = {}
    for match in meaningful or typed:
        pieces = tuple(_PIECE.findall(match[0]))
        if match[1]:
            word_terms = [Term((Form(pieces),), len(words), is_required=True, is_quoted=True)]
        else:
            is_half_typed = match.end() == len(text) and text[-1].isalnum()
            word_terms = [Term(forms, len(words)) for forms in _forms_of_word(pieces, is_half_typed)]
        if new := [term for term in word_terms if term.is_quoted or term.forms not in terms]:
            terms |= {term.forms: term for term in new}
            words.append(match[1] or _trimmed(match[2], pieces))
    return Question(
        words, list(terms.values()), has_only_stop_words=not meaningful, typed=original, is_pasted=is_output
    )


def _is_stop_word(word: str) -> bool:
    return _STOP_WORDS.issuperset(_PIECE.findall(word.lower()))


def _trimmed(word: str, pieces: Sequence[str]) -> str:
    return word[word.index(pieces[0]) : word.rindex(pieces[-1]) + len(pieces[-1])]


def _forms_of_word(pieces: tuple[str, ...], is_half_typed: bool) -> Iterator[tuple[Form, ...]]:
    """Yield the forms of each part of a name, and then those of the whole name, with and without separators."""
    parts = [part.lower() for piece in pieces for part in _parts(piece)]
    pair_count = sum(map(is_unspaced, parts))
    for position, part in enumerate(parts, 1):
        weight = pair_count**-0.5 if is_unspaced(part) else 1  # A long Korean word still counts as one word.
        if len(parts) == 1 or not _is_stop_word(part):
            completions = _completions(part) if is_half_typed and position == len(parts) else ()
            spellings = (pattern.sub(replacement, part) for pattern, replacement in _SPELLINGS)
            yield (Form((part,), weight), *(Form((other,)) for other in spellings if other != part), *completions)
    if len(parts) > 1 and not any(map(is_unspaced, pieces)):
        yield Form(tuple(parts)), Form(("".join(parts),))


def _parts(piece: str) -> list[str]:
    return (pairs_of(piece)[:-1] or [piece]) if is_unspaced(piece) else parts_of(piece)


def _completions(start: str) -> Iterator[Form]:
    if len(start) < _MIN_PREFIX_CHARS or is_unspaced(start):
        return
    yield Form((start,), _HALF_TYPED_WEIGHT, is_completion=True, is_prefix=True)
    suffixes = {ending[cut:] for ending in _ENDINGS for cut in range(1, len(ending)) if start.endswith(ending[:cut])}
    if len(start) < _MIN_CHARS_FOR_ENDINGS:
        suffixes.clear()
    if start[-1] == start[-2]:  # The stem of "running" is "run".
        suffixes.add("ing")
    for suffix in sorted(suffixes):
        yield Form((start + suffix,), _HALF_TYPED_WEIGHT, is_completion=True)
