"""Strips the terminal escape sequences that tools leave in their output."""

from pi_lsp.base.patterns import lazy_regex

_SEQUENCE = lazy_regex(
    r"\x1b\[[0-?]*+[ -/]*+[@-~]"  # colours and cursor moves
    r"|\x1b\][^\x07\x1b\n]*+(?:\x07|\x1b\\)"  # window titles and links
    r"|\x1b(?:[()][0-9A-Z]|[78=>M])"  # character sets, which `tput sgr0` resets, and cursor saving
)


def strip_escapes(text: str) -> str:
    return _SEQUENCE.sub("", text) if "\x1b" in text else text


def split_at_escapes(text: str) -> list[str]:
    return _SEQUENCE.split(text) if "\x1b" in text else [text]


def with_colours_only(text: str) -> str:
    return _SEQUENCE.sub(lambda match: match[0] if match[0][1] == "[" and match[0][-1] == "m" else "", text)


def caret_escaped(text: str) -> str:
    """Show escape characters as `cat -v` does. Use this for a file's own text, where they are content."""
    return text.replace("\x1b", "^[")
