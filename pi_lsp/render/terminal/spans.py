"""Gives each kind of span its terminal style."""

from collections.abc import Iterable

from pi_lsp.base.patterns import lazy_regex
from pi_lsp.document.blocks import Badge, Faint, Link, Marked, Mono, Span, Strong, Tone
from pi_lsp.render.plain import plain_text
from pi_lsp.render.terminal import styled_text as styles
from pi_lsp.render.terminal.styled_text import Row, StyledText, printable_run

_STYLES: dict[type, str] = {
    Strong: styles.BOLD,
    Faint: styles.FAINT,
    Marked: styles.HIGHLIGHTED,
    Link: styles.YELLOW,
    Mono: styles.CYAN,
}
_TONES = {Tone.NEUTRAL: styles.MAGENTA, Tone.GOOD: styles.GREEN, Tone.BAD: styles.RED, Tone.WAITING: styles.YELLOW}
# Views write turn names and failure marks as plain text, because agents read the same lines.
_TURN_OR_FAILURE = lazy_regex(r"(?P<turn>^~?T\d{3,}\b)|(?:^|(?<=· ))✗[^·]*|(?<=→ )ERR\b")


def styled(spans: Iterable[Span]) -> Row:
    return [run for span in spans for run in _runs(span)]


def _runs(span: Span) -> Row:
    text = printable_run(plain_text(span)).text
    if isinstance(span, str):
        return _colour_turns_and_failures(text)
    style = _TONES[span.tone] if isinstance(span, Badge) else _STYLES.get(type(span), "")
    return [StyledText(text, style)]


def _colour_turns_and_failures(text: str) -> Row:
    row = []
    position = 0
    for match in _TURN_OR_FAILURE.finditer(text):
        colour = styles.YELLOW if match["turn"] else styles.RED
        row += [StyledText(text[position : match.start()]), StyledText(match[0], colour)]
        position = match.end()
    return [*row, StyledText(text[position:])]
