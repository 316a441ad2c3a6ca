"""The look of each kind of span."""

from collections.abc import Iterable

from pi_lsp.base.patterns import lazy_regex
from pi_lsp.document.blocks import Badge, Faint, Link, Marked, Mono, Span, Strong, Tone
from pi_lsp.render.plain import plain
from pi_lsp.render.terminal.styled_text import (
    BOLD,
    CYAN,
    FAINT,
    GREEN,
    HIGHLIGHTED,
    MAGENTA,
    RED,
    YELLOW,
    Row,
    StyledText,
    run_of,
)

_STYLES: dict[type, str] = {Strong: BOLD, Faint: FAINT, Marked: HIGHLIGHTED, Link: YELLOW, Mono: CYAN}
_TONES = {Tone.NEUTRAL: MAGENTA, Tone.GOOD: GREEN, Tone.BAD: RED}
# Views word these as plain text, since agents read the same lines.
_TURN_OR_FAILURE = lazy_regex(r"(?P<turn>^~?T\d{3,}\b)|(?:^|(?<=· ))✗[^·]*|(?<=→ )ERR\b")


def styled(spans: Iterable[Span]) -> Row:
    return [run for span in spans for run in _runs(span)]


def _runs(span: Span) -> Row:
    run = run_of(plain(span))
    if isinstance(span, str):
        return _with_landmarks(run.text)
    if isinstance(span, Badge):
        return [StyledText(run.text, _TONES[span.tone])]
    return [StyledText(run.text, _STYLES.get(type(span), ""))]


def _with_landmarks(text: str) -> Row:
    row, position = [], 0
    for match in _TURN_OR_FAILURE.finditer(text):
        row += [StyledText(text[position : match.start()]), StyledText(match[0], YELLOW if match["turn"] else RED)]
        position = match.end()
    return [*row, StyledText(text[position:])]
