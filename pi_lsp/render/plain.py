"""What all renderers share: a piece of a document as text, cut to its limit, and a call's first line."""

from pi_lsp.core.escapes import visible
from pi_lsp.views.document import CallBlock, Code, Diff, Line, Prose, Span, Speech, Strong, line
from pi_lsp.views.words import cut, one_line


def plain(piece: Span | Prose | Code | Diff) -> str:
    if isinstance(piece, str):
        return visible(piece)
    if isinstance(piece, Speech):
        return cut(one_line(piece.text), piece.limit)
    return cut(piece.text, piece.limit if isinstance(piece, Prose | Code | Diff) else None)


def call_line(call: CallBlock) -> Line:
    if call.summary == "":
        return line(Strong(call.tool), f" → {call.outcome}")
    return line(Strong(call.tool), " ", call.summary, f" → {call.outcome}")


def width(text: str) -> int:
    """In columns of a terminal."""
    if text.isascii():
        return len(text)
    from wcwidth import wcswidth  # its tables are slow to load, and most tables are ASCII

    return max(0, wcswidth(text))


def padded(text: str, columns: int) -> str:
    return text + " " * (columns - width(text))
