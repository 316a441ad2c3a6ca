"""Holds what all renderers share: the plain text of a span, rich blocks reduced to simple ones, and text widths."""

from collections.abc import Iterable, Iterator

from pi_lsp.base.escapes import strip_escapes
from pi_lsp.base.patterns import lazy_regex
from pi_lsp.document import blocks as doc
from pi_lsp.document.words import cut, gist, joined, one_line

OUTCOME_CHARS = 160

# These take one column each: European letters, punctuation, arrows, lines, and the marks of views and shell prompts.
_ONE_COLUMN_EACH = lazy_regex(
    "[ -~\xa1-\xac\xae-\u024f\u0391-\u0481\u2010-\u2027\u2190-\u22ff\u2500-\u25fc\u2798-\u27af✓✗⚑]*"
)


def plain_text(piece: doc.Span | doc.Prose | doc.Code | doc.Diff) -> str:
    if isinstance(piece, str):
        return strip_escapes(piece)
    if isinstance(piece, doc.InlineProse):
        return cut(one_line(piece.text), piece.limit)
    if isinstance(piece, doc.Clipped):
        return gist(piece.text, piece.limit)
    if isinstance(piece, doc.Diff) and piece.marks:
        rows = piece.text.split("\n")
        for mark in piece.marks:
            rows[mark.first_row] += f"  ← {mark.label}"
        return cut("\n".join(rows), piece.limit)
    return cut(piece.text, piece.limit if isinstance(piece, doc.Prose | doc.Code | doc.Diff) else None)


def simplify_blocks(blocks: Iterable[doc.Block]) -> Iterator[doc.TextBlock]:
    """Reduce rich blocks to simple ones, for output that has no folds, buttons or side-by-side columns."""
    for block in blocks:
        match block:
            case doc.CallBlock():
                summary = [] if block.summary == "" else [" ", block.summary]
                yield doc.line(doc.Strong(block.tool), *summary, f" → {block.outcome}")
                yield from simplify_blocks(block.blocks)
            case doc.Fold():
                yield from simplify_blocks([doc.Line(block.spans, block.target), *block.blocks])
            case doc.Box():
                yield from simplify_blocks(() if block.role is doc.Role.BUTTONS else block.blocks)
            case doc.SideBySide():
                yield from simplify_blocks([*block.left, *block.right])
            case doc.Headlines():
                yield doc.line(joined(*(f"{value} {caption}" for value, caption in block.figures)))
            case doc.Output():
                yield doc.Code(block.text)
            case doc.Picture():
                yield doc.line("[image]")
            case doc.Item() if block.outcome:
                lead = f"· {block.outcome_caveat}:" if block.outcome_caveat else "→"
                outcome = f" {lead} {gist(block.outcome, OUTCOME_CHARS)}"
                yield doc.Item([*block.spans, outcome], block.target, block.depth)
            case _:
                yield block


def figure_columns(table: doc.Table) -> list[bool]:
    return [isinstance(cell, doc.Figure) for cell in (table.rows[0] if table.rows else table.header)]


def display_width(text: str) -> int:
    """Return the number of terminal columns that the text takes."""
    if text.isascii() or _ONE_COLUMN_EACH.fullmatch(text):
        return len(text)
    from wcwidth import wcswidth  # its tables are slow to load, and most text does not need them

    return max(0, wcswidth(text))


def padded(text: str, columns: int, is_figure: bool) -> str:
    spaces = " " * (columns - display_width(text))
    return spaces + text if is_figure else text + spaces
