"""What all renderers share: a piece of a document as text, cut to its limit, and rich blocks as simple ones."""

from collections.abc import Iterable, Iterator

from pi_lsp.base.escapes import visible
from pi_lsp.base.patterns import lazy_regex
from pi_lsp.document.blocks import (
    Block,
    Box,
    CallBlock,
    Code,
    Diff,
    Figure,
    Fold,
    Headlines,
    Item,
    Line,
    Output,
    Picture,
    Prose,
    Role,
    SideBySide,
    Span,
    Speech,
    Strong,
    Table,
    TextBlock,
    line,
)
from pi_lsp.document.words import cut, gist, joined, one_line

OUTCOME_CHARS = 160

# Letters of European alphabets, punctuation, arrows, lines, and the marks of our own views and of shells' prompts.
_ONE_COLUMN_EACH = lazy_regex(
    "[ -~\xa1-\xac\xae-\u024f\u0391-\u0481\u2010-\u2027\u2190-\u22ff\u2500-\u25fc\u2798-\u27af✓✗⚑]*"
)


def plain(piece: Span | Prose | Code | Diff) -> str:
    if isinstance(piece, str):
        return visible(piece)
    if isinstance(piece, Speech):
        return cut(one_line(piece.text), piece.limit)
    return cut(piece.text, piece.limit if isinstance(piece, Prose | Code | Diff) else None)


def simplified(blocks: Iterable[Block]) -> Iterator[TextBlock]:
    """For where nothing can be folded, pressed or set side by side."""
    for block in blocks:
        match block:
            case CallBlock():
                yield from simplified([call_line(block), *block.blocks])
            case Fold():
                yield from simplified([Line(block.spans, block.target), *block.blocks])
            case Box():
                yield from simplified(() if block.role is Role.BUTTONS else block.blocks)
            case SideBySide():
                yield from simplified([*block.left, *block.right])
            case Headlines():
                yield line(joined(*(f"{value} {caption}" for value, caption in block.figures)))
            case Output():
                yield Code(block.text)
            case Picture():
                yield line("[image]")
            case Item() if block.outcome:
                yield Item([*block.spans, f" → {gist(block.outcome, OUTCOME_CHARS)}"], block.target, block.depth)
            case _:
                yield block


def call_line(call: CallBlock) -> Line:
    if call.summary == "":
        return line(Strong(call.tool), f" → {call.outcome}")
    return line(Strong(call.tool), " ", call.summary, f" → {call.outcome}")


def figure_columns(table: Table) -> list[bool]:
    return [isinstance(cell, Figure) for cell in (table.rows[0] if table.rows else table.header)]


def width(text: str) -> int:
    """In columns of a terminal."""
    if text.isascii() or _ONE_COLUMN_EACH.fullmatch(text):
        return len(text)
    from wcwidth import wcswidth  # its tables are slow to load, and most text does not need them

    return max(0, wcswidth(text))


def padded(text: str, columns: int, is_figure: bool) -> str:
    spaces = " " * (columns - width(text))
    return spaces + text if is_figure else text + spaces
